"""The corpus, and the settings that say how to read one."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

LABELS = ("author", "generator", "strategy", "work", "source", "group")
COLUMNS = ("id", "text", *LABELS)


@dataclass(frozen=True)
class Sample:
    """How many `texts` were drawn, out `of` how many."""

    texts: int
    of: int


@dataclass(frozen=True)
class Corpus:
    """Texts and what is known of them. The rows of `vectors` and `features` follow those of `table`.

    `table` has the string columns in `COLUMNS`, with "" for a missing label or a withheld text.
    """

    table: pd.DataFrame
    name: str
    description: str = ""
    language: str | None = None
    vectors: Mapping[str, np.ndarray] = field(default_factory=dict)
    features: pd.DataFrame | None = None
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    sample: Sample | None = None  # set if `corpus.sample` left texts out


@dataclass
class Columns:
    """What the user's table calls each column. None looks for the usual name; "" reads no column."""

    id: str | None = None
    text: str | None = None
    author: str | None = None
    generator: str | None = None
    strategy: str | None = None
    work: str | None = None
    source: str | None = None
    group: str | None = None


@dataclass
class CorpusOptions:
    """The `corpus.*` config keys, described in docs/corpora.md."""

    columns: Columns = field(default_factory=Columns)
    pattern: str | None = None
    encoding: str | None = None
    sample: int | str | None = "auto"
    seed: int = 0
    max_texts: int = 5000
