"""Random forests that are grown, asked once and thrown away.

On the CPU the trees are scikit-learn 1.9's for the same seed, with `class_weight="balanced"`: the same draws,
splits and votes. That library spends longer on setting a small tree up than on growing it, and sorts at
every node. Here each feature is sorted once for the forest.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from stylescope_kernels.backend import Array, Backend, twin_in_place, twin_step
from stylescope_kernels.rapids import rapids_forest

_MOST_INT = 2**31 - 1
_LEAST_GAP = np.float32(1e-7)  # Values nearer than this are never parted.

_Cut = tuple[int, int, float, float]  # the ranks on either side, and each side's weighted impurity
_NO_CUT = (0, 0, np.inf, np.inf)


class Forest(NamedTuple):
    """How to grow one: each of its `trees` draws `drawn` texts, with every class equally likely."""

    trees: int
    drawn: int
    seed: int


class _Sorted(NamedTuple):
    """Arrays (features, texts): the texts by rising value, those values, and each text's place among them."""

    texts: Array
    values: Array
    ranks: Array


class _Tree(NamedTuple):
    """The memory of the tree that is growing."""

    classes: Array
    weights: Array  # how often each text was drawn
    rows: Array  # the texts drawn; a node has a stretch of them
    features: Array  # those that are constant in a node come first
    constant: Array  # the same, in the order in which they were found
    totals: Array  # the node's weight by class
    left: Array  # the same, of its texts below a cut
    members: Array  # a bit for each rank
    random: Array  # the generator's state


def classify(
    known: Array, classes: Array, asked: Array, forest: Forest, backend: Backend
) -> tuple[Array, Array]:
    """Return the class of each `asked` text, and each feature's share of the fall in Gini impurity."""
    known, asked = np.asarray(known, np.float32), np.array(asked, np.float32, order="C")
    names, classes, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    if backend.name == "rapids":
        found, importances = rapids_forest(known, classes, asked, *forest)
        return names[found], importances
    n, width = known.shape
    tree = _Tree(
        classes,
        *(np.zeros(size, np.int64) for size in (n, n, width, width, len(names), len(names), n // 64 + 1, 1)),
    )
    samples, states = _draw(n / (len(names) * sizes[classes]), forest)
    data, votes, importances = _sort(known), np.zeros((len(asked), len(names))), np.zeros(width)
    nodes, places = np.empty((forest.drawn + 1, 5), np.int64), np.arange(len(asked))
    branched = 0
    for sample, state in zip(samples, states, strict=True):
        tree.weights[:], tree.features[:], tree.random[0] = (
            np.bincount(sample, minlength=n),
            np.arange(width),
            state,
        )
        rows, falls = np.flatnonzero(tree.weights), np.zeros(width)
        tree.rows[: len(rows)] = rows
        nodes[0] = 0, len(rows), 0, len(asked), 0
        branched += _grow(data, tree, nodes, (asked, places, votes), falls) > 0
        # Each step rounds as scikit-learn's does, so that features that are all but tied keep its order.
        falls /= forest.drawn
        importances += falls / falls.sum() if falls.sum() > 0 else falls
    importances /= branched or 1
    return names[(votes / forest.trees).argmax(axis=1)], importances / (importances.sum() or 1)


def _draw(weights: Array, forest: Forest) -> tuple[list[Array], list[int]]:
    """Return each tree's texts, and the first state of the generator that picks its features."""
    limits = np.cumsum(weights / weights.sum())
    limits /= limits[-1]
    random, samples, states = np.random.RandomState(forest.seed), [], []
    for seed in random.randint(_MOST_INT, size=forest.trees).tolist():
        random.seed(seed)
        samples.append(limits.searchsorted(random.random_sample(forest.drawn), side="right"))
        random.seed(seed)
        states.append(random.randint(_MOST_INT) or 1)
    return samples, states


def _sort(values: Array) -> _Sorted:
    columns = np.ascontiguousarray(values.T)
    texts = columns.argsort(axis=1).astype(np.int32)
    ranks = np.empty_like(texts)
    np.put_along_axis(ranks, texts, np.arange(len(values), dtype=np.int32), axis=1)
    return _Sorted(texts, np.take_along_axis(columns, texts, axis=1), ranks)


@twin_in_place
def _grow(data: _Sorted, tree: _Tree, nodes: Array, questions: tuple[Array, ...], falls: Array) -> int:
    """Split until every leaf is pure, left side first, and return the number of splits.

    The asked texts go down too, and get their leaf's vote.
    `nodes` is a stack. Each has a stretch of `tree.rows`, one of `places`, and a count of constant features.
    """
    asked, places, votes = questions
    rows, totals, top, splits = tree.rows, tree.totals, 0, 0
    while top >= 0:
        node = nodes[top]
        start, end, first, last, constants = node[0], node[1], node[2], node[3], node[4]
        weight = squares = np.int64(0)  # With a literal, Numba would compile the steps twice.
        for group in range(len(totals)):
            totals[group] = 0
        for at in range(start, end):
            group, count = tree.classes[rows[at]], tree.weights[rows[at]]
            squares += count * (2 * totals[group] + count)
            totals[group] += count
            weight += count
        feature, cut = -1, _NO_CUT
        if squares < weight * weight:
            feature, cut, constants = _best_split(data, tree, node, weight, squares)
        if feature < 0:
            for at in range(first, last):
                for group in range(len(totals)):
                    votes[places[at], group] += totals[group] / weight
            top -= 1
            continue

        below, above, left_impurity, right_impurity = cut
        falls[feature] += weight * (1.0 - squares / (weight * weight)) - left_impurity - right_impurity
        threshold = data.values[feature, below] / 2.0 + data.values[feature, above] / 2.0
        middle, between = start, first
        for at in range(start, end):
            if data.ranks[feature, rows[at]] <= below:
                rows[at], rows[middle] = rows[middle], rows[at]
                middle += 1
        for at in range(first, last):
            if asked[places[at], feature] <= threshold:
                places[at], places[between] = places[between], places[at]
                between += 1
        top, splits = top + 1, splits + 1
        node[0], node[2], node[4] = middle, between, constants
        node = nodes[top]
        node[0], node[1], node[2], node[3], node[4] = start, middle, first, between, constants
    return splits


@twin_step
def _best_split(data: _Sorted, tree: _Tree, node: Array, weight: int, squares: int) -> tuple[int, _Cut, int]:
    """Return the best of a random few features, or -1, with its cut, and how many are known to be constant.

    The square root of their number is drawn without replacement, and more until one varies in the node.
    """
    features, inherited = tree.features, node[4]
    wanted, undrawn = int(len(features) ** 0.5), len(features)
    visited = drawn_constants = 0
    constants = inherited
    best_feature, best = -1, _NO_CUT
    while undrawn > constants and (visited < wanted or undrawn == len(features)):
        visited += 1
        state = tree.random[0]  # Marsaglia's xorshift, in 32 bits
        state ^= (state << 13) & 0xFFFFFFFF
        state ^= state >> 17
        state ^= (state << 5) & 0xFFFFFFFF
        tree.random[0], found = state, constants - inherited
        at = drawn_constants + (state & _MOST_INT) % (undrawn - found - drawn_constants)
        if at < inherited:
            features[at], features[drawn_constants] = features[drawn_constants], features[at]
            drawn_constants += 1
            continue
        at += found
        feature = features[at]
        varies, cut = _best_cut(data, tree, node, feature, weight, squares)
        if varies:
            undrawn -= 1
            features[at], features[undrawn] = features[undrawn], feature
        else:
            features[at], features[constants] = features[constants], feature
            tree.constant[constants] = feature
            constants += 1
        if cut[2] + cut[3] < best[2] + best[3]:
            best_feature, best = feature, cut
    for at in range(inherited):
        features[at] = tree.constant[at]
    return best_feature, best, constants


@twin_step
def _best_cut(
    data: _Sorted, tree: _Tree, node: Array, feature: int, weight: int, squares: int
) -> tuple[bool, _Cut]:
    """Return whether a feature varies in a node, and the cut that leaves the least impurity.

    `squares` is the sum of the classes' squared weights. Such sums are whole numbers, and so exact.
    """
    members, left, values = tree.members, tree.left, data.values[feature]
    for at in range(node[0], node[1]):
        rank = data.ranks[feature, tree.rows[at]]
        members[rank >> 6] |= 1 << (rank & 63)
    for group in range(len(left)):
        left[group] = 0
    lowest = previous = -1
    left_weight = left_squares = 0
    best = _NO_CUT
    for word in range(len(members)):
        bits, members[word] = members[word], 0
        while bits:
            rank = 64 * word + trailing_zeros(bits)
            bits &= bits - 1
            if previous < 0:
                lowest = rank
            elif values[rank] > values[previous] + _LEAST_GAP:
                left_impurity = left_weight * (1.0 - left_squares / (left_weight * left_weight))
                right_impurity = weight * (1.0 - squares / (weight * weight))
                if left_impurity + right_impurity < best[2] + best[3]:
                    best = previous, rank, left_impurity, right_impurity
            text, previous = data.texts[feature, rank], rank
            group, count = tree.classes[text], tree.weights[text]
            left_squares += count * (2 * left[group] + count)
            left[group] += count
            squares -= count * (2 * (tree.totals[group] - left[group]) + count)
            left_weight, weight = left_weight + count, weight - count
    return values[previous] > values[lowest] + _LEAST_GAP, best
