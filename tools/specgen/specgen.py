#!/usr/bin/env python3
"""Compiles the syscall spec to C, with constants and layouts from each ABI's kernel headers."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

import headers
import syntax
from tables import Output, Tables

ABIS = (
    ("x86_64", "x86_64-linux-gnu", 8),
    ("i386", "i686-linux-gnu", 4),
    ("arm64", "aarch64-linux-gnu", 8),
)


def generate(options: argparse.Namespace) -> str:
    spec = syntax.read(options.spec)
    out = Output()
    rows = []
    for name, target, word in ABIS:
        abi = headers.Abi(name, target, word, getattr(options, name))
        values = headers.ask(spec, abi, options.clang, options.uapi)
        rows.append(f"\t[ABI_{name.upper()}] = {Tables(spec, abi, values, out).table()},")

    head = ["/* Generated from the syscall spec. */", '#include "syscalls/types.h"']
    tail = ["const struct syscall_table syscall_tables[ABI_COUNT] = {", *rows]
    tail += ['\t[ABI_ARM] = { "arm", 4 },', '\t[ABI_UNKNOWN] = { "unknown", 8 },', "};\n"]
    return "\n".join(head + out.lines + tail)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clang", required=True)
    parser.add_argument("--uapi", required=True, type=Path)
    parser.add_argument("--output", required=True, type=Path)
    for name, _, _ in ABIS:
        parser.add_argument(f"--{name}", required=True, type=Path, metavar="INCLUDE_DIRECTORY")
    parser.add_argument("spec", nargs="+", type=Path)
    options = parser.parse_args()
    try:
        options.output.write_text(generate(options), encoding="utf-8")
    except syntax.SpecError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
