"""The words in which a habit is sought: whole ones, such as don't and qu', and no names."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from stylescope.text.counts import Counts, count_tokens
from stylescope.text.function_words import function_words
from stylescope.text.normalising import lower_case
from stylescope.text.sentences import split_sentences
from stylescope.text.words import split_words, tokens_in_order

_CANDIDATES = 300  # of each side
_NEW_SENTENCE = " ¶ "
_NAME_SHARE = 0.25  # capitals within a sentence for each use in lower case, from which a word is a name
_LONGEST_FRAGMENT = 2


class Vocabulary:
    """Counts normalised texts' words in lower case, and notes uses that look like names or fragments."""

    def __init__(self, texts: Sequence[str], language: str) -> None:
        self.language, self._listed = language, function_words(language)
        tokens, pairs = count_tokens(
            [tokens_in_order(_NEW_SENTENCE.join(split_sentences(text, language)), language) for text in texts]
        )
        written = tokens.terms.tolist()
        is_word = np.array([token[0].isalpha() for token in written], bool)
        codes, words = pd.factorize(np.array([lower_case(token, language) for token in written], object))

        def by_word(matrix: csr_array, own_tokens: np.ndarray, counted: np.ndarray) -> csr_array:
            """Return the counts (texts, words) of the `counted` columns, each of which ends in a token."""
            places = np.flatnonzero(counted & is_word[own_tokens])
            cells = np.ones(len(places), np.int64), (places, codes[own_tokens[places]])
            return matrix @ csr_array(cells, (matrix.shape[1], len(words)))

        every, (before, after) = np.arange(len(written)), pairs.terms.T
        capital = np.array([_has_capital(token) for token in written], bool)
        # Before a text's first token stands one past the last.
        carries_on = np.array([token[0].isalnum() or token in ",;." for token in written] + [False])
        apostrophe = np.array([token == "'" for token in written] + [False])
        self.counts = Counts.of_all_terms(by_word(tokens.matrix, every, is_word), words)
        self._lower = by_word(tokens.matrix, every, ~capital)
        self._capitals = by_word(pairs.matrix, after, capital[after] & carries_on[before])
        self._cut_off = by_word(pairs.matrix, after, ~capital[after] & apostrophe[before])

    def is_small(self, word: str) -> bool:
        """Return whether it is a function word, or a contraction of some."""
        return word.endswith("n't") or set(split_words(word)) <= self._listed

    def rates(self, sides: Sequence[np.ndarray]) -> pd.DataFrame:
        """Return every text's use, per 1,000 words, of the words that either side's rows use most."""
        columns = np.unique(np.concatenate([self.counts.most_frequent(rows, _CANDIDATES) for rows in sides]))
        words = self.counts.terms[columns]
        small = np.array([self.is_small(word) for word in words], bool)
        short = np.array([len(word) <= _LONGEST_FRAGMENT for word in words], bool)
        # Without capitals, names cannot be told from other words, and only function words are safe.
        has_capitals = (self.counts.matrix.sum() - self._lower.sum()) > 0
        kept = small | np.array([has_capitals and word != word.upper() for word in words], bool)
        for rows in sides:
            lower, capitals, cut_off = (
                counts[rows][:, columns].sum(axis=0)
                for counts in (self._lower, self._capitals, self._cut_off)
            )
            kept &= capitals <= lower * np.where(small, 1, _NAME_SHARE)
            kept &= ~short | (2 * cut_off <= lower)
        return pd.DataFrame(1000 * self.counts.shares(columns[kept]), columns=words[kept])


def _has_capital(token: str) -> bool:
    return token[0].isupper() and token.partition("'")[0] != "I"
