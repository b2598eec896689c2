"""The examples of perf-trace(1), which need a whole system, a block device or cgroups."""

import mmap
import os
import re
import signal
import socket
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from harness import wait_for
from recording import FIRST_MARK, STRIDE, ask, cued

pytestmark = pytest.mark.whole_system

PAGE = mmap.PAGESIZE


def names(trace):
    return Counter(re.findall(r"^[^/]*/\d+ ([\w:]+)[( ]", trace.text, re.M))


def touch_disk(pages):
    """Each is a major fault."""
    with open("/dev/vda") as disk, mmap.mmap(disk.fileno(), 64 * PAGE, prot=mmap.PROT_READ) as view:
        os.posix_fadvise(disk.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        view.madvise(mmap.MADV_RANDOM)
        assert not any(view[page * PAGE] for page in pages)


def test_major_faults_alone(sonde):
    trace = sonde.attach("--no-syscalls", "-F")
    touch_disk([3, 40, 17])
    trace.finish(signal.SIGINT)
    offsets = re.findall(r" majfault \[.*\] => /dev/vda@(\w+) \(d\.\)", trace.text)
    assert [int(offset, 16) // PAGE for offset in offsets] == [3, 40, 17]
    assert set(names(trace)) == {"majfault"}


def test_all_faults_with_syscalls(sonde):
    target = cued(sonde)
    trace = sonde.attach("-F", "all")
    ask(target, 1, 3)
    touch_disk([5])
    trace.finish(signal.SIGINT)
    ours = [line for line in trace.text.splitlines() if f"{FIRST_MARK + STRIDE:#x}" in line]
    assert ["minfault" in line for line in ours] == [True, False] * 3
    assert "=> /dev/vda@" in trace.text and " sonde/" not in trace.text


def test_four_opens(sonde):
    trace = sonde.start("-e", "open*", "--max-events", 4)
    while trace.process.poll() is None:
        open("/dev/null").close()
    assert [text[:4] for text in trace.finish().texts] == ["open"] * 4


def test_one_fault_with_its_stack_on_one_cpu(sonde):
    target = cued(sonde, under=["taskset", "-c", 0])
    trace = sonde.start("-F", "min", "--call-graph=dwarf", "--max-events", 1, "--cpu", 0)
    while trace.process.poll() is None:
        ask(target, 1)
    line, *frames = trace.finish().text.splitlines()
    assert " minfault [" in line and frames and all(f.startswith(" " * 39) for f in frames)


def test_tracepoints_with_limits(sonde):
    # With no scheduler, Linux 6.1 hands a plug to the driver and traces no unplug.
    Path("/sys/block/vda/queue/scheduler").write_text("mq-deadline")
    events = "sched:*switch/nr=2/,block:*_plug/nr=4/,block:*_unplug/nr=1/,"
    trace = sonde.attach("-e", events + "net:*dev_queue/nr=3,max-stack=16/")
    with socket.socket(type=socket.SOCK_DGRAM) as sender, open("/dev/vda", "r+b", 0) as disk:
        sender.bind(("127.0.0.1", 0))
        for _ in range(8):
            sender.sendto(b"x", sender.getsockname())
            disk.write(bytes(PAGE))
            os.fsync(disk.fileno())
    assert names(trace.finish()) == {
        "sched:sched_switch": 2,
        "block:block_plug": 4,
        "block:block_unplug": 1,
        "net:net_dev_queue": 3,
    }
    stacks = re.findall(r"net_dev_queue\(.*\n((?: {39}.*\n)*)", trace.text)
    assert all(
        stack.count("\n") <= 16 and "udp_sendmsg ([kernel.kallsyms])" in stack for stack in stacks
    )


def controller():
    """The number of its hierarchy, which is 0 in version 2, and how many cgroups that has."""
    return re.search(r"perf_event\t(\d+)\t(\d+)", Path("/proc/cgroups").read_text()).groups()


@pytest.fixture(params=["v2", "v1"])
def hierarchy(request, tmp_path):
    root = Path("/sys/fs/cgroup") if request.param == "v2" else tmp_path / "v1"
    if request.param == "v1":
        root.mkdir()
        subprocess.run(["mount", "-t", "cgroup", "-o", "perf_event", "none", root], check=True)
    for name in ("A", "B"):
        (root / name).mkdir()
    yield root
    for name in ("A", "B"):
        (root / name).rmdir()
    if request.param == "v1":
        wait_for(lambda: controller()[1] == "1")  # or the hierarchy outlives its mount
        subprocess.run(["umount", root], check=True)
        wait_for(lambda: controller()[0] == "0")


@pytest.mark.parametrize("hierarchy", ["v1"], indirect=True)
def test_hierarchy_that_is_out_of_sight_is_named(hierarchy, sonde):
    hidden = ["unshare", "-m", "sh", "-c", 'umount "$0" && exec "$@"', hierarchy]
    for words in "trace -G /", "record -a -e cs -G /", "stat -a -e cs -G /":
        ran = sonde.run(*words.split(), "true", under=hidden)
        assert ran.returncode and "version 1, which is not mounted here" in ran.stderr


def test_cgroups_in_order(hierarchy, sonde):
    a, b, outside = cued(sonde), cued(sonde), cued(sonde)
    (hierarchy / "A/cgroup.procs").write_text(str(a.pid))
    (hierarchy / "B/cgroup.procs").write_text(str(b.pid))
    trace = sonde.attach("-G", "A", "-e", "sched:*switch", "-G", "B")
    for target in (a, b, outside) * 3:
        ask(target, 1)
    trace.finish(signal.SIGINT)
    seen = set(re.findall(r"^[^/]*/(\d+) (madvise|sched:sched_switch)\(", trace.text, re.M))
    assert seen == {(str(a.pid), "madvise"), (str(b.pid), "sched:sched_switch")}


def test_summary_of_a_cgroup_and_those_below_it(hierarchy, sonde):
    """One thread moves through them all, and one of them is gone before the end."""
    (hierarchy / "A/below").mkdir()
    mover = cued(sonde)
    trace = sonde.attach("-G", "A", "--summary-mode", "cgroup", "--histogram", "-e", "madvise")
    for count, name in enumerate(["A/below", "A", "B", "A", ""], 1):
        (hierarchy / name / "cgroup.procs").write_text(str(mover.pid))
        ask(mover, 1, count)
    (hierarchy / "A/below").rmdir()
    headings = re.findall(r"^ cgroup .*", trace.finish(signal.SIGINT).text, re.M)
    assert headings == [" cgroup /A/below, 2 events", " cgroup /A, 12 events"]
