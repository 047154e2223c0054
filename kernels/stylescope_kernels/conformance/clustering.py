"""k-means against scikit-learn's. Libraries draw different starts, so the clusters are judged by inertia."""

import numpy as np

from stylescope_kernels.backend import Array, Backend
from stylescope_kernels.conformance.check import Check
from stylescope_kernels.conformance.sample import plain_dispersion
from stylescope_kernels.kmeans import kmeans
from stylescope_kernels.reference import reference_kmeans

_CLUSTERS, _STARTS = 6, 10
_MOST_EXCESS = 0.01


def _problems() -> Array:
    """Clusters that touch, so that a single start often ends badly."""
    random = np.random.RandomState(0)
    centres = 2 * random.normal(size=(6, _CLUSTERS, 5))
    return centres[:, np.arange(301) % _CLUSTERS] + random.normal(size=(6, 301, 5))


def _inertias(labels: Array) -> Array:
    if labels.max() >= _CLUSTERS or labels.min() < 0:
        raise ValueError(f"the labels do not name {_CLUSTERS} clusters")
    pairs = zip(_problems(), labels, strict=True)
    return np.array([np.square(plain_dispersion(points[None], own)).sum() for points, own in pairs])


def _run(backend: Backend) -> Array:
    return _inertias(kmeans(_problems(), _CLUSTERS, starts=_STARTS, seed=0, backend=backend))


def _judge(found: Array, expected: Array) -> tuple[bool, str]:
    ratio = (found / expected).max()
    return ratio <= 1 + _MOST_EXCESS, f"inertia {ratio:.4f} of the best known (at most {1 + _MOST_EXCESS})"


CHECKS = [Check("k-means", _run, lambda: _inertias(reference_kmeans(_problems(), _CLUSTERS, 20, 1)), _judge)]
