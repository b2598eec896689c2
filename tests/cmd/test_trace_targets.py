"""Whose calls are shown, and under what ids."""

import os
import re
import signal

import pytest
from harness import NOBODY, LIVE_WAYS, needs

EVERYONE = ["child", "from-thread", "main", "worker"]


class Service:
    """The `service` scene: at each round, four of its tasks ask for a missing file."""

    def __init__(self, process):
        self.process, self.pid, self.worker = process, process.pid, process.hear()

    def round(self):
        self.process.cue()
        while self.process.hear():
            pass


@pytest.fixture
def service(sonde, scenes):
    return lambda *under: Service(sonde.spawn(*under, scenes, "service", cwd="/"))


@pytest.mark.every_kernel
@pytest.mark.ways(*LIVE_WAYS)
def test_command_is_traced_from_its_execve(sonde, scenes):
    trace = sonde.trace(scenes, "thread")
    assert trace.texts[0].startswith(f'execve(filename: "{scenes}", argv: ["{scenes}", "thread"]')
    assert trace.lines[0].time == "0.000"
    assert {line.comm for line in trace.lines} == {"scenes"}


@pytest.mark.ways(*LIVE_WAYS)
def test_search_of_the_path_is_not_traced(sonde):
    assert len(sonde.trace("-e", "execve", "true").texts) == 1


@pytest.mark.every_kernel
@pytest.mark.parametrize(
    "options, missed", [([], EVERYONE), (["--no-inherit"], ["from-thread", "main", "worker"])]
)
@pytest.mark.parametrize("attached", [False, True])
@pytest.mark.ways(*LIVE_WAYS)
def test_threads_and_children(sonde, scenes, service, attached, options, missed):
    bystander = service()
    if attached:
        target = service()
        trace = sonde.attach(*options, "-p", target.pid)
    else:
        trace = sonde.start(*options, scenes, "service")
        target = Service(trace.process)
    bystander.round()
    target.round()
    if attached:
        target.process.communicate()
    assert trace.finish().missed == missed


@pytest.mark.every_kernel
@pytest.mark.ways(*LIVE_WAYS)
def test_one_thread(sonde, service):
    target = service()
    trace = sonde.attach("-t", target.worker)
    target.round()
    assert trace.finish(signal.SIGINT).missed == ["worker"]
    assert {line.tid for line in trace.lines} == {target.worker}


@pytest.mark.parametrize("separator", [",", " ", ", ", "\n"])
@pytest.mark.ways(*LIVE_WAYS)
def test_several_processes_less_one(sonde, service, separator):
    targets = [service() for _ in range(3)]
    pids = separator.join(str(target.pid) for target in targets)
    trace = sonde.attach("-p", pids, "--filter-pids", targets[1].pid, "--no-inherit")
    for target in targets:
        target.round()
    assert trace.finish(signal.SIGINT).missed.count("main") == 2
    assert not {targets[1].pid, targets[1].worker} & {line.tid for line in trace.lines}


@pytest.mark.ways(*LIVE_WAYS)
def test_attached_for_as_long_as_a_command_runs(sonde, service):
    target = service()
    trace = sonde.attach("-p", target.pid, "sh", "-c", "read x; cat /missing/own; exit 3")
    target.round()
    assert trace.finish(status=3).missed == EVERYONE


@pytest.mark.ways(*LIVE_WAYS)
def test_trace_outlasts_the_command_while_its_children_run(sonde):
    script = "exec 3<&0; (read x <&3; : </missing/late) & exit 2"
    trace = sonde.start("sh", "-c", script)
    assert "sh has ended, but not all that it started" in trace.process.stderr.readline()
    assert trace.finish(status=2).missed == ["late"]


@pytest.mark.ways(*LIVE_WAYS)
def test_missing_targets_are_named(sonde, service):
    worker = service().worker
    assert "no running process 2147483647\n" in sonde.trace("-p", 2**31 - 1, status=1).stderr
    assert "no running thread 2147483647\n" in sonde.trace("-t", 2**31 - 1, status=1).stderr
    assert "give a thread's id to -t" in sonde.trace("-p", worker, status=1).stderr


@pytest.mark.every_kernel
@pytest.mark.ways(*LIVE_WAYS)
def test_ids_inside_a_pid_namespace(sonde):
    needs("unshare")
    inside = ["unshare", "--pid", "--fork", "--mount-proc"]
    trace = sonde.trace("-e", "getpid", "sh", "-c", "sh -c 'echo $$'; echo $$", under=inside)
    assert {call.tid for call in trace.calls} == set(map(int, trace.stdout.split()))
    assert all(call.text == f"getpid() = {call.tid}" and call.tid < 50 for call in trace.calls)


@pytest.mark.every_kernel
@pytest.mark.ways(*LIVE_WAYS)
def test_ids_of_a_nested_namespace_are_the_outer_ones(sonde):
    needs("unshare")
    script = "read pid rest </proc/self/stat; echo $pid"
    trace = sonde.trace("-e", "getpid", "unshare", "--pid", "--fork", "sh", "-c", script)
    assert (trace.calls[-1].tid, trace.texts[-1]) == (int(trace.stdout), "getpid() = 1")


@pytest.mark.whole_system
@pytest.mark.parametrize("options", [[], ["-a"]])
def test_whole_system_less_sonde(sonde, service, options):
    before = service()
    trace = sonde.attach(*options, "--filter-pids", os.getpid())
    before.round()
    service().round()
    assert trace.finish(signal.SIGINT).missed == sorted(EVERYONE * 2)
    assert not {trace.process.pid, os.getpid()} & {line.tid for line in trace.lines}


@pytest.mark.whole_system
def test_whole_system_less_the_readers_of_the_trace(sonde):
    script = f"{sonde.program} trace -a sleep 1 2>&1 | cat | tee trace >/dev/null"
    assert sonde.spawn("sh", "-c", script).wait() == 0
    comms = set(re.findall(r" (\w+)/\d+ ", (sonde.folder / "trace").read_text()))
    assert "sleep" in comms and not comms & {"cat", "tee", "sonde"}


@pytest.mark.whole_system
def test_whole_system_summary(sonde, scenes):
    events = sonde.trace("-as", "--json", "-e", "getppid", scenes, "storm", 3000).events
    assert [table["calls"] for table in events[1:]] == [3000, 3000]


@pytest.mark.whole_system
@pytest.mark.parametrize("user", ["nobody", 65534])
def test_user(sonde, service, user):
    old, root = service(*NOBODY), service()
    trace = sonde.attach("-u", user)
    for each in (old, root, service(*NOBODY)):
        each.round()
    assert trace.finish(signal.SIGINT).missed == sorted(EVERYONE * 2)
    assert root.pid not in {line.tid for line in trace.lines}


@pytest.mark.whole_system
@pytest.mark.parametrize("target", [[], ["-a"]])
def test_cpus(sonde, scenes, target):
    text, cpus = ("0,2-3", [0, 2, 3]) if os.cpu_count() >= 4 else ("1", [1])
    trace = sonde.trace(*target, "-C", text, "--show-cpu", "-e", "getpgid", scenes, "tour", 5)
    seen = [(int(call.cpu), call.text.split(")")[0]) for call in trace.calls]
    assert seen == [(cpu, f"getpgid(pid: {cpu}") for cpu in cpus for _ in range(5)]


@pytest.mark.whole_system
def test_whole_system_of_a_container_is_the_container(sonde, service):
    outsider = service()
    inside = ["unshare", "--pid", "--fork", "--mount-proc"]
    trace = sonde.attach("-a", "sh", "-c", "read x; true </missing/inside; :", under=inside)
    outsider.round()
    assert trace.finish().missed == ["inside"]
