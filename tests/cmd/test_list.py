"""sonde list, on this machine. tests/events/listing.c has other machines."""

import json
import os
import pty
import re
import subprocess
from pathlib import Path

import pytest
from harness import needs


def listed(sonde, *words, **options):
    ran = sonde.run("list", *words, **options)
    assert ran.returncode == 0, ran.stderr
    return ran


def names(sonde, *words):
    return listed(sonde, "--raw-dump", *words).stdout.split()


@pytest.mark.parametrize("word", ["hw", "sw", "cache", "sched:*wak*", "cpu-cl"])
@pytest.mark.perf_6_1
def test_lines_are_those_of_perf(sonde, word):
    needs("perf")
    theirs = subprocess.run(["perf", "list", word], capture_output=True, text=True).stdout
    assert listed(sonde, word, "--no-desc").stdout.split("\n") == theirs.split("\n")


def test_every_name_is_taken(sonde):
    sonde.require_privilege()
    every = names(sonde)
    assert len(every) == len(set(every)) and {"cpu-clock", "sched:sched_switch"} <= set(every)
    tools = {"duration_time", "user_time", "system_time"}
    assert tools <= set(every)
    assert sonde.run("stat", "-e", ",".join(names(sonde, "sw")), "true").returncode == 0
    options = [f"-e{name}" for name in every if name not in tools]
    ran = sonde.run("record", "--dry-run", *options, "true")
    assert ran.returncode == 0, ran.stderr


def test_globs_and_categories(sonde):
    assert names(sonde, "M??OR-f") == ["major-faults", "minor-faults"]
    assert names(sonde, "sw", "task-clock") == names(sonde, "software")
    assert names(sonde, "major-f", "-d", "minor-f", "--", "-clock") == names(
        sonde, "m??or-f", "*-clock"
    )
    assert names(sonde, "task:") == names(sonde, "task:*") != []
    ran = listed(sonde, "cpu-clokc")
    assert ran.stdout == "" and "matches 'cpu-clokc'\n  did you mean cpu-clock?" in ran.stderr


def test_json_and_details_give_the_kernels_numbers(sonde):
    sonde.require_privilege()
    number = int(Path("/sys/kernel/tracing/events/sched/sched_switch/id").read_text())
    (event,) = json.loads(listed(sonde, "sched:sched_switch", "--json").stdout)
    assert event["Encoding"] == f"type=2,config={number:#x}"
    assert "prev_comm, prev_pid" in event["PublicDescription"]
    text = listed(sonde, "--details", "-v", "sched:sched_switch").stdout
    assert event["Encoding"] in text and "next_pid" in text
    assert max(map(len, text.splitlines())) <= 80
    assert json.loads(listed(sonde, "-j", "no such thing").stdout) == []


def test_what_is_missing_is_said(sonde):
    sonde.require_privilege()
    needs("unshare")
    hide = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none /sys && exec "$@"', "-"]
    ran = listed(sonde, under=hide)
    assert "cpu-clock" in ran.stdout and "Hardware event" not in ran.stdout
    assert re.search("hardware, cache, vendor events: .* no PMU", ran.stderr)
    assert "tracepoint events: tracefs is not mounted" in ran.stderr
    assert listed(sonde, "sw", under=hide).stderr == ""


def test_a_terminal_gets_the_pager(sonde):
    ours, theirs = pty.openpty()
    listed(sonde, "sw", stdout=theirs, env=os.environ | {"PERF_PAGER": "cat >paged"})
    os.close(ours)
    os.close(theirs)
    assert (sonde.folder / "paged").read_text().startswith("\nList of pre-defined events")


@pytest.mark.parametrize(
    "words, message",
    [
        ("metric", "perf's 'metric' category is not in sonde yet"),
        ("--deprecated", "perf's --deprecated is not in sonde yet"),
        ("--raw-dump --json", "cannot go with"),
    ],
)
def test_refusals(sonde, words, message):
    ran = sonde.run("list", *words.split())
    assert (ran.returncode, ran.stdout) == (129, "") and message in ran.stderr


def test_libpfm_is_loaded_only_for_a_vendors_name(sonde):
    def loads(event):
        told = os.environ | {"LD_DEBUG": "files"}
        return "libpfm" in sonde.run("record", "--dry-run", "-e", event, "true", env=told).stderr

    assert not loads("cycles,cpu-clock") and loads("inst_retired.any")


def test_a_broken_libpfm_is_named(sonde):
    (sonde.folder / "libpfm.so.4").write_text("not a library")
    broken = os.environ | {"LD_LIBRARY_PATH": str(sonde.folder)}
    assert "install libpfm4" in sonde.run("record", "-e", "a.b", "true", env=broken).stderr
