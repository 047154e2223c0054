"""Every analysis, by the name of its folder in `analyses/`.

They run in this order, and each may read the tables of those before it. The report turns the order round
within each subject, so that conclusions come before their groundwork.
"""

from importlib import import_module

from stylescope.analyses import Analysis


def _load(*folders: str) -> list[Analysis]:
    return [import_module(f"stylescope.analyses.{folder}").ANALYSIS for folder in folders]


STUDY = _load(
    "overview",
    "profile",
    "zeta",
    "delta",
    "attribution",
    "transfer",
    "scorecard",
    "features",
    "dispersion",
    "purity",
    "sensitivity",
    "maps",
    "style",
    "openings",
)
DETECTION = _load("detection")
