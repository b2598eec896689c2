"""A full buffer: every call is printed or counted, and the count stands in its place."""

import os
import re
import signal

import pytest
from harness import parse, whole_calls

pytestmark = pytest.mark.every_kernel


def lost_count(text):
    return sum(map(int, re.findall(r"^LOST (\d+) events!$", text, re.MULTILINE)))


def test_storm_into_a_stalled_pipe(sonde, scenes):
    sonde.require_privilege()
    script = f"{scenes} storm 25000; echo done"
    tracer = sonde.spawn(sonde.program, "trace", "-Se", "getppid", "-m1M", "sh", "-c", script)
    assert tracer.stdout.readline() == "done\n"
    lines, summary = tracer.stderr.read().split("\n Summary of events:")
    printed = [call for call in whole_calls(parse(lines)) if call.comm == "scenes"]
    assert lost_count(lines) > 0
    assert len(printed) + lost_count(lines) == 50000
    assert f" LOST {lost_count(lines)} calls, which these tables leave out." in summary
    assert tracer.wait() == 0


def test_loss_on_a_terminal_ends_with_its_remedy(sonde, scenes):
    sonde.require_privilege()
    ours, theirs = os.openpty()
    words = ("trace", "-e", "getppid", "-m1", scenes, "storm", 10000)
    tracer = sonde.spawn(sonde.program, *words, stderr=theirs)
    os.close(theirs)
    with open(ours) as terminal:
        last = next(line for line in terminal if line.startswith("sonde:"))
    assert re.match(r"sonde: \d+ events were lost; select fewer", last)
    assert tracer.wait() == 0


def test_loss_stands_where_it_happened_and_spoils_no_name(sonde, scenes):
    burst = 2000
    target = sonde.spawn(scenes, "bursts", burst)
    trace = sonde.attach("-e", "lseek", "-m", "64K", "-p", target.pid)
    for count in range(1, 5):
        trace.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, trace.process.pid, os.WSTOPPED)
        target.cue()
        assert target.hear() == count * burst
        trace.process.send_signal(signal.SIGCONT)
        trace.wait_for("LOST", count)
    trace.finish(signal.SIGINT)

    serial = 0
    for text in trace.texts:
        if match := re.match(r"lseek\(fd: 20<(.*)>, offset: (\d+)", text):
            assert match.groups() == (("/dev/zero", "/dev/null")[serial // burst % 2], str(serial))
            serial += 1
        serial += lost_count(text)
    assert serial == 4 * burst
    assert f"{lost_count(trace.text)} events were lost; select fewer" in trace.stderr


@pytest.mark.parametrize("size", ["1", "16M"])
def test_json_accounts_for_every_call(sonde, scenes, size):
    events = sonde.trace("--json", "-e", "getppid", "-m", size, scenes, "storm", 10000).events
    printed = sum(event["type"] == "syscall" for event in events)
    lost = sum(event["calls"] for event in events if event["type"] == "lost")
    assert printed + lost == 20000
    assert (lost > 0) == (size == "1")


def test_summary_in_the_kernel_needs_no_room_for_calls(sonde, scenes):
    events = sonde.trace("--json", "-se", "getppid", "-m", "64K", scenes, "storm", 20000).events
    assert events[0] == {"type": "summary", "calls": 40000, "lost_calls": 0}
