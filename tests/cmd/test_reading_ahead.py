"""With a CPU to spare, other threads read the records and the symbols. Nothing else may differ."""

import os
import shutil
import signal

import pytest
from exports import exported
from harness import needs
from recording import record

READINGS = ["script", "report --stdio", "export --format folded"]


@pytest.fixture
def app(sonde):
    """Its recording is more than what is read before the relay starts, and by it at once."""
    needs("taskset")
    app = shutil.copy(sonde.workload("graph"), sonde.folder / "app")
    options = "-N -F 10000 --call-graph dwarf,512 -e cpu-clock:u".split()
    until_large = 'until [ "$(stat -c %s perf.data)" -gt 4000000 ]; do ./app; done'
    record(sonde, *options, "sh", "-c", until_large)
    assert (sonde.folder / "perf.data").stat().st_size > 4000 * 800
    return app


def read_both_ways(sonde, reading):
    one_cpu = ["taskset", "-c", min(os.sched_getaffinity(0))]
    ahead, alone = (sonde.run(*reading.split(), under=under) for under in ([], one_cpu))
    assert ahead.stdout == alone.stdout
    assert (ahead.returncode, ahead.stderr) == (alone.returncode, alone.stderr)
    return ahead


def test_whole_recording(sonde, app):
    for reading in READINGS:
        ran = read_both_ways(sonde, reading)
        assert ran.returncode == 0 and "spin" in ran.stdout


def test_damage_comes_after_the_records_before_it(sonde, app):
    with open(sonde.folder / "perf.data", "r+b") as file:
        file.seek(file.seek(0, os.SEEK_END) * 2 // 3)
        file.write(bytes(70_000))
    for reading in READINGS:
        ran = read_both_ways(sonde, reading)
        assert ran.returncode == 1 and "spin" in ran.stdout and "is damaged" in ran.stderr


def test_another_build_gives_no_names(sonde, app):
    shutil.copy(sonde.workload("stacks"), app)
    for reading in READINGS:
        ran = read_both_ways(sonde, reading)
        assert "spin" not in ran.stdout and "not the one that was recorded" in ran.stderr


def test_reader_that_leaves_early(sonde, app):
    reading, writing = os.pipe()
    os.close(reading)
    process = sonde.spawn(
        sonde.program, "script", "-i", "perf.data", "-F", "+uregs", stdout=writing
    )
    os.close(writing)
    assert process.wait() in (-signal.SIGPIPE, 128 + signal.SIGPIPE)
    assert process.stderr.read() == ""


def test_folded_sums_are_those_of_each_sample(sonde, app):
    assert exported(sonde, "folded") == exported(sonde, "speedscope")
