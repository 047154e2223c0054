import numpy as np
import pandas as pd
import pytest

from stylescope.methods import calibration


def test_the_threshold_holds_the_rate_and_agrees_with_p():
    random, passed = np.random.default_rng(0), []
    for _ in range(400):
        held_out, new = random.exponential(size=(2, 200))
        limit = calibration.threshold(held_out, 0.01)
        passed.append(np.mean(new > limit))
        assert (calibration.p_value(new.max(), held_out) <= 0.01) == (new.max() > limit)
    assert np.mean(passed) == pytest.approx(2 / 201, abs=0.0015)
    assert np.isnan(calibration.threshold(held_out[:98], 0.01))
    assert calibration.threshold(held_out[:99], 0.01) == held_out[:99].max()


def test_the_score_of_a_long_text_is_standard_among_simulated_books():
    random = np.random.default_rng(0)
    books = 0.4**0.5 * random.normal(size=(4000, 1)) + 0.6**0.5 * random.normal(size=(4000, 12))
    rows = np.arange(books.size).reshape(books.shape)
    first_two = rows.ravel() % 12 < 2
    scale = calibration.Scale(pd.DataFrame({"x": books.ravel()}), {"x": 3}, first_two, np.arange(8000) // 2)
    assert np.std([scale.score(book, 12) for book in rows]) == pytest.approx(1, rel=0.05)
