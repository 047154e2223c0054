"""Gives every point to its nearest centre, so that clusters found in a sample extend to a whole corpus."""

import numpy as np

from stylescope_kernels.backend import Array, Backend, twin

_BLOCK = 1 << 18  # numbers that a thread holds at once


def nearest_centres(points: Array, centres: Array, weights: Array, *, backend: Backend) -> Array:
    """The centre (clusters, dims) nearest to each point (n, dims), with each axis's square so weighted.

    The points are read once, in blocks, and on the host: sending them to a device would take longer.
    """
    middle = centres.mean(axis=0)
    pulls = ((centres - middle) * weights).T
    bars = np.einsum("cd,dc->c", centres + middle, pulls) / 2
    labels = np.empty(len(points), np.int32)

    def assign(first: int) -> None:
        rows = slice(first, first + step)
        _greatest(np.ascontiguousarray(points[rows], np.float64) @ pulls, bars, labels[rows])

    step = max(1, _BLOCK // max(centres.shape))
    backend.map(assign, range(0, len(points), step))
    return labels


@twin
def _greatest(scores: Array, bars: Array, labels: Array) -> None:
    for i in range(len(scores)):
        best, choice = -np.inf, 0
        for centre in range(len(bars)):
            lead = scores[i, centre] - bars[centre]
            if lead > best:
                best, choice = lead, centre
        labels[i] = choice
