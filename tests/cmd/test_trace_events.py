"""Faults, tracepoints and other events among the syscalls."""

import re

import pytest
from harness import NOBODY
from recording import FIRST_MARK, STRIDE, ask, cued

WRITES = "echo a; cd /; echo b; echo c; umask 0; echo d; cd /; echo e"


def marks(trace, tag):
    address = FIRST_MARK + tag * STRIDE
    return [line for line in trace.text.splitlines() if f"=> //anon@{address:#x} (d.)" in line]


def names(trace):
    return re.findall(r"^[^/]*/\d+ ([\w:-]+)[( ]", trace.text, re.M)


def frames(text):
    return re.findall(r"^ {39}(.*) \((.*)\)$", text, re.M)


@pytest.mark.every_architecture
def test_each_fault_stands_between_its_syscalls(sonde, busy):
    trace = sonde.trace("-F", "min", "-e", "madvise", busy, "marks", 5, 2000)
    assert len(marks(trace, 5)) == 2000
    line = r" *\d+\.\d{3} \( 0\.000 ms\): busy/\d+ minfault \[mark\S*\+0x\w+\] => \S+ \(d\.\)"
    assert re.fullmatch(line, marks(trace, 5)[0])
    mine = [line for line in trace.text.splitlines() if f"{FIRST_MARK + 5 * STRIDE:#x}" in line]
    assert ["minfault" in line for line in mine] == [True, False] * 2000


@pytest.mark.every_architecture
def test_fault_names_its_code_and_its_target(sonde, busy):
    trace = sonde.trace("-v", "--no-syscalls", "-F", "all", busy, "marks", 1, 1)
    assert set(names(trace)) <= {"minfault", "majfault"}
    assert f"[{busy}@mark" in marks(trace, 1)[0]
    code, target = re.search(r"\[(\S+@\w+\+0x\w+)\] => (\S+) \(x\.\)", trace.text).groups()
    assert code == target
    assert re.search(rf"\[\[kernel.kallsyms\]@\w+\+0x\w+\] => {busy}@\S+ \(dk\)", trace.text)


def test_event_by_its_bare_name_turns_syscalls_off(sonde, busy):
    trace = sonde.trace("-e", "page-faults", busy, "marks", 1, 3)
    assert names(trace).count("page-faults") > 3 and "madvise" not in names(trace)


def test_fault_as_json(sonde, busy):
    events = sonde.trace("--json", "-F", "min", "--max-stack", 2, busy, "marks", 7, 1).events
    address = f"{FIRST_MARK + 7 * STRIDE:#x}"
    (fault,) = (e for e in events if e["type"] == "fault" and e["target"]["address"] == address)
    assert fault["kind"] == "minor" and fault["code"]["dso"] == str(busy)
    assert fault["target"] == dict(address=address, dso="//anon", offset=address, executable=False)
    assert len(fault["stack"]) == 2 and fault["cut"] == "max_stack"


def test_max_events_shows_only_faults(sonde):
    trace = sonde.trace("-F", "min", "--max-stack=7", "--max-events", 1, "sleep", 0)
    assert names(trace) == ["minfault"] and 0 < len(frames(trace.text)) <= 7


@pytest.mark.every_architecture
def test_stack_of_a_fault(sonde, busy):
    trace = sonde.trace("--no-syscalls", "-F", "min", "--call-graph", "dwarf", busy, "marks", 3, 1)
    stack = re.search(re.escape(marks(trace, 3)[0]) + r"\n((?: {39}.*\n)*)", trace.text)[1]
    functions = [name.split(".")[0] for name, _ in frames(stack)]
    assert functions[:3] == ["mark", "marks", "main"] and functions[-1] == "_start"


def test_min_stack(sonde, busy):
    trace = sonde.trace("--no-syscalls", "-F", "min", "--min-stack", 9, busy, "marks", 3, 1)
    stacks = re.split(r".*minfault.*\n", trace.text)[1:]
    assert stacks and min(len(frames(stack)) for stack in stacks) >= 9 and not marks(trace, 3)


def test_faults_need_no_privilege(sonde, busy):
    sonde.require_privilege()
    with open(busy) as program, open(sonde.program) as tool:
        fds = [tool.fileno(), program.fileno()]
        words = [f"/dev/fd/{fds[0]}", "trace", "--no-syscalls", "-F", "min", f"/dev/fd/{fds[1]}"]
        said = sonde.spawn(*NOBODY, *words, "marks", 2, 4, pass_fds=fds).communicate()[1]
    assert said.count(f"@{FIRST_MARK + 2 * STRIDE:#x} (d.)") == 4
    assert said.count("what happens in the kernel is left out") == 1


def test_faults_of_a_running_process_and_its_threads(sonde):
    target = cued(sonde)
    trace = sonde.attach("-F", "min", "--no-inherit", "-p", target.pid)
    ask(target, 0)
    target.communicate()
    trace.finish()
    assert [len(marks(trace, tag)) for tag in (1, 2, 3)] == [10, 20, 0]
    assert " kin/" in marks(trace, 2)[0]


def test_slow_maps_are_given_up(sonde):
    target = cued(sonde)
    words = ["trace", "-o", "out", "-F", "--proc-map-timeout", "1ns", "-p", target.pid, "true"]
    sonde.require_privilege()
    assert f"the maps of process {target.pid} took too long" in sonde.run(*words).stderr


def test_delay_holds_events_back_too(sonde, busy):
    script = f"{busy} marks 1 1; read x; {busy} marks 2 1"
    trace = sonde.attach("--no-syscalls", "-F", "min", "-D", 500, "sh", "-c", script)
    trace.process.stdin.write("\n")
    assert (len(marks(trace.finish(), 1)), len(marks(trace, 2))) == (0, 1)


@pytest.mark.parametrize(
    "options, expected",
    [
        ("-e syscalls:sys_enter_chdir", "CC"),
        ("-e write,syscalls:sys_enter_chdir", "wCwwwCw"),
        ("-e syscalls:sys_enter_chdir/nr=1/ -e write", "wCwwww"),
        ("-e syscalls:sys_enter_[cu][hm][da]*/nr=1/,write", "wCwwUww"),
        ("-e syscalls:sys_enter_chdir,write --max-events 3", "wCw"),
        ("-e write --switch-on syscalls:sys_enter_umask", "ww"),
        ("-e write --switch-off syscalls:sys_enter_umask", "www"),
        ("-e write --switch-on {0}chdir --switch-off {0}umask", "www"),
        ("-e write --switch-on {0}chdir --switch-off {0}umask --show-on-off-events", "CwwUCw"),
        ("-e write --switch-on {0}chdir --switch-off {0}chdir", "www"),
    ],
)
def test_selection_and_switches(sonde, options, expected):
    letters = {"write": "w", "syscalls:sys_enter_chdir": "C", "syscalls:sys_enter_umask": "U"}
    trace = sonde.trace(*options.format("syscalls:sys_enter_").split(), "sh", "-c", WRITES)
    assert "".join(letters[name] for name in names(trace)) == expected


def test_trace_ends_when_every_event_is_spent(sonde):
    target = cued(sonde)
    trace = sonde.attach("-e", "syscalls:sys_enter_madvise/nr=2,max-stack=2/", "-p", target.pid)
    ask(target, 1, 5)
    assert names(trace.finish()) == ["syscalls:sys_enter_madvise"] * 2
    assert len(frames(trace.text)) == 4


def test_sorting_places_calls_where_they_began(sonde):
    def starts(*options):
        trace = sonde.trace(*options, "sh", "-c", "sleep 0.01; sleep 0.2")
        return [float(line.time) for line in trace.lines if "[continued]" not in line.text]

    unsorted, ordered = starts(), starts("--sort-events")
    assert unsorted != sorted(unsorted) and ordered == sorted(ordered) and len(ordered) > 100


@pytest.mark.parametrize(
    "options, message",
    [
        ("--no-syscalls", "leaves nothing to show"),
        ("--no-syscalls -F -e read", "--no-syscalls has none"),
        ("-F sleep", "is not all, min or maj"),
        ("-e cs --failure", "add --syscalls"),
        ("-e !sched:sched_switch", "a ! leaves out syscalls"),
        ("-e read --filter fd==1", "must follow the -e of a tracepoint"),
        ("-e cs --filter fd==1", "cs is not a tracepoint"),
        ("-G a -G b", "more cgroups than events"),
        ("-e cs -G a,b", "more cgroups than events"),
        ("-G a -p 2147483647", "cannot go with -p"),
        ("--show-on-off-events", "needs --switch-on"),
        ("--min-stack 5 --max-stack 4", "more than --max-stack"),
        ("--bpf-summary -S", "with -S, the tables cannot be gathered in the kernel"),
        ("-i perf.data", "takes no command"),
    ],
)
def test_mistake_is_explained(sonde, options, message):
    ran = sonde.run("trace", *options.split(), "--", "true")
    assert ran.returncode == 129 and message in ran.stderr
