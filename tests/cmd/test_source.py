"""Source lines and inlined functions, against addr2line."""

import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import needs

INLINES = Path(__file__).parents[1] / "workloads/inlines.cc"
PROBE = "tests/probes/source"
DROP = "-ffunction-sections -Wl,--gc-sections"


def run(*command, **options):
    needs(str(command[0]))
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE, **options).stdout


def compiled(folder, toolchain):
    folder.mkdir(exist_ok=True)
    compiler, *flags = toolchain.split()
    run(compiler, "-O2", *flags, INLINES, "-o", "app", cwd=folder)
    return folder / "app"


def code_addresses(program, count=600):
    """From its functions, since the padding between them has no source."""
    symbols = re.findall(r"^(\w+) (\w+) [tTW] ", run("nm", "-S", program), re.MULTILINE)
    code = [int(start, 16) + at for start, size in symbols for at in range(int(size, 16))]
    return random.Random(0).sample(code, count or len(code))


def frames(addresses, *command):
    """For each address, (function, line) from the innermost outwards."""
    text = run(*command, input="".join(f"{address:x}\n" for address in addresses))
    answers = [part.splitlines()[1:] for part in re.split("^0x", text, flags=re.MULTILINE)[1:]]
    assert len(answers) == len(addresses)
    return [
        [
            (name, line.split(" (")[0])
            for name, line in zip(answer[::2], answer[1::2])
            if not line.startswith("?") and not line.endswith((":?", ":0"))
        ]
        for answer in answers
    ]


def lines(found):
    return [[line for _, line in answer] for answer in found]


def names(found):
    return {name for answer in found for name, _ in answer}


@pytest.fixture
def source(build):
    return lambda program, addresses: frames(addresses, build / PROBE, program)


# GNU's addr2line 2.40 misreads DWARF 5, split DWARF and clang's inlined functions.
@pytest.mark.parametrize(
    "toolchain, oracle",
    [
        ("g++ -gdwarf-4", "addr2line"),
        ("g++ -gdwarf-5 -gdwarf64 -gz", "llvm-addr2line"),
        ("g++ -g -flto", "llvm-addr2line"),
        ("g++ -gdwarf-4 -gsplit-dwarf", "llvm-addr2line"),
        ("clang++ -gdwarf-5", "llvm-addr2line"),
        ("clang++ -gdwarf-5 -gsplit-dwarf", "llvm-addr2line"),
    ],
)
def test_lines_are_addr2lines(source, tmp_path, toolchain, oracle):
    program = compiled(tmp_path, toolchain)
    addresses = code_addresses(program)
    ours, theirs = source(program, addresses), frames(addresses, oracle, "-afie", program)

    assert max(map(len, ours)) >= 4
    assert lines(ours) == lines(theirs)
    if oracle == "llvm-addr2line":
        for our, their in zip(ours, theirs):
            for (name, _), (plain, _) in zip(our[:-1], their):
                assert name == plain or name.endswith("::" + plain)


def test_package_of_split_units_reads_as_its_parts(source, tmp_path):
    """An older libdw reads no package, which leaves the lines of the innermost frames."""
    program = compiled(tmp_path, "clang++ -gdwarf-5 -gsplit-dwarf")
    addresses = code_addresses(program)
    expected = lines(source(program, addresses))
    run("llvm-dwp", "-e", program, "-o", f"{program}.dwp", cwd=tmp_path)
    (part,) = tmp_path.glob("*.dwo")
    part.unlink()
    found = lines(source(program, addresses))
    if subprocess.call(["pkg-config", "--atleast-version=0.191", "libdw"]):
        assert any(found) and all(ours in ([], whole[:1]) for ours, whole in zip(found, expected))
    else:
        assert found == expected


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return compiled(tmp_path_factory.mktemp("plain"), "g++ -g")


def test_names_without_linkage_are_built_from_scopes(source, plain):
    assert names(source(plain, code_addresses(plain, None))) >= {
        "_ZNK6shapes6Square4areaEv",
        "shapes::helper",
        "shapes::(anonymous namespace)::Hidden::touch",
        "shapes::helper::{lambda}::operator()",
        "main",
    }


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_dropped_function_never_matches(source, tmp_path, linker):
    program = compiled(tmp_path, f"g++ -g -DPADDING {DROP} -fuse-ld={linker}")
    found = source(program, code_addresses(program))
    text = INLINES.read_text()
    dropped = range(*(text.count("\n", 0, text.index(at)) for at in ["#define TIMES", "int main"]))

    assert "main" in names(found)
    assert not [name for name in names(found) if "dropped" in name]
    assert not {f"{INLINES}:{number}" for number in dropped} & set(sum(lines(found), []))


def test_dwz_changes_nothing(source, plain, tmp_path):
    addresses = code_addresses(plain)
    copies = [shutil.copy(plain, tmp_path / name) for name in "ab"]
    run("dwz", "-m", tmp_path / "shared", *copies)
    assert source(copies[0], addresses) == source(plain, addresses)


def test_without_its_dwo_there_are_lines_and_no_names(source, tmp_path):
    program = compiled(tmp_path, "g++ -g -gsplit-dwarf")
    addresses = code_addresses(program)
    whole = source(program, addresses)
    assert max(map(len, whole)) >= 4
    next(tmp_path.glob("*.dwo")).unlink()
    assert source(program, addresses) == [
        [("??", line) for _, line in found[:1]] for found in whole
    ]


def test_damaged_dwarf_is_survived(build, plain, tmp_path):
    addresses = code_addresses(plain)[:100]
    sections = re.findall(r"\.debug_\w+ +\w+ +\w+ (\w+) (\w+)", run("readelf", "-SW", plain))
    chance = random.Random(0)
    answered = 0
    for _ in range(40):
        data = bytearray(plain.read_bytes())
        start, size = (int(number, 16) for number in chance.choice(sections))
        for _ in range(10):
            data[start + int(size * chance.random() ** 3)] = chance.choice([0, 1, 0x7F, 0x80, 0xFF])
        (tmp_path / "damaged").write_bytes(data)
        ran = subprocess.run(
            [build / PROBE, tmp_path / "damaged"],
            input="".join(f"{address:x}\n" for address in addresses).encode(),
            stdout=subprocess.PIPE,
            check=True,
        )
        answered += b"main\n" in ran.stdout
    assert answered
