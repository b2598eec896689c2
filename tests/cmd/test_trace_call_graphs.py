"""The stacks of syscalls, from a program that knows its own."""

import re
import signal
import time
from pathlib import Path

import pytest
from harness import wait_for
from recording import hear

READ = r"(;?\w*(read|syscall_cancel))+"  # from glibc 2.41 on, it has helpers
MAIN = r"_start;.*;main;"
THREAD = r"\w*(clone3?|thread_start);start_thread;worker;"
ASK = r"ask;\w*getppid(;__kernel_vsyscall)?"
DWARF = ["--json", "--call-graph", "dwarf"]
I386 = pytest.param("callers-i386", marks=pytest.mark.x86)


def folded(event):
    """Root first, as flame graphs have it."""
    names = [str(frame["symbol"]) for frame in event.get("stack", [])]
    return ";".join(reversed(names + ([f"[{event['cut']}]"] if event.get("cut") else [])))


def stacks_of(trace, kind="syscall"):
    return [folded(event) for event in trace.events if event["type"] == kind]


def assert_match(stacks, *patterns):
    assert len(stacks) == len(patterns), stacks
    for stack, pattern in zip(stacks, patterns):
        assert re.fullmatch(pattern, stack)


@pytest.fixture
def callers(sonde):
    return sonde.workload("callers")


@pytest.mark.every_architecture
@pytest.mark.parametrize("program", ["callers", I386])
def test_inlines_threads_handlers_and_untouched_pages(sonde, program):
    trace = sonde.trace(*DWARF, "-e", "getppid", sonde.workload(program), "all")
    assert_match(
        stacks_of(trace),
        MAIN + "all;holder;outer;inner;" + ASK,
        THREAD + ASK,
        MAIN + "all;raiser;.*;on_signal;" + ASK,
        MAIN + "all;sparse;" + ASK,
        THREAD + "sparse;" + ASK,
    )


@pytest.mark.every_architecture
@pytest.mark.parametrize("program", ["callers", "callers-fp"])
def test_stacks_that_differ_only_in_their_callers(sonde, program):
    trace = sonde.trace(*DWARF, "-e", "getppid", sonde.workload(program), "twins", 15)
    turns = ["left;", "left;", "right;", "", ""] * 3
    assert_match(stacks_of(trace), *(f"{MAIN}twins;{turn}levelled;{ASK}" for turn in turns))


def test_c_library_without_its_debug_file(sonde, callers):
    hiding = [
        "unshare",
        "--mount",
        "sh",
        "-c",
        'mount -t tmpfs none /usr/lib/debug; exec "$@"',
        "-",
    ]
    trace = sonde.trace(*DWARF, "-e", "getppid", callers, "storm", 1, under=hiding)
    assert_match(stacks_of(trace), MAIN + "storm;" + ASK)


def test_text(sonde, callers):
    text = sonde.trace("--max-stack", 5, "-e", "getppid", "--max-events", 1, callers, "all").text
    line, leaf, *frames = text.splitlines()
    assert " getppid() " in line and re.fullmatch(r" {39}\w*getppid \(/.*libc\.so\.6\)", leaf)
    assert [frame.strip() for frame in frames] == [
        f"ask ({callers})",
        "inner (inlined)",
        "outer (inlined)",
        f"holder ({callers})",
    ]


@pytest.mark.parametrize("program", ["callers", I386])
def test_only_the_used_part_is_copied(sonde, program):
    """A copy that ran on to any limit would not fit in this buffer."""
    options = [*DWARF, "-m32K", "-e", "getppid"]
    stacks = stacks_of(sonde.trace(*options, sonde.workload(program), "all", 8))
    assert len(stacks) == 5 and "[" not in "".join(stacks)


@pytest.mark.parametrize(
    "mode, size, stack",
    [
        ("dwarf", 250000, MAIN + "sparse;"),
        ("dwarf", 300000, r"\[too_deep\];sparse;"),
        ("dwarf,4096", 5000, r"\[too_deep\];sparse;"),
        ("dwarf,8192", 5000, MAIN + "sparse;"),
    ],
)
def test_limits_of_the_copy(sonde, callers, mode, size, stack):
    trace = sonde.trace("--json", "--call-graph", mode, "-e", "getppid", callers, "sparse", size)
    assert_match(stacks_of(trace), stack + ASK)


def test_missing_page_is_not_the_root(sonde, callers):
    trace = sonde.trace(*DWARF, "-e", "getppid", callers, "padded")
    assert_match(stacks_of(trace), r"\[broken\];amnesiac;" + ASK)


def test_jit_names(sonde, callers):
    trace = sonde.trace(*DWARF, "-e", "getppid", callers, "jit")
    Path(trace.stdout.strip()).unlink()
    assert_match(stacks_of(trace), MAIN + "jit;generated;" + ASK)


@pytest.mark.every_architecture
def test_calls_that_leave_their_stack(sonde, callers):
    """The first execve is made by sonde's own code."""
    trace = sonde.trace(*DWARF, "-e", "execve,exit_group", callers, "successor")
    execve = MAIN + "successor;.*execve"
    assert_match(stacks_of(trace), "", execve, execve, MAIN + r"leaver;\w*_[eE]xit")


@pytest.mark.every_architecture
def test_ends_of_threads_and_handlers(sonde, callers):
    trace = sonde.trace(*DWARF, "-e", "exit,rt_sigreturn", callers, "all")
    thread = r"\w*(clone3?|thread_start);start_thread"
    handler = MAIN + r"all;raiser;.*;(__restore_rt|__kernel_rt_sigreturn)"
    assert_match(sorted(stacks_of(trace), key=len), thread, thread, handler)


@pytest.mark.every_architecture
@pytest.mark.parametrize(
    "program", ["callers-fp", pytest.param("callers-fp-i386", marks=I386.marks)]
)
def test_frame_pointers(sonde, program):
    """The C library keeps none, so the caller of its function may be missed."""
    options = ["--json", "--call-graph", "fp", "--max-stack", 2000, "-e", "getppid"]
    for depth, stack in (20, r".*main;deep(;recurse){20}"), (1500, r"\[too_deep\](;recurse)+"):
        trace = sonde.trace(*options, sonde.workload(program), "deep", depth)
        assert_match(stacks_of(trace), stack + r"(;ask)?;\w*(getppid|vsyscall)")


@pytest.mark.every_architecture
@pytest.mark.every_kernel
@pytest.mark.parametrize("mode", ["dwarf", "fp"])
def test_asleep_at_the_attach_with_the_kernels_frames(sonde, mode):
    """A static program, as an emulated guest takes long to read the C library's debug file."""
    process = sonde.spawn(sonde.workload("callers-fp-static"), "listener")
    wait_for(lambda: ") S " in Path(f"/proc/{process.pid}/stat").read_text())
    options = ["--json", "--call-graph", mode, "--kernel-syscall-graph", "-e", "read,exit_group"]
    trace = sonde.attach(*options, "-p", process.hear())
    trace.wait_for('"blocked"')
    process.cue()
    trace.finish()

    user = MAIN + f"listener;{READ}" if mode == "dwarf" else f".*main;(listener;)?{READ}"
    assert_match(stacks_of(trace, "blocked")[:1], user + r";.*;ksys_read;.*pipe_read.*")
    assert_match(stacks_of(trace), user + r";(entry_SYSCALL|el0).*", r".*_[eE]xit;(entry_|el0).*")
    assert not re.search("bpf|traceiter|None", stacks_of(trace)[0].split(";main;")[1])


def test_blocked_call(sonde, callers):
    trace = sonde.start(*DWARF, "-e", "read", callers, "listener")
    trace.wait_for("listener")
    trace.process.cue()
    trace.finish()
    for kind in ("blocked", "syscall"):
        assert_match(stacks_of(trace, kind)[-1:], MAIN + f"listener;{READ}")


def test_max_stack(sonde, callers):
    trace = sonde.trace("--json", "--max-stack", 3, "-e", "getppid", callers, "deep", 9)
    assert_match(stacks_of(trace), r"\[max_stack\];recurse;" + ASK)


@pytest.mark.parametrize("least, calls", [(50, 1), (60, 0)])
def test_min_stack(sonde, callers, least, calls):
    trace = sonde.trace("--json", "--min-stack", least, callers, "deep", 48)
    assert [event["name"] for event in trace.events] == ["getppid"] * calls


def test_calls_with_stacks_are_shown_or_counted_as_lost(sonde, callers):
    events = sonde.trace(*DWARF, "-m64K", "-e", "getppid", callers, "storm", 3000).events
    shown = [folded(event) for event in events if event["type"] == "syscall"]
    assert len(shown) + sum(event["calls"] for event in events if event["type"] == "lost") == 3000
    assert_match(list(set(shown)), MAIN + "storm;" + ASK)


def test_stacks_wait_in_memory_for_a_stalled_pipe(sonde, scenes):
    """They come to twice what the ring of two CPUs holds."""
    sonde.require_privilege()
    burst, count = 4000, 20
    target = sonde.spawn(scenes, "bursts", burst)
    options = ["-v", "-e", "lseek", "--max-stack", 1, "-p", target.pid]
    tracer = sonde.spawn(sonde.program, "trace", *options)
    hear(tracer, "tracing has started")
    for _ in range(count):
        target.cue()
        target.hear()
        time.sleep(0.02)
    tracer.send_signal(signal.SIGINT)
    serials = re.findall(r"lseek\(fd: 20<.*>, offset: (\d+)", tracer.stderr.read())
    assert len(serials) == burst * count
    assert all(int(serial) == place for place, serial in enumerate(serials))
    assert tracer.wait() == 0
