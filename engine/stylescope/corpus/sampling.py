"""Even samples, in which the groups take turns.

`sample_corpus` shrinks a corpus of cut-up novels before anything is computed. `Sampler` picks the texts of a
large corpus that one analysis reads. Both depend on the ids and the seed, not on the order of the rows.
"""

import hashlib
from dataclasses import replace

import numpy as np
import pandas as pd

from stylescope.corpus.mapped import keep_rows
from stylescope.corpus.schema import Corpus, CorpusOptions, Sample
from stylescope.runtime.errors import InputError, listing
from stylescope.runtime.scratch import take
from stylescope.text.words import word_totals

AUTO_WORDS = 300_000
_FEWEST_PER_GROUP = 20
_CHARACTERS_A_TEXT = 2500  # A sample of longer texts has fewer of them.
_TEXTS_A_GROUP, _FEWEST_GROUPS = 100, 50


def in_turns(groups: pd.Series, most: int) -> np.ndarray:
    """Return the index of the first member of each group, then of the second of each, up to `most` in all."""
    turns = groups.groupby(groups).cumcount()
    return turns.sort_values(kind="stable").index[:most].to_numpy()


def hash_ids(ids: pd.Series, seed: int) -> np.ndarray:
    """Return a random number for each id, which depends on that id and the seed alone."""
    return pd.util.hash_array(ids.to_numpy(object), hash_key=f"{seed % 2**64:016x}", categorize=False)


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
    kept = draw_evenly(table, quota, options.seed)
    if kept.all():
        return corpus

    from stylescope.corpus.ties import find_overlaps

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
        sample=Sample(int(kept.sum()), len(table)),
        overlaps=find_overlaps(table) if corpus.overlaps is None else corpus.overlaps,
    )


def draw_evenly(table: pd.DataFrame, quota: int, seed: int) -> np.ndarray:
    """Return which rows to keep. Works take turns, and a rewrite takes the turn of its source."""
    # Ordered by hashed ids, so that adding a book leaves the draw from the others, and the cache, valid.
    # The rewrites of an absent text go by its id first, so that every group draws the same ones.
    absent = (table["source"] != "") & ~table["source"].isin(table["id"])
    hashes = [
        (_hash(seed, source) if is_absent else "") + _hash(seed, text_id)
        for text_id, source, is_absent in zip(table["id"], table["source"], absent, strict=True)
    ]
    tied = table["id"].isin(table["source"]) | (table["source"] != "")
    order = table[["id", "group", "work", "source"]].assign(hash=hashes, untied=~tied).sort_values("hash")
    order["turn"] = order.groupby(["group", "work", "untied"]).cumcount()
    origin = order["source"].where(order["source"].isin(order["id"]), order["id"])
    order[["turn", "hash"]] = order.set_index("id").loc[origin, ["turn", "hash"]].set_axis(order.index)
    drawn = order.sort_values(["untied", "turn", "hash", "id"]).groupby("group").head(quota)
    kept = table["id"].isin(drawn["id"])
    while (needed := table["id"].isin(table["source"][kept]) & ~kept).any():
        kept |= needed
    return kept.to_numpy()


def _hash(seed: int, text_id: str) -> str:
    return hashlib.sha256(f"{seed}:{text_id}".encode()).hexdigest()


class Sampler:
    """Draws texts from the groups in turn."""

    def __init__(self, table: pd.DataFrame, seed: int) -> None:
        self._labels, self._seed = table[["group", "author", "generator"]], seed
        self._lengths = table["text"].str.len().to_numpy()
        # A rewrite is ordered by the hash of its source, so that the two tend to be drawn together.
        own, of_source = (
            hash_ids(ids, seed)
            for ids in (table["id"], table["source"].where(table["source"] != "", table["id"]))
        )
        self._order = np.lexsort((own, of_source))
        self._groups = pd.factorize(table["group"])[0]

    def texts(self, most: int) -> np.ndarray:
        """Return the rows of up to `most` texts that are not withheld."""
        return self._draw(self._lengths > 0, most)

    def to_classify(self, most: int, *, withheld: bool) -> np.ndarray:
        """Return rows from as many groups as leave each enough to learn from, `withheld` texts or not."""
        eligible = (self._lengths > 0) | withheld
        groups = chief_groups(self._labels[eligible], max(_FEWEST_GROUPS, most // _TEXTS_A_GROUP), self._seed)
        return self._draw(eligible & self._labels["group"].isin(groups).to_numpy(), most)

    def _draw(self, eligible: np.ndarray, most: int) -> np.ndarray:
        rows = self._order[eligible[self._order]]
        rows = in_turns(pd.Series(self._groups[rows], rows), most)
        affordable = np.searchsorted(self._lengths[rows].cumsum(), most * _CHARACTERS_A_TEXT)
        return np.sort(rows[: max(affordable, most // 10)])


def chief_groups(labels: pd.DataFrame, most: int, seed: int) -> list[str]:
    """Return the largest groups, imitated authors first. Humans and LLMs have half of the places each.

    Among authors with as many texts, the seed decides.
    """
    groups = labels.groupby("group", sort=False).agg(
        author=("author", "first"), generator=("generator", "first"), texts=("author", "size")
    )
    generated = groups["generator"] != ""
    groups["imitated"] = generated.groupby(groups["author"]).transform("any")
    groups["by_author"] = groups["texts"].groupby(groups["author"]).transform("sum")
    groups["lot"] = hash_ids(groups["author"].where(groups["author"] != "", groups.index), seed)
    ranked = groups.sort_values(
        ["imitated", "by_author", "lot", "texts", "group"], ascending=[False, False, True, False, True]
    )
    return list(in_turns(ranked["generator"] != "", most))
