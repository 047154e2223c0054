"""A quicker form of the pattern by which spaCy keeps French compounds whole. It matches the same strings.

spaCy's spells out the alphabet in each of 266 choices. It takes seconds to compile, on importing the
language, and is then tried on every word.
"""

import re
import zlib
from collections import defaultdict
from contextlib import AbstractContextManager
from typing import Any

_CHECKSUM = 0xD38B9908  # of spaCy's pattern. Any other is left alone.
_OPENING, _BETWEEN, _CLOSING = "(?iu)(?:^", "$)|(?:^", "$)"
_SMALL_LETTERS = r"[a-z\uFF41"  # how that alphabet begins
_HAS_JOINT = "(?=[^-–—‐‑'’]*+[-–—‐‑'’])"  # Every choice has a hyphen or an apostrophe.


def compiling_shortened() -> AbstractContextManager[Any]:
    """Within this block `re` compiles the `shortened` patterns, since spaCy offers no other way in."""
    from unittest.mock import patch

    usual = re.compile
    return patch.object(re, "compile", lambda pattern, flags=0: usual(shortened(pattern), flags))


def shortened(pattern: Any) -> Any:
    """Return spaCy's pattern with each ending written once, and any other as it is."""
    if not isinstance(pattern, str) or zlib.crc32(pattern.encode(errors="replace")) != _CHECKSUM:
        return pattern
    beginnings = defaultdict(list)
    for choice in pattern.removeprefix(_OPENING).removesuffix(_CLOSING).split(_BETWEEN):
        beginning, letters, rest = choice.partition(_SMALL_LETTERS)
        beginnings[letters + rest].append(beginning)
    choices = (f"(?:{'|'.join(own)}){ending}" for ending, own in beginnings.items())
    return f"(?iu)^{_HAS_JOINT}(?:{'|'.join(choices)})$"
