"""`sonde sched`, mostly on two recordings that were made in a guest with two CPUs.

sched-perf.data is of `perf sched record -e sched:sched_wakeup`, and sched1.data of
`sonde sched record -g --pack`. Each ran a shell that sleeps, and runs `ls / | wc -l`.
"""

import json
import lzma
import random
import re
import struct
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from exports import export, load
from perf_data import SAMPLE, records
from recording import perf

PERFS, OURS = "sched-perf", "sched1"
LOST, FORK, NOTHING = 2, 7, 82
TIMES = ("wait_ns", "delay_ns", "run_ns")


def unpack(sonde, name=PERFS):
    data = lzma.decompress((Path(__file__).parents[1] / f"data/{name}.data.xz").read_bytes())
    (sonde.folder / "perf.data").write_bytes(data)
    return data


def sched(sonde, *arguments, **options):
    ran = sonde.run("sched", *arguments, **options)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


def objects(sonde, kind, *arguments):
    found = map(json.loads, sched(sonde, *arguments, "--json").splitlines())
    return [each for each in found if each["type"] == kind]


def switches(sonde, *arguments):
    return {(s["cpu"], s["time_ns"]): s for s in objects(sonde, "switch", "timehist", *arguments)}


def script(sonde):
    """Each sample as perf prints it: its time, CPU, event and fields."""
    text = perf(sonde, "script", "--ns", "-F", "cpu,time,event,trace")
    return [
        (int(time.replace(".", "")), int(cpu), event, dict(re.findall(r"(\w+)=(\S+)", fields)))
        for cpu, time, event, fields in re.findall(
            r"\[(\d+)\] +(\S+): +sched:sched_(\w+):(.*)", text
        )
    ]


def delays(samples):
    """By tid: when each of its waits for a CPU began and ended."""
    ready, found = {}, defaultdict(list)
    for time, _, event, fields in samples:
        if event in ("waking", "wakeup_new"):
            ready[fields["pid"]] = ready.get(fields["pid"]) or time
        elif event == "switch":
            if fields["prev_state"].startswith("R"):
                ready[fields["prev_pid"]] = time
            elif ready.pop(fields["prev_pid"], None):  # a wakeup came just before the sleep
                ready[fields["prev_pid"]], ready[fields["prev_pid"], "early"] = None, time
            early = ready.pop((fields["next_pid"], "early"), None)
            start = ready.pop(fields["next_pid"], None) or early
            if start and fields["next_pid"] != "0":
                found[int(fields["next_pid"])].append((start, time))
    return found


def samples_on(data, cpu):
    """Each starts with its id, address, pid and tid, time, CPU, period and payload."""
    return [
        (at, length)
        for at, kind, length in records(data)
        if kind == SAMPLE and struct.unpack_from("I", data, at + 40)[0] == cpu
    ]


def drop(data, samples, following=None):
    """With the sample that follows them, the loss is reported as the kernel would."""
    data = bytearray(data)
    for at, _ in samples:
        struct.pack_into("I", data, at, NOTHING)
    if following:
        at, length = samples[-1]
        identity, _, thread, time, cpu = struct.unpack_from("5Q", data, following[0] + 8)
        struct.pack_into("IHHQQ", data, at, LOST, 0, 56, identity, len(samples))
        struct.pack_into(
            "4QIHH", data, at + 24, thread, time, cpu, identity, NOTHING, 0, length - 56
        )
    return data


@pytest.mark.parametrize("name", [PERFS, OURS])
@pytest.mark.parametrize("options", [[], ["-wM"], ["-wMVn"], ["-C", "1"], ["--tid", "15", "-w"]])
@pytest.mark.perf_6_1
def test_timehist_has_perfs_lines(sonde, name, options):
    unpack(sonde, name)
    options = ["timehist", "--no-call-graph", *options]
    ours, theirs = sched(sonde, *options).splitlines(), perf(sonde, "sched", *options).splitlines()
    assert len(ours) > 50
    for own, peer in zip(ours, theirs, strict=True):
        if ":-1[" in peer:  # the last switch of a thread, which perf cannot name
            assert own.split()[:2] == peer.split()[:2]
        elif "?" in own or "kworker" in own:
            assert len(own.split()) == len(peer.split())
            for word, other in zip(own.split(), peer.split()):
                assert word in ("?", other) or word.startswith("kworker")
        else:
            # perf gives no delay to a task whose wakeup overtook its sleep.
            lenient = re.sub(r" (\d\.\d{3}) {6}\1 ", r" \1      0.000 ", own)
            assert peer.rstrip() in (own.rstrip(), lenient.rstrip())


@pytest.mark.perf_6_1
def test_summary_has_perfs_rows(sonde):
    unpack(sonde)
    ours = sched(sonde, "timehist", "-s").splitlines()
    theirs = perf(sonde, "sched", "timehist", "-sM").splitlines()
    # perf takes its own first runs for ones of no length, and its last of a thread for nobody's.
    differing = re.compile(r"perf\[131|:-1\[|sched-pipe\[.*/|unique tasks|unknown length")

    def rows(lines):
        return [re.sub(r" *kworker.*?\[", "", line) for line in lines if not differing.search(line)]

    assert rows(ours) == rows(theirs) and len(rows(ours)) > 30
    assert ours[-1].split(":") == ["          Runs of unknown length", " 2"]
    both = sched(sonde, "timehist", "-S")
    assert both == sched(sonde, "timehist") + "\n".join(ours) + "\n"


def test_states_and_delays_are_those_of_the_events(sonde):
    unpack(sonde)
    samples, shown = script(sonde), switches(sonde)
    states = {(c, t): f["prev_state"][0] for t, c, event, f in samples if event == "switch"}
    assert {key: each["state"] for key, each in shown.items()} == states
    assert set("RSDIZ") <= set(states.values())
    assert " D " in sched(sonde, "timehist", "--state")

    expected = delays(samples)
    rows = {row["tid"]: row for row in objects(sonde, "latency", "latency", "-p")}
    assert set(rows) == set(expected)
    for tid, waits in expected.items():
        start, end = max(waits, key=lambda wait: wait[1] - wait[0])
        assert rows[tid]["switches"] - rows[tid]["unknown"] == len(waits)
        assert rows[tid]["total_delay_ns"] == sum(end - start for start, end in waits)
        assert (rows[tid]["max_start_ns"], rows[tid]["max_delay_ns"]) == (start, end - start)


@pytest.mark.perf_6_1
def test_latency_has_perfs_layout_and_run_times(sonde):
    unpack(sonde)
    ours, theirs = sched(sonde, "latency"), perf(sonde, "sched", "latency")

    def shapes(text):
        lines = [line for line in text.splitlines() if "INFO" not in line]
        return {line[:2] + re.sub(r"\d", " ", line[24:]) for line in lines}

    def runtimes(text):
        return dict(re.findall(r"^  ((?:sh|ls|wc|sleep|sched-pipe):\S+) *\| *(\S+)", text, re.M))

    assert ours.splitlines()[:4] == theirs.splitlines()[:4] and shapes(ours) == shapes(theirs)
    assert runtimes(ours) == runtimes(theirs) and len(runtimes(ours)) == 5


def test_latency_sorts_and_selects(sonde):
    unpack(sonde)
    for key, field in ("max", "max_delay_ns"), ("switch", "switches"), ("runtime", "runtime_ns"):
        values = [row[field] for row in objects(sonde, "latency", "lat", "--sort", f"{key}, avg")]
        assert values == sorted(values, reverse=True)
    arrivals = Counter(
        int(fields["next_pid"])
        for _, cpu, event, fields in script(sonde)
        if event == "switch" and cpu == 1 and fields["next_pid"] != "0"
    )
    rows = objects(sonde, "latency", "-i", "perf.data", "latency", "-p", "-C", 1)
    assert {row["tid"]: row["switches"] for row in rows if row["switches"]} == arrivals


def test_selection_changes_no_time(sonde):
    unpack(sonde)
    every = switches(sonde)
    (pid,) = {each["pid"] for each in every.values() if each["tid"] != each["pid"]}
    assert switches(sonde, "--pid", pid) == {k: s for k, s in every.items() if s["pid"] == pid}

    times = sorted(time for _, time in every)
    start, end = times[100] // 1000 * 1000, times[300] // 1000 * 1000
    span = f"{start / 1e9:.6f},{end / 1e9:.6f}"
    assert switches(sonde, "--time", span) == {
        k: s for k, s in every.items() if start <= k[1] <= end
    }
    sums = [objects(sonde, kind, "timehist", "-s", "--time", span) for kind in ("task", "idle")]
    assert sum(row["total_ns"] for row in sums[0] + sums[1]) == 2 * (end - start)


def test_stacks_start_at_the_reason(sonde):
    unpack(sonde, OURS)
    stacks = [each["stack"] for each in switches(sonde, "--max-stack", 99).values() if each["tid"]]
    (sleeping,) = [stack for stack in stacks if "do_nanosleep" in stack]
    assert sleeping[0] == "do_nanosleep" and sleeping[-1] != "entry_SYSCALL_64_after_hwframe"
    assert f"    {' <- '.join(sleeping[:5])}\n" in sched(sonde, "timehist")
    assert " <- " not in sched(sonde, "timehist", "--no-call-graph")


@pytest.mark.parametrize("is_reported", [True, False])
def test_missing_events_invent_no_time(sonde, is_reported):
    """Whatever is dropped, a time is either unknown, or what it was in the whole recording."""
    data, chance = unpack(sonde), random.Random(7)
    whole, unknown = switches(sonde), Counter()
    for _ in range(25):
        samples = samples_on(data, chance.randrange(2))
        first = chance.randrange(20, len(samples) - 220)
        last = first + chance.choice([1, 3, 20, 200])
        spoilt = drop(data, samples[first:last], samples[last] if is_reported else None)
        (sonde.folder / "perf.data").write_bytes(spoilt)
        ran = sonde.run("sched", "timehist", "--json")
        if is_reported:
            assert f'"count":{last - first}}}' in ran.stdout and "were lost" in ran.stderr
        elif "switches are missing in 1 place" not in ran.stderr:
            continue  # the same task was there before and after, so nothing can tell
        for each in map(json.loads, ran.stdout.splitlines()):
            for field in TIMES if each["type"] == "switch" else ():
                true = whole[each["cpu"], each["time_ns"]][field]
                assert each[field] in (None, true), (each, field)
                unknown[field] += each[field] != true
    assert all(unknown[field] for field in TIMES)


def test_loss_is_said_in_the_output(sonde):
    data = unpack(sonde)
    samples = samples_on(data, 1)
    (sonde.folder / "perf.data").write_bytes(drop(data, samples[100:300], samples[300]))
    assert re.search(r"lost 200 events on cpu 1\n(.*\n)*.* \? +\? +\? ", sched(sonde, "timehist"))
    assert re.search(
        r"INFO: 200 events were lost.*\n.*\d\d of \d+ delays are unknown", sched(sonde, "latency")
    )
    assert "Lost events: 200" in sched(sonde, "timehist", "-s")


def test_id_that_is_used_again_is_another_task(sonde):
    data = unpack(sonde)
    before = objects(sonde, "task", "timehist", "-s")
    old, new = (next(t["tid"] for t in before if t["comm"] == name) for name in ("sleep", "wc"))
    data = bytearray(data)
    for at, kind, length in records(bytes(data)):
        for place in range(at + 8, at + length, 4):
            is_event_id = place == (at + 8 if kind == SAMPLE else at + length - 8)
            if (
                kind <= SAMPLE
                and not is_event_id
                and struct.unpack_from("I", data, place) == (new,)
            ):
                struct.pack_into("I", data, place, old)
    (sonde.folder / "perf.data").write_bytes(data)
    after = objects(sonde, "task", "timehist", "-s")
    assert {t["comm"]: t["total_ns"] for t in after if t["tid"] == old} == {
        t["comm"]: t["total_ns"] for t in before if t["tid"] in (old, new)
    }


def test_damage_never_crashes_or_reaches_the_terminal(sonde):
    data, chance = unpack(sonde), random.Random(7)
    samples = samples_on(data, 0) + samples_on(data, 1)
    formats = [match.start() for match in re.finditer(rb"offset:|size:|prev_|pid", data)]
    for _ in range(12):
        spoilt = bytearray(data.replace(b"rcu_preempt", b"rcu\033[2J\nmpt"))
        for at, length in chance.sample(samples, 200):
            spoilt[chance.randrange(at + 16, at + length)] = chance.choice([0, 1, 127, 255])
        for at in chance.sample(formats, 5):
            spoilt[at + chance.randrange(9)] = ord("9")
        (sonde.folder / "perf.data").write_bytes(spoilt)
        for words in "sched timehist -SwMVn --state", "sched latency", "export --format timeline":
            ran = sonde.run(*words.split(), errors="replace")
            assert ran.returncode in (0, 1) and "\033" not in ran.stdout, ran.stderr
            assert "Sanitizer" not in ran.stderr and "runtime error" not in ran.stderr


def test_timeline_has_each_cpus_tasks_and_their_wakeups(sonde):
    unpack(sonde)
    samples = script(sonde)
    events = load(export(sonde, "timeline")[0])["traceEvents"]
    names = [(e["tid"], e["args"]["name"]) for e in events if e.get("name") == "thread_name"]
    cpus = {tid: int(name[4:]) for tid, name in names if name.startswith("CPU ")}

    def place(event):
        return cpus[event["tid"]], round(event["ts"] * 1000)

    last, runs = {}, {}
    for time, cpu, event, fields in samples:
        if event == "switch":
            if cpu in last and fields["prev_pid"] != "0":
                runs[cpu, last[cpu]] = (
                    int(fields["prev_pid"]),
                    fields["prev_comm"],
                    time - last[cpu],
                )
            last[cpu] = time
    slices = {place(e): e for e in events if e.get("cat") == "sched"}
    assert runs == {
        key: (e["args"]["tid"], e["name"], round(e["dur"] * 1000))
        for key, e in slices.items()
        if "state" in e["args"] and "start_unknown" not in e["args"]
    }

    woken = {(cpu, time): int(f["pid"]) for time, cpu, event, f in samples if "wak" in event}
    starts, ends = ({e["id"]: place(e) for e in events if e["ph"] == ph} for ph in "sf")
    assert starts.keys() == ends.keys() and len(starts) > 200
    assert all(woken[starts[flow]] == slices[ends[flow]]["args"]["tid"] for flow in starts)

    events = load(export(sonde, "timeline", "--comms", "ls")[0])["traceEvents"]
    assert {e["name"] for e in events if e.get("cat") == "sched"} == {"ls"}


@pytest.mark.parametrize(
    "words, message",
    [
        ("", "sched needs a command"),
        ("map", "perf's 'sched map' is not in sonde yet"),
        ("latnecy", "did you mean 'latency'?"),
        ("timehist -I", "perf's --idle-hist is not in sonde yet"),
        ("latency -s mean", "'mean' is not avg, max, switch, runtime or pid"),
        ("-i x record", "go after the word record"),
    ],
)
def test_mistake_is_explained(sonde, words, message):
    ran = sonde.run("sched", *words.split())
    assert ran.returncode == 129 and message in ran.stderr


def test_recording_without_switches_is_refused(sonde):
    ran = sonde.run("sched", "latency", "-fi", Path(__file__).parents[1] / "data/wall1.data")
    assert ran.returncode == 1 and "make one with 'sonde sched record'" in ran.stderr


@pytest.mark.whole_system
def test_record(sonde):
    """The shell waits again, since perf 6.12 forgets a thread before its last switch."""
    sched(sonde, "record", "-N", "sh", "-c", "sleep 0.2; sleep 0.01; :")
    runs = [each for each in switches(sonde).values() if each["comm"] == "sh" and each["delay_ns"]]
    slept = max(runs, key=lambda each: each["wait_ns"] or 0)
    assert slept["wait_ns"] >= max(100e6, slept["delay_ns"])
    wait = f"{slept['wait_ns'] // 1000 / 1000:.3f}"
    assert re.search(rf"\[{slept['tid']}\] +{wait} ", perf(sonde, "sched", "timehist"))

    if len(Path("/sys/devices/system/cpu/online").read_text().strip()) > 1:
        sched(sonde, "record", "-N", "-C", 0, "true")
        assert "some CPUs were not recorded" in sonde.run("sched", "latency").stderr
