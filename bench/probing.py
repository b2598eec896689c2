"""`sonde probe -D`: how long it takes to resolve a probe in libc, from its debug package."""

import subprocess
from statistics import median

from measure import Setting, measure, print_row, ratio

PARTS = ["probe"]
PROBES = {
    "function": "_int_malloc bytes",
    "members": "_int_free av->top p->mchunk_size",
    "inlined": "tcache_put",
}


def run(setting: Setting, chosen: list[str]) -> None:
    if "probe" not in chosen:
        return
    libc = subprocess.check_output(["cc", "-print-file-name=libc.so.6"], text=True).strip()
    print()
    print_row("probe -D", "sonde ms", "perf ms", "perf/sonde", width=12)
    for name, probe in PROBES.items():
        words = ["probe", "-x", libc, "-D", probe]
        if subprocess.run(["perf", *words], capture_output=True).returncode:
            print(f"{name}: perf cannot resolve '{probe}'; is libc's debug package installed?")
            continue
        commands = [[program, *words] for program in (str(setting.build / "sonde"), "perf")]
        rounds = [[measure(command) for command in commands] for _ in range(setting.rounds)]
        ours, theirs = [pair[0] for pair in rounds], [pair[1] for pair in rounds]
        times = [f"{1000 * median(run.seconds for run in runs):.0f}" for runs in (ours, theirs)]
        faster = ratio(theirs, ours)
        print_row(name, *times, f"{faster:.1f} (1)", width=12)
        if faster < 1:
            setting.misses.append(f"probe -D '{probe}' is {faster:.1f} times as fast as perf's")
