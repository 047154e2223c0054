"""Texts are read as they are needed, and matrices on disk hold what those in memory do."""

import errno
import io
import sys
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

from stylescope import InputError, inputs, run_study
from stylescope.embedding import embed_texts, store
from stylescope.features import compute_features
from stylescope.runtime import scratch
from stylescope.runtime.cache import Cache
from stylescope.runtime.log import Log
from stylescope.runtime.resources import Resources
from stylescope.text.lazy import Distinct, Texts
from stylescope.workspace import spaces
from stylescope_kernels.backend import Backend
from support import standin
from support.writers import novels, table

CORPUS = table(novels(texts=5))
quick = settings(max_examples=40, deadline=None, derandomize=True, database=None)


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "stylescope.embedding.local", standin.as_module())
    return standin.make_model(tmp_path / "letters")


@pytest.fixture
def go_large(monkeypatch):
    """From this call on, every matrix is mapped and every block is short."""

    def patch():
        monkeypatch.setattr(scratch, "LARGE_BYTES", 0)
        monkeypatch.setattr(scratch, "BLOCK_BYTES", 100)
        monkeypatch.setattr(store, "TEXTS_PER_LOOKUP", 7)

    return patch


@quick
@given(st.lists(st.text("a\0\ud800", max_size=2), min_size=1))
def test_distinct_texts_are_those_of_a_dict(texts):
    distinct = Distinct(texts)
    assert list(distinct.texts) == list(dict.fromkeys(texts))
    for number, text in enumerate(distinct.texts):
        assert list(distinct.rows(number)) == [row for row, other in enumerate(texts) if other == text]


def test_a_column_is_read_by_position():
    texts = Texts(pd.Series(["a", "b", "c"], [2, 1, 0]), np.array([2, 0]), str.upper)
    assert (list(texts), texts[1], texts[:1]) == (["C", "A"], "A", ["C"])


@quick
@given(
    st.lists(
        st.tuples(st.sampled_from(["", "a", "b", "c"]), st.integers(0, 2), st.integers(0, 1)), min_size=1
    )
)
def test_twins_are_the_different_texts_with_equal_rows(rows):
    """Rows differ in their first value or only in their last, which the quick look does not see."""
    matrix = np.array([[first, *[0] * 10, last] for _, first, last in rows], np.float16)
    texts = [text and f"{text}{first}{last}" for text, first, last in rows]
    equal = defaultdict(list)
    for row, text in enumerate(texts):
        if not text or text not in texts[:row]:
            equal[rows[row][1:]].append(row)
    expected = [row for twins in equal.values() if len(twins) > 1 for row in twins]
    assert list(inputs._twins(matrix, texts)) == expected


def test_mapped_vectors_equal_those_in_memory_whether_cached_or_new(model, go_large, tmp_path):
    texts, found = [*CORPUS["text"], " " + CORPUS["text"][3]], []
    for cache in (Cache(tmp_path / "small"), Cache(tmp_path / "large")):
        embed_texts(texts[::3], [model], Resources(cache=cache))
        found.append(embed_texts(texts, [model], Resources(cache=cache))["letters"])
        go_large()
    small, large = found
    assert isinstance(large.vectors, np.memmap) and not isinstance(small.vectors, np.memmap)
    assert_array_equal(large.vectors, small.vectors)
    assert_array_equal(large.vectors[-1], large.vectors[3])
    assert large.info == small.info and (large.info["cached"], large.info["embedded"]) == (14, 26)
    assert_array_equal(scratch.take(large.vectors, np.arange(40, 0, -3)), small.vectors[40:0:-3])


def test_features_do_not_depend_on_blocks_and_can_be_changed(go_large):
    texts = ["...", "", "?", *CORPUS["text"][:5], "*"]
    job = {"ids": texts, "language": "en", "names": ["Letters", "word_length"], "resources": Resources()}
    whole = compute_features(texts, **job)
    go_large()
    in_blocks = compute_features(texts, **job)
    assert_frame_equal(in_blocks, whole, check_exact=True)
    assert list(whole["Letters"].isna()) == [True] * 3 + [False] * 5 + [True]
    in_blocks.loc[0, "Letters"] = 1


def test_a_study_on_mapped_matrices_gives_the_same_tables(model, go_large):
    job = {"models": model, "language": "en", "features": "Entropy", "seeds": 2, "cache": None}
    job |= {"analyses": ["purity", "sensitivity"], "inference": {"bootstraps": 100}}
    small = run_study(CORPUS, **job).tables
    go_large()
    for name, found in run_study(CORPUS, **job).tables.items():
        assert_frame_equal(found, small[name], check_exact=True)


def test_a_full_temporary_folder_is_explained(model, go_large, monkeypatch):
    class Full(io.BytesIO):
        def write(self, content):
            raise OSError(errno.ENOSPC, "No space left on device")

    go_large()
    monkeypatch.setattr(scratch.tempfile, "TemporaryFile", lambda **options: Full())
    with pytest.raises(InputError, match=r"No space left.*TMPDIR"):
        embed_texts(["a"], [model], Resources())


def test_each_models_worst_recall_is_passed_on(monkeypatch):
    def project(*arguments, exact=spaces.project, **options):
        recalls = [None, None, 0.97, None, 0.99, 0.92]
        return [replace(fit, recall=x) for fit, x in zip(exact(*arguments, **options), recalls, strict=True)]

    monkeypatch.setattr(spaces, "project", project)
    vectors = dict.fromkeys("abc", np.random.default_rng(0).normal(size=(40, 3)).astype(np.float32))
    sets, log = np.split(np.arange(40), 2), Log()
    found = spaces.place(vectors, sets, ["full", "umap2"], [0], spaces.UmapOptions(), Backend(), log)
    assert [placement.recall for placement in found] == [None, None, None, 0.97, None, 0.92]
    assert len(log.notes) == 2 and not log.warnings
    assert "'b'" in log.notes[0] and "97.0%" in log.notes[0]
    assert "'c'" in log.notes[1] and "92.0%" in log.notes[1]
