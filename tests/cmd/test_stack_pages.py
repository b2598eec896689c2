"""Stacks that the kernel's copy cannot give whole."""

import json
from collections import Counter

import pytest

NO_BPF = ["setpriv", "--bounding-set=-bpf,-sys_admin"]


def outcomes(sonde, *command, under=()):
    """The share of spin()'s samples that have each cause of a cut and each set of callers."""
    sonde.require_privilege()
    recorded = sonde.run("record", "-g", "-F", 500, *command, under=under)
    assert recorded.returncode == 0, recorded.stderr
    samples = map(json.loads, sonde.run("script", "--json", "-S", "spin").stdout.splitlines())
    found = Counter((s["cut"], *(frame["symbol"] for frame in s["stack"][1:3])) for s in samples)
    (usual, count), *_ = found.most_common()
    assert count > 0.9 * found.total(), found
    return usual, recorded.stderr


@pytest.mark.every_architecture
@pytest.mark.every_kernel
def test_sparse_reaches_main_with_bpf(sonde, stacks):
    assert outcomes(sonde, stacks, "sparse")[0] == (None, "big_frame", "main")


def test_sparse_is_cut_without_bpf(sonde, stacks):
    usual, said = outcomes(sonde, stacks, "sparse", under=NO_BPF)
    assert usual == ("untouched_page", "big_frame") and "never touched" in said


@pytest.mark.parametrize("pages", ["touched", "untouched"])
@pytest.mark.parametrize("where", [[], ["thread"]])
def test_stack_longer_than_the_kernel_copies(sonde, pages, where):
    usual, _ = outcomes(sonde, "env", sonde.workload("large_frame"), 150000, pages, *where)
    assert usual[:2] == (None, "large")


def test_stack_past_the_limit_is_cut(sonde):
    usual, said = outcomes(sonde, sonde.workload("large_frame"), 300000, "touched")
    assert usual == ("too_deep", "large") and "longer than its copy" in said


def test_stacks_are_whole_when_the_next_program_starts_higher(sonde):
    """Without randomisation, only the size of the environment moves the top of the frames."""
    sonde.require_privilege()
    run = f"{sonde.workload('large_frame')} 4000 touched"
    script = f"PAD={'x' * 3000} {run}; {run}"
    assert sonde.run("record", "-g", "setarch", "-R", "sh", "-c", script).returncode == 0
    lines = sonde.run("script", "--json", "-S", "spin").stdout.splitlines()
    found = Counter((s["pid"], s["cut"], s["stack"][-1]["symbol"]) for s in map(json.loads, lines))
    assert [key[1:] for key in found] == [(None, "_start")] * 2
