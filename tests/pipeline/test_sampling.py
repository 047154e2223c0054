"""What was sampled is recorded as data. Lowered limits make a small corpus count as large."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from stylescope import Corpus, load_corpus, run_study, save_results
from stylescope.corpus import chunk_corpus
from support.delta import voices
from support.studies import QUICK, section_findings, study_texts
from support.writers import with_imitations

FORESTS = {"sets": ["amnp", "embeddings"], "trees": 10, "map_texts": 0}


def test_a_sampled_study_says_so_and_pools_every_text_for_delta(tmp_path):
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
    assert whole.run["sampling"] == {}
    assert not {"delta", "table_with_frequencies"} & set(tables)
    for name in ("delta_by_work", "delta_by_group"):
        assert_allclose(tables[name].iloc[:, 1:], whole.tables[name].iloc[:, 1:], atol=1e-12)
    assert (len(tables["profile"]), len(tables["delta_pca"].query("level == 'text'"))) == (112, 40)
    assert tables["attribution_texts"]["id"].nunique() == 28
    # The vectors give the group away, if the sample's texts are paired with their own.
    assert (tables["attribution_summary"].query("feature_set == 'embedding:m'")["accuracy"] == 1).all()

    page = save_results(found, tmp_path).read_text()
    told = json.loads((tmp_path / "run.json").read_text())["sampling"]
    assert {topic: how["texts"] for topic, how in told.items()} == {
        "profile": 112,
        "delta": 40,
        "classifiers": 28,
    }
    assert {how["of"] for how in told.values()} == {120}
    assert all(page.count(how["method"]) >= 3 for how in told.values())
    assert "a sample of its texts was used for the classifiers" in page


def test_the_wording_of_a_note_decides_nothing():
    notes = (
        "Sampled 4 texts a group, spread over its works, with corpus.seed=0: 12 of 18 texts.",
        "Large corpus (delta): Delta between single texts uses 3 of the 18 texts. Raise delta.max_texts.",
    )
    corpus = load_corpus(voices())
    plain, noted = (
        study_texts(given, analyses=["profile", "delta"], delta={"sweep": [20]})
        for given in (corpus, replace(corpus, notes=notes))
    )
    assert set(noted.run["notes"]) - set(plain.run["notes"]) == set(notes)
    assert (noted.run["sampling"], noted.findings) == ({}, plain.findings)
    assert section_findings(noted, "delta") == section_findings(plain, "delta")
    assert noted.tables.keys() == plain.tables.keys()
    for name, expected in plain.tables.items():
        assert_frame_equal(noted.tables[name], expected)


@pytest.mark.parametrize("keep_notes", [True, False])
def test_a_corpus_that_was_sampled_beforehand_is_not_said_to_be_pooled_whole(keep_notes):
    corpus = chunk_corpus(load_corpus(voices()), None, {"sample": 4})
    corpus = corpus if keep_notes else replace(corpus, notes=())
    results = study_texts(corpus, analyses=["delta"], delta={"sweep": [20]})
    assert results.run["sampling"] == {"corpus": {"texts": 12, "of": 18}}
    assert not any("uses every text" in note for note in results.run["notes"])
    assert "rests on a sample" in section_findings(results, "delta")[-1]
