"""Linked as perf, sonde answers what programs that run perf ask."""

import os
import re

import pytest
from binaries import compile_to, recording_write, tool
from harness import needs


@pytest.fixture
def perf(sonde):
    link = sonde.folder / "perf"
    link.symlink_to(sonde.program)

    def run(*words):
        process = sonde.spawn(link, *words)
        out, said = process.communicate()
        return process.returncode, out, said

    return run


@pytest.mark.parametrize("word", ["--version", "version", "-v"])
def test_version_reads_as_perfs(sonde, perf, word):
    own = sonde.run(word).stdout.split()[-1]
    assert perf(word) == (0, f"perf version 6.1.0-sonde-{own}\n", "")


def test_build_options_say_what_record_takes(perf):
    out = perf("version", "--build-options")[1]
    assert perf("-vv")[1] == out
    assert "zstd: [ on  ]" in out and "aio: [ OFF ]" in out
    assert "--aio is not in sonde" in perf("record", "--aio", "true")[2]


def test_every_command_of_perf_is_here_or_refused_by_name(sonde):
    ours = sonde.run("--list-cmds").stdout.split()
    assert {"record", "script", "version"} <= set(ours)
    for name in {*tool("perf", "--list-cmds").split(), "check", "iostat"} - set(ours):
        ran = sonde.run(name)
        assert ran.returncode == 129 and f"perf's '{name}' command is not in sonde" in ran.stderr


def test_every_global_option_of_perf_is_here_or_refused_by_name(sonde):
    ours = sonde.run("--list-opts").stdout.split()
    for name in set(tool("perf", "--list-opts").split()) - set(ours):
        ran = sonde.run(name, "version")
        assert ran.returncode == 129 and f"perf's {name} is not in sonde" in ran.stderr


@pytest.mark.parametrize(
    "words, message",
    [
        ("--buildid-dir", "--buildid-dir needs a folder"),
        ("--buildid-dir= version", "--buildid-dir needs a folder"),
        ("--debug=verbose script", "perf's --debug is not in sonde yet"),
        ("version --all", "version does not take '--all'"),
    ],
)
def test_mistake_before_the_command(sonde, words, message):
    ran = sonde.run(*words.split())
    assert (ran.returncode, ran.stdout) == (129, "") and message in ran.stderr


@pytest.mark.parametrize("words", ["--buildid-dir chosen", "--no-pager --buildid-dir=chosen"])
def test_buildid_dir(sonde, perf, words):
    assert perf(*words.split(), "buildid-cache", "--add", "/bin/true")[0] == 0
    assert list((sonde.folder / "chosen/.build-id").iterdir())


@pytest.mark.parametrize("words, is_paged", [([], True), (["--no-pager"], False)])
def test_no_pager(sonde, words, is_paged):
    recording_write(sonde.folder / "perf.data", "/bin/true", [0])
    ours, theirs = os.openpty()
    pager = ["env", "PERF_PAGER=cat >paged"]
    process = sonde.spawn(*pager, sonde.program, *words, "report", "--stdio", stdout=theirs)
    process.communicate()
    os.close(ours)
    os.close(theirs)
    assert process.returncode == 0 and (sonde.folder / "paged").exists() == is_paged


def test_bolt_learns_that_there_are_no_addresses(sonde, perf):
    recording_write(sonde.folder / "perf.data", "/bin/true", [0])
    words = ["script", "-F", "pid,event,addr,ip"]
    sought = "Samples for '.*' event do not have ADDR attribute set. Cannot print 'addr' field."
    status, _, said = perf(*words)
    assert status and re.search(sought, said)
    assert not re.search(sought, sonde.run(*words).stderr)


@pytest.mark.parametrize(
    "options", ["--call-graph dwarf -z=3 -e cpu-clock:u", "-e cpu-clock/call-graph=dwarf/u"]
)
@pytest.mark.parametrize("attaches", [False, True])
def test_perf_unwinds_our_copies_of_the_stack(sonde, options, attaches):
    source = """#include <unistd.h>
        void spin(void) { write(1, "1\\n", 2); ualarm(LIFE, 0); for (;;); }
        void outer(void) { spin(); }
        int main(void) { outer(); }"""
    app = compile_to(sonde.folder / "app", source, "-O0", f"-DLIFE={0 if attaches else 100000}")
    target = [app]
    if attaches:
        process = sonde.spawn(app)
        process.hear()
        target = ["-p", process.pid, "sleep", 0.1]
    sonde.run("record", *options.split(), *target)
    needs("perf")
    printed = tool("perf", "script", "-i", sonde.folder / "perf.data", "-F", "ip,sym")
    assert re.search(r" spin\n.* outer\n.* main\n", printed)
