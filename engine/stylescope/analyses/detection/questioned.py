"""Which questioned texts cannot be judged, and why."""

from statistics import mode

import numpy as np
import pandas as pd

from stylescope.analyses.detection.authorship.known import LEAST_WORDS, Known
from stylescope.analyses.detection.authorship.markers import Markers
from stylescope.text.language import detect_language
from stylescope.text.streams import Stream

# Languages are told from excerpts of so many characters: so many of the corpus, and so many of a text.
_EXCERPT, _CORPUS_EXCERPTS, _TEXT_EXCERPTS = 600, 40, 9
# A text is looked at for its language if it has under this share of the corpus's usual common words.
_FEW_COMMON_WORDS = 0.75
_RUN, _LEAST_DISTINCT = 4, 1 / 3  # tokens, and the share of such runs that are new in a text
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def unfit(texts: pd.DataFrame, stream: Stream, known: Known, least_words: int) -> pd.Series:
    """Return for each text why it is too short, too repetitive or its author too little known, or ""."""
    reasons = pd.Series("", texts.index)
    lacking = ~texts["author"].isin(["", *known.authors])
    reasons[lacking] = f"the corpus has under {LEAST_WORDS} words by " + texts["author"]
    reasons[_distinct_shares(stream) < _LEAST_DISTINCT] = "mostly the same words repeated"
    reasons[texts["words"] < least_words] = f"shorter than {least_words} words"
    return reasons


def _distinct_shares(stream: Stream) -> np.ndarray:
    runs = stream.texts.astype(np.uint64)
    for back in range(_RUN):
        runs = runs * _MIXER + np.roll(stream.codes, back).astype(np.uint64)
    new, count = ~pd.Series(runs).duplicated().to_numpy(), len(stream.lengths)
    return np.bincount(stream.texts, new, count) / np.maximum(np.bincount(stream.texts, minlength=count), 1)


def foreign(
    texts: pd.Series, stream: Stream, genuine: pd.Series, known: Known, markers: Markers
) -> pd.Series:
    """Return the reason not to judge, for those of the texts that are in another language than `genuine`."""
    usual_share = np.average(markers.common_shares(known.stream), weights=known.stream.lengths)
    suspects = texts[markers.common_shares(stream) < _FEW_COMMON_WORDS * usual_share]
    if suspects.empty:
        return suspects
    # Close languages are often taken for each other, in the corpus's texts as much as in these.
    some = genuine.iloc[:: len(genuine) // _CORPUS_EXCERPTS + 1]
    usual = {language for text in some for language in _languages(text, _CORPUS_EXCERPTS // len(some))}
    languages = suspects.map(lambda text: mode(_languages(text, _TEXT_EXCERPTS)))
    return "written in another language (" + languages[~languages.isin(usual)] + ") than the corpus"


def _languages(text: str, most: int) -> list[str]:
    """Return the languages of several excerpts, since one may be a quotation."""
    starts = range(0, max(len(text) - _EXCERPT, 1), max(len(text) // most, _EXCERPT))
    return [detect_language([text[start : start + _EXCERPT]]) for start in starts]
