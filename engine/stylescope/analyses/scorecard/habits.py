"""The habits that give imitations away: what they do more or less often than any of the author's works."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import regex

from stylescope.analyses.scorecard.habit_vocabulary import Vocabulary
from stylescope.analyses.scorecard.nearness import LABELS, Card, find_cards
from stylescope.methods.screening import discoveries, welch_p
from stylescope.text.unspaced import is_unspaced

FUNCTION_WORD, WORD = "function_word", "word"
PUNCTUATION, MEASURE, CATEGORY = "punctuation", "measure", "category"
WORDS = (FUNCTION_WORD, WORD)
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
_CHIEF = {MEASURE: 2, PUNCTUATION: 2, FUNCTION_WORD: 2, WORD: 1, CATEGORY: 1}  # that the report shows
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


def habit_pattern(kind: str, feature: str) -> regex.Pattern[str]:
    """Return what finds a word or a punctuation mark in a normalised text."""
    if kind == PUNCTUATION:
        return regex.compile(_MARKS[feature])
    word = regex.escape(feature)
    if is_unspaced(feature):
        return regex.compile(word)
    end = "" if feature.endswith("'") else r"(?!['-]?[\p{L}\p{M}])"
    return regex.compile(rf"(?<![\p{{L}}\p{{M}}]-?){word}{end}", regex.IGNORECASE)


def chief_habits(habits: pd.DataFrame) -> pd.DataFrame:
    """Return the strongest one or two of each kind among one card's habits, the strongest first."""
    ranked = habits.sort_values("effect", key=abs, ascending=False, kind="stable")
    return ranked[ranked.groupby("kind").cumcount() < ranked["kind"].map(_CHIEF).astype(int)]


def habits_table(
    vocabulary: Vocabulary | None, measures: Mapping[str, pd.DataFrame], texts: pd.DataFrame
) -> pd.DataFrame:
    """Return each card's strongest habits, in words and in each kind of measure. `effect` is Cohen's d."""
    tables = []
    for card in find_cards(texts):
        kinds = dict(measures)
        if vocabulary:
            rates = vocabulary.rates([card.originals, card.imitations])
            small = np.array([vocabulary.is_small(word) for word in rates.columns], bool)
            kinds = {FUNCTION_WORD: rates.loc[:, small], WORD: rates.loc[:, ~small]} | kinds
        sources = np.flatnonzero(texts["id"].isin(texts["source"].iloc[card.imitations]))
        for kind in kinds.keys() & {WORD, CATEGORY} if len(sources) else ():
            kinds[kind] = _without_given_subjects(kinds[kind], card, sources)
        if min(len(card.originals), len(card.imitations)) >= _FEWEST_TEXTS:
            tables += [
                _habits(values.astype(float), card, texts["unit"]).assign(**card.labels, kind=kind)
                for kind, values in kinds.items()
                if not values.empty
            ]
    return pd.concat(tables, ignore_index=True)[_COLUMNS] if tables else pd.DataFrame(columns=_COLUMNS)


def _without_given_subjects(values: pd.DataFrame, card: Card, sources: np.ndarray) -> pd.DataFrame:
    """Return all but the columns in which the texts that were rewritten already differ half as much."""
    own, imitated, given = (values.iloc[rows].mean() for rows in (card.originals, card.imitations, sources))
    return values.loc[:, ~((given - own) / (imitated - own) >= 0.5)]


def _habits(values: pd.DataFrame, card: Card, units: pd.Series) -> pd.DataFrame:
    own, imitated = values.iloc[card.originals], values.iloc[card.imitations]
    by_work = own.groupby(units).mean()[units[card.originals].value_counts().sort_index() >= _FEWEST_TEXTS]
    gap = imitated.mean() - own.mean()
    table = pd.DataFrame(
        {
            "imitation": imitated.mean(),
            "own": own.mean(),
            "own_least": by_work.min(),
            "own_most": by_work.max(),
            "effect": gap / np.sqrt((own.var() + imitated.var()) / 2),
            "p": welch_p(own, imitated),
        }
    )
    table = table[np.isfinite(table["effect"]) & table["p"].notna()]
    table = table[
        discoveries(table["p"].to_numpy(), _FALSE_DISCOVERIES)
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
