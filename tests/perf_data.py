"""Finds the records in a perf.data file, for tests that damage or compare them."""

import os
import struct

SAMPLE = 9


def data_section(data):
    """Its place and size."""
    return struct.unpack_from("QQ", data, 40)


def records(data):
    """The place, type and size of each."""
    at, size = data_section(data)
    end = at + size
    while at < end:
        kind, _, size = struct.unpack_from("IHH", data, at)
        yield at, kind, size
        at += size


def samples(data):
    """The place and size of each."""
    return [(at, size) for at, kind, size in records(data) if kind == SAMPLE]


def cut_amid_samples(path):
    """Returns how many are left.

    No fixed place will do: perf begins with a record for each BPF program on the machine.
    """
    found = samples(path.read_bytes())
    kept = len(found) // 2
    assert kept
    at, size = found[kept]
    os.truncate(path, at + size // 2)
    return kept
