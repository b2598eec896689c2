"""Times annotate beside perf's, on a function of g++'s compiler proper, which is over 30 MB."""

import json

from measure import Run, Setting, measure, print_row, ratio
from profiling import WIDTH, Bench, Recording, cost_of, ratio_cell

PARTS = ["annotate"]
GOAL = 5
RECORDING = Recording("perf", "", 20_000, 4_000)


def run(setting: Setting, chosen: list[str]) -> None:
    if "annotate" not in chosen:
        return
    bench = Bench(setting)
    path = bench.file(RECORDING)
    hot = ["annotate", "--json", "-d", "cc1plus", "--percent-limit", "0.3", "-i", str(path)]
    rows = measure([bench.tools["sonde"], *hot]).printed.splitlines()
    functions = [json.loads(row) for row in rows if row.startswith('{"type":"function"')]
    hottest = functions[0]["symbol"]

    runs: dict[str, list[Run]] = {"sonde": [], "perf": []}
    for _ in range(setting.rounds):
        for tool, done in runs.items():
            words = [bench.tools[tool], "annotate", "--stdio", "-i", str(path), hottest]
            done.append(measure(words, bench.output))
            shown = "Disassembly of cc1plus" in bench.output.read_text()
            bench.expect(shown, f"annotate: {tool} shows nothing of {hottest}")

    ours, theirs = cost_of(runs["sonde"]), cost_of(runs["perf"])
    faster = ratio(runs["perf"], runs["sonde"])
    print()
    print_row("", "samples", "sonde", "perf", "x faster", "sonde MB", "perf MB", width=WIDTH)
    cells = [str(bench.samples(path)), f"{ours[0]:.3f}", f"{theirs[0]:.3f}"]
    cells += [ratio_cell(faster, GOAL), f"{ours[1]:.0f}", f"{theirs[1]:.0f}"]
    print_row("annotate", *cells, width=WIDTH)
    bench.expect(faster >= GOAL, f"annotate: {faster:.1f} times faster")
