import re
import unicodedata

import numpy as np
import pandas as pd
import pytest
from scipy.stats import f_oneway

from stylescope import load_corpus
from stylescope.analyses.profile import MEASURES, profile_tables
from stylescope.analyses.profile.differences import TESTED, profile_tests
from stylescope.runtime.cache import Cache
from stylescope.runtime.log import Log
from support.delta import VOCABULARY, voices
from support.studies import study_texts


def profile(texts, authors="A", language="en", log=None):
    table = load_corpus(pd.DataFrame({"text": texts, "author": authors})).table
    return profile_tables(table, language, log or Log())


def test_the_cache_gives_the_same_profile_holds_no_word_and_may_be_unusable(tmp_path):
    table = load_corpus(voices()).table
    (tmp_path / "file").touch()
    expected, log = profile_tables(table, "en", Log()), Log()
    for folder, own in [("file/cache", Log()), ("cache", Log()), ("cache", log)]:
        for name, found in profile_tables(table, "en", own, Cache(tmp_path / folder)).items():
            pd.testing.assert_frame_equal(found, expected[name])
    assert not log.seconds
    assert sum(size for _, size in Cache(tmp_path / "cache").usage().values()) < 150 * len(table)


def test_a_worked_example():
    tables = profile(["The cat sat. The cat can't fly!", "Mr. Dog ran.", "Go."], ["A", "A", "B"])
    columns = ["tokens", "types", "word_length", "sentence_length"]
    assert tables["profile"][columns].to_numpy().tolist() == [
        [7, 5, 23 / 7, 3.5],
        [3, 3, 8 / 3, 3],
        [1, 1, 2, 1],
    ]
    first, second = tables["profile_by_group"].to_dict("records")
    assert (first["texts"], first["total_tokens"], first["total_types"], first["tokens_mean"]) == (
        2,
        10,
        8,
        5,
    )
    assert first["tokens_sd"] == pytest.approx(8**0.5) and np.isnan(second["tokens_sd"])


@pytest.mark.parametrize(("words", "window"), [(2300, 1000), (470, 400), (60, 50)])
def test_the_standardised_ratio_uses_the_longest_window_that_the_texts_fill(words, window):
    texts, log = voices(words=words)["text"], Log()
    table = profile(texts, log=log)["profile"]
    expected = [
        np.mean([len(set(tokens[end - window : end])) for end in range(window, len(tokens) + 1, window)])
        for tokens in texts.str.split()
    ]
    assert table["sttr"].tolist() == pytest.approx(100 * np.array(expected) / window)
    assert set(table["sttr_window"]) == {window} and bool(log.notes) == (window < 1000)


def test_a_short_text_has_no_ratio_and_a_wordless_one_no_row():
    log = Log()
    tables = profile([*voices(words=1000)["text"], "Too short.", "* * *"], log=log)
    assert tables["profile"]["sttr"].isna().tolist() == [False] * 18 + [True]
    assert tables["profile_by_group"][["texts", "sttr_texts"]].to_numpy().tolist() == [[19, 18]]
    assert "'19'" in log.notes[0] and "'20'" in log.warnings[0]
    assert profile(["* *", "?"], log=log) == {} and "skipped" in log.warnings[-1]


def test_typography_changes_nothing():
    text = "« L'été est là ! » dit-il. Il partit."
    variant = re.sub(" (?=[!»])", "\u00a0", unicodedata.normalize("NFD", text).replace("'", "’"))
    table = profile([text, variant], language="fr")["profile"][list(MEASURES)]
    assert table["sentence_length"].tolist() == [3.5, 3.5] and len(table.drop_duplicates()) == 1


def test_the_profile_names_the_extremes_with_their_ties():
    corpus = pd.DataFrame({"text": ["Aa bb cc dd.", "Ee ff. Gg hh.", "Ii jj kk ll."], "author": list("XYZ")})
    assert study_texts(corpus, analyses=["profile"]).findings == [
        "In these particular texts, sentences are longest in X and Z (4.0 words on average) and shortest in "
        "Y (2.0)."
    ]


@pytest.mark.parametrize(("works", "pooled"), [([2, 3, 1], True), ([5, 9, 20], False)])
def test_the_groups_are_tested_on_the_means_of_their_works(works, pooled):
    rng = np.random.default_rng(0)
    units = np.repeat(np.arange(sum(works)), 4)
    texts = pd.DataFrame({"group": np.repeat(np.arange(3), works)[units], "unit": units})
    texts[list(TESTED)] = rng.normal(size=(len(units), 3)) * (1 + texts[["group"]].to_numpy())
    means = [rows.groupby("unit")[list(TESTED)].mean() for _, rows in texts.groupby("group")]
    assert profile_tests(texts)["p"].tolist() == pytest.approx(f_oneway(*means, equal_var=pooled).pvalue)


@pytest.mark.parametrize(
    ("longer", "start"), [(0, "No difference between the groups"), (12, "Sentences are longest in B")]
)
def test_a_difference_between_books_is_not_given_to_their_authors(longer, start):
    books = [("A", 8), ("A", 10), ("A", 12), ("B", 9 + longer), ("B", 11 + longer), ("B", 13 + longer)]
    rows = [
        (
            " ".join(VOCABULARY[(13 * book + n * (chunk + 1)) % len(VOCABULARY)] for n in range(words)),
            author,
            str(book),
        )
        for book, (author, words) in enumerate(books)
        for chunk in range(40)
    ]
    corpus = pd.DataFrame(rows, columns=["text", "author", "work"])
    assert study_texts(corpus, analyses=["profile"]).findings[0].startswith(start)
