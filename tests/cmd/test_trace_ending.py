"""Every way for a trace to end, or not to start."""

import os
import re
import resource
import shutil
import signal
import sys

import pytest
from harness import LIVE_WAYS, in_user_namespace, needs


@pytest.mark.parametrize(
    "script, status", [("exit 0", 0), ("exit 7", 7), ("kill $$", 143), ("kill -9 $$", 137)]
)
@pytest.mark.parametrize("options", [[], ["-s"], ["--max-events", 1]])
@pytest.mark.ways(*LIVE_WAYS)
def test_status_is_the_commands(sonde, options, script, status):
    assert sonde.trace(*options, "sh", "-c", script, status=status).stderr == ""


@pytest.mark.parametrize(
    "command, status, message",
    [
        ("no-such-program", 127, "command not found"),
        ("./none", 127, "No such file or directory"),
        ("./plain", 126, "Permission denied"),
        ("/", 126, "Permission denied"),
        ("./orphan", 127, "its interpreter, /missing/interpreter, is not"),
        ("./grandchild", 127, "the file is there, but its interpreter or loader is not"),
        ("./windows", 127, "save it with LF line ends"),
    ],
)
@pytest.mark.ways(*LIVE_WAYS)
def test_command_that_cannot_run(sonde, command, status, message):
    (sonde.folder / "plain").write_text("")
    interpreters = {
        "orphan": "/missing/interpreter",
        "grandchild": "orphan",
        "windows": "/bin/sh\r",
    }
    for name, interpreter in interpreters.items():
        (sonde.folder / name).write_text(f"#!{interpreter}\n")
        (sonde.folder / name).chmod(0o755)
    said = sonde.trace(command, status=status).stderr
    assert said.startswith(f"sonde: cannot run {command}: ") and message in said


@pytest.mark.ways(*LIVE_WAYS)
def test_command_keeps_its_streams_and_gets_nothing_of_ours(sonde):
    script = "echo out; echo err >&2; ls /proc/self/fd; grep -E 'SigIgn|SigBlk' /proc/self/status"
    trace = sonde.trace("sh", "-c", script)
    assert (trace.stdout, trace.stderr) == sonde.spawn("sh", "-c", script).communicate()


@pytest.mark.parametrize("options", ["-s", "-S"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.ways(*LIVE_WAYS)
def test_interrupt_prints_the_summary_and_spares_the_target(sonde, scenes, options, number):
    target = sonde.spawn(scenes, "bursts", 100)
    trace = sonde.attach(options, "-e", "lseek", "-p", target.pid)
    target.cue()
    target.hear()
    trace.finish(number)
    assert re.search(r"^   lseek +100 +0 ", trace.text, re.MULTILINE)
    assert len(trace.calls) == (100 if options == "-S" else 0)
    target.cue()
    assert target.hear() == 200


@pytest.mark.ways(*LIVE_WAYS)
def test_ctrl_c_at_a_terminal_reaches_the_command_once(sonde):
    needs("setsid")
    ours, theirs = os.openpty()
    script = "trap 'echo caught' INT; echo 1; read x; exit 5"
    trace = sonde.start("-S", "sh", "-c", script, under=["setsid", "--ctty"], stdin=theirs)
    trace.wait_for("count: 1) ...\n")
    os.write(ours, b"\x03")
    assert trace.finish(status=5).stdout == "1\ncaught\n"
    assert trace.text.count("--- SIGINT") == 1 and "Summary of events" in trace.text
    os.close(ours)
    os.close(theirs)


@pytest.mark.ways(*LIVE_WAYS)
def test_signal_to_sonde_is_passed_to_the_command(sonde, scenes):
    trace = sonde.start(scenes, "nap", 1000)
    trace.process.hear()
    assert trace.finish(signal.SIGTERM, status=143).lines[-1].text == "+++ killed by SIGTERM +++"


def test_each_different_signal_is_passed_on(sonde):
    script = "trap 'echo 2' INT; trap 'exit 7' TERM; echo 1; read x; read x"
    trace = sonde.start("sh", "-c", script)
    trace.process.hear()
    trace.process.send_signal(signal.SIGINT)
    trace.process.hear()
    trace.process.terminate()
    assert trace.process.wait() in (7, 143)  # the latter if a second has passed


def test_hangup_reaches_the_command_of_a_session_leader(sonde, scenes):
    needs("setsid")
    ours, theirs = os.openpty()
    trace = sonde.start(scenes, "nap", 1000, under=["setsid", "--ctty"], stdin=theirs)
    os.close(theirs)
    trace.process.hear()
    os.close(ours)
    assert trace.finish(status=129).lines[-1].text == "+++ killed by SIGHUP +++"


def test_limit_on_open_files(sonde):
    def within(soft, hard):
        return lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))

    assert sonde.trace("sh", "-c", "ulimit -n", preexec_fn=within(12, 99)).stdout == "12\n"
    assert "only 28 are allowed" in sonde.trace("true", preexec_fn=within(28, 28), status=1).stderr


@pytest.mark.parametrize("options", [[], ["-s"], ["--json"]])
@pytest.mark.ways(*LIVE_WAYS)
def test_full_disk_is_an_error(sonde, options):
    trace = sonde.trace(*options, "-o", "/dev/full", "echo", "ran", status=1)
    assert trace.stderr == "sonde: cannot write to /dev/full: No space left on device\n"
    assert trace.stdout == "ran\n"


def test_file_size_limit_is_an_error(sonde, scenes):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100000, 100000))

    trace = sonde.trace(scenes, "storm", 2000, preexec_fn=limit, status=1)
    assert trace.stderr == f"sonde: cannot write to {trace.path}: File too large\n"


@pytest.mark.ways(*LIVE_WAYS)
def test_output_that_cannot_be_opened_runs_nothing(sonde):
    trace = sonde.trace("-o", "none/trace", "echo", "ran", status=1)
    assert trace.stderr == "sonde: cannot write to none/trace: No such file or directory\n"
    assert trace.stdout == ""


def test_run_that_cannot_start_keeps_the_earlier_trace(sonde):
    (sonde.folder / "old").write_text("precious")
    sonde.trace("-o", "old", "no-such-program", status=127)
    sonde.trace("-o", "old", "-p", 2**31 - 1, status=1)
    assert (sonde.folder / "old").read_text() == "precious"


def holding(*capabilities):
    needs("setpriv")
    kept = ",".join(["-all", "+dac_override", *(f"+{name}" for name in capabilities)])
    return ["setpriv", "--inh-caps=-all", f"--bounding-set={kept}"]


@pytest.mark.every_kernel
@pytest.mark.ways("bpf")
def test_two_capabilities_are_enough(sonde, scenes):
    assert sonde.trace(scenes, "cold", under=holding("bpf", "perfmon")).missed == ["cold-page"]


@pytest.mark.every_kernel
@pytest.mark.parametrize(
    "held, lacking",
    [([], "CAP_BPF and CAP_PERFMON"), (["bpf"], "CAP_PERFMON"), (["perfmon"], "CAP_BPF")],
)
@pytest.mark.ways("bpf")
def test_missing_privilege_is_named(sonde, held, lacking):
    trace = sonde.trace("echo", "ran", under=holding(*held), status=1)
    assert f"this process lacks {lacking}\n  run it with sudo" in trace.stderr
    assert trace.stdout == ""


@pytest.mark.ways("bpf")
def test_user_namespace_is_named(sonde):
    sonde.program = shutil.copy(sonde.program, sonde.folder)  # out of any other user's home
    trace = sonde.trace("true", under=in_user_namespace(), status=1)
    assert "this is a user namespace\n  run sonde on the host" in trace.stderr


@pytest.mark.whole_system
@pytest.mark.ways("bpf")
def test_missing_btf_is_named(sonde):
    hide = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none /sys/kernel/btf && "$@"', "-"]
    assert "CONFIG_DEBUG_INFO_BTF" in sonde.trace("true", under=hide, status=1).stderr


REAPER = """
import ctypes, os, subprocess, sys
ctypes.CDLL(None).prctl(36, 1)  # PR_SET_CHILD_SUBREAPER
subprocess.run(sys.argv[1:], check=True)
try:
    while True:
        print("orphan ended with", os.wait()[1])
except ChildProcessError:
    print("none is left")
"""


@pytest.mark.parametrize("contained", [False, True])
def test_tracepoints_are_closed_by_an_orphan_that_ends(sonde, contained):
    sonde.require_privilege()
    needs("unshare")
    under = ["unshare", "--pid", "--fork", "--mount-proc"] if contained else []
    under += [sys.executable, "-c", REAPER]
    ran = sonde.run("trace", "-e", "sched:sched_process_exit", "true", under=under)
    is_first = not contained and os.stat("/proc/self/ns/pid").st_ino == 0xEFFFFFFC
    assert "sched_process_exit" in ran.stderr
    assert ran.stdout == "orphan ended with 0\n" * is_first + "none is left\n"
