"""Figures that were drawn already, for an earlier page of this run or by an earlier run."""

import hashlib
import pickle
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from io import BytesIO
from pathlib import Path

from stylescope.report.section import Draw
from stylescope.runtime.cache import Cache, digest
from stylescope.runtime.errors import InputError
from stylescope.runtime.versions import code_digest

Files = dict[str, bytes]  # of one figure, by suffix
_SUFFIXES = ("svg", "pdf", "png", "json")
_KIND = "figures"


class KeptFigures:
    """Holds figures' `files` in memory, and in the cache if there is one, by all that they are drawn from.

    A cache that cannot be used is passed over, since finished results must not be lost for that.
    """

    def __init__(self, cache_folder: Path | None = None) -> None:
        self._cache = Cache(cache_folder) if cache_folder else None
        self.files: dict[str, bytes] = {}
        self._keys: dict[str, str] = {}

    def find(self, figures: Mapping[str, Draw]) -> dict[str, Files]:
        """Return the files of those figures that are kept, by name."""
        self._keys = {name: key for name, draw in figures.items() if (key := _key(draw))}
        entries = {name: [f"{key}.{suffix}" for suffix in _SUFFIXES] for name, key in self._keys.items()}
        if self._cache:
            absent = [entry for own in entries.values() for entry in own if entry not in self.files]
            with suppress(InputError):
                self.files |= self._cache.get(_KIND, absent)
        return {
            name: {suffix: self.files[entry] for suffix, entry in zip(_SUFFIXES, own, strict=True)}
            for name, own in entries.items()
            if all(entry in self.files for entry in own)
        }

    def add(self, drawn: Mapping[str, Files], lasting: Collection[str]) -> None:
        """Keep figures that `find` did not have. Only the `lasting` ones, which no installed font could
        change, go in the cache.
        """
        stored: dict[str, bytes] = {}
        for name in drawn.keys() & self._keys.keys():
            entries = {f"{self._keys[name]}.{suffix}": data for suffix, data in drawn[name].items()}
            self.files |= entries
            if name in lasting:
                stored |= entries
        if self._cache and stored:
            with suppress(InputError):
                self._cache.put(_KIND, stored)


def _key(draw: Draw) -> str | None:
    """Return a key for a chart function of this package with its arguments, and None for anything else."""
    pickled = BytesIO()
    pickler = pickle.Pickler(pickled, protocol=5)
    pickler.fast = True  # Otherwise the bytes would depend on which equal strings are one object.
    if not getattr(draw, "func", draw).__module__.startswith("stylescope."):
        return None
    try:
        pickler.dump(draw)
    except (pickle.PicklingError, AttributeError, TypeError, ValueError, RecursionError):
        return None
    return digest(hashlib.sha256(pickled.getbuffer()).hexdigest(), _code())


@cache
def _code() -> list[str]:
    """Return what identifies the code that draws: this package's source and the libraries' versions."""
    return [code_digest(), *map(version, ("matplotlib", "pypdfium2", "pillow", "numpy", "pandas"))]
