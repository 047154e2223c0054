"""The tables of the consensus tree and the consensus network."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, triu

from stylescope.analyses.delta import newick
from stylescope.analyses.delta.options import DeltaOptions
from stylescope.methods.consensus import neighbour_points, nest, shared_branches
from stylescope.methods.trees import Tree
from stylescope.runtime.log import Log

_FEW_LEAVES, _MOST_LEAVES = 100, 500  # for `auto`
_MOST_MEMBERS = 500  # that a cell lists


def consensus_level(leaves: Mapping[str, int], options: DeltaOptions, log: Log) -> str | None:
    """Return the level that gets a consensus, given how many leaves each level has."""
    if options.consensus != "auto":
        if options.consensus is None or options.consensus in leaves:
            return options.consensus
        log.warn(
            f"There is no consensus tree, since there is no Delta by {options.consensus}. "
            "Set delta.consensus=text."
        )
        return None
    if len(set(options.sweep)) < 2:
        return None
    level = "work" if leaves["text"] > _FEW_LEAVES and "work" in leaves else "text"
    if leaves[level] <= _MOST_LEAVES:
        return level
    log.note(
        f"For a consensus tree and network of the {leaves[level]:,} {level}s, set delta.consensus={level}."
    )
    return None


class Consensus:
    """Gathers the analysis at each word count. `labels` has each leaf's name and group."""

    def __init__(self, labels: pd.DataFrame, strength: float) -> None:
        self._labels, self._strength = labels, strength
        self._trees: list[dict[int, np.ndarray]] = []
        self._points = csr_array((len(labels), len(labels)), dtype=np.int64)

    def add(self, distances: np.ndarray, tree: Tree) -> None:
        self._trees.append(tree.splits())
        self._points += neighbour_points(distances)

    def tables(self, level: str) -> dict[str, pd.DataFrame]:
        """Return the branches, the same in Newick, and the edges and nodes as Gephi imports them."""
        names = self._labels["name"].to_numpy()
        found = shared_branches(self._trees, len(names), self._strength)
        parents, places = nest(found, len(names))
        members = (names[branch.leaves] if len(branch.leaves) <= _MOST_MEMBERS else () for branch in found)
        branches = pd.DataFrame(
            {
                "branch": np.arange(1, len(found) + 1),
                "parent": parents,
                "support": np.array([branch.support for branch in found], float),
                "leaves": np.array([len(branch.leaves) for branch in found], int),
                "members": pd.Series(map("; ".join, members), dtype=str),
            }
        )
        nodes = pd.DataFrame(
            {"Id": names, "Label": names, "group": self._labels["group"], "level": level, "branch": places}
        )
        links = triu(self._points + self._points.T, format="csr").sorted_indices().tocoo()
        edges = pd.DataFrame(
            {
                "Source": names[links.row],
                "Target": names[links.col],
                "Weight": links.data,
                "Type": "undirected",
            }
        )
        return {
            "delta_consensus": branches,
            "delta_consensus_tree": pd.DataFrame({"newick": [newick.spell(branches, nodes)]}),
            "delta_network": edges,
            "delta_nodes": nodes,
        }
