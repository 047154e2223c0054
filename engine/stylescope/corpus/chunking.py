"""Cuts long texts into chunks of about equal length that end with a sentence."""

from dataclasses import replace
from itertools import chain
from typing import Literal

import numpy as np
import pandas as pd

from stylescope.corpus import limits
from stylescope.corpus.mapped import store_texts
from stylescope.corpus.sampling import sample_corpus
from stylescope.corpus.schema import Corpus, CorpusOptions
from stylescope.runtime.errors import InputError, listing
from stylescope.text.passages import split_text
from stylescope.text.words import count_spaced_words, word_totals

LONG_TEXT = 3000
USUAL_CHUNK = 500
_SHORTEST_CHUNK = 10


def chunk_corpus(
    corpus: Corpus, chunk_words: int | Literal["auto"] | None, options: CorpusOptions | None = None
) -> Corpus:
    """Cut long texts into chunks and apply `options.sample`. What was chosen goes in the notes."""
    options = options or CorpusOptions()
    if chunk_words not in ("auto", None) and (type(chunk_words) is not int or chunk_words < _SHORTEST_CHUNK):
        raise InputError(f"chunk_words={chunk_words} must be auto, null or at least {_SHORTEST_CHUNK} words.")
    measured = bool(corpus.vectors) or corpus.features is not None
    if measured and chunk_words == "auto" and not _has_long_text(corpus.table["text"]):
        return sample_corpus(corpus, options, was_cut=False)
    words = word_totals(corpus.table["text"])
    size = _choose_size(words, corpus.table) if chunk_words == "auto" else chunk_words
    pieces = ((words + size // 2) // size).clip(lower=1) if size else pd.Series(1, words.index)
    cut = bool((pieces > 1).any())

    if cut and measured:
        cut = False
        reason = "Texts are kept whole, since their vectors or features were given for whole texts."
        if chunk_words == "auto":
            corpus = replace(corpus, notes=(*corpus.notes, reason))
        else:
            corpus = replace(corpus, warnings=(*corpus.warnings, f"chunk_words={size} is ignored. {reason}"))
    elif cut and size:
        limits.check_count(f"{corpus.name} at chunk_words={size}", int(pieces.sum()))
        note = (
            f"Cut {(pieces > 1).sum():,} of {len(pieces):,} texts into {pieces[pieces > 1].sum():,} chunks "
            f"of about {size} words. Set chunk_words to another length, or to null to keep texts whole."
        )
        corpus = replace(
            corpus,
            table=_cut_table(corpus.table, words, pieces),
            notes=(*corpus.notes, note),
            warnings=(*corpus.warnings, *_length_warnings(words, corpus.table, size)),
        )
    elif chunk_words == "auto" and words.any() and not measured:
        note = f"Kept texts whole (chunk_words=auto): the median is {words[words > 0].median():,.0f} words."
        corpus = replace(corpus, notes=(*corpus.notes, note))
    return sample_corpus(corpus, options, was_cut=cut)


def _has_long_text(texts: pd.Series) -> bool:
    """A word and its space take two characters, so most texts need not be counted."""
    return any(
        count_spaced_words(texts.iloc[row]) > LONG_TEXT
        for row in np.flatnonzero(texts.str.len() > 2 * LONG_TEXT)
    )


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


def _length_warnings(words: pd.Series, table: pd.DataFrame, size: int) -> list[str]:
    """Most measures of style change with length, which would then tell imitations from originals."""
    generated = words[(table["generator"] != "") & (words > 0)]
    if generated.empty or 2 * _matching_size(generated) > size:
        return []
    return [
        f"The generated texts have about {generated.median():,.0f} words and the chunks {size:,}, so length "
        f"alone can tell them apart. Set chunk_words={_matching_size(generated)}, or generate longer texts."
    ]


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
