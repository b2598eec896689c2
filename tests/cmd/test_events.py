"""The text after -e, and the payloads of tracepoints, beside perf's and on the real kernel."""

import os
import platform
import re
import shutil
from collections import Counter
from pathlib import Path
from subprocess import DEVNULL

import pytest
from harness import needs

TRACEFS = Path("/sys/kernel/tracing")
RECORD = ["record", "-q", "--no-bpf-event", "-N", "-o", "perf.data"]

# What the text of an event decides. The two tools differ in what they add to it.
DECIDED = re.compile(
    r"\b(type|config|config[12]|sample_(?:period|freq|max_stack|stack_user)|freq|pinned|exclusive"
    r"|exclude_(?:user|kernel|hv|idle|host)|precise_ip|bp_\w+)(?: \})?[:=] ?([^,]+)"
)


def output(sonde, *command):
    process = sonde.spawn(*command, stdin=DEVNULL)  # perf would read a pipe
    printed, said = process.communicate()
    assert process.returncode == 0, said
    return printed


@pytest.fixture
def perf(sonde):
    needs("perf")
    sonde.require_privilege()
    return lambda *arguments: output(sonde, "perf", *arguments)


@pytest.fixture
def ours(sonde):
    return lambda *arguments: output(sonde, sonde.program, *arguments)


@pytest.mark.parametrize(
    "text",
    [
        "cpu-clock,task-clock:u,faults:k,cs:uk,migrations:h,minor-faults:I,major-faults:G,cs:HD",
        "cs/period=0x10/,faults/freq=99,name=mine/u,cs/name='a,b=c',config=2/",
        "cs/call-graph=dwarf,stack-size=1024/,faults/call-graph=fp,max-stack=7/",
        "{cs,faults:k}:u,pair{cpu-clock,task-clock}:D,{cs,faults}:S",
        "sched:sched_wak[e]up*,sched:sched_switch/call-graph=fp,max-stack=3/,"
        "raw_syscalls:sys_exit:u",
    ],
)
@pytest.mark.perf_6_1
def test_the_events_are_those_that_perf_makes(perf, ours, text):
    def events(tool):
        tool(*RECORD, "-e", text, "true")
        lines = [line.split(": ", 1) for line in perf("evlist", "-v").splitlines() if ": t" in line]
        return sorted((name, DECIDED.findall(attr)) for name, attr in lines if "dummy" not in name)

    assert events(ours) == events(perf) != []


@pytest.mark.parametrize(
    "text",
    [
        "instructions:upp",
        "idle-cycles-backend:k",
        "L1-dcache-load-misses:u",
        "d-tlb-write-refs:u",
        "branch-loads:G",
        "r1a8:u",
        "mem:0x1000/2:w:u",
        "mem:4096:x",
        "software/config=3,config1=4/u",
    ],
)
def test_the_kernel_is_asked_as_perf_asks_even_for_what_it_lacks(sonde, perf, text):
    def request(*command):
        calls = sonde.folder / "calls"
        strace = ["strace", "-v", "-Xraw", "-e", "perf_event_open", "-o", calls]
        sonde.spawn(*strace, *command, "-e", text, "true").communicate()
        attrs = re.findall(r"\{(.*)\}, [1-9]", calls.read_text())
        attr = next(attr for attr in attrs if "config=0x9," not in attr)  # past the dummy events
        return [pair for pair in DECIDED.findall(attr) if not re.match("sample|freq", pair[0])]

    needs("strace")
    assert request(sonde.program, *RECORD) == request("perf", "stat")


def payloads(tool, *arguments):
    lines = tool("script", "-F", "trace:event,trace", *arguments).splitlines()
    return [line.strip() for line in lines if re.match(r" *\w+:\w+: ", line)]


@pytest.mark.parametrize("recorder", ["perf", "ours"])
def test_payloads_read_as_in_perf(request, perf, ours, recorder):
    events = (
        "sched:sched_switch,sched:sched_wakeup*,sched:sched_process_e*,raw_syscalls:*,"
        "syscalls:sys_e*_openat,kmem:kmalloc,kmem:mm_page_alloc,signal:*,block:block_bio_queue"
    )
    work = "sleep 0.01; echo x >file; sync file"
    request.getfixturevalue(recorder)(*RECORD, "-e", events, "sh", "-c", work)

    printed, theirs = payloads(ours), payloads(perf)
    assert len(printed) == len(theirs)
    # A bystander may have a name that only sonde escapes.
    assert all("comm=" in line and "\\" in line for line in Counter(printed) - Counter(theirs))
    assert any(
        re.match(r"sched:sched_switch: prev_comm=sleep .* prev_state=S ", line) for line in printed
    )


@pytest.mark.parametrize("name", ["tracepoints-user-events.data", "pipe-uprobe.data"])
def test_payloads_of_other_kernels(corpus, ours, name):
    printed = payloads(ours, "-f", "-i", corpus / name)
    assert len(printed) == {"pipe-uprobe.data": 1}.get(name, 539)
    assert not [line for line in printed if "[damaged]" in line or "[no format" in line]


@pytest.fixture
def uprobe(sonde, perf):
    """On a copy of the workload, so that nothing else runs into it."""
    program = shutil.copy(sonde.workload("ticks"), sonde.folder)
    name = f"sonde_test_{os.getpid()}"
    needs("objdump")
    listing = output(sonde, "objdump", "-F", "--disassemble=tick", program)
    offset = re.search(r"<tick> \(File Offset: (\w+)", listing)[1]
    register = {"x86_64": "di", "aarch64": "x0"}[platform.machine()]
    # Opening it with "a" would seek, which the file refuses.
    control = os.open(TRACEFS / "uprobe_events", os.O_WRONLY | os.O_APPEND)
    os.write(control, f"p:{name}/up {program}:{offset} number=%{register}:s64".encode())
    yield program, f"{name}:up"
    os.write(control, f"-:{name}/up".encode())
    os.close(control)


def test_a_uprobe_shows_its_arguments(perf, ours, uprobe):
    program, event = uprobe
    ours(*RECORD, "-e", event, program)

    printed = payloads(ours)
    assert [line.split()[-1] for line in printed] == [f"number={n}" for n in range(100)]
    assert printed == payloads(perf)


def test_a_breakpoint_sees_each_write(sonde, ours):
    sonde.require_privilege()
    program = sonde.workload("ticks")
    needs("nm")
    address = re.search(r"(\w+) b last", output(sonde, "nm", program))[1]
    ours(*RECORD, "-e", f"mem:0x{address}/8:w:u", program)
    assert ours("script", "-F", "ip,sym").split()[1::2] == ["tick"] * 100


def test_a_mistake_is_pointed_at_and_stays_text(sonde):
    ran = sonde.run("record", "-e", "cs/name=\033[2J/,\ncylces:u", "true")
    assert ran.returncode == 129
    assert ran.stderr.endswith(
        "there is no event 'cylces'\n"
        "  cs/name=\\033[2J/,\\ncylces:u\n"
        "                     ^ did you mean cycles?\n"
    )


def test_a_closed_tracefs_says_what_to_do(sonde, perf):
    needs("setpriv")
    if TRACEFS.stat().st_mode & 0o001:
        pytest.skip("everyone may read tracefs here")
    with open(sonde.program, "rb") as program:  # its folder may be closed too
        nobody = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
        command = [
            f"/proc/self/fd/{program.fileno()}",
            "record",
            "-e",
            "sched:sched_switch",
            "true",
        ]
        process = sonde.spawn(*nobody, *command, pass_fds=[program.fileno()])
    said = process.communicate()[1]
    assert f"cannot read {TRACEFS}/events: Permission denied" in said and "need root" in said
