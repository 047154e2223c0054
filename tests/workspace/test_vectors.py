from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from stylescope import Corpus, run_study
from stylescope.runtime.errors import listing
from stylescope.runtime.log import Log
from stylescope.runtime.resources import Resources
from stylescope.workspace.settings import Settings
from stylescope.workspace.vectors import gather_vectors
from support.corpora import planted_corpus
from support.studies import page, text_of

CORPUS = planted_corpus()


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    st.lists(
        st.tuples(st.sampled_from(["", "a", "b", "c"]), st.integers(0, 2), st.integers(0, 1)), min_size=1
    )
)
def test_different_texts_with_equal_vectors_are_named(rows):
    """Rows differ in their first value or only in their last, which the quick look does not see."""
    matrix = np.array([[first, *[0] * 10, last] for _, first, last in rows], np.float16)
    texts = [text and f"{text}{first}{last}" for text, first, last in rows]
    equal = defaultdict(list)
    for row, text in enumerate(texts):
        if not text or text not in texts[:row]:
            equal[rows[row][1:]].append(row)
    expected = [row for twins in equal.values() if len(twins) > 1 for row in twins]
    table, log = pd.DataFrame({"id": map(str, range(len(rows))), "text": texts}), Log()
    gather_vectors(Corpus(table, "Twins", vectors={"m": matrix}), ["m"], Settings(), Resources(log))
    told = f"{len(expected)} texts share their vector with another text: {listing(map(str, expected), 4)}, in"
    assert [warning[: len(told)] for warning in log.warnings] == ([told] if expected else [])


def test_duplicates_and_unconnected_clusters_repeat_exactly_and_are_named_in_the_report(tmp_path):
    vectors = CORPUS.vectors["dull"] + 1e3 * (CORPUS.table[["author"]] == "Bo").to_numpy()
    vectors[5:9] = vectors[2]
    texts = "Text " + CORPUS.table["id"].replace(["Ann/3", "Ann/4"], "Ann/1")
    table = CORPUS.table.assign(text=texts)
    first, second = (
        run_study(table, vectors={"far": vectors}, language="en", seeds=1, analyses="purity") for _ in "12"
    )
    for name, found in first.tables.items():
        assert_frame_equal(found, second.tables[name], check_exact=True)
    assert np.isfinite(first.tables["map"][["x", "y"]]).all(axis=None)
    told = text_of(page(first, tmp_path), "//*[@id='notices']")
    assert "'Ref/2', 'Ref/5', 'Ref/6'" in told and all(f"'Ann/{n}'" in told for n in (1, 3, 4))
    assert any("between such clusters mean nothing" in warning for warning in first.run["warnings"])


def test_supplied_vectors_are_studied_when_the_only_other_model_fails(monkeypatch):
    monkeypatch.delenv("VOYAGE_API_KEY", raising=False)
    corpus = replace(CORPUS, table=CORPUS.table.assign(text="Text " + CORPUS.table["id"]))
    run = run_study(corpus, models="voyage-2", language="en", spaces="full", analyses="purity").run
    assert list(run["models"]) == list(CORPUS.vectors)
    (alert,) = run["alerts"]
    assert "'voyage-2' was left out" in alert and alert in run["warnings"]
