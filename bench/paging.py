"""Times the HTML page in Chromium, on whole stacks of g++ compiling templates.cc."""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from measure import Setting, measure, print_row
from profiling import WHOLE, Bench, Recording

sys.path.append(str(Path(__file__).parents[1] / "tools"))
from chromium import Chromium  # noqa: E402

# The recording, and the seconds allowed for the first drawing.
PAGES = {
    "page": (WHOLE, 1.0),
    "page million": (Recording("sonde", "-g", 1_000_000, 10_000), 5.0),
}
PARTS = list(PAGES)
ACTION_GOAL = 1.0
MOST_ROUNDS = 3
WIDTH = 14


def actions(browser: Chromium, page: Path) -> dict[str, Callable[[], None]]:
    """Each starts where the one before left the page."""
    return {
        "draw": lambda: browser.open(page),
        "zoom": lambda: browser.press("2", "ArrowDown", "Enter"),
        "invert": lambda: browser.press("i"),
        "search": lambda: browser.press("/", "e", "Enter"),
        "select": lambda: browser.press("1", "ArrowDown", "Enter"),
    }


def time_actions(browser: Chromium, page: Path) -> dict[str, float]:
    seconds = {}
    for name, action in actions(browser, page).items():
        start = time.perf_counter()
        action()
        browser.settle()
        seconds[name] = time.perf_counter() - start
    if browser.faults:
        sys.exit(f"the page failed: {browser.faults}")
    return seconds


def run(setting: Setting, chosen: list[str]) -> None:
    bench, page = Bench(setting), setting.scratch / "page.html"
    for i, part in enumerate(part for part in PARTS if part in chosen):
        recording, goal = PAGES[part]
        path = bench.file(recording)
        written = measure([bench.tools["sonde"], "export", "-i", str(path), "-o", str(page)])
        with Chromium(setting.scratch / "chromium") as browser:
            rounds = [time_actions(browser, page) for _ in range(min(setting.rounds, MOST_ROUNDS))]

        cells = [str(bench.samples(path)), f"{page.stat().st_size / 1e6:.1f}"]
        cells.append(f"{written.seconds:.2f}")
        for name in rounds[0]:
            seconds = median(each[name] for each in rounds)
            allowed = goal if name == "draw" else ACTION_GOAL
            cells.append(f"{seconds:.2f} ({allowed:g})")
            bench.expect(seconds <= allowed, f"{part}: {seconds:.2f} s to {name}")
        if not i:
            print()
            print_row("", "samples", "MB", "export", *rounds[0], width=WIDTH)
        print_row(part, *cells, width=WIDTH)
