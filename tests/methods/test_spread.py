import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.spatial.distance import cdist

from stylescope.methods.spread import Cells, Contrasts, spreads


def from_centres(points, classes):
    return np.linalg.norm(points - pd.DataFrame(points).groupby(classes).transform("mean"), axis=1)


def compare(points, groups, units):
    """Test each odd group against the one before it."""
    cells, firsts = Cells.of(groups, units), np.arange(0, groups.max(), 2)
    found = spreads(cells, from_centres(points, groups), from_centres(points, cells.of_text))
    return Contrasts(cells, firsts, firsts[:, None] + 1).test(found)


def by_pairs(points, units):
    """Return the log spread, and the jackknife's pseudo-values of it, from every pair of texts."""
    squares = cdist(points, points, "sqeuclidean")

    def variance(kept):
        return squares[(units[:, None] != units) & kept[:, None] & kept].mean() / 2

    whole, names = variance(units >= 0), np.unique(units)
    without = np.array([variance(units != name) for name in names]) / whole / 2
    return np.log(whole) / 2, np.log(whole) / 2 - (len(names) - 1) * (without - without.mean())


@pytest.mark.parametrize("tied", [False, True])
def test_it_is_the_t_test_of_a_jackknife_over_explicit_pairs(tied):
    groups, units = np.repeat([0, 1], [24, 12]), np.r_[np.arange(24) // 4, np.arange(12) // 2]
    units = units if tied else units + 6 * groups
    points = np.random.default_rng(0).normal(size=(36, 5)) * (1 + groups[:, None] / 2)
    found = compare(points, groups, units)
    (log_a, a), (log_b, b) = (by_pairs(points[groups == group], units[groups == group]) for group in (0, 1))
    expected = stats.ttest_rel(b, a) if tied else stats.ttest_ind(b, a, equal_var=False)
    assert_allclose(found["ratio"], np.exp(log_b - log_a))
    assert_allclose(found["p"], expected.pvalue)
    assert_allclose([*found["ci_low"], *found["ci_high"]], np.exp(expected.confidence_interval()))


def trials(works, chunks=1, ratio=1, shared=0):
    """Return 2,000 tests of two groups with so many works. With `shared`, one rewrites the other."""
    rng = np.random.default_rng(7)
    groups = np.repeat(np.arange(4000), np.tile(works, 2000))
    units = np.arange(len(groups)) - (groups % 2 * works[0] if shared else 0)
    own, common = rng.normal(size=(2, len(groups), 12))
    offsets = np.sqrt(1 - shared) * own + np.sqrt(shared) * common[units]
    groups, units, offsets = (values.repeat(chunks, axis=0) for values in (groups, units, offsets))
    points = offsets + (chunks > 1) * rng.normal(size=offsets.shape)
    return compare(points * np.where(groups % 2, ratio, 1)[:, None], groups, units)


@pytest.mark.parametrize(
    "design",
    [{"works": (8, 60)}, {"works": (5, 14), "chunks": 5}, {"works": (20, 20), "shared": 0.8}],
    ids=["unequal sizes", "book offsets", "rewrites"],
)
def test_equal_spreads_are_rarely_told_apart_and_unequal_ones_are(design):
    null = trials(**design)
    assert 0.03 <= (null["p"] < 0.05).mean() <= 0.07
    assert np.log(null["ratio"]).mean() == pytest.approx(0, abs=0.01)
    planted = trials(**design, ratio=1.4)
    assert ((planted["p"] < 0.05) & (planted["ratio"] > 1)).mean() > 0.9
    assert ((planted["ci_low"] < 1.4) & (planted["ci_high"] > 1.4)).mean() > 0.93
