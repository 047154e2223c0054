"""How often each text uses each word, with words as R stylo takes them: lower-cased runs of letters.

A compiled scan cuts the bytes at every ASCII character that is not a letter, and counts the pieces. Only
each distinct piece, not each occurrence, then goes through the Unicode rules.
"""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import regex
from scipy.sparse import csr_array, vstack

from stylescope.features.text import _UNSPACED, normalise
from stylescope_kernels.backend import Array, twin

_LETTERS = regex.compile(rf"(?V1)[\p{{L}}--{_UNSPACED}][[\p{{L}}\p{{M}}]--{_UNSPACED}]*+|{_UNSPACED}")
_MARKS = regex.compile(r"\p{M}")
_BATCH_BYTES = 1 << 23
# For bytes.translate: ASCII letters to lower case, the rest of ASCII to a space.
_FOLD = bytes(b if b > 127 else ord(chr(b).lower()) if chr(b).isalpha() else 32 for b in range(256))


@dataclass(frozen=True)
class WordCounts:
    """`counts` is (texts, words), with the most frequent word first. `totals` is each text's length."""

    counts: csr_array
    words: list[str]
    totals: np.ndarray

    def frequencies(self, columns: np.ndarray | slice) -> np.ndarray:
        """Dense (texts, columns), in percent of each text's words; 0 for a text without any."""
        return self.counts[:, columns].toarray() / np.where(self.totals > 0, self.totals, 1)[:, None] * 100

    def take(self, rows: np.ndarray) -> "WordCounts":
        """Some of the texts. The words keep their order."""
        return WordCounts(self.counts[rows], self.words, self.totals[rows])

    def pool(self, codes: np.ndarray) -> "WordCounts":
        """Row i is all the texts whose code is i, taken as one text."""
        members = csr_array((np.ones(len(codes), np.int64), (codes, np.arange(len(codes)))))
        return WordCounts(members @ self.counts, self.words, members @ self.totals)


def split_words(text: str) -> list[str]:
    """The words that `count_words` counts, in order."""
    return [word.lower() for word in _LETTERS.findall(normalise(text))]


def count_words(texts: Iterable[str]) -> WordCounts:
    """Count every word. Equally frequent words are in alphabetical order, as in stylo."""
    pieces: dict[str, int] = {}
    blocks = []
    for batch in _batches(texts):
        ends = np.cumsum([len(text) + 1 for text in batch])
        spellings, counts, local, firsts = _scan(np.frombuffer(b" ".join([*batch, b""]), np.uint8), ends)
        found = spellings.tobytes().decode().split(" ")[:-1]
        columns = np.array([pieces.setdefault(piece, len(pieces)) for piece in found], np.int32)
        blocks.append((counts, columns[local], firsts))
    if not blocks:
        return WordCounts(csr_array((0, 0), dtype=np.int64), [], np.zeros(0, np.int64))
    by_piece = vstack([csr_array(block, shape=(len(block[2]) - 1, len(pieces))) for block in blocks], "csr")

    parts = [[piece] if piece.isascii() else split_words(piece) for piece in pieces]
    words = sorted({word for part in parts for word in part}, key=_alphabetical)
    places = {word: place for place, word in enumerate(words)}
    columns = np.array([places[word] for part in parts for word in part], np.int32)
    spelled = csr_array(
        (np.ones(len(columns), np.int64), columns, np.cumsum([0, *map(len, parts)])),
        shape=(len(pieces), len(words)),
    )
    order = np.argsort(-(by_piece.sum(axis=0) @ spelled), kind="stable")
    counts = by_piece @ spelled[:, order]
    return WordCounts(counts, [words[place] for place in order], counts.sum(axis=1))


def _alphabetical(word: str) -> str:
    """An accent only breaks a tie. The space sorts before any letter."""
    return word if word.isascii() else f"{_MARKS.sub('', unicodedata.normalize('NFD', word))} {word}"


def _batches(texts: Iterable[str]) -> Iterator[list[bytes]]:
    batch, size = [], 0
    for text in texts:
        batch.append(text.encode(errors="replace").translate(_FOLD))
        size += len(batch[-1])
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


# The columns of a row in the scan's hash table. TEXT is the last text that had the piece, and CELL is
# where that text's count of it is kept.
_START, _LENGTH, _NUMBER, _TEXT, _CELL = range(5)


@twin
def _scan(data: Array, ends: Array) -> tuple[Array, Array, Array, Array]:
    """The distinct pieces, each followed by a space, and the three CSR arrays of their counts by text."""
    # Room for the worst case, of which only the pages that are written take memory.
    counts, numbers = np.empty(len(data) // 2, np.int32), np.empty(len(data) // 2, np.int32)
    spellings, firsts = np.empty(len(data), np.uint8), np.zeros(len(ends) + 1, np.int64)
    table = np.zeros((1 << 10, 5), np.int32)
    at = text = distinct = used = cells = 0
    while text < len(ends):
        # The table is replaced out here, since Numba counts references in a loop that rebinds an array.
        table = _enlarged(table, spellings)
        while text < len(ends) and 2 * distinct < len(table):
            length = 0
            while data[at + length] != 32:
                length += 1
            if length:
                row = _find(table, spellings, data, at, length)
                if not table[row, _LENGTH]:
                    table[row, _START], table[row, _LENGTH], table[row, _NUMBER] = used, length, distinct
                    table[row, _TEXT] = -1
                    for offset in range(length + 1):
                        spellings[used + offset] = data[at + offset]
                    used, distinct = used + length + 1, distinct + 1
                if table[row, _TEXT] != text:
                    table[row, _TEXT], table[row, _CELL] = text, cells
                    counts[cells], numbers[cells] = 0, table[row, _NUMBER]
                    cells += 1
                counts[table[row, _CELL]] += 1
            at += length + 1
            if at == ends[text]:
                text += 1
                firsts[text] = cells
    return spellings[:used], counts[:cells].copy(), numbers[:cells], firsts


@twin
def _find(table: Array, spellings: Array, data: Array, start: int, length: int) -> np.int64:
    """The row that holds a piece, or the empty one where it belongs. The hash is FNV-1a."""
    code = np.uint64(14695981039346656037)
    for at in range(start, start + length):
        code = (code ^ np.uint64(data[at])) * np.uint64(1099511628211)
    row = np.int64(code ^ code >> np.uint64(32)) & (len(table) - 1)
    while table[row, _LENGTH]:
        if table[row, _LENGTH] == length:
            same, known = 0, table[row, _START]
            while same < length and spellings[known + same] == data[start + same]:
                same += 1
            if same == length:
                break
        row = (row + 1) & (len(table) - 1)
    return row


@twin
def _enlarged(table: Array, spellings: Array) -> Array:
    larger = np.zeros((2 * len(table), table.shape[1]), np.int32)
    for old in range(len(table)):
        if table[old, _LENGTH]:
            row = _find(larger, spellings, spellings, table[old, _START], table[old, _LENGTH])
            for column in range(table.shape[1]):
                larger[row, column] = table[old, column]
    return larger
