import numpy as np
import pytest
from scipy.stats import ks_2samp

from stylescope.methods.lengths import are_alike, common_lengths, matched_rows


def drawn(*shapes, texts=200, seed=0):
    """Return lengths, groups and hashes for groups with these medians and spreads of log length."""
    random = np.random.default_rng(seed)
    lengths = np.concatenate([random.lognormal(np.log(median), spread, texts) for median, spread in shapes])
    return lengths.round().astype(int), np.arange(len(shapes)).repeat(texts), random.random(len(lengths))


def distance(lengths, groups):
    return ks_2samp(lengths[groups == 0], lengths[groups == 1]).statistic


@pytest.mark.parametrize(("groups", "texts"), [(2, 5), (2, 100), (30, 20), (300, 2)])
def test_groups_that_differ_by_chance_alone_are_seldom_cut(groups, texts):
    trials = [drawn(*[(300, 0.4)] * groups, texts=texts, seed=seed) for seed in range(100)]
    assert sum(not are_alike(lengths, codes) for lengths, codes, _ in trials) <= 12


@pytest.mark.parametrize(
    ("shapes", "texts"),
    [
        ([(1400, 0.05), (150, 0.05)], 2),
        ([(300, 0.3), (220, 0.3)], 50),
        ([(300, 0), (290, 0)], 20),
        ([(200, 0.04), (191, 0.04)], 100),
        ([(200, 0.5), (200, 0.1)], 50),
    ],
)
def test_gaps_and_unequal_spreads_are_found_and_closed(shapes, texts):
    lengths, groups, hashes = drawn(*shapes, texts=texts)
    allowed = common_lengths(lengths, groups, hashes)
    assert not are_alike(lengths, groups)
    assert distance(allowed, groups) <= 0.1
    assert (allowed <= lengths).all()


def test_chunks_that_end_with_longer_sentences_are_not_cut_again():
    lengths, groups, _ = drawn((500, 0.02), (500, 0.045))
    assert are_alike(lengths, groups)


def test_no_more_is_cut_than_the_shorter_text_of_each_rank_demands():
    lengths, groups, hashes = drawn((200, 0.5), (200, 0.1))
    most = 2 * np.minimum(*np.sort(lengths.reshape(2, -1))).sum()
    assert common_lengths(lengths, groups, hashes).sum() == pytest.approx(most, rel=0.01)


def test_one_tiny_text_sets_no_length_for_other_groups():
    lengths, groups, hashes = drawn((300, 0.1), (220, 0.1))
    lengths[-1] = 1
    assert common_lengths(lengths, groups, hashes)[groups == 0].min() > 150


def test_matching_keeps_about_the_overlap_and_nothing_where_there_is_none():
    lengths, groups, hashes = drawn((300, 0.3), (220, 0.3))
    rows = matched_rows(lengths, groups, hashes)
    assert distance(lengths[rows], groups[rows]) < 0.1
    assert len(rows) / 400 == pytest.approx(0.61, abs=0.1)  # what these two normal curves share
    assert not len(matched_rows(*drawn((1400, 0.1), (150, 0.1))))


def test_a_group_that_overlaps_no_other_does_not_cost_them_their_match():
    lengths, groups, hashes = drawn((300, 0.3), (220, 0.3), (5000, 0.1))
    rows = matched_rows(lengths, groups, hashes)
    assert set(groups[rows]) == {0, 1}
    assert distance(lengths[rows], groups[rows]) < 0.1
