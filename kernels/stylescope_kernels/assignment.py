"""Which cluster each point of a corpus belongs to, and how well that agrees with its class."""

import numpy as np

from stylescope_kernels.backend import Array, Backend, twin_in_place
from stylescope_kernels.gpu import AnyArray, c_type, on_device, to_host

_BLOCK = 1 << 18  # numbers that a thread holds at once


def nearest_centres(points: AnyArray, centres: Array, weights: Array, *, backend: Backend) -> Array:
    """The centre (clusters, dims) nearest to each point (n, dims), with each axis's square so weighted.

    This extends clusters that were found in a sample to a whole corpus.
    The points are read where they are: sending them to the device, or back, would take longer.
    """
    middle = centres.mean(axis=0)
    pulls = ((centres - middle) * weights).T
    bars = np.einsum("cd,dc->c", centres + middle, pulls) / 2
    if (gpu := backend.gpu) and on_device(points):
        found = gpu.empty((len(points),), np.int32)
        arguments = points, *points.shape, *gpu.upload_together(pulls, bars), len(centres), found
        gpu.launch_over(found.shape, "assignment.nearest_centres", arguments, {"REAL": c_type(points)})
        return to_host(found)
    labels = np.empty(len(points), np.int32)

    def assign(first: int) -> None:
        rows = slice(first, first + step)
        _greatest(np.ascontiguousarray(points[rows], np.float64) @ pulls, bars, labels[rows])

    step = max(1, _BLOCK // max(centres.shape))
    backend.map(assign, range(0, len(points), step))
    return labels


@twin_in_place
def _greatest(scores: Array, bars: Array, labels: Array) -> None:
    for i in range(len(scores)):
        best, choice = -np.inf, 0
        for centre in range(len(bars)):
            lead = scores[i, centre] - bars[centre]
            if lead > best:
                best, choice = lead, centre
        labels[i] = choice


def count_agreement(clusters: Array, classes: Array, k: int) -> Array:
    """Four counts (4, fits) for the rows of clusters (fits, n) against classes (n,), both under `k`.

    They are the points in their cluster's commonest class, and then the pairs of points that share both
    cluster and class, that share a cluster, and that share a class.
    """
    counts, firsts = np.empty((4, len(clusters))), classes.astype(np.intp) * k
    for fit, own in enumerate(clusters):
        table = np.bincount(firsts + own, minlength=k * k).reshape(k, k)
        sizes = table.ravel(), table.sum(axis=0), table.sum(axis=1)
        counts[:, fit] = table.max(axis=0).sum(), *((size @ size - len(classes)) / 2 for size in sizes)
    return counts
