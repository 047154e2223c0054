"""How near each LLM's sensitivity profile, its r for every feature, lies to the human author's."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from stylescope.corpus.design import ALL, Comparison, Design
from stylescope.methods.inference import Estimates, defined_mean, share_least
from stylescope.runtime.log import Log


def fidelity_table(
    estimates: Mapping[Comparison, Estimates], series: pd.Index, design: Design, log: Log
) -> pd.DataFrame:
    """Return a row for each (model, space) and group of imitations, and for each author's pooled."""
    if design.reference is None:
        if design.imitations():
            log.warn(
                "Fidelity was skipped: author and LLM need a third group to be compared with. Set reference=."
            )
        return pd.DataFrame()
    humans = {pair: found for pair, found in estimates.items() if not pair.generator}
    tables = []
    for author in design.imitations():
        imitations = {
            pair: found for pair, found in estimates.items() if pair.generator and pair.author == author
        }
        originals = {pair.groups[0]: found for pair, found in humans.items() if pair.author == author}
        if not originals:
            log.warn(
                f"Fidelity leaves out '{author}', who has no texts to compare with the reference. Add some."
            )
        tables += [
            table.assign(original=name)
            for name, found in originals.items()
            for table in _against(found, imitations, series)
        ]
    if not tables:
        return pd.DataFrame()
    return pd.concat(tables, ignore_index=True).astype({"rank": "Int64"}).dropna(subset="distance")


def _gap(profiles: np.ndarray, original: np.ndarray) -> np.ndarray:
    """Return the root mean square difference over features, which are the last axis."""
    differences = profiles - original
    return np.sqrt(defined_mean(np.square(differences, out=differences), -1))


def _against(
    original: Estimates, imitations: Mapping[Comparison, Estimates], series: pd.Index
) -> list[pd.DataFrame]:
    gaps = {pair: _gap(found.columns["r"], original.columns["r"]) for pair, found in imitations.items()}
    rivals = [pair for pair in imitations if pair.generator != ALL]
    if not rivals:
        return []
    shares = share_least(np.array([_gap(imitations[pair].draws, original.draws).T for pair in rivals]))
    ranked = np.where(np.isfinite([gaps[pair] for pair in rivals]).all(axis=0), 1, np.nan)
    labels = {name: series.get_level_values(name) for name in series.names}
    return [
        pd.DataFrame(
            labels
            | {
                "author": pair.author,
                "generator": pair.generator,
                "group": "" if pair.generator == ALL else pair.groups[0],
                "distance": gap,
                "rank": ranked + sum(gaps[rival] < gap for rival in rivals) if pair in rivals else np.nan,
                "share_nearest": ranked * shares[rivals.index(pair)] if pair in rivals else np.nan,
            }
        )
        for pair, gap in gaps.items()
    ]
