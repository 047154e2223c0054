"""How near each set of imitations comes to its author, against how near the author's own other works come.

Every method gives five figures on one scale: the imitations', that of the author's works when each is held
out in turn, that of the nearest other author, and two controls: those of the same LLM when it imitates other
authors, and when it imitates nobody.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from stylescope.analyses.scorecard.evidence import is_close_ratio, is_close_share, ratio_interval
from stylescope.analyses.transfer.validators import HELD_OUT_RANDOM
from stylescope.methods.feature_sets import FeatureSet, standardised_by_training
from stylescope.methods.folds import UNTESTED, assign_folds, tested_folds
from stylescope.methods.intervals import difference_interval, share_interval

LABELS = ["author", "generator", "strategy"]
DISTANCE, VALIDATOR, FOREST = "distance", "validator", "forest"
WITHIN, OUTSIDE, BEYOND, BLIND, UNKNOWN = "within", "outside", "beyond", "blind", "unknown"
REGARDLESS = "regardless"
_LEAST_GAIN = 1 / 3  # of a share: the part that must be owed to imitating this author
_SAMPLE_WORDS, _FEWEST_SAMPLES = 2000, 6
_ASSUMED_WORDS = 200  # in a text whose length is not known
_DRAWS, _FOLDS = 40, 5
_RANGE = (5, 95)  # percentiles of the samples' distances
_RANGED = ("value", "low", "high", "own", "own_low", "own_high")
_FIGURES = (*_RANGED, "other", "other_author", "unstyled", "n", "sample_words")
_CONTROL, _GAIN = ("control", "control_low", "control_high"), ("gain", "gain_low", "gain_high")
_RATIO = ("ratio_low", "ratio_high")

Row = dict[str, Any]
Interval = tuple[float, float, float]  # a value, and its low and high ends


@dataclass(frozen=True)
class Card:
    """One LLM's imitations of one author by one strategy, and the texts to judge them by, as row numbers.

    `control` holds the LLM's imitations of other authors: those by the same strategy, if there are any.
    """

    labels: dict[str, str]
    imitations: np.ndarray
    originals: np.ndarray
    unstyled: np.ndarray
    control: np.ndarray


def find_cards(texts: pd.DataFrame) -> list[Card]:
    """Return a card for each kind of imitation whose author has texts in the corpus."""
    authors = _authors(texts)
    generated = texts.loc[texts["generator"] != "", LABELS]
    by_llm = dict(iter(generated.groupby("generator", sort=False)))
    cards = []
    for (author, llm, strategy), rows in generated.groupby(LABELS, sort=False):
        if author in authors:
            written = by_llm[llm]
            unstyled, others = (
                written[written["author"] == ""],
                written[~written["author"].isin(["", author])],
            )
            alike = others[others["strategy"] == strategy]
            cards.append(
                Card(
                    dict(zip(LABELS, (author, llm, strategy), strict=True)),
                    imitations=rows.index.to_numpy(),
                    originals=authors[author],
                    unstyled=unstyled.index.to_numpy(),
                    control=(alike if len(alike) else others).index.to_numpy(),
                )
            )
    return cards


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
    measured = ["card", "kind", "method", *_FIGURES, *_CONTROL, *_GAIN, *_RATIO, "fullness"]
    table = pd.DataFrame(rows, columns=measured).sort_values("card", kind="stable")
    labels = pd.DataFrame(
        [card.labels | {"own_works": texts["unit"][card.originals].nunique()} for card in cards]
    )
    table = table.join(labels, on="card").astype({"sample_words": "Int64", "other_author": object})
    table["other_author"] = table["other_author"].fillna("").astype(str)
    table["verdict"] = [_verdict(row) for row in table.to_dict("records")]
    table["ratio"] = (table["value"] / table["own"]).where((table["kind"] == DISTANCE) & (table["own"] > 0))
    table["conclusive"] = np.array([_is_conclusive(row) for row in table.to_dict("records")], bool)
    columns = [*LABELS, "kind", "method", "verdict", "ratio", *_FIGURES, "own_works", *_CONTROL, *_GAIN]
    return table[[*columns, *_RATIO, "conclusive"]].reset_index(drop=True)


def comes_anyway(value: Any, gain: Any) -> Any:
    """Return whether most of a share, or of each of several, is reached without imitating the author."""
    return (value > 0) & (gain < _LEAST_GAIN * value)


def _verdict(row: Row) -> str:
    """Return the verdict against the author's own works, less a pass that the LLM gets without trying."""
    verdict = _against_own_works(row)
    if verdict in (OUTSIDE, BEYOND) or (verdict == UNKNOWN and row["kind"] != VALIDATOR):
        return verdict
    if comes_anyway(row["value"], row["gain"]):
        return REGARDLESS
    return UNKNOWN if verdict == WITHIN and row["gain_low"] <= 0 else verdict


def _against_own_works(row: Row) -> str:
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


def _is_conclusive(row: Row) -> bool:
    """Return whether an interval bears out the verdict: that the imitations are as near, or are not."""
    verdict = row["verdict"]
    if verdict == UNKNOWN:
        return False
    if verdict == REGARDLESS or np.isnan(row["own"]):
        return True
    as_near = verdict in (WITHIN, BLIND)
    if row["kind"] != DISTANCE:
        imitations, own = ([row[name] for name in names] for names in (_RANGED[:3], _RANGED[3:]))
        _, low, high = difference_interval(imitations, own)
        return is_close_share(low) if as_near else bool(high < 0)
    if not row["own"]:
        return not as_near
    if as_near:
        return is_close_ratio(row["ratio_high"], row["own_high"] / row["own"], row["fullness"])
    return bool(row["ratio_low"] > 1)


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
            scores = standardised_by_training(features.fit(train)[0], train)
            for card, (_, samples), distances in zip(cards, plans, found, strict=True):
                if fold in samples and scores.shape[1]:
                    known = np.intersect1d(card.originals, train)
                    profile = np.average(scores[known], axis=0, weights=words[known])
                    for side, weights in samples[fold].items():
                        distances.setdefault(side, []).append(np.abs(weights @ scores - profile).mean(axis=1))
        for number, distances in enumerate(found):
            if distances:
                card, size = cards[number], plans[number][0]
                pooled = {side: np.concatenate(parts) for side, parts in distances.items()}
                row = {"card": number, "kind": DISTANCE, "method": method, "n": len(card.imitations)}
                row["sample_words"] = size if texts["words"].notna().all() else np.nan
                yield row | _summary(pooled) | _evidence(pooled, card, words, size)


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
    if words[card.control].sum() >= max(0.75 * size, 1):
        # Its own stream, so that imitations of other authors do not move this card's other samples.
        drawn["control", ""] = _samples(card.control, units, words, size, np.random.default_rng([seed, 1]))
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


def _evidence(pooled: Mapping[tuple[str, str], np.ndarray], card: Card, words: np.ndarray, size: int) -> Row:
    """Return the ratio's interval, and the samples' length as a share of the usual one."""
    if ("own", "") not in pooled:
        return {}
    separate = [min(len(rows), words[rows].sum() / size) for rows in (card.imitations, card.originals)]
    low, high = ratio_interval(pooled["value", ""], pooled["own", ""], *separate)
    return {"ratio_low": low, "ratio_high": high, "fullness": min(size / _SAMPLE_WORDS, 1)}


def _summary(pooled: Mapping[tuple[str, str], np.ndarray]) -> Row:
    row: Row = {}
    for names in (_RANGED[:3], _RANGED[3:], ("unstyled",), _CONTROL):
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
            sides = card.imitations, card.originals, card.control, card.unstyled
            imitations, own, control, unstyled = (
                share_interval(hits[rows[tested[rows]]], units[rows[tested[rows]]]) for rows in sides
            )
            if np.isnan(imitations[0]):
                continue
            others = {
                name: hits[rows[tested[rows]]].mean()
                for name, rows in authors.items()
                if name != card.labels["author"] and tested[rows].any()
            }
            row: Row = {"card": number, "kind": kind, "method": method, "n": tested[card.imitations].sum()}
            figures = (*imitations, *own, *control, *_gain(imitations, [control, unstyled]), unstyled[0])
            names = (*_RANGED, *_CONTROL, *_GAIN, "unstyled")
            yield row | dict(zip(names, figures, strict=True)) | _nearest(others, -1)


def _gain(share: Interval, controls: list[Interval]) -> Interval:
    """Return a share less its highest control, with the interval of that difference."""
    measured = [control for control in controls if not np.isnan(control[0])]
    return difference_interval(share, max(measured)) if measured else (np.nan, np.nan, np.nan)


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
