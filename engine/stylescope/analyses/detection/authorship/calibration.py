"""What a similarity means at one length: its likelihood ratio, and whether it is enough for a verdict.

A few works and authors cannot show how much others may differ. So beside the cases stand allowances,
which benchmarks/check_allowances.py measures: for an author's unseen works, and for unseen authors.
"""

from dataclasses import astuple, dataclass, fields

import numpy as np
import pandas as pd
from scipy.special import ndtri

from stylescope.analyses.detection.authorship.trials import GENUINE, RIVAL, STRANGER
from stylescope.methods.likelihood import LEAST_EVIDENCE, Sample, bounded_log10, fit_line, normal_points

# Of other people's texts called the author's, and of genuine ones called another's. It is under the 5% that
# is promised, since the cases are themselves a sample.
_AIMED_ERRORS = 0.03
_AIMED_UNCLAIMED = 0.015  # lower still: a stranger of another genre is often far nearer to one author
# A work's mean similarity to its author varies by this share of the mean over works.
WORK_SPREAD = 0.35
# Another work has this share of the similarity that half of a work has to its other half, give or take this.
OTHER_WORK, OTHER_WORK_SPREAD = 0.5, 0.25
_ALLOWANCE_WEIGHT = 4  # it counts as so many held-out works, or authors
_CASES_A_WORK = 10  # More passages of one work are no more evidence of what another may score.
_FEWEST_FOR_NOISE = 5


@dataclass(frozen=True)
class Curve:
    """ln LR is `intercept + slope × similarity`. The rest are the similarities that verdicts need.

    An author who is picked as the nearest needs more than a claimed one, since a stranger has a nearest too.
    """

    intercept: float
    slope: float
    for_claimed: float
    for_nearest: float
    against: float


class Calibration:
    """A curve for the authors who have several works, and one for those who have `one_work`."""

    def __init__(self, cases: pd.DataFrame, one_work: np.ndarray) -> None:
        self._curves = np.full((len(one_work), len(fields(Curve))), np.nan)
        for is_one, own in cases.groupby(one_work[cases["claimed"]]):
            if (own["kind"] == GENUINE).any():
                self._curves[one_work == is_one] = astuple(_fit(own, len(one_work), bool(is_one)))
        genuine = cases["kind"] == GENUINE
        self._bounds = _effective(cases[genuine]), _effective(cases[~genuine])

    def log10_lr(self, scores: np.ndarray, authors: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Return the ratios of similarities to these authors; by default, of a matrix (texts, authors)."""
        intercept, slope, *_ = self._curves[authors].T
        return bounded_log10(intercept + slope * scores, *self._bounds)

    def needed(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the log10 LRs that show each author if claimed, and if picked, and that rule them out."""
        claimed, nearest, against = self.log10_lr(self._curves[:, 2:].T)
        return (
            np.maximum(claimed, LEAST_EVIDENCE),
            np.maximum(nearest, LEAST_EVIDENCE),
            np.minimum(against, -1),
        )


def as_other_works(cases: pd.DataFrame, one_work: np.ndarray, seed: int) -> pd.DataFrame:
    """Return the cases, with those that compare halves of one work lowered to what other works score."""
    halves = ((cases["kind"] == GENUINE) & one_work[cases["claimed"]]).to_numpy()
    if not halves.any():
        return cases
    shares = OTHER_WORK + OTHER_WORK_SPREAD * np.random.default_rng(seed).permutation(
        normal_points(halves.sum())
    )
    scores = cases["score"].to_numpy(copy=True)
    scores[halves] -= max(by_author(cases[halves]).mean, 0) * (1 - shares)
    return cases.assign(score=scores)


def by_author(cases: pd.DataFrame, column: str = "score") -> Sample:
    """Return a column of the cases, weighted so that every true author counts alike."""
    authors = cases["author"].to_numpy()
    weights = 1 / np.bincount(authors)[authors]
    return Sample(cases[column].to_numpy(float), weights / max(weights.sum(), 1e-12))


def _fit(cases: pd.DataFrame, authors: int, one_work: bool) -> Curve:
    kinds = {kind: cases[cases["kind"] == kind] for kind in (GENUINE, RIVAL, STRANGER)}
    genuine, rivals, strangers = map(by_author, kinds.values())
    mean, noise = max(genuine.mean, 0), _noise(cases)
    spread = OTHER_WORK_SPREAD / OTHER_WORK if one_work else WORK_SPREAD
    works = len(kinds[GENUINE].drop_duplicates(["author", "trial"]))
    unseen_works = Sample.normal(mean, np.hypot(spread * mean, noise) * np.sqrt(1 + 1 / works))
    # A stranger is as unusual as any author, but in a direction that the corpus's authors share among them.
    unusual = mean * (1 + spread) if one_work else mean  # Halves leave the mean in doubt.
    of_strangers = np.hypot(unusual / np.sqrt(authors), noise)
    unseen_authors = Sample.normal(0, of_strangers)

    same = Sample.mixed((genuine, works), (unseen_works, _ALLOWANCE_WEIGHT))
    outside = Sample.mixed(
        (strangers, kinds[STRANGER]["author"].nunique()), (unseen_authors, _ALLOWANCE_WEIGHT)
    )
    others = [sample for sample in (rivals, strangers, unseen_authors) if len(sample.scores)]
    for_claimed = max(sample.quantile(1 - _AIMED_ERRORS) for sample in others)
    for_nearest = max(for_claimed, -of_strangers * ndtri(_AIMED_UNCLAIMED / authors))
    if len(strangers.scores):
        for_nearest = max(
            for_nearest, by_author(kinds[STRANGER], "best_rival").quantile(1 - _AIMED_UNCLAIMED)
        )
    return Curve(
        *fit_line(same, Sample.mixed((rivals, 1), (outside, 1))),
        for_claimed=for_claimed,
        for_nearest=for_nearest,
        against=min(sample.quantile(_AIMED_ERRORS) for sample in (genuine, unseen_works)),
    )


def _noise(cases: pd.DataFrame) -> float:
    """Return how much one work's passages differ in their similarity to one author."""
    alike = cases.groupby(["author", "claimed", "trial"])["score"]
    freedom = len(cases) - alike.ngroups
    if freedom < _FEWEST_FOR_NOISE:
        others = cases.loc[cases["kind"] != GENUINE, "score"]
        return float(np.sqrt((others**2).mean())) if len(others) else 1.0
    return float(np.sqrt(((cases["score"] - alike.transform("mean")) ** 2).sum() / freedom))


def _effective(cases: pd.DataFrame) -> int:
    return int(cases.groupby(["author", "claimed", "trial"]).size().clip(upper=_CASES_A_WORK).sum())
