"""The consensus tree, drawn unrooted, and the consensus network."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from scipy.sparse import csr_array

from stylescope.analyses.delta.marks import (
    LABEL_SIZE,
    MOST_KEYS,
    chart_with_key,
    draw_marks,
    label_spots,
    label_width,
    short_labels,
)
from stylescope.corpus.sampling import hash_ids
from stylescope.methods.graph_layouts import equal_angles, stress_layout
from stylescope.report.drawing import WIDTH, Chart
from stylescope.report.looks import GREY, Palette

MOST_NAMED_LEAVES, MOST_NAMED_NODES = 100, 40
MOST_LEAVES, MOST_NODES = 2000, 500
_MARGIN, _GAP, _STEP, _LONGEST_LEAF, _TALLEST = 0.12, 0.07, 0.42, 1.5, 7.2  # inches
_TURNS = np.linspace(0, np.pi, 12, endpoint=False)


def unrooted_chart(branches: pd.DataFrame, nodes: pd.DataFrame, palette: Palette) -> Chart:
    """Return the figure for `delta_consensus` and `delta_nodes`. The lengths of its lines mean nothing."""
    n, inner = len(nodes), len(branches) + 1
    parents = np.concatenate([[0], branches["parent"], nodes["branch"]]).astype(int)
    # In the order of their names, each author's leaves would look like a branch even where there is none.
    angles = equal_angles(parents, np.arange(len(parents)) >= inner, hash_ids(nodes["Id"], seed=0))
    size = LABEL_SIZE + 1 if n <= 40 else LABEL_SIZE - 1
    labels = short_labels(nodes["Id"], nodes["group"]) if n <= MOST_NAMED_LEAVES else []
    reaches = _GAP + np.array([label_width(label, size) for label in labels] or [0] * n)
    # At the end of so long a line, a leaf's wedge is as wide as its label is high.
    leaf = float(np.clip(n * 1.15 * size / 72 / (2 * np.pi), _STEP, _LONGEST_LEAF))
    spots, angles, height = _fit_tree(parents, angles, leaf, reaches)

    figure = chart_with_key(height, [] if labels else list(nodes["group"].unique()), palette)
    axes = _sheet(figure, height)
    members: list[set[str]] = [set() for _ in range(inner)] + [{group} for group in nodes["group"]]
    for node in range(len(parents) - 1, 0, -1):
        members[parents[node]] |= members[node]
    colours = [_colour(groups, palette) for groups in members]
    for loose in loose_leaves(branches, nodes):
        colours[inner + loose] = GREY
    firm = np.append(branches["support"] == 1, np.zeros(n, bool))
    widths = np.where(firm, 2.2, 0.9) * (1 if labels else 0.6)
    lines = np.stack([spots[parents], spots], axis=1)[1:]
    axes.add_collection(LineCollection(list(lines), colors=colours[1:], linewidths=widths, capstyle="round"))
    tips = pd.DataFrame(
        {"name": nodes["Id"], "group": nodes["group"], "x": spots[inner:, 0], "y": spots[inner:, 1]}
    )
    draw_marks(figure, axes, tips, palette, 4.2 if labels else 2.6)
    for label, spot, angle in zip(labels, spots[inner:], angles[inner:], strict=False):
        leftward = np.cos(angle) < 0
        x, y = spot + _GAP * _direction(angle)
        turned = np.degrees(angle) + 180 * leftward
        side = "right" if leftward else "left"
        axes.text(x, y, label, rotation=turned, rotation_mode="anchor", ha=side, va="center", size=size)
    return figure


def loose_leaves(branches: pd.DataFrame, nodes: pd.DataFrame) -> np.ndarray:
    """Return the places of the leaves that hang from the centre. A centre of three lines is a plain fork."""
    leaves = np.flatnonzero(nodes["branch"] == 0)
    return leaves if len(leaves) + (branches["parent"] == 0).sum() > 3 else leaves[:0]


def _fit_tree(
    parents: np.ndarray, angles: np.ndarray, leaf: float, reaches: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """Return the nodes' places and directions, and the height, with the tree turned and scaled to the page.

    `leaf` is the length of a leaf's line, and `reaches` how far each leaf's label goes beyond it.
    """
    inner = len(parents) - len(reaches)
    forks = np.zeros((inner, 2))
    for node in range(1, inner):
        forks[node] = forks[parents[node]] + _direction(angles[node])
    for step in _STEP * 0.9 ** np.arange(60):
        tips = step * forks[parents[inner:]] + leaf * _direction(angles[inner:])
        spots = np.vstack([step * forks, tips])
        outline = np.vstack([spots, tips + reaches[:, None] * _direction(angles[inner:])])
        sizes = np.array([np.ptp(_turned(outline, turn), axis=0) for turn in _TURNS]) + 2 * _MARGIN
        fits = (sizes <= (WIDTH, _TALLEST)).all(axis=1)
        if fits.any():
            break
        if step < _STEP / 3:  # Long labels need the leaves' room too.
            leaf *= 0.95
    best = np.where(fits, sizes[:, 1], np.inf).argmin()
    outline = _turned(outline, _TURNS[best])
    shift = (np.array([WIDTH, sizes[best, 1]]) - outline.min(axis=0) - outline.max(axis=0)) / 2
    return _turned(spots, _TURNS[best]) + shift, angles + _TURNS[best], sizes[best, 1]


def _direction(angles: np.ndarray) -> np.ndarray:
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1)


def _turned(points: np.ndarray, angle: float) -> np.ndarray:
    return points @ np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


def network_chart(edges: pd.DataFrame, nodes: pd.DataFrame, palette: Palette) -> Chart:
    """Return the figure for `delta_network` and `delta_nodes`."""
    n, groups = len(nodes), nodes["group"].to_numpy()
    sources, targets = (pd.Index(nodes["Id"]).get_indexer(edges[end]) for end in ("Source", "Target"))
    weights = edges["Weight"].to_numpy()
    spots = stress_layout(csr_array((weights, (sources, targets)), shape=(n, n)))
    named = n <= MOST_NAMED_NODES
    room = np.array([WIDTH, np.clip(np.sqrt(n), 2, 5)])
    filled = np.array([min(WIDTH - (1.8 if named else 0.4), 1.4 * room[1]), room[1] - 0.5])
    spots = room / 2 + (spots - (spots.min(axis=0) + spots.max(axis=0)) / 2) * filled / np.ptp(
        spots, axis=0
    ).clip(1e-9)

    figure = chart_with_key(room[1], list(nodes["group"].unique()), palette)
    axes = _sheet(figure, room[1])
    order = np.argsort(weights, kind="stable")
    strengths, sources, targets = weights[order] / weights.max(), sources[order], targets[order]
    colours = [
        to_rgba(_colour({groups[source], groups[target]}, palette), 0.2 + 0.55 * strength)
        for source, target, strength in zip(sources, targets, strengths, strict=True)
    ]
    lines = list(np.stack([spots[sources], spots[targets]], axis=1))
    axes.add_collection(
        LineCollection(lines, colors=colours, linewidths=0.25 + strengths * (3 if named else 1.5))
    )
    points = pd.DataFrame({"name": nodes["Id"], "group": groups, "x": spots[:, 0], "y": spots[:, 1]})
    draw_marks(figure, axes, points, palette, float(np.clip(45 / np.sqrt(n), 3, 6.5)))
    if named:
        labels = short_labels(nodes["Id"], nodes["group"], with_group=len(set(groups)) > MOST_KEYS)
        backing = {"facecolor": "white", "edgecolor": "none", "alpha": 0.7, "pad": 0.4}
        for place, (x, y) in label_spots(labels, spots, room).items():
            axes.text(
                x, y, labels[place], ha="center", va="center", size=LABEL_SIZE, bbox=backing, zorder=2.5
            )
    return figure


def _colour(groups: set[str], palette: Palette) -> str:
    """Return the colour of a line that belongs to one group alone, and else grey."""
    return palette.group(next(iter(groups))).colour if len(groups) == 1 else GREY


def _sheet(figure: Chart, height: float) -> Axes:
    """Return bare axes that are measured in inches."""
    axes = figure.place(0, 0, WIDTH, height)
    axes.set(xlim=(0, WIDTH), ylim=(0, height))
    axes.set_axis_off()
    return axes
