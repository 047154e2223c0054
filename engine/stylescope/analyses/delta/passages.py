"""Cuts texts to like lengths for Delta. Short texts lack the same words, and cluster whoever wrote them."""

import numpy as np
import pandas as pd

from stylescope.corpus.sampling import hash_ids
from stylescope.methods.lengths import any_far_apart, common_lengths
from stylescope.text.counts import Counts
from stylescope.text.lazy import each
from stylescope.text.passages import excerpt
from stylescope.workspace import View

# A few stray notes, or a group of mere phrases, must not set the length of all the other texts.
_FEWEST_TEXTS, _LEAST_SHARE, _FEWEST_WORDS = 10, 0.05, 20


def like_passages(view: View) -> View:
    """Return the middle of each text if the groups' lengths differ enough to matter, and else `view`."""
    words = _allowed(view.lengths, view.table["group"], view.table["id"])
    if (words == view.lengths).all():
        return view
    skipped = (view.lengths - words) // 2
    passages = map(excerpt, each(view.table["text"]), skipped.tolist(), words.tolist())
    return view.with_passages(list(passages), skipped)


def like_samples(counts: Counts, works: pd.DataFrame) -> Counts:
    """Return the counts of a random sample of each work's words if the groups' works differ in length."""
    words = _allowed(counts.totals, works["group"], works["name"])
    if (words == counts.totals).all():
        return counts
    matrix = counts.matrix.sorted_indices()
    shares = np.repeat(words / counts.totals, np.diff(matrix.indptr))
    matrix.data = np.random.default_rng(0).binomial(matrix.data.astype(np.int64), shares)
    matrix.eliminate_zeros()
    return Counts(matrix, counts.terms, words)


def _allowed(words: np.ndarray, groups: pd.Series, names: pd.Series) -> np.ndarray:
    """Return how many of its words each text or work may keep."""
    lengths = pd.Series(words)[words > 0]
    by_group = lengths.groupby(groups)
    enough = by_group.transform("size") >= min(_FEWEST_TEXTS, _LEAST_SHARE * len(lengths))
    phrases = by_group.transform("median") < min(_FEWEST_WORDS, lengths.median() / 2)
    rows = lengths.index[enough & ~phrases]
    codes, allowed = pd.factorize(groups[rows])[0], words.copy()
    if any_far_apart(words[rows], codes):
        allowed[rows] = common_lengths(words[rows], codes, hash_ids(names[rows], seed=0))
    return allowed
