"""`sonde annotate` and the browser's page of code, against objdump, perf and a program's marks."""

import json
import os
import random
import re
import shutil
import time
from pathlib import Path

import pytest
from binaries import (
    KERNEL_BASE,
    addresses_by_name,
    build_id,
    compile_to,
    file_offsets,
    recording_write,
    tool,
)
from harness import needs
from recording import record
from screen import Screen

SOURCE = Path(__file__).parents[1] / "workloads/annotated.c"
FAULTS = ["--all-user", "-e", "page-faults", "-c", 1]
MARKED = {
    int(match[1]): number
    for number, line in enumerate(SOURCE.read_text().splitlines(), 1)
    if (match := re.search(r"(\d+) faults \*/", line))
}
ROW = re.compile(r"^([ \d.]+) : +([0-9a-f]+): +(.*)", re.M)

X86 = """
    push %ebp; mov %esp,%ebp; movzbl (%eax,%ebx,4),%ecx; movswl %dx,%edx; lea 0x0(,%edx,8),%eax
    1: je 1b; jne 2f; ja 1b; jae 1b; jg other; jge 1b; setne %al; cmovg %eax,%ebx; 2: call other
    call *%eax; jmp *0x8(%eax); lock incl (%eax); cmpb $0xff,-0x4(%ebp); and $-8,%esp; divl (%ecx)
    shll %cl,(%eax); shl $3,%eax; mov %gs:0x14,%ecx; cltd; cwtl; nopl 0x0(%eax); enter $8,$1
    fldt (%eax); flds (%eax); fstpl (%eax); fildll (%eax); fistps (%eax); fxch %st(1)
    fsubp %st,%st(1); fdivr %st,%st(2); fsub %st(3),%st; cmpltps %xmm1,%xmm2; movq (%eax),%xmm0
    vcvtpd2psy (%eax),%xmm0; vgatherdpd %ymm1,(%eax,%xmm2,8),%ymm3
    vmovdqu8 (%eax),%zmm1{%k1}{z}; vpcmpltub %zmm1,%zmm2,%k3{%k2}; kmovd %k1,%eax; vzeroupper
    vfmadd213pd {rn-sae},%zmm1,%zmm2,%zmm3; vpternlogd $0xfe,0x40(%eax),%zmm2,%zmm4; ret $8; ret
"""
X86_64 = """
    movabs $0x8f5c28f5c28f5c29,%r15; movslq %esi,%rsi; cltq; mov $-1,%rax; mov datum(%rip),%eax
    vpminub %ymm18,%ymm19,%ymm31{%k1}; vcmpge_oqpd {sae},%zmm2,%zmm1,%k0; endbr64; syscall
    notrack jmp *%rcx; cvtsi2sdl (%rax),%xmm0
""" + re.sub(
    r"(?<=[(*])%e|(?<=push )%e|(?<=\(%eax,)%e|(?<=\(,)%e", "%r", X86
)
ARM64 = """
    stp x29, x30, [sp, #-16]!; 1: ldr w1, [x0, x2, lsl #2]; add x0, x0, #8; cbz x0, 2f; b.ne 1b
    tbnz w1, #3, 1b; bl other; 2: blr x3; br x4; fmadd d0, d1, d2, d3; add v0.4s, v1.4s, v2.4s
    ldaxr x1, [x0]; csel x0, x1, x2, lt; b other; nop; ret
"""
TARGETS = {"x86_64": X86_64, "i386": X86, "aarch64": ARM64}


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("annotated")
    source = shutil.copy2(SOURCE, folder)
    tool("gcc", "-O1", "-g", "-fno-plt", source, "-o", folder / "annotated")
    return folder / "annotated"


@pytest.fixture
def recorded(sonde, built):
    record(sonde, *FAULTS, built)
    return built


@pytest.fixture
def screen(sonde):
    with Screen(sonde, height=60) as screen:
        yield screen


def annotate(sonde, *arguments, status=0):
    ran = sonde.run("annotate", *arguments)
    assert ran.returncode == status, ran.stderr
    return ran


def objects(sonde, kind, *arguments, **options):
    lines = annotate(sonde, "--json", *arguments, **options).stdout.splitlines()
    return [each for each in map(json.loads, lines) if each["type"] == kind]


def values(text):
    """By address, where they are not zero."""
    rows = {address: list(map(float, cells.split())) for cells, address, _ in ROW.findall(text)}
    return {address: cells for address, cells in rows.items() if any(cells)}


def assemble(path, target, code, *options):
    needs("ld.lld")
    source = f"""
        .globl _start; _start: {code}
        .size _start, . - _start
        other: ret; .size other, . - other
        .data; datum: .long 0; .size datum, 4
    """
    flags = [f"--target={target}-linux-gnu", "-nostdlib", "-static", "-fuse-ld=lld", *options]
    return compile_to(path, source, *flags, compiler="clang", language="assembler")


def sample_at(sonde, path, displacements):
    start = addresses_by_name(path)["_start"]
    offsets = file_offsets(path, [start + each for each in displacements])
    recording_write(sonde.folder / "perf.data", path, offsets, build_id(path))


@pytest.mark.parametrize(
    "target, style", [(each, "att") for each in TARGETS] + [("x86_64", "intel"), ("i386", "intel")]
)
def test_instructions_are_objdumps(sonde, target, style):
    def plain(text):
        if target == "aarch64":  # the two differ on the base of a number
            text = re.sub(r"#0x\w+", lambda match: f"#{int(match[0][1:], 16)}", text)
            text = re.sub(r"0x(\w+ <)", r"\1", text.replace("#-0x10", "#-16"))
        return " ".join(text.split())

    path = assemble(sonde.folder / "code", target, TARGETS[target], "-Wl,--build-id")
    sample_at(sonde, path, [0])
    if target == "aarch64":
        theirs = tool("llvm-objdump", "--disassemble-symbols=_start", "--no-show-raw-insn", path)
    else:
        theirs = tool("objdump", "--disassemble=_start", "--no-show-raw-insn", "-M", style, path)
    theirs = [(at, plain(text)) for at, text in re.findall(r"^ +(\w+):\s+(.*)", theirs, re.M)]
    ran = annotate(sonde, "-M", style)
    assert [(at, plain(text)) for _, at, text in ROW.findall(ran.stdout)] == theirs
    assert len(theirs) > 15 and not ran.stderr


@pytest.mark.parametrize("target", TARGETS)
def test_any_bytes_are_all_shown_and_keep_all_their_samples(sonde, target):
    chance = random.Random(7)
    code = chance.randbytes(20_000)
    spots = [chance.randrange(len(code)) for _ in range(300)]
    path = assemble(
        sonde.folder / "noise", target, ".byte " + ",".join(map(str, code)), "-Wl,--build-id"
    )
    sample_at(sonde, path, spots)
    for style in ("att", "intel"):
        instructions = objects(sonde, "instruction", "-M", style)
        assert bytes.fromhex("".join(each["bytes"] for each in instructions)) == code
    owners = [each for each in instructions for _ in bytes.fromhex(each["bytes"])]
    for spot in spots:
        owners[spot]["events"][0]["samples"] -= 1
    assert not any(each["events"][0]["samples"] for each in instructions)
    assert "the disassembler does not know" in annotate(sonde).stderr


def test_lines_have_the_faults_that_they_say(sonde, recorded):
    lines = objects(sonde, "line", "touch")
    hot = {each["events"][0]["samples"]: each for each in lines if each["events"][0]["samples"]}
    assert {count: each["line"] for count, each in hot.items()} == {
        count: MARKED[count] for count in (60, 30)
    }
    assert hot[60]["code"] == SOURCE.read_text().splitlines()[MARKED[60] - 1]
    instructions = objects(sonde, "instruction", "touch")
    assert {each["line"] for each in instructions if each.get("inlined") == "poke"} == {MARKED[30]}
    calls = [each["target"]["symbol"] for each in instructions if each.get("flow") == "call"]
    assert calls[0] == "helper"

    text = annotate(sonde, "touch", "-l").stdout
    assert re.findall(r"^ +([\d.]+) annotated.c:(\d+)$", text, re.M) == [
        ("66.67", str(MARKED[60])),
        ("33.33", str(MARKED[30])),
    ]
    assert re.search(rf"poke\(\): annotated.c\n +: {MARKED[30]} +\*at = 2;.*\n +33.33 :", text)
    assert "faults */" not in annotate(sonde, "touch", "--no-source").stdout


@pytest.mark.x86
def test_a_call_through_the_got_is_named(sonde, recorded):
    assert re.search(r"call +\*\w+\(%rip\) +# \w+ <fflush@got>", annotate(sonde, "touch").stdout)


def test_values_are_perfs(sonde, built):
    needs("perf", "objdump")
    record(sonde, "--all-user", "-e", "{page-faults/period=1/,minor-faults/period=7/}", built)
    for options in ([], ["-n"], ["--show-total-period"]):
        theirs = tool("perf", "annotate", "--stdio", *options, "touch", cwd=sonde.folder)
        ours = annotate(sonde, "--stdio", *options, "touch").stdout
        assert values(ours) == values(theirs) and len(values(ours)) == 2
        assert ours.splitlines()[0].split() == theirs.splitlines()[0].split()
    assert annotate(sonde, "--no-group", "touch").stdout.count("<touch>:") == 2

    total = tool("perf", "script", "-F", "event", cwd=sonde.folder).count("page-faults")
    shares = values(annotate(sonde, "--percent-type", "global-hits", "touch").stdout).values()
    assert [each[0] for each in shares] == pytest.approx([6000 / total, 3000 / total], abs=0.006)


@pytest.mark.x86
def test_without_the_library(sonde, recorded):
    for minor in range(4):
        (sonde.folder / f"libZydis.so.4.{minor}").touch()
    ran = sonde.run("annotate", "touch", env=os.environ | {"LD_LIBRARY_PATH": str(sonde.folder)})
    assert ran.returncode == 1 and "install Zydis" in ran.stderr and "[no code]" in ran.stdout


def test_choosing_functions(sonde, recorded):
    def names(*options):
        return [each["symbol"] for each in objects(sonde, "function", *options)]

    assert names("-d", "annotated")[:2] == ["touch", "helper"]
    assert len(names()) > len(names("-d", "annotated"))
    assert names("--percent-limit", 30) == ["touch"]
    assert names("-s", "helper") == ["helper"]
    assert "did you mean 'touch'?" in annotate(sonde, "tuoch", status=1).stderr
    assert "no function has the 99%" in annotate(sonde, "--percent-limit", 99, status=1).stderr
    for options in (["a", "b"], ["-M", "gas"], ["--prefix-strip", 1], ["--stdio2"]):
        assert not annotate(sonde, *options, status=129).stdout


def test_what_has_changed_or_gone_is_said(sonde):
    source, program = sonde.folder / "a/b/\033.c", sonde.folder / "program"
    source.parent.mkdir(parents=True)
    shutil.copy2(SOURCE, source)
    tool("gcc", "-O1", "-g", source, "-o", program)
    record(sonde, "-N", *FAULTS, program)
    assert sonde.run("pack", "--source", "-o", "packed.data").returncode == 0

    os.utime(source, (time.time() + 60,) * 2)
    ran = annotate(sonde, "touch")
    assert "faults */" not in ran.stdout and "being newer" in ran.stdout
    assert "being newer" in ran.stderr and "\033" not in ran.stdout + ran.stderr

    (sonde.folder / "a").rename(sonde.folder / "moved")
    assert "was not found" in annotate(sonde, "touch").stderr
    ran = annotate(sonde, "touch", "--prefix", "moved", "--prefix-strip", len(source.parts) - 3)
    assert "60 faults" in ran.stdout and "may not match" in ran.stderr

    tool("gcc", "-O0", SOURCE, "-o", program)
    ran = annotate(sonde, "touch", status=1)
    assert not ran.stdout and "not the one that was recorded" in ran.stderr
    ran = annotate(sonde, "touch", "-n", "-i", "packed.data", status=1)
    assert [(int(count), text) for count, _, text in ROW.findall(ran.stdout)] == [
        (60, "[no code]"),
        (30, "[no code]"),
    ]
    assert "60 faults" in ran.stdout and "cannot show the code of" in ran.stderr


def test_source_that_changed_before_the_recording_is_not_trusted(sonde, built):
    program = Path(shutil.copy(built, sonde.folder))
    os.utime(program, (SOURCE.stat().st_mtime - 60,) * 2)
    record(sonde, *FAULTS, program)
    assert sonde.run("pack", "-o", "packed.data").returncode == 0
    program.unlink()
    ran = annotate(sonde, "touch")
    assert "faults */" not in ran.stdout and "being newer" in ran.stderr

    assert sonde.run("buildid-cache", "--purge-all").returncode == 0
    assert "may not match" in annotate(sonde, "touch", "-i", "packed.data", status=1).stderr


def test_the_kernel_takes_its_vmlinux(sonde):
    """It was loaded 2 MB away from where it was linked."""
    linked = KERNEL_BASE - (2 << 20)
    options = "-Wl,--build-id", f"-Wl,-Ttext={linked:#x}"
    vmlinux = assemble(sonde.folder / "vmlinux", "x86_64", "_text: nop; hlt; ret", *options)
    recording_write(sonde.folder / "perf.data", "[kernel.kallsyms]_text", [1], build_id(vmlinux))
    (sonde.folder / "kallsyms").write_text(f"{linked:x} T _text\n{linked + 3:x} T _etext\n")

    ran = annotate(sonde, "--kallsyms", "kallsyms", status=1)
    assert not ran.stdout and "give --vmlinux" in ran.stderr
    rows = ROW.findall(annotate(sonde, "-n", "-k", vmlinux).stdout)
    assert [(int(count), text) for count, _, text in rows] == [(0, "nop"), (1, "hlt"), (0, "ret")]
    other = assemble(sonde.folder / "other", "x86_64", "_text: cli; sti; ret", *options)
    assert "not the one that was recorded" in annotate(sonde, "-k", other, status=1).stderr


def cursor(screen):
    """Its line is the one in reverse video between the two bars."""
    lines = screen.tmux("capture-pane", "-p", "-e").splitlines()[2:-1]
    return next((line for line in lines if re.search(r"\033\[(\d+;)*7m", line)), "")


def test_browsing_code(sonde, recorded, screen):
    def move(keys, text):
        screen.press(keys, lambda _: text in cursor(screen))
        return screen.until(lambda _: True)  # the lines before were read earlier than the cursor

    screen.start("report", "-s", "sym")
    screen.until("q: quit")
    screen.press("a", "touch in annotated")  # the report's own cursor is on a 66.67 too
    lines = screen.until(lambda lines: "66.67" in cursor(screen) and "60 faults" in "".join(lines))
    assert "touch in annotated (90 samples" in lines[1]
    move("Tab", "33.33")
    move("Tab", "66.67")
    move("t t BTab", " 30 ")
    lines = screen.press("s", lambda lines: not any("faults */" in line for line in lines))
    loop = next(number for number, line in enumerate(lines) if "↑" in line)
    landing = re.search(r"(\w+) <touch\+", lines[loop])[1]
    lines = move("Home" + " Down" * (loop - 2), "└──↑")
    assert [f"{landing}:" in line for line in lines if "┌─→" in line] == [True]
    move("Enter", f"{landing}:")
    screen.press("/ < h e l Enter Enter", "helper in annotated (10 samples")
    move("q", "<helper>")
    screen.press("?", "Go to the next hottest")
    for size in ((1, 1), (5, 4), (100, 60)):
        screen.resize(*size)
        screen.tmux("send", "End", "Right", "Left", "Home")
    screen.press("q", "q: quit")
    screen.tmux("send", "q")
    screen.check_restored(0)

    screen.start("annotate", "-n", "helper")
    screen.until(lambda _: " 10 " in cursor(screen))
    screen.tmux("send", "q", "q")
    screen.check_restored(0)


def test_code_in_top_follows_the_samples(sonde, built, screen):
    process = sonde.spawn(built, "again")
    screen.start("top", "-d", 0.05, "-e", "page-faults:u", "-c", 1, "-p", process.pid)

    def is_fed(text):
        def condition(lines):
            process.cue()
            return any(text in line for line in lines)

        return condition

    screen.until(is_fed("[.] touch"))
    screen.press("/ touch Enter a", is_fed("touch in annotated"))
    screen.press("z", is_fed("66.67"))
    screen.until("touch in annotated (0 samples")
    screen.tmux("send", "q", "q")
    screen.check_restored(0)
