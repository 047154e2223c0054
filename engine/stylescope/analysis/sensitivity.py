"""Whether texts that differ more in a feature also differ more in dispersion (Icard et al., section 4.2)."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from stylescope.analysis.fidelity import fidelity_table
from stylescope.analysis.inference import FEWEST_TEXTS, Estimates, InferenceOptions, adjust, estimate
from stylescope.analysis.large import note_large
from stylescope.analysis.ranking import ranking_table
from stylescope.corpus.design import ALL, Comparison, Design
from stylescope.runtime.errors import listing
from stylescope.runtime.log import Log
from stylescope_kernels.backend import Backend
from stylescope_kernels.bundles import RESAMPLED, SHUFFLED
from stylescope_kernels.correlation import one_blas_thread
from stylescope_kernels.resampling import exchangeable

MOST_GROUPS_IN_PAIRS = 30
_FEWEST_PERMUTATIONS = 9999
_MOST_PERMUTATIONS = 199_999
_FIRST_COLUMNS = [
    "model",
    "space",
    "reference",
    "author",
    "generator",
    "feature",
    "r",
    "ci_low",
    "ci_high",
    "p",
]


def comparisons_to_test(design: Design, log: Log) -> list[Comparison]:
    """The comparisons whose groups are large enough. A warning explains any that are left out."""
    sizes = design.groups["texts"]
    small = set(sizes.index[sizes < FEWEST_TEXTS])
    if design.reference in small or len(sizes) - len(small) < 2:
        log.warn(
            f"Sensitivity was skipped: it compares two groups of at least {FEWEST_TEXTS} texts each, the "
            "reference included. Add another author or more texts, or cut long texts with chunk_words=."
        )
        return []
    if design.reference is None and len(sizes) > MOST_GROUPS_IN_PAIRS:
        log.warn(
            f"Sensitivity was skipped: {len(sizes)} groups are too many to compare in pairs (the limit is "
            f"{MOST_GROUPS_IN_PAIRS}). Name one to compare the others with, as in reference={sizes.idxmax()}."
        )
        return []
    if small:
        log.warn(
            f"Sensitivity leaves out {listing(sorted(small))}: a group needs {FEWEST_TEXTS} texts. Add texts."
        )
    return [
        pair
        for pair in design.comparisons()
        if pair.reference not in small and not small.issuperset(pair.groups)
    ]


def permutation_count(
    comparisons: list[Comparison], features: int, options: InferenceOptions, log: Log
) -> tuple[int, int]:
    """The size of a family of tests, and enough shuffles for its strictest threshold to be passed."""
    tests = features * len({(pair.reference, pair.groups) for pair in comparisons})
    needed = math.ceil(tests / options.alpha)
    count = options.permutations or min(max(_FEWEST_PERMUTATIONS, 4 * needed - 1), _MOST_PERMUTATIONS)
    if count < needed:
        log.warn(
            f"With {count:,} permutations, none of {tests:,} tests can pass {options.alpha} on its own after "
            f"correction. Set inference.permutations={4 * needed}, or test fewer features or groups."
        )
    return tests, count


def sensitivity_tables(
    distances: pd.DataFrame,
    features: pd.DataFrame,
    words: np.ndarray,
    comparisons: list[Comparison],
    design: Design,
    permutations: int,
    options: InferenceOptions,
    backend: Backend,
    log: Log,
) -> dict[str, pd.DataFrame]:
    """Every (model, space) of `distances` against every feature, and what follows for models and LLMs."""
    series, values = (np.ascontiguousarray(frame.to_numpy(float)).T for frame in (distances, features))
    # An author with one LLM has the same texts under that name and under `all`: that is one test.
    pairs = {(pair.reference, pair.groups): pair for pair in comparisons}
    if options.bundles(design):
        note_large(
            log,
            "sensitivity",
            "Every text enters r and its tests, but texts and their rewrites were dealt at random into "
            f"bundles, which were shuffled (up to {SHUFFLED[1]} a group) and resampled (up to {RESAMPLED} a "
            "side) as wholes.",
            "Raise inference.max_texts to move them one by one.",
        )
    with log.stage("Testing correlations", len(pairs)) as advance, one_blas_thread():

        def test(pair: Comparison) -> Estimates:
            inner = backend.among(len(pairs))
            found = estimate(series, values, words, pair, design, permutations, options, inner)
            advance(1)
            return found

        distinct = dict(zip(pairs, backend.map(test, pairs.values()), strict=True))
    if stuck := [pair.author or pair.groups[0] for pair in comparisons if _fixed_share(pair, design) > 0.5]:
        log.warn(
            f"The p-values for {listing(dict.fromkeys(stuck))} can miss even a strong link: sources have "
            "such unequal numbers of rewrites that most cannot be shuffled with another. Go by the "
            "intervals, or give each source the same number of rewrites."
        )
    families = np.stack([found.columns["p"] for found in distinct.values()], axis=1)
    adjusted = np.array([adjust(family.ravel(), options.correction) for family in families]).reshape(
        families.shape
    )
    for number, found in enumerate(distinct.values()):
        found.columns["p_adjusted"] = adjusted[:, number]

    estimates = {pair: distinct[pair.reference, pair.groups] for pair in comparisons}
    table = _rows(estimates, distances.columns, features.columns)
    for note, rows in table[table["note"] != ""].groupby("note"):
        log.warn(f"Some correlations with {listing(rows['feature'].unique())} are empty: {note}.")
    tables = {
        "sensitivity": table[
            [*_FIRST_COLUMNS, "p_adjusted", "p_pairs", "r_partial", "group", "n_reference", "n", "note"]
        ],
        "ranking": ranking_table(estimates, distances.columns, features.columns, options.alpha),
        "fidelity": fidelity_table(estimates, distances.columns, design, log),
    }
    return {name: rows for name, rows in tables.items() if len(rows)}


def _fixed_share(pair: Comparison, design: Design) -> float:
    """The share of a comparison's texts that no permutation moves."""
    rows = design.rows(pair.reference, *pair.groups)
    if not design.has_ties:
        return sum(len(design.rows(group)) == 1 for group in pair.groups) / len(rows)
    tables = exchangeable(design.codes[rows], design.units[rows])
    return sum(table.size for table in tables if len(table) == 1) / len(rows)


def _rows(estimates: Mapping[Comparison, Estimates], series: pd.Index, features: pd.Index) -> pd.DataFrame:
    """A row for each (model, space), within that for each comparison, and within that for each feature."""
    labels = pd.DataFrame(
        [(p.reference, p.author, p.generator, "" if p.generator == ALL else p.groups[0]) for p in estimates],
        columns=["reference", "author", "generator", "group"],
    )
    table = (
        series.to_frame(index=False)
        .merge(labels, "cross")
        .merge(features.to_frame(False, "feature"), "cross")
    )
    columns = [found.columns for found in estimates.values()]
    return table.assign(**{name: np.stack([c[name] for c in columns], axis=1).ravel() for name in columns[0]})
