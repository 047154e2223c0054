"""Differences in spread between groups, and what UMAP cannot measure."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from scipy.spatial.distance import pdist

from stylescope import Corpus, InputError, load_results, project, run_study
from support.studies import page, section_findings, text_of

BOTH = {"backend": "cpu", "cache": None, "seeds": 2, "analyses": "purity"}


def corpus_of(sizes, spreads=1, chunks=1, models=("one",)):
    """Groups g0, g1... of so many works, around one centre. All texts have one length."""
    groups = np.repeat(np.arange(len(sizes)), np.multiply(sizes, chunks))
    rows, rng = np.arange(len(groups)), np.random.default_rng(0)
    table = pd.DataFrame({"id": rows.astype(str), "author": np.char.add("g", groups.astype(str))})
    works = (rows // chunks).astype(str) if chunks > 1 else ""
    table = table.assign(group=table["author"], work=works, text="", generator="", strategy="", source="")
    scales = np.broadcast_to(spreads, len(sizes))[groups, None]
    vectors = {model: scales * rng.normal(size=(len(rows), 12)) for model in models}
    return Corpus(
        table, "Made up", language="en", vectors=vectors, features=pd.DataFrame({"words": 100}, rows)
    )


def rows_of(results, table, model="all", space="umap2"):
    rows = results.tables[table]
    return rows[(rows["model"] == model) & (rows["space"] == space)].reset_index(drop=True)


def test_the_finding_goes_by_the_full_space_and_says_where_umap_differs(tmp_path):
    corpus = corpus_of([40, 40, 40, 40], [1, 1.5, 0.6, 1], models=("one", "two"))
    results = run_study(corpus, reference="g0", **BOTH)
    tests = rows_of(results, "dispersion_tests", space="full")
    assert_allclose(tests["ratio"], [1.5, 0.6, 1], rtol=0.08)
    assert list(tests["p_adjusted"] < 0.05) == [True, True, False]
    (finding,) = section_findings(results, "dispersion")
    assert "the texts of g1 scatter more than those of g0 (1." in finding and "those of g2 less" in finding
    assert "2 of 3 differences" in text_of(page(results, tmp_path), "//*[@id='findings']")
    assert_frame_equal(load_results(tmp_path).tables["dispersion_tests"], results.tables["dispersion_tests"])

    def with_umap(**columns):
        table = pd.concat([tests, tests.assign(space="umap2", **columns)])
        return section_findings(
            replace(results, tables=results.tables | {"dispersion_tests": table}), "dispersion"
        )

    assert with_umap(p_layout=tests["p_adjusted"])[0].endswith("The 2-D UMAP space agrees.")
    assert "more than doubles 1 difference" in with_umap(ratio=[3, 0.5, 1], p_layout=tests["p_adjusted"])[0]
    (differing,) = with_umap(ratio=0.5, p_layout=[0.01, 0.5, 0.01])
    assert "reverses 1 difference, misses 1 difference and shows 1 difference that the full" in differing


def test_groups_of_unknown_length_are_not_compared_unless_that_is_asked_for():
    corpus, settings = corpus_of([40] * 3, [1, 1.5, 1.5]), BOTH | {"spaces": "full", "reference": "g0"}
    corpus.features["words"] = [100] * 85 + [np.nan] * 35
    results = run_study(corpus, **settings)
    tests = rows_of(results, "dispersion_tests", space="full")
    assert tests["p"][0] < 0.01 and tests.loc[1, ["ratio", "p"]].isna().all()
    assert list(tests["note"].str.contains("not known")) == [False, True]

    (finding,) = section_findings(run_study(replace(corpus, features=None), **settings), "dispersion")
    assert "cannot be told" in finding and "the feature words" in finding
    asked = run_study(replace(corpus, features=None), equal_lengths=False, **settings)
    assert (rows_of(asked, "dispersion_tests", space="full")["p"] < 0.01).all()


def test_the_room_that_umap_gives_a_large_group_is_no_evidence():
    corpus = corpus_of([50, 150])
    corpus.vectors["one"][:50, 0] += 4
    results = run_study(corpus, **BOTH)
    (row,) = rows_of(results, "dispersion_tests").to_dict("records")
    assert row["ratio"] > 1.3 and row["p_layout"] < 0.05 < row["p"]
    assert "does not differ significantly" in section_findings(results, "dispersion")[0]
    alone = run_study(corpus, **BOTH | {"spaces": "umap2"})
    assert alone.tables["dispersion_tests"]["p"].isna().all()
    assert "cannot be told from UMAP alone" in section_findings(alone, "dispersion")[0]


def test_works_are_the_units_and_too_few_get_no_p():
    corpus = corpus_of([4, 3, 2, 1], [1, 3, 3, 3], chunks=10)
    results = run_study(corpus, reference="g0", **BOTH | {"spaces": "full"})
    tests = rows_of(results, "dispersion_tests", space="full")
    assert list(tests["units"]) == [3, 2, 1]
    assert list(tests["p"].notna()) == [True, False, False]
    assert list(tests["note"].str.contains("fewer than 3 works")) == [False, True, True]
    works = (np.arange(100) // 10)[:, None]
    spreads = [
        np.sqrt(pdist(corpus.vectors["one"][rows], "sqeuclidean")[pdist(works[rows]) > 0].mean())
        for rows in (slice(40), slice(40, 70), slice(70, 90))
    ]
    assert_allclose(tests["ratio"], [spreads[1] / spreads[0], spreads[2] / spreads[0], np.nan])
    assert "fewer in g2 and g3" in section_findings(results, "dispersion")[0]


def test_of_many_groups_each_meets_the_largest():
    results = run_study(corpus_of([4] * 40 + [9]), **BOTH | {"spaces": "full"})
    assert list(rows_of(results, "dispersion_tests", space="full")["reference"]) == ["g40"] * 40


def moved(corpus, model, rows):
    """The corpus with some of a model's texts in a tight cluster, far from the rest."""
    vectors = corpus.vectors[model].copy()
    vectors[rows] = vectors[rows] / 10 + 1000
    return replace(corpus, vectors=corpus.vectors | {model: vectors})


def test_a_group_that_spans_unconnected_clusters_is_empty_and_the_study_goes_by_the_full_space(tmp_path):
    corpus = moved(corpus_of([40, 40]), "one", slice(20))
    results = run_study(corpus, **BOTH)
    for model in ("one", "all"):
        groups, texts = (rows_of(results, name, model) for name in ("dispersion_by_group", "dispersion"))
        assert list(groups["mean"].isna()) == list(groups["note"].str.contains("spans")) == [True, False]
        assert list(texts["distance"].isna()) == list(texts["note"] != "") == [True] * 40 + [False] * 40
        assert rows_of(results, "dispersion_tests", model)[["ratio", "p"]].isna().all(axis=None)
    assert list(results.tables["ellipses"]["group"]) == ["g1"]
    assert "the full space and the model one. Too much of the 2-D UMAP space" in results.findings[-1]
    assert "spans unconnected" in text_of(page(results, tmp_path), "//*[@id='dispersion']")
    kept = run_study(corpus, umap={"measure_unconnected": True}, **BOTH)
    assert kept.tables["dispersion"]["distance"].notna().all()


def test_groups_in_different_clusters_keep_their_dispersion_but_are_not_compared():
    results = run_study(moved(corpus_of([20, 20, 20]), "one", slice(40, 60)), reference="g0", **BOTH)
    assert results.tables["dispersion"]["distance"].notna().all()
    tests = rows_of(results, "dispersion_tests")
    assert list(tests["ratio"].isna()) == list(tests["note"].str.contains("unconnected")) == [False, True]


def test_purity_is_empty_with_more_unconnected_clusters_than_classes():
    corpus = corpus_of([40, 40])
    corpus.vectors["one"][:, 0] += 1000 * (np.arange(80) // 20)
    results = run_study(corpus, **BOTH)
    assert rows_of(results, "purity", "one")["purity"].isna().all()
    assert "in the full space" in section_findings(results, "purity")[0]


def test_a_few_strays_are_left_out_and_their_groups_are_measured():
    corpus = moved(corpus_of([100] * 4), "one", slice(None, None, 25))
    corpus = replace(corpus, features=corpus.features.assign(x=corpus.vectors["one"][:, 0] ** 2))
    inference = {"permutations": 199, "bootstraps": 100}
    results = run_study(corpus, inference=inference, **BOTH | {"seeds": 1, "analyses": "sensitivity"})
    found = rows_of(results, "dispersion")["distance"]
    assert_array_equal(np.flatnonzero(found.isna()), np.arange(0, 400, 25))
    layout = results.tables["map"][["x", "y"]].to_numpy()[found.dropna().index[:96]]
    assert_allclose(found.dropna()[:96], np.linalg.norm(layout - layout.mean(axis=0), axis=1), atol=1e-4)
    assert rows_of(results, "dispersion_tests")["p"].notna().all()
    assert rows_of(results, "sensitivity").query("feature == 'x'")["r"].notna().all()


def test_the_mean_is_over_the_same_models_for_every_group():
    results = run_study(moved(corpus_of([40, 40], models="abc"), "b", slice(20)), **BOTH)
    a, c, mean = (rows_of(results, "dispersion", model)["distance"] for model in ("a", "c", "all"))
    assert_allclose(mean, (a + c) / 2)
    assert "the 2-D UMAP space and distances averaged over 2 embedding models" in results.findings[-1]


def test_a_model_with_one_vector_for_all_texts_is_left_out_of_the_mean():
    corpus = corpus_of([20, 20], models=("flat", "one"))
    corpus.vectors["flat"][:] = 0.1
    results = run_study(corpus, **BOTH | {"spaces": "full"})
    assert_allclose(
        *(rows_of(results, "dispersion_tests", model, "full")["p"] for model in ("all", "one")),
        equal_nan=False,
    )


@pytest.mark.parametrize("transform", [False, True])
def test_identical_vectors_land_on_one_point(transform):
    distinct = np.random.default_rng(0).normal(size=(30, 12))
    distinct[:, :10] = 0
    copies = np.r_[np.arange(20), [3] * 25, np.arange(30)]
    expected = project(distinct, seeds=2, transform=transform)[:, copies]
    assert_array_equal(project(distinct[copies], seeds=2, transform=transform), expected)
    with pytest.raises(InputError, match="16 texts with distinct vectors, and there are 15"):
        project(distinct[copies % 15])


def test_a_group_of_identical_vectors_has_no_spread_and_a_model_of_few_has_no_umap(tmp_path):
    corpus = corpus_of([30, 30, 30], models=("few", "one"))
    corpus.vectors["one"][60:] = corpus.vectors["one"][60]
    corpus.vectors["few"][:] = corpus.vectors["few"][np.arange(90) % 10]
    results = run_study(corpus, reference="g0", **BOTH)
    for space in ("full", "umap2"):
        assert list(rows_of(results, "dispersion_by_group", "one", space)["mean"] == 0) == [
            False,
            False,
            True,
        ]
        assert "identical" in rows_of(results, "dispersion_tests", "one", space)["note"][1]
    for table in ("dispersion", "dispersion_by_group", "dispersion_tests", "purity"):
        assert rows_of(results, table, "few")["note"].str.contains("too few distinct").all()
    assert set(results.tables["map"]["model"]) == {"one"}
    page(results, tmp_path / "both")
    page(run_study(corpus, models="few", **BOTH | {"spaces": "umap2"}), tmp_path / "nothing")


def test_a_model_without_ellipses_is_drawn_and_a_mostly_empty_umap_is_not_said_to_agree(tmp_path):
    corpus = moved(corpus_of([40, 40], models=("one", "two")), "one", slice(20, 60))
    results = run_study(corpus, **BOTH)
    assert set(results.tables["ellipses"]["model"]) == {"two"}
    assert "no ellipses" in [text.get_text() for text in results.figures["map_models"].axes[0].texts]
    assert "Too much of the 2-D UMAP space" in results.findings[-1]
    assert "UMAP" not in section_findings(results, "dispersion")[0]
