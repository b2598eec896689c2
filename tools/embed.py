#!/usr/bin/env python3
"""Writes a file as a C array: embed.py NAME INPUT OUTPUT defines NAME and NAME_size."""

import sys
from pathlib import Path


def main(name: str, source: str, target: str) -> None:
    data = Path(source).read_bytes()
    rows = (",".join(map(str, data[at : at + 32])) for at in range(0, len(data), 32))
    body = ",\n".join(rows)
    Path(target).write_text(
        f"_Alignas(8) const unsigned char {name}[] = {{\n{body}\n}};\n"
        f"const unsigned long {name}_size = sizeof {name};\n",
        encoding="ascii",
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
