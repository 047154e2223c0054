"""Verdicts on invented writers, whose truth is known."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from stylescope import InputError, detect_imitations
from stylescope.analyses.detection.llm import measures
from stylescope.analyses.detection.llm.language_model import TOKEN, LanguageModel
from stylescope.embedding import Embedding
from support.typography import STYLES, TEXT
from support.voices import GRAND, QUICK, asked, library, write

CORPUS = library()
FRENCH = "Le petit chat de la voisine dormait toujours sous la table pendant que nous mangions. " * 8


def judge(texts, corpus=CORPUS, **settings):
    results = detect_imitations(corpus, texts, **QUICK | settings)
    return results.tables["detection"].set_index("id"), results


@pytest.fixture(scope="module")
def judged():
    mixed = " ".join([write("Ann", 1500, 2), write("llm", 600, 2), write("Ann", 1500, 3)])
    texts = asked(
        genuine=write("Ann", 400),
        imitation=write("llm", 120),
        brief=write("llm", 60, 1),
        rival=write("Bo", 300),
        stranger=write("Cy", 1000),
        short=write("Ann", 49),
        empty="",
        figures="12 " * 200,
        french=FRENCH,
        mixed=mixed,
    )
    return judge(
        pd.concat([texts, asked("", unclaimed=write("Bo", 200, 5)), asked("bo", lower=write("Bo", 200, 6))])
    )


def test_each_verdict(judged):
    table, _ = judged
    assert table["verdict"].drop("mixed").to_dict() == {
        # Two authors cannot show what a stranger would score.
        **dict.fromkeys(["genuine", "unclaimed", "lower", "stranger"], "undecided"),
        **dict.fromkeys(["imitation", "brief"], "imitation"),
        "rival": "other",
        **dict.fromkeys(["short", "empty", "figures", "french"], "undecided"),
    }
    assert table.at["rival", "reason"].endswith("evidence against Ann, and Bo is nearer")
    assert "another language (fr)" in table.at["french", "reason"]
    assert table.loc[["unclaimed", "lower"], ["author", "claim"]].to_numpy().tolist() == [
        ["Bo", "nearest"],
        ["Bo", "given"],
    ]
    assert table.loc[["imitation", "brief"], "passage_words"].tolist() == [100, 50]


def test_the_rolling_view_finds_an_inserted_stretch(judged):
    table, results = judged
    passages = results.tables["detection_passages"].query("id == 'mixed'")
    over = passages["rolling"] > table.at["mixed", "threshold"]
    assert over[passages["first_word"].between(1500, 2000)].all()
    assert not over[~passages["first_word"].between(1200, 2300)].any()
    assert table.at["mixed", "words"] == 3600 and passages["last_word"].max() > 3590


def test_the_features_say_why(judged):
    features = judged[1].tables["detection_features"].set_index(["id", "feature"])
    assert (
        features.at[("imitation", "word_length"), "z"] > 3 > abs(features.at[("genuine", "word_length"), "z"])
    )
    unused = judged[0].at["mixed", "unused_words"].split()
    assert len(unused) == 8 and set(unused) < set(GRAND)


def test_unused_words_come_by_frequency_and_then_by_length():
    table, _ = judge(asked(text=write("Ann", 94) + " Odd words, unheard of, so odd."))
    assert table.at["text", "unused_words"] == "odd unheard words so"


def test_a_score_does_not_depend_on_the_other_questioned_texts(judged):
    alone, _ = judge(asked(genuine=write("Ann", 400)))
    assert alone.at["genuine", "score"] == pytest.approx(judged[0].at["genuine", "score"])


def test_the_rate_that_the_user_chooses_holds_on_new_texts():
    texts = asked(**{f"t{seed}": write("Ann", 100, seed) for seed in range(200)})
    table, _ = judge(texts, library(["Ann"], works=4, words=5000), false_accusations=0.2)
    assert 0.12 < (table["score"] > table["threshold"]).mean() < 0.28
    assert ((table["p"] <= 0.2) == (table["score"] > table["threshold"])).all()
    assert (table["verdict"] == "imitation").mean() <= 0.2


def test_known_imitations_are_learnt_and_a_new_llm_is_still_caught():
    # Cy has none of an LLM's signs, so only the label can make an imitation of such a text.
    known = pd.DataFrame(
        {"id": ["x", "y"], "text": [write("Cy", 800, 7), write("Cy", 800, 8)], "author": "Ann"}
    )
    corpus = pd.concat([CORPUS, known.assign(generator="x", work=known["id"])])
    texts = asked(like=write("Cy", 300), new=write("new llm", 100), genuine=write("Ann", 300))
    assert judge(texts, corpus)[0]["llm"].tolist() == ["yes", "yes", "no"]
    assert judge(texts, corpus, learn=False)[0]["llm"].eq("yes").tolist() == [False, True, False]


def test_a_text_that_stands_in_the_corpus_cannot_vouch_for_itself():
    planted = write("Cy", 1000)
    corpus = pd.concat([CORPUS, asked(planted=planted).assign(work="planted")])
    inside, results = judge(asked(text=planted.split(". ", 3)[3]), corpus)
    assert inside.at["text", "in_corpus"] == 1
    assert any("also stands in the corpus" in warning for warning in results.run["warnings"])
    outside, clean = judge(asked(text=planted.split(". ", 3)[3]))
    phrasing = [
        run.tables["detection_features"].set_index("feature").at["phrasing", "value"]
        for run in (results, clean)
    ]
    assert phrasing[0] == pytest.approx(phrasing[1], rel=0.05) and outside.at["text", "in_corpus"] == 0


def test_one_work_is_held_out_in_parts_and_too_little_text_decides_nothing():
    corpus = pd.concat([library(["Ann"], 1, 11_000), library(["Bo"], 2, 1500), library(["Cy"], 1, 300)])
    texts = pd.concat(asked(name, **{name: write("llm", 100)}) for name in ("Ann", "Bo", "Cy"))
    table, results = judge(texts, corpus)
    assert table["verdict"].eq("imitation").tolist() == [True, False, False]
    assert table["score"].notna().tolist() == [True, True, False]
    assert results.tables["detection_ranges"]["held_out"].tolist() == ["parts", "works"]
    said = " ".join(results.run["warnings"])
    assert "one work by 'Ann'" in said
    rate = float(said.rpartition("false_accusations=")[2].rstrip("."))
    assert judge(texts, corpus, false_accusations=rate)[0].at["Bo", "verdict"] == "imitation"


def test_a_text_far_below_the_range_is_not_the_authors():
    words = " ".join(CORPUS.loc[CORPUS["author"] == "Ann", "text"]).split()
    pair = pd.Series([f"{one} {two}" for one, two in pairwise(words)]).mode()[0]
    table, _ = judge(asked(stutter=f"{pair} " * 300), weights={"style": 0, "predictability": 0})
    assert table.at["stutter", "verdict"] == "undecided" and "repeated" in table.at["stutter", "reason"]


def test_the_embedding_is_compared_with_other_works_only(monkeypatch):
    def embed(texts, models, resources, **_):
        return {
            "counts": Embedding(np.array([[text.count(c) for c in "aeiostnr"] for text in texts], float), {})
        }

    monkeypatch.setattr(measures, "embed_texts", embed)
    texts = asked(**{f"t{seed}": write("Ann", 100, seed) for seed in range(40)}, far=write("llm", 100))
    table, _ = judge(texts, weights={"predictability": 0, "embedding": 1})
    # A held-out passage that found itself would make every new text seem far.
    assert abs(table["embedding"].drop("far").mean()) < 0.6 and table.at["far", "embedding"] > 3


def test_a_text_that_no_human_would_make_so_predictable_is_not_another_authors(monkeypatch, tiny_lm):
    easy, random = write("Bo", 100, 1), np.random.default_rng(0)

    def read(model, texts, resources):
        tokens = [[(1, random.normal(1.5 if text == easy else 3, 0.2), 3, 1)] for text in texts]
        return [np.array(rows, TOKEN) for rows in tokens]

    monkeypatch.setattr(LanguageModel, "read", read)
    table, _ = judge(asked(easy=easy, usual=write("Bo", 100, 2)), weights={}, language_model=tiny_lm)
    assert table["verdict"].tolist() == ["imitation", "other"]


def test_restyling_the_texts_or_the_corpus_changes_no_score(tiny_lm):
    corpus = library(works=2, words=600).assign(text=lambda table: TEXT + table["text"])
    text = (
        write("Ann", 60) + " " + TEXT.replace("meant", "knew").replace("last", "night") + write("Ann", 90, 1)
    )
    texts = asked(
        plain=text, **{name: style(text) for name, style in STYLES.items()}, reworded=text.replace("the", "a")
    )
    settings = {"language_model": tiny_lm, "weights": {"embedding": 0}, "language": "la", "cache": None}
    table = detect_imitations(corpus, texts, **settings).tables["detection"].set_index("id")
    assert {"phrasing", "style", "predictability", "impostors", "delta"} <= set(table)
    assert len(table.drop("reworded").round(4).drop_duplicates()) == 1
    assert table.at["reworded", "score"] != table.at["plain", "score"]

    corpus["text"] = (
        corpus["text"].map(STYLES["italics"]).map(STYLES["guillemets"]).map(STYLES["wrapped lines"])
    )
    again = detect_imitations(corpus, texts, **settings).tables["detection"].set_index("id")
    pd.testing.assert_frame_equal(again, table)


def test_extra_columns_come_last_and_are_never_taken_for_ours():
    texts = asked(short="Too short.", long=write("Ann", 700), llm=write("llm", 100)).set_axis([7, 5, 3])
    extras = {"year": [1, 2, 3], "score": "high", "score_original": "mine", "learnt": "no", "order": "first"}
    (plain, before), (table, results) = judge(texts), judge(texts.assign(**extras))
    names = ["year", "score_original_original", "score_original", "learnt_original", "order"]
    assert list(table) == [*plain, *names]
    assert table.loc["long", names].tolist() == [2, "high", "mine", "no", "first"]
    pd.testing.assert_frame_equal(table[list(plain)], plain)
    assert results.findings == before.findings and results.figures["detection_features"].axes


@pytest.mark.parametrize(
    ("corpus", "settings", "message"),
    [
        (CORPUS, {"author": "Anne"}, "Did you mean 'Ann'"),
        (CORPUS, {"false_accusations": 5}, "1% is 0.01"),
        (CORPUS, {"calibration_passages": 50}, "from 99"),
        (CORPUS, {"weights": {"style": -1}}, "weights.style"),
        (
            library(["Ann"]),
            {"weights": {"phrasing": 0, "style": 0, "predictability": 0, "impostors": 1}},
            "second author",
        ),
        (CORPUS.assign(generator="x"), {}, "no genuine text"),
        (library(works=1, words=300), {}, "too little to show a range"),
        (library(works=1, words=30), {}, "has 50 words"),
    ],
)
def test_bad_input_is_explained(corpus, settings, message):
    with pytest.raises(InputError, match=message):
        judge(asked(text=write("Ann", 100)), corpus, **settings)
