#!/usr/bin/env python3
"""Checks that each folder of the source includes only lower layers. Usage: layers.py SOURCE"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = {
    "base": 0,
    "abi": 1,
    "binary": 1,
    "cli": 1,
    "host": 1,
    "datafile": 2,
    "events": 2,
    "syscalls": 2,
    "capture": 3,
    "probe": 3,
    "stream": 4,
    "machine": 5,
    "hwtrace": 6,
    "stack": 6,
    "analysis": 7,
    "python": 7,
    "view": 8,
    "cmd": 9,
}


def faults(source: Path) -> Iterator[str]:
    for path in sorted(source.rglob("*.[ch]")):
        folder = path.relative_to(source).parts[0]
        if folder not in LAYERS:
            yield f"{path}: {folder} has no layer in {Path(__file__).name}"
            continue
        for header in re.findall(r'^\s*#\s*include\s*"(.*)"', path.read_text(), re.MULTILINE):
            other = header.split("/")[0]
            if other != folder and LAYERS.get(other, LAYERS[folder]) >= LAYERS[folder]:
                yield f"{path}: {header} is not in a layer below {folder}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]))) or None)
