"""`sonde report` on branch stacks: the corpus against perf, and a made-up path."""

import re
import struct
from collections import Counter

import pytest
from binaries import BASE, HAS_BUILD_ID, MMAP2, SAMPLE, USER
from binaries import addresses_by_name, build_id, compile_to, file_offsets
from reports import counts_by_key, perf_report, report, rows
from screen import Screen

RECORDINGS = "lbr-any lbr-user-large lbr-raw-callchain branch-spec arm64-branch-hwindex".split()
WIDE = ("-w", ",".join(["0", "0"] + ["60"] * 8))  # or perf cuts names
MISPREDICTED, PREDICTED, IN_TRANSACTION, ABORTED = 1, 2, 4, 8
SOURCE = """int one(int x) { return x + 1; }
int two(int x) { return x + 2; }
int three(int x) { return x + 3; }
int main(void) { return 0; }
"""


def unmarked(text):
    """perf marks an end by the sample, or as a hypervisor's; and prints cycles as signed."""
    text = re.sub(r"\[[.kH]\] ", "", text)
    return re.sub(r"\|-(\d+)", lambda cycles: f"|{65536 - int(cycles[1])}", text)


@pytest.mark.parametrize("name", RECORDINGS)
@pytest.mark.parametrize(
    "keys", ["+dso_to", "dso_from,mispredict,abort,in_tx,cycles", "addr_from,addr_to"]
)
def test_rows_are_perfs(sonde, corpus, name, keys):
    (sonde.folder / "empty").mkdir()
    words = ["-fi", corpus / f"{name}.data", "-qnt|", *WIDE, "-s", keys, "--symfs", "empty"]
    ours, theirs = report(sonde, *words).stdout, perf_report(sonde, *words)
    ours, theirs = counts_by_key(unmarked(ours)), counts_by_key(unmarked(theirs))
    # That file has the kernel start at 0, so perf puts its 15 empty records there.
    empty = 15 if name == "lbr-raw-callchain" and "dso" in keys else 0
    moved = {key.replace("[unknown]", "[kernel.kallsyms]"): n for key, n in (ours - theirs).items()}
    assert ours and moved == theirs - ours and sum(moved.values()) == empty


def test_layout_is_perfs(sonde, corpus):
    words = ["-fi", corpus / "arm64-branch-hwindex.data"]
    theirs = perf_report(sonde, *words).replace("[H]", "[.]")
    assert sorted(report(sonde, *words).stdout.splitlines()) == sorted(theirs.splitlines())


def test_samples_are_shown_when_asked_for(sonde, corpus):
    words = ["-fi", corpus / "lbr-raw-callchain.data", "-s", "comm"]
    for option in "--no-branch-stack", "--children", "-gcallee":
        assert sum(row["events"][0]["samples"] for row in rows(sonde, *words, option)) == 513
    assert sum(row["events"][0]["samples"] for row in rows(sonde, *words)) == 513 * 16
    assert sonde.run("report", *words, "-b", "--children").returncode == 129


@pytest.fixture
def path(sonde):
    """Four samples in three(), each after a branch from one() to two() and then one to three()."""
    program = compile_to(sonde.folder / "app", SOURCE, "-g")
    addresses = addresses_by_name(program)
    offsets = file_offsets(program, [addresses[name] for name in ("one", "two", "three")])
    one, two, three = (BASE + offset for offset in offsets)

    def record(kind, body, flags=0):
        return struct.pack("IHH", kind, USER | flags, 8 + len(body)) + body

    name = str(program).encode()
    mapping = struct.pack(
        "2I3QB3x20s8x", 1, 1, BASE, 1 << 20, 0, 20, bytes.fromhex(build_id(program))
    )
    data = record(MMAP2, mapping + name + bytes(8 - len(name) % 8), HAS_BUILD_ID)
    for flags, cycles in (MISPREDICTED, 22), (PREDICTED, 2), (PREDICTED, 2), (PREDICTED, 2):
        newer = (two + 3, three, flags | cycles << 4)
        older = (one + 3, two, PREDICTED | IN_TRANSACTION | ABORTED)
        data += record(SAMPLE, struct.pack("Q2I7Q", three + 3, 1, 1, 2, *newer, *older))
    attr = struct.pack("2I3Q40xQ", 1, 128, 0, 1, 3 | 1 << 11, 8).ljust(144, b"\0")
    header = struct.pack("8s6Q48x", b"PERFILE2", 104, 144, 104, 144, 248, len(data))
    (sonde.folder / "perf.data").write_bytes(header + attr + data)


def test_both_ends_are_named(sonde, path):
    keys = "symbol_from,symbol_to,srcline_from,srcline_to,addr_from,addr_to,mispr,cyc,abort,in_tx"
    text = report(sonde, "-qnt|", "-s", keys).stdout
    second = "[.] two|[.] three|<stdin>:2|<stdin>:3|[.] two+0x3|[.] three"
    assert counts_by_key(text) == {
        "[.] one|[.] two|<stdin>:1|<stdin>:2|[.] one+0x3|[.] two|N|-|A|T": 4,
        second + "|N|2|.|.": 3,
        second + "|Y|22|.|.": 1,
    }
    found = Counter()
    for row in rows(sonde, "-s", "+addr_from"):
        assert row["addr_from"]["offset"] == "0x3" and row["dso_from"] == "app"
        ends = row["symbol_from"]["symbol"], row["symbol_to"]["symbol"]
        found[(*ends, row["cycles"])] += row["events"][0]["samples"]
    assert found == {("one", "two", None): 4, ("two", "three", 2): 3, ("two", "three", 22): 1}


@pytest.mark.parametrize("order", ["callee", "caller"])
def test_history_has_the_counts_of_its_branches(sonde, path, order):
    text = report(sonde, "--branch-history", "-g", order).stdout
    assert re.search(r"100.00%  <stdin>:3 +\[.\] three +app", text)
    assert Counter(re.findall(r"(\w+) <stdin>:\d \((.*)\)", text)) == {
        ("three", "predicted:75.0%"): 1,
        ("two", "cycles:7"): 1,
        ("two", "abort:100.0%"): 1,
    }
    [row] = rows(sonde, "-g", f"branch,address,{order}")
    assert [frame["cycles"] for frame in row["graph"] if frame.get("cycles")] == [28]


def test_history_without_callers_has_no_children(sonde, path):
    assert "--children has no effect" in report(sonde, "--branch-history", "--children").stderr


def test_browser_shows_branches(sonde, path):
    with Screen(sonde) as screen:
        screen.start("report")
        assert re.search(r"50.00% .* one +\[.\] two +-", "\n".join(screen.until("q: quit")))


def test_browser_shows_the_counts_of_a_history(sonde, path):
    with Screen(sonde) as screen:
        screen.start("report", "--branch-history")
        screen.until("q: quit")
        screen.press("E", lambda lines: any("(cycles:7)" in line for line in lines))
