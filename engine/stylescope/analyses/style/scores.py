"""The table `style`: how well each model, and each baseline, tells the styles apart."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from stylescope.analyses.style.control import WORKS, Control
from stylescope.methods.jackknife import share_bounds, share_margin
from stylescope_kernels.backend import Backend
from stylescope_kernels.separation import separation

MODEL, BASELINE = "model", "baseline"
# In the order in which their means are taken out
_SHARES = {"content": "content_share", "writer": "generator_share", "style": "style_share"}
_FILLED = 0.75  # of all combinations of style, content and writer, below which the three are entangled
_COLUMNS = [
    *("model", "auc", "ci_low", "ci_high", "style_over_content", "style_share", "content_share", "control"),
    *("rank", "generator_share", "kind", "over_content_low", "over_content_high"),
    *("behind", "behind_low", "behind_high"),
]


def score(
    models: dict[str, np.ndarray], baselines: dict[str, np.ndarray], control: Control, backend: Backend
) -> pd.DataFrame:
    """Return a row for each, the best model first and the baselines last. Vectors come centred."""
    vectors, freedom = [*models.values(), *baselines.values()], control.freedom
    auc, over_content = separation(vectors, control.labels(), backend=backend).transpose(1, 0, 2)
    if control.kind == WORKS:
        over_content = np.full_like(auc, np.nan)
    kinds = [MODEL] * len(models) + [BASELINE] * len(baselines)
    table = pd.DataFrame({"model": [*models, *baselines], "kind": kinds, "control": control.kind})
    table["auc"], table["style_over_content"] = auc[:, -1], over_content[:, -1]
    table["ci_low"], table["ci_high"] = share_bounds(auc[:, -1], auc[:, :-1], freedom)
    bounds = share_bounds(over_content[:, -1], over_content[:, :-1], freedom)
    table["over_content_low"], table["over_content_high"] = bounds

    of_models = table["auc"].iloc[: len(models)].round(6)
    table["rank"] = of_models.rank(method="min", ascending=False).astype("Int64")
    first = of_models.to_numpy().argmax()
    gaps = auc[first] - auc
    behind, reach = gaps[:, -1], share_margin(gaps[:, :-1], freedom)
    reach[first] *= 0  # It stays empty if there are no intervals.
    table = table.assign(behind=behind, behind_low=behind - reach, behind_high=behind + reach)

    table = table.join(_variance_shares(vectors, control, backend))
    return table.sort_values(["rank", "behind"], kind="stable")[_COLUMNS]


def _variance_shares(vectors: list[np.ndarray], control: Control, backend: Backend) -> pd.DataFrame:
    """Return each one's shares of variance between the means of contents, of writers and of styles.

    They are empty unless most styles have most contents by most writers: otherwise a style's share would
    include its subjects. Each set of means is taken out before the next, so no variance counts twice.
    """
    labels = control.texts[list(_SHARES)]
    shares = pd.DataFrame(np.nan, range(len(vectors)), list(_SHARES.values()))
    if control.kind == WORKS or len(labels.drop_duplicates()) < _FILLED * labels.nunique().prod():
        return shares
    factors = {column: pd.factorize(labels[name])[0] for name, column in _SHARES.items()}
    factors = {column: codes for column, codes in factors.items() if codes.any()}
    shares[list(factors)] = np.array(backend.map(lambda own: _between(own, list(factors.values())), vectors))
    return shares


def _between(centred: np.ndarray, factors: list[np.ndarray]) -> np.ndarray:
    """Return the share of variance between each factor's means, less those of the factors before it."""
    rest, total, sums = centred.copy(), np.square(centred).sum(), []
    for codes in factors:
        sizes = np.bincount(codes)
        means = csr_array((1 / sizes[codes], (codes, np.arange(len(codes)))), dtype=rest.dtype) @ rest
        sums.append(sizes @ np.square(means).sum(axis=1))
        rest -= means[codes]
    return np.array(sums) / (total or np.nan)
