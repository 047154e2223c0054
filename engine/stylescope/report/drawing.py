"""The look that all figures share.

Figures are laid out by hand, in inches: an automatic layout would draw each of them twice more.
"""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from io import BytesIO
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from stylescope.report.fonts import USUAL_FONT, fallback_fonts
from stylescope.report.looks import BAND, GREY, INK, Look, look

__all__ = ["BAND", "GREY", "INK", "look"]

WIDTH = 7.2  # inches: the text width of a journal page
FONT_SIZE = 8
FURTHER_GROUPS = "Further groups"  # the label of those that a legend has no room for
_SCREEN_DPI = 130
_STYLE: Any = {
    "font.size": FONT_SIZE,
    "font.sans-serif": [USUAL_FONT, "Helvetica", "Arial"],
    "text.color": INK,
    "text.parse_math": False,
    "text.hinting": "no_hinting",
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "axes.titlesize": FONT_SIZE,
    "axes.titleweight": "bold",
    "axes.titley": 1.0,
    "legend.frameon": False,
    "legend.handletextpad": 0.4,
    "svg.fonttype": "none",
    "svg.hashsalt": "stylescope",
}


@contextmanager
def house_style() -> Iterator[None]:
    """Figures made and saved inside look the same whatever the user's own settings, which come back after."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        # Letters that no font has are reported once, when the figures are saved.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        yield


@dataclass(frozen=True)
class Layer:
    """One group's marks on a map. `names` says which text or work each point of `marks` is."""

    label: str
    look: Look
    marks: Line2D
    names: Sequence[str]


class Chart(Figure):
    """A figure that keeps its look when a user saves it, and that a notebook shows without pyplot."""

    layers: tuple[Layer, ...] = ()

    def explore(self, layer: Layer, *others: Artist) -> None:
        """Let the report's reader point at a layer's marks, and hide them along with the `others`.

        Layers with one label, as in several panels, are hidden together.
        """
        for number, artist in enumerate([layer.marks, *others]):
            artist.set(gid=f"layer-{len(self.layers)}-{number}", rasterized=False)
        self.layers += (layer,)

    def place(self, left: float, top: float, width: float, height: float) -> Axes:
        """Return new axes, placed in inches from the top left corner."""
        across, down = self.get_size_inches()
        return self.add_axes((left / across, 1 - (top + height) / down, width / across, height / down))

    def in_inches(self) -> Axes:
        """Return bare axes over the whole figure, in inches from the top left corner.

        They can hold many panels. Axes and their ticks are what is slow in Matplotlib.
        """
        across, down = self.get_size_inches()
        axes = self.place(0, 0, across, down)
        axes.set(xlim=(0, across), ylim=(down, 0))
        axes.set_axis_off()
        return axes

    def draw(self, renderer: Any) -> None:
        for text in texts_in(self):
            if wider := fallback_fonts(text.get_text())[0]:
                text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *wider])))
                # Many such fonts have no bold face, and Matplotlib would complain of each.
                text.set_fontweight("normal")
        # Ticks are made, and fonts are found, by the settings of the moment of drawing.
        with matplotlib.rc_context(_STYLE):
            super().draw(renderer)

    def _repr_png_(self) -> bytes:
        png = BytesIO()
        self.savefig(png, format="png", dpi=_SCREEN_DPI)
        return png.getvalue()


def texts_in(artist: Artist) -> Iterator[Text]:
    """Yield the texts in a figure. Hidden scales are passed over, since asking for their ticks makes them."""
    if isinstance(artist, Text):
        yield artist
    for child in artist.get_children():
        if not isinstance(child, Axis) or child.axes.axison:
            yield from texts_in(child)


def key(colour: str, marker: str, *, filled: bool = True, line: str = "none") -> Line2D:
    """Return a legend's sample of a series."""
    face = colour if filled else "white"
    return Line2D([], [], color=colour, marker=marker, markerfacecolor=face, ms=4.5, mew=0.8, ls=line, lw=1)


def plot_texts(axes: Axes, points: pd.DataFrame, look: Look, size: float) -> Line2D:
    """Return the marks, newly drawn, of one group's texts at their `x` and `y`."""
    face, edge = (look.colour, 0) if look.filled else ("none", 0.6)
    return axes.plot(
        points["x"], points["y"], look.marker, color=look.colour, mfc=face, mew=edge, ms=size, alpha=0.8
    )[0]


def text_width(labels: Iterable[str]) -> float:
    """Return the width of the widest label, in inches."""
    return max(map(_width_in_points, labels)) / 72


@lru_cache(maxsize=4096)
def _width_in_points(label: str) -> float:
    font = FontProperties(family=["sans-serif", *fallback_fonts(label)[0]])
    return text_to_path.get_text_width_height_descent(label, font, False)[0]
