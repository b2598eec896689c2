"""The text of `sonde report`, against perf's for the same file."""

import csv
import os
import re

import pytest
from reports import perf_report, record, report, rows


def assert_same(sonde, ways, tidy=str):
    for way in ways:
        assert tidy(report(sonde, *way.split()).stdout) == tidy(
            perf_report(sonde, *way.split())
        ), way


def unordered(text):
    """For where the order of equal lines is perf's accident."""
    return sorted(text.splitlines())


@pytest.fixture
def graph(sonde):
    return sonde.workload("graph")


@pytest.mark.perf_6_1
def test_call_graphs(sonde, graph):
    record(sonde, "-g", graph)
    ways = ["", "-g callee", "-g fractal,5", "-g graph,0,1", "-g count", "--percent-limit 20"]
    assert_same(sonde, ways + ["-g none", "-s dso", "-s comm -q", "--max-stack 2 -g callee"])
    ways = ["", "-G", "-s sym", "-g fractal,10,period", "-S spin"]
    assert_same(sonde, [f"--no-children {way}" for way in ways])
    assert_same(sonde, ["-F overhead,sym", "-F overhead_children,overhead,sym -g none"], unordered)
    ways = ["flat", "folded", "folded,5,caller,count", "folded -t :"]
    assert_same(sonde, [f"--no-children -g {way}" for way in ways], unordered)


@pytest.mark.perf_6_1
def test_our_own_recording(sonde):
    ran = sonde.run("record", "-g", "-e", "cpu-clock:u", "-F", 1000, sonde.workload("graph"))
    assert ran.returncode == 0, ran.stderr
    assert_same(sonde, ["--no-inline --no-children -g none -n", "-s comm -g none"])


@pytest.mark.perf_6_1
def test_parent(sonde, graph):
    record(sonde, "-g", graph)
    ways = ["-p ^large$", "-p small|large -G", "-p small|large", "-p recurse -x -s parent"]
    assert_same(sonde, [f"--no-children -g none {way}" for way in ways])


@pytest.mark.perf_6_1
def test_columns(sonde, graph):
    record(sonde, "--sample-cpu", graph)
    assert_same(
        sonde,
        [
            "",
            "-n --show-total-period --show-cpu-utilization",
            "-s pid,cpu,time",
            "-s time --time-quantum 20ms --ns",
            "-s srcline,srcfile",
            "-s +srcline --full-source-path",
            "-s sym,overhead",
            "-F sample,sym,overhead",
            "-F +period -s dso",
            "-F overhead",
            "-t , -n",
            "-t p -q -s sym",
            "-w 12,3,20,8",
            "-w 5,0,4",
        ],
    )


@pytest.mark.perf_6_1
def test_filters(sonde, graph):
    record(sonde, "--sample-cpu", graph)
    steps = sorted(row["time_ns"] for row in rows(sonde, "-s", "time", "--time-quantum", "1ms"))
    middle = f"{steps[len(steps) // 2] / 1e9:.3f}".rstrip("0").rstrip(".")
    (row,) = rows(sonde, "-s", "tid")
    assert_same(
        sonde,
        [
            "-S spin",
            "-S spin,outer --percentage relative",
            "-c graph -d graph",
            "-d graph -s dso",
            "-c absent",
            f"--tid {row['thread']['id']}",
            f"--time {middle},",
            f"-C {min(os.sched_getaffinity(0))},{max(os.sched_getaffinity(0))}",
        ],
    )


@pytest.mark.perf_6_1
def test_several_events(sonde, graph):
    record(sonde, graph, events="cpu-clock:u,task-clock:u,major-faults:u")
    assert_same(sonde, ["", "--group -n", "--no-skip-empty"])
    record(sonde, "-g", graph, events="{cpu-clock:u,task-clock:u}")
    assert_same(sonde, ["-g none", "--no-children", "-g none --show-total-period -t ;"])
    assert_same(sonde, ["--no-group -q"])


def test_tracepoints(sonde):
    sonde.require_privilege()
    events = "syscalls:sys_enter_read,syscalls:sys_exit_read"
    record(sonde, "dd", "if=/dev/zero", "of=/dev/null", "count=9", events=events, rate=())
    assert_same(sonde, ["", "-s comm,trace"])
    # perf 6.1 leaves these cells blank, so only its headings are compared.
    ways = ["-s fd,count", "-s sys_enter_read.count"]
    assert_same(sonde, ways, lambda text: re.findall("#.*", text))
    assert re.search(r"% +9 +0 +512\n", report(sonde, "-n", "-s", "fd,count").stdout)
    assert rows(sonde, "-s", "fd,%1.count")[0]["fields"] == {"fd": "0", "count": "512"}


@pytest.mark.perf_6_1
def test_cgroup(sonde, graph):
    sonde.require_privilege()
    record(sonde, "--all-cgroups", graph)
    assert_same(sonde, ["-s cgroup,sym"])


@pytest.mark.perf_6_1
def test_unwound_stacks(sonde, graph):
    record(sonde, "--call-graph", "dwarf,2048", graph)
    assert_same(sonde, ["--no-children -g none", "-s comm -g none"])
    shares = [
        re.findall(r"(\S+%) +(\S+%) +\[\.\] (inner \(inlined\)|outer|recurse|small)", text)
        for text in (report(sonde, "-s", "sym").stdout, perf_report(sonde, "-s", "sym"))
    ]
    assert len(shares[0]) == 4 and sorted(shares[0]) == sorted(shares[1])


@pytest.mark.parametrize(
    "name, ways",
    [
        ("callchain-systemwide", ["-s comm,dso -g none", "-s pid,cpu --no-children -g none"]),
        ("i686-six-events", ["", "--group -s dso"]),
        ("armv7-six-events", ["-s comm,dso -n"]),
        ("group-desc", ["-s dso --show-total-period"]),
        ("lost-samples", ["-s dso"]),
        ("fixed-period", ["-s dso --show-cpu-utilization"]),
        ("numa-old", ["-s comm,dso"]),
        ("pipe-old", ["-s comm,dso"]),
        ("pipe-features-612", ["-s comm,dso"]),
    ],
)
def test_public_recording(sonde, corpus, name, ways):
    assert_same(sonde, [f"-fi {corpus / name}.data {way}" for way in ways])


def test_rows_add_up_to_every_public_recording(sonde, corpus):
    with open(corpus / "MANIFEST.tsv") as manifest:
        for entry in csv.DictReader(manifest, delimiter="\t"):
            found = rows(sonde, "--no-branch-stack", "-fi", corpus / entry["file"], "--no-group")
            sums = [row["events"][0] for row in found]
            assert sum(each["samples"] for each in sums) == int(entry["samples"]), entry["file"]
            assert sum(each["period"] for each in sums) == int(entry["period_sum"]), entry["file"]
