"""A text's vector, put together from the vectors of its pieces."""

import struct
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

_COUNTS = struct.Struct("<qq")


class ModelError(Exception):
    """A model cannot be used. The run goes on with the others."""


@dataclass(frozen=True)
class TextVector:
    """A float32 vector, and how many of its text's tokens the model saw."""

    vector: np.ndarray
    seen: int
    total: int

    def to_bytes(self) -> bytes:
        return _COUNTS.pack(self.seen, self.total) + self.vector.astype("<f4").tobytes()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        return cls(np.frombuffer(stored, "<f4", offset=_COUNTS.size), *_COUNTS.unpack_from(stored))


def average(vectors: ArrayLike, lengths: ArrayLike) -> np.ndarray:
    """Return the mean of a text's pieces (pieces, dims), weighted by their lengths.

    A mean of unit vectors shrinks as pieces are added, which would pass length off as style, so it is
    scaled back to 1.
    """
    pieces = np.asarray(vectors, np.float32)
    if len(pieces) == 1:
        return pieces[0]
    mean = np.average(pieces, axis=0, weights=np.asarray(lengths, np.float64))
    if np.allclose(np.linalg.norm(pieces, axis=1), 1, atol=1e-2):
        mean /= np.linalg.norm(mean) or 1
    return mean.astype(np.float32)


def agreement(found: np.ndarray, exact: np.ndarray) -> tuple[float, float]:
    """Return the least cosine of matching rows, and the worst relative error in distance to the centroid."""
    found, exact = found.astype(np.float64), exact.astype(np.float64)
    cosines = (found * exact).sum(1) / (np.linalg.norm(found, axis=1) * np.linalg.norm(exact, axis=1))
    ours, theirs = (np.linalg.norm(rows - rows.mean(0), axis=1) for rows in (found, exact))
    return float(cosines.min()), float(np.abs(ours / theirs - 1).max())
