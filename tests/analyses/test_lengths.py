"""Length must not pass for style in any analysis."""

import sys

import numpy as np
import pandas as pd
import pytest

from stylescope import Corpus, load_corpus, load_results
from support import standin
from support.studies import page, section_findings, study_texts, text_of
from support.writers import table, taste, write

FEW_TREES = {"trees": 10, "folds": 3}


def ann_at(own_words, imitated_words, imitated_taste=1):
    """Ann, and imitations that have her very taste unless another is named."""
    own = write([taste(1)], 60, 1, own_words, author="Ann")
    return table([own, write([taste(imitated_taste)], 60, 2, imitated_words, author="Ann", generator="llm")])


def scores(results):
    return results.tables["attribution_summary"].set_index("feature_set")["balanced_accuracy"]


def test_one_taste_at_two_lengths_gives_chance_and_the_report_says_what_was_read(tmp_path):
    corpus = ann_at(700, 100)
    results = study_texts(corpus, ["attribution"], FEW_TREES)
    assert scores(results).item() == pytest.approx(0.5, abs=0.13)
    assert results.tables["habits"].empty
    assert list(results.tables["attribution_texts"]["id"]) == list(corpus["id"])
    assert "read one passage of each text" in text_of(page(results, tmp_path), "//blockquote")
    read = load_results(tmp_path).run["lengths"]["texts"]
    assert (read["treatment"], read["words"], read["of"]) == ("cut", 120 * 88, 60 * 800)


def test_whole_texts_are_compared_only_on_request_and_the_finding_says_so():
    results = study_texts(ann_at(700, 100), ["attribution"], FEW_TREES, equal_lengths=False)
    assert scores(results).item() > 0.9
    assert "left at unequal lengths" in " ".join(results.findings)


def test_another_taste_is_still_found():
    assert scores(study_texts(ann_at(700, 100, 2), ["attribution"], FEW_TREES)).item() > 0.9


@pytest.mark.parametrize(("words", "read"), [(120, 120), (400, 105)])
def test_a_table_of_measures_says_which_words_it_describes(words, read):
    corpus = ann_at(words, 120)[50:70].reset_index(drop=True)
    lexicon = {"the": ["the"], "of": ["of"]}
    found = study_texts(corpus, ["attribution"], FEW_TREES | {"sets": ["lexicon"]}, lexicon=lexicon)
    measures = found.tables["lexicon"]
    assert set(measures["words_read"]) == {read}
    assert (measures["first_word"].nunique() > 5) == (read < 120)
    for text, row in zip(corpus["text"], measures.itertuples(), strict=True):
        passage = text.lower().replace(".", "").split()[row.first_word - 1 :][:read]
        assert row.the == pytest.approx(100 * passage.count("the") / read)


def test_a_model_embeds_the_passages_and_not_the_whole_texts(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "stylescope.embedding.local", standin.as_module())
    models = [standin.make_model(tmp_path / "letters")]  # Its vectors grow with a text's length.
    settings = {"models": models, "cache": str(tmp_path / "cache")}
    forests = FEW_TREES | {"sets": ["embeddings"]}
    cut = study_texts(ann_at(300, 100), ["attribution"], forests, **settings)
    whole = study_texts(ann_at(300, 100), ["attribution"], forests, equal_lengths=False, **settings)
    assert scores(cut).item() < 0.65 < 0.95 < scores(whole).item()
    assert [account["cached"] for account in whole.run["models"].values()] == [0]


def test_a_few_short_notes_are_left_out_and_do_not_cut_the_rest():
    notes = write([taste(3)], 2, 3, 30, author="Notes")
    results = study_texts(table([ann_at(200, 200), notes]), ["attribution"], FEW_TREES)
    assert results.run["lengths"]["texts"] == {"treatment": "alike", "left_out": ["Notes"]}


def with_vectors(lengths, withheld=0):
    """Two groups whose supplied vectors hold nothing but length. The first texts may be withheld."""
    texts = [write([taste(1)], 1, seed, int(words))["text"][0] for seed, words in enumerate(lengths)]
    labels = pd.DataFrame(
        {"text": texts, "author": "Ann", "generator": np.repeat(["", "llm"], len(texts) // 2)}
    )
    rows = load_corpus(table([labels])).table
    rows.loc[rows.index < withheld, "text"] = ""
    vectors = np.log(lengths)[:, None] + np.random.default_rng(0).normal(0, 0.05, (len(rows), 4))
    features = pd.DataFrame({"words": lengths, "size": vectors[:, 0]}) if withheld else None
    return Corpus(rows, "Invented", "", "en", {"given": vectors.astype("f4")}, features)


@pytest.mark.parametrize("withheld", [0, 100])
def test_supplied_sets_are_judged_on_texts_of_like_lengths(withheld):
    lengths = np.random.default_rng(0).lognormal(np.log([120] * 100 + [80] * 100), 0.25).round(-1)
    sets = ["embeddings", "features" if withheld else "amnp"]
    results = study_texts(with_vectors(lengths, withheld), ["attribution"], FEW_TREES | {"sets": sets})
    tested = results.tables["attribution_summary"].set_index("feature_set")["n"]
    assert scores(results).max() < 0.63
    assert 40 < tested["embedding:given"] == results.run["lengths"]["supplied"]["texts"] < 140
    assert withheld or tested["AMNP"] == 200
    assert set(results.tables["scorecard"].query("kind == 'distance'")["method"]) == set(tested.index)


def test_supplied_vectors_get_no_score_where_lengths_do_not_overlap():
    results = study_texts(
        with_vectors([300] * 20 + [50] * 20), ["attribution"], FEW_TREES | {"sets": ["amnp", "embeddings"]}
    )
    assert list(scores(results).index) == ["AMNP"]
    assert set(results.tables["scorecard"]["method"]) == {"AMNP"}
    assert any("no score for 'embedding:given'" in warning for warning in results.run["warnings"])


def test_one_novelist_at_1400_and_150_words_is_not_told_apart(data):
    words = (data / "british-fiction" / "Trollope_Phineas.txt").read_text(errors="replace").split()
    lengths = np.random.default_rng(0).permutation([1400, 150] * 80)
    texts = [" ".join(words[1500 * place :][:length]) for place, length in enumerate(lengths)]
    corpus = table([pd.DataFrame({"text": texts, "author": np.where(lengths > 150, "Long", "Short")})])
    results = study_texts(corpus, ["attribution"], FEW_TREES | {"sets": ["amnp", "lexicon"]})
    assert list(scores(results)) == pytest.approx([0.5, 0.5], abs=0.11)


def two_authors(long, short, texts=40):
    """One taste under two names, each text a work of its own."""
    sizes = {"Long": long, "Short": short}
    parts = [write([taste(1)], texts, seed, sizes[name], author=name) for seed, name in enumerate(sizes)]
    rows = table(parts)
    return rows.assign(work=rows["id"])


def study_style(corpus, lengths=None, **settings):
    """Any `lengths` are supplied as a model's vectors."""
    if lengths is not None:
        noise = np.random.default_rng(0).normal(0, 0.05, (len(lengths), 4))
        settings["vectors"] = {"given": np.log(lengths)[:, None] + noise}
    features = pd.DataFrame({"id": corpus["id"], "noise": np.random.default_rng(1).normal(size=len(corpus))})
    return study_texts(corpus, settings.pop("analyses", ["style"]), features=features, **settings)


def test_style_embeds_passages_and_scores_supplied_vectors_only_where_lengths_match(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "stylescope.embedding.local", standin.as_module())
    models, corpus = [standin.make_model(tmp_path / "letters")], two_authors(400, 100)
    lengths = [400] * 40 + [100] * 40
    whole = study_style(corpus, lengths, models=models, equal_lengths=False)
    assert whole.tables["style"].query("kind == 'model'")["auc"].min() > 0.95

    cut = study_style(corpus, lengths, models=models)
    assert "given" not in set(cut.tables["style"]["model"])
    assert list(cut.tables["style"]["auc"]) == pytest.approx([0.5] * 4, abs=0.03)
    assert "cut to passages of like lengths" in cut.findings[0]

    unmatched = study_style(corpus, lengths)
    assert "style" not in unmatched.tables and "style_probes" in unmatched.tables
    assert "no style score for 'given'" in text_of(page(unmatched, tmp_path / "out"), "//body")


@pytest.mark.parametrize("voice", [1, 2])
def test_style_cuts_texts_that_differ_a_little_in_length(voice, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "stylescope.embedding.local", standin.as_module())
    corpus = table([write([taste(1)], 30, 0, 130, author="A"), write([taste(voice)], 30, 1, 100, author="B")])
    results = study_style(corpus, models=[standin.make_model(tmp_path / "letters")])
    assert results.run["style"]["lengths"] == "cut"
    assert ("letters tells styles apart" in results.findings[0]) == (voice == 2)


def test_style_matches_the_lengths_of_supplied_vectors():
    lengths = np.random.default_rng(0).lognormal(np.log([160] * 100 + [90] * 100), 0.4).round(-1)
    corpus = two_authors(800, 800, 100)
    corpus["text"] = [
        " ".join(text.split()[: int(n)]) for text, n in zip(corpus["text"], lengths, strict=True)
    ]
    results = study_style(corpus, lengths)
    assert results.run["style"]["lengths"] == "matched" and 40 < results.run["style"]["texts"] < 160
    assert results.tables["style"]["auc"].max() < 0.55


@pytest.mark.parametrize(("long", "wider", "tested"), [(400, 2, False), (140, 1.15, False), (140, 2, True)])
def test_a_difference_in_spread_that_length_can_give_is_left_empty(long, wider, tested):
    vectors = np.random.default_rng(0).normal(size=(80, 50)) * np.repeat([1, wider], 40)[:, None]
    for equal in (True, False):
        results = study_style(
            two_authors(long, 100), vectors={"given": vectors}, analyses=["purity"], equal_lengths=equal
        )
        (finding,) = section_findings(results, "dispersion")
        assert ("which is significant" in finding) == (tested or not equal) != ("differ in length" in finding)


def test_delta_by_work_compares_like_lengths(data):
    words = (data / "british-fiction" / "Trollope_Phineas.txt").read_text(errors="replace").split()
    lengths = np.random.default_rng(0).permutation([1400, 150] * 80)
    texts = [" ".join(words[1500 * place :][:length]) for place, length in enumerate(lengths)]
    corpus = pd.DataFrame({"text": texts, "author": lengths.astype(str)})
    corpus["work"] = (corpus.groupby("author").cumcount() % 40).astype(str)
    whole, equal = (
        study_texts(corpus, ["delta"], delta={"sweep": []}, equal_lengths=flag) for flag in (False, True)
    )
    assert whole.tables["delta_sweep"].query("level == 'work'")["own_group"].item() > 0.75
    assert equal.tables["delta_sweep"].query("level == 'work'")["own_group"].item() < 0.62
    assert "Works were sampled down" in equal.findings[0]


def test_a_group_of_phrases_does_not_cut_deltas_other_texts():
    phrases = pd.DataFrame({"author": "Titles", "text": [f"the {'o' * n} of" for n in range(1, 13)]})
    corpus = pd.concat([two_authors(200, 200, 12)[["author", "text"]], phrases], ignore_index=True)
    assert "delta_passage_words" not in study_texts(corpus, ["delta"], delta={"sweep": []}).run
