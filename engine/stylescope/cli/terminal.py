"""Progress, notes and summaries on the terminal. Users' names are never read as markup."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from threading import Event, Thread

import pandas as pd
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table

from stylescope.runtime.direction import isolate, isolate_names
from stylescope.runtime.log import Advance, Log, Stage, duration

# Piped output gets a line of progress after so many seconds, and each further one after a longer wait.
FIRST_LINE_SECONDS = 5.0
_LONGER_WAIT, _LONGEST_WAIT = 1.5, 300.0


def console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


class TerminalLog(Log):
    """Shows what it collects on standard error, so that standard output holds results alone.

    `on_progress` is called whenever a stage has done some of its steps.
    """

    def __init__(self) -> None:
        super().__init__()
        self.on_progress: Callable[[], None] = lambda: None
        self._console = console(stderr=True)
        self._running: list[Stage] = []
        columns = (
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.fields[left]}"),
        )
        self._progress = Progress(
            *columns, console=self._console, transient=True, disable=not self._console.is_terminal
        )

    def show(self, message: str, *, warning: bool) -> None:
        message = isolate_names(message)
        if warning:
            self._console.print(f"Warning: {message}", style="yellow")
        else:
            self._console.print(f"Note: {message}", style="dim")

    def tell(self, line: str) -> None:
        """Show a line that is no part of the run's record."""
        self._console.print(line)

    @contextmanager
    def stage(self, name: str, total: int | None = None) -> Iterator[Advance]:
        stage = Stage(isolate_names(name), total)
        task = self._progress.add_task(stage.name, total=total, left="")

        def advance(steps: int) -> None:
            stage.advance(steps)
            self.on_progress()
            self._progress.update(task, completed=stage.done, left=stage.time_left())

        self._progress.start()
        self._running.append(stage)
        try:
            with (
                super().stage(name, total),
                self._in_lines(stage) if self._progress.disable else nullcontext(),
            ):
                yield advance
        finally:
            self._running.remove(stage)
            self._progress.remove_task(task)
            if not self._progress.tasks and not self._progress.disable:
                self._progress.stop()
        self._console.print(f"{isolate_names(name)}: {self.seconds[name]:.1f} s", style="dim")

    @contextmanager
    def _in_lines(self, stage: Stage) -> Iterator[None]:
        """Print a stage's progress now and then, for as long as the block lasts, where no bar can show."""
        over = Event()

        def keep_printing() -> None:
            wait = FIRST_LINE_SECONDS
            while not over.wait(wait):
                if self._running[-1:] == [stage]:  # A stage within it speaks for both.
                    self._console.print(_progress_line(stage))
                wait = min(wait * _LONGER_WAIT, _LONGEST_WAIT)

        printer = Thread(target=keep_printing, daemon=True)
        printer.start()
        try:
            yield
        finally:
            over.set()
            printer.join()


def _progress_line(stage: Stage) -> str:
    if stage.total and (left := stage.time_left()):
        return f"{stage.name}: {100 * stage.done // stage.total}%, {left}"
    return f"{stage.name}: still going after {duration(time.monotonic() - stage.start)}"


def print_table(frame: pd.DataFrame) -> None:
    table = Table(box=None, pad_edge=False)
    for name, kind in frame.dtypes.items():
        table.add_column(
            str(name), justify="right" if pd.api.types.is_numeric_dtype(kind) else "left", overflow="fold"
        )
    for row in frame.itertuples(index=False):
        table.add_row(*(f"{cell:,}" if isinstance(cell, int) else isolate(str(cell)) for cell in row))
    screen = console()
    if not screen.is_terminal:
        screen.width = 1000
    screen.print(table, soft_wrap=False)
