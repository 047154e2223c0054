"""Finds installed fonts for the letters that Matplotlib's own font lacks."""

import unicodedata
from contextlib import suppress
from functools import cache
from itertools import groupby

from matplotlib import font_manager
from matplotlib.font_manager import FontEntry, fontManager
from matplotlib.ft2font import FT2Font

USUAL_FONT = "DejaVu Sans"
_REGULAR = 400
# These have a placeholder for every character, or letters at the wrong code points.
_UNFIT = ("Last Resort", "LastResort", ".", "cm", "STIXNonUnicode")


def fallback_fonts(text: str) -> tuple[list[str], set[str]]:
    """Return the families that a text needs beside the usual one, and the characters that no font has."""
    if text.isascii():
        return [], set()
    visible = {char for char in text if unicodedata.category(char)[0] in "LMNPS" and not _is_selector(char)}
    missing = visible - _usual_characters()
    families = []
    while missing:
        family, characters = max(installed_fonts().items(), key=lambda font: len(missing & font[1]))
        if not missing & characters:
            break
        families.append(family)
        missing -= characters
    return families, missing


def illegible_words(text: str) -> list[str]:
    """Return the stretches of a text whose characters no font has."""
    missing = fallback_fonts(text)[1]
    return ["".join(stretch) for lacking, stretch in groupby(text, missing.__contains__) if lacking]


def _is_selector(char: str) -> bool:
    return "VARIATION SELECTOR" in unicodedata.name(char, "")


def _characters(path: str, index: int = 0) -> frozenset[str]:
    return frozenset(map(chr, FT2Font(path, face_index=index).get_charmap()))


@cache
def _usual_characters() -> frozenset[str]:
    return _characters(font_manager.findfont(font_manager.FontProperties(family=[USUAL_FONT])))


@cache
def installed_fonts() -> dict[str, frozenset[str]]:
    """Return the characters of each family's plainest face, with the families best suited to labels first."""
    # Matplotlib lists the fonts once, and never sees one that is installed later.
    listed = {font.fname for font in fontManager.ttflist}
    for path in sorted(set(font_manager.findSystemFonts()) - listed):
        with suppress(OSError, RuntimeError, ValueError):  # a damaged font, or one of bitmaps
            fontManager.addfont(path)
    families: dict[str, frozenset[str]] = {}
    for font in sorted(fontManager.ttflist, key=_preference):
        if font.name not in families and not font.name.startswith(_UNFIT):
            with suppress(OSError, RuntimeError):
                families[font.name] = _characters(font.fname, font.index)
    return families


def _preference(font: FontEntry) -> tuple[bool, int, bool, bool, str]:
    weight = font_manager.weight_dict.get(str(font.weight)) or int(font.weight)
    return (
        font.style != "normal",
        abs(weight - _REGULAR),
        "Mono" in font.name,
        "Sans" not in font.name,
        font.name,
    )
