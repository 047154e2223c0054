"""The chart that most sections use: labelled rows, a panel a measure, and a mark a series."""

import math
import textwrap
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from stylescope.report.drawing import BAND, GREY, INK, WIDTH, add_axes, key, look, text_width
from stylescope.report.wording import shorten

_MOST_COLUMNS = 6
_GAP, _MARGIN, _LINE, _TICKS = 0.14, 0.1, 0.15, 0.28  # inches
_LEAST_PLOT, _LEAST_PANEL, _TITLE_CHARACTER = 4.0, 0.8, 0.078  # inches


def dot_chart(
    marks: pd.DataFrame,
    labels: Sequence[str],
    axis_label: str,
    *,
    rules: Mapping[str, float] | None = None,
    shared_scale: bool = True,
    fill_means: tuple[str, str] | None = None,
) -> Figure:
    """`marks` has `row` (an index of `labels`), `panel`, `series`, `value`; maybe `low`, `high`, `filled`.

    Panels and series come in order of appearance. `rules` puts a dashed line in the panels that it names, and
    `fill_means` tells the legend what a filled and a hollow mark stand for. Every scale takes in zero.
    """
    marks = marks.assign(**{name: marks.get(name, np.nan) for name in ("low", "high")})
    marks = marks.assign(filled=marks.get("filled", True))
    panels, series = list(marks["panel"].unique()), list(marks["series"].unique())
    labels = [shorten(label, 56) for label in labels]
    bands = math.ceil(len(panels) / _MOST_COLUMNS)
    columns = math.ceil(len(panels) / bands)
    left = text_width(labels) + 2 * _MARGIN
    width = max((max(WIDTH - left - 2 * _MARGIN, _LEAST_PLOT) + _GAP) / columns - _GAP, _LEAST_PANEL)
    letters = int((width + _GAP / 2) / _TITLE_CHARACTER)
    titles = [_wrap(panel, letters) for panel in panels]
    heading = _LINE * max(map(len, titles)) + 0.06
    height = len(labels) * max(0.2, 0.06 + 0.085 * len(series))

    keys = [(key(*look(index)), name) for index, name in enumerate(series) if name]
    if fill_means:
        keys += [(key(INK, "o"), fill_means[0]), (key(INK, "o", filled=False), fill_means[1])]
    top = _MARGIN + 0.2 * math.ceil(len(keys) / 5)
    band = heading + height + _TICKS
    across, down = left + columns * (width + _GAP) - _GAP + 2 * _MARGIN, top + bands * band + 0.22
    figure = Figure(figsize=(across, down))
    for number, panel in enumerate(panels):
        line, column = divmod(number, columns)
        axes = add_axes(figure, left + column * (width + _GAP), top + line * band + heading, width, height)
        axes.set_title("\n".join(titles[number]), pad=4)
        own = marks[marks["panel"] == panel]
        _frame(axes, len(labels), marks if shared_scale else own, width)
        if rules and panel in rules:
            axes.axvline(rules[panel], color=INK, lw=0.7, ls=(0, (3, 2)), zorder=1)
        _marks(axes, own, series)
        for row, label in enumerate(labels if column == 0 else ()):
            axes.text(
                -0.06 / width, row, label, ha="right", va="center", transform=axes.get_yaxis_transform()
            )
    figure.text((across + left - 2 * _MARGIN) / 2 / across, _MARGIN / down, axis_label, ha="center")
    if keys:
        handles, names = zip(*keys, strict=True)
        figure.legend(handles, names, loc="upper right", ncols=5, borderaxespad=0.2, columnspacing=1.2)
    return figure


def _wrap(title: str, letters: int) -> list[str]:
    """Lines that break at spaces, hyphens and underscores."""
    lines = textwrap.wrap(shorten(title, 3 * letters).replace("_", "_ "), letters)
    return [line.replace("_ ", "_") for line in lines]


def _frame(axes: Axes, rows: int, marks: pd.DataFrame, width: float) -> None:
    values = np.nan_to_num(marks[["value", "low", "high"]].to_numpy(float))
    low, high = values.min(initial=0), values.max(initial=0)
    pad = 0.06 * (high - low) or 1
    low, high = low - pad if low < 0 else 0, high + pad
    axes.set(xlim=(low, high), ylim=(rows - 0.5, -0.5))
    axes.set_xticks(_ticks(low, high, width))
    axes.xaxis.set_major_formatter(lambda tick, _: f"{round(tick, 12):zg}".replace("-", "−"))
    axes.yaxis.set_visible(False)
    axes.spines[["left", "right", "top"]].set_visible(False)
    stripes = [[(low, y - 0.5), (high, y - 0.5), (high, y + 0.5), (low, y + 0.5)] for y in range(0, rows, 2)]
    axes.add_collection(PolyCollection(stripes, facecolors=BAND, linewidths=0, zorder=0), autolim=False)
    axes.axvline(0, color=GREY, lw=0.6, zorder=1)


def _ticks(low: float, high: float, width: float) -> np.ndarray:
    """Round values, as many as have room in so many inches."""
    least = (high - low) / width * np.clip(width / 6, 0.25, 0.55)
    steps = np.array([1, 2, 4, 5, 10]) * 10.0 ** math.floor(math.log10(least))
    step = steps[steps >= least][0]
    return step * np.arange(math.ceil(low / step), math.floor(high / step) + 1)


def _marks(axes: Axes, marks: pd.DataFrame, series: Sequence[str]) -> None:
    rows, values, lows, highs = marks[["row", "value", "low", "high"]].to_numpy(float).T
    names, filled = marks["series"].to_numpy(), marks["filled"].to_numpy(bool)
    for index, name in enumerate(series):
        colour, marker = look(index)
        y = rows + (index - (len(series) - 1) / 2) * 0.8 / len(series)
        own = (names == name) & np.isfinite(values)
        if (ranged := own & np.isfinite(lows)).any():
            bars = np.transpose([[lows[ranged], highs[ranged]], [y[ranged], y[ranged]]])
            axes.add_collection(LineCollection(list(bars), colors=colour, linewidths=0.9), autolim=False)
        for chosen, face in ((own & filled, colour), (own & ~filled, "white")):
            if chosen.any():
                x, at = values[chosen], y[chosen]
                axes.plot(x, at, marker, color=colour, mfc=face, ms=4.2, mew=0.8, zorder=3, clip_on=False)
