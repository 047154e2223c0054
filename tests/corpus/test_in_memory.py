"""DataFrames, arrays, lists and mappings in place of files. Each text's numbers give away its row."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

from stylescope.corpus import chunk_corpus, load_corpus, summary
from stylescope.runtime import scratch
from stylescope.runtime.errors import InputError

TEXTS = [f"Text number {row}" for row in range(4)]
FRAME = pd.DataFrame({"text": TEXTS, "author": list("AABB")})
NUMBERS = pd.DataFrame({"x": [0.0, 1.0, 2.0, 3.0], "y": 1.0})
MATRIX = NUMBERS.to_numpy(copy=True)
SHUFFLE = [2, 0, 3, 1]
KEYED = {
    "column": lambda frame: frame.assign(id=list("wxyz")),
    "integer column": lambda frame: frame.assign(id=[1, 0, 3, 2]),
    "string index": lambda frame: frame.set_axis(list("wxyz")),
    "integer index": lambda frame: frame.set_axis([40, 10, 30, 20]),
    "named index": lambda frame: frame.set_axis(pd.Index([1, 0, 3, 2], name="id")),
    "otherwise named index": lambda frame: frame.set_axis(pd.Index(list("wxyz"), name="doc")),
    "default index": lambda frame: frame,
}


def rows_of(corpus):
    return [float(text[-1]) for text in corpus.table["text"]]


@pytest.mark.parametrize("key", KEYED.values(), ids=KEYED)
@pytest.mark.parametrize("empty", [[], [1]])
def test_frames_join_on_ids_whatever_their_order(key, empty):
    frame = key(FRAME.assign(text=FRAME["text"].mask(FRAME.index.isin(empty), "")))
    numbers = key(NUMBERS).iloc[SHUFFLE]
    metadata = key(pd.DataFrame({"work": list("0123")})).iloc[::-1]
    before = [given.copy() for given in (frame, numbers, metadata)]
    corpus = load_corpus(frame, metadata=metadata, features=numbers)
    assert len(corpus.table) == 4 - len(empty)
    assert list(corpus.features["x"]) == list(corpus.table["work"].astype(float)) == rows_of(corpus)
    corpus = load_corpus(frame, vectors={"m": numbers})
    assert list(corpus.vectors["m"][:, 0]) == rows_of(corpus)
    for given, copy in zip((frame, numbers, metadata), before, strict=True):
        assert_frame_equal(given, copy)


def test_an_index_gives_the_ids_unless_it_counts_rows_or_repeats():
    def ids(frame):
        return list(load_corpus(frame).table["id"])

    assert ids(FRAME.set_axis(list("wxyz"))) == list("wxyz")
    assert ids(FRAME.iloc[[3, 1]]) == ["3", "1"]
    assert ids(FRAME) == ids(FRAME.set_axis([0, 1, 0, 1])) == ids(FRAME.set_index("author")) == list("1234")


def test_a_frame_joins_a_table_without_ids_by_its_numbers_from_1(tmp_path):
    FRAME.to_csv(tmp_path / "t.csv", index=False)
    for source in FRAME, tmp_path / "t.csv":
        for numbers in NUMBERS.assign(id=[1, 2, 3, 4]), NUMBERS.set_axis([1, 2, 3, 4]):
            assert list(load_corpus(source, features=numbers.iloc[SHUFFLE]).features["x"]) == [0, 1, 2, 3]
    with pytest.raises(InputError, match="may be row numbers"):
        load_corpus(tmp_path / "t.csv", features=NUMBERS)


@pytest.mark.parametrize("argument", ["features", "metadata"])
@pytest.mark.parametrize(
    ("frame", "numbers"),
    [
        (FRAME.assign(id=list("wxyz")), NUMBERS),
        (FRAME.assign(id=[1, 0, 3, 2]), NUMBERS),
        (FRAME.assign(id=[1, 0, 3, 2]).iloc[SHUFFLE], NUMBERS.iloc[SHUFFLE]),
        (FRAME.iloc[SHUFFLE], NUMBERS),
        (FRAME, NUMBERS[:3]),
        (FRAME[:3], NUMBERS.iloc[SHUFFLE]),
    ],
)
def test_row_numbers_that_could_mean_other_texts_are_refused(argument, frame, numbers):
    with pytest.raises(InputError, match=r"may be row numbers.*rename_axis"):
        load_corpus(frame, **{argument: numbers})


def test_a_renamed_id_column_serves_for_every_frame():
    frame, numbers = (table.assign(doc=[7, 5, 6, 8]) for table in (FRAME, NUMBERS))
    corpus = load_corpus(frame, features=numbers.iloc[SHUFFLE], options={"columns": {"id": "doc"}})
    assert_frame_equal(corpus.features, NUMBERS)


@pytest.mark.parametrize("given", [MATRIX, MATRIX.tolist(), MATRIX.astype(int), pd.Series(list(MATRIX))])
def test_an_array_follows_the_rows_as_given(given):
    assert_array_equal(load_corpus(FRAME, vectors={"m": given}).vectors["m"], MATRIX)
    gappy = FRAME.assign(text=[" ", "", *TEXTS[2:]], author=["A", "", "B", "B"])
    assert_array_equal(load_corpus(gappy, vectors={"m": given}).vectors["m"], MATRIX[2:])


def test_an_array_need_have_no_numbers_for_an_empty_text():
    frame = FRAME.assign(text=["", *TEXTS[1:]])
    for given in MATRIX[1:], np.vstack([[np.nan] * 2, MATRIX[1:]]):
        assert_array_equal(load_corpus(frame, vectors={"m": given}).vectors["m"], MATRIX[1:])
        assert list(load_corpus(frame, features=given).features["feature_1"]) == [1, 2, 3]


def test_empty_lists_are_no_vectors():
    with pytest.raises(InputError, match="has a missing"):
        load_corpus(FRAME, vectors={"m": pd.Series([[]] * 4)})


def test_a_tensor_is_an_array():
    torch = pytest.importorskip("torch")
    tensor = torch.tensor(MATRIX, dtype=torch.bfloat16, requires_grad=True)
    assert_array_equal(load_corpus(FRAME, vectors={"m": tensor}).vectors["m"], MATRIX)


def test_large_vectors_are_shared_but_cannot_be_changed(monkeypatch):
    matrix = np.ones((4, 100), np.float32)
    assert not np.shares_memory(load_corpus(FRAME, vectors={"m": matrix}).vectors["m"], matrix)
    monkeypatch.setattr(scratch, "LARGE_BYTES", 1000)
    for given in matrix, pd.DataFrame(matrix, copy=False):
        found = load_corpus(FRAME, vectors={"m": given}).vectors["m"]
        assert np.shares_memory(found, matrix)
        assert matrix.flags.writeable and not found.flags.writeable


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (MATRIX.T, "2 rows for 4 texts"),
        (MATRIX[:, 0], r"shape \(4,\)"),
        (np.empty((4, 0)), r"shape \(4, 0\)"),
        (MATRIX.astype(str), "array of numbers"),
        ([[1, 2], [1], [1], [1]], "not an array"),
        (7, "array of numbers"),
        (np.where(MATRIX == 2, np.nan, MATRIX), "vector of '3' has a missing"),
        (np.ma.masked_equal(MATRIX, 2), "vector of '3' has a missing"),
        (NUMBERS.assign(x="high"), "'high' that is not plainly a number"),
        (NUMBERS.assign(x=1j), "not plainly a number"),
        (NUMBERS.set_axis(pd.MultiIndex.from_product([["x"], ["a", "b"]]), axis=1), "several rows"),
        (NUMBERS.set_axis(["x", "x"], axis=1), "one name of their own"),
    ],
)
def test_faulty_numbers_are_refused(given, message):
    for arguments in {"vectors": {"m": given}}, {"features": given}:
        with pytest.raises(InputError, match=message):
            load_corpus(FRAME, **arguments)


def test_a_mapping_gives_each_authors_texts():
    table = load_corpus({"A": TEXTS[:2], "B": TEXTS[2]}).table
    assert table[["id", "text", "author"]].to_numpy().T.tolist() == [
        ["A/1", "A/2", "B/1"],
        TEXTS[:3],
        list("AAB"),
    ]
    assert_frame_equal(load_corpus(FRAME.to_dict("list")).table, load_corpus(FRAME).table)


def test_metadata_labels_a_list_in_turn_and_a_series_by_id(tmp_path):
    metadata = FRAME[["author"]].assign(id=list("wxyz"))
    metadata.to_csv(tmp_path / "m.csv", index=False)
    expected = load_corpus(metadata.assign(text=TEXTS)).table
    for texts in TEXTS, np.array(TEXTS), FRAME["text"]:
        for given in metadata, tmp_path / "m.csv":
            assert_frame_equal(load_corpus(texts, metadata=given).table, expected)
    by_id = load_corpus(pd.Series(TEXTS, list("wxyz")), metadata=metadata.iloc[SHUFFLE])
    assert_frame_equal(by_id.table, expected)


@pytest.mark.parametrize(
    ("source", "arguments", "message"),
    [
        (TEXTS, {}, "no authors"),
        (TEXTS, {"metadata": FRAME[["author"]][:3]}, "4 texts and 3 rows"),
        (TEXTS, {"metadata": FRAME[["author"]].iloc[SHUFFLE]}, "out of order"),
        (TEXTS, {"metadata": FRAME[["author"]].assign(id=[2, 1, 3, 4])}, "out of order"),
        ([1, 2], {}, "must hold strings, not int"),
        ({"A": 7}, {}, "'A' must be a text or a list"),
        ({"text": TEXTS, "author": ["A"]}, {}, "make no table"),
        ({}, {}, "no text"),
        ("A long text. " * 100, {}, "one string"),
        ("", {}, "no file"),
        (7, {}, "source must be"),
        (FRAME, {"metadata": ["A"]}, "metadata must be"),
        (FRAME, {"vectors": MATRIX}, "vectors must be a dict"),
        (FRAME, {"vectors": {1: MATRIX}}, "name in vectors"),
        (FRAME, {"options": "utf-8"}, "options must be"),
        (FRAME, {"options": {"encodng": "utf-8"}}, "Did you mean 'encoding'"),
        (FRAME, {"options": {"columns": {"text": 1}}}, "corpus.columns.text must be"),
        (FRAME, {"options": {"columns": "text"}}, "corpus.columns must be a dict"),
        (FRAME, {"cache": 7}, "cache must be"),
        (FRAME, {"log": print}, "log must be"),
        (FRAME, {"chunk_words": MATRIX}, "chunk_words="),
    ],
    ids=lambda value: type(value).__name__,
)
def test_wrong_arguments_are_explained(source, arguments, message):
    with pytest.raises(InputError, match=message):
        load_corpus(source, **arguments)


@pytest.mark.parametrize("rows", [SHUFFLE, [1, 3], [0, 1]])
@pytest.mark.parametrize("numbers", [{"vectors": {"m": MATRIX}}, {"features": NUMBERS}])
def test_a_table_that_has_parted_from_its_numbers_is_refused(rows, numbers):
    corpus = load_corpus(FRAME, **numbers)
    with pytest.raises(InputError, match="sorted or filtered"):
        chunk_corpus(replace(corpus, table=corpus.table.iloc[rows]))


def test_the_length_of_a_chunk_can_be_a_numpy_integer():
    corpus = load_corpus({"A": "It rained all that day. " * 8})
    assert_frame_equal(chunk_corpus(corpus, np.int64(10)).table, chunk_corpus(corpus, 10).table)


def test_chunk_corpus_and_summary_want_a_corpus():
    for function in chunk_corpus, summary:
        with pytest.raises(InputError, match="that load_corpus returns, not DataFrame"):
            function(FRAME)
    assert len(chunk_corpus(load_corpus(FRAME), options={"sample": 1}).table) == 2


def test_a_corpus_shows_itself_in_a_line():
    corpus = load_corpus(FRAME.assign(year=1818), vectors={"m": MATRIX})
    assert repr(corpus) == "<Corpus 'Corpus': 4 texts in 2 groups; extra columns 'year'; vectors 'm'>"
