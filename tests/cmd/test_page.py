"""The HTML page, as Chromium shows it. The workload `tally` lists its own stacks and counts."""

import json
import os
import re
import signal

import pytest
from binaries import compile_to, tool
from chromium import Chromium
from harness import needs
from page import Page, amount
from recording import MARKS, ask, cued, finish, number_before, record, start

# A ring holds every sample, so that none is lost however late it is read.
FAULTS = ["-e", "page-faults:u", "-c", 1, "-m", "4M", "--call-graph", "dwarf,1024"]
TOUCH = ["-S", "touch"]
ODD_FUNCTION = "</script><!--<img src=x onerror=alert(1)>"
ODD_THREAD = r'<b>"\033[1m\n\377é'
MAIN = 4  # its depth, under all, _start and two of libc's
ODD_LINE = "pages[i << 16] = 1; /* </script><img src=x onerror=alert(1)> */"
STRIDER = f"""#include <sys/mman.h>
__attribute__((noinline)) void stride(volatile char *pages) {{
\tfor (int i = 0; i < 300; i++)
\t\t/* No code is here. */
\t\t{ODD_LINE}
\tfor (int i = 300; i < 400; i++)
\t\tpages[i << 16] = 2;
}}
int main(void) {{
\tchar *pages = mmap(0, 400 << 16, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
\tmadvise(pages, 400 << 16, MADV_NOHUGEPAGE);
\tstride(pages);
}}
"""


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    needs("chromium")
    with Chromium(tmp_path_factory.mktemp("chromium")) as browser:
        yield browser


@pytest.fixture
def show(sonde, chromium):
    """Opens the page that a command writes. It must raise no error and ask for nothing else."""
    path = sonde.folder / "page.html"

    def show(*command, **options):
        ran = sonde.run(*command, path)
        assert ran.returncode == 0, ran.stderr
        return Page(chromium, path, **options)

    yield show
    assert not chromium.faults
    assert {url for url in chromium.requests if not url.startswith("data:")} == {path.as_uri()}


@pytest.fixture
def page(sonde, show):
    record(sonde, *FAULTS, sonde.workload("tally"))
    return show("export", *TOUCH, "-o")


@pytest.fixture
def strider(sonde):
    """A recorded program, which has 300 faults in its line 5 and 100 in its line 7."""
    source = sonde.folder / "strider.c"
    source.write_text(STRIDER)
    tool("gcc", "-O1", "-g", source, "-o", sonde.folder / "strider")
    record(sonde, "-e", "page-faults:u", "-c", 1, "-N", "./strider")
    return sonde.folder / "strider"


def data_of(sonde, *options):
    text = sonde.run("export", "--format", "html", *options).stdout
    data = re.fullmatch(r'.*<script type="application/json" id="data">(.*)</script>\n', text, re.S)
    assert "<" not in data[1]
    return json.loads(data[1])


def hottest(sonde):
    return data_of(sonde, "--annotate")["code"]["listings"][0]


def weights(rows, key):
    return {row[key]: row["weight"] for row in rows if row["weight"]}


def test_the_data_holds_no_markup(sonde):
    record(sonde, *FAULTS, sonde.workload("tally"), "odd")
    assert {ODD_FUNCTION, ODD_THREAD} <= set(data_of(sonde)["texts"])


def test_code_is_there_on_request(sonde, strider):
    assert "code" not in data_of(sonde)
    listing = hottest(sonde)
    assert weights(listing["lines"], "number") == {5: 300, 7: 100}
    for line in listing["lines"]:
        assert line["text"] == STRIDER.splitlines()[line["number"] - 1].expandtabs(4)
    assert 4 in [line["number"] for line in listing["lines"]]
    dumped = re.findall(r"^ +(\w+):\t", tool("objdump", "--disassemble=stride", strider), re.M)
    assert {row["address"] for row in listing["instructions"]} <= set(dumped)
    refused = sonde.run("export", "--annotate", "--format", "svg")
    assert refused.returncode == 129 and "--annotate is for html" in refused.stderr


def test_changed_code_is_said_and_not_shown(sonde, strider):
    later = strider.stat().st_mtime + 1000
    os.utime(strider.with_suffix(".c"), (later, later))
    lines = hottest(sonde)["lines"]
    assert weights(lines, "number") == {5: 300, 7: 100}
    assert all("newer" in line["doubt"] and "text" not in line for line in lines)

    assert sonde.run("pack").returncode == 0
    compile_to(strider, STRIDER.replace("300", "200"))
    listing = hottest(sonde)
    assert "not the one that was recorded" in listing["fault"]
    assert [(row["text"], row["weight"]) for row in listing["instructions"]] == [
        ("", 300),
        ("", 100),
    ]


@pytest.mark.chromium
class TestInChromium:
    def test_functions_with_their_callers_and_callees(self, page):
        expected = {"touch": 1000, "main": 500, "helper": 500, "render": 600, "parse": 300}
        assert page.totals().items() >= (expected | {"legacy": 50, "descend": 50}).items()
        assert page.rows("functions")[0] == ["1,000 100.0%", "1,000 100.0%", "touch", "tally"]
        assert page.amounts("callers") == {"render": 600, "parse": 300, "legacy": 50, "descend": 50}

        page.click("#callers .body .row")
        assert page.text("#function-name") == "render"
        assert page.amounts("callers") == {"helper": 500, "main": 100}
        assert page.amounts("callees") == {"touch": 600}

        page.press("/", *"descend", "Enter", "Home")
        assert page.amounts("callers") == {"main": 50, "descend": 50}
        assert page.amounts("callees") == {"touch": 50, "descend": 50}

    def test_source_and_instructions_follow_each_other(self, strider, show):
        page = show("export", "--annotate", "-o")

        def chosen(table):
            return page.each(f"#{table} [aria-selected=true] > *", "it.textContent.trim()")

        assert chosen("lines") == ["strider.c:5", "300 75.0%", ODD_LINE]
        page.press("5", "n")
        assert page.each("#lines", "it.getBoundingClientRect().bottom < innerHeight + 1") == [True]
        assert chosen("lines")[:2] == ["strider.c:7", "100 25.0%"]
        page.click("#lines .body .row:has(.meter)")
        assert chosen("instructions")[1] == "300 75.0%"
        assert not page.text("#code-notes")

    def test_sorting(self, page):
        page.click("#functions .head .wide")
        names = list(page.totals())
        assert names == sorted(names) and len(names) > 10
        page.press("3", "r")
        assert list(page.totals()) == names[::-1]

    def test_the_flame_graph_by_pointer(self, page):
        """The two threads are as wide as each other, so one is chosen."""
        page.press("1", "ArrowDown", "Enter")
        if "kin" in page.text("#selection"):
            page.press("ArrowDown", "Enter")
        assert page.tip(page.box(0.58, MAIN + 1))[:2] == ["parse", "300 (60.0%)"]
        assert page.tip(page.box(0.62, MAIN + 1))[:2] == ["render", "100 (20.0%)"]
        assert not page.tip(page.box(0.62, MAIN + 3))

        page.browser.click(*page.box(0.62, MAIN + 1))
        assert page.tip(page.box(0.02, MAIN + 2))[:2] == ["touch", "100 (20.0%)"]
        page.click("#unzoom")
        assert page.tip(page.box(0.02, MAIN + 2))[:2] == ["touch", "300 (60.0%)"]

    def test_the_flame_graph_by_keys(self, page):
        def after(*keys):
            page.press(*keys)
            return page.text("#cursor")

        assert after("2", "i", "ArrowDown") == "1,000 (100.0%) in touch"
        assert after("ArrowDown", "ArrowRight") == "300 (30.0%) in parse"
        assert after("ArrowLeft", "Enter", "ArrowDown") == "500 (50.0%) in helper"
        assert page.tip(page.box(0.9, 3))[:2] == ["main", "100 (10.0%)"]
        assert after("ArrowUp", "i") == "1,000 (100.0%) in all"
        assert after("f", "ArrowDown") == "600 (60.0%) in touch"
        assert after("Escape") == "1,000 (100.0%) in all"

    def test_search(self, page):
        page.press("i")
        parse = page.box(0.65, 2)
        plain = page.pixel("flame", parse)
        page.press("/", *"PARS")
        assert (page.text("#found"), page.totals()) == ("Matches: 300 (30.0%)", {"parse": 300})
        assert page.pixel("flame", parse)[2] > plain[2] + 50

        for query, said in {
            "/^main|render/": "Matches: 1,000 (100.0%)",
            "p.rse": "No match",
            "/(/": "Not a valid pattern",
        }.items():
            page.press("Escape", "/", *query)
            assert page.text("#found") == said

    def test_the_timeline_filters_the_rest(self, page):
        (row,) = (row for row in (1, 2) if page.tip(page.lane(0.02, row))[0].startswith("kin "))
        page.browser.click(*page.lane(0.02, row))
        assert page.amounts("callers") == {"render": 500} and "main" not in page.totals()
        page.click("#unselect")

        middle, y = page.lane(0.6, 0)
        page.browser.drag(middle, y, page.lane(0, 0)[0])
        early = page.totals()
        page.browser.drag(middle, y, page.lane(1, 0)[0] + 5)
        late = page.totals()
        assert early["parse"] and late["helper"]
        assert early["touch"] + late["touch"] in (1000, 1001)  # one may lie on the border
        assert amount(page.text("#cursor")) == late["touch"]

        page.press("Escape", "ArrowRight")
        assert "parse" in page.totals() and page.totals()["touch"] < 1000

    def test_waits_and_the_kinds_of_time(self, sonde, show):
        sonde.require_privilege()
        record(sonde, "--off-cpu", "-g", sonde.workload("tally"), "wait")
        page = show("export", "-o")
        waits = [row[1:] for row in page.rows("waits")]
        assert ["tally", "sleep", "linger", ""] in waits
        lock = waits.index(["kin", "lock door", "knock", "tally"])
        page.press("4", *["ArrowDown"] * lock)
        assert re.search(r"Waited\n.*\bknock\b.*Woken by\n.*\blinger\b", page.text("#wait"), re.S)
        tips = (page.tip(page.lane(x / 20, row)) for x in range(19, 4, -1) for row in (1, 2))
        assert any(tip[1:2] == ["[blocked: lock door], in knock"] for tip in tips)

        wall, *parts = map(amount, page.each("#measures b", "it.textContent"))
        assert wall == pytest.approx(sum(parts), rel=0.02) and parts[2] > 400e6
        for part in (*parts, wall):
            page.press("w")
            assert amount(page.text("#cursor")) == part
            assert bool(page.text("#waits")) == (part is not parts[0])

    def test_names_stay_text(self, sonde, show):
        record(sonde, *FAULTS, "--", sonde.workload("tally"), "odd", "</title><img src=x>")
        page = show("export", *TOUCH, "-o")
        assert page.amounts("callers") == {ODD_FUNCTION: 10}
        assert page.tip(page.box(0.5, MAIN + 1))[0] == ODD_FUNCTION
        assert page.tip(page.lane(0.02, 0))[0].startswith(ODD_THREAD)
        assert "</title><img src=x>" in page.text("#title") and not page.each("img", "it.src")

    def test_cut_stacks(self, sonde, show):
        record(sonde, *FAULTS[:-1], "dwarf,16", sonde.workload("tally"))
        page = show("export", *TOUCH, "-o")
        assert "100.0% in cut stacks" in page.text("#facts") and "are cut" in page.text("#notes")
        assert page.tip(page.box(0.5, 1))[:2] == ["[cut]", "1,000 (100.0%)"]

    def test_lost_samples(self, sonde, show):
        target = cued(sonde)
        process = start(sonde, *MARKS, "-m", 1, "-p", target.pid)
        process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, process.pid, os.WSTOPPED)
        ask(target, 1, 1000)
        process.send_signal(signal.SIGCONT)
        lost = number_before(finish(process, signal.SIGINT), "samples were lost")
        page = show("export", "-o")
        assert number_before(page.text("#notes"), "samples or other records were lost") == lost
        assert f"{lost:,} samples reported lost" in page.tip(page.lane(0.998, 0))

    def test_a_comparison(self, sonde, show):
        record(sonde, *FAULTS, "-o", "before", sonde.workload("tally"))
        record(sonde, *FAULTS, "-o", "after", sonde.workload("tally"), "later")
        page = show("diff", *TOUCH, "before", "after", "--html")
        changes = {name: change for change, name in page.rows("callers")}
        assert changes == {
            "parse": "+600 ×3.0",
            "legacy": "−50 gone",
            "render": "+4 +0.7%",
            "descend": "0 same",
        }
        page.press("i", "b")
        shares = {page.tip(page.box(share, 2))[0]: share for share in (0.3, 0.7, 0.92, 0.97)}
        grew, shrank = (page.pixel("flame", page.box(shares[f], 2)) for f in ("parse", "legacy"))
        assert grew[0] > grew[2] and shrank[0] < shrank[2]

    def test_themes_help_and_no_samples(self, sonde, show):
        record(sonde, *FAULTS, "true")
        page = show("export", "-S", "nothing", "-o", theme="dark")
        assert "samples is selected" in page.text("#notes") and not page.rows("functions")

        def brightness():
            colour = page.each("body", "getComputedStyle(it).backgroundColor")[0]
            return int(re.search(r"\d+", colour)[0])

        dark = brightness()
        page.press("t", "1", "ArrowDown", "Enter", "2", "Enter", "3", "End", "Enter", "i", "?")
        assert dark < 64 and brightness() > 192 and "Invert the graph" in page.text("#help")
        page.press("Escape")
        assert not page.text("#help")
