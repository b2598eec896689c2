"""Times `sonde trace record` beside a live trace, and the replay of its file."""

from statistics import median

from measure import Setting, measure, print_row
from tracing import DD

PARTS = ["replay"]
WORKS: dict[str, list[str]] = {"dd": [], "dd -z": ["-z"]}
GOAL = 1.5
MOST_ROUNDS = 5


def run(setting: Setting, chosen: list[str]) -> None:
    if "replay" not in chosen:
        return
    sonde = [str(setting.build / "sonde"), "trace"]
    text, data = setting.scratch / "trace", setting.scratch / "trace.data"
    print()
    print_row("replay", "live", "record", "trace -i", "x live")
    for name, options in WORKS.items():
        ways = [
            [*sonde, "-o", str(text), *DD.split()],
            [*sonde, "record", "-N", "-o", str(data), *options, *DD.split()],
            [*sonde, "-i", str(data), "-o", "/dev/null"],
        ]
        rounds = []
        for _ in range(min(setting.rounds, MOST_ROUNDS)):
            runs = [measure(way) for way in ways]
            rounds.append([each.seconds for each in runs])
            if "lost" in runs[1].printed:
                setting.misses.append(f"trace record, {name}: {runs[1].printed.strip()}")
            text.unlink()
            data.unlink()
        cost = median(record / live for live, record, _ in rounds)
        print_row(name, *(f"{median(each):.3f}" for each in zip(*rounds)), f"{cost:.2f} ({GOAL})")
        if cost > GOAL:
            setting.misses.append(f"trace record, {name}: {cost:.2f} times a live trace")
