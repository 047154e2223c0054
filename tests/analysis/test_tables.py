"""The sensitivity study's tables on made-up vectors, against plain formulas."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix
from stylescope.analysis.maps import coverage_ellipse

from stylescope import InputError, run_study
from stylescope.methods.clusters import agreement
from support.corpora import planted_corpus, rewriting_table

CORPUS = planted_corpus()


@pytest.fixture(scope="module")
def tables():
    return run_study(CORPUS, seeds=3).tables


def test_full_dispersion_is_the_distance_to_the_group_mean(tables):
    found = (
        tables["dispersion"].query("space == 'full'").pivot(index="id", columns="model", values="distance")
    )
    found, groups = found.loc[CORPUS.table["id"]], CORPUS.table["group"].to_numpy()
    for model, vectors in CORPUS.vectors.items():
        assert_allclose(
            found[model],
            [
                np.linalg.norm(v - vectors[groups == g].mean(axis=0))
                for v, g in zip(vectors, groups, strict=True)
            ],
        )
    assert_allclose(found["all"], (found["dull"] + found["keen"]) / 2)


def test_sensitivity_has_authors_llms_and_pools_and_finds_the_planted_effect(tables):
    rows = tables["sensitivity"].query("space == 'full'")
    assert len(rows) == 3 * 2 * 4 * 2
    assert set(rows["generator"]) == {"", "x", "y", "all"}
    assert set(rows.query("generator == 'all'")["n"]) == {24}
    assert (rows.query("model == 'keen' and feature == 'planted'")["p_adjusted"] < 0.05).all()
    assert (rows.query("model == 'dull'")["p_adjusted"] > 0.05).all()


def test_the_sensitive_model_ranks_first(tables):
    best = tables["ranking"].query("space == 'full'").iloc[0]
    rows = tables["sensitivity"].query("space == 'full' and model == 'keen' and generator != 'all'")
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


def test_purity_shows_its_floor_and_each_projections_error(tables):
    purity = tables["purity"].pivot(index="model", columns="space", values="purity").drop("all")
    gaps = (purity["umap2"] - purity["full"]).abs()
    assert_allclose(tables["purity"]["floor"], 48 / 84)
    assert_allclose(tables["purity_error"][["mean_error", "max_error"]], [[gaps.mean(), gaps.max()]])


def test_purity_and_the_rand_index_match_scikit_learn():
    *clusters, classes = np.random.default_rng(0).integers(0, 4, (6, 50))
    purities, aris = agreement(np.array(clusters), classes)
    assert_allclose(purities, [contingency_matrix(classes, row).max(axis=0).sum() / 50 for row in clusters])
    assert_allclose(aris, [adjusted_rand_score(classes, row) for row in clusters], atol=1e-12)


def test_an_ellipse_holds_four_fifths_of_its_points():
    points = np.random.default_rng(0).lognormal(size=(95, 2)) @ [[3, 1], [0, 1]]
    x, y, width, height, angle = coverage_ellipse(points)
    turned = ((points - [x, y]) @ [1, 1j]) * np.exp(-1j * np.radians(angle))
    assert (np.hypot(2 * turned.real / width, 2 * turned.imag / height) <= 1 + 1e-9).sum() == 76


def test_triplets_average_a_group_over_its_sets_or_keep_the_first():
    def distances(corpus, **settings):
        found = run_study(
            corpus, seeds=2, spaces="umap2", models="dull", analyses="purity", **settings
        ).tables
        return found["dispersion"].query("model == 'dull' and group == 'Ann'")["distance"].to_numpy()

    def alone(llm):
        rows = CORPUS.table["group"].isin(["Ref", "Ann", f"Ann_{llm}"]).to_numpy()
        table = CORPUS.table[rows].reset_index(drop=True)
        return distances(
            replace(CORPUS, table=table, vectors={"dull": CORPUS.vectors["dull"][rows]}, features=None)
        )

    assert_allclose(distances(CORPUS, design="triplets"), (alone("x") + alone("y")) / 2)
    assert_allclose(distances(CORPUS, design="triplets", triplets={"keep": "first"}), alone("x"))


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


@pytest.mark.parametrize(
    ("table", "missing", "reason"),
    [
        (rewriting_table(n=4, llms=[]), "map", "umap.neighbors=15"),
        (rewriting_table(n=20, authors=[]), "purity", "at least two classes"),
        (rewriting_table(n=20, authors=[]), "sensitivity", "another author"),
        (rewriting_table(n=1, authors=[]), "sensitivity", "another author"),
        (rewriting_table(n=3, authors=[f"A{i}" for i in range(30)], llms=[]), "sensitivity", "reference="),
    ],
)
def test_what_cannot_be_computed_is_skipped_with_the_reason(table, missing, reason):
    results = run_study(planted_corpus(table), seeds=1)
    assert missing not in results.tables
    assert any(reason in warning for warning in results.run["warnings"])
    assert np.isfinite(results.tables["dispersion"]["distance"]).all()


def test_a_group_of_one_is_left_out_of_sensitivity_alone():
    results = run_study(planted_corpus(rewriting_table(llms=[])[:25]), seeds=1)
    assert set(results.tables["sensitivity"]["author"]) == {"Ann"}
    assert any("'Bo'" in warning for warning in results.run["warnings"])


def test_equal_vectors_and_unconnected_clusters_are_named():
    vectors = CORPUS.vectors["dull"] + 1e3 * (CORPUS.table[["author"]] == "Bo").to_numpy()
    vectors[5] = vectors[2]
    warnings = " ".join(run_study(replace(CORPUS, vectors={"far": vectors}), seeds=1).run["warnings"])
    assert "'Ref/2', 'Ref/5'" in warnings
    assert "mean nothing" in warnings
