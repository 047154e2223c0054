"""Keeps length from passing for style: texts are cut alike, and those that cannot be cut are matched."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from stylescope.corpus.sampling import hash_ids
from stylescope.methods.lengths import are_alike, common_lengths, matched_rows
from stylescope.runtime.errors import listing
from stylescope.runtime.log import Log
from stylescope.text.lazy import each
from stylescope.text.passages import excerpt
from stylescope.workspace.views import View

# Even the shortest texts lose about a sentence, or only the longer groups would break off in mid-sentence.
_MARGIN_WORDS, _MARGIN_SHARE = 20, 8
_STRAY_TEXTS, _FEWEST_WORDS = 0.05, 20


@dataclass(frozen=True)
class Equalised:
    """Texts whose lengths do not tell their groups apart, and for `run.json` what was done to them."""

    view: View
    account: dict[str, Any]


def check_lengths(view: View) -> Equalised:
    """Return the texts as they are, with whether their lengths are alike."""
    present = view.lengths > 0
    alike = are_alike(view.lengths[present], _groups(view, present))
    return Equalised(view, {"treatment": "alike" if alike else "unequal"} if present.any() else {})


def cut_alike(view: View, seed: int, log: Log) -> Equalised:
    """Return the texts, each cut to a passage if the groups' lengths differ. Withheld texts stay empty."""
    checked = check_lengths(view)
    if checked.account.get("treatment") != "unequal":
        return checked
    rows, strays = _without_strays(view, view.lengths, log)
    view = view.take(rows)
    if strays and check_lengths(view).account["treatment"] == "alike":
        return Equalised(view, {"treatment": "alike", "left_out": strays})

    lengths, present, hashes = view.lengths, view.lengths > 0, _hashes(view, seed)
    words = lengths.copy()
    words[present] = common_lengths(lengths[present], _groups(view, present), hashes[present])
    words -= np.minimum(words // _MARGIN_SHARE, _MARGIN_WORDS)
    # A passage lies anywhere in its text, since openings have a style of their own.
    skipped = (hashes % (lengths - words + 1).astype(np.uint64)).astype(np.int64)
    passages = list(map(excerpt, each(view.table["text"]), skipped.tolist(), words.tolist()))
    medians = pd.Series(lengths[present]).groupby(view.table["group"].to_numpy()[present]).median()
    log.note(
        f"The groups' texts differ in length, with medians from {medians.min():,.0f} words "
        f"('{medians.idxmin()}') to {medians.max():,.0f} ('{medians.idxmax()}'). The classifiers and the "
        f"scorecard read a passage of each, alike in length: {words.sum():,} of {lengths.sum():,} words."
    )
    account = {
        "treatment": "cut",
        "left_out": strays,
        "median_words": round(np.median(words[present])),
        "words": int(words.sum()),
        "of": int(lengths.sum()),
    }
    return Equalised(view.with_passages(passages, skipped), account)


def match_lengths(view: View, lengths: np.ndarray, seed: int, log: Log) -> Equalised:
    """Return whole texts of like lengths, or none. Those of unknown length, 0 or NaN, are kept."""
    known = lengths > 0
    account: dict[str, Any] = {"texts": len(view), "of": len(view), "unknown": int((~known).sum())}
    if are_alike(lengths[known], _groups(view, known)):
        return Equalised(view, {"treatment": "alike" if known.any() else "unknown", **account})
    rows, strays = _without_strays(view, lengths, log)
    rows = rows[known[rows]]
    rows = rows[matched_rows(lengths[rows], _groups(view, rows), _hashes(view, seed)[rows])]
    kept = np.union1d(rows, np.flatnonzero(~known)) if len(rows) else rows
    groups = view.table["group"]
    left_out = list(groups[~groups.isin(groups.iloc[kept])].unique()) if len(kept) else []
    if apart := [group for group in left_out if group not in strays]:
        log.warn(
            f"The supplied vectors and features give no score for {listing(apart)}: too few of their texts "
            "are as long as the other groups'. Supply them for texts of one length."
        )
    account |= {
        "treatment": "matched" if len(kept) else "unmatched",
        "texts": len(kept),
        "left_out": left_out,
    }
    return Equalised(view.take(kept), account)


def _without_strays(view: View, lengths: np.ndarray, log: Log) -> tuple[np.ndarray, list[str]]:
    """Return the rows to keep, and the groups too short to set the length of all: phrases, or a few notes."""
    texts = view.table[["group", "author", "generator"]].assign(words=lengths)[lengths > 0]
    medians = texts.groupby("group")["words"].transform("median")
    short = 2 * medians < texts["words"].median()
    notes = short & ~texts["author"].isin(texts.loc[texts["generator"] != "", "author"])
    stray = (short & (medians < _FEWEST_WORDS)) | (notes & (notes.mean() <= _STRAY_TEXTS))
    strays = list(texts.loc[stray, "group"].unique()) if texts.loc[~stray, "group"].nunique() > 1 else []
    if strays:
        log.warn(
            f"The classifiers and the scorecard leave out {listing(strays)}, whose texts are too short to "
            "compare with the rest. Add longer texts, or study the short ones in a corpus of their own."
        )
    return np.flatnonzero(~view.table["group"].isin(strays)), strays


def _groups(view: View, chosen: np.ndarray) -> np.ndarray:
    return pd.factorize(view.table["group"].iloc[chosen], sort=True)[0]


def _hashes(view: View, seed: int) -> np.ndarray:
    """Return a random number for each text, from its id, so that a rerun finds its passage in the cache."""
    return hash_ids(view.table["id"], seed + 1)  # not the sampler's seed, which has favoured low hashes
