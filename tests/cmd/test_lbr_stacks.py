"""Stacks from branch records."""

import json
import random
import re

import pytest
from made_branches import ANY, BRANCH_STACK, CALL_STACK, CALLCHAIN, FUNCTIONS, HW_INDEX
from made_branches import Program, branch_stack, callchain
from recording import perf

DEPTH = 32


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("lbr"))


class Thread:
    """Calls and returns, with the CPU's ring of registers."""

    def __init__(self, program, tid=1):
        self.starts, self.tid = program.starts, tid
        self.functions, self.held = [0], 0

    def go_to(self, depth, choose=None):
        """At depth n is the function fn, unless it is chosen."""
        moved = depth + 1 - len(self.functions)
        self.held = min(max(self.held + moved, 0), DEPTH)
        del self.functions[depth + 1 :]
        for _ in range(moved):
            self.functions.append(choose() if choose else len(self.functions))
        return self

    def names(self):
        return [f"f{n}" for n in reversed(self.functions)]

    def sample(self, has_index=True):
        at = [self.starts[n] for n in reversed(self.functions)]
        calls = [(caller + 4, callee, 0) for callee, caller in zip(at, at[1:])][: self.held]
        index = len(at) % DEPTH if has_index else None
        return at[0] + 9, self.tid, callchain(at[0] + 9) + branch_stack(calls, index)


def write(sonde, program, samples, branch_type=CALL_STACK | HW_INDEX):
    made = program.recording(CALLCHAIN | BRANCH_STACK, branch_type, samples)
    (sonde.folder / "perf.data").write_bytes(made)


def run(sonde, command, *arguments):
    ran = sonde.run(command, "-i", "perf.data", "--symfs", "/", *arguments)
    assert ran.returncode == 0, ran.stderr
    return ran


def stacks(sonde, *arguments):
    samples = map(json.loads, run(sonde, "script", "--json", *arguments).stdout.splitlines())
    return [([frame["symbol"] for frame in each["stack"]], each["cut"]) for each in samples]


def test_the_callers_are_perfs(sonde, corpus):
    """perf has the last call's target as the user's leaf, and reads on if there is no call."""

    def without_user_leaf(text):
        frames = [re.findall(r"^\t *(\w+)", part, re.MULTILINE) for part in text.split("\n\n")]
        depths = [sum(bool(re.match("ffffffff", at)) for at in each) for each in frames]
        return [(each[:depth], each[depth + 1 :]) for each, depth in zip(frames, depths)]

    arguments = ["script", "-f", "-i", corpus / "lbr-callstack.data", "-F", "ip"]
    both = zip(*map(without_user_leaf, [sonde.run(*arguments).stdout, perf(sonde, *arguments)]))
    with_calls = [(ours, theirs) for ours, theirs in both if theirs[1]]
    assert len(with_calls) > 15
    assert all(ours == theirs for ours, theirs in with_calls)


def test_a_stack_that_fills_the_records_is_cut(sonde, program):
    thread = Thread(program)
    write(sonde, program, [thread.go_to(depth).sample() for depth in (0, 31, 40)])
    names = thread.names()
    assert stacks(sonde) == [(["f0"], None), (names[-32:], None), (names[:33], "lbr_full")]
    assert "1 of 3 stacks are cut" in run(sonde, "script").stderr
    assert ";".join(reversed(names[-32:])) in run(sonde, "export", "--format=folded", "-o-").stdout


@pytest.mark.parametrize("has_index", [True, False])
def test_stitching_finds_each_threads_root(sonde, program, has_index):
    one, other = Thread(program), Thread(program, 2)
    samples, expected = [], []
    for depth in (20, 32, 50, 75, 99, 90, 95):
        samples += [one.go_to(depth).sample(has_index), other.go_to(60).sample(has_index)]
        expected += [(one.names(), None), (other.names()[:33], "lbr_full")]
    write(sonde, program, samples, CALL_STACK | HW_INDEX * has_index)
    assert stacks(sonde, "--stitch-lbr") == expected


def test_stitching_follows_any_walk_with_recursion(sonde, program):
    chance, thread = random.Random(8), Thread(program)
    samples, expected = [], []
    for _ in range(300):
        depth = len(thread.functions) - 1
        kept = max(depth - chance.randrange(max(thread.held - 24, 1)), 0)
        thread.go_to(kept).go_to(kept + chance.randrange(1, 9), lambda: chance.randrange(3))
        samples.append(thread.sample())
        expected.append((thread.names(), None))
    write(sonde, program, samples)
    assert len(thread.functions) > 4 * DEPTH
    assert stacks(sonde, "--stitch-lbr") == expected


def test_stacks_that_do_not_meet_are_not_stitched(sonde, program):
    thread = Thread(program)
    first = thread.go_to(30).sample()
    write(sonde, program, [first, thread.go_to(5).go_to(45, lambda: FUNCTIONS - 1).sample()])
    assert stacks(sonde, "--stitch-lbr")[1] == (thread.names()[:33], "lbr_full")


def test_a_history_has_a_loop_once_and_a_call_once(sonde, program):
    at = program.starts
    loop = [(at[4] + 1, at[3] + 1, 0), (at[3] + 2, at[4], 0)]
    branches = branch_stack(loop * 5 + [(at[2] + 4, at[3], 0), (0, 0, 0)])
    write(sonde, program, [(at[5], 1, callchain(at[5], at[2] + 9, at[1] + 9) + branches)], ANY)
    shown = run(sonde, "report", "--stdio", "--branch-history", "-g", "folded,callee,function")
    line = max(shown.stdout.splitlines(), key=lambda line: line.count(";"))
    assert re.findall(r"\bf(\d+)", line) == list("53443321")


def test_a_pack_names_the_branches(sonde, tmp_path):
    program = Program(tmp_path)
    at = program.starts
    write(sonde, program, [(at[0], 1, callchain(at[0]) + branch_stack([(at[1], at[2], 0)]))], ANY)
    run(sonde, "pack")
    program.path.unlink()
    assert run(sonde, "script", "-F", "brstacksym").stdout == "f1+0x0/f2+0x0/-/-/-/0/ \n"
