"""Calls that block, the signals that interrupt them, and the ends of threads."""

import os
import re
import signal

import pytest
from harness import LIVE_WAYS, wait_for

pytestmark = [pytest.mark.every_kernel, pytest.mark.ways(*LIVE_WAYS)]

SA_RESTART = 0x10000000


def story(trace, start):
    """The lines from the first that has `start`, without what varies from run to run."""
    texts = [line.text for line in trace.lines]
    text = "\n".join(texts[next(i for i, text in enumerate(texts) if start in text) :])
    text = re.sub(r"0x\w+|pipe:\[\d+\]|(?<=tv_nsec: )\d+|(?<=tv_sec: )9\d\d", "_", text)
    return re.sub(r" \((Interrupted).*?\)", "", text).splitlines()


def sent(name):
    return (
        f"--- SIG{name} {{si_signo: {name}, si_code: USER, si_pid: {os.getpid()}, si_uid: 0}} ---"
    )


READ = "read(fd: 0<_>, buf: _, count: 1) ..."
READ_GOES_ON = " ... [continued]: read()) = "


@pytest.mark.every_architecture
def test_blocked_call_appears_and_is_continued(sonde, scenes):
    trace = sonde.start("-e", "read", scenes, "interruptible", 0)
    trace.wait_for("count: 1) ...\n")
    trace.process.cue()
    trace.finish()
    assert story(trace, "count: 1)") == [
        READ,
        READ_GOES_ON + '1 => buf: "x"',
        "+++ exited with 0 +++",
    ]
    blocked, continued = trace.lines[-3:-1]
    assert (blocked.time, blocked.duration) == (continued.time, None)
    assert float(continued.duration) >= 40


@pytest.mark.every_architecture
@pytest.mark.parametrize(
    "scene, mark",
    [(["interruptible", SA_RESTART], " [restarted]"), (["interruptible", 0], ""), (["jumpy"], "")],
)
def test_only_the_kernels_restart_reads_as_one(sonde, scenes, scene, mark):
    trace = sonde.start("-e", "read", scenes, *scene)
    trace.wait_for("count: 1) ...\n")
    os.kill(trace.process.hear(), signal.SIGUSR1)
    trace.wait_for("count: 1) ...\n", 2)
    trace.process.cue()
    assert story(trace.finish(), "count: 1)")[:-1] == [
        READ,
        READ_GOES_ON + "? ERESTARTSYS",
        sent("USR1"),
        READ,
        READ_GOES_ON + f'1{mark} => buf: "x"',
    ]


def test_sleep_is_stopped_resumed_and_killed(sonde, scenes):
    trace = sonde.start("-e", "nanosleep", scenes, "nap", 1000)
    pid = trace.process.hear()
    trace.wait_for(") ...\n")
    os.kill(pid, signal.SIGSTOP)
    trace.wait_for("SIGSTOP")
    os.kill(pid, signal.SIGCONT)
    trace.wait_for(") ...\n", 2)
    os.kill(pid, signal.SIGKILL)
    told = story(trace.finish(status=137), "nanosleep")
    if sonde.way != "ptrace":  # which is not told of SIGKILL
        told.remove(sent("KILL"))  # which races with the end of the call
    assert told == [
        "nanosleep(rqtp: {tv_sec: 1000, tv_nsec: _}, rmtp: _) ...",
        " ... [continued]: nanosleep()) = ? ERESTART_RESTARTBLOCK => rmtp: {tv_sec: _, tv_nsec: _}",
        sent("STOP"),
        "restart_syscall() ...",
        " ... [continued]: restart_syscall()) = ? [restarted nanosleep]",
        "+++ killed by SIGKILL +++",
    ]


@pytest.mark.every_architecture
def test_fault_shows_its_address(sonde, scenes):
    lines = sonde.trace(scenes, "crash", 0x18, status=139).lines
    assert [line.text for line in lines[-2:]] == [
        "--- SIGSEGV {si_signo: SEGV, si_code: MAPERR, si_addr: 0x18} ---",
        "+++ killed by SIGSEGV +++",
    ]


def test_fatal_signal_names_its_sender(sonde, scenes):
    trace = sonde.start("-e", "nanosleep", scenes, "nap", 1000)
    pid = trace.process.hear()
    trace.wait_for(") ...\n")
    os.kill(pid, signal.SIGTERM)
    lines = trace.finish(status=143).lines
    assert [(line.tid, line.text) for line in lines if "nanosleep" not in line.text] == [
        (pid, sent("TERM")),
        (pid, "+++ killed by SIGTERM +++"),
    ]


@pytest.mark.parametrize(
    "script, info",
    [
        ("exec yes >&0", "PIPE, si_code: USER, si_pid: {}, si_uid: 0"),
        ("ulimit -t 1; while :; do :; done", "KILL, si_code: KERNEL"),
    ],
)
def test_fatal_signal_from_the_kernel(sonde, script, info):
    reading, writing = os.pipe()
    os.close(reading)
    number = signal.Signals["SIG" + info[:4]]
    trace = sonde.trace("-e", "acct", "sh", "-c", script, stdin=writing, status=128 + number)
    os.close(writing)
    told = [
        f"--- {number.name} {{si_signo: {info.format(trace.lines[0].tid)}}} ---",
        f"+++ killed by {number.name} +++",
    ]
    if (sonde.way, number) == ("ptrace", signal.SIGKILL):
        del told[0]
    assert [line.text for line in trace.lines] == told


def test_child_exit_reaches_its_parent(sonde):
    lines = sonde.trace("-e", "exit_group", "sh", "-c", "(exit 3); exit 4", status=4).lines
    child, parent = lines[0].tid, lines[-1].tid
    assert [(line.tid, line.text) for line in lines if "exit_group" not in line.text] == [
        (child, "+++ exited with 3 +++"),
        (
            parent,
            "--- SIGCHLD {si_signo: CHLD, si_code: EXITED, "
            f"si_pid: {child}, si_uid: 0, si_status: 3}} ---",
        ),
        (parent, "+++ exited with 4 +++"),
    ]


def test_thread_that_executes_takes_its_leaders_id(sonde, scenes):
    trace = sonde.trace("-e", "execve,exit_group", scenes, "thread-executes")
    leader, last = int(trace.stdout), trace.calls[-1]
    assert (last.comm, last.tid, last.text) == ("true", leader, "exit_group(error_code: 0) = ?")
    assert trace.texts[-2].startswith('execve(filename: "/bin/true", argv: ["true"], ')
    assert f"/{leader} +++ superseded by another thread's execve +++" in trace.text


@pytest.mark.every_architecture
def test_call_that_blocked_before_the_attach(sonde, scenes):
    reader = sonde.spawn(scenes, "interruptible", 0)
    reader.hear()
    wait_for(lambda: ") S " in open(f"/proc/{reader.pid}/stat").read())
    trace = sonde.start("-e", "read", "-p", reader.pid)
    trace.wait_for(") ...\n")
    reader.cue()
    assert story(trace.finish(), "read")[:2] == [READ, READ_GOES_ON + '1 => buf: "x"']
    assert [(line.time, line.duration) for line in trace.lines[:2]] == [("?", None)] * 2


def test_input_of_such_a_call_is_shown_once(sonde, scenes):
    sleeper = sonde.spawn(scenes, "nap", 1000)
    sleeper.hear()
    trace = sonde.start("-e", "nanosleep", "-p", sleeper.pid)
    # An attach with ptrace has the kernel write the time that is left over it.
    trace.wait_for("nanosleep(rqtp: {tv_sec: " + ("9" if sonde.way == "ptrace" else "1000, "))
    sleeper.send_signal(signal.SIGSTOP)
    trace.wait_for("SIGSTOP")
    assert story(trace.finish(signal.SIGINT), "continued")[0].endswith(
        "_RESTARTBLOCK => rmtp: {tv_sec: _, tv_nsec: _}"
    )
