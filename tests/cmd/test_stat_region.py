"""`sonde stat --region`, against a workload that knows its calls inside and outside a function."""

import os
import signal
from pathlib import Path

import pytest
from binaries import compile_to
from counting import attach, counts, finish, lines_of, stat, value

ASKS = "syscalls:sys_enter_getppid"
ENTRIES = "region-entries"
SOURCE = Path(__file__).parent.parent / "workloads/regions.c"


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    path = tmp_path_factory.mktemp("regions") / "regions"
    return compile_to(path, SOURCE.read_text(), "-O2", "-g", "-pthread")


@pytest.fixture
def regions(sonde, compiled):
    sonde.require_privilege()
    return compiled


def notes(text):
    return [line for line in text.splitlines() if line.startswith("sonde:")]


@pytest.mark.parametrize(
    "scene, asks, entries, note",
    [
        ("calls 5", 50, 5, None),
        ("deep 200", 2000, 200, None),
        ("threads 4", 100, 10, None),
        ("fork 2", 40, 4, None),
        ("exit 3", 15, 3, "had not returned"),
        ("jumps 4", 10, 5, "are not counted: there were 4"),
        ("calls 0", 0, 0, "was not entered"),
    ],
)
def test_only_the_function_is_counted(sonde, regions, scene, asks, entries, note):
    said = stat(sonde, "-j", "-e", ASKS, "--region", "work", regions, *scene.split()).stderr
    assert counts(said) == {ASKS: asks, ENTRIES: entries}
    assert [note in line for line in notes(said)] == ([True] if note else [])


def test_a_tail_call_within_the_region_is_counted_once(sonde, regions):
    said = stat(sonde, "-j", "-e", ASKS, "--region", "relay", regions, "relay", 4).stderr
    assert (counts(said), notes(said)) == ({ASKS: 12, ENTRIES: 4}, [])


def test_exceptions_pass(sonde):
    sonde.require_privilege()
    source = """#include <unistd.h>
        extern "C" __attribute__((noinline)) void work(int n) { getppid(); if (n % 2) throw n; }
        int main() { for (int n = 0; n < 5; n++) try { work(n); } catch (int) { getppid(); } }"""
    program = compile_to(sonde.folder / "thrower", source, compiler="g++", language="c++")
    said = stat(sonde, "-j", "-e", ASKS, "--region", "work", program).stderr
    assert counts(said) == {ASKS: 3, ENTRIES: 5}
    assert "an exception" in said and "there were 2" in said


def test_what_else_is_counted_or_missed_is_said(sonde):
    sonde.require_privilege()
    source = """#include <unistd.h>
        __attribute__((always_inline)) inline void work(void) { getppid(); }
        extern void work(void);
        int main(void) { void (*volatile whole)(void) = work; work(); whole(); }"""
    program = compile_to(sonde.folder / "partly", source, "-O2", "-g")
    said = stat(sonde, "-j", "-e", ASKS, "--region", "work", program).stderr
    assert counts(said) == {ASKS: 1, ENTRIES: 1} and "is also inlined" in said
    assert "IFUNC" in stat(sonde, "-e", "cs", "--region", "libc.so.6:memmove", program).stderr
    assert "name alone" in stat(sonde, "--region", "work $params", program, status=1).stderr


def test_the_default_events_take_in_callees(sonde, regions):
    said = stat(sonde, "-j", "-r2", "--region", "touch_inside", regions, "pages", 500).stderr
    assert 500 <= counts(said)["page-faults"] < 510


def test_threads_have_rows_under_a_wrapper(sonde, regions):
    words = ["--per-thread", "--region", f"{regions}:work", "env", regions, "threads", 3]
    lines = lines_of(stat(sonde, "-j", "-e", ASKS, *words).stderr)
    assert [value(line) for line in lines if line["event"] == ASKS] == [30, 20, 10, 0]


def test_a_running_process(sonde, regions):
    process = sonde.spawn(regions, "cued", 6)
    process.hear()
    counting = attach(sonde, "-e", ASKS, "--region", "work", "-p", process.pid)
    process.cue()
    assert counts(finish(counting)) == {ASKS: 60, ENTRIES: 6}


def test_lost_calls_are_said_and_their_entries_counted(sonde, regions):
    process = sonde.spawn(regions, "flood", 40000)
    process.hear()
    counting = attach(sonde, "-e", "cs,faults", "--region", "empty", "-p", process.pid)
    counting.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, counting.pid, os.WSTOPPED)
    process.cue()
    process.hear()
    counting.send_signal(signal.SIGCONT)
    process.cue()
    said = finish(counting)
    assert counts(said)[ENTRIES] == 40000
    assert "entries and returns of empty were lost" in said


@pytest.mark.parametrize(
    "words, status, reason",
    [
        ("--region work -a", 129, "not -a"),
        ("--region work -I 10", 129, "-I"),
        ("--region work -n", 129, "-n"),
        ("--region work -e user_time", 129, "user_time"),
        ("--region work -e {cs,faults}:W", 129, "cannot go with --region"),
        ("--region work%return", 1, "--region"),
        ("--region regions.c:40", 1, "not a function's name alone"),
        ("--region name=work", 1, "not a function's name alone"),
        ("--region wrok", 1, "wrok"),
        ("--region ask", 1, "ask"),
    ],
)
def test_refusals(sonde, compiled, words, status, reason):
    assert reason in stat(sonde, *words.split(), compiled, "calls", status=status).stderr


def test_a_process_whose_leader_has_ended(sonde):
    sonde.require_privilege()
    source = """#include <pthread.h>
        #include <unistd.h>
        __attribute__((noipa)) void nap(void) { usleep(1000); }
        static void *work(void *leader) {
            pthread_join((pthread_t)leader, 0);
            for (write(1, "1\\n", 2);;) nap();
        }
        int main(void) {
            pthread_create(&(pthread_t){ 0 }, 0, work, (void *)pthread_self());
            pthread_exit(0);
        }"""
    process = sonde.spawn(compile_to(sonde.folder / "app", source, "-pthread"))
    process.hear()
    ran = sonde.run("stat", "-e", "cs", "--region", "nap", "-p", process.pid, "sleep", 0.1)
    assert ran.returncode == 0 and "nap" in ran.stderr, ran.stderr
