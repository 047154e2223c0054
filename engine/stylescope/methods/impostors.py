"""The impostors method, with Cosine Delta."""

from collections.abc import Sequence

import numpy as np

from stylescope.text.counts import Counts

_WORDS, _ROUNDS = 500, 100


def impostor_margins(words: Counts, authors: Sequence[np.ndarray], rows: np.ndarray, seed: int) -> np.ndarray:
    """Return (rows, authors): how much nearer each author is than the nearest of the rest.

    `authors` holds a mask of each one's texts. Each round takes a random half of the frequent words. Margins
    are averaged, since in a short passage the usual count of the rounds won is often all or nothing.
    """
    everyone = np.any(authors, axis=0)
    # Roots, or one rare word would outweigh the rest of a short passage.
    roots = words.matrix[:, words.most_frequent(everyone, _WORDS)].sqrt()
    profiles = np.array([roots[own].toarray().mean(axis=0) for own in authors])
    centre, spread = profiles.mean(axis=0), roots[everyone].toarray().std(axis=0)
    spread[spread == 0] = 1
    profiles, texts = (profiles - centre) / spread, (roots[rows].toarray() - centre) / spread

    random, squares = np.random.default_rng(seed), texts**2
    margins = np.zeros((len(texts), len(authors)))
    for _ in range(_ROUNDS):
        kept = random.random(len(centre)) < 0.5
        norms = np.sqrt(np.outer(squares @ kept, profiles**2 @ kept))
        cosines = texts @ (profiles * kept).T / np.maximum(norms, 1e-12)
        ranked = np.sort(cosines, axis=1)
        best, second = ranked[:, [-1]], ranked[:, [-2]]
        margins += cosines - np.where(cosines == best, second, best)
    return margins / _ROUNDS
