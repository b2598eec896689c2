"""Which calls are shown."""

import pytest
from harness import LIVE_WAYS

pytestmark = pytest.mark.ways(*LIVE_WAYS)


def names(trace):
    return [text.split("(")[0] for text in trace.texts]


@pytest.mark.parametrize(
    "options, wanted",
    [
        (["-e", "openat,close"], lambda name: name in ("openat", "close")),
        (["-e", "openat", "--expr", "close"], lambda name: name in ("openat", "close")),
        (["-e", "trace=openat, close"], lambda name: name in ("openat", "close")),
        (["-e", "m*"], lambda name: name.startswith("m")),
        (["-e", "!mmap,close"], lambda name: name not in ("mmap", "close")),
        (["-e", "m*,!mmap"], lambda name: name.startswith("m") and name != "mmap"),
        (["-e", "%process"], lambda name: name in ("execve", "exit_group")),
    ],
)
def test_names(sonde, scenes, options, wanted):
    everything = names(sonde.trace(scenes, "reuse", 3))
    chosen = names(sonde.trace(*options, scenes, "reuse", 3))
    assert chosen and chosen == list(filter(wanted, everything))


def test_failure(sonde, scenes):
    trace = sonde.trace("--failure", scenes, "counted", 2)
    assert all(") = -1 E" in line.text for line in trace.lines)
    assert names(trace).count("chdir") == 12


@pytest.mark.parametrize("least", ["1.9", "1900us"])
def test_duration(sonde, scenes, least):
    trace = sonde.trace("--duration", least, scenes, "counted", 3)
    assert names(trace).count("nanosleep") == 6
    assert all(float(call.duration) >= 1.9 for call in trace.calls)


def test_duration_hides_a_call_until_it_has_blocked_that_long(sonde):
    assert sonde.trace("--duration", "100s", "sleep", "0.2").lines == []


def test_max_events_stops_the_trace_and_not_the_command(sonde, scenes):
    trace = sonde.trace("--max-events", 4, "-e", "lseek", "sh", "-c", f"echo | {scenes} bursts 9")
    assert [text.split(", ")[1] for text in trace.texts] == [f"offset: {i}" for i in range(4)]
    assert trace.stdout == "9\n"


def test_max_events_waits_for_a_blocked_call(sonde):
    trace = sonde.trace("--max-events", 1, "-e", "clock_nanosleep", "sleep", "0.2")
    assert len(trace.texts) == 1 and trace.texts[0].endswith(") = 0")


def test_max_events_bounds_a_summary(sonde, scenes):
    events = sonde.trace("--json", "-s", "--max-events", 7, scenes, "storm", 100).events
    assert events[0]["calls"] == 7


def test_delay(sonde, scenes):
    trace = sonde.attach("-D", 500, "sh", "-c", "true </missing/early; read x; : </missing/late")
    assert trace.finish(status=2).missed == ["late"]
