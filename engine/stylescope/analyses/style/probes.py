"""The table `style_probes`: which features of style each model's vectors encode."""

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from stylescope.corpus.sampling import hash_ids, in_turns
from stylescope.methods.jackknife import margin
from stylescope.methods.probes import length_terms, probe, residuals
from stylescope.workspace import Workspace

FOLDS = 4
_FEWEST_TEXTS, _FEWEST_UNITS = 40, 5
_LEAST_LEFT = 0.01  # of a feature's variance, once length is taken out


def probe_features(work: Workspace, most: int) -> pd.DataFrame | None:
    """Return a row for each model and feature, from up to `most` texts; or None if nothing can be probed."""
    names = [name for name in work.features.names if name in work.features.table]
    if not names:
        return None
    rows = _draw(work, most)
    words = _words(work, rows)
    controlled = bool((words > 0).sum() >= _FEWEST_TEXTS)
    if controlled:
        rows, words = rows[words > 0], words[words > 0]
    units = pd.factorize(work.texts.units[rows])[0]
    if len(rows) < _FEWEST_TEXTS or units.max() + 1 < _FEWEST_UNITS:
        work.log.note(
            f"No features were probed: that takes {_FEWEST_TEXTS} texts from {_FEWEST_UNITS} works or "
            f"sources, and there are {len(rows):,} from {units.max() + 1:,}."
        )
        return None

    terms = length_terms(words) if controlled else np.ones((len(rows), 1))
    values = work.features.table[names].iloc[rows].to_numpy(float)
    features, notes = zip(*(_target(column, terms) for column in values.T), strict=True)
    targets, present = np.transpose(features), np.isfinite(values)

    matrices, places = work.vectors_of(work.texts.take(np.sort(rows))), rows.argsort().argsort()

    def scores(model: str) -> pd.DataFrame:
        errors, totals = probe(matrices[model][places], targets, terms, units % FOLDS)
        found = _explained(errors * present, totals * present, units)
        found[np.array(notes) != ""] = np.nan
        return found.assign(model=model, feature=names, n=present.sum(axis=0), note=notes)

    with work.log.stage("Probing for features"), threadpool_limits(1, "blas"):
        table = pd.concat(work.backend.map(scores, matrices))
    table["length_controlled"] = controlled
    return table[["model", "feature", "r2", "ci_low", "ci_high", "n", "length_controlled", "note"]]


def _draw(work: Workspace, most: int) -> np.ndarray:
    """Return up to `most` rows in random order, with units taking turns. Texts of known length are enough."""
    view = work.texts
    rows = np.arange(len(view))
    if "words" not in work.features.table and view.written.sum() >= _FEWEST_TEXTS:
        rows = rows[view.written]
    rows = rows[np.argsort(hash_ids(view.table["id"], work.settings.corpus.seed)[rows])]
    if len(rows) > most:
        work.record_sampling(
            "style_probes",
            f"The probes use {most:,} of the {len(rows):,} texts, drawn at random and evenly from the works.",
            "Raise style.max_texts for more.",
            texts=most,
            of=len(rows),
            used_for="the probes",
        )
    return in_turns(pd.Series(view.units[rows], rows), most)


def _words(work: Workspace, rows: np.ndarray) -> np.ndarray:
    """Return these texts' lengths in words; 0 or NaN where one is not known."""
    if "words" in work.features.table:
        return work.features.table["words"].iloc[rows].to_numpy(float)
    return work.texts.lengths_of(rows).astype(float)


def _target(values: np.ndarray, terms: np.ndarray) -> tuple[np.ndarray, str]:
    """Return a feature less its trend with length, with 0 where it is missing, and why it has no probe."""
    present = np.isfinite(values)
    if present.mean() < 0.5:
        return np.zeros(len(values)), "the feature is missing for most texts"
    if not np.ptp(values[present]):
        return np.zeros(len(values)), "the feature does not vary"
    scores = (values - values[present].mean()) / values[present].std()
    rest = np.where(present, residuals(scores[:, None], terms, present)[:, 0], 0)
    return rest, "length alone explains the feature" if rest[present].var() < _LEAST_LEFT else ""


def _explained(errors: np.ndarray, totals: np.ndarray, units: np.ndarray) -> pd.DataFrame:
    """Return each feature's R², with a jackknife interval over the units, from squared errors by text."""
    errors, totals = (pd.DataFrame(own).groupby(units).sum().to_numpy() for own in (errors, totals))
    with np.errstate(invalid="ignore", divide="ignore"):
        r2 = 1 - errors.sum(axis=0) / totals.sum(axis=0)
        without = 1 - (errors.sum(axis=0) - errors) / (totals.sum(axis=0) - totals)
        reach = margin(without.T, len(without) - 1)
    return pd.DataFrame({"r2": r2, "ci_low": r2 - reach, "ci_high": np.minimum(r2 + reach, 1)})
