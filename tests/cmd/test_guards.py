"""The promises about files in docs/security.md. Every trap is set in the test's own folder."""

import os
import shutil
import stat
import struct

import pytest
from binaries import BASE, addresses_by_name, build_id, compile_to, file_offsets
from binaries import recording_write, tool
from recording import MARKS, record

STRANGER = 54321

# Each writes to the path that follows it.
WRITERS = {
    "record": "record -e page-faults:u -N -o {} true",
    "trace record": "trace record -N -o {} true",
    "trace": "trace -o {} true",
    "stat": "stat -e page-faults:u -o {} true",
    "page": "profile -o other.data --html {} true",
    "export": "export --format folded -o {}",
    "diff": "diff --html {} perf.data perf.data",
    "pack": "pack -o {}",
}
LINKS = [".gnu_debugaltlink", ".gnu_debugaltlink.dwo", ".zgnu_debugaltlink"]
REPLACERS = ("record", "trace record", "pack")


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guards")
    (folder / "app.c").write_text("int main(void) { return 0; }\n")
    tool("gcc", "-g", "-gsplit-dwarf", "app.c", "-o", "app", cwd=folder)
    return folder / "app"


@pytest.fixture
def shared(sonde, app, monkeypatch):
    """A folder like /tmp. Beside it are a recording, and a file that must come to no harm."""
    sonde.require_privilege()
    monkeypatch.delenv("SUDO_UID", raising=False)
    sample_in_main(sonde, app)
    (sonde.folder / "safe").mkdir()
    (sonde.folder / "safe/file").write_text("precious")
    (sonde.folder / "tmp").mkdir()
    (sonde.folder / "tmp").chmod(0o1777)
    yield sonde.folder / "tmp"
    left = {path.name: path.read_text() for path in (sonde.folder / "safe").iterdir()}
    assert left == {"file": "precious"}


def sample_in_main(sonde, path):
    offsets = file_offsets(path, [addresses_by_name(path)["main"]])
    recording_write(sonde.folder / "perf.data", path, offsets, build_id(path))


def write(sonde, writer, path, **options):
    return sonde.run(*WRITERS[writer].format(path).split(), **options)


def strangers(path, link_to=None):
    if link_to:
        path.symlink_to(link_to)
    os.lchown(path, STRANGER, STRANGER)
    return path


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("writer", sorted(WRITERS.keys() - {"stat"}))
def test_output_is_private_whatever_the_umask_and_the_file_before(sonde, shared, writer):
    out = shared / "out"
    assert write(sonde, writer, out, umask=0).returncode == 0
    assert mode_of(out) == 0o600
    if writer not in REPLACERS:
        out.chmod(0o666)
    assert write(sonde, writer, out, umask=0).returncode == 0
    assert {mode_of(path) for path in shared.iterdir()} == {0o600}


def test_page_is_given_to_whoever_ran_sudo_and_their_links_are_trusted(sonde, shared):
    (shared / "theirs").mkdir()
    strangers(shared / "link", "theirs")
    under = ["env", f"SUDO_UID={STRANGER}", f"SUDO_GID={STRANGER}"]
    for _ in "new", "again":
        assert write(sonde, "export", shared / "link/out", under=under).returncode == 0
        made = (shared / "theirs/out").stat()
        assert (made.st_uid, made.st_gid, made.st_mode & 0o777) == (STRANGER, STRANGER, 0o600)


@pytest.mark.parametrize("writer", WRITERS)
def test_output_follows_no_link_of_a_strangers(sonde, shared, writer):
    ran = write(sonde, writer, strangers(shared / "folder", "../safe") / "new")
    assert ran.returncode == 1 and f"folder is a link that belongs to user {STRANGER}" in ran.stderr
    for name, target in ("file", "../safe/file"), ("dangling", "../safe/new"):
        ran = write(sonde, writer, strangers(shared / name, target))
        assert ran.returncode == (writer not in REPLACERS), ran.stderr
    assert write(sonde, writer, strangers(shared / "device", "/dev/null")).returncode


@pytest.mark.parametrize("writer", ["record", "stat", "export"])
def test_nothing_is_written_into_a_strangers_file_or_fifo(sonde, shared, writer):
    os.mkfifo(shared / "fifo")
    assert f"belongs to user {STRANGER}" in write(sonde, writer, strangers(shared / "fifo")).stderr
    (shared / "file").touch()
    os.link(shared / "../safe/file", shared / "hard")
    with open(strangers(shared / "file")) as kept_open:
        for name in "file", "hard":
            assert write(sonde, writer, shared / name).returncode == (writer not in REPLACERS)
        assert not kept_open.read()


def test_root_trusts_no_link_in_a_strangers_own_folder_or_in_another_root(sonde, shared):
    assert write(sonde, "export", strangers(sonde.folder / "out", "safe/file")).returncode == 1
    (shared / "absolute").symlink_to(sonde.folder / "safe/file")
    ran = write(sonde, "export", f"/proc/{os.getpid()}/root{shared}/absolute")
    assert "a link among the files of another process" in ran.stderr


def test_own_links_are_followed(sonde, shared):
    (shared / "first").symlink_to(shared / "second")
    (shared / "second").symlink_to("../tmp/./out")
    assert write(sonde, "export", shared / "first").returncode == 0
    assert "main" in (shared / "out").read_text()
    assert "main" in write(sonde, "export", "/dev/stdout").stdout
    (shared / "loop").symlink_to("loop")
    assert "Too many levels" in write(sonde, "export", shared / "loop").stderr


def test_input_is_no_strangers_link_or_fifo(sonde, shared):
    ran = sonde.run("script", "-i", strangers(shared / "link", "../perf.data"))
    assert "is a link that belongs to" in ran.stderr
    os.mkfifo(shared / "fifo")
    assert "neither you nor root" in sonde.run("script", "-i", strangers(shared / "fifo")).stderr


def test_perf_map_is_never_a_link_or_a_fifo(sonde, shared):
    def names():
        ran = sonde.run("script", "--symfs", sonde.folder, "-F", "ip,sym")
        (shared / "perf-1.map").unlink()
        return ran.stdout.split()[1], "not a regular file" in ran.stderr

    recording_write(sonde.folder / "perf.data", "//anon", [0])
    (sonde.folder / "secret").write_text(f"{BASE:x} 10 secret\n")
    shutil.copy(sonde.folder / "secret", shared / "perf-1.map")
    assert names() == ("secret", False)
    strangers(shared / "perf-1.map", "../secret")
    assert names() == ("[unknown]", True)
    os.mkfifo(shared / "perf-1.map")
    assert names() == ("[unknown]", True)


def test_binary_behind_a_strangers_link_is_not_read(sonde, shared, app):
    sample_in_main(sonde, strangers(shared / "link", app.parent) / "app")
    ran = sonde.run("script", "-F", "ip,sym")
    assert "main" not in ran.stdout and "is a link that belongs to" in ran.stderr


@pytest.mark.parametrize("name", ["app", "app.c", "app.dwo", "app.debug", "shared.dwz"])
def test_fifo_in_the_place_of_a_file_blocks_nothing(sonde, app, name):
    folder = sonde.folder
    shutil.copy(app.with_suffix(".c"), folder)
    tool("gcc", "-g", *["-gsplit-dwarf"] * (name == "app.dwo"), "app.c", "-o", "app", cwd=folder)
    (folder / "link").write_bytes(b"shared.dwz\0" + bytes(range(20)))
    if name == "app.debug":
        tool("objcopy", "--only-keep-debug", "app", name, cwd=folder)
        tool("objcopy", "-g", f"--add-gnu-debuglink={name}", "app", cwd=folder)
    if name == "shared.dwz":
        tool("objcopy", "--add-section=.gnu_debugaltlink=link", "app", cwd=folder)
    sample_in_main(sonde, folder / "app")
    (folder / name).unlink(missing_ok=True)
    os.mkfifo(folder / name)
    ran = sonde.run("script", "-F", "ip,sym,srcline,srccode")
    assert ran.returncode == 0 and ("main" in ran.stdout) == (name != "app")
    assert name == "app.c" or "not a regular file" in ran.stderr
    for command in "annotate --stdio", "pack --source -o packed", "export --format html":
        assert sonde.run(*command.split()).returncode in (0, 1)
    assert sonde.run("probe", "-x", folder / "app", "-V", "main").returncode in (0, 1)


def split_copy(sonde, app):
    shutil.copy(app.with_suffix(".c"), sonde.folder)
    tool("gcc", "-g", "-gsplit-dwarf", "app.c", "-o", "app", cwd=sonde.folder)
    sample_in_main(sonde, sonde.folder / "app")
    return sonde.folder / "app.dwo"


def test_dwo_that_keeps_turning_into_a_fifo_blocks_nothing(sonde, app):
    source = """#define _GNU_SOURCE
        #include <fcntl.h>
        #include <stdio.h>
        int main(void) {
            while (!renameat2(AT_FDCWD, "app.dwo", AT_FDCWD, "fifo", RENAME_EXCHANGE));
        }"""
    split_copy(sonde, app)
    os.mkfifo(sonde.folder / "fifo")
    exchanger = sonde.spawn(compile_to(sonde.folder / "exchanger", source))
    for _ in range(25):
        assert "app.c:1" in sonde.run("script", "-F", "ip,sym,srcline").stdout
    assert exchanger.poll() is None


@pytest.mark.parametrize("link", LINKS)
def test_dwo_may_not_lead_to_another_file(sonde, app, link):
    (sonde.folder / "link").write_bytes(b"shared.dwz\0" + bytes(range(20)))
    dwo = split_copy(sonde, app)
    tool("objcopy", f"--add-section={link}=link", dwo, cwd=sonde.folder)
    ran = sonde.run("script", "-F", "ip,sym,srcline")
    assert "app.c:1" in ran.stdout and "links to yet another file" in ran.stderr


@pytest.mark.parametrize("name", ["app", "app.dwo"])
def test_older_compression_has_the_same_limit(sonde, app, name):
    path = split_copy(sonde, app).with_name(name)
    (sonde.folder / "claim").write_bytes(struct.pack(">4sQ", b"ZLIB", 1 << 40))
    tool("objcopy", "--add-section=.xdebug_types=claim", path, cwd=sonde.folder)
    path.write_bytes(path.read_bytes().replace(b".xdebug_types", b".zdebug_types"))
    ran = sonde.run("script", "-F", "ip,sym,srcline")
    assert "main" in ran.stdout and "the limit is 256 MB" in ran.stderr


def test_dwo_past_a_limit_is_left_out(sonde, app):
    dwo = split_copy(sonde, app)
    (sonde.folder / "zeroes").write_bytes(bytes(54321))
    tool("objcopy", "--add-section=.debug_macro.dwo=zeroes", dwo, cwd=sonde.folder)
    tool("objcopy", "--compress-debug-sections=zlib", dwo)
    claimed, huge = (struct.pack("2IQ", 1, 0, size) for size in (54321, 1 << 40))
    dwo.write_bytes(dwo.read_bytes().replace(claimed, huge))
    assert "the limit is 256 MB" in sonde.run("script", "-F", "ip,sym,srcline").stderr
    os.truncate(dwo, 5 << 30)
    ran = sonde.run("script", "-F", "ip,sym,srcline")
    assert "app.c:1" in ran.stdout and "over the limit of 4 GB" in ran.stderr


@pytest.mark.parametrize("link", LINKS)
def test_module_may_not_lead_to_another_file(sonde, app, link):
    (sonde.folder / "link").write_bytes(b"shared.dwz\0" + bytes(range(20)))
    os.mkfifo(sonde.folder / "shared.dwz")
    tool("gcc", "-g", "-c", app.with_suffix(".c"), "-o", "app.ko", cwd=sonde.folder)
    tool("objcopy", f"--add-section={link}=link", "app.ko", cwd=sonde.folder)
    ran = sonde.run("probe", "-m", "./app.ko", "-V", "main")
    assert ran.returncode == 1 and "links to yet another file" in ran.stderr


def test_function_with_a_links_name_is_no_link(sonde):
    source = "int debug_supported(int level) { return level; }"
    compile_to(sonde.folder / "app.ko", source, "-g", "-c", "-ffunction-sections")
    assert "level" in sonde.run("probe", "-m", "./app.ko", "-V", "debug_supported").stdout


def test_name_of_a_mapping_cannot_climb_out_of_the_cache(sonde, busy):
    source = """#define _GNU_SOURCE
        #include <fcntl.h>
        #include <sys/mman.h>
        #include <sys/sendfile.h>
        #include <unistd.h>
        int main(int count, char **words) {
            int copy = memfd_create("/../../climbed", 0);
            sendfile(copy, open(words[1], O_RDONLY), 0, 1 << 30);
            return fexecve(copy, words + 1, environ);
        }"""
    runner = compile_to(sonde.folder / "runner", source)
    process = sonde.spawn(runner, busy, "cued")
    process.hear()
    ask = f"echo 1 1 >/proc/{process.pid}/fd/0; head -1 /proc/{process.pid}/fd/1"
    record(sonde, *MARKS, "-p", process.pid, "--", "sh", "-c", ask, umask=0)
    (copy,) = sonde.folder.glob("**/climbed*/*/elf")
    assert copy.resolve().is_relative_to(sonde.folder / ".debug")
    assert copy.read_bytes() == busy.read_bytes()
    made = [sonde.folder / ".debug", *(sonde.folder / ".debug").rglob("*")]
    assert {mode_of(path) for path in made} == {0o600, 0o700}


def test_cache_follows_no_link_of_a_strangers(sonde, shared, app):
    under = ["env", f"PERF_BUILDID_DIR={strangers(shared / 'cache', '../safe')}"]
    ran = sonde.run("buildid-cache", "-a", app, under=under)
    assert ran.returncode == 1 and "is a link that belongs to" in ran.stderr
