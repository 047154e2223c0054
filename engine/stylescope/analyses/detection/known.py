"""From the corpus to a table of passages: which are held out together, and which are sampled first."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from stylescope.corpus.chunking import LONG_TEXT
from stylescope.runtime.cache import digest
from stylescope.runtime.log import Log
from stylescope.text.levelling import level
from stylescope.text.passages import cut, word_count
from stylescope.text.words import split_tokens

FOLDS = 5
NO_FOLD = -1
# A work that is more of an author's text than this leaves too little to learn from when it is held out.
_LARGEST_WORK = 0.9
_SHINGLE = 12  # words: a run this long is seldom shared by chance
_COLUMNS = ["author", "generator", "work", "place", "text"]


def known_passages(table: pd.DataFrame, words: int, seed: int, log: Log) -> pd.DataFrame:
    """The corpus's passages, each with its `fold`, its `pair` of neighbours and its `turn` to be sampled.

    `by_work` says whether the folds are whole works. The first n turns of a group spread evenly over its
    works, and a work's order does not depend on the others, so a corpus that grows still finds most of
    its sample in the cache.
    """
    groups = []
    with log.stage("Levelling the typography", len(table)) as advance:
        for (author, generator), texts in table.groupby(["author", "generator"]):
            rows = [
                (author, generator, work, place, text)
                for work, passages in _works(texts, words).items()
                for place, text in enumerate(passages)
            ]
            if rows:
                groups.append(_arranged(pd.DataFrame(rows, columns=_COLUMNS), seed))
            advance(len(texts))
    if not groups:
        return pd.DataFrame(columns=[*_COLUMNS, "fold", "by_work", "pair", "turn"])
    known = pd.concat(groups, ignore_index=True)
    return known.assign(pair=known.groupby(["author", "generator", "work", "pair"]).ngroup())


def _works(texts: pd.DataFrame, words: int) -> dict[str, list[str]]:
    """Texts too short for a passage are joined to the others of their work, or else of no work."""
    passages: dict[str, list[str]] = {}
    scraps: dict[str, list[str]] = {}
    for name, work, text in zip(texts["id"], texts["work"], map(level, texts["text"]), strict=True):
        length = word_count(text)
        work = work or (name if length > LONG_TEXT else "")
        if length < words:
            scraps.setdefault(work, []).append(text)
        else:
            passages.setdefault(work, []).extend(passage for _, passage in cut(text, words))
    for work in [work for work in scraps if work and word_count(" ".join(scraps[work])) < words]:
        if work not in passages:
            scraps.setdefault("", []).extend(scraps.pop(work))
    for work, pieces in scraps.items():
        passages.setdefault(work, []).extend(passage for _, passage in cut(" ".join(pieces), words))
    return passages


def _arranged(group: pd.DataFrame, seed: int) -> pd.DataFrame:
    # A book that stands twice in the corpus would vouch for itself.
    group = group.drop_duplicates("text").reset_index(drop=True)
    sizes = group["work"].value_counts().sort_index().sort_values(ascending=False, kind="stable")
    group["by_work"] = by_work = sizes.iloc[0] <= _LARGEST_WORK * len(group)
    if by_work:
        loads, folds = np.zeros(FOLDS), {}
        for work, size in sizes.items():
            folds[work] = lightest = int(loads.argmin())
            loads[lightest] += size
        group["fold"] = group["work"].map(folds)
    else:
        group["fold"] = np.arange(len(group)) * FOLDS // len(group)
    group["pair"] = group["place"] // 2
    lots = group.groupby(["work", "pair"])["text"].transform("first").map(lambda text: digest(seed, text))
    rounds = lots.groupby(group["work"]).rank(method="dense")
    group["turn"] = np.argsort(np.lexsort([group["place"], lots.rank(), rounds]))
    return group


def _shingles(text: str, step: int) -> Iterator[int]:
    words = split_tokens(text.lower(), "")[0]
    return (hash(tuple(words[at : at + _SHINGLE])) for at in range(0, len(words) - _SHINGLE + 1, step))


def find_copies(known: pd.DataFrame, asked: list[str]) -> np.ndarray:
    """For each questioned passage, the row of `known` that shares most of its wording, or -1.

    Any shared run of twice `_SHINGLE` words is found.
    """
    wanted: dict[int, list[int]] = {}
    for number, text in enumerate(asked):
        for shingle in _shingles(text, 1):
            wanted.setdefault(shingle, []).append(number)
    shared: dict[int, Counter[int]] = {}
    for row, text in enumerate(known["text"]):
        for shingle in _shingles(text, _SHINGLE):
            for number in wanted.get(shingle, ()):
                shared.setdefault(number, Counter())[row] += 1
    copies = np.full(len(asked), -1)
    copies[list(shared)] = [rows.most_common(1)[0][0] for rows in shared.values()]
    return copies
