from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

from stylescope.corpus import CorpusOptions, chunk_corpus, load_corpus
from stylescope.runtime.cells import guard_cells
from stylescope.runtime.errors import InputError

CORPUS = pd.DataFrame({"id": ["007", "1e3", "-c"], "text": ["a b", "c d", "e f"], "author": ["A", "A", "B"]})
VECTORS = np.random.default_rng(0).normal(size=(3, 4))


def with_features(write, content):
    return load_corpus(CORPUS, features=write({"f.csv": content}) / "f.csv")


@pytest.mark.parametrize("name", ["v.npz", "v.csv", "v.parquet", "lists.parquet", "lists.jsonl"])
def test_vectors_join_by_id_and_need_no_text(tmp_path, name):
    order, path = [2, 0, 1], tmp_path / name
    ids = CORPUS["id"][order].tolist()
    wide = pd.DataFrame(VECTORS[order], pd.Index(ids, name="id")).rename(columns=str)
    lists = pd.DataFrame({"id": ids, "embedding": VECTORS[order].tolist()})
    {
        "v.npz": lambda: np.savez(path, ids=ids, vectors=VECTORS[order]),
        "v.csv": lambda: wide.to_csv(path),
        "v.parquet": lambda: wide.to_parquet(path),
        "lists.parquet": lambda: lists.to_parquet(path),
        "lists.jsonl": lambda: path.write_text(
            "\n".join(f'{{"id": "{text_id}", "v": {row}}}' for text_id, row in lists.to_numpy())
        ),
    }[name]()
    corpus = load_corpus(CORPUS.drop(columns="text"), vectors={"mine": path})
    assert_array_equal(corpus.vectors["mine"], VECTORS)
    assert list(corpus.table["text"]) == ["", "", ""]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("007,1,2\n1e3,nan,2\n-c,1,2", "vector of '1e3' has a missing, NaN or infinite"),
        ("007,1,2\n1e3,1,2\n-c,1,inf", "vector of '-c' has"),
        ("007,1,2\n1e3,1\n-c,1,2", "have 2 numbers, but not those of '1e3'"),
        ("007,1,2\n1e3,1,2,3\n-c,1,2", "starts with '1e3'"),
        ("007,1,2\n-c,1,2", "no row for '1e3'"),
        ("007,1,2\n1e3,1,2\n-c,1,2\nz,1,2", "rows for 'z', which the corpus lacks"),
        ("007,1,2\n1e3,1,2\n-c,1,2\n-c,1,2", "'-c' more than once"),
    ],
)
def test_faulty_vectors_name_the_ids(write, rows, message):
    with pytest.raises(InputError, match=message):
        load_corpus(CORPUS, vectors={"m": write({"v.csv": f"id,x,y\n{rows}\n"}) / "v.csv"})


@pytest.mark.parametrize(
    "arrays",
    [
        {"ids": np.array(CORPUS["id"], dtype=object), "vectors": VECTORS},
        {"ids": list(CORPUS["id"]), "vectors": VECTORS[:2]},
        {"vectors": VECTORS},
    ],
)
def test_faulty_npz_says_how_to_write_one(tmp_path, arrays):
    np.savez(tmp_path / "v.npz", **arrays)
    with pytest.raises(InputError, match=r"numpy\.savez"):
        load_corpus(CORPUS, vectors={"m": tmp_path / "v.npz"})


@pytest.mark.parametrize(
    "content",
    [
        "id,work\n-c,3\n007,0.5\n1e3,1.234\n",
        "Scores\n\nID;work\n007;0,5\n1e3;1,234\n-c;3\n",
        '"","work"\n"007",0.5\n"1e3",1.234\n"-c",3\n',
        ",id,author,work\n0,007.txt,A,0.5\n1,1e3.txt,A,1.234\n2,-c.txt,B,3\n",
    ],
)
def test_features_as_users_save_them(write, content):
    assert with_features(write, content).features.to_dict("list") == {"work": [0.5, 1.234, 3.0]}


def test_empty_feature_cells_are_kept_and_named(write):
    corpus = with_features(write, "id,x,y\n007,1,\n1e3,2,NA\n-c,3,4\n")
    assert_array_equal(corpus.features["y"], [np.nan, np.nan, 4])
    assert "'y' for '007', '1e3'" in corpus.warnings[0]


@pytest.mark.parametrize("cell", ["inf", "high", '"1,234"', "5%"])
def test_other_feature_cells_are_refused(write, cell):
    with pytest.raises(InputError, match="in column 'x', for '1e3'"):
        with_features(write, f"id,x\n007,1\n1e3,{cell}\n-c,3\n")


def test_our_own_feature_table_reads_back(write):
    features = pd.DataFrame(VECTORS, columns=["Entropy", "-ing", "TAG", "words"])
    written = guard_cells(pd.concat([CORPUS["id"], features], axis=1)).to_csv(index=False)
    assert_frame_equal(with_features(write, written).features, features, check_exact=True)


def test_features_of_sampled_chunks_read_back(write):
    folder = write({f"{name}_x.txt": f"{name} went home. " * 2000 for name in "AB"}, "novels")
    options = CorpusOptions(sample=5)
    chunks = chunk_corpus(load_corpus(folder), "auto", options).table
    path = write({"f.csv": chunks[["id"]].assign(x=range(10)).to_csv(index=False)}) / "f.csv"
    again = chunk_corpus(load_corpus(folder, features=path, options=options), "auto", options)
    assert_frame_equal(again.table, chunks)
    assert list(again.features["x"]) == list(range(10))
    with pytest.raises(InputError, match="need the chunk_words"):
        load_corpus(folder, features=path, options=options, chunk_words=100)


def test_a_row_for_an_empty_text_is_dropped_with_it(write):
    path = write({"f.csv": "id,x\n007,1\n1e3,2\n-c,3\n"}) / "f.csv"
    corpus = load_corpus(CORPUS.assign(text=["a b", "", "c d"]), features=path)
    assert list(corpus.features["x"]) == [1, 3]


def test_other_parquet_columns_never_become_dimensions(tmp_path):
    path, ids = tmp_path / "v.parquet", CORPUS[["id"]].assign(made=pd.Timestamp("2026-01-01"))
    ids.assign(tokens=7, vector=list(VECTORS)).to_parquet(path)
    assert_array_equal(load_corpus(CORPUS, vectors={"m": path}).vectors["m"], VECTORS)
    ids.assign(x=1.0).to_parquet(path)
    with pytest.raises(InputError, match="column 'made'"):
        load_corpus(CORPUS, vectors={"m": path})
    ids.assign(first=list(VECTORS), second=list(VECTORS)).to_parquet(path)
    with pytest.raises(InputError, match="'first', 'second'"):
        load_corpus(CORPUS, vectors={"m": path})


def test_a_damaged_header_and_huge_values_are_explained(write, tmp_path):
    corpus = write({"c.csv": "id,author,text\na,A,One.\nb,B,Two.\n"}) / "c.csv"
    np.savez(tmp_path / "huge.npz", ids=["a", "b"], vectors=[[1.0], [1e200]])
    with pytest.raises(InputError, match=r"'b' has .* over 3e38"):
        load_corpus(corpus, vectors={"v": tmp_path / "huge.npz"})
    with ZipFile(tmp_path / "huge.npz") as whole, ZipFile(tmp_path / "bad.npz", "w") as damaged:
        for name in whole.namelist():
            damaged.writestr(name, whole.read(name).replace(b"(2, 1)", b"(2, 1 "))
    with pytest.raises(InputError, match="does not hold plain"):
        load_corpus(corpus, vectors={"v": tmp_path / "bad.npz"})
