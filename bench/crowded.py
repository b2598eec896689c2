"""Makes up a recording with a great many of one thing. Usage: crowded.py SCENE COUNT FOLDER"""

import random
import struct
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

Records = Iterator[bytes]

COMM, FORK, SAMPLE, MMAP2, BUILD_ID, FINISHED_ROUND = 3, 7, 9, 10, 67, 68
FEATURE_TRACING_DATA, FEATURE_BUILD_ID = 1, 2
USER, CONTEXT_USER, SAMPLE_ID_ALL = 2, 2**64 - 512, 1 << 18
IP_TID_TIME_CPU, CALLCHAIN, RAW = 7 | 1 << 7, 1 << 5, 1 << 10
CPU_CLOCK, SWITCH = (1, 0), (2, 1)  # a type and a config
ROUND = 10_000  # records
PID = 5_000_000  # no running process has it
BASE, SPAN = 1 << 32, 1 << 20  # of a mapping of the library
FUNCTIONS, FUNCTION_SIZE = 2000, 32
LIBRARY_ID = bytes(range(1, 21))
SAMPLES_EACH = 20  # thread
SWITCH_FORMAT = b"""name: sched_switch
ID: 1
format:
\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;
\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;

\tfield:char prev_comm[16];\toffset:8;\tsize:16;\tsigned:0;
\tfield:char next_comm[16];\toffset:24;\tsize:16;\tsigned:0;
\tfield:pid_t prev_pid;\toffset:40;\tsize:4;\tsigned:1;
\tfield:pid_t next_pid;\toffset:44;\tsize:4;\tsigned:1;
\tfield:int prev_state;\toffset:48;\tsize:4;\tsigned:1;

print fmt: "%d", REC->prev_pid
"""


def string(text: str) -> bytes:
    return text.encode() + bytes(8 - len(text.encode()) % 8)


def record(kind: int, body: bytes) -> bytes:
    return struct.pack("IHH", kind, USER, 8 + len(body)) + body


class Maker:
    """Its recording is read with its folder as --symfs."""

    def __init__(self, folder: Path):
        self.folder, self.chance, self.now = folder, random.Random(1), 10**9
        self.features: dict[int, bytes] = {}
        self.event, self.payload = CPU_CLOCK, CALLCHAIN
        source = "".join(
            f".type f{n},%function\nf{n}: .skip {FUNCTION_SIZE}\n.size f{n},{FUNCTION_SIZE}\n"
            for n in range(FUNCTIONS)
        )
        options = f"-shared -nostdlib -Wl,--build-id=0x{LIBRARY_ID.hex()} -x assembler -".split()
        subprocess.run(["cc", *options, "-o", folder / "app"], input=source.encode(), check=True)
        symbols = subprocess.check_output(["nm", folder / "app"], text=True).splitlines()
        self.offsets = [int(line.split()[0], 16) + 8 for line in symbols if " t f" in line]

    def stamp(self, pid: int, tid: int) -> bytes:
        self.now += 10_000
        return struct.pack("2I2Q", pid, tid, self.now, 0)

    def mapping(self, pid: int, start: int, size: int, path: str) -> bytes:
        body = struct.pack("2I3Q24x2I", pid, pid, start, size, 0, 5, 2) + string(path)
        return record(MMAP2, body + self.stamp(pid, pid))

    def fork(self, pid: int, tid: int) -> bytes:
        return record(FORK, struct.pack("4IQ", pid, PID, tid, PID, self.now) + self.stamp(pid, tid))

    def comm(self, tid: int, name: str) -> bytes:
        return record(COMM, struct.pack("2I", PID, tid) + string(name) + self.stamp(PID, tid))

    def sample(self, pid: int, tid: int, stack: list[int]) -> bytes:
        chain = struct.pack(f"{len(stack) + 2}Q", len(stack) + 1, CONTEXT_USER, *stack)
        return record(SAMPLE, struct.pack("Q", stack[0]) + self.stamp(pid, tid) + chain)

    def process(self) -> Records:
        yield self.comm(PID, "app")
        yield self.mapping(PID, BASE, SPAN, "/app")

    def stack(self, number: int) -> list[int]:
        """No two numbers under a million have the same."""
        leaf, caller = number % 1000, 1000 + number // 1000 % 1000
        return [BASE + self.offsets[n] for n in (leaf, caller, caller // 10, 2, 1, 0)]

    def threads(self, count: int) -> Records:
        yield from self.process()
        for tid in range(PID + 1, PID + count):
            yield self.fork(PID, tid)
            yield self.comm(tid, f"worker {tid - PID}")
        for turn in range(count * SAMPLES_EACH):
            yield self.sample(PID, PID + turn % count, self.stack(self.chance.randrange(1000)))

    def stacks(self, count: int) -> Records:
        yield from self.process()
        for number in range(count):
            yield self.sample(PID, PID, self.stack(number * 7919 % count))

    def mappings(self, paths: list[str]) -> Records:
        """Each is sampled, and so is an earlier one. Every hundredth is a new child's too."""
        yield from self.process()
        places = self.chance.sample(range(1, len(paths) + 1), len(paths))
        for number, path in enumerate(paths):
            pids = [PID] if number % 100 else [PID + 1 + number, PID]
            for pid in pids:
                if pid != PID:
                    yield self.fork(pid, pid)
                yield self.mapping(pid, BASE + places[number] * SPAN, SPAN, path)
                for place in places[number], places[self.chance.randrange(number + 1)]:
                    leaf = BASE + place * SPAN + self.offsets[0]
                    yield self.sample(pid, pid, [leaf, BASE + self.offsets[1]])

    def jit(self, count: int) -> Records:
        (self.folder / "tmp").mkdir()
        with open(self.folder / f"tmp/perf-{PID}.map", "w") as names:
            names.writelines(f"{BASE + n * SPAN:x} {SPAN:x} j{n}\n" for n in range(1, count + 1))
        return self.mappings(["//anon"] * count)

    def files(self, count: int) -> Records:
        """All have a build-id, and one in 200 is there to be read."""
        paths = [f"/lib{number}.so" for number in range(count)]
        for path in paths[::200]:
            (self.folder / path[1:]).hardlink_to(self.folder / "app")
        head = struct.pack("i24s", -1, LIBRARY_ID)
        self.features[FEATURE_BUILD_ID] = b"".join(
            record(BUILD_ID, head + string(path)) for path in ["/app", *paths]
        )
        return self.mappings(paths)

    def switches(self, count: int) -> Records:
        """The threads take turns on one CPU."""
        self.event, self.payload = SWITCH, RAW
        self.features[FEATURE_TRACING_DATA] = (
            struct.pack("14s2BI", b"\27\10Dtracing0.6", 0, 8, 4096)
            + struct.pack("=12sQ13sQ", b"header_page", 0, b"header_event", 0)
            + struct.pack("=2I6sIQ", 0, 1, b"sched", 1, len(SWITCH_FORMAT))
            + SWITCH_FORMAT
            + bytes(16)
        )
        for turn in range(count * SAMPLES_EACH):
            old, new = PID + turn % count, PID + (turn + 1) % count
            raw = struct.pack("IH2xI16s16s3I", 52, 1, old, b"w%d" % old, b"w%d" % new, old, new, 0)
            yield record(SAMPLE, bytes(8) + self.stamp(PID, old) + raw)

    def write(self, scene: str, count: int) -> None:
        """`scene` names the method that gives the records."""
        start = 248
        with open(self.folder / "perf.data", "wb") as file:
            file.seek(start)
            for number, each in enumerate(getattr(self, scene)(count), 1):
                file.write(each if number % ROUND else each + record(FINISHED_ROUND, b""))
            size = file.tell() - start
            at = file.tell() + 16 * len(self.features)
            for section in self.features.values():
                file.write(struct.pack("2Q", at, len(section)))
                at += len(section)
            file.writelines(self.features.values())
            file.seek(0)
            bits = sum(1 << feature for feature in self.features)
            file.write(
                struct.pack("8s6Q16xQ24x", b"PERFILE2", 104, 144, 104, 144, start, size, bits)
            )
            (kind, config), layout = self.event, IP_TID_TIME_CPU | self.payload
            file.write(struct.pack("2I5Q96x", kind, 128, config, 1, layout, 0, SAMPLE_ID_ALL))


if __name__ == "__main__":
    Path(sys.argv[3]).mkdir()
    Maker(Path(sys.argv[3])).write(sys.argv[1], int(sys.argv[2]))
