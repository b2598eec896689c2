#!/usr/bin/env python3
"""Times sonde beside its peers. docs/performance.md has the method."""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

import annotating
import call_graphs
import counting
import hardware
import interpreting
import paging
import probing
import profiling
import ptracing
import regions
import replaying
import scaling
import scheduling
import slowing
import storms
import topping
import tracing
from measure import Setting


def main() -> int:
    groups = {
        "tracing": tracing.PARTS
        + ptracing.PARTS
        + storms.PARTS
        + call_graphs.PARTS
        + replaying.PARTS,
        "profiling": profiling.PARTS
        + interpreting.PARTS
        + topping.PARTS
        + slowing.PARTS
        + paging.PARTS,
        "counting": counting.PARTS + regions.PARTS,
        "inspecting": annotating.PARTS + probing.PARTS + scheduling.PARTS,
        "hardware": hardware.PARTS,
        "scale": scaling.PARTS,
    }
    parts = [part for group in groups.values() for part in group]
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--rounds", type=int, default=11)
    parser.add_argument("--peer-rounds", type=int, default=3, help="of perf; strace gets one")
    parser.add_argument("--only", action="append", choices=[*groups, *parts])
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be 1 or more")
    for peer in ("perf", "strace"):
        if not shutil.which(peer):
            parser.error(f"{peer} is not installed")

    chosen = [part for name in options.only or groups for part in groups.get(name, [name])]
    build = options.build.resolve()
    with tempfile.TemporaryDirectory(dir=build) as scratch:
        setting = Setting(build, Path(scratch), options.rounds, options.peer_rounds)
        os.environ["HOME"] = scratch  # where both tools keep their binaries
        os.environ.pop("PERF_BUILDID_DIR", None)
        os.environ.pop("DEBUGINFOD_URLS", None)
        print("Median wall seconds. Goals are in parentheses.")
        tracing.run(setting, chosen)
        ptracing.run(setting, chosen)
        storms.run(setting, chosen)
        call_graphs.run(setting, chosen)
        replaying.run(setting, chosen)
        profiling.run(setting, chosen)
        interpreting.run(setting, chosen)
        counting.run(setting, chosen)
        regions.run(setting, chosen)
        annotating.run(setting, chosen)
        probing.run(setting, chosen)
        scheduling.run(setting, chosen)
        topping.run(setting, chosen)
        slowing.run(setting, chosen)
        paging.run(setting, chosen)
        hardware.run(setting, chosen)
        scaling.run(setting, chosen)

    print()
    print("\n".join(f"MISSED {miss}" for miss in setting.misses) or "Every goal is met.")
    return 1 if setting.misses else 0


if __name__ == "__main__":
    sys.exit(main())
