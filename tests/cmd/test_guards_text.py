"""
Names stay text in every output. Files are made with a harmless name wherever one can stand, and
then its bytes are exchanged for hostile ones.
"""

import json
import os
import re
import shlex
import shutil
import struct
import subprocess
from xml.etree import ElementTree

import pytest
from binaries import BASE, CONTEXT_USER, HAS_BUILD_ID, KERNEL, KERNEL_BASE, MMAP2, SAMPLE, USER
from binaries import addresses_by_name, build_id, tool
from harness import Sonde
from pt_path import Mapping, Step
from pt_recording import COMM, Recording, Thread, counted, record, string

HOSTILE = b'\x1b[2J"<x>\nZq\xff\xc2\x9b\r'
NAME = "Q" * len(HOSTILE)  # as long as a comm can be
SOURCE = f"""struct {{ long {NAME}, other; }} {NAME}v = {{ 1 }};
__attribute__((naked)) void {NAME}(void) {{ __asm__("call *%rax; call {NAME}"); }} /* {NAME} */
"""
# IP, TID, TIME, ADDR, CALLCHAIN, CPU, PERIOD, BRANCH_STACK, WEIGHT and DATA_SRC
SAMPLE_TYPE = sum(1 << bit for bit in (0, 1, 2, 3, 5, 7, 8, 11, 14, 15))
CONTENDED, WRITE = 2 | 0x42 << 5 | 0x10 << 19, 4 | 0xA << 5
BUILD_IDS, TEXTS, CPUS, COMMAND_LINE, EVENTS, NODES, PMUS = 2, (3, 4, 5, 8, 9), 7, 11, 12, 14, 16

FIELDS = "comm,tid,event,ip,sym,symoff,dso,addr,srcline,srccode"
SHOWN = "--show-mmap-events --show-task-events"
COMMANDS = [
    *(
        f"{command}{style}"
        for style in ("", " --json")
        for command in (
            "report --no-branch-stack",
            "report --no-branch-stack -s pid,dso,symbol,srcline,srcfile -g srcline",
            "report -b",
            "report -b -s dso_from,dso_to,srcline_from,srcline_to",
            "report --branch-history",
            "report --mem-mode",
            "mem report",
            "c2c report --show-all",
            "annotate",
            "diff perf.data perf.data",
            f"script -F {FIELDS},brstacksym,brstackoff,data_src",
            f"script -F comm,ip,sym,dso -G {SHOWN}",
            "script -i pt.data --itrace=i1ibgle",
            "script -i pt.data --call-ret-trace",
            "script -i pt.data --insn-trace=disasm",
            "report -i pt.data --itrace=i1i",
            "trace -i live.data -o /dev/stdout -S",
            "script -i live.data",
            "sched timehist -i sched.data -wn -S",
            "sched latency -i sched.data",
            "script -i sched.data",
        )
    ),
    "report --header-only",
    "report --stats",
    "report --no-branch-stack -t , -g folded",
    "report -i sched.data -s trace",
    "script -D",
    "mem report -D",
    "c2c report --show-all -NN -c tid,pid,iaddr,dso --full-symbols",
    "annotate -l --full-paths",
    "evlist -v",
    "evlist -g",
    "buildid-list",
    "diff --html diff.html perf.data perf.data",
    "export --format html --annotate",
    "export --format timeline -i live.data",
    "export --format timeline -i sched.data",
    *(f"export --format {name}" for name in "folded svg speedscope firefox timeline".split()),
]


def samples_file(program, at):
    identity = struct.pack("B3x20s", 20, bytes.fromhex(build_id(program)))

    def mapping(start, path, mode=USER, identity=bytes(24), pid=1):
        body = struct.pack("2I3Q24s2I", pid, 1, start, 1 << 20, 0, identity, 5, 2)
        return record(MMAP2, body + string(path), mode | HAS_BUILD_ID * any(identity))

    def sample(ip, tid, source):
        words = [ip, 1 | tid << 32, 10**9 + tid, at[f"{NAME}v"], tid, 1]
        words += [3, CONTEXT_USER, ip, ip + 1, 1, ip, at[NAME], 2, 100, source]
        return record(SAMPLE, struct.pack(f"{len(words)}Q", *words), USER)

    data = b"".join(record(COMM, struct.pack("2I", 1, tid) + string(NAME)) for tid in (1, 2))
    data += mapping(BASE, str(program), identity=identity) + mapping(2 * BASE, f"/missing/{NAME}")
    data += mapping(KERNEL_BASE, f"[{NAME}]", KERNEL, pid=2**32 - 1)
    for ip in at[NAME], 2 * BASE:
        data += b"".join(sample(ip, tid, how) for tid in (1, 2) for how in (CONTENDED, WRITE))
    attr = struct.pack("2I3Q40xQ48x", 4, 128, 0x1CD, 1, SAMPLE_TYPE, 8)
    listed = struct.pack("i24s", -1, bytes(range(20))) + string(f"/listed/{NAME}")
    features = {bit: counted(NAME) for bit in TEXTS} | {
        BUILD_IDS: record(0, listed, USER),
        CPUS: struct.pack("2I", 4, 4),
        COMMAND_LINE: struct.pack("I", 2) + 2 * counted(NAME),
        EVENTS: struct.pack("2I", 1, 128) + attr + struct.pack("I", 0) + counted(NAME),
        NODES: struct.pack("=2I2Q", 1, 0, 1, 1) + counted("0-3"),
        PMUS: struct.pack("2I", 1, 4) + counted(NAME),
    }
    sections = [features[bit] for bit in sorted(features)]
    table, offset = b"", 248 + len(data) + 16 * len(sections)
    for section in sections:
        table += struct.pack("2Q", offset, len(section))
        offset += len(section)
    bits = sum(1 << bit for bit in features)
    header = struct.pack("8s6Q16xQ24x", b"PERFILE2", 104, 144, 104, 144, 248, len(data), bits)
    return header + attr + bytes(16) + data + table + b"".join(sections)


def trace_file(program, start):
    mappings = (Mapping(BASE, BASE + (1 << 20), 0, str(program)),)
    steps = [Step(start, b"\xff\xd0", "call *", (start + 2,), mappings, start)] * 4
    return Recording().run(Thread(NAME, 1, 1, steps), 3).drain().as_file()


@pytest.fixture(scope="module")
def folder(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("text")
    program = folder / NAME
    program.with_suffix(".c").write_text(SOURCE)
    layout = f"-Wl,-Ttext-segment={BASE:#x},-z,norelro,-z,noseparate-code,-e,0"
    options = "-g", "-static", "-nostdlib", "-fcf-protection=none", layout
    tool("gcc", *options, f"{NAME}.c", "-o", NAME, cwd=folder)
    at = addresses_by_name(program)
    (folder / "perf.data").write_bytes(samples_file(program, at))
    (folder / "pt.data").write_bytes(trace_file(program, at[NAME]))
    for path in program.with_suffix(".c"), program, folder / "pt.data", folder / "perf.data":
        content = path.read_bytes()
        path.unlink()
        renamed = folder / path.name.replace(NAME, os.fsdecode(HOSTILE))
        hostile = HOSTILE.replace(b"\n", b" ") if path.suffix == ".c" else HOSTILE
        renamed.write_bytes(content.replace(NAME.encode(), hostile))
    with Sonde(build, folder) as sonde:
        sonde.require_privilege()
        (folder / "live").mkdir()
        shell = shutil.copy("/bin/sh", folder / "live" / os.fsdecode(HOSTILE))
        command = shell, "-c", 'exec 3<"$0"; sleep 0.001; exec 3<&-', shell
        events = "-esched:sched_switch,sched:sched_waking,sched:sched_process_exec"
        for words in ["trace", "record", "-olive.data"], ["record", "-osched.data", events]:
            assert sonde.run(*words, "-N", *command).returncode == 0
    return folder


def printed(sonde, folder, *words):
    ran = subprocess.run([sonde.program, *words], cwd=folder, capture_output=True)
    assert ran.returncode == 0, ran.stderr
    for text in ran.stdout.decode(), ran.stderr.decode():
        assert not re.findall(".{0,40}(?:[\x1b\r\x9b]|\nZq).{0,20}", text)
    return ran.stdout.decode(), ran.stderr.decode()


@pytest.mark.x86
@pytest.mark.parametrize("command", COMMANDS)
def test_every_reader_and_format(sonde, folder, command):
    text, _ = printed(sonde, folder, *command.split())
    if "--html" in command:
        text = (folder / "diff.html").read_text()
    assert "2J" in text or "html" in command
    if "--json" in command:
        assert [json.loads(line) for line in text.removesuffix("\n").split("\n")]
    elif re.search("speedscope|firefox|timeline", command):
        assert json.loads(text)
    elif re.search("svg|html", command):
        assert "<x>" not in text and ("html" in command or len(ElementTree.fromstring(text)))


@pytest.mark.x86
@pytest.mark.parametrize(
    "command",
    [
        "stat -e page-faults {} -c :",
        "profile --wall -o live/perf.data --html live/page {} -c 'sleep 0.02; :'",
        "buildid-cache -v -a {}",
        "probe -x {program} -F --filter *",
        "probe -x {program} -L *2J*",
    ],
)
def test_commands_that_read_no_recording(sonde, folder, command):
    program = os.fsdecode(HOSTILE)
    words = [
        word.format(f"live/{program}", program=f"./{program}") for word in shlex.split(command)
    ]
    assert "2J" in "".join(printed(sonde, folder, *words))
