from collections import Counter

import numpy as np
import pandas as pd
import pytest

from stylescope.runtime.log import Log
from stylescope.workspace import View

# b rewrites a, and c is from b's work, so a and c are tied only through b.
ROWS = [
    ("a", "One two two.", "Ann", "", "", ""),
    ("b", "Three one.", "Bo", "llm", "Tales", "a"),
    ("c", "Four — “four” two!", "Bo", "", "Tales", ""),
    ("d", "Five.", "Ann", "", "", ""),
    ("e", "", "Bo", "", "", ""),
]


@pytest.fixture
def view():
    table = pd.DataFrame(ROWS, columns=["id", "text", "author", "generator", "work", "source"])
    return View(table.assign(strategy="", group=table["author"]), 0, Log())


def test_rows_stay_those_of_the_corpus_however_often_some_are_taken(view):
    taken = view.take(np.array([1, 2, 4])).take(np.array([1, 2]))
    assert taken.rows.tolist() == [2, 4]
    assert taken.table["id"].to_dict() == {0: "c", 1: "e"}
    assert taken.written.tolist() == [True, False]


@pytest.mark.parametrize("counted_before", [False, True])
def test_counts_are_those_of_the_texts_that_were_taken(view, counted_before):
    if counted_before:
        assert view.counts.totals.tolist() == [3, 2, 3, 1, 0]
    counts = view.take(np.array([0, 2, 4])).counts
    found = [+Counter(dict(zip(counts.terms, row, strict=True))) for row in counts.matrix.toarray()]
    assert found == [{"one": 1, "two": 2}, {"four": 2, "two": 1}, {}]
    assert counts.totals.tolist() == [3, 3, 0]


def test_each_text_is_measured_once_and_only_when_asked(view, monkeypatch):
    measured = []
    monkeypatch.setattr(
        "stylescope.workspace.views.word_count", lambda text: measured.append(text) or len(text.split())
    )
    assert view.take(np.array([1, 2, 3])).lengths_of(np.array([2, 0])).tolist() == [1, 2]
    assert measured == ["Five.", "Three one."]
    assert view.lengths.tolist() == [3, 2, 4, 1, 0] and len(measured) == len(view)
    passages = view.with_passages(["One", "Three", "Four", "Five", ""], np.zeros(5, int))
    assert passages.take(np.array([0, 4])).lengths.tolist() == [1, 0]


def test_a_text_that_is_left_out_still_ties_two_that_are_taken(view):
    a, c, d = view.take(np.array([0, 2, 3])).units
    assert a == c != d


def test_the_plain_table_has_plain_typography_and_each_texts_unit_and_length(view):
    plain = view.take(np.array([0, 2, 3])).plain
    assert '"four"' in plain.at[1, "text"] and "“four”" in view.table.at[2, "text"]
    assert plain["words"].tolist() == [3, 3, 1]
    assert pd.factorize(plain["unit"])[0].tolist() == [0, 0, 1]
