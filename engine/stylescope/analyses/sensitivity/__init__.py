"""Whether texts that differ more in a feature also differ more in dispersion (Icard et al., section 4.2)."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from stylescope.analyses import Analysis, Skip, Tables
from stylescope.analyses.sensitivity.fidelity import fidelity_table
from stylescope.analyses.sensitivity.options import InferenceOptions
from stylescope.analyses.sensitivity.ranking import ranking_table
from stylescope.analyses.sensitivity.testing import Tested, correlate
from stylescope.corpus.design import ALL, Comparison
from stylescope.methods.inference import FEWEST_TEXTS
from stylescope.report import Subject
from stylescope.runtime.errors import listing
from stylescope.workspace import Workspace

MOST_GROUPS_IN_PAIRS = 30
_COLUMNS = (
    "model space reference author generator feature r ci_low ci_high p p_adjusted p_pairs r_partial "
    "group n_reference n note r_within r_own p_own p_own_adjusted "
    "r_reference p_reference p_reference_adjusted"
)
_OWN_COLUMNS = (
    "model space author generator group feature r_own r_within ci_low ci_high p p_adjusted r_partial "
    "n works note"
)
_NO_FEATURES = "there are no features to test. Give the texts, or --features."


def check(work: Workspace) -> Skip | None:
    reference, sizes = work.design.reference, work.design.groups["texts"]
    large_enough = sizes.index[sizes >= FEWEST_TEXTS]
    if not work.features.names:
        reason = _NO_FEATURES
    elif len(large_enough) < 2 or (reference is not None and reference not in large_enough):
        reason = (
            f"it compares two groups of at least {FEWEST_TEXTS} texts each, the reference included. Add "
            "another author or more texts, or cut long texts with chunk_words=."
        )
    elif reference is None and len(sizes) > MOST_GROUPS_IN_PAIRS:
        reason = (
            f"{len(sizes)} groups are too many to compare in pairs (the limit is {MOST_GROUPS_IN_PAIRS}). "
            f"Name one to compare the others with, as in reference={sizes.idxmax()}."
        )
    else:
        return None
    return Skip(reason, unexpected=True)


def run(work: Workspace, earlier: Tables) -> Tables:
    """Return every (model, space) against every feature, and what follows for models and for LLMs."""
    if "features" not in earlier:  # Only computing them shows that a language has no tagger.
        work.log.warn(f"Sensitivity was skipped: {_NO_FEATURES}")
        return {}
    features = work.features.table
    features = features[[name for name in work.features.names if name in features]]
    options, series = work.options(InferenceOptions), work.dispersion.columns
    tested = correlate(work, _comparisons(work), features)
    table = _pair_rows(tested, series, features.columns)
    for note, rows in table[table["r"].isna()].groupby("note"):
        work.log.warn(f"Some correlations with {listing(rows['feature'].unique())} are empty: {note}.")
    own = {pair: found.columns for pair, found in tested.own.items()}
    tables = {
        "sensitivity": table[_COLUMNS.split()],
        "sensitivity_own": _rows(own, series, features.columns)[_OWN_COLUMNS.split()],
        "ranking": ranking_table(tested.pairs, series, features.columns, options.alpha),
        "fidelity": fidelity_table(tested, series, work.design, options.fidelity, work.log),
    }
    return {name: rows for name, rows in tables.items() if len(rows)}


def _comparisons(work: Workspace) -> list[Comparison]:
    """Return the comparisons whose groups are large enough. A warning names any group that is left out."""
    sizes = work.design.groups["texts"]
    small = set(sizes.index[sizes < FEWEST_TEXTS])
    if small:
        work.log.warn(
            f"Sensitivity leaves out {listing(sorted(small))}: a group needs {FEWEST_TEXTS} texts. Add texts."
        )
    pairs = work.design.comparisons()
    return [pair for pair in pairs if pair.reference not in small and not small.issuperset(pair.groups)]


def _pair_rows(tested: Tested, series: pd.Index, features: pd.Index) -> pd.DataFrame:
    """Return the comparisons' rows, each with what holds on either side alone."""
    alone = {side.groups: found.columns for side, found in tested.own.items()}
    columns = {}
    for pair, found in tested.pairs.items():
        columns[pair] = dict(found.columns)
        for name, side in (("own", alone[pair.groups]), ("reference", alone[pair.reference,])):
            columns[pair] |= {
                f"r_{name}": side["r_own"],
                f"p_{name}": side["p"],
                f"p_{name}_adjusted": side["p_adjusted"],
            }
    return _rows(columns, series, features)


def _rows(
    estimates: Mapping[Comparison, dict[str, np.ndarray]], series: pd.Index, features: pd.Index
) -> pd.DataFrame:
    """Return a row for each (model, space), within that for each comparison, and then for each feature."""
    labels = pd.DataFrame(
        [(p.reference, p.author, p.generator, "" if p.generator == ALL else p.groups[0]) for p in estimates],
        columns=["reference", "author", "generator", "group"],
    )
    table = (
        series.to_frame(index=False)
        .merge(labels, "cross")
        .merge(features.to_frame(False, "feature"), "cross")
    )
    columns = list(estimates.values())
    return table.assign(**{name: np.stack([c[name] for c in columns], axis=1).ravel() for name in columns[0]})


ANALYSIS = Analysis("sensitivity", Subject.EMBEDDINGS, run, check, options={"inference": InferenceOptions})
