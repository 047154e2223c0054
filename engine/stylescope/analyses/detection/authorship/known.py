"""The corpus's human texts as the evidence reads them: sampled, levelled, and dealt into folds by work."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from stylescope.analyses.detection.authorship.volumes import tie_volumes
from stylescope.corpus.chunking import LONG_TEXT
from stylescope.corpus.overlaps import find_repeats
from stylescope.corpus.sampling import hash_ids
from stylescope.methods.folds import folds_by_size
from stylescope.text.lazy import each
from stylescope.text.levelling import level
from stylescope.text.streams import Stream, places_in_runs, token_stream

FOLDS = 4
LEAST_WORDS = 50  # of an author, or of a questioned text
# In characters: what is read of all authors, and the least and the most of each. More adds little.
_BUDGET, _LEAST_READ, _MOST_READ = 9_000_000, 30_000, 1_200_000
_PIECE = 12_000
# A work that is more of an author's text than this leaves too little to learn from when it is held out.
_LARGEST_WORK = 0.9


@dataclass(frozen=True)
class Known:
    """What was read of the `authors`.

    `pieces` has a row for each text of the `stream`, with its `author` by number, its `unit` of tied texts,
    its `work` (a number that no two authors share), its `fold` and its `words`. An author who has `one_work`
    is held out by halves, of which the first has the pieces' `fold` and the second the next one. `units`
    has the new number of each unit that was given, with the volumes of one book tied.
    """

    authors: list[str]
    one_work: np.ndarray
    pieces: pd.DataFrame
    stream: Stream
    units: np.ndarray


def read_known(texts: pd.DataFrame, language: str, seed: int) -> Known:
    """Return the evidence's view of the human ones among texts that have a `unit` and an `overlap`."""
    genuine = texts[texts["generator"] == ""]
    pieces = _sample(genuine, seed)
    pieces = pieces.assign(text=[level(text) for text in pieces["text"]])
    # What an author has twice, as a story and in a collection, counts once.
    for _, reprinted in pieces[pieces["overlap"] >= 0].groupby("author"):
        pieces = pieces.drop(reprinted.index[find_repeats(reprinted["text"])])
    stream = token_stream(pieces["text"], language)
    pieces = pieces.drop(columns="text").assign(words=stream.lengths).reset_index(drop=True)

    units = tie_volumes(genuine, pieces, stream, texts["unit"].max() + 1)
    pieces["unit"] = units[pieces["unit"]]
    # Short texts that name no work may all be from one.
    works = pieces["unit"].where(pieces["named"], -1)
    pieces["work"] = works.groupby([pieces["author"], works]).ngroup()

    totals = pieces.groupby("author")["words"].sum()
    authors = list(totals.index[totals >= LEAST_WORDS])
    pieces["author"] = pd.Index(authors).get_indexer(pieces["author"])
    read = pieces["author"] >= 0
    if not read.all():
        pieces, stream = pieces[read].reset_index(drop=True), stream.take(read.to_numpy())
    one_work, folds = np.zeros(len(authors), bool), np.zeros(len(pieces), int)
    for author, rows in pieces.groupby("author").indices.items():
        own_works, words = pieces["work"].to_numpy()[rows], stream.lengths[rows]
        one_work[author] = np.bincount(own_works - own_works.min(), words).max() > _LARGEST_WORK * words.sum()
        # Authors start at different folds, so that no trial lacks every author's largest work.
        folds[rows] = author if one_work[author] else author + folds_by_size(pd.Series(own_works), FOLDS)
    return Known(authors, one_work, pieces.assign(fold=folds % FOLDS), stream, units)


def _sample(genuine: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Return pieces of the texts, in their order. Where an author has too much, the works take turns."""
    lengths = genuine["text"].str.len().to_numpy(int)
    most = np.clip(_BUDGET // genuine["author"].nunique(), _LEAST_READ, _MOST_READ)
    too_much = pd.Series(lengths).groupby(genuine["author"].to_numpy()).transform("sum").to_numpy() > most
    counts = np.where(too_much, np.maximum(lengths // _PIECE, 1), 1)
    rows, places = np.repeat(np.arange(len(genuine)), counts), places_in_runs(counts)

    pieces = genuine[["author", "unit", "overlap"]].iloc[rows].reset_index(drop=True)
    pieces["named"] = ((genuine["work"] != "").to_numpy() | (lengths > 6 * LONG_TEXT))[rows]
    pieces["row"] = rows
    pieces["start"] = places * lengths[rows] // counts[rows]
    pieces["size"] = (places + 1) * lengths[rows] // counts[rows] - pieces["start"]
    pieces["hash"] = hash_ids(genuine["id"].iloc[rows] + "#" + places.astype(str), seed)

    drawn = pieces.sort_values("hash")
    drawn["before"] = drawn.groupby(["author", "unit"])["size"].cumsum() - drawn["size"]
    drawn = drawn.sort_values(["before", "hash"])
    kept = drawn[drawn.groupby("author")["size"].cumsum() - drawn["size"] < most].sort_index()
    rows, sizes = np.unique(kept["row"], return_counts=True)
    spans = np.split(kept[["start", "size"]].to_numpy(), np.cumsum(sizes)[:-1])
    texts = [
        text[start : start + size]
        for text, own in zip(each(genuine["text"].iloc[rows]), spans, strict=True)
        for start, size in own
    ]
    return kept[["author", "unit", "overlap", "named"]].assign(text=texts)
