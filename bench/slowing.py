"""How much `sonde profile` slows its workload, and how soon after that the page is there."""

import re
import shlex
import time
from statistics import median

from measure import Setting, measure, print_row
from profiling import COMPILE

PARTS = ["profile", "profile --wall", "profile's page"]
POINTS_GOAL = 2
PAGE_SAMPLES = 100_000
PAGE_GOAL = 1.0
WIDTH = 34


def profile(setting: Setting, *options: str) -> list[str]:
    files = ["-o", str(setting.scratch / "slowing.data"), "--html", str(setting.scratch / "a.html")]
    return [str(setting.build / "sonde"), "profile", *files, *options]


def perf(setting: Setting, *options: str) -> list[str]:
    path = str(setting.scratch / "slowing.data")
    return ["perf", "record", "-o", path, "-e", "cpu-clock", "-F", "999", "-g", *options]


def slowdowns(rounds: int, title: str, work: str, ways: dict[str, list[str]]) -> float:
    """Prints each way against the bare run beside it. Returns the first's points over the last."""
    timed = ["bash", "-c", f"LC_ALL=C; TIMEFORMAT='took %R'; time {work}"]
    commands = [timed, *(way + timed for way in ways.values())]
    turns = [
        [float(re.findall(r"took (\S+)", measure(command).printed)[0]) for command in commands]
        for _ in range(rounds)
    ]
    bare, *others = zip(*turns)
    found = [100 * median(a / b - 1 for a, b in zip(times, bare)) for times in others]
    print()
    print_row(title, "seconds", "% slower", width=WIDTH)
    print_row("  unrecorded", f"{median(bare):.3f}", width=WIDTH)
    for name, times, percent in zip(ways, others, found):
        print_row(f"  {name}", f"{median(times):.3f}", f"{percent:.1f}", width=WIDTH)
    return 100 * median((turn[1] - turn[-1]) / turn[0] for turn in turns)


def default(setting: Setting) -> None:
    ways = {"sonde profile": profile(setting), "perf record -g": perf(setting)}
    # A point is less than the noise of one run, so this takes many short ones.
    work = f"{COMPILE} -fsyntax-only"
    points = slowdowns(5 * setting.rounds, "g++, at 999 Hz", work, ways)
    print(f"That is {points:.1f} points more than perf ({POINTS_GOAL}).")
    if points > POINTS_GOAL:
        setting.misses.append(f"profile slows g++ by {points:.1f} points more than perf")


def wall(setting: Setting) -> None:
    ways = {
        "sonde profile": profile(setting),
        "sonde profile --wall": profile(setting, "--wall"),
        "perf record -g --switch-events": perf(setting, "--switch-events"),
    }
    work = f"{shlex.quote(str(setting.build / 'bench/idlers'))} contend 1000000"
    slowdowns(setting.rounds, "Four threads fight over a lock", work, ways)


def page(setting: Setting) -> None:
    rate, delays = 10_000, []
    seconds = measure(["sh", "-c", COMPILE]).seconds
    work = f"{COMPILE};" * (int(PAGE_SAMPLES / rate / seconds) + 1) + "date +ended=%s.%N"
    for _ in range(min(setting.rounds, 3)):
        said = measure(profile(setting, "-F", str(rate), "sh", "-c", work)).printed
        delays.append(time.time() - float(re.findall(r"ended=(\S+)", said)[0]))
        samples = int(re.findall(r"wrote (\d+) samples", said)[0])
    delay = median(delays)
    print(f"\nprofile of {samples} samples ends {delay:.2f} s after g++ does ({PAGE_GOAL})")
    if delay > PAGE_GOAL:
        setting.misses.append(f"the page of {samples} samples is written after {delay:.2f} s")


def run(setting: Setting, chosen: list[str]) -> None:
    for name, part in zip(PARTS, (default, wall, page)):
        if name in chosen:
            part(setting)
