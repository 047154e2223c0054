"""Finished UMAP layouts in the cache, so that a rerun fits only those of new vectors or settings."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from llvmlite.binding import get_host_cpu_name

from stylescope.runtime.cache import Cache
from stylescope.runtime.cached_arrays import Arrays, arrays_key, load_arrays, save_arrays
from stylescope.runtime.errors import InputError
from stylescope.runtime.log import Advance
from stylescope.workspace.identical import Fit
from stylescope_kernels.projection import Projection
from stylescope_kernels.resident import Points

_KIND = "layouts"
_PARTS, _RECALL = "parts", "recall"


def fit_or_reuse(
    fit: Fit, cache: Cache, settings: object, advance: Advance, datasets: Sequence[Points]
) -> list[Projection]:
    """Return each dataset's layouts from the cache, or else from `fit`, whose answer `settings` decide.

    Ready-made vectors need no cache, so one that cannot be used does not stop the run.
    """
    processor = get_host_cpu_name()  # Its kind decides a layout's rounding.
    keys = [arrays_key(processor, settings, np.asarray(points)) for points in datasets]
    found: dict[int, Projection] = {}
    with suppress(InputError):
        for number, key in enumerate(keys):
            if arrays := load_arrays(cache, _KIND, key):
                found[number] = _unpacked(arrays)
                advance(sum(map(len, found[number].layouts.values())))
    if missing := [number for number in range(len(keys)) if number not in found]:
        found.update(zip(missing, fit([datasets[number] for number in missing]), strict=True))
    with suppress(InputError):
        for number in missing:
            save_arrays(cache, _KIND, keys[number], _packed(found[number]))
    return [found[number] for number in range(len(keys))]


def _packed(projection: Projection) -> Arrays:
    arrays = {str(dim): layouts for dim, layouts in projection.layouts.items()} | {_PARTS: projection.parts}
    return arrays if projection.recall is None else arrays | {_RECALL: np.array(projection.recall)}


def _unpacked(arrays: Arrays) -> Projection:
    parts, recall = arrays.pop(_PARTS), arrays.pop(_RECALL, None)
    layouts = {int(dim): own for dim, own in arrays.items()}
    return Projection(layouts, parts, None if recall is None else float(recall))
