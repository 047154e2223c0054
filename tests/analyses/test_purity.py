import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from stylescope import Corpus, run_study
from support.corpora import rewriting_table
from support.studies import QUICK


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
