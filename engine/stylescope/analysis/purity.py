"""How well k-means recovers the classes of the corpus in each space (Icard et al., section 4.1)."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from stylescope.analysis.design import ALL, Design
from stylescope.analysis.large import note_large
from stylescope.analysis.spaces import FULL, Placement
from stylescope.log import Log
from stylescope_kernels.assignment import nearest_centres
from stylescope_kernels.backend import Backend
from stylescope_kernels.correlation import one_blas_thread
from stylescope_kernels.kmeans import kmeans

CLASSES = ("auto", "role", "group", "author")
_SCORES = ["purity", "floor", "ari"]
_BATCH_NUMBERS = 1 << 22  # of the points that one call clusters, or in one table of agreement
_TEXTS_A_CLASS = 10  # the fewest that a sample may have
_SAMPLED_CENTRES = 300  # in all the starts of one fit, beyond which starts are dropped


@dataclass
class PurityOptions:
    """The `purity.*` config keys."""

    classes: str = "auto"
    starts: int = 10
    max_texts: int = 10_000


@dataclass(frozen=True, eq=False)
class _Problem:
    """One set of texts in one placement: their points (fits, texts, dims), and their classes from 0."""

    placement: int
    points: np.ndarray
    classes: np.ndarray
    standardize: bool

    @property
    def clusters(self) -> int:
        return int(self.classes.max()) + 1

    def prepared(self) -> np.ndarray:
        return _standardized(self.points)[0] if self.standardize else self.points

    def scores(self, clusters: np.ndarray) -> list[float]:
        step = max(1, _BATCH_NUMBERS // max(len(self.classes), self.clusters**2))
        parts = [agreement(clusters[at : at + step], self.classes) for at in range(0, len(clusters), step)]
        purities, aris = np.hstack(parts)
        return [purities.mean(), np.bincount(self.classes).max() / len(self.classes), aris.mean()]


def purity_tables(
    placements: Sequence[Placement], design: Design, options: PurityOptions, backend: Backend, log: Log
) -> dict[str, pd.DataFrame]:
    """Purity by model and space, as a mean over seeds and sets, and each projection's error against full."""
    kind = options.classes
    if kind == "auto":
        kind = "role" if design.groups["role"].nunique() == 3 else "group"
    classes = pd.factorize(design.groups.reset_index()[kind])[0][design.codes]
    if not 1 < classes.max() + 1 < len(classes):
        log.warn(
            f"Purity was skipped: it needs at least two classes, and more texts than classes. By {kind}, the "
            f"{len(classes)} texts fall into {classes.max() + 1}. Add texts, or set purity.classes."
        )
        return {}

    problems = [
        _Problem(number, points, np.unique(classes[members], return_inverse=True)[1], placed.space == FULL)
        for number, placed in enumerate(placements)
        for members, points in zip(placed.sets, placed.points, strict=True)
    ]
    starts = options.starts
    if large := [problem for problem in problems if len(problem.classes) > options.max_texts]:
        if (most := max(problem.clusters for problem in large)) * _TEXTS_A_CLASS > options.max_texts:
            log.warn(
                f"Purity was skipped: a sample of purity.max_texts={options.max_texts} is too small to find "
                f"{most:,} clusters. Raise it to {most * _TEXTS_A_CLASS}, or set purity.classes."
            )
            return {}
        starts = min(starts, max(1, _SAMPLED_CENTRES // most))
        fewer = f" (from only {starts} of the starts, for so many classes)" if starts < options.starts else ""
        note_large(
            log,
            "purity",
            f"The k-means centres were found in a random sample of {options.max_texts:,} texts{fewer}, and "
            "then every text was given to the nearest and scored.",
            "Raise purity.max_texts for a larger sample.",
        )

    scores: dict[_Problem, list[float]] = {}
    with log.stage("Clustering", len(problems)) as advance, one_blas_thread():
        for problem in large:
            scores[problem] = problem.scores(_by_sample(problem, options.max_texts, starts, backend))
            advance(1)
        for batch in _batches([problem for problem in problems if problem not in scores]):
            points = np.concatenate(backend.map(_Problem.prepared, batch))
            found = kmeans(points, batch[0].clusters, starts=options.starts, backend=backend)
            scores |= {p: p.scores(own) for p, own in zip(batch, np.split(found, len(batch)), strict=True)}
            advance(len(batch))
    rows = [
        [placed.model, placed.space, *np.mean([scores[p] for p in own], axis=0)]
        for placed, (_, own) in zip(placements, groupby(problems, lambda p: p.placement), strict=True)
    ]
    table = pd.DataFrame(rows, columns=["model", "space", *_SCORES])
    together = table.groupby("space", sort=False, as_index=False)[_SCORES].mean().assign(model=ALL)
    tables = {"purity": pd.concat([table, together], ignore_index=True).assign(classes=kind)}

    by_space = table.pivot(index="model", columns="space", values="purity")[together["space"]]
    if FULL in by_space and len(together) > 1:
        errors = by_space.drop(columns=FULL).sub(by_space[FULL], axis="index").abs()
        tables["purity_error"] = pd.DataFrame(
            {"mean_error": errors.mean(), "max_error": errors.max()}
        ).reset_index()
    return tables


def _standardized(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points (fits, texts, dims) with a mean of 0 and a deviation of 1, and their former deviations."""
    points = points - points.mean(axis=1, keepdims=True, dtype=np.float64)
    deviations = np.where(np.ptp(points, axis=1) > 0, points.std(axis=1), 1)
    points /= deviations[:, None]
    return points, deviations


def _batches(problems: list[_Problem]) -> Iterator[list[_Problem]]:
    """Problems of one shape, which one call can cluster together. Alone, each would leave a GPU idle."""
    alike = defaultdict(list)
    for problem in problems:
        alike[problem.points.shape, problem.clusters].append(problem)
    for found in alike.values():
        step = max(1, _BATCH_NUMBERS // found[0].points.size)
        yield from (found[first : first + step] for first in range(0, len(found), step))


def _by_sample(problem: _Problem, size: int, starts: int, backend: Backend) -> np.ndarray:
    """Every text's cluster (fits, texts), by the centres that k-means finds in a sample."""
    rows = np.sort(np.random.default_rng(0).choice(len(problem.classes), size, replace=False))
    sample = np.asarray(problem.points[:, rows], np.float64)
    scaled, deviations = (
        _standardized(sample) if problem.standardize else (sample, np.ones_like(sample[:, 0]))
    )
    found = []
    for fit, labels in enumerate(kmeans(scaled, problem.clusters, starts=starts, backend=backend)):
        _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        centres = csr_array((1 / sizes[labels], (labels, np.arange(size)))) @ sample[fit]
        found.append(nearest_centres(problem.points[fit], centres, deviations[fit] ** -2, backend=backend))
    return np.array(found)


def agreement(clusters: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Purity and the adjusted Rand index of each row of clusters (fits, n) against classes (n,)."""
    (fits, n), k = clusters.shape, max(clusters.max(), classes.max()) + 1
    cells = (np.arange(fits)[:, None] * k + clusters) * k + classes
    counts = np.bincount(cells.ravel(), minlength=fits * k * k).reshape(fits, k, k)

    def pairs(sizes: np.ndarray) -> np.ndarray:
        return (sizes * (sizes - 1) / 2).reshape(fits, -1).sum(axis=1)

    in_clusters, in_classes = pairs(counts.sum(axis=2)), pairs(counts.sum(axis=1))
    expected = in_clusters * in_classes / (n * (n - 1) / 2)
    room = (in_clusters + in_classes) / 2 - expected
    return counts.max(axis=2).sum(axis=1) / n, np.divide(
        pairs(counts) - expected, room, np.ones(fits), where=room > 0
    )
