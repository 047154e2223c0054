"""Each text's distance from the centre of its group, by model and space, and the mean over models."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from stylescope.corpus.design import ALL
from stylescope.workspace.settings import FULL
from stylescope.workspace.spaces import STRAYS, Placement
from stylescope_kernels.backend import Backend
from stylescope_kernels.dispersion import mean_distances
from stylescope_kernels.gpu import AnyArray


def distances(
    placements: Sequence[Placement],
    groups: np.ndarray,
    classes: np.ndarray,
    *,
    first_only: bool = False,
    backend: Backend,
) -> pd.DataFrame:
    """Return each text's distance from its class's centre, as a mean over seeds (Icard et al., eq. 2).

    The `classes` run from 0, and are the groups or divide them. There is a column for each (model, space).
    A text in several sets gets its mean over them or, with `first_only`, its distance in the first. A text
    that is not `at_home` in any gets NaN.
    """
    sets = placements[0].sets
    usual = [classes[rows] for rows in sets]
    layouts: list[AnyArray] = []
    labels = []
    for placement in placements:
        layouts += placement.points
        for number in range(len(placement.points)):
            parts = placement.parts.get(number)
            home = None if parts is None else at_home(parts, groups[sets[number]])
            labels.append(usual[number] if home is None else np.where(home, usual[number], -1))
    measured = zip(mean_distances(layouts, labels, backend=backend), labels, strict=True)
    columns = {}
    for placement in placements:
        totals, counts = np.zeros((2, len(groups)))
        for rows in sets[: len(placement.points)]:
            means, own = next(measured)
            wanted = (own >= 0) & (counts[rows] == 0) if first_only else own >= 0
            totals[rows] += wanted * means
            counts[rows] += wanted
        totals[_all_identical(placement.equal, classes)] = 0  # whatever the rounding of their centre
        columns[placement.model, placement.space] = totals / np.where(counts > 0, counts, np.nan)
    return pd.DataFrame(columns).rename_axis(columns=["model", "space"])


def _all_identical(equal: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Return whether each text's class holds only copies of one vector."""
    sample = np.zeros(classes.max() + 1, equal.dtype)
    sample[classes] = equal
    return np.bincount(classes, equal != sample[classes])[classes] == 0


def main_parts(parts: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return for each text the part of the graph that holds most of its group."""
    commonest_first = pd.DataFrame({"group": groups, "part": parts}).value_counts().reset_index()
    return commonest_first.drop_duplicates("group").set_index("group")["part"].loc[groups].to_numpy()


def at_home(parts: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return whether each text lies in a part of the graph that holds all of its group but a few strays."""
    inside = parts == main_parts(parts, groups)
    return inside & (np.bincount(groups, ~inside) <= STRAYS * np.bincount(groups))[groups]


def averaged_models(by_model: pd.DataFrame, groups: np.ndarray) -> tuple[list[str], np.ndarray]:
    """Return the models that one space's mean is over, and whether each group is measured in all of them.

    Groups can be compared only over the same models. So those with the most gaps are left out, as long as
    that adds to the pairs of a model and a group that the mean covers.
    """
    has = by_model.notna().groupby(groups).any().to_numpy()
    order = np.argsort(-has.sum(axis=0), kind="stable")
    shared = np.logical_and.accumulate(has[:, order], axis=1)
    last = (shared.sum(axis=0) * np.arange(1, len(order) + 1)).argmax()
    chosen = np.sort(order[: last + 1]) if shared.any() else order[:0]
    return list(by_model.columns[chosen]), shared[:, last]


def with_mean(
    wide: pd.DataFrame, groups: np.ndarray, *, scaled: bool = True
) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """Return the `distances` with the model `all`, which is their mean; and by space, the models in it.

    In the full space, each of several models is first divided by its mean distance, if it is to be `scaled`.
    """
    means, averaged = {}, {}
    for space in wide.columns.unique("space"):
        by_model = pd.DataFrame(wide.xs(space, axis="columns", level="space"))
        if (varied := by_model.max() > 0).any():  # A model that tells no two texts apart has no scale.
            by_model = by_model.loc[:, varied]
        averaged[space], covered = averaged_models(by_model, groups)
        by_model = by_model[averaged[space]]
        if scaled and space == FULL and by_model.shape[1] > 1:
            by_model = by_model / by_model.mean().replace(0, 1)
        means[ALL, space] = by_model.mean(axis="columns").where(covered[groups]).astype(float)
    together = pd.DataFrame(means).rename_axis(columns=wide.columns.names)
    return pd.concat([wide, together], axis="columns"), averaged


def strays_at_mean(wide: pd.DataFrame, groups: np.ndarray) -> pd.DataFrame:
    """Return the distances with each stray at its group's mean, where it adds nothing to a covariance."""
    return wide.fillna(wide.groupby(groups).transform("mean")) if wide.isna().any(axis=None) else wide
