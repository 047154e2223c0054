import unicodedata
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.feature_extraction.text import CountVectorizer

from stylescope.text import counts
from stylescope.text.counts import count_ngrams, count_pooled, count_words
from stylescope.text.words import split_words
from stylescope_kernels.backend import Backend
from support.writers import with_imitations


def as_counters(found):
    return [{found.terms[at]: row[at] for at in np.flatnonzero(row)} for row in found.matrix.toarray()]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Can't stop—the well-known 3rd_man", "can t stop the well known rd man"),
        ("can’t canʼt «L’ÉTÉ»\u00a0!", "can t can t l été"),
        (unicodedata.normalize("NFD", "Été naïve"), "été naïve"),
        ("ﬁne hy\u00adphen", "fine hyphen"),
        ("ΟΔΟΣ Война, हिन्दी", "οδος война हिन्दी"),
        ("我爱abc。", "我 爱 abc"),
        ("12 … \ud800", ""),
    ],
)
def test_words_are_lower_cased_runs_of_letters(text, expected):
    found = count_words([text])
    assert as_counters(found) == [Counter(expected.split())]
    assert found.totals.tolist() == [len(expected.split())]


def test_words_are_ranked_by_count_and_then_as_a_dictionary_would():
    assert count_words(["zoo été eux b", "b ete"]).terms.tolist() == ["b", "ete", "été", "eux", "zoo"]
    assert count_words(["Zoo Été b B été"], keep_case=True).terms.tolist() == ["b", "B", "été", "Été", "Zoo"]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.text("abAB zé'’—\n1=\u0301\u0338Σİ我ß\u00ad\0", max_size=40), max_size=5), st.booleans())
def test_counts_match_splitting_each_whole_text(texts, keep_case):
    assert as_counters(count_words(texts, keep_case=keep_case)) == [
        Counter(split_words(text, keep_case)) for text in texts
    ]


@pytest.mark.parametrize("threads", [1, 3])
def test_many_long_words_that_end_alike_are_kept_apart_across_batches(monkeypatch, threads):
    monkeypatch.setattr(counts, "BATCH_CHARACTERS", 100_000)
    rng = np.random.default_rng(0)
    stems = ["".join(rng.choice(list("abcdef"), rng.integers(1, 8))) for _ in range(9000)]
    vocabulary = [stem + ending for stem in stems for ending in ("", "ification")]
    texts = [" ".join(rng.choice(vocabulary, size)) for size in (9000, 0, 1, 20_000, 1024, 5000)]
    found = count_words(texts, Backend(threads=threads))
    assert as_counters(found) == [Counter(text.split()) for text in texts]


def test_pooling_is_counting_the_joined_texts():
    pooled = count_words(["a b a", "c", "b b d"]).pool(np.array([0, 1, 0]))
    assert as_counters(pooled) == [{"a": 2, "b": 3, "d": 1}, {"c": 1}]
    assert pooled.percentages(slice(1)).tolist() == [[50], [0]]


@pytest.mark.parametrize("keep_case", [False, True])
def test_counting_pools_in_blocks_equals_pooling_the_counts_of_texts(monkeypatch, keep_case):
    texts = pd.concat([with_imitations()["text"], pd.Series(["", "Élan élan zèbre, l’eau", "12"])])
    codes = np.arange(len(texts)) % 7
    expected = count_words(texts, keep_case=keep_case).pool(codes)
    monkeypatch.setattr(counts, "BLOCK_CHARACTERS", 9000)
    found = count_pooled(texts, codes, Backend(), keep_case=keep_case)
    assert list(found.terms) == list(expected.terms)
    assert_array_equal(found.matrix.toarray(), expected.matrix.toarray())


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.text("abAé語😀. \n", max_size=30), max_size=5), st.integers(2, 5))
def test_ngrams_match_scikit_learn(texts, size):
    texts = [*texts, "a banana"]
    peer = CountVectorizer(analyzer="char", ngram_range=(size, size))
    expected = peer.fit_transform([" ".join(text.split()) for text in texts]).toarray()
    found = count_ngrams(texts, [size])[size]
    order = np.argsort(found.terms)
    assert list(found.terms[order]) == list(peer.get_feature_names_out())
    assert np.array_equal(found.matrix.toarray()[:, order], expected)
