"""Cross-validated random forests on each feature set, and t-SNE maps of the same."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from stylescope.corpus.sampling import in_turns
from stylescope.methods.feature_sets import FeatureSet, standardised_by_training
from stylescope.methods.folds import UNTESTED, assign_folds, tested_folds
from stylescope.methods.intervals import balanced_interval, f1_interval, share_interval
from stylescope.runtime.cache import Cache
from stylescope.runtime.cached_arrays import Arrays, arrays_key, cached_arrays
from stylescope.runtime.errors import listing
from stylescope.runtime.log import Log
from stylescope.runtime.options import MOST_SEED, setting
from stylescope.runtime.resources import Resources
from stylescope.workspace.features import SETS
from stylescope_kernels.backend import Backend, Item, Result
from stylescope_kernels.forest import Forest, classify
from stylescope_kernels.tsne import tsne

_TEXTS_PER_TREE = 1000  # Beyond this a tree draws a sample, so time grows slowly with the corpus.
_DECIDING = 20
_FEWEST_ON_MAP = 10


@dataclass
class AttributionOptions:
    """The `attribution.*` config keys."""

    sets: Any = setting(None, "The feature sets; by default all that fit", choices=SETS, names=True)
    folds: int = setting(5, "Folds of the cross-validation", ge=2, le=100)
    trees: int = setting(100, "Trees in each forest", ge=1, le=10_000)
    map_texts: int = setting(600, "Texts on the t-SNE maps; 0 for no maps", ge=0, le=20_000)
    barnes_hut: bool = setting(False, "Use scikit-learn's approximate t-SNE for small maps too")
    seed: int = setting(0, "Seeds the folds, forests, maps and the scorecard", ge=0, le=MOST_SEED)


def attribution_tables(
    sets: Mapping[str, FeatureSet],
    texts: pd.DataFrame,
    options: AttributionOptions,
    backend: Backend,
    resources: Resources,
) -> dict[str, pd.DataFrame]:
    """Return scores, confusions, deciding features and maps. `texts` has the columns id, group and unit."""
    classes, groups = pd.factorize(texts["group"])
    log = resources.log
    schemes = _schemes(classes, groups, texts["unit"].to_numpy(), options, log)
    predictions, deciding = [], []
    fits = len(sets) * sum(len(tested_folds(folds)) for folds in schemes.values())
    with log.stage("Growing random forests", fits) as advance:
        for name, features in sets.items():
            test = partial(_test, features, classes, options, backend, resources.cache)
            for scheme, folds in schemes.items():
                turns = [folds == fold for fold in tested_folds(folds)]
                predicted, weights = np.full(len(texts), UNTESTED), []
                for held_out, (given, importances) in zip(turns, _map(backend, test, turns), strict=True):
                    predicted[held_out] = given
                    if len(importances):
                        weights.append(importances)
                advance(len(turns))
                labels = {"feature_set": name, "folds": scheme}
                tested = texts[["id", "group", "unit"]].assign(**labels, predicted=groups[predicted])
                predictions.append(tested[predicted != UNTESTED])
                if weights:
                    deciding.append(_deciding(weights, features, texts["group"]).assign(**labels))

    found = pd.concat(predictions, ignore_index=True)
    keys = ["feature_set", "folds"]
    runs = [(dict(zip(keys, run, strict=True)), rows) for run, rows in found.groupby(keys, sort=False)]
    # A scheme that could test nothing still has its rows, empty, so that its absence is seen.
    by_group = [
        {"feature_set": name, "folds": scheme, "group": group} | _group_scores(rows, group)
        for (name, scheme), rows in zip(product(sets, schemes), predictions, strict=True)
        for group in groups
    ]
    tables = {
        "attribution": pd.DataFrame(by_group),
        "attribution_summary": pd.DataFrame([run | _overall_scores(rows) for run, rows in runs]),
        "attribution_confusion": found.groupby([*keys, "group", "predicted"], sort=False)
        .size()
        .reset_index(name="n"),
        "attribution_texts": found[[*keys, "id", "group", "predicted"]],
    }
    if deciding:
        tables["attribution_features"] = pd.concat(deciding)[[*keys, "feature", "importance", "highest_in"]]
    return tables | _maps(sets, texts, options, backend, resources)


def _schemes(
    classes: np.ndarray, groups: pd.Index, units: np.ndarray, options: AttributionOptions, log: Log
) -> dict[str, np.ndarray]:
    schemes = {"random": assign_folds(classes, np.arange(len(classes)), options.folds, options.seed)}
    single = groups[np.bincount(classes) == 1]
    if len(single):
        log.warn(f"Attribution cannot test {listing(single)}: a group needs two texts. Add texts.")
    if len(set(units)) == len(units):
        log.note(
            "Attribution has random folds only, since no two texts share a work or a source. If some come "
            "from one book, name it in a work column."
        )
        return schemes
    schemes["work"] = assign_folds(classes, units, options.folds, options.seed)
    untested = groups.delete(classes[schemes["work"] != UNTESTED]).difference(single, sort=False)
    if len(untested):
        log.warn(
            f"Attribution by work has no scores for {listing(untested)}: to hold one work out, a group needs "
            "another that is not tied to it. Their texts were only trained on. Add other works."
        )
    return schemes


def _test(
    features: FeatureSet,
    classes: np.ndarray,
    options: AttributionOptions,
    backend: Backend,
    cache: Cache | None,
    held_out: np.ndarray,
) -> tuple[np.ndarray, pd.Series]:
    """Return the classes that a forest gives to the texts held out, and the importance of named features."""
    train = np.flatnonzero(~held_out)
    values, names = features.fit(train)
    forest = Forest(options.trees, min(len(train), _TEXTS_PER_TREE), options.seed)

    def grow() -> Arrays:
        given, importances = classify(values[train], classes[train], values[held_out], forest, backend)
        return {"classes": given, "importances": importances}

    key = arrays_key(backend.name == "rapids", forest, values, classes, held_out)
    found = cached_arrays(cache, "forests", key, grow)
    return found["classes"], pd.Series(found["importances"][: len(names)], names)


def _map(backend: Backend, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Do the work on the host's threads, unless it is cuML's, which takes the whole GPU."""
    return list(map(work, items)) if backend.name == "rapids" else backend.map(work, items)


def _deciding(weights: list[pd.Series], features: FeatureSet, groups: pd.Series) -> pd.DataFrame:
    """Return the features of most importance over the folds, each with the group in which it is highest."""
    importance = pd.concat(weights, axis="columns").fillna(0).mean(axis="columns")
    values, names = features.fit(np.arange(len(groups)))
    highest = pd.DataFrame(values, columns=names).groupby(groups.to_numpy()).mean().idxmax()
    top = importance[importance.index.isin(names) & (importance > 0)].nlargest(_DECIDING)
    return pd.DataFrame({"feature": top.index, "importance": top, "highest_in": highest[top.index]})


def _group_scores(rows: pd.DataFrame, group: str) -> dict[str, float]:
    own, given = (rows["group"] == group).to_numpy(), (rows["predicted"] == group).to_numpy()
    recall, low, high = share_interval(given[own], rows["unit"].to_numpy()[own])
    return {
        "precision": own[given].mean() if own.any() and given.any() else np.nan,
        "recall": recall,
        "f1": 2 * (own & given).sum() / (own.sum() + given.sum()) if own.any() else np.nan,
        "n": own.sum(),
        "recall_low": low,
        "recall_high": high,
        "works": rows["unit"][own].nunique(),
    }


def _overall_scores(rows: pd.DataFrame) -> dict[str, float]:
    truth, predicted, units = (rows[name].to_numpy() for name in ("group", "predicted", "unit"))
    names = ("accuracy", "ci_low", "ci_high", "macro_f1", "f1_low", "f1_high")
    groups = pd.unique(truth)
    scores = (*share_interval(truth == predicted, units), *f1_interval(truth, predicted, units, groups))
    balanced, low, high = balanced_interval(truth == predicted, truth, units)
    largest = rows["group"].value_counts(normalize=True).max()
    return dict(zip(names, scores, strict=True)) | {
        "majority": largest,
        "groups": len(groups),
        "n": len(rows),
        "balanced_accuracy": balanced,
        "balanced_low": low,
        "balanced_high": high,
        "chance": 1 / len(groups),
    }


def _maps(
    sets: Mapping[str, FeatureSet],
    texts: pd.DataFrame,
    options: AttributionOptions,
    backend: Backend,
    resources: Resources,
) -> dict[str, pd.DataFrame]:
    """Return a t-SNE map for each set, of the same texts, drawn from the groups in turn."""
    log = resources.log
    shuffled = texts.reset_index(drop=True).sample(frac=1, random_state=options.seed)
    rows = np.sort(in_turns(shuffled["group"], options.map_texts))
    if len(rows) < _FEWEST_ON_MAP:
        if options.map_texts:
            log.note(f"There are no t-SNE maps: they need {_FEWEST_ON_MAP} texts. Add texts.")
        return {}
    if len(rows) < len(texts):
        log.note(
            f"The t-SNE maps show {len(rows):,} of the {len(texts):,} texts, drawn evenly from the groups. "
            "Raise attribution.map_texts for more."
        )

    def fit(features: FeatureSet) -> np.ndarray | None:
        values = standardised_by_training(features.fit(rows)[0][rows], np.arange(len(rows)))
        if values.shape[1] < 2:
            return None
        draw = partial(tsne, values, seed=options.seed, backend=backend, barnes_hut=options.barnes_hut)
        key = arrays_key(backend.name == "rapids", options.seed, options.barnes_hut, values)
        return cached_arrays(resources.cache, "maps", key, lambda: {"places": draw()})["places"]

    # The limit is the process's, so one thread that lifted it would lift it for the others.
    with log.stage("Fitting t-SNE"), threadpool_limits(1, "blas"):
        fitted = dict(zip(sets, _map(backend, fit, sets.values()), strict=True))
    maps = [
        texts.iloc[rows][["id", "group"]].assign(feature_set=name, x=places[:, 0], y=places[:, 1])
        for name, places in fitted.items()
        if places is not None
    ]
    return {"attribution_map": pd.concat(maps, ignore_index=True)} if maps else {}
