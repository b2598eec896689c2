"""Whom `sonde record` samples, when, and with how little privilege."""

import os
import re
import resource
import shutil
import signal
import time
from pathlib import Path

import pytest
from harness import NOBODY, Sonde, needs
from recording import (
    FAMILY,
    MARKS,
    ask,
    attr,
    cued,
    finish,
    hear,
    marked,
    marks,
    number_before,
    perf,
    record,
    rows,
    start,
)


def test_process_until_it_ends(sonde):
    target = cued(sonde)
    ask(target, 7)
    process = start(sonde, *MARKS, "-g", "-p", target.pid)
    ask(target, 0)
    target.communicate()
    finish(process)
    assert marked(sonde, "comm") == {(1, "busy"): 10, (2, "kin"): 20, (3, "busy"): 30}
    assert perf(sonde, "script", "-F", "ip,sym").count(" family\n") >= 40


def test_processes_until_interrupted(sonde):
    first, second, bystander = (cued(sonde) for _ in range(3))
    process = start(sonde, *MARKS, "-p", f"{first.pid},{second.pid},{first.pid}")
    for tag, target in enumerate([first, second, bystander], 1):
        ask(target, tag, 4)
    finish(process, signal.SIGINT)
    ask(first, 5)
    assert marked(sonde, "pid") == {(1, str(first.pid)): 4, (2, str(second.pid)): 4}


def test_process_while_a_command_runs(sonde, busy):
    target = cued(sonde)
    process = start(sonde, *MARKS, "-p", target.pid, "sh", "-c", f"{busy} marks 2 2; read x")
    ask(target, 1, 3)
    finish(process, status=1)
    assert marks(sonde) == {1: 3}


def test_thread_alone(sonde):
    target = cued(sonde, "cued-thread")
    process = start(sonde, *MARKS, "-t", target.tid)
    ask(target, 0)
    target.communicate()
    finish(process)
    assert marked(sonde, "comm,tid") == {(1, "busy", str(target.tid)): 10}
    assert sum(row[1].startswith("mark") for row in rows(sonde, "ip,sym")) == 10


@pytest.mark.parametrize("option, kind", [("-p", "process"), ("-t", "thread")])
def test_missing_target(sonde, option, kind):
    said = record(sonde, option, 2**31 - 1, status=1)
    assert f"there is no running {kind} 2147483647" in said


def test_target_that_has_ended(sonde):
    zombie = sonde.spawn("true")
    os.waitid(os.P_PID, zombie.pid, os.WEXITED | os.WNOWAIT)
    assert "has ended" in record(sonde, "-p", zombie.pid, status=1)


@pytest.mark.parametrize("attempt", range(3))
def test_threads_that_start_during_the_attach(sonde, busy, attempt):
    target = sonde.spawn(busy, "relay")
    target.hear()
    process = start(sonde, *MARKS, "-p", target.pid)
    target.cue()
    threads = target.hear()
    time.sleep(0.1)
    target.communicate("x")
    finish(process)
    assert marks(sonde) == dict.fromkeys(range(threads), 1)


def test_limit_on_open_files(sonde):
    needs("prlimit")
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    ran = sonde.run("record", "sh", "-c", "ulimit -n", under=["prlimit", f"--nofile=10:{hard}"])
    assert (ran.returncode, ran.stdout) == (0, "10\n")
    said = record(sonde, "true", under=["prlimit", "--nofile=20"], status=1)
    assert "open files, and only 20 are allowed" in said and "ulimit -Hn" in said


def test_more_binaries_than_open_files(sonde, busy, tmp_path):
    """Each binary is held open, but never at the cost of the recording."""
    needs("prlimit")
    limit = 40 + 4 * os.cpu_count()
    for index in range(limit):
        shutil.copy(busy, tmp_path / f"copy{index}")
    script = f"for each in copy*; do ./$each marks 1 1; done; {busy} marks 2 1"
    said = record(sonde, *MARKS, "sh", "-c", script, under=["prlimit", f"--nofile={limit}"])
    assert "could not be read while recording: cannot open it: Too many open files" in said
    assert marks(sonde) == {1: limit, 2: 1}
    assert sonde.run("script", "-F", "ip,sym").stdout.count(" mark") >= limit + 1


def test_delay(sonde, busy):
    """Mappings are followed from the start, so the later samples have names."""
    record(sonde, *MARKS, "-D", 600000, busy, "family")
    assert not rows(sonde, "ip")
    process = start(sonde, *MARKS, "-D", 100, busy, "cued")
    process.hear()
    hear(process, "sampling is on")
    ask(process, 0)
    finish(process)
    assert marks(sonde) == FAMILY
    assert sum(row[1].startswith("mark") for row in rows(sonde, "ip,sym")) == 60


def test_ranges_of_time(sonde, busy):
    process = start(sonde, *MARKS, "-D", "1-2,3-4", busy, "cued")
    process.hear()
    assert [hear(process, "sampling is").split()[-1] for _ in range(4)] == ["on", "off"] * 2
    ask(process, 1)
    finish(process)
    assert not marks(sonde)


@pytest.mark.parametrize("kind", ["fifo", "fd"])
def test_control(sonde, tmp_path, kind):
    ends = []
    for name in ("in", "ack"):
        os.mkfifo(tmp_path / name)
        ends.append(os.open(tmp_path / name, os.O_RDWR))

    def order(text):
        os.write(ends[0], text)
        assert os.read(ends[1], 99) == b"ack\n\0"

    target = cued(sonde)
    channel = "fifo:in,ack" if kind == "fifo" else "fd:{},{}".format(*ends)
    options = [*MARKS, "-e", "minor-faults", "-D", -1, "--control", channel, "-p", target.pid]
    process = start(sonde, *options, pass_fds=ends)
    orders = [b"ping\n", b"enable\n", b"disable", b"enable minor-faults\n\0", b"dance\n"]
    for tag, text in enumerate(orders, 1):
        order(text)
        ask(target, tag)
    order(b"stop\n")
    assert "'dance' is not enable" in finish(process)
    found = {(tag, name.split(":")[0]) for tag, name in marked(sonde, "event")}
    assert found == {(2, "page-faults"), *((tag, "minor-faults") for tag in (2, 4, 5))}
    for end in ends:
        os.close(end)


@pytest.mark.parametrize(
    "channel, message", [("fd:77", "fd 77 is not open"), ("fifo:.", ". is not a FIFO")]
)
def test_control_that_is_not_there(sonde, channel, message):
    assert message in record(sonde, "--control", channel, "true", status=1)


@pytest.fixture
def nobody(build, tmp_path, monkeypatch):
    """A sonde that a user without privilege can run."""
    needs("prlimit")
    if Path("/proc/sys/kernel/perf_event_paranoid").read_text() != "2\n":
        pytest.skip("kernel.perf_event_paranoid is not 2")
    with Sonde(build, tmp_path) as public:
        public.publish("busy")
        monkeypatch.setenv("HOME", str(public.folder))
        yield public


def test_stacks_without_privilege(nobody):
    said = record(nobody, "-e", "cpu-clock", "-g", "./busy", "spin", 100, under=NOBODY)
    assert said.count("the kernel is left out") == 1
    assert attr(nobody)["name"] == "cpu-clock:u"
    samples = perf(nobody, "script", "-f", "-F", "ip,sym").split("\n\n")
    spins = [sample for sample in samples if " spin" in sample]
    assert spins and all(re.search(r" main\n.* _start$", sample, re.S) for sample in spins)


def test_rings_fit_the_locked_memory(nobody):
    """The allowance is a user's, so this one is no other test's."""
    under = ["prlimit", "--memlock=0", *(word.replace("65534", "65533") for word in NOBODY)]
    said = record(nobody, *MARKS, "-m", "64M", "./busy", "family", under=under)
    assert number_before(said, "KB; for more, raise ulimit -l") <= 256
    assert marks(nobody) == FAMILY


def test_refusals_without_privilege(nobody, sonde):
    target = cued(sonde)
    for options, message in [
        (["-p", target.pid], f"cannot observe thread {target.pid}: it is another user's"),
        (["-e", "cpu-clock:k"], "kernel.perf_event_paranoid is 2\n  run as root"),
        (["--namespaces"], "cannot record namespaces without privilege"),
    ]:
        assert message in record(nobody, *options, "true", under=NOBODY, status=1)
