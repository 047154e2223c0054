"""Each group's texts along a measure, under their mean and deviation."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from stylescope.report.drawing import BAND, FONT_SIZE, GREY, INK, WIDTH, Chart, text_width
from stylescope.report.looks import Palette
from stylescope.report.wording import shorten

_ROW, _GAP = 0.22, 0.2  # inches
_MOST_VECTOR_POINTS = 1000
_MANY_TEXTS, _TAIL = 200, 0.01


def profile_chart(
    texts: pd.DataFrame, groups: pd.DataFrame, titles: Mapping[str, str], palette: Palette
) -> Chart:
    """Return a panel for each measure in `titles`, from the tables `profile` and `profile_by_group`."""
    labels, rows = [shorten(group, 32) for group in groups["group"]], np.arange(len(groups))
    places = pd.Index(groups["group"]).get_indexer(texts["group"])
    texts, places = texts[places >= 0], places[places >= 0]
    spread = np.random.default_rng(0).uniform(-0.3, 0.3, len(texts)) * (np.bincount(places)[places] > 10)
    left, height = text_width(labels) + 0.18, _ROW * len(groups)
    width = (WIDTH - left) / len(titles) - _GAP
    figure = Chart(figsize=(WIDTH, height + 0.7))
    dots = {"ms": np.clip(40 / len(texts) ** 0.5, 1.2, 4), "rasterized": len(texts) > _MOST_VECTOR_POINTS}
    for number, (name, title) in enumerate(titles.items()):
        axes = figure.place(left + number * (width + _GAP), 0.42, width, height)
        values, means, deviations = texts[name], groups[f"{name}_mean"], groups[f"{name}_sd"].fillna(0)
        axes.barh(rows[::2], 1, 1, color=BAND, transform=axes.get_yaxis_transform(), zorder=0)
        for row, (colour, _, filled) in enumerate(map(palette.group, groups["group"])):
            own = places == row
            face, edge = (colour, 0) if filled else ("none", 0.5)
            axes.plot(
                values[own], row + spread[own], "o", color=colour, mfc=face, mew=edge, alpha=0.6, **dots
            )
        axes.hlines(rows, means - deviations, means + deviations, color=INK, lw=0.9, zorder=3)
        axes.plot(means, rows, "|", color=INK, ms=8, mew=1.4, zorder=3)
        # Among many texts, one endless sentence would squeeze all the rest into a corner.
        tail = _TAIL * (len(texts) > _MANY_TEXTS)
        low = max(0, min(values.quantile(tail), (means - deviations).min()))
        high = max(values.quantile(1 - tail), (means + deviations).max())
        margin = 0.06 * (high - low) or 1
        axes.set(xlim=(low - margin, high + margin), ylim=(len(groups) - 0.5, -0.5))
        axes.set_yticks(*((rows, labels) if number == 0 else ([],)))
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axes.tick_params("x", labelsize=FONT_SIZE - 1, color=GREY, length=2)
        axes.tick_params("y", length=0)
        axes.spines[["left", "right", "top"]].set_visible(False)
        axes.set_title(title, pad=4)
    return figure
