"""The sentences on dispersion and features. A group is named only for what holds in its own texts."""

import numpy as np
import pandas as pd

from stylescope.report import Study
from stylescope.report.wording import count, number, series, size, space_name, span
from stylescope.workspace.settings import FULL

# Loose enough to hold for a supplied column of the same name, which may be counted in another way.
_MEANINGS = {
    "Structural": "word and sentence length",
    "TAG": "parts of speech",
    "Entropy": "variety of vocabulary",
    "Letters": "letter frequencies",
    "NER": "named persons, places and organisations",
}
_MOST_SENTENCES = 3
_MOST_NAMES = 4


def named(feature: str) -> str:
    """Return a feature's name, with its meaning if that is known."""
    return f"{feature} ({_MEANINGS[feature]})" if feature in _MEANINGS else feature


def own_findings(rows: pd.DataFrame, study: Study) -> list[str]:
    """Return what the groups' own correlations show, in the headline space and then in the full one."""
    headline = rows[rows["space"] == study.space]
    if headline["r"].isna().all():
        reasons = series(headline["note"].unique(), joint="or")
        sentences = [f"No correlation could be computed in {space_name(study.space)}: {reasons}."]
    elif headline["significant"].any():
        sentences = _links(headline, study)
        sentences[-1] += _length_cleared(headline)
        sentences += _length_carries(headline)
    else:
        sentences = [_nothing(headline, study)]
    full = rows[rows["space"] == FULL]
    if len(study.spaces) > 1 and full["r"].notna().any():
        sentences.append(_full_space(full, headline))
    return sentences


def pooled_finding(pairs: pd.DataFrame, study: Study) -> list[str]:
    """Return a sentence on the paper's r, unless there is nothing to add to the groups' own."""
    rows = pairs[(pairs["space"] == study.space) & pairs["r"].notna()]
    pooled = f"each group with {study.run['reference']}" if study.run["reference"] else "groups in pairs"
    if "r_own" not in rows:
        return [
            f"These results hold only the correlations of Icard et al., which pool {pooled}. Run the study "
            "again to see which features dispersion follows in each group's own texts."
        ]
    found = rows[rows["significant"]]
    if found.empty:
        return []
    text = (
        f"Pooling {pooled}, as Icard et al. do, gives a significant link in {len(found):,} of "
        f"{count(len(rows), 'test')} in {space_name(study.space)}, with {series(found['feature'].unique())}."
    )
    alpha = study.run["inference"]["alpha"]
    both = (found["p_own_adjusted"] < alpha) & (found["p_reference_adjusted"] < alpha)
    if lone := (~both).sum():
        where = (
            "Each time" if lone == len(found) > 1 else "There" if len(found) == 1 else f"In {lone:,} of those"
        )
        text += f" {where}, at most one of the two groups shows it alone."
    opposed = (found["r"] * found["r_own"] < 0).sum()
    if opposed and not study.run["inference"]["within_works"]:  # With works, neither of those was tested.
        text += f" In {count(opposed, 'test')}, the compared group's own correlation has the other sign."
    return [text]


def _responsive(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return each feature's significant rows, strongest first: the feature with the most comes first."""
    found = rows[rows["significant"]].sort_values("strength", ascending=False).groupby("feature", sort=False)
    return dict(sorted(found, key=lambda pair: -len(pair[1])))


def _groups(found: pd.DataFrame) -> str:
    """Return the groups with their correlations."""
    return series((f"{row.label} (r = {number(row.r)})" for row in found.itertuples()), most=_MOST_NAMES)


def _directions(found: pd.DataFrame) -> str:
    farther, nearer = found[found["r"] > 0], found[found["r"] < 0]
    if farther.empty:
        return f"nearer the centre of their group in {_groups(nearer)}"
    text = f"farther from the centre of their group in {_groups(farther)}"
    return text if nearer.empty else f"{text}, but nearer in {_groups(nearer)}"


def _reach(found: pd.DataFrame) -> str:
    """Return what there is to add where a link is significant, but its interval does not rule out 0."""
    open_ = found[~((found["ci_low"] > 0) | (found["ci_high"] < 0))]
    if open_.empty:
        return ""
    studied = "works" if (open_["works"] > 0).all() else "texts"
    links = open_["label"] if found["feature"].nunique() == 1 else open_["feature"] + " in " + open_["label"]
    return (
        f" For {series(links, most=_MOST_NAMES)}, that is known of these {studied} only: they are too "
        "few, or differ too much, to speak for others."
    )


def _links(rows: pd.DataFrame, study: Study) -> list[str]:
    responsive = _responsive(rows)
    sentences: list[str] = []
    for feature, found in list(responsive.items())[:_MOST_SENTENCES]:
        tested = rows.loc[rows["feature"] == feature, "r"].count()
        opening = "Dispersion also" if sentences else f"In {space_name(study.space)}, dispersion"
        within = "within works, " if (found["works"] > 0).any() else ""
        sizes = span(map(size, (found["strength"].min(), found["strength"].max())))
        sentences.append(
            f"{opening} follows {named(feature)}: {within}texts that score higher tend to lie "
            f"{_directions(found)}. The link is significant in {len(found):,} of {count(tested, 'test')} "
            f"of a group alone, and there it is {sizes}.{_reach(found)}"
        )
    rest = []
    if more := list(responsive)[_MOST_SENTENCES:]:
        rest.append(f"There are also significant links with {series(more)}.")
    if silent := [name for name in rows.dropna(subset="r")["feature"].unique() if name not in responsive]:
        rest.append(
            f"No link with {series(silent, joint='or')} is significant in any one group in that space."
        )
    return [*sentences[:-1], " ".join([sentences[-1], *rest])]


def _carried(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the significant links of which holding length constant takes away over half of r."""
    return rows[rows["significant"] & (rows["r_partial"] / rows["r"] < 0.5)]


def _length_cleared(rows: pd.DataFrame) -> str:
    """Return what there is to add when length is not seen to carry any link."""
    checked = rows.loc[rows["significant"], "r_partial"].notna()
    if not checked.any():
        return " Whether text length plays a part could not be checked."
    if len(_carried(rows)):
        return ""
    scope = "every significant link" + ("" if checked.all() else " that could be checked")
    return f" With text length held constant, {scope} keeps at least half of its size."


def _length_carries(rows: pd.DataFrame) -> list[str]:
    carried = _carried(rows)
    if carried.empty:
        return []
    most = carried.loc[carried["strength"].idxmax()]
    return [
        f"Text length carries much of the link with {series(carried['feature'].unique())}. With length held "
        f"constant, r loses over half of its size or changes sign in {len(carried):,} of "
        f"{count(rows['significant'].sum(), 'significant correlation')}; for {most['feature']} in "
        f"{most['label']}, it goes from {number(most['r'])} to {number(most['r_partial'])}."
    ]


def _nothing(rows: pd.DataFrame, study: Study) -> str:
    top, tests, inference = rows.loc[rows["strength"].idxmax()], rows["r"].count(), study.run["inference"]
    averaged = ", with the models averaged" if len(study.models) > 1 else ""
    text = (
        f"In {space_name(study.space)}{averaged}, no link between dispersion and a style feature is "
        f"significant in any one group, at {inference['alpha']:g} after correction for "
        f"{count(tests, 'test')}. "
    )
    if tests >= inference["alpha"] * (inference["permutations"] + 1):
        return text + "None could have been: there were too few permutations for so many tests."
    return text + (
        f"The largest, r = {number(top['r'])} for {top['feature']} in {top['label']}, could be chance. "
        "This does not show that there is no link."
    )


def _full_space(full: pd.DataFrame, headline: pd.DataFrame) -> str:
    here, there = _responsive(full), _responsive(headline)
    opening = "The full space, before any projection,"
    if not here and there:
        return f"{opening} tells a different story: no link is significant there."
    if not here:
        return f"{opening} shows no significant link{' either' if headline['r'].notna().any() else ''}."
    told = list(here.items())[:_MOST_SENTENCES]
    links = "; ".join(f"{name} in {_groups(found)}" for name, found in told)
    if more := list(here)[_MOST_SENTENCES:]:
        links += f"; and {series(more)}"
    signs, other_signs = (
        {name: set(np.sign(found["r"])) for name, found in side.items()} for side in (here, there)
    )
    story = "points to the same features" if signs == other_signs else "tells a different story"
    within = "within works, " if (full.loc[full["significant"], "works"] > 0).any() else ""
    text = f"{opening} {story}. There, {within}dispersion follows {links}."
    text += _reach(pd.concat([found for _, found in told]))
    if lost := [name for name in there if name not in here]:
        text += f" No link with {series(lost, joint='or')} is significant there."
    return " ".join([text + ("" if there else _length_cleared(full)), *_length_carries(full)])
