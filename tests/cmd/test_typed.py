"""Lists and files as people type or save them give the clean result, or name the cause."""

import pytest
from binaries import BASE, recording_write
from recording import record

MAP = f"{BASE:x} 10 first one\n{BASE + 32:x} 1a café\n{BASE + 64:x} 10 last\n"
NAMES = ["first one", "café", "last"]
KALLSYMS = """ffffffff81000000 T _text
ffffffff81000008 T first
ffffffff810000a0 T last
ffffffffc0000000 t inner\t[module]
"""
SAVINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "no last newline": lambda text: text[:-1],
    "blanks at the ends": lambda text: text.replace("\n", " \t\n"),
    "blank lines": lambda text: text.replace("\n", "\n \n"),
}


def names(sonde, *arguments, **options):
    ran = sonde.run("script", "-F", "ip,sym", *arguments, **options)
    assert (ran.returncode, ran.stderr) == (0, "")
    return [line.split(None, 1)[1] for line in ran.stdout.splitlines()]


@pytest.fixture
def mapped(sonde):
    recording_write(sonde.folder / "perf.data", "//anon", [0, 32, 64])
    (sonde.folder / "tmp").mkdir()
    (sonde.folder / "tmp/perf-1.map").write_text(MAP)
    return "--symfs", sonde.folder


def test_perf_map(sonde, mapped):
    forms = [MAP.replace(f"{BASE:x} 10", f"0x{BASE:X}\t0X10"), MAP.replace("1a", "1A")]
    by_cr = MAP.replace("\n", "\r")
    forms += [
        by_cr,
        by_cr[:-1],
        by_cr + "\n",
        MAP.replace("\n", "\r \r"),
        MAP.replace("\n", "\r", 1),
    ]
    for text in forms + [save(MAP) for save in SAVINGS.values()]:
        (sonde.folder / "tmp/perf-1.map").write_bytes(text.encode())
        assert names(sonde, *mapped) == NAMES, text


def test_copy_of_kallsyms(sonde):
    recording_write(sonde.folder / "perf.data", "[kernel.kallsyms]_text", [8, 0xA0])
    own = KALLSYMS[: KALLSYMS.index("ffffffffc")]
    forms = [KALLSYMS.expandtabs(), own.replace("ffffffff", "0xFFFFFFFF").replace("a0", "A0")]
    forms += [form.replace("\n", "\r") for form in (own, KALLSYMS)]
    for text in forms + [save(KALLSYMS) for save in SAVINGS.values()]:
        (sonde.folder / "copy").write_bytes(text.encode())
        assert names(sonde, "--kallsyms", "copy") == ["first", "last"], text


@pytest.mark.parametrize("lost", ["\n", "st\n", "last\n", " T last\n", "a0 T last\n"])
def test_copy_of_kallsyms_that_may_be_cut_short(sonde, lost):
    recording_write(sonde.folder / "perf.data", "[kernel.kallsyms]_text", [8, 0xA0])
    (sonde.folder / "copy").write_text(KALLSYMS[: KALLSYMS.index(lost + "ffffffffc")])
    ran = sonde.run("script", "-F", "ip,sym", "--kallsyms", "copy")
    assert ran.stdout.split()[1::2] == ["first", "[unknown]"]
    assert "the last line of copy has no newline" in ran.stderr


def test_file_of_names(sonde, mapped):
    listed = "first one\ncafé\n"
    for save in SAVINGS.values():
        (sonde.folder / "list").write_bytes(save(listed).encode())
        assert names(sonde, *mapped, "-S", "file://list") == NAMES[:2]
    piped = sonde.spawn("printf", listed).stdout
    assert names(sonde, *mapped, "-S", "file:///dev/stdin", stdin=piped) == NAMES[:2]
    for content, cause in (listed.encode("utf-16"), "UTF-16"), (b"\r\n", "empty"):
        (sonde.folder / "list").write_bytes(content)
        assert cause in sonde.run("script", "-S", "file://list").stderr


def test_lists_mean_what_their_clean_forms_do(sonde):
    record(sonde, "-N", "-e", "page-faults:u", "-c1", "--sample-cpu", "true")
    for option, clean, *typed in [
        ("script -C", "0-8191", " 0, 1-8191,\r\n"),
        ("script -F", "comm,ip", "comm, ip,\r", "comm ip"),
        ("script --time", "0%-50%", "0% - 50%\r\n", "50%/1 "),
        ("script --time", "0,", "0.0 ,\r", "0:,1\t1,"),
        ("report -s", "comm,dso", "comm, dso,\r"),
        ("report --percent-limit", "5", " 5 %\r", "5.0%"),
    ]:
        expected = sonde.run(*option.split(), clean).stdout
        assert expected and all(sonde.run(*option.split(), t).stdout == expected for t in typed)


@pytest.mark.parametrize(
    "option, value, cause",
    [
        ("record -j", "any_call, u,\r", None),
        ("record -j", " ", "the list is empty"),
        ("record -D", "10 - 20, 30-40,\r", None),
        ("record -D", "-1\r", None),
        ("record -m", " 1.5 MiB\r", None),
        ("record --switch-output=", "signal, 10 s\r", None),
        ("record --switch-output=", "1.2.3s", "'1.2.3s' is not signal, a size"),
        ("record --max-size", "1,5G", "'1,5G' is not a size"),
        ("record --user-regs=", " sp,\r", None),
        ("record -C", "0\u20131", "'0\u20131' is not a whole number"),
        ("record -F", "1,000", "'1,000' is not a whole number"),
        ("stat -p", "12 34,\r\n56", None),
        ("trace --duration", "1,5", "'1,5' is not a time"),
        ("report --itrace=", "i100us, g\r", None),
        ("report --itrace=", "i1.5ms", "a period is a whole number"),
        ("report --time", "1,5,2,5", "is not a range of seconds"),
        ("report --percent-limit", "0x10", "is not a percentage"),
    ],
)
def test_value_is_taken_or_its_fault_is_named(sonde, option, value, cause):
    command, name = option.split()
    ran = sonde.run(command, *([name + value] if name.endswith("=") else [name, value]), "-h")
    assert ran.returncode == (129 if cause else 0) and (cause or "") in ran.stderr
