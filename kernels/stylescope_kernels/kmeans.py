"""k-means for many problems and starts at once.

It uses its random numbers as scikit-learn does (greedy k-means++, then Lloyd's iterations), so a seed
gives scikit-learn's clusters. One difference: a cluster that falls empty keeps its centre.
"""

from collections.abc import Sequence

import numpy as np

from stylescope_kernels.backend import Array, Backend
from stylescope_kernels.gpu import AnyArray, real_type, to_host
from stylescope_kernels.kmeans_cpu import TOLERANCE, kmeans_cpu
from stylescope_kernels.kmeans_cuda import kmeans_cuda, problems_that_fit
from stylescope_kernels.rapids import rapids_kmeans
from stylescope_kernels.reference import reference_kmeans

_HOST_BYTES = 1 << 26


def kmeans(points: AnyArray, clusters: int, *, starts: int = 10, seed: int = 0, backend: Backend) -> Array:
    """Cluster each problem of points (problems, n, dims); gives its best start's labels (problems, n)."""
    return kmeans_together([points], clusters, starts=starts, seed=seed, backend=backend)[0]


def kmeans_together(
    arrays: Sequence[AnyArray],
    clusters: int,
    *,
    starts: int = 10,
    seed: int = 0,
    standardize: bool = False,
    backend: Backend,
) -> list[Array]:
    """The `kmeans` of several arrays of one shape. If asked, each problem is first `standardized`."""
    shape = arrays[0].shape
    if len(shape) != 3 or not 1 <= clusters <= shape[1]:
        raise ValueError(f"Cannot make {clusters} clusters of points of shape {shape}.")
    trials = 2 + int(np.log(clusters))
    draws = np.random.RandomState(seed).random_sample((starts, 1 + (clusters - 1) * trials))
    # A problem too large for the device stays on the host.
    if backend.name == "cuda" and backend.gpu and problems_that_fit(backend.gpu, shape, clusters, starts):
        return np.split(kmeans_cuda(backend.gpu, arrays, clusters, draws, trials, standardize), len(arrays))

    on_host = [to_host(array) for array in arrays]
    if standardize:
        # Our own search of wide vectors waits on memory, and z-scores have digits to spare.
        dtype = np.float32 if backend.name == "cpu" else np.float64
        on_host = backend.map(lambda points: standardized(points)[0].astype(dtype, copy=False), on_host)
    points = np.concatenate(on_host) if len(on_host) > 1 else on_host[0]
    if backend.name == "rapids":
        labels = rapids_kmeans(points, clusters, starts, seed, backend)
    elif backend.name == "reference":
        labels = reference_kmeans(np.ascontiguousarray(points, np.float64), clusters, starts, seed)
    else:
        labels = _on_cpu(np.ascontiguousarray(points, real_type(points)), clusters, draws, trials, backend)
    return np.split(labels, len(arrays))


def standardized(points: Array) -> tuple[Array, Array]:
    """The points (problems, n, dims) with a mean of 0 and a deviation of 1, and their former deviations."""
    points = points - points.mean(axis=1, keepdims=True, dtype=np.float64)
    variances = np.einsum("pnd,pnd->pd", points, points) / points.shape[1]
    deviations = np.where((points != points[:, :1]).any(axis=1), np.sqrt(variances), 1)
    points /= deviations[:, None]
    return points, deviations


def _mean_variance(points: Array) -> float:
    offsets = points - points.mean(axis=0, dtype=np.float64)
    return np.vdot(offsets, offsets) / points.size


def _on_cpu(points: Array, clusters: int, draws: Array, trials: int, backend: Backend) -> Array:
    tolerances = TOLERANCE * np.array(backend.map(_mean_variance, points))
    step = max(backend.threads, _HOST_BYTES // (4 * points.shape[1] * len(draws)))
    best = np.empty(points.shape[:2], np.int32)
    for first in range(0, len(points), step):
        some = slice(first, first + step)
        labels, inertias = kmeans_cpu(backend, points[some], clusters, draws, trials, tolerances[some])
        best[some] = labels[np.arange(len(labels)), inertias.argmin(axis=1)]
    return best
