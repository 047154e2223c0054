"""The `zeta.*` keys."""

from dataclasses import dataclass
from typing import Any

from stylescope.runtime.options import setting
from stylescope.text.words import WORD_RULES


@dataclass
class ZetaOptions:
    """See docs/stylo.md."""

    primary: Any = setting(None, "The group or groups whose words are sought", names=True)
    secondary: Any = setting(
        None, "The group or groups to set against them; by default all others", names=True
    )
    slice_words: int | None = setting(
        None, "The length of a slice; by default 3,000, or what the texts allow", ge=10, le=10**7
    )
    rare: int = setting(2, "Words that occur at most so often are left out", ge=0, le=10**9)
    threshold: float = setting(0.1, "Words are listed if their score is further from 0", ge=0, lt=1)
    word_rule: str = setting("joined", "What a word is", choices=WORD_RULES)
