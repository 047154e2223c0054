"""The corpus, and the settings that say how to read one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
import pandas as pd

from stylescope.corpus import limits
from stylescope.runtime.options import setting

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

    id: str | None = setting(None, "the column of ids")
    text: str | None = setting(None, "the column of texts")
    author: str | None = setting(None, "the column of who wrote each text, or is imitated")
    generator: str | None = setting(None, "the column of LLMs' names")
    strategy: str | None = setting(None, "the column of how each LLM was prompted")
    work: str | None = setting(None, "the column of books or stories")
    source: str | None = setting(None, "the column of the ids of rewritten texts")
    group: str | None = setting(None, "the column of classes")


@dataclass
class ReadingOptions:
    """The keys that say how to read texts and their labels, described in docs/corpora.md."""

    section: ClassVar[str] = "corpus"  # what messages put before the name of a key

    columns: Columns = field(default_factory=Columns)
    pattern: str | None = setting(None, "takes labels from paths or ids, as in generator_author_*")
    encoding: str | None = setting(None, "the files' encoding, such as cp1251; by default it is detected")


@dataclass
class CorpusOptions(ReadingOptions):
    """The `corpus.*` keys of a study, which can also draw a sample."""

    sample: int | str | None = setting("auto", "texts to keep in each group: a number, auto, or null for all")
    seed: int = setting(0, "the seed of every sample of texts")
    max_texts: int = setting(5000, "the most texts that the classifiers read", ge=20, le=limits.TEXTS)
