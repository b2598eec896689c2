"""Recordings in every form: other people's, the installed perf's, ours, and damaged ones."""

import csv
import os
import random
import re
import shutil
import signal
import struct
from collections import Counter
from pathlib import Path
from subprocess import DEVNULL

import pytest
from harness import needs, wait_for
from perf_data import data_section

BUSY = ["sh", "-c", "head -c 30000000 /dev/zero | md5sum >/dev/null"]
EVENTS = ["-e", "{cpu-clock,page-faults}", "-e", "sched:sched_switch"]
FORMS = {"plain": [], "zstd": ["-z"], "pipe": ["-o", "-"], "zstd pipe": ["-z", "-o", "-"]}
PERFS_FORMS = FORMS | {"folder": ["--threads"], "zstd folder": ["--threads", "-z"]}
FIELDS = ["-G", "-F", "tid,time,period,event", "--ns"]


def perf(sonde, *arguments, **options):
    needs("perf")
    process = sonde.spawn("perf", *arguments, errors="replace", **{"stdin": DEVNULL} | options)
    printed, said = process.communicate()
    assert process.returncode == 0, said
    return printed


def ours(sonde, *arguments, **options):
    ran = sonde.run(*arguments, **options)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


def record(sonde, tool, *arguments):
    """Leaves it in perf.data, even if it is in the form for pipes."""
    sonde.require_privilege()
    with open(sonde.folder / "printed", "w") as printed:
        tool(sonde, "record", "-N", "--no-bpf-event", *arguments, stdout=printed)
    if "-" in arguments:
        (sonde.folder / "printed").rename(sonde.folder / "perf.data")
    return sonde.folder / "perf.data"


def refusal(sonde, *arguments, **options):
    ran = sonde.run(*arguments, **options)
    assert ran.returncode == 1, ran.stderr
    return ran


def samples(text):
    """From a pipe with stacks, perf shows places that were not asked for."""
    return sorted(line.split()[:4] for line in text.splitlines() if line[:1] not in "\t")


def manifest(corpus):
    with open(corpus / "MANIFEST.tsv") as rows:
        return list(csv.DictReader(rows, delimiter="\t"))


def test_every_public_recording_has_its_samples(sonde, corpus):
    for row in manifest(corpus):
        printed = ours(sonde, "script", "-f", "-F", "period", "-i", corpus / row["file"])
        periods = [int(line) for line in printed.splitlines() if "trace error" not in line]
        assert [len(periods), sum(periods)] == [int(row["samples"]), int(row["period_sum"])], row


def test_version_1_stays_readable(sonde):
    """`record -g -e cpu-clock:u -c 25000000 ./jit map`, built without a build-id. Never redo it."""
    chosen = ["-f", "-i", Path(__file__).parents[1] / "data/version1.data"]
    for tool in (ours, perf):
        assert tool(sonde, "script", "-F", "period", *chosen).split() == ["25000000"] * 21
    ran = sonde.run("script", "-F", "ip,sym", *chosen)
    assert ran.returncode == 0 and "19 of 21 stacks are cut" in ran.stderr
    stacks = Counter(tuple(part.split()[1::2]) for part in ran.stdout.strip().split("\n\n"))
    assert (stacks["first", "[cut]"], stacks["second", "[cut]"]) == (9, 10)
    assert sorted(map(len, stacks)) == [2, 2, 5, 7]
    hashes = ours(sonde, "buildid-list", *chosen).split()
    assert hashes == ["f28378ea3b06374e68eab9319a20d346", "/tmp/jit"]


def test_text_after_the_last_record_is_a_warning(sonde, corpus):
    ran = sonde.run("script", "-f", "-i", corpus / "perf616-pipe-compressed2-tail.data")
    assert ran.returncode == 0 and "143 bytes of text after its last record" in ran.stderr


@pytest.mark.parametrize(
    "name",
    ["group-desc", "hybrid-topology", "i686-six-events", "intel-pt", "lbr-callstack", "v1-magic"],
)
def test_public_recordings_are_described_as_by_perf(sonde, corpus, name):
    for command in [["evlist", "-v"], ["evlist", "-g"], ["buildid-list"]]:
        command += ["-f", "-i", corpus / f"{name}.data"]
        assert ours(sonde, *command) == perf(sonde, *command)


@pytest.mark.parametrize(
    "name, events",
    [
        ("pipe-old", ["cycles"]),
        ("pipe-uprobe", ["probe_untitled1:main"]),
        ("simpleperf-offcpu", ["cpu-clock", "sched:sched_switch"]),
    ],
)
def test_events_are_named_without_perfs_list_of_them(sonde, corpus, name, events):
    printed = ours(sonde, "evlist", "-f", "-i", corpus / f"{name}.data")
    assert re.findall(r"^[^#].*", printed, re.MULTILINE) == events


@pytest.mark.parametrize("form", PERFS_FORMS)
def test_perfs_forms(sonde, form):
    record(sonde, perf, "-g", *PERFS_FORMS[form], *EVENTS, *BUSY)
    printed = ours(sonde, "script", *FIELDS)
    times = [float(line.split()[1].rstrip(":")) for line in printed.splitlines()]
    assert len(times) > 20 and times == sorted(times)
    if form != "zstd pipe":  # which perf 6.1 writes, but may stop reading early
        assert samples(printed) == samples(perf(sonde, "script", *FIELDS))


@pytest.mark.parametrize("form", FORMS)
def test_perf_reads_ours(sonde, form):
    path = record(sonde, ours, "-g", *FORMS[form], *EVENTS, *BUSY)
    printed = samples(ours(sonde, "script", *FIELDS))
    source = "-" if "pipe" in form else path
    theirs = perf(sonde, "script", *FIELDS, "-i", source, stdin=sonde.spawn("cat", path).stdout)
    assert len(printed) > 20 and printed == samples(theirs)


@pytest.mark.parametrize("form", ["plain", "zstd"])
def test_both_tools_read_ours_after_a_kill(sonde, form):
    sonde.require_privilege()
    busy = sonde.spawn("sh", "-c", "while :; do sleep 0.01; done")
    recorder = sonde.spawn(sonde.program, "record", *FORMS[form], *EVENTS, "-p", busy.pid)
    wait_for(lambda: "prev_comm=" in sonde.run("script").stdout)

    def stopped_between_writes():
        recorder.send_signal(signal.SIGCONT)
        recorder.send_signal(signal.SIGSTOP)
        os.waitpid(recorder.pid, os.WUNTRACED)
        return any((sonde.folder / "perf.data").read_bytes()[72:104])

    wait_for(stopped_between_writes)
    recorder.kill()
    recorder.wait()
    ran = refusal(sonde, "script", "-F", "tid,time,event,trace")
    assert "perf.data was never finished" in ran.stderr
    theirs = perf(sonde, "script", "-F", "tid,time,event,trace")
    heads = re.findall(r"^ *\d+ +[\d.]+: ", theirs, re.M)  # a bystander's name may break a line
    assert "prev_comm=" in theirs and len(ran.stdout.splitlines()) == len(heads)
    assert "sched:sched_switch" in refusal(sonde, "evlist").stdout


@pytest.mark.perf_6_1
def test_evlist_is_perfs(sonde):
    record(sonde, perf, "-k", "mono", *EVENTS, "-e", "mem:0x1000:w", "true")
    for options in [[], ["-v"], ["-F"], ["-g"], ["--trace-fields"], ["-F", "--trace-fields"]]:
        expected = perf(sonde, "evlist", *options).replace("'perf evlist", "'sonde evlist")
        assert ours(sonde, "evlist", *options) == expected
    assert sonde.run("evlist", "-gv").returncode == 129


@pytest.mark.parametrize("tool", [perf, ours])
@pytest.mark.perf_6_1
def test_header_and_stats_are_perfs(sonde, tool):
    record(sonde, tool, "-z", "-k", "mono", *EVENTS, *BUSY)
    header = perf(sonde, "report", "--header-only")
    expected = re.sub(
        r"# (\w+ info available|.*pmu capabilities|btf info|bpf_prog).*\n", "", header
    )
    assert ours(sonde, "report", "--header-only") == expected
    assert ours(sonde, "report", "--stats") == perf(sonde, "report", "--stats")


@pytest.mark.perf_6_1
def test_dump_is_perfs(sonde):
    options = "-d --sample-cpu --namespaces --switch-events --call-graph dwarf,64".split()
    record(sonde, perf, "-e", "cpu-clock", "-F", 500, *options, *BUSY)

    def kernels_records(text):
        kinds = "SAMPLE|MMAP2?|COMM|FORK|EXIT|SWITCH|NAMESPACES|ID_INDEX"
        found = re.findall(rf"(0x\w+ \S+ PERF_RECORD_(?:{kinds})\b.*\n(?:[ .\t].*\n)*)", text)
        return sorted(re.sub(r" \.+ (thread|dso): .*\n", "", record) for record in found)

    printed, expected = ours(sonde, "report", "-D"), perf(sonde, "report", "-D")
    assert kernels_records(printed) == kernels_records(expected) != []
    rows = [sorted(re.findall(r"^\.  \w{4}: .*", text, re.M)) for text in (printed, expected)]
    assert rows[0] == rows[1]


@pytest.mark.parametrize("form", ["plain", "zstd"])
def test_perfs_unfinished_file(sonde, form):
    path = record(sonde, perf, *FORMS[form], "-e", "cpu-clock", *BUSY)
    expected = ours(sonde, "script", "-F", "tid,time")
    start = bytearray(path.read_bytes()[: sum(data_section(path.read_bytes()))])
    start[48:56] = bytes(8)
    path.write_bytes(start)
    ran = refusal(sonde, "script", "-F", "tid,time")
    assert ran.stdout == expected and "never finished" in ran.stderr and "build-ids" in ran.stderr


def test_a_cut_file_says_what_is_missing(sonde):
    path = record(sonde, perf, *EVENTS, *BUSY)
    whole = ours(sonde, "script", "-F", "tid,time").splitlines()
    offset, size = data_section(path.read_bytes())

    os.truncate(path, offset + size)
    ran = refusal(sonde, "script", "-F", "tid,time")
    assert ran.stdout.splitlines() == whole
    assert "has all its records, but the formats of its tracepoints are missing" in ran.stderr

    os.truncate(path, offset + size - 1001)
    ran = refusal(sonde, "script", "-F", "tid,time")
    assert len(whole) - 1001 / 32 < len(ran.stdout.splitlines()) <= len(whole)
    assert "the last 1001 bytes of its records are missing" in ran.stderr
    assert "cut short" in refusal(sonde, "evlist").stderr


def test_damage_to_one_file_of_a_folder_spares_the_others(sonde):
    folder = record(sonde, perf, "--threads", "-e", "cpu-clock", *BUSY)
    whole = ours(sonde, "script", *FIELDS)
    assert "give -i the folder" in refusal(sonde, "script", "-i", folder / "data").stderr

    count = len(list(folder.glob("data.*")))
    extra = folder / f"data.{count}"
    for make, message in [
        (lambda: os.mkfifo(extra), "not a regular file"),
        (lambda: extra.write_bytes(bytes(99)), "damaged at byte 0"),
    ]:
        make()
        ran = refusal(sonde, "script", *FIELDS)
        assert ran.stdout == whole and message in ran.stderr
        extra.unlink()
    (folder / f"data.{count + 1}").touch()
    assert f"data.{count} is missing" in refusal(sonde, "script").stderr


@pytest.mark.parametrize(
    "contents, message",
    [
        (b"", "is empty"),
        (b"#!/bin/sh\n", "is not a recording"),
        (b"PERFILE2", "cut short within its header"),
        (b"2ELIFREP" + struct.pack(">Q", 104), "big-endian"),
        (b"PERFFILE" + struct.pack(">Q", 104), "big-endian"),
        (b"PERFILE2" + struct.pack("Q", 16), "describes no events"),
        (b"PERFILE2" + struct.pack("12Q", 104, 144, 104, 1 << 60, *[0] * 8), "before its first"),
        (b"PERFILE2" + struct.pack("QIHHII", 16, 66, 0, 16, 1 << 31, 0), "claims 2147483648 bytes"),
    ],
)
def test_what_is_no_recording_is_refused(sonde, contents, message):
    (sonde.folder / "perf.data").write_bytes(contents)
    assert message in refusal(sonde, "evlist").stderr


def test_where_a_recording_may_come_from(sonde):
    assert "sonde record" in refusal(sonde, "evlist").stderr
    path = record(sonde, perf, "-e", "cpu-clock", "true")
    with open(path) as redirected:
        assert ours(sonde, "evlist", "-i", "-", stdin=redirected) == "cpu-clock\n"
    cat = sonde.spawn("cat", path)
    assert "through a pipe" in refusal(sonde, "evlist", "-i", "-", stdin=cat.stdout).stderr
    with open(os.openpty()[1]) as terminal:
        assert "terminal" in refusal(sonde, "evlist", "-i", "-", stdin=terminal).stderr

    shutil.chown(path, 12345)
    assert "give -f" in refusal(sonde, "evlist").stderr
    assert ours(sonde, "evlist", "-f") == "cpu-clock\n"


@pytest.mark.parametrize("form", ["plain", "pipe"])
def test_changed_bytes_never_crash(sonde, form):
    path = record(sonde, perf, "-g", *FORMS[form], *EVENTS, "sleep", "0.001")
    original, generator = path.read_bytes(), random.Random(1)
    for _ in range(20):
        changed = bytearray(original)
        for _ in range(30):
            changed[generator.randrange(16, len(changed))] = generator.choice([0, 1, 9, 27, 255])
        path.write_bytes(changed)
        for command in [["evlist", "--trace-fields"], ["report", "-D", "--header"]]:
            ran = sonde.run(*command)
            assert ran.returncode in (0, 1) and "Sanitizer" not in ran.stderr
            assert "\033" not in ran.stdout + ran.stderr
