"""The spec against the kernel's headers, through the tables that the build made of it."""

import json
import re
import subprocess

import pytest

TARGETS = {"x86_64": "x86_64", "i386": "i686", "arm64": "aarch64"}
NOT_CALLS = {"syscalls", "arch_specific_syscall"}


def calls_in_headers(build, abi):
    options = json.loads((build / "meson-info/intro-buildoptions.json").read_text())
    setting = {option["name"]: option["value"] for option in options}
    command = [setting["clang"], "-target", f"{TARGETS[abi]}-linux-gnu", "-nostdinc", "-E", "-P"]
    command += ["-isystem", setting[f"headers_{abi}"], "-include", "asm/unistd.h", "-xc", "-"]

    def expand(text, *more):
        return subprocess.check_output([*command, *more], input=text, text=True)

    names = set(re.findall(r"^#define __NR_(\w+)", expand("", "-dM"), re.MULTILINE)) - NOT_CALLS
    rows = expand("".join(f'"{name}" __NR_{name}\n' for name in names))
    return {name: int(number) for name, number in re.findall(r'"(\w+)" (\d+)', rows)}


def calls_in_tables(build, abi):
    source = (build / "src/syscall_tables.c").read_text()
    table = re.search(rf'= {{ "{abi}", \d, (\w+),', source)[1]
    rows = re.search(rf"struct syscall {table}\[\] = .*?;", source, re.DOTALL)[0]
    return {name: int(number) for number, name in re.findall(r'\[(\d+)\] = { { "(\w+)"', rows)}


@pytest.mark.parametrize("abi", TARGETS)
def test_every_call_of_the_headers_is_in_the_spec(build, abi):
    in_headers = calls_in_headers(build, abi)
    assert len(in_headers) > 300
    assert set(in_headers.items()) - set(calls_in_tables(build, abi).items()) == set()
