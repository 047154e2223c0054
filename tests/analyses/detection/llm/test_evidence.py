"""The passages, and each measure of their words against a plain formula."""

import math
from collections import Counter
from itertools import pairwise

import numpy as np
from numpy.testing import assert_allclose

from stylescope.analyses.detection.llm.evidence import count_passages
from stylescope.analyses.detection.llm.known import known_passages
from stylescope.methods.bigrams import bigram_surprisal
from stylescope.methods.delta import delta_from_mean
from stylescope.methods.folds import score_out_of_fold
from stylescope.runtime.log import Log
from support.voices import library, write


def test_a_work_stays_in_one_fold_and_the_sample_spreads_over_works():
    known = known_passages(library(["Ann"], works=7, words=1500).assign(generator=""), 100, 0, Log())
    assert (known.groupby("work")["fold"].nunique() == 1).all() and known["fold"].nunique() == 5
    assert set(known.loc[known["turn"] < 28, "work"].value_counts()) <= {3, 4, 5}


def test_phrasing_and_delta_match_their_formulas():
    texts = [write("Ann", 40, seed).lower().translate(str.maketrans("", "", ".!?")) for seed in range(9)]
    texts[-1] += " unheard of"
    (words, bigrams), own = count_passages(texts, "en"), np.arange(9) < 8
    singles = Counter(word for text in texts[:8] for word in text.split())
    pairs = Counter(pair for text in texts[:8] for pair in pairwise(["", *text.split()]))
    surprisals = []
    for before, word in pairwise(["", *texts[-1].split()]):
        chance = (singles[word] + 0.1) / (singles.total() + 5000)
        if after := [n for pair, n in pairs.items() if pair[0] == before]:
            chance = (max(pairs[before, word] - 0.75, 0) + 0.75 * len(after) * chance) / sum(after)
        surprisals.append(-math.log(chance))
    assert_allclose(bigram_surprisal(bigrams, own, ~own), np.mean(surprisals))

    counts = np.array([[text.split().count(word) for word in singles] for text in texts])
    z = (counts[-1] - counts[:8].mean(axis=0)) / counts[:8].std(axis=0)
    assert_allclose(delta_from_mean(words, own, ~own), np.abs(z).mean())


def test_a_name_is_no_evidence():
    texts = ["She met Emma and left.", "She met Emma and ran.", "She met Pip and ran."]
    own = np.array([True, False, False])
    first, second = bigram_surprisal(count_passages(texts, "en")[1], own, ~own)
    assert first == second


def test_a_passage_is_scored_without_its_fold_and_a_new_one_by_every_model():
    values, folds = np.array([1.0, 10, 100, 0]), np.array([0, 1, 2, -1])

    def total_seen(seen, scored):
        return np.full(scored.sum(), values[seen].sum())

    scores = score_out_of_fold(total_seen, folds, np.array([True, False, True, True]), range(3))
    assert_allclose(scores, [110, 11, (110 + 101 + 11) / 3])
