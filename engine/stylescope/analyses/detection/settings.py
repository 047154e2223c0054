"""The settings of `detect`, and the checks on them. docs/detection.md describes the keys."""

from dataclasses import asdict, dataclass, field

from stylescope.corpus import ReadingOptions
from stylescope.runtime.errors import InputError, check_range
from stylescope.runtime.options import MOST_SEED, setting
from stylescope.workspace.settings import CommonSettings

_USUAL_CALIBRATION = 300


@dataclass
class Weights:
    """The `weights.*` keys: how much each kind of evidence counts in the score."""

    phrasing: float = setting(0.0, "Surprisal under the author's word pairs", ge=0, le=1000)
    style: float = setting(1.0, "The signs of an LLM: its words, phrases, sentences and marks", ge=0, le=1000)
    predictability: float = setting(0.0, "Surprisal under the language model", ge=0, le=1000)
    embedding: float = setting(0.0, "Distance to the author's nearest passages", ge=0, le=1000)
    impostors: float = setting(0.0, "The nearest other author's lead in Cosine Delta", ge=0, le=1000)
    delta: float = setting(0.0, "Burrows's Delta from the author's mean", ge=0, le=1000)


@dataclass
class DetectConfig(CommonSettings):
    """The keys of `detect`."""

    author: str | None = setting(None, "Claim every text for this author")
    false_accusations: float = setting(0.01, "The share of people's texts that may be accused", ge=1e-4)
    learn: bool = setting(True, "Learn from the corpus's generated texts")
    language_model: str = setting("HuggingFaceTB/SmolLM2-135M", "A causal model's Hugging Face id or folder")
    embedding_model: str | None = setting(None, "By default the first small one for the language")
    passage_words: int = setting(100, "The length of the passages that are compared", ge=40, le=400)
    calibration_passages: int | None = setting(None, "Held-out passages an author; by default 300")
    seed: int = setting(0, "Seeds the sample of passages", ge=0, le=MOST_SEED)
    weights: Weights = field(default_factory=Weights)
    corpus: ReadingOptions = field(default_factory=ReadingOptions)
    questioned: ReadingOptions = field(default_factory=ReadingOptions)

    @property
    def sample_size(self) -> int:
        """How many passages of an author's are read."""
        return self.calibration_passages or _USUAL_CALIBRATION

    @property
    def lengths(self) -> list[int]:
        """The lengths that passages are cut to, longest first. A text takes the first that it can fill."""
        return [self.passage_words * quarters // 4 for quarters in (4, 3, 2)]

    def check(self) -> None:
        super().check()
        if self.false_accusations > 0.5:
            raise InputError(f"false_accusations={self.false_accusations:g} must be at most 0.5; 1% is 0.01.")
        if not any(asdict(self.weights).values()):
            raise InputError(
                "Every weight is 0, so there is nothing to judge by. Set one, as in weights.style=1."
            )
        if self.weights.predictability and not self.language_model.strip():
            raise InputError("language_model is empty. Name one, or do without it: weights.predictability=0.")
        if self.calibration_passages is not None:
            check_range("calibration_passages", self.calibration_passages, 10, 20_000)
