"""The report's sections. Each is a module with a template of the same name, and has three things.

`TITLE`; `findings(view)`, its sentences for the opening, which must not import matplotlib; and
`content(view)`, its template's variables, or None when the study has nothing for it to show.
"""

from stylescope.report.sections import (
    dispersion,
    fidelity,
    maps,
    methods,
    models,
    notices,
    purity,
    ranking,
    sensitivity,
)
from stylescope.report.view import View

SECTIONS = (maps, sensitivity, ranking, fidelity, purity, dispersion, notices, models, methods)


def all_findings(view: View) -> list[str]:
    return [finding for section in SECTIONS for finding in section.findings(view)]
