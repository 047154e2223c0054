"""The distances between groups as a shaded table, and the sweep over word counts as lines."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from stylescope.report.drawing import BAND, FONT_SIZE, GREY, INK, WIDTH, Chart, key, look, text_width
from stylescope.report.wording import MISSING, measure, shorten

_MOST_NUMBERED, _MOST_TICKS = 16, 8
_LINES = {
    "own_group": "Nearest neighbour is of the same group (share)",
    "ari_groups": "Clusters against the groups (adjusted Rand index)",
    "ari_main": "Clusters against those shown (adjusted Rand index)",
    "branches_kept": "Branches shown that recur (share)",
}


def distance_chart(distances: pd.DataFrame, scale: str) -> Chart:
    """Return a square table of groups, in which the nearer are darker."""
    names, cells = [shorten(name, 32) for name in distances.index], distances.to_numpy()
    room = text_width(names) + 0.15
    width = min(0.55 * len(names), WIDTH - room - 1)
    height = len(names) * min(0.26, width / len(names))
    left, bar = room + (WIDTH - room - 1 - width) / 2, max(height, 1.2)
    figure = Chart(figsize=(WIDTH, 0.1 + max(height + 0.72 * room + 0.1, bar + 0.1)))
    axes = figure.place(left, 0.1, width, height)
    shades = axes.pcolormesh(cells, cmap="Blues_r", edgecolors="white", linewidth=0.5)
    axes.invert_yaxis()
    middles = np.arange(len(names)) + 0.5
    axes.set_xticks(middles, names, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(middles, names)
    axes.tick_params(length=0, labelsize=FONT_SIZE - 1)
    legend = figure.colorbar(shades, figure.place(left + width + 0.15, 0.1, 0.1, bar), ticks=MaxNLocator(4))
    legend.set_label(scale, size=FONT_SIZE - 1)
    legend.ax.tick_params(labelsize=FONT_SIZE - 1.5, color=GREY, length=2)
    dark = 0.58 * np.nanmin(cells) + 0.42 * np.nanmax(cells)
    for (y, x), value in np.ndenumerate(cells):
        if np.isnan(value) or len(names) <= _MOST_NUMBERED:
            text = MISSING if np.isnan(value) else f"{value:.3f}" if value < 10 else measure(value)
            colour = "white" if value < dark else INK
            axes.text(x + 0.5, y + 0.5, text, ha="center", va="center", size=FONT_SIZE - 2, color=colour)
    return figure


def sweep_chart(panels: Mapping[str, pd.DataFrame], counted: str) -> Chart:
    """Return a panel for each level's rows of `delta_sweep`. `counted` is `words`, or a kind of n-gram."""
    figure, keys = Chart(figsize=(WIDTH, 2.75)), {}
    width = min((WIDTH - 0.4) / len(panels) - 0.15, 4)
    start = (WIDTH + 0.45 - len(panels) * (width + 0.15)) / 2
    lowest = min(rows[list(_LINES)].min(axis=None) for rows in panels.values())
    for number, (title, rows) in enumerate(panels.items()):
        axes = figure.place(start + number * (width + 0.15), 0.25, width, 1.55)
        places = np.arange(len(rows))
        axes.axvline(rows["main"].to_numpy().argmax(), color=BAND, lw=9, zorder=0)
        for index, (column, label) in enumerate(_LINES.items()):
            # The tree that is shown agrees with itself, which says nothing.
            scores = rows[column].mask(rows["main"] & (column in ("ari_main", "branches_kept")))
            if scores.notna().any() and (column != "branches_kept" or rows["ari_main"].isna().all()):
                # Colours are for authors.
                colour, marker, filled = (INK, GREY)[index % 2], look(index)[1], index < 2
                face = colour if filled else "white"
                axes.plot(places, scores, marker + "-", c=colour, mfc=face, ms=5 - index / 2, mew=0.7, lw=0.9)
                keys[label] = key(colour, marker, filled=filled, line="-")
        if rows["chance"].notna().any():
            axes.axhline(rows["chance"].iloc[0], color=INK, lw=0.7, ls=(0, (3, 2)))
            keys["The nearest neighbour by chance"] = key(INK, "", line="--")
        ticks = places[:: -(-len(rows) // _MOST_TICKS)]
        axes.set_xticks(ticks, map(str, rows["words"].iloc[ticks]))
        axes.set(ylim=(min(lowest, 0) - 0.05, 1.06), xlim=(-0.5, len(rows) - 0.5), yticks=[0, 0.5, 1])
        axes.set_title(title, loc="left", pad=4)
        axes.set_xlabel(f"Most frequent {counted}", size=FONT_SIZE - 1)
        axes.tick_params(labelsize=FONT_SIZE - 2, color=GREY, length=2, labelleft=number == 0)
        axes.spines[["right", "top"]].set_visible(False)
    figure.legend(keys.values(), keys, loc="lower center", ncols=2, fontsize=FONT_SIZE - 1, borderpad=0)
    return figure
