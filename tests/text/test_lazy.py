import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from stylescope.text.lazy import Distinct, Texts


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.lists(st.text("a\0\ud800", max_size=2), min_size=1))
def test_distinct_texts_are_those_of_a_dict(texts):
    distinct = Distinct(texts)
    assert list(distinct.texts) == list(dict.fromkeys(texts))
    for number, text in enumerate(distinct.texts):
        assert list(distinct.rows(number)) == [row for row, other in enumerate(texts) if other == text]


def test_a_column_is_read_by_position():
    texts = Texts(pd.Series(["a", "b", "c"], [2, 1, 0]), np.array([2, 0]), str.upper)
    assert (list(texts), texts[1], texts[:1]) == (["C", "A"], "A", ["C"])
