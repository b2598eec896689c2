"""--itrace: a real CPU's trace, packets written from Intel's manual, and damaged traces."""

import platform
import random
import re
import struct
from collections import Counter
from functools import cache
from subprocess import DEVNULL, run

import pytest
from binaries import addresses_by_name, compile_to
from harness import needs
from pt_path import Mapping
from pt_recording import AUXTRACE_INFO, Recording, Thread, record

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="libipt is x86's")

# Each instruction has a label, so that a path can be written as names.
PROGRAM = """
.globl _start
_start: nop
again:  call leaf
test:   jne again
jump:   jmp *%rax
leaf:   nop
back:   ret
spin:   jmp spin
begin:  xbegin undone
inside: nop
commit: xend
undone: syscall
outer:  call inner
landed: syscall
inner:  call leaf
resume: ret
repeat: rep movsb
here:   call popper
popper: pop %rax
leave_: ret
caller: call repeat
last:   syscall
"""
PSB, PSBEND, OVF, WIDE = b"\2\x82" * 8, b"\2\x23", b"\2\xf3", b"\x99\1"
COMPRESSED = 81
OPCODES = {"tip": 0x0D, "pge": 0x11, "pgd": 0x01, "fup": 0x1D}
BYTES = {
    "psb": PSB + b"\x19" + (9 * 10**9).to_bytes(7, "little") + WIDE,
    "end": PSBEND,
    "ovf": OVF,
    "off": b"\1",
    "bad": b"\2\xff",
    "ptw": b"\2\x92" + bytes(4),
    "exstop": b"\2\xe2",
    "xbegin": b"\x99\x21",
    "xend": b"\x99\x20",
    "xabort": b"\x99\x22",
}
LAP = "psb end pge:_start TTTN tip:undone off"
LAP_PATH = "_start again leaf back test again leaf back test jump undone"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("itrace") / "program"
    return compile_to(path, PROGRAM, "-nostdlib", "-static", language="assembler")


@cache
def labels_of(program):
    return addresses_by_name(program)


def packets(program, text):
    labels, data = labels_of(program) | {"nowhere": 0x9000}, b""
    for word in text.split():
        kind, _, label = word.partition(":")
        if label:
            data += bytes([0x60 | OPCODES[kind]]) + labels[label].to_bytes(6, "little")
        else:
            data += BYTES.get(word) or bytes([int(f"1{word}0".translate({84: 49, 78: 48}), 2)])
    return data


def recording_of(program, trace, **options):
    recording, thread = Recording(**options), Thread("program", 100, 100, [])
    recording.switch_to(thread, 0).data += trace
    recording.map(thread, 0, [Mapping(0x401000, 0x402000, 0x1000, str(program))])
    return recording.drain()


def script(sonde, data, *words):
    (sonde.folder / "perf.data").write_bytes(data)
    return sonde.run("script", "--symfs", "/", *words)


def path_in(program, printed):
    names = {f"{address:x}": name for name, address in labels_of(program).items()}
    found = re.findall(r"^ *(\w+) *$|code (\d+):", printed, re.MULTILINE)
    return " ".join(names.get(ip, ip) or f"gap{code}" for ip, code in found)


def words_of(text):
    return [line.split() for line in text.splitlines()]


def perf(*arguments):
    needs("perf")
    return run(["perf", *arguments], stdin=DEVNULL, capture_output=True, text=True).stdout


def test_packets_of_a_real_trace(sonde, corpus):
    def dumped(text):
        return words_of("\n".join(re.findall(r"^\.  [0-9a-f]{8}:.*", text, re.MULTILINE)))

    command = ["script", "-D", "--itrace=e", "-fi", corpus / "intel-pt.data"]
    printed = sonde.run(*command).stdout
    counts = Counter(word for line in dumped(printed) for word in line)
    known = {"TIP": 12039, "MTC": 2802, "PIP": 441, "FUP": 149, "TSC": 24, "PSB": 10}
    assert {name: counts[name] for name in known} == known
    assert dumped(printed) == dumped(perf(*command))


@pytest.mark.parametrize("letters, count", [("qi", 12198), ("qqi", 10), ("qb", 146)])
def test_quick_samples_of_a_real_trace_are_perfs(sonde, corpus, letters, count):
    command = ["script", "-fi", corpus / "intel-pt.data", f"--itrace={letters}", "--ns"]
    command += ["-F", "comm,tid,time,event,ip"]
    printed = sonde.run(*command).stdout
    assert len(re.findall("instructions:|branches:", printed)) == count
    assert words_of(printed) == words_of(perf(*command))


def test_real_trace_without_its_binaries_is_gaps(sonde, corpus):
    ran = sonde.run("report", "--stdio", "-fi", corpus / "intel-pt.data")
    assert ran.returncode == 0 and "of event 'cycles'" in ran.stdout
    assert re.search(r"\d+ gaps, because the code that ran is not at hand", ran.stderr)


def test_coresight_is_named_and_skipped(sonde, corpus):
    ran = sonde.run("script", "--show-task-events", "-fi", corpus / "arm64-etm-simpleperf.data")
    assert ran.returncode == 0 and "CoreSight hardware trace is skipped" in ran.stderr
    assert "PERF_RECORD_EXIT" in ran.stdout


@pytest.mark.parametrize("kind, name", [(2, "Intel BTS"), (4, "Arm SPE"), (99, "unknown")])
def test_other_traces_are_named(sonde, program, kind, name):
    data = bytearray(recording_of(program, packets(program, LAP)).as_file())
    data[re.search(struct.pack("IH", AUXTRACE_INFO, 0), data).start() + 8] = kind
    ran = script(sonde, data)
    assert (ran.returncode, ran.stdout) == (0, "") and f"{name} hardware trace" in ran.stderr


@pytest.mark.parametrize(
    "letters, message",
    [
        ("w", "perf's 'w' (PTWRITE events) is not supported"),
        ("iG", "perf's 'G'"),
        ("e-o", "flags after 'e'"),
        ("b5", "cannot understand '5'"),
        ("é", "cannot understand"),
        ("i10m", "i, t, ms, us or ns"),
        ("i99999999999999999999i", "99999999999999999999"),
        ("ig0", "1024"),
        ("il1025", "1024"),
        ("qig", "no stacks"),
    ],
)
def test_mistake_is_explained(sonde, letters, message):
    ran = sonde.run("report", f"--itrace={letters}")
    assert ran.returncode == 129 and message in ran.stderr


@pytest.mark.parametrize(
    "trace, path",
    [
        (LAP, LAP_PATH),
        # The target of the jump is held back until after the bits of later branches.
        (
            "psb end pge:jump TN tip:again tip:undone off",
            "jump again leaf back test jump undone",
        ),
        ("psb fup:_start end pge:undone off", "undone"),
        ("psb end pge:_start fup:back off pge:back TN fup:jump off", LAP_PATH[:22] + " test"),
        # An address filter leaves out the function that is called.
        ("psb end pge:_start pgd:leaf pge:test pgd:again", "_start again test"),
        (
            "psb end pge:begin xbegin fup:inside xabort fup:commit tip:undone off",
            "begin inside undone",
        ),
        ("psb end pge:jump tip:nowhere T tip:nowhere tip:undone off", "jump gap5 undone"),
        ("psb end pge:jump tip:leaf ovf fup:undone off", "jump gap7 undone"),
        ("psb end pge:jump tip:test tip:undone off", "jump gap6 undone"),
        ("psb end pge:spin T tip:undone off", "spin gap10 undone"),
        ("psb end pge:jump tip:leaf bad tip:undone " + LAP, "jump gap3 " + LAP_PATH),
        ("pge:jump tip:leaf tip:leaf tip:leaf " + LAP, "gap3 " + LAP_PATH),
    ],
)
def test_path_follows_the_manual(sonde, program, trace, path):
    data = recording_of(program, packets(program, trace)).as_file()
    ran = script(sonde, data, "--itrace=i1ie", "-F", "ip")
    assert path_in(program, ran.stdout) == path
    assert ("the trace has 1 gap" in ran.stderr) == ("gap" in path)


@pytest.mark.parametrize(
    "trace, path",
    [
        # A call out of a filter's region, whose return the trace does not see.
        ("pge:outer pgd:leaf pge:resume T off", "outer inner resume landed"),
        # A conditional branch cannot leave for anywhere but its two ways on.
        ("pge:test pgd:again", "test"),
        ("pge:test pgd:nowhere", "gap6"),
        # A deferred TIP that an overflow, or the end of the trace, took away.
        ("pge:test NT ovf fup:undone off", "test jump gap7 undone"),
        ("pge:test NT", "test jump"),
        # An interrupted REP counts once, and a call to the next instruction is not stacked.
        ("pge:caller fup:repeat off pge:repeat T off", "caller repeat here popper leave_ last"),
        # PTW and EXSTOP bring a FUP that is no interrupt.
        ("pge:leaf ptw fup:leaf exstop fup:back tip:undone off", "leaf back undone"),
    ],
)
def test_what_only_a_cpu_writes(sonde, program, trace, path):
    data = recording_of(program, packets(program, f"psb end {trace}")).as_file()
    assert path_in(program, script(sonde, data, "--itrace=i1ie", "-F", "ip").stdout) == path


def test_transactions(sonde, program):
    trace = "psb end pge:begin xbegin fup:inside xabort fup:commit tip:begin"
    trace += " xbegin fup:inside xend fup:undone off"
    data = recording_of(program, packets(program, trace)).as_file()
    ran = script(sonde, data, "--itrace=x", "-F", "ip")
    assert path_in(program, ran.stdout) == "inside commit inside undone"


@pytest.mark.parametrize(
    "period, count", [("0ns", 1100), ("10i", 110), (" 100t", 11), ("50ns", 11), ("1us", 1)]
)
def test_periods(sonde, program, period, count):
    """The TSC stands still, so each instruction counts as one of its ticks: half a nanosecond."""
    data = recording_of(program, packets(program, LAP) * 100).as_file()
    assert len(script(sonde, data, f"--itrace=i{period}", "-F", "ip").stdout.split()) == count


def test_trace_without_times_is_decoded_after_its_mappings(sonde, program):
    data = recording_of(program, packets(program, LAP)).as_file()
    data = data.replace(struct.pack("2IQ", 8, 128, 0x2401), struct.pack("2IQ", 8, 128, 0x2001))
    assert path_in(program, script(sonde, data, "--itrace=i1i", "-F", "ip").stdout) == LAP_PATH


def test_cycles_tell_the_time(sonde, program):
    """At twice the nominal ratio of 20, 28 cycles are 14 ticks, which are 7 ns."""
    ratio, cycles = b"\2\3\x28\0", bytes([28 << 3 | 3])
    trace = packets(program, "psb end pge:jump") + ratio
    trace += (cycles + packets(program, "tip:jump")) * 2
    ran = script(sonde, recording_of(program, trace).as_file(), "--itrace=b", "--ns", "-F", "time")
    assert ran.stdout.split() == ["5.500000000:", "5.500000007:", "5.500000014:"]


def test_trace_among_compressed_records(sonde, program):
    needs("zstd")
    recording = recording_of(program, packets(program, LAP))
    packed = run(["zstd"], input=b"".join(recording.records[:-2]), capture_output=True).stdout
    recording.records[:-2] = [record(COMPRESSED, packed)]
    for data in [recording.as_file(), recording.as_pipe()]:
        assert path_in(program, script(sonde, data, "--itrace=i1i", "-F", "ip").stdout) == LAP_PATH


def test_pack_keeps_a_pipes_trace(sonde, program):
    (sonde.folder / "pipe").write_bytes(recording_of(program, packets(program, LAP)).as_pipe())
    feeder = sonde.spawn("cat", "pipe")
    ran = sonde.run("pack", "--symfs", "/", "-i", "-", stdin=feeder.stdout)
    assert ran.returncode == 0 and "still takes the binaries" in ran.stderr
    ran = sonde.run("script", "--symfs", "/", "--itrace=i1i", "-F", "ip")
    assert path_in(program, ran.stdout) == LAP_PATH


def test_cut_trace_is_decoded_as_far_as_it_goes(sonde, program):
    lap = packets(program, LAP)
    data = recording_of(program, lap * 8).as_pipe()
    ran = script(sonde, data[: data.rindex(lap) + 5], "--itrace=i1i", "-F", "ip")
    assert path_in(program, ran.stdout) == " ".join([LAP_PATH] * 7)
    assert ran.returncode == 1 and "cut short" in ran.stderr


@pytest.mark.parametrize("letters", ["i1ibxeg4l4", "qibxe", "qqi"])
def test_decoding_recovers_from_any_packets(sonde, program, letters):
    chance, labels = random.Random(letters), [*labels_of(program), "nowhere"]
    words = [*BYTES, "T", "N", "TTNT", "NNTTNT", *(f"{a}:{b}" for a in OPCODES for b in labels)]
    words += [*BYTES, "T", "N"] * 4
    choices = [
        *(packets(program, word) for word in words),
        *(chance.randbytes(size) for size in (1, 1, 2, 3, 8)),
    ]
    ending = bytes(16) + packets(program, "psb end ovf psb fup:undone end off")
    data = recording_of(program, b"".join(chance.choices(choices, k=20000)) + ending).as_file()
    ran = script(sonde, data, f"--itrace={letters}", "-G", "-F", "ip")
    assert ran.returncode == 0 and "undone" in path_in(program, ran.stdout).split()[-2:]


def test_damaged_records_do_no_harm(sonde, program):
    chance, lap = random.Random(8), packets(program, LAP)
    recording = recording_of(program, lap * 3, snapshots=True)
    recording.snapshot(100)
    for _ in range(25):
        data = bytearray(recording.as_pipe())
        for _ in range(6):
            data[chance.randrange(300, len(data))] = chance.choice([0, 1, 0x7F, 0xFF])
        assert script(sonde, data, "--itrace=i1ibxeg").returncode in (0, 1)
