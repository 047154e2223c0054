"""How near each LLM's profile, its r for every feature, lies to the human author's."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from stylescope.analyses.sensitivity.options import OWN
from stylescope.analyses.sensitivity.testing import Tested
from stylescope.corpus.design import ALL, Comparison, Design
from stylescope.methods.inference import Estimates, defined_mean, share_least
from stylescope.runtime.log import Log


def fidelity_table(tested: Tested, series: pd.Index, design: Design, basis: str, log: Log) -> pd.DataFrame:
    """Return a row for each (model, space) and group of imitations, and for each author's pooled.

    The profiles are each group's `own`, or those of the group `pooled` with the reference.
    """
    if basis != OWN and design.reference is None:
        if design.imitations():
            log.warn(
                "Fidelity was skipped: author and LLM need a third group to be pooled with. Set reference=, "
                "or inference.fidelity=own."
            )
        return pd.DataFrame()
    estimates = tested.own if basis == OWN else tested.pairs
    humans = {pair: found for pair, found in estimates.items() if not pair.generator}
    tables = []
    for author in design.imitations():
        imitations = {
            pair: found for pair, found in estimates.items() if pair.generator and pair.author == author
        }
        originals = {pair.groups[0]: found for pair, found in humans.items() if pair.author == author}
        if not originals:
            log.warn(
                f"Fidelity leaves out '{author}', who has no texts to compare the imitations with. Add some."
            )
        tables += [
            table.assign(original=name)
            for name, found in originals.items()
            for table in _against(found, imitations, series, basis)
        ]
    if not tables:
        return pd.DataFrame()
    return pd.concat(tables, ignore_index=True).astype({"rank": "Int64"}).dropna(subset="distance")


def _mean_square(profiles: np.ndarray, original: np.ndarray, shared: np.ndarray) -> np.ndarray:
    """Return the mean square difference over the `shared` features, which are the last axis."""
    squares = np.where(shared, np.square(profiles - original), 0).sum(axis=-1)
    return squares / np.where(shared.any(axis=-1), shared.sum(axis=-1), np.nan)


def _against(
    original: Estimates, imitations: Mapping[Comparison, Estimates], series: pd.Index, basis: str
) -> list[pd.DataFrame]:
    rivals = [pair for pair in imitations if pair.generator != ALL]
    if not rivals:
        return []
    # Rivals are measured on the same features. One that has no correlation at all leaves them unranked.
    known = np.isfinite([imitations[pair].columns["r"] for pair in rivals])
    measured = known.any(axis=2, keepdims=True)
    shared = np.isfinite(original.columns["r"]) & (known | ~measured).all(axis=0)
    ranked = np.where(np.all(measured, axis=(0, 2)) & shared.any(axis=1), 1, np.nan)
    squares = {
        pair: _mean_square(found.columns["r"], original.columns["r"], shared)
        for pair, found in imitations.items()
    }
    draws = np.array([_mean_square(imitations[pair].draws, original.draws, shared).T for pair in rivals])
    if basis == OWN:
        # Noise widens a gap, the more so in a small group, and resampling adds as much again.
        widening = defined_mean(draws, 2) - [squares[pair] for pair in rivals]
        draws -= 2 * widening[..., None]
    shares = ranked * share_least(draws)
    labels = {name: series.get_level_values(name) for name in series.names}
    return [
        pd.DataFrame(
            labels
            | {
                "author": pair.author,
                "generator": pair.generator,
                "group": "" if pair.generator == ALL else pair.groups[0],
                "distance": np.sqrt(square),
                "rank": ranked + sum(squares[rival] < square for rival in rivals)
                if pair in rivals
                else np.nan,
                "share_nearest": shares[rivals.index(pair)] if pair in rivals else np.nan,
            }
        )
        for pair, square in squares.items()
    ]
