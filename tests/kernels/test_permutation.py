"""Tests that stop early, or pair the shuffles of two halves, against Student's t and every permutation."""

from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import pearsonr

from stylescope_kernels.backend import Backend
from stylescope_kernels.halves import paired_p
from stylescope_kernels.permutation import permutation_p

CPU = Backend(threads=1)
# One stratum of 20 is shuffled whole to the end. One of 60 is cut in two, and six of 10 are dealt out.
STRATA = {"whole": np.zeros(20, int), "cut": np.zeros(60, int), "dealt": np.arange(60) // 10}


def p_values(series, features, strata, draws=99_999, backend=CPU, **options):
    units = np.arange(len(strata))
    return permutation_p(series, features, 0, strata, units, draws=draws, seed=0, backend=backend, **options)


@pytest.mark.parametrize("draw", ["standard_normal", "lognormal"])
@pytest.mark.parametrize("kind", STRATA)
def test_with_no_link_p_is_uniform_far_into_the_tail(kind, draw):
    strata = STRATA[kind]
    series, features = getattr(np.random.default_rng(0), draw)(size=(2, 100, len(strata)))
    p = p_values(series, features, strata, 19_999)
    for level in (0.5, 0.1, 0.05, 0.01, 0.002):
        assert np.mean(p <= level) == pytest.approx(level, abs=4 * np.sqrt(level / p.size))


@pytest.mark.parametrize("bundled", [False, True])
def test_planted_links_get_the_p_of_students_t(bundled):
    rng = np.random.default_rng(1)
    series = rng.normal(size=(1, 400))
    features = np.linspace(0, 0.4, 60)[:, None] * series + rng.normal(size=(60, 400))
    expected = np.maximum(pearsonr(series, features, axis=1).pvalue, 1e-5)
    (found,) = p_values(series, features, np.zeros(400, int), bundled=bundled)
    assert abs(np.median(np.log(found / expected)[expected > 1e-5])) < 0.25
    assert np.mean(found < 1e-3) == pytest.approx(np.mean(expected < 1e-3), abs=0.06)
    assert found[-5:].tolist() == [1e-5] * 5


def test_a_small_p_is_measured_as_closely_as_all_the_shuffles_would():
    series, features = np.arange(8.0)[None], np.array([[0, 1, 3, 2, 5, 4, 6, 7.0]])
    sums = np.abs(np.array(list(permutations(features[0]))) @ (series[0] - 3.5))
    exact = np.mean(sums >= features[0] @ (series[0] - 3.5))
    assert exact < 0.002
    assert p_values(series, features, np.zeros(8, int)).item() == pytest.approx(exact, rel=0.3)


def test_a_link_in_one_of_two_works_reaches_the_least_p():
    series, features = np.random.default_rng(2).normal(size=(2, 1, 32))
    series[0, :16] = features[0, :16] = 100 * (np.arange(16) - 7.5)
    assert p_values(series, features, np.arange(32) // 16).item() == 1e-5


@pytest.mark.parametrize("kind", ["whole", "dealt"])
def test_p_depends_on_neither_the_back_end_nor_the_other_tests(backend, kind):
    strata = STRATA[kind]
    series, noise = np.random.default_rng(3).normal(size=(2, 3, len(strata)))
    features = noise + np.array([[0], [0.4], [3]]) * series
    together = p_values(series, features, strata, 4999, backend)
    alone = [p_values(row[None], features, strata, 4999)[0] for row in series]
    assert together.min() < 0.001
    assert_array_equal(together, alone)


def test_pairs_are_counted_as_if_each_were_formed():
    first, second = np.random.default_rng(4).integers(-9, 9, (2, 20, 30)).astype(float)
    bars = np.arange(20.0) - 1
    reaching = np.abs(first[:, :, None] + second[:, None]) >= bars[:, None, None]
    assert_allclose(paired_p(first, second, bars), reaching.mean(axis=(1, 2)))
