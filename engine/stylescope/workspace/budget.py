"""The even sample of a corpus that a model can read within a budget of tokens.

It has fewer texts rather than shorter ones: every score falls as texts shorten, while fewer texts only
widen its interval. Passages are read only if the texts are so long that too few would fit.
"""

from bisect import bisect_right
from dataclasses import dataclass

import numpy as np
import pandas as pd

from stylescope.corpus.design import Design
from stylescope.corpus.mapped import keep_rows
from stylescope.corpus.sampling import chief_groups, draw_evenly, hash_ids
from stylescope.methods.lengths import are_alike
from stylescope.text.lazy import each
from stylescope.text.passages import excerpt
from stylescope.workspace.settings import Settings
from stylescope.workspace.views import View

# Of UTF-8. A tokeniser would have to be fetched first, and would give each model another sample.
BYTES_A_TOKEN = 4
_FEWEST_TEXTS, _FEWEST_A_GROUP = 50, 4


@dataclass(frozen=True)
class Drawn:
    """The `rows` that were drawn, their `table`, and their `tokens`. So many texts were `cut` to passages."""

    rows: np.ndarray
    table: pd.DataFrame
    tokens: int
    cut: int

    def is_enough(self, of: int) -> bool:
        """Return whether these can stand for so many texts. Long ones that may not be cut leave too few."""
        return 2 * len(self.rows) >= min(of, _FEWEST_TEXTS)


def draw_within(budget: int, texts: View, design: Design, settings: Settings, *, whole: bool) -> Drawn | None:
    """Return as many texts from each group as the budget allows, or None if it allows all.

    Works take turns, and a rewrite comes with its source. Groups are left out, the smallest first, only if
    there is not room for a few texts of each. Texts stay `whole` where supplied features describe them.
    """
    table, seed, words = texts.table, settings.corpus.seed, np.maximum(texts.lengths, 1)
    tokens = np.ceil([len(text.encode()) / BYTES_A_TOKEN for text in each(table["text"])])
    if _costs(tokens, words, design, settings).sum() <= budget:
        return None
    affordable_words = budget * words.sum() / tokens.sum()
    longest = max(1, int(affordable_words / min(len(table), _FEWEST_TEXTS)))
    read = words if whole else np.minimum(words, longest)
    labels = table.drop(columns="text").assign(cost=_costs(tokens * read / words, read, design, settings))
    labels = labels[labels["group"].isin(_affordable_groups(labels, design, budget, seed))]
    rows = _affordable_texts(labels, budget, seed).index.to_numpy()

    drawn = keep_rows(table, table.index.isin(rows))
    spare = (words - read)[rows]
    if spare.any():
        # A passage lies anywhere in its text, since openings have a style of their own.
        skipped = hash_ids(drawn["id"], seed + 1) % (spare + 1).astype(np.uint64)
        passages = list(map(excerpt, each(drawn["text"]), skipped.tolist(), read[rows].tolist()))
        drawn = drawn.assign(text=drawn["text"].where(spare == 0, passages))
    return Drawn(rows, drawn, int(labels["cost"][rows].sum()), int(np.count_nonzero(spare)))


def _costs(tokens: np.ndarray, words: np.ndarray, design: Design, settings: Settings) -> np.ndarray:
    """Return each text's tokens, with those of the passage that is embedded too if lengths are unlike."""
    if not settings.equal_lengths or are_alike(words, design.codes):
        return tokens
    shortest = pd.Series(words).groupby(design.codes).median().min()
    return tokens * (1 + np.minimum(1, shortest / words))


def _draw(labels: pd.DataFrame, quota: int, seed: int) -> pd.DataFrame:
    return labels[draw_evenly(labels, quota, seed)]


def _affordable_groups(labels: pd.DataFrame, design: Design, budget: float, seed: int) -> list[str]:
    """Return the groups that can have a few texts each: those that others are compared with, first."""
    references = [] if design.reference is None else [design.reference]
    ranked = list(dict.fromkeys([*references, *chief_groups(labels, len(design.groups), seed)]))
    few = _draw(labels, _FEWEST_A_GROUP, seed)

    def cost(groups: int) -> float:
        return _draw(few[few["group"].isin(ranked[:groups])], _FEWEST_A_GROUP, seed)["cost"].sum()

    return ranked[: max(2, bisect_right(range(1, len(ranked) + 1), budget, key=cost))]


def _affordable_texts(labels: pd.DataFrame, budget: int, seed: int) -> pd.DataFrame:
    """Return the texts that are drawn with the largest quota a group that the budget allows."""
    most = min(labels["group"].value_counts().max(), int(budget / labels["cost"].min()) + 1)
    labels = _draw(labels, most, seed)
    quota = bisect_right(range(1, most + 1), budget, key=lambda n: _draw(labels, n, seed)["cost"].sum())
    return _draw(labels, max(1, quota), seed)
