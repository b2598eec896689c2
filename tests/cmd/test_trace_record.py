"""`sonde trace record`, and `trace -i` on what it writes."""

import os
import random
import re
import select
import signal
import time
from pathlib import Path

import pytest
from harness import wait_for
from perf_data import samples
from recording import finish, hear, perf

BACKENDS = ["bpf", "perf", "ptrace"]
EXAMPLE = Path(__file__).parents[1] / "data/trace1.data"


def record(sonde, *arguments, before=(), status=0, **options):
    sonde.require_privilege()
    ran = sonde.run("trace", *before, "record", *arguments, **options)
    assert ran.returncode == status, ran.stderr
    return ran


def start(sonde, *arguments):
    sonde.require_privilege()
    process = sonde.spawn(sonde.program, "trace", "record", "-v", *arguments)
    hear(process, "recording has started")
    return process


def story(trace):
    """What is the same in each run: no times, ids or addresses, and no line for being slow."""
    events = [event for event in trace.events if event["type"] != "blocked"]
    varying = ("time_ns", "duration_ns", "pid", "tid", "cpu", "continued")
    text = repr([{key: event[key] for key in event if key not in varying} for event in events])
    return re.sub(r"0x\w{7,}|\d{9,}|(?<='si_pid': )\d+", "_", text).split("{'type'")


@pytest.mark.every_architecture
@pytest.mark.parametrize("backend", BACKENDS)
def test_replay_equals_live(sonde, scenes, backend):
    words = ["--backend", backend, "--call-graph", "dwarf", "-e", "openat,exec*,exit*,read"]
    words += [scenes, "crash", 0x18]
    live = story(sonde.trace("--json", *words, status=139))
    record(sonde, *words, status=139)
    assert story(sonde.replay("--json")) == live
    assert "_start" in str(live) and "SEGV" in live[-1]


def test_perf_reads_the_calls(sonde, scenes):
    said = record(sonde, "-z", "-e", "getppid,*sleep", "sh", "-c", f"{scenes} storm 50; sleep .1")
    assert said.stderr.startswith("sonde: wrote ")
    names = perf(sonde, "script", "-F", "event").split()
    assert names.count("raw_syscalls:sys_enter:") == names.count("raw_syscalls:sys_exit:") == 102
    assert re.search(r"sleep\(.*\) \.\.\.\n.*continued", sonde.replay().text)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.perf_6_1
def test_perf_trace_reads_the_calls(sonde, scenes, backend):
    record(sonde, "--backend", backend, "-g", "-e", "getppid", scenes, "storm", 50)
    perf(sonde, "trace", "-i", "perf.data", "-o", "perfs")
    text = (sonde.folder / "perfs").read_text()
    assert len(re.findall(r"scenes/\d+ .*getppid\(\)+ += ", text)) == 100


@pytest.mark.parametrize("forbids_perf", [False, True])
def test_no_privilege_is_needed(sonde, forbids_perf):
    under = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]
    if forbids_perf:  # which strace does for sonde alone, and leaves its children free
        under += ["env", "ASAN_OPTIONS=detect_leaks=0"]  # which does not work under a tracer
        under += ["strace", "-o/dev/null", "-einject=perf_event_open:error=EACCES"]
    said = record(sonde, "-e", "openat", "cat", "/missing/x", under=under, status=1).stderr
    assert "using ptrace" in said
    assert sonde.replay().missed == ["x"]
    assert set(perf(sonde, "script", "-F", "comm").split()) == {"cat"}


def test_faults_and_events_join_the_calls(sonde):
    events = ["-e", "exit_group,syscalls:sys_enter_close", "--filter", "fd == 3"]
    record(sonde, *events, "true", before=["-F", "all"])
    names = [event.get("name", event["type"]) for event in sonde.replay("--json").events]
    assert set(names) == {"fault", "syscalls:sys_enter_close", "exit_group", "exit"}
    assert names[-2:] == ["exit_group", "exit"]
    assert {e["type"] for e in sonde.replay("--json", "--no-syscalls", "-F", "min").events} == {
        "fault"
    }


def test_times_count_from_the_first_selected_call(sonde):
    record(sonde, "true")
    assert sonde.replay().lines[0].time == sonde.replay("-e", "close").lines[0].time == "0.000"


def test_string_limit_is_the_recordings_unless_it_is_lower(sonde):
    record(sonde, "--string-limit", 40, "-e", "write", "echo", "x" * 50)
    for limit, count in ([], 40), (["--string-limit=3"], 3), (["--string-limit=45"], 40):
        trace = sonde.replay(*limit)
        assert f'"{"x" * count}"...' in trace.text
    assert "the recording has only 40 bytes" in trace.stderr


@pytest.mark.every_kernel
def test_cgroups_are_chosen_from_the_recording(sonde):
    paths = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().split())
    record(sonde, "--all-cgroups", "-e", "exit_group", "true")
    assert len(sonde.replay("-G", paths.get("perf_event", paths.get(""))).lines) == 2
    assert sonde.replay("-G", "elsewhere").lines == []


@pytest.mark.whole_system
@pytest.mark.parametrize("backend", ["bpf", "perf"])
def test_whole_system_less_the_recorder(sonde, scenes, backend):
    record(sonde, "--backend", backend, "-Nae", "getppid,ppoll", scenes, "storm", 5)
    calls = sonde.replay().calls
    assert sum(call.comm == "scenes" for call in calls) == 10
    assert not any(call.comm == "sonde" for call in calls)


@pytest.mark.parametrize("stacks", ["", "fp", "dwarf"])
@pytest.mark.parametrize("more", ["", "--all-cgroups"])
def test_each_build_can_announce_a_blocked_call(sonde, stacks, more):
    """That program is verified last, so its refusal cannot hide behind another back end."""
    options = [f"--call-graph={stacks}"] * bool(stacks) + more.split()
    record(sonde, "--backend=bpf", *options, "-e", "clock_nanosleep", "sleep", 0.1)
    events = sonde.replay("--json").events
    assert [event["name"] for event in events if event["type"] == "syscall"] == ["clock_nanosleep"]


def test_loss_is_kept(sonde, scenes):
    said = record(sonde, "-m1", "-e", "getppid", scenes, "storm", 10000).stderr
    events = sonde.replay("--json").events
    lost = sum(event["calls"] for event in events if event["type"] == "lost")
    assert lost and lost + sum(event["type"] == "syscall" for event in events) == 20000
    assert "events were lost" in said


@pytest.mark.parametrize("backend", BACKENDS)
def test_control_pauses_the_calls(sonde, scenes, backend):
    for name in "in", "ack":
        os.mkfifo(sonde.folder / name)
    target = sonde.spawn(scenes, "bursts", 2)
    words = ["--backend", backend, "-D-1", "--control=fifo:in,ack", "-e", "lseek"]
    recorder = start(sonde, *words, "-p", target.pid)
    with open(sonde.folder / "in", "w") as commands, open(sonde.folder / "ack") as answers:
        for command in "ping", "enable", "disable", "enable":
            print(command, file=commands, flush=True)
            assert "ack" in answers.readline()
            target.cue()
            target.hear()
    finish(recorder, signal.SIGINT)
    assert re.findall(r"offset: (\d+)", sonde.replay().text) == ["2", "3", "6", "7"]


def test_each_switched_file_stands_alone(sonde, scenes):
    record(sonde, "--switch-output=100K", "-e", "getppid", scenes, "storm", 500)
    files = sorted(sonde.folder.glob("perf.data.2*"))
    counts = [len(sonde.replay(path=path).calls) for path in files]
    assert len(files) > 2 and sum(counts) == 1000


def test_killed_recorder_leaves_its_calls(sonde, scenes):
    target = sonde.spawn(scenes, "bursts", 5)
    recorder = start(sonde, "-e", "lseek", "-p", target.pid)
    target.cue()
    wait_for(lambda: "offset: 4" in sonde.run("trace", "-i", "perf.data").stderr)
    recorder.kill()
    recorder.wait()
    assert len(sonde.replay(status=1).calls) == 5


def test_pipe(sonde):
    sonde.require_privilege()
    recorder = sonde.spawn(sonde.program, "trace", "record", "-o-", "cat", "/missing/piped")
    assert sonde.replay(path="-", stdin=recorder.stdout).missed == ["piped"]


@pytest.mark.parametrize(
    "words, message",
    [
        ("record --overwrite", "cannot be left in the kernel"),
        ("record -k realtime", "monotonic clock alone"),
        ("record -F 99", "for faults, give --pf"),
        ("record --no-syscalls", "leaves nothing to record"),
        ("record -e opnat", "did you mean 'openat'?"),
        ("record -e read --filter x", "must follow the -e of a tracepoint"),
        ("--failure record", "put record's options after it"),
    ],
)
def test_mistake_is_explained(sonde, words, message):
    ran = sonde.run("trace", *words.split(), "true")
    assert ran.returncode == 129 and message in ran.stderr


def test_profile_says_how_to_record_a_trace(sonde):
    assert sonde.run("record", "true").returncode == 0
    assert "'sonde trace record COMMAND'" in sonde.replay(status=1).stderr


def test_example_of_version_1(sonde):
    trace = sonde.replay("-f", path=EXAMPLE)
    assert trace.text == EXAMPLE.with_suffix(".txt").read_text()


@pytest.mark.parametrize("offset, value", [(4, 7), (4, 5), (4, 200), (5, 9), (0, 8)])
def test_record_of_a_wrong_kind_abi_or_size_is_damage(sonde, offset, value):
    data = bytearray(EXAMPLE.read_bytes())
    first_exit = next(at for at, _ in samples(data) if data[at + 8] == 1)
    data[first_exit + 72 + offset] = value
    (sonde.folder / "perf.data").write_bytes(data)
    trace = sonde.replay(status=1)
    assert "is damaged" in trace.stderr and "+++ exited with 1 +++" in trace.text


@pytest.mark.parametrize("maker", ["sonde", "perf"])
def test_seeded_damage_never_crashes(sonde, scenes, maker):
    if maker == "sonde":
        record(sonde, "-g", scenes, "tour")
    else:
        sonde.require_privilege()
        perf(sonde, "trace", "record", "-N", "-o", "perf.data", "--user-regs", scenes, "tour")
    whole = (sonde.folder / "perf.data").read_bytes()
    places, chance = samples(whole), random.Random(4)
    for turn in range(int(os.environ.get("SONDE_DAMAGE_ROUNDS", 30))):
        data = bytearray(whole)
        for at, size in chance.choices(places, k=150):
            data[at + chance.randrange(16, size)] = chance.choice(
                [0, 1, 255, chance.randrange(256)]
            )
        (sonde.folder / "damaged").write_bytes(data)
        options = [[], ["--json"], ["-S", "--histogram"], ["--sort-events"]][turn % 4]
        ran = sonde.run("trace", "-i", "damaged", "-o", "/dev/null", *options)
        assert ran.returncode in (0, 1) and "Sanitizer" not in ran.stderr, (turn, ran.stderr)


def test_calls_are_not_compressed_while_the_buffer_is_crowded(sonde, scenes):
    burst = 10000
    target = sonde.spawn(scenes, "bursts", burst)
    recorder = start(sonde, "-z", "-e", "lseek", "-m", "4M", "-p", target.pid)
    recorder.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, recorder.pid, os.WSTOPPED)
    target.cue()
    assert target.hear() == burst
    recorder.send_signal(signal.SIGCONT)
    wait_for(lambda: (sonde.folder / "perf.data").stat().st_size > 500_000)
    recorder.send_signal(signal.SIGINT)
    stored = re.search(r"([\d.]+) MB of calls came too fast to compress", recorder.stderr.read())
    assert 0.5 < float(stored[1]) < 0.8 * burst * 360 / 1e6
    assert re.findall(r"offset: (\d+)", sonde.replay().text) == list(map(str, range(burst)))
    assert perf(sonde, "script", "-F", "event").split().count("raw_syscalls:sys_exit:") == burst


def test_calls_stay_compressed_for_a_slow_pipe(sonde, scenes):
    burst = 100_000
    target = sonde.spawn(scenes, "bursts", burst)
    recorder = start(sonde, "-z", "-o", "-", "-e", "lseek", "-m", "8M", "-p", target.pid)
    recorder.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, recorder.pid, os.WSTOPPED)
    target.cue()
    target.hear()
    recorder.send_signal(signal.SIGCONT)
    size = 0
    while select.select([recorder.stdout], [], [], 0.5)[0] and size < 6e6:
        size += len(os.read(recorder.stdout.fileno(), 65536))
        time.sleep(0.005)
    assert 500_000 < size < 4e6  # of 11 MB


def test_backlog_keeps_within_the_limit_on_memory(sonde, scenes):
    sonde.require_privilege()
    script = f"{scenes} storm 700000; echo done >&2"
    command = [sonde.program, "trace", "record", "-o", "-", "-e", "getppid", "sh", "-c", script]
    if "sanitize" not in sonde.build.name:  # whose shadow memory fits in no limit
        command = ["prlimit", "--data=150000000", *command]
    recorder = sonde.spawn(*command)
    hear(recorder, "done")
    while os.read(recorder.stdout.fileno(), 1 << 20):
        pass
    assert recorder.wait() == 0
