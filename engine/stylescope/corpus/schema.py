"""The corpus, and the settings that say how to read one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np
import pandas as pd

from stylescope.corpus import limits
from stylescope.runtime.errors import listing
from stylescope.runtime.log import Log
from stylescope.runtime.options import setting

LABELS = ("author", "generator", "strategy", "work", "source", "group")
COLUMNS = ("id", "text", *LABELS)


@dataclass(frozen=True)
class Sample:
    """How many `texts` were drawn, out `of` how many."""

    texts: int
    of: int


@dataclass(frozen=True, repr=False)
class Corpus:
    """Texts and what is known of them, as `load_corpus` and `chunk_corpus` return them.

    Attributes:
        table: One row a text. It has the string columns `id, text, author, generator, strategy, work,
            source, group`, with "" for a missing label or a withheld text, and then the `extra_columns`.
        name: What reports call the corpus.
        description: A sentence or two about it, such as its terms of use.
        language: Its ISO 639-1 code, if the corpus says so itself.
        vectors: For each model's name, an array `(texts, dims)` whose rows follow those of `table`.
        features: The features that were given, one row for each of `table`'s; or None.
        notes: Sentences that tell what was chosen in reading and cutting.
        warnings: Sentences that tell what was odd or left out.
        sample: How many texts were drawn of how many, if `corpus.sample` left some out.
        overlaps: If it did, the works that share much of their wording, as found before the draw.
        authors_inferred: Whether the authors are only those that folders, file names or headers suggest,
            and no column, metadata or pattern named them.

    >>> corpus = load_corpus("novels/")
    >>> corpus.table[["id", "author", "work"]]
    >>> print(*corpus.notes, *corpus.warnings, sep="\\n")
    """

    table: pd.DataFrame
    name: str
    description: str = ""
    language: str | None = None
    vectors: Mapping[str, np.ndarray] = field(default_factory=dict)
    features: pd.DataFrame | None = None
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    sample: Sample | None = None
    overlaps: pd.Series | None = None
    authors_inferred: bool = False

    @property
    def extra_columns(self) -> list[str]:
        """The names of the user's own columns, such as a year or a genre, which no analysis reads."""
        return [name for name in self.table if name not in COLUMNS]

    def with_messages(self, log: Log) -> "Corpus":
        """Return this corpus with the notes and warnings of `log` after its own."""
        return replace(self, notes=(*self.notes, *log.notes), warnings=(*self.warnings, *log.warnings))

    def __repr__(self) -> str:
        parts = [f"{len(self.table):,} texts in {self.table['group'].nunique():,} groups"]
        features = () if self.features is None else self.features
        for kind, names in (
            ("extra columns", self.extra_columns),
            ("vectors", self.vectors),
            ("features", features),
        ):
            if len(names):
                parts.append(f"{kind} {listing(names, 3)}")
        if self.warnings:
            parts.append(f"warnings: {len(self.warnings)}")
        return f"<Corpus '{self.name}': {'; '.join(parts)}>"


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
    encoding: str | None = setting(None, "that of files not in Unicode, as in cp1251; by default detected")
    clean_text: bool = setting(True, "rejoins words broken at line ends, and removes editors' marks")


@dataclass
class CorpusOptions(ReadingOptions):
    """The `corpus.*` keys of a study, which can also draw a sample."""

    sample: int | str | None = setting("auto", "texts to keep in each group: a number, auto, or null for all")
    seed: int = setting(0, "the seed of every sample of texts")
    max_texts: int = setting(5000, "the most texts that the classifiers read", ge=20, le=limits.TEXTS)
