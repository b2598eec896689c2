"""What each option of `sonde record` puts in the file, as perf reads it."""

import os
import re
import time
from collections import Counter
from pathlib import Path

import pytest
from recording import FAMILY, MARKS, attr, marked, marks, number_before, perf, record, rows, tag_of

CLOCK = ["-e", "cpu-clock"]


def test_default_event(sonde, busy):
    said = record(sonde, busy, "spin", 100)
    event = attr(sonde)
    assert (event["rate"], event["freq"]) == ("4000", "1")
    assert event["name"].startswith("cpu-clock" if "no PMU" in said else "cycles")
    symbols = Counter(row[1] for row in rows(sonde, "ip,sym"))
    assert symbols.total() == number_before(said, "samples to perf.data")
    assert symbols["spin"] > 0


@pytest.mark.parametrize("option, period", [(["-F", 500], 2000000), (["-c", 3000000], 3000000)])
def test_rate(sonde, busy, option, period):
    record(sonde, *CLOCK, *option, busy, "spin", 60)
    assert {row[0] for row in rows(sonde, "period")} == {str(period)}


def test_period_of_a_software_event(sonde, busy):
    record(sonde, "-e", "page-faults", "-c", 10, "-d", busy, "marks", 1, 1000)
    assert abs(marks(sonde)[1] - 100) <= os.cpu_count()


@pytest.mark.parametrize("rate", ["max", 2000000000])
def test_rate_is_held_to_the_kernels_limit(sonde, rate):
    said = record(sonde, *CLOCK, "-F", rate, "true")
    limit = Path("/proc/sys/kernel/perf_event_max_sample_rate").read_text()
    assert int(limit) <= int(attr(sonde)["rate"]) < 2000000000
    assert ("perf_event_max_sample_rate" in said) == (rate != "max")


@pytest.mark.every_architecture
def test_threads_and_children_are_followed(sonde, busy):
    record(sonde, *MARKS, busy, "family")
    assert marked(sonde, "comm") == {(1, "busy"): 10, (2, "kin"): 20, (3, "busy"): 30}


def test_no_inherit(sonde, busy):
    record(sonde, *MARKS, "-i", busy, "family")
    assert marks(sonde) == {1: 10}


def test_events_keep_their_own_terms(sonde, busy):
    events = "page-faults/period=1,name=all/,minor-faults/period=1,name=few,nr=7/"
    record(sonde, "-e", events, "-d", busy, "family")
    assert Counter(row[0] for row in rows(sonde, "event"))["few:"] == 7
    found = marked(sonde, "event")
    assert {tag: found[tag, "all:"] for tag in FAMILY} == FAMILY


@pytest.mark.every_kernel
def test_leader_samples_its_group(sonde, busy):
    record(sonde, "-Ne", "{page-faults,minor-faults}:S", "-c", 1, "-d", busy, "marks", 1, 50)
    found = marked(sonde, "event")
    assert len(found) == 2 and max(found.values()) == 50
    assert "{page-faults,minor-faults}" in perf(sonde, "evlist", "-g").replace(":S", "")


def test_breakpoint(sonde, busy):
    record(sonde, "-e", "mem:0x2000050000:w", busy, "marks", 5, 12)
    assert [row[1][:4] for row in rows(sonde, "ip,sym")] == ["mark"] * 12
    assert attr(sonde)["rate"] == "1"


def write_sizes(text):
    return [int(size, 0) for size in re.findall(r"count(?:=|: )(\w+)", text)]


def test_tracepoint_filters(sonde):
    sonde.require_privilege()
    event = ["-e", "syscalls:sys_enter_write", "--filter", "fd == 1", "--filter", "count > 2"]
    record(sonde, *event, "sh", "-c", "echo a; echo four; echo seven!; ls /missing; :")
    assert write_sizes(perf(sonde, "script")) == [5, 7]
    said = record(sonde, *event[:3], "fd ~ 1", "true", status=1)
    assert "refuses the filter 'fd ~ 1'" in said


@pytest.mark.parametrize("option, kernel", [("--all-user", False), ("--all-kernel", True)])
def test_levels(sonde, option, kernel):
    sonde.require_privilege()
    record(sonde, *CLOCK, option, "dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=100000")
    found = rows(sonde, "ip,sym,dso")
    assert {int(row[0], 16) >> 63 for row in found} == {kernel}
    assert not kernel or any(r[1] != "[unknown]" and r[2] == "([kernel.kallsyms])" for r in found)


@pytest.mark.parametrize("option", ["--sample-cpu", "-R"])
def test_cpu(sonde, busy, option):
    cpu = max(os.sched_getaffinity(0))
    record(sonde, *MARKS, option, busy, "marks", 1, 5, under=["taskset", "-c", cpu])
    assert marked(sonde, "cpu") == {(1, f"[{cpu:03}]"): 5}
    assert ("RAW" in attr(sonde)["sample_type"]) == (option == "-R")


@pytest.mark.parametrize(
    "option, clock",
    [(["-T"], time.CLOCK_MONOTONIC), (["-k", "CLOCK_REALTIME"], time.CLOCK_REALTIME)],
)
def test_clock(sonde, option, clock):
    before = time.clock_gettime(clock)
    record(sonde, *MARKS, *option, "true")
    after = time.clock_gettime(clock)
    times = [float(row[0].rstrip(":")) for row in rows(sonde, "time")]
    assert before <= min(times) and max(times) <= after


@pytest.mark.x86
@pytest.mark.parametrize(
    "options, field, names",
    [
        (["--intr-regs=ip,ax"], "iregs", ["AX", "IP"]),
        (["--user-regs=SP,ip"], "uregs", ["SP", "IP"]),
        (["--user-regs=r9,ip", "-g", "-I", "-R"], "uregs", ["IP", "R9"]),
    ],
)
def test_registers(sonde, busy, options, field, names):
    record(sonde, *MARKS, "--all-user", *options, busy, "family")
    found = rows(sonde, f"ip,{field}")
    assert len(found) > 60
    for ip, _, *registers in found:
        assert [each.split(":")[0] for each in registers] == names and f"IP:0x{ip}" in registers


def test_thread_counts(sonde, busy):
    record(sonde, *MARKS, "-s", busy, "family")
    samples = Counter(row[0] for row in rows(sonde, "tid"))
    table = re.findall(r"^ +\d+ +(\d+) +(\d+)$", perf(sonde, "report", "-T", "--stdio"), re.M)
    assert len(table) == 2 and set(tid for tid, _ in table) < set(samples)
    assert sum(int(count) for _, count in table) >= 50


def test_switch_events(sonde):
    record(sonde, "--switch-events", "sleep", 0.01)
    text = perf(sonde, "script", "--show-switch-events")
    assert "PERF_RECORD_SWITCH OUT" in text and "PERF_RECORD_SWITCH IN" in text


def test_namespaces(sonde):
    sonde.require_privilege()
    ran = sonde.run("record", "--namespaces", "unshare", "-u", "stat", "-Lc%i", "/proc/self/ns/uts")
    text = perf(sonde, "script", "--show-namespace-events")
    seen = [int(inode, 16) for inode in re.findall(r"1/uts: \d+/(\w+)", text)]
    assert (seen[0], seen[-1]) == (os.stat("/proc/self/ns/uts").st_ino, int(ran.stdout))


def chains(sonde):
    """Those of the marks, leaf first."""
    samples = [part.split() for part in perf(sonde, "script", "-F", "addr,ip,sym").split("\n\n")]
    found = [part for part in samples if part and tag_of(part[0]) is not None]
    return [[w.split(".")[0] for w in part if not re.fullmatch("[0-9a-f]+", w)] for part in found]


@pytest.mark.parametrize(
    "options, stored",
    [
        pytest.param(["-g"], False, marks=pytest.mark.every_kernel),
        (["-g", "-z"], False),
        (["--call-graph", "dwarf,4001"], True),
    ],
)
def test_perf_reads_stacks(sonde, busy, options, stored):
    record(sonde, *MARKS, "-N", *options, busy, "marks", 1, 5)
    found = chains(sonde)
    assert len(found) == 5 and all({"mark", "marks", "main", "_start"} <= set(c) for c in found)
    assert attr(sonde).get("sample_stack_user") == ("4008" if stored else None)
    assert ("REGS_USER" in attr(sonde)["sample_type"]) == stored


def test_stack_of_a_tracepoint_keeps_its_payload(sonde):
    sonde.require_privilege()
    record(sonde, "-g", "-e", "syscalls:sys_enter_write", "echo", "abc")
    text = perf(sonde, "script")
    assert write_sizes(text) == [4] and "__libc_start_main" in text


def test_cut_stacks_are_counted(sonde, stacks):
    said = record(sonde, *CLOCK, "-F", 200, "-g", "-m", 8, stacks, "deep")
    assert "room for only 4096 bytes of each stack; raise -m" in said
    cuts = sum(map(int, re.findall(r"(\d+) of \d+ stacks .* are cut, because", said)))
    assert cuts == len(re.findall(r"dead0c0\w", perf(sonde, "script", "--max-stack", 9999)))


@pytest.mark.x86
@pytest.mark.parametrize("program, broken", [("busy", True), ("busy-fp", False)])
def test_frame_pointers(sonde, program, broken):
    said = record(sonde, *MARKS, "--call-graph", "fp", sonde.workload(program), "marks", 1, 2000)
    assert ("look broken" in said) == broken
    assert broken or all("main" in chain for chain in chains(sonde))


def test_environment_is_the_commands_alone(sonde, tmp_path):
    (tmp_path / "own").write_text('#!/bin/sh\necho "$A $B"')
    (tmp_path / "own").chmod(0o755)
    ran = sonde.run("record", "A=1=2", "B=", f"PATH={tmp_path}", "PERF_BUILDID_DIR=other", "own")
    assert (ran.returncode, ran.stdout) == (0, "1=2 \n")
    assert not (tmp_path / "other").exists()


def test_quiet_and_verbose(sonde):
    assert record(sonde, "-q", "-g", "true") == ""
    said = record(sonde, "-v", *CLOCK, "-F99", "-m", "100K", "true")
    assert "at 99 Hz" in said and "ring holds 128 KB" in said


def test_dry_run(sonde, tmp_path):
    assert record(sonde, "--dry-run", "-g", "touch", "ran") == ""
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "words, message",
    [
        ("-e cpu-clokc", "did you mean"),
        ("-F 0", "-F: '0' is not between 1 and"),
        ("-F 99 -c 5", "-F and -c each set the rate"),
        ("--filter a==1", "must follow the -e of a tracepoint"),
        ("-e cs --filter a==1", "is not a tracepoint"),
        ("--call-graph dwraf", "'dwraf' is not fp, dwarf or lbr"),
        ("--call-graph dwarf,65536", "is not between 1 and 65528 bytes"),
        ("--call-graph lbr,8", "lbr takes no size"),
        ("--all-user --all-kernel", "leave nothing to sample"),
        ("-a -p 2147483647", "cannot go with -p or -t"),
        ("-u 0 -t 1", "cannot go with -p or -t"),
        ("-G a -p 2147483647", "cannot go with -p, -t or -u"),
        ("-e cs -G a,b", "more cgroups than there are events"),
        ("-k sundial", "choose monotonic"),
        ("-z23", "is not between 0 and 22"),
        ("-Izz", "there is no register 'zz'"),
        ("--user-regs=?", "the registers are"),
        ("-D 20-10", "'10' is not later"),
        ("-D 1,2", "'1' is not a range"),
        ("-D -1", "waits for --control"),
        ("--control 3", "is not fd:IN[,ACK] or fifo:IN[,ACK]"),
        ("--switch-output=5", "a size such as 100M or a time such as 30s"),
        ("--switch-output -o -", "cannot go with -o -"),
        ("--switch-output=1min", "a time ends in ms, s, m, h or d"),
        ("--switch-output=1M --overwrite", "switch by signal or by time"),
        ("--switch-output=1M -e cs/overwrite/", "switch by signal or by time"),
        ("--max-size lots", "is not a size"),
        ("--no-timestamp", "they must have them"),
        ("-B", "perf's --no-buildid is not in sonde yet"),
    ],
)
def test_mistake_is_explained(sonde, words, message):
    assert message in record(sonde, "--dry-run", *words.split(), "true", status=129)


@pytest.mark.parametrize("event", ["cycles", "cpu-cycles:u,page-faults", "cycles:upp"])
def test_cycles_by_name_are_sampled_with_or_without_a_pmu(sonde, busy, event):
    said = record(sonde, "-e", event, busy, "spin", 50)
    names = re.sub("(cpu-)?cycles", "cpu-clock", event) if "no PMU" in said else event
    assert sonde.run("evlist").stdout.startswith(names.replace(",", "\n"))
    assert "spin" in sonde.run("script", "-F", "ip,sym").stdout
