"""Tells the user what stylo's rule for words does to texts with curly apostrophes."""

import re

import numpy as np
import pandas as pd

from stylescope.runtime.errors import listing
from stylescope.runtime.log import Log
from stylescope.text.lazy import each

_ENDING = r"(?<=[^\W\d_].)(?:[tsdm]|ll|ve|re)\b"
_CURLY, _STRAIGHT = re.compile("’" + _ENDING), re.compile("'" + _ENDING)


def report_apostrophes(table: pd.DataFrame, section: str, log: Log) -> None:
    """Note that curly apostrophes part words, and warn if other texts have straight ones."""
    curly = np.array([_is_curly(text) for text in each(table["text"])], bool)
    if not curly.any():
        return
    remedy = f"Set {section}.word_rule=joined to keep contractions whole with either."
    if any(_STRAIGHT.search(text) for text in each(table["text"][~curly])):
        log.warn(
            f"As in stylo, contractions are two words in {listing(table['id'][curly], 3)}, where apostrophes "
            f"are curly, and one word in the other texts. So typography can pass for style. {remedy}",
            alert=True,
        )
    else:
        log.note(f"As in stylo, contractions are two words, since the texts' apostrophes are curly. {remedy}")


def _is_curly(text: str) -> bool:
    return "’" in text and len(_CURLY.findall(text)) > len(_STRAIGHT.findall(text))
