"""The settings that analyses share. Those of one analysis alone are in its own folder."""

import re
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from stylescope.corpus import CorpusOptions
from stylescope.embedding import EmbeddingOptions
from stylescope.runtime.cluster import DaskOptions
from stylescope.runtime.errors import InputError, check_range
from stylescope.runtime.options import MOST_SEED, setting
from stylescope.runtime.paths import default_cache
from stylescope.text.language import check_language
from stylescope_kernels.selection import BACKENDS

FULL = "full"  # a model's own space, before any projection
MOST_SEEDS = 10_000
MOST_DIMENSIONS = 100


@dataclass
class UmapOptions:
    """The `umap.*` keys."""

    neighbors: int = setting(15, "UMAP's neighbourhood, the text itself included", ge=2, le=1000)
    transform: bool = setting(False, "Pass the texts through `transform` after the fit")
    merge_identical: bool = setting(True, "Fit identical vectors as one point")
    measure_unconnected: bool = setting(False, "Measure across clusters that have no neighbours in common")


@dataclass
class TripletOptions:
    """The `triplets.*` keys."""

    keep: str = setting("mean", "What a text in several triplets keeps", choices=("mean", "first"))


@dataclass
class CommonSettings:
    """The keys of every command that computes on texts."""

    language: str | None = setting(None, "An ISO 639 code; by default it is detected")
    backend: str = setting("auto", "Where the kernels and models run", choices=BACKENDS)
    executor: str = setting("local", "This process, or several GPUs or hosts", choices=("local", "dask"))
    cache: str | None = setting(lambda: str(default_cache()), "The folder for vectors and parses, or None")
    embedding: EmbeddingOptions = field(default_factory=EmbeddingOptions)
    dask: DaskOptions = field(default_factory=DaskOptions)

    @property
    def cache_folder(self) -> Path | None:
        return Path(self.cache).expanduser() if self.cache else None

    def check(self) -> None:
        check_language(self.language)


@dataclass
class Settings(CommonSettings):
    """The keys of a study. Those typed `Any` take more than one form, such as a count or a list."""

    study: str = setting("default", "A preset for other keys to go on top of: icard2026, mikros2025, stylo")
    analyses: Any = None  # The pipeline declares this, since it knows which there are.
    models: Any = setting(
        None, "Embedding models; by default those supplied, or a few small ones", names=True
    )
    token_budget: int | None = setting(
        100_000, "The most tokens that the default model reads on a CPU; None for all", ge=1000
    )
    features: Any = setting(None, "Features to test; by default those supplied, or five families", names=True)
    lexicon: str | None = setting(None, "A file of word categories, such as LIWC's")
    spaces: Any = setting([FULL, "umap2"], "Where texts are measured: full, and umap1 to umap100", names=True)
    seeds: Any = setting(30, "UMAP's seeds: a count, which means 0 upwards, or a list")
    design: str = setting("joint", "What is projected together", choices=("joint", "triplets"))
    scale_models: bool = setting(True, "Bring the models to one scale for their mean in the full space")
    reference: str | None = setting(None, "The group to compare with; by default the one that is rewritten")
    chunk_words: Any = setting("auto", "The length to cut long texts to; None keeps them whole")
    equal_lengths: bool = setting(True, "Keep the length of texts from passing for style")
    long_texts: str = setting("window", "How a model reads past its limit", choices=("window", "truncate"))
    corpus: CorpusOptions = field(default_factory=CorpusOptions)
    umap: UmapOptions = field(default_factory=UmapOptions)
    triplets: TripletOptions = field(default_factory=TripletOptions)

    @classmethod
    def of(cls, config: CommonSettings) -> "Settings":
        """Return any command's settings as a study's. One that lacks a study's keys keeps its texts whole."""
        if isinstance(config, Settings):
            return config
        common = {key.name: getattr(config, key.name) for key in fields(CommonSettings)}
        return cls(**common, chunk_words=None)

    def check(self) -> None:
        super().check()
        seed_list(self.seeds)
        for space in self.spaces or ["null"]:
            if not re.fullmatch(r"full|umap[1-9][0-9]{0,2}", space) or int(space[4:] or 0) > MOST_DIMENSIONS:
                raise InputError(
                    f"spaces={space} is not known. Use full, or umap1 to umap{MOST_DIMENSIONS}, as in umap2."
                )


def seed_list(seeds: Any) -> list[int]:
    """Return the seeds that a count or a list stands for, and refuse anything else."""
    if not isinstance(seeds, list):
        check_range("seeds", seeds, 1, MOST_SEEDS)
        return list(range(seeds))
    for seed in seeds:
        check_range("seeds", seed, 0, MOST_SEED)
    if not 1 <= len(set(seeds)) == len(seeds) <= MOST_SEEDS:
        raise InputError(f"seeds must list from 1 to {MOST_SEEDS:,} different seeds, as in seeds=[42,7].")
    return seeds
