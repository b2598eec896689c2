"""How `sonde record` ends, and the files that it leaves, whatever happens."""

import os
import re
import shutil
import signal
import time
from collections import Counter

import pytest
from harness import needs, wait_for
from recording import (
    FAMILY,
    MARKS,
    ask,
    cued,
    finish,
    hear,
    marked,
    marks,
    number_before,
    perf,
    record,
    rows,
    start,
)


@pytest.mark.parametrize(
    "command, status",
    [
        (["sh", "-c", "exit 7"], 7),
        (["sh", "-c", "kill -TERM $$"], 143),
        (["no-such-program"], 127),
        (["/etc/passwd"], 126),
        (["A=1"], 129),
    ],
)
def test_status_is_the_commands(sonde, command, status):
    record(sonde, *command, status=status)


def test_signal_reaches_the_command(sonde, busy):
    process = start(sonde, *MARKS, busy, "cued")
    process.hear()
    ask(process, 1, 5)
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    assert marks(sonde) == {1: 5}


def test_earlier_file_is_kept(sonde, busy, tmp_path):
    record(sonde, *MARKS, "-o", "out", busy, "marks", 1, 3)
    record(sonde, *MARKS, "-o", "out", busy, "marks", 2, 4)
    record(sonde, "-o", "out", "no-such-program", status=127)
    record(sonde, "-o", "out", "-p", 2**31 - 1, status=1)
    assert (marks(sonde, "-i", "out.old"), marks(sonde, "-i", "out")) == ({1: 3}, {2: 4})
    assert (tmp_path / "out").stat().st_mode & 0o077 == 0


def test_command_does_not_run_without_its_file(sonde, tmp_path):
    assert "cannot create no/file" in record(sonde, "-o", "no/file", "touch", "ran", status=1)
    assert not (tmp_path / "ran").exists()


def test_compression(sonde, busy, tmp_path):
    record(sonde, *MARKS, "-o", "plain", busy, "marks", 1, 5000)
    record(sonde, *MARKS, "-z3", busy, "marks", 1, 5000)
    assert marks(sonde) == {1: 5000}
    assert (tmp_path / "perf.data").stat().st_size < (tmp_path / "plain").stat().st_size / 3


@pytest.mark.parametrize("options", [[], ["-g", "-z"]])
def test_pipe(sonde, busy, options):
    command = ["sh", "-c", f"echo noise; {busy} family"]
    process = sonde.spawn(sonde.program, "record", *MARKS, *options, "-o", "-", *command)
    assert marks(sonde, "-i", "-", stdin=process.stdout) == FAMILY
    assert "noise\n" in finish(process)


def test_pipe_that_closes(sonde, busy):
    target = sonde.spawn(busy, "steady")
    process = start(sonde, *MARKS, "-o", "-", "-p", target.pid)
    process.stdout.close()
    finish(process, status=141)


@pytest.mark.parametrize("options", [[], ["-g", "-z"]])
def test_killed(sonde, options):
    """The marks reach the file although nothing follows them, and the file is true."""
    target = cued(sonde)
    process = start(sonde, *MARKS, *options, "-p", target.pid)
    ask(target, 1, 25)
    wait_for(lambda: sonde.run("script", "-G", "-F", "addr").stdout.count("2000010000") == 25)
    finish(process, signal.SIGKILL, status=-9)
    assert marks(sonde) == {1: 25}
    ran = sonde.run("script", "-G", "-F", "ip,sym")
    assert ran.returncode == 1 and ran.stdout.count(" mark") == 25


def test_file_size_limit(sonde, busy, tmp_path):
    needs("prlimit")
    under = ["prlimit", "--fsize=50000"]
    said = record(sonde, *MARKS, "-N", busy, "marks", 1, 5000, under=under, status=1)
    assert "cannot write to perf.data: File too large" in said
    assert 50000 - 48 < (tmp_path / "perf.data").stat().st_size <= 50000
    assert marks(sonde)[1] > 700


def test_full_disk(sonde, busy, tmp_path):
    sonde.require_privilege()
    (tmp_path / "small").mkdir()
    script = 'mount -t tmpfs -o size=64k none small; "$@"; s=$?; cp small/out perf.data; exit $s'
    under = ["unshare", "-m", "sh", "-c", script, "sh"]
    said = record(sonde, *MARKS, "-o", "small/out", busy, "marks", 1, 5000, under=under, status=1)
    assert "No space left on device" in said
    assert (tmp_path / "perf.data").stat().st_size > 65536 - 48 and marks(sonde)[1] > 1000


def test_max_size(sonde, busy, tmp_path):
    said = record(sonde, *MARKS, "--max-size", "40K", busy, "marks", 1, 5000)
    assert "stopped at --max-size" in said
    assert 40960 <= (tmp_path / "perf.data").stat().st_size < 45000 and marks(sonde)[1] > 500


@pytest.mark.parametrize("options, kept", [([], True), (["-N"], False)])
def test_deleted_binary_keeps_its_names(sonde, busy, tmp_path, options, kept):
    shutil.copy(busy, tmp_path / "gone")
    target = sonde.spawn("./gone", "cued")
    target.hear()
    (tmp_path / "gone").unlink()
    process = start(sonde, *MARKS, *options, "-p", target.pid)
    ask(target, 1, 5)
    finish(process, signal.SIGINT)
    assert (tmp_path / ".debug").exists() == kept
    assert sonde.run("script", "-F", "ip,sym").stdout.count(" mark") == 5 * kept
    assert sum(row[1].startswith("mark") for row in rows(sonde, "ip,sym")) == 5 * kept


def test_builds_are_listed(sonde, busy):
    needs("readelf")
    record(sonde, *MARKS, busy, "family")
    notes = sonde.spawn("readelf", "-n", busy).communicate()[0]
    assert f"{re.search(r'Build ID: (.*)', notes)[1]} {busy}" in perf(sonde, "buildid-list")


def switched(tmp_path):
    files = sorted(path.name for path in tmp_path.glob("perf.data*"))
    assert all(re.fullmatch(r"perf\.data\.\d{16}", name) for name in files)
    return files


def test_switch_on_signal(sonde, busy, tmp_path):
    """Each file names the code by itself, though the shell that mapped some of it has gone."""
    process = start(sonde, *MARKS, "--switch-output", "sh", "-c", f"/bin/true; {busy} cued")
    process.hear()
    for tag in (1, 2):
        ask(process, tag, 5)
        process.send_signal(signal.SIGUSR2)
        hear(process, "wrote")
    ask(process, 0)
    finish(process)
    files = switched(tmp_path)
    assert [marks(sonde, "-i", name) for name in files] == [{1: 5}, {2: 5}, FAMILY]
    found = rows(sonde, "comm,ip,sym", "-i", files[2])
    assert Counter(row[0] for row in found if row[2].startswith("mark")) == {"busy": 40, "kin": 20}
    assert "/true" not in perf(sonde, "script", "--show-mmap-events", "-i", files[2])


def test_switch_at_a_size(sonde, busy, tmp_path):
    record(sonde, *MARKS, "--switch-output=100K", busy, "marks", 1, 5000)
    files = switched(tmp_path)
    assert len(files) == 3 and all((tmp_path / name).stat().st_size < 108000 for name in files)
    assert sum((marked(sonde, "comm", "-i", name) for name in files), Counter()) == {
        (1, "busy"): 5000
    }


def test_switch_after_a_time(sonde, busy, tmp_path):
    process = start(sonde, *MARKS, "--switch-output=0.1s", busy, "cued")
    process.hear()
    ask(process, 1, 5)
    hear(process, "wrote")
    finish(process)
    files = switched(tmp_path)
    assert len(files) > 1 and sum(marks(sonde, "-i", name)[1] for name in files) == 5


def test_overwrite_keeps_the_latest(sonde, busy, tmp_path):
    one_cpu = ["taskset", "-c", min(os.sched_getaffinity(0))]
    options = [*MARKS, "--overwrite", "--switch-output", "-m", "64K"]
    process = start(sonde, *options, *one_cpu, busy, "cued")
    process.hear()
    for tag, count in [(1, 100), (2, 3000), (3, 7)]:
        ask(process, tag, count)
    process.send_signal(signal.SIGUSR2)
    hear(process, "wrote")
    ask(process, 4, 9)
    finish(process)
    first, second = (marked(sonde, "comm", "-i", name) for name in switched(tmp_path))
    assert first == {(2, "busy"): 65536 // 48 - 7, (3, "busy"): 7}
    assert second == {(4, "busy"): 9}


def test_overwrite_unwinds_by_the_mappings_of_the_time(sonde, busy):
    script = f"{busy} marks 1 3; sleep 0.2; exec {busy} marks 2 1"
    said = record(sonde, "-e", "page-faults", "-c", 1, "-g", "--overwrite", "sh", "-c", script)
    assert "binary of some code was not found" not in said
    assert perf(sonde, "script", "-F", "ip,sym").count(" marks\n") == 4


def test_overwrite_keeps_the_names_of_what_has_gone(sonde, busy, tmp_path):
    """The binary is deleted, and its process ends, before any of their records is written."""
    shutil.copy(busy, tmp_path / "gone")
    script = "./gone marks 1 3; echo 0; read x; :"
    process = start(sonde, *MARKS, "-g", "--overwrite", "sh", "-c", script)
    process.hear()
    wait_for(lambda: "/gone" in sonde.spawn("ls", "-l", f"/proc/{process.pid}/fd").communicate()[0])
    (tmp_path / "gone").unlink()
    finish(process)
    assert sonde.run("script", "-F", "ip,sym").stdout.count(" marks\n") == 3


def test_overwrite_keeps_the_names_of_a_jit(sonde):
    ran = sonde.run("record", "-e", "cpu-clock", "--overwrite", sonde.workload("jit"), "map")
    os.unlink(ran.stdout.strip())
    lines = sonde.run("script", "-F", "ip,sym").stdout.splitlines()
    names = Counter(line.split(maxsplit=1)[1] for line in lines)
    assert min(names["first"], names["second"]) > names.total() / 3


@pytest.mark.parametrize("more", [0, 1], ids=["untold", "told"])
def test_every_loss_is_counted(sonde, more):
    """The kernel tells of a loss only with a later record."""
    target = cued(sonde, under=["taskset", "-c", min(os.sched_getaffinity(0))])
    ask(target, 1)
    process = start(sonde, *MARKS, "-m", 1, "-p", target.pid)
    process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, process.pid, os.WSTOPPED)
    ask(target, 1, 1000)
    process.send_signal(signal.SIGCONT)
    time.sleep(0.1 * more)
    ask(target, 1, more)
    lost = number_before(finish(process, signal.SIGINT), "samples were lost")
    assert lost > 900 and marks(sonde)[1] + lost == 1000 + more
    told = re.findall(r"LOST lost (\d+)", perf(sonde, "script", "--show-lost-events"))
    assert sum(map(int, told)) == lost


def test_no_loss_while_the_reader_stalls(sonde, busy):
    """Far more than the rings hold waits in memory, here for a pipe that nobody reads."""
    sonde.require_privilege()
    target = cued(sonde)
    process = start(sonde, *MARKS, "-m", "256K", "-o", "-", "-p", target.pid)
    for _ in range(40):
        ask(target, 1, 500)
        time.sleep(0.02)
    target.communicate()
    assert marks(sonde, "-i", "-", stdin=process.stdout) == {1: 20000}
    assert "lost" not in finish(process)
