"""Branch records and Intel PT, against a CPU that workloads/fake_pmu.c makes up, and perf."""

import os
import platform
import re
import signal
from pathlib import Path

import pytest
from binaries import addresses_by_name, compile_to, file_offsets
from harness import NOBODY
from recording import finish, hear, on_intel, perf, record

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the trace is x86's")

WORKLOADS = Path(__file__).parent.parent / "workloads"
VISIT_BYTES = 36
FORMATS = (
    "pt:0 cyc:1 pwr_evt:4 fup_on_ptw:5 mtc:9 tsc:10 noretcomp:11 ptw:12 branch:13 "
    "mtc_period:14-17 cyc_thresh:19-22 psb_period:24-27"
)
BROADWELL = {"nr_addr_filters": 0}
SKYLAKE = {
    "caps/mtc": 1,
    "caps/mtc_periods": 249,
    "caps/psb_cyc": 1,
    "caps/psb_periods": "3f",
    "caps/cycle_thresholds": "3fff",
    "nr_addr_filters": 2,
    "tsc_art_ratio": "100:2",
    "max_nonturbo_ratio": 12,
}
ODD_PERIODS = SKYLAKE | {"caps/mtc_periods": 240, "caps/psb_periods": 6}


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hardware")
    flags = "-D_GNU_SOURCE", "-D_FILE_OFFSET_BITS=64"
    compile_to(
        folder / "fake.so", (WORKLOADS / "fake_pmu.c").read_text(), *flags, "-shared", "-fPIC"
    )
    compile_to(folder / "app", (WORKLOADS / "self_traced.c").read_text(), *flags)
    return folder


@pytest.fixture
def app(programs):
    return programs / "app"


@pytest.fixture
def machine(sonde, programs):
    """Gives the environment in which a program sees such a CPU."""

    def prepare(traits=SKYLAKE, **more):
        files = {"software/type": 1, "cpu/type": 4, "cpu/caps/branches": 32, "intel_pt/type": 42}
        files |= {f"intel_pt/{name}": text for name, text in traits.items()}
        for name, bits in (each.split(":") for each in FORMATS.split()):
            files[f"intel_pt/format/{name}"] = f"config:{bits}"
        for name, text in files.items():
            path = sonde.folder / "sys/bus/event_source/devices" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{text}\n")
        (sonde.folder / "sys/devices").symlink_to("/sys/devices")
        return (
            os.environ
            | more
            | {
                "SYSFS_PATH": str(sonde.folder / "sys"),
                "LD_PRELOAD": str(programs / "fake.so"),
                "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
            }
        )

    return prepare


def attr_in(sonde, path="perf.data"):
    """The first event's, as perf reads it."""
    line = perf(sonde, "evlist", "-v", "-i", path).splitlines()[0]
    return dict(re.findall(r"(\w+)(?: })?: ([\w|]+)(?=,|$)", line))


def attrs_of_both(sonde, env, words):
    record(sonde, "-N", *words.split(), "true", env=env)
    quick = "-o theirs -B -N --no-bpf-event --synth=no".split()
    perf(sonde, "record", *quick, *words.split(), "true", env=on_intel(sonde, env))
    return attr_in(sonde), attr_in(sonde, "theirs")


def visits(sonde, *arguments, **options):
    """The commands that perf sees enter `visited`."""
    text = perf(sonde, "script", "--itrace=b", "-F", "comm,ip,addr,sym", *arguments, **options)
    return re.findall(r"(\S+) +0 \[unknown\] => +\w+ visited", text)


@pytest.mark.parametrize(
    "words",
    [
        "-e cycles:u -b -W -d --phys-data --data-page-size --code-page-size",
        "-e cycles:u -j u,any",
        "-e cycles:u -j any_call,any_ret,ind_call,abort_tx,in_tx,no_tx,cond,k,save_type,priv",
        "-e cycles:u -j ind_jmp,call,stack,hv",
        "-e cycles/branch_type=any_ret/u",
        "-e cycles:u --call-graph lbr",
        "-e cycles/call-graph=lbr/u",
    ],
)
def test_samples_are_asked_for_as_perf_asks(sonde, machine, words):
    ours, theirs = attrs_of_both(sonde, machine(), words)
    for field in "sample_type", "branch_sample_type":
        assert ours[field] == theirs[field]


def test_an_older_kernel_is_asked_for_less(sonde, machine):
    record(sonde, "-W", "--call-graph", "lbr", "true", env=machine(FAKE_OLD_KERNEL="1"))
    attr = attr_in(sonde)
    assert "WEIGHT" in attr["sample_type"].split("|")
    assert attr["branch_sample_type"] == "USER|CALL_STACK|NO_FLAGS|NO_CYCLES"


def test_precision_is_kept_when_something_else_was_refused(sonde, machine):
    record(sonde, "-W", "-e", "cycles:Pu", "true", env=machine(FAKE_OLD_KERNEL="1"))
    assert attr_in(sonde)["precise_ip"] == "3"


def test_the_branches_of_user_space_take_no_privilege(sonde):
    """The kernel checks the privilege before it finds that this event has no branches."""
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 2:
        pytest.skip("perf events are kept for root")
    sonde.publish()
    said = record(sonde, "--all-user", "-b", "-e", "cpu-clock", "true", under=NOBODY, status=1)
    assert "branch records" in said


def test_the_header_tells_of_branches_and_their_depth(sonde, machine):
    record(sonde, "-b", "true", env=machine())
    header = perf(sonde, "report", "--header-only")
    assert "contains samples with branch stack" in header and "branches=32" in header


@pytest.mark.parametrize(
    "traits, words",
    [
        (SKYLAKE, "-e intel_pt//u -m ,64"),
        (SKYLAKE, "-e intel_pt/cyc,cyc_thresh=4,mtc_period=9,noretcomp,branch=0/u -m 8,1M"),
        (BROADWELL, "-e intel_pt//u -m ,64 -S"),
        (ODD_PERIODS, "-e intel_pt//u -m ,64"),
    ],
)
def test_a_trace_is_asked_for_as_perf_asks(sonde, machine, traits, words):
    ours, theirs = attrs_of_both(sonde, machine(traits), words)
    for field in "type config sample_type sample_freq freq use_clockid aux_watermark".split():
        assert ours.get(field) == theirs.get(field), field


def test_perf_decodes_a_thread_and_reads_what_it_was_told(sonde, machine, app):
    (offset,) = file_offsets(app, [addresses_by_name(app)["visited"]])
    wanted = f"filter {offset:#x}/0x2@{app}"
    words = "-e", "intel_pt/tsc=0/u", "--filter", f"filter visited @ {app}", "--per-thread"
    said = record(sonde, *words, app, 3, env=machine())
    assert f"the kernel got: {wanted}\n" in said and "gap" not in said
    assert visits(sonde) == ["app"] * 3

    dump = perf(sonde, "script", "-D")
    told = dict(re.findall(r"^  (\S.{18}) (.*)$", dump, re.M))
    told = {name.strip(): value for name, value in told.items()}
    assert (
        told.items()
        >= {
            "PMU Type": "42",
            "TSC bit": "0x400",
            "NoRETComp bit": "0x800",
            "MTC bit": "0x200",
            "MTC freq bits": "0x3c000",
            "CYC bit": "0x2",
            "TSC:CTC numerator": "100",
            "TSC:CTC denominator": "2",
            "Max non-turbo ratio": "12",
            "Per-cpu maps": "0",
            "Filter string": wanted,
        }.items()
    )


@pytest.mark.parametrize("output", ["-z", "-o-"])
def test_perf_divides_a_cpu_by_its_switches(sonde, machine, app, output):
    with open(sonde.folder / "piped", "w") as piped:
        said = record(sonde, "-e", "intel_pt//u", output, app, 5, env=machine(), stdout=piped)
    assert "184 bytes of trace" in said and "cannot tell" not in said
    pipe = sonde.spawn("cat", "piped").stdout
    assert visits(sonde, "-i", "-" if output == "-o-" else "perf.data", stdin=pipe) == ["app"] * 5


def test_switches_are_kept_while_the_trace_is_off(sonde, machine):
    record(sonde, "-e", "intel_pt//u", "-D", 60000, "sleep", 0.01, env=machine())
    assert "SWITCH OUT" in perf(sonde, "script", "--show-switch-events")


def test_a_period_of_0_must_be_offered_too(sonde, machine):
    words = "--dry-run", "-e", "intel_pt/mtc_period=0/", "true"
    ran = sonde.run("record", *words, env=machine(ODD_PERIODS))
    assert ran.returncode and "it is one of: 6 9" in ran.stderr


def test_samples_go_beside_a_trace(sonde, machine, app):
    words = "-g -e page-faults/period=1/u -e intel_pt//u".split()
    assert re.search(
        r"samples and \d+ bytes of trace", record(sonde, *words, app, 2, env=machine())
    )
    assert visits(sonde, "-G") == ["app"] * 2
    assert " _start" in sonde.run("script", "-F", "ip,sym").stdout


@pytest.mark.parametrize("mode", ["--per-thread", "--no-inherit"])
def test_attached_threads_have_a_buffer_each_or_share_a_cpus(sonde, machine, mode):
    tids = [sonde.spawn("cat").pid for _ in range(2)]
    words = "-e", "intel_pt//u", mode, "-p", ",".join(map(str, tids))
    record(sonde, *words, "true", env=machine())
    index = re.findall(r"idx: (\d+) +cpu: (\S+) +tid: (\d+)", perf(sonde, "script", "-D"))
    assert {int(tid) for _, _, tid in index} == set(tids)
    assert {cpu == "-1" for _, cpu, _ in index} == {mode == "--per-thread"}
    owners = {(buffer, tid if cpu == "-1" else cpu) for buffer, cpu, tid in index}
    assert len(owners) == len(dict(owners)) == (2 if mode == "--per-thread" else os.cpu_count())


def test_a_full_buffer_is_reported(sonde, machine, app):
    said = record(sonde, "-e", "intel_pt//u", "-m", ",8K", app, 1000, env=machine())
    assert "8192 bytes of trace" in said and "has 1 gap" in said


def test_only_the_default_buffers_shrink(sonde, machine):
    env = machine(FAKE_AUX_LIMIT="65536")
    assert "only 64 KB" in record(sonde, "-e", "intel_pt//u", "true", env=env)
    assert "of 128 KB" in record(sonde, "-e", "intel_pt//u", "-m,128K", "true", env=env, status=1)


@pytest.mark.parametrize("cue", ["signal", "control", "end", "none"])
def test_a_snapshot_has_the_latest(sonde, machine, app, cue):
    os.mkfifo(sonde.folder / "control")
    words = "-v --per-thread -e intel_pt/tsc=0/u -m ,8K --control fifo:control".split()
    words.append("-Se" if cue == "end" else "-S")
    process = sonde.spawn(sonde.program, "record", *words, app, 1000, "wait", env=machine())
    assert process.stdout.readline() == "traced\n"
    if cue == "signal":
        process.send_signal(signal.SIGUSR2)
    if cue == "control":
        (sonde.folder / "control").write_text("snapshot\n")
    if cue in ("signal", "control"):
        hear(process, "a snapshot was taken")
    process.cue()
    assert ("no snapshot was taken" in finish(process)) == (cue == "none")
    if cue != "none":
        assert len(visits(sonde)) == 8192 // VISIT_BYTES


def test_filters_are_shown_without_the_pmu(sonde, app):
    (offset,) = file_offsets(app, [addresses_by_name(app)["visited"]])
    (sonde.folder / "app").symlink_to(app)
    one = "--filter", "filter visited @ ./app"
    said = record(sonde, "--dry-run", "-v", "-e", "intel_pt//u", *one, *one, "true")
    assert said.count(f"filter {offset:#x}/0x2@{app}") == 2


@pytest.mark.parametrize(
    "words, message",
    [
        ("-e intel_pt/mtc_period=1/", "it is one of: 0 3 6 9"),
        ("-e intel_pt/ptw/", "has no ptw"),
        ("-e intel_pt/fup_on_ptw/", "without ptw"),
        ("-e intel_pt/pt=0/", "cannot have pt=0"),
        ("-e intel_pt// -k mono", "cannot go with -k"),
        ("-e intel_pt// -g", "--itrace=ig"),
        ("-e intel_pt//,intel_pt//", "one hardware trace"),
        ("-e {intel_pt//,cycles}", "in a group"),
        ("-e intel_pt// -S1M -m ,4", "more than the buffers"),
        ("-e intel_pt// -m 4,0", "not a size"),
        ("-S", "needs -e intel_pt"),
        ("-m ,4", "needs -e intel_pt"),
        ("--per-thread -a --dry-run", "cannot go with -a"),
        ("-j any_cal", "did you mean any_call?"),
        ("-b -j u", "give one"),
        ("-j k -j u", "chosen already"),
        ("-b --call-graph lbr", "the same registers"),
        ("-e cycles:k --call-graph lbr", "of user space"),
        ("-e cpu-clock -b", "only the CPU's own events"),
    ],
)
def test_what_cannot_be_is_refused(sonde, machine, words, message):
    ran = sonde.run("record", *words.split(), "true", env=machine())
    assert ran.returncode and message in ran.stderr, ran.stderr


@pytest.mark.parametrize(
    "words, message",
    [
        ("record -e intel_pt//u", "no Intel PT"),
        ("stat -e intel_pt//u", "no Intel PT"),
        ("record -b", "no branch records here"),
        ("record --call-graph lbr", "-g gives whole stacks"),
        ("trace --call-graph lbr", "a syscall is none"),
        ("trace record --call-graph lbr", "a syscall is none"),
    ],
)
def test_without_the_hardware_it_says_so(sonde, words, message):
    if list(Path("/sys/bus/event_source/devices").glob("cpu*")):
        pytest.skip("this machine has a PMU")
    ran = sonde.run(*words.split(), "true")
    assert ran.returncode and message in ran.stderr, ran.stderr
