"""Measures the allowances that `detect` makes for works and authors that a corpus lacks.

    python benchmarks/check_allowances.py DATA

It reads the known texts of each corpus, and none of PAN's answers. The constants that it checks are in
engine/stylescope/analyses/detection/authorship/calibration.py.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from stylescope import load_corpus
from stylescope.analyses.detection.authorship import calibration
from stylescope.analyses.detection.authorship.known import read_known
from stylescope.analyses.detection.authorship.markers import Markers
from stylescope.analyses.detection.authorship.scoring import Scale, whole_texts
from stylescope.analyses.detection.authorship.trials import GENUINE, STRANGER
from stylescope.corpus.ties import work_units
from stylescope.text.levelling import level
from stylescope.text.streams import token_stream

CORPORA = {
    "british-fiction": "en",
    "pydelta-expected/corpus3": "de",
    "federalist/known": "en",
    "pan14-verification/du_essays": "nl",
    "pan14-verification/gr_articles": "el",
}
SIZE = 200


def scale_of(table: pd.DataFrame, language: str) -> Scale:
    known = read_known(table.assign(unit=work_units(table), overlap=-1), language, 0)
    return Scale(known, Markers(known.stream), SIZE, 0)


def spreads(table: pd.DataFrame, language: str) -> dict[str, float]:
    """How held-out works and strangers vary, as shares of the mean similarity of genuine passages."""
    scale = scale_of(table, language)
    cases = scale.trials.cases(scale.trials.longest_run)
    means = cases.groupby(["kind", "author", "claimed", "trial"])["score"].mean()
    genuine, authors = means[GENUINE], len(scale.blocks.known.authors)
    within = genuine - genuine.groupby("author").transform("mean")
    works = np.sqrt((within**2).sum() / (len(within) - table["author"].nunique()))
    strangers = np.sqrt((means[STRANGER] ** 2).mean() * authors)
    return {"work spread": works / genuine.mean(), "stranger spread × √authors": strangers / genuine.mean()}


def other_works(table: pd.DataFrame, language: str) -> dict[str, float]:
    """What other works score, as shares of what halves do, when each author is known by one work."""
    first = table.groupby("author").cumcount() == 0
    scale = scale_of(table[first].reset_index(drop=True), language)
    run, authors = scale.trials.longest_run, pd.Index(scale.blocks.known.authors)
    halves = scale.trials.cases(run).query("kind == @GENUINE")["score"].mean()
    others = table[~first & table["author"].isin(authors)]
    blocks = scale.cut(token_stream((level(text[:200_000]) for text in others["text"]), language))
    own, long_enough = authors.get_indexer(others["author"]), np.flatnonzero(blocks.counts >= run)
    batches = whole_texts(scale.blocks.whole, blocks, long_enough, run)
    shares = np.concatenate([scores[np.arange(len(texts)), own[texts]] for texts, scores in batches]) / halves
    return {"other work": shares.mean(), "its spread": shares.std()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    data, rows = parser.parse_args().data, {}
    for name, language in CORPORA.items():
        table = load_corpus(data / name).table
        several = table[table.groupby("author")["id"].transform("size") > 1].reset_index(drop=True)
        rows[name] = spreads(several, language) | other_works(table, language)
    found = pd.DataFrame(rows).T
    found.loc["in use"] = calibration.WORK_SPREAD, 1, calibration.OTHER_WORK, calibration.OTHER_WORK_SPREAD
    print(found.to_string(float_format="{:.2f}".format))


if __name__ == "__main__":
    main()
