"""`sonde stat` on a whole system."""

import os
from pathlib import Path

import pytest
from counting import counts, lines_of, stat, value

pytestmark = pytest.mark.whole_system

FAULTS = ["-j", "-e", "minor-faults"]


def test_rows_of_cpus(sonde):
    command = ["taskset", "-c", 1, sonde.workload("counted"), "threads", 5]
    found = counts(stat(sonde, *FAULTS, "-a", "-A", *command).stderr, "cpu")
    assert list(found) == [str(cpu) for cpu in range(os.cpu_count())]
    assert found["1"] >= 1500 > found["0"]

    topology = Path("/sys/devices/system/cpu/cpu1/topology")
    socket, core = (int((topology / id).read_text()) for id in ("physical_package_id", "core_id"))
    [line] = lines_of(stat(sonde, *FAULTS, "-C", 1, "--per-core", "true").stderr)
    assert (line["core"], line["aggregate-number"]) == (f"S{max(socket, 0)}-D0-C{core}", 1)


def test_cgroups(sonde):
    for name in ("stat-busy", "stat-idle"):
        Path("/sys/fs/cgroup", name).mkdir()
    script = "echo $$ > /sys/fs/cgroup/stat-busy/cgroup.procs; exec $0 threads 4"
    command = ["sh", "-c", script, sonde.workload("counted")]
    found = counts(stat(sonde, *FAULTS, "--for-each-cgroup", "^stat-", *command).stderr, "cgroup")
    assert found.pop("stat-idle") == 0 and 1000 < found.pop("stat-busy") < 1400 and not found
    [line] = lines_of(stat(sonde, *FAULTS, "-G", "stat-idle", "true").stderr)
    assert (line["cgroup"], value(line)) == ("stat-idle", 0)
