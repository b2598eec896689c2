"""Each type of argument, through programs that predict their own trace."""

import re

import pytest
from harness import DECODING_WAYS

pytestmark = pytest.mark.ways(*DECODING_WAYS)

ABIS = ["", pytest.param("-i386", marks=pytest.mark.x86)]


def marked_calls(trace):
    marked, calls = set(), []
    for call in trace.calls:
        if call.text.startswith("getsid("):
            marked.add(call.tid)
        elif call.tid in marked:
            marked.remove(call.tid)
            calls.append(call.text)
    return calls


@pytest.mark.every_architecture
@pytest.mark.every_kernel
@pytest.mark.parametrize("abi", ABIS)
@pytest.mark.parametrize("subject", ["files", "io", "net", "process"])
def test_prediction(sonde, subject, abi):
    trace = sonde.trace(sonde.workload(f"predict_{subject}{abi}"))
    predicted = trace.stdout.splitlines()
    assert len(predicted) > 10
    assert marked_calls(trace) == predicted


@pytest.mark.every_kernel
@pytest.mark.parametrize("selection", ["*", "read,getsid"])
def test_fd_shows_what_it_was_at_the_time(sonde, selection):
    trace = sonde.trace("-e", selection, sonde.workload("predict_fds"))
    predicted = trace.stdout.splitlines()
    assert len(predicted) == 20
    assert marked_calls(trace) == predicted


@pytest.mark.ways("bpf")
@pytest.mark.parametrize(
    "scene, names", [("renamed", ["a", "folder/longer"]), ("replaced", ["/dev/zero"])]
)
def test_fd_that_another_thread_changes_has_only_names_that_it_had(sonde, scenes, scene, names):
    sonde.run("trace", "-o", "calls", "-m", "128M", "-e", "lseek,tee", scenes, scene, 300000)
    shown = re.findall(r": 50<(.*?)>, ", (sonde.folder / "calls").read_text())
    assert set(shown) == {str(sonde.folder / name) for name in names}
    assert len(shown) > 590000  # a rename that stalls halfway leaves a bare number


def test_fd_is_named_before_the_call_replaces_it(sonde):
    script = "exec 7</dev/zero 8</dev/null; exec 7<&8 8<&-"
    texts = sonde.trace("-e", "dup2,dup3,close", "sh", "-c", script).texts
    assert "close(fd: 8</dev/null>) = 0" in texts
    assert any("(oldfd: 8</dev/null>, newfd: 7" in text for text in texts)


def test_fd_with_an_odd_name_stays_inside_its_brackets(sonde):
    (sonde.folder / "a>b\n").write_text("x")
    texts = sonde.trace("-e", "close", "cat", "a>b\n").texts
    assert f"close(fd: 3<{sonde.folder}/a\\076b\\n>) = 0" in texts


@pytest.mark.every_kernel
@pytest.mark.parametrize("limit", [0, 5, 3000, 65536])
def test_string_limit_cuts_buffers_and_not_paths(sonde, limit):
    text = "0123456789" * 7000
    (sonde.folder / "input-file").write_text(text)
    copy = ["dd", "if=input-file", "of=/dev/null", "bs=70000", "status=none"]
    texts = sonde.trace("--string-limit", limit, *copy).texts
    shown = f'buf: "{text[:limit]}"..., count: 70000) = 70000'
    assert f"read(fd: 0<{sonde.folder}/input-file>, {shown}" in texts
    assert f"write(fd: 1</dev/null>, {shown}" in texts
    assert 'openat(dfd: CWD, filename: "input-file", flags: RDONLY) = 3' in texts


@pytest.mark.parametrize("count, ending", [(511, '"510"]'), (512, '"510", ...]')])
def test_long_argv_is_whole_or_marked(sonde, count, ending):
    call = sonde.trace("-e", "execve", "/bin/true", *range(count)).texts[0]
    assert call.startswith('execve(filename: "/bin/true", argv: ["/bin/true", "0", "1", ')
    assert f"{ending}, envp: " in call
