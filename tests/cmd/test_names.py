"""The names that a binary's own tables give, against binutils and perf."""

import re
import sys
from pathlib import Path

import pytest
from binaries import (
    addresses_by_name,
    code_sections,
    compile_to,
    names_at,
    names_in,
    recording_write,
    tool,
)
from harness import needs

UNKNOWN = "[unknown]"

# Calls through each kind of stub: lazy, to a function whose address is taken, and to an IFUNC.
CALLS = """
int puts(const char *), getpid(void), getuid(void), getgid(void);
static int chosen(void) { return 1; }
static void *choose(void) { void *volatile hidden = chosen; return hidden; }
static int indirect(void) __attribute__((ifunc("choose")));
void *volatile taken;
#define CALLER(callee, ...) \\
    __attribute__((noinline)) int calls_##callee(void) { return callee(__VA_ARGS__) + 1; }
CALLER(getuid) CALLER(puts, "") CALLER(indirect) CALLER(getpid) CALLER(getgid)
int main(void) { taken = getgid; }
"""
X86 = pytest.mark.x86
IBT = "-fcf-protection -Wl,-z,ibtplt"
ARM = "--target=aarch64-linux-gnu -fuse-ld=lld -fPIC -shared -nostdlib"


def calls_in(program):
    """Where each calls_X() calls, which is X or a stub for it."""
    listing = tool("llvm-objdump", "-d", "--no-show-raw-insn", program)
    calls = {}
    for callee, body in re.findall(r"<calls_(\w+)>:\n(.*?)\n\n", listing, re.DOTALL):
        calls[callee] = int(re.findall(r"\t(?:call[lq]|bl)\t(\w+)", body)[-1], 16)
    return calls


@pytest.mark.parametrize(
    "options",
    [
        "-pie",
        "-no-pie -fno-pie",
        "-Wl,-z,now",
        "-shared -fPIC",
        "-fuse-ld=gold",
        "-fuse-ld=lld",
        pytest.param("-fuse-ld=mold", marks=X86),
        "-fuse-ld=lld -no-pie -fno-pie",
        pytest.param(IBT, marks=X86),
        pytest.param(f"{IBT} -Wl,-z,now -m32", marks=X86),
        pytest.param("-fuse-ld=lld -fcf-protection -Wl,-z,force-ibt", marks=X86),
        pytest.param("-m32", marks=X86),
        pytest.param("-m32 -Wl,-z,now", marks=X86),
        pytest.param("-m32 -no-pie -fno-pie", marks=X86),
        pytest.param("-m32 -fuse-ld=gold -Wl,-z,now", marks=X86),
        pytest.param("-m32 -fuse-ld=lld", marks=X86),
        ARM,
        f"{ARM} -mbranch-protection=standard -Wl,-z,pac-plt",
    ],
)
def test_stub_is_named_for_what_it_calls(sonde, options):
    compiler = "clang" if "--target" in options else "gcc"
    program = compile_to(sonde.folder / "calls", CALLS, *options.split(), compiler=compiler)
    calls = calls_in(program)
    assert len(calls) == 5
    own = addresses_by_name(program)  # lld may make an IFUNC's stub the function itself
    expected = [callee + "@plt" * (own.get(callee) != stub) for callee, stub in calls.items()]
    for distance in (0, 7):
        names = names_at(sonde, program, [stub + distance for stub in calls.values()])
        assert names == expected


@pytest.mark.parametrize(
    "options",
    [
        "-static",
        "-static-pie",
        "-static -fuse-ld=gold",
        "-static -fuse-ld=lld",
        pytest.param("-static -m32", marks=X86),
        pytest.param(f"-static {IBT}", marks=X86),
    ],
)
def test_static_program_has_stubs_only_for_ifuncs(sonde, options):
    program = compile_to(sonde.folder / "calls", CALLS, *options.split())
    calls, own = calls_in(program), addresses_by_name(program)
    names = names_at(sonde, program, [calls["indirect"], calls["indirect"] + 7, own["chosen"]])
    assert names == ["indirect@plt", "indirect@plt", "chosen"]


@pytest.mark.parametrize("file", ["libc.so.6", "libstdc++.so.6", "libm.so.6"])
@pytest.mark.perf_6_1
def test_aliases_versions_and_demangling_are_perfs(sonde, file):
    library = Path(tool("g++", f"-print-file-name={file}").strip()).resolve()
    ours = names_at(sonde, library, code_sections(library)[".text"][::64])
    perfs = names_in(tool("perf", "script", "-i", "perf.data", "-F", "ip,sym", cwd=sonde.folder))
    assert len(set(ours)) > 100
    assert {pair for pair in zip(ours, perfs, strict=True) if pair[0] != pair[1]} == set()


# Each part is 16 bytes long.
LABELS = """
    .text
    .globl first, unsized, last
first:
    .zero 16
    .type sized, %function
sized:
    .zero 16
inner_label:
    .zero 16
    .size sized, . - sized
    .zero 16
    .type unsized, %function
unsized:
    .zero 16
    .type private, %function
private:
    .cfi_startproc
    .zero 16
    .cfi_endproc
    .size private, . - private
last:
    .zero 16
    .section .nameless, "ax"
    .zero 16
"""


@pytest.mark.parametrize(
    "stripping, expected",
    [
        ("--strip-debug", "first sized sized ? unsized private last ?"),
        ("--strip-symbol=private", "first sized sized ? unsized ? last ?"),
        ("--strip-all", "? ? ? ? ? ? ? ?"),
    ],
)
def test_label_never_names_other_code(sonde, stripping, expected):
    library = compile_to(sonde.folder / "lib", LABELS, "-shared", "-nostdlib", language="assembler")
    first = addresses_by_name(library)["first"]
    tool("strip", stripping, library)
    names = names_at(sonde, library, range(first + 8, first + 128, 16))
    assert names == expected.replace("?", UNKNOWN).split()


def test_stripped_function_does_not_take_its_neighbours_name(sonde):
    source = """
        int before(int x) { return x * 3; }
        static __attribute__((noinline)) int private(int x) { return x * 5; }
        int after(int x) { return private(x) + 1; }
    """
    library = compile_to(sonde.folder / "lib", source, "-shared", "-fno-toplevel-reorder")
    own = addresses_by_name(library)
    tool("strip", library)
    names = names_at(sonde, library, [own["before"], own["private"], own["after"]])
    assert names == ["before", UNKNOWN, "after"]


def test_name_is_escaped(sonde):
    program = compile_to(sonde.folder / "program", "int main(void) {}")
    main = addresses_by_name(program)["main"]
    tool("objcopy", "--redefine-sym", "main=a\033[1m\nb", program)
    assert names_at(sonde, program, [main]) == [r"a\033[1m\nb"]


def test_vmlinux_and_its_map_name_a_kernel_that_has_moved(sonde):
    options = ["-static", "-nostdlib", "-Wl,-Ttext=0xffffffff81000000,-e,0"]
    source = ".text\n_text:" + LABELS
    vmlinux = compile_to(sonde.folder / "vmlinux", source, *options, language="assembler")
    (sonde.folder / "System.map").write_text(tool("nm", "-n", vmlinux))
    recording_write(sonde.folder / "perf.data", "[kernel.kallsyms]_text", [8, 24, 72, 88])
    for option in ["--vmlinux=vmlinux", "--kallsyms=System.map"]:
        ran = sonde.run("script", option, "-F", "ip,sym")
        assert names_in(ran.stdout) == ["first", "sized", "unsized", "private"], ran.stderr
    assert "]: System.map: " in sonde.run("script", "--vmlinux=System.map").stderr
    assert "]: absent: " in sonde.run("script", "--vmlinux=vmlinux", "--kallsyms=absent").stderr


def perf_record(sonde, event, *command):
    tool(
        "perf",
        "record",
        "-No",
        "perf.data",
        "--no-bpf-event",
        "-e",
        event,
        *command,
        cwd=sonde.folder,
    )


def test_vdso(sonde):
    loop = "import time\nfor _ in range(2000000): time.monotonic()"
    perf_record(sonde, "cpu-clock:u", sys.executable, "-c", loop)
    text = sonde.run("script", "-F", "ip,sym,dso").stdout
    assert re.search(r" __(vdso|kernel)_clock_gettime \(\[vdso\]\)", text)


def test_kernel_names_are_perfs(sonde):
    needs("perf")
    sonde.require_privilege()
    perf_record(sonde, "cpu-clock:k", "sh", "-c", "for i in $(seq 100); do ls -l /usr; done")
    fields = ["script", "-i", "perf.data", "-F", "ip,sym"]
    ours = names_in(sonde.run(*fields).stdout)
    assert len(set(ours)) > 10
    assert ours == names_in(tool("perf", *fields, cwd=sonde.folder))


def test_a_function_is_named_in_a_section_of_any_number(sonde):
    needs("ld.lld")
    source = "".join(f'.section .s{i},"a"\n.byte 0\n' for i in range(0xFF00))
    source += '.section late,"ax"\n.globl _start\n.type _start,@function\n_start: nop\n'
    flags = "-nostdlib", "-static", "-fuse-ld=lld"
    path = compile_to(sonde.folder / "many", source, *flags, language="assembler")
    assert int(re.search(r"(\d+) _start", tool("readelf", "-sW", path))[1]) > 0xFF00
    entry = re.search(r"Entry point address: +(\w+)", tool("readelf", "-h", path))[1]
    assert names_at(sonde, path, [int(entry, 16)]) == ["_start"]
