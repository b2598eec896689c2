"""Turns the spec into the C tables of syscalls/types.h, one ABI at a time."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import syntax
from headers import Abi
from syntax import Spec, SpecError

WORD = 0  # as a size: that of the ABI's long

# The built-in types: kind, style of number, and size.
SCALARS = {
    "short": ("NUMBER", "SIGNED", 2),
    "ushort": ("NUMBER", "UNSIGNED", 2),
    "int": ("NUMBER", "SIGNED", 4),
    "uint": ("NUMBER", "UNSIGNED", 4),
    "long": ("NUMBER", "SIGNED", WORD),
    "ulong": ("NUMBER", "UNSIGNED", WORD),
    "s64": ("NUMBER", "SIGNED", 8),
    "u64": ("NUMBER", "UNSIGNED", 8),
    "hex": ("NUMBER", "HEX", WORD),
    "hex32": ("NUMBER", "HEX", 4),
    "octal": ("NUMBER", "OCTAL", 4),
    "address": ("NUMBER", "ADDRESS", WORD),
    "length": ("NUMBER", "UNSIGNED", WORD),
    "transferred": ("NUMBER", "UNSIGNED", 4),
    "id": ("ID", "UNSIGNED", 4),
    "id16": ("ID", "UNSIGNED", 2),
    "big_endian": ("BIG_ENDIAN", "UNSIGNED", 2),
    "fd": ("FD", "SIGNED", 4),
    "errno": ("ERRNO", "SIGNED", 4),
    "wait_status": ("WAIT_STATUS", "SIGNED", 4),
    "ip_address": ("IP_ADDRESS", "UNSIGNED", 4),
    "socket_path": ("SOCKET_PATH", "UNSIGNED", 1),
    "path": ("PATH", "ADDRESS", WORD),
    "text": ("TEXT", "ADDRESS", WORD),
    "argv": ("ARGV", "ADDRESS", WORD),
    "byte": ("BYTE", "UNSIGNED", 1),
    "char": ("CHAR", "UNSIGNED", 1),
    "bit": ("BIT", "UNSIGNED", 1),
    "none": ("NONE", "UNSIGNED", 1),
}

# What the kernel calls the types that its headers, or uapi.h, give another name.
KERNEL_TAGS = {
    "siginfo_t": "siginfo",
    "stack_t": "sigaltstack",
    "struct interface_request": "ifreq",
    "struct itimerspec": "__kernel_itimerspec",
    "struct rt_sigaction": "sigaction",
}

Slot = tuple[int, int]  # offset and size


@dataclass
class Scope:
    """What a type may refer to: its siblings, and the call's `with` clause."""

    slots: dict[str, Slot] = field(default_factory=dict)
    swaps: dict[str, str] = field(default_factory=dict)

    def slot(self, name: str) -> str:
        if name not in self.slots:
            raise SpecError(f"there is no argument or field named {name}")
        return "{ %d, %d }" % self.slots[name]


class Output:
    """C definitions. Equal ones are written once, within and across ABIs."""

    def __init__(self) -> None:
        self.names: dict[str, str] = {}
        self.lines: list[str] = []

    def define(self, c_type: str, rows: list[str]) -> str:
        body = "{ " + ", ".join(rows) + " }"
        if c_type + body not in self.names:
            name = self.names[c_type + body] = f"{c_type}_{len(self.names)}"
            self.lines.append(f"static const struct {c_type} {name}[] = {body};")
        return self.names[c_type + body]

    def type(self, kind: str, size: int, **members: object) -> str:
        text = "".join(f", .{name} = {value}" for name, value in members.items())
        return self.define("type", [f"{{ .kind = TYPE_{kind}, .size = {size}{text} }}"])


def label(text: str) -> str:
    return f'{{ "{text}", {len(text)} }}'


class Tables:
    def __init__(self, spec: Spec, abi: Abi, values: dict[str, int], out: Output) -> None:
        self.spec = spec
        self.abi = abi
        self.values = values
        self.out = out

    def value(self, word: str) -> int | None:
        return int(word, 0) if word[0].isdigit() else self.values.get(word)

    def resolve(
        self, node: syntax.Type, scope: Scope
    ) -> syntax.Type | syntax.Constants | syntax.Struct:
        """Follows names, down to a definition or a built-in name."""
        if not isinstance(node, syntax.Named):
            return node
        name = scope.swaps.get(node.name, node.name)
        if name in SCALARS:
            return syntax.Named(name)
        if name not in self.spec.types:
            raise SpecError(f"there is no type named {name}")
        found = self.spec.types[name]
        return self.resolve(found, scope) if isinstance(found, syntax.Named) else found

    def size(self, node: syntax.Type, scope: Scope) -> int:
        """The size of a type where no header gives one: in a register, or behind a pointer."""
        found = self.resolve(node, scope)
        if isinstance(found, syntax.Named):
            return SCALARS[found.name][2] or self.abi.word
        if isinstance(found, syntax.Constants):
            return self.size(syntax.Named(found.scalar), scope)
        if isinstance(found, syntax.Struct):
            return self.values[f"sizeof({found.c_type})"]
        if isinstance(found, syntax.Set):
            return found.size
        return self.abi.word

    def constant_rows(
        self, constants: syntax.Constants, mask: int
    ) -> list[tuple[syntax.Constant, int, int]]:
        """Each constant with its value and mask, cut to the bits in `mask`."""
        rows = []
        for item in constants.items:
            if isinstance(item, syntax.Inclusion):
                included = self.spec.types.get(item.name)
                if not isinstance(included, syntax.Constants):
                    raise SpecError(f"there is no enum or flags named {item.name}")
                rows += self.constant_rows(included, self.value(item.mask or "0") or mask)
            elif item.symbol in self.values:
                value = self.values[item.symbol] & mask
                rows.append((item, value, (value or mask) if constants.is_flags else mask))
        return rows

    def constants(self, constants: syntax.Constants, size: int) -> dict[str, object]:
        rows = self.constant_rows(constants, 256**size - 1)
        if not rows:
            return {}
        texts = [
            f'{{ {label(item.label)}, {value:#x}, {mask:#x}, "{item.symbol}" }}'
            for item, value, mask in rows
        ]
        return {"constants": self.out.define("constant", texts), "count": len(rows)}

    def named_number(self, constants: syntax.Constants, size: int) -> str:
        kind, style, _ = SCALARS[constants.scalar]
        if kind == "NUMBER":
            kind = "FLAGS" if constants.is_flags else "ENUM"
        return self.out.type(kind, size, style=f"STYLE_{style}", **self.constants(constants, size))

    def pointer(self, node: syntax.Pointer, scope: Scope) -> str:
        members: dict[str, object] = {"direction": f"DIRECTION_{node.direction.upper()}"}
        members["target"] = self.type(node.target, scope)
        if node.count and node.count.isdigit():
            members.update(extent="EXTENT_FIXED", count=node.count)
        elif node.count:
            members["extent"] = "EXTENT_BYTES" if node.in_bytes else "EXTENT_ELEMENTS"
            members["slot"] = scope.slot(node.count.lstrip("*"))
            members["indirect"] = int(node.count.startswith("*"))
        return self.out.type("POINTER", self.abi.word, **members)

    def switch(self, node: syntax.Switch, scope: Scope, size: int | None) -> str:
        mask = 0
        for word in node.mask:
            mask |= self.value(word) or 0
        mask = (mask or -1) & 0xFFFFFFFF
        rows = []
        for labels, case in node.cases:
            for value in map(self.value, labels):
                if value is not None:
                    rows.append(f"{{ {value & mask:#x}, {self.type(case, scope, size)} }}")
        default = self.type(node.default, scope, size)
        if not rows:
            return default
        return self.out.type(
            "SWITCH",
            size or 0,
            slot=scope.slot(node.selector),
            mask=hex(mask),
            choices=self.out.define("alternative", rows),
            count=len(rows),
            target=default,
        )

    def record(self, fields: list[syntax.Field], size: int, scope: Scope, tag: str | None) -> str:
        """A struct, whose slots came from a header; or, without a tag, a call's arguments."""
        rows = []
        members: dict[str, object] = {"tag": f'"{tag}"'} if tag else {}
        for item in fields:
            offset, width = scope.slots.get(item.name, (0, 0))
            c_type = self.type(item.type, scope, width if tag and width else None)
            name = label(item.name.strip("."))
            rows.append(f"{{ {name}, {c_type}, {offset}, {int(item.returned)} }}")
            if item.type in (syntax.Named("length"), syntax.Named("transferred")):
                assert isinstance(item.type, syntax.Named)
                members.update(slot=scope.slot(item.name), role=f"ROLE_{item.type.name.upper()}")
        if rows:
            members.update(fields=self.out.define("field", rows), count=len(rows))
        return self.out.type("STRUCT", size, **members)

    def struct(self, struct: syntax.Struct, swaps: dict[str, str]) -> str:
        if struct.abi not in (None, self.abi.name):
            raise SpecError(f"{struct.c_type} is only for {struct.abi}")
        scope = Scope({}, swaps)
        for item in struct.fields:
            if item.name != "...":
                scope.slots[item.name] = (
                    self.values[f"offsetof({struct.c_type}, {item.member})"],
                    self.values[f"sizeof((({struct.c_type} *)0)->{item.member})"],
                )
        tag = KERNEL_TAGS.get(struct.c_type, struct.c_type.removeprefix("struct "))
        return self.record(struct.fields, self.values[f"sizeof({struct.c_type})"], scope, tag)

    def signature(self, name: str, abi: str | None, swaps: dict[str, str]) -> syntax.Call:
        if (name, abi) not in self.spec.calls:
            raise SpecError(f"there is no call named {name}")
        call = self.spec.calls[name, abi]
        swaps = {**call.swaps, **swaps}
        return self.signature(call.like, None, swaps) if call.like else replace(call, swaps=swaps)

    def arguments(self, call: syntax.Call) -> tuple[str, Scope]:
        """Arguments are laid out as words. One that is wider than a word takes two."""
        scope, offset = Scope({}, call.swaps), 0
        for item in call.fields:
            size = self.size(item.type, scope)
            scope.slots[item.name] = (offset, size)
            offset += max(size, self.abi.word)
        if offset > 6 * self.abi.word:
            raise SpecError(f"the arguments need more than six registers on {self.abi.name}")
        return self.record(call.fields, offset, scope, None), scope

    def type(self, node: syntax.Type, scope: Scope, size: int | None = None) -> str:
        """`size` is the header's, for a field of a struct. It is 0 for one of open length."""
        found = self.resolve(node, scope)
        if isinstance(found, syntax.Named):
            kind, style, _ = SCALARS[found.name]
            return self.out.type(kind, size or self.size(node, scope), style=f"STYLE_{style}")
        if isinstance(found, syntax.Constants):
            return self.named_number(found, size or self.size(node, scope))
        if isinstance(found, syntax.Struct):
            return self.struct(found, scope.swaps)
        if isinstance(found, syntax.Set):
            names = self.type(syntax.Named(found.enum), scope)
            return self.out.type("SET", found.size, target=names)
        if isinstance(found, syntax.Array):
            return self.out.type("ARRAY", size or 0, target=self.type(found.element, scope))
        if isinstance(found, syntax.Arguments):
            return self.arguments(self.signature(found.call, None, scope.swaps))[0]
        if isinstance(found, syntax.Pointer):
            return self.pointer(found, scope)
        return self.switch(found, scope, size)

    def syscall(self, name: str, abi: str | None) -> str:
        own = self.spec.calls[name, abi]
        try:
            call = self.signature(name, abi, {})
            arguments, scope = self.arguments(call)
            result = self.type(call.result, scope)
        except SpecError as error:
            raise SpecError(f"{own.where}: {error}") from None
        classes = " | ".join(f"CLASS_{word.upper()}" for word in own.classes) or "0"
        return f"{{ {label(name)}, {arguments}, {result}, {classes} }}"

    def table(self) -> str:
        """The initialiser of the ABI's struct syscall_table."""
        rows = {}
        for name, abi in self.spec.calls:
            number = self.values.get(f"__NR_{name}")
            overridden = abi is None and (name, self.abi.name) in self.spec.calls
            if number is not None and abi in (None, self.abi.name) and not overridden:
                if number in rows:
                    raise SpecError(f"{name} shares its number on {self.abi.name}")
                rows[number] = f"\n\t[{number}] = {self.syscall(name, abi)}"
        calls = self.out.define("syscall", [rows[number] for number in sorted(rows)])
        siginfo = self.type(syntax.Named("siginfo"), Scope())
        signal = self.type(syntax.Named("signal"), Scope())
        count = max(rows) + 1
        return f'{{ "{self.abi.name}", {self.abi.word}, {calls}, {count}, {siginfo}, {signal} }}'
