"""The fields of tracepoints, their filters, and the other ways to print a call."""

import os
import random
import re
import signal

import pytest
from recording import record

SIGNALS = "trap : TERM USR1 HUP; kill $$; kill -USR1 $$; kill -HUP $$"
GENERATE = "signal:signal_generate"


def arguments(trace, name):
    return [event["args"] for event in trace.events if event.get("name") == name]


def test_fields_are_quoted_and_named(sonde):
    (sonde.folder / 'a"\033b').symlink_to("/bin/sh")
    events = f"{GENERATE},sched:sched_process_exit,syscalls:sys_*_openat"
    script = "trap : TERM; kill $$; echo $$; read x </missing; :"
    trace = sonde.trace("-e", events, './a"\033b', "-c", script)
    who = f'comm: "a\\"\\033b", pid: {int(trace.stdout)}'
    assert f"{GENERATE}(sig: TERM, errno: 0, code: USER, {who}, " in trace.text
    assert f"sched_process_exit({who}, prio: {120 + os.nice(0)}" in trace.text
    assert re.search(r"openat\(dfd: CWD, filename: 0x\w+, flags: RDONLY\|CLOEXEC", trace.text)
    assert trace.text.count("sys_exit_openat(ret: -ENOENT)") >= 1


def test_names_are_those_of_the_kernels_format_string(sonde):
    events = "sched:sched_switch,kmem:kmalloc"
    trace = sonde.trace("--json", "--libtraceevent_print", "-e", events, "sleep", "0.01")
    states = []
    for event in trace.events:
        fields = event["args"]
        if "prev_state" in fields:
            states.append("".join(fields["prev_state"]["names"]))
            assert f"prev_state={states[-1]} " in event["text"]
        else:
            assert f"call_site={fields['call_site']} " in event["text"]
            assert f"gfp_flags={'|'.join(fields['gfp_flags']['names'])} " in event["text"]
    assert "S" in states and arguments(trace, "kmem:kmalloc")


def test_other_events_say_where_they_happened(sonde):
    event = sonde.trace("--json", "-e", "page-faults/nr=1/", "true").events[0]
    assert (event["type"], event["args"], event["period"]) == ("event", {}, 1) and event["code"]


@pytest.mark.parametrize(
    "text, expected",
    [
        ("sig == TERM", [signal.SIGTERM]),
        ('sig==SIGUSR1||comm == "TERM"', [signal.SIGUSR1]),
        ("!(sig == TERM) && code == SI_USER", [signal.SIGUSR1, signal.SIGHUP]),
    ],
)
def test_constants_in_a_filter(sonde, text, expected):
    trace = sonde.trace("--json", "-e", GENERATE, "--filter", text, "sh", "-c", SIGNALS)
    assert [fields["sig"]["value"] for fields in arguments(trace, GENERATE)] == expected


def test_record_expands_constants(sonde):
    sonde.require_privilege()
    chosen = {
        "syscalls:sys_enter_openat": "dfd == CWD && flags & O_CREAT|O_EXCL",
        "syscalls:sys_exit_chdir": "ret == -ENOENT",
    }
    words = [word for event, text in chosen.items() for word in ("-e", event, "--filter", text)]
    record(sonde, *words, "sh", "-c", ": >new; cd /; cd /missing; :")
    assert [event["name"] for event in sonde.trace("--json", "-i", "perf.data").events] == [*chosen]


@pytest.mark.parametrize(
    "event, text, said",
    [
        (GENERATE, "sig == TREM", "did you mean 'TERM'"),
        (GENERATE, "sgi == 1", "did you mean 'sig'"),
        (GENERATE, "comm == sh", "not in quotes"),
        (GENERATE, "sig = 1", "follow it with =="),
        ("raw_syscalls:sys_enter", "id == opneat", "did you mean 'openat'"),
        ("irq:softirq_entry", "vec == NETRX", "did you mean 'NET_RX'"),
        ("syscalls:sys_enter_openat", "flags & O_RDONLY", "never holds"),
    ],
)
def test_mistakes_in_a_filter(sonde, event, text, said):
    assert said in sonde.trace("-e", event, "--filter", text, "true", status=129).stderr


def invent_filter(seeded, depth):
    if depth:
        terms = [invent_filter(seeded, depth - 1) for _ in range(2)]
        return seeded.choice(["{} && {}", "{} || {}", "({} || {})", "!({} && {})"]).format(*terms)
    if seeded.random() < 0.3:
        name = seeded.choice(["sh", "s", "s*", "*h*", "?h", "[a-r]h", "!s*", "*h", "**h", ""])
        return f'comm {seeded.choice(["==", "!=", "~"]) if name else "=="} "{name}"'
    relation = seeded.choice(["==", "!=", "<", "<=", ">", ">=", "&"])
    return f"sig {relation} {seeded.choice(['HUP', 'USR1', '15', '-1', '0xa', '012'])}"


def test_a_recording_is_filtered_as_the_kernel_filters(sonde):
    """One run has the kernel apply each filter, and keeps every hit beside those."""
    sonde.require_privilege()
    seeded = random.Random(1)
    filters = [invent_filter(seeded, i % 3) for i in range(60)]
    words = ["-e", f"{GENERATE}/name=all/"]
    for i, text in enumerate(filters):
        words += ["-e", f"{GENERATE}/name=f{i}/", "--filter", text]
    record(sonde, *words, "sh", "-c", SIGNALS)
    kernels = sonde.trace("--json", "-i", "perf.data")
    assert len(arguments(kernels, "all")) == 3
    for i, text in enumerate(filters):
        ours = sonde.trace("--json", "-i", "perf.data", "-e", "all//", "--filter", text)
        assert arguments(ours, "all") == arguments(kernels, f"f{i}"), text


def test_structures_by_btf(sonde):
    (sonde.folder / "file").write_text("12345")
    calls = sonde.trace("--json", "--force-btf", "-e", "statx", "stat", "file").events
    (found,) = [call["args"]["buffer"] for call in calls if call["type"] == "syscall"]
    truth = (sonde.folder / "file").stat()
    assert (found["stx_size"], found["stx_mode"]) == (5, truth.st_mode)
    assert found["stx_ctime"]["tv_nsec"] == truth.st_ctime_ns % 10**9
    assert found["stx_ctime"]["__reserved"] == 0


def test_print_sample(sonde):
    trace = sonde.trace("--print-sample", "-T", "-e", "umask", "sh", "-c", "umask 0; echo $$")
    enter, leave, call = trace.text.splitlines()[:3]
    pid = int(trace.stdout)
    assert enter.split()[:4] == ["raw_syscalls:sys_enter", call.split()[0], "sh", f"{pid}/{pid}"]
    assert leave.startswith(" raw_syscalls:sys_exit ")
    assert "--json" in sonde.trace("--print-sample", "--json", "true", status=129).stderr
