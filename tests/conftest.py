"""Options, fixtures and the rules for skipping."""

import os
import platform
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness", "page", "recording", "screen")

from harness import PATIENCE, Sonde, needs  # noqa: E402

NO_CORPUS = "the public recordings are not in ../shared/corpus"


def pytest_addoption(parser):
    parser.addoption("--build", type=Path, default=Path("build"), help="Meson's build folder")
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sonde"
    parser.addoption("--pythons", type=Path, default=cache, help="holds python3.12/bin and so on")
    parser.addoption("--latest", action="store_true", help="guests run the kernel that apt offers")
    parser.addoption("--in-guest", action="store_true", help="this system is a throwaway one")


def pytest_configure():
    """sonde never mounts tracefs, and perf does. A shell's & and nohup have signals ignored."""
    if shutil.which("perf") and not os.path.exists("/sys/kernel/tracing/events"):
        subprocess.run("perf stat -e sched:sched_switch true".split(), capture_output=True)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


def pytest_generate_tests(metafunc):
    if (mark := metafunc.definition.get_closest_marker("ways")) and "way" in metafunc.fixturenames:
        option = metafunc.config.option
        is_repeat = option.in_guest and not option.markexpr  # the host has run every way
        metafunc.parametrize("way", mark.args[:1] if is_repeat else mark.args)


def pytest_collection_modifyitems(config, items):
    """A guest runs the tests that depend on the kernel, or -m's. Only it may trace everything."""

    def belongs(item):
        marks = {mark.name for mark in item.iter_markers()}
        if "x86" in marks and platform.machine() != "x86_64":
            return False
        if config.option.in_guest:
            return bool(config.option.markexpr or marks & {"whole_system", "every_kernel"})
        return not marks & {"whole_system", "pmu"}

    items[:] = filter(belongs, items)


def pytest_runtest_setup(item):
    if item.get_closest_marker("perf_6_1"):
        needs("perf")
        version = subprocess.check_output(["perf", "version"], text=True).split()[2]
        if version.split(".")[:2] != ["6", "1"]:
            pytest.skip(f"sonde follows perf 6.1 in this, and here is {version}")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI") and NO_CORPUS not in report.longrepr[-1]:
        report.outcome = "failed"
        report.longrepr = f"CI allows no skip. {report.longrepr[-1]}"


@pytest.fixture(autouse=True)
def deadline(request):
    signal.signal(signal.SIGALRM, lambda *_: pytest.fail("it hangs"))
    signal.alarm(0 if request.node.get_closest_marker("guest") else PATIENCE)
    yield
    signal.alarm(0)


@pytest.fixture(scope="session")
def build(request):
    return request.config.option.build.resolve()


@pytest.fixture
def way():
    return None


@pytest.fixture
def sonde(build, tmp_path, way):
    with Sonde(build, tmp_path, way) as sonde:
        yield sonde


@pytest.fixture(scope="session")
def corpus():
    """Other people's recordings, which never enter the project. So even CI may lack them."""
    folder = Path(__file__).parents[2] / "shared/corpus"
    if not folder.is_dir():
        pytest.skip(NO_CORPUS)
    return folder


@pytest.fixture
def stacks(sonde):
    return sonde.workload("stacks")


@pytest.fixture(autouse=True)
def own_build_cache(tmp_path, monkeypatch):
    monkeypatch.setenv(
        "XDG_CACHE_HOME", os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache")
    )
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("PERF_BUILDID_DIR", raising=False)
    monkeypatch.delenv("DEBUGINFOD_URLS", raising=False)


@pytest.fixture
def scenes(sonde):
    return sonde.workload("scenes")


@pytest.fixture
def busy(sonde):
    return sonde.workload("busy")
