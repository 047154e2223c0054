"""Cuts texts to like lengths for Delta. Short texts lack the same words, and cluster whoever wrote them."""

import pandas as pd

from stylescope.methods.lengths import common_lengths
from stylescope.text.lazy import each
from stylescope.text.passages import excerpt
from stylescope.workspace import View

# Up to this ratio of the groups' median lengths, or from this many words on, length hardly shows.
_MOST_RATIO, _LONG_TEXT = 1.5, 5000
# A few stray notes must not set the length of all the other texts.
_FEWEST_TEXTS, _LEAST_SHARE = 10, 0.05


def like_passages(view: View) -> View:
    """Return the middle of each text if the groups' lengths differ enough to matter, and else `view`."""
    lengths = pd.Series(view.lengths)[view.lengths > 0]
    sizes = lengths.groupby(view.table["group"]).transform("size")
    lengths = lengths[sizes >= min(_FEWEST_TEXTS, _LEAST_SHARE * len(lengths))]
    groups = pd.factorize(view.table["group"][lengths.index])[0]
    medians = lengths.groupby(groups).median()
    if not (medians.min() < _LONG_TEXT and medians.max() > _MOST_RATIO * medians.min()):
        return view
    words = view.lengths.copy()
    hashes = pd.util.hash_array(view.table["id"][lengths.index].to_numpy(object))
    words[lengths.index] = common_lengths(lengths.to_numpy(), groups, hashes)
    if (words == view.lengths).all():
        return view
    skipped = (view.lengths - words) // 2
    passages = map(excerpt, each(view.table["text"]), skipped.tolist(), words.tolist())
    return view.with_passages(list(passages), skipped)
