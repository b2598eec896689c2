"""Times a storm of syscalls with dwarf call graphs, beside perf."""

import time
from statistics import median

from measure import Setting, measure, print_row
from tracing import SETTLE_SECONDS

WORK = "dd if=/dev/zero of=/dev/null bs=1 count=200000".split()
GOAL = 1 / 3  # of the wall time that perf adds
PARTS = ["call graphs"]


def run(setting: Setting, chosen: list[str]) -> None:
    if PARTS[0] not in chosen:
        return
    trace = setting.scratch / "trace"
    options = ["trace", "--call-graph", "dwarf", "-o", str(trace)]
    ways: dict[str, tuple[list[str], int]] = {
        "untraced": ([], setting.rounds),
        "sonde": ([str(setting.build / "sonde"), *options], setting.rounds),
        "perf": (["perf", *options, "-m", "256M"], min(setting.peer_rounds, 1)),
    }
    seconds, lost = {}, {}
    for way, (prefix, rounds) in ways.items():
        times, lost[way] = [], 0
        for _ in range(rounds):
            trace.write_text("")
            time.sleep(SETTLE_SECONDS)
            times.append(measure(prefix + WORK).seconds)
            with trace.open("rb") as lines:
                lost[way] += sum(int(line.split()[1]) for line in lines if line[:5] == b"LOST ")
        if times:
            seconds[way] = median(times)

    added = {way: taken - seconds["untraced"] for way, taken in seconds.items()}
    share = added["sonde"] / added["perf"] if "perf" in added else None
    print()
    print_row("", *ways, "of perf's", "sonde lost", "perf lost", width=12)
    cells = [f"{seconds[way]:.3f}" if way in seconds else "-" for way in ways]
    cells += [f"{share:.2f} ({GOAL:.2f})" if share else "-", str(lost["sonde"]), str(lost["perf"])]
    print_row(PARTS[0], *cells, width=12)
    if share and share > GOAL:
        setting.misses.append(f"call graphs: {share:.2f} of the time that perf adds")
    if lost["sonde"]:
        setting.misses.append(f"call graphs: {lost['sonde']} calls were lost")
