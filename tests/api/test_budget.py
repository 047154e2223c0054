"""What the default models read on a CPU. A stand-in counts letters, and lists the texts that it was given."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from stylescope import run_study
from support import voices
from support.studies import QUICK, page, text_of

BUDGET = 3000
SETTINGS = QUICK | {"features": "Entropy", "token_budget": BUDGET, "inference": {"bootstraps": 100}}
FOREST = {"sets": ["embeddings"], "trees": 3, "folds": 2, "map_texts": 0}


def passages(authors=("Ann", "Bo", "Cy"), texts=30, words=40):
    table = voices.library(authors, texts, words)
    return table.assign(work=table["author"] + (table.index % 3).astype(str))


def study(table, analyses=("style",), **settings):
    return run_study(table, analyses=list(analyses), **SETTINGS | settings)


def through_layers(embedded):
    return {text for model, text in embedded if not model.endswith("-input")}


def tokens(embedded):
    return sum(len(text.encode()) for text in through_layers(embedded)) / 4


def test_the_sample_is_even_within_the_budget_and_scored_as_those_texts_alone_would_be(embedded):
    table = passages()
    results = study(table, ["style", "sensitivity"])
    drawn = table[table["text"].isin(through_layers(embedded))]
    assert 0.9 * BUDGET < tokens(embedded) <= BUDGET
    assert drawn["author"].value_counts().nunique() == 1 and np.ptp(drawn["work"].value_counts()) <= 1
    account = results.run["sampling"]["embedding"]
    assert (account["texts"], account["of"], account["lifted_by"]) == (len(drawn), 90, "token_budget=null")
    assert list(results.tables["groups"]["embedded"]) == [len(drawn) // 3] * 3
    assert list(results.tables["features"]["id"]) == list(table["id"])

    alone = study(drawn, ["style", "sensitivity"], token_budget=None)
    for name in ("style", "dispersion", "sensitivity"):
        assert_frame_equal(results.tables[name], alone.tables[name])


def test_the_probes_learn_from_every_text_or_not_at_all(embedded, tmp_path):
    results = study(passages())
    every = study(passages(), token_budget=None).tables["style_probes"]
    expected = every[every["model"] == "all-MiniLM-L6-v2-input"].reset_index(drop=True)
    assert_frame_equal(results.tables["style_probes"], expected)
    assert len(results.run["models"]) == 2 and "is not probed" in text_of(page(results, tmp_path), "//body")


@pytest.mark.parametrize(("auc", "words"), [(0.92, "too few works to be sure"), (0.55, "shown to tell")])
def test_a_high_score_from_few_works_is_not_called_a_failure(embedded, auc, words):
    results = study(passages())
    results.tables["style"][["auc", "ci_low", "ci_high"]] = auc, 0.36, 1.0
    assert words in results.answers["Which models capture style?"]


def test_the_seed_decides_the_sample_and_the_order_of_the_rows_does_not(embedded):
    samples = []
    for table, seed in [(passages(), 0), (passages()[::-1], 0), (passages(), 1)]:
        embedded.clear()
        study(table, ["purity"], corpus={"seed": seed})
        samples.append(set(embedded))
    assert samples[0] == samples[1] != samples[2]


@pytest.mark.parametrize("settings", [{"models": "all-MiniLM-L6-v2"}, {"token_budget": None}])
def test_a_named_model_or_no_budget_reads_every_text(embedded, settings):
    results = study(passages(), ["purity"], **settings)
    assert {text for _, text in embedded} == set(passages()["text"]) and not results.run["sampling"]


@pytest.mark.parametrize("preset", ["icard2026", "mikros2025", "stylo"])
def test_a_preset_has_no_budget(preset):
    assert (
        run_study(passages(texts=3), study=preset, analyses="profile").run["config"]["token_budget"] is None
    )


def test_the_classifiers_read_every_text_with_the_input_embeddings(embedded):
    summary = study(passages(), ["attribution"], attribution=FOREST).tables["attribution_summary"]
    assert set(summary["feature_set"]) == {"embedding:all-MiniLM-L6-v2-input"} and set(summary["n"]) == {90}


def test_a_rewrite_is_drawn_with_its_source_and_its_passage_counts_too(embedded):
    sources = passages(["Ann"]).assign(work="", generator="", source="")
    rewrites = [
        passages([voice], words=words).assign(work="", generator="llm", source=sources["id"])
        for voice, words in [("Bo", 25), ("Cy", 70)]
    ]
    table = pd.concat([sources, *rewrites], ignore_index=True)
    results = study(table, ["style", "purity"], token_budget=BUDGET)
    drawn = table[table["id"].isin(results.tables["dispersion"]["id"])]
    assert set(drawn["source"]) - {""} == set(drawn["id"]) & set(sources["id"]) and len(drawn) < len(table)
    assert results.run["style"]["lengths"] == "cut" and tokens(embedded) <= 1.05 * BUDGET


def test_very_long_texts_give_a_passage_each(embedded):
    table = passages(texts=3, words=2000)
    account = study(table, ["purity"], chunk_words=None).run["sampling"]["embedding"]
    assert (account["texts"], account["passages"]) == (9, 9) and tokens(embedded) <= 1.05 * BUDGET
    assert all(any(text in whole for whole in table["text"]) for _, text in embedded)


def test_a_passages_vector_meets_that_passages_features(embedded):
    table, settings = voices.library(("Ann", "Bo"), 25, 400), {"reference": "Ann", "chunk_words": None}
    found = study(table, ["sensitivity"], **settings, token_budget=6000).tables["sensitivity"]
    read = table.assign(text=[next(text for _, text in embedded if text in whole) for whole in table["text"]])
    alone = study(read, ["sensitivity"], **settings, token_budget=None).tables["sensitivity"]
    assert found["r"].notna().all() and found["r"].to_numpy() == pytest.approx(alone["r"].to_numpy())


def test_long_texts_that_supplied_features_describe_are_all_read_by_the_input_embeddings(embedded):
    table = passages(texts=3, words=2000)
    results = study(table, ["purity"], chunk_words=None, features=pd.DataFrame({"x": range(9)}, table["id"]))
    assert {text for _, text in embedded} == set(table["text"]) and not results.run["sampling"]
    assert list(results.run["models"]) == ["all-MiniLM-L6-v2-input"]


def test_the_seed_and_not_the_alphabet_decides_among_groups_of_one_size(embedded):
    table = passages(texts=50).assign(author=lambda table: "A" + (table.index // 6).astype(str))
    kept = []
    for seed in (0, 1):
        results = study(table, ["purity"], corpus={"seed": seed})
        counts = results.tables["groups"].set_index("group")["embedded"]
        assert (
            f"leave out '{min(counts.index[counts == 0])}'" in results.run["sampling"]["embedding"]["method"]
        )
        kept.append(set(counts.index[counts > 0]))
    assert kept[0] != kept[1]


def test_of_very_many_groups_some_keep_enough_texts_and_the_reference_is_one(embedded, tmp_path):
    table = passages(texts=50).assign(author=lambda table: "A" + (table.index // 6).astype(str))
    results = study(table, ["purity"], reference="A9")
    counts = results.tables["groups"].set_index("group")["embedded"]
    assert counts["A9"] and set(counts) == {0, 4} and tokens(embedded) <= BUDGET
    told = text_of(page(results, tmp_path), "//*[@id='models']")
    assert f"{(counts > 0).sum()} of the 25 groups" in told and "token_budget=null" in told
