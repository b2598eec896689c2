"""The manual's links, and its tables of commands and options beside sonde's and perf's own."""

import re
from pathlib import Path

import pytest
from harness import needs

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = sorted([*ROOT.glob("*.md"), *DOCS.glob("*.md")])


def prose(page):
    return re.sub(r"(?ms)^```.*?^```|^    .*?$", "", page.read_text())


def links(page):
    """Each is a file of the project, and an anchor or nothing."""
    text = re.sub(r"`[^`\n]*`", "code", prose(page))
    found = re.findall(r"\]\((?!\w+://)([^)#]*)#?([^)]*)\)", text)
    return [((page.parent / file).resolve() if file else page, anchor) for file, anchor in found]


def anchors(page):
    titles = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_no_link_is_broken():
    broken = [
        f"{page.name}: {file.name}#{anchor}"
        for page in PAGES
        for file, anchor in links(page)
        if not file.exists() or anchor and anchor not in anchors(file)
    ]
    assert broken == []


def test_every_page_is_in_the_index():
    index = DOCS / "README.md"
    assert (index, "") in links(ROOT / "README.md")
    assert set(DOCS.glob("*.md")) - {file for file, _ in links(index)} == {index}


def test_every_file_that_is_named_exists():
    pattern = r"`((?:src|tests|tools|bench)/[a-z0-9_./-]+)(?:[A-Z]+/?)?`"  # capitals are blanks
    named = {name for page in PAGES for name in re.findall(pattern, page.read_text())}
    assert named and [name for name in named if not (ROOT / name).exists()] == []


def test_page_of_options_is_current(sonde):
    is_current = (
        sonde.run("help", "--format", "perf").stdout == (DOCS / "perf-options.md").read_text()
    )
    assert is_current, "run: sonde help --format perf > docs/perf-options.md"


def test_own_command_has_no_table_of_perfs_options(sonde):
    ran = sonde.run("help", "--format", "perf", "doctor")
    assert ran.returncode == 129 and "sonde's own" in ran.stderr


def perf_says(sonde, *words):
    needs("perf")
    return "".join(sonde.spawn("perf", *words).communicate())


def commands_under(title):
    section = (DOCS / "perf.md").read_text().split(f"\n## {title}\n")[1].split("\n## ")[0]
    return set(re.findall(r"`([\w -]+)`", " ".join(re.findall(r"(?m)^\|([^|]*)", section))))


def test_tables_of_commands_are_whole(sonde):
    shared, missing = commands_under("Commands of both"), commands_under("Missing commands")
    offered = set(re.findall(r"(?m)^  (\S+) ", sonde.run("help").stdout))
    assert offered | {"version"} == shared | commands_under("sonde's own commands")

    perfs = set(perf_says(sonde, "--list-cmds").split())
    assert shared <= perfs <= shared | missing
    for command in missing:
        ran = sonde.run(*command.split())
        assert ran.returncode == 129 and f"perf's '{command}'" in ran.stderr


def option_tables():
    """For each command, every name with its letter, and whether it is said to be sonde's own."""
    tables = {}
    for section in (DOCS / "perf-options.md").read_text().split("\n## ")[1:]:
        command, *rows = section.splitlines()
        tables[command] = {
            name: (letter, row.startswith("| sonde's own"))
            for row in rows
            for letter, names in re.findall(r"`(?:-(\w) )?([^`]*)`", row)
            for name in names.split()
        }
    return tables


# For `mem record`, perf lists the options of `mem`, those of its report included.
@pytest.mark.parametrize("command", sorted(set(option_tables()) - {"mem record"}))
def test_every_option_of_perfs_is_built_or_refused_by_name(sonde, command):
    ours, words = option_tables()[command], command.split()
    listed = re.findall(r"(?<!\S)--[\w-]+", perf_says(sonde, *words, "--list-opts"))
    described = re.findall(r"(?m)^    (?:-(\w), |    )(--[\w-]+)", perf_says(sonde, *words, "-h"))
    assert set(listed) | {name for _, name in described} <= set(ours)
    for letter, name in described:
        assert not ours[name][1], f"{name} is perf's"
        assert letter in ("", ours[name][0]), f"-{letter} is perf's {name}"
