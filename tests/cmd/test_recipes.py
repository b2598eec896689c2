"""Runs the commands of docs/recipes.md as they are written, on programs that know the answers."""

import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
import test_c2c_report as c2c
from binaries import compile_to
from harness import NOBODY, needs, status_of, wait_for
from test_memory_record import attrs_in, prepare

ROOT = Path(__file__).parents[2]
SOURCE = ROOT / "tests/workloads/shop.c"
SECTIONS = dict(
    part.split("\n", 1) for part in (ROOT / "docs/recipes.md").read_text().split("\n## ")[1:]
)
JOB = """import re, time
def tokenize():
    while time.process_time() < 0.4:
        words = re.compile("[a-z]+").findall("lorem ipsum " * 20000)
def main():
    tokenize()
main()
"""


def name_of_test(title):
    return "test_" + re.sub(r"\W+", "_", title.lower())


@pytest.fixture
def recipe(request):
    """The commands under the heading that the test is named after."""
    (text,) = (text for title, text in SECTIONS.items() if name_of_test(title) == request.node.name)
    return "".join(re.findall(r"(?ms)^```sh\n(.*?)^```", text)).splitlines()


def shop_build(path, *options):
    flags = "-O2", "-g", "-D_GNU_SOURCE", "-fno-optimize-sibling-calls", "-pthread"
    return compile_to(path, f'#include "{SOURCE}"', *flags, *options)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return shop_build(tmp_path_factory.mktemp("shop") / "app")


@pytest.fixture
def app(sonde, shop):
    sonde.require_privilege()
    return shutil.copy2(shop, sonde.folder)


def shell(sonde, line, status=0, under=(), **variables):
    """Returns all that it printed."""
    variables["PATH"] = f"{Path(sonde.program).parent}:/usr/bin:/bin"
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    process = sonde.spawn(*under, "sh", "-c", line, env=environment, stderr=subprocess.STDOUT)
    printed, _ = process.communicate()
    assert process.returncode == status, printed
    return printed


def hottest(summary, title="Hottest functions"):
    """Its name, and its callers."""
    return re.search(rf"{title}\n +\S+ +\S+ +(\S+) .*\n.* from (.*)", summary).groups()


def line_of(text):
    return next(n for n, line in enumerate(SOURCE.read_text().split("\n"), 1) if text in line)


def test_every_recipe_has_a_test():
    assert set(map(name_of_test, SECTIONS)) <= set(globals())


def test_a_slow_program(sonde, recipe, app):
    summary, code = (shell(sonde, line) for line in recipe)
    assert hottest(summary) == ("checksum", "parse_request < main")
    assert float(re.search(r"(\S+) s  app waits in call_backend: sleep", summary)[1]) >= 0.09
    assert "checksum" in (sonde.folder / "perf.html").read_text()
    hottest_line = int(re.search(r"-\n\n +\S+ shop.c:(\d+)", code)[1])
    assert hottest_line in (line_of("i < 500000"), line_of("sink += i"))


def test_a_stuck_server_that_must_not_be_restarted(sonde, recipe, app):
    server = sonde.spawn(app, "stuck")
    tasks = list(Path(f"/proc/{server.hear()}/task").iterdir())
    wait_for(lambda: all(re.search("pipe|futex", (x / "wchan").read_text()) for x in tasks))

    def switches():
        return [status_of(task.name, "voluntary_ctxt_switches") for task in tasks]

    before = switches()
    summary, trace = (shell(sonde, line, PID=server.pid) for line in recipe)
    assert "app waits in checkpoint: pipe\n" in summary
    assert "worker waits in update_row on db_lock\n" in summary
    assert re.search(r"app/\d+ read\(fd: 0<pipe:.* \.\.\.\n(  .*\n)*? +checkpoint ", trace)
    assert re.search(r"worker/\d+ futex\(.* \.\.\.\n(  .*\n)*? +update_row ", trace)
    assert switches() == before, "it was woken"
    server.cue()
    assert server.wait() == 0


def test_a_failing_file_or_connection(sonde, recipe, app):
    with socket.socket() as closed:  # bound, so that no server can take the port
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        failures, of_file = (shell(sonde, line, SHOP_PORT=port).splitlines() for line in recipe)
    failures, of_file = ([x for x in lines if ") ..." not in x] for lines in (failures, of_file))
    assert all(" = -1 E" in line for line in failures)
    assert re.search(r'"shop.conf".* = -1 ENOENT', failures[-2])
    assert re.search(rf"sin_port: {port}, sin_addr: 127.0.0.1.* = -1 ECONNREFUSED", failures[-1])
    assert len(of_file) == 1 and '"shop.conf"' in of_file[0]


@pytest.mark.x86
def test_python(sonde, recipe):
    sonde.require_privilege()
    (sonde.folder / "job.py").write_text(JOB)
    summary, lines = (shell(sonde, line) for line in recipe)
    assert hottest(summary, "Hottest Python functions") == ("tokenize", "main < <module>")
    assert float(re.match(r" +(\S+)% .* job.py:4\b", lines)[1]) > 50


def test_a_container(sonde, recipe, app):
    needs("unshare")
    (sonde.folder / "root").mkdir()
    inside = "mount -t tmpfs none root && mv app root && exec root/app serve"
    container = sonde.spawn("unshare", "-mp", "--kill-child", "sh", "-c", inside)
    assert container.hear() == 1 and not list(sonde.folder.rglob("app"))
    pid = int(Path(f"/proc/{container.pid}/task/{container.pid}/children").read_text())
    summary, calls = (shell(sonde, line, PID=pid) for line in recipe)
    container.kill()
    assert hottest(summary) == ("checksum", "parse_request < main")
    assert f"app ({pid})" in calls and "clock_nanosleep" in calls
    wait_for(lambda: container.stdout.read() == "")
    assert "checksum" in shell(sonde, "sonde report --stdio", PERF_BUILDID_DIR="/missing")


def test_no_root(sonde, recipe, shop):
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 2:
        pytest.skip("this kernel lets only root sample")
    sonde.publish()
    shutil.copy(shop, sonde.folder)
    doctor, trace, summary = (shell(sonde, x, under=NOBODY, HOME=sonde.folder) for x in recipe)
    assert re.search(r"(?m)^yes +sampling ", doctor) and re.search(r"(?m)^no +bpf ", doctor)
    assert "using ptrace" in trace and re.search(r'openat\(.*/libc.so.6"', trace)
    assert hottest(summary) == ("checksum", "parse_request < main")
    assert "app waits in call_backend: sleep" in summary


def test_counting_one_region(sonde, recipe, app):
    (counts,) = (shell(sonde, line, LC_ALL="C") for line in recipe)
    assert 1000 <= int(re.search(r"(\d+) +page-faults", counts)[1]) < 1010
    assert re.search(r" 1 +region-entries", counts)


def test_false_sharing(sonde, recipe):
    """The PMU is made up, so it samples no accesses. Those of the report are made up too."""
    record, report = recipe
    program = c2c.Program(sonde.folder / "app", "-g")
    shell(sonde, record, under=prepare(sonde, "skylake"))
    events = attrs_in(sonde.folder / "perf.data")
    assert set(events) == {"cpu/mem-loads,ldlat=30/P", "cpu/mem-stores/P"}
    assert all({"ADDR", "DATA_SRC", "CPU"} <= sampled for _, sampled in events.values())

    c2c.write(sonde, program, c2c.scene(program))
    verdict = r": falsely shared .*\n(.* tally.*\n)*"
    shared = re.search(verdict, shell(sonde, report))[0]
    assert "tally.workers[0].hits" in shared and "tally.workers[1].hits" in shared


def test_a_regression_gate_in_ci(sonde, recipe, shop):
    record_base, record_new, gate = recipe
    shutil.copytree(shop.parent, sonde.folder / "base")
    shop_build(sonde.folder / "new/app", "-DCHECKSUM_MS=400")
    shell(sonde, f"{record_base} && {record_new}")
    assert re.search(r"(?m)^ +\d.*", shell(sonde, gate, status=2))[0].split()[-1] == "checksum"
    shell(sonde, f"cp base.data new.data && {gate}")
