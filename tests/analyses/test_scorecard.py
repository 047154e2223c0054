import numpy as np
import pandas as pd
import pytest

from stylescope.analyses.scorecard.habits import punctuation_rates
from stylescope.analyses.scorecard.nearness import scorecard_table
from stylescope.methods.feature_sets import Measured
from support.studies import page, study_texts, text_of
from support.writers import novels, table, taste, with_imitations, write


def distances(results):
    return results.tables["scorecard"].query("kind == 'distance'")


def test_a_true_twin_is_as_near_as_the_authors_works_and_a_mimic_is_not(imitated):
    verdicts = distances(imitated).groupby("generator")["verdict"].agg(set)
    assert verdicts.to_dict() == {"twin": {"within"}, "mimic": {"outside"}}
    assert set(imitated.tables["scorecard"]["method"]) == {"delta", "AMNP", "char_ngrams", "function_words"}


def test_distances_match_a_worked_example_with_each_work_held_out():
    # Works at 0, 2 and 10 leave profiles (mean, deviation) of (6, 4), (5, 5) and (1, 1).
    texts = pd.DataFrame(
        {"author": "Ann", "generator": ["", "", "", "llm"], "strategy": "", "unit": range(4), "words": 2000}
    )
    row = scorecard_table(
        {"features": Measured(pd.DataFrame({"x": [0, 2, 10, 21]}))}, {}, texts, seed=0
    ).iloc[0]
    assert list(row[["own_low", "own", "own_high"]]) == pytest.approx([3 / 5, 6 / 4, 9 / 1])
    assert list(row[["low", "value", "high"]]) == pytest.approx([16 / 5, 15 / 4, 20 / 1])


def test_short_imitations_are_not_far_for_being_short():
    short = write([taste(1)], 100, 5, words=20, author="Ann", generator="llm")
    found = distances(study_texts(table([*novels(work_strength=0), short]), analyses=["delta"]))
    assert found["ratio"].item() == pytest.approx(1, abs=0.15)


def twins_verdicts(own_texts, own_words, words, trials):
    """Every text is noise around one profile, and the noisier the shorter it is."""
    texts = pd.DataFrame({"generator": [""] * own_texts + ["llm"] * 40, "author": "Ann", "strategy": ""})
    texts["words"] = np.where(texts["generator"] == "", own_words, words)
    texts["unit"] = np.where(texts["generator"] == "", texts.index % 2, texts.index)
    for seed in range(trials):
        noise = np.random.default_rng(seed).normal(size=(len(texts), 50)) / texts[["words"]].to_numpy() ** 0.5
        yield scorecard_table({"features": Measured(pd.DataFrame(noise))}, {}, texts, seed)["verdict"].item()


@pytest.mark.parametrize(("own_texts", "own_words", "words"), [(16, 200, 200), (16, 8000, 1000)])
def test_a_twin_is_seldom_refused_when_the_authors_texts_are_few_or_long(own_texts, own_words, words):
    assert list(twins_verdicts(own_texts, own_words, words, trials=20)).count("within") >= 18


@pytest.mark.parametrize(
    ("texts", "drift", "words"),
    [
        (6, 0, "too little text to tell whether"),
        (6, 0.2, "too little text to tell whether"),
        (6, 1.5, "Ann do not come as near"),
        (80, 0, "Ann come as near"),
        (80, 0.2, "Ann do not come as near"),
    ],
)
def test_sameness_is_found_only_with_enough_text(texts, drift, words):
    own = write([taste(1)], texts, 1, author="Ann")
    imitations = write([taste(1), taste(7, drift)], texts, 2, author="Ann", generator="llm")
    results = study_texts(table([own, imitations]), analyses=["delta"], delta={"sweep": []})
    assert words in results.findings[0]


def test_the_card_does_not_word_a_lack_of_evidence_as_nearness(tmp_path):
    sides = [write([taste(1)], 6, seed, author="Ann", generator=llm) for seed, llm in enumerate(["", "llm"])]
    card = text_of(page(study_texts(table(sides), analyses=["delta"]), tmp_path), "//*[@class='card']")
    assert "Too little text to tell" in card and "as near" not in card.lower()


@pytest.mark.parametrize(("size", "conclusive"), [(6, False), (40, True)])
def test_equal_shares_show_sameness_only_with_enough_texts(size, conclusive):
    texts = pd.DataFrame({"id": range(2 * size), "author": "Ann", "generator": np.repeat(["", "llm"], size)})
    texts = texts.assign(strategy="", words=100, unit=texts["id"])
    found = texts[["id"]].assign(validator="v", split="transfer", predicted="Ann")
    assert scorecard_table({}, {"transfer_texts": found}, texts, seed=0)["conclusive"].item() == conclusive


def test_rewrites_are_not_near_for_sharing_their_sources_words():
    human = table(novels(work_strength=0.6))
    rewrites = human.assign(text=human["text"] + " So.", generator="llm", work="", source=human["id"])
    found = distances(study_texts(table([human, rewrites]), analyses=["delta"]))
    assert list(found["ratio"]) == pytest.approx([1, 1], abs=0.05)


def test_an_author_with_one_work_has_no_baseline():
    imitations = write([taste(1)], 10, 5, author="Ann", generator="llm", strategy="zero-shot")
    rows = study_texts(table([*novels(works=1), imitations])).tables["scorecard"]
    assert rows[["own", "ratio"]].isna().all(axis=None)
    assert (set(rows["verdict"]), set(rows["strategy"])) == ({"unknown"}, {"zero-shot"})


def test_habits_find_what_was_planted_and_nothing_in_a_twin(imitated):
    habits, corpus = imitated.tables["habits"], with_imitations()
    assert set(habits["generator"]) == {"mimic"}
    semicolons = habits.query("kind == 'punctuation'").set_index("feature").loc["semicolons"]
    expected = corpus.query("generator == 'mimic'")["text"].str.count(";").mean() / 120 * 1000
    assert (semicolons["imitation"], semicolons["own"]) == pytest.approx((expected, 0))


def test_punctuation_is_counted_however_it_was_typed():
    texts = ['"Yes--no," he said... 1,000 at 4:30', "'Yes — no,' he said. . . can't"]
    rates = punctuation_rates(texts, np.array([1000, 1000]))
    for _, row in rates.iterrows():
        assert row[row > 0].to_dict() == {"commas": 1, "dashes": 1, "ellipses": 1, "quotation marks": 2}


@pytest.mark.parametrize(
    ("works", "taken", "verdict"),
    [(2, 20, "unknown"), (2, 40, "within"), (20, 38, "within"), (20, 20, "outside")],
)
def test_a_share_does_not_pass_because_few_works_give_a_wide_interval(works, taken, verdict):
    texts = pd.DataFrame({"id": range(80), "author": "Ann", "generator": [""] * 40 + ["llm"] * 40})
    texts = texts.assign(strategy="", words=100, unit=[*np.arange(40) % works, *range(40, 80)])
    predicted = ["Bob"] * 2 + ["Ann"] * (38 + taken) + ["Bob"] * (40 - taken)
    found = texts[["id"]].assign(validator="v", split="transfer", predicted=predicted)
    assert scorecard_table({}, {"transfer_texts": found}, texts, seed=0)["verdict"].item() == verdict


@pytest.mark.parametrize(
    ("control", "unstyled", "verdict"),
    [(2, 0, "within"), (20, 20, "within"), (36, 0, "regardless"), (2, 38, "regardless")],
)
def test_a_share_passes_only_as_far_as_it_exceeds_its_controls(control, unstyled, verdict):
    labels = {"author": np.repeat(["Poe", "Poe", "Bob", ""], 40), "generator": [""] * 40 + ["llm"] * 120}
    texts = pd.DataFrame({"id": range(160), **labels, "strategy": "", "words": 100, "unit": range(160)})
    hits = np.concatenate([np.arange(40) < taken for taken in (38, 38, control, unstyled)])
    found = texts[["id"]].assign(validator="v", split="transfer", predicted=np.where(hits, "Poe", "Bob"))
    row = scorecard_table({}, {"transfer_texts": found}, texts, seed=0).iloc[0]
    assert (row["control"], row["unstyled"], row["verdict"]) == (control / 40, unstyled / 40, verdict)
    assert row["gain_low"] < row["gain"] == pytest.approx((38 - max(control, unstyled)) / 40)
    assert (row["gain_low"] > 0) == (verdict == "within")


def test_an_llm_that_ignores_the_author_is_not_praised_for_writing_like_one_of_them():
    asked = [("deaf", "Ann", 1), ("deaf", "Bob", 1), ("keen", "Ann", 1), ("keen", "Bob", 2)]
    imitations = [
        write([taste(voice)], 15, seed, author=author, generator=llm)
        for seed, (llm, author, voice) in enumerate(asked)
    ]
    results = study_texts(table([*novels(), *imitations]), analyses=["transfer"])
    verdicts = results.tables["scorecard"].groupby(["generator", "author"])["verdict"].agg(set)
    assert verdicts["deaf", "Ann"] == {"regardless"}
    assert verdicts["keen", "Ann"] == verdicts["keen", "Bob"] == {"within"}
    assert "imitations by deaf, but also 100% of texts that it wrote without" in results.findings[0]
