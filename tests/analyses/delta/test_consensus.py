import re
from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from stylescope import load_results, run_study, save_results
from stylescope.analyses.delta.consensus_charts import loose_leaves
from stylescope.methods.graph_layouts import equal_angles
from stylescope.report.drawing import house_style
from support.delta import run_delta, square, voices
from support.studies import blank_figures

COUNTS = [20, 30, 40, 50]


def smaller(side, names):
    return min(
        frozenset(side), frozenset(names) - frozenset(side), key=lambda part: (len(part), sorted(part))
    )


def newick_branches(text):
    """Return the leaves within each pair of brackets, with the label that follows it."""
    open_sets, closed = [set()], []
    for token in re.findall(r"'(?:[^']|'')*'|\)[\d.]*|\(|[^(),;\s]+", text):
        if token == "(":
            open_sets.append(set())
        elif token.startswith(")"):
            closed.append((open_sets.pop(), token[1:]))
            open_sets[-1] |= closed[-1][0]
        else:
            open_sets[-1].add(token[1:-1].replace("''", "'") if token[0] == "'" else token.replace("_", " "))
    return closed


@pytest.fixture(scope="module")
def matrices():
    return [
        square(run_delta(voices(contrast=0.4), words=words, sweep=[], pooled=False)["delta"])
        for words in COUNTS
    ]


@pytest.mark.parametrize(("strength", "fewest"), [(0.5, 3), (1.0, 4)])
def test_the_consensus_has_the_branches_that_enough_trees_share(matrices, strength, fewest):
    names, votes = matrices[0].index, Counter()
    for distances in matrices:
        _, nodes = hierarchy.to_tree(hierarchy.linkage(squareform(distances), "average"), rd=True)
        votes.update({smaller(names[node.pre_order()], names) for node in nodes})
    expected = {side: count / 4 for side, count in votes.items() if count >= fewest and len(side) > 1}
    settings = {"words": 60, "sweep": COUNTS, "linkage": "average", "consensus_strength": strength}
    tables = run_delta(voices(contrast=0.4), **settings)
    rows = tables["delta_consensus"].itertuples()
    assert {smaller(row.members.split("; "), names): row.support for row in rows} == expected
    *written, (everything, _) = newick_branches(tables["delta_consensus_tree"].at[0, "newick"])
    assert {smaller(side, names): float(label) for side, label in written} == expected
    assert everything == set(names) and 0 < len(expected) < len(names) - 3


def test_the_network_sums_the_points_of_both_ends(matrices):
    expected = Counter()
    for distances in matrices:
        for name, row in distances.iterrows():
            for other, points in zip(row.drop(name).nsmallest(3).index, (3, 2, 1), strict=True):
                expected[frozenset([name, other])] += points
    edges = run_delta(voices(contrast=0.4), words=60, sweep=COUNTS)["delta_network"]
    assert list(edges) == ["Source", "Target", "Weight", "Type"]
    assert {frozenset([edge.Source, edge.Target]): edge.Weight for edge in edges.itertuples()} == expected


@pytest.mark.parametrize(("contrast", "found"), [(1, 3), (0, 0)])
def test_authors_get_branches_only_if_they_differ(contrast, found):
    corpus = voices(contrast=contrast)
    branches = run_delta(corpus, words=60, sweep=COUNTS)["delta_consensus"]["members"]
    assert branches.isin(corpus.groupby("author")["id"].agg("; ".join)).sum() == found


def test_any_name_survives_the_newick_file(tmp_path, monkeypatch):
    monkeypatch.setattr("stylescope.report.page.save_figures", blank_figures)
    corpus = voices(2, 1, 3).assign(id=["O'Brien (1), [2]", "a_b", "x:0.5;", "Céline", "two words", "plain"])
    results = run_study(corpus, study="stylo", cache=None, delta={"sweep": COUNTS})
    save_results(results, tmp_path)
    text = (tmp_path / "tables/delta_consensus_tree.nwk").read_text(encoding="utf-8")
    assert newick_branches(text)[-1][0] == set(corpus["id"]) and text.endswith(";\n")
    for name in ("delta_consensus", "delta_consensus_tree", "delta_network", "delta_nodes"):
        pd.testing.assert_frame_equal(load_results(tmp_path).tables[name], results.tables[name])


def test_every_leaf_has_a_wedge_of_its_own():
    angles = equal_angles(np.array([0, 0, 1, 2, 0, 2, 1, 0]), np.arange(8) > 2, np.arange(5))
    assert np.degrees(angles[1:]) == pytest.approx([108, 72, 36, 252, 108, 180, 324])


def test_authors_who_write_alike_do_not_get_wedges_of_their_own():
    corpus = voices(3, 1, 12, contrast=0)
    results = run_study(corpus, study="stylo", cache=None, delta={"sweep": [10, 30, 80]})
    with house_style():
        texts = results.figures["delta_consensus"].axes[0].texts
    spots = np.array([text.get_position() for text in texts])
    authors = corpus["author"].to_numpy()[np.argsort(np.arctan2(*(spots - spots.mean(axis=0)).T))]
    assert (authors[1:] == authors[:-1]).mean() < 0.5  # Chance gives a third.


@pytest.mark.parametrize(("places", "loose"), [([1, 1, 2, 2, 0], []), ([1, 1, 2, 2, 0, 0], [4, 5])])
def test_a_leaf_at_a_plain_fork_is_not_loose(places, loose):
    assert list(loose_leaves(pd.DataFrame({"parent": [0, 0]}), pd.DataFrame({"branch": places}))) == loose


def test_one_tree_is_no_consensus():
    assert "delta_consensus" not in run_delta(voices(), sweep=[], consensus="text")


def test_the_names_round_the_tree_do_not_touch():
    results = run_study(voices(5, 1, 6, contrast=0.3), study="stylo", cache=None, delta={"sweep": COUNTS})
    with house_style():
        texts = results.figures["delta_consensus"].axes[0].texts
    gaps = [
        np.hypot(*np.subtract(one.get_position(), other.get_position()))
        for one, other in combinations(texts, 2)
    ]
    assert len(texts) == 30 and min(gaps) > texts[0].get_size() / 72
