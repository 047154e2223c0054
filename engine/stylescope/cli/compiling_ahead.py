"""On the first run after an install, compiles the later analyses' kernels on a second core.

Another process studies a few random vectors. What it compiles reaches this one through Numba's cache.
"""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
import pandas as pd

from stylescope.corpus import load_corpus
from stylescope.pipeline.config import Config
from stylescope.pipeline.registry import STUDY
from stylescope.pipeline.run import analyse
from stylescope.report import Subject
from stylescope.runtime.forking import in_spare_time
from stylescope.runtime.log import Log
from stylescope.workspace.settings import CommonSettings, Settings
from stylescope_kernels.backend import Backend
from stylescope_kernels.compiling import claim_first_run

# A run on ready-made vectors starts with UMAP, and compiles that itself meanwhile.
_STUDIES: tuple[dict[str, Any], ...] = (
    {"analyses": ["purity"], "spaces": ["full"]},
    {"analyses": ["attribution"]},
    {"analyses": ["sensitivity", "style"], "spaces": ["full"]},
    {"analyses": ["purity"]},
)
_SOURCES, _WIDTH = 45, 20


def compiling_ahead(config: CommonSettings) -> AbstractContextManager[None]:
    """Let the other process work for as long as the block lasts, if this run will need what it compiles."""
    named = Settings.of(config).analyses
    embeds = not named or any(own.subject is Subject.EMBEDDINGS for own in STUDY if own.name in named)
    if embeds and Backend().threads > 1 and claim_first_run():
        return in_spare_time(study_random_vectors)
    return nullcontext()


def study_random_vectors() -> None:
    """Run the analyses that have kernels, on some sources and their rewrites in two styles."""
    random, sources = np.random.default_rng(0), [f"source {number}" for number in range(_SOURCES)]
    rows = [(source, "Source", "", "") for source in sources]
    rows += [(f"{source} {style}", style, "llm", source) for style in "AB" for source in sources]
    table = pd.DataFrame(rows, columns=["id", "author", "generator", "source"])
    corpus = load_corpus(
        table,
        features=pd.DataFrame({"id": table["id"], "words": 100, "feature": random.normal(size=len(table))}),
        vectors={name: random.standard_normal((len(table), _WIDTH), np.float32) for name in "ab"},
    )
    for settings in _STUDIES:
        analyse(corpus, Config(**settings, backend="cpu", cache=None), Log())
