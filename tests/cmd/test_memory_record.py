"""mem record and c2c record, under a prepared /sys.

Its PMUs have the type of software events, so that perf and sonde can both really open them.
"""

import os
import re

import pytest
from binaries import tool
from harness import needs
from recording import on_intel

DEVICES = "bus/event_source/devices"
CORE = {"type": "1", "format/event": "config:0-7", "format/ldlat": "config1:0-15"}
# Linux says ldlat=3, which perf 6.1 wrongly ORs into the threshold that it is given.
LOADS = {"events/mem-loads": "event=0x1,ldlat=0"}
PEBS = CORE | LOADS | {"events/mem-stores": "event=0x2"}
LED = PEBS | {"events/mem-loads-aux": "event=0x3"}
IBS = {"type": "1", "format/cnt_ctl": "config:19"}
THRESHOLD = {"format/ldlat": "config1:0-11", "caps/ldlat": "1", "format/swfilt": "config2:0"}
MACHINES = {
    "virtual": {},
    "plain": {"cpu": CORE},
    "nehalem": {"cpu": CORE | LOADS},
    "skylake": {"cpu": PEBS},
    "sapphire": {"cpu": LED},
    "alder": {"cpu_core": LED | {"cpus": "0"}, "cpu_atom": PEBS | {"cpus": "0"}},
    "zen3": {"cpu": CORE, "ibs_op": IBS},
    "zen5": {"cpu": CORE, "ibs_op": IBS | THRESHOLD},
    "neoverse": {"armv8_pmuv3_0": CORE | {"cpus": "0"}, "arm_spe_0": {"type": "1"}},
}


def prepare(sonde, machine):
    """What to run sonde under. perf takes the same tree as SYSFS_PATH."""
    needs("unshare")
    sonde.require_privilege()
    devices = sonde.folder / "sys" / DEVICES
    devices.mkdir(parents=True)
    (sonde.folder / "sys/devices").symlink_to(devices)
    (devices / "system").symlink_to("/sys/devices/system")
    for pmu, files in MACHINES[machine].items():
        for name, text in files.items():
            (devices / pmu / name).parent.mkdir(parents=True, exist_ok=True)
            (devices / pmu / name).write_text(text + "\n")
    return ["unshare", "-m", "sh", "-c", f'mount --bind "$0" /sys/{DEVICES} && exec "$@"', devices]


def attrs_in(path):
    """Each event's name, with what decides what it samples."""
    fields = r"\b(type|config|config1|config2|precise_ip|exclude_user|exclude_kernel)\b[ }]*: (\w+)"
    found = {}
    for line in tool("perf", "evlist", "-v", "-i", path).splitlines():
        name, attr = line.split(": ", 1)
        if not name.startswith("dummy"):
            sampled = set(re.search(r"sample_type: ([\w|]+)", attr)[1].split("|"))
            found[name] = dict(re.findall(fields, attr)), sampled - {"ID", "IDENTIFIER"}
    return found


@pytest.mark.parametrize(
    "machine, words",
    [
        ("skylake", "mem record"),
        ("skylake", "mem -t load -p record --ldlat 100 -K"),
        ("sapphire", "mem record --data-page-size"),
        ("skylake", "c2c record -u -l 60 -e ldlat-loads"),
        ("sapphire", "c2c record -k -- -c 100000"),
    ],
)
@pytest.mark.perf_6_1
def test_attrs_are_those_of_perf(sonde, machine, words):
    under = prepare(sonde, machine)
    ran = sonde.run(*words.split(), "-N", "true", under=under)
    assert ran.returncode == 0, ran.stderr
    environment = on_intel(sonde, os.environ | {"SYSFS_PATH": str(sonde.folder / "sys")})
    theirs = sonde.folder / "theirs.data"
    tool("perf", *words.split(), "-BN", "--no-bpf-event", "-o", theirs, "true", env=environment)
    assert attrs_in(sonde.folder / "perf.data") == attrs_in(theirs) != {}


@pytest.mark.parametrize(
    "machine, words, events",
    [
        ("nehalem", "mem record", ["cpu/mem-loads,ldlat=30/P"]),
        ("skylake", "mem record -t store", ["cpu/mem-stores/P"]),
        ("skylake", "c2c record -t store", ["cpu/mem-stores/P"]),
        (
            "alder",
            "mem --ldlat 7 rec -e loads",
            [
                "cpu_atom/mem-loads,ldlat=7/P",
                "{cpu_core/mem-loads-aux/,cpu_core/mem-loads,ldlat=7/}",
            ],
        ),
        ("zen3", "c2c record", ["ibs_op//"]),
        ("zen5", "mem record -U", ["ibs_op/ldlat=0,swfilt=1/"]),
        ("zen5", "mem record -t load --ldlat 256", ["ibs_op/ldlat=256,swfilt=1/"]),
    ],
)
def test_events_suit_the_cpu(sonde, machine, words, events):
    ran = sonde.run(*words.split(), "-N", "true", under=prepare(sonde, machine))
    assert ran.returncode == 0, ran.stderr
    listed = tool("perf", "evlist", "-g", "-i", sonde.folder / "perf.data").split()
    assert [name for name in listed if not name.startswith("dummy")] == events


@pytest.mark.parametrize(
    "machine, names",
    [
        ("nehalem", "ldlat-loads"),
        ("alder", "ldlat-loads ldlat-stores mem-ldst"),
        ("zen3", "mem-ldst"),
    ],
)
def test_list_has_what_works(sonde, machine, names):
    ran = sonde.run("mem", "record", "-e", "list", under=prepare(sonde, machine))
    assert [line.split()[0] for line in ran.stdout.splitlines()] == names.split()


@pytest.mark.parametrize(
    "machine, words, message",
    [
        ("virtual", "mem record", "it has no PMU.*sonde record -d -e page-faults"),
        ("virtual", "c2c record -e list", "it has no PMU"),
        ("plain", "c2c record", "neither Intel's PEBS nor AMD's IBS"),
        ("neoverse", "mem record", "Arm SPE.*cannot decode.*perf mem"),
        ("nehalem", "mem record -t load,store", "cannot sample stores.*--type load"),
        ("skylake", "mem record --ldlat 65536", "at most 65535"),
        ("zen3", "mem record -t store", "cannot choose loads or stores"),
        ("zen3", "c2c record -l 128", "no threshold"),
        ("zen3", "c2c record -u", "cannot sample user space or the kernel alone"),
        ("zen5", "c2c record -l 30", "multiple of 128 up to 2048"),
    ],
)
def test_what_the_cpu_lacks_is_explained(sonde, machine, words, message):
    ran = sonde.run(*words.split(), "true", under=prepare(sonde, machine))
    assert ran.returncode == 1 and re.search(message, ran.stderr, re.DOTALL), ran.stderr
    assert not (sonde.folder / "perf.data").exists()


@pytest.mark.parametrize(
    "words, message",
    [
        ("mem", "mem needs a command: record or report"),
        ("mem reprot", "did you mean 'report'?"),
        ("mem -i x record", "mem record has no option --input"),
        ("mem -D record", "go after the word record"),
        ("mem record -t lode", "'lode' is not load, store"),
        ("mem record -t ,", "the list is empty"),
        ("mem record -e cycles", "sonde record -d -W -e"),
        ("mem record --ldlat fast", "'fast' is not a whole number"),
        ("mem record -t store --ldlat 9", "--ldlat is for loads"),
    ],
)
def test_mistake_is_explained(sonde, words, message):
    ran = sonde.run(*words.split())
    assert ran.returncode == 129 and message in ran.stderr


@pytest.mark.parametrize(
    "command, expected",
    [
        ("mem", {"-p, --phys-data", "-t, --type", "-U, --all-user", "--pid", "--tid", "-u, --uid"}),
        ("c2c", {"-p, --pid", "-l, --ldlat", "-u, --all-user", "--uid", "--clockid"}),
    ],
)
def test_help_gives_each_letter_and_name_once(sonde, command, expected):
    text = sonde.run(command, "record", "-h").stdout
    rows = re.findall(r"^(?:  | {6})((?:-\w, )?--[\w-]+)", text, re.MULTILINE)
    spellings = ", ".join(rows).split(", ")
    assert expected <= set(rows) and len(spellings) == len(set(spellings))


def test_recording_has_the_nodes_that_perf_records(sonde):
    def nodes(name):
        header = tool("perf", "report", "--header-only", "-I", "-i", sonde.folder / name)
        lines = re.findall(r"(?m)^# (?:node\d|memory nodes| +\d+ \[).*", header)
        return [line.split(", free")[0] for line in lines]

    sonde.require_privilege()
    words = ["record", "-N", "-d", "-W", "--sample-cpu", "--phys-data", "-e", "page-faults"]
    assert sonde.run(*words, "true").returncode == 0
    tool("perf", *words, "--no-bpf-event", "-o", sonde.folder / "theirs", "true")
    assert nodes("perf.data") == nodes("theirs") != []
    assert "Total records" in tool("perf", "c2c", "report", "--stdio", cwd=sonde.folder)
