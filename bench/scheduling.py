"""Times sched's reports beside perf's, on pairs of processes that wake each other by a pipe."""

import os
from pathlib import Path

from measure import Setting, measure, print_row, ratio
from profiling import WIDTH, Bench, cost_of, ratio_cell

PARTS = ["sched latency", "sched timehist"]
GOAL = 3
ROUND_TRIPS = 100_000
# Those of `perf sched record`, but of these processes alone, so that it needs no whole machine.
EVENTS = ("switch", "stat_runtime", "process_fork", "wakeup_new", "migrate_task", "waking")


def record(path: Path) -> None:
    """A pair that keeps to one CPU makes nearly all of that CPU's switches."""
    cpus = sorted(os.sched_getaffinity(0))[:2]
    pairs = [f"taskset -c {cpu} perf bench sched pipe -l {ROUND_TRIPS} &" for cpu in cpus]
    events = ",".join(f"sched:sched_{name}" for name in EVENTS)
    options = f"-B -N -R -m 1024 -c 1 -e {events}".split()
    measure(["perf", "record", *options, "-o", str(path), "sh", "-c", "".join(pairs) + "wait"])


def run(setting: Setting, chosen: list[str]) -> None:
    parts = [part for part in PARTS if part in chosen]
    if not parts:
        return
    bench, path = Bench(setting), setting.scratch / "sched.data"
    record(path)
    print()
    print_row("", "samples", "sonde", "perf", "x faster", "sonde MB", "perf MB", width=WIDTH)
    for part in parts:
        turns = [
            [bench.read(tool, part, path) for tool in bench.tools] for _ in range(setting.rounds)
        ]
        own, peer = [turn[0] for turn in turns], [turn[1] for turn in turns]
        ours, theirs, faster = cost_of(own), cost_of(peer), ratio(peer, own)
        cells = [str(bench.samples(path)), f"{ours[0]:.3f}", f"{theirs[0]:.3f}"]
        cells += [ratio_cell(faster, GOAL), f"{ours[1]:.0f}", f"{theirs[1]:.0f}"]
        print_row(part, *cells, width=WIDTH)
        bench.expect(faster >= GOAL, f"{part}: {faster:.1f} times faster")
