"""Runs the whole_system and every_kernel tests in throwaway guests."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from harness import needs

PROJECT = Path(__file__).parents[1]
KERNELS = {"6.1": ("linux-image-amd64", 2), "6.12": ("linux-image-6.12-amd64", 4)}


@pytest.mark.x86
@pytest.mark.guest
@pytest.mark.parametrize("release", KERNELS)
def test_in_guest(build, release):
    package, cpus = KERNELS[release]
    needs("qemu-system-x86_64", "apt-cache")
    offer = subprocess.run(["apt-cache", "depends", package], capture_output=True, text=True)
    if f"linux-image-{release}." not in offer.stdout:
        pytest.skip(f"apt offers no Linux {release} as {package}; Debian 12's does")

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
