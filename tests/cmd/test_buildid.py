"""`sonde buildid-list` and `sonde buildid-cache`, against perf and readelf."""

import re
import shutil

import pytest
from test_files import ours, perf, refusal


@pytest.fixture
def app(sonde, stacks):
    return shutil.copy(stacks, sonde.folder.resolve() / "app")


def build_id(sonde, path):
    return re.search(r"Build ID: (\w+)", sonde.spawn("readelf", "-n", path).communicate()[0])[1]


def record(sonde, app, *options):
    perf(
        sonde,
        "record",
        "-N",
        "-o",
        "perf.data",
        "--no-bpf-event",
        "-e",
        "cpu-clock:u",
        *options,
        app,
        "callers",
    )


def cache(sonde, *arguments):
    return ours(sonde, "buildid-cache", *arguments)


def cached(sonde, tool=ours):
    return sorted(tool(sonde, "buildid-cache", "-l").splitlines())


@pytest.mark.parametrize("options", [[], ["--buildid-all"], ["--buildid-mmap"]])
def test_the_list_is_perfs(sonde, app, options):
    record(sonde, app, *options)
    for way in [[], ["-H"]]:
        printed = ours(sonde, "buildid-list", *way).splitlines()
        assert f"{build_id(sonde, app)} {app}" in printed
        assert sorted(printed) == sorted(perf(sonde, "buildid-list", *way).splitlines())


@pytest.mark.perf_6_1
def test_an_unknown_id_is_left_blank(sonde, app):
    record(sonde, app, "-B")
    assert f"{'':40} {app}" in ours(sonde, "buildid-list").splitlines()


def test_the_id_of_a_file_and_of_the_kernel(sonde, app):
    assert ours(sonde, "buildid-list", "-i", app) == build_id(sonde, app) + "\n"
    assert ours(sonde, "buildid-list", "-k") == perf(sonde, "buildid-list", "-k")
    sonde.spawn("objcopy", "-R", ".note.gnu.build-id", app).wait()
    assert "has no build-id" in refusal(sonde, "buildid-list", "-i", app).stderr


@pytest.mark.parametrize("adder, remover", [(ours, perf), (perf, ours)])
def test_the_cache_is_shared_with_perf(sonde, app, adder, remover):
    adder(sonde, "buildid-cache", "-a", "app")
    assert cached(sonde) == cached(sonde, perf) == [f"{build_id(sonde, app)} {app}"]
    remover(sonde, "buildid-cache", "-r", "app")
    assert cached(sonde) == [] and not list(sonde.folder.glob(".debug/**/elf"))


def test_a_cached_binary_keeps_its_names(sonde, app):
    record(sonde, app)
    assert str(app) in cache(sonde, "-M", "perf.data")
    cache(sonde, "-a", app)
    assert str(app) not in cache(sonde, "-M", "perf.data")
    app.unlink()
    assert " spin" in ours(sonde, "script")


def test_purging_takes_every_build_of_a_path(sonde, app, scenes):
    cache(sonde, "-a", f"app, {sonde.program}")
    shutil.copy(scenes, app)
    assert "--purge" in refusal(sonde, "buildid-cache", "-r", app).stderr
    cache(sonde, "-a", app)
    assert len(cached(sonde)) == 3

    app.unlink()
    assert sonde.run("buildid-cache", "-v", "-p", "app").stderr.count("removed") == 2
    assert cached(sonde) == [f"{build_id(sonde, sonde.program)} {sonde.program}"]
    assert "no build of app" in refusal(sonde, "buildid-cache", "-p", "app").stderr
    cache(sonde, "-P")
    assert cached(sonde) == []


def test_only_updating_replaces_a_copy(sonde, app, stacks):
    sonde.spawn("strip", app).wait()
    cache(sonde, "-a", app)
    shutil.copy(stacks, app)
    for option, is_replaced in [("-a", False), ("-u", True)]:
        cache(sonde, option, app)
        [copy] = sonde.folder.glob(".debug/.build-id/*/*/elf")
        assert (copy.read_bytes() == app.read_bytes()) == is_replaced


def test_one_bad_file_stops_no_other(sonde, app):
    (sonde.folder / "text").write_text("words")
    said = refusal(sonde, "buildid-cache", "-a", "missing,text", "-a", "/dev/zero,app").stderr
    assert all(name in said for name in ["missing", "text", "/dev/zero"])
    assert len(cached(sonde)) == 1
    for mistake in [[], ["-a", ","], ["-a", "app", "text"]]:
        assert sonde.run("buildid-cache", *mistake).returncode == 129


def test_a_link_out_of_the_cache_is_not_followed(sonde):
    victim = sonde.folder / "outside/abcd/elf"
    victim.parent.mkdir(parents=True)
    victim.touch()
    (sonde.folder / ".debug/.build-id/ab").mkdir(parents=True)
    (sonde.folder / ".debug/.build-id/ab/cd").symlink_to("../../../outside/abcd")
    cache(sonde, "-P")
    assert victim.exists()
