import tracemalloc
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stylescope.corpus import load_corpus
from stylescope.runtime import scratch
from stylescope.runtime.errors import InputError

FRENCH = "« Déjà\u00a0? » dit-elle, le cœur serré.\nL’été s'achevait…\n"
RUSSIAN = "Вечером мы долго сидели у реки и говорили о том, что будет завтра. Никто не хотел уходить."
POLISH = "Wieczorem długo siedzieliśmy nad rzeką i mówiliśmy o tym, co będzie jutro. Nikt nie chciał iść."
GREEK = "Το βράδυ καθίσαμε πολλή ώρα δίπλα στο ποτάμι και μιλούσαμε για το αύριο. Κανείς δεν έφυγε."
CHINESE = "晚上我们在河边坐了很久，谈论明天会发生什么。谁也不想离开，直到天完全黑了才回家。"
JAPANESE = "夕方、私たちは長いあいだ川のそばに座って、明日のことを話しました。誰も帰りませんでした。"


def read(folder, **options):
    return list(load_corpus(folder, options=options).table["text"])


@pytest.mark.parametrize("text", [FRENCH, "Il a été là.", "Naïve café owners don’t pay £5."])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: ("\ufeff" + text).encode("utf-16-be"),
        lambda text: text.encode("cp1252"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: unicodedata.normalize("NFD", text).encode(),
    ],
)
def test_every_way_of_saving_gives_the_text_as_written(write, text, save):
    assert load_corpus(write({"A_x.txt": save(text)})).table["text"][0] == text


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text("ab éàÉœßαβΩжЯ中’«»—…\u00a0!?.\n😀", max_size=60))
def test_utf8_is_never_taken_for_another_encoding(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "A_x.txt"
    path.write_bytes(f"x{text}".encode())
    assert load_corpus(path).table["text"][0] == f"x{text}"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((RUSSIAN, encoding) for encoding in ("cp1251", "koi8-r", "cp866", "utf-16-le")),
        *((POLISH, encoding) for encoding in ("cp1250", "iso8859-2")),
        (GREEK, "cp1253"),
        (CHINESE, "gbk"),
        (JAPANESE, "shift_jis"),
        ("Le soir, nous sommes restés longtemps près de la rivière à parler de l’été.", "mac-roman"),
    ],
    ids=lambda value: value[:9],
)
def test_old_encodings_give_the_text(write, text, encoding):
    assert read(write({"A_x.txt": text.encode(encoding)})) == [text]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_can_come_late(write, encoding):
    text = "It was a long way to the town. " * 10_000 + "At last we saw the café."
    assert read(write({"A_x.txt": text.encode(encoding)})) == [text]


@pytest.mark.parametrize("named", [None, "cp1251"])
def test_unicode_files_can_lie_beside_old_ones(write, named):
    files = {f"A_{name}.txt": RUSSIAN.encode(name) for name in ("cp1251", "utf-8", "utf-8-sig", "utf-16")}
    assert read(write(files), encoding=named) == [RUSSIAN] * 4


def test_a_detected_encoding_is_told_and_a_wrong_one_is_refused(write):
    folder = write({"A_x.txt": RUSSIAN.encode("cp1251"), "A_y.txt": "Plain words."})
    assert "Read 'A_x.txt' as cp1251 (corpus.encoding)." in load_corpus(folder).notes
    with pytest.raises(InputError, match=r"A_x\.txt' is not text in utf-8"):
        read(folder, encoding="utf-8")
    with pytest.raises(InputError, match=r"corpus\.encoding=klingon"):
        read(folder, encoding="klingon")


def test_a_named_encoding_outranks_the_detected_one(write):
    assert read(write({"A_x.txt": RUSSIAN.encode("cp1251")}), encoding="latin-1")[0].startswith("Âå÷åðîì")


def test_a_few_names_whose_encoding_cannot_be_told_need_it_named(write):
    metadata = "id,author\na,Céline\nb,Brontë\n".encode("cp1252")
    folder = write({"a.txt": "One text.", "b.txt": "Another text.", "metadata.csv": metadata})
    with pytest.raises(InputError, match=r"metadata\.csv' cannot be told.*corpus\.encoding"):
        load_corpus(folder)
    assert list(load_corpus(folder, options={"encoding": "cp1252"}).table["author"]) == ["Céline", "Brontë"]


@pytest.mark.parametrize("named", [None, "cp1251"])
@pytest.mark.parametrize(
    "text", [RUSSIAN, FRENCH, CHINESE, "It’s the only one. " + "So it is. " * 50], ids=len
)
@pytest.mark.parametrize("stray", [b"\x92 and on", b"\xe9 and on", b"\xd0"])
def test_a_stray_byte_does_not_garble_a_utf8_file(write, text, stray, named):
    with pytest.raises(InputError, match=r"A_x\.txt'"):
        read(write({"A_x.txt": text.encode() + stray}), encoding=named)


@pytest.mark.parametrize("sound", ["It’s so.", "At the café."])
def test_stray_bytes_may_outnumber_the_utf8(write, sound):
    with pytest.raises(InputError, match=r"A_x\.txt' is UTF-8 but for"):
        read(write({"A_x.txt": sound.encode() + FRENCH.encode("cp1252")}))


def test_an_old_encoding_is_found_after_pages_of_ascii(write):
    text = "An English preface comes first.\n" * 2000 + RUSSIAN
    assert read(write({"A_x.txt": text.encode("cp1251")})) == read(write({"A_x.txt": text.encode()}))


def test_binary_content_is_refused(write):
    with pytest.raises(InputError, match=r"A_x\.txt' holds NUL"):
        load_corpus(write({"A_x.txt": b"\x01\x02\x03\x04\x00\x00"}))


@pytest.mark.parametrize("name", ["t.csv", "t.tsv", "t.jsonl", "t.json"])
@pytest.mark.parametrize("end", [b"", b"the last row\n"])
def test_a_broken_download_is_refused_in_little_memory(write, monkeypatch, name, end):
    monkeypatch.setattr(scratch, "BLOCK_BYTES", 100_000)
    path = write({name: "text,author\n" + "déjà vu,A\n" * 15_000}) / name
    with path.open("r+b") as sparse:
        sparse.truncate(400_000_000)
        sparse.seek(0, 2)
        sparse.write(end)
    load_corpus()  # Imports are not counted.
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=rf"{name}' holds NUL"):
            load_corpus(path)
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()
