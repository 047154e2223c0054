"""What a run tells its user: progress, notes, warnings and the time each stage took.

Messages are for people. No code reads one: what code needs to know travels as data.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Protocol

Advance = Callable[[int], None]
_TOGETHER_SECONDS = 0.25  # Steps that are reported within so long were done at once, and give no pace.


class Messages(Protocol):
    """Anything that carries notes and warnings, such as a corpus or a worker's log."""

    @property
    def notes(self) -> Sequence[str]: ...

    @property
    def warnings(self) -> Sequence[str]: ...


@dataclass(eq=False)
class Stage:
    """A running stage of `total` steps, if that is known, for the logs that show progress."""

    name: str
    total: int | None
    done: int = 0
    start: float = field(default_factory=time.monotonic)
    first_steps: tuple[float, int] | None = None  # when they were done, and how many

    def advance(self, steps: int) -> None:
        self.done += steps
        now = time.monotonic()
        first = self.first_steps[0] if self.first_steps else now
        if now - first < _TOGETHER_SECONDS:
            self.first_steps = first, self.done

    def time_left(self) -> str:
        """Return the time that the rest would take at the pace so far, in words; "" if there is no pace."""
        if not self.total or not 0 < self.done < self.total:
            return ""
        # The first steps also wait for imports and compiling, so later ones give the better pace.
        first = self.first_steps
        since, before = first if first and first[1] < self.done else (self.start, 0)
        seconds = (time.monotonic() - since) * (self.total - self.done) / (self.done - before)
        return f"about {duration(seconds)} left"


def duration(seconds: float) -> str:
    """Return a time in the unit that suits it."""
    if seconds < 100:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


class Log:
    """Collects each message once, silently. Subclasses show them on a terminal or in a notebook."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self.alerts: list[str] = []  # the warnings that the report repeats above its findings
        self.seconds: dict[str, float] = {}
        self._warn_as_note = False

    def note(self, message: str) -> None:
        """Record a choice made for the user, such as the language detected."""
        if message not in self.notes:
            self.notes.append(message)
            self.show(message, warning=False)

    def warn(self, message: str, *, alert: bool = False) -> None:
        """Record something that limits the results, with what was done and the remedy."""
        if self._warn_as_note:
            self.note(message)
        elif message not in self.warnings:
            self.warnings.append(message)
            self.show(message, warning=True)
            if alert:
                self.alerts.append(message)

    def adopt(self, other: Messages) -> None:
        """Record all the notes and warnings of `other`."""
        for message in other.notes:
            self.note(message)
        for message in other.warnings:
            self.warn(message)

    def show(self, message: str, *, warning: bool) -> None:
        """Called once with each new message."""

    @contextmanager
    def warning_only_if(self, asked: bool) -> Iterator[None]:
        """Turn warnings into notes, unless the user `asked` for the work: a default may well not fit."""
        self._warn_as_note = not asked
        try:
            yield
        finally:
            self._warn_as_note = False

    @contextmanager
    def stage(self, name: str, total: int | None = None) -> Iterator[Advance]:
        """Time a stage of `total` steps. Call what this yields with each number of steps done."""
        start = time.perf_counter()
        yield lambda steps: None
        self.seconds[name] = self.seconds.get(name, 0.0) + time.perf_counter() - start
