"""Delta distances between rows of z-scores, and stylo's distances between rows of frequencies."""

import math

import numpy as np

from stylescope_kernels.backend import Array, Backend, twin_in_place, twin_sum_step
from stylescope_kernels.gpu import Gpu, to_host

ON_FREQUENCIES = ("manhattan", "minmax", "simple")  # The others take z-scores.
MEASURES = ("cosine", "burrows", "eder", "quadratic", "argamon", *ON_FREQUENCIES)
_TILE = 32
_THREADS = 256


def delta_distances(scores: Array, measure: str, *, others: Array | None = None, backend: Backend) -> Array:
    """From each row of scores (n, words) to each row of others (m, words), by default the same rows.

    Gives (n, m). Eder's Delta needs the words in order of rank. Equal rows are at exactly 0.
    """
    if measure not in MEASURES:
        raise ValueError(f"There is no Delta measure '{measure}'. Choose from {', '.join(MEASURES)}.")
    if scores.ndim != 2 or not scores.shape[1]:
        raise ValueError(f"Scores of shape {scores.shape} are not (texts, words).")
    if others is not None and others.shape[1:] != scores.shape[1:]:
        raise ValueError(f"Rows of shape {others.shape} do not fit scores of shape {scores.shape}.")
    if measure in ("minmax", "simple") and any(
        rows is not None and (rows < 0).any() for rows in (scores, others)
    ):
        raise ValueError(f"The measure '{measure}' takes frequencies, which cannot be negative.")
    left = _weighted(scores, measure)
    right = left if others is None else _weighted(others, measure)
    sums = _sum_differences(
        left, right, measure in ("cosine", "quadratic", "argamon"), others is None, backend
    )
    if measure == "argamon":
        np.sqrt(sums, out=sums)
    elif measure == "minmax":
        # The sum of the larger of each two values is half of both rows' totals and their differences.
        right_totals = right.sum(axis=1)
        for row, total in zip(sums, left.sum(axis=1), strict=True):
            np.divide(row, (total + right_totals + row) / 2, out=row, where=row > 0)
    return sums


def _sum_differences(left: Array, right: Array, squared: bool, mirror: bool, backend: Backend) -> Array:
    """The sum of the absolute or squared differences of every two rows. With `mirror`, right is left."""
    rows, columns = len(left), len(right)
    result = np.empty((rows, columns))
    if gpu := backend.gpu:
        # A square of this side and the rows of its two edges take at most half of the free memory.
        words = left.shape[1]
        side = max(1, math.isqrt(words**2 + gpu.free_bytes() // 16) - words)
        for top in range(0, rows, side):
            for start in range(top if mirror else 0, columns, side):
                down, across = slice(top, top + side), slice(start, start + side)
                diagonal = mirror and start == top
                result[down, across] = _square(gpu, left[down], None if diagonal else right[across], squared)
                if mirror and not diagonal:
                    result[across, down] = result[down, across].T
        return result
    backend.map(lambda top: _band(left, right, top, squared, mirror, result), range(0, rows, _TILE))
    return result


def _square(gpu: Gpu, left: Array, right: Array | None, squared: bool) -> Array:
    """From the rows of `left` to those of `right`, or to themselves."""
    rows, columns = len(left), len(left if right is None else right)
    found, first = gpu.empty((rows, columns), np.float64), gpu.upload(left, np.float64)
    second = first if right is None else gpu.upload(right, np.float64)
    gpu.launch(
        "delta.sum_differences",
        (first, second, rows, columns, left.shape[1], int(squared), int(right is None), found),
        blocks=-(-rows // _TILE) * -(-columns // _TILE),
        threads=_THREADS,
    )
    return to_host(found)


def _weighted(scores: Array, measure: str) -> Array:
    """Rows scaled so that the measure follows from a sum of their absolute or squared differences."""
    scores = np.ascontiguousarray(scores, np.float64)
    if not np.isfinite(scores).all():
        raise ValueError("The scores hold NaN or infinity.")
    words = scores.shape[1]
    if measure in ("burrows", "argamon"):
        return scores / words
    if measure == "eder":
        return scores * (np.arange(words + 1, 1, -1) / words**2)
    if measure == "simple":
        return np.sqrt(scores)
    if measure in ("quadratic", "manhattan", "minmax"):
        return scores
    # 1 - cos(a, b) is half the squared distance between unit vectors. A row of zeros has no direction,
    # so it gets one of its own, at a right angle to every other row.
    lengths = np.sqrt(np.square(scores).sum(axis=1, keepdims=True))
    flat = lengths < 1e-12
    return np.hstack([scores / np.where(flat, np.inf, lengths), flat]) * np.sqrt(0.5)


@twin_in_place
def _band(left: Array, right: Array, top: int, squared: bool, mirror: bool, result: Array) -> None:
    """Fill _TILE rows from `top`, four at a time against a tile of columns that stays in cache."""
    last = min(top + _TILE, len(left)) - 1
    for start in range(top if mirror else 0, len(right), _TILE):
        for i in range(top, last + 1, 4):
            a, b, c, d = left[i], left[min(i + 1, last)], left[min(i + 2, last)], left[min(i + 3, last)]
            for j in range(start, min(start + _TILE, len(right))):
                sums = _squares(a, b, c, d, right[j]) if squared else _absolutes(a, b, c, d, right[j])
                for k in range(min(4, last + 1 - i)):
                    result[i + k, j] = sums[k]
                    if mirror:
                        result[j, i + k] = sums[k]


@twin_sum_step
def _squares(a: Array, b: Array, c: Array, d: Array, other: Array) -> tuple[float, float, float, float]:
    p = q = r = s = 0.0
    for word in range(len(other)):
        p += (a[word] - other[word]) ** 2
        q += (b[word] - other[word]) ** 2
        r += (c[word] - other[word]) ** 2
        s += (d[word] - other[word]) ** 2
    return p, q, r, s


@twin_sum_step
def _absolutes(a: Array, b: Array, c: Array, d: Array, other: Array) -> tuple[float, float, float, float]:
    p = q = r = s = 0.0
    for word in range(len(other)):
        p += abs(a[word] - other[word])
        q += abs(b[word] - other[word])
        r += abs(c[word] - other[word])
        s += abs(d[word] - other[word])
    return p, q, r, s
