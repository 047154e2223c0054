"""How often each text uses each word, with words as R stylo takes them: lower-cased runs of letters.

A compiled scan cuts the bytes at every ASCII character that is not a letter, and counts the pieces. Only
each distinct piece, not each occurrence, then goes through the Unicode rules.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import regex
from scipy.sparse import csr_array, vstack

from stylescope.text.words import split_words
from stylescope_kernels.backend import Array, Backend, twin

_MARKS = regex.compile(r"\p{M}")
_BATCH_CHARACTERS = 1 << 22
# For bytes.translate: every ASCII character that is not a letter becomes a space.
_LETTERS_ONLY = bytes(byte if byte > 127 or chr(byte).isalpha() else 32 for byte in range(256))


@dataclass(frozen=True)
class WordCounts:
    """`counts` is (texts, words), with the most frequent word first. `totals` is each text's length.

    `texts` are what `count_words` was given, for whoever needs them counted another way.
    """

    counts: csr_array
    words: list[str]
    totals: np.ndarray
    texts: Sequence[str] = field(default=(), repr=False)

    def frequencies(self, columns: np.ndarray | slice) -> np.ndarray:
        """Dense (texts, columns), in percent of each text's words; 0 for a text without any."""
        return self.counts[:, columns].toarray() * 100 / np.where(self.totals > 0, self.totals, 1)[:, None]

    def take(self, rows: np.ndarray) -> "WordCounts":
        """Some of the texts. The words keep their order."""
        return WordCounts(self.counts[rows], self.words, self.totals[rows])

    def pool(self, codes: np.ndarray) -> "WordCounts":
        """Row i is all the texts whose code is i, taken as one text."""
        members = csr_array((np.ones(len(codes), np.int64), (codes, np.arange(len(codes)))))
        return WordCounts(members @ self.counts, self.words, members @ self.totals)


def count_words(
    texts: Sequence[str], backend: Backend | None = None, *, keep_case: bool = False
) -> WordCounts:
    """Count every word. Equally frequent words are in alphabetical order, as in stylo."""
    fold = _LETTERS_ONLY if keep_case else _LETTERS_ONLY.lower()
    batches = (backend or Backend()).map(lambda batch: _count_pieces(batch, fold), _batches(texts))
    spellings = b"".join(spellings for spellings, _ in batches).decode().split(" ")[:-1]
    codes, pieces = pd.factorize(np.array(spellings, object))
    blocks, first = [], 0
    for _, block in batches:
        arrays = block.data, codes.astype(np.int32)[first + block.indices], block.indptr
        blocks.append(csr_array(arrays, shape=(block.shape[0], len(pieces))))
        first += block.shape[1]
    by_piece = vstack(blocks, "csr")

    found, lengths = [], np.ones(len(pieces), np.int32)
    for number, piece in enumerate(pieces):
        if piece.isascii():
            found.append(piece)
        else:
            found += (parts := split_words(piece, keep_case))
            lengths[number] = len(parts)
    codes, words = pd.factorize(np.array(found, object))
    spelled = csr_array(
        (np.ones(len(codes), np.int64), codes, np.append(0, lengths.cumsum())),
        shape=(len(pieces), len(words)),
    )
    keys = [word if word.isascii() and not keep_case else _alphabetical(word) for word in words]
    order = np.array(sorted(range(len(keys)), key=keys.__getitem__), int)
    order = order[np.argsort(-(by_piece.sum(axis=0) @ spelled)[order], kind="stable")]
    counts = by_piece @ spelled[:, order]
    return WordCounts(counts, words[order].tolist(), counts.sum(axis=1), texts)


def _alphabetical(word: str) -> str:
    """Accents and case only break a tie. The space sorts before any letter."""
    return f"{_MARKS.sub('', unicodedata.normalize('NFD', word)).lower()} {word.swapcase()}"


def _batches(texts: Sequence[str]) -> list[list[str]]:
    batches: list[list[str]] = [[]]
    size = 0
    for text in texts:
        if size >= _BATCH_CHARACTERS:
            batches.append([])
            size = 0
        batches[-1].append(text)
        size += len(text)
    return batches


def _count_pieces(texts: list[str], fold: bytes) -> tuple[bytes, csr_array]:
    """The distinct pieces, each followed by a space, and their counts (texts, pieces)."""
    folded = [text.encode(errors="replace").translate(fold) for text in texts]
    ends = np.cumsum([len(text) + 1 for text in folded], dtype=np.int64)
    spellings, distinct, *arrays = _scan(np.frombuffer(b" ".join([*folded, b""]), np.uint8), ends)
    return spellings.tobytes(), csr_array(tuple(arrays), shape=(len(texts), distinct), copy=True)


# The columns of a row in the scan's hash table. KEY holds a piece's last eight bytes, which for most is all
# of it. TEXT is the last text that had the piece, and CELL is where that text's count of it is kept.
_KEY, _HASH, _START, _LENGTH, _NUMBER, _TEXT, _CELL, _WIDTH = range(8)
_RUN = 1024  # pieces that are cut at a time


@twin
def _scan(data: Array, ends: Array) -> tuple[Array, int, Array, Array, Array]:
    """The distinct pieces, how many they are, and the three CSR arrays of their counts by text."""
    # Room for the worst case, of which only the pages that are written take memory.
    counts, numbers = np.empty(len(data) // 2, np.int32), np.empty(len(data) // 2, np.int32)
    spellings, firsts = np.empty(len(data), np.uint8), np.zeros(len(ends) + 1, np.int32)
    table, run = np.zeros((2 * _RUN, _WIDTH), np.int64), np.empty((_RUN, 4), np.int64)
    at = distinct = used = cells = 0
    for text in range(len(ends)):
        while at < ends[text]:
            if 2 * (distinct + _RUN) > len(table):
                table = _enlarged(table)
            at, pieces = _cut(data, at, ends[text], run)
            for piece in range(pieces):
                key, code = run[piece, _KEY], run[piece, _HASH]
                start, length = run[piece, _START], run[piece, _LENGTH]
                row = code & (len(table) - 1)
                while table[row, _LENGTH]:
                    if table[row, _KEY] == key and table[row, _LENGTH] == length:
                        same, known = 0, table[row, _START]
                        while same < length - 8 and spellings[known + same] == data[start + same]:
                            same += 1
                        if same >= length - 8:
                            break
                    row = (row + 1) & (len(table) - 1)
                if not table[row, _LENGTH]:
                    table[row, _KEY], table[row, _HASH], table[row, _LENGTH] = key, code, length
                    table[row, _START], table[row, _NUMBER], table[row, _TEXT] = used, distinct, -1
                    for offset in range(length + 1):
                        spellings[used + offset] = data[start + offset]
                    used, distinct = used + length + 1, distinct + 1
                if table[row, _TEXT] != text:
                    table[row, _TEXT], table[row, _CELL] = text, cells
                    counts[cells], numbers[cells] = 0, table[row, _NUMBER]
                    cells += 1
                counts[table[row, _CELL]] += 1
        firsts[text + 1] = cells
    return spellings[:used], distinct, counts[:cells], numbers[:cells], firsts


@twin
def _cut(data: Array, at: int, end: int, run: Array) -> tuple[int, int]:
    """Describe the next pieces in `run`; gives where it stopped and how many there are.

    Every byte writes a row and only a piece's end moves on to the next, so there is no branch to mispredict.
    """
    pieces = 0
    key = code = length = np.int64(0)
    while at < end and pieces < len(run):
        byte = np.int64(data[np.uint64(at)])
        row = np.uint64(pieces)
        run[row, _KEY], run[row, _HASH], run[row, _START], run[row, _LENGTH] = (
            key,
            code ^ code >> 15,
            at - length,
            length,
        )
        inside = -np.int64(byte != 32)
        pieces += int((length > 0) & (byte == 32))
        key, length = (key << 8 | byte) & inside, (length + 1) & inside
        code = (code ^ byte) * 2654435761 & 0x7FFFFFFF & inside
        at += 1
    return at, pieces


@twin
def _enlarged(table: Array) -> Array:
    larger = np.zeros((2 * len(table), _WIDTH), np.int64)
    for old in range(len(table)):
        if table[old, _LENGTH]:
            row = table[old, _HASH] & (len(larger) - 1)
            while larger[row, _LENGTH]:
                row = (row + 1) & (len(larger) - 1)
            for column in range(_WIDTH):
                larger[row, column] = table[old, column]
    return larger
