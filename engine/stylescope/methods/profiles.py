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
_TINY = 1e-12


def means_by(codes: np.ndarray, count: int) -> csr_array:
    """Return the matrix (count, rows) that averages the rows of each code."""
    shares = 1 / np.bincount(codes, minlength=count)[codes]
    return csr_array((shares.astype(np.float32), (codes, np.arange(len(codes)))), (count, len(codes)))


@dataclass(frozen=True)
class Space:
    """The `columns` that are read, and what is done to them.

    `shrinkage` is the share that is taken from each of the `directions`. The centre is the mean of `authors`
    profiles. `noise` is the squared distance of a usual block from its author, and `centre_noise` that of
    the centre from where endless text would put it.
    """

    columns: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    directions: np.ndarray
    shrinkage: np.ndarray
    authors: int
    noise: float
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


def fit_space(blocks: csr_array, authors: np.ndarray, columns: list[np.ndarray], seed: int) -> Space:
    """Return the space of these blocks. Each array of `columns` is a view, and all views weigh alike."""
    authors, names = pd.factorize(authors)
    chosen = np.concatenate(columns)
    blocks, by_author = blocks[:, chosen], means_by(authors, len(names))
    profiles = (by_author @ blocks).toarray()
    squares = blocks.power(2)
    centre = profiles.mean(axis=0)
    variance = np.maximum(by_author.sum(axis=0) @ squares / len(names) - centre**2, _TINY)
    scale = variance**-_VARIANCE_POWER
    for view in np.split(np.arange(len(chosen)), np.cumsum([len(view) for view in columns])[:-1]):
        scale[view] /= np.sqrt(max(variance[view] @ scale[view] ** 2, _TINY))

    sizes = np.bincount(authors)
    freedom = len(authors) - len(names)
    if not freedom:  # With one block an author, nearly all that parts them is noise.
        directions, shrinkage = np.empty((0, len(chosen)), np.float32), np.empty(0, np.float32)
        noise = float(variance @ scale**2)
    else:
        directions, spreads = _own_directions(blocks, profiles, authors, scale, seed)
        kept = min(_DIRECTIONS, freedom // 2, len(spreads) - 1)
        directions, spreads, level = directions[:kept], spreads[:kept], spreads[kept]
        shrinkage = 1 - level / np.maximum(spreads, _TINY)
        within = (squares.sum(axis=0) - sizes @ profiles**2) @ scale**2
        noise = max(float(within - (spreads**2 - level**2).sum()), 0) / freedom
    centre_noise = noise * float((1 / sizes).sum()) / len(names) ** 2
    return Space(chosen, centre, scale, directions, shrinkage, len(names), noise, centre_noise)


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
