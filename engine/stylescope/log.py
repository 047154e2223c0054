"""What a run tells its user: progress, notes, warnings and the time each stage took."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[int], None]


class Log:
    """Collects messages silently. The command line subclasses it to show them too."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self.seconds: dict[str, float] = {}

    def note(self, message: str) -> None:
        """Record a choice made for the user, such as the language detected."""
        self.notes.append(message)

    def warn(self, message: str) -> None:
        """Record something that limits the results, with what was done and the remedy."""
        self.warnings.append(message)

    @contextmanager
    def stage(self, name: str, total: int | None = None) -> Iterator[Advance]:
        """Time a stage of `total` steps. Call what this yields with each number of steps done."""
        start = time.perf_counter()
        yield lambda steps: None
        self.seconds[name] = self.seconds.get(name, 0.0) + time.perf_counter() - start
