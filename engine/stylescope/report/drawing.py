"""The look that all figures share, and their way to disk.

Figures are laid out by hand, in inches: an automatic layout would draw each of them twice more.
"""

import logging
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.image import imsave
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from stylescope.report.fonts import USUAL_FONT, fallback_fonts, illegible_words
from stylescope.report.looks import BAND, GREY, INK, Look, look
from stylescope.runtime.direction import isolate_names
from stylescope.runtime.errors import listing

__all__ = ["BAND", "GREY", "INK", "look"]

WIDTH = 7.2  # inches: the text width of a journal page
FONT_SIZE = 8
_DPI, _SCREEN_DPI = 300, 130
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
            artist.set_gid(f"layer-{len(self.layers)}-{number}")
        self.layers += (layer,)

    def place(self, left: float, top: float, width: float, height: float) -> Axes:
        """Return new axes, placed in inches from the top left corner."""
        across, down = self.get_size_inches()
        return self.add_axes((left / across, 1 - (top + height) / down, width / across, height / down))

    def draw(self, renderer: Any) -> None:
        for text in _texts(self):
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


def _texts(artist: Artist) -> Iterator[Text]:
    """Yield the texts in a figure. Hidden scales are passed over, since asking for their ticks makes them."""
    if isinstance(artist, Text):
        yield artist
    for child in artist.get_children():
        if not isinstance(child, Axis) or child.axes.axison:
            yield from _texts(child)


def key(colour: str, marker: str, *, filled: bool = True, line: str = "none") -> Line2D:
    """Return a legend's sample of a series."""
    face = colour if filled else "white"
    return Line2D([], [], color=colour, marker=marker, markerfacecolor=face, ms=4.5, mew=0.8, ls=line, lw=1)


def text_width(labels: Iterable[str]) -> float:
    """Return the width of the widest label, in inches."""
    return max(map(_width_in_points, labels)) / 72


def _width_in_points(label: str) -> float:
    font = FontProperties(family=["sans-serif", *fallback_fonts(label)[0]])
    return text_to_path.get_text_width_height_descent(label, font, False)[0]


def save_figures(figures: Mapping[str, Callable[[], Figure]], folder: Path) -> dict[str, bytes]:
    """Draw each figure, and write its PNG and its SVG, with no date in either. Return the SVGs by name."""
    folder.mkdir(parents=True, exist_ok=True)
    write_png = partial(imsave, dpi=_DPI, origin="upper", pil_kwargs={"compress_level": 1})
    pngs = []
    illegible: set[str] = set()
    # Compressing a PNG takes as long as drawing it, so other threads do that while the next is drawn.
    with house_style(), ThreadPoolExecutor(2) as pool:
        for name, draw in figures.items():
            canvas = FigureCanvasAgg(draw())
            canvas.figure.set_dpi(_DPI)
            canvas.draw()
            for text in _texts(canvas.figure):
                illegible.update(illegible_words(text.get_text()))
            pngs.append(pool.submit(write_png, folder / f"{name}.png", canvas.buffer_rgba()))
            canvas.figure.savefig(folder / f"{name}.svg", dpi=_DPI, metadata={"Date": None})
    for written in pngs:
        written.result()
    if illegible:
        message = (
            f"No installed font has the letters of {listing(sorted(illegible), 3)}, so the PNG figures "
            "show boxes for them. Install one that does, such as a Noto font, and run again. The report and "
            "the SVG figures use the reader's fonts."
        )
        logging.getLogger("stylescope").warning(isolate_names(message))
    return {name: (folder / f"{name}.svg").read_bytes() for name in figures}
