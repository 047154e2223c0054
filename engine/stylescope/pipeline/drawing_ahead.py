"""Lets spare cores make the sections of finished analyses, while a later analysis leaves them idle."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from stylescope.analyses import Analysis
from stylescope.pipeline.interim import import_report
from stylescope.pipeline.results import Results
from stylescope.report import Section, Study, Subject
from stylescope.report.kept_figures import Files, KeptFigures
from stylescope.runtime.forking import finish_importing, spare_cores, start_forked

_MOST_TEXTS = 20_000  # Beyond this, figures are a small part of a run, and copies would take much memory.
_MOST_SPARE_CORES = 2  # With more, it is quicker to draw all figures side by side at the end.

Made = tuple[dict[str, list[Section]], Files]  # sections by analysis, and the files of their figures


class DrawingAhead(ExitStack):
    """Follows a run. It takes the analyses of embeddings, since `Interim` draws the others' figures."""

    def __init__(self, kept: KeptFigures) -> None:
        super().__init__()
        self._kept = kept
        self._ready: dict[str, Analysis] = {}
        self._finish: Callable[[], list[Made]] = lambda: []

    def watch(self, so_far: Results, finished: Analysis, coming: Analysis) -> None:
        """Start on the analyses so far, if the coming one leaves cores idle."""
        if finished.subject is Subject.EMBEDDINGS:
            self._ready[finished.name] = finished
        is_small = so_far.run["corpus"]["texts"] <= _MOST_TEXTS
        if coming.idles and self._ready and is_small and 0 < spare_cores() <= _MOST_SPARE_CORES:
            self.close()  # If the GPU failed, this is the run's second try.
            finish_importing()
            import_report()
            make = partial(_make, Study(so_far.tables, so_far.run), self._kept)
            # The later analyses have the most figures.
            self._finish = self.enter_context(start_forked(make, list(reversed(self._ready.values()))))

    def finish(self) -> dict[str, list[Section]]:
        """Return the sections that were made, by analysis. Their figures are then kept."""
        sections: dict[str, list[Section]] = {}
        for own, files in self._finish():
            sections |= own
            self._kept.files |= files
        return sections


def _make(study: Study, kept: KeptFigures, analysis: Analysis) -> Made:
    """Return an analysis's sections, and what their figures add to `kept`."""
    known = set(kept.files)
    try:
        from stylescope.report.saving import draw_figures

        sections = analysis.sections(study)
        draw_figures({name: draw for section in sections for name, draw in section.figures.items()}, kept)
    except Exception:  # The report meets it again, and explains it.
        return {}, {}
    return {analysis.name: sections}, {entry: kept.files[entry] for entry in kept.files.keys() - known}
