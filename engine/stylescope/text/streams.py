"""Texts as one array of token numbers, so that runs of tokens can be counted without Python's loops."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd

from stylescope.text.words import is_spaced, tokens_in_order, word_spans

_SHORTEST_NAME = 4  # letters


@dataclass(frozen=True)
class Stream:
    """The words and marks of several texts, end to end.

    For each token, `codes` has its place in `terms`, `texts` the number of its text, and `places` the number
    of words before it in that text. `lengths` has each text's length in words.
    """

    terms: np.ndarray
    codes: np.ndarray
    texts: np.ndarray
    places: np.ndarray
    lengths: np.ndarray

    def uses(self) -> pd.Series:
        """Return how often each term is used."""
        return pd.Series(np.bincount(self.codes, minlength=len(self.terms)), self.terms)

    def are_names(self) -> np.ndarray:
        """Return which terms are nearly always capitalised. Short ones, such as "I" and "Mrs", are not."""
        uses = self.uses()
        in_lower_case = uses.reindex([term.lower() for term in self.terms], fill_value=0).to_numpy()
        long_enough = np.array(
            [len(term) >= _SHORTEST_NAME and "'" not in term[:2] for term in self.terms], bool
        )
        return long_enough & (10 * in_lower_case < uses.to_numpy())

    def take(self, kept: np.ndarray) -> "Stream":
        """Return the stream of the texts of a mask."""
        tokens, numbers = kept[self.texts], np.cumsum(kept) - 1
        texts = numbers[self.texts[tokens]]
        return Stream(self.terms, self.codes[tokens], texts, self.places[tokens], self.lengths[kept])


def token_stream(levelled: Iterable[str], language: str) -> Stream:
    """Return the tokens of levelled texts. Each distinct word, with its marks, is split only once."""
    numbers: dict[str, int] = {}
    by_text = [
        np.array([numbers.setdefault(word, len(numbers)) for word in _words(text)], np.int32)
        for text in levelled
    ]
    lengths = np.array([len(words) for words in by_text], int)
    words = np.concatenate([np.empty(0, np.int32), *by_text])

    split = [tokens_in_order(word, language, unspaced=False) for word in numbers]
    codes, terms = pd.factorize(np.array(list(chain(*split)), object))
    sizes = np.array([len(tokens) for tokens in split], int)
    firsts = np.cumsum(sizes) - sizes
    word_of_token = np.repeat(np.arange(len(words)), sizes[words])
    tokens = codes[firsts[words][word_of_token] + places_in_runs(sizes[words])]
    texts = np.repeat(np.arange(len(lengths)), lengths)
    return Stream(terms, tokens, texts[word_of_token], places_in_runs(lengths)[word_of_token], lengths)


def _words(levelled: str) -> list[str]:
    """Return the words of a levelled text, each with the marks that touch it."""
    return (
        levelled.split() if is_spaced(levelled) else [levelled[slice(*span)] for span in word_spans(levelled)]
    )


def places_in_runs(lengths: np.ndarray) -> np.ndarray:
    """Return 0, 1, 2… within each run, for runs of these lengths laid end to end."""
    return np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
