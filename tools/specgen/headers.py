"""Asks the compiler what one ABI's kernel headers say about the spec's constants and structs."""

from __future__ import annotations

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from syntax import Spec, SpecError, Struct


@dataclass(frozen=True)
class Abi:
    name: str
    target: str
    word: int
    include_directory: Path


def questions(spec: Spec, abi: Abi) -> list[str]:
    expressions = sorted(spec.required)
    for struct in spec.types.values():
        if isinstance(struct, Struct) and struct.abi in (None, abi.name):
            expressions.append(f"sizeof({struct.c_type})")
            for field in struct.fields:
                if field.name != "...":
                    expressions.append(f"offsetof({struct.c_type}, {field.member})")
                    expressions.append(f"sizeof((({struct.c_type} *)0)->{field.member})")
    return expressions


def ask(spec: Spec, abi: Abi, clang: str, uapi: Path) -> dict[str, int]:
    """The value of each symbol and layout expression that the ABI has, as an unsigned 64 bits."""
    expressions = questions(spec, abi) + sorted(spec.optional)
    source = [f'#include "{uapi.resolve()}"']
    for index, expression in enumerate(expressions):
        line = f"const long long answer_{index} = (long long)({expression});"
        source.append(
            f"#ifdef {expression}\n{line}\n#endif" if expression in spec.optional else line
        )

    command = [clang, "-target", abi.target, "-ffreestanding", "-nostdlibinc", "-w"]
    command += ["-isystem", str(abi.include_directory), "-S", "-emit-llvm", "-o-", "-xc", "-"]
    compiled = subprocess.run(command, input="\n".join(source), text=True, capture_output=True)
    if compiled.returncode:
        raise SpecError(f"the {abi.name} headers do not fit the spec:\n{compiled.stderr}")

    answers = re.findall(r"^@answer_(\d+) = .* i64 (-?\d+)", compiled.stdout, re.MULTILINE)
    values = {expressions[int(index)]: int(value) % 2**64 for index, value in answers}
    for (symbol, only), value in spec.carried.items():
        if only in (None, abi.name) and values.setdefault(symbol, value) != value:
            raise SpecError(f"{symbol} is {values[symbol]} on {abi.name}, but the spec has {value}")
    return values
