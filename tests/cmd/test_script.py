"""`sonde script` on files that perf has recorded."""

import json
import os
import re
import shutil
from itertools import pairwise
from pathlib import Path
from select import select
from subprocess import DEVNULL

import pytest
from harness import needs


def perf(sonde, *arguments):
    needs("perf")
    process = sonde.spawn("perf", *arguments, stdin=DEVNULL)
    printed, said = process.communicate()
    assert process.returncode == 0, said
    return printed


def record(sonde, *arguments):
    perf(
        sonde, "record", "-operf.data", "--no-bpf-event", "-e", "cpu-clock:u", "-F", 500, *arguments
    )


def script(sonde, *arguments):
    ran = sonde.run("script", *arguments)
    assert ran.returncode == 0, ran.stderr
    return ran


def stacks_in(text, leaf="spin"):
    """Root first, as flame graphs have them."""
    samples = [re.findall(r"^\t +\w+ ([^+ ]+)", part, re.MULTILINE) for part in text.split("\n\n")]
    found = {";".join(reversed(names)) for names in samples if names[:1] == [leaf]}
    assert found
    return found


@pytest.mark.parametrize(
    "recording, ways",
    [
        (
            ["--sample-cpu", "-d", "--user-regs=sp"],
            [
                [],
                ["--ns", "-F", "+pid"],
                ["-F", "-period,-dso"],
                ["-F", "comm,cpu,ip,sym"],
                ["-F", "sw:comm,tid", "-F", "hw:time"],
                ["-F", "tid,addr,uregs"],
                ["-S", "spin", "-F", "ip,sym,srcline"],
                ["--show-task-events", "--show-mmap-events", "-c", "stacks"],
            ],
        ),
        (["-g"], [[], ["-G"], ["--max-stack", 1]]),
    ],
)
@pytest.mark.perf_6_1
def test_text_is_perfs(sonde, stacks, recording, ways):
    record(sonde, *recording, stacks, "callers")
    for way in ways:
        assert script(sonde, *way).stdout == perf(sonde, "script", *way)


@pytest.mark.parametrize(
    "case, ending",
    [
        ("callers", r"main;(parse|render);spin"),
        ("deep", r"main;(recurse;){301}spin"),
        ("big", r"main;big_frame;spin"),
        ("signal", r"main;raiser;.*;on_signal;spin"),
    ],
)
def test_dwarf_stacks_reach_the_root(sonde, stacks, case, ending):
    record(sonde, "--call-graph", "dwarf,40000", stacks, case)
    for stack in stacks_in(script(sonde).stdout):
        assert re.fullmatch(f"_start;.*;{ending}", stack)


@pytest.mark.parametrize(
    "case, size, reason",
    [("deep", 1024, "longer than its copy"), ("sparse", 40000, "never touched")],
)
def test_cut_stack_is_marked_and_explained(sonde, stacks, case, size, reason):
    record(sonde, "--call-graph", f"dwarf,{size}", stacks, case)
    ran = script(sonde)
    assert all(stack.startswith("[cut];") for stack in stacks_in(ran.stdout))
    assert re.search(rf"\d+ of \d+ stacks are cut, because .*{reason}", ran.stderr)


def test_names_are_demangled_and_escaped(sonde, stacks):
    record(sonde, "sh", "-c", f"{stacks} rust; {stacks} odd-name")
    text = script(sonde).stdout
    assert " mycrate::foo::bar+0x" in text
    assert r"[a 7] <b>;\033[1m\n " in text and "\033" not in text


@pytest.mark.parametrize("options", [["-N"], ["-B"], ["--buildid-mmap", "-N"]])
def test_replaced_binary_never_lends_its_names(sonde, stacks, options):
    program = Path(shutil.copy(stacks, sonde.folder))
    record(sonde, *options, program, "big")
    shutil.copy(sonde.workload("scenes"), sonde.folder / "other")
    (sonde.folder / "other").replace(program)
    ran = script(sonde, "--dsos", "stacks", "-F", "ip,sym")
    assert {line.split()[1] for line in ran.stdout.splitlines()} == {"[unknown]"}
    assert f"names are missing for {program}: the file there now is not the one" in ran.stderr

    (sonde.folder / f"old{sonde.folder}").mkdir(parents=True)
    shutil.copy(stacks, sonde.folder / f"old{program}")
    assert " spin+0x" in script(sonde, "--symfs", "old").stdout


def test_deleted_binary_is_named_from_perfs_cache(sonde, stacks):
    program = Path(shutil.copy(stacks, sonde.folder))
    record(sonde, program, "big")
    program.unlink()
    assert " spin+0x" in script(sonde).stdout


def test_pager_only_on_a_terminal(sonde, stacks, monkeypatch):
    record(sonde, stacks, "big")
    monkeypatch.setenv("PERF_PAGER", "cat >paged")
    text = script(sonde).stdout
    ours, theirs = os.openpty()
    assert sonde.run("script", stdout=theirs).returncode == 0
    os.close(ours)
    os.close(theirs)
    assert text and (sonde.folder / "paged").read_text() == text


def test_json_says_what_the_text_does(sonde, stacks):
    record(sonde, "--call-graph", "dwarf,1024", "sh", "-c", f"{stacks} deep; {stacks} odd-name")
    samples = list(map(json.loads, script(sonde, "--json", "-F", "+srcline").stdout.splitlines()))
    times = script(sonde, "--ns", "-F", "time").stdout.replace(":", "").replace(".", "").split()
    assert [sample["time_ns"] for sample in samples] == list(map(int, times))
    assert samples[-9]["comm"] == "[a 7] <b>;\x1b[1m\n"[:15]

    deep = next(s for s in samples if [f["symbol"] for f in s["stack"][:2]] == ["spin", "recurse"])
    assert deep["cut"] == "too_deep" and deep["event"] == "cpu-clock:u"
    leaf = deep["stack"][0]
    assert leaf["dso"] == str(stacks) and leaf["file"].endswith("/stacks.c") and not leaf["kernel"]

    options = ["--json", "--show-task-events", "--show-mmap-events", "-F", "tid"]
    others = list(map(json.loads, script(sonde, *options).stdout.splitlines()))
    assert {other["type"] for other in others} == {"sample", "comm", "fork", "exit", "mmap"}
    assert {"type": "sample", "tid": deep["tid"]} in others


def test_pipe_is_read_by_default_unless_it_is_silent(sonde, stacks):
    record(sonde, stacks, "rust")
    recorder = sonde.spawn(sonde.program, "record", "-o", "-", stacks, "big")
    select([recorder.stdout], [], [])
    assert " spin+" in sonde.run("script", stdin=recorder.stdout).stdout
    ran = sonde.run("script", stdin=sonde.spawn("cat").stdout)
    assert " mycrate::" in ran.stdout and "standard input is silent" in ran.stderr


def test_every_reader_prefers_a_pipe_to_perf_data(sonde, stacks):
    record(sonde, stacks, "rust")
    piped = sonde.spawn(sonde.program, "record", "-e", "task-clock", "-o", "-", stacks, "big")
    (sonde.folder / "piped").write_bytes(piped.stdout.buffer.read())

    def read(*words):
        feeder = sonde.spawn("cat", "piped")
        select([feeder.stdout], [], [])
        return sonde.run(*words, stdin=feeder.stdout).stdout

    for words in ["evlist", "report --stats", "report --header-only", "script -D"]:
        assert "task-clock" in read(*words.split()), words
    (sonde.folder / "perf.data").unlink()
    assert str(stacks) in read("buildid-list")


def test_symbols_from_a_file_and_by_address(sonde, stacks):
    record(sonde, stacks, "callers")
    every = script(sonde, "-F", "ip", "-S", "spin").stdout.split()
    (sonde.folder / "names").write_text("\ufeffspin\r\nnone\r\n")
    assert every and script(sonde, "-F", "ip", "-S", "file://names").stdout.split() == every
    chosen = script(sonde, "-F", "ip", "-S", f"0x{every[0]}").stdout.split()
    assert chosen == [every[0]] * every.count(every[0])


def test_time_range(sonde, stacks):
    record(sonde, stacks, "big")
    times = script(sonde, "--ns", "-F", "time").stdout.replace(":", "").split()
    chosen = script(sonde, "--ns", "-F", "time", "--time", f"{times[2]},{times[6]}").stdout
    assert chosen.replace(":", "").split() == times[2:7]


@pytest.mark.parametrize("ranges", ["10%/2", "0%-35%", "10%/1,10%/10", "25%", "{1},{4} {7},"])
def test_time_ranges_are_perfs(sonde, stacks, ranges):
    while True:  # a busy machine can leave a tenth of the run without a sample
        record(sonde, stacks, "big")
        times = script(sonde, "--ns", "-F", "time").stdout.replace(":", "").split()
        seconds = list(map(float, times))
        if max(b - a for a, b in pairwise(seconds)) < (seconds[-1] - seconds[0]) / 11:
            break
    options = ["--ns", "-F", "time", "--time", ranges.format(*times)]
    theirs = sonde.spawn("perf", "script", "-i", "perf.data", *options).communicate()[0]
    assert script(sonde, *options).stdout == theirs and 0 < theirs.count("\n") < len(times)


@pytest.mark.parametrize(
    "words, status, message",
    [
        (["-F", "smy"], 129, "did you mean 'sym'?"),
        (["--time", "5"], 129, "'5' is not a range of seconds"),
        (["--time", "50%/3"], 129, "or a share such as"),
        (["--time", "2,1"], 129, "runs backwards"),
        (["perf.data"], 129, "to read a recording, give -i FILE"),
        (["-F", "+cpu"], 1, "record with --sample-cpu"),
        (["-C", "0"], 1, "sonde record --sample-cpu"),
    ],
)
def test_mistake_is_explained(sonde, words, status, message):
    if status == 1:
        record(sonde, "true")
    ran = sonde.run("script", *words)
    assert ran.returncode == status and message in ran.stderr


@pytest.mark.parametrize("name", ["callchain-systemwide", "group-desc", "i686-six-events"])
def test_other_machines_samples_are_perfs_and_have_no_names_from_here(sonde, corpus, name):
    path = corpus / f"{name}.data"
    options = ["-fi", path, "-G", "-F", "comm,tid,time,period,ip,dso"]
    assert script(sonde, *options).stdout == perf(sonde, "script", *options)
    names = script(sonde, "-fi", path, "-G", "-F", "ip,sym").stdout.split()[1::2]
    assert set(names) == {"[unknown]"}
