"""Reads the syscall spec. The language is described in CONTRIBUTING.md."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path

DIRECTIONS = ("in", "spent", "out", "inout", "fill", "refill", "left")
TOKEN = re.compile(r"\.\.\.|->|[%@]?[\w*]+\??|\S")


class SpecError(Exception):
    """A mistake in the spec."""


@dataclass
class Named:
    name: str


@dataclass
class Array:
    element: Type


@dataclass
class Set:
    enum: str
    size: int


@dataclass
class Arguments:
    call: str


@dataclass
class Pointer:
    direction: str
    target: Type
    count: str | None = None  # a number, a sibling, or *sibling
    in_bytes: bool = False


@dataclass
class Switch:
    selector: str
    mask: list[str]
    cases: list[tuple[list[str], Type]]
    default: Type


Type = Named | Array | Set | Arguments | Pointer | Switch


@dataclass
class Field:
    name: str  # "..." for a struct whose fields join its parent's
    member: str
    returned: bool
    type: Type


@dataclass
class Constant:
    label: str
    symbol: str


@dataclass
class Inclusion:
    name: str
    mask: str | None


@dataclass
class Constants:
    is_flags: bool
    scalar: str
    items: list[Constant | Inclusion]


@dataclass
class Struct:
    c_type: str
    abi: str | None
    fields: list[Field]


@dataclass
class Call:
    where: str
    classes: list[str]
    like: str | None = None
    fields: list[Field] = field(default_factory=list)
    result: Type = field(default_factory=lambda: Named("long"))
    swaps: dict[str, str] = field(default_factory=dict)


@dataclass
class Spec:
    types: dict[str, Type | Constants | Struct] = field(default_factory=dict)
    calls: dict[tuple[str, str | None], Call] = field(default_factory=dict)  # by name and ABI
    required: set[str] = field(default_factory=set)  # symbols that every ABI's headers have
    optional: set[str] = field(default_factory=set)
    carried: dict[tuple[str, str | None], int] = field(default_factory=dict)


class Statement:
    """One unindented line and the indented ones after it."""

    def __init__(self, spec: Spec, where: str, text: str) -> None:
        self.spec = spec
        self.where = where
        self.tokens: list[str] = TOKEN.findall(text)[::-1]

    def peek(self) -> str:
        return self.tokens[-1] if self.tokens else ""

    def take(self) -> str:
        if not self.tokens:
            raise SpecError("the statement ends too soon")
        return self.tokens.pop()

    def accept(self, token: str) -> bool:
        return self.peek() == token and bool(self.take())

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise SpecError(f"expected '{token}', found '{self.peek()}'")

    def take_before(self, closer: str) -> str:
        token = self.take()
        self.expect(closer)
        return token

    def abi(self) -> str | None:
        return self.take()[1:] if self.peek().startswith("@") else None

    def symbol(self) -> str:
        name = self.take()
        if not name[0].isdigit():
            self.spec.required.add(name)
        return name

    def switch(self) -> Switch:
        self.expect("(")
        selector, mask, cases = self.take(), [], []
        while self.accept("&") or self.accept("|"):
            mask.append(self.symbol())
        self.expect(")")
        self.expect("{")
        while not self.accept("else"):
            labels = []
            while not self.accept(":"):
                labels.append(self.symbol())
            cases.append((labels, self.type()))
            self.expect(",")
        self.expect(":")
        default = self.type()
        self.expect("}")
        return Switch(selector, mask, cases, default)

    def pointer(self, direction: str) -> Pointer:
        target = self.type()
        if self.accept("["):
            return Pointer(direction, target, self.take_before("]"))
        if self.accept("<"):
            return Pointer(direction, target, self.take_before(">"), in_bytes=True)
        return Pointer(direction, target)

    def type(self) -> Type:
        word = self.take()
        if word in DIRECTIONS:
            return self.pointer(word)
        if word == "switch":
            return self.switch()
        if word == "arguments" and self.accept("("):
            return Arguments(self.take_before(")"))
        if word == "set" and self.accept("("):
            return Set(self.take_before(","), int(self.take_before(")")))
        if self.tokens[-2:] == ["]", "["]:
            del self.tokens[-2:]
            return Array(Named(word))
        return Named(word)

    def fields(self, closer: str) -> list[Field]:
        fields: list[Field] = []
        while not self.accept(closer):
            if fields:
                self.expect(",")
            name = self.take()
            member = self.take() if self.accept("=") else name
            self.expect(":")
            fields.append(Field(name, member, self.accept("returned"), self.type()))
        return fields

    def constants(self, is_flags: bool) -> Constants:
        constants = Constants(is_flags, self.take_before(":"), [])
        pattern = "*"
        while self.tokens:
            word = self.take()
            if "*" in word:
                pattern = word
            elif word.islower():
                constants.items.append(Inclusion(word, self.symbol() if self.accept("&") else None))
            else:
                symbol = pattern.replace("*", word.rstrip("?"))
                constants.items.append(Constant(word.rstrip("?"), symbol))
                if self.accept("="):
                    self.spec.carried[symbol, None] = int(self.take(), 0)
                    self.spec.optional.add(symbol)
                else:
                    (self.spec.optional if word[-1] == "?" else self.spec.required).add(symbol)
        return constants

    def struct(self) -> Struct:
        abi = self.abi()
        self.expect("=")
        words = []
        while not self.accept("{"):
            words.append(self.take())
        return Struct(" ".join(words), abi, self.fields("}"))

    def definition(self) -> None:
        keyword, name = self.take(), self.take()
        if name in self.spec.types:
            raise SpecError(f"{name} is defined twice")
        if keyword == "type":
            self.expect("=")
            self.spec.types[name] = self.type()
        elif keyword == "struct":
            self.spec.types[name] = self.struct()
        else:
            self.spec.types[name] = self.constants(keyword == "flags")

    def call(self, classes: list[str]) -> None:
        name, call, number = self.take(), Call(self.where, classes), None
        if self.peek() == "=" and self.tokens[-2].isdigit():
            self.expect("=")
            number = int(self.take())
        abi = self.abi()
        if self.accept("="):
            call.like = self.take()
        else:
            self.expect("(")
            call.fields = self.fields(")")
            if self.accept("->"):
                call.result = self.type()
        while self.accept("with") or self.accept(","):
            old = self.take_before("=")
            call.swaps[old] = self.take()

        if (name, abi) in self.spec.calls:
            raise SpecError(f"{name} is defined twice")
        self.spec.calls[name, abi] = call
        self.spec.optional.add(f"__NR_{name}")
        if number is not None:
            self.spec.carried[f"__NR_{name}", abi] = number


def read_file(spec: Spec, path: Path) -> None:
    text = re.sub(r"#.*", "", path.read_text(encoding="utf-8"))
    classes: list[str] = []
    for match in re.finditer(r"^\S.*(\n[ \t].*)*", text, re.MULTILINE):
        line = text.count("\n", 0, match.start()) + 1
        statement = Statement(spec, f"{path}:{line}", match[0])
        try:
            if statement.peek().startswith("%"):
                classes = [name for name in re.findall(r"\w+", match[0]) if name != "none"]
                continue
            if statement.peek() in ("type", "struct", "enum", "flags"):
                statement.definition()
            else:
                statement.call(classes)
            if statement.tokens:
                raise SpecError(f"unexpected '{statement.peek()}'")
        except SpecError as error:
            raise SpecError(f"{statement.where}: {error}") from None


def read(paths: list[Path]) -> Spec:
    spec = Spec()
    for path in paths:
        read_file(spec, path)
    spec.required -= spec.optional
    return spec
