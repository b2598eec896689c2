"""The two kinds of tracepoint that BPF hooks are put on."""

import os
import re
from pathlib import Path

import pytest
from harness import hiding, needs

RELEASE = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
# The guests of 6.1 have only the first.
PLACES = ["bpf-raw", "bpf-classic"][: 1 + (RELEASE >= (6, 12))]
THREADS, CHILDREN = 16, 8


@pytest.mark.every_kernel
@pytest.mark.parametrize("way", ["bpf", *PLACES[1:]])
@pytest.mark.parametrize("options", [[], ["-s"]])
def test_tasks_that_preempt_each_other_lose_nothing(sonde, scenes, options):
    trace = sonde.trace("--json", "-e", "getppid", *options, scenes, "throng", 500)
    calls = trace.events[0]["calls"] if options else trace.text.count('"type":"syscall"')
    assert (calls, trace.stderr) == (THREADS * (500 + CHILDREN), "")


@pytest.mark.every_kernel
@pytest.mark.parametrize("way", ["bpf-raw"])
def test_trace_with_skipped_hooks_ends_and_says_so(sonde, scenes):
    trace = sonde.trace("-e", "getppid", scenes, "throng", 500)
    is_whole = trace.text.count("getppid()") == THREADS * (500 + CHILDREN)
    assert is_whole or "--backend bpf-classic prevents that" in trace.stderr


@pytest.fixture
def beside_map_users(sonde, scenes):
    """They upset the BPF of the whole machine, so they are for a guest."""
    under = ["taskset", "-c", 1]
    for _ in range(3):
        sonde.spawn(*under, scenes, "map-user").hear()
    return under


@pytest.mark.whole_system
@pytest.mark.parametrize("way", ["bpf"])
def test_no_task_is_missed_beside_users_of_maps(sonde, beside_map_users):
    """One task forks at a time, so the raw hooks are never skipped as well."""
    trace = sonde.trace("-e", "exit_group", *beside_map_users, "sh", "-c", "(:); " * 30 + ":")
    assert trace.text.count("+++ exited with 0") == 31
    is_whole = trace.text.count("exit_group(") == 31
    assert is_whole or "--backend bpf-raw prevents that" in trace.stderr


@pytest.mark.whole_system
def test_samples_that_are_dropped_beside_users_of_maps_are_told(sonde, beside_map_users):
    busy = [*beside_map_users, sonde.workload("busy"), "marks", 1, 500]
    said = sonde.run("record", "-e", "page-faults", "-c", 1, "-g", *busy).stderr
    read = sonde.run("script", "-G", "-S", "mark", "-F", "tid")
    kept = read.stdout.count("\n")
    assert ("has no samples" in said) == ("has no samples" in read.stderr)
    assert kept > 400 or "of page-faults has no samples" in said
    assert kept < 500 or "has no samples" not in said


@pytest.mark.every_kernel
@pytest.mark.parametrize("way", PLACES)
def test_each_hook(sonde, scenes):
    script = sonde.folder / "script"
    script.write_text(f"#!/bin/sh\n{scenes} thread-executes 2\nkill $$\n")
    script.chmod(0o700)
    trace = sonde.trace("-e", "execve,getppid,kill", script, "word", status=128 + 15)
    pid = trace.stdout.strip()
    shell = trace.lines[0].tid

    assert trace.texts[0].startswith(f'execve(filename: "{script}", argv: ["{script}", "word"]')
    assert trace.texts.count(f"getppid() = {shell}") == 2
    assert re.search(rf"true/{pid} \+\+\+ exited with 0", trace.text)
    assert trace.texts[-1] == f"kill(pid: {shell}, sig: TERM) = 0"
    assert trace.lines[-1].text == "+++ killed by SIGTERM +++"


@pytest.mark.parametrize("way", PLACES)
def test_kernel_frames_of_the_hook_are_left_out(sonde, scenes):
    trace = sonde.trace("--kernel-syscall-graph", "-e", "getppid", scenes, "storm")
    assert "getppid" in trace.text and "[kernel.kallsyms]" in trace.text
    assert not re.search(
        "bpf|perf_trace|traceiter|trace_syscall", trace.text.replace(str(scenes), "")
    )


@pytest.mark.parametrize("way", PLACES)
def test_other_users_of_the_tracepoints_miss_nothing(sonde, scenes):
    events = "raw_syscalls:sys_enter,raw_syscalls:sys_exit,sched:sched_process_fork"
    stat = [sonde.program, "stat", "-x,", "-e", events, scenes, "storm", 10000]
    counts = [int(row.split(",")[0]) for row in sonde.trace(*stat).stderr.splitlines()]
    assert [count // 1000 for count in counts[:2]] + counts[2:] == [20, 20, 2]


@pytest.mark.every_kernel
def test_without_tracefs_raw_hooks_are_used_unless_classic_ones_were_asked_for(sonde):
    sonde.require_privilege()
    needs("unshare")
    trace = ["trace", "-e", "exit_group", "--backend"]
    under = hiding("/sys/kernel/tracing") + hiding("/sys/kernel/debug")
    assert "exit_group(" in sonde.run(*trace, "bpf", "true", under=under).stderr

    ran = sonde.run(*trace, "bpf-classic", "echo", "ran", under=under)
    assert (ran.returncode, ran.stdout) == (1, "")
    assert ("tracefs is not mounted" if RELEASE >= (6, 12) else "need Linux 6.12") in ran.stderr

    is_turned_off = re.search("preempt=(none|voluntary)", Path("/proc/cmdline").read_text())
    preempts = "PREEMPT" in os.uname().version and not is_turned_off
    ran = sonde.run("doctor", "busy-threads", under=under)
    assert ran.returncode == (2 if RELEASE >= (7, 0) and preempts else 0)
    assert ("tracefs is not mounted" in ran.stdout) == bool(ran.returncode)
