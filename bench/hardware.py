"""Times the reading of branch records, memory samples and Intel PT beside perf's."""

import platform
import random
import struct
import sys
from pathlib import Path

from measure import Setting, measure, print_row, ratio
from profiling import WIDTH, Bench, cost_of, ratio_cell

PARTS = ["branches", "c2c", "intel pt"]
GOAL = 2
MOST_ROUNDS = 5
NOISE_MB = 1  # a smaller child seems as large as this process, which varies
ROOT = Path(__file__).resolve().parents[1]
CORPUS = ROOT.parent / "shared/corpus"
LAPS, PRINTED_LAPS = 2000, 1000  # of some 30,000 instructions each
SAMPLE, MMAP = 9, 1
KNOWN_ATTR_SIZE = 128  # perf 6.1 refuses a larger one


def thickened(source: Path, path: Path, times: int) -> Path:
    """A copy that is long enough to time, since each sample is in it so many times."""
    whole = source.read_bytes()
    entry_size, attrs, attrs_size, start, size = struct.unpack_from("5Q", whole, 16)
    head, data, tail = bytearray(whole[:start]), bytearray(), bytearray(whole[start + size :])
    at = start
    while at < start + size:
        kind, length = struct.unpack_from("I2xH", whole, at)
        data += whole[at : at + length] * (times if kind == SAMPLE else 1)
        at += length
    struct.pack_into("Q", head, 48, len(data))
    for feature in range(int.from_bytes(whole[72:104], "little").bit_count()):
        (offset,) = struct.unpack_from("Q", tail, 16 * feature)
        struct.pack_into("Q", tail, 16 * feature, offset + len(data) - size)
    if attrs_size == entry_size > KNOWN_ATTR_SIZE + 16:
        ids = whole[attrs + entry_size - 16 : attrs + entry_size]
        struct.pack_into("16s", head, attrs + KNOWN_ATTR_SIZE, ids)
        struct.pack_into("I", head, attrs + 4, KNOWN_ATTR_SIZE)
        struct.pack_into("3Q", head, 16, KNOWN_ATTR_SIZE + 16, attrs, KNOWN_ATTR_SIZE + 16)
    path.write_bytes(head + data + tail)
    return path


def made_up_branches(binary: Path, path: Path) -> Path:
    """100,000 samples of 32 branches, among 20,000 between the functions of a real binary."""
    chance, base = random.Random(1), 1 << 32
    symbols = [line.split() for line in measure(["nm", str(binary)]).printed.splitlines()]
    places = [base + int(words[0], 16) for words in symbols if words[1] in ("t", "T")]
    branches = [
        struct.pack("3Q", chance.choice(places) + 4, chance.choice(places), 2 | 1 << 4)
        for _ in range(20_000)
    ]
    name = bytes(binary) + bytes(8 - len(bytes(binary)) % 8)
    data = bytearray(struct.pack("IHH2I3Q", MMAP, 2, 40 + len(name), 1, 1, base, base, 0) + name)
    for _ in range(100_000):
        first = int((len(branches) - 32) * chance.random() ** 4)
        data += struct.pack("IHHQ2IQ", SAMPLE, 2, 32 + 32 * 24, places[0], 1, 1, 32)
        data += b"".join(branches[first : first + 32])
    ip_tid_and_branches, any_of_user = 3 | 1 << 11, 9
    attr = struct.pack("2I3Q40xQ64x", 0, 128, 0, 1000, ip_tid_and_branches, any_of_user)
    header = struct.pack("8s6Q16xQ24x", b"PERFILE2", 104, 144, 104, 144, 248, len(data), 1 << 15)
    path.write_bytes(header + attr + data + struct.pack("2Q", 248 + len(data) + 16, 0))
    return path


def long_trace(folder: Path, laps: int) -> tuple[Path, str]:
    """With how many instructions it has."""
    command = [sys.executable, "-B", str(ROOT / "tests/pt_recording.py"), str(folder), str(laps)]
    return folder / "long.data", f"{int(measure(command).printed) / 1e6:.0f}M insns"


def compare(bench: Bench, name: str, command: str, path: Path, size: str = "") -> None:
    rounds = range(min(bench.setting.rounds, MOST_ROUNDS))
    turns = [[bench.read(tool, command, path) for tool in bench.tools] for _ in rounds]
    own, peer = [turn[0] for turn in turns], [turn[1] for turn in turns]
    ours, theirs, faster = cost_of(own), cost_of(peer), ratio(peer, own)
    cells = [size or str(bench.samples(path)), f"{ours[0]:.3f}", f"{theirs[0]:.3f}"]
    cells += [ratio_cell(faster, GOAL), f"{ours[1]:.0f}", f"{theirs[1]:.0f}"]
    print_row(name, *cells, width=WIDTH)
    bench.expect(faster >= GOAL, f"{name}: {faster:.1f} times faster")
    bench.expect(
        ours[1] <= theirs[1] + NOISE_MB, f"{name}: {ours[1]:.0f} MB, and perf {theirs[1]:.0f}"
    )


def compare_on_corpus(bench: Bench, name: str, command: str, file: str, times: int) -> None:
    if (CORPUS / file).exists():
        path = thickened(CORPUS / file, bench.setting.scratch / file, times)
        compare(bench, name, command, path)
    else:
        print(f"{name} is skipped: {file} is not in ../shared/corpus")


def run(setting: Setting, chosen: list[str]) -> None:
    if not set(PARTS) & set(chosen):
        return
    bench = Bench(setting)
    print()
    print_row("", "samples", "sonde", "perf", "x faster", "sonde MB", "perf MB", width=WIDTH)
    if "branches" in chosen:
        compare_on_corpus(bench, "report -b", "report -b --stdio", "lbr-user-large.data", 20)
        path = made_up_branches(setting.build / "sonde", setting.scratch / "branches.data")
        compare(bench, "report -b, made up", "report -b --stdio", path)
    if "c2c" in chosen:
        command = "c2c report --stdio --no-source"  # or perf 6.1 dies, for want of the binary
        compare_on_corpus(bench, "c2c report", command, "ibs-c2c-ring.data", 20)
    if "intel pt" in chosen and platform.machine() != "x86_64":
        print("Intel PT is skipped: its trace is made by single-stepping an x86-64 program")
    elif "intel pt" in chosen:
        folder = setting.scratch / "pt"
        compare(bench, "report of PT", "report --stdio", *long_trace(folder, LAPS))
        compare(bench, "script of PT", "script", *long_trace(folder, PRINTED_LAPS))
