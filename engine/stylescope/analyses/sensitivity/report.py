"""Which style features the embeddings respond to: the correlations of the mean over models."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from stylescope.analyses.sensitivity import fidelity_report, ranking_report
from stylescope.corpus.design import ALL
from stylescope.report import Section, Study
from stylescope.report.dot_chart import dot_chart
from stylescope.report.section import Draw
from stylescope.report.wording import count, number, series, shorten, size, space_label, space_name, span
from stylescope.workspace.settings import FULL

# Loose enough to hold for a supplied column of the same name, which may be counted in another way.
_MEANINGS = {
    "Structural": "word and sentence length",
    "TAG": "parts of speech",
    "Entropy": "variety of vocabulary",
    "Letters": "letter frequencies",
    "NER": "named persons, places and organisations",
}
_KINDS = {
    "authors": "for an author's own texts",
    "llms": "for one LLM's texts",
    "pooled": "for imitations pooled",
}
_MOST_SENTENCES = 3
_MOST_CHART_ROWS = 20
_MOST_TABLE_ROWS = 200


def sections(study: Study) -> list[Section]:
    title = "Sensitivity to style"
    if "sensitivity" not in study.tables:
        asked = "sensitivity" in (study.run["config"]["analyses"] or ["sensitivity"])
        missing = "Sensitivity to style could not be tested on this corpus; the warnings say why."
        return [Section(title, None, findings=[missing])] if asked and study.run["spaces"] else []
    rows = _described(study)
    listed = rows.sort_values("priority", ascending=False, kind="stable").head(_MOST_TABLE_ROWS)
    figures, cuts = {}, {}
    for kind, own in rows.groupby("kind", sort=False):
        if own["r"].notna().any():
            figures[f"sensitivity_{kind}"], cuts[kind] = _chart(own, study)
    variables = {
        "cuts": cuts,
        "tested": list(rows["feature"].unique()),
        "features": [_named(feature) for feature in rows["feature"].unique()],
        "rows": listed.to_dict("records"),
        "total": len(rows),
    }
    template = Path(__file__).with_name("sensitivity.html")
    return [
        Section(title, template, variables, _findings(rows, study), figures),
        *ranking_report.sections(study),
        *fidelity_report.sections(study),
    ]


def _findings(rows: pd.DataFrame, study: Study) -> list[str]:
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


def _described(study: Study) -> pd.DataFrame:
    """Return the distinct correlations of the mean over models, with what is needed to tell of each."""
    rows = study.without_repeats(study.rows("sensitivity", model=ALL, space=study.spaces))
    significant = rows["p_adjusted"] < study.run["inference"]["alpha"]
    # Where there is too much to show, the significant come first (the headline's foremost), then the strong.
    tier = significant * (1 + (rows["space"] == study.space))
    pooled = rows["generator"] == ALL
    other = rows["group"].mask(pooled, rows["author"] + " imitations")
    return rows.assign(
        kind=np.select([pooled, rows["generator"] != ""], ["pooled", "llms"], "authors"),
        other=other,
        label=rows["reference"] + " against " + other,
        strength=rows["r"].abs(),
        significant=significant,
        priority=tier + rows["r"].abs().fillna(-1),
    )


def _named(feature: str) -> str:
    return f"{feature} ({_MEANINGS[feature]})" if feature in _MEANINGS else feature


def _responsive(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return each feature's significant rows: the feature with the most first, then the strongest."""
    found = rows[rows["significant"]].groupby("feature", sort=False)
    return dict(sorted(found, key=lambda pair: (-len(pair[1]), -pair[1]["strength"].max())))


def _sizes(found: pd.DataFrame) -> str:
    words = span(map(size, (found["strength"].min(), found["strength"].max())))
    return f"{words}, r = {span(map(number, (found['r'].min(), found['r'].max())))}"


def _tally(found: pd.DataFrame, rows: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    tested = rows[(rows["feature"] == found["feature"].iloc[0]) & rows["r"].notna()]
    if len(tested) == 1:
        return tested, "the one comparison"
    return tested, f"{len(found):,} of {len(tested):,} comparisons"


def _links(rows: pd.DataFrame, study: Study) -> list[str]:
    responsive = _responsive(rows)
    sentences: list[str] = []
    for feature, found in list(responsive.items())[:_MOST_SENTENCES]:
        tested, tally = _tally(found, rows)
        if len(found) <= 2:
            tally += f": {series(found['label'])}"
        elif tested["kind"].nunique() > 1:
            tally += ": " + series(
                f"{own['significant'].sum():,} of {len(own):,} {_KINDS[kind]}"
                for kind, own in tested.groupby("kind", sort=False)
            )
        direction = (
            "farther from the centre of their group"
            if (found["r"] > 0).all()
            else "nearer the centre of their group"
            if (found["r"] < 0).all()
            else "farther from the centre of their group in some comparisons, and nearer in others"
        )
        opening = "They also" if sentences else f"In {space_name(study.space)}, the embeddings"
        sentences.append(
            f"{opening} respond to {_named(feature)}: texts that score higher tend to lie {direction}. "
            f"The link is significant in {tally}. There it is {_sizes(found)}."
        )
    rest = []
    if more := list(responsive)[_MOST_SENTENCES:]:
        rest.append(f"There are also significant links with {series(more)}.")
    if silent := [name for name in rows.dropna(subset="r")["feature"].unique() if name not in responsive]:
        rest.append(f"No link with {series(silent, joint='or')} is significant in that space.")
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
        f"In {space_name(study.space)}{averaged}, no link between the embeddings and a style feature is "
        f"significant at {inference['alpha']:g} after correction for {count(tests, 'test')}. "
    )
    if tests >= inference["alpha"] * (inference["permutations"] + 1):
        return text + "None could have been: there were too few permutations for so many tests."
    text += (
        f"The largest, r = {number(top['r'])} for {top['feature']} in {top['label']}, could be chance. "
        "This does not show that there is no link."
    )
    ranking = study.rows("ranking", space=study.space)
    alone = [row.model for row in ranking.itertuples() if row.significant]
    if alone:
        text += (
            f" Taken alone, {series(alone, most=4)} {'do' if alone[1:] else 'does'} show a significant link, "
            f"before any correction for trying {len(ranking)} models."
        )
    return text


def _full_space(full: pd.DataFrame, headline: pd.DataFrame) -> str:
    here, there = _responsive(full), _responsive(headline)
    if not here:
        different = (
            "The full space, before any projection, tells a different story: no link is significant there."
        )
        return (
            different if there else "The full space, before any projection, shows no significant link either."
        )
    links = series(
        (f"{name} ({_tally(found, full)[1]}; {_sizes(found)})" for name, found in here.items()), most=4
    )
    signs, other_signs = (
        {name: set(np.sign(found["r"])) for name, found in side.items()} for side in (here, there)
    )
    story = "points to the same features" if signs == other_signs else "tells a different story"
    lost = [name for name in there if name not in here]
    ending = f", and not for {series(lost, joint='or')}" if lost else ""
    text = (
        f"The full space, before any projection, {story}: there the link is significant for {links}{ending}."
    )
    return " ".join([text + ("" if there else _length_cleared(full)), *_length_carries(full)])


def _foremost(rows: pd.DataFrame, column: str, most: int) -> pd.DataFrame:
    return rows[rows[column].isin(rows.groupby(column, sort=False)["priority"].max().nlargest(most).index)]


def _chart(rows: pd.DataFrame, study: Study) -> tuple[Draw, list[str]]:
    """Return what draws these correlations, and how many comparisons and features it shows, if not all."""
    shown = _foremost(rows, "label", _MOST_CHART_ROWS)
    shown = _foremost(shown, "feature", 6 if shown["label"].nunique() > _MOST_CHART_ROWS / 2 else 12)
    shown = shown.assign(row=pd.factorize(shown["label"])[0])
    labels = [
        other if study.run["reference"] else f"{shorten(first, 22)} – {shorten(other, 26)}"
        for first, other in shown.drop_duplicates("row")[["reference", "other"]].to_numpy()
    ]
    marks = pd.concat([shown[shown["space"] == space] for space in study.spaces]).rename(
        columns={
            "feature": "panel",
            "r": "value",
            "ci_low": "low",
            "ci_high": "high",
            "significant": "filled",
        }
    )
    draw = partial(
        dot_chart,
        marks.assign(series=marks["space"].map(space_label)),
        labels,
        "Correlation r, with its 95% interval",
        fill_means=("significant", "not significant"),
    )
    return draw, [
        f"{shown[column].nunique()} of {rows[column].nunique():,} {noun}"
        for column, noun in (("label", "comparisons"), ("feature", "features"))
        if shown[column].nunique() < rows[column].nunique()
    ]
