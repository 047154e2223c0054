"""Cuts long texts into chunks of about equal length that end with a sentence."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from typing import Any, Literal

import numpy as np
import pandas as pd

from stylescope.corpus import limits
from stylescope.corpus.in_memory import as_options, check_corpus
from stylescope.corpus.mapped import store_texts
from stylescope.corpus.sampling import sample_corpus
from stylescope.corpus.schema import Corpus, CorpusOptions
from stylescope.runtime.errors import InputError, listing
from stylescope.runtime.log import Log
from stylescope.text.passages import split_text
from stylescope.text.words import word_totals

LONG_TEXT = 3000
USUAL_CHUNK = 500
_SHORTEST_CHUNK = 10


def chunk_corpus(
    corpus: Corpus,
    chunk_words: int | Literal["auto"] | None = "auto",
    options: CorpusOptions | Mapping[str, Any] | None = None,
) -> Corpus:
    """Return the corpus as a study sees it: long texts cut into chunks, and very many chunks sampled.

    Args:
        corpus: What `load_corpus` returned. It is not changed.
        chunk_words: The length of a chunk. "auto" cuts only a corpus of long texts, and None cuts nothing.
        options: The `corpus.*` settings, of which `sample` and `seed` apply, as in {"sample": 100}.

    Returns:
        A corpus in which a chunk's id is its text's with `#1`, `#2`… Its notes tell what was chosen.

    >>> chunks = chunk_corpus(load_corpus("novels/"), 1000, {"sample": None})
    """
    check_corpus(corpus)
    check_chunk_words(chunk_words)
    options, table, log = as_options(options), corpus.table, Log()
    measured = bool(corpus.vectors) or corpus.features is not None
    if measured and chunk_words == "auto" and (table["text"].str.len() <= 2 * LONG_TEXT).all():
        return sample_corpus(corpus, options, was_cut=False)  # None is long, so no word need be counted.
    if chunk_words is None:
        return sample_corpus(corpus, options, was_cut=False)
    words = word_totals(table["text"])
    size = _choose_size(words, table) if chunk_words == "auto" else chunk_words
    pieces = ((words + size // 2) // size).clip(lower=1) if size else pd.Series(1, words.index)
    long = pieces > 1

    if long.any() and measured:
        reason = "Texts are kept whole, since their vectors or features were given for whole texts."
        if chunk_words == "auto":
            log.note(reason)
        else:
            log.warn(f"chunk_words={size} is ignored. {reason}")
    elif long.any() and size:
        limits.check_count(f"{corpus.name} at chunk_words={size}", int(pieces.sum()))
        log.note(
            f"Cut {long.sum():,} of {len(pieces):,} texts into {pieces[long].sum():,} chunks of about "
            f"{size} words. Set chunk_words to another length, or to null to keep texts whole."
        )
        corpus = replace(corpus, table=_cut_table(table, words, pieces))
    elif chunk_words == "auto" and words.any() and not measured:
        log.note(
            f"Kept texts whole (chunk_words=auto): the median is {words[words > 0].median():,.0f} words."
        )
    return sample_corpus(corpus.with_messages(log), options, was_cut=corpus.table is not table)


def check_chunk_words(chunk_words: object) -> None:
    is_length = isinstance(chunk_words, int | np.integer) and chunk_words >= _SHORTEST_CHUNK
    is_auto = isinstance(chunk_words, str) and chunk_words == "auto"
    if not (is_length or is_auto or chunk_words is None):
        raise InputError(f"chunk_words={chunk_words} must be auto, null or at least {_SHORTEST_CHUNK} words.")


def _choose_size(words: pd.Series, table: pd.DataFrame) -> int | None:
    """Cut when some group consists mainly of long texts; match the other groups' length, if any."""
    groups = table["group"]
    long_words = words.where(words > LONG_TEXT, 0).groupby(groups).transform("sum")
    in_long_group = 2 * long_words > words.groupby(groups).transform("sum")
    if not in_long_group.any():
        return None
    short = words[~in_long_group & (words > 0)]
    # A stray note beside the novels must not set their length, but a few imitations must.
    telling = len(short) >= 10 or (table.loc[short.index, "generator"] != "").any()
    return _matching_size(short) if telling else USUAL_CHUNK


def _matching_size(words: pd.Series) -> int:
    return min(max(round(words.median() / 50) * 50, 100), 1000)


def _cut_table(table: pd.DataFrame, words: pd.Series, pieces: pd.Series) -> pd.DataFrame:
    counts = dict(zip(table["id"], pieces, strict=True))

    def chunk_id(text_id: str, place: int) -> str:
        return f"{text_id}#{place + 1}" if counts.get(text_id, 1) > 1 else text_id

    ids, works, sources = [], [], []
    for text_id, work, source, count in zip(table["id"], table["work"], table["source"], pieces, strict=True):
        for place in range(count):
            ids.append(chunk_id(text_id, place))
            works.append(work or (text_id if count > 1 else ""))
            # A rewrite's chunk is tied to the chunk that lies as far through its source.
            sources.append(chunk_id(source, (2 * place + 1) * counts.get(source, 1) // (2 * count)))
    texts = store_texts(chain.from_iterable(map(split_text, table["text"], words, pieces)))
    labels = table.drop(columns="text").loc[table.index.repeat(pieces)].reset_index(drop=True)
    chunks = labels.assign(id=ids, text=texts, work=works, source=sources)[table.columns]
    if len(clashes := chunks["id"][chunks["id"].duplicated()]):
        raise InputError(f"The id {listing(clashes)} is also that of a chunk. Rename it without the #.")
    return chunks
