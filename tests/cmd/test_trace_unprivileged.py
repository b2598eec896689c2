"""Tracing as an ordinary user, and the choice of back end."""

import os
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from binaries import compile_to
from harness import NOBODY, status_of

SLOWER = "sonde: using ptrace, which is slower: BPF needs privilege, and this process lacks "


@pytest.fixture
def sonde(sonde):
    sonde.publish("manners")
    return sonde


@pytest.mark.every_kernel
def test_user_sees_roots_lines(sonde):
    command = ["-e", "openat,close", "cat", "/etc/passwd"]
    users, roots = sonde.trace(*command, under=NOBODY), sonde.trace(*command)

    def shown(trace):
        return [(call.comm, re.sub(r"pipe:\[\d+", "", call.text)) for call in trace.calls]

    assert ("cat", "close(fd: 3</etc/passwd>) = 0") in shown(users)
    assert (shown(users), users.stdout) == (shown(roots), roots.stdout)
    assert users.stderr.startswith(SLOWER) and users.stderr.count("\n") == 1
    assert roots.stderr == ""


def test_crowd_misses_no_call_and_starves_nobody(sonde):
    """Main never stops making calls, and ends only once the sleepers have all been let through."""
    source = """#include <pthread.h>
        #include <unistd.h>
        enum { COUNT = 600 };
        static pthread_barrier_t all_here;
        static _Atomic long done;
        static void *work(void *number) {
            pthread_barrier_wait(&all_here);
            usleep((long)number % 20 * 2000);
            for (int i = 0; i < 3; i++) getppid();
            done++;
            pthread_barrier_wait(&all_here);
            return 0;
        }
        int main(void) {
            pthread_barrier_init(&all_here, 0, COUNT + 1);
            for (long i = 0; i < COUNT; i++) pthread_create(&(pthread_t){ 0 }, 0, work, (void *)i);
            pthread_barrier_wait(&all_here);
            while (done < COUNT) getuid();
            pthread_barrier_wait(&all_here);
        }"""
    crowd = compile_to(sonde.folder / "crowd", source, "-pthread")
    calls = sonde.trace("--backend", "ptrace", crowd).calls
    counts = Counter(call.tid for call in calls if call.text.startswith("getppid"))
    assert list(counts.values()) == [3] * 600


def test_user_attaches_to_their_own(sonde):
    scope = Path("/proc/sys/kernel/yama/ptrace_scope")
    target = sonde.spawn(*NOBODY, "sh", "-c", "echo $$; read x; true </missing/own")
    pid = target.hear()
    if scope.exists() and int(scope.read_text()):
        assert "Yama" in sonde.trace("-p", pid, under=NOBODY, status=1).stderr
        return
    trace = sonde.attach("-p", pid, under=NOBODY)
    target.communicate()
    assert trace.finish().missed == ["own"]


def test_faults_and_stacks_come_too(sonde):
    trace = sonde.trace(
        "-F", "all", "--call-graph", "dwarf", "-e", "openat", "./manners", "spawns", under=NOBODY
    )
    assert "minfault [" in trace.text and "openat(" in trace.text
    assert re.search(r"^\s+main \(.*/manners\)$", trace.text, re.MULTILINE)


@pytest.mark.parametrize(
    "owner, reason", [([], "it runs as another user"), (NOBODY, "it is not dumpable")]
)
def test_process_that_is_out_of_reach(sonde, owner, reason):
    pid = sonde.spawn(*owner, "./manners", "secretive").hear()
    said = sonde.trace("-p", pid, under=NOBODY, status=1).stderr
    assert said.startswith(f"sonde: cannot attach to {pid} with ptrace: {reason}")
    assert "sudo" in said and status_of(pid, "TracerPid") == "0"


def test_process_that_closes_itself_is_named(sonde):
    trace = sonde.trace("-e", "openat", "./manners", "secretive", under=NOBODY)
    assert trace.texts[-1].startswith("openat(dfd: CWD, filename: 0x")
    assert f"process {int(trace.stdout)} could not be read" in trace.stderr


def test_quiet_recording_keeps_its_doubts_through_a_pack(sonde):
    (sonde.folder / "out").mkdir()
    (sonde.folder / "out").chmod(0o777)
    recording = ["trace", "record", "-q", "-o", "out/perf.data", "./manners", "secretive"]
    ran = sonde.run(*recording, under=NOBODY)
    assert ran.returncode == 0 and "could not be read" not in ran.stderr
    doubt = f"sonde: while recording, process {int(ran.stdout)} could not be read"
    assert doubt in sonde.run("trace", "-f", "-i", "out/perf.data").stderr
    assert sonde.run("pack", "-f", "-i", "out/perf.data", "-o", "packed").returncode == 0
    assert doubt in sonde.run("trace", "-i", "packed").stderr


@pytest.mark.parametrize("selection", [[], ["-e", "openat"]])
def test_set_uid_program(sonde, selection):
    program = shutil.copy(shutil.which("id"), sonde.folder)
    os.chown(program, 1, 1)
    os.chmod(program, 0o4755)
    trace = sonde.trace(*selection, program, "-u", under=NOBODY)
    assert trace.stdout == "65534\n" and "program without its privilege" in trace.stderr

    trace = sonde.trace("--backend", "ptrace", *selection, program, "-u")
    assert trace.stdout == sonde.spawn(program, "-u").communicate()[0]


def test_when_nothing_works_the_way_to_bpf_is_told(sonde):
    trace = sonde.trace("-C", "0", "echo", "ran", under=NOBODY, status=1)
    assert re.fullmatch(
        r"sonde: cannot trace: BPF needs privilege.*; and ptrace cannot .*\(-C\)\n.*sudo.*\n",
        trace.stderr,
    )
    assert trace.stdout == ""


@pytest.mark.parametrize("options", [["--backend", "bpf"], ["--bpf-summary"]])
def test_forced_choice_does_not_fall_back(sonde, options):
    said = sonde.trace(*options, "true", under=NOBODY, status=1).stderr
    assert said.startswith("sonde: cannot trace: BPF needs privilege") and "ptrace" not in said


def test_backend_without_syscalls_is_refused(sonde):
    said = sonde.trace("--backend", "ptrace", "--no-syscalls", "-F", "all", "true", status=129)
    assert "--backend chooses how syscalls are caught, and those are off" in said.stderr
