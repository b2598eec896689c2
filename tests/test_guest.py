"""Runs the whole_system and every_kernel tests in throwaway guests."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import needs

PROJECT = Path(__file__).parents[1]
CPUS_BY_RELEASE = {"6.1": 2, "6.12": 4, "latest": 2}


def kernel_package(release):
    if release == "latest":
        return "linux-image-amd64"
    for package in ("linux-image-amd64", f"linux-image-{release}-amd64"):
        offer = subprocess.run(["apt-cache", "depends", package], capture_output=True, text=True)
        if f"linux-image-{release}." in offer.stdout:
            return package
    return None


def marked_files():
    """Under emulation, it takes pytest long to load a file only to pass it over."""
    files = sorted(PROJECT.glob("tests/cmd/test_*.py"))
    return [path for path in files if re.search("whole_system|every_kernel", path.read_text())]


def run_in_guest(build, folder, release):
    """Returns None if that kernel is not to be had."""
    if not (package := kernel_package(release)):
        return None
    cpus = str(CPUS_BY_RELEASE[release])
    disk = folder / f"disk-{release}"
    disk.write_bytes(bytes(1 << 20))
    guest = {"GUEST_KERNEL": package, "GUEST_CPUS": cpus, "GUEST_TIMEOUT": "1200"}
    guest["GUEST_QEMU"] = f"-drive file={disk},format=raw,if=virtio"
    if PROJECT not in build.parents:
        guest["GUEST_RO"] = str(build)
    python = ["env", "CI=true", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", sys.executable]
    tests = ["-Bm", "pytest", "--in-guest", f"--build={build}", "--tb=short", "--durations=10"]
    return subprocess.run(
        [PROJECT / "tests/guest/guest-run", *python, *tests, *marked_files()],
        cwd=PROJECT,
        env=os.environ | guest,
        capture_output=True,
        text=True,
    )


@pytest.mark.x86
@pytest.mark.guest
def test_in_guests(build, tmp_path, pytestconfig):
    """They run side by side, since each keeps little more than one core busy."""
    needs("qemu-system-x86_64", "apt-cache")
    releases = ["latest"] if pytestconfig.option.latest else ["6.1", "6.12"]
    with ThreadPoolExecutor() as pool:
        runs = {each: pool.submit(run_in_guest, build, tmp_path, each) for each in releases}
    results = {release: run.result() for release, run in runs.items() if run.result()}
    for release, ran in results.items():
        print(f"Linux {release}", ran.stdout, ran.stderr, sep="\n")
    for release, ran in results.items():
        assert ran.returncode == 0, f"on Linux {release}"
        assert int(re.search(r"(\d+) passed", ran.stdout)[1]) > 40
    if missing := runs.keys() - results.keys():
        pytest.skip(f"apt offers no Linux {' or '.join(missing)}; Debian 12's does")
