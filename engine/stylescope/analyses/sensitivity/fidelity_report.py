"""How near each LLM's pattern of correlations lies to that of the author it imitates."""

from functools import partial
from pathlib import Path

import pandas as pd

from stylescope.analyses.sensitivity.options import OWN
from stylescope.corpus.design import ALL
from stylescope.report import Section, Study
from stylescope.report.dot_chart import dot_chart
from stylescope.report.wording import (
    FIRM,
    firmness,
    number,
    percent,
    series,
    shorten,
    space_label,
    space_name,
)

_MOST_CHART_ROWS = 40


def _rows(study: Study, spaces: list[str]) -> pd.DataFrame:
    """Return the rows with an `imitator`: the LLM, or the group where one LLM has several for an author."""
    rows = study.rows("fidelity", model=ALL, space=spaces)
    if rows.empty:
        return rows
    rows = study.without_repeats(rows)
    several = rows.duplicated(["space", "original", "generator"], keep=False)
    return rows.assign(imitator=rows["generator"].replace(ALL, "all pooled").mask(several, rows["group"]))


def _rests_on_own(study: Study) -> bool:
    return study.run["inference"].get("fidelity") == OWN


def _findings(study: Study) -> list[str]:
    """Return nothing for pooled correlations, which can be the reference's and so speak of no author."""
    rows = _rows(study, [study.space])
    if rows.empty or not _rests_on_own(study):
        return []
    own = study.rows("sensitivity_own", model=ALL, space=study.space)
    patterned = set(own.loc[own["p_adjusted"] < study.run["inference"]["alpha"], "group"])
    contests, alone, blank, shares = {}, [], [], []
    for original, rivals in (
        rows[rows["generator"] != ALL].dropna(subset="rank").groupby("original", sort=False)
    ):
        nearest = rivals[rivals["rank"] == 1]
        gap, share = number(nearest["distance"].iloc[0]), nearest["share_nearest"].iloc[0]
        if original not in patterned and not (len(rivals) > 1 and share >= FIRM):
            blank.append(str(original))
        elif len(rivals) == 1:
            alone.append(f"{gap} for {rivals['imitator'].iloc[0]} imitating {original}")
        else:
            contests[original] = (
                f"{series(nearest['imitator'])} for {original} (gap in r {gap}; {_lead(rivals)})"
            )
            shares.append(share)
    sentences = []
    if contests:
        firm = sum(share >= FIRM for share in shares)
        sentences += [
            f"The LLM whose correlations lie nearest the author's own is {series(contests.values())}.",
            f"That lead is {firmness(shares[0])}."
            if len(shares) == 1
            else f"{firm or 'None'} of these {len(shares)} leads {'are' if firm > 1 else 'is'} firm.",
        ]
        if changed := [name for name in _changed_in_full(study) if name in contests]:
            sentences.append(f"In the full space, another LLM is nearest for {series(changed)}.")
    if alone:
        sentences.append(
            f"The gap between the imitations' correlations and the author's own is {series(alone)}; "
            "0 would be the same pattern."
        )
    if blank:
        sentences.append(
            f"In {space_name(study.space)}, the texts of {series(blank)} show no significant correlation "
            "that an imitation could match, so their gaps may be chance."
        )
    return [" ".join(sentences)] if sentences else []


def _lead(rivals: pd.DataFrame) -> str:
    """Return how far the nearest of an author's imitators can be trusted to be so."""
    nearest, shares = rivals[rivals["rank"] == 1], rivals["share_nearest"]
    if len(nearest) > 1:
        return "a tie"
    if shares.isna().any():
        return "too few works to resample"
    lead, usual = (
        f"nearest in {percent(nearest['share_nearest'].iloc[0])} of resamples",
        rivals.loc[shares.idxmax()],
    )
    return (
        lead
        if usual["rank"] == 1
        else f"{lead}, but {usual['imitator']} in {percent(usual['share_nearest'])}"
    )


def _changed_in_full(study: Study) -> list[str]:
    """Return the authors whose nearest LLM differs between the spaces."""
    nearest = _rows(study, study.spaces).dropna(subset="rank").query("rank == 1")
    by_space = nearest.groupby(["original", "space"], sort=False)["group"].agg(frozenset)
    return [str(name) for name, leaders in by_space.groupby("original", sort=False) if leaders.nunique() > 1]


def sections(study: Study) -> list[Section]:
    rows = _rows(study, study.spaces)
    if rows.empty:
        return []
    rows = rows.assign(
        author_order=pd.factorize(rows["original"])[0], space_order=rows["space"].map(study.spaces.index)
    ).sort_values(["space_order", "author_order", "rank"], kind="stable")
    places, pairs = pd.factorize(pd.MultiIndex.from_frame(rows[["original", "imitator"]]))
    marks = rows.assign(row=places, panel="", series=rows["space"].map(space_label), value=rows["distance"])
    marks = marks.assign(colour=study.palette.colours(rows["original"]), filled=False)
    labels = [f"{shorten(original, 22)}: {shorten(imitator, 30)}" for original, imitator in pairs]
    axis = "Gap between the imitations' correlations and the author's"
    axis += "" if _rests_on_own(study) else ", both pooled"
    contested = rows[rows["generator"] != ALL].duplicated(["space", "original"], keep=False)
    rows = rows.assign(
        share_nearest=rows["share_nearest"].where(contested.reindex(rows.index, fill_value=False))
    )
    chart = partial(dot_chart, marks[places < _MOST_CHART_ROWS], labels[:_MOST_CHART_ROWS], axis)
    variables = {
        "own": _rests_on_own(study),
        "contested": contested.any(),
        "left_out": len(labels[_MOST_CHART_ROWS:]),
        "by_space": {space: own.to_dict("records") for space, own in rows.groupby("space", sort=False)},
    }
    template = Path(__file__).with_name("fidelity.html")
    return [Section("Fidelity of the imitations", template, variables, _findings(study), {"fidelity": chart})]
