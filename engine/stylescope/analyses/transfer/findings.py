"""What each validator shows, in a few sentences."""

from typing import Any

import pandas as pd

from stylescope.analyses.transfer.scores import HELD_OUT, OTHER_AUTHORS, TRANSFER, UNSTYLED
from stylescope.corpus.design import ALL
from stylescope.report.wording import count, percent

_EVIDENCE = {"char_ngrams": "character patterns", "function_words": "function words"}
_CONTROLS = {OTHER_AUTHORS: "imitations of others", UNSTYLED: "unstyled texts"}


def findings(scores: pd.DataFrame, left_out: int, *, controlled: bool) -> list[str]:
    """Return a finding for each validator. Results that are not `controlled` say nothing of imitations."""
    found = []
    for validator, rows in scores.groupby("validator"):
        classifier = f"Trained on the human authors' {_EVIDENCE[str(validator)]}, a classifier"
        sentences = [_own_texts(rows[rows["split"] == HELD_OUT], classifier)]
        cells = rows[(rows["split"] == TRANSFER) & (rows["author"] != ALL) & (rows["generator"] != ALL)]
        if controlled:
            sentences += [_with_control(cells.dropna(subset="control"))]
            sentences += [_without_control(cells[cells["control"].isna()])]
        if left_out:
            sentences.append(
                f"It does not judge {count(left_out, 'LLM text')} tied to a work that it was trained on."
            )
        found.append(" ".join(filter(None, sentences)))
    return found


def _own_texts(rows: pd.DataFrame, classifier: str) -> str:
    pooled = rows[rows["author"] == ALL].dropna(subset="balanced_accuracy")
    if pooled.empty:
        return (
            f"{classifier} gets no score on their own texts: that takes two authors with two works each, or "
            "it may recognise the book and not the author."
        )
    own = next(pooled.itertuples())
    text = (
        f"{classifier} has a balanced accuracy of {percent(own.balanced_accuracy)}{_range(own)} on works "
        f"that it has not seen, where chance is {percent(own.balanced_chance)}."
    )
    if own.balanced_low <= own.balanced_chance:
        text += " That is not reliably better than chance."
    if untested := (rows["n"] == 0).sum():
        text += f" That leaves {count(untested, 'author')} untested, for too few works."
    return text


def _range(row: Any) -> str:
    if pd.isna(row.balanced_low):
        return ""
    return f" (95% interval {percent(row.balanced_low)} to {percent(row.balanced_high)})"


def _with_control(cells: pd.DataFrame) -> str:
    if cells.empty:
        return ""
    ends = cells.sort_values("lead", ascending=False, kind="stable").iloc[[0, -1][: len(cells)]]
    shares = [
        f"{percent(cell.accuracy)} of {cell.generator}'s imitations of {cell.author} to {cell.author}, "
        f"against {percent(cell.control)} of its {_CONTROLS[cell.control_texts]}"
        for cell in ends.itertuples()
    ]
    clear = (cells["lead_low"] > 0).sum()
    if len(cells) == 1:
        return f"It gives {shares[0]}, which is {'a' if clear else 'no'} reliable lead."
    return (
        f"Of {len(cells):,} sets of imitations, it gives {clear or 'none'} to the imitated author reliably "
        f"more often than the same LLM's other texts. At best it gives {shares[0]}; at worst, {shares[1]}."
    )


def _without_control(cells: pd.DataFrame) -> str:
    if cells.empty:
        return ""
    cell = next(cells.itertuples())
    share = f"{percent(cell.accuracy)} of {cell.generator}'s imitations of {cell.author} to {cell.author}"
    others = f" The same holds for {count(len(cells) - 1, 'more set')}." if len(cells) > 1 else ""
    return (
        f"It gives {share}, which cannot show that the imitation worked: it must name someone, and there is "
        f"no other text by {cell.generator} to show where that LLM's writing goes anyway.{others}"
    )
