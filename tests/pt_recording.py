"""
Writes a perf.data as `perf record -e intel_pt//u` would have, for paths that truly ran.

`python3 tests/pt_recording.py FOLDER [LAPS]` leaves long.data there, and prints how many
instructions it has.
"""

import os
import struct
import sys
from dataclasses import dataclass
from pathlib import Path

from pt_encoder import Encoder
from pt_path import path_of

COMM, MMAP2, AUX, ITRACE_START, SWITCH_CPU_WIDE = 3, 10, 11, 12, 15
ATTR, FINISHED_ROUND, AUXTRACE_INFO, AUXTRACE, TIME_CONV, FEATURE = 64, 68, 70, 71, 79, 80
USER, COMM_EXEC, SWITCH_OUT, TRUNCATED, PARTIAL = 2, 1 << 13, 1 << 13, 1, 4
FEATURE_EVENT_DESC, FEATURE_AUXTRACE = 12, 18
HOST_FEATURES = {3: os.uname().nodename, 4: os.uname().release, 6: "x86_64"}
IP_TID_TIME_IDENTIFIER, CPU = 7 | 1 << 16, 1 << 7
EXCLUDE_KERNEL_AND_HV, SAMPLE_ID_ALL, CONTEXT_SWITCH = 3 << 5, 1 << 18, 1 << 26
TRACKING = 1 << 8 | 1 << 9 | 1 << 13 | 1 << 23 | 1 << 24  # mmap, comm, task, mmap2, comm_exec
PMU, PT_BIT, TSC_BIT, NORETCOMP_BIT, BRANCH_BIT = 8, 1, 1 << 10, 1 << 11, 1 << 13
TRACE_ID, TRACKING_ID, ANY = 100, 200, 2**32 - 1

# The TSC runs at 2 GHz, and started a second after the clock of the records.
TIME_SHIFT, TIME_MULT, TIME_ZERO = 31, 1 << 30, 10**9
STEP_NS, KERNEL_NS = 10, 5000


def record(kind, body, misc=0):
    return struct.pack("IHH", kind, misc, 8 + len(body)) + body


def padded(data):
    return bytes(data) + bytes(-len(data) % 8)


def string(text):
    return padded(text.encode() + b"\0")


def counted(text):
    return struct.pack("I", len(string(text))) + string(text)


@dataclass
class Thread:
    comm: str
    pid: int
    tid: int
    steps: list
    done: int = 0


class Buffer(Encoder):
    """The AUX ring of a CPU or of a thread."""

    def __init__(self, index, cpu, tid, *arguments, **options):
        super().__init__(*arguments, **options)
        self.index, self.cpu, self.tid = index, cpu, tid
        self.drained = 0
        self.thread = None  # the last to run


class Recording:
    """The caller is the scheduler. `ran` has each (thread, step, nanoseconds) that was traced."""

    def __init__(self, cpus=0, snapshots=False, region=None, **encoding):
        """
        Without CPUs, each thread has a buffer. `region` is the range of addresses in the program
        that a filter covers. The other options are the Encoder's.
        """
        self.region = region or range(1 << 47)
        self.cpus, self.snapshots, self.encoding = cpus, snapshots, encoding
        self.now = 5 * 10**9
        self.buffers, self.mapped, self.named = {}, {}, set()
        self.records, self.ran = [], []

    def tsc(self):
        return 2 * (self.now - TIME_ZERO)

    def note(self, kind, body, thread, cpu, misc=0):
        self.now += KERNEL_NS
        event = TRACE_ID if kind in (AUX, ITRACE_START) else TRACKING_ID
        sample_id = struct.pack("2IQ", thread.pid, thread.tid, self.now)
        sample_id += struct.pack("Q", cpu) * bool(self.cpus) + struct.pack("Q", event)
        self.records.append(record(kind, body + sample_id, misc))
        self.now += KERNEL_NS

    def buffer_of(self, thread, cpu=0):
        owner = (cpu, ANY) if self.cpus else (ANY, thread.tid)
        if owner not in self.buffers:
            index = cpu if self.cpus else len(self.buffers)
            self.buffers[owner] = Buffer(index, *owner, self.tsc, **self.encoding)
        return self.buffers[owner]

    def switch_to(self, thread, cpu):
        buffer, ids = self.buffer_of(thread, cpu), struct.pack("2I", thread.pid, thread.tid)
        if thread.tid not in self.named:
            self.named.add(thread.tid)
            self.note(COMM, ids + string(thread.comm), thread, cpu)
        if not (last := buffer.thread):
            self.note(ITRACE_START, ids, thread, cpu)
        elif last is not thread:
            self.note(SWITCH_CPU_WIDE, ids, last, cpu, SWITCH_OUT)
            self.note(SWITCH_CPU_WIDE, struct.pack("2I", last.pid, last.tid), thread, cpu)
            buffer.returns.clear()
        buffer.thread = thread
        return buffer

    def map(self, thread, cpu, mappings):
        for each in mappings:
            if each not in self.mapped.get(thread.pid, ()):
                place = (each.start, each.end - each.start, each.offset)
                body = struct.pack("2I3Q24x2I", thread.pid, thread.tid, *place, 5, 2)
                self.note(MMAP2, body + string(each.path), thread, cpu, USER)
        self.mapped[thread.pid] = mappings

    def run(self, thread, count=None, cpu=0, is_preempted=True):
        """The thread's next steps, or all that are left."""
        buffer = self.switch_to(thread, cpu)
        steps = thread.steps
        for step in steps[thread.done :][:count]:
            if step.ip not in self.region:
                thread.done += 1
                continue
            if not buffer.is_on:
                self.now += KERNEL_NS
                self.map(thread, cpu, step.mappings)
            thread.done += 1
            self.ran.append((thread, step, self.now))
            if step.to and step.to not in self.region:
                buffer.leave_region(step)
            else:
                buffer.step(step, steps[thread.done % len(steps)])
            self.now += STEP_NS
        if is_preempted and thread.done < len(steps):
            buffer.interrupt(steps[thread.done].ip)
        return self

    def overflow(self, thread, count, cpu=0):
        """The CPU cannot write the packets of so many steps."""
        thread.done += count
        self.now += count * STEP_NS
        self.buffer_of(thread, cpu).overflow(thread.steps[thread.done].ip)

    def lose(self, thread, count, cpu=0, flags=TRUNCATED):
        """The ring is full for so many steps."""
        buffer = self.buffer_of(thread, cpu)
        buffer.flush()
        self.drain(flags=flags)
        thread.done += count
        self.now += count * STEP_NS
        buffer.is_on = False
        buffer.sync()

    def yield_to_kvm(self, thread, count, cpu=0):
        self.lose(thread, count, cpu, PARTIAL)

    def copy(self, buffer, start, end):
        data = padded(buffer.data[start:end])
        body = struct.pack(
            "3Q4I", len(data), start, self.tsc(), buffer.index, buffer.tid, buffer.cpu, 0
        )
        self.records.append(record(AUXTRACE, body) + data)

    def drain(self, packets=None, flags=0):
        """One round, with a new record after so many packets. Only the file has padding."""
        for buffer in self.buffers.values():
            buffer.flush()
            start, end = buffer.drained, len(buffer.data)
            if start == end:
                continue
            self.note(AUX, struct.pack("3Q", start, end - start, flags), buffer.thread, buffer.cpu)
            cuts = buffer.starts[packets::packets] if packets else []
            for piece in zip([start, *cuts], [*cuts, end]):
                self.copy(buffer, *piece)
            buffer.drained, buffer.starts = end, []
        self.records.append(record(FINISHED_ROUND, b""))
        return self

    def snapshot(self, size):
        """Copies the last bytes of each buffer."""
        self.now += KERNEL_NS
        for buffer in self.buffers.values():
            buffer.data += bytes(-len(buffer.data) % 8)
            self.copy(buffer, max(len(buffer.data) - size, 0), len(buffer.data))
        self.records.append(record(FINISHED_ROUND, b""))

    def events(self):
        """The name, attr and id of each."""

        def attr(kind, config, flags):
            sample_type = IP_TID_TIME_IDENTIFIER | CPU * bool(self.cpus)
            flags |= EXCLUDE_KERNEL_AND_HV | SAMPLE_ID_ALL
            return struct.pack("2I5Q80x", kind, 128, config, 1, sample_type, 4, flags)

        config = PT_BIT | TSC_BIT | BRANCH_BIT
        config |= NORETCOMP_BIT * (not self.encoding.get("compresses_returns", True))
        tracking = TRACKING | CONTEXT_SWITCH * bool(self.cpus)
        return [
            ("intel_pt//u", attr(PMU, config, 0), struct.pack("Q", TRACE_ID)),
            ("dummy:u", attr(1, 9, tracking), struct.pack("Q", TRACKING_ID)),
        ]

    def features(self):
        events = [attr + struct.pack("I", 1) + counted(name) + i for name, attr, i in self.events()]
        sections = {bit: counted(text) for bit, text in HOST_FEATURES.items()}
        sections[FEATURE_EVENT_DESC] = struct.pack("2I", len(events), 128) + b"".join(events)
        return sections

    def filters(self):
        if not self.region.start:
            return ""
        (program, *_), *_ = self.mapped.values()
        offset = self.region.start - program.start + program.offset
        return f"filter {offset:#x}/{len(self.region):#x}@{program.path}"

    def opening(self):
        clock = (TIME_SHIFT, TIME_MULT, TIME_ZERO)
        modes = (3 * bool(self.cpus), self.snapshots, bool(self.cpus))
        mtc_and_cyc = (0x200, 0x3C000, 0, 0, 2)
        info = (1, PMU, *clock, 1, TSC_BIT, NORETCOMP_BIT, *modes, *mtc_and_cyc, 20)
        filters = self.filters()
        body = struct.pack(f"{len(info) + 1}Q", *info, len(filters))
        body += string(filters) if filters else b""
        return record(TIME_CONV, struct.pack("3Q", *clock)) + record(AUXTRACE_INFO, body)

    def as_pipe(self):
        attrs = b"".join(record(ATTR, attr + event) for _, attr, event in self.events())
        features = b"".join(
            record(FEATURE, padded(struct.pack("Q", bit) + section))
            for bit, section in self.features().items()
        )
        header = struct.pack("8sQ", b"PERFILE2", 16)
        return header + attrs + features + self.opening() + b"".join(self.records)

    def as_file(self):
        events = self.events()
        ids = b"".join(event for *_, event in events)
        attrs = b"".join(
            attr + struct.pack("2Q", 104 + 8 * i, 8) for i, (_, attr, _) in enumerate(events)
        )
        start = 104 + len(ids) + len(attrs)
        data, index = bytearray(self.opening()), []
        for each in self.records:
            if each[0] == AUXTRACE:
                index.append(struct.pack("2Q", start + len(data), 48))
            data += each
        features = self.features()
        features[FEATURE_AUXTRACE] = struct.pack("Q", len(index)) + b"".join(index)
        table, at = b"", start + len(data) + 16 * len(features)
        for section in features.values():
            table += struct.pack("2Q", at, len(section))
            at += len(section)
        sections = (104 + len(ids), len(attrs), start, len(data), 0, 0)
        bits = sum(1 << bit for bit in features)
        header = struct.pack("8s9Q24x", b"PERFILE2", 104, 144, *sections, bits)
        return header + ids + attrs + data + table + b"".join(features.values())


def repeated(steps, laps):
    """Encodes the path once, and copies its packets, with a sync point before each lap."""
    recording, thread = Recording(sync_bytes=1 << 30), Thread("paths", 100, 100, steps)
    buffer = recording.run(thread, 0).buffer_of(thread)
    recording.map(thread, 0, steps[0].mappings)
    buffer.sync()
    buffer.add_time = lambda: None
    start = len(buffer.data)
    recording.run(thread)
    del buffer.add_time
    lap = buffer.data[start:]
    for done in range(1, laps):
        buffer.sync()
        buffer.data += lap
        recording.now += len(steps) * STEP_NS
        if done % 256 == 0:
            recording.drain()
    return recording.drain()


def interleaved(threads, cpus, turn=137, **options):
    """The threads take turns, and move from CPU to CPU. Each turn of them all is a round."""
    recording, turns = Recording(cpus, **options), 0
    while waiting := [thread for thread in threads if thread.done < len(thread.steps)]:
        for thread in waiting:
            recording.run(thread, turn, cpu=turns // 3 % max(cpus, 1))
            turns += 1
        recording.drain()
    return recording


def main(folder, laps=1000):
    folder = Path(folder).resolve()
    folder.mkdir(exist_ok=True)
    lap = path_of(folder, "lap")
    (folder / "long.data").write_bytes(repeated(lap, int(laps)).as_file())
    print(len(lap) * int(laps))


if __name__ == "__main__":
    main(*sys.argv[1:])
