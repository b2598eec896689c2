"""`sonde stat` on commands and processes, against workloads that know their counts, and perf."""

import os
import re
import signal

import pytest
from counting import attach, counts, finish, lines_of, stat, value
from harness import NOBODY, needs

FAULTS = ["-e", "minor-faults"]
INHERITS_EXACTLY = pytest.mark.skipif(
    int(os.uname().release.split(".")[0]) < 7, reason="Linux 6 gives no count as a thread ends"
)


@pytest.fixture
def counted(sonde):
    sonde.require_privilege()
    return sonde.workload("counted")


@pytest.fixture
def public(sonde):
    """The workload, where nobody can run it, and sonde too."""
    return sonde.publish("counted")[0]


def told(text):
    """Each thread's own faults and switches, by tid."""
    rows = [list(map(int, line.split())) for line in text.splitlines()]
    return {row[0]: row[1:] for row in rows}


def cued(sonde, *command, under=()):
    process = sonde.spawn(*under, command[0], "cued", *command[1:])
    process.hear()
    return process


def shape(text):
    """Digits and the spaces that align them do not matter, but where each column ends does."""
    text = re.sub(r"[KMG]?/sec *", "/sec", text).replace("(null)", "")
    if "#" in text:
        return re.sub(r" *\d+(?=\.| )|\d", lambda match: "9" * len(match[0]), text)
    return re.sub(r"\d+", "9", text)


@pytest.mark.parametrize(
    "options",
    ["", "-x,", "-j", "-ddd -x;", "-n", "-r2 -x,", "-r2 -j", "-I 5000 --summary -x,", "-I 5000"]
    + ["-I 5000 -j --summary", "-e duration_time,cs -j"],
)
@pytest.mark.perf_6_1
def test_layouts_are_perfs(sonde, counted, options):
    needs("perf")
    words = [*options.split(), "sleep", "0.05" if "-I" in options else "0"]
    if "-e" not in words and "-n" not in words:  # what perf adds by default depends on the CPU
        words = ["-e", "task-clock,cs,faults,software/config=99,name=absent/", *words]
    environment = os.environ | {"LC_ALL": "C"}
    theirs = sonde.spawn("perf", "stat", *words, env=environment).communicate()[1]
    assert shape(stat(sonde, "--quiet", *words, env=environment).stderr) == shape(theirs)


def test_default_set_and_the_reason_for_what_is_missing(sonde, counted):
    found = counts(stat(sonde, "-j", "true").stderr)
    assert list(found)[:4] == ["task-clock", "context-switches", "cpu-migrations", "page-faults"]
    assert "sonde:" not in stat(sonde, "-x,", "true").stderr
    notes = re.findall("sonde: hardware events.*", stat(sonde, "true").stderr)
    assert len(notes) == (found.get("cycles") == "<not supported>")


@pytest.mark.every_kernel
@pytest.mark.every_architecture
def test_each_thread_of_a_command(sonde, counted):
    ran = stat(sonde, "-j", "--per-thread", *FAULTS, counted, "threads", 8)
    own, found = told(ran.stdout), counts(ran.stderr, "thread")
    names = [f"w{number}" for number in range(8, 0, -1)] + ["counted"]
    assert set(found) == {f"{name}-{tid}" for name, tid in zip(names, own)}
    for name, tid in list(zip(names, own))[:-1]:
        assert 0 <= found[f"{name}-{tid}"] - own[tid][0] < 20
    assert 0 < found[f"counted-{list(own)[-1]}"] < 200
    assert {line["pcnt-running"] for line in lines_of(ran.stderr)} == {100}


@INHERITS_EXACTLY
def test_threads_that_start_after_an_attach(sonde, counted):
    target = cued(sonde, counted, "threads", 3)
    process = attach(sonde, "--per-thread", *FAULTS, "-p", target.pid)
    own = told(target.communicate("x")[0])
    found = counts(finish(process), "thread")
    assert [int(count // 100) for count in found.values()] == [3, 2, 1, 0]
    assert [int(name.split("-")[1]) for name in found] == list(own)


@INHERITS_EXACTLY
def test_a_thread_that_outlasts_the_count_is_not_passed_off(sonde, counted):
    target = cued(sonde, counted, "stay")
    process = attach(sonde, "--per-thread", *FAULTS, "-p", target.pid)
    target.cue()
    target.stdout.readline()
    process.send_signal(signal.SIGINT)
    text = finish(process)
    assert 500 <= counts(text, "thread")[f"counted+1-{target.pid}"] < 550
    assert "NAME+N" in text


def test_intervals_by_thread(sonde, counted):
    ran = stat(sonde, "-j", "--per-thread", "-I", 2, *FAULTS, counted, "threads", 6)
    for tid, (faults, _) in list(told(ran.stdout).items())[:-1]:
        parts = [value(line) for line in lines_of(ran.stderr) if line["thread"].endswith(f"-{tid}")]
        assert 0 <= sum(parts) - faults < 20


def test_a_command_whose_threads_are_held_keeps_its_signals(sonde, counted):
    options = ["--per-thread", "-I", 5, *FAULTS]
    script = "trap 'sleep 0.03; exit 5' USR1; kill -USR1 $$; exit 1"
    stat(sonde, *options, "sh", "-c", script, status=5)
    stat(sonde, *options, "--interval-count", 1, "sh", "-c", "sleep 0.03; " + script, status=5)
    stat(sonde, *options, "--timeout", 10, "sleep", 100, status=143)


def test_inheritance(sonde, counted):
    total = counts(stat(sonde, "-j", *FAULTS, counted, "threads", 4).stderr)["minor-faults"]
    alone = counts(stat(sonde, "-j", "-i", *FAULTS, counted, "threads", 4).stderr)["minor-faults"]
    assert 1000 <= total - alone < 1080 and 0 < alone < 200


@pytest.mark.every_architecture
def test_a_tracepoint_with_a_filter(sonde, counted):
    event = ["-e", "syscalls:sys_enter_write", "--filter", "fd == 1 && count == 7"]
    ran = stat(sonde, "-j", *event, "dd", "if=/dev/zero", "bs=7", "count=123", "status=none")
    assert counts(ran.stderr) == {"syscalls:sys_enter_write": 123}


@pytest.mark.every_architecture
def test_switches_without_privilege(sonde, public):
    ran = stat(sonde, "-j", "-e", "cs,faults", public, "sleeps", 200, under=NOBODY)
    [(_, switches)] = told(ran.stdout).values()
    assert counts(ran.stderr)["cs"] >= 200 and abs(counts(ran.stderr)["cs"] - switches) < 15


def test_migrations_of_an_attached_process_without_privilege(sonde, public):
    target = cued(sonde, public, "hops", 30, under=NOBODY)
    ours = attach(sonde, "-e", "cs,migrations", "-p", target.pid, under=NOBODY)
    kernels = attach(sonde, "-e", "cs,migrations", "-p", target.pid)
    target.communicate("x")
    found, true = counts(finish(ours)), counts(finish(kernels))
    assert true["migrations"] >= 29 * (len(os.sched_getaffinity(0)) > 1)
    assert found == pytest.approx(true, abs=2)


def test_idle_is_zero_and_switched_off_is_not_counted(sonde, counted):
    target = cued(sonde, counted, "sleeps", 1)
    ran = stat(sonde, "-j", *FAULTS, "-t", target.pid, "-D", 20, "--timeout", 10)
    assert counts(ran.stderr) == {"minor-faults": 0}
    ran = stat(sonde, "-j", *FAULTS, "-D", "100s", "true")
    assert counts(ran.stderr) == {"minor-faults": "<not counted>"}


def test_intervals_keep_to_their_grid_and_add_up(sonde, counted):
    ran = stat(sonde, "-j", "-I", 1, "--summary", *FAULTS, counted, "threads", 20)
    *parts, total = lines_of(ran.stderr)
    assert sum(map(value, parts)) == value(total) > 21000
    ticks = [int(part["interval"] * 1000) for part in parts[:-1]]
    assert ticks and all(tick > index for index, tick in enumerate(ticks))
    target = cued(sonde, counted, "sleeps", 1)
    ran = stat(sonde, "-j", "-I", 2, "--interval-count", 3, *FAULTS, "-p", target.pid)
    assert len(lines_of(ran.stderr)) == 3


def test_control(sonde, counted, tmp_path):
    for name in ("in", "ack"):
        os.mkfifo(tmp_path / name)
    targets = [cued(sonde, counted, "threads", count) for count in (1, 3, 2)]
    pids = ",".join(str(target.pid) for target in targets)
    process = attach(sonde, *FAULTS, "-p", pids, "-D", -1, "--control", "fifo:in,ack")
    with open(tmp_path / "in", "wb", 0) as commands, open(tmp_path / "ack", "rb", 0) as answers:
        for verb, target in zip([b"ping\n", b"enable\n", b"disable\n"], targets):
            commands.write(verb)
            assert answers.read(5) == b"ack\n\0"
            target.communicate("x")
    assert 600 <= counts(finish(process))["minor-faults"] < 700


def test_times(sonde, counted):
    events = "duration_time,user_time,system_time,task-clock"
    found = counts(stat(sonde, "-j", "-e", events, counted, "threads", 15).stderr)
    assert found["duration_time"] > 0
    used = (found["user_time"] + found["system_time"]) / 1e6
    assert used == pytest.approx(found["task-clock"], rel=0.5, abs=10)


def test_repeats_and_hooks(sonde, counted):
    hooks = ["--pre", "echo pre", "--post", "echo post"]
    ran = stat(sonde, "-r", 3, "--table", *hooks, "WORD=run", "sh", "-c", "echo $WORD")
    assert ran.stdout.split() == ["pre", "run", "post"] * 3
    assert "(3 runs)" in ran.stderr
    assert len(re.findall(r"^ +[\d.]+ \([-+][\d.]+\) #+$", ran.stderr, re.M)) == 3
    assert "--pre failed" in stat(sonde, "--pre", "exit 3", "true", status=3).stderr


@pytest.mark.parametrize("signals", ["--default-signal", "--ignore-signal=INT,TERM,PIPE"])
def test_every_run_starts_as_the_first(sonde, counted, signals):
    script = "grep SigIgn /proc/self/status; ulimit -n"
    under = ["env", signals, "prlimit", "--nofile=100:200"]
    lines = stat(sonde, "-r", 2, "--post", script, "sh", "-c", script, under=under).stdout.split(
        "\n"
    )
    assert lines[:-1] == [lines[0], "100"] * 4


def test_statuses(sonde, counted, tmp_path):
    assert "elapsed" in stat(sonde, "sh", "-c", "exit 7", status=7).stderr
    assert "elapsed" in stat(sonde, "--timeout", 10, "sleep", 100, status=143).stderr
    (tmp_path / "kept").write_text("kept")
    for missing in ("missing", "./missing"):
        assert "elapsed" not in stat(sonde, missing, status=127).stderr
    stat(sonde, "-o", "kept", "missing", status=127)
    assert (tmp_path / "kept").read_text() == "kept"


def test_destinations(sonde, counted, tmp_path):
    for options, runs in ([], 1), ([], 1), (["--append"], 2):
        assert not stat(sonde, "-x,", *FAULTS, "-o", "out", *options, "true").stderr
        assert (tmp_path / "out").read_text().count("# started on") == runs
    assert "minor-faults" in stat(sonde, *FAULTS, "--log-fd", 1, "true").stdout


@pytest.mark.parametrize(
    "words, message",
    [
        ("-A true", "need -a or -C"),
        ("-x, -j true", "give one"),
        ("--table true", "needs -r"),
        ("-I 0.5 true", "less than 1 ms"),
        ("--interval-count 2 true", "needs -I"),
        ("-D -1 true", "--control"),
        ("--topdown true", "not in sonde yet"),
        ("record true", "record --counts"),
    ],
)
def test_mistakes(sonde, words, message):
    assert message in stat(sonde, *words.split(), status=129).stderr


@pytest.mark.every_architecture
def test_counts_in_a_recording(sonde, counted):
    needs("perf")
    marks = ["-e", "minor-faults", "-c", 100]
    assert not sonde.run("record", "--counts", *marks, counted, "threads", 4).returncode
    assert 1000 < counts(stat(sonde, "report", "-j").stderr)["page-faults"] < 1300
    assert f"stats for '{counted} threads 4'" in stat(sonde, "report").stderr
    perf = sonde.spawn("perf", "script", "-i", "perf.data", "-F", "event")
    assert "minor-faults" in perf.communicate()[0] and not perf.returncode
    assert not sonde.run("record", *marks, "true").returncode
    assert "holds no counts" in stat(sonde, "report", status=1).stderr
