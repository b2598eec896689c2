"""The perf back end, and perf's own recordings: calls that are paired from tracepoints."""

import os
import re
import signal
import struct

import pytest
from harness import wait_for
from recording import perf
from test_trace_arguments import ABIS, marked_calls
from test_trace_record import samples

SA_RESTART = 0x10000000
MPROTECT = 10 if os.uname().machine == "x86_64" else 226
RAW = ["-e", "raw_syscalls:*"]


@pytest.fixture
def way():
    return "perf"


def plain(lines):
    return [re.sub(r"0x[0-9a-f]+", "_", line.text) for line in lines]


def perf_record(sonde, *arguments, verb=("record",)):
    sonde.require_privilege()
    perf(sonde, *verb, "-o", "perf.data", "-N", "--no-bpf-event", *arguments)


@pytest.mark.every_architecture
@pytest.mark.parametrize("abi", ABIS)
@pytest.mark.parametrize("subject", ["files", "io", "net", "process"])
def test_scalars_are_as_predicted(sonde, subject, abi):
    trace = sonde.trace(sonde.workload(f"predict_{subject}{abi}"))
    predicted, shown = trace.stdout.splitlines(), marked_calls(trace)
    assert len(shown) == len(predicted) > 10
    for line, prediction in zip(shown, predicted):
        # An address stands for whatever it points to, and an fd lacks its name.
        pattern = re.sub(r"0x[0-9a-f]{7,}", ".*", re.escape(line))
        assert re.fullmatch(pattern, re.sub(r"(?<=\d)<[^>]*>", "", prediction)), line
    assert trace.stderr.count("show pointers as addresses") == 1


@pytest.mark.x86
@pytest.mark.every_kernel
def test_32_bit_call_from_a_64_bit_program(sonde, scenes):
    trace = sonde.trace("-e", "getpid,writev", scenes, "compat")
    assert trace.texts == [f"getpid() = {int(trace.stdout)}"]


@pytest.mark.parametrize("flags, mark", [(SA_RESTART, " [restarted]"), (0, "")])
def test_blocked_call_is_interrupted(sonde, scenes, flags, mark):
    trace = sonde.start("-e", "read", scenes, "interruptible", flags)
    trace.wait_for("count: 1) ...\n")
    os.kill(trace.process.hear(), signal.SIGUSR1)
    trace.wait_for("count: 1) ...\n", 2)
    trace.process.cue()
    told = plain(trace.finish().lines)[-6:]
    assert told[0] == told[3] == "read(fd: 0, buf: _, count: 1) ..."
    assert told[1].startswith(" ... [continued]: read()) = ? ERESTARTSYS")
    assert told[2] == "--- SIGUSR1 {si_signo: USR1, si_code: USER} ---"
    assert told[4:] == [f" ... [continued]: read()) = 1{mark}", "+++ exited with 0 +++"]


def test_call_that_began_before_the_trace_has_no_time(sonde, scenes):
    reader = sonde.spawn(scenes, "interruptible", 0)
    reader.hear()
    wait_for(lambda: ") S " in open(f"/proc/{reader.pid}/stat").read())
    trace = sonde.attach("-e", "read", "-p", reader.pid)
    reader.cue()
    first = trace.finish().lines[0]
    assert (first.time, first.duration) == ("?", None)
    assert re.fullmatch(r"read\((fd: 0, buf: 0x\w+, count: 1|\.\.\.)\) = 1", first.text)


@pytest.mark.parametrize(
    "script, status, ending",
    [
        ("exit 3", 3, "exited with 3"),
        ("ulimit -c 0; kill -ABRT $$", 134, "killed by SIGABRT"),
        ("kill -TERM $$", 143, "ended"),
    ],
)
def test_exit_says_no_more_than_is_known(sonde, script, status, ending):
    trace = sonde.trace("-e", "acct", "sh", "-c", script, status=status)
    assert trace.lines[-1].text == f"+++ {ending} +++"


@pytest.mark.every_kernel
def test_thread_that_executes_takes_its_leaders_id(sonde, scenes):
    trace = sonde.trace("-e", "execve,exit_group", scenes, "thread-executes")
    leader, (*_, execve, last) = int(trace.stdout), trace.calls
    assert (last.comm, last.tid, last.text) == ("true", leader, "exit_group(error_code: 0) = ?")
    assert plain([execve]) == ["execve(filename: _, argv: _, envp: _) = 0"] and execve.duration
    assert f"/{leader} +++ superseded by another thread's execve +++" in trace.text


def test_child_does_not_return_from_its_parents_fork(sonde):
    trace = sonde.trace("-e", "clone*,*fork", "sh", "-c", "(exit 1); true")
    assert len(trace.calls) == 1


def test_loss_accounts_for_every_sample(sonde, scenes):
    target = sonde.spawn(scenes, "bursts", 2000)
    trace = sonde.attach("--json", "-e", "lseek", "-m", "1", "-p", target.pid)
    for count in range(1, 4):
        trace.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, trace.process.pid, os.WSTOPPED)
        target.cue()
        assert target.hear() == count * 2000
        trace.process.send_signal(signal.SIGCONT)
        trace.wait_for(f'"offset":{count * 2000 - 2000},')
    events = trace.finish(signal.SIGINT).events
    halves, is_open = 0, False
    for event in events:
        if event["type"] == "syscall":
            halves += 1 + (event["time_ns"] is not None and not event.get("continued"))
            assert is_open or not event.get("continued")
        halves += (event["type"] == "blocked") + event.get("samples", 0)
        is_open = event["type"] == "blocked"
    assert any(event["type"] == "lost" for event in events)
    assert 0 <= halves - 2 * 3 * 2000 <= 14  # read and write have numbers that i386 needs


def test_loss_never_joins_two_calls(sonde, scenes):
    """The exit of one call and the entry of the next are replaced by a record of their loss."""
    pinned = ["taskset", "-c", min(os.sched_getaffinity(0))]
    perf_record(sonde, "--sample-identifier", *RAW, *pinned, scenes, "storm", 1)
    path = sonde.folder / "perf.data"
    data = bytearray(path.read_bytes())
    before = sonde.replay("-e", "mprotect").calls
    places = list(samples(data))
    numbers = [struct.unpack_from("q", data, at + 68)[0] for at, _ in places]
    first = next(i for i in range(len(places)) if numbers[i : i + 4] == [MPROTECT] * 4)
    (at, size), (after, more) = places[first + 1 : first + 3]
    assert at + size == after
    identifier, _, ids, time, cpu = struct.unpack_from("5Q", data, at + 8)
    struct.pack_into("IHHQQ", data, at, 2, 0, size + more, identifier, 2)
    struct.pack_into("4Q", data, after + more - 32, ids, time, cpu, identifier)
    path.write_bytes(data)
    lines = sonde.replay("-e", "mprotect").lines
    index = [line.text for line in lines].index("LOST 2 events!")
    assert lines[index - 1].text.endswith(") ...")
    assert (lines[index + 1].time, lines[index + 1].text) == ("?", "mprotect(...) = 0")
    assert sum(line.duration is not None for line in lines) == len(before) - 2


def test_option_that_needs_memory_is_refused(sonde):
    trace = sonde.trace("--path", "x", "true", status=1)
    assert "--path needs the target's memory" in trace.stderr


@pytest.mark.parametrize("mode, program", [("dwarf", "busy"), ("fp", "busy-fp")])
def test_stacks_live_and_in_perfs_file(sonde, mode, program):
    words = ["--call-graph", mode, sonde.workload(program), "family"]
    live = sonde.trace("--json", "-e", "exit_group", *words)
    perf_record(sonde, "-m8M", *RAW, *words)
    stacks = [
        [
            [frame["symbol"] for frame in event["stack"]]
            for event in trace.events
            if event["type"] == "syscall"
        ]
        for trace in (live, sonde.replay("--json", "-e", "exit_group"))
    ]
    assert stacks[0] and stacks[0] == stacks[1]
    assert all("exit" in stack[0].lower() for stack in stacks[0])
    assert mode == "fp" or all(stack[-1] == "_start" for stack in stacks[0])


@pytest.mark.parametrize("abi", ABIS)
@pytest.mark.parametrize("verb, events", [(["trace", "record"], []), (["record"], RAW)])
def test_perfs_file_reads_as_the_live_trace(sonde, verb, events, abi):
    """Without registers in the file, only its mappings tell that a program is 32-bit."""
    # perf leaves an fd open.
    program = ["sh", "-c", 'exec "$0" 3<&- 4<&- 5<&-', sonde.workload("predict_files" + abi)]
    perf_record(sonde, *events, *program, verb=verb)
    (fresh := sonde.folder / "fresh").mkdir()
    replayed, live = (
        [re.sub(r"0x\w{7,}|(?<=size: 1000\) = )\d+", "_", text) for text in marked_calls(trace)]
        for trace in (sonde.replay(), sonde.trace(*program, cwd=fresh))
    )
    assert len(live) > 10 and replayed == live


def test_samples_are_calls_unless_they_are_named(sonde):
    perf_record(sonde, *RAW, "true")
    assert "raw_syscalls" not in sonde.replay().text
    named = sonde.replay("-e", "raw_syscalls:sys_enter,exit_group")
    assert "raw_syscalls:sys_enter(" in named.text and "exit_group(error_code: 0)" in named.text
    assert "no stacks to show" in sonde.replay("--max-stack", 3).stderr
    assert "has no paths" in sonde.replay("--path", "x", status=1).stderr
    assert "record with --all-cgroups" in sonde.replay("-G", "x", status=1).stderr


@pytest.mark.x86
@pytest.mark.parametrize(
    "arch, name", [(b"arm64\0", "timerfd_create"), (b"s390x\0", "syscall_85"), (b"x86_64", "creat")]
)
def test_numbers_are_those_of_the_recordings_architecture(sonde, arch, name):
    call = "import ctypes; ctypes.CDLL(None).syscall(85, 0, 0)"
    perf_record(sonde, *RAW, "--filter", "id == 85", "/usr/bin/python3", "-Sc", call)
    path = sonde.folder / "perf.data"
    path.write_bytes(path.read_bytes().replace(b"\0x86_64\0", b"\0" + arch + b"\0"))
    assert [text.split("(")[0] for text in sonde.replay().texts] == [name]
