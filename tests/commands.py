"""A typical run of every command, for the tests that put each of them through the same fault."""

import lzma
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Optional

import pytest
from harness import Sonde
from recording import MARKS, record, tag_of

DATA = Path(__file__).parent / "data"

# Each of these prints, and is run in the folder of `recordings`.
READERS = {
    "report": "report --stdio",
    "script": "script -F ip,sym,srcline",
    "trace": "trace -i trace.data -o /dev/stdout",
    "export": "export --format folded",
    "diff": "diff perf.data perf.data",
    "evlist": "evlist",
    "buildid-list": "buildid-list",
    "buildid-cache": "buildid-cache --list",
    "annotate": "annotate --stdio mark",
    "probe": "probe -x busy -L mark",
    "stat report": "stat report -o /dev/stdout",
    "sched latency": "sched latency -i sched.data",
    "sched timehist": "sched timehist -i sched.data",
    "mem report": "mem report",
    "c2c report": "c2c report",
    "list": "list sw",
    "doctor": "doctor sampling",
    "help": "help",
}

# Each of these makes the file that is named next, from a recording.
WRITERS = {
    "pack": "pack -o",
    "export": "export --format svg -o",
    "diff": "diff perf.data perf.data --html",
}


def marks_recorded(sonde, printed):
    addresses = sonde.run("script", "-i", "out", "-G", "-F", "addr").stdout.split()
    return sum(tag_of(address) == 1 for address in addresses)


def marks_traced(sonde, printed):
    return len(
        re.findall(r" madvise\((?:start: )?0x2000010000", (sonde.folder / "out").read_text())
    )


def marks_replayed(sonde, printed):
    return sonde.run("trace", "-i", "out").stderr.count(" madvise(start: 0x2000010000")


def marks_counted(sonde, printed):
    return sum(
        map(int, re.findall(r"^(?:\S+-\d+,)?(\d+),", (sonde.folder / "out").read_text(), re.M))
    )


def marks_shown(sonde, printed):
    return sum(map(int, re.findall(r"% +(\d+) .* mark *$", printed, re.M)))


@dataclass
class Observer:
    """It writes to `out`. `marks` says how many marks of tag 1 it saw, if it can see them."""

    words: str
    marks: Optional[Callable[[Sonde, str], int]]

    @property
    def name(self):
        return self.words.split(" -")[0]

    def start(self, sonde, *arguments, under=(), **options):
        sonde.require_privilege()
        return sonde.spawn(*under, sonde.program, *self.words.split(), *arguments, **options)

    def attach(self, sonde, *arguments, **options):
        """Returns once it is observing, or has ended. What it has said so far is in `said`."""
        process = self.start(sonde, *arguments, **options)
        process.said = ""
        if self.name == "top":
            process.stdout.readline()
        while self.name != "top" and (line := process.stderr.readline()):
            if "has started" in line:
                break
            process.said += line
        return process


def finish(process):
    """What it printed, and all that it said."""
    process.stdin.close()
    printed = process.stdout.read() if process.stdout else ""
    said = getattr(process, "said", "") + process.stderr.read()
    process.wait()
    return printed, said


SAMPLING = "-v -N -o out " + " ".join(map(str, MARKS))
OBSERVERS = {
    "profile": Observer("profile -v -o out", None),
    "trace": Observer("trace -v -o out -e madvise --backend bpf", marks_traced),
    "trace perf": Observer("trace -v -o out -e madvise --backend perf", marks_traced),
    "trace ptrace": Observer("trace -v -o out -e madvise --backend ptrace", marks_traced),
    "trace record": Observer("trace record -v -N -o out -e madvise", marks_replayed),
    "record": Observer(f"record {SAMPLING} --all-user", marks_recorded),
    "record stacks": Observer(
        f"record {SAMPLING} -e cpu-clock/freq=99/ -g --off-cpu", marks_recorded
    ),
    "sched record": Observer(f"sched record {SAMPLING}", marks_recorded),
    "stat": Observer(
        "stat -v -o out -x, -e syscalls:sys_enter_madvise --filter start==0x2000010000",
        marks_counted,
    ),
    "top": Observer("top --stdio -z -d 0.05 -n -e page-faults -c 1", marks_shown),
}

# These choose events that take hardware, and from there on are `record`.
LIKE_RECORD = {"mem record", "c2c record"}


def each_of(table, name):
    return pytest.mark.parametrize(name, table.values(), ids=table)


def recordings_make(sonde):
    busy = shutil.copy(sonde.workload("busy"), sonde.folder)
    options = ["--counts", "--all-user", "-W", "--sample-cpu", "-g"]
    record(sonde, *MARKS, *options, busy, "marks", 1, 50)
    shutil.copy(DATA / "trace1.data", sonde.folder / "trace.data")
    (sonde.folder / "sched.data").write_bytes(
        lzma.decompress((DATA / "sched1.data.xz").read_bytes())
    )
