"""Draws the same number of texts from each group, spread over its works."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from stylescope.corpus.mapped import keep_rows
from stylescope.corpus.schema import Corpus, CorpusOptions
from stylescope.runtime.errors import InputError, listing
from stylescope.runtime.scratch import take
from stylescope.text.words import word_totals

AUTO_WORDS = 300_000
_FEWEST_PER_GROUP = 20


def sample_corpus(corpus: Corpus, options: CorpusOptions, *, was_cut: bool) -> Corpus:
    """Apply `options.sample`. `auto` touches only a corpus that `was_cut` from long texts."""
    table, quota = corpus.table, options.sample
    if quota not in ("auto", None) and (type(quota) is not int or quota < 1):
        raise InputError(f"corpus.sample={quota} must be auto, null or the number of texts to keep a group.")
    if quota is None or (quota == "auto" and not was_cut):
        return corpus
    words = word_totals(table["text"])
    if isinstance(quota, str):
        if words.sum() <= 1.25 * AUTO_WORDS:
            return corpus
        quota = max(round(AUTO_WORDS / words.groupby(table["group"]).mean().sum()), _FEWEST_PER_GROUP)
    kept = _draw(table, quota, options.seed)
    if kept.all():
        return corpus

    sizes = table["group"].value_counts(sort=False)
    fewer = f" ({listing(sizes.index[sizes < quota])} had fewer)" if (sizes < quota).any() else ""
    note = (
        f"Sampled {quota:,} texts a group{fewer}, spread over its works, with corpus.seed={options.seed}: "
        f"{kept.sum():,} of {len(table):,} texts, {words[kept].sum():,} of {words.sum():,} words. "
        "Set corpus.sample=null to use them all, or to a number of texts a group."
    )
    return replace(
        corpus,
        table=keep_rows(table, kept),
        vectors={name: take(vectors, np.flatnonzero(kept)) for name, vectors in corpus.vectors.items()},
        features=None if corpus.features is None else corpus.features[kept].reset_index(drop=True),
        notes=(*corpus.notes, note),
    )


def was_sampled(notes: Iterable[str]) -> bool:
    """Whether a corpus's or a run's notes tell of a sample."""
    return any(note.startswith("Sampled ") for note in notes)


def _draw(table: pd.DataFrame, quota: int, seed: int) -> np.ndarray:
    """Which rows to keep. Works take turns, and a rewrite takes the turn of its source."""
    # A lot is a hash of the id, so that adding a book leaves the draw from the others, and the cache, valid.
    lots = [hashlib.sha256(f"{seed}:{text_id}".encode()).hexdigest() for text_id in table["id"]]
    tied = table["id"].isin(table["source"]) | (table["source"] != "")
    order = table[["id", "group", "work", "source"]].assign(lot=lots, untied=~tied).sort_values("lot")
    order["turn"] = order.groupby(["group", "work", "untied"]).cumcount()
    origin = order["source"].where(order["source"].isin(order["id"]), order["id"])
    order[["turn", "lot"]] = order.set_index("id").loc[origin, ["turn", "lot"]].set_axis(order.index)
    drawn = order.sort_values(["untied", "turn", "lot", "id"]).groupby("group").head(quota)
    kept = table["id"].isin(drawn["id"])
    while (needed := table["id"].isin(table["source"][kept]) & ~kept).any():
        kept |= needed
    return kept.to_numpy()
