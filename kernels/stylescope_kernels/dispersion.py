"""Centroid dispersion."""

import numpy as np

from stylescope_kernels.backend import Array, Backend, twin
from stylescope_kernels.neighbors import squared_distance

_THREADS = 128


def centroid_distances(layouts: Array, labels: Array, *, backend: Backend) -> Array:
    """How far each text lies from its class's centre (Icard et al., eq. 1).

    Takes layouts (fits, texts, dims) and labels (texts,); gives (fits, texts).
    """
    if layouts.ndim != 3 or labels.shape != layouts.shape[1:2]:
        raise ValueError(f"Layouts of shape {layouts.shape} do not fit labels of shape {labels.shape}.")
    layouts = np.ascontiguousarray(layouts, np.float64)
    _, classes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    fits, n, dims = layouts.shape
    if gpu := backend.gpu:
        result = gpu.empty((fits, n), np.float64)
        members = gpu.upload(np.argsort(classes, kind="stable"), np.int32)
        firsts = gpu.upload(np.concatenate([[0], sizes.cumsum()]), np.int32)
        centres = gpu.empty((fits, len(sizes), dims), np.float64)
        gpu.launch(
            "dispersion.centroid_distances",
            (gpu.upload(layouts, np.float64), members, firsts, len(sizes), n, dims, centres, result),
            blocks=fits * len(sizes),
            threads=_THREADS,
        )
        return gpu.download(result)
    return np.concatenate(
        backend.map(lambda rows: _distances(layouts[rows], classes, sizes), backend.slices(fits))
    )


@twin
def _distances(layouts: Array, classes: Array, sizes: Array) -> Array:
    fits, n, dims = layouts.shape
    result = np.empty((fits, n))
    for fit in range(fits):
        points, centres = layouts[fit], np.zeros((len(sizes), dims))
        for i in range(n):
            for axis in range(dims):
                centres[classes[i], axis] += points[i, axis]
        for label in range(len(sizes)):
            for axis in range(dims):
                centres[label, axis] /= sizes[label]
        for i in range(n):
            result[fit, i] = np.sqrt(squared_distance(points, i, centres, classes[i]))
    return result
