"""`sonde stat --region`: what an entry costs the program, and how much of that is counted."""

import subprocess
from pathlib import Path
from statistics import median

from measure import Setting, measure, print_row

PARTS = ["region"]
SOURCE = Path(__file__).parent.parent / "tests/workloads/regions.c"
ENTRIES = 200_000


def nanoseconds(command: list[str]) -> float:
    """The task-clock that it prints, for each entry."""
    lines = measure(command).printed.splitlines()
    milliseconds = next(line.split(",")[0] for line in lines if "task-clock" in line)
    return float(milliseconds) * 1e6 / ENTRIES


def run(setting: Setting, chosen: list[str]) -> None:
    if "region" not in chosen:
        return
    program = str(setting.scratch / "regions")
    subprocess.run(["cc", "-O2", "-pthread", SOURCE, "-o", program], check=True)
    stat = [str(setting.build / "sonde"), "stat", "-x,", "-e", "task-clock"]
    workload = [program, "empty", str(ENTRIES)]
    rounds = []
    for _ in range(setting.rounds):
        bare = nanoseconds([*stat, *workload])
        # The inner stat sees all that the workload spends, and nothing that the outer one does.
        probed = [*stat, "--region", f"{program}:empty"]
        whole = nanoseconds([*probed, "-o", "/dev/null", *stat, *workload])
        rounds.append((whole - bare, nanoseconds([*probed, *workload]) - bare))
    print()
    print_row("stat --region", "overhead", "counted", width=14)
    print_row("ns an entry", *(f"{median(column):.0f}" for column in zip(*rounds)), width=14)
