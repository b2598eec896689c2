"""`sonde export`, read back and held against perf script and workloads that know their answer."""

import os
import pty
import re
import signal
import time
from collections import Counter
from pathlib import Path

import exports
import pytest
import reports
from exports import READERS, export, exported
from harness import status_of, wait_for
from perf_data import cut_amid_samples
from recording import MARKS, perf, record


def perf_stacks(sonde, *arguments):
    stacks = Counter()
    text = perf(sonde, "script", "--no-inline", "-F", "comm,period,ip,sym", *arguments)
    for sample in text.strip().split("\n\n"):
        head, *frames = map(str.split, sample.splitlines())
        stacks[(head[0], *(frame[1] for frame in reversed(frames)))] += int(head[1])
    return stacks


def in_function(stacks, name):
    """By thread."""
    found = Counter()
    for stack, weight in stacks.items():
        found[stack[0]] += weight * (stack[-1] == name)
    return +found


@pytest.mark.perf_6_1
def test_every_format_has_the_stacks_of_perf_script(sonde):
    graph = sonde.workload("graph")
    reports.record(sonde, "-g", graph)
    expected = perf_stacks(sonde)
    assert ("start", "large", "small", "spin") in (stack[-4:] for stack in expected)
    for format in READERS:
        assert exported(sonde, format) == expected, format
    inlined = exported(sonde, "folded", "--inline")
    assert ("start", "small", "outer", "inner") in (stack[-4:] for stack in inlined)

    source = Path(__file__).parents[1] / "workloads/graph.c"
    lines = source.read_text().splitlines()
    for stack in exports.pprof(export(sonde, "pprof")[0], with_lines=True):
        for (_, file, line), (callee, *_) in zip(stack[2:], stack[3:]):
            assert file.endswith("graph.c") and f"{callee}(" in lines[line - 1]


def test_counts_threads_and_filters(sonde, busy):
    record(sonde, *MARKS, "-g", busy, "family")
    for format in READERS:
        assert in_function(exported(sonde, format), "mark") == {"busy": 40, "kin": 20}, format
    kin = exported(sonde, "folded", "--comms", "kin", "-S", "mark")
    assert [(stack[-2:], count) for stack, count in kin.items()] == [(("kin_thread", "mark"), 20)]
    assert exported(sonde, "folded", "-S", "mark", "--max-stack", 1) == {
        ("busy", "mark"): 40,
        ("kin", "mark"): 20,
    }
    for format, read in READERS.items():
        data, said = export(sonde, format, "-S", "nothing")
        assert not read(data) and "samples is selected" in said
    assert "names must be whole" in sonde.run("script", "-S", "nothing").stderr
    assert "shows whose they are" in sonde.run("script", "--pid", 1).stderr
    assert "no sample is within --time" in sonde.run("script", "--time", "0.1,0.2").stderr


def test_odd_names_stay_text_and_cut_stacks_stay_marked(sonde, stacks):
    reports.record(sonde, "--call-graph", "dwarf,16", stacks, "odd-name", rate=("-F", 200))
    shown = r"[a 7] <b>;\033[1m\n"
    for format, read in READERS.items():
        data, said = export(sonde, format, "-S", "spin")
        ((thread, root, *_, leaf),) = read(data)
        assert thread == (shown.replace(";", ":") if format == "folded" else shown)
        assert (root, leaf) == ("[cut]", "spin")
        assert "stacks are cut" in said
        assert format == "pprof" or b"\033" not in data
        assert format in ("folded", "speedscope", "pprof") or b"stacks are cut" in data


def test_one_event_is_chosen_and_the_rest_are_owned_up_to(sonde, busy):
    record(sonde, "-e", "cpu-clock/freq=1000/u,page-faults/period=1/u", busy, "marks", 1, 25)
    assert re.search(r"alone, without \d+ samples of other events", export(sonde, "folded")[1])
    assert exported(sonde, "folded", "-e", "page-faults", "-S", "mark") == {("busy", "mark"): 25}


def test_format_follows_from_the_name(sonde, busy):
    record(sonde, *MARKS, busy, "marks", 1, 7)
    names = "a.folded a.SVG a.pb.gz a.speedscope.json a.firefox.json a.timeline.json"
    for name, read in zip(names.split(), READERS.values(), strict=True):
        assert sonde.run("export", "-o", name, "-S", "mark").returncode == 0
        assert read((sonde.folder / name).read_bytes()) == {("busy", "mark"): 7}
    piped = sonde.spawn(sonde.program, "record", *MARKS, "-o", "-", busy, "marks", 1, 7)
    ran = sonde.run("export", "--format=folded", "-i", "-", "-S", "mark", stdin=piped.stdout)
    assert ran.stdout == "busy;mark 7\n"


@pytest.mark.parametrize(
    "making, reading",
    [("trace record", "trace"), ("record -e page-faults:u --counts", "stat report")],
)
def test_reader_spares_its_input(sonde, making, reading):
    assert sonde.run(*making.split(), "true").returncode == 0
    data = (sonde.folder / "perf.data").read_bytes()
    ran = sonde.run(*reading.split(), "-i", "perf.data", "-o", "perf.data")
    assert ran.returncode == 1 and "would be overwritten" in ran.stderr
    assert (sonde.folder / "perf.data").read_bytes() == data


def test_a_dash_is_never_a_file(sonde):
    assert "exit_group" in sonde.run("trace", "-o", "-", "true").stdout
    assert "needs the name of a file" in sonde.run("diff", "--html", "-").stderr
    assert not (sonde.folder / "-").exists()


def test_recording_is_never_overwritten(sonde, busy):
    record(sonde, *MARKS, busy, "marks", 1, 7)
    data = (sonde.folder / "perf.data").read_bytes()
    (sonde.folder / "link.svg").symlink_to("perf.data")
    (sonde.folder / "folder").mkdir()
    for name, content in {
        "folder/data": data,
        "folder/data.0": b"records",
        "old.svg": b"x",
    }.items():
        (sonde.folder / name).write_bytes(content)
    for name in ("perf.data", "link.svg", "folder/data.0"):
        ran = sonde.run("export", "--format", "svg", "-o", name)
        assert ran.returncode == 1 and "would be overwritten" in ran.stderr
    for words in ["trace -o perf.data true", "stat -e cs:u -o perf.data true"]:
        ran = sonde.run(*words.split())
        assert ran.returncode and "would be overwritten" in ran.stderr
    assert (sonde.folder / "perf.data").read_bytes() == data
    assert sonde.run("export", "-i", "missing", "-o", "old.svg").returncode == 1
    assert (sonde.folder / "old.svg").read_bytes() == b"x"


def test_damaged_recording_is_exported_as_far_as_it_goes(sonde, busy):
    record(sonde, *MARKS, busy, "marks", 1, 2000)
    cut_amid_samples(sonde.folder / "perf.data")
    data, said = export(sonde, "svg", status=1)
    assert 0 < exports.svg(data)["busy", "mark"] < 2000
    assert said.splitlines()[-1].strip()[:30].encode() in data


@pytest.mark.parametrize(
    "words, message",
    [
        ("", "export needs a format"),
        ("-o out.json", "the name out.json implies no format"),
        ("--format fodled", "did you mean 'folded'?"),
        ("--format pprof", "pprof is not text"),
        ("--format svg perf.data", "give -i FILE"),
    ],
)
def test_mistake_is_explained(sonde, words, message):
    master, terminal = pty.openpty()
    with open(master), open(terminal):
        ran = sonde.run("export", *words.split(), stdout=terminal)
    assert ran.returncode == 129 and message in ran.stderr


def calls(sonde, *arguments):
    events = exports.load(export(sonde, "timeline", *arguments)[0])["traceEvents"]
    return [event for event in events if event.get("cat") == "syscall"]


def test_timeline_has_the_calls_of_a_trace(sonde):
    sonde.require_privilege()
    ran = sonde.run("trace", "record", "sh", "-c", "cat /missing/it; sleep 0.2; true")
    assert ran.returncode == 0, ran.stderr
    (failed,) = (c for c in calls(sonde) if c["args"]["args"].get("filename") == "/missing/it")
    assert (failed["name"], failed["args"]["error"]) == ("openat", "ENOENT")
    begun, ended = (c for c in calls(sonde, "--comms", "sleep") if c["name"] == "clock_nanosleep")
    assert (begun["ph"], ended["ph"]) == ("B", "E") and ended["ts"] - begun["ts"] >= 200_000
    assert {call["tid"] for call in calls(sonde, "--pid", failed["pid"])} == {failed["tid"]}
    assert not exported(sonde, "timeline")


def test_call_lasts_until_its_thread_is_killed(sonde):
    sonde.require_privilege()
    process = sonde.spawn(sonde.program, "trace", "record", "sh", "-c", "echo $$; exec sleep 99")
    pid = int(process.stdout.readline())
    wait_for(lambda: (status_of(pid, "Name"), status_of(pid, "State")[0]) == ("sleep", "S"))
    time.sleep(0.3)
    os.kill(pid, signal.SIGKILL)
    process.communicate()
    *_, begun, ended = calls(sonde)
    assert (begun["name"], begun["ph"], ended["ph"]) == ("clock_nanosleep", "B", "E")
    assert ended["ts"] - begun["ts"] >= 300_000


def test_timeline_has_the_calls_and_samples_of_perf(sonde, busy):
    sonde.require_privilege()
    reports.record(sonde, busy, "marks", 1, 30, events="raw_syscalls:*,page-faults", rate=("-c", 1))
    ended = [c["args"]["args"] for c in calls(sonde) if c["name"] == "madvise" and c["ph"] != "B"]
    assert [call["behavior"]["name"] for call in ended].count("DONTNEED") == 30
    assert in_function(exported(sonde, "timeline"), "mark") == {"busy": 30}


@pytest.mark.parametrize("name", ["callchain-systemwide", "armv7-six-events", "lost-samples"])
def test_totals_of_recordings_from_elsewhere(sonde, corpus, name):
    path = corpus / f"{name}.data"
    report = perf(sonde, "report", "--no-group", "-f", "-g", "none", "-s", "comm", "-i", path)
    total = int(re.search(r"Event count \(approx.\): (\d+)", report)[1])
    for format in ("folded", "pprof", "speedscope", "firefox"):
        assert exported(sonde, format, "-f", "-i", path).total() == total, format
    assert exported(sonde, "timeline", "-f", "-i", path)


def test_wall_time_is_the_default_where_it_was_recorded(sonde):
    sonde.require_privilege()
    record(sonde, "--off-cpu", "-g", "sleep", 0.2)
    expected = exported(sonde, "folded")
    asleep = sum(weight for stack, weight in expected.items() if "nanosleep" in ";".join(stack))
    assert asleep > 0.19e9
    rows = reports.rows(sonde, "--no-children")
    assert expected.total() == sum(row["events"][0]["period"] for row in rows)
    for format in ("pprof", "speedscope", "firefox", "timeline"):
        assert exported(sonde, format).total() == expected.total(), format
    assert exported(sonde, "folded", "--no-wall").total() < expected.total() - 0.19e9
