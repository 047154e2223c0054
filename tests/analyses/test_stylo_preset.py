"""`study=stylo` against R stylo 0.7.7 on 26 British novels."""

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from stylescope import load_corpus, run_study
from stylescope.pipeline.config import STUDY_SETTINGS
from support.delta import square

QUICK = {"study": "stylo", "backend": "cpu", "cache": None}


@pytest.fixture(scope="module")
def novels(data):
    return load_corpus(data / "british-fiction", options=STUDY_SETTINGS.from_python(QUICK).corpus)


@pytest.fixture(scope="module")
def defaults(novels):
    return run_study(novels, **QUICK).tables


@pytest.fixture(scope="module")
def rerun(novels, defaults):
    """Runs other settings on the frequencies that the preset counted, which saves counting again."""
    frequencies = square(defaults["table_with_frequencies"]).head(1000).T
    labels = novels.table.assign(text="not read")
    return lambda **delta: run_study(labels, delta={"frequencies": frequencies, **delta}, **QUICK).tables


def assert_distances(found, path):
    expected = pd.read_csv(path, index_col=0)
    assert_allclose(square(found).loc[expected.index, expected.columns], expected, rtol=0, atol=1e-9)


def test_the_defaults_are_stylos(data, defaults):
    assert (
        list(defaults["wordlist"]["word"][:1000])
        == (data / "stylo-british/words-1000.txt").read_text().split()
    )
    assert_distances(defaults["delta"], data / "stylo-british/delta-100.csv")


@pytest.mark.parametrize("measure", ["eder", "argamon", "manhattan", "minmax", "simple"])
def test_each_distance_is_stylos(data, rerun, measure):
    assert_distances(rerun(measure=measure, sweep=[])["delta"], data / f"stylo-british/{measure}-100.csv")


def test_cosine_delta_and_its_consensus_are_stylos(data, rerun):
    folder, tables = data / "stylo-british", rerun(measure="wurzburg", words=1000)
    assert_distances(tables["delta"], folder / "cosine-1000.csv")
    branches = sorted(sorted(members.split("; ")) for members in tables["delta_consensus"]["members"])
    assert branches == sorted(map(str.split, (folder / "consensus-branches.txt").read_text().splitlines()))
    assert len(branches) == 18
    found, expected = (
        {frozenset([edge.Source, edge.Target]): (edge.Weight, edge.Type) for edge in edges.itertuples()}
        for edges in (tables["delta_network"], pd.read_csv(folder / "edges.csv"))
    )
    assert found == expected and len(tables["delta_network"]) == len(expected)


def test_zeta_is_stylos(data, novels):
    sides = {"primary": "Austen", "secondary": ["ABronte", "CBronte", "EBronte"]}
    found = run_study(novels, analyses="zeta", zeta=sides, **QUICK).tables["zeta"].set_index("word")
    expected = pd.read_csv(data / "stylo-british/zeta.csv", keep_default_na=False, index_col="word")
    assert sorted(found.index) == sorted(expected.index)
    assert_allclose(found.loc[expected.index, "zeta"], expected["zeta"], rtol=0, atol=1e-9)
    assert found.loc[["behaviour", "emma", "elinor"], "doubt"].tolist() == ["", "one work", "one work"]
