"""A program behaves under ptrace as it does untraced, and is left so."""

import contextlib
import os
import random
import re
import signal

import pytest
from harness import needs, status_of, wait_for

FILTERS = pytest.mark.parametrize("selection", [[], ["-e", "getppid"]], ids=["plain", "seccomp"])


@pytest.fixture
def way():
    return "ptrace"


@pytest.fixture
def manners(sonde):
    return sonde.workload("manners")


def wait_for_state(pid, state):
    wait_for(lambda: status_of(pid, "State").startswith(state))


@FILTERS
@pytest.mark.parametrize(
    "scene", ["jobs", "spawns", "sandbox", pytest.param("patient", marks=pytest.mark.x86)]
)
def test_program_sees_what_it_sees_untraced(sonde, manners, scene, selection):
    untraced = sonde.spawn(manners, scene).communicate()
    trace = sonde.trace(*selection, manners, scene)
    assert untraced[0] and (trace.stdout, trace.stderr) == untraced


@pytest.mark.x86
@pytest.mark.ways("bpf", "ptrace")
def test_ignored_signals_leave_no_mark(sonde, manners):
    trace = sonde.trace("-e", "epoll_pwait,nanosleep,restart_syscall", manners, "patient")
    assert [re.sub(r"\(.*\)", "", text) for text in trace.texts] == [
        "epoll_pwait = 0",
        "nanosleep = 0",
    ]
    assert all(float(call.duration) >= 29 for call in trace.calls) and "WINCH" not in trace.text


@pytest.mark.every_architecture
@pytest.mark.every_kernel
@pytest.mark.ways("ptrace", "bpf")
def test_calls_that_the_programs_own_filter_refuses_are_shown(sonde, manners):
    calls = sonde.trace("-e", "getppid", manners, "sandbox").calls
    assert [call.text[:20] for call in calls] == ["getppid() = -1 EPERM"] * 3
    assert len({call.tid for call in calls}) == 3


def test_calls_that_a_containers_policy_refuses_are_shown(sonde, manners, scenes):
    trace = sonde.trace("-e", "getpgid", scenes, "tour", under=[manners, "without", "getpgid"])
    assert trace.texts == [
        f"getpgid(pid: {cpu}) = -1 EPERM (Operation not permitted)"
        for cpu in sorted(os.sched_getaffinity(0))
    ]


def test_policy_that_forbids_ptrace_is_named(sonde, manners):
    trace = sonde.trace("echo", "ran", under=[manners, "without", "ptrace"], status=1)
    assert "a seccomp policy, such as a container's" in trace.stderr and trace.stdout == ""


@pytest.mark.parametrize(
    "options, filters",
    [([], 0), (["-e", "acct"], 1), (["-e", "acct", "-D1"], 1), (["-e", "acct", "--no-inherit"], 0)],
)
def test_when_there_is_a_filter(sonde, options, filters):
    if status_of("self", "Seccomp_filters") != "0":
        pytest.skip("these tests run under a seccomp filter")
    trace = sonde.trace(*options, "grep", "Seccomp_filters", "/proc/self/status")
    assert trace.stdout == f"Seccomp_filters:\t{filters}\n"


LATE = "exec 3<&0; (read x <&3; cat /dev/null && echo fine) & echo $!"


@pytest.mark.parametrize("ending, status", [("--max-events", 0), ("pipe", 141), ("signal", 0)])
def test_filtered_descendant_is_served_to_its_end(sonde, ending, status):
    reading, writing = os.pipe()
    os.close(reading)
    options = {"--max-events": [ending, 1], "pipe": ["-o", f"/dev/fd/{writing}"], "signal": []}
    trace = sonde.start("-e", "openat", *options[ending], "sh", "-c", LATE, pass_fds=[writing])
    os.close(writing)
    trace.process.hear()
    if ending == "signal":
        trace.wait_for("+++ exited")
        trace.process.terminate()
        assert any("another Ctrl-C kills it" in line for line in trace.process.stderr)
    before = trace.text
    assert trace.finish(status=status).stdout == "fine\n"
    assert "cat/" not in trace.text[len(before) :] and trace.stderr == ""


@pytest.mark.parametrize("selection, said", [([], "fine\n"), (["-e", "openat"], "")])
def test_killed_sonde_takes_only_a_filtered_command_along(sonde, selection, said):
    trace = sonde.start(*selection, "sh", "-c", LATE)
    trace.process.hear()
    trace.process.kill()
    trace.process.wait()
    assert trace.finish(status=-signal.SIGKILL).stdout == said


@FILTERS
def test_command_acts_on_ctrl_z_before_sonde_stops(sonde, selection):
    script = "trap 'echo 2; kill -STOP $$; exit 3' TSTP; echo $$; read x"
    trace = sonde.start(*selection, "sh", "-c", script, process_group=0)
    wait_for_state(shell := trace.process.hear(), "S")
    os.killpg(trace.process.pid, signal.SIGTSTP)
    assert os.waitid(os.P_PID, trace.process.pid, os.WSTOPPED).si_status == signal.SIGTSTP
    assert trace.process.hear() == 2
    os.killpg(trace.process.pid, signal.SIGCONT)
    # It may not have stopped yet. sonde gets no more, since they would wedge the leak checker.
    with contextlib.suppress(ProcessLookupError):
        wait_for(lambda: os.kill(shell, signal.SIGCONT) or trace.process.poll())
    trace.finish(status=3)


@pytest.mark.x86
@pytest.mark.every_kernel
@pytest.mark.parametrize("number, status", [(signal.SIGINT, 0), (signal.SIGKILL, -signal.SIGKILL)])
def test_attach_and_detach_go_unnoticed(sonde, manners, number, status):
    target = sonde.spawn(manners, "poller")
    wait_for_state(target.hear(), "S")
    trace = sonde.start("-p", target.pid)
    trace.wait_for(") ...\n")
    (line,) = trace.finish(number, status).lines
    assert (line.time, line.text[:12]) == ("?", "epoll_pwait(")
    assert [status_of(target.pid, key) for key in ("TracerPid", "Seccomp_filters")] == [
        status_of("self", key) for key in ("TracerPid", "Seccomp_filters")
    ]
    target.cue()
    assert target.hear() == 1


@pytest.mark.parametrize("stops_first", [False, True])
def test_stopped_process_stays_stopped(sonde, scenes, stops_first):
    target = sonde.spawn(scenes, "bursts")
    if stops_first:
        stop(target)
    trace = sonde.attach("-p", target.pid)
    if not stops_first:
        stop(target)
    target.cue()
    trace.finish(signal.SIGINT)
    wait_for_state(target.pid, "T")
    assert "lseek" not in trace.text
    target.send_signal(signal.SIGCONT)
    assert target.hear() == 1


def stop(process):
    process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, process.pid, os.WSTOPPED)


def test_no_signal_goes_astray_at_an_attach_or_a_detach(sonde, manners):
    target = sonde.spawn(manners, "echoes")
    target.hear()
    for count in range(1, 11):
        assert len(sonde.trace("-p", target.pid, "--max-events", count).calls) >= count
    assert target.communicate() == ("0\n", "")


def test_threads_that_start_during_the_attach(sonde, manners):
    for _ in range(5):
        target = sonde.spawn(manners, "relays")
        trace = sonde.attach("-e", "openat", "-p", target.hear())
        target.communicate()
        assert trace.finish().missed == ["relay"] * 4


def test_filter_picks_what_the_plan_selects(sonde, scenes):
    """Scattered selections, against the names that a trace without a filter shows."""

    def names(*options):
        return [text.split("(")[0] for text in sonde.trace(*options, scenes, "reuse", 2).texts]

    everything, choices = names(), random.Random(4)
    for _ in range(8):
        chosen = choices.sample(sorted(set(everything)), choices.randint(1, 8))
        assert names("-e", ",".join(chosen)) == [name for name in everything if name in chosen]


def test_small_buffer_loses_nothing(sonde, scenes):
    assert len(sonde.trace("-m1", "-e", "getppid", scenes, "storm", 200).calls) == 400


def test_cpu_is_the_threads(sonde, scenes):
    calls = sonde.trace("--show-cpu", "-e", "getpgid", scenes, "tour").calls
    assert [int(call.cpu) for call in calls] == sorted(os.sched_getaffinity(0))


def test_other_tracer_is_named(sonde, scenes):
    target = sonde.spawn(scenes, "bursts")
    sonde.attach("-p", target.pid)
    said = sonde.trace("-p", target.pid, status=1).stderr
    assert f"process {status_of(target.pid, 'TracerPid')} is tracing it already" in said


def test_proc_of_another_pid_namespace_is_refused(sonde):
    needs("unshare")
    sonde.require_privilege()
    said = sonde.trace("true", under=["unshare", "--pid", "--fork"], status=1).stderr
    assert "needs the /proc of sonde's own pid namespace" in said


@pytest.mark.parametrize(
    "options",
    [["-C", "0"], ["--kernel-syscall-graph"], ["--summary-mode", "cgroup"], ["-a"], ["-u", "0"]],
)
def test_what_ptrace_cannot_do_is_refused(sonde, options):
    trace = sonde.trace(*options, "echo", "ran", status=1)
    assert re.match(rf"sonde: cannot trace: ptrace cannot .* \({options[0]}", trace.stderr)
    assert trace.stdout == ""


@pytest.mark.every_architecture
@pytest.mark.parametrize("mode, name", [("dwarf", "scenes"), ("fp", "graph")])
def test_stacks_are_those_of_bpf(sonde, mode, name):
    def frames(way):
        sonde.way = way
        command = [sonde.workload(name), {"scenes": "thread-executes", "graph": 1}[name]]
        trace = sonde.trace("--call-graph", mode, "-e", "execve,getppid,exit*", *command)
        return [line.strip() for line in trace.text.splitlines() if re.match(r"\s+\D+ \(", line)]

    ours = frames("ptrace")
    assert any(name in frame for frame in ours) and ours == frames("bpf")
