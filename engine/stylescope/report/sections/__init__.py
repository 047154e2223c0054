"""The report's sections. Each is a module with a template of the same name, and has three things.

`TITLE`; `findings(view)`, its findings, the chief one first, which must not import matplotlib; and
`content(view)`, its template's variables, or None when the study has nothing for it to show.
"""

from types import ModuleType

from stylescope.report.sections import (
    attribution,
    delta,
    dispersion,
    fidelity,
    maps,
    methods,
    models,
    notices,
    profile,
    purity,
    ranking,
    scorecard,
    sensitivity,
    transfer,
)
from stylescope.report.view import View

_ON_TEXTS = (scorecard, transfer, attribution, delta, profile)
_ON_EMBEDDINGS = (maps, sensitivity, ranking, fidelity, purity, dispersion)
_ON_THE_RUN = (notices, models, methods)
SECTIONS = (*_ON_TEXTS, *_ON_EMBEDDINGS, *_ON_THE_RUN)
_MOST_ON_TEXTS = 4


def split_findings(view: View) -> tuple[list[str], dict[ModuleType, list[str]]]:
    """The findings that open the report, and the rest, which open their sections.

    Where the texts were studied too, the opening has the chief finding of the first few sections on them,
    and one on the embeddings.
    """
    found = {section: section.findings(view) for section in SECTIONS}
    if not (on_texts := [section for section in _ON_TEXTS if found[section]]):
        opening = [finding for findings in found.values() for finding in findings]
        return opening or ["Nothing could be concluded from this corpus; the warnings and notes say why."], {}
    chief = on_texts[:_MOST_ON_TEXTS] + [section for section in _ON_EMBEDDINGS if found[section]][:1]
    opening = [found[section].pop(0) for section in chief]
    return opening + [finding for section in _ON_THE_RUN for finding in found.pop(section)], found
