"""Which language a corpus is in."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from stylescope.runtime.cache import Cache, digest
from stylescope.runtime.cached_arrays import cached_arrays
from stylescope.runtime.errors import InputError
from stylescope.runtime.log import Log
from stylescope.runtime.versions import code_digest
from stylescope.text.lazy import Texts
from stylescope.text.normalising import normalise

_MOST_TEXTS = 200
_EXCERPT_CHARACTERS = 1000
# py3langid's codes, where spaCy has another.
_SPACY_CODES = {"no": "nb"}


def check_language(language: str | None) -> None:
    """Refuse what cannot be a language's code."""
    if language is not None and not re.fullmatch("[a-z]{2,3}", language):
        raise InputError(f"language={language} is not an ISO 639 code. Give one such as en, fr or de.")


def named_or_detected(named: str | None, texts: Sequence[str], log: Log, cache: Cache | None = None) -> str:
    """Return the language that was named, or else the texts' own, of which the user is then told."""
    if named:
        return named
    excerpts = _excerpts(texts)
    key = digest(excerpts, code_digest()) if cache else ""
    # Loading the detector takes a second.
    found = cached_arrays(cache, "languages", key, lambda: {"language": np.array(_by_vote(excerpts))})
    language = str(found["language"])
    log.note(f"The language was detected as '{language}'. If it is not, set language=.")
    return language


def detect_language(texts: Sequence[str]) -> str:
    """Return the ISO 639 code of the language that most of the corpus is in; "en" if it has no letters."""
    return _by_vote(_excerpts(texts))


def _excerpts(texts: Sequence[str]) -> list[str]:
    written = np.flatnonzero(np.fromiter(map(bool, texts), bool, len(texts)))
    excerpts = []
    for text in Texts(texts, written[:: len(written) // _MOST_TEXTS + 1]):
        # From the middle, since a book may open with an epigraph or an editor's note in another language.
        start = max(0, len(text) - _EXCERPT_CHARACTERS) // 2
        excerpts.append(text[start : start + _EXCERPT_CHARACTERS])
    return excerpts


def _by_vote(excerpts: list[str]) -> str:
    import py3langid

    votes: Counter[str] = Counter()
    for excerpt in map(normalise, excerpts):
        if letters := sum(map(str.isalpha, excerpt)):
            votes[py3langid.classify(excerpt)[0]] += letters
    language = max(votes, key=votes.__getitem__, default="en")
    return _SPACY_CODES.get(language, language)
