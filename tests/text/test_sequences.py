from collections import Counter

import pytest

from stylescope.text.sequences import count_sequences, number_words
from stylescope.text.words import WORD_RULES, split_words

TEXTS = ["", "Don't go--don’t go to-day, 12 ÉTÉS: go to", "1 2", "go", "東京は…été—go to-day, go to", ""]


@pytest.fixture(autouse=True, params=[5, 1000], ids=["batches", "at once"])
def batches(request, monkeypatch):
    monkeypatch.setattr("stylescope.text.sequences.BATCH_CHARACTERS", request.param)
    monkeypatch.setattr("stylescope.text.sequences.BATCH_WORDS", request.param)


@pytest.mark.parametrize("rule", WORD_RULES)
def test_numbered_words_are_the_words_in_order(rule):
    words = number_words(TEXTS, rule=rule)
    assert [list(words.terms[text]) for text in words.texts] == [
        split_words(text, rule=rule) for text in TEXTS
    ]


@pytest.mark.parametrize("size", [1, 2, 4])
@pytest.mark.parametrize("characters", [False, True])
def test_ngrams_are_counted_within_each_text(size, characters):
    counts = count_sequences(number_words(TEXTS, rule="joined"), size, characters=characters)
    for text, row, total in zip(TEXTS, counts.matrix.toarray(), counts.totals, strict=True):
        units, joint = split_words(text, rule="joined"), "" if characters else " "
        units = "_".join(units) if characters else units
        expected = Counter(joint.join(units[start : start + size]) for start in range(len(units) - size + 1))
        assert {term: n for term, n in zip(counts.terms, row, strict=True) if n} == expected
        assert total == expected.total()
    assert list(counts.matrix.sum(axis=0)) == sorted(counts.matrix.sum(axis=0), reverse=True)
