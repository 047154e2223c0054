"""From word counts to z-scores, as R stylo goes about it, and the principal components of those."""

import numpy as np
from scipy.linalg import eigh
from threadpoolctl import threadpool_limits

from stylescope.text.counts import Counts


def culled(counts: Counts, culling: float) -> np.ndarray:
    """Return the columns of the words that occur in at least `culling` percent of the texts."""
    spread = np.bincount(counts.matrix.indices, minlength=len(counts.terms))
    return np.flatnonzero(100 * spread >= culling * len(counts.totals))


def z_scores(frequencies: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the columns that vary, standardised by their sample deviation, and which columns those are."""
    varying = np.flatnonzero(np.ptp(frequencies, axis=0) > 1e-12 * frequencies.max(axis=0))
    scores = frequencies[:, varying]
    scores -= scores.mean(axis=0)
    scores /= scores.std(axis=0, ddof=1)
    return scores, varying


def principal_components(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the first two components of the words' correlation matrix.

    Gives the texts' positions (texts, 2), each word's correlation with each component (words, 2), and the
    components' shares of the variance. A component points the way of its strongest word.
    """
    n, words = scores.shape
    # A threaded BLAS would round by its thread count.
    with threadpool_limits(1, "blas"):
        gram = scores @ scores.T if n < words else scores.T @ scores
        values, vectors = eigh(gram, subset_by_index=(len(gram) - 2, len(gram) - 1))
        values, vectors = np.where(values > 1e-12 * values[1], values, 0)[::-1], vectors[:, ::-1]
        positions = vectors * np.sqrt(values) if n < words else scores @ vectors * (values > 0)
        loadings = scores.T @ positions / np.sqrt(np.where(values > 0, values, 1) * (n - 1))
    signs = np.sign(loadings[np.abs(loadings).round(12).argmax(axis=0), [0, 1]])
    return positions * signs, loadings * signs, values / ((n - 1) * words)


def delta_from_mean(words: Counts, reference: np.ndarray, rows: np.ndarray, most: int = 150) -> np.ndarray:
    """Return Burrows's Delta between each of `rows` and the mean of the `reference` rows, all of one length.

    Unlike stylo's, it takes the `most` frequent words and their deviations from the reference alone.
    """
    counts = words.matrix[:, words.most_frequent(reference, most)]
    known = counts[reference].toarray()
    spread = known.std(axis=0)
    gaps = np.abs(counts[rows].toarray() - known.mean(axis=0))
    return (gaps / np.where(spread > 0, spread, 1)).mean(axis=1)
