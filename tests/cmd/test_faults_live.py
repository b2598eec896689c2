"""Every command that observes, when it or its target meets a fault."""

import ctypes
import errno
import os
import platform
import re
import signal
import struct
import sys
from pathlib import Path

import pytest
from binaries import compile_to
from commands import OBSERVERS, each_of, finish
from harness import Sonde, needs, status_of, wait_for
from recording import ask, cued

EACH = each_of(OBSERVERS, "observer")


def observe(sonde, observer, *arguments, count=25, **options):
    """Has a target make its marks and end, whatever has become of the observer."""
    target = cued(sonde)
    process = observer.attach(sonde, "-p", target.pid, *arguments, **options)
    ask(target, 1, count)
    assert finish(target) == ("", "") and target.returncode == 0
    return process, *finish(process)


def observe_into(sonde, observer, fd):
    if observer.name != "top":
        option = "--html" if observer.name == "profile" else "-o"
        return observe(sonde, observer, option, "/dev/stdout", stdout=fd)
    process = observer.start(sonde, "-p", cued(sonde).pid, stdout=fd)
    return process, *finish(process)


@EACH
def test_full_disk(sonde, observer):
    with open("/dev/full", "w") as full:
        process, _, said = observe_into(sonde, observer, full)
    assert process.returncode == 1
    assert len(re.findall("sonde: cannot write to .*: No space left on device\n", said)) == 1


@pytest.mark.parametrize("name", ["trace", "trace record", "record stacks", "sched record"])
def test_what_fitted_can_be_read(sonde, name):
    needs("prlimit")
    under = ["prlimit", "--fsize=100000"]
    process, printed, said = observe(sonde, OBSERVERS[name], count=3000, under=under)
    assert process.returncode == 1 and "sonde: cannot write to out: File too large\n" in said
    assert OBSERVERS[name].marks(sonde, printed) > 100


@EACH
def test_closed_pipe(sonde, observer):
    reading, writing = os.pipe()
    os.close(reading)
    process, _, said = observe_into(sonde, observer, writing)
    os.close(writing)
    assert process.returncode == 128 + signal.SIGPIPE and not re.search("pipe|write", said)


def bpf_objects(pid):
    """Each program, map and link that the process holds, with the command that reopens it."""
    commands = {"prog": 13, "map": 14, "link": 30}
    text = "".join(path.read_text() for path in Path(f"/proc/{pid}/fdinfo").iterdir())
    return {
        (commands[kind], int(id)) for kind, id in re.findall(r"(prog|map|link)_id:\s(\d+)", text)
    }


def is_loaded(command, id):
    number = {"x86_64": 321, "aarch64": 280}[platform.machine()]
    fd = ctypes.CDLL(None, use_errno=True).syscall(number, command, struct.pack("3I", id, 0, 0), 12)
    if fd < 0:
        assert ctypes.get_errno() == errno.ENOENT
        return False
    os.close(fd)
    return True


def has_ended(pid):
    try:
        return status_of(pid, "State").startswith("Z")
    except (FileNotFoundError, ProcessLookupError):
        return True


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.every_kernel] * (name == "trace"))
        for name in OBSERVERS
    ],
)
def test_kill_9(sonde, name, monkeypatch):
    """Perf events go with the last process that holds them. test_probe_runs.py has the probes."""
    observer, target = OBSERVERS[name], cued(sonde)
    (temporary := sonde.folder / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    process = observer.attach(sonde, "-p", target.pid, *["cat"] * (name != "top"))
    keeps = observer.marks and name not in ("stat", "top")  # the others have no result as yet
    ask(target, 1, 25)
    wait_for(lambda: not keeps or observer.marks(sonde, "") == 25)

    process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, process.pid, os.WSTOPPED)
    objects = bpf_objects(process.pid)
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    assert all(is_loaded(*each) for each in objects)
    assert len(objects) > 15 or name not in ("trace", "trace record")
    process.kill()
    finish(process)

    wait_for(lambda: all(map(has_ended, children)))
    wait_for(lambda: not any(is_loaded(*each) for each in objects))
    ask(target, 2)
    assert status_of(target.pid, "TracerPid") == "0" and not list(temporary.iterdir())
    assert not keeps or observer.marks(sonde, "") == 25
    if name == "profile":
        assert sonde.run("evlist", "-i", "out").stdout == "cpu-clock\n"


@EACH
@pytest.mark.parametrize("life", [None, 0.004, 0.03])
def test_target_that_ends_during_the_attach(sonde, observer, life):
    """Nobody reaps it, so its entry in /proc stays. With no life, it has ended beforehand."""
    target = sonde.spawn("sleep", life or 0)
    wait_for(lambda: life or has_ended(target.pid))
    process = observer.start(sonde, "-p", target.pid)
    _, said = finish(process)
    if process.returncode or not life:
        assert process.returncode == 1 and re.search("no running process|has ended", said)
    assert target.wait() == 0


@pytest.fixture(scope="module")
def swarm(tmp_path_factory):
    source = (Path(__file__).parents[1] / "workloads/swarm.c").read_text()
    return compile_to(
        tmp_path_factory.mktemp("swarm") / "swarm", source, "-static", "-D_GNU_SOURCE"
    )


@EACH
def test_fork_storm(sonde, observer, swarm):
    target = sonde.spawn(swarm, 7)
    process = observer.attach(sonde, "-p", target.hear())
    assert target.communicate("x") == ("128\n", "")
    printed, said = finish(process)
    assert process.returncode == 0, said
    assert not observer.marks or observer.marks(sonde, printed) == 128, said


@EACH
def test_too_few_files(sonde, observer):
    """The hard limit creeps up at first, and then is what the messages advise."""
    needs("prlimit")
    limit = 4
    while limit < 1024 + 16 * os.cpu_count():
        under = ["prlimit", f"--nofile={min(limit, 10)}:{limit}"]
        process, printed, said = observe(sonde, observer, under=under)
        if process.returncode:
            assert process.returncode == 1 and "open files" in said, limit
        elif observer.marks:
            assert observer.marks(sonde, printed) == 25, limit
        if "open files" not in said:
            return
        advice = re.search(r"ulimit -Hn (\d+)", said)
        assert not advice or int(advice[1]) > limit
        limit = int(advice[1]) if advice and limit > 5 else limit + 1 + limit // 4
    pytest.fail("no limit is enough")


@pytest.mark.parametrize("name", ["record", "stat", "top"])
def test_thread_that_outruns_the_attach_is_owned_up_to(sonde, name, swarm):
    """Sonde is slowed, so that each thread that it finds has ended by its turn."""
    needs("strace", "env")
    under = ["env", "LSAN_OPTIONS=detect_leaks=0", "strace", "-qqo", "/dev/null"]  # it needs ptrace
    under += ["-e", "inject=perf_event_open:delay_enter=15000"]
    observer, target = OBSERVERS[name], sonde.spawn(swarm)
    process = observer.attach(sonde, "-p", target.hear(), under=under)
    assert target.communicate("x") == ("1\n", "")
    printed, said = finish(process)
    assert process.returncode == 0, said
    assert observer.marks(sonde, printed) == 1 or "started during the attach" in said


@pytest.mark.parametrize("name", ["profile", "trace record", "sched record"])
def test_command_has_the_limits_and_signals_that_sonde_was_given(sonde, name):
    needs("prlimit")
    command = ["sh", "-c", "ulimit -n; grep -E 'SigIgn|SigBlk' /proc/self/status"]
    under = ["prlimit", "--nofile=12:"]
    process = OBSERVERS[name].start(sonde, "-p", cued(sonde).pid, *command, under=under)
    assert finish(process)[0] == sonde.spawn(*under, *command).communicate()[0]


LISTENER = """
import os, signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM])
if sys.argv[1] == "leaves":
    os.setpgid(0, 0)
print(0, flush=True)
while signal.sigwait([signal.SIGINT, signal.SIGTERM]) == signal.SIGINT:
    print(1, flush=True)
"""


@pytest.mark.parametrize("name", ["trace", "record", "stat"])
@pytest.mark.parametrize("manner", ["stays", "leaves"])
def test_signal_to_the_group_reaches_the_command_once(sonde, name, manner):
    """Sonde is stopped until the command has had its own, so that the two cannot become one."""
    command = [sys.executable, "-SIc", LISTENER, manner]
    process = OBSERVERS[name].start(sonde, *command, start_new_session=True)
    process.hear()
    process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, process.pid, os.WSTOPPED)
    os.killpg(process.pid, signal.SIGINT)
    assert manner == "leaves" or process.hear() == 1
    process.terminate()
    process.send_signal(signal.SIGCONT)
    assert finish(process)[0] == ("1\n" if manner == "leaves" else "")


def cpu_switch(cpu, on):
    Path(f"/sys/devices/system/cpu/cpu{cpu}/online").write_text(str(int(on)))


@pytest.mark.whole_system
def test_cpu_that_goes_offline_and_comes_back(sonde):
    """A tracer's hooks and a thread's events outlast that. Those of the CPU itself do not."""
    cpu, target = os.cpu_count() - 1, cued(sonde)
    gone = f"sonde: CPU {cpu} went offline, and what ran there since is not in the "
    new = f"sonde: CPU {cpu} came online after the start, and what ran there since is not in the "
    runs = []

    def start(name, note, marks, *arguments):
        own = Sonde(sonde.build, sonde.folder / str(len(runs)))
        own.folder.mkdir()
        own.processes = sonde.processes
        runs.append((own, OBSERVERS[name], OBSERVERS[name].attach(own, *arguments), note, marks))

    os.sched_setaffinity(target.pid, [0])
    start("trace", None, 12, "-a")
    start("record", None, 12, "-p", target.pid)
    start("stat", gone, 5, "-a")
    start("top", gone, None, "--sort", "comm", "-d", 0.3)
    start("record", gone, 5, "-a")
    ask(target, 1, 5)
    cpu_switch(cpu, False)
    try:
        start("record", new, 0, "-p", target.pid)
    finally:
        cpu_switch(cpu, True)
    os.sched_setaffinity(target.pid, [cpu])
    ask(target, 1, 7)

    for _, _, process, _, _ in runs:
        process.send_signal(signal.SIGINT)
    for own, observer, process, note, marks in runs:
        printed, said = finish(process)
        assert process.returncode == 0 and (
            note in said if note else f"CPU {cpu}" not in said
        ), said
        assert marks is None or observer.marks(own, printed) == marks
