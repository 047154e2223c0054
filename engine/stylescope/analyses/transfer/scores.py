"""From the validators' verdicts to their scores, each beside what it would be if style played no part."""

from typing import Any

import numpy as np
import pandas as pd

from stylescope.corpus.design import ALL
from stylescope.methods.intervals import balanced_interval, difference_interval, f1_interval, share_interval

HELD_OUT, HELD_OUT_RANDOM, TRANSFER = "held_out", "held_out_random", "transfer"
OTHER_AUTHORS, UNSTYLED = "other_authors", "unstyled"

_KEYS = ["validator", "split", "author", "generator"]
_ACCURACY, _F1 = ["accuracy", "ci_low", "ci_high"], ["macro_f1", "f1_low", "f1_high"]
_BALANCED = ["balanced_accuracy", "balanced_low", "balanced_high", "balanced_chance"]
_CONTROL, _LEAD = ["control", "control_low", "control_high"], ["lead", "lead_low", "lead_high"]
COLUMNS = [*_KEYS, *_ACCURACY, *_F1, "n", "works", "chance", *_BALANCED, *_CONTROL, *_LEAD, "control_texts"]

Row = dict[str, Any]


def score_table(found: pd.DataFrame, candidates: list[str]) -> pd.DataFrame:
    """Return a row for each author and LLM, and for all. Texts in no candidate's style are only controls."""
    scores = []
    for (validator, split), rows in found.groupby(["validator", "split"]):
        scored = rows[rows["author"].isin(candidates)]
        if scored.empty:
            continue
        for generator in [ALL, *scored["generator"].unique()] if split == TRANSFER else [""]:
            cell = scored if generator == ALL else scored[scored["generator"] == generator]
            tested = [name for name in candidates if name in set(cell["author"])]
            by_author = {
                author: _shares(cell, author) for author in (tested if split == TRANSFER else candidates)
            }
            for author in tested:
                by_author[author] |= _controlled(by_author[author], rows, cell, author)
            control = np.mean([by_author[author].get("control", np.nan) for author in tested])
            pooled = _shares(cell, ALL) | _balanced(cell, tested) | {"control": control}
            labels = {"validator": validator, "split": split, "generator": generator}
            scores += [labels | {"author": name} | row for name, row in {ALL: pooled, **by_author}.items()]
    table = pd.DataFrame(scores, columns=COLUMNS)
    return table.assign(
        chance=1 / len(candidates), control_texts=table["control_texts"].fillna("").astype(str)
    )


def _verdicts(rows: pd.DataFrame) -> tuple[np.ndarray, ...]:
    return tuple(rows[name].to_numpy() for name in ("author", "predicted", "unit"))


def _shares(cell: pd.DataFrame, author: str) -> Row:
    truth, predicted, units = _verdicts(cell)
    own = (truth == author) | (author == ALL)
    accuracy = share_interval((truth == predicted)[own], units[own])
    f1 = f1_interval(truth, predicted, units, pd.unique(truth[own]))
    return dict(zip(_ACCURACY + _F1, accuracy + f1, strict=True), n=own.sum(), works=len(set(units[own])))


def _balanced(cell: pd.DataFrame, tested: list[str]) -> Row:
    """Return the mean of the authors' shares, and what the same verdicts would score if dealt at random."""
    if len(tested) < 2:
        return {}
    truth, predicted, units = _verdicts(cell)
    chance = cell["predicted"].isin(tested).mean() / len(tested)
    return dict(zip(_BALANCED, (*balanced_interval(truth == predicted, truth, units), chance), strict=True))


def _controlled(share: Row, rows: pd.DataFrame, cell: pd.DataFrame, author: str) -> Row:
    """Return the share of the same LLMs' (or the humans') other texts that go to an author, and the lead.

    Texts in other authors' styles and texts in nobody's are two controls, of which the higher counts.
    """
    generators = cell.loc[cell["author"] == author, "generator"].unique()
    others = rows[rows["generator"].isin(generators) & (rows["author"] != author)]
    controls = {
        kind: share_interval((texts["predicted"] == author).to_numpy(), texts["unit"].to_numpy())
        for kind, texts in others.groupby(np.where(others["author"] == "", UNSTYLED, OTHER_AUTHORS))
        if texts["generator"].nunique() == len(generators)
    }
    if not controls:
        return {}
    kind = max(controls, key=lambda kind: controls[kind][0])
    lead = difference_interval([share[name] for name in _ACCURACY], controls[kind])
    return dict(zip(_CONTROL + _LEAD, controls[kind] + lead, strict=True), control_texts=kind)
