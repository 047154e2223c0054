import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from stylescope.methods.folds import UNTESTED, assign_folds


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 9)), min_size=1, max_size=40), st.integers(2, 5))
def test_a_unit_has_one_fold_and_every_tested_class_is_trained_on(texts, count):
    classes, units = np.transpose(texts)
    folds = assign_folds(classes, units, count, seed=0)
    assert all(len(set(folds[units == unit])) == 1 for unit in units)
    for fold in set(folds) - {UNTESTED}:
        assert set(classes[folds == fold]) <= set(classes[folds != fold])


def test_single_texts_are_spread_evenly_and_by_the_seed():
    classes = np.repeat([0, 1], [50, 15])
    folds = assign_folds(classes, np.arange(65), 5, seed=0)
    assert pd.crosstab(folds, classes).to_numpy().tolist() == [[10, 3]] * 5
    assert not np.array_equal(folds, assign_folds(classes, np.arange(65), 5, seed=1))


def test_only_the_class_with_one_work_goes_untested():
    folds = assign_folds(np.array([0, 0, 1, 1, 1]), np.array([0, 0, 1, 1, 2]), 5, seed=0)
    assert list(folds == UNTESTED) == [True, True, False, False, False]
