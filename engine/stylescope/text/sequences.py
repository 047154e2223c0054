"""Counts that need the words in order: of slices of a text, and of stylo's n-grams."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from scipy.sparse import coo_array, csr_array, vstack

from stylescope.text.counts import BATCH_CHARACTERS, Counts, by_frequency, cut_into_pieces, in_batches
from stylescope.text.words import WordRule, words_in_piece

SPACE = "_"  # as it is written in a character n-gram. No word has this sign.
MOST_NGRAMS = 100_000  # Novels have millions, nearly all of which occur once.
BATCH_WORDS = 1 << 18
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class NumberedWords:
    """Each of `texts` is an array of its words in order, as places in `terms`."""

    texts: list[np.ndarray]
    terms: np.ndarray

    @property
    def lengths(self) -> np.ndarray:
        return np.array([len(text) for text in self.texts], np.int64)

    def take(self, rows: np.ndarray) -> "NumberedWords":
        """Return some of the texts. The words keep their numbers."""
        return NumberedWords([self.texts[row] for row in rows], self.terms)

    def totals(self) -> np.ndarray:
        """Return how often each word occurs in all."""
        return np.bincount(np.concatenate(self.texts), minlength=len(self.terms))

    def slices(self, size: int) -> csr_array:
        """Return the counts (slices, terms) of each text's successive slices. Remainders are dropped."""
        words = np.concatenate([text[: len(text) - len(text) % size] for text in self.texts])
        arrays = np.ones(len(words), np.int32), words, np.arange(0, len(words) + 1, size)
        counts = csr_array(arrays, shape=(len(words) // size, len(self.terms)))
        counts.sum_duplicates()
        return counts


def number_words(texts: Iterable[str], *, keep_case: bool = False, rule: WordRule) -> NumberedWords:
    """Return the words that `split_words` finds, as numbers. Each distinct piece is read once a batch."""
    numbers: dict[str, int] = {}
    numbered: list[np.ndarray] = []
    for batch in filter(None, in_batches(texts, BATCH_CHARACTERS)):
        pieces = [cut_into_pieces(text, keep_case, rule) for text in batch]
        codes, distinct = pd.factorize(np.fromiter(chain.from_iterable(pieces), object))
        parts = [
            [piece.decode()] if piece.isalpha() else words_in_piece(piece.decode(), keep_case, rule)
            for piece in distinct
        ]
        found = np.array([numbers.setdefault(word, len(numbers)) for word in chain(*parts)], np.int32)
        sizes = np.array([len(words) for words in parts], np.int64)
        # A piece may hold several words or none, so each is replaced by its stretch of `found`.
        ends = sizes[codes].cumsum()
        shifts = np.repeat(sizes.cumsum()[codes] - ends, sizes[codes])
        words = found[shifts + np.arange(len(shifts))]
        numbered += np.split(words, np.append(0, ends)[np.cumsum([len(text) for text in pieces])[:-1]])
    return NumberedWords(numbered, np.array(list(numbers), object))


def count_sequences(words: NumberedWords, size: int, *, characters: bool) -> Counts:
    """Return the counts of the commonest n-grams of words or characters, the most frequent first.

    As in stylo, the characters are those of the words, with a space between each two.
    """
    blocks, examples = [], []
    for batch in in_batches(words.texts, BATCH_WORDS):
        block, example = _count_batch(
            [_characters(words.terms[text]) for text in batch] if characters else batch, size
        )
        blocks.append(block)
        examples.append(example)
    ngrams = np.concatenate(examples)
    codes, places = _number_rows(ngrams)
    matrix, first = [], 0
    for block in blocks:
        arrays = block.data, codes[first + block.indices], block.indptr
        matrix.append(csr_array(arrays, shape=(block.shape[0], len(places))))
        first += block.shape[1]
    counts = vstack(matrix, "csr")

    totals = counts.sum(axis=0)
    kept = np.argsort(-totals, kind="stable")[:MOST_NGRAMS]
    spell = (
        (lambda ngram: "".join(map(chr, ngram)))
        if characters
        else (lambda ngram: " ".join(words.terms[ngram]))
    )
    terms = np.array([spell(ngram) for ngram in ngrams[places[kept]]], object)
    order = by_frequency(terms, totals[kept], keep_case=False)
    return Counts(counts[:, kept[order]], terms[order], counts.sum(axis=1))


def _characters(words: np.ndarray) -> np.ndarray:
    return np.frombuffer(SPACE.join(words.tolist()).encode("utf-32-le"), np.int32)


def _count_batch(texts: list[np.ndarray], size: int) -> tuple[csr_array, np.ndarray]:
    """Return the counts (texts, n-grams) of sequences of numbers, and those n-grams (n-grams, size)."""
    windows = [sliding_window_view(text, size) for text in texts if len(text) >= size]
    ngrams = np.concatenate([np.empty((0, size), np.int32), *windows])
    rows = np.repeat(np.arange(len(texts), dtype=np.int32), [max(len(text) - size + 1, 0) for text in texts])
    codes, places = _number_rows(ngrams)
    cells = np.ones(len(codes), np.int64), (rows, codes)
    return coo_array(cells, shape=(len(texts), len(places))).tocsr(), ngrams[places]


def _number_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a number that equal rows share, by a 64-bit hash, and the place of one row for each number."""
    hashes = np.zeros(len(rows), np.uint64)
    for column in rows.T:
        hashes = (hashes ^ (hashes >> np.uint64(32)) ^ column.astype(np.uint64)) * _MIXER + _MIXER
    codes, distinct = pd.factorize(hashes)
    places = np.zeros(len(distinct), np.int64)
    places[codes] = np.arange(len(codes))
    return codes.astype(np.int32), places
