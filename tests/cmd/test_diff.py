"""`sonde diff`, on workloads that know their own answer and beside perf diff."""

import json
import os
import re

import pytest
from harness import Sonde, unread
from perf_data import cut_amid_samples
from recording import MARKS, perf, record


@pytest.fixture(scope="module")
def grown(build, tmp_path_factory):
    """Recordings of `grows 1`, of `grows 3` and of `grows 1` at another rate."""
    with Sonde(build, tmp_path_factory.mktemp("grown")) as sonde:
        paths = [sonde.folder / name for name in ("one", "three", "again")]
        for path, factor, rate in zip(paths, (1, 3, 1), (1000, 1000, 500)):
            options = ("-N", "-g", "-e", "cpu-clock:u", "-F", rate, "-o", path)
            record(sonde, *options, sonde.workload("grows"), factor)
    return paths


def diff(sonde, *arguments, status=0):
    ran = sonde.run("diff", *arguments)
    assert ran.returncode == status, ran.stderr
    return ran


def rows(sonde, *arguments):
    objects = map(json.loads, diff(sonde, "--json", *arguments).stdout.splitlines())
    return {row["symbol"]: row for row in objects if row["type"] == "row"}


def marks(sonde, *counts, options=MARKS):
    """Leaves them in perf.data.old and perf.data."""
    for count in counts:
        record(sonde, *options, sonde.workload("busy"), "marks", 1, count)


def test_unchanged_function_does_not_seem_to_shrink(sonde, grown):
    one, three, again = grown
    found = rows(sonde, one, three)
    assert found["same"]["within_noise"] and not found["grew"]["within_noise"]
    assert 2.2 < found["grew"]["after"]["period"] / found["grew"]["before"]["period"] < 4
    first, *rest = re.findall(r"^ .*", diff(sonde, one, three).stdout, re.MULTILINE)
    assert re.fullmatch(r"( +\+?[\d.]+ ms){3} +\+\d+\.\d% +grows +\[\.\] grew", first)
    assert next(line for line in rest if " ~ " in line).endswith("[.] same")
    assert all(row["within_noise"] for row in rows(sonde, one, again).values())


def test_regression_fails_and_noise_does_not(sonde, grown):
    one, three, again = grown
    assert "grew by more than 20%" in diff(sonde, "--fail-above", 20, one, three, status=2).stderr
    diff(sonde, "--fail-above", "300 %\r", one, three)
    diff(sonde, "--fail-above", 0, three, one)
    diff(sonde, "--fail-above", 0, "-S", "same", one, three)
    diff(sonde, "--fail-above", 0, one, again)
    diff(sonde, "--fail-above", 0, again, one)
    assert (
        "no sample is selected" in diff(sonde, "--fail-above=9", "-Sx", one, three, status=1).stderr
    )


def test_events_that_are_all_sampled_have_no_noise(sonde):
    marks(sonde, 100, 110)
    assert rows(sonde)["mark"] == {
        "type": "row",
        "dso": "busy",
        "symbol": "mark",
        "before": {"samples": 100, "period": 100},
        "after": {"samples": 110, "period": 110},
        "change": 10,
        "noise": 0,
        "within_noise": False,
    }
    diff(sonde, "-S", "mark", "--fail-above", 9.9, status=2)
    diff(sonde, "-S", "mark", "--fail-above", 10, "perf.data")


def test_too_few_samples_are_said_to_be(sonde):
    marks(sonde, 400, 600, options=("-e", "page-faults", "-c", 100))
    assert "too few samples to tell" in diff(sonde, "--fail-above", 5).stderr


@pytest.fixture(scope="module")
def unlike(build, tmp_path_factory):
    """Two events, and each side has rows that the other lacks."""
    with Sonde(build, tmp_path_factory.mktemp("unlike")) as sonde:
        paths = [sonde.folder / name for name in ("marks", "family")]
        for path in paths:
            options = ("-N", "-e", "page-faults:u,minor-faults:u", "-c", 1, "-o", path)
            record(sonde, *options, sonde.workload("busy"), path.name, 1, 200)
    return paths


BASELINE, DELTA, RATIO, WEIGHTED = r"^ {1,5}[\d.]+%", r"[-+][\d.]+%", r"\d+\.\d{6}|N/A", r"% +-?\d+"


@pytest.mark.parametrize(
    "words, order",
    [
        ("-p", r"(?<=[-+])[\d.]+%"),
        ("-c delta -F -s comm,sym", DELTA),
        ("-c ratio -p -F", RATIO),
        ("-c wdiff:2,3 -F -b", WEIGHTED),
        ("-c delta-abs -o 0 -q", BASELINE),
        ("-c ratio -p -t ,", RATIO),
        ("-c delta -d busy", DELTA),
        ("-S mark,main --percentage relative -c delta", DELTA),
    ],
)
@pytest.mark.perf_6_1
def test_table_of_perf(sonde, unlike, words, order):
    """Rows that tie may come in any order, and perf misnames some entries of the PLT."""
    texts = diff(sonde, *words.split(), *unlike).stdout, perf(
        sonde, "diff", *words.split(), *unlike
    )
    ours, theirs = (re.sub(r"\S*@plt", "@plt", text) for text in texts)
    assert sorted(ours.splitlines()) == sorted(theirs.splitlines())
    assert re.findall(order, ours, re.MULTILINE) == re.findall(order, theirs, re.MULTILINE) != []


def test_wall_time_shows_a_longer_wait(sonde):
    sonde.require_privilege()
    for seconds in (0.05, 0.3):
        record(sonde, "--off-cpu", "sleep", seconds)
    asleep = rows(sonde)["[blocked: sleep]"]
    assert asleep["after"]["period"] > 0.2e9 > asleep["before"]["period"] > 0
    assert "[blocked: sleep]" not in rows(sonde, "--no-wall")
    record(sonde, "true")
    assert "give --no-wall" in diff(sonde, status=1).stderr


def test_each_recording_has_its_own_times(sonde):
    marks(sonde, 50, 50)
    times = perf(sonde, "script", "-F", "time", "-S", "mark", "--ns").replace(":", "").split()
    mark = rows(sonde, "--time", f":{times[0]},{times[19]}")["mark"]
    assert (mark["before"]["samples"], mark["after"]["samples"]) == (50, 20)


def test_gate_has_no_verdict_that_lost_samples_could_change(sonde):
    marks(sonde, 500)
    mark = f"{sonde.workload('busy')} marks 1"
    script = f"{mark} 10; sleep 0.1; " + unread(f"{mark} 2000")
    one_cpu = ["taskset", "-c", min(os.sched_getaffinity(0))]
    record(sonde, *MARKS, "-m", 4, *one_cpu, "sh", "-c", script)
    for words in (["perf.data.old", "perf.data"], ["perf.data", "perf.data.old"]):
        ran = diff(sonde, "--json", "--fail-above", 1, "-S", "mark", *words, status=1)
        assert "perf.data lost too many samples to tell" in ran.stderr
    head = json.loads(ran.stdout.splitlines()[0])
    assert head["lost_before"] > 1000 and head["lost_after"] == 0
    diff(sonde, "--fail-above", 10000, "-S", "mark")


def test_gate_fails_if_its_function_has_gone(sonde):
    marks(sonde, 50, 0)
    ran = diff(sonde, "--fail-above", 10, "-S", "mark", status=1)
    assert "no sample of perf.data is selected" in ran.stderr


def test_names_add_up_and_one_that_selects_nothing_is_told(sonde):
    marks(sonde, 50, 100)
    ran = diff(sonde, "--fail-above", 10, "-S", "mark, mark", "-S", "mrak", status=2)
    assert "perf.data: --symbols: no sample is selected by mrak\n" in ran.stderr


def test_recordings_that_cannot_be_trusted_or_compared(sonde, grown):
    marks(sonde, 2000, 3000)
    assert "have no event in common" in diff(sonde, grown[0], "perf.data", status=1).stderr
    cut_amid_samples(sonde.folder / "perf.data")
    assert "[.] mark" in diff(sonde, "--fail-above", 5, status=1).stdout


@pytest.mark.parametrize(
    "words, message",
    [
        ("--stream", "perf's --stream is not in sonde yet"),
        ("-c cycles", "perf's 'cycles' is not in sonde yet"),
        ("-c wdiff:1", "wdiff needs two whole weights"),
        ("-s pid", "the key 'pid' is not in diff"),
        ("third", "more than two recordings"),
        ("--time 1,2", "each recording has seconds of its own"),
        ("-e cs -e faults", "only one can be given"),
        ("--json -p", "have no JSON form"),
        ("--fail-above 1,5", "'1,5' is not a percentage"),
    ],
)
def test_mistake_is_explained(sonde, unlike, words, message):
    assert message in diff(sonde, *unlike, *words.split(), status=129).stderr
