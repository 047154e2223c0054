"""Where progress, notes and warnings go when the caller is Python: a notebook's cell, or `logging`."""

import logging
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from typing import Any

from stylescope.runtime.direction import isolate_names
from stylescope.runtime.log import Advance, Log, Stage

SECONDS_BETWEEN_UPDATES = 0.25


def open_log(*, keeps_messages: bool) -> Log:
    """Return a log that suits the caller. A script is told nothing if the result `keeps_messages`."""
    ipython = sys.modules.get("IPython")
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        return NotebookLog()
    return Log() if keeps_messages else ScriptLog()


class ScriptLog(Log):
    """Passes messages to the logger `stylescope`, whose warnings Python shows on standard error."""

    def show(self, message: str, *, warning: bool) -> None:
        logging.getLogger("stylescope").log(
            logging.WARNING if warning else logging.INFO, isolate_names(message)
        )


class _Stage(Stage):
    def html(self) -> str:
        share = f' value="{self.done}" max="{self.total}"' if self.total else ""
        return f"<div><progress{share}></progress> {escape(self.text())}</div>"

    def text(self) -> str:
        counted = f"{self.name}: {self.done:,} of {self.total:,}" if self.total else self.name
        return ", ".join(filter(None, [counted, self.time_left()]))


class NotebookLog(Log):
    """Prints each message, and shows the running stages in one output, which is empty between stages."""

    def __init__(self) -> None:
        super().__init__()
        self._running: list[_Stage] = []
        self._output: Any = None
        self._drawn_at = 0.0
        # Importing the model libraries asks for ipywidgets, for progress bars that we never show.
        warnings.filterwarnings("ignore", "IProgress not found")

    def show(self, message: str, *, warning: bool) -> None:
        message = isolate_names(message)
        if warning:
            print(f"Warning: {message}", file=sys.stderr, flush=True)
        else:
            print(f"Note: {message}", flush=True)

    @contextmanager
    def stage(self, name: str, total: int | None = None) -> Iterator[Advance]:
        stage = _Stage(name, total)

        def advance(steps: int) -> None:
            stage.advance(steps)
            if time.monotonic() - self._drawn_at > SECONDS_BETWEEN_UPDATES:
                self._draw()

        self._running.append(stage)
        self._draw()
        try:
            with super().stage(name, total):
                yield advance
        finally:
            self._running.remove(stage)
            self._draw()

    def _draw(self) -> None:
        from IPython.display import DisplayHandle

        self._drawn_at = time.monotonic()
        content = {
            "text/html": "".join(stage.html() for stage in self._running),
            "text/plain": "\n".join(stage.text() for stage in self._running),
        }
        if self._output is None:
            self._output = DisplayHandle()
            self._output.display(content, raw=True)
        else:
            self._output.update(content, raw=True)
