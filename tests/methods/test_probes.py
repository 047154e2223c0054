import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.preprocessing import scale

from stylescope.methods.probes import PENALTIES, length_terms, probe


@pytest.mark.parametrize("dims", [10, 200])
def test_the_errors_are_those_of_scikit_learns_ridge_on_each_folds_residuals(dims):
    rng, folds = np.random.default_rng(0), np.arange(120) % 4
    words = rng.integers(50, 500, 120).astype(float)
    causes = rng.normal(size=(120, 3)) + np.log(words)[:, None]
    vectors = causes @ rng.normal(size=(3, dims)) + rng.normal(size=(120, dims))
    features, terms = causes[:, :2] + 0.5 * rng.normal(size=(120, 2)), length_terms(words)
    errors, totals = probe(vectors, features, terms, folds)

    expected = np.empty((len(PENALTIES) + 1, 120, 2))
    for fold in range(4):
        known = folds != fold
        x, y = (
            own - LinearRegression().fit(terms[known], own[known]).predict(terms)
            for own in (scale(vectors), features)
        )
        ridges = [Ridge(penalty * max(90, dims), fit_intercept=False) for penalty in PENALTIES]
        guesses = [ridge.fit(x[known], y[known]).predict(x[~known]) for ridge in ridges]
        expected[:, ~known] = (y[~known] - [*guesses, 0 * y[~known]]) ** 2
    assert_allclose(totals, expected[-1], atol=1e-6)
    for fold, feature in np.ndindex(4, 2):
        best = expected[:, folds != fold, feature].sum(axis=1).argmin()
        assert_allclose(errors[folds == fold, feature], expected[best, folds == fold, feature], atol=1e-3)
