"""Hierarchical clustering of a distance matrix, and how far two clusterings agree."""

import numpy as np
import pandas as pd
import scipy  # Its submodules load when they are first used.

LINKAGES = ("ward", "average", "complete")


class Tree:
    """Nodes 0 to n - 1 are the leaves. Each later node joins two earlier ones, and the last is the root."""

    def __init__(self, distances: np.ndarray, linkage: str) -> None:
        pairs = scipy.spatial.distance.squareform(distances, checks=False)
        if linkage == "ward":
            # stylo uses R's ward.D, which takes the distances for squared ones. SciPy's would square them.
            self._merges = scipy.cluster.hierarchy.linkage(np.sqrt(pairs, out=pairs), linkage)
            self._merges[:, 2] **= 2
        else:
            self._merges = scipy.cluster.hierarchy.linkage(pairs, linkage)
        self._children = self._merges[:, :2].astype(int)
        # A branch is known by the sum of its leaves' random 62-bit numbers, whatever its inner shape.
        sums = np.random.default_rng(0).integers(1 << 62, size=len(distances)).tolist()
        for left, right in self._children.tolist():
            sums.append(sums[left] + sums[right])
        self._branches = sums[len(distances) :]

    def splits(self) -> dict[int, np.ndarray]:
        """Return the inner branches of the unrooted tree, each with the leaves on one of its sides.

        A branch has the same key in every tree of these leaves.
        """
        order = scipy.cluster.hierarchy.leaves_list(self._merges)
        n, whole = len(order), self._branches[-1]
        starts, found = np.argsort(order).tolist(), {}
        for (left, right), size, branch in zip(
            self._children.tolist(), self._merges[:, 3].astype(int), self._branches, strict=True
        ):
            starts.append(min(starts[left], starts[right]))
            if size < n - 1:
                found[min(branch, whole - branch)] = order[starts[-1] : starts[-1] + size]
        return found

    def cut(self, clusters: int) -> np.ndarray:
        """Return each leaf's cluster."""
        return scipy.cluster.hierarchy.fcluster(self._merges, clusters, "maxclust")

    def recurs_in(self, other: "Tree") -> np.ndarray:
        """Return, for each node above the leaves, whether the other tree has a branch of just its leaves."""
        known = set(other._branches)
        return np.array([branch in known for branch in self._branches])

    def table(self, leaves: pd.DataFrame, support: np.ndarray) -> pd.DataFrame:
        """Return a row for each node, with the columns of `leaves` for leaves and `support` for the rest."""
        n = len(leaves)
        parents = np.full(2 * n - 1, -1)
        parents[self._children] = np.arange(n, 2 * n - 1)[:, None]
        nodes = pd.DataFrame(
            {
                "node": np.arange(2 * n - 1),
                "parent": parents,
                "height": np.concatenate([np.zeros(n), self._merges[:, 2]]),
                "leaves": np.concatenate([np.ones(n), self._merges[:, 3]]).astype(int),
                "support": np.concatenate([np.full(n, np.nan), support]),
            }
        )
        return nodes.join(leaves.reindex(nodes.index, fill_value=""))
