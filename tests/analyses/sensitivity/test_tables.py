"""The tables on made-up vectors, against plain formulas."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy.stats import pearsonr

from stylescope import InputError, run_study
from support.corpora import planted_corpus, rewriting_table
from support.studies import QUICK, page, section_findings

CORPUS = planted_corpus()


def study(corpus, **inference):
    inference = {"permutations": 1999, "bootstraps": 400} | inference
    return run_study(corpus, analyses="sensitivity", inference=inference, **QUICK)


def test_sensitivity_has_authors_llms_and_pools_and_finds_the_planted_effect(planted):
    rows = planted["sensitivity"].query("space == 'full'")
    assert len(rows) == 3 * 2 * 4 * 2
    assert set(rows["generator"]) == {"", "x", "y", "all"}
    assert set(rows.query("generator == 'all'")["n"]) == {24}
    assert (rows.query("model == 'keen' and feature == 'planted'")["p_adjusted"] < 0.05).all()
    assert (rows.query("model == 'dull'")["p_adjusted"] > 0.05).all()


def test_the_sensitive_model_ranks_first(planted):
    best = planted["ranking"].query("space == 'full'").iloc[0]
    rows = planted["sensitivity"].query("space == 'full' and model == 'keen' and generator != 'all'")
    assert (best["model"], best["rank"], best["top_feature"], best["tests"]) == ("keen", 1, "planted", 12)
    assert best["mean_abs_r"] == pytest.approx(rows["r"].abs().mean())
    assert best["share_first"] > 0.95
    assert best["noise_level"] < best["ci_low"] < best["mean_abs_r"] < best["ci_high"]
    last = planted["ranking"].query("space == 'full'").iloc[-1]
    assert last["mean_abs_r"] < last["noise_level"]


def test_a_reference_that_swamps_an_author_does_not_speak_for_her():
    corpus = planted_corpus(rewriting_table(n=60, authors=["Ann"], llms=[]))
    hers = corpus.table["author"] == "Ann"
    features = corpus.features.assign(planted=corpus.features["planted"] * np.where(hers, -0.1, 1))
    results = study(replace(corpus, features=features, vectors={"keen": corpus.vectors["keen"]}))
    row = results.tables["sensitivity"].query("model == 'keen' and feature == 'planted'").iloc[0]
    vectors = corpus.vectors["keen"]
    for side, name in ((hers, "own"), (~hers, "reference")):
        distances = np.linalg.norm(vectors[side] - vectors[side].mean(axis=0), axis=1)
        assert row[f"r_{name}"] == pytest.approx(pearsonr(distances, features["planted"][side])[0], abs=1e-5)
        assert row[f"p_{name}_adjusted"] < 0.05
    assert row["r"] > 0.3 > -0.3 > row["r_own"]
    text = " ".join(section_findings(results, "sensitivity"))
    assert "farther from the centre of their group in Ref (r = 0." in text
    assert "but nearer in Ann (r = −0." in text
    assert "In 1 test, the compared group's own correlation has the other sign" in text


def books(works, chunks):
    table = rewriting_table(n=works * chunks, authors=["Ann"], llms=[])
    return planted_corpus(table.assign(work=[f"book{row // chunks}" for row in table.index]))


def test_a_link_within_works_is_told_with_its_own_sign_when_the_works_reverse_it(tmp_path):
    corpus = books(works=2, chunks=40)
    wide = corpus.table["work"].isin(["book1", "book3"]).to_numpy()
    vectors = (
        np.random.default_rng(0).normal(size=(160, 24))
        * (corpus.features[["planted"]] + 4 * wide[:, None]).to_numpy()
    )
    features = corpus.features.assign(planted=corpus.features["planted"] - 10 * wide)
    results = study(replace(corpus, features=features, vectors={"keen": vectors}))
    row = results.tables["sensitivity"].query("model == 'keen' and feature == 'planted'").iloc[0]
    assert max(row["r"], row["r_own"]) < -0.5 < 0.5 < row["r_within"]
    assert row["p_adjusted"] < 0.05
    assert "other sign" in row["note"]
    text = " ".join(section_findings(results, "sensitivity"))
    assert "within works, texts that score higher tend to lie farther" in text
    assert "r = −" not in text
    assert not results.run["warnings"]
    assert "leaves out a whole work" in page(results, tmp_path).text_content()


def test_one_work_a_group_is_tested_but_has_no_interval_and_no_firm_lead():
    results = study(books(works=1, chunks=30))
    for name in ("sensitivity", "sensitivity_own"):
        rows = results.tables[name].query("model == 'keen' and feature == 'planted'")
        assert (rows["p_adjusted"] < 0.05).all()
        assert rows[["ci_low", "ci_high"]].isna().all(axis=None)
        assert rows["note"].str.contains("needs two independent works").all()
    assert results.tables["ranking"][["share_first", "ci_low"]].isna().all(axis=None)
    text = " ".join(section_findings(results, "sensitivity"))
    assert "known of these works only" in text
    assert "too few works to tell whether its lead would hold" in text


def test_a_second_edition_adds_no_evidence():
    corpus = books(works=2, chunks=20)
    words = np.random.default_rng(0).choice(list("abcdefghijklmnopqrstuvwxyz"), (80, 60, 5))
    table = corpus.table.assign(text=[" ".join(map("".join, text)) for text in words])
    rows = np.r_[:80, 60:80]
    twice = table.iloc[rows].reset_index(drop=True)
    twice.loc[80:, ["id", "work"]] += " again"
    doubled = replace(
        corpus,
        table=twice,
        features=corpus.features.iloc[rows].reset_index(drop=True),
        vectors={name: vectors[rows] for name, vectors in corpus.vectors.items()},
    )
    once, again = (
        study(given).tables["sensitivity_own"].query("group == 'Ann'")
        for given in (replace(corpus, table=table), doubled)
    )
    assert set(again["works"]) == {2}
    assert_allclose(again["p"], once["p"], atol=0.1)


@pytest.mark.parametrize(("basis", "column"), [("own", "r_own"), ("pooled", "r")])
def test_the_llm_that_keeps_the_authors_profile_is_the_more_faithful(basis, column):
    corpus = planted_corpus(rewriting_table(n=30))
    features = corpus.features.copy()
    features.loc[corpus.table["generator"] == "x", "planted"] *= -1
    tables = study(replace(corpus, features=features), fidelity=basis).tables
    profiles = (
        tables["sensitivity"]
        .query("model == 'keen' and author == 'Ann'")
        .pivot(index="feature", columns="generator", values=column)
    )
    fidelity = tables["fidelity"].query("model == 'keen' and author == 'Ann'").set_index("generator")
    assert fidelity.loc["x", "distance"] == pytest.approx(
        np.sqrt(((profiles["x"] - profiles[""]) ** 2).mean())
    )
    assert fidelity.loc[["y", "x"], "rank"].tolist() == [1, 2]
    assert fidelity.loc["y", "share_nearest"] > 0.95


def test_without_a_reference_every_pair_of_groups_is_compared():
    corpus = planted_corpus(rewriting_table(llms=[]))
    rows = run_study(corpus, spaces="full").tables["sensitivity"]
    assert set(zip(rows["reference"], rows["author"], strict=True)) == {
        ("Ref", "Ann"),
        ("Ref", "Bo"),
        ("Ann", "Bo"),
    }
    with pytest.raises(InputError, match="design=joint"):
        run_study(corpus, design="triplets")


def test_one_llm_pooled_is_not_counted_as_a_second_test():
    results = run_study(planted_corpus(rewriting_table(llms=["x"])), spaces="full")
    rows = results.tables["sensitivity"]
    assert results.run["inference"]["family"] == 4 * 2
    assert_allclose(*(rows.loc[rows["generator"] == name, ["r", "p_adjusted"]] for name in ("x", "all")))


def test_a_constant_feature_is_empty_with_its_reason():
    results = run_study(replace(CORPUS, features=CORPUS.features.assign(flat=0.1)), spaces="full")
    rows = results.tables["sensitivity"].query("feature == 'flat'")
    assert rows[["r", "ci_low", "p", "p_adjusted", "p_pairs"]].isna().all(axis=None)
    assert rows["note"].str.contains("does not vary").all()
    assert any("'flat'" in warning for warning in results.run["warnings"])


def test_a_group_of_one_is_left_out_of_sensitivity_alone():
    results = run_study(planted_corpus(rewriting_table(llms=[])[:25]), seeds=1)
    assert set(results.tables["sensitivity"]["author"]) == {"Ann"}
    assert any("'Bo'" in warning for warning in results.run["warnings"])


def test_bundled_tests_keep_the_estimates_of_all_texts_and_find_the_planted_link():
    corpus = planted_corpus(rewriting_table(n=150))
    whole, large = (
        run_study(corpus, analyses="sensitivity", inference={"permutations": 999, "max_texts": most}, **QUICK)
        for most in (5000, 100)
    )
    assert (whole.run["inference"]["bundled"], large.run["inference"]["bundled"]) == (False, True)
    assert (list(whole.run["sampling"]), list(large.run["sampling"])) == ([], ["sensitivity"])
    expected, found = whole.tables["sensitivity"], large.tables["sensitivity"]
    assert_frame_equal(found[["r", "n", "p_pairs"]], expected[["r", "n", "p_pairs"]])
    assert_allclose(found[["ci_low", "ci_high"]], expected[["ci_low", "ci_high"]], atol=0.025)
    assert_allclose(found["p"], expected["p"], atol=0.08)
    assert (found.query("model == 'keen' and feature == 'planted'")["p"] == 0.001).all()


@pytest.mark.parametrize(("rewrites", "warned"), [([1, 2, 3, 4, 5], True), ([3] * 5, False)])
def test_sources_that_cannot_be_shuffled_are_reported(rewrites, warned):
    table = rewriting_table(n=15, authors=["Ann"], llms=["x"])
    table = pd.concat([table[:5], table[30:].assign(source=table["id"][:5].repeat(rewrites).to_numpy())])
    corpus = planted_corpus(table.reset_index(drop=True))
    run = run_study(corpus, analyses="sensitivity", inference={"bootstraps": 100}, **QUICK).run
    assert any("can miss even a strong link" in warning for warning in run["warnings"]) == warned
