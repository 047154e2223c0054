"""Puts the spaces back into a text that is marked up word by word."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

from stylescope.corpus.readers.markup import JOIN, PARAGRAPH, Element

SPACE = "\x04"  # a space that the markup spells out, as <c> </c> does, unlike the indentation of the file

_CLOSING = set(".,;:!?…·\u0387\u037e%،؛؟।。，、！？：；")
_OPENING = set("¿¡")
_QUOTES = {'"': '"', "'": "'", "“": "”", "‘": "’", "„": "“”", "‚": "‘’", "«": "»", "»": "«", "‹": "›"}
_ENCLITIC = re.compile(r"n['’]t|['’](?:s|d|m|ll|re|ve)|-\w.*", re.IGNORECASE)
_ELIDED = re.compile(r"(?:[cdjlmnst]|\w*qu|(?:d[ae]|ne|su|a|que)ll|un|quest)['’]", re.IGNORECASE)


@dataclass(frozen=True)
class Token:
    """A word or punctuation mark. `before` and `after` are what its attributes put beside it, if they say."""

    text: str
    before: str | None
    after: str | None

    @property
    def is_word(self) -> bool:
        return any(character.isalnum() for character in self.text)


def token(element: Element, text: str) -> Token:
    """Return the token of a <w> or <pc> that holds `text`."""
    join, part = element.get("join"), element.get("part")
    before = after = " " if join == "no" else None
    if join in ("left", "both", "overlap") or part in ("M", "F"):
        before = ""
    if join in ("right", "both") or part in ("I", "M") or "SpaceAfter=No" in " ".join(element.values()):
        after = ""
    return Token(text, before, after)


def spaced(pieces: Sequence[str | Token]) -> Iterator[str]:
    """Yield the pieces as text, with the right space between each two tokens that nothing else parts."""
    places = [place for place, piece in enumerate(pieces) if isinstance(piece, Token)]
    tokens = [piece for piece in pieces if isinstance(piece, Token)]
    bounds = pairwise([-1, *places, len(pieces)])
    between = ["".join(map(str, pieces[start + 1 : end])) for start, end in bounds]
    spaces = _spaces_of_the_file(tokens, between[1:])
    sides = _sides(tokens, between)
    for index, (current, gap) in enumerate(zip(tokens, between, strict=False)):
        if index and _is_blank(gap):
            previous = tokens[index - 1]
            if previous.after == "" or current.before == "":
                gap = ""
            elif previous.after or current.before or SPACE in gap:
                gap = " "
            elif spaces:
                gap = " " if any(space in gap for space in spaces) else ""
            else:
                gap = "" if sides[index - 1][1] or sides[index][0] else " "
        yield gap.replace(SPACE, " ")
        yield current.text
    yield between[-1].replace(SPACE, " ")


def _is_blank(gap: str) -> bool:
    return JOIN not in gap and not gap.strip(f" \t\r\n{SPACE}")


def _spaces_of_the_file(tokens: list[Token], gaps: list[str]) -> str:
    """Return the characters that stand for the text's own spaces, or none if those must be inferred."""
    pairs = [pair for pair in zip(tokens, gaps, tokens[1:], strict=False) if _is_blank(pair[1])]
    in_words = [gap for left, gap, right in pairs if left.is_word and right.is_word]
    at_stops = [gap for left, gap, right in pairs if left.is_word and right.text in (",", ".")]
    if in_words and fmean(SPACE in gap for gap in in_words) > 0.5:
        return SPACE
    if in_words and at_stops and fmean(map(bool, in_words)) > 0.5 > fmean(map(bool, at_stops)):
        return " \t\n"
    return ""


def _sides(tokens: list[Token], gaps: list[str]) -> list[tuple[bool, bool]]:
    """Return for each token whether it is written against the one before it, and the one after it."""
    # Where the attributes close up the stops, they would close up a hyphen or an apostrophe too.
    pairs = pairwise(tokens)
    stops = [left.after == "" or right.before == "" for left, right in pairs if right.text in (",", ".")]
    is_marked = bool(stops) and all(stops)
    sides = []
    awaited: list[str] = []  # the marks that would close each open quotation
    for current, gap, following in zip(tokens, gaps, [*tokens[1:], None], strict=False):
        text = current.text
        if PARAGRAPH in gap:
            awaited.clear()
        if current.is_word:
            sides.append((bool(_ENCLITIC.fullmatch(text)), bool(_ELIDED.fullmatch(text))))
        elif awaited and text in awaited[-1]:
            awaited.pop()
            sides.append((True, False))
        elif text in _QUOTES and (text != "»" or (following and following.is_word)):
            awaited.append(_QUOTES[text])
            sides.append((False, True))
        elif text == "-":
            sides.append((not is_marked, not is_marked))
        else:
            kind = unicodedata.category(text[0])
            sides.append((text[0] in _CLOSING or kind in ("Pe", "Pf"), text in _OPENING or kind == "Ps"))
    return sides
