"""Runs a command and says what it cost; prints tables; keeps the goals that were missed."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float  # with its children's
    megabytes: float
    printed: str


@dataclass(frozen=True)
class Setting:
    build: Path
    scratch: Path
    rounds: int
    peer_rounds: int
    misses: list[str] = field(default_factory=list)


def measure(command: list[str], output: Path | None = None, limit: int | None = None) -> Run:
    """With `output`, standard output goes there. With `limit`, it is stopped at those seconds."""
    if limit:
        command = ["timeout", str(limit), *command]
    Path("/proc/self/clear_refs").write_text("5")  # or the child inherits our peak of memory
    with tempfile.TemporaryFile("w+") as printed, open(output or os.devnull, "wb") as file:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=file if output else printed, stderr=printed)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        printed.seek(0)
        if child.returncode and not (limit and seconds >= limit):
            sys.exit(f"{' '.join(command)} failed:\n{printed.read()}")
        cpu_seconds = usage.ru_utime + usage.ru_stime
        return Run(seconds, cpu_seconds, usage.ru_maxrss / 1024, printed.read())


def ratio(runs: list[Run], others: list[Run]) -> float:
    """Neighbours in time share the machine's mood, so each is compared with its own."""
    return median(run.seconds / other.seconds for run, other in zip(runs, others))


def print_row(name: str, *cells: str, width: int = 6) -> None:
    print(f"{name:{width}}" + "".join(f"{cell:>12}" for cell in cells), flush=True)
