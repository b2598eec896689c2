#!/usr/bin/env python3
"""Times `sonde trace` beside the floor, perf and strace. docs/performance.md has the method."""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

DD = "dd if=/dev/zero of=/dev/null bs=1 count=500000"
MEMORY_GOAL_MB = 64
BLOCKED_GOAL_MS = 100
ENDURANCE_THREADS = 200000
# Hooking a tracepoint waits for an RCU grace period if its last hook has only just been removed.
SETTLE_SECONDS = 0.25


@dataclass(frozen=True)
class Work:
    name: str
    command: str
    summary: bool
    floor_goal: float | None
    perf_goal: float


WORKS = (
    Work("dd", DD, False, 1.5, 3),
    Work("dd -s", DD, True, 1.3, 3),
    Work("tar", "tar cf /dev/zero -C /usr include", False, 2, 2.5),
    Work("true", "true", False, None, 3),
)


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    printed: str


class Bench:
    def __init__(self, build: Path, scratch: Path, rounds: int, peer_rounds: int) -> None:
        self.sonde = [str(build / "sonde"), "trace", "-o", str(scratch / "trace")]
        self.floor = [str(build / "bench/floor")]
        self.calls = [str(build / "bench/calls")]
        self.threads = [str(build / "bench/threads"), str(ENDURANCE_THREADS)]
        self.trace = scratch / "trace"
        self.rounds = rounds
        self.peer_rounds = peer_rounds
        self.misses: list[str] = []

    def run(self, command: list[str]) -> Run:
        self.trace.unlink(missing_ok=True)
        time.sleep(SETTLE_SECONDS)
        with tempfile.TemporaryFile("w+") as printed:
            start = time.perf_counter()
            child = subprocess.Popen(command, stdout=printed, stderr=printed)
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - start
            child.returncode = os.waitstatus_to_exitcode(status)
            printed.seek(0)
            if child.returncode:
                sys.exit(f"{' '.join(command)} failed:\n{printed.read()}")
            run = Run(seconds, usage.ru_maxrss / 1024, printed.read())
        if command[0] == self.sonde[0] and "sonde:" in run.printed:
            self.misses.append(f"{' '.join(command)} said: {run.printed.strip()}")
        return run

    def compare(self, work: Work) -> None:
        summary = ["-s"] if work.summary else []
        output = ["-o", str(self.trace)]
        ways: dict[str, list[str]] = {
            "untraced": [],
            "floor": self.floor,
            "sonde": self.sonde + summary,
            "perf": ["perf", "trace", "-m", "16M", *summary, *output],
            "strace": ["strace", "-f", *(["-c"] if work.summary else []), *output],
        }
        limits = {"perf": self.peer_rounds, "strace": min(self.peer_rounds, 1)}
        runs: dict[str, list[Run]] = {way: [] for way in ways}
        self.run(work.command.split())  # warms the caches
        for turn in range(self.rounds):
            for way, prefix in ways.items():
                if turn < limits.get(way, self.rounds):
                    runs[way].append(self.run(prefix + work.command.split()))

        seconds = {way: median(r.seconds for r in done) for way, done in runs.items() if done}
        # Neighbours in time share the machine's mood, so each is compared with its own.
        to_floor = median(s.seconds / f.seconds for s, f in zip(runs["sonde"], runs["floor"]))
        lead = seconds["perf"] / seconds["sonde"] if "perf" in seconds else None
        megabytes = max(run.megabytes for run in runs["sonde"])

        cells = [f"{seconds[way]:.3f}" if way in seconds else "-" for way in ways]
        cells.append(f"{to_floor:.2f} ({work.floor_goal})" if work.floor_goal else "-")
        cells.append(f"{lead:.1f} ({work.perf_goal})" if lead else "-")
        print_row(work.name, *cells, f"{megabytes:.0f}")
        if work.floor_goal and to_floor > work.floor_goal:
            self.misses.append(f"{work.name}: {to_floor:.2f} times the floor")
        if lead and lead < work.perf_goal:
            self.misses.append(f"{work.name}: only {lead:.1f} times faster than perf")
        if megabytes > MEMORY_GOAL_MB:
            self.misses.append(f"{work.name}: {megabytes:.0f} MB")

    def bystander(self) -> float:
        with subprocess.Popen(
            [*self.sonde, "cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as tracer:
            assert tracer.stdin and tracer.stdout
            tracer.stdin.write(b"ready\n")
            tracer.stdin.flush()
            tracer.stdout.readline()
            return float(self.run(self.calls).printed)

    def per_call(self) -> None:
        ways = {
            "under the floor's empty hooks": self.floor,
            "traced": self.sonde,
            "counted by -s": [*self.sonde, "-s"],
            "filtered out by -e": [*self.sonde, "-e", "openat"],
        }
        bare = []
        added: dict[str, list[float]] = {way: [] for way in [*ways, "of a bystander"]}
        for _ in range(self.rounds):
            bare.append(float(self.run(self.calls).printed))
            for way, prefix in ways.items():
                added[way].append(float(self.run(prefix + self.calls).printed) - bare[-1])
            added["of a bystander"].append(self.bystander() - bare[-1])

        print(f"\nAn untraced getppid() takes {median(bare):.0f} ns. Added to a call:")
        for way, samples in added.items():
            print(f"  {median(samples):5.0f} ns  {way}")

    def blocked(self) -> None:
        delays = []
        command = [self.sonde[0], "trace", "-T", "-e", "clock_nanosleep", "sleep", "0.2"]
        for _ in range(self.rounds):
            with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as tracer:
                assert tracer.stderr
                began = float(tracer.stderr.readline().split()[0])
                delays.append(time.monotonic() * 1000 - began)
                tracer.communicate()
        print(f"\nA blocked call appears after at most {max(delays):.0f} ms ({BLOCKED_GOAL_MS}).")
        if max(delays) > BLOCKED_GOAL_MS:
            self.misses.append(f"a blocked call took {max(delays):.0f} ms to appear")

    def endurance(self) -> None:
        run = self.run([*self.sonde, "-S", "-o", "/dev/null", *self.threads])
        print(f"\n-S over {ENDURANCE_THREADS} threads peaks at {run.megabytes:.0f} MB.")
        if run.megabytes > MEMORY_GOAL_MB:
            self.misses.append(f"many threads: {run.megabytes:.0f} MB")


def print_row(name: str, *cells: str) -> None:
    print(f"{name:6}" + "".join(f"{cell:>12}" for cell in cells), flush=True)


def main() -> int:
    names = [work.name for work in WORKS] + ["calls", "blocked", "threads"]
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--rounds", type=int, default=11)
    parser.add_argument("--peer-rounds", type=int, default=3, help="of perf; strace gets one")
    parser.add_argument("--only", action="append", choices=names)
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be 1 or more")
    for peer in ("perf", "strace"):
        if options.peer_rounds > 0 and not shutil.which(peer):
            parser.error(f"{peer} is not installed: install it, or give --peer-rounds 0")

    chosen = options.only or names
    with tempfile.TemporaryDirectory(dir=options.build) as scratch:
        bench = Bench(options.build.resolve(), Path(scratch), options.rounds, options.peer_rounds)
        print("Median wall seconds. Goals are in parentheses.\n")
        print_row("", "untraced", "floor", "sonde", "perf", "strace", "x floor", "x faster", "MB")
        for work in WORKS:
            if work.name in chosen:
                bench.compare(work)
        if "calls" in chosen:
            bench.per_call()
        if "blocked" in chosen:
            bench.blocked()
        if "threads" in chosen:
            bench.endurance()

    print()
    print("\n".join(f"MISSED {miss}" for miss in bench.misses) or "Every goal is met.")
    return 1 if bench.misses else 0


if __name__ == "__main__":
    sys.exit(main())
