"""A packed recording reads without its binaries just as it read with them."""

import json
import os
import random
import shutil
import struct
from pathlib import Path

import pytest
from binaries import compile_to, tool
from perf_data import data_section
from recording import perf, record

TESTS = Path(__file__).parents[1]
SOURCE = TESTS / "workloads/packed.c"
EXAMPLE = TESTS / "data/packed1.data"
CLOCK = ["-N", "-e", "cpu-clock", "-c", 2000000]
PERF_RECORD = ["record", "--no-bpf-event", "-o", "perf.data"]
EVERYTHING = ["-F", "tid,ip,sym,symoff,dso,srcline"]
ELSEWHERE = ["--symfs", EXAMPLE.parent, "--kallsyms", "/dev/null"]
CALL_OF_STIR = "\t\tstir();"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    program = tmp_path_factory.mktemp("packed") / "app"
    tool("gcc", "-O2", "-g", "-static", SOURCE, "-o", program)
    return program


@pytest.fixture
def app(sonde, built):
    return shutil.copy2(built, sonde.folder)


@pytest.fixture
def example(sonde):
    return Path(shutil.copyfile(EXAMPLE, sonde.folder / "perf.data"))


def ours(sonde, *arguments, status=0, **options):
    ran = sonde.run(*arguments, **options)
    assert ran.returncode == status, ran.stderr
    return ran


def script(sonde, *arguments, **options):
    return ours(sonde, "script", *EVERYTHING, *arguments, **options).stdout


def stacks_of(sonde, *arguments):
    printed = ours(sonde, "script", "--json", "-F", "ip,sym,srcline,srccode", *arguments).stdout
    return [json.loads(line)["stack"] for line in printed.splitlines()]


def records_of(path):
    whole = path.read_bytes()
    start, size = data_section(whole)
    return whole[start : start + size]


@pytest.mark.parametrize(
    "recorder, options",
    [
        (record, ["-g"]),
        (record, ["-z", "--call-graph", "fp"]),
        (perf, [*PERF_RECORD, "--call-graph", "dwarf"]),
    ],
)
def test_pack_stands_in_for_the_binaries(sonde, app, recorder, options):
    recorder(sonde, *options, *CLOCK, app)
    path = sonde.folder / "perf.data"
    before, records = script(sonde), records_of(path)
    theirs = perf(sonde, "script", "-G", "-F", "time,ip,sym")
    assert "stir" in before and "packed.c:" in before
    assert "stir" not in script(sonde, *ELSEWHERE)

    assert "packed the names of" in ours(sonde, "pack").stderr
    assert records_of(path) == records and not list(sonde.folder.glob("perf.data.*"))
    assert perf(sonde, "script", "-G", "-F", "time,ip,sym") == theirs
    ran = ours(sonde, "script", *EVERYTHING, *ELSEWHERE)
    assert ran.stdout == before and "missing" not in ran.stderr


@pytest.mark.parametrize("options", [[], ["-g"], ["--call-graph", "dwarf"], ["--off-cpu"]])
def test_record_packs(sonde, app, options):
    record(sonde, "--pack", *options, *CLOCK, app)
    packed = script(sonde, *ELSEWHERE)
    assert "packed.c:" in packed
    assert packed == script(sonde, "--symfs", "/", "--kallsyms", "/proc/kallsyms")
    assert "handler" in perf(sonde, "script", "-G", "-F", "ip,sym")


def test_trace_is_packed(sonde, app):
    sonde.require_privilege()
    ours(sonde, "trace", "record", "-N", "--pack", "-g", "-e", "tgkill", app)
    os.unlink(app)
    assert " main " in ours(sonde, "trace", "-i", "perf.data", "-o", "/dev/stdout").stdout


def test_another_build_at_the_same_path_is_not_asked(sonde, app):
    record(sonde, "--pack", "-g", *CLOCK, app)
    before = script(sonde)
    compile_to(Path(app), "void impostor(void) {} int main(void) {}")
    assert script(sonde) == before
    ours(sonde, "pack")
    assert script(sonde) == before


def test_missing_binary_is_told_and_can_be_added_later(sonde, app, built):
    record(sonde, *CLOCK, app)
    os.unlink(app)
    assert f"names are missing for {app}" in ours(sonde, "pack").stderr
    assert "handler" not in script(sonde)
    shutil.copy2(built, app)
    ours(sonde, "pack")
    assert "handler" in script(sonde, *ELSEWHERE)


def test_names_of_perfs_jit_are_kept(sonde):
    jit = [sonde.workload("jit"), "dump"]
    printed = perf(sonde, *PERF_RECORD, "-k", "mono", *CLOCK, *jit)
    before = script(sonde)
    ours(sonde, "pack")
    (sonde.folder / printed.strip()).unlink()
    assert "first" in before and "second" in before and script(sonde) == before


def test_source_is_stored_only_on_request(sonde):
    source = Path(shutil.copy2(SOURCE, sonde.folder))
    tool("gcc", "-O2", "-g", "-static", source, "-o", sonde.folder / "app")
    record(sonde, "--source", "-o", "recorded", "-g", *CLOCK, "./app")
    record(sonde, "--pack", "-g", *CLOCK, "./app")
    ours(sonde, "pack", "-o", "plain")
    ours(sonde, "pack", "-o", "asked", "--source")
    source.unlink()
    ours(sonde, "pack", "-i", "asked", "-o", "again")
    ours(sonde, "pack", "-i", "asked", "-o", "removed", "--no-source")

    def has_source(name):
        return CALL_OF_STIR in ours(sonde, "script", "-F", "+srccode", "-i", name).stdout

    names = ["recorded", "perf.data", "plain", "asked", "again", "removed"]
    assert list(filter(has_source, names)) == ["recorded", "asked", "again"]


def test_source_of_python(sonde):
    source = sonde.folder / "hot.py"
    source.write_text("for round in range(1000000): pass\n")
    record(sonde, "--source", "-g", *CLOCK, "/usr/bin/python3", source)
    source.unlink()
    assert "for round in" in ours(sonde, "script", "-F", "+srccode").stdout


def test_source_that_was_edited_is_left_out(sonde):
    source = Path(shutil.copy2(SOURCE, sonde.folder))
    tool("gcc", "-O2", "-g", "-static", source, "-o", sonde.folder / "app")
    os.utime(source, (2**32, 2**32))
    assert "1 source file is left out" in record(sonde, "--source", *CLOCK, "./app")
    assert "1 source file is left out" in ours(sonde, "pack", "--source").stderr


def test_pipe_becomes_a_file(sonde, app):
    with open(sonde.folder / "piped", "w") as piped:
        record(sonde, "-o", "-", "-g", *CLOCK, app, stdout=piped)
    before = script(sonde, "-i", "piped")
    ours(sonde, "pack", stdin=sonde.spawn("cat", "piped").stdout)
    assert "stir" in before and script(sonde, *ELSEWHERE) == before
    assert "handler" in perf(sonde, "script", "-G", "-F", "ip,sym")


def test_source_that_is_gone_is_told(sonde):
    source = Path(shutil.copy2(SOURCE, sonde.folder))
    tool("gcc", "-O2", "-g", "-static", source, "-o", sonde.folder / "app")
    source.unlink()
    for words in [
        ["record", "--source", *CLOCK, "./app"],
        ["pack", "--source"],
        ["script", "-F", "+srccode"],
    ]:
        assert f"the text of {source} " in ours(sonde, *words).stderr


@pytest.mark.parametrize(
    "option, message",
    [
        ("--symfs", "no binaries can be under absent: No such file"),
        ("--kallsyms", "those that were packed: absent: cannot open it"),
        ("--vmlinux", "those that were packed: absent: cannot open it"),
    ],
)
def test_wrong_path_is_told_though_the_pack_has_the_names(sonde, option, message):
    sonde.require_privilege()
    record(
        sonde, "--pack", "-e", "cpu-clock:k", "dd", "if=/dev/zero", "of=/dev/null", "count=99999"
    )
    ran = ours(sonde, "script", *EVERYTHING, option, "absent")
    assert ran.stdout == script(sonde) and ran.stderr.count(message) == 1


@pytest.mark.parametrize("kept", [1, 9, 60])
def test_recording_cut_before_its_first_sample_still_says_so(sonde, example, kept):
    start, _ = data_section(example.read_bytes())
    os.truncate(example, start + kept)
    ours(sonde, "pack", status=1)
    assert "a damaged recording" in ours(sonde, "report", status=1).stderr


def test_cut_recording_is_packed_and_still_says_so(sonde, app):
    record(sonde, "-g", *CLOCK, app)
    path = sonde.folder / "perf.data"
    start, size = data_section(path.read_bytes())
    os.truncate(path, start + size - 100)
    cut, before = path.read_bytes(), script(sonde, status=1)
    ours(sonde, "pack", status=1)
    ran = ours(sonde, "script", *EVERYTHING, *ELSEWHERE, status=1)
    assert "stir" in before and ran.stdout == before and "a damaged recording" in ran.stderr
    assert (sonde.folder / "perf.data.old").read_bytes() == cut


@pytest.mark.parametrize("is_cut", [False, True])
def test_full_disk_loses_nothing(sonde, example, is_cut):
    os.truncate(example, example.stat().st_size - 100 * is_cut)
    before = example.read_bytes()
    ran = ours(sonde, "pack", under=["prlimit", "--fsize=2000"], status=1)
    assert "File too large" in ran.stderr
    assert list(sonde.folder.iterdir()) == [example] and example.read_bytes() == before


def test_bad_input_leaves_the_output_alone(sonde, example):
    (sonde.folder / "text").write_text("not a recording" * 100)
    for name in ("text", "absent"):
        assert name in ours(sonde, "pack", "-i", name, "-o", example, status=1).stderr
    assert example.read_bytes() == EXAMPLE.read_bytes()
    assert sorted(os.listdir(sonde.folder)) == ["perf.data", "text"]


def test_only_a_file_can_be_packed(sonde, example):
    ours(sonde, "pack", "-o", "-", status=129)
    assert "sonde pack" in record(sonde, "--pack", "-o", "-", "true", status=129)


def test_version_1_stays_readable(sonde, example):
    """`record -z --source --call-graph dwarf -e cpu-clock:u` of packed.c. Never redo it."""
    stacks = stacks_of(sonde)
    assert len(stacks) == len(perf(sonde, "script", "-G", "-F", "period").split()) == 3
    for stack in stacks:
        inner, outer, *rest = stack
        assert (inner["symbol"], inner["inlined"]) == ("stir", True)
        assert (outer["symbol"], outer["line"], outer["code"]) == ("handler", 16, CALL_OF_STIR)
        assert [level["line"] for level in rest if level["symbol"] == "main"] == [22]
        assert rest[-1]["symbol"] == "_start"


def test_damaged_pack_costs_only_the_names(sonde, example):
    whole = bytearray(example.read_bytes())
    whole[whole.rindex(b"\x28\xb5\x2f\xfd") + 100] ^= 1
    example.write_bytes(whole)
    ran = ours(sonde, "script", "-F", "period", status=1)
    assert len(ran.stdout.split()) == 3 and "packed in perf.data are damaged" in ran.stderr


def test_pack_is_not_trusted(sonde, example):
    """Changes the bytes under the compression, so that no checksum stands in the way."""
    whole = example.read_bytes()
    start = whole.rindex(b"\x28\xb5\x2f\xfd")
    (sonde.folder / "pack.zst").write_bytes(whole[start:])
    tool("zstd", "-qd", sonde.folder / "pack.zst")
    plain = (sonde.folder / "pack").read_bytes()
    features = bin(int.from_bytes(whole[72:104], "little")).count("1")
    entry = sum(data_section(whole)) + 16 * (features - 1)
    own = struct.unpack_from("Q", whole, entry)[0]
    chance, statuses = random.Random(0), set()
    for _ in range(25):
        changed = bytearray(plain)
        for _ in range(3):
            changed[chance.randrange(len(changed))] = chance.choice([0, 1, 33, 255])
        block = (len(changed) << 3 | 1).to_bytes(3, "little")
        frame = b"\x28\xb5\x2f\xfd\xa0" + struct.pack("I", len(changed)) + block + changed
        file = bytearray(whole[: start - 4] + struct.pack("I", len(frame)) + frame)
        struct.pack_into("Q", file, entry + 8, len(file) - own)
        example.write_bytes(file)
        statuses.add(sonde.run("script", "-F", "+srcline,+srccode").returncode)
    assert statuses == {0, 1}
