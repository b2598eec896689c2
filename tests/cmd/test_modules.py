"""Names of code that moves or vanishes: a JIT's, a container's, and that of deleted binaries."""

import json
import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from binaries import compile_to
from harness import needs

SAMPLING = ["-o", "perf.data", "-e", "cpu-clock:u", "-F", "1000"]


def record(sonde, *arguments, tool="sonde"):
    needs(tool if tool == "perf" else "sh")
    program = [sonde.program, "record"] if tool == "sonde" else ["perf", "record", "--no-bpf-event"]
    process = sonde.spawn(*program, *SAMPLING, *arguments)
    printed, said = process.communicate()
    assert process.returncode == 0, said
    return printed


def shares(sonde, *arguments):
    """Of the samples, by the name of their leaf; and what was said."""
    ran = sonde.run("script", "--json", "--no-inline", *arguments)
    assert ran.returncode == 0, ran.stderr
    names = Counter(json.loads(line)["stack"][0]["symbol"] for line in ran.stdout.splitlines())
    return Counter({name: count / names.total() for name, count in names.items()}), ran.stderr


@pytest.fixture
def jit(sonde):
    """Records the JIT, and returns the path of its file."""
    written = []

    def jit(form, *options, under=(), **tool):
        printed = record(sonde, *options, *under, sonde.workload("jit"), form, **tool)
        written.append(sonde.folder / printed.strip())
        return written[-1]

    yield jit
    for path in written:
        path.unlink(missing_ok=True)


def assert_halves(sonde):
    found, said = shares(sonde)
    assert 0.4 < found["first"] < 0.6 and 0.4 < found["second"] < 0.6 and not said


@pytest.mark.parametrize("form", ["map", "dump"])
def test_reused_address_has_the_name_of_its_time(sonde, jit, form):
    jit(form).unlink()
    assert_halves(sonde)


def test_perfs_recording_needs_no_inject(sonde, jit):
    jit("dump", "-k", "mono", tool="perf")
    assert_halves(sonde)


@pytest.mark.parametrize("form", ["map", "dump"])
def test_finished_file_says_that_it_cannot_tell(sonde, jit, form):
    jit(form, tool="perf")
    found, said = shares(sonde)
    assert found["[reused: first or second]"] > 0.9 and "cannot tell which name held when" in said


def test_missing_map_is_explained(sonde, jit):
    jit("map", tool="perf").unlink()
    found, said = shares(sonde)
    assert found[None] > 0.9 and "--perf-basic-prof" in said


def test_map_of_an_earlier_process_is_not_used(sonde):
    stale = 'echo "0 ffffffffffff stale" >/tmp/perf-$$.map; touch -d -1hour /tmp/perf-$$.map'
    printed = record(sonde, "sh", "-c", f'{stale}; echo $$; exec {sonde.workload("jit")} silent')
    found, _ = shares(sonde)
    Path(f"/tmp/perf-{printed.split()[0]}.map").unlink()
    assert found[None] > 0.9


@pytest.mark.x86
@pytest.mark.parametrize("tool", ["sonde", pytest.param("perf", marks=pytest.mark.perf_6_1)])
def test_vdso_of_a_32_bit_process_is_kept(sonde, tool):
    source = """#include <time.h>
        struct timespec now;
        int main(void) { for (int i = 0; i < 3e6; i++) clock_gettime(CLOCK_MONOTONIC, &now); }"""
    compile_to(sonde.folder / "app", source, "-m32")
    record(sonde, "./app", tool=tool)
    found, said = shares(sonde)
    assert any(str(name).startswith("__vdso_") for name in found) and not said, (found, said)


def test_jit_in_a_container(sonde):
    sonde.require_privilege()
    inside = "exec 3<$0; mount -t tmpfs none /tmp && /proc/self/fd/3 map"
    record(sonde, "unshare", "-mpf", "--mount-proc", "sh", "-c", inside, sonde.workload("jit"))
    assert_halves(sonde)


def test_private_mount_over_another_binary(sonde, stacks):
    sonde.require_privilege()
    folder = sonde.folder / "bin"
    folder.mkdir()
    shutil.copy(sonde.workload("scenes"), folder / "app")
    inside = f"mount -t tmpfs none {folder} && cp {stacks} {folder}/app && {folder}/app callers"
    record(sonde, "unshare", "-m", "sh", "-c", inside)
    found, said = shares(sonde, "-c", "app")
    assert found["spin"] > 0.9 and "names are missing" not in said


@pytest.fixture(params=["sha1", "none"])
def link(request, sonde):
    """Makes ./app, with or without a build-id, that spins in a function of the given name."""

    def link(name, output="app"):
        source = f"void {name}(void) {{ for (volatile int i = 0; i < 2e8; i++); }}"
        source += f'char built[] = "{name}"; int main(void) {{ {name}(); }}'
        command = ["cc", "-xc", "-", "-o", output, f"-Wl,--build-id={request.param}"]
        subprocess.run(command, input=source, text=True, cwd=sonde.folder, check=True)

    return link


def test_binary_deleted_while_it_runs(sonde, link):
    link("kept")
    record(sonde, "sh", "-c", "exec 3<app; rm app; exec /proc/self/fd/3")
    assert shares(sonde)[0]["kept"] > 0.9


def test_binary_rebuilt_between_two_runs(sonde, link):
    link("old")
    link("new", "next")
    record(sonde, "sh", "-c", "./app; mv next app; ./app; rm app")
    found, _ = shares(sonde)
    assert found["old"] > 0.25 and found["new"] > 0.25


def test_binary_overwritten_during_the_recording_lends_no_names(sonde, link):
    link("old")
    link("new", "next")
    record(sonde, "sh", "-c", "./app; sleep 0.2; cat next >app")
    assert "new" not in shares(sonde)[0]


@pytest.mark.parametrize("tool", ["sonde", "perf"])
def test_binary_overwritten_in_place_lends_no_names(sonde, link, tool):
    link("old")
    link("new", "next")
    record(sonde, "-N", "./app", tool=tool)
    shutil.copyfile(sonde.folder / "next", sonde.folder / "app")
    os.utime(sonde.folder / "app", (0, (sonde.folder / "perf.data").stat().st_mtime + 1))
    found, said = shares(sonde)
    assert found[None] > 0.9 and "is not the one that was recorded" in said
