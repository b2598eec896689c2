"""The path that a real x86-64 program took, by single-stepping it."""

import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from subprocess import check_call, check_output

WORKLOADS = Path(__file__).parent / "workloads"
NO_CLONES = ("-fno-ipa-cp", "-fno-ipa-sra")

# From the opcode maps in Intel's manual. The first that matches, after any prefixes, counts.
PREFIXES = rb"[\x26\x2e\x36\x3e\x64-\x67\xf2\xf3]*[\x40-\x4f]?"
OPCODES = {
    "jcc": rb"[\x70-\x7f\xe0-\xe3]|\x0f[\x80-\x8f]",
    "jmp": rb"[\xe9\xeb]",
    "call": rb"\xe8",
    "return": rb"[\xc2\xc3]",
    "syscall": rb"\x0f\x05",
    "call *": rb"\xff[\x10-\x17\x50-\x57\x90-\x97\xd0-\xd7]",
    "jmp *": rb"\xff[\x20-\x27\x60-\x67\xa0-\xa7\xe0-\xe7]",
}


@dataclass(frozen=True)
class Mapping:
    start: int
    end: int
    offset: int
    path: str


@dataclass
class Step:
    ip: int
    code: bytes  # 16 bytes from there on
    kind: str  # a key of OPCODES, or "" for what is no branch
    callers: tuple  # the return addresses on the stack, from the innermost
    mappings: tuple = field(repr=False)
    to: int = 0  # the next instruction, or 0 for the kernel's

    @property
    def is_taken(self):
        if self.kind != "jcc":
            return bool(self.kind)
        prefixes = re.match(PREFIXES, self.code).end()
        return self.to != self.ip + prefixes + (6 if self.code[prefixes] == 0x0F else 2)

    @property
    def binary(self):
        return next(each.path for each in self.mappings if each.start <= self.ip < each.end)


@cache
def kind_of(code):
    code = code[re.match(PREFIXES, code).end() :]
    return next((kind for kind, opcode in OPCODES.items() if re.match(opcode, code)), "")


def steps_in(lines):
    steps, calls, mapped, mappings = [], [], [], ()
    for words in map(str.split, lines):
        if words[0] != ">":
            if "x" in words[1] and words[-1].startswith("/"):
                numbers = [int(word, 16) for word in (*words[0].split("-"), words[2])]
                mapped.append(Mapping(*numbers, words[-1]))
            continue
        if mapped:
            mappings, mapped = tuple(mapped), []
        ip, sp, top = (int(word, 16) for word in words[1:4])
        if steps and steps[-1].ip == ip:
            continue  # a string instruction stops at each round
        if steps and steps[-1].kind != "syscall":
            steps[-1].to = ip
        if steps and steps[-1].kind.startswith("call"):
            calls.insert(0, (sp, top))
        while calls and calls[0][0] < sp:
            del calls[0]
        code = bytes.fromhex(words[4])
        steps.append(Step(ip, code, kind_of(code), tuple(to for _, to in calls), mappings))
    return steps


def build(folder, name, source, *options):
    if not (folder / name).exists():
        check_call(["gcc", "-O2", WORKLOADS / source, *options, "-o", folder / name])
    return folder / name


def path_of(folder, *arguments, name="paths", options=()):
    """Builds workloads/paths.c in the folder, under that name, and follows it."""
    program = build(folder, name, "paths.c", "-no-pie", *NO_CLONES, *options)
    finder = build(folder, "pathfinder", "pathfinder.c", "-O0")
    return steps_in(check_output([finder, program, *arguments], text=True).splitlines())
