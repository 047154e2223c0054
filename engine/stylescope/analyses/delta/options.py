"""The `delta.*` keys."""

from dataclasses import dataclass

from stylescope.methods.trees import LINKAGES
from stylescope.runtime.errors import check_range
from stylescope.runtime.options import setting
from stylescope_kernels.delta import MEASURES

MOST_WORDS = 5000  # also the length of stylo's word list
MOST_TEXTS = 20_000
FEWEST_TEXTS = 3  # the z-scores of two texts are always ±0.71, whatever they say


@dataclass
class DeltaOptions:
    """See docs/delta.md."""

    measure: str = setting("cosine", "The distance between z-scores", choices=MEASURES)
    words: int = setting(1000, "How many of the most frequent words", ge=2, le=MOST_WORDS)
    culling: float = setting(0, "The percentage of the texts in which a word has to occur", ge=0, le=100)
    keep_case: bool = setting(False, "Count The and the apart")
    linkage: str = setting("ward", "How clusters are joined", choices=LINKAGES)
    sweep: list[int] = setting(
        [100, 200, 300, 500, 750, 1000, 1500, 2000], "Other word counts, to test stability", max_length=100
    )
    max_texts: int = setting(
        5000, "Beyond so many texts, a sample is compared", ge=FEWEST_TEXTS, le=MOST_TEXTS
    )
    frequencies: str | None = setting(None, "stylo's table of frequencies, to use in place of the texts")
    wordlist: str | None = setting(None, "The words to use, in order")
    table: str = setting(
        "auto", "What the table of frequencies holds", choices=("auto", "relative", "complete_counts")
    )

    def check(self) -> None:
        for words in self.sweep:
            check_range("delta.sweep", words, 2, MOST_WORDS)
