"""Runs k-means on many sets of layouts at once, and scores the clusters against the classes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from stylescope.methods.clusters import agreement
from stylescope.runtime.log import Advance
from stylescope_kernels.assignment import nearest_centres
from stylescope_kernels.backend import Backend
from stylescope_kernels.correlation import one_blas_thread
from stylescope_kernels.gpu import AnyArray, to_host
from stylescope_kernels.kmeans import kmeans_together, standardized
from stylescope_kernels.resident import batches_alike

_BATCH_NUMBERS = 1 << 22  # of the points that one call clusters
_DEVICE_BATCH_NUMBERS = 1 << 25


@dataclass(frozen=True, eq=False)
class Problem:
    """One set of texts in one placement: their points (fits, texts, dims), and their classes from 0.

    All are clustered and scored. The rows in `matched`, if it is given, are also scored alone.
    """

    points: AnyArray
    classes: np.ndarray
    standardize: bool
    matched: np.ndarray | None = None

    @cached_property
    def clusters(self) -> int:
        return int(self.classes.max()) + 1

    def scores(self, clusters: np.ndarray) -> list[float]:
        of_all = _scores(clusters, self.classes)
        if self.matched is None:
            return of_all + of_all
        return of_all + _scores(clusters[:, self.matched], self.classes[self.matched])


def _scores(clusters: np.ndarray, classes: np.ndarray) -> list[float]:
    purities, aris = agreement(clusters, classes)
    return [purities.mean(), np.bincount(classes).max() / len(classes), aris.mean()]


def score(
    problems: list[Problem], starts: int, sample: tuple[int, int], backend: Backend, advance: Advance
) -> list[list[float]]:
    """Return each problem's purity, its floor and the adjusted Rand index, as means over the fits.

    Those of all its texts come first, then those of its matched ones.
    `sample` gives the most texts that k-means reads, and its starts in a problem that has more.
    """
    scores: dict[Problem, list[float]] = {}
    with one_blas_thread():
        for problem in problems:
            if len(problem.classes) > sample[0]:
                scores[problem] = problem.scores(_by_sample(problem, *sample, backend))
                advance(1)
        for batch in _batches([problem for problem in problems if problem not in scores], backend):
            found = kmeans_together(
                [problem.points for problem in batch],
                batch[0].clusters,
                starts=starts,
                standardize=batch[0].standardize,
                backend=backend,
            )
            scores |= {problem: problem.scores(own) for problem, own in zip(batch, found, strict=True)}
            advance(len(batch))
    return [scores[problem] for problem in problems]


def _batches(problems: list[Problem], backend: Backend) -> Iterator[list[Problem]]:
    """Yield problems of one kind, which one call can cluster. Alone, each would leave a GPU idle."""
    numbers = _DEVICE_BATCH_NUMBERS if backend.gpu else _BATCH_NUMBERS
    kinds = [(problem.points.shape, problem.clusters, problem.standardize) for problem in problems]
    for batch in batches_alike(kinds, lambda number: numbers // problems[number].points.size):
        yield [problems[number] for number in batch]


def _by_sample(problem: Problem, size: int, starts: int, backend: Backend) -> np.ndarray:
    """Return every text's cluster (fits, texts), by the centres that k-means finds in a sample."""
    rows = np.sort(np.random.default_rng(0).choice(len(problem.classes), size, replace=False))
    taken = backend.gpu.take(problem.points, rows, axis=1) if backend.gpu else problem.points[:, rows]
    sample = np.asarray(to_host(taken), np.float64)
    deviations = standardized(sample)[1] if problem.standardize else np.ones_like(sample[:, 0])
    found = []
    (clusters,) = kmeans_together(
        [taken], problem.clusters, starts=starts, standardize=problem.standardize, backend=backend
    )
    for fit, labels in enumerate(clusters):
        _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        centres = csr_array((1 / sizes[labels], (labels, np.arange(size)))) @ sample[fit]
        found.append(nearest_centres(problem.points[fit], centres, deviations[fit] ** -2, backend=backend))
    return np.array(found)
