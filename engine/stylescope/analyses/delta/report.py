"""Who lies near whom by the most frequent words, and whether that holds at other word counts."""

from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from stylescope.analyses.delta import consensus_charts
from stylescope.analyses.delta.components_chart import components_chart
from stylescope.analyses.delta.marks import MOST_KEYS
from stylescope.analyses.delta.panels import distance_chart, sweep_chart
from stylescope.analyses.delta.tree_chart import MOST_LEAVES, tree_chart
from stylescope.analyses.delta.wording import Wording
from stylescope.report import Section, Study
from stylescope.report.section import Answer, Draw, Question
from stylescope.report.wording import number, percent, series

_STABLE = 0.8
_MOST_GROUPS, _MOST_ROWS = 30, 100
_POLE_WORDS, _COMMON_WORDS = 3, 100
_LEAVES_AT_A_GLANCE = 40
_ONE_WORK_EACH = "Delta cannot tell style from subject here: no group has a second, unrelated work."


def _wording(study: Study) -> Wording:
    return Wording(study.run["config"]["delta"])


def _chosen(study: Study) -> pd.DataFrame:
    """Return each level's row of the sweep at the chosen word count."""
    rows = study.tables["delta_sweep"]
    return rows[rows["main"]].set_index("level")


def _kin(study: Study) -> str:
    return (
        "by the same author"
        if (study.groups["group"] == study.groups["author"]).all()
        else "of the same group"
    )


def _how_many(study: Study, level: str, *, as_clause: bool = False) -> str:
    """Return how many of a level's leaves have their nearest in their own group, perhaps with its verb."""
    row = _chosen(study).loc[level]
    n, hits = int(row["n"]), round(row["own_group"] * row["n"], 6)
    share = percent(row["own_group"]) if hits % 1 or n > _MOST_ROWS else f"{hits:.0f}"
    which = f"all {n:,}" if hits == n else f"{share} of the {n:,}"
    claim = f" {'lies' if share == '1' else 'lie'} nearest to another {_kin(study)}" if as_clause else ""
    fewer = n < len(study.rows("delta_pca", level=level))
    return (
        f"{which} {level}s{' that can be tested' * fewer}{claim} (chance would give {percent(row['chance'])})"
    )


def _neighbours(study: Study) -> str:
    chosen = _chosen(study).dropna(subset="own_group")
    parts = [_how_many(study, level) for level in ("work", "text") if level in chosen.index]
    if not parts and "text" in _chosen(study).index and _one_work_each(study, "text"):
        return _ONE_WORK_EACH
    if not parts:
        return ""
    words = "up to " * (chosen["words"].nunique() > 1) + _wording(study).counted(chosen["words"].max())
    measure, leaves = _wording(study).measure, " and for ".join(parts)
    found = f"By {measure} on {words}, the nearest neighbour is {_kin(study)} for {leaves}."
    if passages := study.run.get("delta_passage_words"):
        found += f" Texts were cut to like lengths, about {passages:,} words."
    if samples := study.run.get("delta_work_words"):
        found += f" Works were sampled down to like lengths, about {samples:,} words."
    return found


def _imitations(study: Study) -> str:
    """Return whom the imitations lie nearest, by the mean distances between the groups' texts."""
    groups, means = study.groups.set_index("group"), study.rows("delta_means")
    if means.empty:
        return ""
    means = means[means["group"] != means["other"]].dropna().sort_values("mean", kind="stable")
    means = means.join(groups, on="group").join(groups.add_suffix("_other"), on="other")
    means = means[(means["generator"] != "") & (means["author"] != "")]
    human = means[means["generator_other"] == ""]
    comparable = human.loc[human["author"] == human["author_other"], "group"]
    means, human = (rows[rows["group"].isin(comparable)] for rows in (means, human))
    claims = []
    if human["author_other"].nunique() > 1:
        nearest = human.drop_duplicates("group").set_index("group")
        right = nearest["author"] == nearest["author_other"]
        claims.append(f"{_which_lie(right)} nearer to the author imitated than to any other human")
    if (means["generator_other"] != "").any():
        artificial = means.drop_duplicates("group").set_index("group")["generator_other"] != ""
        claims.append(f"{_which_lie(artificial)} nearer to another group of LLM texts than to any human")
    return f"On average, {'; '.join(claims)}." if claims else ""


def _which_lie(found: pd.Series) -> str:
    """Return the start of a claim. `found` says of each group of imitations whether it holds."""
    n, hits = len(found), found.sum()
    if n == 1:
        return f"{found.index[0]} {'lies' if hits else 'does not lie'}"
    if hits == n:
        return f"{'both' if n == 2 else f'all {n:,}'} groups of imitations lie"
    return f"{hits or 'none'} of the {n:,} groups of imitations {'lie' if hits > 1 else 'lies'}"


def _one_work_each(study: Study, level: str) -> bool:
    """Return whether a group's texts could cluster for sharing a work, since no group has another."""
    row = _chosen(study).loc[level]
    return pd.notna(row["ari_groups"]) and pd.isna(row["own_group"])


def _stability(study: Study) -> str:
    """Return, for each level, the run of word counts around the chosen one that keeps its clusters."""
    sentences, counted = [], _wording(study).features
    for level in ("work", "text"):
        rows = study.rows("delta_sweep", level=level).reset_index()
        if len(rows) < 2 or _one_work_each(study, level):
            continue
        clustered = rows["ari_main"].notna().all()
        scores, words = rows["ari_main" if clustered else "branches_kept"].round(2), rows["words"]
        runs = (scores < _STABLE).cumsum()
        held = words[(scores >= _STABLE) & (runs == runs[rows["main"].idxmax()])]
        tried = f"{words.min():,} to {words.max():,} {counted}"
        if len(held) == len(rows):
            verdict = f"is stable from {tried}"
        elif len(held) > len(rows) / 2:
            verdict = f"is stable from {held.min():,} to {held.max():,} {counted}, but not throughout {tried}"
        else:
            verdict = f"changes with the word count, from {tried}"
        score = (
            f"agreement with the clusters shown is {number(scores.min())} at worst, where 1 is identical"
            if clustered
            else f"at worst, {percent(scores.min())} of the branches shown recur"
        )
        sentences.append(f"The grouping of the {level}s {verdict} ({score}).")
    if sentences and study.run["delta_pools_sample"]:
        sentences.append("This rests on a sample. Whole works (corpus.sample=null) group more steadily.")
    return " ".join(sentences)


def _poles(loadings: pd.DataFrame) -> list[list[str]]:
    """Return the common words that correlate most with the low and the high end of each component."""
    common = loadings.head(_COMMON_WORDS).set_index("word").rename(lambda word: word.replace("^", "'"))
    return [
        [", ".join(side[side > 1e-9].nlargest(_POLE_WORDS).index) for side in (-common[pc], common[pc])]
        for pc in ("pc1", "pc2")
    ]


def _consensus(study: Study) -> tuple[dict[str, Any], dict[str, Draw]]:
    """Return what the captions say of the consensus, and those of its figures that are not too large."""
    if "delta_nodes" not in study.tables:
        return {}, {}
    branches, edges, nodes = (study.tables[f"delta_{name}"] for name in ("consensus", "network", "nodes"))
    sweep, figures = study.tables["delta_sweep"], dict[str, Draw]()
    counts = sweep.loc[sweep["in_consensus"], "words"]
    if len(nodes) <= consensus_charts.MOST_LEAVES:
        figures["delta_consensus"] = partial(consensus_charts.unrooted_chart, branches, nodes, study.palette)
    if len(nodes) <= consensus_charts.MOST_NODES:
        figures["delta_network"] = partial(consensus_charts.network_chart, edges, nodes, study.palette)
    facts = {
        "level": nodes["level"].iloc[0],
        "n": len(nodes),
        "branches": len(branches),
        "loose": len(consensus_charts.loose_leaves(branches, nodes)),
        "trees": len(counts),
        "words": _wording(study).counted(min(counts), max(counts)),
        "strength": study.run["config"]["delta"]["consensus_strength"],
    }
    return facts, figures


def _is_resolved(consensus: dict[str, Any]) -> bool:
    """Return whether the tree has enough branches, holding enough of its leaves, to be shown first."""
    return consensus["branches"] >= max(10, consensus["n"] / 2)


def _answer(study: Study, consensus: dict[str, Any]) -> Answer:
    """Return who writes like whom, by works where they can be scored, with the plainest figure of them."""
    chosen, by = _chosen(study), f"By their most frequent {_wording(study).features}"
    levels = [level for level in ("work", "text", "group") if level in chosen.index]
    scored = [level for level in levels if pd.notna(chosen.at[level, "own_group"])]
    level = (scored or levels)[0]
    nearest = study.rows("delta_nearest", level=level)
    if scored:
        sentence = f"{by}, {_how_many(study, level, as_clause=True)}."
    elif _one_work_each(study, level) or nearest.empty:
        sentence = _ONE_WORK_EACH
    else:
        pair = nearest.loc[nearest["distance"].idxmin()]
        sentence = f"{by}, {pair['name']} and {pair['nearest']} are the most alike."
    figure = f"delta_by_{level}"
    if len(study.rows("delta_pca", level=level)) > _LEAVES_AT_A_GLANCE:
        figure = f"delta_pca_by_{level}"
    elif consensus.get("level") == level and _is_resolved(consensus):
        figure = "delta_consensus"
    return Answer(Question.ALIKE, sentence, figure)


def sections(study: Study) -> list[Section]:
    if "delta_sweep" not in study.tables:
        return []
    chosen, wording, levels = _chosen(study), _wording(study), []
    consensus, figures = _consensus(study)
    for level in chosen.index[::-1]:
        nodes, points, loadings, nearest = (
            study.rows(f"delta_{table}", level=level) for table in ("tree", "pca", "loadings", "nearest")
        )
        strays = nearest[nearest["scored"] & (nearest["group"] != nearest["nearest_group"])]
        figures[f"delta_by_{level}"] = partial(tree_chart, nodes, study.palette)
        figures[f"delta_pca_by_{level}"] = partial(components_chart, points, _poles(loadings), study.palette)
        levels.append(
            {
                "name": level,
                "n": len(points),
                "words": wording.counted(chosen.at[level, "words"]),
                "untitled": level == "work" and (points["name"] == points["group"]).any(),
                "folded": len(points) > MOST_LEAVES,
                "swept": nodes["support"].notna().any(),
                "one_work_each": _one_work_each(study, level),
                "agreement": chosen.at[level, "ari_groups"],
                "groups": points["group"].nunique(),
                "strays": series(strays["name"]) if len(points) <= MOST_LEAVES else "",
                "nearest": nearest.to_dict("records") if len(nearest) <= _MOST_ROWS else [],
            }
        )

    means, gaps, groups = study.rows("delta_means"), False, []
    if len(means) > 1 and study.run["config"]["delta"].get("pooled", True):
        groups = list(means["group"].unique())
        shown = groups[:_MOST_GROUPS]
        square = means.pivot(index="group", columns="other", values="mean").loc[shown, shown]
        gaps = square.isna().any(axis=None)
        if square.notna().any(axis=None):
            figures["delta_means"] = partial(distance_chart, square, "Mean distance")
    sweeps = {f"By {level}": study.rows("delta_sweep", level=level) for level in chosen.index[::-1]}
    sweeps = {title: rows for title, rows in sweeps.items() if len(rows) > 1}
    if sweeps:
        figures["delta_sweep"] = partial(sweep_chart, sweeps, wording.features)
    findings = [text for text in (_neighbours(study), _imitations(study), _stability(study)) if text]
    variables = {
        "wording": wording,
        "consensus": consensus,
        "most_keys": MOST_KEYS,
        "levels": levels,
        "passages": study.run.get("delta_passage_words"),
        "work_words": study.run.get("delta_work_words"),
        "sampled": study.run["delta_pools_sample"],
        "generated": (study.groups["generator"] != "").any(),
        "gaps": gaps,
        "unshown": max(len(groups) - _MOST_GROUPS, 0),
        "stable": _STABLE,
    }
    template = Path(__file__).with_name("delta.html")
    return [
        Section(
            "Frequent words (Delta)", template, variables, findings, figures, answer=_answer(study, consensus)
        )
    ]
