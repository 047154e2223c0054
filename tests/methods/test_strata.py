"""Tests and intervals for chunks of books, on numbers whose truth is known."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter
from scipy.stats import pearsonr, t

from stylescope.methods.inference import Compared, Resampling, estimate, share_least
from stylescope.methods.noise import noise_levels
from stylescope.methods.strata import find_ties
from stylescope_kernels.backend import Backend


class Books:
    """Two groups with works of these sizes. Each work has an offset as large as the noise of its chunks."""

    def __init__(self, first, second):
        self.works = np.repeat(np.arange(len(first) + len(second)), [*first, *second])
        self.rows, self.split = np.arange(len(self.works)), sum(first)
        self.groups = (self.rows >= self.split).astype(int)
        self.ties = find_ties(self.groups, self.works, self.rows, self.works)
        self.rng = np.random.default_rng(1)

    def values(self, count):
        offsets, noise = self.rng.normal(size=(2, count, len(self.rows)))
        return offsets[:, self.works] + noise

    def estimate(self, series, features, *, alone=False, bundled=False, backend=None):
        rows, split = (self.rows[self.split :], 0) if alone else (self.rows, self.split)
        compared = Compared(rows, split, self.ties, np.full(len(self.rows), np.nan))
        return estimate(series, features, compared, Resampling(399, 200, 0, bundled), backend or Backend())


@pytest.mark.parametrize("alone", [False, True])
@pytest.mark.parametrize(
    ("first", "second", "bundled"),
    [
        *(([chunks] * works, [chunks] * works, False) for works in (2, 3, 4, 6, 20) for chunks in (5, 30)),
        ([1] * 12, [1] * 12, False),
        ([60, 5, 5], [1] * 30 + [9, 4], False),
        ([100] * 3, [100] * 3, True),
        ([20] * 20, [2] * 200 + [3] * 100, True),
    ],
)
def test_offsets_of_books_pass_for_no_link(first, second, bundled, alone):
    books = Books(first, second)
    found = books.estimate(books.values(40), books.values(40), alone=alone, bundled=bundled).columns
    assert 0.03 <= np.mean(found["p"] < 0.05) <= 0.07
    assert np.mean((found["ci_low"] < 0) & (found["ci_high"] > 0)) >= 0.92


@pytest.mark.parametrize("bundled", [False, True])
def test_neighbouring_chunks_that_are_alike_pass_for_no_link(bundled):
    books = Books([100] * 2, [70] * 3)
    series, features = (lfilter([1], [1, -0.5], books.values(40)) for _ in range(2))
    assert 0.03 <= np.mean(books.estimate(series, features, bundled=bundled).columns["p"] < 0.05) <= 0.07


def test_ignoring_the_works_would_break_the_level():
    books = Books([30] * 4, [30] * 4)
    books.ties = find_ties(books.groups, np.full(240, -1), books.rows, books.rows)
    assert np.mean(books.estimate(books.values(20), books.values(20)).columns["p"] < 0.05) > 0.3


@pytest.mark.parametrize(("works", "chunks", "bundled"), [(2, 60, False), (6, 20, False), (200, 2, True)])
@pytest.mark.parametrize("alone", [False, True])
def test_a_planted_link_is_found_and_covered(works, chunks, bundled, alone):
    books = Books([chunks] * works, [chunks] * works)
    series = books.values(50)
    found = books.estimate(series, 0.4 * series + 0.84**0.5 * books.values(50), alone=alone, bundled=bundled)
    p, low, high = (found.columns[name].diagonal() for name in ("p", "ci_low", "ci_high"))
    assert np.mean(p < 0.05) > 0.9
    assert np.mean((low < 0.4) & (high > 0.4)) >= 0.9


def test_a_groups_own_statistics_match_plain_formulas():
    books = Books([5], [8] * 5)
    series, features = books.values(1), books.values(1)
    found = books.estimate(series, features, alone=True).columns
    d, f = (values[0, 5:].reshape(5, 8) for values in (series, features))
    assert_allclose(found["r_own"], pearsonr(d.ravel(), f.ravel()).statistic)
    d, f = d - d.mean(axis=1, keepdims=True), f - f.mean(axis=1, keepdims=True)
    z = np.arctanh(pearsonr(d.ravel(), f.ravel()).statistic)
    without = [pearsonr(np.delete(d, work, 0).ravel(), np.delete(f, work, 0).ravel())[0] for work in range(5)]
    margin = t.ppf(0.975, 4) * np.linalg.norm(np.arctanh(without) - z)
    assert_allclose(
        [found[name].item() for name in ("ci_low", "r", "ci_high")], np.tanh([z - margin, z, z + margin])
    )


def test_rewrites_take_after_the_works_of_their_sources():
    """Two LLMs rewrite each chunk of four books. The rewrites keep the offsets, but have no `work`."""
    books, chunks = Books([20] * 2, [20] * 2), np.tile(np.arange(80), 3)
    works = np.where(np.arange(240) < 80, books.works[chunks], -1)
    ties = find_ties(np.arange(240) // 80, works, chunks, books.works[chunks])
    series, features = (
        books.values(40)[:, chunks] + 0.3 * books.rng.normal(size=(40, 240)) for _ in range(2)
    )
    for rows, split in ((np.arange(240), 80), (np.arange(80, 240), 0)):
        compared = Compared(rows, split, ties, np.full(240, np.nan))
        found = estimate(series, features, compared, Resampling(399, 100), Backend()).columns
        assert 0.03 <= np.mean(found["p"] < 0.05) <= 0.07
        assert np.mean((found["ci_low"] < 0) & (found["ci_high"] > 0)) >= 0.92


def test_a_feature_of_whole_works_is_not_tested():
    books = Books([10] * 3, [10] * 3)
    found = books.estimate(books.values(1), 1800.1 + books.works[None] / 7).columns
    assert np.isfinite(found["r"]).all()
    assert np.isnan(found["p"]).all()
    assert "only between works" in found["note"].item()


@pytest.mark.parametrize(("works", "chunks"), [(2, 30), (4, 10), (40, 1)])
def test_of_two_deaf_models_one_seldom_clears_noise_or_leads_firmly(works, chunks):
    books, cleared, firm = Books([chunks] * works, [chunks] * works), [], []
    for _ in range(8):
        found = books.estimate(books.values(100), books.values(4))
        strengths, draws = np.abs(found.columns["r"]).sum(axis=1), np.abs(found.draws).sum(axis=2).T
        for rivals in np.arange(100).reshape(50, 2):
            cleared.append((strengths[rivals] > noise_levels(found.noise[:, rivals], 0.05)).any())
            firm.append(share_least(-draws[rivals]).max() >= 0.95)
    assert 0.01 < np.mean(cleared) < 0.09
    assert np.mean(firm) < 0.1
