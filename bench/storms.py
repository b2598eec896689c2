"""Times `sonde trace` beside `perf trace` on storms of tracepoints and of page faults."""

import time
from pathlib import Path
from statistics import median

from measure import Setting, measure, print_row
from tracing import SETTLE_SECONDS

PARTS = ["tracepoints", "faults"]
GOAL = 1 / 3  # of the time that perf adds
FLOOR_GOAL = 1.5  # where the kernel's part alone is more than that


def tracepoint_floor(setting: Setting, names: list[str]) -> list[str]:
    folder = Path("/sys/kernel/tracing/events")
    ids = [(folder / name.replace(":", "/") / "id").read_text().strip() for name in names]
    return [str(setting.build / "bench/sampler"), ",".join(ids)]


def compare(
    setting: Setting, name: str, options: list[str], work: list[str], events: int, floor: list[str]
) -> None:
    trace = setting.scratch / "trace"
    common = ["trace", "-o", str(trace), *options]
    ways: dict[str, list[str]] = {
        "untraced": [],
        "sonde": [str(setting.build / "sonde"), *common],
        "perf": ["perf", *common, "-m", "16M"],
    }
    if floor:
        ways["floor"] = floor
    runs: dict[str, list[float]] = {way: [] for way in ways}
    for turn in range(setting.rounds):
        for way, prefix in ways.items():
            if way == "perf" and turn >= setting.peer_rounds:
                continue
            trace.unlink(missing_ok=True)
            time.sleep(SETTLE_SECONDS)
            runs[way].append(measure(prefix + work).seconds)
            if way == "sonde":
                text = trace.read_bytes()
                if b"LOST" in text or text.count(b"\n") < events:
                    setting.misses.append(f"{name}: events were lost")

    bare, ours = median(runs["untraced"]), median(runs["sonde"])
    cells = ["-", "-"]
    over_floor = median(a / b for a, b in zip(runs["sonde"], runs["floor"])) if floor else None
    if runs["perf"]:
        share = (ours - bare) / (median(runs["perf"]) - bare)
        cells = [f"{median(runs['perf']):.3f}", f"{share:.2f} ({GOAL:.2f})"]
        least = (median(runs.get("floor", [bare])) - bare) / (median(runs["perf"]) - bare)
        if share > GOAL and not (least > GOAL and over_floor and over_floor <= FLOOR_GOAL):
            setting.misses.append(f"{name}: adds {share:.2f} of the time that perf adds")
    if over_floor:
        cells += [f"{median(runs['floor']):.3f}", f"{over_floor:.2f} ({FLOOR_GOAL})"]
    print_row(name, f"{bare:.3f}", f"{ours:.3f}", *cells, width=12)


def run(setting: Setting, chosen: list[str]) -> None:
    if set(PARTS) & set(chosen):
        print()
        print_row("", "untraced", "sonde", "perf", "share added", "floor", "x floor", width=12)
    if "tracepoints" in chosen:
        dd = "dd if=/dev/zero of=/dev/null bs=1 count=250000".split()
        names = [
            f"syscalls:sys_{end}_{call}" for end in ("enter", "exit") for call in ("read", "write")
        ]
        floor = tracepoint_floor(setting, names)
        compare(setting, "tracepoints", ["-e", ",".join(names)], dd, 1000000, floor)
    if "faults" in chosen:
        faults = [str(setting.build / "bench/faults")]
        compare(setting, "faults", ["-F", "all", "--syscalls"], faults, 500000, [])
