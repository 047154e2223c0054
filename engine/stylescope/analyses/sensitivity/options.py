"""The settings of the tests."""

from dataclasses import dataclass

from stylescope.corpus.limits import TEXTS
from stylescope.methods.inference import CORRECTIONS
from stylescope.runtime.options import MOST_SEED, setting

OWN, POOLED = "own", "pooled"


@dataclass
class InferenceOptions:
    """The `inference.*` keys."""

    alpha: float = setting(0.05, "The threshold for p_adjusted", gt=0, lt=1)
    correction: str = setting("holm", "The correction for many tests", choices=CORRECTIONS)
    permutations: int | None = setting(None, "Most shuffles; by default enough for alpha", ge=19, le=10**8)
    bootstraps: int = setting(
        2000, "Resamples for intervals, leads and the level of noise", ge=100, le=100_000
    )
    seed: int = setting(0, "Seeds the shuffles and the resamples", ge=0, le=MOST_SEED)
    max_texts: int = setting(5000, "Beyond so many texts, they are resampled in bundles", ge=0, le=TEXTS)
    fidelity: str = setting(OWN, "The correlations that fidelity compares", choices=(OWN, POOLED))
