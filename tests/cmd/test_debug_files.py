"""Names and lines for a stripped binary, from each kind of file that can hold them."""

import lzma
import os
import shutil
import socket
from dataclasses import dataclass
from pathlib import Path

import pytest
from binaries import addresses_by_name, build_id, compile_to, file_offsets, recording_write, tool

SOURCE = """#line 1 "app.c"
struct shared { volatile long first, second; struct shared *next; const char *a_long_name; } shared;
static inline __attribute__((always_inline)) long inner(struct shared *s) { return s->first; }
static __attribute__((noinline)) long NAME(struct shared *s) { return inner(s) + 1; }
int main(int count) { return NAME(&shared + count); }
"""
OPTIONS = ["-g", "-fcf-protection=none"]  # so that the first instruction is an inlined one
NAMED, UNKNOWN = "private app.c:2", "[unknown]"


def by_build_id(identity):
    return f"usr/lib/debug/.build-id/{identity[:2]}/{identity[2:]}.debug"


@dataclass
class Build:
    """A stripped /usr/bin/app under `root`, and its debug file, which is in no usual place yet."""

    root: Path
    program: Path
    debug: Path
    identity: str
    offset: int

    @property
    def usual_place(self):
        return self.root / by_build_id(self.identity)

    def link(self):
        tool("objcopy", f"--add-gnu-debuglink={self.debug}", self.program)


def build(folder, *options, name="private"):
    root = folder / name
    program = compile_to(root / "usr/bin/app", SOURCE, *OPTIONS, f"-DNAME={name}", *options)
    identity = "" if "-Wl,--build-id=none" in options else build_id(program)
    [offset] = file_offsets(program, [addresses_by_name(program)[name]])
    tool("objcopy", "--only-keep-debug", program, root / "app.debug")
    tool("strip", program)
    return Build(root, program, root / "app.debug", identity, offset)


def move(file, to):
    to.parent.mkdir(parents=True, exist_ok=True)
    return file.replace(to)


def ask(sonde, app, fields="ip,sym,srcline"):
    """What is printed after the address, and what is said on standard error."""
    recording_write(sonde.folder / "perf.data", "/usr/bin/app", [app.offset], app.identity[:40])
    ran = sonde.run("script", "--symfs", app.root, "-F", fields)
    assert ran.returncode == 0, ran.stderr
    return " ".join(ran.stdout.split()[1:]), ran.stderr


@pytest.fixture
def app(tmp_path):
    return build(tmp_path)


@pytest.mark.parametrize("style", ["sha1", "md5", "0x" + "5a" * 32])
def test_by_build_id(sonde, style):
    app = build(sonde.folder, f"-Wl,--build-id={style}")
    assert ask(sonde, app, "ip,sym") == (UNKNOWN, "")
    move(app.debug, app.usual_place)
    assert ask(sonde, app) == (NAMED, "")


@pytest.mark.parametrize("style", ["sha1", "none"])
def test_by_debuglink(sonde, style):
    app = build(sonde.folder, f"-Wl,--build-id={style}")
    app.link()
    for folder in ["usr/bin", "usr/bin/.debug", "usr/lib/debug/usr/bin", "usr/lib/debug/bin"]:
        app.debug = move(app.debug, app.root / folder / "app.debug")
        assert ask(sonde, app) == (NAMED, "")


def test_from_perfs_cache(sonde, app):
    move(app.debug, sonde.folder / f".debug/.build-id/{app.identity[:2]}/{app.identity[2:]}/debug")
    assert ask(sonde, app) == (NAMED, "")


def test_symtab_without_locals_is_not_the_last_word(sonde, app):
    compile_to(app.program, SOURCE, *OPTIONS, "-DNAME=private")
    tool("strip", "--discard-all", app.program)
    move(app.debug, app.usual_place)
    assert ask(sonde, app) == (NAMED, "")


@pytest.mark.parametrize("style", ["sha1", "none"])
def test_another_builds_file_is_refused(sonde, style):
    app = build(sonde.folder, f"-Wl,--build-id={style}")
    other = build(sonde.folder, f"-Wl,--build-id={style}", name="stranger")
    app.link()
    wrong = move(other.debug, app.root / "usr/bin/app.debug")
    printed, said = ask(sonde, app)
    assert printed.startswith(UNKNOWN) and "app.c" not in printed
    assert f"{wrong} is the debug file of another build" in said

    move(app.debug, app.root / "usr/bin/.debug/app.debug")
    assert ask(sonde, app) == (NAMED, "")


@pytest.mark.parametrize(
    "make, message",
    [
        (lambda path, _: os.mkfifo(path), "not a regular file"),
        (lambda path, _: path.write_text("text"), "is not an ELF file"),
        (lambda path, whole: path.write_bytes(whole[:2000]), "is cut short"),
    ],
)
def test_unusable_file_is_explained(sonde, app, make, message):
    app.link()
    make(app.root / "usr/bin/app.debug", app.debug.read_bytes())
    printed, said = ask(sonde, app, "ip,sym")
    assert printed == UNKNOWN and message in said


@pytest.mark.parametrize("method", ["zlib", "zlib-gnu", "zstd"])
def test_compressed_sections(sonde, app, method):
    plain = app.debug.read_bytes()
    tool("objcopy", f"--compress-debug-sections={method}", app.debug)
    assert len(app.debug.read_bytes()) < len(plain)
    move(app.debug, app.usual_place)
    assert ask(sonde, app) == (NAMED, "")


def test_damaged_compression_is_explained(sonde, app):
    tool("objcopy", "--compress-debug-sections=zstd", app.debug)
    app.debug.write_bytes(app.debug.read_bytes().replace(b"\x28\xb5\x2f\xfd", b"????"))
    move(app.debug, app.usual_place)
    printed, said = ask(sonde, app)
    assert printed.startswith("private ") and "cannot inflate the .debug_" in said


def test_minidebuginfo(sonde, app):
    tool("objcopy", "--strip-all", "--keep-symbol=private", app.debug)
    packed = lzma.compress(app.debug.read_bytes())
    for contents, name, message in [(packed, "private", ""), (packed[:-40], UNKNOWN, "is damaged")]:
        app.debug.write_bytes(contents)
        tool("objcopy", "--remove-section=.gnu_debugdata", app.program)
        tool("objcopy", f"--add-section=.gnu_debugdata={app.debug}", app.program)
        printed, said = ask(sonde, app, "ip,sym")
        assert printed == name and message in said


def share(app, link, *options):
    """Moves most of the debug file's DWARF, with the name of `inner`, into a dwz file."""
    twin, shared = shutil.copy(app.debug, app.root / "twin"), app.root / "shared"
    tool("dwz", *options, "-m", shared, "-M", link, app.debug, twin)
    assert b"inner" not in app.debug.read_bytes()
    real = move(app.debug, app.root / "usr/lib/debug/usr/bin/app-1.debug")
    app.usual_place.parent.mkdir(parents=True)
    app.usual_place.symlink_to(real)
    return shared


def inlined(sonde, app):
    recording_write(sonde.folder / "perf.data", "/usr/bin/app", [app.offset], stacks=True)
    ran = sonde.run("script", "--symfs", app.root, "--inline", "-F", "ip,sym")
    return ran.stdout, ran.stderr


@pytest.mark.parametrize("link", ["/usr/lib/debug/.dwz/app", "../../.dwz/app", "/missing/app"])
def test_dwz(sonde, app, link):
    shared = share(app, link)
    printed, said = inlined(sonde, app)
    assert "inner" not in printed and f"{link}, which is missing" in said

    place = "usr/lib/debug/.dwz/app"
    if "missing" in link:
        place = by_build_id(build_id(shared))
    move(shared, app.root / place)
    printed, said = inlined(sonde, app)
    assert "inner" in printed and not said


def test_dwarf_5_supplement_is_refused(sonde, app):
    share(app, app.root / "shared", "--dwarf-5")
    printed, said = inlined(sonde, app)
    assert printed.split()[1:] == ["private"] and "run dwz without --dwarf-5" in said


def test_another_builds_dwz_file_is_refused(sonde, app):
    place = sonde.folder / "common"
    share(app, place)
    share(build(sonde.folder, name="stranger"), place).replace(place)
    printed, said = inlined(sonde, app)
    assert "inner" not in printed and f"{place} is the debug file of another build" in said


@pytest.fixture
def served(app, tmp_path, monkeypatch):
    """Where a server, which is only a folder, keeps this build's files."""
    monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(tmp_path / "fetched"))
    monkeypatch.setenv("DEBUGINFOD_URLS", (tmp_path / "server").as_uri())
    return tmp_path / "server/buildid" / app.identity


def test_debuginfod_gives_the_debug_file_and_the_binary(sonde, app, served):
    move(app.debug, served / "debuginfo")
    assert ask(sonde, app) == (NAMED, "")
    move(app.program, served / "executable")
    assert ask(sonde, app) == (NAMED, "")


def test_debuginfod_may_have_nothing(sonde, app, served):
    assert ask(sonde, app, "ip,sym") == (UNKNOWN, "")


def test_debuginfod_is_not_trusted(sonde, app, served):
    move(build(sonde.folder, name="stranger").debug, served / "debuginfo")
    printed, said = ask(sonde, app, "ip,sym")
    assert printed == UNKNOWN and "is the debug file of another build" in said


def test_debuginfod_that_is_down_is_reported(sonde, app, served, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        monkeypatch.setenv("DEBUGINFOD_URLS", url)
        monkeypatch.setenv("no_proxy", "*")
        printed, said = ask(sonde, app, "ip,sym")
    assert printed == UNKNOWN and f"cannot fetch from {url}: Connection refused" in said
