"""The words that each side prefers, with the share of both sides' slices that hold them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from stylescope.report.drawing import FONT_SIZE, WIDTH, Chart
from stylescope.report.looks import BAND, GREY, INK, Look
from stylescope.report.wording import shorten

_ROW, _HEAD, _FOOT, _WORDS, _PLOT = 0.155, 0.3, 0.25, 1.25, 2.1  # inches


class Panel(NamedTuple):
    """A side's name and look, and the rows of `zeta` for the words that it prefers."""

    name: str
    look: Look
    words: pd.DataFrame


def zeta_chart(pairs: Sequence[tuple[Panel, Panel]]) -> Chart:
    """Return a band for each pair, with the primary side's words on the left."""
    heights = [_HEAD + _ROW * max(len(panel.words) for panel in pair) + _FOOT for pair in pairs]
    height = sum(heights) + 0.2
    figure = Chart(figsize=(WIDTH, height))
    axes = figure.place(0, 0, WIDTH, height)
    axes.set(xlim=(0, WIDTH), ylim=(height, 0))
    axes.set_axis_off()
    for pair, foot, band in zip(pairs, np.cumsum(heights), heights, strict=True):
        for column, panel in enumerate(pair):
            left, top = column * WIDTH / 2 + _WORDS, foot - band + _HEAD
            _draw_scale(axes, left, top, foot - _FOOT)
            _draw_words(axes, panel.words, (left, top), [side.look for side in pair])
            _draw_dots(axes, np.array([left - _WORDS + 0.25]), np.array([top - 0.13]), panel.look)
            title = f"Preferred by {shorten(panel.name, 34)}"
            axes.text(left - _WORDS + 0.35, top - 0.13, title, va="center", weight="bold")
    axes.text(WIDTH / 2, height - 0.08, "Share of the slices that hold the word", ha="center")
    return figure


def _draw_scale(axes: Axes, left: float, top: float, foot: float) -> None:
    ticks = {label: left + share * _PLOT for label, share in (("0", 0), ("50%", 0.5), ("100%", 1))}
    axes.add_collection(
        LineCollection([[(x, top), (x, foot)] for x in ticks.values()], colors=BAND, lw=1.2, zorder=0)
    )
    for label, x in ticks.items():
        axes.text(x, foot + 0.13, label, ha="center", size=FONT_SIZE - 1)


def _draw_words(axes: Axes, words: pd.DataFrame, corner: tuple[float, float], looks: Sequence[Look]) -> None:
    left, top = corner
    rows = top + _ROW * (np.arange(len(words)) + 0.5)
    ends = left + _PLOT * words[["primary_share", "secondary_share"]].to_numpy().T
    lines = [[(one, y), (other, y)] for one, other, y in zip(*ends, rows, strict=True)]
    axes.add_collection(LineCollection(lines, colors=GREY, lw=0.8, zorder=1))
    for shares, look in zip(ends, looks, strict=True):
        _draw_dots(axes, shares, rows, look)
    for word, doubt, y in zip(words["word"], words["doubt"], rows, strict=True):
        label, colour = shorten(word, 15) + "*" * bool(doubt), GREY if doubt else INK
        axes.text(left - 0.1, y, label, ha="right", va="center", color=colour)


def _draw_dots(axes: Axes, x: np.ndarray, y: np.ndarray, look: Look) -> None:
    face = look.colour if look.filled else "white"
    axes.plot(x, y, ls="none", marker=look.marker, color=look.colour, mfc=face, ms=4.5, mew=0.8)
