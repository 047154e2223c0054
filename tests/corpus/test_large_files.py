"""Large files, made small by lowering the size from which a file counts as large."""

import io
import mmap
import tempfile
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

from stylescope.corpus import chunk_corpus, limits, load_corpus
from stylescope.runtime import scratch
from stylescope.runtime.errors import InputError

N = 200
TABLE = pd.DataFrame(
    {
        "id": [f"{number:03}" for number in range(N)],
        "text": [
            f'Text {number} says "so",\nand {"café" if number > 150 else "more"}.' for number in range(N)
        ],
        "author": ["NA", "Bo"] * (N // 2),
        "work": [""] * 150 + ["Late"] * 50,
    }
)
VECTORS = np.random.default_rng(0).normal(size=(N, 12)).astype(np.float16).astype(np.float32)
ORDER = np.random.default_rng(1).permutation(N)
IDS = TABLE["id"].to_numpy(str)


@pytest.fixture(autouse=True)
def small_is_large(monkeypatch):
    monkeypatch.setattr(scratch, "LARGE_BYTES", 2000)
    monkeypatch.setattr(scratch, "BLOCK_BYTES", 500)


def mapped_file(array):
    """The name of the file that an array is mapped from: None if it has none, and False if there is none."""
    while isinstance(array.base, np.ndarray):
        array = array.base
    return array.filename if isinstance(array.base, mmap.mmap) else False


def json_lines(table):
    """With no key for an empty cell, so that a column first appears in a late block."""
    return "\n".join(row[row != ""].to_json() for _, row in table.iterrows())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", TABLE.to_csv(index=False)),
        ("t.csv", ("My corpus\n\n" + TABLE.assign(x=1).to_csv(index=False, sep=";")).encode("utf-8-sig")),
        ("t.csv", TABLE.to_csv(index=False).replace("\n", "\r\n").encode("cp1252")),
        ("t.tsv", TABLE.to_csv(index=False, sep="\t").encode("utf-16")),
        ("t.jsonl", json_lines(TABLE)),
        ("t.jsonl", TABLE.to_json(orient="records", indent=1)),
        ("t.parquet", TABLE.assign(vector=list(VECTORS)).set_index("id").to_parquet(row_group_size=70)),
    ],
    ids=["csv", "titled", "cp1252", "utf-16", "jsonl", "indented", "parquet"],
)
def test_a_table_read_in_blocks_is_the_same_table(write, name, content):
    assert_frame_equal(load_corpus(write({name: content}) / name).table[list(TABLE)], TABLE)


def test_a_parquet_index_of_consecutive_ids_is_kept(tmp_path):
    TABLE.drop(columns="id").set_axis(pd.RangeIndex(5, N + 5, name="id")).to_parquet(tmp_path / "t.parquet")
    assert list(load_corpus(tmp_path / "t.parquet").table["id"]) == [str(n) for n in range(5, N + 5)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.jsonl", json_lines(TABLE) + "\n{oops", "Line 201 "),
        ("t.jsonl", json_lines(TABLE) + '\n{"text": [1]}', "holds lists"),
        ("t.csv", TABLE.to_csv(index=False) + "a,b,c,d,e\n", "Row 202 "),
        ("t.csv", TABLE.to_csv(index=False) + 'a,"b', "Row 202 .* quotation mark"),
        ("t.csv", TABLE.to_csv(index=False) + "\0", "NUL"),
        ("t.csv", TABLE.rename(columns={"author": "who"}).to_csv(index=False), "no 'author' .* 'who'"),
    ],
    ids=["json", "list", "wide", "quote", "nul", "column"],
)
def test_a_late_fault_is_named(write, name, content, message):
    with pytest.raises(InputError, match=message):
        load_corpus(write({name: content}) / name)


def test_texts_stay_out_of_memory_when_read_thinned_and_cut(write):
    texts = {f"A_{n}.txt": f"It was day {n}. " * 5000 for n in range(10)} | {"B_empty.txt": " "}
    folder, before = write(texts), pa.total_allocated_bytes()
    corpus = load_corpus(folder)
    chunks = chunk_corpus(corpus, 10_000)
    assert list(corpus.table["text"]) == list(texts.values())[:10]
    assert len(chunks.table) == 20
    assert pa.total_allocated_bytes() - before < len(texts["A_0.txt"])


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_an_npz_in_the_corpuss_order_is_mapped_in_place_as_it_is(tmp_path, dtype):
    np.savez(tmp_path / "v.npz", ids=IDS, vectors=VECTORS.astype(dtype))
    found = load_corpus(TABLE, vectors={"m": tmp_path / "v.npz"}).vectors["m"]
    assert (found.dtype, str(mapped_file(found))) == (dtype, str(tmp_path / "v.npz"))
    assert_array_equal(found, VECTORS)


@pytest.mark.parametrize(
    "name",
    ["v.npz", "packed.npz", "fortran.npz", "swapped.npz", "v.csv", "v.parquet", "l.parquet", "l.jsonl"],
)
def test_vectors_in_another_order_are_joined_into_a_mapped_file(tmp_path, name):
    path, ids, vectors = tmp_path / name, IDS[ORDER], VECTORS[ORDER]
    wide = pd.DataFrame(vectors, pd.Index(ids, name="id")).rename(columns=str)
    lists = pd.DataFrame({"id": ids, "embedding": list(vectors)})
    {
        "v.npz": lambda: np.savez(path, ids=ids, vectors=vectors),
        "packed.npz": lambda: np.savez_compressed(path, ids=ids, vectors=vectors),
        "fortran.npz": lambda: np.savez(path, ids=ids, vectors=np.asfortranarray(vectors)),
        "swapped.npz": lambda: np.savez(path, ids=ids, vectors=vectors.astype(">f4")),
        "v.csv": lambda: wide.astype(float).to_csv(path),
        "v.parquet": lambda: wide.to_parquet(path),
        "l.parquet": lambda: lists.to_parquet(path),
        "l.jsonl": lambda: path.write_text(
            "\n".join(f'{{"id": "{text_id}", "v": {row.tolist()}}}' for text_id, row in lists.to_numpy())
        ),
    }[name]()
    found = load_corpus(TABLE, vectors={"m": path}).vectors["m"]
    assert_array_equal(found, VECTORS)
    assert found.dtype == (np.float64 if path.suffix in (".csv", ".jsonl") else np.float32)
    assert found.flags.c_contiguous
    assert mapped_file(found) is not False


def test_features_are_read_in_blocks(write):
    features = pd.DataFrame(VECTORS[:, :2].astype(float), columns=["x", "y"])
    content = features.assign(id=IDS, work=["1"] * 150 + ["Late"] * 50).iloc[::-1].to_csv(index=False)
    assert_frame_equal(load_corpus(TABLE, features=write({"f.csv": content}) / "f.csv").features, features)


def test_a_late_vector_that_is_not_finite_or_too_short_is_named(tmp_path):
    np.savez(tmp_path / "v.npz", ids=IDS, vectors=np.where(IDS[:, None] == "190", np.inf, VECTORS))
    with pytest.raises(InputError, match="vector of '190' has"):
        load_corpus(TABLE, vectors={"m": tmp_path / "v.npz"})
    pd.DataFrame({"id": IDS, "v": [*VECTORS[:-1], VECTORS[-1, :5]]}).to_parquet(tmp_path / "v.parquet")
    with pytest.raises(InputError, match="'199'"):
        load_corpus(TABLE, vectors={"m": tmp_path / "v.parquet"})


def test_a_damaged_npz_is_refused_though_it_could_be_mapped(tmp_path):
    np.savez(path := tmp_path / "v.npz", ids=IDS, vectors=VECTORS)
    path.write_bytes(path.read_bytes().replace(VECTORS[150].tobytes(), VECTORS[0].tobytes()))
    with pytest.raises(InputError, match="CRC"):
        load_corpus(TABLE, vectors={"m": path})


def test_an_npz_is_refused_by_what_its_headers_claim(tmp_path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<U1", "fortran_order": False, "shape": (10**9,)})
    with zipfile.ZipFile(tmp_path / "v.npz", "w") as archive:
        for name in ("ids.npy", "vectors.npy"):
            archive.writestr(name, header.getvalue())
    with pytest.raises(InputError, match="over 2,000,000 rows"):
        load_corpus(TABLE, vectors={"m": tmp_path / "v.npz"})


@pytest.mark.parametrize(
    ("limit", "message"), [("TEXTS", "over 100 rows"), ("STREAMED_BYTES", "the limit of")]
)
def test_streamed_tables_have_limits(write, monkeypatch, limit, message):
    monkeypatch.setattr(limits, limit, 100)
    folder = write({"t.csv": TABLE.to_csv(), "t.jsonl": json_lines(TABLE), "t.parquet": TABLE.to_parquet()})
    for path in folder.iterdir():
        with pytest.raises(InputError, match=message):
            load_corpus(path)


def test_an_unusable_temporary_folder_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    with pytest.raises(InputError, match="TMPDIR"):
        load_corpus(TABLE.astype(object))
