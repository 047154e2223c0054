"""The `delta.*` keys."""

from dataclasses import dataclass

from stylescope.methods.trees import LINKAGES
from stylescope.runtime.errors import check_range
from stylescope.runtime.options import setting
from stylescope.text.words import WORD_RULES
from stylescope_kernels.delta import MEASURES

MOST_WORDS = 5000  # also the length of stylo's word list
MOST_TEXTS = 20_000
FEWEST_TEXTS = 3  # the z-scores of two texts are always ±0.71, whatever they say
_STYLO_NAMES = {"delta": "burrows", "wurzburg": "cosine"}


@dataclass
class DeltaOptions:
    """See docs/delta.md."""

    measure: str = setting("cosine", "The distance", choices=(*MEASURES, *_STYLO_NAMES))
    eder_scale: str = setting("pydelta", "Whose scale Eder's Delta has", choices=("pydelta", "stylo"))
    words: int = setting(1000, "How many of the most frequent words", ge=2, le=MOST_WORDS)
    culling: float = setting(0, "The percentage of the texts in which a word has to occur", ge=0, le=100)
    word_rule: str = setting("auto", "What a word is; by default letters", choices=("auto", *WORD_RULES))
    features: str = setting("words", "What n-grams are made of", choices=("words", "characters"))
    ngram: int = setting(1, "How many words or characters in a row are counted as one", ge=1, le=10)
    keep_case: bool = setting(False, "Count The and the apart")
    linkage: str = setting("ward", "How clusters are joined", choices=LINKAGES)
    sweep: list[int] = setting(
        [100, 200, 300, 500, 750, 1000, 1500, 2000], "Other word counts, to test stability", max_length=100
    )
    consensus: str | None = setting(
        "auto", "The leaves of the consensus tree and network", choices=("auto", "text", "work", "group")
    )
    consensus_strength: float = setting(0.5, "The share of the trees that a branch has to pass", ge=0.5, le=1)
    pooled: bool = setting(True, "Also compare whole works and groups")
    max_texts: int = setting(
        5000, "Beyond so many texts, a sample is compared", ge=FEWEST_TEXTS, le=MOST_TEXTS
    )
    frequencies: str | None = setting(None, "stylo's table of frequencies, to use in place of the texts")
    wordlist: str | None = setting(None, "The words to use, in order")
    table: str = setting(
        "auto", "What the table of frequencies holds", choices=("auto", "relative", "complete_counts")
    )

    @property
    def single_words(self) -> bool:
        """Whether plain words are counted, and not n-grams."""
        return self.features == "words" and self.ngram == 1

    def check(self) -> None:
        self.measure = _STYLO_NAMES.get(self.measure, self.measure)
        self.pooled |= self.consensus in ("work", "group")
        for words in self.sweep:
            check_range("delta.sweep", words, 2, MOST_WORDS)
