"""Identical vectors: finding them, and fitting UMAP to one of each so that all land on one point."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from hashlib import blake2b

import numpy as np
import pandas as pd

from stylescope.runtime.scratch import take
from stylescope_kernels.gpu import AnyArray, Gpu, on_device
from stylescope_kernels.projection import Projection
from stylescope_kernels.resident import Points, Resident

# Equal vectors are sought among the rows that agree in this many leading values.
_KEY_WIDTH = 8
_MIXERS = np.random.default_rng(0).integers(1 << 63, size=_KEY_WIDTH, dtype=np.uint64)

Fit = Callable[[Sequence[Points]], list[Projection]]


def first_equal(matrix: np.ndarray) -> np.ndarray:
    """Return for each row the first row that has the same values. Only suspects are read whole."""
    # Adding 0 gives -0.0 the bits of 0.0.
    bits = (np.ascontiguousarray(matrix[:, :_KEY_WIDTH], np.float32) + 0).view(np.uint32)
    keys = pd.Series(bits @ _MIXERS[: bits.shape[1]])
    firsts, rows = np.arange(len(matrix)), np.asarray(matrix)
    seen: dict[bytes, int] = {}
    for row in np.flatnonzero(keys.duplicated(keep=False)).tolist():
        firsts[row] = seen.setdefault(blake2b((rows[row] + 0).tobytes(), digest_size=16).digest(), row)
    return firsts


def fit_distinct(
    fit: Fit, datasets: Sequence[Points], equals: Sequence[np.ndarray], gpu: Gpu | None
) -> list[Projection]:
    """Return the fits of each dataset's distinct rows, with their positions copied to the rest.

    `equals` has a number for each row of each dataset, which identical rows share.
    """
    indices = {}  # by dataset: its distinct rows, and each row's place among those
    for number, equal in enumerate(equals):
        distinct = np.flatnonzero(~pd.Series(equal).duplicated())
        if len(distinct) < len(equal):
            indices[number, "distinct"], indices[number, "places"] = distinct, pd.factorize(equal)[0]
    # One transfer serves all the datasets.
    sent = dict(zip(indices, gpu.upload_together(*indices.values()), strict=True)) if gpu and indices else {}

    def reduced(number: int, points: Points) -> Points:
        if (key := (number, "distinct")) not in indices:
            return points
        if not isinstance(points, Resident):
            return take(points, indices[key])
        rows = points.rows[indices[key]]
        if gpu and gpu.can_keep(points.copy.nbytes):
            return Resident(points.matrix, rows, points.copy.take(sent[key], axis=0))
        return take(points.matrix, rows)

    def restored(number: int, found: Projection) -> Projection:
        if (key := (number, "places")) not in indices:
            return found

        def copied(layouts: AnyArray) -> AnyArray:
            return layouts.take(sent[key] if on_device(layouts) else indices[key], axis=1)

        layouts = {dim: copied(found.layouts.pop(dim)) for dim in list(found.layouts)}
        return replace(found, layouts=layouts, parts=found.parts[indices[key]])

    fits = fit([reduced(number, points) for number, points in enumerate(datasets)])
    return [restored(number, found) for number, found in enumerate(fits)]
