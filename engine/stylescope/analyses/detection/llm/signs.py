"""The signs of an LLM as one number, and how far that number varies among people and within one author.

The constants were set on the texts that benchmarks/bench_imitation.py calls `chosen on`. With --constants,
it prints the measurements that they rest on.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from stylescope.analyses.detection.llm.tallies import Tallies, habits_of, tally
from stylescope.methods.calibration import spread_of_mean

# Each feature's weight, its standard deviation in people's passages of 100 words, and its mean in the
# novels of each language that has a list of habits. Rates are as `on_even_scales` gives them.
FEATURES = pd.DataFrame.from_dict(
    {
        "favourites": (1.0, 0.49, 1.13, 1.17),
        "turns": (0.5, 0.16, 0.75, 0.80),
        "participles": (0.25, 0.22, 0.85, 0.80),
        "articles": (0.5, 0.52, 1.59, 1.70),
        "commas": (0.5, 0.63, 3.03, 3.21),
        "other_marks": (-0.5, 0.54, 1.63, 1.86),
        "word_length": (0.5, 0.37, 4.25, 4.42),
        "sentence_variation": (-0.5, 0.18, 0.63, 0.67),
    },
    orient="index",
    columns=["weight", "sd", "en", "fr"],
)
_RATES = ["favourites", "turns", "participles", "articles", "commas", "other_marks"]
_UNLISTED = ["commas", "other_marks", "word_length", "sentence_variation"]
# The standard deviation of the weighted sum, with all the features and with those that need no list.
_SD, _UNLISTED_SD = 1.7, 1.0
# No single habit can accuse a writer, or clear an LLM. In standard deviations.
_MOST, _MOST_FAVOURITES = 2.5, 5.0
_WORDS = 100
_DRIFT = 0.2  # The root of a rate runs low in a short text: the signs of a very long one are so much higher.


@dataclass(frozen=True)
class Range:
    """The `mean` and `sd` of the signs in 100 words, and the `correlation` between passages of one text.

    `doubt` is the variance of the error in the mean, as a share of a passage's variance.
    """

    mean: float
    sd: float
    correlation: float
    doubt: float = 0.0

    def score(self, signs: np.ndarray, words: np.ndarray) -> np.ndarray:
        """Return the standard scores of texts of these lengths."""
        spread = spread_of_mean(self.correlation, words / _WORDS)
        return (signs - self.mean) / (self.sd * np.sqrt(spread**2 + self.doubt))


# The people who write most like an LLM: essayists, and modern writers of ornate fiction.
ORNATE = Range(0.6, 1.2, 0.3)
_BETWEEN_BOOKS = 0.25  # the correlation between passages of one book, among all of its author's
_ASSUMED = 10  # passages with the usual spread, which steady that of a few


def own_range(signs: np.ndarray, length: int, works: int) -> Range:
    """Return the range of an author's new texts, from passages of `length` words out of so many `works`."""
    if not len(signs):
        return ORNATE
    passages = length / _WORDS
    squares = signs.var() * len(signs) / spread_of_mean(_BETWEEN_BOOKS, passages) ** 2
    sd = np.sqrt((squares + _ASSUMED) / (len(signs) - 1 + _ASSUMED))
    doubt = _BETWEEN_BOOKS / works + (1 - _BETWEEN_BOOKS) / (len(signs) * passages)
    return Range(signs.mean(), sd, _BETWEEN_BOOKS, doubt)


def anyones_range(own: Range) -> Range:
    """Return the range that any person's text stays within, the author's included."""
    return Range(max(ORNATE.mean, own.mean), ORNATE.sd, ORNATE.correlation)


def on_even_scales(features: pd.DataFrame) -> pd.DataFrame:
    """Return the features with each rate as a root, whose spread does not grow with the rate."""
    return features.assign(**{name: np.sqrt(_WORDS * features[name] + 0.5) for name in _RATES})


def usual_features(language: str, people: Sequence[str]) -> pd.Series:
    """Return the mean of each feature that counts. A language without a list takes them from the corpus."""
    if habits_of(language):
        return FEATURES[language]
    if not people:
        return FEATURES["en"][_UNLISTED]
    return on_even_scales(tally(people, None).features())[_UNLISTED].mean()


def llm_signs(tallies: Tallies, usual: pd.Series) -> np.ndarray:
    """Return how far each text leans as LLM prose does, in standard deviations of people's passages."""
    z = ((on_even_scales(tallies.features()) - usual) / FEATURES["sd"])[usual.index]
    most = np.where(usual.index == "favourites", _MOST_FAVOURITES, _MOST)
    total = np.clip(z.to_numpy(), -most, most) @ FEATURES["weight"][usual.index].to_numpy()
    drift = _DRIFT * (1 - _WORDS / tallies.counts["words"].to_numpy())
    return total / (_SD if "favourites" in usual else _UNLISTED_SD) - drift
