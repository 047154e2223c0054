"""Numba's compiler, with a cache of machine code that is checked when read and never stops a run.

Numba's own runs whatever its files hold, and raises where it cannot write them.
"""

import os
import pickle
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys
from numba.core.serialize import dumps


class _CheckedFiles(IndexDataCacheFile):
    """Numba writes the index first, so after a kill it may name older code. Hence the code has its key."""

    def save(self, key: Any, data: Any) -> None:
        content = dumps((self._source_stamp, key, data))
        super().save(key, (zlib.crc32(content), content))

    def load(self, key: Any) -> Any:
        try:
            if entry := super().load(key):
                checksum, content = entry
                if checksum == zlib.crc32(content):
                    *origin, data = pickle.loads(content)
                    return data if origin == [self._source_stamp, key] else None
        except Exception:  # A damaged pickle can raise anything.
            with suppress(OSError):
                self.flush()
        return None


class _CheckedCache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        name, stamp = f"checked-{self._impl.filename_base}", self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, name, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba's own first sets up all that compiling needs, which takes longer than most kernels run."""
        rtsys.initialize(context)
        return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # no room, no permission, or a damaged index that could not be cleared
            super().save_overload(signature, compiled)


def claim_first_run() -> bool:
    """Return True only once for these kernels and this Numba, and never if compiled code cannot be kept."""
    sources = sorted(Path(__file__).parent.glob("*.py"))
    stamp = zlib.crc32(repr([sys.version, numba.__version__, *map(os.path.getmtime, sources)]).encode())
    try:
        Path(FunctionCache(claim_first_run).cache_path, f"first-run-{stamp:08x}").touch(exist_ok=False)
    except (OSError, RuntimeError):
        return False
    return True


def compiler(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Return a decorator like `numba.njit(cache=True, **options)`."""

    def decorate(function: Callable[..., Any]) -> Any:
        dispatcher = numba.njit(**options)(function)
        with suppress(RuntimeError):  # No folder can be written, so each run compiles for itself.
            dispatcher._cache = _CheckedCache(function)
        return dispatcher

    return decorate
