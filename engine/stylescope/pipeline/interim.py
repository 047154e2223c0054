"""Answers as they come: the findings on the texts, and a page of them for while the slow work goes on."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from stylescope.analyses import Analysis
from stylescope.pipeline.folder import write_interim
from stylescope.pipeline.results import Results
from stylescope.report import Section, Study, Subject
from stylescope.report.kept_figures import KeptFigures
from stylescope.report.section import notices
from stylescope.runtime.direction import isolate_names
from stylescope.runtime.log import Log


class Interim:
    """Follows a run whose results will go to `out`. `tell` is given each line for the user."""

    def __init__(
        self, out: Path, log: Log, tell: Callable[[str], None], kept: KeptFigures | None = None
    ) -> None:
        self._out, self._log, self._tell, self._kept = out, log, tell, kept
        self._sections: dict[str, list[Section]] = {}
        self._page_is_behind = False

    def watch(self, so_far: Results, finished: Analysis, coming: Analysis) -> None:
        """Tell the chief findings of an analysis of the texts, and write the page if a wait is coming."""
        if finished.name in self._sections:  # The GPU failed, and the run has started again.
            self._sections.clear()
        study = Study(so_far.tables, so_far.run | {"unfinished": True})
        sections = self._sections[finished.name] = finished.sections(study)
        for section in sections:
            if section.findings:
                self._tell(f"Finding: {isolate_names(section.findings[0], study.names())}")
        self._page_is_behind |= bool(sections)
        if self._page_is_behind and (coming.waits or coming.subject is Subject.EMBEDDINGS):
            self._write_page(study)

    def _write_page(self, study: Study) -> None:
        from stylescope.report.page import Report

        sections = [section for found in reversed(self._sections.values()) for section in found]
        with self._log.stage("Writing the interim page"), TemporaryDirectory() as scratch:
            Report(study, [*sections, *notices(study.run)]).write(Path(scratch), self._kept)
            path = write_interim(Path(scratch, "report.html").read_bytes(), self._out)
        self._page_is_behind = False
        if path:
            self._tell(f"Unfinished results so far: {path}")
