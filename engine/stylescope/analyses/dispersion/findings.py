"""Says which groups scatter more. It goes by the full space, since UMAP distorts densities."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from stylescope.analyses.dispersion.differences import UNKNOWN_LENGTH
from stylescope.corpus.design import ALL
from stylescope.methods.spread import FEWEST_UNITS
from stylescope.report import Study
from stylescope.report.wording import GIVE_LENGTHS, count, measure, number, series, space_name, span
from stylescope.workspace.settings import FULL

_MOST_PAIRS = 3
_CANNOT = "Whether some groups scatter more than others cannot be told"


def compared(study: Study, space: str) -> pd.DataFrame:
    """Return the tests of single groups, with `sign`: 1 or -1 where this space shows a difference, or 0."""
    rows = study.rows("dispersion_tests", model=ALL, space=space)
    rows = rows[rows["generator"] != ALL].reset_index(drop=True)
    significant = (
        rows["p_adjusted" if space == FULL else "p_layout"] < study.run["config"]["inference"]["alpha"]
    )
    return rows.assign(sign=np.where(significant, np.sign(rows["ratio"] - 1), 0))


def findings(study: Study) -> list[str]:
    if "dispersion_tests" not in study.tables:
        return _described(study)
    if FULL not in study.run["spaces"]:
        return [f"{_CANNOT} from UMAP alone, which distorts densities. Add full to spaces=[...]."]
    rows = compared(study, FULL)
    tested = rows[rows["p"].notna()]
    remedy = [GIVE_LENGTHS] if (rows["note"] == UNKNOWN_LENGTH).any() else []
    if tested.empty:
        return [" ".join([f"{_CANNOT}: {_untested(rows)}.", *remedy])]
    sentences = [f"In the full space, {_differences(tested)}."]
    if tested["sign"].any() and not study.run["config"]["equal_lengths"]:
        sentences.append("With equal_lengths=false, that includes any effect of length.")
    if len(tested) < len(rows):
        sentences.append(
            f"No test is possible in {count(len(rows) - len(tested), 'comparison')}: {_untested(rows)}."
        )
    sentences += remedy
    if study.projection and not study.mostly_empty(study.projection):
        sentences += _against_umap(rows, compared(study, study.projection), space_name(study.projection))
    return [" ".join(sentences)]


def _described(study: Study) -> list[str]:
    """Return a finding for a study of one group, which would otherwise have nothing to say."""
    rows = study.rows("dispersion_by_group", model=study.models[0], space=study.space).dropna(subset="mean")
    if len(study.groups) > 1 or rows.empty or rows["n"].iloc[0] < 2:
        return []
    return [
        f"In {space_name(study.space)} of {study.models[0]}, the texts of {rows['group'].iloc[0]} lie at a "
        f"mean distance of {measure(rows['mean'].iloc[0])} from their centre."
    ]


def _untested(rows: pd.DataFrame) -> str:
    small = [
        *rows.loc[rows["units_reference"] < FEWEST_UNITS, "reference"],
        *rows.loc[rows["units"] < FEWEST_UNITS, "group"],
    ]
    large = rows[rows["p"].isna() & (rows[["units_reference", "units"]] >= FEWEST_UNITS).all(axis="columns")]
    reasons = list(large["note"].unique())
    if small:
        names = series(dict.fromkeys(small), 4)
        reasons.insert(
            0, f"a group needs {FEWEST_UNITS} works or independent texts, and there are fewer in {names}"
        )
    return "; ".join(reasons)


def _times(ratios: Collection[float]) -> str:
    """Return the range of some ratios, with a further digit if one would read as 1."""
    digits = 3 if any(round(ratio, 2) == 1 for ratio in ratios) else 2
    return f"{span(number(ratio, digits) for ratio in (min(ratios), max(ratios)))} times as widely"


def _differences(tested: pd.DataFrame) -> str:
    """Return the significant differences, the largest first, or that there are none."""
    found = tested[tested["sign"] != 0]
    found = found.iloc[np.argsort(-np.abs(np.log(found["ratio"])), kind="stable")]
    reference, *others = tested["reference"].unique()
    if found.empty and others:
        return f"none of {len(tested):,} pairs of groups differ significantly in how widely they scatter"
    if found.empty:
        groups = f"any of {len(tested):,} other groups" if len(tested) > 1 else tested["group"].iloc[0]
        return f"{reference} does not differ significantly from {groups} in how widely the texts scatter"
    told = _in_pairs(found) if others else _against_one(found, reference)
    if len(tested) == 1:
        return f"{told}, which is significant"
    verb = "is" if len(found) == 1 else "are"
    return f"{told}; {len(found):,} of {len(tested):,} differences {verb} significant after correction"


def _against_one(found: pd.DataFrame, reference: str) -> str:
    clauses: list[str] = []
    for word, own in (("more", found[found["sign"] > 0]), ("less", found[found["sign"] < 0])):
        if len(own):
            names, times = series(own["group"], 4), _times(own["ratio"])
            first = f"the texts of {names} scatter {word} than those of {reference} ({times})"
            clauses.append(f"those of {names} {word} ({times})" if clauses else first)
    return ", and ".join(clauses)


def _in_pairs(found: pd.DataFrame) -> str:
    clauses: list[str] = []
    for row in found.head(_MOST_PAIRS).to_dict("records"):
        wider, tighter = (
            (row["group"], row["reference"]) if row["sign"] > 0 else (row["reference"], row["group"])
        )
        subject = f"those of {wider}" if clauses else f"the texts of {wider} scatter"
        clauses.append(f"{subject} more than those of {tighter} ({_times([row['ratio'] ** row['sign']])})")
    return series(clauses)


def _against_umap(full: pd.DataFrame, umap: pd.DataFrame, space: str) -> list[str]:
    """Return whether the UMAP space tells the same story, in the comparisons that both could test."""
    both = full["p"].notna() & umap["p"].notna()
    if not both.any():
        return []
    full, umap = full[both], umap[both]
    doubled = np.log(umap["ratio"]) / np.log(full["ratio"]) > 2
    kinds = {
        "more than doubles {}": (full["sign"] * umap["sign"] > 0) & doubled,
        "reverses {}": full["sign"] * umap["sign"] < 0,
        "misses {}": (full["sign"] != 0) & (umap["sign"] == 0),
        "shows {} that the full space does not": (full["sign"] == 0) & (umap["sign"] != 0),
    }
    ways = [words.format(count(own.sum(), "difference")) for words, own in kinds.items() if own.any()]
    opening = space[0].upper() + space[1:]
    if not ways:
        return [f"{opening} agrees{'' if both.all() else ', where it allows a test'}."]
    return [f"{opening} disagrees: it {series(ways)}. UMAP distorts densities, so go by the full space."]
