"""Authors' profiles, and how like them a text is, in a space where one author's own moods count for little.

A text is the mean of its blocks' rows. Columns are centred on the authors and scaled. Then the directions in
which one author's blocks vary most, such as dialogue against narration, are shrunk to the size of the rest
(within-class covariance normalisation: Hatch, Kajarekar and Stolcke 2006). Similarity is the cosine.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

_DIRECTIONS, _SPARE_DIRECTIONS, _ITERATIONS = 20, 10, 3
# A full z-score, at 0.5, would give rare columns as much say as common ones.
_VARIANCE_POWER = 0.375
_FULL_SAY = 100  # blocks; an author with fewer has less say in the scale
_TINY = 1e-12


def means_by(codes: np.ndarray, count: int) -> csr_array:
    """Return the matrix (count, rows) that averages the rows of each code."""
    shares = 1 / np.bincount(codes, minlength=count)[codes]
    return csr_array((shares.astype(np.float32), (codes, np.arange(len(codes)))), (count, len(codes)))


@dataclass(frozen=True)
class Space:
    """The `columns` that are read, and what is done to them.

    `shrinkage` is the share that is taken from each of the `directions`. The centre is the mean of `authors`
    profiles. `noise` has the squared distance of a usual block from each author, and `centre_noise` that of
    the centre from where endless text would put it.
    """

    columns: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    directions: np.ndarray
    shrinkage: np.ndarray
    authors: int
    noise: np.ndarray
    centre_noise: float

    def place(self, rows: csr_array) -> np.ndarray:
        """Return the points (rows, columns) of texts or profiles."""
        return self.shrink((rows[:, self.columns].toarray() - self.centre) * self.scale)

    def shrink(self, points: np.ndarray) -> np.ndarray:
        return points - (points @ self.directions.T * self.shrinkage) @ self.directions

    def similarity(self, texts: np.ndarray, profiles: np.ndarray, blocks: np.ndarray) -> np.ndarray:
        """Return the cosines (texts, profiles) of points. A profile of no `blocks` gets NaN."""
        # A profile's sampling noise is part of the centre too, which would push every text away from the
        # authors who have least text.
        sizes = np.where(blocks > 0, blocks, np.nan)
        products = texts @ profiles.T + self.noise / sizes / self.authors - self.centre_noise
        norms = np.outer(np.linalg.norm(texts, axis=1), np.linalg.norm(profiles, axis=1))
        return products / np.maximum(norms, _TINY)


def fit_space(
    blocks: csr_array, authors: np.ndarray, count: int, columns: list[np.ndarray], seed: int
) -> Space:
    """Return the space of blocks by some of `count` authors. Each of `columns` is a view; all weigh alike."""
    authors, present = pd.factorize(authors)
    chosen, sizes = np.concatenate(columns), np.bincount(authors)
    blocks, by_author = blocks[:, chosen], means_by(authors, len(present))
    profiles, squares = (by_author @ blocks).toarray(), by_author @ blocks.power(2)
    say = np.minimum(sizes, _FULL_SAY).astype(np.float32)
    say /= say.sum()
    variance = np.maximum(say @ squares - (say @ profiles) ** 2, _TINY)
    scale = variance**-_VARIANCE_POWER
    for view in np.split(np.arange(len(chosen)), np.cumsum([len(view) for view in columns])[:-1]):
        scale[view] /= np.sqrt(max(variance[view] @ scale[view] ** 2, _TINY))

    directions, spreads = _own_directions(blocks, profiles, authors, scale, seed)
    kept = min(_DIRECTIONS, (len(authors) - len(present)) // 2, len(spreads) - 1)
    directions, shrinkage = directions[:kept], 1 - spreads[kept] / np.maximum(spreads[:kept], _TINY)

    # Each author's variance, less what the shrinking takes. One block shows none, so it gets everyone's.
    along = blocks @ (directions * scale).T
    taken = by_author @ (along - (by_author @ along)[authors]) ** 2 @ (1 - (1 - shrinkage) ** 2)
    within = (squares @ scale**2 - profiles**2 @ scale**2 - taken) * sizes / np.maximum(sizes - 1, 1)
    usual = within[sizes > 1].mean() if (sizes > 1).any() else variance @ scale**2
    noise = np.full(count, usual)
    noise[present[sizes > 1]] = within[sizes > 1]
    centre_noise = float((noise[present] / sizes).sum()) / len(present) ** 2
    return Space(
        chosen, profiles.mean(axis=0), scale, directions, shrinkage, len(present), noise, centre_noise
    )


def _own_directions(
    blocks: csr_array, profiles: np.ndarray, authors: np.ndarray, scale: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the chief right singular vectors, and the values, of the scaled blocks less their profiles.

    That matrix is dense, so it is never formed: this is subspace iteration by sparse products.
    """
    by_author = means_by(authors, len(profiles))
    count = min(_DIRECTIONS + _SPARE_DIRECTIONS, *blocks.shape)
    directions = np.random.default_rng(seed).standard_normal((count, len(scale)), np.float32)
    for _ in range(_ITERATIONS):
        along = blocks @ (directions * scale).T
        along = np.linalg.qr(along - (by_author @ along)[authors]).Q
        along -= (by_author @ along)[authors]
        _, spreads, directions = np.linalg.svd((blocks.T @ along).T * scale, full_matrices=False)
    return directions, spreads
