"""The run's warnings and notes."""

from typing import Any

from stylescope.report.view import View

TITLE = "Warnings and notes"


def findings(view: View) -> list[str]:
    return []


def content(view: View) -> dict[str, Any] | None:
    return {} if view.run["warnings"] or view.run["notes"] else None
