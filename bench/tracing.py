"""Times `sonde trace` beside the floor, perf and strace."""

import subprocess
import time
from dataclasses import dataclass
from statistics import median

from measure import Run, Setting, measure, print_row, ratio

DD = "dd if=/dev/zero of=/dev/null bs=1 count=500000"
CLASSIC = ("--backend", "bpf-classic")
HELPERS_GOAL = 1.5  # where the kernel's helpers alone are past the goal
MEMORY_GOAL_MB = 64
BLOCKED_GOAL_MS = 100
ENDURANCE_THREADS = 200000
# Hooking a tracepoint waits for an RCU grace period if its last hook has only just been removed.
SETTLE_SECONDS = 0.25


@dataclass(frozen=True)
class Work:
    name: str
    command: str
    summary: bool
    floor_goal: float | None
    perf_goal: float


WORKS = (
    Work("dd", DD, False, 1.5, 3),
    Work("dd -s", DD, True, 1.3, 3),
    Work("tar", "tar cf /dev/zero -C /usr include", False, 2, 2.5),
    Work("true", "true", False, None, 3),
)
PARTS = [work.name for work in WORKS] + ["calls", "blocked", "threads"]


class Bench:
    def __init__(self, setting: Setting) -> None:
        build, scratch = setting.build, setting.scratch
        self.sonde = [str(build / "sonde"), "trace", "-o", str(scratch / "trace")]
        self.floor = [str(build / "bench/floor")]
        self.helpers = [str(build / "bench/helpers"), str(build / "bench/helpers.bpf.o")]
        self.calls = [str(build / "bench/calls")]
        self.threads = [str(build / "bench/threads"), str(ENDURANCE_THREADS)]
        self.trace = scratch / "trace"
        self.rounds = setting.rounds
        self.peer_rounds = setting.peer_rounds
        self.misses = setting.misses

    def run(self, command: list[str]) -> Run:
        self.trace.unlink(missing_ok=True)
        time.sleep(SETTLE_SECONDS)
        run = measure(command)
        if command[0] == self.sonde[0] and "sonde:" in run.printed:
            self.misses.append(f"{' '.join(command)} said: {run.printed.strip()}")
        return run

    def compare(self, work: Work) -> None:
        summary = ["-s"] if work.summary else []
        output = ["-o", str(self.trace)]
        ways: dict[str, list[str]] = {
            "untraced": [],
            "floor": self.floor,
            "helpers": [*self.helpers, "count" if work.summary else "send"],
            "sonde": self.sonde + summary,
            "perf": ["perf", "trace", "-m", "16M", *summary, *output],
            "strace": ["strace", "-f", *(["-c"] if work.summary else []), *output],
        }
        limits = {"perf": self.peer_rounds, "strace": min(self.peer_rounds, 1)}
        runs: dict[str, list[Run]] = {way: [] for way in ways}
        self.run(work.command.split())  # warms the caches
        for turn in range(self.rounds):
            for way, prefix in ways.items():
                if turn < limits.get(way, self.rounds):
                    runs[way].append(self.run(prefix + work.command.split()))

        seconds = {way: median(r.seconds for r in done) for way, done in runs.items() if done}
        to_floor, to_helpers = (ratio(runs["sonde"], runs[way]) for way in ("floor", "helpers"))
        least = ratio(runs["helpers"], runs["floor"])
        lead = seconds["perf"] / seconds["sonde"] if "perf" in seconds else None
        megabytes = max(run.megabytes for run in runs["sonde"])

        cells = [f"{seconds[way]:.3f}" if way in seconds else "-" for way in ways]
        ratios = [f"{to_floor:.2f} ({work.floor_goal})", f"{least:.2f}", f"{to_helpers:.2f}"]
        cells += ratios if work.floor_goal else ["-"] * len(ratios)
        cells.append(f"{lead:.1f} ({work.perf_goal})" if lead else "-")
        print_row(work.name, *cells, f"{megabytes:.0f}")
        if work.floor_goal and to_floor > work.floor_goal:
            if least <= work.floor_goal or to_helpers > HELPERS_GOAL:
                self.misses.append(f"{work.name}: {to_floor:.2f} times the floor")
        if lead and lead < work.perf_goal:
            self.misses.append(f"{work.name}: only {lead:.1f} times faster than perf")
        if megabytes > MEMORY_GOAL_MB:
            self.misses.append(f"{work.name}: {megabytes:.0f} MB")

    def bystander(self, *options: str) -> float:
        with subprocess.Popen(
            [*self.sonde, *options, "cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as tracer:
            assert tracer.stdin and tracer.stdout
            tracer.stdin.write(b"ready\n")
            tracer.stdin.flush()
            tracer.stdout.readline()
            return float(self.run(self.calls).printed)

    def per_call(self) -> None:
        ways = {
            "under the floor's empty hooks": self.floor,
            "traced": self.sonde,
            "counted by -s": [*self.sonde, "-s"],
            "filtered out by -e": [*self.sonde, "-e", "openat"],
            "traced, on classic tracepoints": [*self.sonde, *CLASSIC],
        }
        bystanders = {"of a bystander": (), "of a bystander, on classic tracepoints": CLASSIC}
        bare = []
        added: dict[str, list[float]] = {way: [] for way in [*ways, *bystanders]}
        for _ in range(self.rounds):
            bare.append(float(self.run(self.calls).printed))
            for way, prefix in ways.items():
                added[way].append(float(self.run(prefix + self.calls).printed) - bare[-1])
            for way, options in bystanders.items():
                added[way].append(self.bystander(*options) - bare[-1])

        print(f"\nAn untraced getppid() takes {median(bare):.0f} ns. Added to a call:")
        for way, samples in added.items():
            print(f"  {median(samples):5.0f} ns  {way}")

    def blocked(self) -> None:
        delays = []
        command = [self.sonde[0], "trace", "-T", "-e", "clock_nanosleep", "sleep", "0.2"]
        for _ in range(self.rounds):
            with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as tracer:
                assert tracer.stderr
                began = float(tracer.stderr.readline().split()[0])
                delays.append(time.monotonic() * 1000 - began)
                tracer.communicate()
        print(f"\nA blocked call appears after at most {max(delays):.0f} ms ({BLOCKED_GOAL_MS}).")
        if max(delays) > BLOCKED_GOAL_MS:
            self.misses.append(f"a blocked call took {max(delays):.0f} ms to appear")

    def endurance(self) -> None:
        run = self.run([*self.sonde, "-S", "-o", "/dev/null", *self.threads])
        print(f"\n-S over {ENDURANCE_THREADS} threads peaks at {run.megabytes:.0f} MB.")
        if run.megabytes > MEMORY_GOAL_MB:
            self.misses.append(f"many threads: {run.megabytes:.0f} MB")


def run(setting: Setting, chosen: list[str]) -> None:
    bench = Bench(setting)
    works = [work for work in WORKS if work.name in chosen]
    if works:
        print()
        ways = ("untraced", "floor", "helpers", "sonde", "perf", "strace")
        print_row("", *ways, "x floor", "helpers' x", "x helpers", "x faster", "MB")
    for work in works:
        bench.compare(work)
    others = {"calls": bench.per_call, "blocked": bench.blocked, "threads": bench.endurance}
    for name, part in others.items():
        if name in chosen:
            part()
