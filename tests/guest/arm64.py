"""Usage: arm64.py BUILD [ARGUMENT...]. Runs pytest in two arm64 guests, side by side."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# By the marker of the tests that each runs. QEMU counts instructions only with -icount and one CPU.
GUESTS = {
    "every_architecture": {"GUEST_CPUS": "2"},
    "pmu": {"GUEST_CPUS": "1", "GUEST_QEMU": "-icount shift=0,sleep=off"},
}
NOTHING_CHOSEN = 5
# Debian's kernels keep perf events for root, and some tests drop their privilege.
PREPARED = ["sh", "-c", 'echo 2 >/proc/sys/kernel/perf_event_paranoid && exec "$@"', "sh"]


def run(marker):
    build, *arguments = sys.argv[1:]
    files = sorted(Path("tests/cmd").glob("test_*.py"))
    marked = [path for path in files if f"mark.{marker}" in path.read_text()]
    python = ["env", "CI=true", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", "python3", "-Bm", "pytest"]
    options = ["--in-guest", f"--build={build}", "--tb=short", "--durations=5", "-m", marker]
    ran = subprocess.run(
        ["tests/guest/guest-run", *PREPARED, *python, *options, *arguments, *marked],
        env={"GUEST_TIMEOUT": "900"} | os.environ | GUESTS[marker],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    print(f"arm64: {marker}", ran.stdout, sep="\n", flush=True)
    return ran.returncode


with ThreadPoolExecutor() as pool:
    sys.exit(set(pool.map(run, GUESTS)) - {NOTHING_CHOSEN} != {0})
