"""Programs built against musl, which has no unwind information and is shipped without symbols."""

import random

import pytest
from binaries import code_sections, file_offsets, tool
from test_stacks import MAIN, WORKLOADS, assert_spins_under, count, recorded
from test_trace_call_graphs import DWARF, assert_match, stacks_of

pytestmark = pytest.mark.x86


def compiled(sonde, name, options):
    program = sonde.folder / name
    tool("musl-gcc", "-O2", *options.split(), WORKLOADS / f"{name}.c", "-o", program)
    return program


@pytest.mark.parametrize(
    "name, options", [("frames", ""), ("frames", "-static -s"), ("library", "-static -s")]
)
def test_every_instruction(sonde, name, options):
    stepper = sonde.spawn(
        sonde.build / "tests/probes/stepper", compiled(sonde, name, options), "tour"
    )
    verdicts = [line.split() for line in stepper.communicate()[0].splitlines()]
    assert stepper.returncode == 0 and len(verdicts) > 1000
    faults = [(verdict, function) for verdict, _, function in verdicts if verdict != "right"]
    # The loader's last instructions give its frame up, and jump to the program.
    assert set(faults) <= {("cut", "__dls3")} and len(faults) < 10


@pytest.mark.parametrize("options, start", [("", "None;None"), ("-static", "__clone;start")])
def test_calls_are_traced_to_the_root(sonde, options, start):
    trace = sonde.trace(*DWARF, "-e", "access,writev", compiled(sonde, "library", options))
    assert_match(stacks_of(trace), start + ";worker;access", MAIN + "fclose;fflush;[^;]+")


@pytest.mark.parametrize(
    "options, start", [("-g", r"\[unknown\];\[unknown\]"), ("-g -static", "__clone;start")]
)
def test_samples_reach_the_root(sonde, options, start):
    found = recorded(sonde, "sonde", compiled(sonde, "frames", options), "all", rate=2000)
    assert_spins_under(
        found,
        MAIN + "growing;realigned;.*;compare",
        MAIN + "raiser;.*;on_signal",
        MAIN + "holder;outer;inner",
        start + ";worker",
    )
    assert count(found, r"\[cut\].*") <= found.total() / 50, found


def test_damaged_code_is_cut_or_unwound(sonde):
    program = compiled(sonde, "library", "-static -s -Wl,--build-id")
    options = ["--call-graph", "dwarf,4096", "-e", "page-faults:u", "-c", "1", "-N"]
    assert sonde.run("record", *options, program).returncode == 0
    whole = sonde.run("script", "-F", "ip").stdout
    original, text = program.read_bytes(), code_sections(program)[".text"]
    (start,) = file_offsets(program, [text.start])
    chance, shown = random.Random(1), set()
    for damage in (100, 1000, 10000):
        image = bytearray(original)
        for _ in range(damage):
            image[start + chance.randrange(len(text))] = chance.randrange(256)
        program.write_bytes(image)
        ran = sonde.run("script", "-F", "ip")
        assert ran.returncode == 0 and ran.stdout.count("\n\n") == whole.count("\n\n") > 0
        shown.add(ran.stdout)
    assert shown != {whole}
