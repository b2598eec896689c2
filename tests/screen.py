"""A shell in a tmux of its own, to type at and to read as a user does."""

import contextlib
import os
import shlex
import signal
import subprocess
import time

import pytest
from harness import needs

PATIENCE = 30


class Screen:
    def __init__(self, sonde, width=100, height=24):
        needs("tmux")
        self.sonde = sonde
        shell = f"PS1='$ ' COLUMNS={width} LINES={height} exec bash --norc --noediting"
        self.tmux("new", "-d", "-x", width, "-y", height, shell)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        """A hang-up during LeakSanitizer's closing check can leave a process spinning."""
        with contextlib.suppress(OSError):
            if self.sonde.folder.samefile(f"/proc/{self.pid}/cwd"):
                os.kill(self.pid, signal.SIGKILL)
        self.tmux("kill-server")

    def tmux(self, *words):
        command = ["tmux", "-u", "-f", os.devnull, "-S", "./tmux.socket", *map(str, words)]
        environment = os.environ | {"LC_ALL": "C.UTF-8", "SHELL": "/bin/sh", "TMUX": ""}
        return subprocess.check_output(
            command, cwd=self.sonde.folder, env=environment, encoding="utf-8", input=""
        )

    def start(self, *arguments, before=""):
        """Runs sonde, and leaves its pid in a file."""
        words = shlex.join(map(str, [self.sonde.program, *arguments]))
        self.type(f"clear; stty -g >modes; {before} sh -c 'echo $$ >pid; exec \"$@\"' - {words}")

    def type(self, line):
        self.tmux("send", "-l", line, ";", "send", "Enter")

    @property
    def pid(self):
        return int((self.sonde.folder / "pid").read_text())

    def until(self, condition):
        """Returns the screen's lines once they pass, or have the text."""
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            text = self.tmux("capture-pane", "-p")
            lines = text.splitlines()
            if condition in text if isinstance(condition, str) else condition(lines):
                return lines
            time.sleep(0.005)
        pytest.fail(f"the screen never passed {condition}:\n{text}")

    def press(self, keys, condition):
        self.tmux("send", *keys.split())
        return self.until(condition)

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)

    def check_restored(self, status):
        self.until(lambda lines: "$" in lines)
        self.type("echo status $? $(stty -g | cmp - modes) end")
        self.until(f"status {status} end")
        modes = "#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}"
        assert self.tmux("display", "-p", modes) == "0 1 0\n"
