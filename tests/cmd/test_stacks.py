"""Whole stacks, from `sonde record -g` and from perf's files with copies of the stack."""

import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from binaries import compile_to
from harness import needs

WORKLOADS = Path(__file__).parents[1] / "workloads"
MAIN = r"_start;.*;main;"


def compiled(sonde, toolchain):
    needs(toolchain.split()[0])
    command = [*toolchain.split(), "-g", WORKLOADS / "frames.c", "-o", "frames"]
    subprocess.run(command, cwd=sonde.folder, check=True)
    return sonde.folder / "frames"


def recorded(sonde, recorder, *command, rate=500, copy=32768):
    """How many samples have each stack, root first, as flame graphs have them."""
    options = ["-o", "perf.data", "-e", "cpu-clock:u", "-F", rate, "--", *command]
    if recorder == "perf":
        needs("perf")
        process = sonde.spawn(
            "perf", "record", "--no-bpf-event", "-m", "16M", f"--call-graph=dwarf,{copy}", *options
        )
    else:
        process = sonde.spawn(sonde.program, "record", "-g", *options)
    said = process.communicate()[1]
    assert process.returncode == 0, said

    ran = sonde.run("script", "-F", "ip,sym")
    assert ran.returncode == 0, ran.stderr
    samples = (
        re.findall(r"^\t +\w+ (\S+)", part, re.MULTILINE) for part in ran.stdout.split("\n\n")
    )
    return Counter(";".join(reversed(names)) for names in samples if names)


def count(found, pattern):
    return sum(samples for stack, samples in found.items() if re.fullmatch(pattern, stack))


def assert_spins_under(found, *patterns):
    """Each pattern is met, and spin() has no other stack."""
    patterns = [pattern + ";spin" for pattern in patterns]
    assert [pattern for pattern in patterns if not count(found, pattern)] == [], found
    assert count(found, "|".join(patterns)) == count(found, "(.*;)?spin"), found


@pytest.mark.parametrize("recorder", ["sonde", "perf"])
@pytest.mark.parametrize(
    "case, endings",
    [
        ("callers", ["parse", "render"]),
        ("deep", ["recurse(;recurse){300}"]),
        ("big", ["big_frame"]),
        ("signal", ["raiser;.*;on_signal"]),
    ],
)
def test_stacks_reach_the_root(sonde, stacks, recorder, case, endings):
    found = recorded(sonde, recorder, stacks, case)
    assert_spins_under(found, *(MAIN + ending for ending in endings))
    if case == "callers":
        assert count(found, ".*;parse;spin") > count(found, ".*;render;spin")


def test_short_copy_is_a_cut(sonde, stacks):
    assert_spins_under(recorded(sonde, "perf", stacks, "deep", copy=1024), r"\[cut\](;recurse)+")
    assert "the stack was longer than its copy" in sonde.run("script").stderr


def test_handler_on_its_own_stack_is_a_cut(sonde):
    found = recorded(sonde, "perf", compiled(sonde, "gcc -O2"), "own-stack")
    assert_spins_under(found, r"\[cut\];.*;on_signal")
    assert "a signal handler ran on a stack of its own" in sonde.run("script").stderr


@pytest.mark.parametrize(
    "recorder, toolchain",
    [
        ("sonde", "gcc -O2"),
        ("perf", "gcc -O2 -no-pie -fuse-ld=gold"),
        ("sonde", "gcc -O2 -static -fno-asynchronous-unwind-tables -fno-unwind-tables"),
        ("sonde", "clang -O2 -fuse-ld=lld"),
        pytest.param("sonde", "gcc -O2 -m32", marks=pytest.mark.x86),
    ],
)
def test_toolchains(sonde, recorder, toolchain):
    assert_all_frames(recorded(sonde, recorder, compiled(sonde, toolchain), "all", rate=2000))


@pytest.mark.every_architecture
def test_unusual_frames(sonde):
    assert_all_frames(recorded(sonde, "sonde", sonde.workload("frames"), "all", rate=250))


def assert_all_frames(found):
    assert_spins_under(
        found,
        MAIN + "growing;realigned;.*;compare",
        MAIN + "raiser;.*;on_signal",
        MAIN + "holder;outer;inner",
        r"(\w*clone3?|thread_start|\[unknown\]);[^;]+;worker",
        r"(__start_?context|makecontext|\[unknown\]);coroutine",
    )
    assert count(found, MAIN + "clock_reader;[^;]+;.+"), "none in the vDSO"
    assert count(found, r"\[cut\].*") <= found.total() / 50, found


# push %rbp; POINTER; 1: dec %rdi; jnz 1b; pop %rbp; ret
JIT = r"""#include <string.h>
#include <sys/mman.h>
int main(void) {
    void *code = mmap(0, 4096, PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    strcpy(code, "\x55" POINTER "\x48\xff\xcf\x75\xfb\x5d\xc3");
    ((void (*)(long))code)(3e8);
}"""


@pytest.mark.x86
@pytest.mark.parametrize("pointer, root", [(r"\x48\x89\xe5", MAIN), (r"\x31\xed", r"\[cut\];")])
def test_jit_code_needs_a_frame_pointer(sonde, pointer, root):
    program = compile_to(sonde.folder / "jit", JIT, f'-DPOINTER="{pointer}"')
    found = recorded(sonde, "sonde", program)
    assert count(found, root + r"\[unknown\]") > 0.8 * found.total(), found
    assert ("PreserveFramePointer" in sonde.run("script").stderr) == (root != MAIN)


SQL = """create table t as with recursive c(x) as (select 1 union all select x + 1 from c limit 9e4)
    select hex(randomblob(8)) as h from c; select count(distinct h) from t"""
PYTHON = """import asyncio, json, re, zlib
for i in range(9000): zlib.compress("".join(re.findall("[0-9]+", json.dumps([i] * 20))).encode())"""


@pytest.mark.parametrize(
    "command",
    [
        ["sqlite3", ":memory:", SQL],
        ["g++", "-O2", "-c", WORKLOADS / "inlines.cc"],
        ["/usr/bin/python3", "-c", PYTHON],
    ],
    ids=["sqlite3", "g++", "python3"],
)
def test_stock_programs_reach_the_root(sonde, command):
    needs(command[0])
    found = recorded(sonde, "sonde", *command, rate=2000)
    assert found.total() > 100
    assert count(found, r"\[cut\].*") <= found.total() / 50


STRIPPED_BUILTIN = r"""
volatile long sink;
void spin(void) { for (long i = 0; i < 1e8; i++) sink++; }
void builtin(void);
int main(void) { builtin(); return 0; }
void version(void) __asm__(NAME);
void version(void) {}
#define RULED ".cfi_startproc; .fill 8192; .cfi_endproc;"
__asm__(".text;" RULED ".fill " GAP "; builtin: push %rbp; mov %rsp, %rbp; call spin;"
        "pop %rbp; pop %rax; jmp *%rax;" RULED);
"""


@pytest.mark.x86
@pytest.mark.parametrize(
    "name, gap, is_whole",
    [
        ("_ZN2v82V810GetVersionEv", 1 << 20, True),
        ("_ZN2v82V810GetVersionEv", 1 << 10, False),
        ("other", 1 << 20, False),
    ],
)
def test_only_v8s_long_stretch_without_rules_is_taken_for_builtins(sonde, name, gap, is_whole):
    words = [f'-DNAME="{name}"', f'-DGAP="{gap}"', "-rdynamic", "-s"]
    program = compile_to(sonde.folder / "v8", STRIPPED_BUILTIN, *words)
    found = recorded(sonde, "sonde", program)
    assert_spins_under(found, (MAIN if is_whole else r"\[cut\];") + r"\[unknown\]")
