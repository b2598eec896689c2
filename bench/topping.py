"""Weighs the CPU time of `sonde top` against `perf top`'s, on one busy process."""

import os
import subprocess
import sys
import time
from statistics import median

from measure import Setting, print_row

PARTS = ["top"]
GOAL = 0.5
# sonde's options, and perf's. With -g alone, only sonde unwinds.
WAYS = {
    "flat": ("", ""),
    "fp": ("--call-graph fp", "-g"),
    "whole": ("-g", "--call-graph dwarf"),
    "-g": ("-g", "-g"),
}
SECONDS = 5
MOST_ROUNDS = 3
LOAD = [sys.executable, "-c", "import json\nwhile True: json.loads(json.dumps([*range(999)]))"]


def cpu_seconds(command: list[str]) -> float:
    """Its input stays open and silent, since perf takes the end of it for a key."""
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet) as top:
        time.sleep(SECONDS)
        if top.poll() is not None:
            sys.exit(f"{' '.join(command)} ended early")
        top.kill()
        usage = os.wait4(top.pid, 0)[2]
    return float(usage.ru_utime + usage.ru_stime)


def run(setting: Setting, chosen: list[str]) -> None:
    if "top" not in chosen:
        return
    print()
    print_row("top", "sonde CPU", "perf CPU", "x perf")
    with subprocess.Popen(LOAD) as load:
        try:
            for name, options in WAYS.items():
                words = ["top", "--stdio", "-d", "1", "-p", str(load.pid)]
                programs = (str(setting.build / "sonde"), "perf")
                turns = [
                    [
                        cpu_seconds([tool, *words, *own.split()])
                        for tool, own in zip(programs, options)
                    ]
                    for _ in range(min(setting.rounds, MOST_ROUNDS))
                ]
                ours, theirs = (median(turn[tool] for turn in turns) for tool in (0, 1))
                print_row(name, f"{ours:.3f}", f"{theirs:.3f}", f"{ours / theirs:.2f} ({GOAL})")
                if ours > GOAL * theirs:
                    setting.misses.append(f"top, {name}: {ours / theirs:.2f} of perf's CPU time")
        finally:
            load.kill()
