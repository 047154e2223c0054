"""A dendrogram of texts, works or groups."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.ticker import MaxNLocator

from stylescope.analyses.delta.marks import LABEL_SIZE, label_width, mark_style, short_labels
from stylescope.report.drawing import WIDTH, Chart
from stylescope.report.looks import BAND, GREY, INK, Palette
from stylescope.report.wording import count, shorten

MOST_LEAVES = 100  # a larger tree is shown as its main branches
_MOST_BRANCHES = 24
_ROW, _TALLEST, _TOP, _FOOT, _WIDEST = 0.15, 10, 0.05, 0.42, 4.6  # inches


def tree_chart(nodes: pd.DataFrame, palette: Palette) -> Chart:
    """Return the figure for one level's rows of `delta_tree`."""
    nodes = nodes.set_index("node")
    children = {parent: list(pair) for parent, pair in nodes.groupby("parent").groups.items()}
    tips = _tips(nodes, children)
    single = nodes.loc[[tip for tip in tips if tip not in children]]
    labels = {tip: _branch_label(nodes.loc[leaves]) for tip, leaves in tips.items() if tip in children}
    if len(single):
        labels |= dict(zip(single.index, short_labels(single["name"], single["group"]), strict=True))
    height = np.clip(_ROW * len(tips), 1, _TALLEST)
    figure = Chart(figsize=(WIDTH, _TOP + height + _FOOT))
    free = WIDTH - 0.2 - max(map(label_width, labels.values()))
    width = min(free - 0.3, _WIDEST)
    axes = figure.place((free - width) / 2, _TOP, width, height)
    _draw_tree(axes, nodes, children, tips, labels, palette)
    axes.set_xlabel("Distance at which two branches join", size=LABEL_SIZE)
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


def _branch_label(leaves: pd.DataFrame) -> str:
    sizes = leaves["group"].value_counts()
    share = f"{sizes.iloc[0]:,} of " if len(sizes) > 1 else ""
    return f"{shorten(sizes.index[0], 26)}: {share}{count(len(leaves), leaves['level'].iloc[0])}"


def _draw_tree(
    axes: Axes,
    nodes: pd.DataFrame,
    children: Mapping[int, list[int]],
    tips: Mapping[int, list[int]],
    labels: Mapping[int, str],
    palette: Palette,
) -> None:
    heights, groups = nodes["height"].to_numpy(), nodes["group"].to_numpy()
    rows = {tip: float(row) for row, tip in enumerate(tips)}
    members = {tip: set(groups[leaves]) for tip, leaves in tips.items()}

    def colour(node: int) -> str:
        return palette.group(next(iter(members[node]))).colour if len(members[node]) == 1 else GREY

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
    largest = pd.Series(
        {rows[tip]: Counter(groups[leaves]).most_common(1)[0][0] for tip, leaves in tips.items()}
    )
    for group, places in largest.groupby(largest).groups.items():
        style = mark_style(palette.group(group))
        axes.plot([-0.07 * inch] * len(places), places, ms=4, clip_on=False, **style)
    for tip in tips:
        axes.text(-0.15 * inch, rows[tip], labels[tip], va="center", size=LABEL_SIZE)
    axes.set(xlim=(top, 0), ylim=(len(tips) - 0.4, -0.6), yticks=[])
    axes.xaxis.set_major_locator(MaxNLocator(3))
    axes.tick_params(labelsize=LABEL_SIZE, color=GREY, length=2)
    axes.spines[["left", "right", "top"]].set_visible(False)
