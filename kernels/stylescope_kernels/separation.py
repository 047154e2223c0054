"""How well vectors tell styles apart when content is controlled.

Seen from one text, another is an *ally* if it has the same style and another content, a *rival* if it differs
in both, and a *rewrite* if it has the same content in another style. Sorting the text's similarities gives
the share of pairs in which the ally is the nearer, so no triple is ever formed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from stylescope_kernels.backend import Array, Backend, twin_in_place, twin_step
from stylescope_kernels.gpu import DeviceError, firsts_of
from stylescope_kernels.separation_cuda import ally_shares_cuda

MOST_TEXTS = 4096  # in a block: one text's similarities must fit in a GPU's shared memory
MOST_FOLDS = 127
# Vectors are scaled to this length and rounded. Their products are then whole numbers under 2^24, which
# float32 sums exactly in any order, so equal vectors tie and all back ends agree to the bit.
_LENGTH = 4000
_FOLD_BITS, _LABEL_BITS = 7, 9
_ALLY, _IGNORED = 2, 3
_KEYS_AT_ONCE = 1 << 17
_CHECKED = 32  # texts of a GPU's batch


@dataclass(frozen=True)
class Labels:
    """Four numbers from 0 for each text. Texts are compared within their block, and lie block by block.

    The texts of one content must be in one fold.
    """

    blocks: Array
    styles: Array
    contents: Array
    folds: Array


def separation(models: Sequence[Array], labels: Labels, *, backend: Backend) -> Array:
    """The chance that an ally is nearer by cosine than a rival, and than a rewrite. A tie counts a half.

    Takes each model's vectors (texts, dims), and gives the means over texts (models, 2, folds + 1): with each
    fold left out in turn, and lastly with none. A mean that no text has a pair for is NaN.
    """
    sizes, count = np.bincount(labels.blocks), int(labels.folds.max()) + 1
    if sizes.max() > MOST_TEXTS or count > MOST_FOLDS or (np.diff(labels.blocks) < 0).any():
        raise ValueError(
            f"Blocks must be in order, with at most {MOST_TEXTS} texts and {MOST_FOLDS} folds; these have "
            f"{sizes.max()} and {count}."
        )
    blocks = [slice(*ends) for ends in pairwise(firsts_of(sizes[sizes > 0]).tolist())]
    codes = np.array([labels.styles, labels.contents, labels.folds], np.int32)
    points = backend.map(_rounded, models)

    def on_cpu(block: slice) -> Array:
        found = backend.map(lambda own: _measure(own[block], codes[:, block], count), points)
        return np.stack(found)

    shares = ally_shares_cuda(backend.gpu, points, codes, blocks, count) if backend.gpu else None
    if shares is not None:
        expected = _measure(points[-1][blocks[-1]], codes[:, blocks[-1]], count, _CHECKED)
        if not np.array_equal(shares[-1][-1, :_CHECKED], expected):
            raise DeviceError("the style scores that it measured are not those that the CPU measures")
    sums, texts = np.zeros((2, len(models), 2, count + 1))
    for own in shares or map(on_cpu, blocks):
        sums += own.sum(axis=1, dtype=np.float64, where=own >= 0)
        texts += (own >= 0).sum(axis=1)
    return sums / np.where(texts, texts, np.nan)


def _rounded(vectors: Array) -> Array:
    """The vectors at one length, as whole numbers. One of zeros stays so, and ties with everything."""
    lengths = np.sqrt(np.einsum("td,td->t", vectors, vectors, dtype=np.float64))
    scaled = vectors * (_LENGTH / np.where(lengths, lengths, 1))[:, None]
    return np.rint(scaled, out=scaled).astype(np.float32, order="C")


def _measure(points: Array, labels: Array, count: int, most: int = MOST_TEXTS) -> Array:
    """The shares (texts, 2, count + 1) of the first texts of one block."""
    return ally_shares(points[:most] @ points.T, np.ascontiguousarray(labels), count)


def ally_shares(similarities: Array, labels: Array, count: int) -> Array:
    """What the CUDA kernel of this name gives for one model. A share that has no pairs is -1."""
    shares = np.empty((len(similarities), 2, count + 1), np.float32)
    step = max(1, _KEYS_AT_ONCE // similarities.shape[1])
    for first in range(0, len(shares), step):
        rows = slice(first, first + step)
        keys = _keys(similarities[rows], labels, first)
        keys.sort()
        _walk(keys, labels[2, rows], np.zeros((len(keys), 3, 4, count + 2), np.int32), shares[rows])
    return shares


def _keys(similarities: Array, labels: Array, first: int) -> Array:
    """Each similarity, then its text's kind, then its fold. Among equals, allies are sorted last."""
    same_style, same_content = labels[:2, first : first + len(similarities), None] == labels[:2, None]
    kinds = 2 * same_style.view(np.uint8) + same_content
    keys = similarities.astype(np.int64) << _LABEL_BITS
    keys += (kinds.astype(np.int16) << _FOLD_BITS) + labels[2].astype(np.int16)
    return keys


@twin_in_place
def _walk(keys: Array, folds: Array, tallies: Array, shares: Array) -> None:
    """Walk up each sorted row. An ally wins two halves from each text under it, and one from each tie.

    `tallies` (rows, 3, kinds, 1 + width) starts at zero. It counts each fold's texts, the halves that they
    would now lose to an ally, and those that allies won without that fold. The last place is for all folds.
    """
    width = shares.shape[2]
    for row in range(len(keys)):
        seen, losses, halves = tallies[row, 0], tallies[row, 1], tallies[row, 2]
        level = 0  # where the similarities that equal this one start
        for j in range(keys.shape[1]):
            while keys[row, level] >> _LABEL_BITS != keys[row, j] >> _LABEL_BITS:
                kind, fold = _unpack(keys[row, level])
                losses[kind, fold] += 1
                losses[kind, width] += 1
                level += 1
            kind, fold = _unpack(keys[row, j])
            seen[kind, fold] += 1
            seen[kind, width] += 1
            losses[kind, fold] += 1
            losses[kind, width] += 1
            if kind == _ALLY:
                for loser in range(2):
                    total = losses[loser, width]
                    for left_out in range(width):
                        halves[loser, left_out] += total - losses[loser, left_out]
                    halves[loser, fold] -= total - losses[loser, fold]
        for loser in range(2):
            allies, others = seen[_ALLY, width], seen[loser, width]
            for left_out in range(width):
                pairs = (allies - seen[_ALLY, left_out]) * (others - seen[loser, left_out])
                counted = pairs > 0 and left_out != folds[row]
                shares[row, loser, left_out] = halves[loser, left_out] / (2.0 * pairs) if counted else -1


@twin_step
def _unpack(key: int) -> tuple[int, int]:
    """A key's kind and fold."""
    return key >> _FOLD_BITS & _IGNORED, key & MOST_FOLDS
