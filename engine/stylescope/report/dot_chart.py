"""The chart that most sections use: labelled rows, a panel a measure, and a mark a series."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection

from stylescope.report.drawing import BAND, FONT_SIZE, GREY, INK, WIDTH, Chart, key, look, text_width
from stylescope.report.wording import shorten

_MOST_COLUMNS = 6
_SHADES = (INK, GREY, "#555555")
_GAP, _MARGIN, _LINE, _TICKS = 0.14, 0.1, 0.15, 0.28  # inches
_LEAST_PLOT, _LEAST_PANEL, _TITLE_CHARACTER, _DIGIT = 4.0, 0.8, 0.078, 0.07  # inches


def dot_chart(
    marks: pd.DataFrame,
    labels: Sequence[str],
    axis_label: str,
    *,
    rules: Mapping[str, float] | None = None,
    shared_scale: bool = True,
    fill_means: tuple[str, str] | None = None,
) -> Chart:
    """Return a row of dots for each of `labels`, in one or more panels.

    `marks` has `row` (an index of `labels`), `panel`, `series`, `value`; maybe `low`, `high`, `filled`.
    Every scale takes in zero, or the one value of the column `origin`. Series differ in their markers.
    Colours are for authors: a mark is black or grey unless it has a `colour`.

    Panels and series come in order of appearance. `rules` puts a dashed line in the panels that it names, and
    `fill_means` tells the legend what a filled and a hollow mark stand for.
    """
    marks = marks.assign(**{name: marks.get(name, np.nan) for name in ("low", "high")})
    marks = marks.assign(filled=marks["filled"].ne(False) if "filled" in marks else True)
    marks = marks.reset_index(drop=True)
    origin = marks["origin"].iloc[0] if "origin" in marks else 0
    panels, series = list(marks["panel"].unique()), list(marks["series"].unique())
    shades = marks["series"].map({name: _SHADES[index % len(_SHADES)] for index, name in enumerate(series)})
    marks["colour"] = marks["colour"].fillna(shades) if "colour" in marks else shades
    labels = [shorten(label, 56) for label in labels]
    bands = math.ceil(len(panels) / _MOST_COLUMNS)
    columns = math.ceil(len(panels) / bands)
    left = text_width(labels) + 2 * _MARGIN
    width = max((max(WIDTH - left - 2 * _MARGIN, _LEAST_PLOT) + _GAP) / columns - _GAP, _LEAST_PANEL)
    letters = int((width + _GAP / 2) / _TITLE_CHARACTER)
    titles = [_wrap(panel, letters) for panel in panels]
    heading = _LINE * max(map(len, titles)) + 0.06
    height = len(labels) * max(0.2, 0.06 + 0.085 * len(series))

    keys = []
    for index, (name, own) in enumerate(marks.groupby("series", sort=False)):
        colour = own["colour"].iloc[0] if own["colour"].nunique() == 1 else INK
        if name:
            keys.append(
                (key(colour, look(index)[1], filled=bool(fill_means or own["filled"].any())), str(name))
            )
    if fill_means:
        keys += [(key(INK, "o"), fill_means[0]), (key(INK, "o", filled=False), fill_means[1])]
    top = _MARGIN + 0.2 * math.ceil(len(keys) / 5)
    band = heading + height + _TICKS
    across, down = left + columns * (width + _GAP) - _GAP + 2 * _MARGIN, top + bands * band + 0.22
    figure = Chart(figsize=(across, down))
    axes = figure.in_inches()
    pitch, panel_of = height / len(labels), pd.factorize(marks["panel"])[0]
    values = marks[["value", "low", "high"]].to_numpy(float)
    spots, tops = np.empty_like(values), np.empty(len(marks))
    for number, panel in enumerate(panels):
        line, column = divmod(number, columns)
        x, y = left + column * (width + _GAP), top + line * band + heading
        mine = panel_of == number
        low, high = _limits(values if shared_scale else values[mine], origin)
        inches = width / (high - low)
        zero = x - low * inches
        axes.text(x + width / 2, y - 0.04, "\n".join(titles[number]), ha="center", va="bottom", weight="bold")
        ticks = {f"{tick:zg}".replace("-", "−"): zero + tick * inches for tick in _ticks(low, high, width)}
        if columns > 1:  # A label that overhangs its panel would run into the neighbour's.
            reach = (width + _GAP) / 2
            ticks = {
                t: at for t, at in ticks.items() if abs(at - x - width / 2) + _DIGIT * len(t) / 2 < reach
            }
        _frame(axes, (x, x + width), y + pitch * np.arange(len(labels) + 1), zero + origin * inches, ticks)
        if rules and panel in rules:
            axes.plot([zero + rules[panel] * inches] * 2, [y, y + height], color=INK, lw=0.7, ls=(0, (3, 2)))
        for row, label in enumerate(labels if column == 0 else ()):
            axes.text(x - 0.06, y + (row + 0.5) * pitch, label, ha="right", va="center")
        spots[mine], tops[mine] = zero + values[mine] * inches, y
    dodge = (pd.factorize(marks["series"])[0] - (len(series) - 1) / 2) * 0.8 / len(series)
    heights = tops + (marks["row"].to_numpy() + 0.5 + dodge) * pitch
    _marks(axes, marks, spots, heights, series)
    axes.text((across + left) / 2 - _MARGIN, down - _MARGIN, axis_label, ha="center")
    if keys:
        handles, names = zip(*keys, strict=True)
        figure.legend(handles, names, loc="upper right", ncols=5, borderaxespad=0.2, columnspacing=1.2)
    return figure


def _wrap(title: str, letters: int) -> list[str]:
    """Lines that break at spaces, hyphens and underscores."""
    lines = textwrap.wrap(shorten(title, 3 * letters).replace("_", "_ "), letters)
    return [line.replace("_ ", "_") for line in lines]


def _limits(values: np.ndarray, origin: float) -> tuple[float, float]:
    values = np.nan_to_num(values, nan=origin)
    low, high = values.min(initial=origin), values.max(initial=origin)
    pad = 0.06 * (high - low) or 1
    return low - pad if low else 0, high + pad


def _frame(
    axes: Axes, sides: tuple[float, float], edges: np.ndarray, zero: float, ticks: Mapping[str, float]
) -> None:
    """Draw a panel's stripes, between the `edges` of its rows, with its zero line and its scale."""
    (left, right), foot = sides, edges[-1]
    stripes = [[(left, a), (right, a), (right, b), (left, b)] for a, b in list(pairwise(edges))[::2]]
    axes.add_collection(PolyCollection(stripes, facecolors=BAND, linewidths=0, zorder=0), autolim=False)
    lines = [[(zero, edges[0]), (zero, foot)], [(left, foot), (right, foot)]]
    lines += [[(x, foot), (x, foot + 0.035)] for x in ticks.values()]
    axes.add_collection(LineCollection(lines, colors=GREY, linewidths=0.6, zorder=1), autolim=False)
    for label, x in ticks.items():
        axes.text(x, foot + 0.15, label, ha="center", size=FONT_SIZE - 1)


def _ticks(low: float, high: float, width: float) -> np.ndarray:
    """Round values, as many as have room in so many inches."""
    least = (high - low) / width * np.clip(width / 6, 0.25, 0.55)
    steps = np.array([1, 2, 4, 5, 10]) * 10.0 ** math.floor(math.log10(least))
    step = steps[steps >= least][0]
    return step * np.arange(math.ceil(low / step), math.floor(high / step) + 1)


def _marks(axes: Axes, marks: pd.DataFrame, spots: np.ndarray, y: np.ndarray, series: Sequence[str]) -> None:
    """Draw the marks at heights `y`. `spots` has the places of each one's value and its interval's ends."""
    values, lows, highs = spots.T
    names, filled = marks["series"].to_numpy(), marks["filled"].to_numpy(bool)
    colours = marks["colour"].to_numpy()
    if (ranged := np.isfinite(values) & np.isfinite(lows)).any():
        bars = np.transpose([[lows[ranged], highs[ranged]], [y[ranged], y[ranged]]])
        lines = LineCollection(list(bars), colors=list(colours[ranged]), lw=0.9, zorder=1.5)
        axes.add_collection(lines, autolim=False)
    for name, colour in dict.fromkeys(zip(names, colours, strict=True)):
        marker = look(series.index(name))[1]
        own = (names == name) & (colours == colour) & np.isfinite(values)
        for chosen, face in ((own & filled, colour), (own & ~filled, "white")):
            if chosen.any():
                axes.plot(values[chosen], y[chosen], marker, color=colour, mfc=face, ms=4.2, mew=0.8)
