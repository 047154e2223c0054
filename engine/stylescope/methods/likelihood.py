"""From a similarity to a likelihood ratio, and how good such ratios are."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, ndtri

LEAST_EVIDENCE = 0.05  # in log10 LR; less is printed as 0.0
_STRENGTHS = ((1, "weak"), (2, "moderate"), (3, "strong"), (np.inf, "very strong"))
_STEPS = 50
_RIDGE = 1e-3  # keeps the slope finite where the two kinds of case do not overlap
_LEAST_SLOPE = 1e-6
_NORMAL_POINTS = 200


@dataclass(frozen=True)
class Sample:
    """Scores, and weights that sum to 1."""

    scores: np.ndarray
    weights: np.ndarray

    @classmethod
    def normal(cls, mean: float, deviation: float) -> "Sample":
        """Return evenly spaced quantiles of a normal distribution."""
        return cls(
            mean + deviation * normal_points(_NORMAL_POINTS), np.full(_NORMAL_POINTS, 1 / _NORMAL_POINTS)
        )

    @classmethod
    def mixed(cls, *parts: tuple["Sample", float]) -> "Sample":
        """Return the mixture of samples in these proportions. An empty one has no share."""
        weights = np.concatenate([sample.weights * share for sample, share in parts])
        return cls(np.concatenate([sample.scores for sample, _ in parts]), weights / weights.sum())

    @property
    def mean(self) -> float:
        return float(self.scores @ self.weights)

    def quantile(self, share: float) -> float:
        return float(np.quantile(self.scores, share, weights=self.weights, method="inverted_cdf"))


def normal_points(count: int) -> np.ndarray:
    """Return so many evenly spaced quantiles of the standard normal distribution."""
    return ndtri((np.arange(count) + 0.5) / count)


def fit_line(same: Sample, different: Sample) -> tuple[float, float]:
    """Return (a, b) for ln LR = a + b × score, by logistic regression with both kinds weighted equally.

    The slope is never negative: where the cases show nothing, every ratio is 1.
    """
    scores, weights = np.append(same.scores, different.scores), np.append(same.weights, different.weights)
    centre = scores @ weights / 2
    spread = max(float(np.sqrt((scores - centre) ** 2 @ weights / 2)), 1e-9)
    inputs = np.column_stack([np.ones(len(scores)), (scores - centre) / spread])
    truth, line = np.arange(len(scores)) < len(same.scores), np.zeros(2)
    for _ in range(_STEPS):  # Newton's method
        chances = expit(inputs @ line)
        gradient = inputs.T @ (weights * (chances - truth)) + _RIDGE * line
        curvature = (inputs.T * (weights * chances * (1 - chances))) @ inputs + _RIDGE * np.eye(2)
        step = np.linalg.solve(curvature, gradient)
        line -= step
        if np.abs(step).max() < 1e-8:
            break
    if line[1] < _LEAST_SLOPE:
        line = np.array([0, _LEAST_SLOPE])
    return float(line[0] - line[1] * centre / spread), float(line[1] / spread)


def bounded_log10(ln_lr: np.ndarray, same_cases: int, different_cases: int) -> np.ndarray:
    """Return log10 LR, drawn in to what the cases can support, as if one more of each kind had misled.

    It keeps its order, and stays between 1 / (`same_cases` + 1) and `different_cases` + 1.
    """
    low, high = np.log(same_cases + 1), np.log(different_cases + 1)
    with np.errstate(invalid="ignore"):
        return (np.logaddexp(ln_lr, -low) - np.logaddexp(0, ln_lr - high)) / np.log(10)


def strength(log10_lr: float) -> str:
    """Return the forensic word for a ratio, for or against, as it is printed to one decimal; "" for NaN."""
    return next((word for limit, word in _STRENGTHS if round(abs(log10_lr), 1) < limit), "")


def cllr(same: Sample, different: Sample) -> float:
    """Return the cost of these log10 LRs (Brümmer and du Preez 2006): 0 is perfect, and 1 is silence."""
    missed = np.logaddexp(0, -same.scores * np.log(10)) @ same.weights
    misled = np.logaddexp(0, different.scores * np.log(10)) @ different.weights
    return float((missed + misled) / (2 * np.log(2)))
