"""What Delta's charts share: short labels, their places, the groups' marks and a key to those."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from stylescope.report.drawing import FONT_SIZE, WIDTH, Chart, Layer, key, text_width
from stylescope.report.looks import Look, Palette
from stylescope.report.wording import shorten

MOST_KEYS = 30
LABEL_SIZE = FONT_SIZE - 1
_MOST_VECTOR_POINTS = 3000
_KEY_ROW = 0.175  # inches
_SIDES = ((1, 0), (-1, 0), (0, 1), (0, -1), (0.7, 1), (-0.7, 1), (0.7, -1), (-0.7, -1))


def short_labels(names: pd.Series, groups: pd.Series, *, with_group: bool = True) -> list[str]:
    """Return the names without their folders, and with or without their groups."""
    stems = names.str.rsplit("/", n=1).str[-1]
    if (stems == "").any() or pd.concat([stems, groups], axis=1).duplicated().any():
        stems = names
    labels, all_short = [], stems.str.len().max() <= 28
    for stem, group in zip(stems, groups, strict=True):
        title = stem.removeprefix(f"{group}_") or stem
        if not with_group:
            labels.append(shorten(title, 20))
        elif group in stem and (all_short or title == stem):
            labels.append(shorten(stem, 28))
        else:
            labels.append(f"{shorten(group, 18)}: {shorten(title, 20)}")
    return labels


def label_width(label: str, size: float = LABEL_SIZE) -> float:
    """Return a label's width in inches."""
    return text_width([label]) * size / FONT_SIZE


def mark_style(look: Look) -> dict[str, Any]:
    """Return a group's mark, as keywords for `plot`."""
    face, edge = (look.colour, 0) if look.filled else ("white", 0.7)
    return {"color": look.colour, "marker": look.marker, "mfc": face, "mew": edge, "ls": "none"}


def draw_marks(figure: Chart, axes: Axes, points: pd.DataFrame, palette: Palette, size: float) -> None:
    """Draw `x` and `y` in the look of each `group`, with the largest underneath. Readers can ask a `name`."""
    many = len(points) > _MOST_VECTOR_POINTS
    for group, rows in sorted(points.groupby("group", sort=False), key=lambda pair: -len(pair[1])):
        look = palette.group(group)
        (marks,) = axes.plot(rows["x"], rows["y"], ms=size, rasterized=many, zorder=3, **mark_style(look))
        if not many:
            figure.explore(Layer(group, look, marks, list(rows["name"])))


def chart_with_key(height: float, groups: Sequence[str], palette: Palette) -> Chart:
    """Return a figure with so many inches to draw in, and beneath those a key to the groups, if any."""
    listed = list(groups)[:MOST_KEYS]
    if not listed:
        return Chart(figsize=(WIDTH, height))
    names = [shorten(group) for group in listed]
    rows = math.ceil(len(names) / max(1, int(WIDTH / (text_width(names) + 0.55))))
    figure = Chart(figsize=(WIDTH, height + _KEY_ROW * rows + 0.08))
    keys = [key(look.colour, look.marker, filled=look.filled) for look in map(palette.group, listed)]
    columns = math.ceil(len(names) / rows)
    figure.legend(
        keys, names, loc="lower center", ncols=columns, borderpad=0, borderaxespad=0.4, columnspacing=1.4
    )
    return figure


def label_spots(labels: Sequence[str], spots: np.ndarray, room: np.ndarray) -> dict[int, np.ndarray]:
    """Return each label's centre by its place, in inches. One with no room beside its point is left out."""
    centres, reaches, placed = list(spots), [np.full(2, 0.04)] * len(spots), {}
    for place, (label, spot) in enumerate(zip(labels, spots, strict=True)):
        half = np.array([label_width(label) / 2 + 0.01, 0.05])
        for side in _SIDES:
            centre = spot + (half + 0.05) * side
            inside = (centre > half).all() and (centre + half < room).all()
            if inside and not (abs(centre - np.array(centres)) < half + np.array(reaches)).all(axis=1).any():
                centres.append(centre)
                reaches.append(half)
                placed[place] = centre
                break
    return placed
