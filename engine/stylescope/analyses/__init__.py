"""One folder for each analysis: its options, whether it can run, its tables and its sections of the report.

A folder's `__init__.py` defines `ANALYSIS`, and its `report.py`, if it has one, defines `sections(study)`.
docs/development.md has the recipe.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from stylescope.report import Section, Study, Subject
from stylescope.workspace import Workspace

Tables = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Skip:
    """Why an analysis cannot run, with the remedy.

    That is a warning if the user named the analysis. Otherwise it is a note, unless it is `unexpected`.
    """

    reason: str
    unexpected: bool = False


@dataclass(frozen=True)
class TextFile:
    """How to write and read a table that is saved for another program, and not as CSV."""

    write: Callable[[pd.DataFrame, Path], None]
    read: Callable[[Path], pd.DataFrame]
    suffix: str = "txt"


@dataclass(frozen=True)
class Analysis:
    """What the pipeline knows of an analysis. `name` is that of its folder.

    `check` is the one place that says whether it can run. `prepare` is called before any analysis runs: it
    orders what the workspace should compute, and refuses bad files and settings. `run` gets the tables of
    the analyses before it in the registry, and returns its own. `options` maps a section of the settings to
    its dataclass. One that `comes_with` others is not chosen by name, but whenever any of those is.
    One that is `called_for` by its own keys runs even if `analyses` leaves it out.
    The interim page is written before one that `waits` for a tagger or a model. One that `idles` often uses
    only one core, so the sections of those before it are made meanwhile.
    """

    name: str
    subject: Subject
    run: Callable[[Workspace, Tables], Tables]
    check: Callable[[Workspace], Skip | None] = lambda work: None
    prepare: Callable[[Workspace], object] = lambda work: None
    options: Mapping[str, type] = field(default_factory=dict)
    comes_with: tuple[str, ...] = ()
    called_for: Callable[[Workspace], bool] = lambda work: False
    text_files: Mapping[str, TextFile] = field(default_factory=dict)
    waits: bool = False
    idles: bool = False

    def sections(self, study: Study) -> list[Section]:
        """Return its sections of the report. They load Matplotlib, so they are imported only now."""
        module = f"{__name__}.{self.name}.report"
        study = study.of_embedded() if self.subject is Subject.EMBEDDINGS else study
        found = import_module(module).sections(study) if find_spec(module) else []
        return [replace(section, subject=self.subject) for section in found]
