from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from stylescope_kernels import resampling
from stylescope_kernels.backend import Backend
from stylescope_kernels.correlation import bootstrap_correlations, pair_correlations
from stylescope_kernels.permutation import permutation_p


def over_explicit_pairs(d, f, split):
    return np.corrcoef(*(np.subtract.outer(x[:split], x[split:]).ravel() for x in (d, f)))[0, 1]


@pytest.mark.parametrize(("split", "n"), [(1, 4), (31, 64), (96, 384)])
def test_r_matches_the_explicit_pairs(split, n):
    rng = np.random.default_rng(n)
    series, features = 1e3 + rng.normal(size=(3, n)), rng.lognormal(size=(5, n)) * 1e-9
    expected = [[over_explicit_pairs(d, f, split) for f in features] for d in series]
    assert_allclose(pair_correlations(series, features, split), expected, atol=1e-10)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(2, 20), st.integers(2, 20), st.floats(-1e3, 1e3), st.floats(1e-3, 1e3))
def test_r_ignores_a_sides_offset_and_a_features_unit(first, second, offset, unit):
    series, features = np.random.default_rng(first).normal(size=(2, 2, first + second))
    moved = unit * (features + offset * (np.arange(first + second) < first))
    assert_allclose(*(pair_correlations(series, f, first) for f in (features, moved)), atol=1e-8)


def test_a_feature_that_is_constant_on_each_side_has_no_r_and_no_p(backend):
    series = np.random.default_rng(0).normal(size=(1, 12))
    features = np.array([[0.1] * 12, [0.1] * 5 + [7.0] * 7, [0.1 + 0.2, 0.3] * 6, series[0]])
    groups, units = np.arange(12) >= 5, np.arange(12)
    for result in (
        pair_correlations(series, features, 5),
        permutation_p(series, features, 5, groups, units, draws=99, seed=0, backend=backend),
        bootstrap_correlations(series, features, 5, units, draws=1, seed=0, backend=backend),
    ):
        assert_array_equal(np.isnan(result).ravel(), [True, True, True, False])


def test_p_matches_every_permutation_of_tied_texts(backend):
    series, features = np.random.default_rng(4).normal(size=(2, 1, 10))
    every = [
        over_explicit_pairs(series[0], features[0].reshape(2, 5)[:, order].ravel(), 5)
        for order in permutations(range(5))
    ]
    exact = np.mean(np.abs(every) >= abs(every[0]) - 1e-12)
    groups, units = np.divmod(np.arange(10), 5)
    found = permutation_p(series, features, 5, groups, units, draws=19_999, seed=0, backend=backend)
    assert 0.05 < exact < 0.95
    assert found.item() == pytest.approx(exact, abs=0.04)  # from 999 shuffles


def test_the_bootstrap_matches_repeating_the_texts(backend):
    series, features = np.random.default_rng(5).normal(size=(2, 1, 30))
    units = np.r_[np.arange(10), np.arange(10), 10 + np.arange(10)]
    (counts,) = resampling.bootstrap_counts(np.arange(30) < 10, units, 20, 3, 0)
    assert_array_equal(counts[:, :10], counts[:, 10:20])
    assert set(counts.sum(axis=1)) == {30}
    expected = [
        over_explicit_pairs(*(np.repeat(x[0], row.astype(int)) for x in (series, features)), 10)
        for row in counts
    ]
    found = bootstrap_correlations(series, features, 10, units, draws=20, seed=3, backend=backend)
    assert_allclose(found.ravel(), expected, atol=1e-10)


def test_shuffles_keep_texts_in_their_group_and_units_whole():
    groups, units = np.array([0, 0, 0, 0, 1, 1, 1, 2, 2, 1, 1]), np.array([0, 1, 2, 3, 0, 1, 2, 0, 1, 8, 9])
    (orders,) = resampling.permutations(resampling.exchangeable(groups, units), 200, 0)
    assert len(np.unique(orders, axis=0)) == 4
    for order in orders:
        assert_array_equal(groups[order], groups)
        assert_array_equal(np.equal.outer(units[order], units[order]), np.equal.outer(units, units))


def test_results_do_not_depend_on_the_batch_or_the_threads(backend, monkeypatch):
    series, features = np.random.default_rng(6).normal(size=(2, 5, 41))
    groups, units = np.arange(41) >= 20, np.r_[np.arange(20), np.arange(10, 31)]

    def both(rows, threads):
        options = {"draws": 150, "seed": 1, "backend": replace(backend, threads=threads)}
        p = permutation_p(series[rows], features, 20, groups, units, **options)
        return np.vstack([p[None], bootstrap_correlations(series[rows], features, 20, units, **options)])

    together = both(slice(None), 3)
    assert both(slice(None), 1).tobytes() == together.tobytes()
    monkeypatch.setattr(resampling, "_BATCH_ENTRIES", 41 * 7)
    assert_allclose(both([3], 1), together[:, [3]], rtol=0, atol=1e-14)


def test_a_small_device_gives_the_same_results_in_tiles(emulated):
    series, features = np.random.default_rng(7).normal(size=(2, 9, 40))
    groups, units = np.arange(40) >= 20, np.arange(40)

    def both(backend):
        options = {"draws": 50, "seed": 1, "backend": backend}
        p = permutation_p(series, features, 20, groups, units, **options)
        return np.vstack([p[None], bootstrap_correlations(series, features, 20, units, **options)])

    assert_array_equal(both(emulated(memory_bytes=13_000)), both(emulated()))


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 9)), min_size=1, max_size=30))
def test_tables_gather_the_units_of_one_make_up_in_order(texts):
    groups, units = np.transpose(texts)
    expected = {}
    for unit in np.unique(units):
        members = sorted(np.flatnonzero(units == unit), key=groups.__getitem__)
        expected.setdefault(tuple(groups[members]), []).append(members)
    assert [table.tolist() for table in resampling.exchangeable(groups, units)] == list(expected.values())


def test_kept_shuffles_are_those_that_would_be_drawn_afresh(monkeypatch):
    tables = resampling.exchangeable(np.arange(30) >= 12, np.arange(30))
    monkeypatch.setattr(resampling, "_BATCH_ENTRIES", 30 * 7)
    kept = np.vstack([*resampling.permutations(tables, 20, 5)])
    monkeypatch.setattr(resampling, "_KEPT_ENTRIES", 0)
    assert_array_equal(np.vstack([*resampling.permutations(tables, 20, 5)]), kept)
    assert_array_equal(kept[0, :12], np.random.default_rng([5, 0, 0]).permutation(12))


@pytest.mark.parametrize("bundled", [False, True])
def test_one_side_is_shuffled_within_its_many_strata_alike_on_every_back_end(backend, bundled):
    series, features = np.random.default_rng(0).normal(size=(2, 2, 600))
    strata, units = np.arange(600) // 3, np.arange(600)
    series[0], features[0] = strata, strata + features[0]  # No shuffle within strata changes their r.
    options = {"draws": 39, "seed": 0, "bundled": bundled}
    found = permutation_p(series, features, 0, strata, units, backend=backend, **options)
    assert found[0, 0] == 1
    assert_allclose(found, permutation_p(series, features, 0, strata, units, backend=Backend(), **options))
    assert_allclose(pair_correlations(series, features, 0), np.corrcoef(series, features)[:2, 2:])
