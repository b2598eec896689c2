"""sonde doctor, against refusals that are real."""

import json
import os
import re
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from harness import NOBODY, hiding, in_user_namespace, needs

PMUS = Path("/sys/bus/event_source/devices")
SETTINGS = Path("/proc/sys/kernel")


@pytest.fixture
def sonde(sonde):
    needs("prlimit", "unshare")
    sonde.publish()
    return sonde


def examine(sonde, *abilities, under=()):
    """The facts, and for each ability None or "reason [remedy]"."""
    ran = sonde.run("doctor", *abilities, "--json", under=under)
    system, *rest = map(json.loads, ran.stdout.splitlines())
    assert all(each["works"] == (each["reason"] is None) for each in rest)
    found = {x["name"]: x["reason"] and f"{x['reason']} [{x['remedy']}]" for x in rest}
    assert (ran.returncode, ran.stderr) == (2 if abilities and any(found.values()) else 0, "")
    return system, found


def obstacle(sonde, ability, under=()):
    return examine(sonde, ability, under=under)[1][ability]


@contextmanager
def setting(name, value):
    before = (SETTINGS / name).read_text()
    (SETTINGS / name).write_text(str(value))
    try:
        yield
    finally:
        (SETTINGS / name).write_text(before)


@pytest.mark.whole_system  # where no other test has probes
def test_nothing_changes(sonde):
    def state():
        probes = Path("/sys/kernel/tracing").glob("?probe_events")
        return [path.read_text() for path in (Path("/proc/mounts"), *probes)]

    before = state()
    found = examine(sonde)[1]
    assert found["kprobes"] is found["uprobes"] is None
    assert state() == before


def test_root_can_do_what_the_machine_has(sonde):
    system, found = examine(sonde)
    assert system["kernel"] == os.uname().release and "CAP_BPF" in system["capabilities"]
    assert system["perf_event_paranoid"] == int((SETTINGS / "perf_event_paranoid").read_text())
    everywhere = "counters sampling kernel-sampling locked-memory tracepoints bpf ptrace"
    assert [found[name] for name in everywhere.split()] == [None] * 7
    for name, pmu in {"kprobes": "kprobe", "uprobes": "uprobe", "pt": "intel_pt"}.items():
        assert (found[name] is None) == (PMUS / pmu).exists(), found[name]
    for name in ("hardware-counters", "hardware-sampling", "lbr"):
        assert system["pmu"] or "no PMU" in found[name]


@pytest.mark.pmu
def test_a_pmu_counts_and_samples_but_has_no_branch_stack(sonde):
    found = examine(sonde, "hardware-counters", "hardware-sampling", "lbr")[1]
    assert found["hardware-counters"] is found["hardware-sampling"] is None
    assert "BRBE" in found["lbr"]
    listed = sonde.run("list", "hw", "--raw-dump").stdout.split()
    assert {"cpu-cycles", "instructions"} <= set(listed) and "ref-cycles" not in listed


def test_text_and_mistakes(sonde):
    ran = sonde.run("doctor", "BPF", "counters", under=NOBODY)
    assert re.search(r"\n\nyes  counters .*\nno   bpf .*\n +why: .*\n +fix: .*\n$", ran.stdout)
    ran = sonde.run("doctor", "kprobe")
    assert (ran.returncode, ran.stdout) == (129, "") and "did you mean 'kprobes'?" in ran.stderr


def test_a_plain_user_and_the_remedies_that_it_is_given(sonde):
    system, found = examine(sonde, under=NOBODY)
    if system["perf_event_paranoid"] != 2:
        pytest.skip("kernel.perf_event_paranoid is not 2")
    assert (system["uid"], system["capabilities"]) == (65534, [])
    assert found["counters"] is found["sampling"] is found["ptrace"] is None
    for name in ("kernel-sampling", "kernel-symbols", "bpf"):
        wanted = ",".join(f"+{x.lower()}" for x in re.findall(r"CAP_(\w+)", found[name]))
        granted = [*NOBODY, f"--inh-caps={wanted}", f"--ambient-caps={wanted}"]
        assert obstacle(sonde, name, granted) is None
    assert "lacks CAP_PERFMON" in found["uprobes"]


@pytest.mark.parametrize("manner", ["without", "dying-of"])
def test_a_seccomp_policy_is_named(sonde, manner, monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")  # which needs ptrace
    calls = {"counters": "perf_event_open", "bpf": "bpf", "ptrace": "ptrace"}
    for ability, call in calls.items():
        under = [sonde.workload("manners"), manner, call]
        assert f"a container's, forbids {call}()" in obstacle(sonde, ability, under)


def test_a_policy_is_not_blamed_for_what_it_allows(sonde):
    under = [sonde.workload("manners"), "without", "bpf", shutil.which("setpriv"), *NOBODY[1:]]
    assert "seccomp" not in obstacle(sonde, "uprobes", under)


@pytest.mark.parametrize("command", ["record -o /dev/null", "trace -e task:task_rename"])
def test_other_commands_give_the_same_diagnosis(sonde, command):
    under = [sonde.workload("manners"), "without", "perf_event_open"]
    reason, remedy = re.search(r": (.*) \[(.*)]", obstacle(sonde, "counters", under)).groups()
    assert f"{reason}\n  {remedy}\n" in sonde.run(*command.split(), "true", under=under).stderr


def test_a_user_namespace_is_named(sonde):
    system, found = examine(sonde, "bpf", "uprobes", under=in_user_namespace())
    assert system["user_namespace"]
    assert all("this is a user namespace" in text for text in found.values())


def test_the_locked_memory_limit_is_named(sonde):
    text = obstacle(sonde, "locked-memory", ["prlimit", "--memlock=8192", *NOBODY])
    assert "and 8 KB more (ulimit -l)" in text


def test_tracefs_is_not_mounted_to_try_it(sonde):
    assert "tracefs is not mounted" in obstacle(sonde, "tracepoints", hiding("/sys/kernel"))


@pytest.mark.whole_system
def test_probes_and_settings_of_a_distribution(sonde):
    with setting("kptr_restrict", 2):
        found = examine(sonde, "kprobes", "uprobes", "kernel-symbols")[1]
    assert found["kprobes"] is found["uprobes"] is None
    assert "even from root" in found["kernel-symbols"]
    with setting("perf_event_paranoid", 3):
        assert "is 3, at which Debian's kernels" in obstacle(sonde, "counters", NOBODY)
