"""The habits that give imitations away: what they do more or less often than any of the author's works."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import regex

from stylescope.analyses.scorecard.nearness import LABELS, Card, find_cards
from stylescope.text.counts import Counts

FUNCTION_WORD, WORD = "function_word", "word"
PUNCTUATION, MEASURE, CATEGORY = "punctuation", "measure", "category"
_MARKS = {
    "commas": r"(?<!\d),|,(?!\d)|[，、،]",
    "semicolons": "[;؛]",
    "colons": r":(?!\d)",
    "dashes": r"-{2,}|[—–―]+| - ",
    "question marks": "[?؟]",
    "exclamation marks": "!",
    "ellipses": r"\.(?: ?\.){2,}",
    "brackets": r"\(",
    "quotation marks": r"""["«»]|(?<!\p{L})'|'(?!\p{L})""",
}
_CANDIDATE_WORDS = 300
_KEPT = 6  # of each kind, in each direction
_FEWEST_TEXTS = 3
_LEAST_EFFECT = 0.3
_FALSE_DISCOVERIES = 0.01
_SAME_HABIT = 0.7  # Measures that correlate more than this say one thing twice.
_COLUMNS = [*LABELS, "kind", "feature", "imitation", "own", "own_least", "own_most", "effect"]


def punctuation_rates(texts: Sequence[str], words: np.ndarray) -> pd.DataFrame:
    """Return each mark per 1,000 words of normalised texts, however it was typed."""
    names = {f"m{place}": name for place, name in enumerate(_MARKS)}
    pattern = regex.compile("|".join(f"(?P<{key}>{_MARKS[name]})" for key, name in names.items()))
    counts = pd.DataFrame([Counter(match.lastgroup for match in pattern.finditer(text)) for text in texts])
    counts = counts.reindex(index=range(len(texts)), columns=list(names)).fillna(0).rename(columns=names)
    return counts.mul(1000 / np.maximum(words, 1), axis="index")


def habits_table(
    words: Counts | None, function_words: set[str], measures: Mapping[str, pd.DataFrame], texts: pd.DataFrame
) -> pd.DataFrame:
    """Return each card's strongest habits, in words and in each kind of measure. `effect` is Cohen's d."""
    tables = []
    for card in find_cards(texts):
        kinds = dict(measures)
        if words is not None:
            sides = (card.originals, card.imitations)
            columns = np.union1d(*(words.most_frequent(rows, _CANDIDATE_WORDS) for rows in sides))
            rates = pd.DataFrame(1000 * words.shares(columns), columns=words.terms[columns])
            small = rates.columns.isin(function_words)
            kinds = {FUNCTION_WORD: rates.loc[:, small], WORD: rates.loc[:, ~small]} | kinds
        if min(len(card.originals), len(card.imitations)) >= _FEWEST_TEXTS:
            tables += [
                _habits(values.astype(float), card, texts["unit"]).assign(**card.labels, kind=kind)
                for kind, values in kinds.items()
                if not values.empty
            ]
    return pd.concat(tables, ignore_index=True)[_COLUMNS] if tables else pd.DataFrame(columns=_COLUMNS)


def _habits(values: pd.DataFrame, card: Card, units: pd.Series) -> pd.DataFrame:
    from scipy.stats import false_discovery_control, ttest_ind_from_stats

    own, imitated = values.iloc[card.originals], values.iloc[card.imitations]
    by_work = own.groupby(units).mean()[units[card.originals].value_counts().sort_index() >= _FEWEST_TEXTS]
    gap = imitated.mean() - own.mean()
    moments = np.array(
        [moment for side in (own, imitated) for moment in (side.mean(), side.std(), side.count())]
    )
    with np.errstate(divide="ignore", invalid="ignore"):  # A habit that never varies has no test.
        welch = ttest_ind_from_stats(*moments, equal_var=False)
    table = pd.DataFrame(
        {
            "imitation": imitated.mean(),
            "own": own.mean(),
            "own_least": by_work.min(),
            "own_most": by_work.max(),
            "effect": gap / np.sqrt((own.var() + imitated.var()) / 2),
            "p": welch.pvalue,
        }
    )
    table = table[np.isfinite(table["effect"]) & table["p"].notna()]
    table = table[
        (false_discovery_control(table["p"]) <= _FALSE_DISCOVERIES)
        & (table["effect"].abs() >= _LEAST_EFFECT)
        & ~table["imitation"].between(table["own_least"], table["own_most"])
    ].sort_values("effect", key=abs, ascending=False, kind="stable")
    alike = pd.concat([own - own.mean(), imitated - imitated.mean()])[table.index].corr().abs() > _SAME_HABIT
    kept: list[str] = []
    for name in table.index:
        if not alike.loc[name, kept].any():
            kept.append(name)
    table = table.loc[kept]
    return table.groupby(table["effect"] > 0).head(_KEPT).reset_index(names="feature")
