"""Reads a pickled array of floats without letting the pickle run anything, NumPy included."""

import pickle
import pickletools
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from stylescope.corpus import limits
from stylescope.runtime.errors import InputError

_FLOATS = {code: np.dtype(code) for code in ("<f2", "<f4", "<f8", ">f2", ">f4", ">f8")}


class _Call:
    """Stands in for every class and function that a pickle names, and only records what it is given."""

    def __init__(self, *arguments: Any) -> None:
        self.arguments, self.state = arguments, None

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type:
        return _Call


def _check_memo(file: BytesIO) -> None:
    """Refuse a place in the memo beyond any that is needed: the unpickler would make room for gigabytes."""
    for count, (opcode, place, _) in enumerate(pickletools.genops(file), 1):
        if opcode.name.endswith("PUT") and int(place or 0) > count:
            raise pickle.UnpicklingError(place)
    file.seek(0)


def read_matrix(path: Path) -> np.ndarray:
    """Return the two-dimensional array of floats in a pickle. Anything else in one is refused."""
    limits.check_bytes(path, path.stat().st_size, limits.DOCUMENT_BYTES)
    with BytesIO(path.read_bytes()) as file:
        try:
            _check_memo(file)
            array = _Unpickler(file).load()
            if array.state:
                _, (rows, width), dtype, fortran, content = array.state
                order: Any = "F" if fortran else "C"
            else:  # protocol 5
                content, dtype, (rows, width), order = array.arguments
            byte_order, code = dtype.state[1], dtype.arguments[0]
            return np.frombuffer(content, _FLOATS[byte_order + code]).reshape(rows, width, order=order)
        except Exception:  # A damaged pickle can raise nearly any kind of exception.
            raise InputError(
                f"'{path}' is not a pickle of a plain NumPy matrix of floats, so it was refused and nothing "
                "in it ran. Download it again."
            ) from None
