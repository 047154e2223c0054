"""k-means for many problems and starts at once.

It uses its random numbers as scikit-learn does (greedy k-means++, then Lloyd's iterations), so a seed
gives scikit-learn's clusters. One difference: a cluster that falls empty keeps its centre.
"""

import numpy as np

from stylescope_kernels.backend import Array, Backend
from stylescope_kernels.gpu import Gpu
from stylescope_kernels.kmeans_cpu import MOST_ITERATIONS, kmeans_cpu, mean_variance
from stylescope_kernels.rapids import rapids_kmeans
from stylescope_kernels.reference import reference_kmeans

_TOLERANCE = 1e-4  # on the centres' squared movement, as a share of the mean variance
_THREADS = 256
_HOST_BYTES = 1 << 26


def kmeans(points: Array, clusters: int, *, starts: int = 10, seed: int = 0, backend: Backend) -> Array:
    """Cluster each problem of points (problems, n, dims); gives its best start's labels (problems, n)."""
    if points.ndim != 3 or not 1 <= clusters <= points.shape[1]:
        raise ValueError(f"Cannot make {clusters} clusters of points of shape {points.shape}.")
    if backend.name == "rapids":
        return rapids_kmeans(points, clusters, starts, seed, backend)
    points = np.ascontiguousarray(points, np.float64)
    if backend.name == "reference":
        return reference_kmeans(points, clusters, starts, seed)
    trials = 2 + int(np.log(clusters))
    draws = np.random.RandomState(seed).random_sample((starts, 1 + (clusters - 1) * trials))
    tolerances = _TOLERANCE * np.array([mean_variance(rows) for rows in points])
    n, dims = points.shape[1:]
    # Every start has its labels and, on a device, its scratch. A problem too large for one stays on the host.
    needed = 8 * n * dims + starts * (12 * n + 8 * clusters * dims)
    gpu = backend.gpu if backend.gpu and needed <= (room := backend.gpu.free_bytes() // 2) else None
    step = room // needed if gpu else max(backend.threads, _HOST_BYTES // (4 * n * starts))
    best = np.empty(points.shape[:2], np.int32)
    for first in range(0, len(points), step):
        batch = points[first : first + step], clusters, draws, trials, tolerances[first : first + step]
        labels, inertias = _kmeans_cuda(gpu, *batch) if gpu else kmeans_cpu(backend, *batch)
        best[first : first + step] = labels[np.arange(len(labels)), inertias.argmin(axis=1)]
    return best


def _kmeans_cuda(
    gpu: Gpu, points: Array, clusters: int, draws: Array, trials: int, tolerances: Array
) -> tuple[Array, Array]:
    (problems, n, dims), starts = points.shape, len(draws)
    labels, inertias = gpu.empty((problems, starts, n), np.int32), gpu.empty((problems, starts), np.float64)
    inputs = [gpu.upload(array, np.float64) for array in (points.transpose(0, 2, 1), draws, tolerances)]
    scratch = [gpu.empty((problems, starts, size), np.float64) for size in (clusters * dims, n)]
    gpu.launch(
        "kmeans.kmeans",
        (*inputs, n, dims, clusters, starts, trials, *scratch, labels, inertias),
        blocks=problems * starts,
        threads=_THREADS,
        constants={"THREADS": _THREADS, "MOST_ITERATIONS": MOST_ITERATIONS},
    )
    return gpu.download(labels), gpu.download(inertias)
