"""Reads the `ids` and `vectors` of an .npz file. Large vectors are mapped, in place if they can be."""

import math
import struct
import zlib
from pathlib import Path
from tokenize import TokenError
from typing import IO
from zipfile import ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import numpy as np
import pandas as pd
from numpy.lib import format as npy

from stylescope.corpus import limits
from stylescope.corpus.columns import label_texts
from stylescope.corpus.mapped import Spool, row_blocks
from stylescope.runtime.errors import InputError

_DAMAGE = (
    BadZipFile,
    EOFError,
    KeyError,
    MemoryError,
    RuntimeError,
    SyntaxError,
    TokenError,
    ValueError,
    zlib.error,
)
_REMEDY = "Write it with numpy.savez(file, ids=LIST_OF_STRINGS, vectors=ARRAY_WITH_A_ROW_FOR_EACH_ID)."


def read_npz(path: Path) -> tuple[pd.Series, np.ndarray]:
    try:
        with ZipFile(path) as archive:
            ids, vectors = (archive.getinfo(f"{name}.npy") for name in ("ids", "vectors"))
            limits.check_bytes(path, ids.file_size, limits.TOTAL_BYTES)
            limits.check_bytes(path, vectors.file_size, limits.STREAMED_BYTES)
            with archive.open(ids) as member:
                limits.check_count(path, count := math.prod(_header(member)[0]))
            with archive.open(vectors) as member:
                matrix = _read_matrix(path, vectors, member, count)
            with archive.open(ids) as member:
                names = npy.read_array(member, allow_pickle=False).ravel()
        return label_texts(pd.Series(names, dtype=str if names.dtype.kind == "U" else object)), matrix
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"'{path}' does not hold plain 'ids' and 'vectors' ({error}). {_REMEDY}") from None


def _header(member: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype]:
    first = npy.read_magic(member) == (1, 0)
    return (npy.read_array_header_1_0 if first else npy.read_array_header_2_0)(member)


def _read_matrix(path: Path, entry: ZipInfo, member: IO[bytes], rows: int) -> np.ndarray:
    shape, fortran, stored = _header(member)
    if len(shape) != 2 or stored.kind not in "fiu" or shape[0] != rows or min(shape) < 1:
        raise InputError(
            f"'{path}' has {rows} ids, and vectors of shape {shape} and type {stored}. {_REMEDY}"
        )
    skipped, size = member.tell(), math.prod(shape) * stored.itemsize
    if skipped + size != entry.file_size:
        raise ValueError(f"the vectors are not the {size:,} bytes that their shape needs")
    large = size > limits.LARGE_BYTES
    dtype = _kept_type(stored, large)
    if large and entry.compress_type == ZIP_STORED and dtype == stored:
        content = np.memmap(path, np.uint8, "r", _start(path, entry), entry.file_size)
        if zlib.crc32(content.data) != entry.CRC:
            raise BadZipFile("the vectors fail their CRC, so the file is damaged")
        values: np.ndarray = content[skipped:]
    else:
        spool = Spool()
        while block := member.read(limits.BLOCK_BYTES // stored.itemsize * stored.itemsize):
            spool.add(np.frombuffer(block, stored).astype(dtype, copy=False))
        values = spool.finish()
    matrix = np.asarray(values).view(dtype).reshape(shape, order="F" if fortran else "C")
    if not fortran:
        return matrix
    spool = Spool()
    for part in row_blocks(matrix):
        spool.add(matrix[part].ravel())
    return spool.finish().view(dtype).reshape(shape)


def _kept_type(stored: np.dtype, large: bool) -> np.dtype:
    if large and stored.itemsize <= 4 and stored.kind == "f":
        return stored.newbyteorder("=")
    narrow = stored == np.float32 or (large and stored.itemsize <= 2)
    return np.dtype(np.float32 if narrow else np.float64)


def _start(path: Path, entry: ZipInfo) -> int:
    """Where a member's bytes begin: after a header of 30 bytes, which ends with two more lengths to skip."""
    with path.open("rb") as file:
        file.seek(entry.header_offset)
        return entry.header_offset + 30 + sum(struct.unpack("<26xHH", file.read(30)))
