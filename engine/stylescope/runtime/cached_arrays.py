"""Keeps finished arrays in the cache, under a key made of all that they were computed from."""

import hashlib
import io
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from stylescope.runtime.cache import Cache, digest
from stylescope.runtime.errors import InputError
from stylescope.runtime.scratch import row_blocks
from stylescope.runtime.versions import code_digest

Arrays = dict[str, np.ndarray]

_MOST_BYTES = 256_000_000  # An entry is copied whole in memory, so a larger one is not kept.


def arrays_key(*parts: object) -> str:
    """Return a key for these arrays and JSON values, and for our code and the installed libraries."""
    parts = tuple(_fingerprint(part) if isinstance(part, np.ndarray) else part for part in parts)
    return digest(code_digest(), *parts)


def load_arrays(cache: Cache | None, kind: str, key: str) -> Arrays | None:
    """Return the arrays that were saved under this key, if there are any."""
    stored = cache.get(kind, [key]).get(key) if cache else None
    if stored is None:
        return None
    with np.load(io.BytesIO(stored), allow_pickle=False) as arrays:
        return dict(arrays)


def save_arrays(cache: Cache | None, kind: str, key: str, arrays: Arrays) -> None:
    """Store arrays of numbers or of fixed-width strings, unless they are very large."""
    if cache and sum(array.nbytes for array in arrays.values()) <= _MOST_BYTES:
        file = io.BytesIO()
        np.savez(file, allow_pickle=False, **arrays)
        cache.put(kind, {key: file.getvalue()})


def cached_arrays(cache: Cache | None, kind: str, key: str, compute: Callable[[], Arrays]) -> Arrays:
    """Return the arrays saved under this key, or else compute and save them.

    They are soon made again, so a cache that cannot be used does not stop the run.
    """
    with suppress(InputError):
        if (arrays := load_arrays(cache, kind, key)) is not None:
            return arrays
    arrays = compute()
    with suppress(InputError):
        save_arrays(cache, kind, key, arrays)
    return arrays


def _fingerprint(array: np.ndarray) -> list[object]:
    if array.dtype.hasobject:
        return [array.shape, digest(array.tolist())]
    rows, found = np.atleast_1d(array), hashlib.sha256()
    for block in row_blocks(len(rows), rows[:1].nbytes):
        found.update(rows[block].tobytes())
    return [array.shape, array.dtype.str, found.hexdigest()]
