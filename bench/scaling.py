"""Sees how CPU time and memory grow when the job grows ten times."""

import sys
import time
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from statistics import mean, median

from measure import Run, Setting, measure, print_row

PARTS = ["scaling", "live scaling"]
TIMES, GOAL = 10, 15
LEAST_ROUNDS, ROW_SECONDS = 3, 20  # a row that has time left gets more rounds
WIDTH = 30
READINGS = [
    "report --stdio",
    "script",
    "export --format folded -o {out}",
    "export --format html -o {out}",
    "diff {path} {path}",
    "pack -o {out}",
]
SCHED_READINGS = ["sched latency", "sched timehist", "export --format html -o {out}"]
SCENES = {  # with the larger of their two sizes
    "threads": (10_000, READINGS),
    "jit": (100_000, READINGS),
    "files": (100_000, READINGS),
    "stacks": (1_000_000, READINGS),
    "switches": (10_000, SCHED_READINGS),
}
LIVE_THREADS = 10_000
LIVE = ["record -g", "stat --per-thread", "trace", "trace --backend ptrace"]


def compare(setting: Setting, name: str, size: int, run_at: Callable[[int], Run]) -> None:
    """Ten small jobs stand around each large one, so that both see as much of the machine."""
    smalls, larges = [], []
    deadline = time.monotonic() + ROW_SECONDS
    for turn in range(setting.rounds):
        if turn >= LEAST_ROUNDS and time.monotonic() > deadline:
            break
        before = [run_at(size // TIMES) for _ in range(TIMES // 2)]
        larges.append(run_at(size))
        smalls.append(before + [run_at(size // TIMES) for _ in range(TIMES // 2)])
    pairs = [
        (mean(run.cpu_seconds for run in runs), large.cpu_seconds)
        for runs, large in zip(smalls, larges)
    ]
    seconds = [median(column) for column in zip(*pairs)]
    megabytes = [min(run.megabytes for run in runs) for runs in (chain(*smalls), larges)]
    slower, larger = median(large / small for small, large in pairs), megabytes[1] / megabytes[0]
    cells = [f"{seconds[0]:.3f}", f"{seconds[1]:.3f}", f"{slower:.1f} ({GOAL})"]
    cells += [f"{megabytes[0]:.0f}", f"{megabytes[1]:.0f}", f"{larger:.1f} ({GOAL})"]
    print_row(name, str(size), *cells, width=WIDTH)
    for growth, what in (slower, "CPU time"), (larger, "memory"):
        if growth > GOAL:
            setting.misses.append(
                f"{name}: {growth:.1f} times the {what} for {TIMES} times the job"
            )


def scene_make(setting: Setting, scene: str, size: int) -> None:
    """In another process, since a child seems at least as large as this one."""
    maker = [sys.executable, "-B", str(Path(__file__).with_name("crowded.py"))]
    for count in size // TIMES, size:
        measure([*maker, scene, str(count), str(setting.scratch / f"{scene}{count}")])


def scene_read(setting: Setting, scene: str, reading: str) -> None:
    def run_at(size: int) -> Run:
        path = setting.scratch / f"{scene}{size}/perf.data"
        (setting.scratch / "out").unlink(missing_ok=True)
        words = [word.format(path=path, out=setting.scratch / "out") for word in reading.split()]
        words += [] if "{path}" in reading else ["-i", str(path)]
        words += [] if reading == "sched latency" else ["--symfs", str(path.parent)]
        return measure([str(setting.build / "sonde"), *words], setting.scratch / "printed")

    name = " ".join(word for word in reading.split() if word.isalpha())
    compare(setting, f"{scene}: {name}", SCENES[scene][0], run_at)


def crowd_watch(setting: Setting, command: str) -> None:
    """The crowd's own time is in the figures too."""
    output = setting.scratch / command.split()[0]
    words = [str(setting.build / "sonde"), *command.split(), "-o", str(output)]
    crowd = str(setting.build / "bench/crowd")
    compare(setting, f"live: {command}", LIVE_THREADS, lambda n: measure([*words, crowd, str(n)]))


def run(setting: Setting, chosen: list[str]) -> None:
    if not set(PARTS) & set(chosen):
        return
    print()
    print_row("", "size", "CPU s, 1/10", "CPU s", "growth", "MB, 1/10", "MB", "growth", width=WIDTH)
    if "scaling" in chosen:
        for scene, (size, readings) in SCENES.items():
            scene_make(setting, scene, size)
            for reading in readings:
                scene_read(setting, scene, reading)
    if "live scaling" in chosen:
        for command in LIVE:
            crowd_watch(setting, command)
