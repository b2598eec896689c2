"""The mistakes in docs/faults.md, none of which may cost the user a file."""

import shutil

import pytest
from binaries import compile_to
from harness import NOBODY
from recording import MARKS, record

RECORDERS = ["record -e page-faults:u", "trace record", "profile"]


def contents(folder, pattern):
    return {path.name: path.read_bytes() for path in folder.glob(pattern)}


def script_write(path, text):
    path.write_text(text)
    path.chmod(0o755)


@pytest.mark.parametrize(
    "words",
    [
        "record -e page-faults:u -o app ./app",
        "trace record -o app ./app",
        "trace -o app ./app",
        "stat -e page-faults:u -o app.sh ./app.sh",
        "profile --html app ./app",
        "export --format folded -o app",
        "diff --html app.sh perf.data perf.data",
        "pack -o app",
        "record -o app.v true",
        "pack -o app.v",
    ],
)
def test_program_is_never_overwritten(sonde, words):
    shutil.copy("/bin/true", sonde.folder / "app")
    script_write(sonde.folder / "app.sh", "#!/bin/sh\n")
    shutil.copy("/bin/true", sonde.folder / "app.v.old")
    (sonde.folder / "app.v").write_text("to be kept as app.v.old")
    record(sonde, "-e", "page-faults:u", "./app")
    before = contents(sonde.folder, "app*")
    ran = sonde.run(*words.split())
    assert ran.returncode and "is a program, which would be overwritten" in ran.stderr
    assert contents(sonde.folder, "app*") == before


def test_program_that_cannot_be_read_is_spared_too(sonde):
    sonde.publish()
    app = sonde.folder / "app"
    shutil.copy("/bin/true", app)
    shutil.chown(app, "nobody")
    app.chmod(0o311)
    before = app.read_bytes()
    ran = sonde.run("trace", "-o", app, "true", under=NOBODY)
    assert "is a program, which would be overwritten" in ran.stderr
    assert app.read_bytes() == before


@pytest.mark.parametrize("recorder", RECORDERS)
def test_command_that_cannot_run_displaces_nothing(sonde, recorder):
    script_write(sonde.folder / "windows", "#!/bin/sh\r\n")
    compile_to(sonde.folder / "foreign", "int main(void) {}", "-Wl,--dynamic-linker=/missing")
    assert sonde.run(*recorder.split(), "./foreign").returncode == 127
    assert not contents(sonde.folder, "perf.*")

    before = {"perf.data": b"latest", "perf.data.old": b"earlier"}
    for name, data in before.items():
        (sonde.folder / name).write_bytes(data)
    assert sonde.run(*recorder.split(), "./windows").returncode == 127
    assert contents(sonde.folder, "perf.*") == before
    for _ in range(2):
        ran = sonde.run(*recorder.split(), "./foreign")
        assert ran.returncode == 127 and "wrote" not in ran.stderr
        assert (sonde.folder / "perf.data").read_bytes() == b"latest"


def test_removed_recording_is_written_again(sonde, busy):
    (sonde.folder / "out").mkdir()
    command = f"{busy} marks 1 7; rm -r out; {busy} marks 1 5"
    record(sonde, *MARKS, "-o", "out/perf.data", "sh", "-c", command)
    ran = sonde.run("script", "-i", "out/perf.data", "-F", "ip,sym")
    assert ran.returncode == 0 and ran.stdout.count(" mark\n") == 12


def test_profile_shows_its_own_recording_when_another_takes_its_place(sonde, busy):
    other = f"{sonde.program} record -q -e page-faults:u true"
    ran = sonde.run("profile", "sh", "-c", f"{busy} spin 200; {other}")
    assert ran.returncode == 0 and "spin" in ran.stderr
    assert f" to {sonde.folder}/perf.data.old " in ran.stderr
    assert f'"title":"{sonde.folder}/perf.data.old"' in (sonde.folder / "perf.html").read_text()


def test_pack_follows_its_output(sonde, busy):
    recorder = f"{sonde.program} record -q -e page-faults:u -o - {busy} spin 1"
    mover = "until mv perf.data moved 2>/dev/null; do sleep 0.01; done"
    source = sonde.spawn("sh", "-c", f"{recorder}; {mover}")
    ran = sonde.run("pack", stdin=source.stdout)
    assert ran.returncode == 0 and f"into {sonde.folder}/moved" in ran.stderr


@pytest.mark.parametrize(
    "words, said",
    [
        ("script -F comm,sym", "describe an address; add ip"),
        ("report --stats -c busy", "--comms has no effect: --stats"),
        ("report -S unsampled", "-S takes no sample of a function's callees"),
        ("report --time 1,2 --time 10%", "seconds and shares cannot be mixed"),
        ("annotate -s mark -s main", "only one can be given, and not both 'mark' and 'main'"),
        ("stat --region mark --region main true", "only one can be given"),
        ("stat --pre true --pre false true", "only one can be given"),
        ("stat -I 10 --summary --no-csv-summary true", "needs -x and --summary"),
        ("sched timehist -s -w", "--wakeups has no effect: -s shows no switches"),
        ("sched timehist --no-call-graph --max-stack 2", "--max-stack has no effect"),
        ("trace -s -T true", "--time has no effect: a summary shows no calls"),
        ("trace --histogram --max-stack 3 true", "--max-stack has no effect"),
        ("report --time-quantum 1ms", "--time-quantum has no effect"),
        ("report --children", "--children has no effect: the samples have no stacks"),
        ("report -M att", "--disassembler-style has no effect"),
        ("report -g none -G", "--inverted has no effect"),
        ("script -D -F comm", "--fields has no effect"),
        ("script --header-only --pid 1", "--pid has no effect"),
        ("stat --summary true", "--summary needs -I"),
        ("script --max-stack 2", "--max-stack has no effect: the samples have no stacks"),
        ("script -G --max-stack 2", "--max-stack has no effect: -G shows no stacks"),
        ("script -F tid --max-stack 2", "--max-stack has no effect: -F without ip"),
        ("script --show-switch-events", "has no effect: those were not recorded"),
    ],
)
def test_option_is_never_passed_over_in_silence(sonde, words, said):
    record(sonde, *MARKS, sonde.workload("busy"), "marks", 1, 20)
    assert said in sonde.run(*words.split()).stderr


@pytest.mark.parametrize(
    "words",
    [
        "report --children -G --max-stack 2 --time-quantum 1ms -s +time",
        "script --show-switch-events",
        "script -F ip --max-stack 2",
        "trace -S -T true",
        "trace -s -T -e page-faults true",
        "report --stdio --header --stats",
    ],
)
def test_option_that_has_an_effect_is_not_said_to_have_none(sonde, words):
    record(sonde, *MARKS, "-g", "--switch-events", sonde.workload("busy"), "marks", 1, 20)
    ran = sonde.run(*words.split())
    assert ran.returncode == 0 and "no effect" not in ran.stderr


def test_repeated_times_add_up(sonde):
    record(sonde, *MARKS, sonde.workload("busy"), "marks", 1, 20)
    halves = sonde.run("script", "--time", "0%-50%", "--time", "50%-100%")
    assert halves.stdout == sonde.run("script").stdout
