"""Centroid dispersion."""

from collections.abc import Sequence

import numpy as np

from stylescope_kernels.backend import Array, Backend, twin_in_place, twin_sum_in_place
from stylescope_kernels.dispersion_cuda import mean_distances_cuda
from stylescope_kernels.gpu import AnyArray, DeviceError, to_host
from stylescope_kernels.spot_check import spread_over

_BLOCK = 1 << 18  # numbers that a host thread widens to float64 at once
_MOST_SUMS = 1 << 24  # numbers in the centres of one fit; with more, the axes take turns
_CHECKED = 3  # arrays of a GPU's batch


def mean_distances(layouts: Sequence[AnyArray], labels: Sequence[Array], *, backend: Backend) -> list[Array]:
    """For each array of layouts (fits, texts, dims) and its labels, the `centroid_distances`' mean over fits.

    A GPU measures all that it has room for, and some of its results are checked on the CPU.
    """
    for array, own in zip(layouts, labels, strict=True):
        _check_shapes(array, own)
    found = mean_distances_cuda(backend.gpu, layouts, labels) if backend.gpu else {}
    numbers = sorted(found)
    for place in spread_over(len(numbers), _CHECKED):
        number = numbers[place]
        _spot_check(layouts[number], labels[number], found[number], backend)
    return [
        found[number]
        if number in found
        else centroid_distances(to_host(array), own, backend=backend).mean(axis=0)
        for number, (array, own) in enumerate(zip(layouts, labels, strict=True))
    ]


def _spot_check(layouts: AnyArray, labels: Array, found: Array, backend: Backend) -> None:
    """Measure one class again: the smallest that has more than one text."""
    assert backend.gpu
    names, sizes = np.unique(labels, return_counts=True)
    rows = np.flatnonzero(labels == names[np.where(sizes > 1, sizes, len(labels)).argmin()])
    members = to_host(backend.gpu.take(layouts, rows, axis=1))
    expected = centroid_distances(members, np.zeros(len(rows), int), backend=backend).mean(axis=0)
    rounding = 1e-9 * float(np.abs(members[:, 0]).max())
    if not (np.isfinite(found).all() and np.allclose(found[rows], expected, rtol=1e-6, atol=rounding)):
        raise DeviceError("the distances that it measured are not those that the CPU measures")


def _check_shapes(layouts: AnyArray, labels: Array) -> None:
    if layouts.ndim != 3 or labels.shape != layouts.shape[1:2]:
        raise ValueError(f"Layouts of shape {layouts.shape} do not fit labels of shape {labels.shape}.")


def centroid_distances(layouts: Array, labels: Array, *, backend: Backend) -> Array:
    """How far each text lies from its class's centre (Icard et al., eq. 1), measured on the CPU.

    Takes layouts (fits, texts, dims), which may be mapped, and labels (texts,); gives (fits, texts).
    """
    _check_shapes(layouts, labels)
    _, classes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    fits, n, dims = layouts.shape
    if dims > (width := max(1, _MOST_SUMS // len(sizes))):
        slabs = (layouts[:, :, first : first + width] for first in range(0, dims, width))
        return np.sqrt(sum(centroid_distances(slab, classes, backend=backend) ** 2 for slab in slabs))
    result = np.empty((fits, n))
    step, rows = max(1, _BLOCK // (n * dims)), max(1, _BLOCK // dims)
    blocks, inner = [slice(first, first + rows) for first in range(0, n, rows)], backend.among(fits // step)

    def measure(first: int) -> None:
        some = layouts[first : first + step]
        sums = np.zeros((len(some), len(sizes), dims))
        for block in blocks:
            _add(_widened(some[:, block]), classes[block], sums)
        sums /= sizes[:, None]

        def fill(block: slice) -> None:
            found = np.empty(some[:, block].shape[:2])
            _distances(_widened(some[:, block]), classes[block], sums, found)
            result[first : first + step, block] = found

        inner.map(fill, blocks)

    backend.map(measure, range(0, fits, step))
    return result


def _widened(block: Array) -> Array:
    """The block as the one kind of array that the twins are compiled for. It is copied only if need be."""
    return np.require(block, np.float64, ["C", "W", "E", "A"])


@twin_in_place
def _add(layouts: Array, classes: Array, sums: Array) -> None:
    for fit in range(len(layouts)):
        for i in range(len(classes)):
            label = np.uint64(classes[i])
            for axis in range(layouts.shape[2]):
                sums[fit, label, axis] += layouts[fit, i, axis]


@twin_sum_in_place
def _distances(layouts: Array, classes: Array, centres: Array, result: Array) -> None:
    for fit in range(len(layouts)):
        for i in range(len(classes)):
            label, square = np.uint64(classes[i]), 0.0
            for axis in range(layouts.shape[2]):
                offset = layouts[fit, i, axis] - centres[fit, label, axis]
                square += offset * offset
            result[fit, i] = np.sqrt(square)
