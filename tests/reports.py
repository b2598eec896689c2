"""Records with perf, and runs both tools' reports."""

import json
import re
import subprocess
from collections import Counter

from harness import needs


def perf(sonde, *arguments, **options):
    needs("perf")
    process = sonde.spawn("perf", *arguments, stdin=subprocess.DEVNULL, **options)
    printed, said = process.communicate()
    assert process.returncode == 0, said
    return printed


def record(sonde, *arguments, events="cpu-clock:u", rate=("-F", 1000), **options):
    common = ["record", "--no-bpf-event", "-o", "perf.data", "-e", events]
    perf(sonde, *common, *rate, *arguments, **options)


def report(sonde, *arguments):
    ran = sonde.run("report", "--stdio", *arguments)
    assert ran.returncode == 0, ran.stderr
    return ran


def perf_report(sonde, *arguments):
    """Without its closing tip, and the stray word that it may print after a fractal's rest."""
    text = perf(sonde, "report", "--stdio", *arguments).replace("[...] (inlined)", "[...]")
    return re.sub(r"#\n# \(.*\n#\n\Z", "", text)


def rows(sonde, *arguments):
    objects = map(json.loads, report(sonde, "--json", *arguments).stdout.splitlines())
    return [row for row in objects if row["type"] == "row"]


def folded(sonde, *arguments):
    """Samples by stack, with the root first."""
    text = report(sonde, "-q", "--no-children", "-g", "folded,0,caller,count", *arguments).stdout
    return {stack: int(count) for count, stack in re.findall(r"^(\d+) (.*)", text, re.MULTILINE)}


def counts_by_key(text):
    """Of a table printed with -q -n -t '|'. Rows that read the same are summed."""
    counts = Counter()
    for line in filter(None, text.splitlines()):
        _, samples, *keys = map(str.strip, line.split("|"))
        counts["|".join(keys)] += int(samples)
    return counts
