"""How near each set of imitations comes to its author, against how near the author's own other works come.

Every method gives four figures on one scale: the imitations', that of the author's works when each is held
out in turn, that of the nearest other author, and that of the same LLM when it imitates nobody.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from stylescope.analyses.transfer.validators import HELD_OUT_RANDOM
from stylescope.methods.feature_sets import FeatureSet, z_scores
from stylescope.methods.folds import UNTESTED, assign_folds, tested_folds
from stylescope.methods.intervals import share_interval

LABELS = ["author", "generator", "strategy"]
DISTANCE, VALIDATOR, FOREST = "distance", "validator", "forest"
WITHIN, OUTSIDE, BEYOND, BLIND, UNKNOWN = "within", "outside", "beyond", "blind", "unknown"
_SAMPLE_WORDS, _FEWEST_SAMPLES = 2000, 6
_ASSUMED_WORDS = 200  # in a text whose length is not known
_DRAWS, _FOLDS = 40, 5
_RANGE = (5, 95)  # percentiles of the samples' distances
_RANGED = ("value", "low", "high", "own", "own_low", "own_high")
_FIGURES = (*_RANGED, "other", "other_author", "unstyled", "n", "sample_words")

Row = dict[str, Any]


@dataclass(frozen=True)
class Card:
    """One LLM's imitations of one author by one strategy, and the texts to judge them by, as row numbers."""

    labels: dict[str, str]
    imitations: np.ndarray
    originals: np.ndarray
    unstyled: np.ndarray


def find_cards(texts: pd.DataFrame) -> list[Card]:
    """Return a card for each kind of imitation whose author has texts in the corpus."""
    authors = _authors(texts)
    kinds = texts[texts["generator"] != ""].groupby(LABELS, sort=False)
    return [
        Card(
            dict(zip(LABELS, labels, strict=True)),
            rows.index.to_numpy(),
            authors[labels[0]],
            np.flatnonzero((texts["generator"] == labels[1]) & (texts["author"] == "")),
        )
        for labels, rows in kinds
        if labels[0] in authors
    ]


def _authors(texts: pd.DataFrame) -> dict[str, np.ndarray]:
    human = texts[(texts["generator"] == "") & (texts["author"] != "")]
    return {str(author): rows.index.to_numpy() for author, rows in human.groupby("author", sort=False)}


def scorecard_table(
    sets: Mapping[str, FeatureSet],
    classified: Mapping[str, pd.DataFrame],
    texts: pd.DataFrame,
    seed: int,
) -> pd.DataFrame:
    """Return a row for each card and method: a distance on each set, and a share for each classifier.

    `texts` has a RangeIndex, the corpus's labels, `unit` and `words`. `classified` holds the study's tables.
    """
    cards = find_cards(texts)
    rows = [*_distances(sets, cards, texts, seed), *_shares(classified, cards, texts)]
    table = pd.DataFrame(rows, columns=["card", "kind", "method", *_FIGURES]).sort_values(
        "card", kind="stable"
    )
    labels = pd.DataFrame(
        [card.labels | {"own_works": texts["unit"][card.originals].nunique()} for card in cards]
    )
    table = table.join(labels, on="card").astype({"sample_words": "Int64", "other_author": object})
    table["other_author"] = table["other_author"].fillna("").astype(str)
    table["verdict"] = [_verdict(row) for row in table.to_dict("records")]
    table["ratio"] = (table["value"] / table["own"]).where((table["kind"] == DISTANCE) & (table["own"] > 0))
    return table[[*LABELS, "kind", "method", "verdict", "ratio", *_FIGURES, "own_works"]].reset_index(
        drop=True
    )


def _verdict(row: Row) -> str:
    sign, limit = (1, row["own_high"]) if row["kind"] == DISTANCE else (-1, -row["own_low"])
    value, other = sign * row["value"], sign * row["other"]
    if value <= limit:
        # Two or three works can give a share an interval that reaches down to nothing, which all would pass.
        vague = row["kind"] != DISTANCE and row["own_low"] <= row["own"] / 2
        if vague and not row["value"] >= row["own"] > 0:
            return UNKNOWN
        return BLIND if other <= limit else WITHIN
    # A forest has learnt to set these very imitations apart, so its refusal says nothing of how far they lie.
    if value >= other and row["kind"] != FOREST:
        return BEYOND
    return UNKNOWN if np.isnan(limit) else OUTSIDE


# Distances. A short text lies far from any profile by chance alone, so all sides are compared in samples
# of the same number of words, and each fold's vocabulary, scales and profile come from its training texts.


def _distances(
    sets: Mapping[str, FeatureSet], cards: list[Card], texts: pd.DataFrame, seed: int
) -> Iterator[Row]:
    units, words = texts["unit"].to_numpy(), texts["words"].fillna(_ASSUMED_WORDS).to_numpy(float)
    human = np.concatenate(list(_authors(texts).values()))
    folds = np.full(len(texts), UNTESTED)
    folds[human] = assign_folds(texts["author"].to_numpy()[human], units[human], _FOLDS, seed)
    training = {fold: human[folds[human] != fold] for fold in tested_folds(folds)} | {UNTESTED: human}
    plans = [_draw_sides(card, texts.assign(words=words), folds, training, seed) for card in cards]
    for method, features in sets.items():
        found: list[dict[tuple[str, str], list[np.ndarray]]] = [{} for _ in cards]
        for fold in sorted({fold for _, samples in plans for fold in samples}):
            train = training[fold]
            scores = z_scores(features.fit(train)[0], train)
            for card, (_, samples), distances in zip(cards, plans, found, strict=True):
                if fold in samples and scores.shape[1]:
                    known = np.intersect1d(card.originals, train)
                    profile = np.average(scores[known], axis=0, weights=words[known])
                    for side, weights in samples[fold].items():
                        distances.setdefault(side, []).append(np.abs(weights @ scores - profile).mean(axis=1))
        for number, distances in enumerate(found):
            if distances:
                size = plans[number][0] if texts["words"].notna().all() else np.nan
                sizes = {"n": len(cards[number].imitations), "sample_words": size}
                yield {"card": number, "kind": DISTANCE, "method": method} | sizes | _summary(distances)


def _draw_sides(
    card: Card, texts: pd.DataFrame, folds: np.ndarray, training: Mapping[int, np.ndarray], seed: int
) -> tuple[int, dict[int, dict[tuple[str, str], csr_array]]]:
    """Return the sample size, and for each fold the samples of the imitations, own works and the others."""
    authors, units, words = _authors(texts), texts["unit"].to_numpy(), texts["words"].to_numpy()
    pools = {}
    for fold in tested_folds(folds[card.originals]):
        # A rewrite of a text in the profile would be near for its content.
        seen = np.isin(units[card.imitations], units[np.intersect1d(card.originals, training[fold])])
        if not seen.all():
            own = card.originals[folds[card.originals] == fold]
            pools[fold] = {("value", ""): card.imitations[~seen], ("own", ""): own}
    pools = pools or {UNTESTED: {("value", ""): card.imitations}}
    room = {fold: min(words[rows].sum() for rows in sides.values()) for fold, sides in pools.items()}
    size = int(min(_sample_size(card, words), np.median(list(room.values()))))
    others = {("other", name): rows for name, rows in authors.items() if name != card.labels["author"]}
    others["unstyled", ""] = card.unstyled
    random = np.random.default_rng(seed)
    drawn = {
        side: _samples(rows, units, words, size, random)
        for side, rows in others.items()
        if words[rows].sum() >= max(0.75 * size, 1)
    }
    return size, {
        fold: drawn | {side: _samples(rows, units, words, size, random) for side, rows in sides.items()}
        for fold, sides in pools.items()
        if room[fold] >= 0.75 * size
    }


def _sample_size(card: Card, words: np.ndarray) -> float:
    """Return a length at which the author's samples differ and so show a range, but at least a text's."""
    usual_text = max(np.median(words[rows]) for rows in (card.originals, card.imitations))
    return max(usual_text, min(_SAMPLE_WORDS, words[card.originals].sum() / _FEWEST_SAMPLES))


def _samples(
    rows: np.ndarray, units: np.ndarray, words: np.ndarray, size: int, random: np.random.Generator
) -> csr_array:
    """Return weights (draws, all texts) that average `size` words of these rows, from the fewest works."""
    works = np.unique(units[rows], return_inverse=True)[1]
    draws = []
    for _ in range(_DRAWS):
        order = rows[np.argsort(random.permutation(works.max() + 1)[works] + random.random(len(rows)))]
        draws.append(order[: np.abs(np.cumsum(words[order]) - size).argmin() + 1])
    weights = np.concatenate([words[draw] / words[draw].sum() for draw in draws]).astype(np.float32)
    starts = np.cumsum([0, *map(len, draws)])
    return csr_array((weights, np.concatenate(draws), starts), shape=(_DRAWS, len(words)))


def _summary(distances: Mapping[tuple[str, str], list[np.ndarray]]) -> Row:
    pooled = {side: np.concatenate(parts) for side, parts in distances.items()}
    row: Row = {}
    for names in (_RANGED[:3], _RANGED[3:], ("unstyled",)):
        if (names[0], "") in pooled:
            row |= dict(zip(names, np.percentile(pooled[names[0], ""], (50, *_RANGE)), strict=False))
    return row | _nearest({name: np.median(found) for (_, name), found in pooled.items() if name}, 1)


def _nearest(others: Mapping[str, float], sign: int) -> Row:
    name = min(others, key=lambda name: sign * others[name], default=None)
    return {} if name is None else {"other": others[name], "other_author": name}


# Shares of texts that a classifier takes for the author's own.


def _shares(tables: Mapping[str, pd.DataFrame], cards: list[Card], texts: pd.DataFrame) -> Iterator[Row]:
    authors, units = _authors(texts), texts["unit"].to_numpy()
    for kind, method, taken_for in _classifiers(tables, texts):
        tested = taken_for.notna().to_numpy()
        for number, card in enumerate(cards):
            hits = (taken_for == card.labels["author"]).to_numpy(bool)
            sides = card.originals, card.imitations, card.unstyled
            own, imitations, unstyled = (rows[tested[rows]] for rows in sides)
            if not len(imitations):
                continue
            figures = (
                *share_interval(hits[imitations], units[imitations]),
                *share_interval(hits[own], units[own]),
            )
            others = {
                name: hits[rows[tested[rows]]].mean()
                for name, rows in authors.items()
                if name != card.labels["author"] and tested[rows].any()
            }
            row: Row = {"card": number, "kind": kind, "method": method, "n": len(imitations)}
            row["unstyled"] = hits[unstyled].mean() if len(unstyled) else np.nan
            yield row | dict(zip(_RANGED, figures, strict=True)) | _nearest(others, -1)


def _classifiers(
    tables: Mapping[str, pd.DataFrame], texts: pd.DataFrame
) -> Iterator[tuple[str, str, pd.Series]]:
    """Yield the human author that each text was taken for, with its work held out; NaN if untested."""
    if "transfer_texts" in tables:
        found = tables["transfer_texts"]
        for name, rows in found[found["split"] != HELD_OUT_RANDOM].groupby("validator", sort=False):
            yield VALIDATOR, str(name), texts["id"].map(rows.set_index("id")["predicted"])
    if "attribution_texts" in tables:
        found, strictest = tables["attribution_texts"], tables["attribution"]["folds"].iloc[-1]
        writer = texts["author"].where(texts["generator"] == "", "").groupby(texts["group"]).first()
        for name, rows in found[found["folds"] == strictest].groupby("feature_set", sort=False):
            yield FOREST, str(name), texts["id"].map(rows.set_index("id")["predicted"]).map(writer)
