import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from stylescope_kernels import bundles
from stylescope_kernels.assignment import nearest_centres
from stylescope_kernels.backend import Backend
from stylescope_kernels.correlation import bootstrap_correlations
from stylescope_kernels.permutation import permutation_p

CPU = Backend()
N = 1201  # a prime, so that some units are always left over
GROUPS, TIED = np.divmod(np.arange(3 * N), N)


def tied_noise(rng, rows, draw="standard_normal"):
    """A text and its two rewrites share 80% of their variance."""
    shared, own = getattr(rng, draw)(size=(2, rows, 3 * N))
    return 0.8**0.5 * shared[:, TIED] + 0.2**0.5 * own


def bundled_p(series, features, units=TIED, draws=399, backend=CPU):
    options = {"draws": draws, "seed": 0, "bundled": True, "backend": backend}
    return permutation_p(series, features, N, GROUPS, units, **options)


@pytest.mark.parametrize("draw", ["standard_normal", "lognormal"])
def test_with_no_effect_p_is_uniform(draw):
    rng = np.random.default_rng(0)
    p = bundled_p(tied_noise(rng, 50, draw), tied_noise(rng, 50, draw))
    assert 0.038 < np.mean(p <= 0.05) < 0.062
    assert 0.47 < np.mean(p <= 0.5) < 0.53


def test_ignoring_the_ties_would_break_the_level():
    rng = np.random.default_rng(0)
    assert np.mean(bundled_p(tied_noise(rng, 30), tied_noise(rng, 30), np.arange(3 * N)) <= 0.05) > 0.12


def test_p_agrees_with_shuffling_single_units():
    rng = np.random.default_rng(1)
    series = tied_noise(rng, 4)
    features = 0.06 * series + tied_noise(rng, 4)
    single = permutation_p(series, features, N, GROUPS, TIED, draws=3999, seed=0, backend=Backend())
    assert single.min() < 0.02
    assert_allclose(bundled_p(series, features, draws=9999), single, rtol=0.1, atol=0.02)


@pytest.mark.parametrize(("units", "draws"), [(TIED, 9999), (np.arange(3 * N), 399)])
def test_p_is_the_same_on_every_back_end(backend, units, draws):
    series, features = np.split(tied_noise(np.random.default_rng(2), 7), [3])
    assert_array_equal(
        bundled_p(series, features, units, draws, backend), bundled_p(series, features, units, draws)
    )


def test_series_too_long_for_the_device_are_shuffled_on_the_host(emulated):
    series, features = np.split(tied_noise(np.random.default_rng(2), 7), [3])
    small = emulated(memory_bytes=series.nbytes)
    assert_array_equal(bundled_p(series, features, backend=small), bundled_p(series, features))


def test_every_order_of_the_bundles_is_equally_likely():
    digits, sums = (np.arange(4) * 4.0 ** np.arange(4)[:, None])[..., None], np.zeros((24_000, 1))
    bundles._add_shuffles(digits, bundles.shuffled_orders(4, np.uint64(1), len(sums)), sums)
    assert_allclose(np.unique(sums, return_counts=True)[1], np.full(24, 1000), atol=110)


def test_intervals_cover_the_planted_r_and_are_as_wide_as_single_units_make_them():
    rng, covered = np.random.default_rng(3), []
    options = {"draws": 400, "backend": Backend()}
    for seed in range(60):
        series = tied_noise(rng, 10)
        sides = series, 0.3 * series + 0.91**0.5 * tied_noise(rng, 10), N, TIED
        draws = bootstrap_correlations(*sides, seed=seed, bundled=True, **options)
        low, high = np.quantile(draws, [0.025, 0.975], axis=0)
        covered += list((low.diagonal() < 0.3) & (high.diagonal() > 0.3))
    assert 0.92 < np.mean(covered) < 0.975
    single = bootstrap_correlations(*sides, seed=0, **options)
    assert draws.std(axis=0).mean() == pytest.approx(single.std(axis=0).mean(), rel=0.04)


def test_a_constant_feature_has_no_bundled_r_or_p():
    series, features = tied_noise(np.random.default_rng(4), 1), np.array([GROUPS > 0, GROUPS], float)
    draws = bootstrap_correlations(
        series, features, N, TIED, draws=5, seed=0, bundled=True, backend=Backend()
    )
    assert np.isnan(draws).all(axis=0).tolist() == np.isnan(bundled_p(series, features)).tolist()
    assert np.isnan(draws).any(axis=0).tolist() == [[True, False]]


def test_points_go_to_the_nearest_centre(backend):
    rng = np.random.default_rng(5)
    points, weights = (30 + rng.normal(size=(3000, 200))).astype(np.float32), rng.random(200)
    centres = points[:11].astype(np.float64)
    expected = (((points[:, None] - centres) ** 2) @ weights).argmin(axis=1)
    held = backend.gpu.upload(points, np.float32) if backend.gpu else points
    assert_array_equal(nearest_centres(held, centres, weights, backend=backend), expected)
