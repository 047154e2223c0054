"""What is counted in a block of text: common words and marks, and patterns of the very commonest.

A pattern is two or three tokens in a row, with all but the commonest masked, as in ", and …" or "of … the".
Neither kind needs a model or a word list, so they serve any language.
"""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from stylescope.text.streams import Stream

WORDS, PATTERNS = 1000, 4000
_UNMASKED = 150
_SYMBOLS = _UNMASKED + 2
_MASK, _NOTHING = _UNMASKED, _UNMASKED + 1
# So many times more are counted than are used, so that each trial can choose without its held-out texts.
_POOL = 2


class Markers:
    """The columns that the known texts give: first `words`, then the patterns."""

    def __init__(self, known: Stream) -> None:
        uses = known.uses()[~known.are_names()].sort_index()  # Names tell books apart, not authors.
        self.words = uses.nlargest(_POOL * WORDS).index
        self._unmasked = uses.groupby(_lower_case(uses.index)).sum().nlargest(_UNMASKED).index
        seen = np.bincount(np.concatenate(self._patterns(known)), minlength=_SYMBOLS**3)
        common = np.flatnonzero(seen > 1)
        common = common[np.argsort(-seen[common], kind="stable")[: _POOL * PATTERNS]]
        self._pattern_columns = np.full(_SYMBOLS**3, -1, np.int32)
        self._pattern_columns[common] = len(self.words) + np.arange(len(common))
        self.width = len(self.words) + len(common)

    def _symbols(self, stream: Stream) -> np.ndarray:
        places = self._unmasked.get_indexer(_lower_case(stream.terms))
        return np.where(places < 0, _MASK, places).astype(np.int32)[stream.codes]

    def _patterns(self, stream: Stream) -> list[np.ndarray]:
        """Return the numbers of the pair, and of the triple, that each token ends."""
        symbols = self._symbols(stream)
        opens = np.diff(stream.texts, prepend=-1) != 0
        last = np.where(opens, _MASK, np.roll(symbols, 1))
        last_but_one = np.where(opens, _MASK, np.roll(last, 1))
        pairs = last * _SYMBOLS + symbols
        return [_NOTHING * _SYMBOLS**2 + pairs, last_but_one * _SYMBOLS**2 + pairs]

    def common_shares(self, stream: Stream) -> np.ndarray:
        """Return the share of each text's words that are among the known texts' commonest."""
        is_word = np.array([term[0].isalnum() for term in stream.terms], bool)[stream.codes]
        texts, count = stream.texts[is_word], len(stream.lengths)
        common = np.bincount(texts, self._symbols(stream)[is_word] != _MASK, count)
        return common / np.maximum(np.bincount(texts, minlength=count), 1)

    def roots(self, stream: Stream, blocks: np.ndarray) -> csr_array:
        """Return the square roots of the relative frequencies (blocks, columns), given each token's block."""
        words = self.words.get_indexer(stream.terms).astype(np.int32)[stream.codes]
        columns = np.concatenate([words, *(self._pattern_columns[found] for found in self._patterns(stream))])
        rows, counted = np.tile(blocks.astype(np.int32), 3), columns >= 0
        sizes = np.bincount(blocks)
        shares = (1 / sizes[rows[counted]]).astype(np.float32)
        return csr_array((shares, (rows[counted], columns[counted])), (len(sizes), self.width)).sqrt()

    def choose(self, by_work: csr_array) -> list[np.ndarray]:
        """Return the columns of the words, and of the patterns, that these works use most evenly.

        One that a single work uses is left out: it is likelier a name or a subject than a habit. Works that
        share nothing keep all that they use.
        """
        usage, shared = by_work.sum(axis=0), (by_work > 0).sum(axis=0) > 1
        if shared.any():
            usage = usage * shared
        ranked = np.argsort(-usage, kind="stable")[: np.count_nonzero(usage)]
        is_word = ranked < len(self.words)
        return [ranked[is_word][:WORDS], ranked[~is_word][:PATTERNS]]


def _lower_case(terms: np.ndarray | pd.Index) -> pd.Index:
    return pd.Index([term.lower() for term in terms], object)
