"""How well clusters match known classes, and how much of a plane a group covers."""

import math

import numpy as np

from stylescope_kernels.assignment import count_agreement

COVERAGE = 0.8


def agreement(clusters: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return purity and the adjusted Rand index of each row of clusters (fits, n) against classes (n,)."""
    n, k = len(classes), int(max(clusters.max(), classes.max())) + 1
    if clusters.min() < 0:
        raise ValueError("A text was given no cluster.")
    majorities, in_both, in_clusters, in_classes = count_agreement(clusters, classes, k)
    expected = in_clusters * in_classes / (n * (n - 1) / 2)
    room = (in_clusters + in_classes) / 2 - expected
    return majorities / n, np.divide(in_both - expected, room, np.ones(len(clusters)), where=room > 0)


def coverage_ellipse(points: np.ndarray) -> tuple[float, float, float, float, float]:
    """Return the centre, width, height and angle in degrees of the covariance ellipse that holds 80%."""
    centre = points.mean(axis=0, dtype=np.float64)
    offsets = points - centre
    variances, axes = np.linalg.eigh(np.einsum("ni,nj->ij", offsets, offsets) / len(points))
    spreads = np.sqrt(np.maximum(variances, 1e-12))
    radii = np.sort(np.linalg.norm(offsets @ axes / spreads, axis=1))
    height, width = 2 * spreads * radii[math.ceil(COVERAGE * len(points)) - 1]
    return centre[0], centre[1], width, height, math.degrees(math.atan2(axes[1, 1], axes[0, 1])) % 180
