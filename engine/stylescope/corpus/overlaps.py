"""Which works share much of their wording: copies, second editions, excerpts and reprints.

A *document* is a work, or a text of no work. The more documents hold a passage, the likelier it is a
licence, a heading or a formula, and the more of them it must fill to tie them:

    held by                           ties two documents if it fills
    those two alone                   a fifth of the shorter, or about 5,000 words
    up to eight, all of one author    a third of the shorter
    any others                        four fifths of the longer
"""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from stylescope.text.fingerprints import fingerprints
from stylescope.text.lazy import each, first_copies

_OF_TWO, _OF_FEW, _OF_MANY = 0.2, 1 / 3, 0.8
_FEW = 8
# In letters. Less than the first may be a quotation, and the second is longer than Gutenberg's licence.
_LEAST, _ENOUGH = 200, 22_000
_FEWEST_PRINTS = 3
# Fingerprints are spaced to come to the usual number, within these bounds; and never to more than the most.
_USUAL_PRINTS, _MOST_PRINTS, _CLOSEST, _WIDEST = 2_000_000, 16_000_000, 4, 64
_ROUNDS = 3


def overlapping(table: pd.DataFrame) -> np.ndarray:
    """Return a number for each text, shared by the texts of one document and of those that it overlaps."""
    documents, texts = _documents(table), table["text"]
    lengths = texts.str.len().to_numpy()
    if not lengths.any():
        return documents
    spacing = int(
        max(np.clip(lengths.sum() // _USUAL_PRINTS, _CLOSEST, _WIDEST), lengths.sum() // _MOST_PRINTS)
    )
    bits = np.uint64(int(documents.max()).bit_length())
    # An entry is a fingerprint with its document in the low bits, so one sort brings its holders together.
    batches = [
        prints >> bits << bits | owners.astype(np.uint64)
        for prints, owners in fingerprints(each(texts), documents, spacing)
    ]
    entries = np.concatenate([np.empty(0, np.uint64), *batches])
    del batches
    authors = np.zeros(documents.max() + 1, int)
    authors[documents] = pd.factorize(table["author"])[0]

    # Documents that are tied count as one holder in the next round. Each set goes by its first document.
    sets, low_bits = _merged(len(authors), *_equal_texts(table, documents, lengths)), (1 << bits) - 1
    for _ in range(_ROUNDS):
        entries = entries & ~low_bits | sets.astype(np.uint64)[entries & low_bits]
        entries.sort()
        entries = np.delete(entries, np.flatnonzero(entries[1:] == entries[:-1]))
        first, second = _pairs(entries >> bits, (entries & low_bits).view(np.int64), authors, spacing)
        if not len(first):
            break
        sets = _merged(len(authors), first, second)[sets]
    return sets[documents]


def find_repeats(texts: pd.Series) -> np.ndarray:
    """Return for each text whether over a fifth of its wording stands in earlier ones."""
    batches = list(fingerprints(each(texts), np.arange(len(texts)), _CLOSEST))
    if not batches:
        return np.zeros(len(texts), bool)
    prints, rows = map(np.concatenate, zip(*batches, strict=True))
    first_rows = pd.Series(rows).groupby(prints, sort=False).transform("first").to_numpy()
    return np.bincount(rows, first_rows < rows, len(texts)) > _OF_TWO * np.bincount(
        rows, minlength=len(texts)
    )


def _documents(table: pd.DataFrame) -> np.ndarray:
    """Return each text's document by number."""
    in_work = (table["work"] != "").to_numpy()
    numbers = np.arange(len(table))
    works = table.loc[in_work, ["author", "generator", "work"]]
    numbers[in_work] = len(table) + works.groupby(list(works), sort=False).ngroup().to_numpy()
    return pd.factorize(numbers)[0]


def _equal_texts(table: pd.DataFrame, documents: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return pairs of documents with an equal text, unless it is like a chapter's heading in their works."""
    firsts = first_copies(table["text"], strip=True)
    rows = np.flatnonzero(np.bincount(firsts)[firsts] > 1)
    copies = pd.DataFrame({"text": firsts[rows], "document": documents[rows], "length": lengths[rows]})
    whole = np.bincount(documents)[documents[rows]] == 1
    rare = copies.groupby("text")["document"].transform("nunique") == 2
    copies = copies[whole | (rare & (copies["length"] >= _LEAST))]
    return copies["document"].to_numpy(), copies.groupby("text")["document"].transform("first").to_numpy()


def _merged(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return for each of `count` documents the first of those that these pairs join it to."""
    graph = coo_array((np.ones(len(first)), (first, second)), shape=(count, count))
    sets = connected_components(graph, directed=False)[1]
    return np.unique(sets, return_index=True)[1][sets]


def _pairs(
    prints: np.ndarray, holders: np.ndarray, authors: np.ndarray, spacing: int
) -> tuple[np.ndarray, ...]:
    """Return the pairs of documents that share enough. `prints` is sorted, and `holders` goes with it."""
    sizes = np.bincount(holders, minlength=len(authors))
    repeats = prints[1:] == prints[:-1]
    if not repeats.any():
        return np.empty(0, int), np.empty(0, int)
    kept = np.append(repeats, False) | np.append(False, repeats)
    prints, holders = prints[kept], holders[kept]
    starts = np.flatnonzero(np.append(True, prints[1:] != prints[:-1]))
    held_by = np.diff(starts, append=len(prints))
    one_author = np.minimum.reduceat(authors[holders], starts) == np.maximum.reduceat(
        authors[holders], starts
    )
    of_two, of_few = np.repeat(held_by == 2, held_by), np.repeat(one_author & (held_by <= _FEW), held_by)
    # What many hold can tie only documents that have little else.
    mostly_shared = np.bincount(holders, minlength=len(sizes)) >= _OF_MANY * sizes
    kept = of_two | of_few | mostly_shared[holders]
    prints, holders, of_two, of_few = prints[kept], holders[kept], of_two[kept], of_few[kept]

    # A holder is paired with the next few only, or a licence would take time by the square of the texts.
    counts = [coo_array((len(authors), len(authors)), dtype=np.int32).tocsr()] * 3
    for step in range(1, _FEW):
        paired = prints[step:] == prints[:-step]
        for kind, wanted in enumerate((paired, paired & of_two[step:], paired & (of_two | of_few)[step:])):
            cells = holders[:-step][wanted], holders[step:][wanted]
            counts[kind] = counts[kind] + coo_array((np.ones(wanted.sum(), np.int32), cells), counts[0].shape)
    first, second = (counts[0] >= _FEWEST_PRINTS).nonzero()
    if not len(first):
        return first, second
    by_any, by_two, by_few = (shared[first, second] for shared in counts)
    shorter, longer = np.sort([sizes[first], sizes[second]], axis=0)
    least = np.maximum(np.minimum(_LEAST / spacing, longer / 2), _FEWEST_PRINTS)
    tied = by_two >= np.maximum(np.minimum(_OF_TWO * shorter, _ENOUGH / spacing), least)
    tied |= by_few >= np.maximum(_OF_FEW * shorter, least)
    tied |= by_any >= _OF_MANY * longer
    return first[tied], second[tied]
