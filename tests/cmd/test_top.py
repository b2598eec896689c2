"""`sonde top` on `busy`, each of whose marks is one sample of page-faults."""

import os
import re
import shutil
import signal
from pathlib import Path

import pytest
from harness import NOBODY, status_of, wait_for
from recording import ask, cued
from screen import Screen

FAULTS = ["-e", "page-faults", "-c", 1, "-n"]
TITLE = re.compile(
    r"   PerfTop: +\d+ irqs/sec  kernel: ?[\d.]+%  exact: +[\d.]+% lost: \d+/(?P<lost>\d+) "
    r"drop: 0/0 \[(?P<event>.*)\],  \((?P<target>.*)\)\n"
)


class Top:
    """It is sampling once it has been made."""

    def __init__(self, sonde, *options, command=(), **how):
        command = command or [sonde.program]
        self.process = sonde.spawn(*command, "top", "-d", 0.02, *options, **how)
        self.title = None
        assert self.table() is not None, self.process.stderr.read()

    def table(self):
        """The rows of the next refresh, or None at the end."""
        output = self.process.stdout
        if not output.readline():
            return None
        self.title = TITLE.fullmatch(output.readline())
        assert self.title and output.readline() == "-" * 79 + "\n" and output.readline() == "\n"
        lines = list(iter(output.readline, "\n"))
        assert output.readline() == "\n"
        return [line.split() for line in lines]

    def finish(self):
        """With -z: the marks that are still to come, summed by the keys before the symbol."""
        found = {}
        for table in iter(self.table, None):
            for _, count, *keys, _, name in table:
                if name.startswith("mark"):
                    found[" ".join(keys)] = found.get(" ".join(keys), 0) + int(count)
        self.said = self.process.stderr.read()
        assert self.process.wait() == 0, self.said
        return found


def marks_in(table):
    return sum(int(row[1]) for row in table if row[-1].startswith("mark"))


def test_zero_counts_each_sample_once_and_threads_keep_their_names(sonde):
    target = cued(sonde)
    top = Top(sonde, *FAULTS, "-z", "--per-thread", "-p", target.pid)
    ask(target, 0)
    target.communicate()
    found = {count: key for key, count in top.finish().items()}
    assert found.keys() == {10, 20, 30} and found[10] == f"{target.pid}:busy busy"
    assert found[20].endswith(":kin busy") and found[30].endswith(":busy busy")
    assert top.title["target"] == f"target_pid: {target.pid}"
    assert "the target has ended" in top.said


def test_one_thread_until_a_signal(sonde):
    target = cued(sonde, "cued-thread")
    top = Top(sonde, *FAULTS, "-z", "-s", "comm,sym", "-t", target.tid)
    ask(target, 5, 77)
    top.process.terminate()
    assert top.finish() == {"busy": 77} and target.poll() is None


def test_decay_keeps_seven_eighths_and_then_nothing(sonde):
    target = cued(sonde)
    top = Top(sonde, *FAULTS, "-d", 0.01, "-p", target.pid)
    ask(target, 5, 400)
    counts = [0]
    while counts[-1] or not any(counts):
        counts.append(marks_in(top.table()))
    steps = [(a, b) for a, b in zip(counts, counts[1:]) if a < 100 and b <= a and a]
    assert len(steps) > 10 and all(abs(b - a * 7 / 8) < 1 for a, b in steps)


@pytest.mark.parametrize("option, expected", [("-K", {"busy": 9}), ("-U", {})])
def test_hiding(sonde, option, expected):
    target = cued(sonde)
    top = Top(sonde, *FAULTS, "-z", option, "-p", target.pid)
    ask(target, 5, 9)
    target.communicate()
    assert top.finish() == expected


def test_default_event_entries_and_whole_stacks(sonde, busy):
    target = sonde.spawn(busy, "spin", 100000)
    top = Top(sonde, "-F", 999, "-E", 1, "-K", "-p", target.pid)
    assert re.match(r"999Hz (cpu-clock|cycles)", top.title["event"])
    wait_for(lambda: [row[1:] for row in top.table()] == [["busy", "[.]", "spin"]])

    graphs = sonde.spawn(sonde.program, "top", "-g", "-K", "-d", 0.05, "-p", target.pid)
    assert any(re.fullmatch(r" +100.00% +0.00% .* _start\n", line) for line in graphs.stdout)
    assert any(line.strip() == "main" for line in graphs.stdout)
    graphs.stdout.close()
    assert graphs.wait() == 128 + signal.SIGPIPE


def test_losses_are_counted(sonde):
    target = cued(sonde)
    top = Top(sonde, *FAULTS, "-z", "-m", 1, "-p", target.pid)
    top.process.send_signal(signal.SIGSTOP)
    wait_for(lambda: status_of(top.process.pid, "State").startswith("T"))
    ask(target, 5, 3000)
    top.process.send_signal(signal.SIGCONT)
    target.communicate()
    kept, lost = top.finish()["busy"], int(top.title["lost"])
    assert kept < 1000 and 3000 <= kept + lost < 3100
    assert f"{lost} samples or other records were lost" in top.said


def test_binaries_of_the_dead_are_closed(sonde, busy):
    def held():
        folder = Path(f"/proc/{top.process.pid}")
        paths = [os.path.realpath(fd) for fd in (folder / "fd").iterdir()]
        return "fleeting" in "".join(paths) + (folder / "maps").read_text()

    shutil.copy(busy, sonde.folder / "fleeting")
    script = "read cue; ./fleeting marks 1 50; while sleep 0.05; do :; done"
    shell = sonde.spawn("sh", "-c", script)
    top = Top(sonde, *FAULTS, "-z", "-E", 999, "-s", "comm,dso,sym", "-p", shell.pid)
    print(file=shell.stdin, flush=True)
    wait_for(lambda: marks_in(top.table()))
    assert held()
    while held():
        top.table()


def test_without_privilege(sonde, busy):
    sonde.require_privilege()
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 2:
        pytest.skip("this kernel lets only root sample")
    with open(busy) as theirs, open(sonde.program) as ours:
        fds = {"pass_fds": [theirs.fileno(), ours.fileno()], "cwd": "/"}
        target = sonde.spawn(*NOBODY, f"/dev/fd/{theirs.fileno()}", "cued", **fds)
        target.hear()
        command = [*NOBODY, f"/dev/fd/{ours.fileno()}"]
        top = Top(sonde, *FAULTS, "-z", "-s", "dso", "-p", target.pid, command=command, **fds)
    ask(target, 5, 40)
    target.communicate()
    assert sum(int(row[1]) for t in iter(top.table, None) for row in t if row[2] == "busy") >= 40


@pytest.mark.whole_system
@pytest.mark.parametrize("options, target", [(["-C", 0], "all, CPU: 0"), (["-u", 65534], "uid")])
def test_whole_system(sonde, busy, options, target):
    with open(busy) as file:
        command = ["taskset", "-c", 0, *NOBODY, f"/dev/fd/{file.fileno()}", "cued"]
        theirs = sonde.spawn(*command, pass_fds=[file.fileno()])
    theirs.hear()
    top = Top(sonde, "-e", "page-faults:u", *FAULTS[2:], "-z", "-s", "tid,sym", "-E", 999, *options)
    ask(theirs, 5, 33)
    top.process.terminate()
    assert list(top.finish().values()) == [33] and top.title["target"].startswith(target)


@pytest.mark.parametrize(
    "options, words",
    [
        ("-K -U", "leave nothing to show"),
        ("-d 0", "between 0.01 and 3600 seconds"),
        ("-d soon", "'soon'"),
        ("-s symbl", "did you mean 'symbol'"),
        ("-s parent", "not in top yet"),
        ("-e {cpu-clock,page-faults}:S", "not in top yet"),
        ("-a", "cannot go with -p"),
        ("--hierarchy", "not in sonde yet"),
        ("--stdio --tui", "cannot go with --tui"),
        ("ls", "runs no command"),
    ],
)
def test_mistakes(sonde, options, words):
    ran = sonde.run("top", "-p", cued(sonde).pid, *options.split())
    assert ran.returncode == 129 and words in ran.stderr and not ran.stdout


def test_browser_follows_a_live_profile(sonde, busy):
    def samples(lines):
        return int(lines[0].split()[1])

    target = sonde.spawn(busy, "spin", 100000, 1)
    with Screen(sonde) as screen:
        screen.start("top", "-g", "-K", "-d", 0.03, "-F", 999, "-p", target.pid)
        screen.until("start_thread")
        screen.press("/ ] Space spin Enter g e", "% start_thread")
        before = samples(screen.until(" main"))
        screen.until(lambda lines: samples(lines) != before and "start_thread" in "".join(lines))
        screen.press("C T", lambda lines: sum(x.endswith("[.] spin") for x in lines[2:]) == 2)
        screen.press("z f", "[z] [frozen]")
        screen.press("f", lambda lines: "[frozen]" not in lines[0])
        target.kill()
        screen.until("the target has ended")
        screen.check_restored(0)
