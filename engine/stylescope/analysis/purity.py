"""How well k-means recovers the classes of the corpus in each space (Icard et al., section 4.1)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from stylescope.analysis.design import ALL, Design
from stylescope.analysis.spaces import FULL, Placement
from stylescope.log import Log
from stylescope_kernels.backend import Backend
from stylescope_kernels.kmeans import kmeans

CLASSES = ("auto", "role", "group", "author")
_SCORES = ["purity", "floor", "ari"]


@dataclass
class PurityOptions:
    """The `purity.*` config keys."""

    classes: str = "auto"
    starts: int = 10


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

    rows = []
    with log.stage("Clustering", len(placements)) as advance:
        for placement in placements:
            scores = [
                _scores(points, classes[members], placement.space == FULL, options.starts, backend)
                for members, points in zip(placement.sets, placement.points, strict=True)
            ]
            rows.append([placement.model, placement.space, *np.mean(scores, axis=0)])
            advance(1)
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


def _scores(
    points: np.ndarray, classes: np.ndarray, standardize: bool, starts: int, backend: Backend
) -> list[float]:
    _, classes = np.unique(classes, return_inverse=True)
    if standardize:
        points = points - points.mean(axis=1, keepdims=True, dtype=np.float64)
        points /= np.where(np.ptp(points, axis=1) > 0, points.std(axis=1), 1)[:, None]
    purities, aris = agreement(kmeans(points, classes.max() + 1, starts=starts, backend=backend), classes)
    return [purities.mean(), np.bincount(classes).max() / len(classes), aris.mean()]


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
