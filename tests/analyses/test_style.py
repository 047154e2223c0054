import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from stylescope import Corpus, load_corpus, load_results, run_study
from support.corpora import planted_corpus, rewriting_table
from support.studies import QUICK, page, section_findings, study_texts, text_of
from support.writers import with_imitations

COLUMNS = "model,auc,ci_low,ci_high,style_over_content,style_share,content_share,control,rank"
SHARES = ["style_share", "content_share", "generator_share"]


def code(labels, seed=0, dims=48):
    """A random vector for each label."""
    numbers = pd.factorize(labels)[0]
    return np.random.default_rng(seed).normal(size=(numbers.max() + 1, dims))[numbers]


def study(table, vectors, features=None, **settings):
    corpus = Corpus(table.reset_index(drop=True), "Planted", "", "en", vectors, features)
    return run_study(corpus, analyses=["style"], **QUICK | settings)


def scores(table, vectors, **settings):
    return study(table, vectors, **settings).tables["style"].set_index("model")


def books(sizes, generator=""):
    """Take each author's numbers of texts, work by work."""
    rows = [
        (f"{generator}/{author}/{work}/{text}", author, f"{generator}{author}{work}")
        for author, own in sizes.items()
        for work, size in enumerate(own)
        for text in range(size)
    ]
    table = pd.DataFrame(rows, columns=["id", "author", "work"])
    return table.assign(
        text="", generator=generator, strategy="", source="", group=table["author"] + generator
    )


def controls(table, content):
    noise = code(table["id"], 1)
    author, topic = code(table["author"], 2), code(table[content], 3)
    return {"noise": noise, "topic": topic + 0.1 * noise, "author": author + 0.5 * noise}


def test_stylogen_gives_the_expected_table(data, tmp_path):
    results = run_study(load_corpus(data / "stylogen"), analyses=["style"], backend="cpu", cache=None)
    expected = pd.read_csv(data / "stylogen-expected/style.csv", index_col="model")
    found = results.tables["style"].set_index("model")
    assert_allclose(found.loc[expected.index, expected.columns], expected, atol=0.001)
    assert list(found["rank"][:13]) == list(range(1, 14)) and set(found["control"]) == {"rewrites"}
    assert list(found.index[found["kind"] == "baseline"]) == [
        "character trigrams",
        "function words",
        "length",
    ]
    assert not results.run.get("fits") and not results.run["sampling"]
    for words in (
        "xlm-roberta-large tells styles apart best",
        "It beats plain",
        "Subject beats style in every",
    ):
        assert words in results.findings[0]
    assert results.findings[1].startswith("With length controlled")


@pytest.mark.parametrize("content", ["source", "work"])
def test_an_author_code_ranks_first_and_a_topic_code_and_noise_score_a_half(content, tmp_path):
    table = rewriting_table(40, "ABC") if content == "source" else books(dict.fromkeys("ABCDEFGH", (6,) * 5))
    results = study(table, controls(table, content), equal_lengths=False)
    found = results.tables["style"].set_index("model")
    assert ",".join(results.tables["style"]).startswith(COLUMNS)
    assert (found.index[0], found["rank"].iloc[0]) == ("author", 1) and found["ci_low"].iloc[0] > 0.95
    others = found.loc[["topic", "noise"]]
    assert_allclose(others["auc"], 0.5, atol=0.01 if content == "source" else 0.05)
    assert (others["ci_low"] < 0.5).all() and (others["ci_high"] > 0.5).all()
    assert "author tells styles apart best of 3 models" in results.findings[0]
    if content == "source":
        assert_allclose(found.loc[["author", "topic", "noise"], "style_over_content"], [1, 0, 0.5], atol=0.03)
        assert "Style beats subject in author" in results.findings[0]
    else:
        assert found[["style_over_content", *SHARES]].isna().all(axis=None)
        assert set(found["control"]) == {"works"} and "subjects are not controlled" in results.findings[0]
    assert "since texts are withheld" in text_of(page(results, tmp_path), "//main")
    assert_frame_equal(load_results(tmp_path).tables["style"], results.tables["style"])


def test_shares_are_those_of_the_planted_parts():
    table = rewriting_table(20).query("source != ''")
    parts = [code(table[name], seed) for seed, name in enumerate(["author", "source", "generator"])]
    sums = np.array([part.var(axis=0).sum() for part in parts])
    assert_allclose(
        scores(table, {"m": sum(parts)}).loc["m", SHARES].astype(float), sums / sums.sum(), atol=1e-5
    )


def test_absent_sources_and_themes_are_controlled_too():
    table = rewriting_table(10).query("source != ''")
    vectors = controls(table, "source")
    rewrites = scores(table, vectors)
    themes = scores(table.assign(work=table["source"], source=""), vectors)
    assert (set(rewrites["control"]), set(themes["control"])) == ({"rewrites"}, {"themes"})
    assert_allclose(themes["auc"], rewrites["auc"])


def test_styles_that_rewrite_different_sources_are_not_compared_as_rewrites():
    table = rewriting_table(20, "ABCD").query("source != ''")
    early = table["source"].str.removeprefix("Ref/").astype(int) < 10
    # A and B rewrite sources on one subject, and C and D sources on another.
    table = table[early == table["author"].isin(["A", "B"])]
    subject = code(table["author"].isin(["A", "B"])) + code(table["source"], 1)
    found = scores(table, {"subject": subject})
    assert found["auc"].item() == 0.5 and found[SHARES].isna().all(axis=None)
    apart = table.query("author in ['A', 'C']")
    assert scores(apart, {"m": code(apart["id"])})["control"].item() == "works"


def test_neither_the_llm_nor_the_prompt_passes_for_style():
    prompted = books({"A": (1,) * 8, "B": (1,) * 30}, "x")
    prompted = prompted.assign(id=prompted["id"] + "p", work=prompted["work"] + "p", strategy="p")
    table = pd.concat(
        [books({"A": (5,) * 6, "B": (1,) * 8}), books({"A": (1,) * 30, "C": (1,) * 8}, "x"), prompted]
    )
    assert scores(table, {"writer": code(table["generator"] + table["strategy"])})["auc"].item() == 0.5


def test_works_of_unequal_length_leave_a_topic_code_at_chance_and_the_intervals_honest():
    table = books({"A": (40, 10, 5, 2), "B": (30, 20, 3, 3)})
    found = scores(table, {f"m{seed}": code(table["work"], seed, 16) for seed in range(300)})
    assert found["auc"].mean() == pytest.approx(0.5, abs=0.025)
    assert ((found["ci_low"] <= 0.5) & (found["ci_high"] >= 0.5)).mean() >= 0.93


def test_intervals_over_few_sources_hold_the_truth_and_equal_models_share_the_lead():
    table = rewriting_table(9, "ABC", "x").query("source != ''")
    style = 2 * np.eye(16)[pd.factorize(table["author"])[0]]
    vectors = {
        f"m{n}": style + code(table["source"], n, 16) + code(table["id"], 999 - n, 16) for n in range(300)
    }
    results = study(table, vectors)
    found = results.tables["style"]
    truth = found["auc"].mean()
    assert truth > 0.55 and 0.93 <= ((found["ci_low"] <= truth) & (truth <= found["ci_high"])).mean() < 1
    assert "but not reliably better than" in results.findings[0]


def test_one_work_an_author_gives_no_score_and_two_no_interval(tmp_path):
    table = books({"A": (20,), "B": (20,)})
    results = study(table, controls(table, "work"))
    assert "style" not in results.tables and "cannot be told from subject" in results.run["warnings"][-1]
    table = books({"A": (10, 10), "B": (10, 10)})
    results = study(table, controls(table, "work"))
    assert results.tables["style"][["ci_low", "ci_high", "behind_low"]].isna().all(axis=None)
    assert "too few works" in results.findings[0]
    assert "too few works for intervals" in text_of(page(results, tmp_path), "//main")


@pytest.mark.parametrize("content", ["source", "work"])
def test_a_large_corpus_is_sampled_whatever_the_order_of_its_rows(content):
    authors = [f"a{number}" for number in range(300)]
    table = (
        rewriting_table(40, authors[:30]) if content == "source" else books(dict.fromkeys(authors, (4,) * 3))
    )
    vectors, order = controls(table, content), np.random.default_rng(0).permutation(len(table))
    results = study(table, vectors, style={"max_texts": 400})
    assert 300 < results.run["sampling"]["style"]["texts"] <= 400
    found = results.tables["style"].set_index("model")
    assert_allclose(found.loc[["author", "topic", "noise"], "auc"], [1, 0.5, 0.5], atol=0.08)
    shuffled = {name: own[order] for name, own in vectors.items()}
    assert_frame_equal(scores(table.iloc[order], shuffled, style={"max_texts": 400}), found)


def test_counts_and_length_stand_beside_the_models():
    table, rng = books({"A": (4,) * 5, "B": (4,) * 5}), np.random.default_rng(0)
    habits = {"A": (["the", "of", "and", "cat"], 200), "B": (["a", "but", "and", "cat"], 40)}
    table["text"] = [" ".join(rng.choice(*habits[author])) for author in table["author"]]
    features = pd.DataFrame({"noise": rng.normal(size=len(table))})
    results = study(table, {"length": code(table["id"])}, features, equal_lengths=False)
    found = results.tables["style"]
    assert list(found["kind"]) == ["model", *["baseline"] * 3] and list(found["rank"].isna()) == [0, 1, 1, 1]
    assert_allclose(found["auc"], [0.5, 1, 1, 1], atol=0.05)
    for words in ("is not shown to tell styles apart", "do better than it"):
        assert words in results.findings[0]


def by_length_and_author(medians, spread, style):
    """Return withheld texts, vectors that hold their length and so much `style`, and the lengths."""
    table = books(dict.fromkeys(medians, (1,) * 100))
    words = np.random.default_rng(0).lognormal(np.log(table["author"].map(medians)), spread).round()
    vectors = np.log(words)[:, None] + 0.05 * code(table["id"], 1) + style * code(table["author"], 2)
    return table, {"m": vectors}, pd.DataFrame({"words": words})


@pytest.mark.parametrize("style", [0, 0.2])
def test_a_small_gap_in_length_is_controlled_by_the_supplied_lengths(style):
    results = study(*by_length_and_author({"A": 130, "B": 100}, 0.15, style))
    found = results.tables["style"].set_index("model")["auc"]
    assert results.run["style"]["lengths"] == "matched" and found["length"] < 0.52
    assert found["m"] > 0.8 if style else found["m"] < 0.53
    assert ("m tells styles apart" in results.findings[0]) == bool(style)


def test_no_claim_is_made_that_length_would_explain():
    table, vectors, words = by_length_and_author({"A": 130, "B": 100}, 0.15, 0)
    unknown, uncontrolled = study(table, vectors), study(table, vectors, words, equal_lengths=False)
    for results, reason in ((unknown, "200 texts is not known"), (uncontrolled, "length alone scores")):
        assert results.tables["style"]["ci_low"].iloc[0] > 0.6
        assert reason in results.findings[0] and "tells styles apart" not in results.findings[0]


def test_texts_of_unknown_length_are_left_out_if_enough_are_known():
    table, vectors, words = by_length_and_author({"A": 100, "B": 100, "C": 300}, 0.15, 0)
    results = study(table, vectors, words.mask(table["author"] == "C"))
    assert results.run["style"]["texts"] == 200 and results.tables["style"]["auc"].max() < 0.53
    assert any("unknown length: 100, in 'C'" in warning for warning in results.run["warnings"])


def test_the_finding_leads_those_on_models_and_is_among_the_terminals_three():
    results = run_study(planted_corpus(), seeds=1, **QUICK)
    assert results.findings[0] == section_findings(results, "style")[0]
    corpus = load_corpus(with_imitations())
    features = pd.DataFrame({"noise": code(corpus.table["id"])[:, 0]})
    corpus = Corpus(corpus.table, "Both", "", "en", {"m": code(corpus.table["group"])}, features)
    results = study_texts(corpus, ["transfer", "delta", "attribution", "style"])
    assert results.findings[2] == section_findings(results, "style")[0]


@pytest.fixture(scope="module")
def probed():
    """`planted` and `entropy` both rise with length. `book` is one value a work, which no model foretells."""
    table, rng = books({"A": (8,) * 20, "B": (8,) * 20}), np.random.default_rng(0)
    words, own = rng.integers(20, 2000, len(table)).astype(float), rng.normal(size=len(table))
    features = pd.DataFrame(
        {
            "words": words,
            "planted": own + np.log(words),
            "entropy": np.sqrt(np.log(words)) + 0.1 * rng.normal(size=len(table)),
            "book": code(table["work"], 5)[:, 0],
            "constant": 1.0,
        }
    )
    vectors = {
        "noise": code(table["id"], 1, 400),
        "planted": np.column_stack([code(table["id"], 2, 20), features["planted"]]),
        "length": np.column_stack([words, np.log(words), np.sqrt(words)]),
        "topic": code(table["work"], 3),
    }
    return table, vectors, features


def test_probes_find_a_planted_feature_and_not_noise_length_or_the_work(probed, tmp_path):
    results = study(*probed)
    found = results.tables["style_probes"].set_index(["model", "feature"])
    assert found["length_controlled"].all() and found.loc[("planted", "planted"), "r2"] > 0.99
    assert found["r2"].drop(("planted", "planted")).dropna().between(-0.15, 0.05).all()
    assert list(found.loc["noise"].query("r2.isna()")["note"]) == [
        "length alone explains the feature",
        "the feature does not vary",
    ]
    assert "the vectors of planted predict planted (R² = 1.00)" in results.findings[1]
    assert "constant has no probe" in text_of(page(results, tmp_path), "//section[@id='style_probes']")
    assert_frame_equal(load_results(tmp_path).tables["style_probes"], results.tables["style_probes"])


def test_unknown_length_is_owned_up_to(probed):
    table, vectors, features = probed
    results = study(table, vectors, features.drop(columns="words"))
    found = results.tables["style_probes"].set_index(["model", "feature"])
    assert not found["length_controlled"].any() and found.loc[("length", "entropy"), "r2"] > 0.5
    assert results.findings[1].startswith("With length unknown")
