"""Small panels side by side: confusion matrices and scatter maps."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from stylescope.report.drawing import FONT_SIZE, GREY, INK, WIDTH, Chart, key, look, text_width
from stylescope.report.wording import shorten

_GAP, _TITLE, _LEAST_CELL, _MOST_CELL = 0.18, 0.26, 0.2, 0.5  # inches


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
    for number, (title, counts) in enumerate(panels.items()):
        line, column = divmod(number, columns)
        axes = figure.place(left + column * (width + _GAP), line * band + _TITLE, width, height)
        cells = counts.to_numpy()
        shares = cells / np.maximum(cells.sum(axis=1, keepdims=True), 1)
        axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=0.5)
        axes.invert_yaxis()
        axes.set_title(shorten(title, int(width * 14)), pad=4)
        axes.set_xticks(np.arange(len(names)) + 0.5, names, rotation=45, ha="right", rotation_mode="anchor")
        axes.set_yticks(np.arange(len(rows) if column == 0 else 0) + 0.5, rows if column == 0 else [])
        axes.tick_params(length=0, labelsize=FONT_SIZE - 1)
        for y, x in zip(*np.nonzero(cells), strict=True):
            colour = "white" if shares[y, x] > 0.55 else INK
            axes.text(x + 0.5, y + 0.5, cells[y, x], ha="center", va="center", size=FONT_SIZE - 1.5, c=colour)
    middle = left + (columns * (width + _GAP) - _GAP) / 2
    figure.text(middle / figure.get_figwidth(), 0.08 / figure.get_figheight(), axis_label, ha="center")
    return figure


def scatter_chart(panels: Mapping[str, pd.DataFrame], groups: pd.DataFrame) -> Chart:
    """Return panels of points, which have `group`, `x` and `y`. Groups that are not listed are grey.

    An author's groups share a colour, as on the map of the corpus, and an LLM's marks are hollow.
    """
    labels, hollow = [shorten(group) for group in groups["group"]], list(groups["generator"] != "")
    family = pd.factorize(groups["author"].mask(groups["author"] == "", "/" + groups["group"]))[0]
    turns = groups.groupby([family, groups["generator"] != ""]).cumcount()
    looks = [(look(index)[0], look(index + turn)[1]) for index, turn in zip(family, turns, strict=True)]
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
        places = pd.Index(groups["group"]).get_indexer(points["group"])
        for place, rows in points.groupby(places):
            colour, marker = looks[place] if place >= 0 else (GREY, ".")
            face, edge = ("none", 0.5) if place >= 0 and hollow[place] else (colour, 0)
            axes.plot(rows["x"], rows["y"], marker, color=colour, mfc=face, mew=edge, ms=size, alpha=0.8)
    keys = [key(*marks, filled=not flag) for marks, flag in zip(looks, hollow, strict=True)]
    figure.legend(keys, labels, loc="lower center", ncols=legend_columns)
    return figure
