"""Numbers and names as a reader would say them."""

import math
from collections.abc import Iterable

from stylescope.runtime.direction import CONTROL, RIGHT_TO_LEFT
from stylescope.workspace.settings import FULL

MISSING = "–"
GIVE_LENGTHS = "Supply the lengths as the feature words, or set equal_lengths=false if they are alike."
FIRM, LIKELY = 0.95, 0.75  # shares of the bootstrap resamples that a leader wins
_JOINERS = "\u200c\u200d"  # invisible, but part of the spelling in Persian and Indic scripts
_LEFT_TO_RIGHT_MARK = "\u200e"
_SIZES = ((0.1, "very weak"), (0.3, "weak"), (0.5, "moderate"), (math.inf, "strong"))


def number(value: float, digits: int = 2) -> str:
    """Return the value with a true minus sign, unless it rounds to zero."""
    return MISSING if math.isnan(value) else f"{value:z.{digits}f}".replace("-", "−")


def measure(value: float) -> str:
    """Return a value of unknown scale, with three digits or more."""
    return MISSING if math.isnan(value) else f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def p_value(p: float, alpha: float) -> str:
    """Return p with enough digits to stay on its side of alpha."""
    if math.isnan(p):
        return MISSING
    written = (f"{p:#.{digits}g}" for digits in range(2, 18))
    return next(text for text in written if (float(text) < alpha) == (p < alpha))


def percent(share: float) -> str:
    """Return the nearest percentage, but never one that seems to reach a threshold that it misses."""
    if math.isnan(share):
        return MISSING
    whole = round(100 * share)
    whole -= whole / 100 in (LIKELY, FIRM, 1) and share < whole / 100 - 1e-9
    return "under 1%" if 0 < share < 0.01 else f"{whole}%"


def percent_span(shares: Iterable[float]) -> str:
    """Return the range from the least share to the greatest."""
    ordered = sorted(shares)
    return span(map(percent, (ordered[0], ordered[-1])))


def count(n: int, noun: str, plural: str = "") -> str:
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def series(names: Iterable[str], most: int = 6, joint: str = "and") -> str:
    """Return `a, b and c`, with a count in place of the names beyond `most`."""
    listed = list(names)
    if len(listed) > most:
        listed = [*listed[: most - 1], f"{len(listed) - most + 1:,} others"]
    return f"{', '.join(listed[:-1])} {joint} {listed[-1]}" if len(listed) > 1 else "".join(listed)


def span(words: Iterable[str]) -> str:
    """Return `weak to moderate`, or `weak` if the ends are alike."""
    return " to ".join(dict.fromkeys(words))


def size(r: float) -> str:
    """Return Cohen's word for the size of r, as it is printed."""
    return next(word for limit, word in _SIZES if round(abs(r), 2) < limit)


def firmness(share: float) -> str:
    return "firm" if share >= FIRM else "likely but not firm" if share >= LIKELY else "uncertain"


def space_label(space: str) -> str:
    return "Full space" if space == FULL else f"{space.removeprefix('umap')}-D UMAP"


def space_name(space: str) -> str:
    return "the full space" if space == FULL else f"the {space_label(space)} space"


def opening(text: str, most: int = 120) -> str:
    """Return a text's first characters on one line. It ends with a whole word, if the script has spaces."""
    start = " ".join(text[: 20 * most].split())
    if len(start) <= most:
        return start
    space = start.rfind(" ", most // 2, most + 1)
    return f"{start[: space if space > 0 else most]}…"


def shorten(name: str, most: int = 40) -> str:
    """Return a label on one line. The middle goes, since names that open alike often end differently.

    A right-to-left one gets invisible marks that keep it in its place, as fonts have no isolates.
    """
    kept = _JOINERS + _LEFT_TO_RIGHT_MARK
    name = "".join(char if char.isprintable() or char in kept else " " for char in CONTROL.sub("", name))
    name = " ".join(name.split())
    mark = _LEFT_TO_RIGHT_MARK if RIGHT_TO_LEFT.search(name) else ""
    most -= 2 * len(mark)
    label = name if len(name) <= most else f"{name[: most // 2]}…{name[-((most - 1) // 2) :]}"
    return mark + label + mark
