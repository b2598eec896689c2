"""The layout of a line, its options and its colour, and JSON."""

import os
import re
import time
from pathlib import Path

import pytest
from harness import unread

TIME = r"[ \d]{5}\d\.\d{3} "
DURATION = r"\([ \d]+\.\d{3} ms\): "


@pytest.mark.parametrize(
    "options, head",
    [
        ([], rf"{TIME}{DURATION}scenes/\d+ "),
        (["--no-comm"], rf"{TIME}{DURATION}\d+ "),
        (["--no-comm", "--comm"], rf"{TIME}{DURATION}scenes/\d+ "),
        (["--show-cpu"], rf"{TIME}\[\d{{3}}\] {DURATION}scenes/\d+ "),
    ],
)
def test_layout_on_standard_error(sonde, scenes, options, head):
    sonde.require_privilege()
    ran = sonde.run("trace", *options, "-e", "getppid", scenes, "storm")
    assert re.search(rf"^{head}getppid\(\) {{61}}= \d+$", ran.stderr, re.MULTILINE)
    assert (ran.stdout, ran.returncode) == ("", 0)


def test_absolute_time_is_the_monotonic_clock(sonde):
    before = time.monotonic()
    trace = sonde.trace("-T", "true")
    assert before < float(trace.lines[0].time) / 1000 < time.monotonic()


@pytest.mark.parametrize(
    "environment, coloured",
    [({}, True), ({"NO_COLOR": ""}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)],
)
def test_colour_on_a_terminal(sonde, scenes, environment, coloured):
    sonde.require_privilege()
    ours, theirs = os.openpty()
    environment = {"TERM": "xterm"} | environment
    sonde.run("trace", "-e", "chdir", scenes, "counted", stderr=theirs, env=environment)
    shown = os.read(ours, 4096).decode()
    os.close(ours)
    os.close(theirs)
    assert ("\033[31m-1 ENOENT" in shown, "\033" in shown) == (coloured, coloured)
    plain = re.sub(r"\033\[\d+m", "", shown)
    assert 'chdir(filename: "/missing")'.ljust(70) + "= -1 ENOENT" in plain


def calls_named(events, name):
    return [event for event in events if event["type"] == "syscall" and event["name"] == name]


def test_json_call(sonde, scenes):
    trace = sonde.trace("--json", "-e", "openat", scenes, "thread")
    first, *_, call = calls_named(trace.events, "openat")
    assert min(call.pop(key) for key in ("time_ns", "duration_ns", "cpu", "number")) >= 0
    call.pop("continued", None)
    assert call == {
        "type": "syscall",
        "pid": first["tid"],
        "tid": int(trace.stdout),
        "comm": "scenes",
        "abi": {"aarch64": "arm64"}.get(os.uname().machine, "x86_64"),
        "name": "openat",
        "args": {
            "dfd": {"fd": -100, "path": None, "name": "CWD"},
            "filename": "/missing/from-thread",
            "flags": {"value": 0, "names": ["RDONLY"]},
        },
        "result": -1,
        "error": "ENOENT",
        "errno": 2,
    }


def test_json_values(sonde):
    events = sonde.trace("--json", sonde.workload("predict_io")).events
    pipe = calls_named(events, "pipe2")[0]["args"]["fildes"]
    assert pipe[0]["fd"] == 3 and pipe[0]["path"].startswith("pipe:[")

    writes = [call["args"] for call in calls_named(events, "write")]
    assert writes[0] == {"fd": pipe[1], "buf": {"text": "a\0b\x001\n", "cut": False}, "count": 6}
    assert writes[1]["buf"] == {"text": "abcdefghijklmnopqrstuvwxyz012345", "cut": True}

    few, many = [call["args"]["vec"] for call in calls_named(events, "writev")]
    assert (few[1], len(many), many[-1]) == ({"iov_base": None, "iov_len": 0}, 33, {"cut": True})

    failed = next(call for call in calls_named(events, "read") if "error" in call)
    assert re.fullmatch("0x[0-9a-f]+", failed["args"]["buf"]["address"])

    known, unknown = [call["args"] for call in calls_named(events, "ioctl")[:2]]
    assert (known["cmd"], known["arg"]) == ({"value": 0x541B, "name": "FIONREAD"}, 33)
    assert unknown["cmd"] == {"value": 0x1234, "name": None}

    flags = calls_named(events, "fcntl")[0]
    assert (flags["result"], flags["meaning"]["names"]) == (0x800, ["RDONLY", "NONBLOCK"])


def test_json_keeps_bytes_that_are_not_text(sonde, scenes):
    trace = sonde.trace("--json", "-e", "openat", scenes, "escape")
    path = calls_named(trace.events, "openat")[-1]["args"]["filename"]
    assert bytes.fromhex(path["hex"]) == b'/missing/a\nb\x1b[31m"\xff'
    assert path["text"] == '/missing/a\nb\x1b[31m"\ufffd'
    assert "\033" not in trace.text


def test_json_fields_are_all_documented(sonde):
    unread_storm = unread(f"{sonde.workload('scenes')} storm 9999")
    script = f"(kill -SEGV $(exec sh -c 'echo $PPID')); sleep 0.1; {unread_storm}"
    events = sonde.trace("--json", "-S", "--errno-summary", "-m", "16K", "sh", "-c", script).events
    rows = [row for event in events for row in event.get("syscalls", [])]
    kinds = {event["type"] for event in events}
    assert kinds == {"syscall", "blocked", "signal", "exit", "lost", "summary", "summary_table"}
    schema = (Path(__file__).parents[2] / "docs/json.md").read_text()
    assert {key for each in events + rows for key in each} | kinds <= set(
        re.findall(r"`(\w+)`", schema)
    )


def test_reader_that_stalls_for_more_than_a_buffer_loses_nothing(sonde, scenes):
    burst, bursts = 20000, 6  # of 4 MB each
    target = sonde.spawn(scenes, "bursts", burst)
    tracer = sonde.attach("-e", "lseek", "-o", "-", "-p", target.pid).process
    for _ in range(bursts):
        target.cue()
        target.hear()
        time.sleep(0.05)
    target.stdin.close()
    offsets = re.findall(r"offset: (\d+)", tracer.stdout.read())
    assert list(map(int, offsets)) == list(range(burst * bursts))
