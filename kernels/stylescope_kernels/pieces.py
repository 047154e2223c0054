"""Counts the pieces between spaces in each text, from its bytes, with no Python object for any piece."""

import numpy as np

from stylescope_kernels.backend import Array, twin

# The columns of a row in the scan's hash table. KEY holds a piece's last eight bytes, which for most is all
# of it. TEXT is the last text that had the piece, and CELL is where that text's count of it is kept.
_KEY, _HASH, _START, _LENGTH, _NUMBER, _TEXT, _CELL, _WIDTH = range(8)
_RUN = 1024  # pieces that are cut at a time
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@twin
def count_pieces(data: Array, ends: Array) -> tuple[Array, int, Array, Array, Array]:
    """Return the distinct pieces, how many they are, and the three CSR arrays of their counts by text.

    `data` holds the texts end to end, each followed by a space, and `ends` says where each stops.
    """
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

    Every byte notes its place, and only the edge of a piece moves on to the next note, so there is no branch
    to mispredict.
    """
    places, keys = np.empty(2 * len(run), np.int64), np.empty(2 * len(run), np.uint64)
    edges, key, was_inside = np.uint64(0), np.uint64(0), False
    while at < end and edges < np.uint64(len(places)):
        byte = data[np.uint64(at)]
        places[edges], keys[edges] = at, key
        edges += np.uint64((byte != 32) != was_inside)
        key, was_inside = key << np.uint64(8) | np.uint64(byte), byte != 32
        at += 1
    pieces = int(np.int64(edges)) // 2
    for piece in range(pieces):
        start, length = places[2 * piece], places[2 * piece + 1] - places[2 * piece]
        before_piece = np.uint64(64 - 8 * min(length, 8))
        key = keys[2 * piece + 1] << before_piece >> before_piece
        code = key * _MIXER
        for before_key in range(start, start + length - 8):
            code = (code ^ data[np.uint64(before_key)]) * _MIXER
        run[piece, _KEY], run[piece, _START], run[piece, _LENGTH] = np.int64(key), start, length
        run[piece, _HASH] = (code ^ code >> np.uint64(32)) * _MIXER >> np.uint64(33)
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
