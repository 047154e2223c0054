"""The settings of `run` and of `detect`. A study's are the shared ones, and a section for each analysis."""

from dataclasses import field, make_dataclass
from typing import Any

from stylescope.analyses.detection.settings import DetectConfig
from stylescope.pipeline.registry import STUDY
from stylescope.report import Subject
from stylescope.runtime.compose import Composer
from stylescope.runtime.options import setting
from stylescope.workspace.settings import Settings

# The analyses that `analyses=[...]` chooses from.
NAMES = [
    analysis.name for analysis in STUDY if analysis.subject is not Subject.RUN and not analysis.comes_with
]

_SECTIONS = {key: options for analysis in STUDY for key, options in analysis.options.items()}
_ANALYSES = setting(
    None, "The analyses to run; by default all that the corpus allows", choices=NAMES, names=True
)
Config: type[Settings] = make_dataclass(
    "Config",
    [
        ("analyses", Any, _ANALYSES),
        *((key, options, field(default_factory=options)) for key, options in _SECTIONS.items()),
    ],
    bases=(Settings,),
    namespace={"__module__": __name__},
)

STUDY_SETTINGS = Composer(Config, primary="config", preset=("study", "default"))
DETECT_SETTINGS = Composer(DetectConfig, primary="detect")
