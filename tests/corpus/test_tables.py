import json

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from stylescope.corpus import Columns, CorpusOptions, load_corpus, summary
from stylescope.runtime.cells import guard_cells, unguard
from stylescope.runtime.errors import InputError

TABLE = pd.DataFrame(
    {
        "id": ["1e3", "007", "-x", "d"],
        "text": [
            '"Non", dit-elle; l’été\nfinit.',
            "=SUM(A1) <script> {{x}} ${x} $x$",
            "- Oui, là.",
            "Καλή μέρα",
        ],
        "author": ["NA", "None", "007", "=Céline"],
        "generator": ["", "", "", "@gpt"],
        "source": ["", "", "", "-x"],
    }
)
WRITERS = {
    "plain.csv": lambda path: TABLE.to_csv(path, index=False),
    "indexed.csv": TABLE.to_csv,
    "excel.csv": lambda path: TABLE.rename(columns=lambda name: f" {name.upper()}").to_csv(
        path, index=False, sep=";", encoding="utf-8-sig", lineterminator="\r\n"
    ),
    "titled.csv": lambda path: path.write_bytes(
        f"sep=;\nMy corpus, final;;;;\n\n{TABLE.to_csv(index=False, sep=';')};;;;\n\n".encode()
    ),
    "unicode.tsv": lambda path: TABLE.to_csv(path, index=False, sep="\t", encoding="utf-16"),
    "plain.xlsx": lambda path: TABLE.to_excel(path, index=False),
    "offset.xlsx": lambda path: TABLE.to_excel(path, index=False, startrow=3, startcol=2),
    "records.json": lambda path: TABLE.to_json(path, orient="records"),
    "columns.json": TABLE.to_json,
    "by_id.json": lambda path: TABLE.set_index("id").to_json(path, orient="index"),
    "wrapped.json": lambda path: path.write_text(json.dumps({"n": 4, "data": TABLE.to_dict("records")})),
    "lines.jsonl": lambda path: TABLE.replace("", None).to_json(path, orient="records", lines=True),
    "plain.parquet": TABLE.to_parquet,
    "indexed.parquet": TABLE.set_index("id").to_parquet,
}


def load(write, name, content, **columns):
    return load_corpus(write({name: content}) / name, options=CorpusOptions(Columns(**columns)))


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_keeps_cells_as_typed(tmp_path, name):
    WRITERS[name](tmp_path / name)
    corpus = load_corpus(tmp_path / name)
    assert corpus.table[list(TABLE)].to_numpy().tolist() == TABLE.to_numpy().tolist()
    assert list(corpus.table["group"]) == ["NA", "None", "007", "=Céline_@gpt"]
    assert corpus.warnings == ()


def test_a_dataframe_is_read_and_left_alone():
    frame = pd.DataFrame({"Text": ["a b", "c d"], "author": [7.0, None], "generator": [None, "gpt"]})
    before = frame.copy()
    assert load_corpus(frame).table[["id", "group"]].to_numpy().tolist() == [["1", "7"], ["2", "gpt"]]
    assert_frame_equal(frame, before)


def test_cells_of_bytes_are_read_as_utf8():
    assert load_corpus(pd.DataFrame({"text": ["l’été".encode()], "author": "A"})).table["text"][0] == "l’été"
    with pytest.raises(InputError, match="not valid Unicode"):
        load_corpus(pd.DataFrame({"text": [b"\xe9t\xe9"], "author": "A"}))


def test_json_numbers_stay_as_typed_and_nested_fields_can_be_mapped(write):
    corpus = load(write, "t.jsonl", '{"id": 1e3, "text": "a\u2028b", "by": {"name": 1.50}}', author="by.name")
    assert corpus.table.loc[0, ["id", "text", "author"]].tolist() == ["1e3", "a\u2028b", "1.50"]


def test_unquoted_tsv_keeps_its_quotation_marks(write):
    assert load(write, "t.tsv", 'text\tauthor\n"No," he said.\tA\n').table["text"][0] == '"No," he said.'


def test_spaces_after_separators_are_not_text(write):
    table = load(write, "t.csv", 'author, text\nA, "Well, no"\nB, Oh yes\n').table
    assert list(table["text"]) == ["Well, no", "Oh yes"]


def test_a_file_column_that_repeats_is_not_the_id(write):
    assert list(load(write, "t.csv", "file,text,author\nf,a b,A\nf,c d,A\n").table["id"]) == ["1", "2"]


def test_a_cell_can_hold_a_novel(write):
    assert len(load(write, "t.csv", f"text,author\n{'word ' * 250_000},A\n").table["text"][0]) == 1_250_000


def test_columns_can_be_mapped_and_ignored(write):
    corpus = load(write, "t.csv", "Body,By,source\na b,A,web\n", text="body", author="By", source="")
    assert corpus.table.loc[0, ["text", "author", "source"]].tolist() == ["a b", "A", ""]
    assert corpus.warnings == ()
    with pytest.raises(InputError, match="Did you mean 'writer'"):
        load(write, "t.csv", "text,writer\na b,A\n", author="writter")


def test_the_sheet_with_the_texts_is_found(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"About": ["notes"]}).to_excel(book, sheet_name="About")
        TABLE.to_excel(book, sheet_name="Texts")
        TABLE.to_excel(book, sheet_name="More")
    corpus = load_corpus(tmp_path / "t.xlsx")
    assert list(corpus.table["id"]) == list(TABLE["id"])
    assert "not 'More'" in corpus.warnings[0]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "", "no rows of data"),
        ("t.csv", "text,author\n", "no rows of data"),
        ("t.csv", "text,class\na b,A\n", "no 'author' column; it has 'text', 'class'"),
        ("t.csv", "body,author\na b,A\n", "corpus.columns.text=NAME"),
        ("t.csv", "text,Text,author\na,b,A\n", "Keep one"),
        ("t.csv", "text,author\nWell, no,A\n", "Row 2 .* 3 cells under a header of 2"),
        ("t.csv", 'text,author\na b,A\n"open,B\nc d,C\n', "Row 3 .* quotation mark"),
        ("t.csv", "id,text,author\nx,a b,A\nx,c d,B\n", "'x' more than once"),
        ("t.csv", "id,text,author\nx,a b,A\n,c d,B\n", "row '2' .* has no id"),
        ("t.csv", "id,text,author\nx,a b,A\ny,c d,\n", "'y' has no author"),
        ("t.csv", "text,author,group\na b,A,G\nc d,B,G\n", "Group 'G' .* mixes 'A', 'B'"),
        ("t.csv", "text,author,generator\na b,A_x,\nc d,A,x\n", "Group 'A_x' .* mixes 'A_x', 'A/x'"),
        ("t.jsonl", '{"text": "a"}\n{"text": \n', "Line 3 .* not JSON"),
        ("t.json", '["a", "b"]', "one object a text"),
        ("t.json", '[{"text": ["a"], "author": "A"}]', "holds lists"),
        ("t.json", '[{"text": "a \\ud83d", "author": "A"}]', "surrogate"),
        pytest.param("t.json", "[" * 100_000, "nested too deeply", id="deep"),
        ("t.xlsx", "text,author", "not a readable workbook"),
        ("t.parquet", "text,author", "not a readable Parquet"),
    ],
)
def test_faults_are_explained(write, name, content, message):
    with pytest.raises(InputError, match=message) as raised:
        load(write, name, content)
    assert name in str(raised.value)


def test_unknown_sources_are_flagged_and_spellings_are_unified(write):
    corpus = load(write, "t.csv", "id,text,author,source\nx,a b,Woolf,\ny,c d,woolf,gone\n")
    assert list(corpus.table["source"]) == ["", "gone"]
    assert list(corpus.table["group"]) == ["Woolf", "Woolf"]
    assert "The source of 'y' names no text ('gone')" in corpus.warnings[0]


def test_summary_counts_each_group(write):
    table = "text,author,generator,strategy,work\na b c,A,,,w\nd e,A,,,v\nf g,A,,,v\nh i,A,gpt,zero,\n"
    assert summary(load(write, "t.csv", table)).to_numpy().tolist() == [
        ["A", "A", "", "", 3, 2, 7, "1"],
        ["A_gpt_zero", "A", "gpt", "zero", 1, 0, 2, "4"],
    ]


def test_guarding_touches_only_risky_strings():
    frame = pd.DataFrame(
        {"=h": ["=1", "'tis", "\tx", None], "n": [-1.5, 2, 3, 4], "m": [-1, "-a", "'+", "a=b"]}
    )
    assert guard_cells(frame).to_csv(index=False, lineterminator="\n") == (
        "'=h,n,m\n'=1,-1.5,-1\n'tis,2.0,'-a\n'\tx,3.0,''+\n,4.0,a=b\n"
    )
    assert frame.iloc[0, 0] == "=1"


@settings(derandomize=True, deadline=None)
@given(st.text("'=+-@\t\ra", max_size=4))
def test_guarding_is_safe_and_reversible(cell):
    guarded = guard_cells(pd.DataFrame({"x": [cell]}))["x"][0]
    assert not guarded.startswith(tuple("=+-@\t\r"))
    assert unguard(guarded) == cell


def test_a_guarded_corpus_table_reads_back_the_same(write):
    table = load_corpus(TABLE).table
    assert_frame_equal(load(write, "t.csv", guard_cells(table).to_csv(index=False)).table, table)
    assert load(write, "t.csv", "text,author\n'-and so,A\n").table["text"][0] == "'-and so"


def test_austen_and_dickens_read_alike_from_json_and_csv(data):
    folder = data / "austen-dickens"
    human = load_corpus(folder / "class1_human_paragraphs.json").table
    mixed = load_corpus(
        folder / "paragraphs_dataset.csv", options=CorpusOptions(Columns(author="class"))
    ).table
    assert mixed["group"].value_counts().to_dict() == {"human": 3328, "ai_neutral": 500, "ai_styled": 500}
    assert list(human["text"]) == list(mixed["text"][:3328])
    assert human["work"].nunique() == 10


def test_a_nested_parquet_field_is_named_with_a_dot(tmp_path):
    pd.DataFrame({"text": ["a b"], "meta": [{"name": "Zoé"}]}).to_parquet(tmp_path / "t.parquet")
    options = CorpusOptions(columns=Columns(author="meta.name"))
    assert list(load_corpus(tmp_path / "t.parquet", options=options).table["author"]) == ["Zoé"]


def test_a_workbook_damaged_within_names_the_file(tmp_path):
    TABLE.to_excel(path := tmp_path / "t.xlsx", index=False)
    whole, name = path.read_bytes(), b"xl/worksheets/sheet1.xml"
    start = whole.index(name) + len(name)
    path.write_bytes(whole[:start] + b"\xff" * 20 + whole[start + 20 :])
    with pytest.raises(InputError, match=r"t\.xlsx' is not a readable workbook"):
        load_corpus(path)
