"""Tests every comparison, and each of their sides alone, with resampling that suits the corpus."""

import math
import zlib
from collections.abc import Callable
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from stylescope.analyses.sensitivity.options import InferenceOptions
from stylescope.corpus.design import Comparison, Design
from stylescope.corpus.ties import overlap_numbers
from stylescope.methods.inference import Compared, Estimates, Resampling, adjust, estimate
from stylescope.methods.strata import Ties, find_ties, set_aside
from stylescope.runtime.errors import listing
from stylescope.workspace import Workspace
from stylescope.workspace.distances import strays_at_mean
from stylescope_kernels.backend import Backend
from stylescope_kernels.bundles import RESAMPLED, SHUFFLED
from stylescope_kernels.correlation import one_blas_thread
from stylescope_kernels.resampling import exchangeable

_FEWEST_PERMUTATIONS, _MOST_PERMUTATIONS = 9999, 199_999
_FEWEST_TO_BOOTSTRAP = 50  # independent texts in each group; with fewer, percentiles are too narrow


@dataclass(frozen=True)
class Tested:
    """The statistics of each comparison, and of each side alone, which `own` names with no reference."""

    pairs: dict[Comparison, Estimates]
    own: dict[Comparison, Estimates]


def correlate(work: Workspace, comparisons: list[Comparison], features: pd.DataFrame) -> Tested:
    """Return the statistics, with p corrected within each (model, space), for pairs and for sides apart."""
    design, words, ties = work.design, work.features.lengths(), _ties(work)
    dispersion = strays_at_mean(work.dispersion, design.codes)
    series, values = (np.ascontiguousarray(frame.to_numpy(float)).T for frame in (dispersion, features))
    sides = _sides(comparisons, design)
    families = [len(_distinct(family)) for family in (comparisons, sides)]
    resampling = _resampling(work, ties, *(size * len(values) for size in families))
    _warn_of_fixed_texts(work, comparisons, ties)
    with work.log.stage("Testing correlations", sum(families)) as advance, one_blas_thread():

        def test(pair: Comparison) -> Estimates:
            first = design.rows(pair.reference) if pair.reference else np.empty(0, int)
            rows, stream = np.append(first, design.rows(*pair.groups)), zlib.crc32(repr(pair.groups).encode())
            compared = Compared(rows, len(first), ties, words, stream)
            # One side alone is too little work to be worth its transfers to a GPU.
            backend = work.backend if pair.reference else Backend(threads=work.backend.threads)
            found = estimate(series, values, compared, resampling, backend.among(min(families)))
            if not pair.reference:
                works = len(np.unique(ties.clusters[rows][ties.in_work[rows]]))
                found.columns["works"] = np.full(found.columns["n"].shape, works)
            advance(1)
            return found

        return Tested(_test_family(work, comparisons, test), _test_family(work, sides, test))


def _ties(work: Workspace) -> Ties:
    """Return how the texts hang together. Of a group's works that overlap, only the longest is shuffled."""
    table, design = work.texts.table, work.design
    labelled = (table["work"] != "").to_numpy()
    works = np.where(labelled, pd.factorize(table["work"])[0], -1)
    ties = find_ties(design.codes, works, design.units, work.texts.units)
    sets = overlap_numbers(table, work.texts.overlaps)
    copies = pd.DataFrame({"group": design.codes, "set": sets, "work": works})[ties.in_work & (sets >= 0)]
    if copies.empty:
        return ties
    sizes = copies.groupby(["group", "set", "work"])["work"].transform("size")
    longest = works[sizes.groupby([copies["group"], copies["set"]]).transform("idxmax")]
    repeated = np.zeros(len(table), bool)
    repeated[copies.index] = copies["work"] != longest
    return set_aside(ties, repeated)


def _sides(comparisons: list[Comparison], design: Design) -> list[Comparison]:
    """Return every side of the comparisons, alone."""
    firsts = design.groups.loc[list(dict.fromkeys(pair.reference for pair in comparisons))]
    sides = [
        Comparison("", (group,), author, generator)
        for group, author, generator in zip(firsts.index, firsts["author"], firsts["generator"], strict=True)
    ]
    sides += [Comparison("", pair.groups, pair.author, pair.generator) for pair in comparisons]
    return list(dict.fromkeys(sides))


def _distinct(family: list[Comparison]) -> dict[tuple[str, tuple[str, ...]], Comparison]:
    """An author with one LLM has the same texts under that name and under `all`: that is one test."""
    return {(pair.reference, pair.groups): pair for pair in family}


def _test_family(
    work: Workspace, family: list[Comparison], test: Callable[[Comparison], Estimates]
) -> dict[Comparison, Estimates]:
    pairs = _distinct(family)
    distinct = dict(zip(pairs, work.backend.map(test, pairs.values()), strict=True))
    p = np.stack([found.columns["p"] for found in distinct.values()], axis=1)
    correction = work.options(InferenceOptions).correction
    adjusted = np.reshape([adjust(of_series.ravel(), correction) for of_series in p], p.shape)
    for number, found in enumerate(distinct.values()):
        found.columns["p_adjusted"] = adjusted[:, number]
    return {pair: distinct[pair.reference, pair.groups] for pair in family}


def _resampling(work: Workspace, ties: Ties, tests: int, own_tests: int) -> Resampling:
    """Return enough shuffles for the strictest threshold in families of so many tests to be passed."""
    options = work.options(InferenceOptions)
    # There are at most twice as many sides as comparisons, so this is enough for them too.
    ample = 4 * math.ceil(tests / options.alpha)
    count = options.permutations or min(max(_FEWEST_PERMUTATIONS, ample - 1), _MOST_PERMUTATIONS)
    most = max(tests, own_tests)
    if count < most / options.alpha:
        work.log.warn(
            f"With {count:,} permutations, none of {most:,} tests can pass {options.alpha} on its own after "
            f"correction. Set inference.permutations={ample}, or test fewer features or groups."
        )
    bundled = len(work.texts) > options.max_texts
    if bundled:
        work.record_sampling(
            "sensitivity",
            "Every text enters r and its tests, but texts and their rewrites were dealt at random into "
            f"bundles, which were shuffled (up to {SHUFFLED[1]} a group or work) and resampled (up to "
            f"{RESAMPLED} a side) as wholes.",
            "Raise inference.max_texts to move them one by one.",
        )
    works = bool(ties.in_work.any())
    bootstrap = not works and _fewest_clusters(work.design, ties) >= _FEWEST_TO_BOOTSTRAP
    work.record["inference"] = asdict(options) | {
        "permutations": count,
        "family": tests,
        "sequential": True,
        "bundled": bundled,
        "own_family": own_tests,
        "within_works": works,
        "intervals": "bootstrap" if bootstrap else "jackknife",
    }
    return Resampling(count, options.bootstraps, options.seed, bundled, bootstrap)


def _fewest_clusters(design: Design, ties: Ties) -> float:
    """Return the least number of clusters in a group. Unequal clusters count as fewer."""
    cells = design.codes.astype(np.int64) * len(ties.clusters) + ties.clusters
    cells, sizes = np.unique(cells, return_counts=True)
    groups = cells // len(ties.clusters)
    return (np.bincount(groups, sizes) ** 2 / np.bincount(groups, sizes**2)).min()


def _warn_of_fixed_texts(work: Workspace, comparisons: list[Comparison], ties: Ties) -> None:
    if not work.design.rewritten:
        return
    stuck = []
    for pair in comparisons:
        rows = work.design.rows(pair.reference, *pair.groups)
        tables = exchangeable(ties.strata[rows], ties.units[rows])
        if sum(table.size for table in tables if len(table) == 1) > len(rows) / 2:
            stuck.append(pair.author or pair.groups[0])
    if stuck:
        work.log.warn(
            f"The pooled p-values for {listing(dict.fromkeys(stuck))} can miss even a strong link: sources "
            "have such unequal numbers of rewrites that most cannot be shuffled with another. Go by the "
            "intervals, or give each source the same number of rewrites."
        )
