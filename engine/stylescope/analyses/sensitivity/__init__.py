"""Whether texts that differ more in a feature also differ more in dispersion (Icard et al., section 4.2)."""

import math
import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from stylescope.analyses import Analysis, Skip, Tables
from stylescope.analyses.sensitivity.fidelity import fidelity_table
from stylescope.analyses.sensitivity.ranking import ranking_table
from stylescope.corpus.design import ALL, Comparison, Design
from stylescope.corpus.limits import TEXTS
from stylescope.methods.inference import (
    CORRECTIONS,
    FEWEST_TEXTS,
    Compared,
    Estimates,
    Resampling,
    adjust,
    estimate,
)
from stylescope.report import Subject
from stylescope.runtime.errors import listing
from stylescope.runtime.options import MOST_SEED, setting
from stylescope.workspace import Workspace
from stylescope.workspace.distances import strays_at_mean
from stylescope_kernels.bundles import RESAMPLED, SHUFFLED
from stylescope_kernels.correlation import one_blas_thread
from stylescope_kernels.resampling import exchangeable

MOST_GROUPS_IN_PAIRS = 30
_FEWEST_PERMUTATIONS, _MOST_PERMUTATIONS = 9999, 199_999
_COLUMNS = (
    "model space reference author generator feature r ci_low ci_high p p_adjusted p_pairs r_partial "
    "group n_reference n note"
)
_NO_FEATURES = "there are no features to test. Give the texts, or --features."


@dataclass
class InferenceOptions:
    """The `inference.*` keys."""

    alpha: float = setting(0.05, "The threshold for p_adjusted", gt=0, lt=1)
    correction: str = setting("holm", "The correction for many tests", choices=CORRECTIONS)
    permutations: int | None = setting(None, "Shuffles a test; by default enough for alpha", ge=19, le=10**8)
    bootstraps: int = setting(2000, "Resamples for each interval", ge=100, le=100_000)
    seed: int = setting(0, "Seeds the shuffles and the resamples", ge=0, le=MOST_SEED)
    max_texts: int = setting(5000, "Beyond so many texts, they are resampled in bundles", ge=0, le=TEXTS)


def check(work: Workspace) -> Skip | None:
    reference, sizes = work.design.reference, work.design.groups["texts"]
    large_enough = sizes.index[sizes >= FEWEST_TEXTS]
    if not work.features.names:
        reason = _NO_FEATURES
    elif len(large_enough) < 2 or (reference is not None and reference not in large_enough):
        reason = (
            f"it compares two groups of at least {FEWEST_TEXTS} texts each, the reference included. Add "
            "another author or more texts, or cut long texts with chunk_words=."
        )
    elif reference is None and len(sizes) > MOST_GROUPS_IN_PAIRS:
        reason = (
            f"{len(sizes)} groups are too many to compare in pairs (the limit is {MOST_GROUPS_IN_PAIRS}). "
            f"Name one to compare the others with, as in reference={sizes.idxmax()}."
        )
    else:
        return None
    return Skip(reason, unexpected=True)


def run(work: Workspace, earlier: Tables) -> Tables:
    """Return every (model, space) against every feature, and what follows for models and for LLMs."""
    if "features" not in earlier:  # Only computing them shows that a language has no tagger.
        work.log.warn(f"Sensitivity was skipped: {_NO_FEATURES}")
        return {}
    features = work.features.table
    features = features[[name for name in work.features.names if name in features]]
    comparisons, series = _comparisons(work), work.dispersion.columns
    _warn_of_weak_tests(work, comparisons)
    estimates = _test(work, comparisons, features)
    table = _rows(estimates, series, features.columns)
    for note, rows in table[table["note"] != ""].groupby("note"):
        work.log.warn(f"Some correlations with {listing(rows['feature'].unique())} are empty: {note}.")
    tables = {
        "sensitivity": table[_COLUMNS.split()],
        "ranking": ranking_table(estimates, series, features.columns, work.options(InferenceOptions).alpha),
        "fidelity": fidelity_table(estimates, series, work.design, work.log),
    }
    return {name: rows for name, rows in tables.items() if len(rows)}


def _comparisons(work: Workspace) -> list[Comparison]:
    """Return the comparisons whose groups are large enough. A warning names any group that is left out."""
    sizes = work.design.groups["texts"]
    small = set(sizes.index[sizes < FEWEST_TEXTS])
    if small:
        work.log.warn(
            f"Sensitivity leaves out {listing(sorted(small))}: a group needs {FEWEST_TEXTS} texts. Add texts."
        )
    pairs = work.design.comparisons()
    return [pair for pair in pairs if pair.reference not in small and not small.issuperset(pair.groups)]


def _resampling(work: Workspace, tests: int) -> Resampling:
    """Return enough shuffles for the strictest threshold in a family of so many tests to be passed."""
    options = work.options(InferenceOptions)
    needed = math.ceil(tests / options.alpha)
    count = options.permutations or min(max(_FEWEST_PERMUTATIONS, 4 * needed - 1), _MOST_PERMUTATIONS)
    if count < needed:
        work.log.warn(
            f"With {count:,} permutations, none of {tests:,} tests can pass {options.alpha} on its own after "
            f"correction. Set inference.permutations={4 * needed}, or test fewer features or groups."
        )
    bundled = len(work.texts) > options.max_texts
    if bundled:
        work.record_sampling(
            "sensitivity",
            "Every text enters r and its tests, but texts and their rewrites were dealt at random into "
            f"bundles, which were shuffled (up to {SHUFFLED[1]} a group) and resampled (up to {RESAMPLED} a "
            "side) as wholes.",
            "Raise inference.max_texts to move them one by one.",
        )
    work.record["inference"] = asdict(options) | {"permutations": count, "family": tests, "bundled": bundled}
    return Resampling(count, options.bootstraps, options.seed, bundled)


def _test(
    work: Workspace, comparisons: list[Comparison], features: pd.DataFrame
) -> dict[Comparison, Estimates]:
    """Return each comparison's statistics, with p corrected within each (model, space)."""
    design, words = work.design, work.features.lengths()
    dispersion = strays_at_mean(work.dispersion, design.codes)
    series, values = (np.ascontiguousarray(frame.to_numpy(float)).T for frame in (dispersion, features))
    # An author with one LLM has the same texts under that name and under `all`: that is one test.
    pairs = {(pair.reference, pair.groups): pair for pair in comparisons}
    resampling = _resampling(work, len(pairs) * len(features.columns))
    with work.log.stage("Testing correlations", len(pairs)) as advance, one_blas_thread():

        def test(pair: Comparison) -> Estimates:
            rows, split = design.rows(pair.reference, *pair.groups), len(design.rows(pair.reference))
            stream = zlib.crc32(repr(pair.groups).encode())
            compared = Compared(rows, split, design.codes, design.units, words, stream)
            found = estimate(series, values, compared, resampling, work.backend.among(len(pairs)))
            advance(1)
            return found

        distinct = dict(zip(pairs, work.backend.map(test, pairs.values()), strict=True))
    families = np.stack([found.columns["p"] for found in distinct.values()], axis=1)
    correction = work.options(InferenceOptions).correction
    adjusted = np.reshape([adjust(family.ravel(), correction) for family in families], families.shape)
    for number, found in enumerate(distinct.values()):
        found.columns["p_adjusted"] = adjusted[:, number]
    return {pair: distinct[pair.reference, pair.groups] for pair in comparisons}


def _warn_of_weak_tests(work: Workspace, comparisons: list[Comparison]) -> None:
    table = work.texts.table
    if table[["group", "work"]][table["work"] != ""].duplicated().any():
        work.log.warn(
            "Texts from the same work are tested as if they were independent. The p-values and intervals "
            "therefore speak of these works, and overstate what is known of their authors."
        )
    stuck = [pair.author or pair.groups[0] for pair in comparisons if _fixed_share(pair, work.design) > 0.5]
    if stuck:
        work.log.warn(
            f"The p-values for {listing(dict.fromkeys(stuck))} can miss even a strong link: sources have "
            "such unequal numbers of rewrites that most cannot be shuffled with another. Go by the "
            "intervals, or give each source the same number of rewrites."
        )


def _fixed_share(pair: Comparison, design: Design) -> float:
    """Return the share of a comparison's texts that no permutation moves."""
    rows = design.rows(pair.reference, *pair.groups)
    if not design.rewritten:
        return sum(len(design.rows(group)) == 1 for group in pair.groups) / len(rows)
    tables = exchangeable(design.codes[rows], design.units[rows])
    return sum(table.size for table in tables if len(table) == 1) / len(rows)


def _rows(estimates: Mapping[Comparison, Estimates], series: pd.Index, features: pd.Index) -> pd.DataFrame:
    """Return a row for each (model, space), within that for each comparison, and then for each feature."""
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


ANALYSIS = Analysis("sensitivity", Subject.EMBEDDINGS, run, check, options={"inference": InferenceOptions})
