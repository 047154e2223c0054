"""Models in order of their mean absolute correlation: how strongly dispersion follows the features."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from stylescope.corpus.design import ALL, Comparison
from stylescope.methods.inference import Estimates, defined_mean, percentile_interval, share_least
from stylescope.methods.noise import noise_levels

_COLUMNS = (
    "model space mean_abs_r significant tests top_feature rank share_first ci_low ci_high noise_level note"
)
_INCOMPLETE = "it lacks correlations that other models have, so its mean cannot be set beside theirs"
_NO_INTERVAL = "some of its correlations have no interval"


def ranking_table(
    estimates: Mapping[Comparison, Estimates], series: pd.Index, features: pd.Index, alpha: float
) -> pd.DataFrame:
    """Return a row for each (model, space), the largest mean first. Pooled comparisons are not counted."""
    single = [found for pair, found in estimates.items() if pair.generator != ALL]
    strengths = np.abs([found.columns["r"] for found in single])  # (comparisons, series, features)
    defined = np.isfinite(strengths)
    bounded = np.isfinite([found.columns["ci_low"] for found in single])
    table = series.to_frame(index=False).assign(
        mean_abs_r=defined_mean(strengths, (0, 2)),
        significant=sum((found.columns["p_adjusted"] < alpha).sum(axis=1) for found in single),
        tests=defined.sum(axis=(0, 2)),
        top_feature=features[np.nan_to_num(defined_mean(strengths, 0), nan=-1).argmax(axis=1)],
    )
    draws = defined_mean(np.array([defined_mean(np.abs(found.draws), 2).T for found in single]), 0)
    draws[(defined & ~bounded).any(axis=(0, 2))] = np.nan
    noise = sum(found.noise for found in single) / np.maximum(table["tests"].to_numpy(), 1)

    parts = []
    for _, rows in table[table["model"] != ALL].groupby("space", sort=False):
        cells = defined[:, rows.index]
        if not cells.any():
            continue
        complete = (cells == cells.any(axis=1, keepdims=True)).all(axis=(0, 2))
        ranked = rows[complete]
        if len(ranked):
            parts.append(_ranked(ranked, draws[ranked.index], noise[:, ranked.index], alpha))
        if not complete.all():
            parts.append(rows[~complete].assign(mean_abs_r=np.nan, note=_INCOMPLETE))
    if not parts:
        return pd.DataFrame()
    return pd.concat(parts, ignore_index=True).reindex(columns=_COLUMNS.split()).astype({"rank": "Int64"})


def _ranked(rows: pd.DataFrame, draws: np.ndarray, noise: np.ndarray, alpha: float) -> pd.DataFrame:
    """Return one space's rows in order, from resamples (models, draws) and noise (draws, models)."""
    means = rows["mean_abs_r"]
    # Resampling adds noise, which raises a mean of sizes. So only the resamples' spread is taken.
    spread = percentile_interval((draws - defined_mean(draws, 1)[:, None]).T)
    return rows.assign(
        rank=means.rank(method="min", ascending=False),
        share_first=share_least(-draws),
        ci_low=(means + spread[0]).clip(lower=0),
        ci_high=(means + spread[1]).clip(upper=1),
        noise_level=noise_levels(noise, alpha),
        note=np.where(np.isnan(spread[0]), _NO_INTERVAL, ""),
    ).sort_values("rank", kind="stable")
