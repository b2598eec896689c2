"""Wall time: `record --off-cpu`, and `report --wall` and `--latency`."""

import json
import re
import signal
import time
from collections import Counter, namedtuple
from pathlib import Path

import pytest
from binaries import compile_to
from harness import NOBODY, wait_for
from recording import finish, perf, record, start
from reports import report, rows

Sample = namedtuple("Sample", "comm tid event period stack")
both_ways = pytest.mark.ways("bpf", "proc")
SECOND = 10**9
# Waits as glibc 2.43 does: to join a thread, or with an argument for a lock that processes share.
JOINER = """#include <linux/futex.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>
static pthread_barrier_t ready;
static void *run(void *descriptor) {
    if (descriptor) {
        syscall(SYS_set_robust_list, descriptor, sizeof(struct robust_list_head));
        syscall(SYS_set_tid_address, descriptor + 840);
    }
    pthread_barrier_wait(&ready);
    return usleep(300000), descriptor ? NULL : (_exit(0), NULL);
}
int main(int argc, char **argv) {
    void *memory = calloc(1, 1024);
    int *word = memory + 840;
    *word = 2;
    pthread_barrier_init(&ready, NULL, 2);
    pthread_create(&(pthread_t){ 0 }, NULL, run, argc > 1 ? NULL : memory);
    pthread_barrier_wait(&ready);
    syscall(SYS_futex, word, FUTEX_WAIT_BITSET | FUTEX_CLOCK_REALTIME, 2, 0, 0, ~0);
}
"""


@pytest.fixture
def under(sonde, way, monkeypatch):
    """Without privilege, waits are watched from /proc."""
    sonde.require_privilege()
    if way != "proc":
        return []
    sonde.publish("idlers")
    monkeypatch.setenv("HOME", str(sonde.folder))
    return NOBODY


@pytest.fixture
def idlers(sonde, under):
    return sonde.folder / "idlers" if under else sonde.workload("idlers")


def samples(sonde, *arguments):
    """Each stack has its leaf first."""
    ran = sonde.run("script", "-f", "--json", *arguments)
    assert ran.returncode == 0, ran.stderr
    return [
        Sample(x["comm"], x["tid"], x["event"], x["period"], [f["symbol"] for f in x["stack"]])
        for x in map(json.loads, ran.stdout.splitlines())
    ]


def worst_waits(found):
    """For each thread's name, the stack that it was longest blocked in, and for how long."""
    totals = Counter()
    for sample in found:
        if sample.event == "offcpu-time" and sample.stack[0].startswith("[blocked"):
            totals[sample.comm, tuple(sample.stack)] += sample.period
    return {comm: (stack, total) for (comm, stack), total in reversed(totals.most_common())}


def lives(found):
    totals = Counter()
    for sample in found:
        totals[sample.tid] += 0 if sample.event == "offcpu-waker" else sample.period
    return totals


@both_ways
@pytest.mark.every_kernel
@pytest.mark.every_architecture
def test_lock_is_named_with_its_waker(sonde, idlers, under):
    said = record(sonde, "--off-cpu", "-F", 200, idlers, "lock", 3, under=under)
    found = samples(sonde)
    waits = worst_waits(found)
    stack, total = waits["victim"]
    assert stack[0] == "[blocked: lock db_lock]" and total > 0.1 * SECOND
    assert re.search("update_row suffer actor_run start_thread", " ".join(map(str, stack)))
    stack, total = waits["holder"]
    assert stack[0] == "[blocked: sleep]" and "slow_backend" in stack
    assert waits["idlers"][0][0] == "[blocked: thread]" and waits["idlers"][0][-1] == "_start"

    pairs = zip(found, found[1:])
    wakers = [a for a, b in pairs if a.event == "offcpu-waker" and "db_lock" in b.stack[0]]
    assert ("none has a waker" in said) == bool(under) == (not wakers)
    assert all(waker.comm == "holder" and "hold" in waker.stack for waker in wakers)


@both_ways
@pytest.mark.parametrize("words, reason", [([], "thread"), (["shared"], "lock")])
def test_join_is_told_from_a_shared_lock(sonde, under, words, reason):
    joiner = compile_to(sonde.folder / "joiner", JOINER)
    record(sonde, "--off-cpu", joiner, *words, under=under)
    long = {s.stack[0] for s in samples(sonde) if s.period > SECOND / 5}
    assert long == {"[blocked: sleep]", f"[blocked: {reason}]"}


@both_ways
def test_each_wait_has_its_reason(sonde, idlers, under):
    record(sonde, "--off-cpu", idlers, "reasons", under=under)
    waits = worst_waits(samples(sonde))
    reasons = {"time": "sleep", "file": "file ledger"}
    for name in ("pipe", "socket", "poll", "file", "time"):
        stack, _ = waits[name]
        assert stack[0] == f"[blocked: {reasons.get(name, name)}]" and f"await_{name}" in stack
    assert any(s.stack[0] == "[blocked: child]" for s in samples(sonde, "-c", "child"))


@both_ways
@pytest.mark.parametrize("scene", [["mixed"], ["contend", 100000]], ids=["mixed", "contend"])
def test_parts_add_up_to_each_lifetime(sonde, idlers, under, scene):
    record(sonde, "--off-cpu", "-F", 2000, idlers, *scene, under=under)
    tasks = perf(sonde, "script", "-f", "--ns", "-F", "time", "--show-task-events")
    times = {
        (kind, int(tid)): float(time) * SECOND
        for time, kind, tid in re.findall(r"(\S+): PERF_RECORD_(FORK|EXIT)\(\d+:(\d+)", tasks)
    }
    totals = lives(samples(sonde))
    threads = [tid for kind, tid in times if kind == "FORK"]
    assert len(threads) >= 3
    for tid in threads:
        lifetime = times["EXIT", tid] - times["FORK", tid]
        assert totals[tid] == pytest.approx(lifetime, rel=0.05, abs=SECOND // 500)
        assert totals[tid] < lifetime * 1.01 + SECOND // 200, "switching was counted twice"


def park(sonde, idlers, under):
    target = sonde.spawn(*under, idlers, "parked")
    tasks = Path(f"/proc/{target.hear()}/task")
    wait_for(lambda: [" S " in (t / "stat").read_text() for t in tasks.iterdir()] == [True] * 4)
    return target


@both_ways
@pytest.mark.every_kernel
def test_threads_that_never_wake_are_counted(sonde, idlers, under):
    target = park(sonde, idlers, under)
    record(sonde, "--off-cpu", "-p", target.pid, "sleep", 0.2, under=under)
    waits = worst_waits(samples(sonde))
    expected = {
        "victim": ("lock db_lock", "update_row"),
        "pipe": ("pipe", "await_pipe"),
        "cue": ("pipe", "await_cue"),
        "idlers": ("thread", "main"),
    }
    assert waits.keys() == expected.keys()
    for name, (reason, function) in expected.items():
        stack, total = waits[name]
        assert stack[0] == f"[blocked: {reason}]" and function in stack and total > 0.19 * SECOND


def test_each_file_has_its_share_of_a_wait(sonde, idlers):
    target = park(sonde, idlers, [])
    before = time.monotonic_ns()
    process = start(sonde, "--off-cpu", "--switch-output", "-p", target.pid)
    process.send_signal(signal.SIGUSR2)
    wait_for(lambda: list(sonde.folder.glob("perf.data.2*")))
    finish(process, signal.SIGINT)
    elapsed = time.monotonic_ns() - before
    parts = [worst_waits(samples(sonde, "-i", path)) for path in sonde.folder.glob("perf.data.2*")]
    assert [part["victim"][0][0] for part in parts] == ["[blocked: lock db_lock]"] * 2
    assert sum(part["victim"][1] for part in parts) < elapsed


@pytest.mark.whole_system
def test_waits_of_the_whole_system(sonde, idlers):
    park(sonde, idlers, [])
    record(sonde, "--off-cpu", "-F", 100, "-a", "sleep", 0.2)
    waits = worst_waits(samples(sonde, "-c", "victim,sleep"))
    assert waits["victim"][0][0] == "[blocked: lock db_lock]"
    assert waits["sleep"][0][0] == "[blocked: sleep]"


def test_report_defaults_to_wall_time_and_perf_reads_the_file(sonde, idlers):
    record(sonde, "--off-cpu", idlers, "mixed")
    found = samples(sonde)
    table = rows(sonde, "--no-children", "-g", "none", "--sort", "sym")
    assert sum(row["events"][0]["period"] for row in table) == sum(lives(found).values())
    assert "wall-clock" in report(sonde).stdout
    assert "wall-clock" not in report(sonde, "--no-wall").stdout

    periods = perf(sonde, "script", "-G", "-F", "period").split()
    assert sorted(map(int, periods)) == sorted(sample.period for sample in found)
    assert "[blocked: sleep]" in perf(sonde, "report", "--stdio", "-g", "none")


def test_latency_shares_a_sample_among_the_running_threads(sonde, idlers):
    record(sonde, "--latency", "-e", "cpu-clock", idlers, "phases")
    text = perf(sonde, "script", "-F", "tid,period,ip,sym", "--show-switch-events")
    running, expected = set(), Counter()
    for tid, first, *rest in map(str.split, text.splitlines()):
        if "OUT" in rest:
            running.discard(tid)
            continue
        running.add(tid)
        if first.isdigit():
            expected[rest[-1]] += int(first) / len(running)
    found = rows(sonde, "--latency", "--sort", "sym")
    table = {row["symbol"]: row["events"][0]["period"] for row in found}
    assert table["serial_phase"] == pytest.approx(expected["serial_phase"], rel=0.01)
    # The model does not see threads end, so it goes on sharing with the first to finish.
    alone = table["parallel_phase"] - expected["parallel_phase"]
    assert -0.01 * table["parallel_phase"] <= alone <= table["parallel_phase"] / 2
    assert "Latency" in report(sonde, "--latency").stdout


@pytest.mark.parametrize(
    "option, lack", [("--wall", "how long threads waited"), ("--latency", "how many threads")]
)
def test_report_says_what_a_recording_lacks(sonde, option, lack):
    record(sonde, "true")
    ran = sonde.run("report", option)
    assert ran.returncode == 1 and lack in ran.stderr and "sonde profile" in ran.stderr


@pytest.mark.parametrize("option", [["-D", 10], ["--overwrite"], ["-k", "realtime"]])
def test_what_would_leave_gaps_is_refused(sonde, option):
    assert "cannot be recorded with" in record(sonde, "--off-cpu", *option, "true", status=129)


def test_version_1_stays_readable(sonde):
    """`record -z --pack --off-cpu -e cpu-clock:u` of `idlers lock 2`. Never redo it."""
    chosen = ["-i", Path(__file__).parents[1] / "data/wall1.data", "--symfs", sonde.folder]
    found = samples(sonde, *chosen)
    events = Counter(sample.event for sample in found)
    assert events == {"offcpu-time": 17, "offcpu-waker": 5, "unsampled-time": 3}
    stack, total = worst_waits(found)["victim"]
    assert (stack[0], total) == ("[blocked: lock db_lock]", 200277238) and "update_row" in stack
    assert any(x.event == "offcpu-waker" and "hold" in x.stack for x in found)
