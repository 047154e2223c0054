"""k-means for many problems and starts at once.

It uses its random numbers as scikit-learn does (greedy k-means++, then Lloyd's iterations), so a seed
gives scikit-learn's clusters. One difference: a cluster that falls empty keeps its centre.
"""

import numpy as np

from stylescope_kernels.backend import Array, Backend, twin
from stylescope_kernels.gpu import Gpu
from stylescope_kernels.neighbors import squared_distance
from stylescope_kernels.rapids import rapids_kmeans
from stylescope_kernels.reference import reference_kmeans

_MOST_ITERATIONS = 300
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
    tolerances = _TOLERANCE * np.array([_mean_variance(rows) for rows in points])
    n, dims = points.shape[1:]
    # Every start has its labels and, on a device, its scratch. A problem too large for one stays on the host.
    needed = 8 * n * dims + starts * (12 * n + 8 * clusters * dims)
    gpu = backend.gpu if backend.gpu and needed <= (room := backend.gpu.free_bytes() // 2) else None
    step = room // needed if gpu else max(backend.threads, _HOST_BYTES // (4 * n * starts))
    best = np.empty(points.shape[:2], np.int32)
    for first in range(0, len(points), step):
        batch = points[first : first + step], clusters, draws, trials, tolerances[first : first + step]
        labels, inertias = _kmeans_cuda(gpu, *batch) if gpu else _kmeans_cpu(backend, *batch)
        best[first : first + step] = labels[np.arange(len(labels)), inertias.argmin(axis=1)]
    return best


def _kmeans_cpu(
    backend: Backend, points: Array, clusters: int, draws: Array, trials: int, tolerances: Array
) -> tuple[Array, Array]:
    labels = np.empty((len(points), len(draws), points.shape[1]), np.int32)
    inertias = np.empty(labels.shape[:2])

    def solve(runs: slice) -> None:
        for run in range(runs.start, runs.stop):
            problem, start = divmod(run, len(draws))
            centres = _seed_centres(points[problem], clusters, draws[start], trials)
            inertias[problem, start] = _lloyd(
                points[problem], centres, tolerances[problem], labels[problem, start]
            )

    backend.map(solve, backend.slices(inertias.size))
    return labels, inertias


@twin
def _mean_variance(points: Array) -> float:
    n, dims = points.shape
    centre = np.zeros((1, dims))
    for i in range(n):
        for axis in range(dims):
            centre[0, axis] += points[i, axis] * (1 / n)
    total = 0.0
    for i in range(n):
        total += squared_distance(points, i, centre, np.int64(0))
    return total / points.size


@twin
def _seed_centres(points: Array, clusters: int, draws: Array, trials: int) -> Array:
    n, dims = points.shape
    centres = np.empty((clusters, dims))
    nearest, tried, kept = np.full(n, np.inf), np.empty(n), np.empty(n)
    total = np.inf
    for cluster in range(clusters):
        best, choice = np.inf, 0
        for trial in range(trials if cluster else 1):
            if cluster:
                left = draws[1 + (cluster - 1) * trials + trial] * total
                candidate = 0
                while candidate < n - 1 and left > nearest[candidate]:
                    left -= nearest[candidate]
                    candidate += 1
            else:
                candidate = int(draws[0] * n)
            potential = 0.0
            for i in range(n):
                tried[i] = min(nearest[i], squared_distance(points, i, points, candidate))
                potential += tried[i]
            if potential < best:
                best, choice, tried, kept = potential, candidate, kept, tried
        total, nearest, kept = best, kept, nearest
        for axis in range(dims):
            centres[cluster, axis] = points[choice, axis]
    return centres


@twin
def _lloyd(points: Array, centres: Array, tolerance: float, labels: Array) -> float:
    """Fill in the labels and give the inertia.

    A point is measured again only once the centres have moved far enough to use up its margin, the
    lead of its own centre over the next (Hamerly 2010). That changes the cost, not the result.
    """
    (n, dims), clusters = points.shape, len(centres)
    sums, sizes = np.zeros((clusters, dims)), np.zeros(clusters)
    margins, moves = np.zeros(n), np.zeros(clusters)
    labels[:] = -1
    settled, farthest = False, 0.0
    for iteration in range(_MOST_ITERATIONS + 1):
        changed = False
        for i in range(n):
            old = labels[i]
            margins[i] -= moves[old] + farthest
            if margins[i] > 0:
                continue
            first, second, new = np.inf, np.inf, 0
            for cluster in range(clusters):
                square = squared_distance(points, i, centres, cluster)
                if square < first:
                    first, second, new = square, first, cluster
                elif square < second:
                    second = square
            margins[i] = np.sqrt(second) - np.sqrt(first)
            if new != old:
                labels[i], changed = new, True
                sizes[new] += 1
                for axis in range(dims):
                    sums[new, axis] += points[i, axis]
                if old >= 0:
                    sizes[old] -= 1
                    for axis in range(dims):
                        sums[old, axis] -= points[i, axis]
        if settled or not changed or iteration == _MOST_ITERATIONS:
            break
        shift, farthest = 0.0, 0.0
        for cluster in range(clusters):
            square = 0.0
            for axis in range(dims if sizes[cluster] else 0):
                mean = sums[cluster, axis] / sizes[cluster]
                square += (mean - centres[cluster, axis]) ** 2
                centres[cluster, axis] = mean
            moves[cluster] = np.sqrt(square)
            shift, farthest = shift + square, max(farthest, moves[cluster])
        settled = shift <= tolerance
    inertia = 0.0
    for i in range(n):
        inertia += squared_distance(points, i, centres, np.int64(labels[i]))
    return inertia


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
        constants={"THREADS": _THREADS, "MOST_ITERATIONS": _MOST_ITERATIONS},
    )
    return gpu.download(labels), gpu.download(inertias)
