import re
from html import unescape

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from stylescope import run_study, save_results
from stylescope.report.drawing import house_style
from support.delta import VOCABULARY, square, voices
from support.studies import blank_figures, section_findings


def study(corpus, **settings):
    options = {"words": 60, "sweep": [20, 40, 80]} | settings
    return run_study(corpus, analyses=["delta", "profile"], language="en", cache=None, delta=options)


def test_distinct_authors_are_found_and_stable():
    neighbours, stability = section_findings(study(voices(contrast=1), measure="eder"), "delta")
    assert neighbours == (
        "By Eder's Delta on the 60 most frequent words, the nearest neighbour is by the same author for all "
        "6 works (chance would give 20%) and for all 18 texts (chance would give 20%)."
    )
    assert stability.count("is stable from 20 to 80 words") == 2 and "sample" not in stability


def test_authors_who_do_not_differ_are_not_said_to():
    corpus = voices(chunks=10, contrast=0)
    results = study(corpus)
    distances, works = square(results.tables["delta"]).to_numpy(), corpus["work"].to_numpy()
    nearest = np.where(works[:, None] == works, np.inf, distances).argmin(axis=1)
    hits = (corpus["author"].to_numpy()[nearest] == corpus["author"]).sum()
    neighbours, stability = section_findings(results, "delta")
    assert f"{hits} of the 60 texts" in neighbours and hits < 20
    assert "The grouping of the texts changes with the word count" in stability


def test_length_does_not_pass_for_style():
    def by_text(contrast, **settings):
        rng, rows = np.random.default_rng(0), []
        words = np.array([first + second for first in VOCABULARY for second in VOCABULARY[:12]])
        for author, length in [("Long", 1400), ("Short", 150)]:
            rates = np.exp(contrast * rng.normal(size=len(words))) / np.arange(1, len(words) + 1)
            drawn = rng.choice(words, (100, length), p=rates / rates.sum())
            rows += [{"author": author, "text": " ".join(text)} for text in drawn]
        results = run_study(
            pd.DataFrame(rows), analyses=["delta"], cache=None, delta={"sweep": []}, **settings
        )
        return results.tables["delta_sweep"].at[0, "own_group"], "like lengths" in results.findings[0]

    whole, equal, planted = by_text(0, equal_lengths=False), by_text(0), by_text(1)
    assert whole[0] > 0.7 and not whole[1]
    assert equal == (pytest.approx(0.5, abs=0.1), True)
    assert planted[0] > 0.9


def test_one_work_a_group_gives_no_score_for_authors(tmp_path, monkeypatch):
    results = study(voices(works=1, chunks=6, contrast=1))
    assert section_findings(results, "delta") == [
        "Delta cannot tell style from subject here: no group has a second, unrelated work."
    ]
    monkeypatch.setattr("stylescope.report.page.save_figures", blank_figures)
    assert "agrees with the groups at" not in save_results(results, tmp_path).read_text(encoding="utf-8")


def test_a_sample_is_named_as_one():
    results = run_study(voices(), analyses=["delta"], cache=None, corpus={"sample": 4}, delta={"sweep": [20]})
    assert "rests on a sample" in section_findings(results, "delta")[-1]


def test_works_stay_whole_when_a_sample_is_drawn_unasked(monkeypatch):
    monkeypatch.setattr("stylescope.corpus.sampling.AUTO_WORDS", 100)
    settings = {"analyses": ["delta"], "cache": None, "chunk_words": 10, "delta": {"sweep": [20]}}
    sampled = run_study(voices(), **settings)
    whole = run_study(voices(), corpus={"sample": None}, **settings)
    assert sampled.run["corpus"]["texts"] < whole.run["corpus"]["texts"]
    found, expected = (
        results.tables["delta_nearest"].query("level != 'text'") for results in (sampled, whole)
    )
    assert len(found) and found["distance"].tolist() == pytest.approx(expected["distance"].tolist())
    assert "rests on a sample" not in section_findings(sampled, "delta")[-1]


def test_stability_is_the_unbroken_run_around_the_chosen_count():
    results = study(voices(contrast=1), sweep=[10, 20, 30, 40, 70, 80])
    sweep = results.tables["delta_sweep"]
    sweep.loc[sweep["level"] == "text", "ari_main"] = [0.9, 0.79, 0.8, 1, 1, 0.9, 0.5]
    assert (
        "texts is stable from 30 to 70 words, but not throughout 10 to 80"
        in section_findings(results, "delta")[-1]
    )


@pytest.mark.parametrize(
    ("imitated", "claim"), [("A0", "A0_llm lies nearer"), ("A1", "A1_llm does not lie nearer")]
)
def test_an_imitation_is_placed_by_how_it_writes(imitated, claim):
    corpus = voices(works=3, contrast=1).assign(generator="")
    corpus.loc[corpus["work"] == "Book 02", ["author", "generator", "work"]] = imitated, "llm", ""
    found = section_findings(study(corpus), "delta")
    assert found[1] == f"On average, {claim} to the author imitated than to any other human."


def test_the_dendrogram_joins_what_scipy_joins():
    results = study(voices(contrast=0.2), linkage="average")
    distances, axes = square(results.tables["delta"]), results.figures["delta_by_text"].axes[0]
    rows = {text.get_text(): text.get_position()[1] for text in axes.texts}
    # Each line runs from a join, along its height to a child's row, and back to that child.
    above = {tuple(child): tuple(join) for join, _, child in axes.collections[0].get_segments()}

    def path(point):
        return {point} | (path(above[point]) if point in above else set())

    paths = [path((0, rows[name])) for name in distances.index]
    drawn = [[min(one & other)[0] for other in paths] for one in paths]
    expected = hierarchy.cophenet(hierarchy.linkage(squareform(distances), "average"))
    assert_allclose(drawn, squareform(expected))


@pytest.mark.parametrize("contrast", [0.15, 1])
def test_the_branches_of_a_large_tree_account_for_every_text(contrast):
    axes = study(voices(chunks=20, contrast=contrast)).figures["delta_by_text"].axes[0]
    labels = [text.get_text() for text in axes.texts]
    sizes = [int(found[1]) if (found := re.search(r"(\d+) texts$", label)) else 1 for label in labels]
    assert sum(sizes) == 120 and len(labels) <= 24
    assert (sorted(labels) == ["A0: 40 texts", "A1: 40 texts", "A2: 40 texts"]) == (contrast == 1)


ODD = "<b>$\\frac</b> & " + "W" * 70
SWEPT = {"delta_means", "delta_sweep", "delta_consensus", "delta_network"}


def by(*levels):
    return {"profile", *(f"delta_{kind}by_{level}" for kind in ("", "pca_") for level in levels)}


@pytest.mark.parametrize(
    ("corpus", "settings", "figures"),
    [
        (voices(1, 3, 1), {"sweep": []}, by("text")),
        (voices(3, 1, 1), {}, by("text", "group") | SWEPT),
        (
            voices(3, 2, 2).replace({"author": {"A0": ODD}, "work": {"Book 00": ODD}}),
            {"measure": "quadratic"},
            by("text", "work", "group") | SWEPT,
        ),
        (voices(70, 1, 2, 60), {"sweep": []}, by("text", "group") | {"delta_means"}),
    ],
    ids=["one group", "a text a group", "odd names", "many groups"],
)
def test_any_corpus_gets_whole_figures_and_a_clean_page(corpus, settings, figures, tmp_path, monkeypatch):
    results = study(corpus, **settings)
    assert set(results.figures) == figures
    for name, figure in results.figures.items():
        with house_style():
            box = figure.get_tightbbox()
        assert (box.min > -0.01).all() and (box.max < figure.get_size_inches() + 0.01).all(), name
    monkeypatch.setattr("stylescope.report.page.save_figures", blank_figures)
    page = save_results(results, tmp_path).read_text(encoding="utf-8")
    assert "<b>$" not in page and not re.search(r"\b(nan|None)\b", page)
    assert all(author in unescape(page) for author in corpus["author"])
