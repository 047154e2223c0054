"""Drives a headless Chromium through its DevTools pipe, on local files only."""

import json
import os
import select
import shutil
import signal
import subprocess
from base64 import b64decode
from contextlib import contextmanager

PROGRAM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --remote-debugging-pipe"
)
_KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, " ": 32, "ArrowLeft": 37, "ArrowRight": 39}
_PATIENCE = 60  # seconds


@contextmanager
def open_browser(profile):
    flags = [*_FLAGS.split(), f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)]
    # Chromium reads from descriptor 3 and writes to 4.
    command = [
        "sh",
        "-c",
        'exec "$0" "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1',
        PROGRAM,
        *flags,
        "about:blank",
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(command, start_new_session=True, **pipes) as process:
        try:
            yield Tab(process)
        finally:
            os.killpg(process.pid, signal.SIGKILL)


class Tab:
    """`problems` collects the page's errors, its refused content, and any request that leaves the file."""

    def __init__(self, process):
        self._process, self._unread, self._calls, self._session = process, b"", 0, {}
        self.problems = []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def call(self, method, **params):
        self._send(method, params)
        answer = self._wait_for(lambda message: message.get("id") == self._calls)
        assert "error" not in answer, answer
        return answer["result"]

    def open(self, file, width=1280, height=800, scripts=True):
        self.resize(width, height)
        self.call("Emulation.setScriptExecutionDisabled", value=not scripts)
        self._send("Page.navigate", {"url": file.as_uri()})
        self._wait_for(lambda message: message.get("method") == "Page.loadEventFired")

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)

    def value(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def box(self, selector):
        """Return where an element is in the window: its left, top, right, bottom, width and height."""
        return self.value(f"document.querySelector({selector!r}).getBoundingClientRect().toJSON()")

    def text(self, selector):
        """Return the text that a reader sees in an element."""
        return self.value(f"document.querySelector({selector!r}).innerText")

    def press(self, key):
        stroke = {"key": key, "windowsVirtualKeyCode": _KEY_CODES[key]}
        typed = {"Enter": "\r", " ": " "}.get(key, "")
        self.call("Input.dispatchKeyEvent", type="keyDown", text=typed, **stroke)
        self.call("Input.dispatchKeyEvent", type="keyUp", **stroke)

    def point(self, x, y):
        self.call("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)

    def screenshot(self):
        return b64decode(self.call("Page.captureScreenshot", optimizeForSpeed=True)["data"])

    def printed(self):
        return b64decode(self.call("Page.printToPDF")["data"])

    def _send(self, method, params):
        self._calls += 1
        message = {"id": self._calls, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")

    def _wait_for(self, wanted):
        while True:
            while b"\0" not in self._unread:
                assert select.select([self._process.stdout], [], [], _PATIENCE)[0], "The browser is silent."
                more = self._process.stdout.read(1 << 20)
                assert more, "The browser has ended."
                self._unread += more
            line, self._unread = self._unread.split(b"\0", 1)
            message = json.loads(line)
            event, facts = message.get("method"), message.get("params", {})
            leaves = not facts.get("request", {}).get("url", "file:").startswith(("file:", "data:"))
            if leaves or event in ("Runtime.exceptionThrown", "Log.entryAdded"):
                self.problems.append(facts)
            if wanted(message):
                return message
