import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from stylescope import Corpus, run_study
from support.corpora import rewriting_table
from support.studies import QUICK, page, section_findings


def test_purity_shows_its_floor_and_each_projections_error(planted):
    purity = planted["purity"].pivot(index="model", columns="space", values="purity").drop("all")
    gaps = (purity["umap2"] - purity["full"]).abs()
    assert_allclose(planted["purity"]["floor"], 48 / 84)
    assert_allclose(planted["purity_error"][["mean_error", "max_error"]], [[gaps.mean(), gaps.max()]])


def test_purity_by_a_sample_is_near_that_of_clustering_every_text():
    rng, table = np.random.default_rng(0), rewriting_table(n=1000, authors=["Ann", "Bo"], llms=[])
    classes = pd.factorize(table["group"])[0]
    points = (1.5 * np.eye(3, 4)[classes] + 0.6 * rng.normal(size=(3000, 4))) * [1, 50, 0.01, 900] + 7
    corpus = Corpus(table, "Blobs", vectors={"m": points.astype(np.float32)})
    found = run_study(corpus, analyses="purity", purity={"max_texts": 600}, **QUICK)
    clusters = KMeans(3, n_init=10, random_state=0).fit_predict((points - points.mean(0)) / points.std(0))
    assert found.tables["purity"]["ari"][0] == pytest.approx(adjusted_rand_score(classes, clusters), abs=0.02)
    sampling = found.run["sampling"]["purity"]
    assert (sampling["texts"], sampling["of"]) == (600, 3000) and "600 texts" in sampling["method"]
    skipped = run_study(corpus, analyses="purity", purity={"max_texts": 20}, **QUICK)
    assert "Raise it to 30" in skipped.run["warnings"][0]


def clustered(spread, style, **settings):
    """Return a study of two groups of unlike lengths, whose vectors hold length and so much `style`."""
    rng, table = np.random.default_rng(0), rewriting_table(n=150, authors=["Ann"], llms=[])
    classes = pd.factorize(table["group"])[0]
    words = rng.lognormal(np.log([200, 100])[classes], spread).round()
    vectors = (np.log(words) + style * classes)[:, None] + rng.normal(0, 0.05, (len(table), 4))
    corpus = Corpus(table, "Lengths", vectors={"m": vectors}, features=pd.DataFrame({"words": words}))
    return run_study(corpus, analyses="purity", **QUICK | settings)


def test_clusters_are_scored_on_like_lengths_where_length_would_separate_the_classes():
    assert clustered(0.4, 0, equal_lengths=False).tables["purity"]["ari"][0] > 0.3
    control, planted = clustered(0.4, 0), clustered(0.4, -5)
    assert control.tables["purity"]["ari"][0] < 0.03 and planted.tables["purity"]["ari"][0] > 0.95
    assert "texts of like lengths" in section_findings(control, "purity")[0]


def test_purity_is_empty_where_the_lengths_do_not_overlap(tmp_path):
    results = clustered(0.01, 0)
    assert results.tables["purity"][["purity", "ari"]].isna().all(axis=None)
    assert "cannot be told: length alone" in section_findings(results, "purity")[0]
    page(results, tmp_path)
