"""Builds binaries, and asks for the names of any places in them through a made-up recording."""

import re
import struct
import subprocess

from harness import needs

BASE, KERNEL_BASE = 0x10000000, 0xFFFFFFFF9A000000
MMAP2, SAMPLE = 10, 9
KERNEL, USER, HAS_BUILD_ID = 1, 2, 1 << 14
IP_AND_TID, CALLCHAIN = 3, 1 << 5
CONTEXT_USER = 2**64 - 512


def tool(*command, **options):
    needs(command[0])
    ran = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


def compile_to(path, source, *options, compiler="gcc", language="c"):
    path.parent.mkdir(parents=True, exist_ok=True)
    tool(compiler, "-O1", "-x", language, "-", "-x", "none", *options, "-o", path, input=source)
    return path


def build_id(path):
    return re.search(r"Build ID: (\w+)", tool("readelf", "-n", path))[1]


def addresses_by_name(path):
    return {name: int(at, 16) for at, name in re.findall(r"(\w+) \w (\S+)\n", tool("nm", path))}


def code_sections(path):
    found = re.findall(r"\] (\S+) +PROGBITS +(\w+) \w+ (\w+) \w+ +AX", tool("readelf", "-SW", path))
    return {name: range(int(at, 16), int(at, 16) + int(size, 16)) for name, at, size in found}


def file_offsets(path, addresses):
    found = re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+)", tool("readelf", "-lW", path))
    segments = [[int(number, 16) for number in segment] for segment in found]
    return [
        next(address - start + at for at, start, size in segments if 0 <= address - start < size)
        for address in addresses
    ]


def recording_write(file, mapped, offsets, identity="", stacks=False):
    """One mapping of the whole of `mapped`, and a sample at each offset."""
    name = str(mapped).encode()
    mode, start = (KERNEL, KERNEL_BASE) if name.startswith(b"[kernel") else (USER, BASE)

    def record(kind, flags, body):
        return struct.pack("IHH", kind, mode | flags, 8 + len(body)) + body

    def sample(address):
        stack = struct.pack("3Q", 2, CONTEXT_USER, address) if stacks else b""
        return record(SAMPLE, 0, struct.pack("Q2I", address, 1, 1) + stack)

    mapping = struct.pack("2I3Q", 1, 1, start, 1 << 28, start if mode == KERNEL else 0)
    mapping += struct.pack("B3x20s2I", len(identity) // 2, bytes.fromhex(identity), 5, 2)
    data = record(MMAP2, HAS_BUILD_ID * bool(identity), mapping + name + bytes(8 - len(name) % 8))
    data += b"".join(sample(start + offset) for offset in offsets)
    attr = struct.pack("2I3Q", 1, 128, 0, 1, IP_AND_TID | CALLCHAIN * stacks).ljust(144, b"\0")
    header = struct.pack("8s6Q48x", b"PERFILE2", 104, 144, 104, 144, 248, len(data))
    file.write_bytes(header + attr + data)


def names_in(text):
    return [line.split(None, 1)[1] for line in text.splitlines()]


def names_at(sonde, path, addresses):
    """Leaves the recording in perf.data."""
    recording_write(sonde.folder / "perf.data", path, file_offsets(path, addresses))
    ran = sonde.run("script", "--symfs", "/", "-F", "ip,sym")
    assert ran.returncode == 0, ran.stderr
    return names_in(ran.stdout)
