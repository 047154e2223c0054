"""The real StyloGen data against Icard et al.'s published numbers and umap-learn's dispersion."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from stylescope import load_corpus, run_study
from stylescope.pipeline.config import STUDY_SETTINGS
from stylescope_kernels.correlation import pair_correlations
from support.backends import real_gpu  # noqa: F401


@pytest.fixture(scope="module")
def corpus(data):
    return load_corpus(data / "stylogen")


@pytest.fixture(scope="module", params=["cpu", "cuda"])
def backend_name(request):
    if request.param == "cuda":
        request.getfixturevalue("real_gpu")
    return request.param


@pytest.fixture(scope="module")
def paper(corpus, backend_name):
    return run_study(corpus, study="icard2026", backend=backend_name).tables


def expected(data, name):
    return pd.read_csv(data / "stylogen-expected" / f"{name}.csv").fillna({"generator": ""})


def by_model(tables, space):
    return tables["dispersion"].query("space == @space").pivot(index="id", columns="model", values="distance")


def test_the_thirteen_published_purities(paper, data):
    found = paper["purity"].query("space == 'full' and model != 'all'").set_index("model")["purity"]
    assert found.round(4).to_dict() == expected(data, "purity").set_index("model")["purity"].to_dict()


@pytest.mark.parametrize(("space", "tolerance"), [("full", 1e-5), ("umap2", 0.04)])
def test_the_published_human_correlations(paper, data, space, tolerance):
    found = paper["sensitivity"].query("model == 'all' and space == @space and generator == ''")
    both = found.merge(
        expected(data, "published-correlations"), on=["space", "author", "generator", "feature"]
    )
    assert len(both) == 15
    assert_allclose(both["r_x"], both["r_y"], atol=tolerance, rtol=0)


def test_the_published_distances(paper, data):
    found, published = (
        by_model(paper, "umap2")["all"],
        expected(data, "published-distances").set_index("id")["distance"],
    )
    assert found.corr(published) >= 0.97
    assert found.mean() == pytest.approx(published.mean(), rel=0.05)


def test_the_kernel_gives_the_published_correlations_from_the_published_distances(corpus, data):
    table = corpus.table.join(corpus.features).merge(expected(data, "published-distances"), on="id")
    published = expected(data, "published-correlations").dropna(subset="r_joined_by_id")
    assert len(published) == 30
    for row in published.itertuples():
        other = (table["author"] == row.author) & ((table["generator"] != "") == (row.generator == "all"))
        texts = pd.concat([table[table["group"] == "Tuffery"], table[other]])
        sides = texts[["distance"]].to_numpy().T, texts[[row.feature]].to_numpy().T
        assert pair_correlations(*sides, 96).item() == pytest.approx(row.r_joined_by_id, abs=1e-6)


@pytest.mark.parametrize(
    "name",
    ["joint-umap2", "joint-umap3", pytest.param("joint-umap10", marks=pytest.mark.slow), "triplets-umap2"],
)
def test_dispersion_matches_umap_learn(corpus, data, backend_name, name):
    design, space = name.split("-")
    seeds = STUDY_SETTINGS.load(["study=icard2026"]).seeds
    settings = {
        "design": design,
        "spaces": space,
        "seeds": seeds,
        "analyses": "purity",
        "purity": {"starts": 1},
        "umap": {"merge_identical": False},  # as in umap-learn
    }
    found = by_model(run_study(corpus, backend=backend_name, **settings).tables, space)
    theirs = expected(data, name).set_index("id")
    r, off_scale = found.corrwith(theirs), np.abs(found.mean() / theirs.mean() - 1)
    assert len(r) == 14
    assert r["all"] >= 0.99 and off_scale["all"] <= 0.05
    assert (r >= 0.97).all() and (off_scale <= 0.1).all()
