"""`sonde c2c report`, against perf and against a program that knows where its data is."""

import json
import random
import re
import struct
from pathlib import Path

import pytest
from binaries import KERNEL_BASE, build_id, compile_to, tool
from recording import perf

OURS = "\n" + "=" * 49 + "\n             False and True Sharing"
LOAD, STORE, LOCKED = 2, 4, 2 << 24
HIT, L1, L3, HITM = 2 << 5, 8 << 5, 0x40 << 5, 0x10 << 19
CONTENDED, WRITE, READ = LOAD | HIT | L3 | HITM, STORE | HIT | L1, LOAD | HIT | L1
IP_TID_TIME_ADDR, CPU, WEIGHT, SOURCE, PHYSICAL = 15, 1 << 7, 1 << 14, 1 << 15, 1 << 19
L2, LOCAL_RAM, REMOTE_RAM = 0x20 << 5, 0x80 << 5, 0x300 << 5 | 1 << 37
BLOCK = 1 << 27


class Program:
    def __init__(self, path, *options, compiler="gcc"):
        source = (Path(__file__).parents[1] / "workloads/sharing.c").read_text()
        self.path = compile_to(path, source, "-pthread", *options, compiler=compiler)
        self.identity = bytes.fromhex(build_id(path))
        lines = [line.split() for line in tool(path).splitlines()]
        self.maps = [line[1:] for line in lines if line[0] == "map"]
        self.at = {line[0]: int(line[1], 16) for line in lines if line[0] != "map"}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("c2c") / "sharing", "-g")


def record(kind, flags, body):
    return struct.pack("IHH", kind, 2 | flags, 8 + len(body)) + body


def mapping(pid, start, end, offset, name, runs=False, shared=False, identity=b"", inode=0):
    body = struct.pack("2I3Q", pid, pid, start, end - start, offset)
    body += struct.pack("B3x20s", 20, identity) if identity else struct.pack("8xQ8x", inode)
    body += struct.pack("2I", 5 if runs else 3, 1 if shared else 2)
    flags = (0 if runs else 1 << 13) | (1 << 14 if identity else 0)
    return record(10, flags, body + name.encode() + bytes(8 - len(name) % 8))


def sample(ip, tid, address, source, cpu=0, weight=100, physical=0, pid=1):
    body = struct.pack("Q2I6Q", ip, pid, tid, 1, address, cpu, weight, source, physical)
    return record(9, 0, body)


def topology():
    """Two nodes, each with two CPUs and a block of memory."""
    nodes = [struct.pack("=I2QI8s", n, 1, 1, 8, cpus) for n, cpus in enumerate([b"0-1", b"2,3"])]
    blocks = [struct.pack("4Q", node, 2, 2, 1 << node) for node in range(2)]
    return {
        7: struct.pack("2I", 4, 4),
        14: struct.pack("I", 2) + b"".join(nodes),
        22: struct.pack("3Q", 1, BLOCK, 2) + b"".join(blocks),
    }


def write(sonde, program, records, features=None, with_data=True):
    data = record(3, 0, struct.pack("2I8s", 1, 1, b"sharing"))
    for span, access, offset, _, _, *name in program.maps:
        start, end = (int(each, 16) for each in span.split("-"))
        own = name == [str(program.path)]
        if (own or not name) and (with_data or "x" in access):
            identity = program.identity if own else b""
            path = name[0] if own else "//anon"
            data += mapping(1, start, end, int(offset, 16), path, "x" in access, False, identity)
    data += b"".join(records)
    features = features or topology()
    at, table = 248 + len(data) + 16 * len(features), b""
    for section in features.values():
        table += struct.pack("2Q", at, len(section))
        at += len(section)
    kinds = IP_TID_TIME_ADDR | CPU | WEIGHT | SOURCE | PHYSICAL
    attr = struct.pack("2I3Q", 4, 128, 0x1CD, 1, kinds).ljust(144, b"\0")
    bits = sum(1 << feature for feature in features)
    header = struct.pack("8s6Q16xQ24x", b"PERFILE2", 104, 144, 104, 144, 248, len(data), bits)
    (sonde.folder / "perf.data").write_bytes(
        header + attr + data + table + b"".join(features.values())
    )


def scene(program):
    def touches(name, tid, source, count):
        return [sample(program.at["work"], tid, program.at[name], source, cpu=tid)] * count

    records = touches("quiet[1]", 1, CONTENDED, 2) + touches("quiet[1]", 2, WRITE, 1)
    for tid in 1, 2:
        for name in f"tally.workers[{tid - 1}].hits", "mixed[0]", f"mixed[{tid}]":
            records += touches(name, tid, CONTENDED, 10) + touches(name, tid, WRITE, 10)
        records += touches("total", tid, CONTENDED | LOCKED, 7)
    for name in program.at:
        records += touches(name, 1, READ, name.startswith("tally"))
    return records


def report(sonde, *arguments):
    ran = sonde.run("c2c", "report", "-f", *arguments)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


def objects(sonde, *arguments):
    return [json.loads(line) for line in report(sonde, "--json", *arguments).splitlines()]


def fields(text):
    """The columns of names are as wide as the widest, where perf has a width for each line."""
    text = re.sub(r"(?m)^# \.[. ]+$", "", text.split(OURS)[0])
    return [line.split() for line in text.splitlines()]


def agree(sonde, *arguments):
    arguments = "--stdio", "--full-symbols", *arguments
    ours, theirs = report(sonde, *arguments), perf(sonde, "c2c", "report", "-f", *arguments)
    theirs = theirs.replace("-nan%", " 0.0%")
    assert fields(ours) == fields(theirs)
    assert ours.split("Pareto")[0] == theirs.split("Pareto")[0]


def test_the_known_result(sonde, corpus):
    totals, *lines = objects(sonde, "-i", corpus / "ibs-c2c-ring.data")
    counts = [totals["counts"][k] for k in "samples loads stores local_hitm remote_hitm".split()]
    assert counts == [27447, 6078, 1078, 0, 3]
    assert totals["shared_lines"] == 2
    assert [line["sharing"] for line in lines] == ["unknown"] * 2


@pytest.mark.parametrize("options", ["", "-NN -c tid,pid,iaddr,dso", "-N -d rmt -c pid", "--stats"])
def test_amds_recording_is_as_perf_has_it(sonde, corpus, options):
    """Its attr is cut to the size that perf 6.1 knows, which loses only zeroes."""
    data = bytearray((corpus / "ibs-c2c-ring.data").read_bytes())
    size, at = struct.unpack_from("2Q", data, 16)
    data[at + 128 : at + 144] = data[at + size - 16 : at + size]
    struct.pack_into("I", data, at + 4, 128)
    struct.pack_into("3Q", data, 16, 144, at, 144)
    (sonde.folder / "perf.data").write_bytes(data)
    agree(sonde, "--no-source", *options.split())  # perf may die of addr2line's early end


def test_intels_recording_is_as_perf_has_it(sonde, corpus):
    agree(sonde, "-i", corpus / "pebs-load-latency.data")


@pytest.mark.perf_6_1
def test_perf_reads_the_made_up_recording_alike(sonde, program):
    write(sonde, program, scene(program))
    agree(sonde, "-c", "tid,iaddr")


def random_source(rng):
    """Any bits, but for two levels at once, which perf may count twice."""
    return rng.getrandbits(46) & ~rng.choice([LOCAL_RAM, REMOTE_RAM]) & ~rng.choice([L2, L3])


@pytest.mark.parametrize("options", ["-N", "-d lcl -NN", "-d rmt -c tid", "-d peer --show-all"])
@pytest.mark.perf_6_1
def test_random_sources_are_counted_as_perf_counts_them(sonde, program, options):
    rng = random.Random(options)
    records = [
        sample(
            program.at["work"] + rng.randrange(2),
            rng.randrange(1, 4),
            program.at[name] + rng.randrange(4),
            random_source(rng),
            rng.randrange(4),
            rng.randrange(1000),
            rng.choice([0, 64, BLOCK]),
        )
        for name in rng.choices(["total", "mixed[0]", "tally.inner"], [1, 4, 12], k=2000)
    ]
    write(sonde, program, records + [sample(1, 1, 0, READ)] * ("all" not in options))
    agree(sonde, "--no-source", *options.split())


@pytest.mark.parametrize("command", ["gcc -gdwarf-5", "gcc -gdwarf-2 -no-pie", "clang -gdwarf-5"])
def test_members_are_named_and_sharing_is_judged(sonde, command):
    compiler, *options = command.split()
    program = Program(sonde.folder / "sharing", *options, compiler=compiler)
    write(sonde, program, scene(program), with_data=compiler == "gcc")
    lines = objects(sonde)[1:]
    named = {
        spot["variable"] + (spot["member"] or ""): int(line["address"], 16) + spot["offset"]
        for line in lines
        for spot in line["offsets"]
    }
    assert named == {name: at for name, at in program.at.items() if name != "work"}
    verdicts = {line["offsets"][0]["variable"]: line["sharing"] for line in lines}
    assert verdicts == {"tally": "false", "total": "true", "mixed": "both", "quiet": "unknown"}


def test_the_text_gives_verdicts_and_names(sonde, program):
    write(sonde, program, scene(program))
    text = report(sonde).split(OURS)[1]
    assert "falsely shared (contended loads: 20 false, 0 true, 0 unexplained)" in text
    assert f"0x{program.at['total']:x}: truly shared" in text
    assert "too few samples to tell" in text
    assert "0xc 10 11 10 2 1 tally.workers[1].hits".split() in fields(text)


def test_without_dwarf_a_variable_has_an_offset(sonde):
    program = Program(sonde.folder / "sharing")
    write(sonde, program, scene(program))
    assert " mixed+0x10\n" in report(sonde)


def test_the_kernels_variables_are_named_from_a_vmlinux(sonde, program):
    """The program stands in for one, and the kernel has moved since it was linked."""
    name, address = (
        b"[kernel.kallsyms]work",
        KERNEL_BASE + program.at["mixed[2]"] - program.at["work"],
    )
    body = struct.pack("2i3Q24s", -1, 0, KERNEL_BASE, 16, KERNEL_BASE, name)
    kernel = struct.pack("IHH", 1, 1, 8 + len(body)) + body
    write(sonde, program, [kernel, sample(1, 1, address, CONTENDED)])
    assert " mixed[2]\n" in report(sonde, "-k", program.path)


def test_it_says_when_no_line_stands_out(sonde, program):
    write(sonde, program, [sample(1, 1, 64 * i, CONTENDED) for i in range(1, 1002)])
    assert "--show-all" in sonde.run("c2c", "report").stderr


def test_processes_share_only_shared_memory(sonde, program):
    records = []
    for pid, inode in (2, 7), (3, 7), (4, 8):
        start = pid << 20
        records += [
            mapping(pid, start, start + 4096, 0, "/dev/zero (deleted)", shared=True, inode=inode),
            mapping(pid, 4096, 8192, 0, "//anon"),
            sample(1, pid, start, CONTENDED, pid=pid),
            sample(1, pid, 4096, CONTENDED, pid=pid),
        ]
    write(sonde, program, records)
    assert [line["counts"]["loads"] for line in objects(sonde)[1:]] == [2, 1, 1, 1, 1]


def test_double_lines(sonde, program):
    write(sonde, program, [sample(1, 1, 4096 + 64 * i, CONTENDED) for i in range(3)])
    lines = objects(sonde, "--double-cl")[1:]
    assert [[row["offset"] for row in line["rows"]] for line in lines] == [[0, 64], [0]]


def test_damaged_nodes_cost_nothing_else(sonde, program):
    rng = random.Random(1)
    for _ in range(20):
        features, which = topology(), rng.choice([14, 22])
        damaged = bytearray(features[which])
        damaged[rng.randrange(len(damaged))] = rng.randrange(256)
        features[which] = damaged[: rng.choice([None, rng.randrange(len(damaged))])]
        write(sonde, program, [sample(1, 1, 4096, CONTENDED, physical=BLOCK)], features)
        assert "100.00%" in report(sonde, "-N")


@pytest.mark.parametrize(
    "words, said",
    [
        ("-d most", "'most' is not tot, lcl, rmt or peer"),
        ("-c pid,sym", "'sym' is not pid, tid, iaddr or dso"),
        ("-g", "call-graph"),
        ("", "no data addresses and sources"),
    ],
)
def test_refusals(sonde, corpus, words, said):
    ran = sonde.run("c2c", "report", "-f", "-i", corpus / "fixed-period.data", *words.split())
    assert ran.returncode and said in ran.stderr
