"""From the corpus to a table of passages: which are held out together, and which are sampled first."""

from collections import defaultdict

import numpy as np
import pandas as pd

from stylescope.corpus.chunking import LONG_TEXT
from stylescope.corpus.overlaps import find_repeats
from stylescope.corpus.sampling import passage_turns
from stylescope.methods.folds import folds_by_size
from stylescope.runtime.errors import listing
from stylescope.runtime.log import Log
from stylescope.text.levelling import level
from stylescope.text.passages import cut, word_count

FOLDS = 5
LEAST_PASSAGES = 10  # for an author to have a range at all, and for imitations to be learnt from
# A work that is more of an author's text than this leaves too little to learn from when it is held out.
_LARGEST_WORK = 0.9
_COLUMNS = ["author", "generator", "work", "place", "text"]


def known_passages(table: pd.DataFrame, words: int, seed: int, log: Log) -> pd.DataFrame:
    """Return the corpus's passages, each with its `place` in its work, its `fold` and its `turn` to be drawn.

    `by_work` says whether the folds are whole works. Two neighbours share the number of a `pair`. If `table`
    has each text's `unit` and `overlap`, tied works share a fold, and a reprinted passage counts once.
    """
    groups = []
    with log.stage("Levelling the typography", len(table)) as advance:
        for (author, generator), texts in table.groupby(["author", "generator"]):
            rows = [
                (author, generator, work, place, text)
                for work, passages in _passages_by_work(texts, words).items()
                for place, text in enumerate(passages)
            ]
            if rows:
                group = pd.DataFrame(rows, columns=_COLUMNS)
                if "overlap" in texts and (texts["overlap"] >= 0).any():
                    group = group[~find_repeats(group["text"])]
                groups.append(_with_folds_and_turns(group, _tied_works(texts), seed))
            advance(len(texts))
    if not groups:
        return pd.DataFrame(columns=[*_COLUMNS, "fold", "by_work", "pair", "turn"])
    known = pd.concat(groups, ignore_index=True)
    return known.assign(pair=known.groupby(["author", "generator", "work", "pair"]).ngroup())


def _passages_by_work(texts: pd.DataFrame, words: int) -> dict[str, list[str]]:
    """Return each work's passages. Short texts are joined to the others of their work, or else of no work."""
    passages: defaultdict[str, list[str]] = defaultdict(list)
    short: defaultdict[str, list[str]] = defaultdict(list)
    for name, work, text in zip(texts["id"], texts["work"], map(level, texts["text"]), strict=True):
        length = word_count(text)
        if not work and length > LONG_TEXT:
            work = name
        if length < words:
            short[work].append(text)
        else:
            passages[work].extend(passage for _, passage in cut(text, words))
    for work in list(short):
        if work and work not in passages and word_count(" ".join(short[work])) < words:
            short[""].extend(short.pop(work))
    for work, pieces in short.items():
        passages[work].extend(passage for _, passage in cut(" ".join(pieces), words))
    return passages


def _tied_works(texts: pd.DataFrame) -> dict[str, str]:
    """Return for each work, or text of no work, the name of the first that it is tied to."""
    if "unit" not in texts:
        return {}
    names = texts["work"].where(texts["work"] != "", texts["id"])
    return dict(zip(names, names.groupby(texts["unit"]).transform("first"), strict=True))


def _with_folds_and_turns(group: pd.DataFrame, tied: dict[str, str], seed: int) -> pd.DataFrame:
    # A book that stands twice in the corpus would vouch for itself.
    group = group.drop_duplicates("text", ignore_index=True)
    works = group["work"].map(lambda work: tied.get(work, work))
    by_work = works.value_counts().max() <= _LARGEST_WORK * len(group)
    folds = folds_by_size(works, FOLDS) if by_work else np.arange(len(group)) * FOLDS // len(group)
    group = group.assign(by_work=by_work, fold=folds, pair=group["place"] // 2)
    return group.assign(turn=passage_turns(group, seed))


def usable_passages(known: pd.DataFrame, least_words: int, log: Log) -> pd.DataFrame:
    """Return the passages of the authors who have enough, and the imitations if those are enough to learn."""
    genuine, imitations = known["generator"] == "", known[known["generator"] != ""]
    kept = genuine & (genuine.groupby(known["author"]).transform("sum") >= LEAST_PASSAGES)
    if not kept.any() or imitations.empty:
        return known[kept]
    # The classifier is fitted once for each fold, and must find imitations outside it.
    if len(imitations) < LEAST_PASSAGES or imitations["fold"].nunique() < 2:
        log.warn(f"The corpus's imitations are too few to learn from. That takes over {least_words:,} words.")
        return known[kept]
    generators = listing(sorted(imitations["generator"].unique()))
    log.note(f"Learning from the corpus's texts by {generators}. To do without, set learn=false.")
    return known[kept | ~genuine]
