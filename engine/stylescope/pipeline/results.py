"""What a study returns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any

import pandas as pd

from stylescope.pipeline.registry import DETECTION, STUDY
from stylescope.report import Section, Study
from stylescope.report.section import Draw
from stylescope.report.wording import count
from stylescope.runtime.direction import isolate_names

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from stylescope.report.page import Report

FORMAT_VERSION = 1  # of a results folder


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """The outcome of `run_study` or `detect_imitations`.

    Attributes:
        tables: A DataFrame for each file of `tables/`, by its stem.
        run: What goes in `run.json`: the settings, versions, notes and warnings.

    >>> results.findings
    >>> results.tables["sensitivity"]
    >>> results.figures["map"].savefig("map.pdf")
    """

    tables: dict[str, pd.DataFrame]
    run: dict[str, Any]

    @property
    def findings(self) -> list[str]:
        """The chief findings in full, with their caveats."""
        return make_report(self).findings

    @property
    def answers(self) -> dict[str, str]:
        """The plain sentences that open the report, by the question that each answers."""
        return make_report(self).answers

    @property
    def figures(self) -> Mapping[str, "Figure"]:
        """The report's figures by name. Each is drawn when it is looked up, and is yours to change."""
        return Figures(make_report(self).figures)

    def __repr__(self) -> str:
        tables, warnings = count(len(self.tables), "table"), count(len(self.run["warnings"]), "warning")
        return f"<Results for {self._subject()}: {tables}, {warnings}>"

    def _repr_html_(self) -> str:
        """Return the summary that a notebook shows."""
        report = make_report(self)
        parts = [f"<p><strong>Results for {escape(isolate_names(self._subject()))}</strong></p>"]
        if self.run["corpus"]["description"]:
            parts.append(f"<p><em>{escape(self.run['corpus']['description'])}</em></p>")
        warnings = [isolate_names(warning) for warning in self.run["warnings"]]
        for title, sentences in [("Findings", report.findings), ("Warnings", warnings)]:
            if sentences:
                items = "".join(f"<li>{escape(sentence)}</li>" for sentence in sentences)
                parts.append(f"<p><strong>{title}</strong></p><ul>{items}</ul>")
        for attribute, names in [("tables", self.tables), ("figures", report.figures)]:
            parts.append(f"<p><code>.{attribute}</code>: {escape(', '.join(names)) or 'none'}</p>")
        # The classes keep Jupyter from reading a name with $ as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    def _subject(self) -> str:
        parts = [self.run[key] for key in ("questioned", "corpus") if key in self.run]
        return " against ".join(f"'{part['name']}' ({count(part['texts'], 'text')})" for part in parts)


def make_report(results: Results, made: Mapping[str, list[Section]] | None = None) -> "Report":
    """Return the report on these results, with no figure drawn yet.

    `made` holds the sections that exist already, by analysis.
    """
    from stylescope.report.page import Report

    study = Study(results.tables, results.run)
    analyses = DETECTION if results.run["command"] == "detect" else STUDY
    sections: list[Section] = []
    for analysis in reversed(analyses):
        sections += made[analysis.name] if made and analysis.name in made else analysis.sections(study)
    return Report(study, sorted(sections, key=lambda section: section.subject.value))


class Figures(Mapping[str, "Figure"]):
    """Matplotlib figures that are drawn on demand."""

    def __init__(self, drawers: Mapping[str, Draw]) -> None:
        self._drawers = drawers

    def __getitem__(self, name: str) -> "Figure":
        from stylescope.report.drawing import house_style

        with house_style():
            return self._drawers[name]()

    def __contains__(self, name: object) -> bool:
        return name in self._drawers

    def __iter__(self) -> Iterator[str]:
        return iter(self._drawers)

    def __len__(self) -> int:
        return len(self._drawers)

    def _ipython_key_completions_(self) -> list[str]:
        return list(self)

    def __repr__(self) -> str:
        return f"<Figures: {', '.join(self)}>"
