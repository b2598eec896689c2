"""Drives a headless Chromium through its debugging pipe, for the page's tests and benchmark."""

import base64
import fcntl
import json
import os
import subprocess
from pathlib import Path
from typing import Any

FLAGS = """--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run
    --disable-background-networking --disable-component-update --disable-sync
    --disable-extensions --no-proxy-server --no-startup-window""".split()
OFFLINE = "--host-resolver-rules=MAP * ~NOTFOUND"
SHIFT = 8
# The keys that the browser itself acts on need their codes.
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27}
FRAME = "new Promise(drawn => requestAnimationFrame(() => setTimeout(drawn)))"


class Chromium:
    """One tab. `faults` gathers its exceptions and logged errors, and `requests` its addresses."""

    def __init__(self, folder: Path) -> None:
        (commands, ours), (theirs, answers) = os.pipe(), os.pipe()
        ends = [fcntl.fcntl(fd, fcntl.F_DUPFD, 10) for fd in (commands, answers)]
        flags = [*FLAGS, OFFLINE, f"--user-data-dir={folder}"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")  # without which it refuses to run as root
        self.process = subprocess.Popen(
            ["bash", "-c", 'exec chromium "$@" 3<&{} 4>&{}'.format(*ends), "-", *flags],
            pass_fds=ends,
            env=os.environ | {"HOME": str(folder)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        for fd in (commands, answers, *ends):
            os.close(fd)
        self.commands, self.answers = open(ours, "wb"), open(theirs, "rb", buffering=0)
        self.unread, self.count, self.is_loaded = b"", 0, False
        self.faults: list[Any] = []
        self.requests: list[str] = []
        self.session: dict[str, Any] = {}
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **tab, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def __enter__(self) -> "Chromium":
        return self

    def __exit__(self, *_: object) -> None:
        self.commands.close()  # which ends it
        self.process.wait()
        self.answers.close()

    def receive(self) -> Any:
        while b"\0" not in self.unread:
            if not (more := self.answers.read(1 << 20)):
                raise EOFError("Chromium has ended")
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        event, details = message.get("method"), message.get("params")
        self.is_loaded |= event == "Page.loadEventFired"
        is_error = event == "Log.entryAdded" and details["entry"]["level"] == "error"
        if is_error or event in ("Runtime.exceptionThrown", "Page.javascriptDialogOpening"):
            self.faults.append(details)
        if event == "Network.requestWillBeSent":
            self.requests.append(details["request"]["url"])
        return message

    def call(self, method: str, **parameters: Any) -> Any:
        self.count += 1
        command = {"id": self.count, "method": method, "params": parameters, **self.session}
        self.commands.write(json.dumps(command).encode() + b"\0")
        self.commands.flush()
        while (message := self.receive()).get("id") != self.count:
            continue
        if "error" in message:
            raise RuntimeError(f"{method}: {message['error']}")
        return message["result"]

    def evaluate(self, script: str) -> Any:
        ran = self.call(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        if "exceptionDetails" in ran:
            raise RuntimeError(f"{script}: {ran['result']}")
        return ran["result"].get("value")

    def settle(self) -> None:
        """Returns when what has happened so far has been drawn."""
        self.evaluate(FRAME)

    def open(self, path: Path, width: int = 1280, height: int = 900, theme: str = "light") -> None:
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **metrics)
        scheme = {"name": "prefers-color-scheme", "value": theme}
        self.call("Emulation.setEmulatedMedia", features=[scheme])
        self.faults, self.requests, self.is_loaded = [], [], False
        self.call("Page.navigate", url=path.resolve().as_uri())
        while not self.is_loaded:
            self.receive()
        self.settle()

    def press(self, *keys: str) -> None:
        """Each is a character or the name of a key, perhaps after "Shift+"."""
        for each in keys:
            key = each.removeprefix("Shift+")
            event = {"key": key, "modifiers": SHIFT * (key != each)}
            event["windowsVirtualKeyCode"] = KEY_CODES.get(key, 0)
            text = key if len(key) == 1 else "\r" * (key == "Enter")
            self.call("Input.dispatchKeyEvent", type="keyDown", text=text, **event)
            self.call("Input.dispatchKeyEvent", type="keyUp", **event)

    def mouse(self, action: str, x: float, y: float, **more: Any) -> None:
        self.call("Input.dispatchMouseEvent", type=f"mouse{action}", x=x, y=y, **more)

    def drag(self, x: float, y: float, to_x: float) -> None:
        held = {"button": "left", "clickCount": 1}
        self.mouse("Pressed", x, y, **held)
        if to_x != x:
            self.mouse("Moved", to_x, y, **held)
        self.mouse("Released", to_x, y, **held)

    def click(self, x: float, y: float) -> None:
        self.drag(x, y, x)

    def screenshot(self, path: Path) -> None:
        self.settle()
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
