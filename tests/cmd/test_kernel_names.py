"""Names in kernel modules and BPF programs, from made-up recordings, and the cached kallsyms."""

import re
import struct

import pytest
from binaries import KERNEL, KERNEL_BASE, SAMPLE, names_in, recording_write, tool

MMAP, KSYMBOL = 1, 17
MODULE, PROGRAM = 0xFFFFFFFFC0100000, 0xFFFFFFFFC0200000
IDENTITY = "ab" * 20
UNKNOWN = "[unknown]"


def recording(sonde, *addresses):
    """The kernel, a module of 64 KB and a BPF program, with a sample at each address."""
    path = sonde.folder / "perf.data"
    recording_write(path, "[kernel.kallsyms]_text", [], IDENTITY)

    def record(kind, layout, *values):
        body = struct.pack(layout, *values)
        return struct.pack("IHH", kind, KERNEL, 8 + len(body)) + body

    file = bytearray(path.read_bytes())
    file += record(MMAP, "2i3Q32s", -1, 0, MODULE, 1 << 16, 0, b"/lib/modules/snd-pcm.ko.xz")
    file += record(KSYMBOL, "QI2H16s", PROGRAM, 64, 1, 0, b"bpf_prog_1_a")
    file += b"".join(record(SAMPLE, "Q2I", address, 1, 1) for address in addresses)
    struct.pack_into("Q", file, 48, len(file) - 248)
    path.write_bytes(file)


def kallsyms(text=KERNEL_BASE, module=MODULE, owner="snd_pcm"):
    return (
        f"{text:x} T _text\n{text + 64:x} T schedule\n{text + 128:x} T _etext\n"
        f"{module + 256:x} t pcm_write\t[{owner}]\n{module:x} t pcm_open\t[{owner}]\n"
    )


@pytest.mark.parametrize("source", ["option", "cache"])
@pytest.mark.parametrize(
    "listing, fits",
    [
        (kallsyms(), True),
        (kallsyms().replace("\n", "\r\n"), True),
        (kallsyms(text=KERNEL_BASE + (2 << 20)), False),
        (kallsyms(module=MODULE - 4096), False),
        (kallsyms(owner="other"), False),
    ],
    ids=["same", "crlf", "rebooted", "reloaded", "replaced"],
)
def test_module_is_named_only_where_it_was_loaded(sonde, source, listing, fits):
    recording(sonde, KERNEL_BASE + 70, MODULE + 8, MODULE + 300, PROGRAM + 8, PROGRAM + 64)
    cached = sonde.folder / f".debug/.build-id/ab/{IDENTITY[2:]}/kallsyms"
    path = cached if source == "cache" else sonde.folder / "kallsyms"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(listing)
    ran = sonde.run("script", "-F", "ip,sym", *["--kallsyms=kallsyms"] * (source == "option"))
    inside = ["pcm_open", "pcm_write"] if fits else [UNKNOWN] * 2
    assert names_in(ran.stdout) == ["schedule", *inside, "bpf_prog_1_a", UNKNOWN]
    assert ("where it was loaded" in ran.stderr) != fits


def test_unnamed_address_in_a_module_is_shown_as_perf_shows_it(sonde):
    recording(sonde, MODULE + 0x9010)
    (sonde.folder / "kallsyms").write_text(kallsyms())
    command = ["report", "--stdio", "-i", "perf.data", "--kallsyms=kallsyms", "--sort=dso,sym"]
    for text in sonde.run(*command).stdout, tool("perf", *command, cwd=sonde.folder):
        assert re.search(r"\[snd_pcm\] +\[k\] 0x0+9010\n", text), text
