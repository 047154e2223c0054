"""A dendrogram beside the principal components of the same texts, works or groups."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.ticker import MaxNLocator

from stylescope.report.drawing import BAND, FONT_SIZE, GREY, INK, WIDTH, Chart, key, look, text_width
from stylescope.report.wording import count, shorten

MOST_LEAVES = 100  # a larger tree is shown as its main branches
_MOST_BRANCHES, _MOST_LABELS, _MOST_KEYS, _MOST_VECTOR_POINTS = 24, 30, 30, 3000
_SIDE, _ROW, _TALLEST, _TOP, _FOOT = 2.85, 0.125, 9, 0.28, 0.55  # inches
_SMALL = FONT_SIZE - 1.5

Looks = Mapping[str, dict[str, Any]]


def group_looks(groups: pd.DataFrame) -> Looks:
    """Return each group's marker, as keywords for `plot`. Those of LLM texts are hollow."""
    looks = {}
    for place, (group, generator) in enumerate(zip(groups["group"], groups["generator"], strict=True)):
        colour, marker = look(place)
        face, edge = ("none", 0.6) if generator else (colour, 0)
        looks[group] = {"color": colour, "marker": marker, "mfc": face, "mew": edge, "ls": "none"}
    return looks


def tree_and_components(
    nodes: pd.DataFrame, points: pd.DataFrame, poles: Sequence[Sequence[str]], looks: Looks, scale: str
) -> Chart:
    """Return the figure for one level's rows of `delta_tree` (`nodes`) and `delta_pca` (`points`).

    `poles` has the words at the low and the high end of each component, and `scale` names the heights.
    """
    nodes = nodes.set_index("node")
    children = {parent: list(pair) for parent, pair in nodes.groupby("parent").groups.items()}
    tips = _tips(nodes, children)
    labels = {tip: _label(nodes.loc[leaves], points["level"].iloc[0]) for tip, leaves in tips.items()}
    present = set(points["group"])
    listed = [group for group in looks if group in present][:_MOST_KEYS]
    names = [shorten(group) for group in listed] if len(points) > MOST_LEAVES else []
    columns = max(1, int(WIDTH / (text_width(names) + 0.6))) if names else 1

    height = np.clip(_ROW * len(tips), _SIDE, _TALLEST)
    figure = Chart(figsize=(WIDTH, _TOP + height + _FOOT + 0.175 * math.ceil(len(names) / columns)))
    room = WIDTH - _SIDE - 0.95 - text_width(labels.values()) * _SMALL / FONT_SIZE
    tree = figure.place(0.12, _TOP, max(room, 0.5), height)
    _draw_tree(tree, nodes, children, tips, labels, looks)
    tree.set_title("Dendrogram", loc="left")
    tree.set_xlabel(scale, loc="left", size=FONT_SIZE - 1)
    _draw_components(figure.place(WIDTH - _SIDE - 0.08, _TOP, _SIDE, _SIDE), points, poles, looks)
    if names:
        styles = (looks[group] for group in listed)
        keys = [key(style["color"], style["marker"], filled=not style["mew"]) for style in styles]
        figure.legend(keys, names, loc="lower center", ncols=columns, borderpad=0, borderaxespad=0.3)
    return figure


def _tips(nodes: pd.DataFrame, children: Mapping[int, list[int]]) -> dict[int, list[int]]:
    """Return the nodes that get a row, from top to bottom, with the leaves under each."""

    def leaves(top: int) -> list[int]:
        found = [top]
        for node in found:
            found += children.get(node, ())
        return [node for node in found if node not in children]

    tips, groups = children[-1][:], nodes["group"].to_numpy()
    under = {tips[0]: leaves(tips[0])}
    whole, mixed = len(under[tips[0]]) <= MOST_LEAVES, len(set(groups[under[tips[0]]])) > 1
    most = MOST_LEAVES if whole else _MOST_BRANCHES

    def worth_opening(node: int) -> bool:
        return len(set(groups[under[node]])) > 1 if mixed and not whole else node in children

    # Nodes are numbered from the lowest join to the highest.
    while len(tips) < most and any(map(worth_opening, tips)):
        node = max(filter(worth_opening, tips))
        place = tips.index(node)
        tips[place : place + 1] = children[node]
        under |= {child: leaves(child) for child in children[node]}
    return {tip: under[tip] for tip in tips}


def _label(leaves: pd.DataFrame, level: str) -> str:
    if len(leaves) == 1:
        name, group = leaves.iloc[0][["name", "group"]]
        return shorten(name, 40) if group in name else f"{shorten(group, 20)}: {shorten(name, 24)}"
    sizes = leaves["group"].value_counts()
    share = f"{sizes.iloc[0]:,} of " if len(sizes) > 1 else ""
    return f"{shorten(sizes.index[0], 26)}: {share}{count(len(leaves), level)}"


def _draw_tree(
    axes: Axes,
    nodes: pd.DataFrame,
    children: Mapping[int, list[int]],
    tips: Mapping[int, list[int]],
    labels: Mapping[int, str],
    looks: Looks,
) -> None:
    heights, groups = nodes["height"].to_numpy(), nodes["group"].to_numpy()
    rows = {tip: float(row) for row, tip in enumerate(tips)}
    members = {tip: set(groups[leaves]) for tip, leaves in tips.items()}

    def colour(node: int) -> str:
        return looks[next(iter(members[node]))]["color"] if len(members[node]) == 1 else GREY

    lines, colours = [], []
    for node in sorted(children.keys() - {-1}):
        if all(child in rows for child in children[node]):
            rows[node] = sum(rows[child] for child in children[node]) / 2
            members[node] = set().union(*(members[child] for child in children[node]))
            for child in children[node]:
                x, y = heights[node], rows[child]
                lines.append([(x, rows[node]), (x, y), (heights[child], y)])
                colours.append(colour(child))
    axes.add_collection(LineCollection(lines, colors=colours, linewidths=0.9), autolim=False)
    folded = [tip for tip in tips if tip in children]
    wedges = [[(heights[tip], rows[tip]), (0, rows[tip] - 0.4), (0, rows[tip] + 0.4)] for tip in folded]
    edges = [colour(tip) for tip in folded]
    axes.add_collection(PolyCollection(wedges, facecolors=BAND, edgecolors=edges, lw=0.7), autolim=False)
    firm = [node for node in rows if nodes.at[node, "support"] == 1 and nodes.at[node, "parent"] >= 0]
    axes.plot(heights[firm], [rows[node] for node in firm], "o", color=INK, ms=2.4, mew=0)

    top = 1.03 * heights.max() or 1
    inch = top / (axes.get_position().width * WIDTH)
    for tip, leaves in tips.items():
        style = looks[nodes["group"][leaves].value_counts().index[0]]
        axes.plot(-0.07 * inch, rows[tip], ms=4, clip_on=False, **style)
        axes.text(-0.15 * inch, rows[tip], labels[tip], va="center", size=_SMALL)
    axes.set(xlim=(top, 0), ylim=(len(tips) - 0.4, -0.6), yticks=[])
    axes.xaxis.set_major_locator(MaxNLocator(3))
    axes.tick_params(labelsize=_SMALL, color=GREY, length=2)
    axes.spines[["left", "right", "top"]].set_visible(False)


def _draw_components(axes: Axes, points: pd.DataFrame, poles: Sequence[Sequence[str]], looks: Looks) -> None:
    spots = points[["pc1", "pc2"]].to_numpy()
    low, high = spots.min(axis=0), spots.max(axis=0)
    labelled = len(points) <= _MOST_LABELS
    inch = (1.25 if labelled else 1.08) * max(high - low) / _SIDE
    (x0, y0), (x1, y1) = (low + high) / 2 + np.outer([-0.5, 0.5], [_SIDE * inch] * 2)
    axes.set(xlim=(x0, x1), ylim=(y0, y1))
    axes.set_title("Principal components", loc="left")
    axes.plot([x0, x1, np.nan, 0, 0], [0, 0, np.nan, y0, y1], color=BAND, lw=0.8, zorder=0)
    size = float(np.clip(70 / math.sqrt(len(points)), 1.4, 5))
    many = len(points) > _MOST_VECTOR_POINTS
    # The largest groups go underneath.
    for group, rows in sorted(points.groupby("group"), key=lambda pair: -len(pair[1])):
        axes.plot(rows["pc1"], rows["pc2"], ms=size, alpha=0.8, rasterized=many, **looks[group])
    for number, axis in enumerate((axes.xaxis, axes.yaxis), 1):
        down, up = (textwrap.shorten(words, 24, placeholder="").rstrip(",") for words in poles[number - 1])
        ends = " | ".join(filter(None, (down and f"← {shorten(down)}", up and f"{shorten(up)} →")))
        share = points[f"pc{number}_share"].iloc[0]
        axis.set_label_text(f"PC{number} ({share:.1%} of the variance)\n{ends}", size=FONT_SIZE - 1)
        axis.set_major_locator(MaxNLocator(4))
        axis.labelpad = 2
    axes.tick_params(labelsize=_SMALL, color=GREY, length=2, pad=1.5)
    axes.tick_params("y", labelrotation=90)
    if labelled:
        names = [shorten(name, 22) for name in points["name"]]
        for name, spot in _label_spots(names, (spots - (x0, y0)) / inch):
            axes.text(x0 + spot[0] * inch, y0 + spot[1] * inch, name, ha="center", va="center", size=_SMALL)


def _label_spots(names: Sequence[str], spots: np.ndarray) -> list[tuple[str, np.ndarray]]:
    """Return each label's centre, in inches. One that has no free place beside its point is left out."""
    taken, placed = [(spot, np.full(2, 0.07)) for spot in spots], []
    for name, spot in zip(names, spots, strict=True):
        # A label may come close to its own point, and so to any that lies on top of that.
        others = [(other, reach) for other, reach in taken if abs(other - spot).max() > 0.03]
        half = np.array([text_width([name]) * _SMALL / FONT_SIZE / 2, 0.05])
        for side in ((1, 0), (-1, 0), (0, 1), (0, -1), (0.7, 1), (-0.7, 1), (0.7, -1), (-0.7, -1)):
            centre = spot + (half + 0.05) * side
            inside = (centre > half).all() and (centre + half < _SIDE).all()
            if inside and not any((abs(centre - other) < half + reach).all() for other, reach in others):
                taken.append((centre, half))
                placed.append((name, centre))
                break
    return placed
