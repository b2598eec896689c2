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
