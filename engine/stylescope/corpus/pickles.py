"""Reads a pickled array of floats without letting the pickle run anything, NumPy included."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np

from stylescope.corpus import limits
from stylescope.runtime.errors import InputError


class _Dtype:
    """Stands in for `numpy.dtype`, and admits floats alone."""

    def __init__(self, code: str, *_: object) -> None:
        if code not in ("f2", "f4", "f8"):
            raise pickle.UnpicklingError(f"its elements have the type '{code}'")
        self.code = code

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.code = (">" if state[1] == ">" else "<") + self.code


class _Array:
    """Stands in for `numpy.ndarray` and the function that rebuilds one."""

    def __init__(self, *_: object) -> None:
        self.values = np.empty(0)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _, shape, dtype, fortran, raw = state
        self.values = np.frombuffer(raw, dtype.code).reshape(shape, order="F" if fortran else "C")


class _Buffer(_Array):
    """Stands in for the function that rebuilds an array under pickle protocol 5."""

    def __init__(self, raw: bytes, dtype: _Dtype, shape: tuple[int, ...], order: str) -> None:
        self.__setstate__((1, shape, dtype, order == "F", raw))


_ALLOWED = {
    "numpy.dtype": _Dtype,
    "numpy.ndarray": _Array,
    "numpy.core.multiarray._reconstruct": _Array,
    "numpy.core.numeric._frombuffer": _Buffer,
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type:
        if allowed := _ALLOWED.get(f"{module.replace('._core', '.core')}.{name}"):
            return allowed
        raise pickle.UnpicklingError(f"it asks for {module}.{name}")


def read_matrix(path: Path) -> np.ndarray:
    """The two-dimensional array of floats in a pickle. Anything else in one is refused."""
    limits.check_bytes(path, path.stat().st_size, limits.DOCUMENT_BYTES)
    with path.open("rb") as file:
        try:
            loaded = _Unpickler(file).load()
            if not isinstance(loaded, _Array) or loaded.values.ndim != 2:
                raise pickle.UnpicklingError("it holds something else")
        except Exception as error:  # A damaged pickle can raise nearly any kind of exception.
            raise InputError(
                f"'{path}' is not a pickle of a plain NumPy matrix of floats ({error}), so it was refused "
                "and nothing in it ran. Download it again."
            ) from None
    return loaded.values
