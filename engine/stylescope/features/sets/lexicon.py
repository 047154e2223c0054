"""From texts to the share of their words in each category of a lexicon."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from stylescope.features.remembering import remembered
from stylescope.features.sets.dictionaries import Lexicon, empath, read_lexicon
from stylescope.features.sets.matching import Matcher
from stylescope.runtime.cache import Cache
from stylescope.runtime.log import Log
from stylescope.runtime.scratch import Matrix
from stylescope.text.fitness import is_foreign
from stylescope.text.normalising import normalise


def lexicon_features(
    texts: Sequence[str],
    *,
    language: str,
    lexicon: Path | Lexicon | None,
    log: Log,
    cache: Cache | None = None,
) -> tuple[pd.DataFrame, str]:
    """Return a row for each text, with each category's words per 100 words, and the lexicon's name.

    `lexicon` is a LIWC dictionary; without one, English gets Empath. Where no lexicon fits, the table has
    no columns, the name is "" and a warning says why. A text without words has NaN.
    """
    nothing = pd.DataFrame(index=pd.RangeIndex(len(texts))), ""
    if lexicon is None and language != "en":
        log.warn(
            f"The Lexicon set is left out: Empath, the default, is for English, not '{language}'. "
            "Give a LIWC dictionary in their language with lexicon=FILE."
        )
        return nothing
    chosen = read_lexicon(lexicon, log) if isinstance(lexicon, Path) else lexicon or empath()
    matcher = lru_cache(lambda: Matcher(chosen.terms, language))  # made only if some text is new
    recipe = ["lexicon", language, [(term, dict(weights)) for term, weights in chosen.terms.items()]]
    counted = remembered(lambda text: matcher().count(normalise(text)), texts, recipe, cache)
    shares = Matrix(len(texts), len(chosen.categories), float)
    matched, wordless, foreign = False, 0, 0
    with log.stage("Looking up words", len(texts)) as advance:
        for row, (text, (totals, words)) in enumerate(zip(texts, counted, strict=True)):
            matched |= bool(totals)
            wordless += not words
            if lexicon is None and is_foreign(text, language):
                foreign, words = foreign + 1, 0
            shares.write(row, [100 * totals.get(name, 0) / (words or np.nan) for name in chosen.categories])
            advance(1)
    if not matched:
        log.warn(
            f"The Lexicon set is left out: no word of '{chosen.name}' occurs in the texts. Give a dictionary "
            "in their language, saved as UTF-8, with lexicon=FILE."
        )
        return nothing
    if wordless:
        log.warn(f"The Lexicon set is empty for {wordless:,} of the texts, which have no words. Remove them.")
    if foreign:
        log.warn(f"The Lexicon set is empty for {foreign:,} of the texts, which are not in Empath's English.")
    return shares.table(chosen.categories), chosen.name


def category_meaning(category: str, name: str) -> str:
    """Explain a column of `lexicon_features` in the manner of MEANINGS. `name` is the lexicon's."""
    return f"share of words that {name} lists under '{category.replace('_', ' ')}'"
