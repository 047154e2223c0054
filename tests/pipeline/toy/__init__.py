"""How many of each group's words are long. This is a pattern for a new analysis.

To try it, copy this folder into `engine/stylescope/analyses/`, and add "toy" to `pipeline/registry.py`.
"""

from dataclasses import dataclass

import numpy as np

from stylescope.analyses import Analysis, Skip, Tables
from stylescope.report import Subject
from stylescope.runtime.options import setting
from stylescope.workspace import Workspace


@dataclass
class ToyOptions:
    """The `toy.*` keys."""

    letters: int = setting(7, "The fewest letters in a long word", ge=2, le=50)


def check(work: Workspace) -> Skip | None:
    """Return the reason, with the way out, if there is nothing to count."""
    if _is_long(work).any():
        return None
    return Skip(f"no word has {work.options(ToyOptions).letters} letters. Lower toy.letters.")


def run(work: Workspace, earlier: Tables) -> Tables:
    """Return the table `toy`, with a row for each group."""
    texts, counts = work.texts.table, work.texts.counts
    by_text = texts.assign(words=counts.totals, long_words=counts.matrix[:, _is_long(work)].sum(axis=1))
    table = by_text.groupby("group", sort=False, as_index=False)[["words", "long_words"]].sum()
    return {"toy": table.assign(share=table["long_words"] / table["words"])}


def _is_long(work: Workspace) -> np.ndarray:
    """Return whether each counted word is long. The workspace counts once, however often it is asked."""
    letters = work.options(ToyOptions).letters
    return np.array([len(word) >= letters for word in work.texts.counts.terms], bool)


ANALYSIS = Analysis("toy", Subject.TEXTS, run, check, options={"toy": ToyOptions})
