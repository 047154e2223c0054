"""Chinese and Japanese, which are written without spaces unless the user has put them in."""

import re
from itertools import islice

import regex

_ASCII = bytes(range(128))
_RUNS_SAMPLED = 2000
# A word has under two characters on average, and the shortest lines of verse have four.
_LONGEST_MEAN_WORD = 3.5

CHARACTER = r"[\p{Han}\p{Hiragana}\p{Katakana}ーｰﾞﾟ]"
# As in Unicode's word boundaries, a run of katakana is one word, and any other character is its own.
WORD = rf"(?:\p{{Katakana}}(?:\n?[\p{{Katakana}}ーｰﾞﾟ\p{{M}}])*+|{CHARACTER}(?:\n?[々ゝゞー\p{{M}}])*+)"

# The blocks in which those scripts lie. Python's own engine scans for them far faster than for the scripts.
_BLOCKS = "\u2e80-\u2fff\u3001-\u9fff\uf900-\ufaff\uff01-\uff9f\U00016fe2-\U0001b2ff\U00020000-\U0003ffff"
_IN_BLOCKS = re.compile(f"[{_BLOCKS}]")
_LINE_BREAK = regex.compile(
    rf"\n(?:(?<=[{_BLOCKS}][“”‘’…—]{{0,3}}\n)(?=\S)|(?<=[^\s.,;:!?]\n)(?=[{_BLOCKS}]))"
)
# Korean has its own spaces, and writes its endings straight after a Chinese character.
_RUN = regex.compile(rf"({CHARACTER}++)(\s++(?={CHARACTER}))?(\p{{Hangul}})?")
_WORD = regex.compile(WORD)


def beyond_ascii(text: str) -> str:
    """Return the characters that are not ASCII. In most texts they are few, and so far quicker to search."""
    return text.encode(errors="ignore").translate(None, _ASCII).decode()


def is_unspaced(text: str) -> bool:
    """Return whether a text has Chinese or Japanese that spaces do not already divide into words."""
    if text.isascii() or not _IN_BLOCKS.search(beyond_ascii(text)):
        return False
    runs = list(islice(_RUN.finditer(text), _RUNS_SAMPLED))
    if 2 * sum(run[3] is not None for run in runs) > len(runs):
        return False
    characters = sum(len(run[1]) for run in runs)
    spaces = sum(run[2] is not None for run in runs)
    return characters > _LONGEST_MEAN_WORD * len(runs) or 3 * spaces < len(runs)


def unwrapped(text: str) -> str:
    """Return unspaced text without the line breaks inside its paragraphs, which stand for no space."""
    return _LINE_BREAK.sub("", text)


def with_spaces(text: str) -> str:
    """Return unspaced text with a space on each side of every Chinese or Japanese word."""
    return _WORD.sub(r" \g<0> ", unwrapped(text))
