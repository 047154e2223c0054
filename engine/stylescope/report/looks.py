"""The colours and markers of series, and the one colour that an author has in every figure."""

from collections import Counter
from typing import NamedTuple

import pandas as pd

INK, GREY, BAND = "#222222", "#8a8a8a", "#f2f2f2"
# Okabe and Ito's colours without their yellow, which is too faint on white, then others far from those.
_COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#882255", "#332288"),
    *("#999933", "#7a4a1d", "#9a4fd6", "#14532d", "#e8204f", "#20c5b5", "#5c6f82", "#72c02c"),
)
_MARKERS = "os^DvPX<>p*"


class Look(NamedTuple):
    """How a group's texts are marked. An LLM's marks are not filled."""

    colour: str
    marker: str
    filled: bool = True


UNLISTED = Look(GREY, ".")


def look(index: int) -> tuple[str, str]:
    """Return a colour and a marker. Neighbours differ in both, and no pair comes twice in 176."""
    return _COLOURS[index % len(_COLOURS)], _MARKERS[index % len(_MARKERS)]


class Palette:
    """Gives each author a colour, which their imitations share. Groups of one colour differ in mark or fill.

    `groups` has `group`, `author` and `generator`. A group with no author gets a colour of its own.
    """

    def __init__(self, groups: pd.DataFrame) -> None:
        rows = list(groups.reindex(columns=["group", "author", "generator"]).itertuples(index=False))
        authors = dict.fromkeys(row.author for row in rows if row.author)
        self._places = {author: place for place, author in enumerate(authors)}
        self._looks: dict[object, Look] = {}
        taken: Counter[tuple[int, bool]] = Counter()
        unsigned = iter(range(len(authors), len(authors) + len(rows)))
        for group, author, generator in rows:
            place, human = self._places[author] if author else next(unsigned), not generator
            self._looks[group] = Look(look(place)[0], look(place + taken[place, human])[1], human)
            taken[place, human] += 1

    def group(self, name: str) -> Look:
        """Return a group's look, or grey dots if the corpus has no such group."""
        return self._looks.get(name, UNLISTED)

    def colours(self, groups: pd.Series) -> pd.Series:
        """Return the colour of each of these groups."""
        return groups.map(lambda name: self.group(name).colour)

    def author_colours(self, authors: pd.Series) -> pd.Series:
        """Return the colour of each of these authors."""
        return authors.map(lambda name: self.author(name).colour)

    def author(self, name: str) -> Look:
        """Return the look of an author's own texts, or grey dots if the corpus has no such author."""
        return Look(*look(self._places[name])) if name in self._places else UNLISTED
