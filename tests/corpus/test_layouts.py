"""Layouts of folders: those that have one meaning, and those that are refused with a way out."""

import re

import pandas as pd
import pytest

from stylescope.corpus import load_corpus, load_questioned
from stylescope.runtime.errors import InputError

STYLO_OUTPUTS = (
    "words_avoided, words_preferred, distance_table_100mfw_0c, freq_table_primary_set, final_results, "
    "stylo_config, oppose_config, wordlist, table_with_frequencies, features_analyzed_100mfw_0c"
)


def files(names):
    """Text files from "a, b/c", or files of another kind from "d.csv"."""
    paths = [name if re.search(r"\.\w{2,4}$", name) else f"{name}.txt" for name in names.split(", ")]
    return {path: f"This is the text of {path}." for path in paths}


def groups(folder, **options):
    return " ".join(load_corpus(folder, options=options).table["group"])


def tei(author):
    header = (
        f"<teiHeader><fileDesc><titleStmt><title>T</title><author>{author}</author></titleStmt></fileDesc>"
    )
    return f"<TEI>{header}</teiHeader><text><body><p>By {author} alone.</p></body></text></TEI>"


def ebook(author):
    return f"Title: T\nAuthor: {author}\n\n*** START OF THE PROJECT GUTENBERG EBOOK T ***\nBy {author} alone."


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("Ames - One, Ames - Two, Jo Bell - A_B", "Ames Ames Jo Bell"),
        ("Ames, Bell", "Ames Bell"),
        ("Charles Ames, Charles Bell", "Charles Ames Charles Bell"),
        ("Ames_King_Log, Ames_King_Owl, Ames_Red_Sky, Bell_Old_Elm", "Ames Ames Ames Bell"),
        ("Ames_Sea, James_Old_Elm, James_Red_Sky", "Ames James James"),
        ("Ames/Old_Elm, Ames/Red_Sky, Bell/Far_Sea, Bell/Old_Owl, Bell/Wet_Day", "Ames Ames Bell Bell Bell"),
        ("Ames/King_Log, Ames/King_Owl, Ames/Red_Sky, Bell/Old_Elm", "Ames Ames Ames Bell"),
        ("aames/ames_sea, bames/ames_sky", "aames bames"),
        ("Ames - Owl.md, Ames_Sea, Bell_Sky, Cole_Elm", "Ames Ames Bell Cole"),
        ("Ames/Sea, Bell/Sky, disputed/letter", "Ames Bell"),
        ("Ames1, Ames2, Bell1", "Ames Ames Bell"),
        ("ames_1, ames_2, bell_1", "ames ames bell"),
        ("s01_essay, s02_essay", "s01 s02"),
        ("1001_1, 1001_2, 1002_1", "1001 1001 1002"),
        ("Ames_Sea_1, Ames_Sky_1, Bell_Sea_1", "Ames Ames Bell"),
        ("Ames_Notes, Bell_Gemini, Cole_Bell, Mistral_Mireio", "Ames Bell Cole Mistral"),
        ("Ames_The_Mill, Ames_The_Sea, Ames_Lady_Susan, Bell_The_End", "Ames Ames Ames Bell"),
        ("Ames_One, Bell_One, Page_One", "Ames Bell Page"),
        ("author1_text1, author2_text2", "author1 author2"),
        ("Ames/A_Tale, Ames/On_Time, Bell/A_Song, Bell/On_Love", "Ames Ames Bell Bell"),
        ("Ames/Sea/1, French/Sky/1", "Ames French"),
        ("Ames_One, anon_Two, Bell_One", "Ames Bell anon"),
        ("Толстой_Война, Чехов_Степь, 鲁迅_故乡", "Толстой Чехов 鲁迅"),
        ("Ames/Lady_Susan, Ames/Mansfield_Park, Bell/Silas_Marner", "Ames Ames Bell"),
        ("Ames/Sea_1, Ames/Sky_1, Bell/Sea_1", "Ames Ames Bell"),
        ("Ames/Ames_Sea, Bell/JBell_Sea, Cole_Sea", "Ames Bell Cole"),
        ("Ames/Sea/ch1, Ames/Sky/ch1, Bell/Sea/ch1", "Ames Ames Bell"),
        ("Ames/letters/mother, Bell/letters/aunt", "Ames Bell"),
        ("Ames/Sea, Ames/Tales/Owl, Bell/Sky", "Ames Ames Bell"),
        ("Ames/notes, Bell/001", "Ames Bell"),
        ("Ames/Lady_Susan, Ames/The_Watsons", "Ames Ames"),
        ("train/Ames/1, train/Bell/1, test/Ames/2", "Ames Ames Bell"),
        ("Ames/train/1, Ames/test/2, Bell/train/1", "Ames Ames Bell"),
        ("novels/ames_one, novels/bell_one", "ames bell"),
        ("Thesis/Ames_One, Thesis/Bell_One", "Ames Bell"),
        ("fiction/a, poetry/b", "fiction poetry"),
        ("Shelley_One, Shelley_Two, shelley_Three, SHELLEY _Four", "Shelley Shelley Shelley Shelley"),
        ("Jo Ames/a, jo_ames/b, Jo  Ames/c, Jo Ames/d", "Jo Ames Jo Ames Jo Ames Jo Ames"),
    ],
)  # fmt: skip
def test_a_layout_with_one_meaning_is_read_so(write, names, expected):
    corpus = load_corpus(write(files(names)))
    assert (" ".join(corpus.table["group"]), corpus.warnings) == (expected, ())
    assert set(corpus.table["generator"]) == {""}


@pytest.mark.parametrize(
    "layout", ["{}_One", "corpus/{}_One", "books/{}_One", "Thesis/{}_One", "{}/One", "all/{}/One", "{} - One"]
)
@pytest.mark.parametrize(
    "strays",
    ["notes", "ideas, odd_things, Notes 2024, reading_list, README_1", "Untitled, Method.md, notes/may"],
)
def test_a_stray_neither_is_an_author_nor_merges_the_others(write, layout, strays):
    authors = ["Ames", "Bell", "Cole"][: 2 if strays == "notes" else 3]
    corpus = load_corpus(write(files(", ".join([*map(layout.format, authors), strays]))))
    assert list(corpus.table["group"]) == authors
    assert all(f"'{stray}'" in corpus.warnings[0] for stray in files(strays))


@pytest.mark.parametrize(
    "beside",
    [
        STYLO_OUTPUTS,
        "Paper_Draft, Cole, old/Ames_One",
        "wordlist, old/Ames_One, work_CA_100_MFWs_Culled_0__Classic Delta_001.pdf",
        f"primary_set/Ames_One, secondary_set/Cole_One, {STYLO_OUTPUTS}",
        "out/run.json, out/report.html, out/tables/mine",
    ],
    ids=len,
)
def test_a_working_folder_gives_the_texts_of_its_corpus(write, beside):
    folder = write(files(f"corpus/Ames_One, corpus/Bell_One, {beside}"), "work")
    for options in ({}, {"pattern": "author_work"}):
        assert list(load_corpus(folder, options=options).table["id"]) == [
            "corpus/Ames_One",
            "corpus/Bell_One",
        ]


def test_a_working_folder_without_a_corpus_gives_its_sets(write):
    assert (
        groups(write(files(f"primary_set/Ames_One, secondary_set/Bell_One, {STYLO_OUTPUTS}"))) == "Ames Bell"
    )


def test_an_llm_s_folder_is_not_a_person_s(write):
    table = load_corpus(write(files("claude/1, gpt-4/the_sea, human/1"))).table
    assert table[["author", "generator"]].to_numpy().tolist() == [
        ["", "claude"],
        ["", "gpt-4"],
        ["human", ""],
    ]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("GPT_Shelley_1, Shelley_One", "Shelley_GPT Shelley"),
        ("GPT_Hemingway_1, GPT_Shelley_1", "Hemingway_GPT Shelley_GPT"),
        ("GPT_Shelley_1, Shelley_The_Last_Man", "Shelley_GPT Shelley"),
        ("Claude_Ames_1, Claude_Bell_1", "Ames_Claude Bell_Claude"),
        ("Ames_One, Vicuna_Ames_1", "Ames Ames_Vicuna"),
        ("Ames_One_1, Ames_gpt-4o_1", "Ames Ames_gpt-4o"),
        ("Ames/One, Ames/gpt/1, Bell/One", "Ames Ames_gpt Bell"),
        ("Ames/One, Ames_gpt/1", "Ames Ames_gpt"),
        ("gpt/Ames/1, human/Ames/1, human/Bell/1", "Ames_gpt Ames Bell"),
        ("gpt/Ames_1, human/Ames_1, human/Bell_1", "Ames_gpt Ames Bell"),
        ("all/gothic/Ames_Sea, all/realist/Bell_Sky", "Ames Bell"),
        ("Leeds/Ames_Sea, Leeds/Ames_Sky, Leeds/Bell_Owl, York/Ames_Elm", "Ames Ames Bell Ames"),
        ("set1/Ames_01, set2/Bell_02", "Ames Bell"),
        ("mine/ames_sea, mine/bell_sky", "ames bell"),
        ("en/Ames/1, fr/Bell/1", "Ames Bell"),
        ("Leeds/Ames/Sea, York/Bell/Sky", "Ames Bell"),
        ("Leeds/Ames/1, York/Ames/2, York/Bell/1", "Ames Ames Bell"),
        ("Ames/Sea/ch1, Ames/Sky/ch1", "Ames Ames"),
        ("1818_Ames_Sea, 1818_Bell_Sky", "Ames Bell"),
        ("FRA001_Ames, FRA002_Bell", "Ames Bell"),
        ("Elm - Ames, Owl - Ames, Sea - Bell, Sky - Bell", "Ames Ames Bell Bell"),
        ("Jo_Ames_Sea, Jo_Ames_Sky, Jo_Bell_Elm", "Ames Ames Bell"),
        ("Mary_Ames_Sea, Mary_Bell_Sky", "Ames Bell"),
        ("GPT_Ames_1, human_Ames_1", "Ames_GPT Ames"),
        ("Ames_One, Ames_imitation_1", "Ames Ames_imitation"),
        ("Cole_Elm, Thesis/Ames_Sea, Thesis/Bell_Sky", "Cole Ames Bell"),
        ("Cole_Elm, Thesis/Ames/1, Thesis/Bell/1", "Cole Ames Bell"),
        ("Ames-Sea, Ames-Sky, Bell-Elm", "Ames Ames Bell"),
        ("Ames_One, Bell_One, Cole", "Ames Bell Cole"),
        ("ames, bell", "ames bell"),
        ("Ames-Sea, Bell-Sky", "Ames Bell"),
        ("Ames/Old_Elm, Ames/Red_Sky", "Ames Ames"),
    ],
)
def test_an_ambiguous_layout_is_refused_with_a_pattern_that_settles_it(write, names, expected):
    folder = write(files(names))
    with pytest.raises(InputError, match="Cannot tell who wrote") as raised:
        load_corpus(folder)
    offered = re.findall(r'corpus\.pattern="(.*?)"', str(raised.value))
    assert expected in [groups(folder, pattern=pattern) for pattern in offered]
    assert len(load_questioned(folder).table) == len(files(names))


@pytest.mark.parametrize(
    ("folder", "names"),
    [("ames", "sea, sky"), ("Ames", "Sea, Sky"), ("ames", "Sea, Sky and Sand"), ("Ames", "Sea/ch1, Sky/ch1")],
)
def test_one_author_s_own_folder_is_not_read_as_several_authors(write, folder, names):
    source = write(files(names), folder)
    with pytest.raises(InputError, match="Cannot tell who wrote") as raised:
        load_corpus(source)
    offered = re.findall(r'corpus\.pattern="(.*?)"', str(raised.value))
    assert f"{folder} {folder}" in [groups(source, pattern=pattern) for pattern in offered]


@pytest.mark.parametrize("beside", ["paper/draft.md", "output/counts", "old/Sea", "Stopwords_English"])
def test_the_rest_of_a_project_holds_no_author(write, beside):
    assert groups(write(files(f"texts/Ames/Sea, texts/Bell/Sky, {beside}"))) == "Ames Bell"


@pytest.mark.parametrize("column", ["author", "group"])
@pytest.mark.parametrize(
    "names", ["001, 002", "essay1, essay2", "text_1, text_2", "Pride_and_Folly, The_Mill"]
)
def test_names_that_hold_no_author_need_metadata(write, names, column):
    folder = write(files(names))
    with pytest.raises(InputError, match="--metadata"):
        load_corpus(folder)
    metadata = pd.DataFrame({"file": list(files(names)), column: ["Ames", "Bell"]})
    assert list(load_corpus(folder, metadata=metadata).table["author"]) == ["Ames", "Bell"]
    with pytest.raises(InputError, match="Add their rows"):
        load_corpus(folder, metadata=metadata[:1])


def test_a_file_that_the_metadata_forgets_does_not_keep_a_corrected_author(write):
    folder = write(files("Anon_One, Anon_Two") | {"metadata.csv": "id,author\nAnon_One,Ames\n"})
    with pytest.raises(InputError, match=r"'Anon_Two'.*Add their rows"):
        load_corpus(folder)


def test_what_the_metadata_lists_is_no_stray_even_in_a_wrapping_folder(write):
    table = "id,author\nnotes,Cole\nAmes/One.txt,Ames\nBell/One.txt,Bell\n"
    folder = write(files("all/Ames/One, all/Bell/One, all/notes") | {"all/metadata.csv": table})
    assert groups(folder) == "Ames Bell Cole"


def test_a_header_does_not_make_a_rival_of_its_own_author(write):
    assert groups(write(files("Ames/Sea") | {"Ames/Sky.xml": tei("Ames, Jo")}, "mixed")) == "Ames Ames"
    assert (
        groups(write({"1.xml": tei("Ames, Jo"), "2.txt": ebook("Jo Ames")}, "headed")) == "Ames, Jo Ames, Jo"
    )
    with pytest.raises(InputError, match=r"'84-0'.*may be the same person.*--metadata"):
        load_corpus(write(files("Ames_Sea") | {"84-0.txt": ebook("Jo Ames")}, "rivals"))
    with pytest.raises(InputError, match=r"who wrote 'ENG002'.*--metadata"):
        load_corpus(
            write({"ENG001.xml": tei("Ames"), "ENG002.xml": tei(""), "ENG003.xml": tei("Bell")}, "anon")
        )


def test_spellings_are_unified_in_tables_too():
    def read(authors, **more):
        return list(load_corpus(pd.DataFrame({"text": "a b", "author": authors, **more})).table["group"])

    assert read(["J. R. Ames", "j.r.\u00a0ames", "Ames, J. R.", "J. R. Ames"]) == ["J. R. Ames"] * 4
    assert read(["Ames"] * 3, generator=["GPT-4", "gpt-4", "GPT-4"]) == ["Ames_GPT-4"] * 3
    assert read(apart := ["aB3x", "Ab3X", "1.1", "11", "joames", "jo_ames"]) == apart
    with pytest.raises(InputError, match=r"'Brontë', 'Bronte' .* only in their accents"):
        read(["Brontë", "Bronte"])
    assert read(["Brontë", "Bronte"], group=["one", "other"]) == ["one", "other"]


def test_pan_s_unknown_texts_are_questioned_and_not_known(write):
    problems = "EN001/known01, EN001/known02, EN001/unknown, EN002/known01, EN002/unknown"
    folder = write(files(f"{problems}, truth, contents.json"))
    for source, known, questioned in (
        (folder, "EN001 EN001 EN002", ["EN001", "EN002"]),
        (folder.parent, "EN001 EN001 EN002", ["EN001", "EN002"]),
        (folder / "EN001", "EN001 EN001", ["EN001"]),
    ):
        assert groups(source) == known
        asked = load_questioned(source).table
        assert list(asked["author"]) == questioned and asked["id"].str.endswith("unknown").all()
    assert groups(folder, pattern="author/*") == "EN001 EN001 EN002"
    assert list(load_questioned(folder / "EN002/unknown.txt").table["author"]) == ["EN002"]


def test_a_questioned_folder_beside_a_known_one_is_kept_apart(write):
    folder = write(files("known/Ames_1, known/Bell_1, questioned/disputed_1, questioned/notes"))
    assert groups(folder) == "Ames Bell"
    assert list(load_questioned(folder).table["id"]) == ["questioned/disputed_1", "questioned/notes"]


def test_skipped_files_are_counted_by_kind_and_hidden_ones_last(write):
    hidden = {f"._Ames_{number}.txt": b"\0" for number in range(12)}
    corpus = load_corpus(write(hidden | files("Ames_1, Bell_1.wpd, Bell_2.wpd, Cole_1.mobi, LICENSE, x.png")))
    (warning,) = corpus.warnings
    assert re.search(
        r"2 in a format .*\.wpd \('Bell_1\.wpd', 'Bell_2\.wpd'\).*'LICENSE.txt'.*; 12 hidden", warning
    )


def test_an_author_s_documents_are_read_among_hidden_files(write):
    hidden = {f"Bell/._{number}.md": b"\0" for number in range(12)} | {"Bell/~$One.docx": b"\0"}
    assert groups(write(hidden | files("Ames/One, Bell/One.md, Bell/Two.html"))) == "Ames Bell Bell"


def test_one_text_in_two_formats_is_read_once(write):
    second = {"Ames_One.xml": tei("Ames"), "tei/Bell_One.xml": tei("Bell")}
    page = files("Cole_One.html, Cole_One, Cole_One_files/Widget_Frame")
    corpus = load_corpus(write(files("Ames_One, txt/Bell_One") | second | page))
    assert list(corpus.table["id"]) == ["Ames_One", "Cole_One", "txt/Bell_One"]
    assert corpus.table["text"].str.endswith(".txt.").all()
    assert all(f"'{name}'" in corpus.warnings[0] for name in second)


@pytest.mark.parametrize(
    ("folder", "texts"),
    [
        ("federalist", {"Hamilton": 51, "Jay": 5, "Madison": 14}),
        ("stylo-expected/scenario1", {"Sc1": 60}),
        ("stylo-expected/scenario3", dict.fromkeys("ABC", 20)),
    ],
)
def test_real_working_folders(data, folder, texts):
    assert load_corpus(data / folder).table["group"].value_counts().to_dict() == texts


def test_a_real_set_of_pan(data):
    folder = data / "pan14-verification/du_reviews"
    problems = [line.split()[0] for line in (folder / "truth.txt").read_text("utf-8-sig").splitlines()]
    assert list(load_corpus(folder).table["author"].unique()) == problems
    assert list(load_questioned(folder).table["author"]) == problems
