import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from stylescope.methods.likelihood import Sample, bounded_log10, cllr, fit_line, strength


def even(scores):
    return Sample(np.asarray(scores, float), np.full(len(scores), 1 / len(scores)))


def test_two_normal_distributions_give_their_own_ratio():
    # ln N(s; 2, 1) / N(s; 0, 1) = 2 s - 2
    assert fit_line(Sample.normal(2, 1), Sample.normal(0, 1)) == pytest.approx((-2, 2), abs=0.05)


def test_the_line_is_scikit_learns_with_balanced_classes():
    random = np.random.default_rng(0)
    same, different = random.gamma(4, size=50), random.gamma(2, size=900)
    peer = LogisticRegression(C=1e9, class_weight="balanced")
    peer.fit(np.append(same, different)[:, None], np.arange(950) < 50)
    assert fit_line(even(same), even(different)) == pytest.approx(
        (*peer.intercept_, *peer.coef_[0]), rel=0.02
    )


@pytest.mark.parametrize("mean", [0, -1])
def test_scores_that_show_nothing_or_point_the_wrong_way_give_a_ratio_of_one(mean):
    assert fit_line(Sample.normal(mean, 1), Sample.normal(0, 1)) == pytest.approx((0, 0), abs=1e-5)


def test_ratios_keep_their_order_within_what_the_cases_support():
    found = bounded_log10(np.linspace(-20, 20, 41), same_cases=99, different_cases=999)
    assert (np.diff(found) > 0).all() and found[[0, 20, -1]] == pytest.approx([-2, 0, 3], abs=0.01)


def test_cllr_follows_its_formula():
    assert cllr(even([0]), even([0, 0])) == pytest.approx(1)
    assert cllr(even([1, 2]), even([-1])) == pytest.approx((np.log2([1.1, 1.01]).mean() + np.log2(1.1)) / 2)


def test_strength_goes_by_the_printed_value():
    assert list(map(strength, [0.94, -0.96, 2, -7, np.nan])) == [
        "weak",
        "moderate",
        "strong",
        "very strong",
        "",
    ]
