"""The first two principal components of texts, works or groups."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from stylescope.analyses.delta.marks import (
    LABEL_SIZE,
    MOST_KEYS,
    chart_with_key,
    draw_marks,
    label_spots,
    short_labels,
)
from stylescope.report.drawing import FONT_SIZE, WIDTH, Chart
from stylescope.report.looks import BAND, GREY, Palette
from stylescope.report.wording import shorten

MOST_LABELS = 40
_LEFT, _TOP, _FOOT, _LOWEST, _TALLEST = 0.6, 0.08, 0.58, 2.8, 4.0  # inches


def components_chart(points: pd.DataFrame, poles: Sequence[Sequence[str]], palette: Palette) -> Chart:
    """Return the figure for one level's rows of `delta_pca`, with one scale on both axes.

    `poles` has the words at the low and the high end of each component.
    """
    spots = points[["pc1", "pc2"]].to_numpy()
    low, high = spots.min(axis=0), spots.max(axis=0)
    labelled, width = len(points) <= MOST_LABELS, WIDTH - _LEFT - 0.1
    margins = np.array([1.2, 0.5] if labelled else [0.25, 0.25])
    tallest = _TALLEST if len(points) > 10 else _LOWEST
    inch = max((high - low) / (np.array([width, tallest]) - margins))
    room = np.array([width, max((high - low)[1] / inch + margins[1], _LOWEST)])
    corner = (low + high - room * inch) / 2
    (x0, y0), (x1, y1) = corner, corner + room * inch

    groups = list(points["group"].unique())
    self_named = labelled and (points["name"] == points["group"]).all()
    labels = (
        short_labels(points["name"], points["group"], with_group=len(groups) > MOST_KEYS) if labelled else []
    )
    placed = label_spots(labels, (spots - corner) / inch, room) if labelled else {}
    keyed = [] if self_named and len(placed) == len(points) else groups
    figure = chart_with_key(_TOP + room[1] + _FOOT, keyed, palette)
    axes = figure.place(_LEFT, _TOP, *room)
    axes.set(xlim=(x0, x1), ylim=(y0, y1))
    axes.plot([x0, x1, np.nan, 0, 0], [0, 0, np.nan, y0, y1], color=BAND, lw=0.8, zorder=0)
    size = float(np.clip(90 / math.sqrt(len(points)), 1.6, 5))
    draw_marks(figure, axes, points.assign(x=points["pc1"], y=points["pc2"]), palette, size)
    for place, centre in placed.items():
        x, y = corner + centre * inch
        axes.text(x, y, labels[place], ha="center", va="center", size=LABEL_SIZE)
    for number, axis in enumerate((axes.xaxis, axes.yaxis), 1):
        down, up = map(_first_terms, poles[number - 1])
        ends = " | ".join(filter(None, (down and f"← {down}", up and f"{up} →")))
        share = points[f"pc{number}_share"].iloc[0]
        axis.set_label_text(f"PC{number} ({share:.1%} of the variance)\n{ends}", size=FONT_SIZE - 1)
        axis.set_major_locator(MaxNLocator(4))
        axis.labelpad = 2
    axes.tick_params(labelsize=LABEL_SIZE, color=GREY, length=2, pad=1.5)
    axes.tick_params("y", labelrotation=90)
    return figure


def _first_terms(terms: str) -> str:
    """Return as many of a list's words or n-grams as fit in half of an axis, each of them whole."""
    first, *others = terms.split(", ")
    shown = shorten(first)
    for term in others:
        if len(f"{shown}, {term}") > 24:
            break
        shown += f", {term}"
    return shown
