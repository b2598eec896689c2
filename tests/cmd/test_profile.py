"""`sonde profile`: its summary, and its two files."""

import os
import re
import shutil
import signal
import subprocess

import pytest
from harness import NOBODY, wait_for
from recording import finish, hear, perf
from reports import rows


def profile(sonde, *arguments, status=0, **options):
    ran = sonde.run("profile", *arguments, **options)
    assert ran.returncode == status, ran.stderr
    return ran.stderr


def functions(said):
    """Self and total shares, and the lines of callers, by name."""
    found = re.findall(r"^ +(\S+)% +(\S+)%  (.+?)  \(.*\n((?: +\d+% from .*\n)*)", said, re.M)
    return {name: (float(own), float(total), callers) for own, total, name, callers in found}


@pytest.mark.parametrize("under", [[], NOBODY], ids=["root", "nobody"])
def test_summary_agrees_with_report(sonde, under, monkeypatch):
    (idlers,) = sonde.publish("idlers")
    monkeypatch.setenv("HOME", str(sonde.folder))
    said = profile(sonde, idlers, "phases", under=under)
    assert ("the kernel is left out" in said) == bool(under)
    assert re.search(r"s elapsed, and 0\.[23]\d\d s sampled on CPUs, in 3 threads", said)
    assert said.count("wrote") == 1 and "the flame graph is in perf.html" in said

    table = rows(sonde, "-f", "--sort", "sym", "-g", "none", "--no-inline")
    assert {"serial_phase", "parallel_phase"} <= {row["symbol"] for row in table}
    own, total, callers = functions(said)["burn"]
    assert 80 < own <= total
    shares = dict(map(reversed, re.findall(r"(\d+)% from (.*)", callers)))
    assert float(shares["parallel_phase < actor_run"]) == pytest.approx(67, abs=8)
    assert float(shares["serial_phase < main"]) == pytest.approx(33, abs=8)
    assert "parallel_phase" in (sonde.folder / "perf.html").read_text()
    assert "parallel_phase" in perf(sonde, "report", "-f", "--stdio", "-g", "none")
    assert rows(sonde, "-f", "--latency")


def test_worst_waits(sonde):
    sonde.require_privilege()
    said = profile(sonde, "--wall", sonde.workload("idlers"), "lock")
    assert re.search(
        r"\d s  victim waits in update_row on db_lock, woken by holder in hold\n", said
    )
    assert re.search(r"0\.3\d\d s  holder waits in slow_backend: sleep\n", said)
    for line in re.findall(r"^ +\S+ s +(\S+)% +(\S+)% +(\S+)%  (?:victim|holder)/", said, re.M):
        assert sum(map(float, line)) == pytest.approx(100, abs=0.2) and float(line[2]) > 50
    assert "--wall" not in said


def test_a_program_that_waits_gets_a_hint(sonde):
    assert "--wall shows waits" in profile(sonde, "sleep", 0.2)
    assert (sonde.folder / "perf.html").exists()


def test_stripped_binary_is_pointed_out(sonde, busy):
    subprocess.run(["strip", "-R", ".note.gnu.build-id", "-o", sonde.folder / "bare", busy])
    said = profile(sonde, "./bare", "spin", 50)
    assert "[unknown]  (bare)" in said and f"{sonde.folder}/bare is stripped" in said


def test_recording_needs_no_binary(sonde):
    program = shutil.copy(sonde.workload("idlers"), sonde.folder)
    assert not profile(sonde, "-q", "-o", "a.data", "--html", "a.html", program, "phases")
    before = rows(sonde, "-i", "a.data", "--sort", "sym,srcline")
    os.unlink(program)
    shutil.rmtree(sonde.folder / ".debug", ignore_errors=True)
    assert rows(sonde, "-i", "a.data", "--sort", "sym,srcline") == before
    assert any(row["srcline"].startswith("idlers.c:") for row in before)
    assert sorted(path.name for path in sonde.folder.iterdir()) == ["a.data", "a.html"]


def test_attached_until_interrupted(sonde, busy):
    target = sonde.spawn(busy, "spin", 100000)
    process = sonde.spawn(sonde.program, "profile", "-v", "-p", target.pid)
    hear(process, "recording has started")
    size = (sonde.folder / "perf.data").stat().st_size
    wait_for(lambda: (sonde.folder / "perf.data").stat().st_size > size + 10000)
    assert "spin" in finish(process, signal.SIGINT) and target.poll() is None


def test_command_keeps_its_output_and_status(sonde):
    ran = sonde.run("profile", "A=b", "sh", "-c", "echo $A; exit 7")
    assert (ran.returncode, ran.stdout) == (7, "b\n") and "perf.html" in ran.stderr


def test_missing_command_leaves_earlier_files(sonde):
    (sonde.folder / "perf.html").write_text("mine")
    assert "no-such-program" in profile(sonde, "./no-such-program", status=127)
    assert (sonde.folder / "perf.html").read_text() == "mine"


def test_names_stay_text(sonde):
    program = shutil.copy(sonde.workload("idlers"), sonde.folder / "a\033[2J\nb")
    said = profile(sonde, "--wall", program, "phases")
    assert "\033" not in said and "[2J" in said


def test_open(sonde, monkeypatch):
    opener = sonde.folder / "xdg-open"
    opener.write_text('#!/bin/sh\necho "opening $1"\n')
    opener.chmod(0o755)
    monkeypatch.setenv("PATH", str(sonde.folder))
    ran = sonde.run("profile", "--open", "--html=-x.html", "/bin/true")
    assert ran.stdout == f"opening {sonde.folder}/-x.html\n"
    opener.unlink()
    assert "open perf.html in a browser" in profile(sonde, "--open", "/bin/true", status=1)


def test_page_that_cannot_be_written_costs_nothing_else(sonde, busy):
    said = profile(sonde, "--html", "/dev/full", busy, "spin", 30, status=1)
    assert "spin" in said and "cannot write to /dev/full" in said and "sonde export" in said
    assert "is a recording" in profile(sonde, "-o", "b", "--html", "perf.data", "true", status=1)
    assert rows(sonde)


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        (["./nope"], 127, "cannot run ./nope: No such file"),
        (["/etc/passwd"], 126, "Permission denied"),
        (["/etc"], 126, "Permission denied"),
        (["--html", "none/a.html", "touch", "ran"], 1, "cannot write to none/a.html"),
    ],
)
def test_run_that_cannot_succeed_displaces_nothing(sonde, arguments, status, message):
    (sonde.folder / "perf.data").write_text("earlier")
    assert message in profile(sonde, *arguments, status=status)
    assert [(file.name, file.read_text()) for file in sonde.folder.iterdir()] == [
        ("perf.data", "earlier")
    ]


def test_threads_that_run_other_programs(sonde):
    said = profile(sonde, "--wall", "sh", "-c", "/bin/true; /bin/true; env sleep 0.01; :")
    assert "in 4 threads" in said
    assert "was not found" not in said and "part of its DWARF" not in said


def test_python_waits_in_its_own_function(sonde):
    script = "import threading\ndef patient(): threading.Event().wait(0.2)\npatient()"
    assert "waits in patient" in profile(sonde, "--wall", "/usr/bin/python3", "-c", script)


@pytest.mark.parametrize(
    "arguments, message",
    [
        ([], "nothing to profile"),
        (["-o", "-", "true"], "regular file"),
        (["-o", "/dev/null", "true"], "regular file"),
        (["--html", "", "true"], "needs the name"),
        (["--html", "perf.data", "true"], "the same file"),
        (["-o", "flame.SVG", "true"], "not a picture"),
        (["--html", "flame.svg", "true"], "writes HTML"),
    ],
)
def test_mistakes(sonde, arguments, message):
    assert message in profile(sonde, *arguments, status=129)
