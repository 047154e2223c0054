"""The passages, and each measure of them against a plain formula."""

import math
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from scipy.stats import norm

from stylescope.analyses.detection.llm.evidence import count_passages
from stylescope.analyses.detection.llm.known import sample_passages
from stylescope.analyses.detection.llm.tallies import habits_of, tally
from stylescope.analyses.detection.settings import DetectConfig
from stylescope.methods.bigrams import bigram_surprisal
from stylescope.methods.calibration import p_values, threshold
from stylescope.methods.delta import delta_from_mean
from stylescope.methods.folds import score_out_of_fold
from stylescope.methods.impostors import impostor_margins
from support.voices import library, write


def test_the_sample_spreads_over_works_and_a_work_stays_in_one_fold():
    books = library(["Ann"], works=7, words=4000).assign(unit=range(7), overlap=-1)
    sample = sample_passages(books, 70, DetectConfig())
    assert (sample.groupby("work")["fold"].nunique() == 1).all() and sample["fold"].nunique() == 5
    assert len(sample) == 70 and sample["work"].value_counts().between(8, 12).all()
    assert all(len(text.split()) == 100 for text in sample["text"])


def test_the_features_are_what_a_reader_would_count():
    text = "A vibrant, vibrant tapestry hung there, shimmering softly. It was not merely an old rug; it sang!"
    expected = {
        "favourites": (3 * 3 + 2) / 17,  # three hallmarks, however often, and `softly` and `merely`
        "turns": 1 / 17,
        "participles": 1 / 17,
        "articles": 2 / 17,
        "commas": 2 / 17,
        "other_marks": 2 / 17,
        "word_length": sum(map(str.isalpha, text)) / 17,
        "sentence_variation": math.sqrt((2 * (0.5 / 8.5) ** 2 + 0.6**2) / 2),
    }
    tallies = tally([text], habits_of("en"))
    assert tallies.features().iloc[0].to_dict() == pytest.approx(expected)
    assert tallies.favourite_words(3) == ["vibrant shimmering tapestry"]


@pytest.mark.parametrize("rate", [0.0001, 0.01, 0.05, 0.5])
@pytest.mark.parametrize("count", [0, 1, 19, 99, 300])
def test_p_is_within_the_rate_exactly_above_the_threshold(rate, count):
    held_out = np.random.default_rng(count).normal(0, 2, count).round(1)
    scores = np.concatenate([held_out, np.linspace(-8, 8, 500)])
    limit = threshold(held_out, rate)
    assert ((p_values(scores, held_out) <= rate) == (scores > limit))[scores != norm.isf(rate)].all()
    assert limit >= norm.isf(rate) - 1e-9 and np.count_nonzero(held_out > limit) <= rate * (count + 1)


def test_the_impostors_margin_matches_its_formula():
    texts, profiles = np.random.default_rng(1).normal(size=(2, 3, 20))
    centre, margins = profiles.mean(axis=0), []
    for kept in (np.random.default_rng(0).random((20, 100)) < 0.5).T:
        cosines = 1 - cdist((texts - centre)[:, kept], (profiles - centre)[:, kept], "cosine")
        margins.append(cosines[:, 0] - cosines[:, 1:].max(axis=1))
    assert_allclose(impostor_margins(texts, profiles[0], profiles[1:], 0), np.mean(margins, axis=0))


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
