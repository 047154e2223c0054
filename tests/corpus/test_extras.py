import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from stylescope.corpus import chunk_corpus, extras, load_corpus, summary
from stylescope.corpus.schema import COLUMNS
from stylescope.runtime import scratch
from stylescope.runtime.cells import guard_cells

EXTRA = pd.DataFrame(
    {
        "words": [1818, 1823, 1826],
        "genre": pd.Categorical(["=gothic", "history", "=gothic"]),
        "printed": pd.to_datetime(["1818-01-01", "1823-02-19", None]),
    },
    list("abc"),
)
FRAME = EXTRA.assign(text=["One more day. " * 20, "", "The last man. " * 20], author="Shelley")


def test_extra_columns_follow_their_texts_through_dropping_cutting_and_sampling():
    corpus = chunk_corpus(load_corpus(FRAME), 10, {"sample": 4})
    assert list(corpus.table) == [*COLUMNS, *EXTRA] == [*COLUMNS, *corpus.extra_columns]
    assert_frame_equal(corpus.table[list(EXTRA)], EXTRA.loc[corpus.table["work"]].reset_index(drop=True))
    assert list(summary(corpus)["words"]) == [sum(len(text.split()) for text in corpus.table["text"])]


def test_metadata_adds_columns_and_replaces_the_cells_that_it_has():
    metadata = pd.DataFrame({"id": ["c"], "volumes": [3], "genre": ["dystopia"]})
    corpus = load_corpus(FRAME, metadata=metadata)
    assert corpus.table[["genre", "volumes"]].to_csv(index=False).split() == [
        "genre,volumes",
        "=gothic,",
        "dystopia,3",
    ]
    assert "corpus.columns.author=NAME" in corpus.warnings[0]


def test_an_ignored_column_keeps_out_of_the_way_and_the_table_reads_back(write):
    content = ",text,by,author,source,shelf\n0,a b,A,x,web,007\n1,c d,B,y,book,-1\n"
    options = {"columns": {"author": "by", "source": ""}}
    table = load_corpus(write({"t.csv": content}) / "t.csv", options=options).table
    assert table.iloc[0, len(COLUMNS) :].to_dict() == {
        "original_author": "x",
        "original_source": "web",
        "shelf": "007",
    }
    written = guard_cells(table).to_csv(index=False)
    assert_frame_equal(load_corpus(write({"u.csv": written}) / "u.csv").table, table)


def test_lists_blobs_long_texts_and_very_many_columns_are_left_out_with_a_note():
    wide = pd.DataFrame(1.0, FRAME.index, range(100))
    corpus = load_corpus(FRAME.assign(tags=[[1], [], []], scan=b"\xff", raw="a" * 1001).join(wide))
    assert corpus.extra_columns == [*EXTRA, *map(str, range(extras.MOST_COLUMNS - 3))]
    assert "'tags', 'scan', 'raw', '47', '48' and 51 more" in corpus.notes[0]


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl", "t.parquet"])
def test_a_large_file_keeps_the_same_columns_while_they_fit_in_memory(tmp_path, monkeypatch, name):
    table = pd.DataFrame({"text": [f"Text {row}" for row in range(200)], "author": "A", "year": range(200)})
    table = table.assign(prompt="Write. " * 20, late=[""] * 199 + ["a" * 1001])
    path = tmp_path / name
    {
        "t.csv": lambda: table.to_csv(path),
        "t.jsonl": lambda: table.to_json(path, orient="records", lines=True),
        "t.parquet": lambda: table.to_parquet(path),
    }[name]()
    small = load_corpus(path)
    monkeypatch.setattr(scratch, "LARGE_BYTES", 2000)
    monkeypatch.setattr(scratch, "BLOCK_BYTES", 500)
    assert small.extra_columns == ["year", "prompt"]
    assert_frame_equal(load_corpus(path).table, small.table)
    monkeypatch.setattr(extras, "MOST_BYTES", 10_000)
    assert_frame_equal(load_corpus(path).table, small.table.drop(columns="prompt"))
    assert "'prompt', 'late'" in load_corpus(path).notes[0]
