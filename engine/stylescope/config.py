"""Every setting of a study, and the checks on it. docs/configuration.md describes the keys."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stylescope.analysis.attribution import SETS, AttributionOptions
from stylescope.analysis.delta import DeltaOptions, check_delta
from stylescope.analysis.inference import CORRECTIONS, InferenceOptions
from stylescope.analysis.purity import CLASSES, PurityOptions
from stylescope.analysis.spaces import UmapOptions
from stylescope.analysis.transfer import TransferOptions
from stylescope.corpus import CorpusOptions
from stylescope.corpus.limits import TEXTS
from stylescope.embedding import EmbeddingOptions
from stylescope.runtime.cluster import DaskOptions
from stylescope.runtime.compose import Composer
from stylescope.runtime.errors import InputError, check_choice, check_range
from stylescope.runtime.paths import default_cache
from stylescope.text.language import check_language
from stylescope_kernels.selection import BACKENDS

ANALYSES = ("purity", "sensitivity", "transfer", "delta", "attribution", "profile")
MOST_SEEDS = 10_000
MOST_DIMENSIONS = 100


@dataclass
class TripletOptions:
    """The `triplets.*` config keys."""

    keep: str = "mean"


@dataclass
class Config:
    """Keys typed `Any` take more than one form, such as a count or a list."""

    study: str = "default"
    analyses: Any = None
    models: Any = None
    features: Any = None
    lexicon: str | None = None
    spaces: Any = field(default_factory=lambda: ["full", "umap2"])
    seeds: Any = 30
    design: str = "joint"
    reference: str | None = None
    backend: str = "auto"
    executor: str = "local"
    language: str | None = None
    chunk_words: Any = "auto"
    long_texts: str = "window"
    cache: str | None = field(default_factory=lambda: str(default_cache()))
    corpus: CorpusOptions = field(default_factory=CorpusOptions)
    embedding: EmbeddingOptions = field(default_factory=EmbeddingOptions)
    dask: DaskOptions = field(default_factory=DaskOptions)
    umap: UmapOptions = field(default_factory=UmapOptions)
    triplets: TripletOptions = field(default_factory=TripletOptions)
    purity: PurityOptions = field(default_factory=PurityOptions)
    inference: InferenceOptions = field(default_factory=InferenceOptions)
    transfer: TransferOptions = field(default_factory=TransferOptions)
    delta: DeltaOptions = field(default_factory=DeltaOptions)
    attribution: AttributionOptions = field(default_factory=AttributionOptions)

    def cache_folder(self) -> Path | None:
        return Path(self.cache).expanduser() if self.cache else None

    def seed_list(self) -> list[int]:
        return list(range(self.seeds)) if isinstance(self.seeds, int) else self.seeds


def _check(config: Config) -> None:
    """Refuse bad settings before any work is done."""
    for name in config.analyses or ():
        check_choice("analyses", name, ANALYSES)
    for space in config.spaces or ["null"]:
        if not re.fullmatch(r"full|umap[1-9][0-9]{0,2}", space) or int(space[4:] or 0) > MOST_DIMENSIONS:
            raise InputError(
                f"spaces={space} is not known. Use full, or umap1 to umap{MOST_DIMENSIONS}, as in umap2."
            )
    check_choice("design", config.design, ("joint", "triplets"))
    check_choice("backend", config.backend, BACKENDS)
    check_choice("executor", config.executor, ("local", "dask"))
    check_choice("long_texts", config.long_texts, ("window", "truncate"))
    check_choice("triplets.keep", config.triplets.keep, ("mean", "first"))
    check_choice("purity.classes", config.purity.classes, CLASSES)
    check_choice("inference.correction", config.inference.correction, CORRECTIONS)
    check_language(config.language)
    _check_seeds(config.seeds)
    check_range("umap.neighbors", config.umap.neighbors, 2, 1000)
    check_range("purity.starts", config.purity.starts, 1, 1000)
    check_range("corpus.max_texts", config.corpus.max_texts, 20, TEXTS)
    check_range("purity.max_texts", config.purity.max_texts, 20, TEXTS)
    check_range("inference.max_texts", config.inference.max_texts, 0, TEXTS)
    check_range("inference.bootstraps", config.inference.bootstraps, 100, 100_000)
    check_range("inference.seed", config.inference.seed, 0, 2**32 - 1)
    if config.inference.permutations is not None:
        check_range("inference.permutations", config.inference.permutations, 19, 100_000_000)
    if not 0 < config.inference.alpha < 1:
        raise InputError(f"inference.alpha={config.inference.alpha} must lie between 0 and 1, as 0.05 does.")
    _check_battery(config)


def _check_battery(config: Config) -> None:
    check_delta(config.delta)
    for name in config.attribution.sets or ():
        check_choice("attribution.sets", name, SETS)
    for key, options in (("attribution", config.attribution), ("transfer", config.transfer)):
        check_range(f"{key}.folds", options.folds, 2, 100)
        check_range(f"{key}.seed", options.seed, 0, 2**32 - 1)
    check_range("attribution.trees", config.attribution.trees, 1, 10_000)
    check_range("attribution.map_texts", config.attribution.map_texts, 0, 20_000)


def _check_seeds(seeds: Any) -> None:
    if not isinstance(seeds, list):
        check_range("seeds", seeds, 1, MOST_SEEDS)
        return
    for seed in seeds:
        check_range("seeds", seed, 0, 2**32 - 1)
    if not 1 <= len(set(seeds)) == len(seeds) <= MOST_SEEDS:
        raise InputError(f"seeds must list from 1 to {MOST_SEEDS:,} different seeds, as in seeds=[42,7].")


STUDY_SETTINGS = Composer(
    Config,
    primary="config",
    preset=("study", "default"),
    name_lists=("analyses", "models", "features", "spaces", "attribution.sets"),
    check=_check,
)
