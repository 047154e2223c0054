"""Progress, notes and summaries on the terminal. Users' names are never read as markup."""

from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table

from stylescope.runtime.direction import isolate, isolate_names
from stylescope.runtime.log import Advance, Log


def console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


class TerminalLog(Log):
    """Shows what it collects on standard error, so that standard output holds results alone."""

    def __init__(self) -> None:
        super().__init__()
        self._console = console(stderr=True)
        columns = (
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TimeElapsedColumn(),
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

    @contextmanager
    def stage(self, name: str, total: int | None = None) -> Iterator[Advance]:
        task = self._progress.add_task(isolate_names(name), total=total)
        self._progress.start()
        try:
            with super().stage(name, total):
                yield lambda steps: self._progress.advance(task, steps)
        finally:
            self._progress.remove_task(task)
            if not self._progress.tasks and not self._progress.disable:
                self._progress.stop()
        self._console.print(f"{isolate_names(name)}: {self.seconds[name]:.1f} s", style="dim")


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
