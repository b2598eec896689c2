"""Runs `sonde stat -j`, and reads what it prints."""

import json


def lines_of(text):
    return [json.loads(line) for line in text.splitlines() if not line.startswith("sonde:")]


def value(line):
    text = line["counter-value"]
    return text if text.startswith("<") else float(text)


def counts(text, key="event"):
    return {line[key]: value(line) for line in lines_of(text)}


def stat(sonde, *arguments, status=0, **options):
    ran = sonde.run("stat", *arguments, **options)
    assert ran.returncode == status, ran.stderr
    return ran


def attach(sonde, *arguments, under=(), **options):
    """Returns once counting has started."""
    process = sonde.spawn(*under, sonde.program, "stat", "-j", "-v", *arguments, **options)
    assert "counting has started" in (line := process.stderr.readline()), line
    return process


def finish(process):
    text = process.stderr.read()
    assert process.wait() == 0, text
    return text
