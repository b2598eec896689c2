"""Past each limit in docs/limits.md, the refusal names it, and comes under a cap on memory."""

import lzma
import os
import struct
import subprocess

import pytest
from binaries import BASE, MMAP2, SAMPLE, USER, compile_to, tool
from harness import needs
from pt_recording import record, string

MB = 1 << 20
FORK, ATTR, TRACING_DATA, FINISHED_ROUND, COMPRESSED = 7, 64, 66, 68, 81
HOSTNAME, OWN, PACK = 3, 240, 3
IP_TID_TIME = 7
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
ATTR_BYTES = struct.pack("2I3Q96x", 1, 128, 0, 1, IP_TID_TIME)
PIPE_HEADER = struct.pack("8sQ", b"PERFILE2", 16) + record(ATTR, ATTR_BYTES)


@pytest.fixture(scope="module")
def has_asan(build):
    return b"__asan_init" in (build / "sonde").read_bytes()


@pytest.fixture
def capped(sonde, has_asan):
    """Runs sonde in so much address space. ASan needs terabytes of that."""

    def run(*arguments, megabytes=1024):
        under = [] if has_asan else ["prlimit", f"--as={megabytes * MB}"]
        return sonde.run(*arguments, under=under)

    return run


def sample(pid=1, time=1, padding=0):
    return record(SAMPLE, struct.pack("Q2IQ", BASE, pid, pid, time) + bytes(padding), USER)


def mapping(path, pid=1, start=BASE, size=MB):
    body = struct.pack("2I3Q24x2I", pid, pid, start, size, 0, 5, 2) + string(str(path))
    return record(MMAP2, body, USER)


def write(sonde, data, feature=None, section=b"", claimed=0, attrs=144, ids=0):
    """The sizes may claim more than is given: the file ends in a hole that has room for it."""
    bits = (0 if feature is None else 1 << feature).to_bytes(32, "little")
    head = struct.pack("8s6Q16x", b"PERFILE2", 104, 144, 104, attrs, 248, len(data)) + bits
    table = struct.pack("2Q", 248 + len(data) + 16, claimed or len(section))
    whole = head + ATTR_BYTES + struct.pack("2Q", 0, ids) + data + table + section
    (sonde.folder / "perf.data").write_bytes(whole)
    os.truncate(sonde.folder / "perf.data", len(whole) + claimed + attrs + ids)


def zstd(data):
    needs("zstd")
    return subprocess.run(["zstd", "--no-check"], input=data, capture_output=True).stdout


def refusal(ran):
    assert ran.returncode == 1, ran.stderr
    return ran.stderr


@pytest.mark.parametrize(
    "claim, words",
    [
        ({"attrs": 144 * 16385}, "more events than the limit of 16384"),
        ({"attrs": 144 << 26}, "more events than the limit of 16384"),
        ({"ids": 8 * 4194305}, "more ids for its events than the limit of 4194304"),
        ({"ids": 8 << 30}, "more ids for its events than the limit of 4194304"),
    ],
)
def test_counts_in_the_header(sonde, capped, claim, words):
    write(sonde, sample(), **claim)
    assert words in refusal(capped("script"))


def test_events_in_a_pipe(sonde, capped):
    path = sonde.folder / "perf.data"
    path.write_bytes(PIPE_HEADER + record(ATTR, ATTR_BYTES) * 16383)
    assert len(capped("evlist").stdout.splitlines()) == 16384
    path.write_bytes(PIPE_HEADER + record(ATTR, ATTR_BYTES) * 16384)
    assert "more events than the limit of 16384" in refusal(capped("script"))


def test_formats_in_a_pipe(sonde, capped):
    claim = record(TRACING_DATA, struct.pack("2I", 2**32 - 8, 0))
    (sonde.folder / "perf.data").write_bytes(PIPE_HEADER + claim)
    assert "tracepoint formats, which is over the limit of 64 MB" in refusal(capped("script"))


@pytest.mark.parametrize("feature, limit", [(HOSTNAME, 64), (OWN, 512)])
def test_section_costs_no_sample(sonde, capped, feature, limit):
    write(sonde, sample(pid=77), feature, claimed=limit * MB + 1)
    ran = capped("script", "-F", "pid")
    assert f"feature {feature} in perf.data is over the limit of {limit} MB" in refusal(ran)
    assert ran.stdout.split() == ["77"]


def test_pack(sonde, capped):
    frame = ZSTD_MAGIC + b"\xe0" + struct.pack("Q", 256 * MB + 1) + b"\1\0\0"
    write(sonde, sample(), OWN, struct.pack("3I", 1, PACK, len(frame)) + frame)
    assert "packed in perf.data are over the limit of 256 MB" in refusal(capped("script"))


@pytest.mark.parametrize("command", ["report --stdio", "export --format folded"])
def test_small_file_that_unpacks_to_a_hundred_gigabytes(sonde, capped, command):
    frame = zstd((sample(padding=32728) + record(FINISHED_ROUND, b"")) * 1024)
    write(sonde, record(COMPRESSED, frame * 16) * 200)
    assert "the limit of 64 MB plus 8192 times its size" in refusal(capped(*command.split()))


def test_window_of_compression(sonde, capped):
    write(sonde, record(COMPRESSED, ZSTD_MAGIC + bytes([0, 30 - 10 << 3]) + b"\1\0\0"))
    assert "a window over the limit of 128 MB" in refusal(capped("script"))


def test_round_that_never_ends(sonde, capped):
    count = 5000
    frame = zstd(sample(padding=65496))
    write(sonde, record(COMPRESSED, frame) * count)
    ran = capped("script", "-F", "pid", megabytes=2048)
    assert len(ran.stdout.split()) == count and "goes 256 MB without saying" in ran.stderr


def test_forks_share_their_parents_mappings(sonde, capped):
    """Copies would take 8 GB."""
    data = [mapping("//anon", start=BASE + n * MB) for n in range(1, 50_001)]
    for pid in range(2, 2002):
        data += [record(FORK, struct.pack("4IQ", pid, 1, pid, 1, 0))]
        data += [mapping(f"/{pid}", pid), sample(pid)]
    write(sonde, b"".join(data))
    ran = capped("script", "-F", "ip,dso")
    assert ran.stdout.split()[1::2] == [f"(/{pid})" for pid in range(2, 2002)]


def test_jit_map(sonde, capped):
    (sonde.folder / "tmp").mkdir()
    with open(sonde.folder / "tmp/perf-1.map", "w") as names:
        names.truncate(1024 * MB + 1)
    write(sonde, mapping("//anon") + sample())
    assert "larger than the limit of 1024 MB" in capped("script", "--symfs", ".").stderr


@pytest.fixture
def library(sonde):
    write(sonde, mapping("/app") + sample())
    source = "int f(void) { return 1; }" + "".join(f"int v{n};" for n in range(100))
    return compile_to(sonde.folder / "app", source, "-g", "-shared", "-nostdlib")


def test_minidebuginfo(sonde, capped, library):
    packed = lzma.compress(bytes(MB), check=lzma.CHECK_NONE)
    index_size = 4 * (int.from_bytes(packed[-8:-4], "little") + 1)
    (sonde.folder / "zeroes").write_bytes(packed[:12] + packed[12 : -12 - index_size] * 2000)
    tool("objcopy", "-S", f"--add-section=.gnu_debugdata={sonde.folder}/zeroes", library)
    assert "holds more than the limit of 256 MB" in capped("script", "--symfs", ".").stderr


def test_compressed_section(sonde, capped, library):
    tool("objcopy", "--compress-debug-sections=zstd", library)
    whole = bytearray(library.read_bytes())
    struct.pack_into("Q", whole, whole.index(ZSTD_MAGIC) - 16, 1 << 40)
    library.write_bytes(whole)
    said = capped("script", "--symfs", ".", "-F", "ip,sym,srcline").stderr
    assert "the limit is 256 MB plus 64 times the file's size" in said


def test_trace_that_is_held_up_stays_within_a_tight_limit(sonde, scenes, has_asan):
    sonde.require_privilege()
    under = [] if has_asan else ["prlimit", f"--as={56 * MB}"]
    script = f"{scenes} bursts 300000; echo done"
    tracer = sonde.spawn(*under, sonde.program, "trace", "-e", "lseek", "sh", "-c", script)
    tracer.cue()
    tracer.stdin.close()
    assert [tracer.stdout.readline() for _ in range(2)] == ["300000\n", "done\n"]
    assert "LOST" in tracer.stderr.read() and tracer.wait() == 0
