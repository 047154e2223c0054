"""Verdicts on invented writers, whose truth is known."""

from itertools import pairwise

import pandas as pd
import pytest

from stylescope import InputError, detect_imitations
from support.typography import STYLES, TEXT
from support.voices import QUICK, asked, library, write

CORPUS = library()
FRENCH = "Le petit chat de la voisine dormait toujours sous la table pendant que nous mangions. " * 8


def judge(texts, corpus=CORPUS, **settings):
    results = detect_imitations(corpus, texts, **QUICK | {"language": "en"} | settings)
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


def test_unused_words_come_by_frequency_and_then_by_length():
    table, _ = judge(asked(text=write("Ann", 94) + " Odd words, unheard of, so odd."))
    assert table.at["text", "unused_words"] == "odd unheard words so"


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


def test_a_text_far_below_the_range_is_not_the_authors():
    words = " ".join(CORPUS.loc[CORPUS["author"] == "Ann", "text"]).split()
    pair = pd.Series([f"{one} {two}" for one, two in pairwise(words)]).mode()[0]
    table, _ = judge(asked(stutter=f"{pair} " * 300))
    assert table.at["stutter", "verdict"] == "undecided" and "repeated" in table.at["stutter", "reason"]


def test_restyling_the_texts_or_the_corpus_changes_no_score():
    corpus = library(works=2, words=600).assign(text=lambda table: TEXT + table["text"])
    text = (
        write("Ann", 60) + " " + TEXT.replace("meant", "knew").replace("last", "night") + write("Ann", 90, 1)
    )
    texts = asked(
        plain=text, **{name: style(text) for name, style in STYLES.items()}, reworded=text.replace("the", "a")
    )
    settings = {"language": "en", "cache": None}
    table = detect_imitations(corpus, texts, **settings).tables["detection"].set_index("id")
    assert {"phrasing", "style", "impostors", "delta"} <= set(table)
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
        (CORPUS, {"calibration_passages": 5}, "from 10"),
        (CORPUS, {"weights": {"style": -1}}, "weights.style"),
        (
            library(["Ann"]),
            {"weights": {"phrasing": 0, "style": 0, "predictability": 0, "impostors": 1}},
            "second author",
        ),
        (CORPUS.assign(generator="x"), {}, "no genuine text"),
        (library(works=1, words=30), {}, "has 50 words"),
    ],
)
def test_bad_input_is_explained(corpus, settings, message):
    with pytest.raises(InputError, match=message):
        judge(asked(text=write("Ann", 100)), corpus, **settings)


def test_the_findings_stand_when_no_text_can_be_judged():
    _, results = judge(asked("", short="Too short.", french=FRENCH))
    assert results.findings[0] == "Both texts are undecided."


def test_an_llms_part_is_named_whatever_the_verdict_on_the_whole():
    insert = " ".join([write("Ann", 2000, 2), write("llm", 400, 2), write("Ann", 2000, 3)])
    table, _ = judge(asked(insert=insert))
    assert table.loc["insert", ["llm", "llm_reason"]].tolist() == ["maybe", "part of it has signs of an LLM"]
    table, results = judge(asked(half=write("Ann", 600, 2) + " " + write("llm", 1500, 2)))
    assert table.at["half", "verdict"] == "imitation"
    assert any(finding.endswith("or so show signs of an LLM.") for finding in results.findings)


def test_the_answer_is_not_the_nearest_author_where_most_texts_are_an_llms():
    texts = asked("", one=write("llm", 120), two=write("llm", 120, 1), genuine=write("Ann", 120))
    assert judge(texts)[1].findings[0].startswith("Of 3 texts, 2 read as an LLM's")
