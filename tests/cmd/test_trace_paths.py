"""--path: the calls that touch a file."""

import sys

import pytest
from harness import DECODING_WAYS

SCRIPT = """
import mmap, os, select, socket
fd = os.open("data.txt", os.O_RDONLY)
os.lseek(fd, 0, 0)
waiter = select.poll(); waiter.register(1); waiter.register(fd); waiter.poll(0)
os.dup2(fd, 9)
mmap.mmap(9, 1, prot=mmap.PROT_READ)
os.access(os.getcwd() + "//sub/../data.txt", 0)
os.chmod("data.txt", 0o600, dir_fd=os.open("sub", os.O_RDONLY))
os.access("/missing/mydata.txt", 0)
socket.socket(socket.AF_UNIX).bind("a.sock")
os.unlink("data.txt")
os.fsync(fd)
"""
CALLS = "openat,lseek,*poll,dup[23],mmap,*access*,fchmodat,bind,fsync"
ON_THE_FILE = ["openat", "lseek", "poll", "dup", "mmap", "access", "fsync"]
PORTABLE = {"ppoll": "poll", "dup2": "dup", "dup3": "dup", "faccessat": "access"}


def run(sonde, *options):
    (sonde.folder / "sub").mkdir()
    (sonde.folder / "link").symlink_to("sub")
    for name in ("data.txt", "sub/data.txt"):
        (sonde.folder / name).write_text("x")
    return sonde.trace("--json", "-e", CALLS, *options, sys.executable, "-IS", "-c", SCRIPT).events


@pytest.mark.parametrize(
    "globs, expected",
    [
        ("{}/data.txt", ON_THE_FILE),
        ("./data.txt", ON_THE_FILE),
        ("data.txt", [*ON_THE_FILE[:-1], "fchmodat", "fsync"]),
        ("{}/link/*", ["fchmodat"]),
        ("sub/", ["openat", "fchmodat"]),
        ("*.sock /missing/*", ["access", "bind"]),
    ],
)
def test_globs(sonde, globs, expected):
    events = run(sonde, *(f"--path={glob.format(sonde.folder)}" for glob in globs.split()))
    names = [event["name"] for event in events if event["type"] != "blocked"]
    assert [PORTABLE.get(name, name) for name in names] == expected


@pytest.mark.ways(*DECODING_WAYS)
def test_a_summary_follows(sonde):
    assert run(sonde, "-s", "--path", "./data.txt")[0]["calls"] == len(ON_THE_FILE)


def test_only_calls_on_the_file_are_shown_to_block(sonde):
    script = "mkfifo fifo; { sleep 0.2; echo >fifo; } & read x <fifo"
    trace = sonde.trace("-e", "openat,*sleep", "--path", "fifo", "sh", "-c", script)
    assert 'filename: "fifo", flags: RDONLY) ...' in trace.text and "sleep(" not in trace.text
