"""Draws the corpus as points and coverage ellipses."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Rectangle
from scipy.spatial.distance import cdist

from stylescope.report.drawing import (
    FONT_SIZE,
    FURTHER_GROUPS,
    GREY,
    WIDTH,
    Chart,
    Layer,
    key,
    plot_texts,
    text_width,
)
from stylescope.report.looks import UNLISTED, Look
from stylescope.report.wording import shorten

_TURN = np.linspace(0, 2 * np.pi, 61)
_TAG = {"boxstyle": "round,pad=0.2", "facecolor": "white", "linewidth": 0.7}


def large_map(points: pd.DataFrame, ellipses: pd.DataFrame, layers: pd.DataFrame, title: str) -> Chart:
    """Return one model's map. `points` and `ellipses` name their row of `layers` in `layer`, or -1."""
    labels = _labels(layers)
    outlines = _outlines(ellipses)
    low, high = _bounds(np.vstack([points[["x", "y"]].to_numpy(), *outlines]))
    side = WIDTH - min(text_width(labels), 2.2) - 0.8
    height = max(side * np.clip((high - low)[1] / (high - low)[0], 0.6, 1), 0.175 * len(layers))
    figure = Chart(figsize=(side + text_width(labels) + 0.8, height + 0.55))
    axes = figure.place(0.26, 0.28, side, height)
    axes.set(xticks=[], yticks=[], xlabel="UMAP 1", ylabel="UMAP 2")
    axes.set_title(shorten(title, 56), loc="left")
    size = float(np.clip(100 / math.sqrt(len(points)), 1.2, 5))
    inch = 1.1 * max((high - low) / (side, height))
    (x0, y0), (x1, y1) = (low + high) / 2 + np.outer([-0.5, 0.5], (side * inch, height * inch))
    axes.set(xlim=(x0, x1), ylim=(y0, y1))
    tags = _tag_spots(outlines, 0.2 * inch)
    for layer, rows in sorted(points.groupby("layer"), key=lambda pair: pair[0] % (len(layers) + 1)):
        label, look = layers.loc[layer, ["label", "look"]] if layer >= 0 else (FURTHER_GROUPS, UNLISTED)
        marks, others = plot_texts(axes, rows, look, size), []
        marks.set_zorder(2 - len(rows) / len(points))  # The largest layers go underneath.
        for place in np.flatnonzero(ellipses["layer"] == layer).tolist():
            style: dict[str, Any] = {"ha": "center", "va": "center", "size": FONT_SIZE - 1, "zorder": 5}
            others += [
                _draw_outlines(axes, outlines[[place]], [look], 1.2),
                axes.text(
                    tags[place][0],
                    tags[place][1],
                    str(layer + 1),
                    bbox=_TAG | {"edgecolor": look.colour},
                    **style,
                ),
            ]
        figure.explore(Layer(label, look, marks, list(rows["id"])), *others)
    axes.legend(_keys(layers), labels, loc="upper left", bbox_to_anchor=(1.01, 1), borderaxespad=0)
    return figure


def small_maps(ellipses: Mapping[str, pd.DataFrame], layers: pd.DataFrame) -> Chart:
    """Return each model's ellipses in a cell of its own, and on its own scale."""
    labels = _labels(layers)
    columns = min(len(ellipses), 4 if len(ellipses) in (4, 7, 8) else 5)
    legend_columns = max(1, int(WIDTH / (text_width(labels) + 0.6)))
    across = WIDTH / columns
    side = min(across - 0.1, 2.2)
    down = side + 0.3
    grid = down * math.ceil(len(ellipses) / columns)
    figure = Chart(figsize=(WIDTH, grid + 0.175 * math.ceil(len(layers) / legend_columns) + 0.2))
    axes = figure.place(0, 0, WIDTH, grid)
    axes.set(xlim=(0, WIDTH), ylim=(-grid, 0))
    axes.set_axis_off()
    style: dict[str, Any] = {"ha": "center", "va": "center", "size": FONT_SIZE - 1.5}
    for number, (model, rows) in enumerate(ellipses.items()):
        line, column = divmod(number, columns)
        x, y = (column + 0.5) * across, -line * down - 0.25 - side / 2
        axes.add_artist(Rectangle((x - side / 2, y - side / 2), side, side, fill=False, ec=GREY, lw=0.5))
        axes.text(x, y + side / 2 + 0.09, shorten(model, int(min(across, side + 0.2) * 18)), **style)
        if rows.empty:  # Every group spans unconnected clusters.
            axes.text(x, y, "no ellipses", color=GREY, **style)
            continue
        outlines = _outlines(rows)
        low, high = _bounds(outlines.reshape(-1, 2))
        outlines = (outlines - (low + high) / 2) * 0.86 * side / max(high - low) + (x, y)
        _draw_outlines(axes, outlines, list(layers.loc[rows["layer"], "look"]), 0.8)
        for layer, spot in zip(rows["layer"], _tag_spots(outlines, 0.12), strict=True):
            axes.text(spot[0], spot[1], str(layer + 1), **style, zorder=5)
    figure.legend(_keys(layers, marked=False), labels, loc="lower center", ncols=legend_columns)
    return figure


def _labels(layers: pd.DataFrame) -> list[str]:
    return [f"{number}  {shorten(label)}" for number, label in enumerate(layers["label"], 1)]


def _line(look: Look) -> str:
    return "-" if look.filled else "--"


def _keys(layers: pd.DataFrame, *, marked: bool = True) -> list[Any]:
    return [
        key(look.colour, look.marker if marked else "", filled=look.filled, line=_line(look))
        for look in layers["look"]
    ]


def _outlines(ellipses: pd.DataFrame) -> np.ndarray:
    """Return the ellipses as polygons (ellipses, vertices, 2)."""
    x, y, width, height, angle = ellipses[["x", "y", "width", "height", "angle"]].to_numpy(float).T[..., None]
    ring = (
        x
        + 1j * y
        + (width * np.cos(_TURN) + 1j * height * np.sin(_TURN)) / 2 * np.exp(1j * np.radians(angle))
    )
    return np.stack([ring.real, ring.imag], axis=-1)


def _bounds(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return points.min(axis=0) - 1e-3, points.max(axis=0) + 1e-3


def _draw_outlines(axes: Axes, outlines: np.ndarray, looks: Sequence[Look], width: float) -> LineCollection:
    colours, lines = [look.colour for look in looks], [_line(look) for look in looks]
    rings = LineCollection(list(outlines), colors=colours, linestyles=lines, linewidths=width, zorder=4)
    axes.add_collection(rings, autolim=False)
    return rings


def _tag_spots(outlines: np.ndarray, room: float) -> Sequence[np.ndarray]:
    """Return a point on each outline for its number, clear of other numbers and far from other outlines."""
    spots: list[np.ndarray] = []
    for number, outline in enumerate(outlines):
        score = np.zeros(len(outline))
        if len(outlines) > 1:
            others = np.delete(outlines, number, axis=0).reshape(-1, 2)
            score += cdist(outline, others).min(axis=1)
        if spots:
            score += 100 * cdist(outline, spots).min(axis=1).clip(max=room)
        spots.append(outline[score.argmax()])
    return spots
