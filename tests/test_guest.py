"""Runs the whole_system and every_kernel tests in throwaway guests."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from harness import needs

PROJECT = Path(__file__).parents[1]


def kernel_package(release):
    needs("apt-cache")
    for package in ("linux-image-amd64", f"linux-image-{release}-amd64"):
        offer = subprocess.run(["apt-cache", "depends", package], capture_output=True, text=True)
        if f"linux-image-{release}." in offer.stdout:
            return package
    pytest.skip(f"apt offers no Linux {release}; Debian 12's does")


@pytest.mark.x86
@pytest.mark.guest
@pytest.mark.parametrize("release, cpus", [("6.1", 2), ("6.12", 4)])
def test_in_guest(build, release, cpus):
    needs("qemu-system-x86_64")
    package = kernel_package(release)
    guest = {"GUEST_KERNEL": package, "GUEST_CPUS": str(cpus), "GUEST_TIMEOUT": "600"}
    if PROJECT not in build.parents:
        guest["GUEST_RO"] = str(build)
    tests = [sys.executable, "-Bm", "pytest", "--in-guest", f"--build={build}", "--tb=short"]
    ran = subprocess.run(
        [PROJECT / "tests/guest/guest-run", "env", "CI=true", *tests],
        cwd=PROJECT,
        env=os.environ | guest,
        capture_output=True,
        text=True,
    )
    print(ran.stdout, ran.stderr)
    assert ran.returncode == 0 and int(re.search(r"(\d+) passed", ran.stdout)[1]) > 40
