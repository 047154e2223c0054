"""The evidence that comes from counting words: Delta, the impostors method and the author's own phrasing.

Each function learns from the rows in its reference masks alone, and gives a value for each row in `rows`.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from stylescope.text.words import tokens_in_order

NAME = "<name>"
_DELTA_WORDS = 150
_IMPOSTOR_WORDS, _IMPOSTOR_ROUNDS = 500, 100
_DISCOUNT = 0.75
# A fixed size for the vocabulary, so that a text's score does not depend on the other questioned texts.
_VOCABULARY, _UNSEEN_COUNT = 50_000, 0.1
_STOPS = {".", "...", "!", "?", ":", "。"}


def _tokens(passage: str, language: str) -> list[str]:
    """Lower-cased words and marks. Names are masked: they tell books apart, not authors."""
    tokens = tokens_in_order(passage, language)
    return [
        NAME if token[0].isupper() and token[1:2].isalpha() and before not in _STOPS else token.lower()
        for before, token in zip([".", *tokens], tokens, strict=False)
    ]


class Tokens:
    """The tokens of all passages end to end, and `counts` (passages, vocabulary)."""

    def __init__(self, passages: Sequence[str], language: str) -> None:
        lists = [_tokens(passage, language) for passage in passages]
        self.lengths = np.array([len(tokens) for tokens in lists])
        self.row = np.repeat(np.arange(len(lists)), self.lengths)
        self.token, self.vocabulary = pd.factorize(np.array(list(chain(*lists)), object), sort=True)
        size = len(self.vocabulary)
        before = np.where(np.diff(self.row, prepend=-1) == 0, np.roll(self.token, 1), size)
        self.pair, pairs = pd.factorize(before * size + self.token)
        self.pair_opener = pairs // size
        self.counts = csr_array((np.ones(len(self.row)), (self.row, self.token)), (len(lists), size))
        self.is_word = np.array([token[0].isalpha() for token in self.vocabulary])

    def commonest(self, reference: np.ndarray, most: int) -> np.ndarray:
        """The columns of the reference's most frequent words."""
        totals = (reference @ self.counts) * self.is_word
        return np.argsort(-totals, kind="stable")[: min(most, np.count_nonzero(totals))]

    def dense(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self.counts[np.flatnonzero(rows)][:, columns].toarray()


def delta(tokens: Tokens, own: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Burrows's Delta between each passage and the mean of the author's."""
    columns = tokens.commonest(own, _DELTA_WORDS)
    reference = tokens.dense(own, columns)
    spread = reference.std(axis=0)
    gaps = np.abs(tokens.dense(rows, columns) - reference.mean(axis=0))
    return (gaps / np.where(spread > 0, spread, 1)).mean(axis=1)


def impostors(tokens: Tokens, authors: Sequence[np.ndarray], rows: np.ndarray, seed: int) -> np.ndarray:
    """How much nearer (rows, authors) each author is than the nearest of the rest, over random word lists.

    This is the impostors method with Cosine Delta. It keeps each round's margin rather than counting the
    rounds won, since in a short passage the count is often all or nothing.
    """
    everyone = np.any(authors, axis=0)
    columns = tokens.commonest(everyone, _IMPOSTOR_WORDS)
    # Roots, or one rare word would outweigh the rest of a short passage.
    profiles = np.array([np.sqrt(tokens.dense(own, columns)).mean(axis=0) for own in authors])
    centre, spread = profiles.mean(axis=0), np.sqrt(tokens.dense(everyone, columns)).std(axis=0)
    spread[spread == 0] = 1
    profiles = (profiles - centre) / spread
    texts = (np.sqrt(tokens.dense(rows, columns)) - centre) / spread
    random, margins = np.random.default_rng(seed), np.zeros((len(texts), len(authors)))
    squares = texts**2
    for _ in range(_IMPOSTOR_ROUNDS):
        kept = random.random(len(columns)) < 0.5
        norms = np.sqrt(np.outer(squares @ kept, profiles**2 @ kept))
        cosines = texts @ (profiles * kept).T / np.maximum(norms, 1e-12)
        second, best = np.sort(cosines, axis=1)[:, -2:].T[:, :, None]
        margins += cosines - np.where(cosines == best, second, best)
    return margins / _IMPOSTOR_ROUNDS


def phrasing(tokens: Tokens, own: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Surprisal per token, in nats, under the author's word pairs, with absolute discounting."""
    seen, wanted = own[tokens.row], rows[tokens.row]
    size = len(tokens.vocabulary)
    singles = np.bincount(tokens.token[seen], minlength=size)
    pairs = np.bincount(tokens.pair[seen], minlength=len(tokens.pair_opener))
    opened = np.bincount(tokens.pair_opener, pairs, size + 1)
    followers = np.bincount(tokens.pair_opener, pairs > 0, size + 1)

    pair = tokens.pair[wanted]
    opener = tokens.pair_opener[pair]
    alone = (singles[tokens.token[wanted]] + _UNSEEN_COUNT) / (singles.sum() + _UNSEEN_COUNT * _VOCABULARY)
    after = np.maximum(pairs[pair] - _DISCOUNT, 0) + _DISCOUNT * followers[opener] * alone
    chance = np.where(opened[opener] > 0, after / np.maximum(opened[opener], 1), alone)
    return np.bincount(tokens.row[wanted], -np.log(chance), len(rows))[rows] / tokens.lengths[rows]


def unused_words(tokens: Tokens, used: np.ndarray, rows: np.ndarray) -> list[str]:
    """The words of these rows that are not `used`, the most repeated and then the longest first."""
    counts = tokens.counts[rows].sum(axis=0)
    unused = np.flatnonzero((counts > 0) & tokens.is_word & ~used)
    ranked = sorted(unused, key=lambda column: (-counts[column], -len(tokens.vocabulary[column])))
    return [tokens.vocabulary[column] for column in ranked]
