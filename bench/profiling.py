"""Times record, report, script and export beside perf's, on g++ compiling templates.cc."""

import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from measure import Run, Setting, measure, print_row, ratio

COMPILE = f"g++ -O2 -S -o /dev/null {shlex.quote(str(Path(__file__).with_name('templates.cc')))}"
WIDTH = 20
MILLION_GOAL_MB = 250
SIZE_GOAL = 25
START_GOAL = 20
PEER_LIMIT = 30  # seconds; perf takes many minutes to sort by line


@dataclass(frozen=True)
class Recording:
    tool: str
    options: str
    samples: int
    rate: int


CALLCHAINS = Recording("perf", "-g", 100_000, 10_000)
DWARF = Recording("perf", "--call-graph dwarf", 20_000, 4_000)
WHOLE = Recording("sonde", "-g", 100_000, 4_000)


@dataclass(frozen=True)
class Reading:
    name: str
    recording: Recording
    command: str
    goal: float | None
    memory_goal: float | None = None
    for_perf: str = ""
    instead: str = ""  # what perf runs, if it has no such command


READINGS = (
    Reading("report", CALLCHAINS, "report --stdio", 8, memory_goal=4),
    Reading("report dwarf", DWARF, "report --stdio", 10, for_perf="--no-inline"),
    Reading("report srcline", CALLCHAINS, "report --stdio --sort srcline", 5),
    Reading("script", CALLCHAINS, "script", 2),
    Reading("export folded", CALLCHAINS, "export --format folded", 10, instead="script"),
    Reading(
        "export whole stacks",
        WHOLE,
        "export --format folded --no-inline",
        10,
        None,
        "--no-inline",
        "script",
    ),
    Reading(
        "report whole stacks", WHOLE, "report --stdio --no-children", None, None, "--no-inline"
    ),
)
PARTS = [reading.name for reading in READINGS] + ["million", "record true", "record"]


def cost_of(runs: list[Run]) -> tuple[float, float]:
    return median(run.seconds for run in runs), max(run.megabytes for run in runs)


def ratio_cell(times: float, goal: float | None) -> str:
    return f"{times:.1f} ({goal})" if goal else f"{times:.1f}"


class Bench:
    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self.tools = {"sonde": str(setting.build / "sonde"), "perf": "perf"}
        self.rounds = {"sonde": setting.rounds, "perf": max(setting.peer_rounds, 1)}
        self.output = setting.scratch / "output"
        self.files: dict[Recording, Path] = {}

    def expect(self, met: bool, miss: str) -> None:
        if not met:
            self.setting.misses.append(miss)

    def record(self, tool: str, options: str, path: Path, *command: str) -> Run:
        path.unlink(missing_ok=True)
        return measure([self.tools[tool], "record", *options.split(), "-o", str(path), *command])

    def file(self, recording: Recording) -> Path:
        """The source is compiled a whole number of times, at a rate that gives the samples."""
        if recording not in self.files:
            path = self.files[recording] = self.setting.scratch / f"{len(self.files)}.data"
            options = f"{recording.options} -e cpu-clock -F "
            self.record(recording.tool, f"{options}{recording.rate}", path, "sh", "-c", COMPILE)
            needed = recording.samples / self.samples(path)
            times = max(round(needed), 1)
            options += str(round(recording.rate * needed / times))
            self.record(recording.tool, options, path, "sh", "-c", f"{COMPILE};" * times)
        return self.files[recording]

    def samples(self, path: Path) -> int:
        stats = measure([self.tools["sonde"], "report", "--stats", "-i", str(path)]).printed
        return int(re.findall(r"SAMPLE events: +(\d+)", stats)[0])

    def read(self, tool: str, command: str, path: Path) -> Run:
        words = [self.tools[tool], *command.split(), "-i", str(path)]
        self.output.unlink(missing_ok=True)
        return measure(words, self.output, PEER_LIMIT if tool == "perf" else None)

    def compare(self, reading: Reading) -> None:
        path = self.file(reading.recording)
        command = f"{reading.instead or reading.command} {reading.for_perf}"
        own: list[Run] = []
        peer: list[Run] = []
        for _ in range(self.rounds["sonde"]):
            own.append(self.read("sonde", reading.command, path))
            if sum(run.seconds for run in peer) < PEER_LIMIT:
                peer.append(self.read("perf", command, path))
        ours, theirs = cost_of(own), cost_of(peer)
        faster, smaller = ratio(peer, own), theirs[1] / ours[1]
        over = ">" * (theirs[0] >= PEER_LIMIT)
        cells = [str(self.samples(path)), f"{ours[0]:.3f}", f"{over}{theirs[0]:.3f}"]
        cells += [over + ratio_cell(faster, reading.goal), f"{ours[1]:.0f}", f"{theirs[1]:.0f}"]
        cells.append("" if over else ratio_cell(smaller, reading.memory_goal))
        print_row(reading.name, *cells, width=WIDTH)
        self.expect(faster >= (reading.goal or 0), f"{reading.name}: {faster:.1f} times faster")
        self.expect(smaller >= (reading.memory_goal or 0), f"{reading.name}: {ours[1]:.0f} MB")

    def million(self) -> None:
        print()
        for recording in (CALLCHAINS, Recording("perf", "-g", 1_000_000, 20_000)):
            path = self.file(recording)
            seconds, megabytes = cost_of(
                [self.read("sonde", "report --stdio", path) for _ in range(3)]
            )
            count = self.samples(path)
            each = seconds / count * 1e9
            print(f"report of {count} callchains: {each:.0f} ns each, {megabytes:.0f} MB")
            self.expect(
                megabytes <= MILLION_GOAL_MB * max(count / 1e6, 1),
                f"{count} callchains: {megabytes:.0f} MB",
            )

    def start(self) -> None:
        ours, theirs = (
            median(self.record(tool, "", self.output, "true").seconds for _ in range(rounds))
            for tool, rounds in self.rounds.items()
        )
        cell = ratio_cell(theirs / ours, START_GOAL)
        print(f"\nrecord true: {ours:.3f} s, and perf's {theirs:.3f} s: {cell} times faster")
        self.expect(theirs / ours >= START_GOAL, f"record true: {theirs / ours:.1f} times faster")

    def cost(self, way: str) -> tuple[float, float, float]:
        """The workload's wall seconds, the recorder's CPU seconds, and the file's megabytes."""
        tool, _, options = way.partition(" ")
        timed = ["bash", "-c", f"LC_ALL=C; TIMEFORMAT='took %R %U %S'; time {COMPILE}"]
        run = self.record(tool, options, self.output, *timed) if options else measure(timed)
        wall, user, system = map(float, re.findall(r"took (\S+) (\S+) (\S+)", run.printed)[0])
        size = self.output.stat().st_size / 1e6 if options else 0
        return wall, max(run.cpu_seconds - user - system, 0), size

    def recording(self) -> None:
        ways = ["unrecorded", "sonde -g", "perf -g", "perf --call-graph=dwarf"]
        turns = [[self.cost(way) for way in ways] for _ in range(self.rounds["perf"])]
        costs = [[median(column) for column in zip(*runs)] for runs in zip(*turns)]
        print()
        print_row("", "g++", "x slower", "own CPU", "file MB", width=24)
        for way, (wall, own, size) in zip(ways, costs):
            cells = f"{wall:.2f}", f"{wall / costs[0][0]:.2f}", f"{own:.2f}", f"{size:.1f}"
            print_row(way, *cells, width=24)
        smaller = costs[3][2] / costs[1][2]
        print(f"The file of -g is {ratio_cell(smaller, SIZE_GOAL)} times smaller than dwarf's.")
        self.expect(smaller >= SIZE_GOAL, f"the file of -g is {smaller:.1f} times smaller")

        everywhere = f"{COMPILE} &" * len(os.sched_getaffinity(0)) + "wait"
        said = self.record("sonde", "-g", self.output, "sh", "-c", everywhere).printed
        print(f"With every core busy, -g says:\n{said.rstrip()}")
        self.expect(" lost" not in said, "-g loses samples with every core busy")


def run(setting: Setting, chosen: list[str]) -> None:
    bench = Bench(setting)
    readings = [reading for reading in READINGS if reading.name in chosen]
    if readings:
        print()
        titles = "samples", "sonde", "perf", "x faster", "sonde MB", "perf MB", "x smaller"
        print_row("", *titles, width=WIDTH)
    for reading in readings:
        bench.compare(reading)
    others = {"million": bench.million, "record true": bench.start, "record": bench.recording}
    for name, part in others.items():
        if name in chosen:
            part()
