"""Runs `sonde record`, and has perf read what it wrote."""

import re
from collections import Counter
from subprocess import DEVNULL

import pytest
from harness import needs

# Under these options, each mark of the workload `busy` is one sample.
MARKS = ["-e", "page-faults", "-c", 1, "-d"]
FIRST_MARK, STRIDE, TAGS = 0x2000000000, 0x10000, 4096
FAMILY = {1: 10, 2: 20, 3: 30}


def record(sonde, *arguments, status=0, **options):
    """Returns what it said."""
    ran = sonde.run("record", *arguments, **options)
    assert ran.returncode == status, ran.stderr
    return ran.stderr


def start(sonde, *arguments, under=(), **options):
    """Returns once recording has started."""
    process = sonde.spawn(*under, sonde.program, "record", "-v", *arguments, **options)
    hear(process, "recording has started")
    return process


def hear(process, text):
    said = ""
    for line in process.stderr:
        if text in line:
            return line
        said += line
    pytest.fail(said)


def finish(process, signal=None, status=0):
    if signal:
        process.send_signal(signal)
    process.stdin.close()
    said = process.stderr.read()
    assert process.wait() == status, said
    return said


def ask(process, tag, count=1):
    """Has `busy cued` make marks, and waits until it has."""
    print(tag, count, file=process.stdin, flush=True)
    assert process.hear() == tag


def cued(sonde, scene="cued", under=()):
    process = sonde.spawn(*under, sonde.workload("busy"), scene)
    process.tid = process.hear()
    return process


def perf(sonde, *arguments, **options):
    needs("perf")
    process = sonde.spawn("perf", *arguments, **{"stdin": DEVNULL} | options)
    printed, said = process.communicate()
    assert process.returncode == 0, said
    return printed


def on_intel(sonde, environment):
    """In this environment, perf takes the processor for one of Intel's."""
    preloads = f"{environment.get('LD_PRELOAD', '')} {sonde.workload('intel_vendor.so')}"
    return environment | {"LD_PRELOAD": preloads}


def rows(sonde, fields, *arguments, **options):
    """One for each sample, as perf has it."""
    text = perf(sonde, "script", "-f", "-G", "-F", fields, *arguments, **options)
    return [line.split() for line in text.splitlines()]


def tag_of(address):
    tag = (int(address, 16) - FIRST_MARK) // STRIDE
    return tag if 0 <= tag < TAGS else None


def marked(sonde, fields, *arguments, **options):
    """How often each tag came with each value of the fields, which are those before the address."""
    found = rows(sonde, fields + ",addr", *arguments, **options)
    return Counter((tag_of(r[-1]), *r[:-1]) for r in found if tag_of(r[-1]) is not None)


def marks(sonde, *arguments, **options):
    return Counter(key[0] for key in marked(sonde, "tid", *arguments, **options).elements())


def attr(sonde, *arguments):
    """The first event's."""
    name, rest = perf(sonde, "evlist", "-f", "-v", *arguments).splitlines()[0].split(": ", 1)
    rest = rest.replace("{ sample_period, sample_freq }", "rate")
    return {"name": name, **dict(re.findall(r"(\w+): ([^,]+)", rest))}


def number_before(text, words):
    return int(re.search(rf"(\d+) {words}", text)[1])
