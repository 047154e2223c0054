import numpy as np
import pytest

from stylescope.methods import calibration


def test_the_threshold_holds_the_rate_for_scores_with_a_long_tail():
    random, passed = np.random.default_rng(0), []
    for _ in range(400):
        held_out, new = random.exponential(size=(2, 200))
        passed.append(np.mean(new > calibration.threshold(held_out, 0.01)))
    assert np.mean(passed) == pytest.approx(2 / 201, abs=0.0015)


def test_the_spread_of_a_long_texts_mean_is_that_of_simulated_books():
    random = np.random.default_rng(0)
    books = 0.4**0.5 * random.normal(size=(4000, 1)) + 0.6**0.5 * random.normal(size=(4000, 12))
    assert books.mean(axis=1).std() == pytest.approx(calibration.spread_of_mean(0.4, 12), rel=0.05)
