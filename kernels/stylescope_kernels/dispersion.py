"""Centroid dispersion."""

import numpy as np

from stylescope_kernels.backend import Array, Backend, twin, twin_sum
from stylescope_kernels.gpu import DeviceArray, Gpu

_THREADS = 128
_BLOCK = 1 << 18  # numbers that a host thread widens to float64 at once


def centroid_distances(layouts: Array, labels: Array, *, backend: Backend) -> Array:
    """How far each text lies from its class's centre (Icard et al., eq. 1).

    Takes layouts (fits, texts, dims), which may be mapped, and labels (texts,); gives (fits, texts).
    """
    if layouts.ndim != 3 or labels.shape != layouts.shape[1:2]:
        raise ValueError(f"Layouts of shape {layouts.shape} do not fit labels of shape {labels.shape}.")
    _, classes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    fits, n, dims = layouts.shape
    result = np.empty((fits, n))
    if gpu := backend.gpu:
        # A fit needs its centres, and for each text its numbers, its label and its distance.
        room, centres, text = gpu.free_bytes() // 2, 16 * len(sizes) * dims, 8 * dims + 12
        step, rows = max(1, room // (centres + n * text)), max(1, (room - centres) // text)
        for first in range(0, fits, step):
            _distances_cuda(gpu, layouts[first : first + step], classes, sizes, rows, result[first:])
        return result

    step, rows = max(1, _BLOCK // (n * dims)), max(1, _BLOCK // dims)
    blocks, inner = [slice(first, first + rows) for first in range(0, n, rows)], backend.among(fits // step)

    def measure(first: int) -> None:
        some = layouts[first : first + step]
        sums = np.zeros((len(some), len(sizes), dims))
        for block in blocks:
            _add(some[:, block].astype(np.float64, order="C"), classes[block], sums)
        sums /= sizes[:, None]
        found = inner.map(
            lambda block: _distances(some[:, block].astype(np.float64, order="C"), classes[block], sums),
            blocks,
        )
        result[first : first + step] = np.hstack(found)

    backend.map(measure, range(0, fits, step))
    return result


@twin
def _add(layouts: Array, classes: Array, sums: Array) -> None:
    for fit in range(len(layouts)):
        for i in range(len(classes)):
            label = np.uint64(classes[i])
            for axis in range(layouts.shape[2]):
                sums[fit, label, axis] += layouts[fit, i, axis]


@twin_sum
def _distances(layouts: Array, classes: Array, centres: Array) -> Array:
    result = np.empty(layouts.shape[:2])
    for fit in range(len(layouts)):
        for i in range(len(classes)):
            label, square = np.uint64(classes[i]), 0.0
            for axis in range(layouts.shape[2]):
                square += (layouts[fit, i, axis] - centres[fit, label, axis]) ** 2
            result[fit, i] = np.sqrt(square)
    return result


def _distances_cuda(gpu: Gpu, layouts: Array, classes: Array, sizes: Array, rows: int, result: Array) -> None:
    """Take `rows` texts at a time. If that is all of them, they are sent only once."""
    fits, n, dims = layouts.shape
    dtype, real = (
        (np.float32, "float") if layouts.dtype in (np.float16, np.float32) else (np.float64, "double")
    )
    blocks = [slice(first, first + rows) for first in range(0, n, rows)]
    whole = gpu.upload(layouts, dtype) if rows >= n else None

    def launch(kernel: str, block: slice, inputs: list[DeviceArray], output: DeviceArray, cells: int) -> None:
        piece = gpu.upload(layouts[:, block], dtype) if whole is None else whole
        arguments = (piece, *inputs, fits, len(sizes), len(classes[block]), dims, output)
        grid = -(-cells // _THREADS)
        gpu.launch(f"dispersion.{kernel}", arguments, blocks=grid, threads=_THREADS, constants={"REAL": real})

    sums = gpu.upload(np.zeros((fits, len(sizes), dims)), np.float64)
    for block in blocks:
        firsts = np.append(0, np.bincount(classes[block], minlength=len(sizes)).cumsum())
        inputs = [
            gpu.upload(index, np.int32) for index in (np.argsort(classes[block], kind="stable"), firsts)
        ]
        launch("add_to_centres", block, inputs, sums, fits * len(sizes) * dims)
    centres = gpu.upload(gpu.download(sums) / sizes[:, None], np.float64)
    for block in blocks:
        found = gpu.empty((fits, count := len(classes[block])), np.float64)
        launch(
            "centroid_distances", block, [gpu.upload(classes[block], np.int32), centres], found, fits * count
        )
        result[:fits, block] = gpu.download(found)
