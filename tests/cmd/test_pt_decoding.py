"""Intel PT's decoding, against the path that a program truly took, and against perf."""

import fcntl
import random
import re
import shutil
from collections import Counter
from ctypes.util import find_library
from dataclasses import replace
from itertools import groupby

import pytest
from binaries import compile_to, tool
from exports import READERS, export, exported, load
from harness import needs
from pt_path import path_of
from pt_recording import Recording, Thread, interleaved, repeated
from recording import perf
from reports import rows

pytestmark = pytest.mark.x86

PLUGINS = {
    "libsum.so": "int entry(int n) { volatile int sum = 0; while (n--) sum += n; return sum; }",
    "libsquares.so": "static __attribute__((noinline)) int square(int n) { return n * n; }"
    "int entry(int n) { return n & 1 ? square(n) + square(n + 1) : 0; }",
}


class Paths:
    """`other` is the tour too, but has other code at the same addresses."""

    def __init__(self, folder):
        self.folder = folder
        self.tour = path_of(folder, "tour")
        self.other = path_of(folder, "tour", name="other", options=["-O1"])
        self.leaps = path_of(folder, "leaps")
        for name, source in PLUGINS.items():
            if not (folder / name).exists():
                compile_to(folder / name, source, "-shared", "-fPIC")
        self.plugins = path_of(folder, "plugins", *(folder / name for name in PLUGINS))

    def thread(self, name="tour"):
        tid = 200 if name == "other" else 100
        return Thread("other" if name == "other" else "paths", tid, tid, getattr(self, name))

    def alone(self, name="tour", packets=None, **encoding):
        return Recording(**encoding).run(self.thread(name)).drain(packets)

    def together(self, cpus):
        sibling = replace(self.thread("leaps"), tid=101)
        return interleaved([self.thread(), self.thread("other"), sibling], cpus, sync_bytes=256)

    def filtered(self, first, last):
        """From one function of the program to another."""
        inside = [at for at, name in symbols_of(self).items() if name in (first, last)]
        return self.alone(region=range(min(inside), max(inside) + 1))

    def in_snapshots(self, size):
        recording, thread = Recording(snapshots=True, sync_bytes=64), self.thread()
        while thread.done < len(thread.steps):
            recording.run(thread, 400).snapshot(size)
        return recording

    def with_gap(self, cause, cpus=0):
        """The steps before it end with a branch that has a packet, which vouches for them all."""
        recording, thread = Recording(cpus), self.thread()
        count = next(i for i in range(500, 600) if self.tour[i - 1].kind == "jcc")
        recording.run(thread, count, is_preempted=False)
        getattr(recording, cause)(thread, 300)
        return recording.run(thread).drain(), count


@pytest.fixture(scope="session")
def paths(tmp_path_factory, request):
    """All workers share the programs."""
    needs("gcc")
    if not find_library("ipt"):
        pytest.skip("libipt is not installed")
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if hasattr(request.config, "workerinput") else base) / "pt-paths"
    folder.mkdir(exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        return Paths(folder)


SCENES = {
    "one thread": lambda paths: paths.alone(),
    "many sync points": lambda paths: paths.alone(sync_bytes=40),
    "no compressed returns": lambda paths: paths.alone(compresses_returns=False, long_tnt=True),
    "many records": lambda paths: paths.alone(packets=3),
    "per thread": lambda paths: paths.together(cpus=0),
    "per CPU": lambda paths: paths.together(cpus=2),
    "plugins": lambda paths: paths.alone("plugins"),
    "a filter": lambda paths: paths.filtered("by_tail", "dispatch"),
    "overlapping snapshots": lambda paths: paths.in_snapshots(1024),
}


def save(sonde, recording):
    (sonde.folder / "perf.data").write_bytes(recording.as_file())
    return recording


def script(sonde, *arguments, **options):
    ran = sonde.run("script", *arguments, **options)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


def words_of(text):
    return [line.split() for line in text.splitlines()]


def instructions_of(recording):
    return [[str(thread.tid), f"{step.ip:x}"] for thread, step, _ in recording.ran]


def symbols_of(paths):
    """The function of each address in the program."""
    found = re.findall(r"(\w+) (\w+) [tT] (\S+)", tool("nm", "-S", paths.folder / "paths"))
    return {int(at, 16) + i: name for at, size, name in found for i in range(int(size, 16))}


EVERY_INSTRUCTION = ("--itrace=i1ie", "-F", "tid,ip")


@pytest.mark.parametrize("scene", SCENES)
def test_every_instruction_that_ran(sonde, paths, scene):
    recording = save(sonde, SCENES[scene](paths))
    truth = instructions_of(recording)
    assert words_of(perf(sonde, "script", *EVERY_INSTRUCTION)) == truth, "the writer is wrong"
    ran = sonde.run("script", *EVERY_INSTRUCTION)
    assert (ran.returncode, ran.stderr) == (0, "")
    assert words_of(ran.stdout) == truth

    (sonde.folder / "pipe").write_bytes(recording.as_pipe())
    piped = script(sonde, "-i", "-", *EVERY_INSTRUCTION, stdin=sonde.spawn("cat", "pipe").stdout)
    assert words_of(piped) == truth


def test_the_scenes_have_other_code_at_the_same_addresses(paths):
    for steps in (paths.tour + paths.other, paths.plugins):
        codes = {(step.ip, step.code) for step in steps}
        assert len({ip for ip, _ in codes}) < len(codes)


def test_each_instruction_is_in_the_binary_that_was_mapped_then(sonde, paths):
    save(sonde, paths.alone("plugins"))
    shown = words_of(script(sonde, "--itrace=i1i", "-F", "ip,dso"))
    assert shown == [[f"{step.ip:x}", f"({step.binary})"] for step in paths.plugins]


def test_random_schedules_and_encodings(sonde, paths):
    for seed in range(6):
        chance = random.Random(seed)
        recording = Recording(
            cpus := chance.choice([0, 1, 3]),
            sync_bytes=chance.randrange(40, 400),
            long_tnt=chance.random() < 0.5,
        )
        threads = [paths.thread(), paths.thread("other")]
        for _ in range(40):
            count = chance.choice([1, 2, 30, 100])
            recording.run(chance.choice(threads), count, chance.randrange(cpus or 1))
            if chance.random() < 0.2:
                recording.drain(chance.randrange(1, 9))
        save(sonde, recording.drain())
        assert words_of(script(sonde, *EVERY_INSTRUCTION)) == instructions_of(recording), seed


def true_branches(steps):
    branches, is_on = [], False
    for step in steps:
        if not is_on:
            branches.append(("tr strt", 0, step.ip))
        if step.is_taken:
            kind = "tr end syscall" if step.kind == "syscall" else step.kind.removesuffix(" *")
            branches.append((kind, step.ip, step.to))
        is_on = step.kind != "syscall"
    return branches


@pytest.mark.parametrize(
    "letters, kinds",
    [("b", ""), ("c", "call|tr end"), ("r", "return|tr strt"), ("cr", "call|return|tr")],
)
def test_every_branch(sonde, paths, letters, kinds):
    save(sonde, paths.alone(sync_bytes=256))
    shown = words_of(script(sonde, f"--itrace={letters}", "-F", "flags,ip,addr"))
    assert [(" ".join(flags), int(ip, 16), int(to, 16)) for *flags, ip, _, to in shown] == [
        branch for branch in true_branches(paths.tour) if re.match(kinds, branch[0])
    ]


@pytest.mark.parametrize("period", [1, 7, 1000])
def test_a_period_of_instructions(sonde, paths, period):
    save(sonde, paths.alone(sync_bytes=256))
    shown = words_of(script(sonde, f"--itrace=i{period}i", "-F", "period,ip"))
    assert shown == [[str(period), f"{step.ip:x}"] for step in paths.tour[period - 1 :: period]]


def test_a_period_of_time_counts_the_instructions_between_samples(sonde, paths):
    save(sonde, paths.alone(sync_bytes=64))
    shown, done = words_of(script(sonde, "--itrace=i2us", "-F", "period,ip")), 0
    for period, ip in shown:
        done += int(period)
        assert int(ip, 16) == paths.tour[done - 1].ip
    assert 8 <= len(shown) <= 40  # the tour takes some 50 microseconds


def test_times_are_those_of_the_packets_before(sonde, paths):
    recording = save(sonde, paths.together(cpus=2))
    shown = script(sonde, "--itrace=i1i", "--ns", "-F", "time").replace(".", "").split()
    for time, (_, _, truth) in zip(shown, recording.ran, strict=True):
        assert 0 <= truth - int(time[:-1]) < 1400  # a turn


@pytest.mark.parametrize("scene", ["many sync points", "per CPU"])
def test_stacks_are_the_true_ones(sonde, paths, scene):
    """A branch has taken effect in its own sample, as in perf, so those are left out."""
    recording = save(sonde, SCENES[scene](paths))
    stacks = script(sonde, "--itrace=i1ig128", "--no-inline", "-F", "tid,ip").split("\n\n")[:-1]
    for stack, (thread, step, _) in zip(stacks, recording.ran, strict=True):
        if not step.kind and thread.tid != 101:  # which leaps, unknown to any trace
            # Addresses are shown as offsets in files, which keep their places in a page.
            shown = [int(word, 16) % 4096 for word in stack.split()[1:]]
            assert shown == [address % 4096 for address in (step.ip, *step.callers)]


def test_the_last_branches(sonde, paths):
    save(sonde, paths.alone(sync_bytes=256))
    lines = script(sonde, "--itrace=i50il8", "-F", "ip,brstack").splitlines()
    assert len(lines) == len(paths.tour) // 50
    for count, line in zip(range(50, 1500, 50), lines):
        shown = [(int(a, 16), int(b, 16)) for a, b in re.findall(r"(\w+)/(0x\w+|0)/", line)]
        before = true_branches(paths.tour[: count - 1])
        assert shown == [branch[1:] for branch in reversed(before[-8:])]


def test_transactions(sonde, paths):
    """Few CPUs have them, so a stretch without branches is said to have been one."""
    steps, recording, thread = paths.tour, Recording(), paths.thread()
    first = next(i for i in range(50, 500) if not any(step.kind for step in steps[i : i + 4]))
    for count, is_inside in ((first, True), (2, False)):
        recording.run(thread, count, is_preempted=False)
        recording.buffer_of(thread).transaction(steps[thread.done].ip, is_inside)
    save(sonde, recording.run(thread).drain())
    assert words_of(script(sonde, *EVERY_INSTRUCTION)) == instructions_of(recording)
    options = ("--itrace=x", "-F", "ip")
    shown = words_of(script(sonde, *options))
    assert shown == words_of(perf(sonde, "script", *options))
    assert [int(ip, 16) for (ip,) in shown] == [steps[first].ip, steps[first + 2].ip]


@pytest.mark.parametrize(
    "options",
    [
        "--itrace=be",
        "--itrace=be --ns -F +flags",
        "--itrace=i13i",
        "--itrace=i101ig --no-inline",
        "--itrace=i101il4 -F ip,brstack",
        "--itrace=qi -F tid,ip",
        "--itrace=i1i -F ip,insn,insnlen",
        "--call-trace",
        "--call-ret-trace",
    ],
)
@pytest.mark.perf_6_1
def test_the_text_is_perfs(sonde, paths, options):
    """
    It stops short of libc, among whose aliases the two may choose. No thread changes its CPU, since
    perf then forgets its stack.
    """
    threads = [paths.thread(), paths.thread("other")]
    recording = Recording(cpus=1, sync_bytes=256)
    for turn in range(14):
        recording.run(threads[turn % 2], 137)
    save(sonde, recording.drain())
    theirs = re.sub(r".* (psb offs|cbr): .*\n", "", perf(sonde, "script", *options.split()))
    ours = script(sonde, *options.split())
    if options == "--call-ret-trace":
        ours = re.sub(r" +\)\t", ")\t", ours)  # perf lines up only those of --call-trace
    assert ours.splitlines() == theirs.splitlines()


def around_gaps(sonde):
    """The stretches of instructions, and the lines between them."""
    lines = words_of(script(sonde, *EVERY_INSTRUCTION))
    groups = [list(group) for _, group in groupby(lines, lambda words: len(words) == 2)]
    return groups[::2], [" ".join(words) for group in groups[1::2] for words in group]


@pytest.mark.parametrize("cpus", [0, 1])
@pytest.mark.parametrize("cause, code", [("overflow", 7), ("lose", 8), ("yield_to_kvm", 8)])
def test_a_gap_is_shown_where_it_was(sonde, paths, cause, code, cpus):
    recording, count = paths.with_gap(cause, cpus)
    truth = instructions_of(save(sonde, recording))
    stretches, gaps = around_gaps(sonde)
    assert stretches == [truth[:count], truth[count:]]
    assert len(gaps) == 1 and f"code {code}:" in gaps[0]
    assert "gap" in sonde.run("report", "--stdio").stderr


def test_snapshots_that_do_not_meet(sonde, paths):
    recording = save(sonde, paths.in_snapshots(256))
    truth, (buffer,) = instructions_of(recording), recording.buffers.values()
    stretches, gaps = around_gaps(sonde)
    starts = [0] + [steps for _, steps in buffer.syncs]
    assert len(gaps) == len(stretches) - 1 > 0
    for stretch in stretches:
        ends = (
            start + len(stretch) for start in starts if truth[start:][: len(stretch)] == stretch
        )
        assert any(end % 400 == 0 or end == len(truth) for end in ends)


def test_decoding_resumes_after_missing_code(sonde, paths):
    """The library of the first stretch is gone."""
    copies = [shutil.copy(paths.folder / name, sonde.folder) for name in PLUGINS]
    steps = path_of(paths.folder, "plugins", *copies)
    truth = instructions_of(save(sonde, Recording().run(Thread("paths", 1, 1, steps)).drain()))
    (sonde.folder / "libsum.so").unlink()
    entry = next(i for i, step in enumerate(steps) if step.binary == copies[0])
    second = 1 + next(i for i, step in enumerate(steps) if step.kind == "syscall")
    (before, after), (gap,) = around_gaps(sonde)
    assert before == truth[:entry]
    assert f"ip {steps[entry].ip:#x} code 5:" in gap
    assert after == truth[-len(after) :] and len(after) >= len(truth) - second


def test_decoding_resumes_after_damage(sonde, paths):
    for seed in range(12):
        chance, recording = random.Random(seed), Recording(sync_bytes=256).run(paths.thread())
        (buffer,) = recording.buffers.values()
        last_sync, steps = buffer.syncs[-1]
        for _ in range(8):
            buffer.data[chance.randrange(40, last_sync - 32)] = chance.randrange(256)
        truth = instructions_of(save(sonde, recording.drain()))[steps:]
        assert words_of(script(sonde, *EVERY_INSTRUCTION))[-len(truth) :] == truth, seed


def test_report_counts_the_instructions_of_each_function(sonde, paths):
    save(sonde, repeated(paths.tour, 5))
    names = symbols_of(paths)
    truth = Counter(names[step.ip] for step in paths.tour * 5 if step.ip in names)
    found = rows(sonde, "--itrace=i1i", "--sort", "sym")
    shown = {row["symbol"]: row["events"][0]["period"] for row in found}
    assert {name: shown[name] for name in truth} == truth
    assert sum(row["events"][0]["period"] for row in found) == 5 * len(paths.tour)


@pytest.mark.parametrize("format", READERS)
def test_every_export_takes_itrace(sonde, paths, format):
    save(sonde, paths.alone())
    stacks = exported(sonde, format, "--itrace=i1ig", "--stitch-lbr")
    names = symbols_of(paths)
    truth = sum(names.get(step.ip) == "collatz" for step in paths.tour)
    assert stacks[("paths", "main", "tour", "dispatch", "collatz")] > 0
    assert sum(count for stack, count in stacks.items() if stack[-1] == "collatz") == truth
    assert sum(stacks.values()) == len(paths.tour)


def spans_of(sonde, *arguments):
    """By thread, the stack that each span or gap starts. They must nest, in time order."""
    stacks, paths, times = {}, {}, {}
    for event in load(export(sonde, "timeline", *arguments)[0])["traceEvents"]:
        if event["ph"] in "BEi":
            path = paths.setdefault(tid := event["tid"], [])
            assert event["ts"] >= times.get(tid, 0)
            times[tid] = event["ts"]
            if event["ph"] == "E":
                assert path.pop() == event["name"]
                continue
            stacks.setdefault(tid, []).append((*path, event["name"]))
            path += [event["name"]] * (event["ph"] == "B")
    assert not any(paths.values())
    return stacks


def true_spans(steps, names):
    """Those of the program's functions. Each stack is from the true return addresses."""
    spans = [("main",)]
    for last, step in zip(steps, steps[1:]):
        name = names.get(step.ip)
        is_entered = last.kind.startswith("call") or names.get(last.ip) != name
        if name and names.get(step.ip - 1) != name and is_entered:
            callers = [names[to - 1] for to in step.callers[::-1] if to - 1 in names]
            spans.append((*callers, name))
    return spans


def own_spans(stacks, names):
    own = set(names.values())
    return [tuple(name for name in stack if name in own) for stack in stacks if stack[-1] in own]


@pytest.mark.parametrize("cpus", [0, 2])
def test_spans_are_the_true_calls(sonde, paths, cpus):
    """With tail calls, calls back from libc, a longjmp, and switches at any instruction."""
    save(sonde, paths.together(cpus))
    spans, names = spans_of(sonde), symbols_of(paths)
    assert set(spans) == {100, 101, 200}
    assert own_spans(spans[100], names) == true_spans(paths.tour, names)
    assert own_spans(spans[101], names) == true_spans(paths.leaps, names)
    assert ("main", "leaps", "descend") in spans[101]
    assert max(map(len, spans[200])) > 70
    assert set(spans_of(sonde, "--tid", 200, "--symbols", "leaf")) == {200}


def test_spans_last_as_long_as_the_calls(sonde, paths):
    recording, names = save(sonde, paths.together(cpus=2)), symbols_of(paths)
    events = load(export(sonde, "timeline", "--tid", 100)[0])["traceEvents"]
    shown = [event["ts"] * 1000 for event in events if event["name"] == "in_libc"]
    truth = [
        now
        for who, step, now in recording.ran
        if who.tid == 100 and names.get(step.ip) == "in_libc"
    ]
    for time, now in zip(shown, (truth[0], truth[-1]), strict=True):
        assert 0 <= now - time < 1400  # a turn


def test_time_in_the_kernel_is_a_span(sonde, paths):
    save(sonde, paths.alone())
    (pause,) = [stack for stack in spans_of(sonde)[100] if stack[-1] == "[not traced]"]
    assert pause[:3] == ("main", "tour", "in_libc") and "getppid" in pause[3]


@pytest.mark.parametrize("cause", ["overflow", "lose"])
def test_no_span_crosses_a_gap(sonde, paths, cause):
    recording, count = paths.with_gap(cause)
    save(sonde, recording)
    spans, names = spans_of(sonde)[100], symbols_of(paths)
    gap = spans.index(("[gap]",))
    assert own_spans(spans[:gap], names) == true_spans(paths.tour[:count], names)
    after = own_spans(spans[gap:], names)
    assert after[0] == (names[paths.tour[count + 300].ip],)
    assert ("tour", "in_libc", "compare") in after


@pytest.mark.parametrize("name", ["by_tail", "compare", "dispatch"])
def test_each_call_of_a_filtered_function_is_one_span(sonde, paths, name):
    """They leave by a tail call, by a return, and by a call that comes back."""
    save(sonde, paths.filtered(name, name))
    calls = sum(stack[-1] == name for stack in true_spans(paths.tour, symbols_of(paths)))
    assert [stack for stack in spans_of(sonde)[100] if stack[-1] == name] == [(name,)] * calls


def test_the_spans_of_a_real_trace_nest(sonde, corpus):
    """Without its binaries, it is nearly all gaps."""
    stacks = spans_of(sonde, "-f", "-i", corpus / "intel-pt.data")
    assert any(("[gap]",) in each for each in stacks.values())
