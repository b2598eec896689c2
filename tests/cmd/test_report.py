"""`sonde report` on workloads that know their own answer."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from perf_data import cut_amid_samples
from reports import folded, perf, record, report, rows

WHOLE_STACKS = ("--call-graph", "dwarf,40000")


def stacks_of(row):
    """Periods by stack, from a row's graph."""
    paths = []
    for branch in row["graph"]:
        name = "[cut]" if branch.get("cut") else branch["symbol"]
        paths.append((() if branch["parent"] is None else paths[branch["parent"]]) + (name,))
    return {path: b["own_period"] for path, b in zip(paths, row["graph"]) if b["own_period"]}


@pytest.mark.every_architecture
def test_callers_have_their_shares(sonde, stacks):
    record(sonde, *WHOLE_STACKS, stacks, "callers", rate=("-F", 250))
    shares = {row["symbol"]: row["events"][0] for row in rows(sonde)}
    assert shares["main"]["children_percent"] > 95 and shares["spin"]["percent"] > 95
    assert 55 < shares["parse"]["children_percent"] < 90
    assert 10 < shares["render"]["children_percent"] < 45
    counts = {re.sub(".*;main;", "", stack): n for stack, n in folded(sonde, "-S", "spin").items()}
    assert counts.keys() == {"parse;spin", "render;spin"}
    assert sum(counts.values()) == shares["spin"]["samples"]


def test_recursion_counts_once_and_is_drawn_to_any_depth(sonde, stacks):
    record(sonde, *WHOLE_STACKS, stacks, "deep", rate=("-F", 250))
    shares = {row["symbol"]: row["events"][0] for row in rows(sonde, "-S", "spin")}
    assert shares["recurse"]["children_period"] == shares["spin"]["period"]
    text = report(sonde, "--no-children", "-S", "spin").stdout
    assert text.count(" recurse\n") == 301


def test_cut_stack_is_marked_but_is_no_row(sonde, stacks):
    record(sonde, "--call-graph", "dwarf,1024", stacks, "deep")
    ran = report(sonde, "-S", "spin")
    assert "[.] spin\n            |\n            ---[cut]\n" in ran.stdout
    assert "stacks are cut, because" in ran.stderr
    assert all(stack.startswith("[cut];recurse;") for stack in folded(sonde, "-S", "spin"))

    _, table, *found = map(json.loads, report(sonde, "--json", "-S", "spin").stdout.splitlines())
    assert [row["symbol"] for row in found] == ["spin", "recurse"]
    assert table["events"][0]["cut_stacks"] == found[0]["events"][0]["samples"]
    assert {path[0] for path in stacks_of(found[0])} == {"[cut]"}


def test_names_are_demangled_and_escaped(sonde, stacks):
    record(sonde, "--call-graph", "dwarf", "sh", "-c", f"{stacks} rust; {stacks} odd-name")
    text = report(sonde, "-s", "comm,pid,sym").stdout
    assert "[.] mycrate::foo::bar\n" in text and re.search(r"[- ]{3}mycrate::foo::bar\n", text)
    assert text.count(r"[a 7] <b>;\033[1m\n ") > 1 and "\033" not in text
    assert "[a 7] <b>;\033[1m\n" in {row["comm"] for row in rows(sonde)}
    lines = report(sonde, "-q", "-g", "none", "-t", ";").stdout.strip().splitlines()
    assert {line.count(";") for line in lines} == {4}


def test_inlined_functions(sonde):
    record(sonde, "-g", sonde.workload("graph"))
    assert "inlined" not in report(sonde).stdout
    assert any(stack.endswith(";outer;inner (inlined)") for stack in folded(sonde, "--inline"))
    (inner,) = [row for row in rows(sonde, "--inline") if row.get("inlined")]
    assert inner["symbol"] == "inner" and inner["events"][0]["period"] == 0


def test_a_filter_selects_samples_and_never_hides_their_callers(sonde):
    record(sonde, "-g", sonde.workload("graph"))
    everything = {row["symbol"]: row["events"][0] for row in rows(sonde)}
    chosen = {row["symbol"]: row["events"][0] for row in rows(sonde, "-S", "outer")}
    assert chosen["start"]["children_period"] == everything["outer"]["period"]
    assert "[.] start\n" in report(sonde, "-S", "outer").stdout
    (row,) = rows(sonde, "-S", "outer", "-s", "comm")
    assert row["events"][0]["percent"] == everything["outer"]["percent"]


def test_json_has_what_the_text_has(sonde):
    record(sonde, "-g", "--sample-cpu", sonde.workload("graph"))
    counts = {}
    for row in rows(sonde, "--no-children", "-g", "caller,0"):
        assert sum(stacks_of(row).values()) == row["events"][0]["period"]
        counts |= {path[1:]: period // 10**6 for path, period in stacks_of(row).items()}
    assert counts == {tuple(stack.split(";")[1:]): n for stack, n in folded(sonde).items()}
    assert max(len(row["graph"]) for row in rows(sonde, "-s", "comm", "-g", "0,1")) <= 8

    keys = "comm,tid,tgid,dso,sym,cpu,time,srcline,srcfile"
    row = rows(sonde, "--no-children", "-g", "srcline", "-S", "spin", "-s", keys, "-p", "^st")[0]
    assert row["thread"] == row["process"] and row["thread"]["comm"] == row["comm"] == "graph"
    assert (row["dso"], row["symbol"], row["srcfile"]) == ("graph", "spin", "graph.c")
    assert row["parent"] == "start" and row["time_ns"] % 10**8 == 0
    assert row["cpu"] in os.sched_getaffinity(0)
    leaf = row["graph"][0]
    assert row["srcline"] == f"{os.path.basename(leaf['file'])}:{leaf['line']}"


def test_address_graph_tells_calls_apart(sonde):
    record(sonde, "-g", sonde.workload("graph"))
    (row,) = rows(sonde, "--no-children", "-S", "spin", "-g", "caller,address,3")
    calls = {branch["offset"] for branch in row["graph"] if branch["symbol"] == "start"}
    assert len(calls) == 2
    assert re.search(r"--start graph\.c:\d+\n", report(sonde, "-g", "address").stdout)


def test_a_caller_is_at_the_line_of_its_call(sonde):
    record(sonde, "-g", sonde.workload("graph"))
    source = (Path(__file__).parents[1] / "workloads/graph.c").read_text().splitlines()
    (row,) = rows(sonde, "--no-children", "-S", "spin", "-g", "caller,srcline,0")
    calls = [(row["graph"][b["parent"]], b) for b in row["graph"] if b["parent"]]
    assert len(calls) > 5
    for caller, callee in calls:
        assert f"{callee['symbol']}(" in source[caller["line"] - 1]


@pytest.mark.perf_6_1
def test_standard_input_and_header(sonde):
    record(sonde, sonde.workload("graph"))
    with open(sonde.folder / "piped", "w") as piped:
        assert sonde.spawn("perf", "inject", "-i", "perf.data", stdout=piped).wait() == 0
    with open(sonde.folder / "piped") as piped:
        ran = sonde.run("report", "-i", "-", "-s", "comm", stdin=piped)
    assert ran.stdout == report(sonde, "-s", "comm").stdout
    header = report(sonde, "--header-only").stdout
    assert report(sonde, "--header").stdout.startswith(header + "#\n# Total Lost Samples: 0\n")
    assert report(sonde, "--stats").stdout == perf(sonde, "report", "--stats")


def test_pager_gets_the_report_and_the_file_views(sonde, monkeypatch):
    record(sonde, sonde.workload("graph"))
    monkeypatch.setenv("PERF_PAGER", "cat >paged")
    ours, theirs = os.openpty()
    for way in "--stdio", "--stats":
        assert sonde.run("report", way, stdout=theirs).returncode == 0
        assert (sonde.folder / "paged").read_text() == report(sonde, way).stdout
    os.close(ours)
    os.close(theirs)


def test_symfs_names_a_binary_that_has_moved(sonde):
    program = Path(shutil.copy(sonde.workload("graph"), sonde.folder))
    record(sonde, "-N", program)
    named = report(sonde).stdout
    os.renames(program, sonde.folder / f"root{program}")
    assert "spin" in named and "spin" not in report(sonde).stdout
    assert report(sonde, "--symfs", "root").stdout == named


def test_damaged_file_is_reported_as_far_as_it_goes(sonde):
    one_cpu = [min(os.sched_getaffinity(0))]  # so that the exec's record is before the cut
    record(sonde, sonde.workload("graph"), preexec_fn=lambda: os.sched_setaffinity(0, one_cpu))
    kept = cut_amid_samples(sonde.folder / "perf.data")
    for way, shown in (["-ns", "comm"], "100.00% +{}  graph"), (
        ["--stats"],
        r"SAMPLE events: +{}\b",
    ):
        ran = sonde.run("report", *way)
        assert ran.returncode == 1 and "is cut short" in ran.stderr
        assert re.search(shown.format(kept), ran.stdout)


@pytest.mark.parametrize(
    "events, rate, words, cause",
    [
        ("cpu-clock:u", ("-c", 10**10), [], "ended before its first sample"),
        ("page-faults:u", ("-c", 10**9), [], "fewer times than its period"),
        ("page-faults:u", ("-c", 1), ["-c", "absent"], "samples is selected"),
        ("page-faults:u", ("-c", 1), ["--time", "0,0.001"], "within --time"),
        ("page-faults:u", ("-gc", 1), ["-xp", "absent"], "matches -p"),
    ],
)
def test_empty_report_says_why(sonde, events, rate, words, cause):
    record(sonde, "true", events=events, rate=rate)
    assert cause in report(sonde, *words).stderr


def test_mistakes_are_explained(sonde):
    record(sonde, "true")
    for words, status, message in [
        ("-s smybol", 129, "did you mean 'symbol'?"),
        ("-s ,", 129, "the list is empty"),
        ("-F socket", 129, "'socket' is not in sonde yet"),
        ("-s symbol_from", 129, "is of branches"),
        ("-b --mem-mode", 129, "cannot be used together"),
        ("-b", 1, "record with -b"),
        ("--branch-history", 1, "record with -b"),
        ("--mem-mode", 1, "sonde mem record"),
        ("-s symbol_daddr", 1, "record with -d"),
        ("-g flatt", 129, "did you mean 'flat'?"),
        ("-g 101", 129, "not a percentage"),
        ("-g 1,2,3", 129, "third number"),
        ("--percent-limit nan", 129, "not a percentage"),
        ("--percentage both", 129, "neither relative nor absolute"),
        ("--time-quantum 0", 129, "less than a nanosecond"),
        ("-w 9999999", 129, "4096"),
        ("-t .", 129, "cannot be the separator"),
        ("-p (", 129, "not a regular expression"),
        ("--gtk", 129, "not in sonde yet"),
        ("--json --stats", 129, "no JSON form"),
        ("--json -t ,", 129, "no JSON form"),
        ("--json -w 5", 129, "no JSON form"),
        ("-g", 1, "record with -g"),
        ("-p main", 1, "record with -g"),
        ("-s cpu", 1, "record with --sample-cpu"),
        ("-s cgroup", 1, "record with --all-cgroups"),
    ]:
        ran = sonde.run("report", *words.split())
        assert (ran.returncode, ran.stdout) == (status, "") and message in ran.stderr, words
