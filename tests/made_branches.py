"""Made-up recordings of branches and accesses, in a program of many small functions."""

import struct

from binaries import BASE, CONTEXT_USER, MMAP2, SAMPLE, USER
from binaries import addresses_by_name, compile_to, file_offsets
from pt_recording import record, string

IP_AND_TID, CALLCHAIN, BRANCH_STACK = 3, 1 << 5, 1 << 11
ANY, CALL_STACK, HW_INDEX = 1 << 3, 1 << 11, 1 << 17
FUNCTIONS = 100


class Program:
    """`starts[n]` is where the function fn is mapped. Each is 32 bytes long."""

    def __init__(self, folder):
        names = [f"f{n}" for n in range(FUNCTIONS)]
        source = "".join(f".type {n},%function\n{n}: .skip 32\n.size {n},32\n" for n in names)
        self.path = compile_to(folder / "app", source, "-shared", "-nostdlib", language="assembler")
        linked = addresses_by_name(self.path)
        self.starts = [BASE + at for at in file_offsets(self.path, [linked[n] for n in names])]

    def recording(self, sample_type, branch_type, samples):
        """Each sample is its ip, its tid, and the words after those."""
        types = (IP_AND_TID | sample_type, branch_type)
        attr = struct.pack("2I3Q40xQ64x", 4, 128, 0, 1, *types)
        mapping = struct.pack("2I3Q24x2I", 1, 1, BASE, 1 << 20, 0, 5, 2) + string(str(self.path))
        records = [record(MMAP2, mapping, USER)]
        for ip, tid, words in samples:
            records.append(
                record(SAMPLE, struct.pack(f"Q2I{len(words)}Q", ip, 1, tid, *words), USER)
            )
        data = b"".join(records)
        return struct.pack("8s6Q48x", b"PERFILE2", 104, 144, 104, 144, 248, len(data)) + attr + data


def callchain(*addresses):
    return [1 + len(addresses), CONTEXT_USER, *addresses]


def branch_stack(branches, index=None):
    """Each is its source, its target and its flags."""
    return [len(branches), *[index] * (index is not None), *(w for each in branches for w in each)]
