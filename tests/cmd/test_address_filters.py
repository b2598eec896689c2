"""Intel PT's address filters, as `record --dry-run -v` shows them, against binutils and perf."""

import os
import re
import shutil
from pathlib import Path

import pytest
from binaries import compile_to, file_offsets, tool
from harness import needs

FIRST = """
static __attribute__((used)) int twin(int x) { return x * 3 + 1; }
int early(int x) { return x - 7; }
int variable = 5;
static void *choose(void) { return early; }
int chosen(int) __attribute__((ifunc("choose")));
int main(void) { return 0; }
"""
SECOND = """
extern "C" int twin(int x) { return x * x + 2; }
namespace app { long twice(long x) { return 2 * x; } int both(int x) { return x; }
long both(long x) { return -x; } }
"""
KINDS = {
    "pie": ["-pie"],
    "fixed": ["-no-pie"],
    "lld": ["-fuse-ld=lld"],
    "library": ["-shared"],
}


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("filtered").resolve()
    parts = [
        compile_to(folder / "first.o", FIRST, "-c", "-fPIC"),
        compile_to(folder / "second.o", SECOND, "-c", "-fPIC", language="c++"),
    ]
    for kind, options in KINDS.items():
        tool("gcc", *options, *parts, "-o", folder / kind)
    return folder


def functions_of(path):
    """The (offset, size) of each, under its name, in the order of their addresses."""
    rows = re.findall(r"^(\w+) (\w+) [tTW] (\S+)$", tool("nm", "-nS", path), re.MULTILINE)
    found = {}
    for offset, (_, size, name) in zip(file_offsets(path, [int(r[0], 16) for r in rows]), rows):
        found.setdefault(name, []).append((offset, int(size, 16)))
    return found


def dry_run(sonde, text, **options):
    words = ["record", "--dry-run", "-v", "-e", "intel_pt//u", "--filter", text, "true"]
    return sonde.run(*words, **options)


def filters_in(text):
    return re.findall(r"\b(?:filter|start|stop) 0x[^\s,]+", text)


def resolved(sonde, text, **options):
    ran = dry_run(sonde, text, **options)
    assert ran.returncode == 0, ran.stderr
    return filters_in(ran.stdout + ran.stderr)


@pytest.mark.parametrize("kind", KINDS)
def test_symbols_become_offsets(sonde, programs, kind):
    found = functions_of(programs / kind)
    (main,), (early,), (local, public) = found["main"], found["early"], found["twin"]
    cases = {
        "filter main": "filter %#x/%#x" % main,
        "tracestop main": "stop %#x/%#x" % main,
        "start main": "start %#x" % main[0],
        "stop %d" % early[0]: "stop %#x" % early[0],
        "filter early / 3": "filter %#x/0x3" % early[0],
        "filter early / main": "filter %#x/%#x" % (early[0], sum(main) - early[0]),
        "filter %#x/twin #g" % main[0]: "filter %#x/%#x" % (main[0], sum(public) - main[0]),
        "filter twin #1": "filter %#x/%#x" % local,
        "filter twin #2": "filter %#x/%#x" % public,
        "filter twin #0": "filter %#x/%#x" % public,
        "filter app::twice": "filter %#x/%#x" % found["_ZN3app5twiceEl"][0],
    }
    for typed, expected in cases.items():
        assert resolved(sonde, f"{typed} @ ./{kind}", cwd=programs) == [
            f"{expected}@{programs / kind}"
        ]


@pytest.mark.parametrize("kind", KINDS)
def test_star_covers_every_function(sonde, programs, kind):
    path = programs / kind
    rows = re.findall(r": (\w+) +(\d+) I?FUNC .* \d+ \S+\n", tool("readelf", "-sW", path))
    starts = file_offsets(path, [int(address, 16) for address, _ in rows])
    end = max(start + max(int(size), 1) for start, (_, size) in zip(starts, rows))
    (text,) = resolved(sonde, f"filter * @ {path}")
    start, size = (int(number, 16) for number in re.match(r"filter (\w+)/(\w+)@", text).groups())
    assert start == min(starts) and end <= start + size < end + 32  # _fini has no size


def test_star_covers_the_code_of_a_stripped_file(sonde, programs):
    path = sonde.folder.resolve() / "stripped"
    tool("strip", "-o", path, programs / "library")
    code = re.search(r"LOAD +(\w+) \w+ \w+ (\w+) \w+ R E", tool("readelf", "-lW", path))
    start, size = (int(number, 16) for number in code.groups())
    assert resolved(sonde, "filter * @ stripped") == [f"filter {start:#x}/{size:#x}@{path}"]


def test_perf_gives_the_kernel_the_same(sonde, programs):
    pmu = sonde.folder / "sys/bus/event_source/devices/intel_pt"
    (pmu / "format").mkdir(parents=True)
    (pmu / "type").write_text("1\n")
    (pmu / "nr_addr_filters").write_text("2\n")
    environment = os.environ | {"SYSFS_PATH": str(sonde.folder / "sys")}
    text = f"filter early / twin #2 @ {programs}/fixed, tracestop main @{programs}/pie"
    words = ["perf", "record", "-v", "-e", "intel_pt//u", "--filter", text, "true"]
    needs("perf")
    _, theirs = sonde.spawn(*words, env=environment).communicate()
    (line,) = re.findall(r"Address filter: .*", theirs)
    assert resolved(sonde, text) == filters_in(line)


def test_kernel_symbols_become_addresses(sonde):
    rows = [line.split() for line in Path("/proc/kallsyms").read_text().splitlines()]
    named = {row[2]: int(row[0], 16) for row in rows}
    if not (start := named["schedule"]):
        assert "hides the address" in dry_run(sonde, "filter schedule").stderr
        return
    end = min(address for row in rows if (address := int(row[0], 16)) > start)
    assert resolved(sonde, f"filter schedule tracestop {start:#x}/16") == [
        f"filter {start:#x}/{end - start:#x}",
        f"stop {start:#x}/0x10",
    ]
    assert resolved(sonde, "filter *") == [
        f"filter {named['_stext']:#x}/{named['_etext'] - named['_stext']:#x}"
    ]


def test_ambiguous_name_lists_the_choices(sonde, programs):
    local, public = (offset for offset, _ in functions_of(programs / "pie")["twin"])
    said = dry_run(sonde, "filter twin @ ./pie", cwd=programs).stderr
    assert f"'twin #1' (local, at {local:#x}), 'twin #2' (global, at {public:#x})" in said


def test_address_typed_for_an_offset_is_corrected(sonde, programs):
    address = int(re.search(r"(\w+) T main", tool("nm", programs / "fixed"))[1], 16)
    (offset,) = file_offsets(programs / "fixed", [address])
    said = dry_run(sonde, f"start {address:#x} @ ./fixed", cwd=programs).stderr
    assert f"its offset is {offset:#x}" in said


def test_path_that_the_kernel_would_split(sonde, programs):
    folder = sonde.folder / "my, folder"
    folder.mkdir()
    shutil.copy(programs / "pie", folder)
    (text,) = resolved(sonde, "filter main @ ./pie", cwd=folder)
    assert text.endswith("@./pie")
    ran = dry_run(sonde, "filter main @ pie", env=os.environ | {"PATH": f"{folder}:/bin"})
    assert ran.returncode and "no path with a space" in ran.stderr


@pytest.mark.parametrize(
    "text, message",
    [
        ("filter mian @ pie", "did you mean 'main'?"),
        ("filter main@./pie", "set a symbol off with spaces"),
        ("filter main #2 @ pie", "has no 'main #2'"),
        ("filter choose #g @ pie", "has no global 'choose'"),
        ("filter app::both @ pie", "app::both(long)"),
        ("filter chosen @ pie", "only chooses among versions"),
        ("filter variable @ pie", "is in no mapping of the code"),
        ("filter main / variable @ pie", "does not lie within one mapping"),
        ("filter main / 0x100000 @ lld", "does not lie within one mapping"),
        ("filter main / early @ pie", "put the lower address first"),
        ("filter main / 0xffffffffffffffff @ pie", "runs past the last address"),
        ("filter 0x1000/16", "not an address in the kernel"),
        ("filter main @ first.o", "has not been linked"),
        ("filter main @ ./missing", "No such file"),
    ],
)
def test_mistake_is_explained(sonde, programs, text, message):
    ran = dry_run(sonde, text, cwd=programs)
    assert ran.returncode and message in ran.stderr
