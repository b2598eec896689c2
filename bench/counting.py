"""`sonde stat`: how long it takes to count `true`, and whether it keeps to 1 ms intervals."""

from statistics import median

from measure import Setting, measure, print_row

PARTS = ["stat", "intervals"]


def start_up(setting: Setting) -> None:
    commands = {
        "sonde": [str(setting.build / "sonde"), "stat", "true"],
        "perf": ["perf", "stat", "true"],
        "floor": [str(setting.build / "bench/counter"), "true"],
    }
    rounds = [
        [measure(command).seconds for command in commands.values()]
        for _ in range(5 * setting.rounds)
    ]
    sonde, perf, floor = (1000 * median(times) for times in zip(*rounds))
    print()
    print_row("stat true", *commands, "perf/sonde", "sonde/floor", width=12)
    ratios = [f"{perf / sonde:.1f} (3)", f"{sonde / floor:.1f} (1.5)"]
    print_row("ms", *(f"{time:.2f}" for time in (sonde, perf, floor)), *ratios, width=12)
    if perf < 3 * sonde and sonde > 1.5 * floor:
        setting.misses.append(f"stat true is {perf / sonde:.1f} times as fast as perf's")


def interval_figures(program: str) -> tuple[float, float]:
    """Lines a second, and how far past its deadline the median line of the last second is."""
    printed = measure([program, "stat", "-I", "1", "-x,", "-e", "task-clock", "sleep", "3"]).printed
    times = [float(line.split(",")[0]) for line in printed.splitlines() if "task-clock" in line]
    late = median(time * 1e6 % 1000 for time in times if 2 <= time < 3)
    return sum(time < 3.001 for time in times) / 3, late


def intervals(setting: Setting) -> None:
    print()
    print_row("stat -I 1", "lines/s", "us late", width=12)
    for name, program in (("sonde", str(setting.build / "sonde")), ("perf", "perf")):
        rate, late = sorted(interval_figures(program) for _ in range(3))[1]
        goal = " (980)" if name == "sonde" else ""
        print_row(name, f"{rate:.0f}{goal}", f"{late:.0f}" if goal else "-", width=12)
        if goal and rate < 980:
            setting.misses.append(f"stat -I 1 prints {rate:.0f} lines a second")


def run(setting: Setting, chosen: list[str]) -> None:
    if "stat" in chosen:
        start_up(setting)
    if "intervals" in chosen:
        intervals(setting)
