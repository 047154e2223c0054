"""Answers as they come: the findings on the texts, and a page of them for while the slow work goes on."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from importlib import import_module
from pathlib import Path

from stylescope.analyses import Analysis
from stylescope.pipeline.folder import write_interim
from stylescope.pipeline.results import Results
from stylescope.report import Section, Study, Subject
from stylescope.report.kept_figures import KeptFigures
from stylescope.report.section import notices
from stylescope.runtime.direction import isolate_names
from stylescope.runtime.forking import finish_importing, in_background


def import_report() -> None:
    """Import all that writing a page takes, once for every copy of this process."""
    with suppress(OSError):  # The import for the first figure meets it again, and explains it.
        import_module("stylescope.report.page")
        import_module("stylescope.report.saving").import_writers()


class Interim(ExitStack):
    """Follows a run whose results will go to `out`. `tell` is given each line for the user.

    The run goes on while a page is made. Leaving the block waits for the last one.
    """

    def __init__(self, out: Path, tell: Callable[[str], None], kept: KeptFigures) -> None:
        super().__init__()
        self._out, self._tell, self._kept = out, tell, kept
        self._sections: dict[str, list[Section]] = {}
        self._page_is_behind = False

    def watch(self, so_far: Results, finished: Analysis, coming: Analysis) -> None:
        """Tell the chief findings of an analysis of the texts, and write the page if a wait is coming."""
        if finished.subject is not Subject.TEXTS:
            return
        if finished.name in self._sections:  # The GPU failed, and the run has started again.
            self._sections.clear()
        finish_importing()
        study = Study(so_far.tables, so_far.run | {"unfinished": True})
        sections = self._sections[finished.name] = finished.sections(study)
        for section in sections:
            if section.findings:
                self._tell(f"Finding: {isolate_names(section.findings[0], study.names())}")
        self._page_is_behind |= bool(sections)
        if self._page_is_behind and (coming.waits or coming.subject is Subject.EMBEDDINGS):
            self.close()  # waits for the page before
            import_report()
            self.enter_context(in_background(partial(self._make_page, study), self._write_page))
            self._page_is_behind = False

    def _make_page(self, study: Study) -> tuple[bytes, dict[str, bytes]]:
        """Return the page, and the files of its figures."""
        from stylescope.report.page import Report

        sections = [section for found in reversed(self._sections.values()) for section in found]
        return Report(study, [*sections, *notices(study.run)]).page(None, self._kept), self._kept.files

    def _write_page(self, made: tuple[bytes, dict[str, bytes]]) -> None:
        page, files = made
        self._kept.files |= files
        if path := write_interim(page, self._out):
            self._tell(f"Unfinished results so far: {path}")
