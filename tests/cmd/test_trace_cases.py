"""Calls that tracers are known to get wrong."""

import re

import pytest
from harness import DECODING_WAYS

pytestmark = [pytest.mark.every_kernel, pytest.mark.ways(*DECODING_WAYS)]

MISSING = "= -1 ENOENT (No such file or directory)"


def test_path_from_a_thread(sonde, scenes):
    trace = sonde.trace("-e", "openat", scenes, "thread")
    call = trace.calls[-1]
    assert (
        call.text == f'openat(dfd: CWD, filename: "/missing/from-thread", flags: RDONLY) {MISSING}'
    )
    assert call.tid == int(trace.stdout) != trace.calls[0].tid


def test_path_from_a_child_of_the_shell(sonde):
    assert sonde.trace("sh", "-c", "cat /missing/from-child; true").missed == ["from-child"]


def test_path_in_a_page_that_was_never_touched(sonde, scenes):
    assert sonde.trace(scenes, "cold").missed == ["cold-page"]


def test_reused_fd(sonde, scenes):
    texts = sonde.trace("-e", "read", scenes, "reuse", 1000).texts
    assert re.findall(r"fd: 3<(/dev/\w+)>", "".join(texts)) == ["/dev/zero", "/dev/null"] * 500


def test_control_bytes_are_escaped(sonde, scenes):
    trace = sonde.trace("-S", "-e", "openat", scenes, "escape")
    assert re.fullmatch(r"[ -~\n]*", trace.text)
    assert r'filename: "/missing/a\nb\033[31m\"\377"' in trace.texts[-1]
    assert trace.calls[-1].comm == r'a\n\033[2J"\377'
    assert f"\n {trace.calls[-1].comm} ({trace.calls[-1].tid}), " in trace.text


def test_calls_newer_than_the_headers(sonde, scenes):
    known, unknown = sonde.trace(scenes, "new").texts[-3:-1]
    assert known.startswith('fchmodat2(dfd: CWD, filename: "/missing/mode", mode: 0644, flags: 0)')
    assert unknown == (
        "syscall_999(arg0: 0x1, arg1: 0x2, arg2: 0x3, arg3: 0, arg4: 0xabc, arg5: 0x6)"
        " = -1 ENOSYS (Function not implemented)"
    )


@pytest.mark.x86
def test_32_bit_call_from_a_64_bit_program(sonde, scenes):
    trace = sonde.trace("-e", "getpid,writev", scenes, "compat")
    assert trace.texts == [f"getpid() = {int(trace.stdout)}"]


@pytest.mark.x86
def test_call_that_seccomp_refused_has_no_duration(sonde, scenes):
    call = sonde.trace("-e", "read", scenes, "every-number", 1).calls[-1]
    assert call.text.split(" = ")[1].startswith("-1 EDOM")
    assert (call.duration is None) == (sonde.way != "ptrace")  # which sees it before seccomp does
