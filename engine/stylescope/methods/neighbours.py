"""Who lies near whom. Texts of one work, of works that overlap, or tied by `source` never count."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array


class Neighbours:
    """`leaves` has a row a text, with its name, group, work and unit, and perhaps its `overlap` or -1."""

    def __init__(self, leaves: pd.DataFrame) -> None:
        self._leaves = leaves
        self._classes, self._groups = pd.factorize(leaves["group"])
        # Two authors may each have a work called "1", or "Letters".
        works, units = leaves.groupby(["group", "work"]).ngroup().to_numpy(), leaves["unit"].to_numpy()
        named = (leaves["work"] != "").to_numpy()
        self._unrelated = (units[:, None] != units) & ~((works[:, None] == works) & named)
        if "overlap" in leaves and (overlaps := leaves["overlap"].to_numpy()).max() >= 0:
            self._unrelated &= (overlaps[:, None] != overlaps) | (overlaps < 0)
        self._candidates = self._unrelated.sum(axis=1)
        self._own = (self._unrelated & (self._classes[:, None] == self._classes)).sum(axis=1)

    def _find(self, distances: np.ndarray) -> np.ndarray:
        """Return a mask (texts, texts) of each text's nearest unrelated text, or of all that tie for it."""
        least = distances.min(axis=1, where=self._unrelated, initial=np.inf, keepdims=True)
        return (distances == least) & self._unrelated

    def nearest(self, distances: np.ndarray) -> pd.DataFrame:
        """Return each text's nearest, the first of equals. `scored` says if its own group had a candidate."""
        found = self._find(distances).argmax(axis=1)
        names, groups = self._leaves["name"].to_numpy(), self._leaves["group"].to_numpy()
        table = self._leaves[["name", "group"]].assign(
            nearest=names[found],
            nearest_group=groups[found],
            distance=distances[np.arange(len(found)), found],
            scored=self._own > 0,
        )
        return table[self._candidates > 0].reset_index(drop=True)

    def score(self, distances: np.ndarray) -> dict[str, float]:
        """Return the share of the scored texts whose nearest is of their own group, and that by chance."""
        scored = self._own > 0
        if not scored.any():
            return {}
        rows, found = np.nonzero(self._find(distances))
        # Ties share the credit, or the corpus's order would decide them.
        hits = np.bincount(rows, self._classes[rows] == self._classes[found]) / np.bincount(rows).clip(1)
        return {
            "own_group": hits[np.flatnonzero(scored)].mean(),
            "chance": (self._own[scored] / self._candidates[scored]).mean(),
            "n": scored.sum(),
        }

    def means(self, distances: np.ndarray) -> pd.DataFrame:
        """Return the mean distance between the unrelated texts of every two groups, and within each."""
        members = csr_array((np.ones(len(self._classes)), (self._classes, np.arange(len(self._classes)))))
        sums, pairs = (
            members @ (members @ values).T for values in (distances * self._unrelated, self._unrelated)
        )
        table = pd.MultiIndex.from_product([self._groups] * 2, names=["group", "other"]).to_frame(index=False)
        return table.assign(
            mean=(sums / np.where(pairs > 0, pairs, np.nan)).ravel(),
            pairs=(pairs / (1 + np.eye(len(pairs)))).ravel().astype(int),
        )
