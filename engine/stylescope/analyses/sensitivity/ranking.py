"""Models in order of sensitivity: their mean absolute correlation over groups and features."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from stylescope.corpus.design import ALL, Comparison
from stylescope.methods.inference import Estimates, defined_mean, share_least


def ranking_table(
    estimates: Mapping[Comparison, Estimates], series: pd.Index, features: pd.Index, alpha: float
) -> pd.DataFrame:
    """Return a row for each (model, space), most sensitive first. Pooled comparisons are not counted."""
    single = [found for pair, found in estimates.items() if pair.generator != ALL]
    strengths = np.abs([found.columns["r"] for found in single])  # (comparisons, series, features)
    table = series.to_frame(index=False).assign(
        mean_abs_r=defined_mean(strengths, (0, 2)),
        significant=sum((found.columns["p_adjusted"] < alpha).sum(axis=1) for found in single),
        tests=np.isfinite(strengths).sum(axis=(0, 2)),
        top_feature=features[np.nan_to_num(defined_mean(strengths, 0), nan=-1).argmax(axis=1)],
    )
    draws = defined_mean(np.array([defined_mean(np.abs(found.draws), 2).T for found in single]), 0)
    # A mean over fewer comparisons than another model's cannot be set beside it.
    complete = table["tests"] == table.groupby("space")["tests"].transform("max")
    table = table[(table["model"] != ALL) & (table["tests"] > 0) & complete]
    ranked = [
        rows.assign(
            rank=rows["mean_abs_r"].rank(method="min", ascending=False).astype(int),
            share_first=share_least(-draws[rows.index]),
        ).sort_values("rank", kind="stable")
        for _, rows in table.groupby("space", sort=False)
    ]
    return pd.concat(ranked, ignore_index=True) if ranked else pd.DataFrame()
