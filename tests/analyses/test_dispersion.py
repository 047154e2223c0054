from dataclasses import replace

import numpy as np
from numpy.testing import assert_allclose

from stylescope import run_study
from support.corpora import planted_corpus
from support.studies import QUICK

CORPUS = planted_corpus()


def test_full_dispersion_is_the_distance_to_the_group_mean(planted):
    found = (
        planted["dispersion"].query("space == 'full'").pivot(index="id", columns="model", values="distance")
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
    scaled = found / found.mean()
    assert_allclose(found["all"], (scaled["dull"] + scaled["keen"]) / 2)


def test_no_models_scale_matters_to_the_mean_unless_the_raw_one_is_asked_for():
    stretched = replace(CORPUS, vectors=CORPUS.vectors | {"dull": 1000 * CORPUS.vectors["dull"]})
    settings = QUICK | {"inference": {"permutations": 199, "bootstraps": 100}}
    before, after = (run_study(own, **settings).tables for own in (CORPUS, stretched))
    for table, columns in {"sensitivity": ["r", "p"], "dispersion_tests": ["ratio", "p"]}.items():
        assert_allclose(*(own[table].query("model == 'all'")[columns] for own in (before, after)), atol=1e-5)
    dull = [own["dispersion"].query("model == 'dull'")["distance"] for own in (before, after)]
    assert_allclose(1000 * dull[0], dull[1], rtol=1e-5)
    raw = run_study(stretched, scale_models=False, analyses="purity", **QUICK).tables["dispersion"]
    raw = raw.pivot(index="id", columns="model", values="distance")
    assert_allclose(raw["all"], (raw["dull"] + raw["keen"]) / 2)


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
