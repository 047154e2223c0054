"""The tables on made-up vectors, against plain formulas."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from stylescope import InputError, run_study
from support.corpora import planted_corpus, rewriting_table
from support.studies import QUICK

CORPUS = planted_corpus()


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


def test_the_llm_that_keeps_the_authors_profile_is_the_more_faithful():
    corpus = planted_corpus(rewriting_table(n=30))
    features = corpus.features.copy()
    features.loc[corpus.table["generator"] == "x", "planted"] *= -1
    tables = run_study(replace(corpus, features=features), spaces="full", models="keen").tables
    profiles = (
        tables["sensitivity"]
        .query("model == 'keen' and author == 'Ann'")
        .pivot(index="feature", columns="generator", values="r")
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
