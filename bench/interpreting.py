"""How much `record -g` slows a Python program, beside perf, which gives no Python frames."""

from pathlib import Path
from statistics import median

from measure import Setting, measure, print_row

PARTS = ["python"]
PYTHON = "/usr/bin/python3"
WITHOUT_BPF = ["setpriv", "--bounding-set=-bpf,-sys_admin"]
# It times itself, so that a recorder's start and end do not count.
LOAD = """
import argparse, ast, json, time
source = open(argparse.__file__).read()
start = time.perf_counter()
for _ in range(20):
    json.loads(json.dumps(ast.unparse(ast.parse(source)).split()))
print("took", time.perf_counter() - start)
"""


def seconds(recorder: list[str]) -> float:
    return float(measure([*recorder, PYTHON, "-c", LOAD]).printed.split("took ")[1].split()[0])


def run(setting: Setting, chosen: list[str]) -> None:
    if "python" not in chosen or not Path(PYTHON).exists():
        return
    options = ["record", "-g", "-N", "-F", "999", "-o", str(setting.scratch / "python.data")]
    sonde = [str(setting.build / "sonde"), *options]
    ways: dict[str, list[str]] = {
        "unrecorded": [],
        "sonde -g": sonde,
        "sonde -g, without BPF": WITHOUT_BPF + sonde,
        "perf -g": ["perf", *options],
    }
    turns = [[seconds(way) for way in ways.values()] for _ in range(setting.rounds)]
    times = [median(column) for column in zip(*turns)]
    print()
    print_row("", "python3", "x slower", width=24)
    for name, time in zip(ways, times):
        print_row(name, f"{time:.2f}", f"{time / times[0]:.2f}", width=24)
