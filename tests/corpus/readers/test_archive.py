import stat
import tempfile
from zipfile import ZIP_BZIP2, ZIP_STORED, ZipInfo

import pandas as pd
import pytest

from stylescope.corpus import limits, load_corpus, load_questioned
from stylescope.runtime.errors import InputError
from support.documents import docx, zipped

FILES = {
    "Ames_One.txt": "Come here.",
    "Bell_One.docx": docx("Go there."),
    "metadata.csv": "id,author,year\nAmes_One,Jo Ames,1801\nBell_One,Al Bell,1802\n",
}


@pytest.fixture
def save(write):
    return lambda content: write({"novels.zip": content}, "downloads") / "novels.zip"


@pytest.mark.parametrize("inside", ["", "novels/", "novels\\"])
def test_a_zip_is_the_folder_that_it_holds(write, save, inside, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(write({"kept": ""}, "temporary")))
    members = {inside + name: content for name, content in FILES.items()}
    path = save(zipped(members | {"__MACOSX/._Ames_One.txt": b"\0"}))
    for load in (load_corpus, load_questioned):
        corpus, expected = load(path), load(write(FILES, "novels"))
        pd.testing.assert_frame_equal(corpus.table, expected.table)
        assert (corpus.name, corpus.notes, corpus.warnings) == ("novels", expected.notes, expected.warnings)
    assert [left.name for left in (tmp_path / "temporary").iterdir()] == ["kept"]


def test_a_zip_of_one_table_is_that_table(save):
    assert list(load_corpus(save(zipped({"a.csv": "author,text\nAmes,Go on.\n"}))).table["author"]) == [
        "Ames"
    ]


def test_messages_name_the_member(save):
    path = save(zipped(FILES | {"Ames_Two.pdf": b"%PDF-"}))
    assert any(f"'{path}/Ames_Two.pdf' is damaged" in warning for warning in load_corpus(path).warnings)
    with pytest.raises(InputError, match=f"^'{path}/Ames_Two.pdf' is damaged"):
        load_questioned(path)


@pytest.mark.parametrize(
    ("author", "code_page"), [("Céline", "utf-8"), ("Brontë", "cp437"), ("Чехов", "cp866")]
)
def test_names_that_are_not_marked_as_utf8(save, author, code_page):
    written = author.encode(code_page)
    content = zipped({"#" * len(written) + "_One.txt": "Go on."}).replace(b"#" * len(written), written)
    assert list(load_corpus(save(content)).table["author"]) == [author]


def link():
    member = ZipInfo("Ames_One.txt")
    member.external_attr = stat.S_IFLNK << 16
    return member


def changed(offset, value):
    """Return a zip with one byte of its directory's entry changed."""
    content = bytearray(zipped({"Ames_One.txt": "Go on. " * 30}))
    content[content.index(b"PK\1\2") + offset] = value
    return bytes(content)


REFUSED = {
    "above": (zipped({"../Ames_One.txt": "Go."}), "holds '../Ames_One.txt', which lies outside"),
    "absolute": (zipped({"/Ames_One.txt": "Go."}), "which lies outside"),
    "link": (zipped({link(): "../kept"}), "holds a link"),
    "twice": (zipped({"a.txt": "Go.", "./a.txt": "Stop."}), "twice"),
    "encrypted": (changed(8, 1), "is locked by a password"),
    "false size": (changed(24, 7), "is damaged"),
    "bzip2": (zipped({"a.txt": "Go."}, ZIP_BZIP2), "a method other than Deflate"),
    "cut": (zipped(FILES)[:-40], "is damaged"),
    "altered": (zipped(FILES, ZIP_STORED).replace(b"Come", b"Cone"), "is damaged"),
    "empty": (zipped({}), "has no"),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_a_faulty_zip_is_refused_by_name(save, fault):
    content, message = REFUSED[fault]
    with pytest.raises(InputError, match=rf"novels\.zip' .*{message}"):
        load_corpus(save(content))


@pytest.mark.parametrize("suffix", ["txt", "docx"])
def test_the_limit_covers_what_a_zip_and_the_documents_in_it_unpack_to(save, monkeypatch, suffix):
    monkeypatch.setattr(limits, "TOTAL_BYTES", 1_000_000)
    text = "ha " * 200_000
    members = {f"{name}.{suffix}": text if suffix == "txt" else docx(text) for name in ("A_a", "B_b")}
    with pytest.raises(InputError, match=r"novels\.zip' unpacks to over 1 MB"):
        load_corpus(save(zipped(members)))
