"""sonde probe, against perf probe and against a program that prints what it is given."""

import os
import re
import shutil
import uuid
from pathlib import Path

import pytest
from binaries import addresses_by_name, file_offsets, tool
from harness import NOBODY, needs

SOURCE = Path(__file__).parents[1] / "workloads/markers.c"
TRACEFS = Path("/sys/kernel/tracing")
SERVE = "serve order->id name=who:string change"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    if not os.path.exists("/usr/include/sys/sdt.h") and not list(
        Path("/usr/include").glob("*/sys/sdt.h")
    ):
        pytest.skip("sys/sdt.h is not installed")
    path = tmp_path_factory.mktemp("probe") / "shop"
    tool("gcc", "-O2", "-g", SOURCE, "-o", path)
    return path


@pytest.fixture
def shop(built, tmp_path):
    """A uprobe is in a file, so each test has its own."""
    return Path(shutil.copy(built, tmp_path))


def defined(group):
    """The kernel's own lines."""
    lists = [TRACEFS / name for name in ("kprobe_events", "uprobe_events")]
    lines = [line for path in lists if path.exists() for line in path.read_text().splitlines()]
    return [line for line in lines if f":{group}/" in line]


def names(group):
    return [re.search(r"/(\w+)", line)[1] for line in defined(group)]


@pytest.fixture
def group(sonde):
    sonde.require_privilege()
    name = f"t{uuid.uuid4().hex[:8]}"
    yield name
    events = os.open(TRACEFS / "dynamic_events", os.O_WRONLY | os.O_APPEND)
    for event in set(names(name)):
        os.write(events, f"-:{name}/{event}".encode())
    os.close(events)


def probe(sonde, *arguments, status=0, **options):
    ran = sonde.run("probe", *arguments, **options)
    assert ran.returncode == status, ran.stderr
    return ran


def perf(sonde, *arguments):
    needs("perf")
    return tool("perf", "--buildid-dir", sonde.folder / "cache", *arguments, cwd=sonde.folder)


def listings(sonde, group):
    """Ours and perf's, without the folder of the source, which perf cuts short."""
    both = probe(sonde, "-l", f"{group}:*").stdout, perf(sonde, "probe", "-l", f"{group}:*")
    return [sorted(re.sub(r"@\S*/", "@", text).splitlines()) for text in both]


def fields(script):
    return re.findall(r"\([0-9a-f]+(?: <- [0-9a-f]+)?\) (.*)", script)


def record(sonde, event, *command):
    """What the command printed, and the fields of each hit."""
    ran = sonde.run("record", "-q", "-N", "-e", event, "--", *command)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout, fields(sonde.run("script", "-F", "trace").stdout)


def printed(output, word):
    return re.findall(rf"^{word} (.*)", output, re.MULTILINE)


def test_perf_lists_records_and_removes_our_probes(sonde, shop, group):
    ran = probe(sonde, "-x", shop, f"{group}:in={SERVE}")
    assert ran.stderr.splitlines()[:2] == [
        "Added new event:",
        f"  {group + ':in':20} (on serve in {shop} with id=order->id name=who change)",
    ]
    ours, perfs = listings(sonde, group)
    assert ours == perfs != []
    output = perf(
        sonde, "record", "-qN", "-o", "perf.data", "--no-bpf-event", "-e", f"{group}:in", shop
    )
    assert fields(sonde.run("script", "-F", "trace").stdout) == printed(output, "serve") != []
    perf(sonde, "probe", "-d", f"{group}:in")
    assert not defined(group)


def test_we_list_record_and_remove_the_probes_of_perf(sonde, shop, group):
    points = {"in": SERVE, "out": "serve%return $retval", "line": "serve:4"}
    perf(sonde, "probe", "-x", shop, *(f"--add={group}:{n}={p}" for n, p in points.items()))
    ours, perfs = listings(sonde, group)
    assert ours == perfs != []
    output, hits = record(sonde, f"{group}:in", shop)
    assert hits == printed(output, "serve") != []
    assert probe(sonde, "-d", f"{group}:* & !line").stderr.splitlines() == [
        f"Removed event: {group}:in",
        f"Removed event: {group}:out__return",
    ]
    assert names(group) == ["line"]


def test_definitions_and_variables_are_perfs(sonde, shop):
    typed = "serve who:string order->id:x32 change:x"
    for question in (("-D", SERVE), ("-D", typed), ("-V", "serve", "--filter", "!tip")):
        assert probe(sonde, "-x", shop, *question).stdout == perf(
            sonde, "probe", "-x", shop, *question
        )
    told = probe(sonde, "-x", shop, "-v", "-V", "serve").stdout
    assert re.search(r"\tdouble\ttip\t\(.*floating-point", told)


def test_lines_are_the_sources_and_those_numbered_can_be_probed(sonde, shop):
    source = SOURCE.read_text().splitlines()
    start = next(i for i, line in enumerate(source) if " serve(" in line)
    heading, *lines = probe(sonde, "-x", shop, "-L", "serve:2-6").stdout.splitlines()
    assert heading == f"<serve@{SOURCE}:2>"
    assert [line[9:] for line in lines] == source[start + 2 : start + 7]
    assert [line[:9] for line in lines] == [f"{n:7}  " for n in range(2, 7)]
    probe(sonde, "-x", shop, *(f"--definition=serve:{n}" for n in range(2, 7)))


def test_a_source_that_has_changed_or_gone_is_said(sonde):
    source = sonde.folder / "a.c"
    source.write_text("int main(void)\n{ /* \033[2J */\n\treturn 0;\n}\n")
    tool("gcc", "-g", source, "-o", sonde.folder / "a")
    os.utime(sonde.folder / "a", (1, 1))
    ran = probe(sonde, "-x", "a", "-L", "main")
    assert "is newer than the binary" in ran.stderr
    assert "[2J" in ran.stdout and "\033" not in ran.stdout
    source.write_text("\n")
    assert "is shorter" in probe(sonde, "-x", "a", "-L", "main").stderr
    source.unlink()
    assert f"the source {source}" in probe(sonde, "-x", "a", "-L", "main", status=1).stderr


def test_functions_and_markers_are_listed(sonde, shop):
    functions = re.findall(r" [tT] ([^_]\S*)", tool("nm", shop))
    assert probe(sonde, "-x", shop, "-F").stdout.split() == sorted(functions)
    assert probe(sonde, "-x", shop, "-F", "--filter", "s* | ma?n").stdout == "main\nserve\n"
    assert probe(sonde, "-x", shop, "-F", "%*").stdout == "%shop:close\n%shop:sale\n"


def test_a_name_that_is_taken_needs_force(sonde, shop, group):
    probe(sonde, "-q", shop, f"{group}:a=serve", "change")
    assert "is taken" in probe(sonde, "-x", shop, f"{group}:a=main", status=1).stderr
    assert names(group) == ["a"]
    both = ["-a", f"{group}:a=main", "-a", f"{group}:a=serve"]
    assert probe(sonde, "-q", "-f", *both, "-x", shop).stderr == ""
    assert names(group) == ["a", "a_1", "a_2"]
    probe(sonde, "-d", f"{group}:a*", "-x", shop, "-a", f"{group}:a=main")
    (offset,) = file_offsets(shop, [addresses_by_name(shop)["main"]])
    assert defined(group) == [f"p:{group}/a {shop}:{offset:#018x}"]


@pytest.mark.parametrize(
    "bad, reason",
    [("absent", "no function 'absent'"), ("main %no", "register name, in 'arg1=%no'")],
)
def test_all_are_added_or_none(sonde, shop, group, bad, reason):
    orders = ["-a", f"{group}:a=serve", "-a", f"{group}:b={bad}"]
    assert reason in probe(sonde, "-x", shop, *orders, status=1).stderr
    assert not defined(group)


def test_a_dry_run_changes_nothing_and_tells_what_is_left_out(sonde, shop, group):
    told = probe(sonde, "-n", "-v", "-x", shop, f"{group}:a=serve tip change").stderr
    assert re.search(f"{group}:a goes without 'tip': .*floating-point", told)
    assert re.search(f"uprobe_events: p:{group}/a .* change=", told)
    assert "Would add" in told and not defined(group)
    probe(sonde, "-x", shop, f"{group}:a=serve")
    assert probe(sonde, "-n", "-d", f"{group}:a").stderr == f"Would remove event: {group}:a\n"
    missed = probe(sonde, "-d", f"{group}:a", "-d", f"{group}:b", status=1).stderr
    assert f"no probe matches '{group}:b'" in missed
    assert names(group) == ["a"]


def test_a_probe_in_use_stays_and_the_others_go(sonde, shop, group):
    probe(sonde, "-x", shop, "-a", f"{group}:a=serve", "-a", f"{group}:b=main")
    ran = sonde.run("stat", "-e", f"{group}:a", "--", sonde.program, "probe", "-d", f"{group}:*")
    assert f"cannot remove {group}:a: it is in use" in ran.stderr
    assert names(group) == ["a"]


def test_a_marker_has_its_operands_and_its_semaphore(sonde, shop, group):
    assert not printed(tool(shop), "sale")
    probe(sonde, "-x", shop, f"{group}:sale=%shop:sale arg1 name=arg2:string arg3 arg4")
    output, hits = record(sonde, f"{group}:sale", shop)
    assert hits == printed(output, "sale") and len(hits) == 3


def test_a_marker_is_where_its_note_says_even_after_strip(sonde, shop):
    note = re.search(r"close\s+Location: (\w+),.*Semaphore: (\w+)", tool("readelf", "-n", shop))
    place, semaphore = file_offsets(shop, [int(number, 16) for number in note.groups()])
    tool("strip", shop)
    for spelling in ("%shop:close", "sdt_shop:close", "%cl*"):
        line = probe(sonde, "-x", shop, "-D", spelling).stdout
        assert line == f"p:sdt_shop/close {shop}:{place:#x}({semaphore:#x})\n"
    assert "%shop:sale?" in probe(sonde, "-x", shop, "-D", "%sael", status=1).stderr


def test_an_operand_that_a_marker_lacks_is_a_mistake(sonde, shop):
    assert "this one has 4" in probe(sonde, "-x", shop, "-D", "%shop:sale arg9", status=1).stderr


def test_a_markers_name_cannot_change_its_definition(sonde, shop):
    shop.write_bytes(shop.read_bytes().replace(b"shop\0close\0", b"s/ p\0c #\ne\0"))
    assert probe(sonde, "-x", shop, "-D", "%c*").stdout.startswith(f"p:sdt_s__p/c___e {shop}:")


@pytest.mark.parametrize(
    "arguments, reason",
    [
        ("", "nothing to do"),
        ("-l -F", "cannot be used with -l"),
        ("-V main more", "'more' is not an option"),
        ("-x a -l", "no probe follows"),
        ("--externs -l", "goes with -V"),
        ("-l (a", "expected ')'"),
        ("--cache -l", "--cache"),
    ],
)
def test_mistakes_in_the_options(sonde, arguments, reason):
    assert reason in probe(sonde, *arguments.split(), status=129).stderr


@pytest.mark.parametrize("path", ["{}", ":{}", "/none::{}:"])
def test_a_program_is_found_past_empty_entries_of_the_path(sonde, built, path):
    environment = os.environ | {"PATH": path.format(built.parent)}
    assert f" {built}:0x" in probe(sonde, "-x", built.name, "-D", "main", env=environment).stdout


def test_without_privilege_the_remedy_is_named(sonde):
    (program,) = sonde.publish("busy")
    assert "root" in probe(sonde, "-x", program, "main", under=NOBODY, status=1).stderr


@pytest.mark.x86
def test_kernel_parameters_follow_the_public_abi(sonde):
    """di is the fifteenth word of ptrace's registers. -D needs no kprobes."""
    sonde.require_privilege()
    orders = [
        "-D",
        "__x64_sys_openat regs->di",
        "-D",
        "vfs_read $params",
        "-D",
        "vfs_read%return $retval",
    ]
    assert probe(sonde, *orders).stdout.splitlines() == [
        "p:probe/__x64_sys_openat __x64_sys_openat+0 di=+112($arg1):x64",
        "p:probe/vfs_read vfs_read+0 file=$arg1:x64 buf=$arg2:x64 count=$arg3:x64 pos=$arg4:x64",
        "r:probe/vfs_read__return vfs_read+0 arg1=$retval:s64",
    ]
    assert "\t\tstruct file*\tfile\n" in probe(sonde, "-V", "vfs_read").stdout


@pytest.mark.parametrize(
    "arguments, reason",
    [
        (["-D", "vfs_raed"], "the nearest is vfs_read"),
        (["-D", "vfs_read file->f_mod"], "did you mean 'f_mode'"),
        (["-D", "vfs_read cuont"], "has no parameter 'cuont'"),
        (["-D", "list_add_tail"], "inlined"),
        (["-D", "start_kernel"], "has been freed"),
        pytest.param(["-D", "do_syscall_64"], "is blacklisted", marks=pytest.mark.x86),
        (["-D", "vfs_read+1000000"], "past the function's end"),
        (["-m", "no-such", "-D", "open"], "no_such is not loaded"),
    ],
)
def test_a_kernel_function_that_cannot_be_probed(sonde, arguments, reason):
    sonde.require_privilege()
    assert reason in probe(sonde, *arguments, status=1).stderr


@pytest.mark.x86
@pytest.mark.whole_system
def test_kprobes(sonde, group):
    orders = [
        f"{group}:open=do_sys_openat2 dfd filename:string how->mode",
        f"{group}:module=v9fs_file_open file->f_path.dentry->d_name.name:string",
    ]
    added = probe(sonde, *(f"--add={order}" for order in orders)).stderr
    assert "(on v9fs_file_open in 9p with name=" in added
    _, hits = record(sonde, f"{group}:*", "sh", "-c", "true 2>&- >/missing/file; :")
    assert 'dfd=-100 filename_string="/missing/file" mode=0x1b6' in hits
    assert 'name="libc.so.6"' in hits

    text = tool("grep", "-m2", "-E", " (_text|vfs_read)$", "/proc/kallsyms")
    start, function = (int(line.split()[0], 16) for line in text.splitlines())
    with open(os.open(TRACEFS / "kprobe_events", os.O_WRONLY | os.O_APPEND), "w") as events:
        events.write(f"p:{group}/as_perf _text+{function - start}")
    assert "(on vfs_read)" in probe(sonde, "-l", "as_perf").stdout
    probe(sonde, "-d", f"{group}:*")
    assert not defined(group)
