"""CPython's frames in the stacks of `record -g`."""

import json
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from harness import needs, status_of, wait_for
from recording import finish, perf, record, start

PROJECT = Path(__file__).parents[2]
SCRIPT = PROJECT / "tests/workloads/interpreted.py"
UNKNOWN = "[unknown Python frames]"
UNDER = {"bpf": [], "late": ["setpriv", "--bounding-set=-bpf,-sys_admin"]}
WHOLE = ["-g", "-e", "cpu-clock:u"]

each_version = pytest.mark.parametrize("version", ["3.11", "3.12", "3.13", "3.14", "3.15"])
each_way = pytest.mark.ways(*UNDER)


@pytest.fixture
def version():
    """That of the system."""
    return Path("/usr/bin/python3").resolve().name.removeprefix("python")


@pytest.fixture
def python(request, sonde, version):
    sonde.require_privilege()
    for prefix in Path("/usr"), request.config.option.pythons / f"python{version}":
        if (path := prefix / f"bin/python{version}").exists():
            return path
    pytest.skip(f"Python {version} is not installed; ./dev test gets others with micromamba")


def samples(sonde):
    ran = sonde.run("script", "--json", "--no-inline", "-F", "+srcline")
    assert ran.returncode == 0, ran.stderr
    return [row for row in map(json.loads, ran.stdout.splitlines()) if row["type"] == "sample"]


def run(sonde, python, seconds, *scenes, options=()):
    """Returns the samples, and how the recording went."""
    command = [python, "-IS", SCRIPT, seconds, *scenes]
    ran = sonde.run("record", *WHOLE, *options, *command, under=UNDER[sonde.way or "bpf"])
    assert ran.returncode == 0, ran.stderr
    return samples(sonde), ran


def own_frames(sample):
    """With the root first."""
    return [frame for frame in reversed(sample["stack"]) if frame["dso"] == str(SCRIPT)]


def names(sample):
    return ";".join(frame["symbol"] for frame in own_frames(sample))


def symbols(sample):
    return [frame["symbol"] or "" for frame in sample["stack"]]


def within(found, function):
    chosen = [sample for sample in found if function in symbols(sample)]
    assert chosen, Counter(map(names, found))
    return chosen


def usual(values):
    (value, count), *_ = (counts := Counter(values)).most_common()
    assert count > 0.9 * counts.total(), counts
    return value


def lines_marked(mark):
    lines = SCRIPT.read_text().splitlines()
    return {number for number, line in enumerate(lines, 1) if line.endswith(f"# {mark}")}


def assert_lines(found, function, mark=None):
    frames = [f for sample in found for f in own_frames(sample) if f["symbol"] == function]
    assert {frame["file"] for frame in frames} == {str(SCRIPT)}
    assert usual(frame.get("line") in lines_marked(mark or function) for frame in frames)


@each_version
def test_layout_agrees_with_the_headers(python, version, tmp_path):
    needs("cc")
    headers = python.parents[1] / f"include/python{version}"
    if not (headers / "Python.h").exists():
        pytest.skip(f"the headers of Python {version} are not installed")
    sources = [PROJECT / "tests/python/layout_check.c", PROJECT / "src/python/layouts.c"]
    check = tmp_path / "check"
    subprocess.run(["cc", "-I", PROJECT / "src", "-I", headers, *sources, "-o", check], check=True)
    assert subprocess.check_output(check, text=True) == f"checked {version}\n"


@each_version
@each_way
def test_functions_lines_and_shares(sonde, python, way):
    scenes = *["alternate"] * 4, "callback", "checksums", "names"
    found, ran = run(sonde, python, 0.1, *scenes)
    assert ("read late" in ran.stderr) == (way == "late")

    hot = within(within(found, "callback"), "hot_loop")
    assert usual(map(names, hot)) == "<module>;callback;outer;hot_loop"
    assert_lines(hot, "hot_loop")
    assert_lines(hot, "outer")
    assert_lines(hot, "<module>", "module")
    # sorted() is native, and lies between two of Python's functions.
    assert usual(symbols(s).index("callback") - symbols(s).index("outer") > 1 for s in hot)
    assert usual(symbols(sample)[-1] for sample in hot) == "_start"

    stacks = Counter(map(names, found))
    heavy, light = (stacks[f"<module>;alternate;{name}"] for name in ("heavy", "light"))
    assert heavy + light > 400 and heavy / (heavy + light) == pytest.approx(0.75, abs=0.08)

    for function in "crc", "adler":
        native = [s for s in found if any(f"{function}32" in name for name in symbols(s))]
        named = [names(sample) for sample in native if UNKNOWN not in symbols(sample)]
        assert len(named) > len(native) / 2
        # A late reading that went unchecked would be wrong half of the time.
        wrong = [name for name in named if name != f"<module>;checksums;{function}"]
        assert len(wrong) <= (2 if way == "late" else 0), wrong

    odd = within(within(found, "names"), "hot_loop")
    assert usual(map(names, odd)) == "<module>;names;Größe.__init__;Größe.生成;outer;hot_loop"


@pytest.mark.parametrize("version", ["3.14", "3.15"])
@each_way
def test_code_of_the_jit_has_its_frames_or_a_mark(sonde, python, way, monkeypatch):
    monkeypatch.setenv("PYTHON_JIT", "1")
    record(sonde, *WHOLE, python, "-S", SCRIPT, 0.3, "outer", under=UNDER[way])
    found = samples(sonde)
    assert "True" in subprocess.getoutput(f"{python} -c 'import sys; print(sys._jit.is_enabled())'")
    marks = {"hot_loop", UNKNOWN} if way == "late" else {"hot_loop"}
    told = [s for s in found if marks & {*symbols(s)} or (way == "late" and s["cut"])]
    assert len(told) > 0.8 * len(found)


@pytest.mark.every_kernel
def test_bpf_reads_frames_of_samples_and_waits(sonde, python):
    """And perf names them."""
    found, ran = run(sonde, python, 0.15, "outer", "locked", options=["--off-cpu", "-F", 200])
    assert "read late" not in ran.stderr and "from /proc" not in ran.stderr
    assert usual(map(names, within(found, "hot_loop"))) == "<module>;outer;hot_loop"
    assert "<module>;locked" in {names(s) for s in found if s["event"] == "offcpu-time"}
    assert "release" in {names(s) for s in found if s["event"] == "offcpu-waker"}


def test_report_and_perf_name_the_frames(sonde, python):
    record(sonde, *WHOLE, python, "-IS", SCRIPT, 0.2, "outer")
    folded = sonde.run("report", "--stdio", "--no-children", "-g", "folded,0,caller").stdout
    assert "<module>;outer;hot_loop" in folded
    words = perf(sonde, "script", "-f", "-F", "ip,sym").split()[1::2]
    assert "hot_loop outer <module>" in " ".join(words)


@each_version
def test_threads_and_forks_have_their_own_frames(sonde, python):
    found, ran = run(sonde, python, 0.15, "threads", "forks", options=["-F", 1000])
    left, right, child = map(int, ran.stdout.split())
    for tid, root in (left, "left"), (right, "right"), (child, "<module>;forks;left"):
        own = [sample for sample in within(found, "hot_loop") if sample["tid"] == tid]
        assert set(map(names, own)) == {f"{root};outer;hot_loop"}


@each_way
def test_attach_finds_a_blocked_thread_and_follows_it(sonde, python, way):
    # One process may read another only if it has all of the other's capabilities.
    process = sonde.spawn(*UNDER[way], python, "-IS", SCRIPT, 0.2, "cued", "threads", "nap")
    process.hear()
    wait_for(lambda: status_of(process.pid, "State").startswith("S"))
    recorder = start(sonde, *WHOLE, "--off-cpu", "-p", process.pid, under=UNDER[way])
    process.cue()
    left, right = process.hear(), process.hear()
    finish(recorder)

    found = samples(sonde)
    for tid, root in (left, "left"), (right, "right"):
        own = [sample for sample in within(found, "hot_loop") if sample["tid"] == tid]
        assert usual(map(names, own)) == f"{root};outer;hot_loop"
    for function in "cued", "nap":
        waits = [s for s in within(found, function) if symbols(s)[0].startswith("[blocked")]
        assert set(map(names, waits)) == {f"<module>;{function}"}
        assert_lines(waits, function)


def test_deep_stacks_and_reused_memory(sonde, python):
    found, ran = run(sonde, python, 0.2, "reborn", "deep", "reborn", options=["-F", 500])
    deep = within(within(found, "descend"), "hot_loop")
    whole = {symbols(s).count("descend") for s in deep if UNKNOWN not in symbols(s)}
    assert whole == {501} and any(UNKNOWN in symbols(sample) for sample in deep)
    assert "they have too many frames" in ran.stderr

    made = [name for sample in found for name in symbols(sample) if name.startswith("made")]
    assert list(dict.fromkeys(reversed(made))) == [f"made{n}" for n in reversed(range(10))]


def test_unknown_version_has_native_frames_and_a_note(sonde):
    said = record(sonde, *WHOLE, sonde.workload("future_python"))
    assert "is Python 3.99, so it has only native frames" in said
    assert usual("main" in symbols(s) for s in within(samples(sonde), "PyEval_EvalFrameEx"))
