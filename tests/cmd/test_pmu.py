"""Hardware events, on QEMU's arm64 PMU: six counters, and one more for cycles."""

import json
import re
from collections import Counter

import pytest
from recording import attr, perf, record, rows
from reports import rows as report_rows

pytestmark = pytest.mark.pmu

INSTRUCTIONS = 40_000_011
TOO_MANY = ",".join(["instructions:u"] * 12)


@pytest.fixture
def program(sonde):
    return sonde.workload("instructions")


def stat(sonde, *arguments):
    ran = sonde.run("stat", *arguments)
    assert ran.returncode == 0, ran.stderr
    return ran.stderr


def counted(sonde, *arguments):
    """The name, the count and the share of the time that it ran, for each line of -x."""
    stat(sonde, "-x,", "-o", "counts", *arguments)
    lines = [line.split(",") for line in (sonde.folder / "counts").read_text().splitlines()]
    return [(line[2], line[0], float(line[4])) for line in lines if len(line) > 4 and line[0]]


def test_stat_counts_exactly(sonde, program):
    user, kernel, both = counted(
        sonde, "-e", "{instructions:u,instructions:k,instructions}", program
    )
    assert user == ("instructions:u", str(INSTRUCTIONS), 100)
    assert int(kernel[1]) > 0
    assert int(both[1]) == pytest.approx(INSTRUCTIONS + int(kernel[1]), abs=1000)


def test_stat_takes_each_spelling(sonde, program):
    events = "r8:u,inst_retired:u,armv8_pmuv3/inst_retired/u,armv8_pmuv3/event=8/u"
    assert [line[1] for line in counted(sonde, "-e", events, program)] == [str(INSTRUCTIONS)] * 4


def test_stat_repeats_without_variance(sonde, program):
    text = stat(sonde, "-r", 3, "-j", "-e", "instructions:u", program)
    line = json.loads(text.strip())
    assert (float(line["counter-value"]), line["variance"]) == (INSTRUCTIONS, 0)


def test_stat_scales_what_is_multiplexed(sonde, program):
    lines = counted(sonde, "-e", TOO_MANY, "sh", "-c", f"{program}; {program}; {program}")
    assert [int(line[1]) for line in lines] == [pytest.approx(3 * INSTRUCTIONS, rel=0.15)] * 12
    assert sum(line[2] for line in lines) == pytest.approx(600, rel=0.02)
    assert re.search(r"instructions:u .*\(\d\d\.\d\d%\)", stat(sonde, "-e", TOO_MANY, program))


def test_stat_no_scale(sonde, program):
    lines = counted(sonde, "--no-scale", "-e", TOO_MANY, program)
    assert all(line[2] < 100 for line in lines)
    assert sum(int(line[1]) for line in lines if line[1].isdigit()) == 6 * INSTRUCTIONS


def test_stat_schedules_a_group_as_one(sonde, program):
    group = "{instructions,instructions,instructions,instructions}:u"
    lines = counted(sonde, "--no-scale", "-e", f"{group},{group}", program)
    assert lines == [lines[0]] * 4 + [lines[4]] * 4
    assert int(lines[0][1]) + int(lines[4][1]) == INSTRUCTIONS


def test_stat_says_that_a_group_cannot_fit(sonde, program):
    said = sonde.run("stat", "-e", "{" + TOO_MANY + "}", program).stderr
    assert re.search(r"group.*(fit|too large)", said), said
    assert not re.search(r"^ *[\d,]+ +instructions", said, re.MULTILINE), said


def test_stat_derives_its_columns(sonde, program):
    """An instruction takes a cycle here, and a cycle a nanosecond. Branches are not emulated."""
    text = stat(sonde, program)
    assert float(re.search(r"\d +cycles +# +(\S+) GHz", text)[1]) == pytest.approx(1, abs=0.02)
    assert re.search(r"\d +instructions +# +1\.00 +insn per cycle", text), text
    assert re.search(r"<not supported> +branch-misses", text), text


@pytest.mark.parametrize(
    "event, period, first, second",
    [("cycles:u", 999_000, 30, 10), ("instructions:u", 8_500_000, 3, 1)],
)
def test_record_samples_each_overflow(sonde, program, event, period, first, second):
    """QEMU notices that instructions have overflowed only at a tick, which is 4,000,000 of them."""
    record(sonde, "-e", event, "-c", period, program)
    found = Counter((int(row[0]), row[2]) for row in rows(sonde, "period,ip,sym"))
    assert found == {(period, "three_quarters"): first, (period, "one_quarter"): second}


def test_record_names_the_kernel(sonde):
    said = record(sonde, "-g", "-e", "cycles:k", "-c", 100_000, "true")
    shares = {row["symbol"]: row["events"][0]["children_percent"] for row in report_rows(sonde)}
    assert "names are missing" not in said and shares["el0t_64_sync_handler"] > 50
    assert "el0t_64_sync_handler" in perf(sonde, "script")


def test_record_samples_a_group_by_its_leader(sonde, program):
    record(sonde, "-e", "{cycles:u,instructions:u}:S", "-c", 999_000, program)
    found = rows(sonde, "period,event")
    assert Counter(row[1][:6] for row in found) == {"cycles": 40, "instru": 40}
    assert [int(row[0]) for row in found] == [pytest.approx(999_000, rel=0.01)] * 80
    top = report_rows(sonde, "--group")[0]
    assert top["symbol"] == "three_quarters"
    assert [event["percent"] for event in top["events"]] == [pytest.approx(75, abs=0.1)] * 2


def test_record_says_that_a_group_cannot_fit(sonde, program):
    assert re.search(
        r"group.*(fit|too large)", record(sonde, "-e", "{" + TOO_MANY + "}", program, status=1)
    )


def test_record_samples_cycles_by_default(sonde, program):
    assert "PMU" not in record(sonde, "-g", program)
    assert attr(sonde)["name"].startswith("cycles")
    shares = {row["symbol"]: row["events"][0] for row in report_rows(sonde)}
    assert shares["_start"]["children_percent"] > 90
    assert shares["three_quarters"]["period"] == pytest.approx(30e6, rel=0.1)
    assert shares["one_quarter"]["period"] == pytest.approx(10e6, rel=0.1)


def test_record_stores_exact_counts(sonde, program):
    record(sonde, "--counts", program)
    ran = sonde.run("stat", "report", "-x,")
    count = re.search(r"^(\d+),,instructions,", ran.stdout + ran.stderr, re.MULTILINE)[1]
    assert INSTRUCTIONS < int(count) < 1.5 * INSTRUCTIONS


def test_list_has_the_pmus_events(sonde):
    ran = sonde.run("list", "hw", "pmu")
    assert re.search(r"^ +instructions +\[Hardware event\]", ran.stdout, re.MULTILINE)
    assert "inst_retired" in ran.stdout and "branch-misses" not in ran.stdout
    assert "no PMU" not in ran.stdout + ran.stderr


def test_doctor_finds_the_counters(sonde):
    system, *abilities = map(json.loads, sonde.run("doctor", "--json").stdout.splitlines())
    assert (system["architecture"], system["pmu"]) == ("aarch64", True)
    broken = {ability["name"] for ability in abilities if not ability["works"]}
    assert broken == {"lbr", "pt"}, abilities
