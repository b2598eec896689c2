"""`sonde record` on a whole system."""

import os
import re
import signal
from collections import Counter
from pathlib import Path

import pytest
from harness import NOBODY
from recording import MARKS, ask, cued, finish, marked, marks, perf, record, rows, start

pytestmark = pytest.mark.whole_system

# Under emulation, caching kallsyms takes seconds.
OPTIONS = [*MARKS, "-N"]


@pytest.fixture
def cgroup(tmp_path):
    """What puts a command in a cgroup of its own, and that one's name."""
    folder = Path("/sys/fs/cgroup") / tmp_path.name
    folder.mkdir()
    return ["sh", "-c", f'echo $$ > {folder}/cgroup.procs; exec "$@"', "sh"], folder.name


def test_everyone(sonde, busy):
    earlier = cued(sonde)
    process = start(sonde, *OPTIONS, "-g")
    ask(earlier, 5, 4)
    sonde.spawn(busy, "marks", 6, 3).wait()
    finish(process, signal.SIGINT)
    assert marked(sonde, "comm") == {(5, "busy"): 4, (6, "busy"): 3}
    text = perf(sonde, "script", "-F", "ip,sym", "--show-mmap-events", "--show-task-events")
    assert len(re.findall(r" mark\S*\n.* (?:serve|marks)", text)) == 7
    assert "COMM: kthreadd" in text
    modules = Path("/proc/modules").read_text().splitlines()
    assert modules and all(f"[{line.split()[0]}]" in text for line in modules)


def test_cpus(sonde):
    """Code that was mapped on another CPU has its names too."""
    process = start(sonde, *OPTIONS, "-C", 1, "cat")
    target = cued(sonde, under=["taskset", "-c", 0])
    ask(target, 1, 2)
    os.sched_setaffinity(target.pid, {1})
    ask(target, 2, 3)
    finish(process)
    assert marked(sonde, "comm,cpu") == {(2, "busy", "[001]"): 3}
    assert sum(row[1].startswith("mark") for row in rows(sonde, "ip,sym")) == 3


def test_user(sonde, busy):
    assert "user 65534 has no running process" in record(sonde, "-u", "nobody", status=1)
    program = os.open(busy, os.O_RDONLY)
    theirs = sonde.spawn(*NOBODY, f"/dev/fd/{program}", "cued", pass_fds=[program])
    theirs.hear()
    ours = cued(sonde)
    process = start(sonde, *OPTIONS, "-u", "nobody")
    ask(ours, 5)
    ask(theirs, 0)
    theirs.communicate()
    finish(process)
    assert marks(sonde) == {1: 10, 2: 20, 3: 30}


def test_one_cgroup(sonde, cgroup):
    under, name = cgroup
    inside, outside = cued(sonde, under=under), cued(sonde)
    process = start(sonde, *OPTIONS, "-G", name, "-e", "minor-faults")
    ask(inside, 1, 2)
    ask(outside, 2, 3)
    finish(process, signal.SIGINT)
    assert marked(sonde, "event") == {
        (1, "page-faults:"): 2,
        (1, "minor-faults:"): 2,
        (2, "minor-faults:"): 3,
    }
    assert "there is no cgroup 'absent'" in record(sonde, "-G", "absent", "true", status=1)


def test_all_cgroups(sonde, cgroup):
    under, name = cgroup
    inside = cued(sonde, under=under)
    ask(inside, 1)
    process = start(sonde, *OPTIONS, "-a", "--all-cgroups")
    ask(inside, 1, 40)
    finish(process, signal.SIGINT)
    table = perf(sonde, "report", "--stdio", "-n", "--sort", "cgroup")
    assert re.search(rf" 40 +/{name} *\n", table)


def test_bpf_programs_are_named_as_in_kallsyms(sonde):
    sonde.start("sh", "-c", "cat /missing/x; read x").wait_for("/missing/x")
    symbols = Path("/proc/kallsyms").read_text()
    loaded = re.findall(r"^(\w+) t (bpf_prog_\w+)\t\[bpf\]", symbols, re.M)
    assert loaded

    def named(*options):
        record(sonde, "-N", *options, "true")
        text = perf(sonde, "script", "--show-bpf-events", "-F", "tid")
        return re.findall(r"KSYMBOL addr (\w+) .* name (\w+)", text)

    assert Counter(named()) == Counter(loaded)
    assert not named("--no-bpf-event")


def test_throttling_is_reported(sonde, busy):
    limit = Path("/proc/sys/kernel/perf_event_max_sample_rate")
    before = limit.read_text()
    limit.write_text("250")
    try:
        said = record(sonde, "-N", "-e", "cpu-clock", "-c", 500000, busy, "spin", 200)
    finally:
        limit.write_text(before)
    assert "the kernel throttled the sampling" in said


def test_whole_system_needs_privilege(sonde):
    paranoia = Path("/proc/sys/kernel/perf_event_paranoid")
    before = paranoia.read_text()
    paranoia.write_text("2")
    try:
        under = ["setpriv", "--inh-caps=-all", "--bounding-set=-all"]
        said = record(sonde, "-a", "true", under=under, status=1)
    finally:
        paranoia.write_text(before)
    assert "cannot observe whole CPUs: kernel.perf_event_paranoid is 2" in said
