import pandas as pd
import pytest

from stylescope.corpus import load_questioned
from stylescope.runtime.errors import InputError


def read(source, **options):
    return load_questioned(source, options).table.set_index("id")["text"].to_dict()


def test_a_table_needs_no_author_and_keeps_its_empty_texts_and_own_columns(write):
    corpus = load_questioned(write({"q.csv": "id,text,year\nx,a b,1818\ny,,1823\n"}) / "q.csv")
    assert corpus.table[["id", "text", "author", "year"]].to_numpy().tolist() == [
        ["x", "a b", "", "1818"],
        ["y", "", "", "1823"],
    ]
    assert (corpus.name, corpus.notes, corpus.warnings) == ("q", (), ())


def test_files_are_read_without_a_word_about_their_authors(write):
    corpus = load_questioned(write({"letter.txt": "a b", "Shelley_note.txt": "c d", "blank.txt": ""}))
    assert list(corpus.table["author"]) == ["Shelley", "letter"]
    assert (corpus.notes, corpus.warnings) == ((), ("Left out 'blank': the text is empty.",))


def test_notes_name_the_questioned_keys(write):
    content = "file,text\nx,Le café était déjà fermé\n".encode("cp1252")
    first, second = load_questioned(write({"q.csv": content}) / "q.csv").notes
    assert "questioned.columns.id" in first and "questioned.encoding" in second


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("q.csv", "id,body\nx,a b\n", {}, "questioned.columns.text=NAME"),
        ("q.csv", "id,text\nx,a b\n", {"columns": {"text": "body"}}, "questioned.columns.text=body"),
        ("q.txt", "a b", {"pattern": "author_work"}, "questioned.pattern=author_work"),
        ("q.txt", "a b", {"encoding": "klingon"}, "questioned.encoding=klingon"),
        ("q.txt", "a\0b", {}, "questioned.encoding"),
        ("q.txt", "", {}, r"is empty\. Add texts\.$"),
        ("corpus.pattern.png", "a b", {}, r"corpus\.pattern\.png' is not a kind"),
    ],
)
def test_errors_name_the_questioned_keys(write, name, content, options, message):
    with pytest.raises(InputError, match=message):
        load_questioned(write({name: content}) / name, options)


@pytest.mark.parametrize(
    "text", ["It was 1/2 past nine " * 500, "Too short to tell.", "夜" * 90, "Dear Sir,\nno"], ids=len
)
def test_a_string_of_prose_is_a_text(text):
    assert read(text) == {"1": text}


@pytest.mark.parametrize(
    "path", ["leter.txt", "My Documents/old letters", "letters to my aunt", "~nobody-here/a", ""]
)
def test_a_mistyped_path_is_not_a_text(path):
    with pytest.raises(InputError, match="no file or folder"):
        load_questioned(path)


def test_half_a_surrogate_pair_is_explained():
    with pytest.raises(InputError, match="not valid Unicode"):
        load_questioned(["a \ud800"])


def test_lists_series_and_mappings_keep_every_text_in_its_place():
    assert (
        read(["a b", "", "c d"]) == read(pd.Series(["a b", None, "c d"])) == {"1": "a b", "2": "", "3": "c d"}
    )
    named = {"text": "a b", "007": "c d"}
    assert read(named) == read(pd.Series(named)) == read(pd.Series(named).to_frame("text")) == named


@pytest.mark.parametrize("source", [None, 7, b"a b", [], [["a b"]], {"x": 7}])
def test_anything_else_is_refused(source):
    with pytest.raises(InputError, match="questioned"):
        load_questioned(source)


def test_an_author_is_a_claim_only_if_the_user_named_one(write):
    def claims(source, **options):
        corpus = load_questioned(source, options)
        return list(corpus.table["author"]), corpus.authors_inferred

    folder = write({"Ames_a.txt": "a b", "Bell_b.txt": "c d"})
    assert claims(folder) == (["Ames", "Bell"], True)
    assert claims(folder, pattern="author_work") == (["Ames", "Bell"], False)
    assert claims(folder, pattern="*_work") == (["", ""], False)
    assert claims(write({"metadata.csv": "id,author\nAmes_a,Cole\n"})) == (["Cole", ""], False)
    assert claims(pd.DataFrame({"text": ["a b"], "author": "Cole"})) == (["Cole"], False)
    assert claims(pd.DataFrame({"text": ["a b"], "group": "spam"})) == ([""], False)
