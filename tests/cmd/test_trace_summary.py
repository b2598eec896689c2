"""Summaries, from the kernel (-s) and from the trace (-S)."""

import math
import re
import statistics

import pytest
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
