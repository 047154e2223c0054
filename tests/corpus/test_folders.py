import subprocess
import sys

import pytest

from stylescope.corpus import CorpusOptions, limits, load_corpus, summary
from stylescope.runtime.errors import InputError


def texts(*names):
    return {name: f"This is the text of {name}." for name in names}


def labels(corpus, *columns):
    return corpus.table[list(columns)].to_numpy().tolist()


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["Austen/emma.txt", "Eliot/the_mill.TXT"], [["Austen", "emma"], ["Eliot", "the_mill"]]),
        (["Austen/Emma/v1/1.txt", "Eliot/Mill/1.txt"], [["Austen", "Emma"], ["Eliot", "Mill"]]),
        (["Austen_Emma.txt", "Eliot_The_Mill_2.txt"], [["Austen", "Emma"], ["Eliot", "The_Mill"]]),
        (["corpus/Austen_Emma.txt", "corpus/Eliot_Mill.txt"], [["Austen", "Emma"], ["Eliot", "Mill"]]),
        (["all/Austen/emma.txt", "all/Eliot/mill.txt"], [["Austen", "emma"], ["Eliot", "mill"]]),
        (["primary_set/A_x.txt", "secondary_set/B_y.txt"], [["A", "x"], ["B", "y"]]),
        (["Austen/lady_s.txt", "Austen/the_w.txt"], [["Austen", "lady_s"], ["Austen", "the_w"]]),
        (["007_1e3.txt", "NA_x.txt", "None_y.txt"], [["007", "1e3"], ["NA", "x"], ["None", "y"]]),
        (["Raabe,-Wilhelm_St. Thomas.txt"], [["Raabe,-Wilhelm", "St. Thomas"]]),
    ],
)  # fmt: skip
def test_layouts_give_author_and_work(write, names, expected):
    corpus = load_corpus(write(texts(*names), "Données (2), final"))
    assert labels(corpus, "author", "work") == expected
    assert list(corpus.table["id"]) == [name[:-4] for name in names]
    assert corpus.name == "Données (2), final"
    assert corpus.warnings == ()


def test_decomposed_file_names_give_the_same_author(write):
    corpus = load_corpus(write(texts("Céline_a.txt", "Ce\u0301line_b.txt")))
    assert list(corpus.table["group"]) == ["Céline", "Céline"]


def test_odd_files_are_named_with_what_was_done(write):
    strays = {".DS_Store": b"\0", "README.md": "x", "readme.txt": "x", "p.png": b"PNG", "s.xml": "<a/>"}
    odd = {
        "A_empty.txt": "",
        "A_blank.txt": " \n",
        "A_one.txt": "Oui.\n",
        "A_a.txt": "a b",
        "B_b.txt": "a b\n",
    }
    corpus = load_corpus(write(strays | odd | {"._A_a.txt": b"\0"}))
    assert list(corpus.table["id"]) == ["A_a", "A_one", "B_b"]
    skipped, empty, single, duplicates = corpus.warnings
    assert all(f"'{name}'" in skipped for name in strays)
    assert empty.startswith("Left out 'A_blank', 'A_empty'")
    assert single.startswith("Kept 'A_one'")
    assert "duplicates: 'A_a', 'B_b'" in duplicates


def test_names_that_the_underscore_rule_merges(write):
    folder = write(texts("GPT_Hemingway_1.txt", "GPT_Shelley_1.txt", "Shelley_Frankenstein.txt"))
    with pytest.raises(InputError, match=r'corpus\.pattern="generator_author_\*\|author_work"'):
        load_corpus(folder)
    limited = "{generator=GPT, Claude}_author_*|author_work"
    for pattern in ("generator_author_*|author_work", limited, "{generator}_{author}_*.txt|{author}_{work}"):
        split = load_corpus(folder, options=CorpusOptions(pattern=pattern))
        assert list(split.table["group"]) == ["Hemingway_GPT", "Shelley_GPT", "Shelley"]
        assert split.warnings == ()
    with pytest.raises(InputError, match="'Shelley_Frankenstein' do not fit"):
        load_corpus(folder, options=CorpusOptions(pattern="generator_author_*"))
    with pytest.raises(InputError, match="must name some of"):
        load_corpus(folder, options=CorpusOptions(pattern="{auther}_{work}"))


def test_a_pattern_can_name_folders_and_sources(write):
    folder = write(texts("human/Plain/bus.txt", "llm/gpt/Woolf/bus.txt"))
    corpus = load_corpus(folder, options=CorpusOptions(pattern="llm/generator/author/*|human/author/work"))
    assert labels(corpus, "group", "work") == [["Plain", "bus"], ["Woolf_gpt", ""]]
    folder = write(texts("Plain/bus.txt", "Woolf/gpt-bus.txt"), "tied")
    corpus = load_corpus(folder, options=CorpusOptions(pattern="author/generator-source|author/*"))
    assert list(corpus.table["source"]) == ["", "Plain/bus"]


def test_metadata_overrides_names_and_matches_file_names(write):
    table = "File;Author;Generator;Source\nx\\GPT_1.txt;Woolf;gpt;a.txt\na;Woolf;;\ngone.txt;Z;;\n"
    folder = write(texts("x/GPT_1.txt", "x/a.txt", "y/b.txt") | {"metadata.csv": table})
    corpus = load_corpus(folder)
    assert labels(corpus, "group", "source") == [["Woolf_gpt", "x/a"], ["Woolf", ""], ["y", ""]]
    unlisted, unknown = corpus.warnings
    assert "'y/b'" in unlisted
    assert "'gone.txt'" in unknown


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("id,author\nother,A\n", "it has 'other' where the corpus has 'A_x'"),
        ("name,author\nA_x,A\n", "corpus.columns.id=NAME"),
        ("id,author\nA_x,A\nA_x.txt,B\n", "'A_x' more than once"),
    ],
)
def test_faulty_metadata_is_explained(write, table, message):
    with pytest.raises(InputError, match=message):
        load_corpus(write(texts("A_x.txt")), metadata=write({"m.csv": table}, "other") / "m.csv")


def test_a_link_back_to_the_corpus_is_not_followed(write):
    folder = write(texts("A/x.txt", "B/y.txt"))
    (folder / "A" / "loop").symlink_to(folder)
    assert list(load_corpus(folder).table["id"]) == ["A/x", "B/y"]


def test_nothing_to_read(write, tmp_path):
    with pytest.raises(InputError, match="no file or folder"):
        load_corpus(tmp_path / "absent")
    folder = write({"book.png": b"%PDF"})
    with pytest.raises(InputError, match=r"only 'book\.png'"):
        load_corpus(folder)
    with pytest.raises(InputError, match="not a kind of file"):
        load_corpus(folder / "book.png")


def test_limits_are_checked_before_reading(write, monkeypatch):
    with pytest.raises(InputError, match="over 20 folders deep"):
        load_corpus(write(texts("d/" * 21 + "A_x.txt"), "deep"))
    folder = write(texts("A_x.txt", "B_y.txt"))
    with (folder / "B_y.txt").open("r+b") as sparse:
        sparse.truncate(101_000_000)
    with pytest.raises(InputError, match=r"B_y\.txt' holds 101 MB, over the limit of 100 MB"):
        load_corpus(folder)
    monkeypatch.setattr(limits, "TEXTS", 1)
    with pytest.raises(InputError, match="over 1 rows or files"):
        load_corpus(folder)


def test_the_sample_says_that_it_is_model_written():
    corpus = load_corpus()
    assert "model-written" in corpus.description
    assert (corpus.language, corpus.warnings) == ("en", ())
    assert (corpus.table["source"] != "").equals(corpus.table["generator"] != "")


def test_importing_is_light():
    code = "import sys, stylescope.corpus; print({*sys.argv} & {*sys.modules})"
    heavy = ["lxml", "pooch", "openpyxl", "torch", "chardet", "pydantic"]
    assert subprocess.check_output([sys.executable, "-c", code, *heavy], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("folder", "works"),
    [
        ("novels-fr", {"Balzac": 2, "Flaubert": 2, "Maupassant": 2, "Proust": 1}),
        ("novels-tei", {"Balzac, Honoré de": 1, "Flaubert, Gustave": 1}),
        ("pydelta-expected", {"Fontane,-Theodor": 3, "Marlitt,-Eugenie": 3, "Raabe,-Wilhelm": 3}),
    ],
)
def test_real_folders(data, folder, works):
    assert summary(load_corpus(data / folder)).set_index("author")["works"].to_dict() == works
