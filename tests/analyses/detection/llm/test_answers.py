"""A person, or an LLM? On invented writers, whose truth is known, and on real ones."""

import json

import numpy as np
import pandas as pd
import pytest

from stylescope import detect_imitations
from stylescope.analyses.detection.llm import measures
from stylescope.analyses.detection.llm.language_model import TOKEN, LanguageModel
from stylescope.embedding import Embedding
from support.voices import GRAND, asked, library, write

CORPUS = library(words=2000)
ON_AN_LLM = ["score", "p", "threshold", "flagged", "llm", "style", "phrasing", "impostors", "delta"]
# Model-written, as an LLM writes when it is left to itself.
ORNATE = (
    "The harbor lay beneath a shimmering veil of mist, a quiet testament to the enduring rhythm of the "
    "tides. Weathered boats swayed gently against the pier, their hulls whispering stories of distant, "
    "forgotten shores. It was not merely a place of commerce, but a living tapestry, woven from salt, "
    "memory, and unspoken longing. Each dawn brought a fragile promise, casting a golden glow across the "
    "intricate labyrinth of nets and ropes."
)


def judge(texts, corpus=CORPUS, **settings):
    results = detect_imitations(corpus, texts, **{"language": "en", "cache": None} | settings)
    return results.tables["detection"].set_index("id"), results


def imitations(voice):
    texts = asked(x=write(voice, 1200, 7), y=write(voice, 1200, 8))
    return texts.assign(generator="some", work=texts["id"])


@pytest.fixture(scope="module")
def judged():
    mixed = " ".join([write("Ann", 1500, 2), ORNATE, write("llm", 400, 2), write("Ann", 1500, 3)])
    return judge(
        asked(
            genuine=write("Ann", 400),
            long=write("Ann", 10_000, 4),
            rival=write("Bo", 300),
            stranger=write("Cy", 1000),
            imitation=write("llm", 120),
            brief=ORNATE,
            mixed=mixed,
        )
    )


def test_an_llm_is_accused_and_a_person_is_not_however_unlike_the_author(judged):
    table = judged[0].drop("mixed")
    assert table["llm"].tolist() == ["no", "no", "no", "no", "yes", "yes"]
    assert table.at["stranger", "phrasing"] > 3 > abs(table.at["genuine", "phrasing"])
    assert table.at["rival", "rivalry"] > 3 and table.at["rival", "impostors"] > 3
    assert ((table["p"] <= 0.01) == (table["score"] > table["threshold"])).all()
    assert table.loc[["imitation", "brief"], "passage_words"].tolist() == [100, 50]


def test_an_insert_shows_in_the_rolling_view_and_a_long_genuine_text_has_none(judged):
    table, results = judged
    passages = results.tables["detection_passages"].query("id == 'mixed'")
    over = passages["rolling"] > table.at["mixed", "threshold"]
    assert over[passages["first_word"].between(1600, 1800)].all()
    assert not over[~passages["first_word"].between(1200, 2200)].any()
    assert table.at["long", "flagged"] == 0 < table.at["mixed", "flagged"]


def test_the_features_and_the_words_say_why(judged):
    table, results = judged
    z = results.tables["detection_features"].set_index(["id", "feature"])["z"]
    assert z["imitation", "word_length"] > 3 > abs(z["genuine", "word_length"])
    assert {"enduring", "intricate"} <= set(table.at["brief", "llm_words"].split())
    unused = table.at["imitation", "unused_words"].split()
    assert len(unused) == 8 and set(unused) < set(GRAND)


def test_a_result_does_not_depend_on_the_other_questioned_texts(judged):
    alone, _ = judge(asked(stranger=write("Cy", 1000)))
    pd.testing.assert_frame_equal(alone[ON_AN_LLM], judged[0].loc[["stranger"], ON_AN_LLM])


def test_one_favoured_word_that_is_the_subject_accuses_nobody():
    text = write("Ann", 2000, 9).replace(" boat", " tapestry").replace(" road", " landscape")
    assert judge(asked(text=text))[0].at["text", "llm"] == "no"


def test_an_author_who_writes_like_an_llm_is_not_accused_of_it():
    texts = asked("llm", **{f"t{seed}": write("llm", 100, seed) for seed in range(50)})
    assert (judge(texts, library(["llm", "Bo"], words=2000))[0]["llm"] == "yes").sum() <= 1


@pytest.mark.parametrize("words", [60, 110, 1500])
def test_one_short_text_is_enough_to_know_an_author_by(words):
    corpus = pd.concat([library(["Ann"], 1, words), library(["Bo"], 1, 300)])
    table, _ = judge(asked(own=write("Ann", 200), llm=write("llm", 200)), corpus)
    assert table["llm"].tolist() == ["no", "yes"]


def test_weights_on_the_distance_from_the_author_accuse_no_stranger():
    table, _ = judge(
        asked(stranger=write("Cy", 500), llm=write("llm", 100)), weights={"phrasing": 1, "delta": 1}
    )
    assert (table["score"] > table["threshold"]).all() and table["llm"].tolist() == ["no", "yes"]


def test_a_language_without_a_list_needs_known_imitations_to_accuse():
    texts = asked(llm=write("llm", 200), own=write("Ann", 200))
    table, _ = judge(texts, language="la")
    assert (
        table["llm"].tolist() == ["maybe", "no"]
        and "imitations in the corpus" in table.at["llm", "llm_reason"]
    )
    assert "the few signs of an LLM that are known in this language" in table.at["own", "llm_reason"]
    table, _ = judge(texts, pd.concat([CORPUS, imitations("llm")]), language="la")
    assert table["llm"].tolist() == ["yes", "no"]
    assert table.at["own", "llm_reason"] == "it has no signs of an LLM"


def test_known_imitations_are_learnt_and_a_new_llm_is_still_caught():
    corpus = pd.concat([CORPUS, imitations("new llm")])
    plainer = write("new llm", 150).replace(",", "")
    texts = asked(like=plainer, new=ORNATE, own=write("Ann", 300), stranger=write("Cy", 300))
    table, results = judge(texts, corpus)
    assert table["llm"].tolist() == ["yes", "yes", "no", "no"]
    assert table.at["like", "llm_reason"] == "it is like the known imitations"
    tried = results.tables["detection_ranges"].set_index("passage_words").loc[100]
    assert (
        tried["passages"] > 50 and tried["accused"] == 0 and tried["imitations"] > 20 and tried["caught"] == 1
    )
    assert judge(texts, corpus, learn=False)[0].at["like", "llm"] != "yes"


def test_a_text_that_stands_in_the_corpus_cannot_vouch_for_itself():
    planted = write("llm", 3000)
    table, _ = judge(asked(text=planted), pd.concat([CORPUS, asked(planted=planted).assign(work="planted")]))
    assert table.at["text", "llm"] == "yes" and table.at["text", "phrasing"] > 3


def test_the_embedding_is_compared_with_other_works_only(monkeypatch):
    def embed(texts, models, resources, **_):
        counts = [[text.count(letter) for letter in "aeiostnr"] for text in texts]
        return {"counts": Embedding(np.array(counts, float), {})}

    monkeypatch.setattr(measures, "embed_texts", embed)
    texts = asked(**{f"t{seed}": write("Ann", 100, seed) for seed in range(40)}, far=write("llm", 100))
    table, _ = judge(texts, weights={"embedding": 1})
    # A held-out passage that found itself would make every new text seem far.
    assert abs(table["embedding"].drop("far").mean()) < 0.6 and table.at["far", "embedding"] > 3


def test_with_its_weight_the_language_model_finds_text_too_predictable_for_a_person(monkeypatch, tmp_path):
    easy, random = write("Bo", 100, 1), np.random.default_rng(0)

    def read(model, texts, resources):
        tokens = [[(1, random.normal(1.5 if text == easy else 3, 0.2), 3, 1)] for text in texts]
        return [np.array(rows, TOKEN) for rows in tokens]

    monkeypatch.setattr(LanguageModel, "find", lambda name: LanguageModel(name, "1", None))
    monkeypatch.setattr(LanguageModel, "read", read)
    table, _ = judge(asked(easy=easy, usual=write("Bo", 100, 2)), weights={"predictability": 1})
    assert table["llm"].tolist() == ["yes", "no"]


def test_real_imitations_are_caught_and_real_people_are_not(data):
    """The constants were not set on these: Dickens, Madison, and Gemini as Dickens."""
    people = pd.DataFrame(json.loads((data / "austen-dickens/class1_human_paragraphs.json").read_bytes()))
    styled = pd.DataFrame(json.loads((data / "austen-dickens/class3_ai_styled1.json").read_bytes()))
    dickens = people[people["author"] == "Charles Dickens"]
    papers = [path.read_text(encoding="utf-8") for path in sorted(data.glob("federalist/known/Madison*"))]
    kinds = {
        "gemini": styled.loc[styled["author_style"] == "Charles Dickens", "text"].tolist()[::3],
        "dickens": dickens.loc[dickens["book"] == "oliver_twist", "text"].tolist()[:100],
        "madison": papers[:5],
    }
    texts = pd.concat(pd.DataFrame({"text": texts, "kind": kind}) for kind, texts in kinds.items())
    corpus = dickens[dickens["book"] == "hard_times"].rename(columns={"book": "work"})[
        ["text", "author", "work"]
    ]
    table, _ = judge(texts.reset_index(drop=True), corpus)
    accused = (table["llm"] == "yes").groupby(table["kind"]).mean()
    assert accused["gemini"] >= 0.6 and accused["dickens"] <= 0.02 and accused["madison"] == 0


def test_a_text_from_the_authors_only_work_is_still_scored_against_people():
    corpus = library(works=1, words=2000)
    table, results = judge(asked(copy=corpus["text"].iloc[0][:1500]), corpus, weights={"phrasing": 1})
    assert table.at["copy", "llm"] == "no" and results.tables["detection_ranges"]["passages"].item() == 0
    assert results.figures["detection_scores"].axes and results.figures["detection_features"].axes


def test_a_script_without_spaces_is_scored():
    def chinese(seed, sentences):
        characters = np.random.default_rng(seed).choice(
            list("的一是不了人我在有他这中大来上国个到说们"), (sentences, 12)
        )
        return "".join("".join(sentence) + "。" for sentence in characters)

    corpus = pd.concat(asked(name, **{name: chinese(seed, 150)}) for seed, name in enumerate(["Ann", "Bo"]))
    table, _ = judge(asked(text=chinese(9, 30)), corpus, language="zh")
    assert table.at["text", "llm"] == "no" and np.isfinite(table.at["text", "score"])
