"""The limits within which each text's dispersion must agree with a peer's."""

import pandas as pd

from stylescope.corpus.design import ALL

# The `umap.*` keys under which layouts are fitted and measured as the peers' were.
AS_PEERS = {"merge_identical": False, "measure_unconnected": True}


def agreement(found: pd.DataFrame, expected: pd.DataFrame) -> tuple[bool, str]:
    """Whether distances (ids, models and `all`) meet the limits on pattern (r) and scale, and the figures."""
    r, scale = found.corrwith(expected), found.mean() / expected.mean()
    met = (
        r[ALL] >= 0.99
        and abs(scale[ALL] - 1) <= 0.05
        and (r >= 0.97).all()
        and ((scale - 1).abs() <= 0.1).all()
    )
    return bool(met), (
        f"all models r = {r[ALL]:.4f}, scale {scale[ALL]:.3f}; "
        f"each model r >= {r.min():.3f}, scale {scale.min():.3f} to {scale.max():.3f}"
    )
