"""The browser, as `sonde report` shows it in tmux. Each mark of `busy` is one sample."""

import os
import re
import shutil
import signal

import pytest
from perf_data import cut_amid_samples
from recording import MARKS, record
from screen import Screen


@pytest.fixture
def screen(sonde):
    with Screen(sonde) as screen:
        yield screen


def browse(sonde, screen, *options, events=(), program=None):
    command = [program or sonde.workload("busy"), "family"]
    record(sonde, "-N", "--all-user", *MARKS, *events, *command)
    screen.start("report", *options)
    return screen.until("q: quit")


def rows(lines):
    return [line[1:].split() for line in lines if re.match(r"[-+ ] +[\d.]+%  ", line)]


def marks(lines):
    """With -n: the samples of each row of the function that makes marks."""
    return [int(row[1]) for row in rows(lines) if row[-1].startswith("mark")]


def test_rows_are_those_of_the_text(sonde, screen):
    shown = rows(browse(sonde, screen, "-n"))
    printed = [line.split() for line in sonde.run("report", "-n", "-q").stdout.splitlines()]
    assert len(shown) > 5 and shown == printed[: len(shown)]
    screen.press("End", lambda lines: rows(lines)[-1] == list(filter(None, printed))[-1])


def test_search_threads_zoom_and_sort(sonde, screen):
    browse(sonde, screen, "-n", "-s", "dso,sym")
    screen.press("/ MARx BSpace k Enter", lambda lines: len(rows(lines)) == 1)
    screen.until(lambda lines: marks(lines) == [60] and "q: quit" in lines[-1])
    lines = screen.press("T", lambda lines: marks(lines) == [30, 20, 10])
    assert rows(lines)[1][2].endswith(":kin")
    screen.press("Down t", lambda lines: "Thread: kin" in lines[0] and marks(lines) == [20])
    screen.press("t T", lambda lines: marks(lines) == [60])
    screen.press("t", lambda lines: "Thread: busy" in lines[0] and marks(lines) == [30])
    screen.press("t d Escape", lambda lines: lines[0].endswith("page-faults, Object: busy"))
    screen.until(lambda lines: {row[2] for row in rows(lines)} == {"busy"})
    screen.press("k", "No row matches")
    screen.press("k", lambda lines: len({row[2] for row in rows(lines)}) > 1)
    names = [row[2] for row in rows(screen.press("> >", "Shared Object*"))]
    assert names == sorted(names) and len(set(names)) > 1
    screen.press("Enter", "There are no call graphs")
    assert "Zoom to the kernel" in "\n".join(screen.press("?", "q: back"))


def test_callers_and_callees(sonde, screen):
    def graph(lines):
        return re.findall(r"^ {3,}[-+ ] (?:[\d.]+% )?([a-z_]+)", "\n".join(lines[2:]), re.M)

    browse(sonde, screen, "-g", "count", "-s", "sym", "--no-inline", events=["-g"])
    screen.press("/ kin_thread Enter e", lambda lines: "mark" in graph(lines))
    lines = screen.press("g", "expand callers")
    assert graph(lines)[0] == "start_thread" and "mark" not in graph(lines)
    lines = screen.press("C / mark Enter Enter", "+ 20 kin_thread")
    assert "main" not in graph(lines)
    screen.press("Down Enter", lambda lines: "main" in graph(lines))
    screen.press("Down c", lambda lines: "main" not in graph(lines))
    screen.press("E", lambda lines: {"main", "start_thread"} <= set(graph(lines)))


def test_events(sonde, screen):
    assert "page-faults (1/2)" in browse(sonde, screen, events=["-e", "minor-faults"])[0]
    screen.press("Tab", "minor-faults (2/2)")
    screen.press("BTab", "page-faults (1/2)")


def test_wide_and_hostile_names_at_any_size(sonde, screen):
    program = shutil.copy(sonde.workload("busy"), sonde.folder / "日本語\033[2J")
    lines = browse(sonde, screen, "-s", "dso,sym", program=program)
    wide = next(line for line in lines if "日本語\\" in line and "[2J" in line)
    plain = next(line for line in lines if "libc" in line)
    assert wide.index("[.]") + len("日本語") == plain.index("[.]")
    screen.resize(15, 6)
    screen.until(lambda lines: len(lines) == 6 and lines[2].endswith("%  日") and "?" in lines[5])
    for size in ((1, 1), (2, 3), (300, 2)):
        screen.resize(*size)
        screen.tmux("send", "?", "End", "q", "Right", "End", "Left", "Home")
    screen.resize(100, 24)
    screen.until(lambda now: now == lines)
    screen.tmux("send", "q")
    screen.check_restored(0)


def test_notes_and_damage_are_in_the_browser_and_stay_after_it(sonde, screen):
    program = shutil.copy(sonde.workload("busy"), sonde.folder / "gone")
    record(sonde, "-N", *MARKS, program, "family")
    os.unlink(program)
    screen.start("report")
    assert any(line.startswith("names are missing for") for line in screen.until("q: quit"))
    screen.press("n", lambda lines: lines[0] == "Notes" and "names are missing" in lines[1])
    screen.press("q q", "sonde: names are missing")
    screen.check_restored(0)

    cut_amid_samples(sonde.folder / "perf.data")
    damage = sonde.run("report").stderr.split("sonde: ")[-1][:40]
    screen.start("report")
    screen.until("q: quit")
    screen.press("n", lambda lines: lines[0] == "Notes" and damage in "".join(lines))
    screen.tmux("send", "q", "q")
    screen.check_restored(1)


def test_terminal_is_restored(sonde, screen):
    lines = browse(sonde, screen)
    screen.press("C-z", "Stopped")
    screen.check_restored(128 + signal.SIGTSTP)
    screen.type("clear; fg")
    screen.until(lambda now: now == lines)
    screen.press("?", "q: back")
    screen.tmux("send", "C-c")
    screen.check_restored(0)
    for number, status in ((signal.SIGTERM, 0), (signal.SIGQUIT, 128 + signal.SIGQUIT)):
        screen.start("report", "--tui", before="ulimit -c 0;")
        screen.until("q: quit")
        os.kill(screen.pid, number)
        screen.check_restored(status)


def test_text_where_there_can_be_no_browser(sonde, screen):
    record(sonde, "-N", *MARKS, sonde.workload("busy"), "family")
    for term, option in (("dumb", "-n"), ("no-such", "-n"), ("xterm", "--stdio"), ("xterm", "-q")):
        screen.start("report", option, "-S", "mark", before=f"PAGER= TERM={term}")
        screen.until(lambda lines: "$" in lines and any("% " in line for line in lines))
        screen.check_restored(0)
    ran = sonde.run("report", "--tui")
    assert ran.returncode == 1 and "not both a terminal" in ran.stderr
    ran = sonde.run("report", "--tui", "--json")
    assert ran.returncode == 129 and "--json is for text" in ran.stderr
