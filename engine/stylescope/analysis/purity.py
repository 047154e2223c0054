"""How well k-means recovers the classes of the corpus in each space (Icard et al., section 4.1)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from stylescope.analysis.large import note_large
from stylescope.analysis.spaces import FULL, Placement
from stylescope.corpus.design import ALL, Design
from stylescope.runtime.log import Log
from stylescope_kernels.assignment import count_agreement, nearest_centres
from stylescope_kernels.backend import Backend
from stylescope_kernels.correlation import one_blas_thread
from stylescope_kernels.gpu import AnyArray, to_host
from stylescope_kernels.kmeans import kmeans, kmeans_together, standardized
from stylescope_kernels.resident import batches_alike

CLASSES = ("auto", "role", "group", "author")
_SCORES = ["purity", "floor", "ari"]
_BATCH_NUMBERS = 1 << 22  # of the points that one call clusters
_DEVICE_BATCH_NUMBERS = 1 << 25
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
    points: AnyArray
    classes: np.ndarray
    standardize: bool

    @cached_property
    def clusters(self) -> int:
        return int(self.classes.max()) + 1

    def scores(self, clusters: np.ndarray) -> list[float]:
        purities, aris = agreement(clusters, self.classes)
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

    by_set = [np.unique(classes[members], return_inverse=True)[1] for members in placements[0].sets]
    problems = [
        _Problem(number, points, own, placed.space == FULL)
        for number, placed in enumerate(placements)
        for own, points in zip(by_set, placed.points, strict=True)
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
        for batch in _batches([problem for problem in problems if problem not in scores], backend):
            found = kmeans_together(
                [problem.points for problem in batch],
                batch[0].clusters,
                starts=options.starts,
                standardize=batch[0].standardize,
                backend=backend,
            )
            scores |= {problem: problem.scores(own) for problem, own in zip(batch, found, strict=True)}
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


def _batches(problems: list[_Problem], backend: Backend) -> Iterator[list[_Problem]]:
    """Problems of one kind, which one call can cluster together. Alone, each would leave a GPU idle."""
    numbers = _DEVICE_BATCH_NUMBERS if backend.gpu else _BATCH_NUMBERS
    kinds = [(problem.points.shape, problem.clusters, problem.standardize) for problem in problems]
    for batch in batches_alike(kinds, lambda number: numbers // problems[number].points.size):
        yield [problems[number] for number in batch]


def _by_sample(problem: _Problem, size: int, starts: int, backend: Backend) -> np.ndarray:
    """Every text's cluster (fits, texts), by the centres that k-means finds in a sample."""
    rows = np.sort(np.random.default_rng(0).choice(len(problem.classes), size, replace=False))
    taken = backend.gpu.take(problem.points, rows, axis=1) if backend.gpu else problem.points[:, rows]
    sample = np.asarray(to_host(taken), np.float64)
    scaled, deviations = standardized(sample) if problem.standardize else (sample, np.ones_like(sample[:, 0]))
    found = []
    for fit, labels in enumerate(kmeans(scaled, problem.clusters, starts=starts, backend=backend)):
        _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        centres = csr_array((1 / sizes[labels], (labels, np.arange(size)))) @ sample[fit]
        found.append(nearest_centres(problem.points[fit], centres, deviations[fit] ** -2, backend=backend))
    return np.array(found)


def agreement(clusters: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Purity and the adjusted Rand index of each row of clusters (fits, n) against classes (n,)."""
    n, k = len(classes), int(max(clusters.max(), classes.max())) + 1
    if clusters.min() < 0:
        raise ValueError("A text was given no cluster.")
    majorities, in_both, in_clusters, in_classes = count_agreement(clusters, classes, k)
    expected = in_clusters * in_classes / (n * (n - 1) / 2)
    room = (in_clusters + in_classes) / 2 - expected
    return majorities / n, np.divide(in_both - expected, room, np.ones(len(clusters)), where=room > 0)
