"""The settings of `detect`, and the checks on them. docs/detection.md describes the keys."""

import math
from dataclasses import asdict, dataclass, field
from pathlib import Path

from stylescope.corpus import ReadingOptions
from stylescope.embedding.options import EmbeddingOptions
from stylescope.runtime.compose import Composer
from stylescope.runtime.errors import InputError, check_choice, check_range
from stylescope.runtime.paths import default_cache
from stylescope.text.language import check_language
from stylescope_kernels.selection import BACKENDS

_USUAL_CALIBRATION = 200


@dataclass
class Weights:
    """The `weights.*` keys: how much each kind of evidence counts in the score."""

    phrasing: float = 1.0
    style: float = 1.0
    predictability: float = 1.0
    embedding: float = 0.0
    impostors: float = 0.0
    delta: float = 0.0


@dataclass
class DetectConfig:
    author: str | None = None
    false_accusations: float = 0.01
    learn: bool = True
    language_model: str = "HuggingFaceTB/SmolLM2-135M"
    embedding_model: str | None = None
    passage_words: int = 100
    calibration_passages: int | None = None
    language: str | None = None
    seed: int = 0
    backend: str = "auto"
    cache: str | None = field(default_factory=lambda: str(default_cache()))
    weights: Weights = field(default_factory=Weights)
    corpus: ReadingOptions = field(default_factory=ReadingOptions)
    questioned: ReadingOptions = field(default_factory=ReadingOptions)
    embedding: EmbeddingOptions = field(default_factory=EmbeddingOptions)

    @property
    def cache_folder(self) -> Path | None:
        return Path(self.cache).expanduser() if self.cache else None

    @property
    def sample_size(self) -> int:
        """Held-out passages for each author: by default enough that the threshold is not the highest."""
        return self.calibration_passages or max(_USUAL_CALIBRATION, math.ceil(2 / self.false_accusations))

    @property
    def lengths(self) -> list[int]:
        """The lengths that passages are cut to, longest first. A text takes the first that it can fill."""
        return [self.passage_words * quarters // 4 for quarters in (4, 3, 2)]


def _check(config: DetectConfig) -> None:
    if not 0.0001 <= config.false_accusations <= 0.5:
        raise InputError(
            f"false_accusations={config.false_accusations} must lie between 0.0001 and 0.5; 1% is 0.01."
        )
    weights = asdict(config.weights)
    for kind, weight in weights.items():
        if not 0 <= weight <= 1000:
            raise InputError(f"weights.{kind}={weight} must lie between 0 and 1,000.")
    if not any(weights.values()):
        raise InputError(
            "Every weight is 0, so there is nothing to judge by. Set one, as in weights.style=1."
        )
    if config.weights.predictability and not config.language_model.strip():
        raise InputError("language_model is empty. Name one, or do without it: weights.predictability=0.")
    check_range("passage_words", config.passage_words, 40, 400)
    if config.calibration_passages is not None:
        least = max(10, math.ceil(1 / config.false_accusations - 1e-9) - 1)
        check_range("calibration_passages", config.calibration_passages, least, 20_000)
    check_range("seed", config.seed, 0, 2**32 - 1)
    check_choice("backend", config.backend, BACKENDS)
    check_language(config.language)


DETECT_SETTINGS = Composer(DetectConfig, primary="detect", preset=None, name_lists=(), check=_check)
