"""Plain counts, as vectors to set beside the models'."""

import numpy as np
import pandas as pd

from stylescope.text.counts import Counts, count_ngrams, count_words
from stylescope.text.function_words import function_words
from stylescope.text.normalising import normalise
from stylescope_kernels.backend import Backend

FUNCTION_WORDS, TRIGRAMS, LENGTH = "function words", "character trigrams", "length"
_MOST_WORDS, _MOST_TRIGRAMS = 200, 1000
_CHARACTERS = 6_000_000  # that trigrams are counted in, shared equally among the texts


def count_vectors(texts: list[str], language: str, backend: Backend) -> dict[str, np.ndarray]:
    """Return each baseline's vectors by its name. A language with no list has no function words."""
    everyone = np.arange(len(texts))
    words = count_words(texts, backend)
    listed = np.flatnonzero(pd.Index(words.terms).isin(function_words(language)))
    openings = [normalise(text[: _CHARACTERS // len(texts)]) for text in texts]
    trigrams = count_ngrams(openings, [3])[3]
    found = {
        FUNCTION_WORDS: _standardised_roots(words, listed[:_MOST_WORDS]),
        TRIGRAMS: _standardised_roots(trigrams, trigrams.most_frequent(everyone, _MOST_TRIGRAMS)),
    }
    return {name: vectors for name, vectors in found.items() if vectors.size}


def length_vectors(words: np.ndarray) -> np.ndarray:
    """Return points on a half circle, whose cosine falls as the ratio of two texts' lengths grows."""
    logs = np.log(np.maximum(words, 1))
    angles = np.pi * (logs - logs.min()) / max(np.ptp(logs), 1)
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _standardised_roots(counts: Counts, columns: np.ndarray) -> np.ndarray:
    """Return the z-scores of the square roots of these terms' shares, less any term that never varies."""
    roots = np.sqrt(counts.shares(columns), dtype=np.float64)
    roots = roots[:, np.ptp(roots, axis=0) > 0]
    return (roots - roots.mean(axis=0)) / roots.std(axis=0)
