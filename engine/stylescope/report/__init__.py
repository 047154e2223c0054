"""From a study's tables to plain sentences, figures and one HTML page. Computes no statistic."""

from pathlib import Path

from stylescope.report import detection
from stylescope.report.sections import split_findings
from stylescope.report.view import View
from stylescope.results import Results

__all__ = ["findings", "write_report"]


def findings(results: Results) -> list[str]:
    """What the study found, in the sentences that open the report."""
    return detection.findings(results) if _detects(results) else split_findings(View(results))[0]


def write_report(results: Results, folder: Path) -> None:
    """Write `report.html`, and an SVG and a PNG of each figure under `figures/`, into an empty folder."""
    from stylescope.report.page import write_detection_page, write_page

    if _detects(results):
        write_detection_page(results, folder)
    else:
        write_page(View(results), folder)


def _detects(results: Results) -> bool:
    return results.run.get("command") == "detect"
