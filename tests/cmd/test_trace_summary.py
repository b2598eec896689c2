"""Summaries, from the kernel (-s) and from the trace (-S)."""

import math
import re
import statistics
import sys
from pathlib import Path

import pytest
from binaries import compile_to
from harness import LIVE_WAYS

CALLS = "getppid,chdir,nanosleep"

# perf's layout, with the times left open.
TABLE = """\
 scenes (TID), 100 events, 50.0%

   syscall            calls  errors  total       min       avg       max       stddev
                                     (msec)    (msec)    (msec)    (msec)        (%)
   --------------- --------  ------ -------- --------- --------- ---------     ------
"""
TIMES = r"(?: [ \d]{4}\d\.\d{3}){4} [ \d]{5}\d\.\d\d%\n"
ROWS = [
    "   nanosleep             10      0" + TIMES,
    "   getppid               10      0" + TIMES,
    "   chdir                 30     30" + TIMES + "\t\t\t\tENOENT: 20\n\t\t\t\tENOTDIR: 10\n",
]


@pytest.mark.every_kernel
@pytest.mark.parametrize("options", [[], ["-S"]])
@pytest.mark.ways(*LIVE_WAYS)
def test_layout(sonde, scenes, options):
    trace = sonde.trace(*options, "--errno-summary", "-e", CALLS, scenes, "counted", 10)
    assert len(trace.calls) == (100 if options else 0)
    summary = trace.text.split("\n Summary of events:\n\n")[1]
    for tid in trace.stdout.split():
        assert TABLE.replace("TID", tid) in summary
    assert [len(re.findall(row, summary)) for row in ROWS] == [2, 2, 2]


def test_errnos_only_on_request(sonde, scenes):
    assert "ENOENT" not in sonde.trace("-s", scenes, "counted").text


def test_figures_are_those_of_the_trace(sonde, scenes):
    events = sonde.trace("-S", "--json", scenes, "counted", 10).events
    tables = [event for event in events if event["type"] == "summary_table"]
    assert len(tables) == 3
    for table in tables:
        calls = [e for e in events if e.get("tid") == table["tid"] and e.get("duration_ns")]
        assert table["calls"] == len(calls)
        for row in table["syscalls"]:
            times = [call["duration_ns"] for call in calls if call["name"] == row["name"]]
            error = statistics.stdev(times) / math.sqrt(len(times)) if len(times) > 1 else 0
            assert [row[key] for key in ("calls", "total_ns", "min_ns", "max_ns")] == [
                figure(times) for figure in (len, sum, min, max)
            ]
            assert row["stddev_percent"] == pytest.approx(
                100 * error / statistics.mean(times), abs=0.01
            )


@pytest.mark.every_kernel
def test_kernel_counts_as_the_trace_does(sonde, scenes):
    """With far more kinds of call than a thread keeps tallies for."""

    def counts(option):
        options = [option, "--errno-summary", "--json", "-e", "!munmap"]  # which ASLR varies
        table = sonde.trace(*options, scenes, "every-number", 310)
        return {row["name"]: (row["calls"], row["errnos"]) for row in table.events[-1]["syscalls"]}

    in_kernel = counts("-s")
    assert len(in_kernel) >= 300 and in_kernel == counts("-S")


def test_kernel_times_are_true(sonde, scenes):
    (row,) = sonde.trace("-s", "--json", "-e", "nanosleep", scenes, "counted", 5).events[1][
        "syscalls"
    ]
    assert 2e6 <= row["min_ns"] <= row["avg_ns"] == row["total_ns"] // 5 <= row["max_ns"]


def test_selection_applies(sonde, scenes):
    events = sonde.trace("-s", "--json", "--failure", "-e", CALLS, scenes, "counted", 4).events
    assert [[(row["name"], row["calls"]) for row in table["syscalls"]] for table in events[1:]] == [
        [("chdir", 12)]
    ] * 2


def test_calls_that_take_turns_stay_in_the_kernel(sonde, scenes):
    events = sonde.trace(
        "-s", "--json", "-m1", "-e", "futex,sched_yield", scenes, "rivals", 50000
    ).events
    assert events[0] == {"type": "summary", "calls": 100000, "lost_calls": 0}


@pytest.mark.parametrize("option", ["-s", "-S"])
@pytest.mark.ways(*LIVE_WAYS)
def test_thread_that_executes_keeps_its_earlier_calls(sonde, scenes, option):
    trace = sonde.trace(option, "--json", "-e", "getppid", scenes, "thread-executes", 5)
    table = trace.events[-1]
    assert table["calls"] == 5 and table["tid"] != table["pid"] == int(trace.stdout)


def tables_of(trace):
    return [event for event in trace.events if event["type"] == "summary_table"]


@pytest.mark.ways(*LIVE_WAYS)
@pytest.mark.parametrize("options", [[], ["-S"]])
def test_total_with_its_longest_row(sonde, scenes, options):
    options = [*options, "--summary-mode", "total", "--max-summary", 1, "-e", CALLS]
    summary = sonde.trace(*options, scenes, "counted", 10).text.split(" Summary of events:\n\n")[1]
    heading = TABLE.replace("scenes (TID), 100 events, 50.0%", "total, 200 events")
    assert re.fullmatch(
        re.escape(heading) + "   nanosleep             20      0" + TIMES + "\n\n", summary
    )


@pytest.mark.parametrize("option", ["-s", "-S"])
def test_cgroup_is_named_as_in_proc(sonde, scenes, option):
    lines = Path("/proc/self/cgroup").read_text().splitlines()
    paths = dict(line.split(":", 2)[1:] for line in lines)
    options = [option, "--json", "--summary-mode", "cgroup", "-e", CALLS]
    (table,) = tables_of(sonde.trace(*options, scenes, "counted", 3))
    assert (table["cgroup"], table["calls"]) == (paths.get("perf_event", paths.get("")), 30)


def test_recording_without_cgroups_is_refused(sonde):
    assert sonde.run("record", "-e", "page-faults", "true").returncode == 0
    ran = sonde.run("trace", "-i", "perf.data", "--summary-mode", "cgroup")
    assert ran.returncode == 1 and "record with --all-cgroups" in ran.stderr


def test_percentiles_are_those_of_the_trace(sonde, scenes):
    options = ["-S", "--json", "--histogram", "--summary-mode", "total", "-e", CALLS]
    events = sonde.trace(*options, scenes, "counted", 30).events
    assert len(events[-1]["syscalls"]) == 3
    for row in events[-1]["syscalls"]:
        calls = [e for e in events if e["type"] == "syscall" and e["name"] == row["name"]]
        times = sorted(call["duration_ns"] for call in calls)
        for percent in (50, 99):
            exact = times[math.ceil(len(times) * percent / 100) - 1]
            assert row[f"p{percent}_ns"] == pytest.approx(exact, rel=1 / 32)
        for part in row["histogram"]:
            assert part["calls"] == sum(part["min_ns"] <= time <= part["max_ns"] for time in times)


def test_kernels_histogram_accounts_for_the_total(sonde):
    """If calls of other buckets shared a tally, the buckets would not add up to the time."""
    dd = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=50000"]
    (table,) = tables_of(sonde.trace("--bpf-summary", "--json", "--histogram", *dd))
    assert table["calls"] > 100000
    for row in table["syscalls"]:
        parts = row["histogram"]
        least, most = (sum(p[end] * p["calls"] for p in parts) for end in ("min_ns", "max_ns"))
        assert sum(part["calls"] for part in parts) == row["calls"]
        assert least <= row["total_ns"] <= most
        assert parts[-1]["min_ns"] <= row["max_ns"] <= parts[-1]["max_ns"]


def test_histogram_as_text(sonde):
    text = sonde.trace("--histogram", "-e", "clock_nanosleep", "sleep", 0.14).text
    bar = r"        (134 ms to  268|268 ms to  537) ms          1 \|#{40}\n"
    assert re.search(r"%\n       p50 \d{3} ms, p99 \d{3} ms\n" + bar + "\n", text)


@pytest.mark.parametrize("options", [["-s"], ["-S"], ["-s", "--no-syscalls"]])
def test_faults_in_the_heading(sonde, busy, options):
    text = sonde.trace(*options, "-F", "min", busy, "marks", 1, 1000).text
    ((events, faults),) = re.findall(
        r"^ busy \(\d+\), (\d+) events, 100.0%, (\d+) minfaults$", text, re.M
    )
    calls = sum(map(int, re.findall(r"^   \w+ +(\d+) .*%$", text, re.M)))
    assert 1000 < int(faults) < 1200 and int(events) == int(faults) + 2 * calls
    if "-S" in options:
        assert int(faults) == text.count(" minfault [")


OWN_TIME = """import os, threading, time
def spin(seconds):
    while time.thread_time() < seconds: sum(range(1000))
    print(threading.get_native_id(), time.thread_time_ns())
worker = threading.Thread(target=spin, args=[0.06])
worker.start(); worker.join(); spin(0.15); os._exit(0)"""


@pytest.mark.parametrize("options", [[], ["--no-syscalls", "-F", "maj"]])
def test_run_times_are_each_threads_own(sonde, options):
    trace = sonde.trace("-s", "--sched", *options, sys.executable, "-uSc", OWN_TIME)
    shown = re.findall(r"\((\d+)\), .*, (\d+\.\d{3}) msec\n", trace.text)
    told = dict(line.split() for line in trace.stdout.splitlines())
    assert len(shown) == len(told) == 2
    for tid, milliseconds in shown:
        assert float(milliseconds) == pytest.approx(int(told[tid]) / 1e6, rel=0.25)


@pytest.mark.ways(*LIVE_WAYS)
def test_tool_stats(sonde):
    command = ["-e", "write", "sh", "-c", "echo; echo; echo"]
    kernel, proc = (3, 0) if sonde.way == "bpf" else (0, 3)
    text = sonde.trace("--tool_stats", *command).text
    assert text.endswith(f"\nStats:\n  vfs_getname : {kernel}\n proc_getname: {proc}\n")
    last = sonde.trace("-s", "--tool_stats", "--json", *command).events[-1]
    assert last == {"type": "tool_stats", "vfs_getname": kernel, "proc_getname": proc}


@pytest.mark.parametrize("option", ["-S", "--tool_stats", "--max-events=1"])
def test_bpf_summary_names_what_prevents_it(sonde, option):
    ran = sonde.run("trace", "--bpf-summary", option, "true")
    assert ran.returncode == 129 and f"with {option.split('=')[0]}," in ran.stderr


CROWD = r"""
#include <pthread.h>
#include <unistd.h>
pthread_barrier_t all_here;
void *work(void *unused)
{
    for (int number = 1000; number < 1020; number++)
        syscall(number);
    getppid();
    pthread_barrier_wait(&all_here);
    for (;;)
        pause();
}
int main(void)
{
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    pthread_barrier_init(&all_here, 0, 5001);
    for (int i = 0; i < 5000; i++)
        if (pthread_create(&(pthread_t){ 0 }, &small, work, 0))
            return 1;
    pthread_barrier_wait(&all_here);
}
"""


def test_thousands_of_threads_that_end_at_once_keep_their_tallies(sonde):
    crowd = compile_to(sonde.folder / "crowd", CROWD, "-pthread")
    text = sonde.trace("--summary-mode", "total", crowd).text
    assert re.search(r"getppid +5000 ", text) and "LOST" not in text
