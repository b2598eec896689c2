"""What a CPU would write for a path, by libipt's encoder and the rules of Intel's manual."""

import ctypes
import struct
from collections import deque
from functools import cache

# enum pt_packet_type
PSB, PSBEND, FUP, TIP, TIP_PGE, TIP_PGD, TNT_8, TNT_64, MODE = range(3, 12)
CBR, TSC, OVF = 14, 15, 20
# enum pt_ip_compression
SUPPRESSED, UPDATE_16, UPDATE_32, SEXT_48 = range(4)
MODE_64_BIT, MODE_TSX = struct.pack("2I", 0, 1), 0x20


class Libipt:
    def __init__(self):
        self.library = ctypes.CDLL("libipt.so.2")
        self.room = ctypes.create_string_buffer(16)
        start = ctypes.addressof(self.room)
        config = struct.pack("3Q", 24, start, start + len(self.room))
        self.library.pt_alloc_encoder.restype = ctypes.c_void_p
        self.encoder = ctypes.c_void_p(self.library.pt_alloc_encoder(config))

    def encode(self, kind, payload):
        self.library.pt_enc_sync_set(self.encoder, ctypes.c_uint64(0))
        size = self.library.pt_enc_next(self.encoder, struct.pack("I4x32s", kind, payload))
        assert size > 0, f"libipt refuses packet {kind}: {size}"
        return self.room.raw[:size]


libipt = cache(Libipt)


@cache
def packet(kind, payload=b""):
    return libipt().encode(kind, payload)


class Encoder:
    """One CPU's trace of user space. `clock` gives its TSC."""

    def __init__(self, clock, sync_bytes=2048, compresses_returns=True, long_tnt=False):
        self.clock, self.sync_bytes, self.long_tnt = clock, sync_bytes, long_tnt
        self.data = bytearray()
        self.is_on = False
        self.last_ip = 0
        self.outcomes = []  # of conditional branches, not yet written
        self.returns = deque(maxlen=64 * compresses_returns)
        self.starts = []  # the offsets of most packets
        self.steps = 0
        self.syncs = []  # of each PSB, the offset and how many steps came before

    def flush(self):
        if self.outcomes:
            count, bits = len(self.outcomes), int("".join(self.outcomes), 2)
            self.data += packet(TNT_64 if count > 6 else TNT_8, struct.pack("BQ", count, bits))
            self.outcomes = []

    def add(self, kind, payload=b""):
        self.flush()
        self.starts.append(len(self.data))
        self.data += packet(kind, payload)

    def add_outcome(self, is_taken):
        self.outcomes.append("01"[is_taken])
        if len(self.outcomes) == (47 if self.long_tnt else 6):
            self.flush()

    def add_ip(self, kind, ip):
        changed = ip ^ self.last_ip
        how = SEXT_48 if changed >> 32 else UPDATE_32 if changed >> 16 else UPDATE_16
        self.add(kind, struct.pack("IQ", how if ip else SUPPRESSED, ip))
        self.last_ip = ip or self.last_ip

    def add_time(self):
        self.add(TSC, struct.pack("Q", self.clock()))

    def sync(self, ip=None):
        self.flush()
        self.syncs.append((len(self.data), self.steps))
        self.last_ip = 0
        self.returns.clear()
        self.add(PSB)
        self.add_time()
        self.add(CBR, bytes([20]))
        self.add(MODE, MODE_64_BIT)
        if self.is_on:
            self.add_ip(FUP, ip)
        self.add(PSBEND)

    def enter(self, ip):
        """Comes back from the kernel."""
        if self.syncs:
            self.add_time()
        else:
            self.sync()
        self.add(MODE, MODE_64_BIT)
        self.add_ip(TIP_PGE, ip)
        self.is_on = True

    def leave(self, to=0):
        self.add_ip(TIP_PGD, to)
        self.is_on = False

    def interrupt(self, ip):
        """Enters the kernel before the instruction at `ip` runs."""
        if self.is_on:
            self.add_ip(FUP, ip)
            self.leave()

    def transaction(self, ip, is_inside):
        self.add(MODE, struct.pack("2I", MODE_TSX, is_inside))
        self.add_ip(FUP, ip)

    def leave_region(self, step):
        """By this branch, out of what an address filter covers."""
        if not self.is_on:
            self.enter(step.ip)
        self.steps += 1
        self.returns.clear()
        self.leave(step.to)

    def overflow(self, ip):
        """The trace goes on at `ip`."""
        self.add(OVF)
        self.last_ip = 0
        self.returns.clear()
        self.add_time()
        self.add_ip(FUP, ip)
        self.is_on = True

    def step(self, step, following):
        if not self.is_on:
            self.enter(step.ip)
        self.steps += 1
        if step.kind.startswith("call"):
            self.returns.append(following.callers[0])
        if step.kind == "jcc":
            self.add_outcome(step.is_taken)
        elif step.kind == "syscall":
            self.leave()
        elif step.kind == "return" and self.returns and self.returns.pop() == step.to:
            self.add_outcome(True)
        elif step.kind in ("return", "call *", "jmp *"):
            if step.kind == "return":
                self.returns.clear()  # a CPU may always decline to compress
            self.add_ip(TIP, step.to)
        else:
            return
        if len(self.data) - self.syncs[-1][0] >= self.sync_bytes:
            self.sync(step.to)
