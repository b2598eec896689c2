"""Runs sonde as a user does, and reads what it prints."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, PIPE

import pytest

PATIENCE = 120  # seconds: only a fault, never a slow machine, should use them up

NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]

# For `pytest.mark.ways`, which runs a test once in each. A guest runs only the first.
LIVE_WAYS = ("bpf", "ptrace")
DECODING_WAYS = (*LIVE_WAYS, "replay")  # those that follow pointers and name fds

LINE = re.compile(
    r" *(?P<time>\d+\.\d{3}|\?) (?:\[(?P<cpu>\d{3})\] )?"
    r"(?:\((?: *(?P<duration>\d+\.\d{3}) ms| {9})\): )?"
    r"(?:(?P<comm>.*?)/)??(?P<tid>\d+) (?P<text>[-+ a-z_].*)"
)
CONTINUED = re.compile(r" \.\.\. \[continued\]: \w+\(\)\) (= .*?)(?: => (.*))?")
TOKEN = re.compile(r'"(?:\\.|[^"])*"|<[^>]*>|, |.')


def needs(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


def hiding(folder):
    return ["unshare", "--mount", "sh", "-c", f'mount -t tmpfs none {folder} && exec "$@"', "-"]


def in_user_namespace():
    needs("unshare")
    under = ["unshare", "--map-root-user"]
    if subprocess.run([*under, "true"], stderr=DEVNULL).returncode:
        pytest.skip("no user namespace can be made, as in a chroot")
    return under


def wait_for(condition):
    while not condition():
        time.sleep(0.005)


def unread(command):
    """For a shell that sonde started: runs it with sonde stopped, which a signal is not at once."""
    stopped = "until grep -q '^State:.T' /proc/$PPID/status; do :; done"
    return f"kill -STOP $PPID; {stopped}; {command}; kill -CONT $PPID"


def status_of(pid, key):
    with open(f"/proc/{pid}/status") as status:
        return re.search(rf"^{key}:\s*(.*)", status.read(), re.MULTILINE)[1]


def split_arguments(text):
    parts, depth = [""], 0
    for token in TOKEN.findall(text):
        depth += (token in "[{") - (token in "]}")
        if token == ", " and not depth:
            parts.append("")
        else:
            parts[-1] += token
    return parts


@dataclass
class Line:
    time: str
    cpu: str
    duration: str
    comm: str
    tid: int
    text: str  # without the padding before the result


def parse(text):
    lines = []
    for raw in text.splitlines():
        if raw.startswith("LOST "):
            lines.append(Line(None, None, None, None, 0, raw))
            continue
        assert (match := LINE.fullmatch(raw)), f"not a line of a trace: {raw!r}"
        lines.append(Line(**match.groupdict()))
        lines[-1].tid = int(lines[-1].tid)
        lines[-1].text = re.sub(r"\) += (?!.*\) += )", ") = ", lines[-1].text)
    return lines


def whole_calls(lines):
    """On a slow machine any call may appear as blocked. This joins its two lines into one."""
    blocked, calls = {}, []
    for line in lines:
        if line.text.endswith(") ..."):
            blocked[line.tid] = line.text.removesuffix(") ...").split("(", 1)
            continue
        if match := CONTINUED.fullmatch(line.text):
            name, given = blocked.pop(line.tid)
            both = split_arguments(given) + split_arguments(match[2] or "")
            arguments = {part.split(":")[0]: part for part in both if part}
            line = Line(
                **vars(line) | {"text": f"{name}({', '.join(arguments.values())}) {match[1]}"}
            )
        if not line.text.startswith(("+++", "---")):
            calls.append(line)
    return calls


class Trace:
    """What a run of `sonde trace -o` has written so far."""

    def __init__(self, path):
        self.path = path
        self.process = None
        self.stdout = self.stderr = self.status = None

    @property
    def text(self):
        written = self.path.read_text("ascii") if self.path.exists() else ""
        return written[: written.rfind("\n") + 1]

    @property
    def lines(self):
        return parse(self.text.split("\n Summary of events:")[0])

    @property
    def calls(self):
        return whole_calls(self.lines)

    @property
    def texts(self):
        return [call.text for call in self.calls]

    @property
    def events(self):
        return [json.loads(line) for line in self.path.read_text("utf-8").splitlines()]

    @property
    def missed(self):
        """The names under /missing that were asked for."""
        return sorted(re.findall(r'filename: "/missing/([^"]*)"', "\n".join(self.texts)))

    def wait_for(self, text, count=1):
        wait_for(lambda: self.text.count(text) >= count)

    def finish(self, signal=None, status=0):
        if signal:
            self.process.send_signal(signal)
        self.stdout, self.stderr = self.process.communicate()
        assert self.process.returncode == status, self.stderr
        return self


class Process(subprocess.Popen):
    def cue(self):
        self.stdin.write("x")
        self.stdin.flush()

    def hear(self):
        return int(self.stdout.readline())


class Sonde:
    """Every process that it starts has ended when it is closed."""

    def __init__(self, build, folder, way=None):
        self.build, self.folder = build, folder
        self.way = way  # how start() traces; None leaves the choice to sonde
        self.program = build / "sonde"
        self.processes = []
        self.public = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            with process:
                process.kill()
        if self.public:
            self.public.cleanup()

    def publish(self, *workloads):
        """Moves to a folder that anyone may use, with copies of sonde and of these."""
        self.require_privilege()
        needs("setpriv")
        self.public = tempfile.TemporaryDirectory()
        self.folder = Path(self.public.name)
        self.folder.chmod(0o777)
        self.program = shutil.copy(self.program, self.folder)
        return [shutil.copy(self.workload(name), self.folder) for name in workloads]

    def workload(self, name):
        path = self.build / "tests/workloads" / name
        if name.endswith("-i386") and not path.exists():
            pytest.skip("the compiler cannot link 32-bit programs")
        return path

    def spawn(self, *command, **options):
        options = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE, "cwd": self.folder} | options
        self.processes.append(Process(list(map(str, command)), text=True, **options))
        return self.processes[-1]

    def run(self, *arguments, under=(), **options):
        process = self.spawn(*under, self.program, *arguments, **{"stdin": DEVNULL} | options)
        printed = process.communicate()
        return subprocess.CompletedProcess(process.args, process.returncode, *printed)

    def require_privilege(self):
        if os.geteuid():
            pytest.skip("tracing needs root")

    def start(self, *arguments, under=(), **options):
        if self.way != "ptrace":
            self.require_privilege()
        if self.way:
            arguments = ("--backend", self.way, *arguments)
        trace = Trace(self.folder / f"trace{len(self.processes)}")
        command = [*under, self.program, "trace", "-o", trace.path, *arguments]
        trace.process = self.spawn(*command, **options)
        return trace

    def attach(self, *arguments, **options):
        """Returns once tracing has started."""
        trace = self.start("-v", *arguments, **options)
        said = ""
        for line in trace.process.stderr:
            if "tracing has started" in line:
                return trace
            said += line
        pytest.fail(said)

    def trace(self, *arguments, status=0, **options):
        if self.way == "replay":
            return self.trace_by_recording(list(arguments), status, **options)
        return self.start(*arguments, **options).finish(status=status)

    def replay(self, *arguments, path="perf.data", status=0, **options):
        trace = Trace(self.folder / f"trace{len(self.processes)}")
        command = [self.program, "trace", "-i", path, "-o", trace.path, *arguments]
        trace.process = self.spawn(*command, **options)
        return trace.finish(status=status)

    def trace_by_recording(self, words, status, **options):
        """Records every call. All the options but --string-limit are left for the replay."""
        self.require_privilege()
        early, late = [], []
        while str(words[0]).startswith("-"):
            count = 2 if words[0] in ("-e", "--path", "--string-limit") else 1
            (early if words[0] == "--string-limit" else late).extend(words[:count])
            del words[:count]
        path = self.folder / "trace.data"
        ran = self.run(
            "trace", "record", "-q", "-o", path, *early, *words, **{"stdin": PIPE} | options
        )
        assert ran.returncode == status, ran.stderr
        trace = self.replay(*late, path=path, **options)
        trace.stdout = ran.stdout
        return trace
