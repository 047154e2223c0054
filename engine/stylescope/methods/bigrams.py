"""A word-bigram language model with absolute discounting (Ney, Essen and Kneser 1994)."""

import numpy as np

from stylescope.text.counts import Counts

_DISCOUNT = 0.75
# A fixed size for the vocabulary, so that a text's score does not depend on the other texts that are scored.
_VOCABULARY, _UNSEEN_COUNT = 50_000, 0.1


def bigram_surprisal(bigrams: Counts, reference: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return the surprisal of each of `rows`, in nats a token, under a model of the `reference` rows."""
    first, second = bigrams.terms.T
    seen = bigrams.matrix[reference].sum(axis=0)
    unigram = (np.bincount(second, seen)[second] + _UNSEEN_COUNT) / (seen.sum() + _UNSEEN_COUNT * _VOCABULARY)
    # For each bigram: how often its first token was seen, and before how many different tokens.
    contexts, followers = np.bincount(first, seen)[first], np.bincount(first, seen > 0)[first]
    discounted = np.maximum(seen - _DISCOUNT, 0) + _DISCOUNT * followers * unigram
    probability = np.divide(discounted, contexts, out=unigram, where=contexts > 0)
    return bigrams.matrix[rows] @ -np.log(probability) / bigrams.totals[rows]
