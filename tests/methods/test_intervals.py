import numpy as np
import pytest
from scipy.stats import binomtest, t
from sklearn.metrics import f1_score

from stylescope.methods.intervals import balanced_interval, difference_interval, f1_interval, share_interval


@pytest.mark.parametrize("right", [0, 40])
def test_without_errors_or_hits_independent_texts_get_the_exact_interval(right):
    found = share_interval(np.arange(40) < right, np.arange(40))
    assert found[1:] == pytest.approx(binomtest(right, 40).proportion_ci())


def test_independent_texts_get_nearly_the_exact_interval():
    found = share_interval(np.arange(200) < 130, np.arange(200))
    assert found == pytest.approx((0.65, *binomtest(130, 200).proportion_ci()), abs=5e-4)


def test_the_interval_holds_the_truth_when_works_differ():
    random, works = np.random.default_rng(0), np.repeat(np.arange(6), 80)
    trials = [random.random(480) < random.beta(7, 3, 6)[works] for _ in range(500)]

    def coverage(units):
        return np.mean(
            [low < 0.7 < high for _, low, high in (share_interval(hits, units) for hits in trials)]
        )

    assert coverage(works) > 0.92
    assert coverage(np.arange(480)) < 0.65


def test_one_work_gives_no_interval():
    assert share_interval(np.array([True, False]), np.zeros(2)) == pytest.approx(
        (0.5, np.nan, np.nan), nan_ok=True
    )


def test_macro_f1_and_its_jackknife_match_scikit_learn():
    random, units = np.random.default_rng(0), np.arange(120) % 8
    truth = random.integers(3, size=120)
    predicted = np.where(random.random(120) < 0.6, truth, random.integers(3, size=120))
    score = f1_score(truth, predicted, average="macro")
    without = [f1_score(truth[units != u], predicted[units != u], average="macro") for u in range(8)]
    margin = t.ppf(0.975, 7) * np.sqrt(7 * np.var(without))
    assert f1_interval(truth, predicted, units, np.arange(3)) == pytest.approx(
        (score, score - margin, score + margin)
    )


def test_the_balanced_interval_covers_the_truth_when_classes_are_unequal_and_works_differ():
    rng, works = np.random.default_rng(0), np.repeat([0, 1, 2], [20, 6, 4])
    units, classes = np.repeat(np.arange(30), 12), np.repeat(works, 12)
    means = np.array([0.9, 0.7, 0.5])[works]
    found = np.array(
        [
            balanced_interval(rng.random(360) < rng.beta(6 * means, 6 * (1 - means))[units], classes, units)
            for _ in range(300)
        ]
    )
    assert found[:, 0].mean() == pytest.approx(0.7, abs=0.01)
    assert 0.93 <= ((found[:, 1] <= 0.7) & (found[:, 2] >= 0.7)).mean() < 1


def test_the_difference_matches_newcombes_example():
    """56/70 against 48/80, from Wilson's intervals: method 10 of Newcombe (1998)."""
    found = difference_interval((0.8, 0.6918, 0.8770), (0.6, 0.4905, 0.7004))
    assert found == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)
