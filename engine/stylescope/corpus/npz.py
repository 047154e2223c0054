"""Reads the `ids` and `vectors` of an .npz file. Large vectors are mapped, which `numpy.load` cannot do."""

import math
from pathlib import Path
from typing import IO, Literal
from zipfile import ZIP_STORED, ZipFile

import numpy as np
import pandas as pd
from numpy.lib import format as npy

from stylescope.corpus import limits
from stylescope.corpus.columns import label_texts
from stylescope.runtime import scratch
from stylescope.runtime.errors import InputError


def read_npz(path: Path) -> pd.DataFrame:
    """Return the vectors, indexed by id."""
    try:
        with path.open("rb") as file, ZipFile(file) as archive:
            limits.check_bytes(path, archive.getinfo("ids.npy").file_size, limits.TOTAL_BYTES)
            vectors = _read_vectors(path, file, archive)
            with archive.open("ids.npy") as member:
                ids = npy.read_array(member, allow_pickle=False).ravel()
        if len(ids) != len(vectors):
            raise ValueError(f"it has {len(ids)} ids and {len(vectors)} vectors")
        names = label_texts(pd.Series(ids, dtype=str if ids.dtype.kind == "U" else object))
    except (InputError, OSError):
        raise
    except Exception as error:  # A damaged archive can raise nearly any kind of exception.
        raise InputError(
            f"'{path}' does not hold plain 'ids' and 'vectors' ({error}). Write it with "
            "numpy.savez(file, ids=LIST_OF_STRINGS, vectors=ARRAY_WITH_A_ROW_FOR_EACH_ID)."
        ) from None
    return pd.DataFrame(vectors, names, copy=False)


def _read_vectors(path: Path, file: IO[bytes], archive: ZipFile) -> np.ndarray:
    entry = archive.getinfo("vectors.npy")
    limits.check_bytes(path, entry.file_size, limits.STREAMED_BYTES)
    with archive.open(entry) as member:
        start = file.tell()  # Opening a member leaves the file at its first byte.
        old = npy.read_magic(member) == (1, 0)
        shape, fortran, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(member)
        limits.check_count(path, shape[0] if shape else 0)
        size = entry.file_size - member.tell()
        if len(shape) != 2 or dtype.kind not in "fiu" or not 0 < size == math.prod(shape) * dtype.itemsize:
            raise ValueError(f"the vectors have the shape {shape} and the type {dtype}, in {size:,} bytes")
        order: Literal["C", "F"] = "F" if fortran else "C"
        if entry.compress_type == ZIP_STORED and size > scratch.LARGE_BYTES:
            offset = start + member.tell()
            while member.read(scratch.BLOCK_BYTES):  # zipfile tests the checksum when it reaches the end.
                continue
            return np.memmap(path, dtype, "r", offset, shape, order)
        unpacked = scratch.Matrix(0, 1, np.uint8)
        while block := member.read(scratch.BLOCK_BYTES):
            unpacked.append(np.frombuffer(block, np.uint8))
        return np.ndarray(shape, dtype, unpacked.array(), order=order)
