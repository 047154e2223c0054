"""Counts the pieces between spaces in each text, from its bytes, with no Python object for any piece."""

import numpy as np

from stylescope_kernels.backend import Array, twin_in_place, twin_step

# The columns of a row in the scan's hash table. KEY holds a piece's last eight bytes, which for most is all
# of it. TEXT is the last text that had the piece, and CELL is where that text's count of it is kept.
_KEY, _HASH, _START, _LENGTH, _NUMBER, _TEXT, _CELL, _WIDTH = range(8)
_RUN = 1024  # pieces that are cut at a time
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def count_pieces(data: Array, ends: Array) -> tuple[Array, int, Array, Array, Array]:
    """Return the distinct pieces, how many they are, and the three CSR arrays of their counts by text.

    `data` holds the texts end to end, each followed by a space, and `ends` says where each stops.
    """
    # Room for the worst case, of which only the pages that are written take memory.
    counts, numbers = np.empty(len(data) // 2, np.int32), np.empty(len(data) // 2, np.int32)
    spellings, firsts = np.empty(len(data), np.uint8), np.zeros(len(ends) + 1, np.int32)
    room = np.empty((_RUN, 4), np.int64), np.empty(2 * _RUN, np.int64), np.empty(2 * _RUN, np.uint64)
    table, progress = np.zeros((4 * _RUN, _WIDTH), np.int64), np.zeros(5, np.int64)
    while not _scan(data, ends, table, progress, (spellings, counts, numbers, firsts), room):
        smaller, table = table, np.zeros((2 * len(table), _WIDTH), np.int64)
        _copy_rows(smaller, table)
    _, _, distinct, used, cells = progress.tolist()
    return spellings[:used], distinct, counts[:cells], numbers[:cells], firsts


@twin_in_place
def _scan(
    data: Array, ends: Array, table: Array, progress: Array, found: tuple[Array, ...], room: tuple[Array, ...]
) -> bool:
    """Go on from `progress`. Gives True at the end, and False if the table needs more rows first."""
    (spellings, counts, numbers, firsts), (run, places, keys) = found, room
    for text in range(progress[0], len(ends)):
        at, distinct, used, cells = progress[1], progress[2], progress[3], progress[4]
        while at < ends[text] and 2 * (distinct + _RUN) <= len(table):
            at, pieces = _cut(data, at, ends[text], run, places, keys)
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
        progress[0], progress[1], progress[2], progress[3], progress[4] = text, at, distinct, used, cells
        if at < ends[text]:
            return False
        firsts[text + 1] = cells
    return True


@twin_step
def _cut(data: Array, at: int, end: int, run: Array, places: Array, keys: Array) -> tuple[int, int]:
    """Describe the next pieces in `run`; gives where it stopped and how many there are.

    Every byte notes its place, and only the edge of a piece moves on to the next note, so there is no branch
    to mispredict.
    """
    edges, key, was_inside = np.uint64(0), np.uint64(0), False
    while at < end and edges < np.uint64(len(places)):
        byte = data[np.uint64(at)]
        places[edges], keys[edges] = at, key
        edges += np.uint64((byte != 32) != was_inside)
        key, was_inside = key << np.uint64(8) | np.uint64(byte), byte != 32
        at += 1
    pieces = int(np.int64(edges)) >> 1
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


@twin_in_place
def _copy_rows(table: Array, larger: Array) -> None:
    for old in range(len(table)):
        if table[old, _LENGTH]:
            row = table[old, _HASH] & (len(larger) - 1)
            while larger[row, _LENGTH]:
                row = (row + 1) & (len(larger) - 1)
            for column in range(_WIDTH):
                larger[row, column] = table[old, column]
