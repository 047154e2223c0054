"""Models in order of sensitivity: their mean absolute correlation over groups and features."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from stylescope.analysis.inference import Estimates
from stylescope.corpus.design import ALL, Comparison


def defined_mean(values: np.ndarray, axis: int | tuple[int, ...]) -> np.ndarray:
    """The mean of the values that are not NaN; NaN if there are none."""
    if np.isfinite(totals := values.sum(axis=axis)).all():
        return totals / np.float64(values.size // totals.size)
    counts = np.isfinite(values).sum(axis=axis)
    return np.nansum(values, axis=axis) / np.where(counts > 0, counts, np.nan)


def share_least(draws: np.ndarray) -> np.ndarray:
    """For each rival, the share of draws (rivals, ..., draws) in which it is the least. Ties split."""
    least = (draws == np.fmin.reduce(draws)) | np.isnan(draws).all(axis=0)
    return np.einsum("r...d,...d->r...", least, 1 / least.sum(axis=0, dtype=np.int32)) / draws.shape[-1]


def ranking_table(
    estimates: Mapping[Comparison, Estimates], series: pd.Index, features: pd.Index, alpha: float
) -> pd.DataFrame:
    """A row a (model, space), most sensitive first. Pooled comparisons would count texts twice, so do not."""
    single = [found for pair, found in estimates.items() if pair.generator != ALL]
    strengths = np.abs([found.columns["r"] for found in single])  # (comparisons, series, features)
    table = series.to_frame(index=False).assign(
        mean_abs_r=defined_mean(strengths, (0, 2)),
        significant=sum((found.columns["p_adjusted"] < alpha).sum(axis=1) for found in single),
        tests=np.isfinite(strengths).sum(axis=(0, 2)),
        top_feature=features[np.nan_to_num(defined_mean(strengths, 0), nan=-1).argmax(axis=1)],
    )
    draws = defined_mean(np.array([defined_mean(np.abs(found.draws), 2).T for found in single]), 0)
    table = table[(table["model"] != ALL) & (table["tests"] > 0)]
    ranked = [
        rows.assign(
            rank=rows["mean_abs_r"].rank(method="min", ascending=False).astype(int),
            share_first=share_least(-draws[rows.index]),
        ).sort_values("rank", kind="stable")
        for _, rows in table.groupby("space", sort=False)
    ]
    return pd.concat(ranked, ignore_index=True) if ranked else pd.DataFrame()
