"""Every command that reads, with no room to write, nobody to read it, or no fds."""

import os
import re
import shutil
import signal

import pytest
from commands import LIKE_RECORD, OBSERVERS, READERS, WRITERS, each_of, recordings_make
from harness import Sonde, needs


@pytest.fixture(scope="module")
def recordings(build, tmp_path_factory):
    with Sonde(build, tmp_path_factory.mktemp("recordings")) as sonde:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("HOME", str(sonde.folder))
            patch.delenv("PERF_BUILDID_DIR", raising=False)
            recordings_make(sonde)
    return sonde.folder


@pytest.fixture
def sonde(sonde, recordings):
    needs("prlimit")
    shutil.copytree(recordings, sonde.folder, symlinks=True, dirs_exist_ok=True)
    return sonde


def test_no_command_is_missing_from_the_tables(sonde):
    commands = set()
    for name in re.findall(r"^  ([\w-]+) ", sonde.run("help").stdout, re.MULTILINE):
        commands.update(re.findall(r"^sonde ([\w -]+): ", sonde.run("help", name).stdout, re.M))
    tested = {*READERS, *WRITERS, *LIKE_RECORD, *(each.name for each in OBSERVERS.values())}
    assert commands == tested | {"sched", "mem", "c2c"}  # which do nothing by themselves


@each_of(READERS, "words")
def test_full_disk(sonde, words):
    with open("/dev/full", "w") as full:
        ran = sonde.run(*words.split(), stdout=full)
    assert ran.returncode == 1
    assert re.search(r"^sonde: cannot write to .*: No space left on device\n\Z", ran.stderr, re.M)


@each_of(READERS, "words")
def test_limit_on_file_size(sonde, words):
    with open(sonde.folder / "out", "w") as out:
        ran = sonde.run(*words.split(), stdout=out, under=["prlimit", "--fsize=5"])
    assert ran.returncode == 1 and ran.stderr.endswith(": File too large\n")


@each_of(READERS, "words")
@pytest.mark.parametrize("ignores", [False, True])
def test_closed_pipe(sonde, words, ignores):
    """Python ignores SIGPIPE, as systemd has a service do."""
    reading, writing = os.pipe()
    os.close(reading)
    ran = sonde.run(*words.split(), stdout=writing, restore_signals=not ignores)
    os.close(writing)
    assert ran.returncode == (128 + signal.SIGPIPE if ignores else -signal.SIGPIPE)
    assert not re.search("pipe|write", ran.stderr)


def test_replaced_file_keeps_its_links(sonde):
    """A symbolic link leads to the new file. A hard link is the same file, written in place."""
    real, soft, hard = (sonde.folder / name for name in ("real", "soft", "hard"))
    folded = sonde.run(*READERS["export"].split()).stdout
    soft.symlink_to(real)
    for link in (soft, hard):
        real.write_text("old" * len(folded))
        if link == hard:
            os.link(real, hard)
        assert sonde.run(*READERS["export"].split(), "-o", link).returncode == 0
        assert real.read_text() == folded and real.samefile(link)


@each_of(WRITERS, "words")
def test_full_disk_spares_the_earlier_file(sonde, words):
    made = sonde.folder / "made"
    assert sonde.run(*words.split(), "made").returncode == 0
    whole, files = made.read_bytes(), sorted(sonde.folder.iterdir())
    ran = sonde.run(*words.split(), "made", under=["prlimit", f"--fsize={len(whole) // 2}"])
    assert (ran.returncode, ran.stderr) == (1, "sonde: cannot write to made: File too large\n")
    assert made.read_bytes() == whole and sorted(sonde.folder.iterdir()) == files


@each_of(
    READERS | {f"{name} to a file": f"{words} made" for name, words in WRITERS.items()}, "words"
)
def test_too_few_files(sonde, words):
    """From the fewest that the loader can do with, until there are enough."""
    made = sonde.folder / "made"

    def outcome(limit):
        made.unlink(missing_ok=True)
        ran = sonde.run(*words.split(), under=["prlimit", f"--nofile={limit}"])
        printed = re.sub("# started on .*", "", ran.stdout)  # the clock goes on meanwhile
        return ran.returncode, printed, made.exists() and made.read_bytes(), ran.stderr

    right = outcome("100")
    assert right[0] == 0 and outcome("4:100") == right
    for limit in (*range(4, 20), 32, 63, 64):
        if (found := outcome(limit)) == right:
            return
        assert found[0] in (0, 1) and "open files" in found[-1], limit
    pytest.fail("no limit is enough")
