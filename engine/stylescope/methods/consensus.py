"""What analyses at several word counts agree on: a tree's branches, and each text's nearest neighbours."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

_POINTS = (3, 2, 1)  # for the nearest text, the second and the third


class Branch(NamedTuple):
    """The `leaves` on the smaller side of a branch, and the share of the trees that have it."""

    leaves: np.ndarray
    support: float


def shared_branches(trees: Sequence[Mapping[int, np.ndarray]], n: int, strength: float) -> list[Branch]:
    """Return the branches that over `strength` of the trees have, or all of them, the largest first.

    Each of `trees` is the `Tree.splits` of `n` leaves. Any two branches are nested or apart.
    """
    votes = Counter(key for splits in trees for key in splits)
    sides = {key: side for splits in trees for key, side in splits.items()}
    branches = [
        Branch(_smaller_side(sides[key], n), count / len(trees))
        for key, count in votes.items()
        if count / len(trees) > strength or count == len(trees)
    ]
    return sorted(branches, key=lambda branch: (-len(branch.leaves), branch.leaves[0]))


def _smaller_side(side: np.ndarray, n: int) -> np.ndarray:
    """Of two halves, it is the one without the first leaf."""
    if 2 * len(side) > n or (2 * len(side) == n and side.min() == 0):
        return np.setdiff1d(np.arange(n), side)
    return np.sort(side)


def nest(branches: Sequence[Branch], n: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the parent of each branch and of each leaf. Branches count from 1, and 0 is the centre."""
    of_branches, of_leaves = np.zeros(len(branches), int), np.zeros(n, int)
    for place, branch in enumerate(branches):
        of_branches[place] = of_leaves[branch.leaves[0]]
        of_leaves[branch.leaves] = place + 1
    return of_branches, of_leaves


def neighbour_points(distances: np.ndarray) -> csr_array:
    """Return the points (texts, texts) that each text gives to its nearest. Ties go by order."""
    n = len(distances)
    others = distances.copy()
    np.fill_diagonal(others, np.inf)
    points, texts = csr_array((n, n), dtype=np.int64), np.arange(n)
    for given in _POINTS[: n - 1]:
        nearest = others.argmin(axis=1)
        points += csr_array((np.full(n, given), (texts, nearest)), shape=(n, n))
        others[texts, nearest] = np.inf
    return points
