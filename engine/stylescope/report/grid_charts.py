"""Small panels side by side: confusion matrices and scatter maps."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Rectangle

from stylescope.report.drawing import (
    FONT_SIZE,
    FURTHER_GROUPS,
    INK,
    WIDTH,
    Chart,
    Layer,
    key,
    plot_texts,
    text_width,
)
from stylescope.report.looks import GREY, UNLISTED, Palette
from stylescope.report.wording import shorten

_GAP, _TITLE, _LEAST_CELL, _MOST_CELL = 0.18, 0.26, 0.2, 0.5  # inches
_SLANTED: dict[str, Any] = {"rotation": 45, "rotation_mode": "anchor", "size": FONT_SIZE - 1}


def confusion_chart(panels: Mapping[str, pd.DataFrame], axis_label: str) -> Chart:
    """Return panels of counts with the same rows and columns. A cell's shade is its share of its row."""
    first = next(iter(panels.values()))
    rows, names = ([shorten(name, 36) for name in labels] for labels in (first.index, first.columns))
    left, below = text_width(rows) + 0.2, 0.72 * text_width(names) + 0.25
    digits = len(str(max(int(counts.to_numpy().max()) for counts in panels.values())))
    least = max(_LEAST_CELL, 0.065 * digits + 0.04) * len(names)
    lines = math.ceil(len(panels) / max(1, min(3, int((WIDTH - left) / (least + _GAP)))))
    columns = math.ceil(len(panels) / lines)
    width = max(least, min((WIDTH - left) / columns - _GAP, max(_MOST_CELL * len(names), 1.8)))
    height = min(width / len(names), 0.26) * len(rows)
    band, used = _TITLE + height + below, left + columns * (width + _GAP)
    figure = Chart(figsize=(max(WIDTH, used), lines * band + 0.2))
    left += max(WIDTH - used, 0) / 2
    axes = figure.in_inches()
    across, down = width / len(names), height / len(rows)
    for number, (title, counts) in enumerate(panels.items()):
        line, column = divmod(number, columns)
        x, y = left + column * (width + _GAP), line * band + _TITLE
        axes.text(x + width / 2, y - 0.06, shorten(title, int(width * 14)), ha="center", weight="bold")
        axes.add_artist(Rectangle((x, y), width, height, fill=False, ec=GREY, lw=0.6, zorder=2))
        for place, name in enumerate(names):
            axes.text(x + (place + 0.5) * across, y + height + 0.05, name, ha="right", va="top", **_SLANTED)
        for place, name in enumerate(rows if column == 0 else ()):
            axes.text(x - 0.05, y + (place + 0.5) * down, name, ha="right", va="center", size=FONT_SIZE - 1)
        _cells(axes, counts.to_numpy(), (x, y), (across, down))
    axes.text(left + (columns * (width + _GAP) - _GAP) / 2, lines * band + 0.12, axis_label, ha="center")
    return figure


def _cells(axes: Axes, counts: np.ndarray, corner: tuple[float, float], size: tuple[float, float]) -> None:
    """Shade and number the cells of a matrix that are not empty."""
    rows, columns = np.nonzero(counts)
    shares = counts[rows, columns] / counts.sum(axis=1)[rows]
    middles = (np.column_stack([columns, rows]) + 0.5) * size + corner
    boxes = middles[:, None] + np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)]) * size
    shades = colormaps["Greys"](0.08 + 0.8 * shares)
    axes.add_collection(PolyCollection(list(boxes), facecolors=shades, ec="white", lw=0.5), autolim=False)
    for (x, y), count, share in zip(middles, counts[rows, columns], shares, strict=True):
        axes.text(
            x, y, count, ha="center", va="center", size=FONT_SIZE - 1.5, c="white" if share > 0.6 else INK
        )


def scatter_chart(panels: Mapping[str, pd.DataFrame], groups: Sequence[str], palette: Palette) -> Chart:
    """Return panels of points, which have `id`, `group`, `x` and `y`. Groups that are not listed are grey."""
    labels, looks = [shorten(group) for group in groups], [palette.group(group) for group in groups]
    columns = len(panels) if len(panels) < 4 else 2 if len(panels) == 4 else 3
    side = min(WIDTH / columns - 0.12, 3.2)
    legend_columns = max(1, int(WIDTH / (text_width(labels) + 0.6)))
    grid = math.ceil(len(panels) / columns) * (side + _TITLE)
    figure = Chart(figsize=(WIDTH, grid + 0.175 * math.ceil(len(labels) / legend_columns) + 0.25))
    for number, (title, points) in enumerate(panels.items()):
        line, column = divmod(number, columns)
        left = (column + 0.5) * WIDTH / columns - side / 2
        axes = figure.place(left, line * (side + _TITLE) + _TITLE, side, side)
        axes.set(xticks=[], yticks=[])
        axes.set_title(shorten(title, int(side * 14)), pad=4)
        size = float(np.clip(60 / math.sqrt(len(points)), 1.2, 4))
        for place, rows in points.groupby(pd.Index(groups).get_indexer(points["group"])):
            label, look = (groups[place], looks[place]) if place >= 0 else (FURTHER_GROUPS, UNLISTED)
            figure.explore(Layer(label, look, plot_texts(axes, rows, look, size), list(rows["id"])))
    keys = [key(look.colour, look.marker, filled=look.filled) for look in looks]
    figure.legend(keys, labels, loc="lower center", ncols=legend_columns)
    return figure
