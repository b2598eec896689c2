"""--probe: probes that are made for one run of trace, record or stat."""

import os
import re
import signal
from pathlib import Path

import pytest
from binaries import tool
from harness import needs, status_of, wait_for

WORKLOADS = Path(__file__).parents[1] / "workloads"
UPROBES = Path("/sys/kernel/tracing/uprobe_events")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("probed")

    def build(source):
        path = folder / Path(source).stem
        if not path.exists():
            compiler = "g++" if source.endswith(".cc") else "gcc"
            tool(compiler, "-O2", "-g", "-pthread", WORKLOADS / source, "-o", path)
        return path

    return build


@pytest.fixture
def calls(sonde, built):
    sonde.require_privilege()
    return built("calls.c")


def probing(program, *specs):
    return [word for spec in specs for word in ("--probe", f"{program}:{spec}")]


def of_type(trace, kind="call"):
    return [event for event in trace.events if event["type"] == kind]


def probes_of(pid):
    return [line for line in UPROBES.read_text().splitlines() if f":sonde_run_{pid}_" in line]


def test_calls_are_typed_and_among_the_syscalls(sonde, built):
    (sonde.folder / "probes").symlink_to(built("probes.cc"))
    trace = sonde.trace("--probe", "./probes:handle", "--", "./probes")
    texts = [re.sub("0x[0-9a-f]+", "ADDRESS", text) for text in trace.texts]
    first = texts.index('handle(r: ADDRESS, who: "first", n: 0) = 13')
    assert texts[first + 1 : first + 3] == [
        'handle(r: ADDRESS, who: "second", n: -1) = 15',
        'handle(r: ADDRESS, who: "second", n: -2) = 16',
    ]
    assert texts[0].startswith("execve(") and texts[-2].startswith("write(")
    assert trace.stdout.split()[0] == str(13 + 15 + 16)
    assert all(call.duration for call in trace.calls[first : first + 3])
    assert re.search(r"handle: 'scale' is left out: \w", trace.stderr)
    assert not re.search("uretprobe|uprobe", trace.text) and not probes_of(trace.process.pid)


def test_chosen_arguments_overloads_and_a_library(sonde, built):
    program = built("probes.cc")
    probes = probing(program, "handle r->id where=r->path", "app::twice")
    probes += ["--probe", "libc.so.6:malloc"]
    texts = sonde.trace("--no-syscalls", *probes, program).texts
    assert [text for text in texts if not text.startswith("malloc(")] == [
        *(f'handle(r->id: {n}, where: "/index") = {r}' for n, r in enumerate((13, 15, 16))),
        *sorted(["app::twice(x: 1) = 2", "app::twice() = [left out]"], key=texts.index),
    ]
    assert re.fullmatch(r"malloc\(.*\) = 0x\w+", texts[-1])  # the buffer of stdout


def test_values(sonde, calls):
    trace = sonde.trace("--no-syscalls", *probing(calls, "paint", "echo", "idle"), calls, "types")
    assert trace.texts == [
        'paint(colour: RED, glossy: true, label: "a\\033b", shade: -3) = GREEN',
        "paint(colour: 5, glossy: false, label: NULL, shade: 4) = 5",
        "echo(text: 0x8) = 0x8",
        'echo(text: "") = ""',
        "idle() = void",
    ]


@pytest.mark.parametrize("backend", ["bpf", "perf", "ptrace"])
def test_recursion_with_stacks(sonde, calls, backend):
    options = ["--json", "--backend", backend, "-e", "access,faccessat", "--max-stack", 20]
    trace = sonde.trace(*options, *probing(calls, "descend"), calls, "descend", 2)
    events = [event for event in trace.events if event["type"] in ("syscall", "call")][-4:]
    assert [(call["args"], call["result"]) for call in events[1:]] == [
        ({"n": n}, n) for n in range(3)
    ]
    for inner, outer in zip(events, events[1:]):
        assert outer["time_ns"] < inner["time_ns"]
        assert inner["time_ns"] + inner["duration_ns"] < outer["time_ns"] + outer["duration_ns"]
    for event, depth in zip(events, (3, 3, 2, 1)):
        names = [frame["symbol"] for frame in event["stack"]]
        assert names[names.index("descend") :][: depth + 1] == ["descend"] * depth + ["main"]
        assert names[-1] == "_start"


def test_calls_past_the_kernels_depth_are_not_mispaired(sonde, calls):
    trace = sonde.trace("--json", "--no-syscalls", *probing(calls, "descend"), calls, "descend", 69)
    assert [(call["args"]["n"], call["end"], call.get("result")) for call in of_type(trace)] == [
        (n, "returned", n) if n > 69 - 64 else (n, "too_deep", None) for n in range(70)
    ]


def test_tail_calls_longjmp_fork_and_exit(sonde, calls):
    probes = probing(calls, "forward", "twice", "leap", "split", "leave")
    texts = sonde.trace("--no-syscalls", *probes, calls, "odd").texts
    leaps = [f"leap(n: {n}) = ? [never returned]" for n in range(3)] + ["leap(n: 3) = 33"]
    assert texts[:11] == ["twice(n: 21) = 42", "forward(n: 20) = 42", *leaps, leaps[0], *leaps]
    assert set(texts[11:13]) == {"split(n: 5) = 5", "split(...) = -5"}
    assert texts[13:] == ["leave(n: 9) = ? [never returned]"]


def test_exceptions_pass(sonde, built):
    program = built("throws.cc")
    trace = sonde.trace("--no-syscalls", *probing(program, "risky", "relay", "shield"), program)
    assert trace.stdout == tool(program)
    assert trace.texts[:6] == [
        "risky(n: 1) = ? [never returned]",
        "relay(n: 1) = ? [tail call, or never returned]",
        "shield(n: 1) = -1",
        "risky(n: 2) = 20",
        "relay(n: 2) = 21",
        "shield(n: 2) = 21",
    ]
    assert trace.texts[-2:] == ["risky(n: 4) = 40", "shield(n: 4) = 40"]


def test_no_call_is_paired_across_a_loss(sonde, calls):
    options = ["--json", "--no-syscalls", "-m", 1]
    trace = sonde.trace(*options, *probing(calls, "twice"), calls, "threads", 5000)
    whole = [call for call in of_type(trace) if call["duration_ns"] is not None]
    assert whole and all(call["result"] == 2 * call["args"]["n"] for call in whole)
    halves = len(of_type(trace)) + len(whole)
    assert halves + sum(loss["samples"] for loss in of_type(trace, "lost")) == 4 * 5000


def test_summaries(sonde, calls):
    trace = sonde.trace("--json", "-S", *probing(calls, "twice"), calls, "threads", 50)
    tables = of_type(trace, "summary_table")
    assert len(tables) == 2
    for table in tables:
        times = [call["duration_ns"] for call in of_type(trace) if call["tid"] == table["tid"]]
        [row] = table["functions"]
        assert (row["name"], row["calls"], row["untimed"]) == ("twice", 50, 0)
        assert (row["total_ns"], row["max_ns"]) == (sum(times), max(times))

    text = sonde.trace("-s", *probing(calls, "leap", "leave"), calls, "odd").text
    assert re.search(r"^ +9 +7 .*%  leap\n +1 +1( +-){5}  leave$", text, re.MULTILINE)
    assert "exit_group" not in text and "leap(" not in text and "wait4" in text


def test_filters(sonde, calls):
    def texts(*options):
        words = ["--no-syscalls", *probing(calls, "descend"), *options, calls, "descend", 5]
        return sonde.trace(*words).texts

    assert texts("--filter", "n == 1 || n > 4") == ["descend(n: 1) = 1", "descend(n: 5) = 5"]
    assert texts("--max-events", 2) == ["descend(n: 0) = 0", "descend(n: 1) = 1"]
    assert texts("--duration", "1000s") == []
    assert len(texts("--duration", "1ns")) == 6


def test_attaching_and_leaving_in_a_call(sonde, calls):
    program = sonde.spawn(calls, "linger", 2)
    trace = sonde.attach("--no-syscalls", *probing(calls, "twice"), "-p", program.hear())
    program.cue()
    assert trace.finish().texts == ["twice(n: 0) = 0", "twice(n: 1) = 2"]

    shell = sonde.spawn("sh", "-c", f"read line; exec {calls} linger")
    trace = sonde.attach("--no-syscalls", *probing(calls, "linger"), "-p", shell.pid)
    print(file=shell.stdin, flush=True)
    shell.hear()
    assert trace.finish(signal.SIGINT).texts == ["linger(n: 1) = ? [still running]"]
    shell.cue()
    assert shell.wait() == 0 and not probes_of(trace.process.pid)


def test_go_is_shown_without_returns(sonde):
    needs("go")
    source = "package main\n//go:noinline\nfunc work(n int) int { return n }\n"
    (sonde.folder / "work.go").write_text(source + "func main() { work(1); work(2) }\n")
    tool("go", "build", "work.go", cwd=sonde.folder)
    trace = sonde.trace("--no-syscalls", "--probe", "./work:main.work", "./work")
    assert [text.split("(")[0] for text in trace.texts] == ["main.work"] * 2
    assert "=" not in trace.text and re.search("shown without returns: .*Go", trace.stderr)
    ran = sonde.run("trace", "--probe", "./work:main.work%return", "./work")
    assert ran.returncode and "Go" in ran.stderr and "execve" not in ran.stderr


def test_record(sonde, calls):
    probes = [*probing(calls, "descend"), "--filter", "n < 2", *probing(calls, "descend%return")]
    ran = sonde.run("record", *probes, calls, "descend", 3)
    assert ran.returncode == 0, ran.stderr
    script = sonde.run("script").stdout
    assert re.findall(r" probe_calls:descend: .* n=(\d)", script) == ["1", "0"]
    assert re.findall(r" probe_calls:descend__return: .*=(\d)", script) == list("0123")


def test_stat(sonde, calls):
    ran = sonde.run("stat", "-x,", *probing(calls, "twice"), calls, "threads", 21)
    assert re.fullmatch(r"42,,probe_calls:twice,.*\n", ran.stderr)
    ran = sonde.run("stat", "-x,", *probing(calls, "twice") * 2, calls, "threads", 1)
    assert re.findall("probe_calls:(.*?),", ran.stderr) == ["twice", "twice_1"]
    ran = sonde.run("stat", "--region", "main", *probing(calls, "twice"), calls, "threads", 1)
    assert ran.returncode == 129 and "--region" in ran.stderr


def lingering(sonde, calls, *command):
    """Returns sonde, in a process group of its own with its command, and the janitor's pid."""
    words = [sonde.program, *command, *probing(calls, "twice"), calls, "linger"]
    process = sonde.spawn(*words, start_new_session=True)
    program = process.hear()
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    [janitor] = {int(pid) for pid in children if os.getsid(int(pid)) != os.getsid(program)}
    assert probes_of(process.pid)
    return process, janitor


@pytest.mark.parametrize("command", ["trace", "record", "stat"])
def test_nothing_outlives_a_kill(sonde, calls, command):
    process, janitor = lingering(sonde, calls, command)
    assert status_of(janitor, "Name") == "probe-janitor"
    assert b"sonde" not in Path(f"/proc/{janitor}/cmdline").read_bytes()
    assert os.listdir(f"/proc/{janitor}/fd") == ["0"]
    (os.kill if command == "trace" else os.killpg)(process.pid, signal.SIGKILL)
    wait_for(lambda: not probes_of(process.pid))


def test_a_later_run_sweeps_up_after_the_dead_alone(sonde, calls):
    living, _ = lingering(sonde, calls, "trace", "-e", "exit_group")
    dead, janitor = lingering(sonde, calls, "trace", "-e", "exit_group")
    os.kill(janitor, signal.SIGKILL)
    dead.kill()
    dead.communicate()
    needs("unshare")
    under = ["unshare", "--pid", "--fork", "--mount-proc"]
    sonde.trace("--no-syscalls", *probing(calls, "idle"), calls, "types", under=under)
    assert not probes_of(dead.pid) and probes_of(living.pid)
    living.communicate()
    assert living.returncode == 0 and not probes_of(living.pid)


def test_refusals_leave_nothing(sonde, calls):
    process = sonde.spawn(sonde.program, "trace", *probing(calls, "twice", "twize"), calls, "types")
    assert "twize" in process.communicate()[1] and process.returncode
    process = sonde.spawn(sonde.program, "record", *probing(calls, "twice"), "/missing")
    assert process.wait() == 127 and not probes_of(process.pid)
    assert "cannot go with -i" in sonde.run("trace", "-i", "x", *probing(calls, "twice")).stderr


@pytest.mark.whole_system
def test_a_kernel_function(sonde):
    words = ["-e", "openat", "--probe", "do_sys_openat2", "cat", "/missing/probed"]
    texts = sonde.trace(*words, status=1).texts
    at = next(at for at, text in enumerate(texts) if "/missing/probed" in text)
    assert re.fullmatch(
        r'do_sys_openat2\(dfd: -100, filename: "/missing/probed", how: 0x\w+\) = -2', texts[at]
    )
    assert texts[at + 1].startswith("openat(")
    assert "sonde_run" not in Path("/sys/kernel/tracing/kprobe_events").read_text()
