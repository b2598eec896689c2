"""What probes fetch, against programs that print their own arguments."""

import platform
import re
import shutil
from functools import cache
from pathlib import Path

import pytest

from binaries import addresses_by_name, compile_to, file_offsets, tool
from harness import needs

WORKLOADS = Path(__file__).parents[1] / "workloads"
SOURCE = (WORKLOADS / "arguments.c").read_text().splitlines()
LINE = next(n for n, text in enumerate(SOURCE, 1) if "the probed line" in text)
LINES_START = SOURCE.index("KEEP void lines(int count)") + 1

PROBES = [
    "scalars $params",
    "scalars%return result=$retval",
    "many $vars",
    "by_value pair.first large.words[2] halves.high last",
    "by_value%return $retval.words[1]",
    "members node->id node->wide node->number node->label node->grid[1][2] node->inner.high"
    " node->next->id words[1]:string counter hidden.low",
    "inlined value",
    "cloned kept",
    f"arguments.c:{LINE} i square",
]

BUILDS = [
    "gcc -O0",
    "gcc -O2",
    "clang -O0",
    "clang -O2",
    "gcc -O2 -gdwarf-4 -no-pie",
    "clang -O2 -gdwarf-4",
    "gcc -O2 -flto",
    "gcc -O2 -gsplit-dwarf",
]


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    @cache
    def build(source, how):
        path = tmp_path_factory.mktemp("probed") / Path(source).stem
        tool(*how.split(), "-w", "-g", WORKLOADS / source, "-o", path)
        return path

    return build


def hits(sonde, program, *probes):
    """What the program printed, and a line in the same form for each hit."""
    sonde.require_privilege()
    options = [word for probe in probes for word in ("--probe", f"{program}:{probe}")]
    ran = sonde.run("record", "-q", *options, program)
    assert ran.returncode == 0, ran.stderr
    shown = sonde.run("script", "-F", "event,trace").stdout
    found = re.findall(r"\w+:(\w+?)(?:_\d+)?: \(.*?\)(.*)", shown)
    return ran.stdout.splitlines(), [name + fields for name, fields in found]


def calls(sonde, program, *probes):
    options = [word for probe in probes for word in ("--probe", f"{program}:{probe}")]
    trace = sonde.trace("--json", "-e", "exit_group", *options, program)
    return [event for event in trace.events if event["type"] == "call"], trace.stderr


def definitions(sonde, program, probe, option="-x"):
    ran = sonde.run("probe", option, program, "-D", probe)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout.splitlines()


def refusal(sonde, program, probe):
    ran = sonde.run("probe", "-x", program, "-D", probe)
    assert ran.returncode and not ran.stdout
    return ran.stderr


def offsets(lines):
    return sorted(int(re.search(r":(0x\w+)", line)[1], 16) for line in lines)


@pytest.mark.parametrize("how", BUILDS)
def test_values_are_those_that_the_program_prints(sonde, built, how):
    printed, seen = hits(sonde, built("arguments.c", how), *PROBES)
    assert len(printed) == 14
    assert seen == printed


@pytest.mark.parametrize("how", ["gcc -O0", "clang -O2"])
def test_a_line_counts_from_its_function(sonde, built, how):
    printed, seen = hits(sonde, built("arguments.c", how), f"lines:{LINE - LINES_START} i square")
    assert [re.sub(r"_L\d+", "", hit) for hit in seen] == printed[-3:]


@pytest.mark.x86
@pytest.mark.parametrize("how", ["gcc -O0 -m32", "clang -O2 -m32"])
def test_a_32_bit_program(sonde, built, how):
    sonde.workload("scenes-i386")
    printed, seen = hits(sonde, built("arguments.c", how), "many $params", "inlined value")
    assert seen == [line for line in printed if line.startswith(("many", "inlined"))]


def test_a_call_shows_signs_and_names(sonde, built):
    (call,), _ = calls(sonde, built("arguments.c", "clang -O2"), "scalars")
    assert (call["args"]["colour"]["name"], call["args"]["yes"]["name"]) == ("BLUE", "true")
    assert call["args"]["big"] == -5000000000


def test_a_separate_debug_file(sonde, built):
    program = shutil.copy(built("arguments.c", "gcc -O2"), sonde.folder)
    tool("objcopy", "--only-keep-debug", "--compress-debug-sections", program, f"{program}.debug")
    tool("objcopy", "--strip-all", f"--add-gnu-debuglink={program}.debug", program)
    printed, seen = hits(sonde, program, *PROBES)
    assert seen == printed


def test_symbols_alone(sonde, built):
    program = shutil.copy(built("arguments.c", "gcc -O2"), sonde.folder)
    tool("strip", "--strip-debug", program)
    printed, seen = hits(sonde, program, "many b=$arg2:s32 g=$arg7:s32 counter:s")
    assert (
        seen == ["many b=-1 g=-8 counter=102"] and " b=-1 " in printed[2] and " g=-8 " in printed[2]
    )
    assert "build it with -g" in refusal(sonde, program, "many a")
    assert "build it with -g" in refusal(sonde, program, "many:1")
    assert "needs DWARF" in refusal(sonde, program, "inlined")


@pytest.mark.parametrize("how", ["g++ -O0", "g++ -O2", "clang++ -O0", "clang++ -O2"])
def test_a_double_is_left_out_and_overloads_are_found(sonde, built, how):
    program = built("probes.cc", how)
    seen, said = calls(sonde, program, "handle", "app::twice")
    assert [(call["args"]["who"], call["args"]["n"]) for call in seen[:3]] == [
        ("first", 0),
        ("second", -1),
        ("second", -2),
    ]
    assert [call["result"] for call in seen[:3]] == [13, 15, 16]
    assert re.search("'scale' is left out: .*floating-point", said)
    assert [call["name"] for call in seen[3:]] == ["app::twice"] * 2
    assert {"x": 1} in [call["args"] for call in seen[3:]]

    known = addresses_by_name(program)
    whole, real = file_offsets(program, [known["_ZN3app5twiceEl"], known["_ZN3app5twiceEd"]])
    assert offsets(definitions(sonde, program, "app::twice(long)")) == [whole]
    assert offsets(definitions(sonde, program, "_ZN3app5twiceEd")) == [real]
    assert offsets(definitions(sonde, program, "twice")) == sorted([whole, real])
    assert "app::twice(double)" in refusal(sonde, program, "app::twice(int)")


CLASSES = """
extern "C" int printf(const char *, ...);
#define KEEP __attribute__((noinline))
struct Base { int inherited; };
struct Owner : Base {
    long own;
    KEEP Owner(int n) { inherited = n; own = -n; }
    KEEP ~Owner() { asm(""); }
    KEEP int operator+(const int &more) const { return inherited + more; }
};
template <class T> KEEP T larger(T a, T b) { return a < b ? b : a; }
namespace { KEEP Owner take(Owner owner, int after) { return Owner(owner.own + after); } }
int main(int argc, char **) {
    Owner owner(argc + 2);
    int sum = owner + (argc + 4);
    sum += larger(argc, 7);
    sum += larger(8L, long(argc));
    return take(Owner(argc + 9), argc + sum).own != -14;
}
"""


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_methods_templates_and_objects_by_value(sonde, compiler):
    options = {"compiler": compiler, "language": "c++"}
    program = compile_to(sonde.folder / "classes", CLASSES, "-O0", "-g", **options)
    plus = "Owner::operator+(const int &) const this->inherited more"
    seen, _ = calls(sonde, program, plus, "larger", "take owner.own after", "Owner::Owner n")
    assert [list(call["args"].values()) for call in seen if "n" not in call["args"]] == [
        [3, 5],
        [1, 7],
        [8, 1],
        [-10, 24],
    ]
    assert [call["args"]["n"] for call in seen if "n" in call["args"]] == [3, 10, 14]
    assert len(definitions(sonde, program, "larger<long>")) == 1


def test_a_parameter_that_clang_hides_does_not_shift_the_others(sonde):
    source = "struct O { ~O() {} }; int f(O unused, int n) { return n; } int main() { f(O(), 7); }"
    options = {"compiler": "clang++", "language": "c++"}
    program = compile_to(sonde.folder / "hides", source, "-O0", "-g", **options)
    (call,), said = calls(sonde, program, "f n")
    assert call["args"] == {"n": 7} or (not call["args"] and "'n' is left out" in said)


def test_a_library_reads_the_variable_that_the_program_copied(sonde):
    source = "int shared = 1; int get(void) { return shared; }"
    library = compile_to(sonde.folder / "libget.so", source, "-g", "-shared", "-fPIC")
    source = "extern int shared; int get(void); int main() { shared = 42; return get() - 42; }"
    program = compile_to(sonde.folder / "main", source, "-no-pie", "-fno-pie", library)
    trace = sonde.trace("--json", "-e", "exit_group", "--probe", f"{library}:get shared", program)
    assert trace.events[0]["args"] == {"shared": 42}


def test_inlined_copies_in_other_units_are_found(sonde):
    other = sonde.folder / "other.c"
    other.write_text("volatile int sink; void far_away(int n) { sink = n; }")
    source = "void far_away(int); int main(int n) { far_away(n + 1); far_away(n + 2); return 0; }"
    program = compile_to(sonde.folder / "main", source, "-O2", "-g", "-flto", other)
    assert "far_away" not in addresses_by_name(program)
    assert hits(sonde, program, "far_away")[1] == ["far_away n=2", "far_away n=3"]


SPLIT = """
#include <stdio.h>
volatile int sink, two = 2;
static int split(int n) {
    if (__builtin_expect(n < 2, 1))
        return 0;
    %s
    return sink;
}
int (*volatile pointer)(int) = split;
int main(int n) { split(n); split(two); pointer(n + 2); return 0; }
""" % (
    'printf("%d", sink);' * 20
)


def test_a_function_that_gcc_split_is_hit_once_a_call(sonde):
    program = compile_to(sonde.folder / "split", SPLIT, "-O2", "-g")
    assert "split.part.0" in addresses_by_name(program)
    assert hits(sonde, program, "split two")[1] == ["split two=2"] * 3


def test_an_ifunc_is_probed_where_it_leads(sonde):
    source = """#include <string.h>
        int main(int n, char **v) { char s[] = "a needle"; return strlen(s) != 8; }"""
    program = compile_to(sonde.folder / "main", source, "-fno-builtin")
    probe = "libc.so.6:strlen text=$arg1:string"
    trace = sonde.trace("--json", "-e", "exit_group", "--probe", probe, program)
    assert "IFUNC" in trace.stderr
    assert ({"text": "a needle"}, 8) in [(e.get("args"), e.get("result")) for e in trace.events]

    source = """static int real(void) { return 0; }
        static void *choose(void) { return real; }
        int chosen(void) __attribute__((ifunc("choose")));
        int main() { return chosen(); }"""
    assert "is an IFUNC" in refusal(sonde, compile_to(program, source, "-g"), "chosen")


def test_return_probes_that_would_break_a_program_are_refused(sonde, built):
    source = '__attribute__((section(".go.buildinfo"))) int mark = 1; int main() {}'
    go = compile_to(sonde.folder / "go", source)
    assert "Go moves its stacks" in refusal(sonde, go, "main%return")
    assert definitions(sonde, go, "main")
    assert "returns twice" in refusal(sonde, "libc", "_setjmp%return")
    assert "no return address" in refusal(sonde, built("arguments.c", "gcc -O2"), "_start%return")


@pytest.mark.parametrize(
    "probe, said",
    [
        ("membres", "did you mean 'members'?"),
        ("members nod", "did you mean 'node'?"),
        ("members node->lable", "did you mean 'label'?"),
        ("members node.id", "needs '->id'"),
        ("members@other.c", "no function 'members' in other.c"),
        ("members+100000", "past the end"),
        ("inlined%return", "is inlined"),
        ("lines:100", "the nearest line is lines:"),
        ("arguments.c:1", "the nearest line is arguments.c:"),
        ("other.c:1", "no code from other.c"),
        ("members node->", "expected a member\n  members node->\n                ^"),
    ],
)
def test_mistakes_are_explained(sonde, built, probe, said):
    assert said in refusal(sonde, built("arguments.c", "gcc -O2"), probe)


def test_an_offset_must_be_that_of_an_instruction(sonde, built):
    program = built("arguments.c", "gcc -O0")
    listing = tool("objdump", "--disassemble=many", "--no-show-raw-insn", program)
    starts = [int(address, 16) for address in re.findall(r"^ +(\w+):", listing, re.MULTILINE)]
    inside = next(at for at in range(starts[0], starts[-1]) if at not in starts)
    found = definitions(sonde, program, f"many+{starts[3] - starts[0]}")
    assert offsets(found) == file_offsets(program, [starts[3]])
    assert "inside an instruction" in refusal(sonde, program, f"many+{inside - starts[0]}")


def test_a_glob_names_each_function(sonde, built):
    found = definitions(sonde, built("arguments.c", "gcc -O0"), "m[ae]*@arguments.c")
    assert {re.search(r"/(\w+) ", line)[1] for line in found} == {"main", "many", "members"}


def test_a_module_is_probed_by_its_own_symbols(sonde):
    module = sonde.folder / "my-module.ko"
    tool("gcc", "-c", "-O2", "-g", WORKLOADS / "arguments.c", "-o", module)
    first = "%di" if platform.machine() == "x86_64" else "%x0"
    assert definitions(sonde, module, "members node->id counter", "-m") == [
        f"p:probe/members my_module:members+0 id=+0({first}):s16 counter=@counter+0:s32"
    ]


def test_a_vmlinux_is_probed_by_symbols_that_survive_relocation(sonde, built):
    kernel = built("arguments.c", "gcc -O0 -Wl,--defsym=_stext=_init")
    known = addresses_by_name(kernel)
    assert definitions(sonde, kernel, "members counter", "-k") == [
        f"p:probe/members members+0 counter=@_stext+{known['counter'] - known['_stext']}:s32"
    ]


def test_a_path_that_tracefs_would_split_is_probed_only_for_a_run(sonde, built):
    program = shutil.copy(built("arguments.c", "gcc -O2"), sonde.folder / "two words #à")
    printed, seen = hits(sonde, program, *PROBES)
    assert seen == printed
    assert "its path has a blank" in refusal(sonde, program, "main")


def test_arm64_arguments_are_where_its_abi_puts_them(sonde):
    source = """struct pair { double x, y; }; struct large { long words[4]; };
        void f(struct pair p, int a, struct large l, long b, long c, long d, long e, long f,
               long g, int spilled) { a = l.words[0]; }"""
    options = ["--target=aarch64-linux-gnu", "-O0", "-g", "-c"]
    module = compile_to(sonde.folder / "arm.ko", source, *options, compiler="clang")
    (found,) = definitions(sonde, module, "f a l.words[1] g spilled", "-m")
    assert found.endswith(" a=%x0:s32 words=+8(%x1):s64 g=%x7:s64 spilled=+0(%sp):s32")


def test_narrow_fields_keep_their_signs(sonde):
    source = """signed char bytes[] = { -128, 127 };
        void f(signed char a, short b, unsigned char c) {}
        int main() { f(-1, -300, 255); }"""
    program = compile_to(sonde.folder / "narrow", source, "-O0", "-g")
    assert hits(sonde, program, "f a b c bytes:s8[2]")[1] == [
        "f a=-1 b=-300 c=255 bytes={-128,127}"
    ]


@pytest.mark.x86
@pytest.mark.parametrize("how", ["gcc -O0", "gcc -O1", "clang -O0", "gcc -m32", "clang -m32"])
def test_another_convention_gives_no_wrong_values(sonde, how):
    compiler, option = how.split()
    if option == "-m32":
        sonde.workload("scenes-i386")
    source = """__attribute__((noinline, %s))
        int f(int a, long b, char c, int d, int e) { return a + b + c + d + e; }
        int main(int n) { return f(n, n + 1, n + 2, n + 3, n + 4) != 15; }"""
    source %= "regparm(3)" if option == "-m32" else "ms_abi"
    program = compile_to(sonde.folder / "other", source, option, "-g", compiler=compiler)
    (call,), said = calls(sonde, program, "f")
    for value, name in enumerate("abcde", 1):
        assert call["args"].get(name) == value or f"'{name}' is left out" in said


def test_a_struct_that_clang_hides_on_arm64_does_not_shift_the_others(sonde):
    needs("ld.lld")
    source = """struct large { long words[4]; };
        int hides(struct large unused, int n) { return n; }
        int _start(int a, _Bool b) { return a + b; }"""
    options = ["--target=aarch64-linux-gnu", "-O0", "-g", "-nostdlib", "-fuse-ld=lld"]
    program = compile_to(sonde.folder / "arm", source, *options, compiler="clang")
    assert definitions(sonde, program, "hides n")[0].split()[2:] in ([], ["n=%x1:s32"])
    assert definitions(sonde, program, "_start a b")[0].endswith(" a=%x0:s32 b=%x1:u8")


def test_a_script_is_told_from_a_program(sonde):
    (sonde.folder / "shim").write_text("#!/bin/sh\n" * 20)
    for probe in ("main", "%marker"):
        assert "it is a script" in refusal(sonde, sonde.folder / "shim", probe)


def test_a_carriage_return_is_a_blank(sonde, built):
    program = built("arguments.c", "gcc -O2")
    assert definitions(sonde, program, "many a\r") == definitions(sonde, program, "many a")
