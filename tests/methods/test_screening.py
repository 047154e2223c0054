import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import false_discovery_control, ttest_ind

from stylescope.methods.screening import discoveries, welch_p


def samples(seed, shifted):
    random = np.random.default_rng(seed)
    first, second = random.normal(size=(40, 200)), 3 * random.normal(size=(25, 200))
    second[:, :shifted] += 4
    first[random.random(first.shape) < 0.1] = np.nan
    return pd.DataFrame(first), pd.DataFrame(second)


@pytest.mark.parametrize("seed", range(5))
def test_both_agree_with_scipy(seed):
    first, second = samples(seed, shifted=10 * seed)
    p = welch_p(first, second).to_numpy()
    assert_allclose(p, ttest_ind(first, second, equal_var=False, nan_policy="omit").pvalue)
    for rate in (0.01, 0.05, 0.5):
        assert_array_equal(discoveries(p, rate), false_discovery_control(p) <= rate)


@pytest.mark.parametrize("shifted", [0, 20])
def test_planted_differences_are_found_and_no_others(shifted):
    found = discoveries(welch_p(*samples(0, shifted)).to_numpy(), 0.01)
    assert list(np.flatnonzero(found)) == list(range(shifted))


def test_a_measure_that_never_varies_has_no_test():
    assert welch_p(pd.DataFrame({"a": [1, 1, 1]}), pd.DataFrame({"a": [2, 2]})).isna().all()
    assert not discoveries(np.empty(0), 0.05).size
