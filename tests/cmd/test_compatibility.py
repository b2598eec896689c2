"""Recordings that sonde 0.1.0 wrote, in format version 1. Never redo them: add a folder instead.

All but python.data are of workloads/shop.c, and `report --header-only` shows each command. It takes
1,000 page faults in load_table() and 1,000 outside, and every 100th is a sample. python.data is of
a script whose rest() sleeps for 0.2 s. Their host's name, release and CPU are made up.
"""

import json
import re
from collections import Counter
from pathlib import Path

import pytest
from recording import perf

ROOT = Path(__file__).parents[2]
KEPT = ROOT / "tests/data/0.1.0"
NO_BINARIES = ["--symfs", Path(__file__).parent]


def read(sonde, command, name, *arguments):
    ran = sonde.run(*command.split(), "-f", "-i", KEPT / f"{name}.data", *arguments)
    assert ran.returncode == 0, ran.stderr
    return ran


def samples(sonde, name, *arguments):
    printed = read(sonde, "script", name, "--json", *NO_BINARIES, *arguments).stdout
    return [json.loads(line) for line in printed.splitlines()]


@pytest.mark.parametrize("path", sorted(KEPT.iterdir()), ids=lambda path: path.stem)
def test_every_sample_is_read_as_by_perf(sonde, path):
    fields = ["-G", "-F", "tid,time,period,event", "--ns"]
    ours = read(sonde, "script", path.stem, *fields).stdout
    theirs = perf(sonde, "script", "-f", "-i", path, *fields)
    assert ours and ours.split() == theirs.split()
    assert "# hostname : example\n" in read(sonde, "report", path.stem, "--header-only").stdout


@pytest.mark.parametrize("name", ["stacks", "compressed", "pipe", "packed", "counts"])
def test_stacks_are_whole(sonde, name):
    found = [(each["period"], len(each["stack"]), each["cut"]) for each in samples(sonde, name)]
    assert Counter(found) == {(100, 5, None): 10, (100, 6, None): 10}


def test_pack_has_names_and_source(sonde):
    stacks = [each["stack"][:-3] for each in samples(sonde, "packed", "-F", "ip,sym,srccode")]
    names = Counter(" ".join(frame["symbol"] for frame in stack) for stack in stacks)
    assert names == {"pages_touch main": 10, "pages_touch load_table main": 10}
    assert {stack[0]["code"] for stack in stacks} == {"\t\tpages[at] = 1;"}


def test_counts(sonde):
    ran = read(sonde, "stat report", "counts", "-x,")
    rows = [line.split(",") for line in ran.stderr.splitlines()]
    counts = {row[2]: row[0] for row in rows}
    expected = {"task-clock": "155.44", "page-faults": "2051", "cycles": "<not supported>"}
    assert expected.items() <= counts.items()


def test_wait_has_its_reason_and_python_frames(sonde):
    found = samples(sonde, "python")
    longest = max(found, key=lambda each: each["period"])
    assert (len(found), longest["event"], longest["period"]) == (10, "offcpu-time", 200057798)
    named = [(frame["symbol"], frame["dso"]) for frame in longest["stack"] if frame["symbol"]]
    assert named[0][0] == "[blocked: sleep]"
    assert named[1:] == [("rest", "/srv/job.py"), ("<module>", "/srv/job.py")]


def test_trace(sonde):
    assert [line.text for line in sonde.replay("-f", path=KEPT / "trace.data").lines][2:] == [
        'openat(dfd: CWD, filename: "shop.conf", flags: RDONLY)'
        " = -1 ENOENT (No such file or directory)",
        "socket(family: INET, type: STREAM, protocol: IP) = 3",
        "connect(fd: 3<socket:[4186261]>, uservaddr: {sa_family: INET, sin_port: 36865,"
        " sin_addr: 127.0.0.1}, addrlen: 16) = -1 ECONNREFUSED (Connection refused)",
        "exit_group(error_code: 0) = ?",
        "+++ exited with 0 +++",
    ]


def own_version(path):
    """Of feature 240, whose table follows the data."""
    data = path.read_bytes()

    def number(at, size=8):
        return int.from_bytes(data[at : at + size], "little")

    features = number(72, 32)
    assert features >> 240 & 1
    return number(number(number(40) + number(48) + 16 * (features % 2**240).bit_count()), 4)


def test_version_that_is_written_is_documented_and_kept(sonde):
    assert sonde.run("record", "-N", "--pack", "true").returncode == 0
    stated = re.search(r"This is version (\d+) of the format", (ROOT / "docs/files.md").read_text())
    written = own_version(sonde.folder / "perf.data")
    assert written == int(stated[1]) == own_version(KEPT / "packed.data")
