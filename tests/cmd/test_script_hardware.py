"""`sonde script` on branch records, accesses to memory and Intel PT."""

import json
import platform
import random
import re
from collections import Counter

import pytest
from binaries import BASE, tool
from made_branches import ANY, BRANCH_STACK, Program, branch_stack
from pt_path import path_of
from pt_recording import Recording, Thread
from recording import perf

ADDR, DATA_SRC, PHYS_ADDR, PAGE_SIZES, WEIGHT_STRUCT = 8, 1 << 15, 1 << 19, 3 << 22, 1 << 24


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("made"))


def script(sonde, file, *arguments):
    ran = sonde.run("script", "-f", "-i", file, *arguments)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


def objects(sonde, file, *arguments):
    return list(map(json.loads, script(sonde, file, "--json", *arguments).splitlines()))


def both(sonde, file, *arguments):
    return script(sonde, file, *arguments), perf(sonde, "script", "-f", "-i", file, *arguments)


def words(text):
    """Older perf names a level twice, by its bit and by its number."""
    return re.sub(r"LVL (\S+) or \1 ", r"LVL \1 ", text).split()


def without_speculation(text):
    """Newer perf adds it to each branch."""
    return re.sub(r"(/\d+/\w*)/[-A-Z_]* ", r"\1 ", text)


@pytest.mark.parametrize("name", ["lbr-any", "branch-spec", "arm64-branch-hwindex"])
def test_real_branches_are_perfs(sonde, corpus, name):
    for fields in ("pid,ip,brstack", "brstacksym,dso", "brstackoff,dso"):
        ours, theirs = both(sonde, corpus / f"{name}.data", "-F", fields)
        assert ours and ours == without_speculation(theirs)


def test_what_autofdo_reads_is_perfs(sonde, corpus):
    fields = ["-F", "pid,ip,brstack", "--show-mmap-events"]
    ours, theirs = both(sonde, corpus / "lbr-user-large.data", *fields)
    assert ours and ours == without_speculation(theirs)


@pytest.mark.perf_6_1
def test_any_branch_is_perfs(sonde, program):
    chance = random.Random(8)

    def branch():
        ends = (chance.choice(program.starts) + chance.randrange(32) for _ in range(2))
        return *ends, chance.getrandbits(24) | chance.randrange(3) << 26

    samples = [
        (program.starts[0], 1, branch_stack([branch() for _ in range(n)])) for n in range(20)
    ]
    (sonde.folder / "made").write_bytes(program.recording(BRANCH_STACK, ANY, samples))
    for fields in ("brstack,dso", "brstacksym"):
        ours, theirs = both(sonde, "made", "--symfs", "/", "-F", fields)
        assert ours and ours == without_speculation(theirs)
    offsets = re.findall(r"0x\w+", script(sonde, "made", "--symfs", "/", "-F", "brstackoff"))
    ends = [word for *_, stack in samples for i, word in enumerate(stack) if i % 3]
    assert offsets == [hex(end - BASE) for end in ends]


def test_branches_as_json(sonde, program):
    mispredicted_call = 1 | 77 << 4 | 4 << 20 | 3 << 24
    at = program.starts
    samples = [(at[0], 1, branch_stack([(at[1] + 3, at[2], mispredicted_call)]))]
    (sonde.folder / "made").write_bytes(program.recording(BRANCH_STACK, ANY, samples))
    (branch,) = objects(sonde, "made", "--symfs", "/")[0]["branches"]
    ends = [branch.pop(end) for end in ("from", "to")]
    assert [(end["symbol"], end["symbol_offset"]) for end in ends] == [("f1", 3), ("f2", 0)]
    assert branch == {
        "predicted": False,
        "in_transaction": False,
        "abort": False,
        "cycles": 77,
        "kind": "CALL",
        "speculation": "correct_path",
    }


def test_real_accesses_are_perfs(sonde, corpus):
    file = corpus / "pebs-load-latency.data"
    ours, theirs = both(sonde, file, "-F", "tid,addr,data_src,weight,ins_lat,ip")
    assert words(ours) == words(theirs)
    levels = Counter(each["data_src"]["level"] for each in objects(sonde, file))
    assert levels == {"LFB/MAB hit": 5, "L3 hit": 4, "L1 hit": 4, "L2 hit": 1}


def test_any_access_is_perfs(sonde, program):
    chance = random.Random(8)

    def access():
        outcome = chance.choice([2, 4]) << 5
        by_bit = 1 << chance.randrange(8, 19)
        by_number = chance.choice([1, 2, 3, 4, 9, 10, 11, 12, 13, 14]) << 33
        by_number |= chance.getrandbits(1) << 37 | chance.randrange(5) << 43
        source = 1 << chance.randrange(5) | outcome | chance.choice([by_bit, by_number])
        source |= 1 << chance.choice([19, 20, 21, 22, 23, 38, 39]) | chance.getrandbits(9) << 24
        source |= chance.getrandbits(3) << 40
        sizes = [chance.choice([0, 1 << 12, 1 << 21, 1 << 30]) for _ in range(2)]
        return [
            chance.getrandbits(47),
            chance.getrandbits(48),
            source,
            chance.getrandbits(40),
            *sizes,
        ]

    kinds = ADDR | DATA_SRC | PHYS_ADDR | PAGE_SIZES | WEIGHT_STRUCT
    samples = [(program.starts[0], 1, access()) for _ in range(300)]
    (sonde.folder / "made").write_bytes(program.recording(kinds, 0, samples))
    fields = "addr,data_src,weight,ins_lat,phys_addr,data_page_size,code_page_size"
    pairs = zip(*map(str.splitlines, both(sonde, "made", "-F", fields)), strict=True)
    whole = [pair for pair in pairs if len(re.search(r"\|OP.*\|BLK( +[A-Z]\S+)+", pair[0])[0]) < 80]
    assert len(whole) > 100  # perf cuts the longer ones short
    assert [words(ours) for ours, _ in whole] == [words(theirs) for _, theirs in whole]

    address, weight, source, physical, *sizes = samples[0][2]
    first = objects(sonde, "made")[0]
    assert [first[key] for key in fields.split(",")[2:]] == [
        weight % 2**32,
        weight >> 32,
        hex(physical),
        *sizes,
    ]
    assert (first["addr"], first["data_src"]["value"]) == (hex(address), hex(source))


@pytest.mark.parametrize(
    "arguments, status, said",
    [
        (["-F", "data_src"], 1, "record with -d"),
        (["--xed"], 129, "needs --insn-trace"),
        (["--insn-trace=pretty"], 129, "neither raw nor disasm"),
        (["--insn-trace", "--call-trace"], 129, "cannot go with"),
        (["-D", "--json"], 129, "cannot go with"),
    ],
)
def test_refusals(sonde, program, arguments, status, said):
    (sonde.folder / "made").write_bytes(program.recording(0, 0, []))
    ran = sonde.run("script", "-i", "made", *arguments)
    assert ran.returncode == status and said in ran.stderr


def test_a_dump_has_the_known_packets(sonde, corpus):
    dump = script(sonde, corpus / "intel-pt.data", "-D")
    packets = Counter(re.findall(r"^\.  \w{8}: .{49}(\S+)", dump, re.MULTILINE))
    known = {"TIP": 12039, "MTC": 2802, "PIP": 441, "FUP": 149, "TSC": 24, "PSB": 10}
    assert {name: packets[name] for name in known} == known
    assert "  TSC:CTC numerator   100\n" in dump


@pytest.fixture(scope="module")
def tour(tmp_path_factory):
    """A folder with a trace, and the steps that it is of."""
    if platform.machine() != "x86_64":
        pytest.skip("Intel PT is x86's")
    folder = tmp_path_factory.mktemp("tour")
    steps = path_of(folder, "tour")
    whole = Recording().run(Thread("paths", 100, 100, steps)).drain()
    (folder / "whole").write_bytes(whole.as_file())
    return folder, steps


@pytest.mark.parametrize(
    "arguments",
    [
        ["--itrace=b"],
        ["--itrace=b", "-F", "flags,ip,addr"],
        ["--itrace=c", "-F", "ip,addr,insn,insnlen"],
        ["--itrace=i100ig"],
        ["--call-trace"],
        ["--call-ret-trace"],
        ["--insn-trace=raw"],
    ],
    ids=" ".join,
)
@pytest.mark.perf_6_1
def test_a_trace_reads_as_in_perf(sonde, tour, arguments):
    """But for perf's own kinds of sample, and for the PLT, which it misnames."""
    ours, theirs = both(sonde, tour[0] / "whole", "--symfs", "/", *arguments)
    if "trace" in arguments[0].removeprefix("--itrace"):  # perf cuts a long path there, and pads it
        ours, theirs = (re.sub(r"(\(/[^) ]{,48})[^)]*", r"\1", text) for text in (ours, theirs))
    theirs = [line for line in theirs.splitlines() if not re.search(" (psb|cbr)", line)]
    pairs = list(zip(ours.splitlines(), theirs, strict=True))
    named = [(a.split(), b.split()) for a, b in pairs if not re.search("@plt|_init", a + b)]
    assert len(named) > 0.8 * len(pairs) > 0
    assert [a for a, _ in named] == [b for _, b in named]


def test_calls_are_indented_by_their_depth(sonde, tour):
    folder, steps = tour
    depths = [len(step.callers) + 1 for step in steps if step.kind.startswith("call")]
    arguments = [folder / "whole", "--symfs", "/", "--call-trace"]
    calls = [each for each in objects(sonde, *arguments) if "call" in each["flags"]]
    lines = [re.search(r"\t( *)(\S*)", line) for line in script(sonde, *arguments).splitlines()]
    shown = [(len(line[1]) // 4, line[2]) for line in lines]
    assert [each["depth"] for each in calls if "system" not in each["flags"]] == depths
    assert {(c["depth"], c["to"]["symbol"]) for c in calls if c["to"]["symbol"]} <= set(shown)


def test_instructions_are_objdumps(sonde, tour):
    folder, steps = tour
    listing = tool("objdump", "-d", "--no-show-raw-insn", folder / "paths")
    known = dict(re.findall(r"^ +(\w+):\t(push .*|mov .*|ret)$", listing, re.MULTILINE))
    shown = script(sonde, folder / "whole", "--symfs", "/", "--insn-trace", "-F", "ip")
    rows = [tuple(line.strip().split("\t\t")) for line in shown.splitlines()]
    assert [int(at, 16) for at, _ in rows] == [step.ip for step in steps]
    checked = {(text, known[at]) for at, text in rows if at in known and "#" not in known[at]}
    assert len(checked) > 10 and all(ours == theirs for ours, theirs in checked)
    assert shown == script(
        sonde, folder / "whole", "--symfs=/", "--itrace=i1i", "-Fip,insn", "--xed"
    )


def test_a_gap_is_shown_in_its_place(sonde, tour):
    recording, thread = Recording(), Thread("paths", 100, 100, tour[1])
    recording.run(thread, 500, is_preempted=False).overflow(thread, 300)
    (sonde.folder / "made").write_bytes(recording.run(thread).drain().as_file())
    lines = script(sonde, "made", "--symfs", "/").splitlines()
    (at,) = [i for i, line in enumerate(lines) if "=>" not in line]
    assert 0 < at < len(lines) - 1
    assert re.match(
        r" instruction trace error type 1 time 5\.\d{9} .* tid 100 .* code 7: ", lines[at]
    )
    gap = objects(sonde, "made", "--symfs", "/")[at]
    assert (gap["type"], gap["code"], gap["tid"]) == ("gap", 7, 100)
