"""Studies of large corpora, made small by lowering the sizes from which a corpus counts as large."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from stylescope.analysis import pooling
from stylescope.analysis.large import Sampler, large_methods

from stylescope import Corpus, run_study
from stylescope.analyses.maps import report as maps
from stylescope.analyses.overview import report as methods
from stylescope.corpus import load_corpus
from stylescope.methods.inference import percentile_interval
from stylescope.pipeline.folder import save_results
from stylescope.report.study import View
from stylescope.text.counts import count_words
from stylescope.workspace import spaces
from stylescope_kernels.backend import Backend
from stylescope_kernels.projection import Projection
from support.corpora import planted_corpus, rewriting_table
from support.writers import with_imitations

QUICK = {"backend": "cpu", "cache": None, "language": "en", "spaces": "full"}
FORESTS = {"sets": ["amnp", "embeddings"], "trees": 10, "map_texts": 0}


def test_bundled_tests_keep_the_estimates_of_all_texts_and_find_the_planted_link():
    corpus = planted_corpus(rewriting_table(n=150))
    whole, large = (
        run_study(corpus, analyses="sensitivity", inference={"permutations": 999, "max_texts": most}, **QUICK)
        for most in (5000, 100)
    )
    assert (whole.run["inference"]["bundled"], large.run["inference"]["bundled"]) == (False, True)
    assert (list(large_methods(whole.run["notes"])), *large_methods(large.run["notes"])) == (
        [],
        "sensitivity",
    )
    expected, found = whole.tables["sensitivity"], large.tables["sensitivity"]
    assert_frame_equal(found[["r", "n", "p_pairs"]], expected[["r", "n", "p_pairs"]])
    assert_allclose(found[["ci_low", "ci_high"]], expected[["ci_low", "ci_high"]], atol=0.025)
    assert_allclose(found["p"], expected["p"], atol=0.08)
    assert (found.query("model == 'keen' and feature == 'planted'")["p"] == 0.001).all()


def test_purity_by_a_sample_is_near_that_of_clustering_every_text():
    rng, table = np.random.default_rng(0), rewriting_table(n=1000, authors=["Ann", "Bo"], llms=[])
    classes = pd.factorize(table["group"])[0]
    points = (1.5 * np.eye(3, 4)[classes] + 0.6 * rng.normal(size=(3000, 4))) * [1, 50, 0.01, 900] + 7
    corpus = Corpus(table, "Blobs", vectors={"m": points.astype(np.float32)})
    found = run_study(corpus, analyses="purity", purity={"max_texts": 600}, **QUICK)
    clusters = KMeans(3, n_init=10, random_state=0).fit_predict((points - points.mean(0)) / points.std(0))
    assert found.tables["purity"]["ari"][0] == pytest.approx(adjusted_rand_score(classes, clusters), abs=0.02)
    assert "600 texts" in large_methods(found.run["notes"])["purity"]
    skipped = run_study(corpus, analyses="purity", purity={"max_texts": 20}, **QUICK)
    assert "Raise it to 30" in skipped.run["warnings"][0]


def test_a_sample_is_even_keeps_rewrites_by_their_sources_and_ignores_the_order():
    table = rewriting_table(n=50).assign(text="Some words.")
    drawn = table.iloc[Sampler(table, 0).texts(70)]
    assert set(drawn["group"].value_counts()) == {10}
    assert set(drawn["source"]) - {""} == set(drawn.query("group == 'Ref'")["id"])
    assert set(table[::-1].iloc[Sampler(table[::-1], 0).texts(70)]["id"]) == set(drawn["id"])
    assert set(table.iloc[Sampler(table, 1).texts(70)]["id"]) != set(drawn["id"])
    assert len(Sampler(table.assign(text="long " * 1000), 0).texts(70)) < 36


def test_of_many_groups_the_classifiers_take_the_imitated_and_the_largest():
    table = rewriting_table(n=3, authors=[f"A{n:03}" for n in range(200)], llms=["x"]).assign(text="Words.")
    table = table[~table["id"].str.fullmatch(r"A(?:0..|1[0-8].)/x/.|A0../0")]
    groups = set(table.iloc[Sampler(table, 0).to_classify(400, withheld=False)]["group"])
    assert len(groups) == 50
    assert groups >= {f"A19{n}{llm}" for n in range(10) for llm in ("", "_x")}
    assert not any(name.startswith("A0") for name in groups)


@pytest.mark.parametrize("keep_case", [False, True])
def test_counting_pools_in_blocks_equals_pooling_the_counts_of_texts(monkeypatch, keep_case):
    texts = pd.concat([with_imitations()["text"], pd.Series(["", "Élan élan zèbre, l’eau", "12"])])
    codes = np.arange(len(texts)) % 7
    expected = count_words(texts, keep_case=keep_case).pool(codes)
    monkeypatch.setattr(pooling, "_BLOCK_CHARACTERS", 9000)
    found = pooling.pooled_counts(texts, codes, keep_case, Backend())
    assert found.words == expected.words
    assert_array_equal(found.counts.toarray(), expected.counts.toarray())


def test_a_sampled_battery_says_so_and_pools_every_text_for_delta(tmp_path):
    table = load_corpus(with_imitations()).table
    telling = np.eye(4)[pd.factorize(table["group"])[0]] + np.random.default_rng(0).normal(0, 0.01, (120, 4))
    corpus = Corpus(table, "Imitated", vectors={"m": telling})
    found = run_study(
        corpus,
        analyses=["profile", "delta", "transfer", "attribution"],
        attribution=FORESTS,
        corpus={"max_texts": 28},
        delta={"max_texts": 40},
        **QUICK,
    )
    whole = run_study(corpus, analyses="delta", corpus={"max_texts": 28, "sample": None}, **QUICK)
    tables = found.tables
    assert not large_methods(whole.run["notes"])
    assert not {"delta", "table_with_frequencies"} & set(tables)
    for name in ("delta_by_work", "delta_by_group"):
        assert_allclose(tables[name].iloc[:, 1:], whole.tables[name].iloc[:, 1:], atol=1e-12)
    assert (len(tables["profile"]), len(tables["delta_pca"].query("level == 'text'"))) == (112, 40)
    assert tables["attribution_texts"]["id"].nunique() == 28
    # The vectors give the group away, if the sample's texts are paired with their own.
    assert (tables["attribution_summary"].query("feature_set == 'embedding:m'")["accuracy"] == 1).all()

    page = save_results(found, tmp_path).read_text()
    told = large_methods(json.loads((tmp_path / "run.json").read_text())["notes"])
    assert set(told) == {"profile", "delta", "classifiers"}
    assert all(page.count(method) >= 3 for method in told.values())
    assert "a sample of its texts was used for the classifiers" in page


def test_the_recall_of_neighbours_reaches_the_record_and_the_methods(monkeypatch):
    def project(datasets, dims, seeds, **_):
        return [
            Projection({2: points[None, :, :2]}, 1, recall)
            for points, recall in zip(datasets, (0.9876, None), strict=True)
        ]

    monkeypatch.setattr(spaces, "project", project)
    monkeypatch.setattr(maps, "_MOST_POINTS", 50)
    found = run_study(planted_corpus(), analyses="purity", **QUICK | {"spaces": "umap2", "seeds": 1})
    assert found.run["neighbor_recall"] == {"dull": 0.9876}
    assert methods.content(View(found))["recalls"] == "98.8%"
    assert maps.content(View(found))["drawn"] == 50


def test_intervals_are_numpys_percentiles_of_the_defined_draws():
    draws = np.random.default_rng(0).normal(size=(200, 2, 2))
    draws[::3, 0, 1], draws[:, 1, 1] = np.nan, np.nan
    found = percentile_interval(draws.copy()).reshape(2, 4)
    assert_allclose(found[:, :3], np.nanquantile(draws.reshape(200, 4)[:, :3], [0.025, 0.975], axis=0))
    assert np.isnan(found[:, 3]).all()


@pytest.mark.parametrize("count", [1, 3, 4, 39, 40, 41, 81, 2000, 2001])
@pytest.mark.parametrize("order", ["C", "F"])
def test_intervals_of_draws_that_are_all_defined_are_numpys_too(count, order):
    draws = np.random.default_rng(count).normal(size=(count, 3, 2))
    assert_allclose(percentile_interval(draws.copy(order)), np.quantile(draws, [0.025, 0.975], axis=0))
