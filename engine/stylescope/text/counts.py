"""Count matrices: how often each text uses each word, or each character n-gram.

Words are those of `words.split_words`. For speed, a compiled scan first cuts the bytes at every ASCII
character that cannot be part of one. Only each distinct piece then meets the Unicode rules.
"""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import TypeVar

import numpy as np
import pandas as pd
import regex
from scipy.sparse import csr_array, vstack

from stylescope.text.normalising import lower_case, single_spaced
from stylescope.text.words import WordRule, in_pieces, words_in_piece
from stylescope_kernels.backend import Backend
from stylescope_kernels.pieces import count_pieces
from stylescope_kernels.rapids import rapids_ngrams

BATCH_CHARACTERS = 1 << 22  # for one thread at a time
BLOCK_CHARACTERS = 1 << 25  # held at once while pooling
_FEW_NGRAMS = 1 << 12  # A hash table that starts so small stays in the processor's cache for longer.
_MARKS = regex.compile(r"\p{M}")
# What a rule must see of ASCII besides the letters. In stylo, a digit or _ after don't keeps it apart.
_SIGNS = {"letters": ""} | dict.fromkeys(["joined", "stylo"], "'^-_0123456789")

Text = TypeVar("Text", bound=Sized)


@dataclass(frozen=True)
class Counts:
    """`matrix` is (texts, terms). `totals` is each text's length, even if some terms are left out."""

    matrix: csr_array
    terms: np.ndarray
    totals: np.ndarray

    @classmethod
    def of_all_terms(cls, matrix: csr_array, terms: np.ndarray) -> "Counts":
        """Return counts in which the terms make up the whole of each text."""
        return cls(matrix, terms, matrix.sum(axis=1))

    def take(self, rows: np.ndarray) -> "Counts":
        """Return the counts of some of the texts. The terms keep their order."""
        return Counts(self.matrix[rows], self.terms, self.totals[rows])

    def pool(self, codes: np.ndarray) -> "Counts":
        """Return counts whose row i is all the texts with code i, taken as one text."""
        members = csr_array((np.ones(len(codes), np.int64), (codes, np.arange(len(codes)))))
        return Counts(members @ self.matrix, self.terms, members @ self.totals)

    def most_frequent(self, rows: np.ndarray, count: int) -> np.ndarray:
        """Return the columns of the terms most frequent in these rows. Ties go by the alphabet."""
        totals = self.matrix[rows].sum(axis=0)
        least = np.sort(totals)[-count] if len(totals) > count else 0
        near = np.flatnonzero(totals >= max(least, 1))
        return near[np.lexsort((self.terms[near], -totals[near].astype(np.int64)))[:count]]

    def percentages(self, columns: np.ndarray | slice) -> np.ndarray:
        """Return these terms (texts, columns) in percent of each text, as stylo's tables have them."""
        return self.matrix[:, columns].toarray() * 100 / np.maximum(self.totals, 1)[:, None]

    def shares(self, columns: np.ndarray) -> np.ndarray:
        """Return these terms' shares of each text, in the float32 that classifiers read."""
        totals = np.maximum(self.totals, 1).astype(np.float32)
        return self.matrix[:, columns].toarray().astype(np.float32) / totals[:, None]


def count_words(
    texts: Iterable[str],
    backend: Backend | None = None,
    *,
    keep_case: bool = False,
    rule: WordRule = "letters",
) -> Counts:
    """Return the counts of every word, the most frequent first."""
    return _count_pieces((in_pieces(text, keep_case) for text in texts), backend, keep_case, rule)


def _count_pieces(texts: Iterable[str], backend: Backend | None, keep_case: bool, rule: WordRule) -> Counts:
    fold = _folding(_SIGNS[rule], keep_case)
    batches = list(in_batches(texts, BATCH_CHARACTERS))
    scanned = (backend or Backend()).map(lambda batch: _scan(batch, fold), batches)
    spellings = b"".join(spellings for spellings, _ in scanned).decode().split(" ")[:-1]
    codes, pieces = pd.factorize(np.array(spellings, object))
    blocks, first = [], 0
    for _, block in scanned:
        arrays = block.data, codes.astype(np.int32)[first + block.indices], block.indptr
        blocks.append(csr_array(arrays, shape=(block.shape[0], len(pieces))))
        first += block.shape[1]
    by_piece = vstack(blocks, "csr")

    # Nearly every piece is one word as it stands.
    parts = {
        number: words_in_piece(piece, keep_case, rule)
        for number, piece in enumerate(pieces.tolist())
        if not (piece.isascii() and piece.isalpha())
    }
    lengths = np.ones(len(pieces), np.int32)
    lengths[list(parts)] = [len(words) for words in parts.values()]
    found = pieces.repeat(lengths)
    found[np.isin(np.arange(len(pieces)), list(parts)).repeat(lengths)] = list(chain(*parts.values()))
    codes, words = pd.factorize(found)
    words_in_pieces = csr_array(
        (np.ones(len(codes), np.int64), codes, np.append(0, lengths.cumsum())),
        shape=(len(pieces), len(words)),
    )
    order = by_frequency(words, by_piece.sum(axis=0) @ words_in_pieces, keep_case)
    return Counts.of_all_terms(by_piece @ words_in_pieces[:, order], words[order])


def count_pooled(
    texts: Iterable[str], codes: np.ndarray, backend: Backend, *, keep_case: bool, rule: WordRule = "letters"
) -> Counts:
    """Return what `count_words(texts).pool(codes)` does, while holding only a block of the texts."""
    columns: dict[str, int] = {}
    total, start = csr_array((codes.max() + 1, 0), dtype=np.int64), 0
    for block in in_batches((in_pieces(text, keep_case) for text in texts), BLOCK_CHARACTERS):
        joined = pd.Series(block, dtype=object).groupby(codes[start : start + len(block)]).agg("\n".join)
        start += len(block)
        counted = _count_pieces(joined.tolist(), backend, keep_case, rule)
        places = np.array([columns.setdefault(word, len(columns)) for word in counted.terms], int)
        cells = counted.matrix.tocoo()
        total.resize((total.shape[0], len(columns)))
        total += csr_array((cells.data, (joined.index[cells.row], places[cells.col])), total.shape)
    words = np.array(list(columns), object)
    order = by_frequency(words, total.sum(axis=0), keep_case)
    return Counts.of_all_terms(total[:, order], words[order])


def cut_into_pieces(text: str, keep_case: bool, rule: WordRule) -> list[bytes]:
    """Return a text's pieces in order, as UTF-8. `words_in_piece` finds the words in each."""
    return (
        in_pieces(text, keep_case)
        .encode(errors="replace")
        .translate(_folding(_SIGNS[rule], keep_case))
        .split()
    )


def count_compounds(text: str) -> tuple[dict[str, int], dict[str, int]]:
    """Return how often one text has each word in lower case: those without a hyphen, and those with one."""
    spellings, counts = _scan([text], _folding("-", keep_case=False))
    pieces = dict(zip(spellings.decode().split(" "), counts.data.tolist(), strict=False))
    if not text.isascii():
        for piece in [piece for piece in pieces if not piece.isascii()]:
            count = pieces.pop(piece)
            for word in words_in_piece(piece, False, "joined"):
                pieces[word] = pieces.get(word, 0) + count
    compounds = {piece: pieces.pop(piece) for piece in [piece for piece in pieces if "-" in piece]}
    return pieces, compounds


def count_tokens(texts: Sequence[Sequence[str]]) -> tuple[Counts, Counts]:
    """Return the counts of ready-made tokens, in sorted order, and the counts of their bigrams.

    A bigram's term is its two tokens' columns. Before a text's first token stands one past the last column.
    """
    rows = np.repeat(np.arange(len(texts)), [len(text) for text in texts])
    codes, tokens = pd.factorize(np.array(list(chain(*texts)), object), sort=True)
    previous = np.where(np.diff(rows, prepend=-1) == 0, np.roll(codes, 1), len(tokens))
    pair_codes, pairs = pd.factorize(previous * len(tokens) + codes, sort=True)

    def counted(columns: np.ndarray, terms: np.ndarray) -> Counts:
        cells = np.ones(len(rows), np.int64), (rows, columns)
        return Counts.of_all_terms(csr_array(cells, (len(texts), len(terms))), terms)

    return counted(codes, tokens), counted(pair_codes, np.column_stack(np.divmod(pairs, len(tokens))))


def by_frequency(words: np.ndarray, totals: np.ndarray, keep_case: bool) -> np.ndarray:
    """Return the words' places by falling frequency. As in stylo, equals are in alphabetical order."""
    keys = [word if word.isascii() and not keep_case else _alphabetical(word) for word in words.tolist()]
    order = np.array(sorted(range(len(keys)), key=keys.__getitem__), int)
    return order[np.argsort(-totals[order], kind="stable")]


def _alphabetical(word: str) -> str:
    """Return a key in which accents and case only break a tie. The space sorts before any letter."""
    return f"{_MARKS.sub('', unicodedata.normalize('NFD', word)).lower()} {word.swapcase()}"


def in_batches(texts: Iterable[Text], length: int) -> Iterator[list[Text]]:
    """Yield the texts in lists, each of which ends once it has reached this length in all."""
    batch: list[Text] = []
    size = 0
    for text in texts:
        if size >= length:
            yield batch
            batch, size = [], 0
        batch.append(text)
        size += len(text)
    yield batch


@cache
def _folding(signs: str, keep_case: bool) -> bytes:
    """Return the table for bytes.translate that makes a space of all ASCII but letters and these signs."""
    kept = bytes(
        byte if byte > 127 or chr(byte).isalpha() or chr(byte) in signs else 32 for byte in range(256)
    )
    return kept if keep_case else kept.lower()


def _scan(texts: list[str], fold: bytes) -> tuple[bytes, csr_array]:
    """Return the distinct pieces, each followed by a space, and their counts (texts, pieces)."""
    folded = [text.encode(errors="replace").translate(fold) for text in texts]
    ends = np.cumsum([len(text) + 1 for text in folded], dtype=np.int64)
    spellings, distinct, *arrays = count_pieces(np.frombuffer(b" ".join([*folded, b""]), np.uint8), ends)
    return spellings.tobytes(), csr_array(tuple(arrays), shape=(len(texts), distinct), copy=True)


def count_ngrams(
    texts: Sequence[str], sizes: Sequence[int], backend: Backend | None = None
) -> dict[int, Counts]:
    """Return the n-grams of each size, in lower case and with single spaces (scikit-learn's `char`)."""
    # On the host for every back end: cuDF knows less of cases and spaces, and takes no lone surrogate.
    texts = [single_spaced(lower_case(text)).encode(errors="replace").decode() for text in texts]
    if backend and backend.name == "rapids":
        return {size: Counts.of_all_terms(*rapids_ngrams(texts, size, backend)) for size in sorted(sizes)}
    # Each text stands between newlines. As the first letter, a newline is numbered 0. So is every n-gram
    # that holds one, and those are dropped.
    joined = "\n".join(["", *texts, "\n" * max(sizes)])
    bounds = np.cumsum([0, *(len(text) + 1 for text in texts)])
    letters, alphabet = pd.factorize(np.frombuffer(joined.encode("utf-32-le"), np.uint32))
    codes, counts = letters[: bounds[-1] + 1], {}
    for size in range(2, max(sizes) + 1):
        # An n-gram is numbered from the shorter one that it starts with and its last letter.
        lasts = letters[size - 1 : size - 1 + len(codes)]
        keys = codes * len(alphabet) + lasts
        keys[(codes == 0) | (lasts == 0)] = 0
        codes, distinct = pd.factorize(keys, size_hint=_FEW_NGRAMS)
        if size in sizes:
            seen_at = np.zeros(len(distinct), np.int64)
            seen_at[codes] = np.arange(len(codes))
            terms = np.array([joined[start : start + size] for start in seen_at[1:].tolist()], dtype=object)
            counts[size] = Counts.of_all_terms(_tally(codes[:-1], bounds, len(distinct)), terms)
    return counts


def _tally(codes: np.ndarray, bounds: np.ndarray, distinct: int) -> csr_array:
    """Return how often each code but 0 stands between each two bounds, as (texts, distinct - 1)."""
    cells = np.ones(len(codes), np.int32), codes.astype(np.int32), bounds.astype(np.int32)
    # By column, the cells are in order already, and need no sorting to be summed.
    by_code = csr_array(cells, shape=(len(bounds) - 1, distinct)).tocsc()
    by_code.sum_duplicates()
    return by_code[:, 1:].tocsr()
