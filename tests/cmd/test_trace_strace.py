"""The same calls, paths and results as strace."""

import re
import shutil
import subprocess
from collections import Counter, defaultdict

import pytest
from harness import DECODING_WAYS, needs

pytestmark = pytest.mark.ways(*DECODING_WAYS)

QUOTED = re.compile(r'"((?:\\.|[^"])*)"')
STRACE_CALL = re.compile(r"(\w+)\((.*)\) += (-1 \w+|\? ?\w*|\w+)")
PATH_ARGUMENTS = ("filename", "pathname", "path", "oldname", "newname")
# Ids, addresses and racing threads' fds differ from run to run, so only their success is compared.
VARYING = re.compile(
    r"clone3?|v?fork|wait4|get(p|t|pp)id|getpgrp|set_tid_address|brk|mremap|socket|accept4"
)
# How often these are called depends on timing, or on where memory happens to lie.
RACY = {"futex", "munmap", "mmap", "mprotect", "getrandom"}


def strace(sonde, *arguments):
    """Each thread's calls, as name, arguments and result."""
    needs("strace")
    prefix = sonde.folder / f"strace{len(sonde.processes)}"
    process = sonde.spawn("strace", "-ff", "-o", prefix, *arguments)
    process.communicate()
    assert process.returncode == 0
    return [
        [match.groups() for line in path.open() if (match := STRACE_CALL.match(line))]
        for path in sonde.folder.glob(prefix.name + ".*")
    ]


def settled(name, paths, result):
    if VARYING.fullmatch(name) and not result.startswith("-1"):
        result = "ok"
    return name, tuple(re.sub(r"(?<=tmp_obj_)\w+", "", path) for path in paths), result


def from_sonde(event):
    paths = [event["args"].get(name) for name in event["args"] if name in PATH_ARGUMENTS]
    result = f"-1 {event['error']}" if "error" in event else str(event["result"])
    return settled(event["name"], filter(None, paths), result.replace("None", "?"))


def from_strace(name, arguments, result, path_count):
    paths = QUOTED.findall(arguments)[:path_count]
    if re.fullmatch("0x.*|0[0-7]+", result):
        result = str(int(result, 16 if "x" in result else 8))
    return settled(name, filter(None, paths), result)


def compare(sonde, command, reset=lambda: None):
    """Every thread must have a twin with the same calls in the same order."""
    reset()
    threads, path_counts = defaultdict(list), {}
    for event in sonde.trace("--json", *command).events:
        assert event["type"] != "lost"
        if event["type"] == "syscall" and event["name"] not in RACY:
            threads[event["tid"]].append(from_sonde(event))
            path_counts[event["name"]] = len(event["args"].keys() & set(PATH_ARGUMENTS))
    reset()
    twins = [
        [from_strace(*call, path_counts.get(call[0])) for call in calls if call[0] not in RACY]
        for calls in strace(sonde, *command)
    ]
    assert sorted(threads.values()) == sorted(twins)
    return Counter(call[0] for calls in twins for call in calls)


def test_tar(sonde):
    needs("tar")
    counts = compare(sonde, [shutil.which("tar"), "cf", "/dev/zero", "-C/usr/include", "linux"])
    assert counts["openat"] > 500


def test_python(sonde):
    program = "import json, os, socket, sqlite3; os.listdir('/usr'); socket.socket().close()"
    assert compare(sonde, ["/usr/bin/python3", "-IBc", program])["openat"] > 20


def test_git(sonde):
    needs("git")
    repository = sonde.folder / "repository"
    repository.mkdir()
    git = [shutil.which("git"), "-C", repository, "-c", "user.name=a", "-c", "user.email=a@b"]
    subprocess.run([*git, "init", "-q"], check=True)
    for version in "123":
        for name in "abc":
            (repository / name).write_text(name * 50 + version)
        subprocess.run([*git, "add", "."], check=True)
        subprocess.run([*git, "commit", "-qm", version], check=True)
    assert compare(sonde, [*git, "log", "--patch", "--stat"])["openat"] > 20


def test_threaded_server(sonde):
    assert compare(sonde, [sonde.workload("server")])["sendto"] == 160


@pytest.fixture(params=["", pytest.param("-i386", marks=pytest.mark.x86)])
def every_number(request, sonde):
    """Calls up to 450, which is as far as the oldest supported strace knows."""
    return [sonde.workload("scenes" + request.param), "every-number", 451]


def refused_by_sonde(sonde, *arguments):
    events = sonde.trace("--json", *arguments).events
    return [event["name"] for event in events if event.get("error") == "EDOM"]


def refused_by_strace(sonde, *arguments):
    (calls,) = strace(sonde, *arguments)
    names = [name for name, _, result in calls if result == "-1 EDOM"]
    return [re.sub(r"(?<=^syscall_)\w+", lambda n: str(int(n[0], 16)), name) for name in names]


def test_every_number_has_straces_name(sonde, every_number):
    names = refused_by_sonde(sonde, *every_number)
    assert len(names) >= 449 and names == refused_by_strace(sonde, *every_number)


@pytest.mark.parametrize("name", ["file", "desc", "net", "process", "memory", "signal"])
def test_class_has_straces_members(sonde, every_number, name):
    names = refused_by_sonde(sonde, "-e", f"%{name}", *every_number)
    theirs = refused_by_strace(sonde, "-e", f"%{name}", *every_number)
    # strace classes i386's socketcall by the call that it stands for.
    assert len(names) > 10 and set(names) - {"socketcall"} == {
        name for name in theirs if not name.startswith(("syscall_", "socketcall"))
    }
