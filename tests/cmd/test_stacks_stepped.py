"""The unwinder at each instruction of a run, against the calls that the program truly made."""

import pytest
from test_stacks import compiled


def faults_of(sonde, program):
    """The loader, the PLT, the vDSO, start-up files, trampolines, prologues and epilogues."""
    stepper = sonde.spawn(sonde.build / "tests/probes/stepper", program, "tour")
    verdicts = [line.split() for line in stepper.communicate()[0].splitlines()]
    assert stepper.returncode == 0
    assert {name for _, _, name in verdicts} >= {"_start", "frame_dummy", "on_signal", "holder"}
    return [verdict for verdict in verdicts if verdict[0] != "right"]


def test_every_instruction_of_a_static_program(sonde):
    assert faults_of(sonde, sonde.workload("frames-static")) == []


@pytest.mark.pmu
def test_every_instruction_on_arm64(sonde):
    """By the other guest's clock, steps are so slow that the vDSO would read the time for ever."""
    # glibc marks a thunk within _start as the root.
    assert {name for _, _, name in faults_of(sonde, sonde.workload("frames-static"))} <= {"_start"}


@pytest.mark.x86
@pytest.mark.parametrize(
    "toolchain",
    [
        "gcc -O2 -fcf-protection",
        "clang -O2 -fuse-ld=lld",
        "gcc -O2 -m32 -fuse-ld=gold",
    ],
)
def test_every_instruction_of_a_run(sonde, toolchain):
    faults = faults_of(sonde, compiled(sonde, toolchain))
    if "-m32" in toolchain:
        # glibc has assembly without rules there, and marks a thunk within _start as the root.
        faults = [
            (verdict, place, name)
            for verdict, place, name in faults
            if name != "_start" and (verdict != "cut" or not place.startswith("ld-linux"))
        ]
    assert faults == []
