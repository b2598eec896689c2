"""Node.js and the JVM name their code with no flags from the user, and leave nothing behind."""

import json
import os
import signal
from pathlib import Path

import pytest
from binaries import tool
from harness import NOBODY, needs
from recording import record

WORKLOADS = Path(__file__).parents[1] / "workloads"
HOT_JS = WORKLOADS / "hot.js"
RUNTIMES = ["--runtimes", "-N", "-g", "-e", "cpu-clock:u", "-c", 2000000]


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    needs("node")
    for name in ("NODE_OPTIONS", "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS"):
        monkeypatch.delenv(name, raising=False)


def map_of(pid):
    return Path(f"/tmp/perf-{int(pid)}.map")


def samples_in(sonde, function):
    ran = sonde.run("script", "--json", "--no-inline", "-F", "ip,sym,dso")
    assert ran.returncode == 0, ran.stderr
    samples = map(json.loads, ran.stdout.splitlines())
    return [sample for sample in samples if sample["stack"][0]["symbol"] == function]


def assert_whole(samples, *callers):
    """A sample in a prologue may lack its nearest caller."""
    assert len(samples) >= 10
    stacks = [";".join(str(level["symbol"]) for level in s["stack"][::-1]) for s in samples]
    whole = [
        not sample["cut"] and all(caller in stack for caller in callers)
        for sample, stack in zip(samples, stacks)
    ]
    assert sum(whole) > 0.9 * len(samples), stacks


def test_node(sonde):
    (sonde.folder / "inner").mkdir()
    command = ["sh", "-c", f"cd inner; node {HOT_JS} 200"]
    ran = sonde.run("record", *RUNTIMES, "NODE_OPTIONS=--stack-trace-limit=77", *command)
    pid, given = ran.stdout.split()
    assert given == "77" and "has not named" not in ran.stderr
    assert not map_of(pid).exists() and not os.listdir(sonde.folder / "inner")
    assert_whole(samples_in(sonde, "hotFib"), "_start;", "(anonymous hot.js:1);outer;hotFib")

    rows = sonde.run("report", "--stdio", "--no-children", "-g", "none", "-s", "sym").stdout
    assert rows.count("hotFib") == 1
    assert "hot.js:2" in sonde.run("script", "-S", "hotFib", "-F", "ip,srcline").stdout


def test_files_that_the_user_asked_for_stay(sonde):
    ran = sonde.run("record", *RUNTIMES, "node", "--perf-basic-prof", "--prof", HOT_JS, 0)
    kept = map_of(ran.stdout.split()[0])
    assert "outer" in kept.read_text() and list(sonde.folder.glob("isolate-*-v8.log"))
    kept.unlink()


@pytest.mark.parametrize("flags", [[], ["--perf-basic-prof"]])
def test_attach_uses_what_is_there(sonde, flags):
    node = sonde.spawn("node", *flags, HOT_JS, 100000)
    node.stdout.readline()
    said = record(sonde, *RUNTIMES, "--max-size", "30K", "-p", node.pid)
    node.kill()
    assert ("start it with --perf-basic-prof" in said) == (not flags)
    assert bool(samples_in(sonde, "hotFib")) == map_of(node.pid).exists() == bool(flags)
    map_of(node.pid).unlink(missing_ok=True)


def test_java_that_is_slow_to_stop(sonde, monkeypatch):
    tool("javac", "-J-XX:TieredStopAtLevel=1", "-d", sonde.folder, WORKLOADS / "Hot.java")
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-Dgiven=kept -Xbatch")
    process = sonde.spawn(sonde.program, "record", *RUNTIMES, "java", "-cp", ".", "Hot")
    pid = process.hear()
    assert process.stdout.readline() == "kept\n"
    process.terminate()
    assert process.wait() == 128 + signal.SIGTERM
    assert not map_of(pid).exists() and "has not named" not in process.stderr.read()
    assert_whole(samples_in(sonde, "Hot.hotFib"), "start_thread;", "Hot.hotFib;Hot.hotFib")


def test_runs_of_node_are_compared_by_function(sonde):
    for name in "ab":
        record(sonde, *RUNTIMES, "-o", name, "node", HOT_JS, 100)
    lines = [line for line in sonde.run("diff", "a", "b").stdout.splitlines() if "hotFib" in line]
    assert len(lines) == 1 and "[JIT]  " in lines[0] and "new" not in lines[0]


@pytest.mark.parametrize(
    "start, words, note",
    [
        ("/", ["node"], None),
        ("/", ["env", "node"], "run it from a folder that it can write to"),
        (None, ["env", "-C", "/", "node"], "V8 mixed a log into its standard output"),
    ],
)
def test_node_in_a_folder_that_it_cannot_write_to(sonde, start, words, note):
    sonde.publish()
    script = "function hot() { for (let t = Date.now(); Date.now() - t < 200; ); return 2 }; hot()"
    options = [*RUNTIMES, "-o", sonde.folder / "perf.data", *words, "-p", script]
    ran = sonde.run("record", *options, under=NOBODY, cwd=start or sonde.folder)
    assert (ran.stdout == "2\n") == bool(start)
    assert note in ran.stderr if note else "node" not in ran.stderr
    assert (";hot" in sonde.run("export", "-f", "--format", "folded").stdout) == (
        "run" not in str(note)
    )


def test_goroutine_reaches_its_root(sonde):
    needs("go")
    (sonde.folder / "work.go").write_text(
        "package main\nvar sink = 3\n"
        "//go:noinline\nfunc spin() { for i := 0; i < 1e8; i++ { sink *= sink + i } }\n"
        "func main() { done := make(chan int); go func() { spin(); done <- 1 }(); <-done }\n"
    )
    tool("go", "build", "work.go", cwd=sonde.folder)
    record(sonde, "-g", "-e", "cpu-clock:u", "./work")
    assert_whole(samples_in(sonde, "main.spin"), "runtime.goexit", "main.main.func1;main.spin")
