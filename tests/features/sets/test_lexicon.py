import pandas as pd
import pytest

from stylescope.features.sets import category_meaning, check_lexicon, dictionaries, lexicon_features
from stylescope.runtime.errors import InputError
from stylescope.text.normalising import normalise
from stylescope.text.words import split_tokens

DIC = "%\n1\tjoy\n2\thedge\n3\tplace\n%\nhapp*\t1\nhappen*\t2\nkind\t1\nkind of\t2\ncafé\t1\t3\ncan't\t2\n"
DICX = "DicTerm,joy,hedge,place\nhapp*,X,,\nhappen*,,X,\nkind,X,,\nkind of,,X,\ncafé,X,,X\ncan't,,X,\n"
TEXT = "Happiness can’t happen. It's kind of a café, kind, of."
EXPECTED = {"joy": 30.0, "hedge": 40.0, "place": 10.0}


@pytest.fixture
def shares(tmp_path, log):
    """The shares of one text, by a dictionary with this content."""

    def compute(content, text=TEXT, suffix=".dic", language="en"):
        path = tmp_path / f"mine{suffix}"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        table, name = lexicon_features([text], language=language, lexicon=path, log=log)
        assert name == ("" if table.empty else "mine")
        return table.iloc[0].to_dict()

    return compute


@pytest.mark.parametrize(
    ("content", "suffix"), [(DIC, ".dic"), (DICX, ".dicx"), (DICX, ".csv"), (DIC, ".txt")]
)
@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").replace("'", "’").encode(),
        lambda text: text.replace("\n", "\r\n").replace("'", "’").encode("cp1252"),
        lambda text: text.replace("é", "e\u0301").encode("utf-16"),
        lambda text: f"My dictionary\n\n{text}\n\n".replace("happ", "Happ").replace(",", ";").encode(),
    ],
)
def test_a_dictionary_however_it_is_saved(shares, log, content, suffix, save):
    assert shares(save(content), suffix=suffix) == EXPECTED
    assert log.warnings == []


@pytest.mark.parametrize(
    "content",
    [
        DIC.replace("\t", "  "),
        DIC.replace("\t", ","),
        DIC.replace("\n", "\t\t\n").replace("kind of", '"kind of"'),
        DIC.replace("1\t3", "1 3").replace("\n2\t", "\n\t\t02\t"),
        DIC.replace("café\t1\t3", "café\t1\nCAFÉ\t\t3\t3"),
    ],
    ids=["spaces", "commas", "from a spreadsheet", "indented", "repeated"],
)
def test_layouts_of_a_dic(shares, content):
    assert shares(content) == EXPECTED


def test_a_workbook(tmp_path, log):
    pd.DataFrame([row.split(",") for row in DICX.splitlines()]).to_excel(
        tmp_path / "a.xlsx", header=False, index=False
    )
    table, _ = lexicon_features([TEXT], language="en", lexicon=tmp_path / "a.xlsx", log=log)
    assert table.iloc[0].to_dict() == EXPECTED


def test_weights_and_terms_that_look_like_missing_values(shares):
    content = "DicTerm,mood,NA\nnull,-0.5,\nnan,2,x\n007,0,1\n"
    assert shares(content, "null nan 007 7", ".dicx") == {"mood": 37.5, "NA": 50}


@pytest.mark.parametrize(
    ("term", "text", "language", "share"),
    [
        ("*ness", "Kindness needs ness nests", "en", 50),
        ("look* after", "She looked after it", "en", 50),
        ("as * as", "as good as new", "en", 75),
        ("a lot", "Took a\n\nlot away", "en", None),
        (":*", "Yes: well :*", "en", 50),
        ("a.b", "axb a+b", "en", None),
        ("l'", "L’eau et le", "fr", 25),
        ("aujourd'hui", "Aujourd’hui il pleut", "fr", 50),
        ("любов*", "Любовь и голуби тут", "ru", 25),
        ("快乐*", "我很快乐啊", "zh", 40),
    ],
)
def test_kinds_of_term(shares, log, term, text, language, share):
    assert shares(f"%\n1\tfound\n%\n{term}\t1\n", text, language=language).get("found") == share
    assert any("no word of 'mine' occurs" in warning for warning in log.warnings) == (share is None)


def test_rules_of_context_are_named_and_fall_back(shares, log):
    entries = "kind\t<of>2/1\nlike\t(01 02)1/2\t(01)1\t3\n(2) like*\t1\n(did not) like\t1\nso\t<as>1\n"
    assert shares(DIC.split("happ")[0] + entries, "so like kind of") == {"joy": 25, "hedge": 25, "place": 25}
    (warning,) = log.warnings
    assert "'kind', 'like', '(2) like*', '(did not) like', 'so'" in warning


@pytest.mark.parametrize(
    ("content", "suffix", "message"),
    [
        ("", ".dic", "not a LIWC dictionary"),
        ("2\nhello/S\nworld\n", ".dic", "not a LIWC dictionary"),
        ("%PDF\0\0", ".dic", "Save it as UTF-8"),
        ("%\n1\tjoy\n%\n", ".dic", "no word in any category"),
        (DIC.replace("3\tplace", "place"), ".dic", "Line 4 .* number and name"),
        (DIC.replace("3\tplace", "2\tplace"), ".dic", "Line 4 .* second category"),
        (DIC + "glad\t9\n", ".dic", "Line 12 .* 'glad' in category 9"),
        (DIC + "glad\n", ".dic", "Line 12 .* 'glad'"),
        (DIC + "glad\tjoy\n", ".dic", "Line 12 .* 'glad"),
        (DIC + "glad\t" + "1" * 5000, ".dic", "Line 12 .* 'glad"),
        (DIC + '"' + "a" * 200_000, ".dic", "Line 12 "),
        (DICX.replace("DicTerm", "happy"), ".dicx", "no column DicTerm"),
        (DICX + "glad,yes,,\n", ".dicx", "'yes' for 'glad' under 'joy'"),
        (DICX + "glad,inf,,\n", ".dicx", "'inf' for 'glad'"),
        (DICX + ",X,,\n", ".dicx", "row without a word"),
        (DICX.replace("place", "joy"), ".dicx", "several columns called 'joy'"),
    ],
    ids=lambda value: value[-20:].replace("\0", ""),
)
def test_bad_dictionaries_are_refused_by_name(shares, content, suffix, message):
    with pytest.raises(InputError, match=message) as error:
        shares(content, suffix=suffix)
    assert f"mine{suffix}" in str(error.value)


def test_missing_and_oversized_files(tmp_path):
    with pytest.raises(InputError, match="no lexicon file"):
        check_lexicon(tmp_path / "big.dic")
    with (tmp_path / "big.dic").open("wb") as file:
        file.truncate(dictionaries.MOST_BYTES + 1_000_000)
    with pytest.raises(InputError, match="over the limit"):
        check_lexicon(tmp_path / "big.dic")


def plain_words(text):
    return " ".join(word for word in split_tokens(normalise(text).lower(), "en")[0] if word.isalpha())


def test_empath_agrees_with_its_own_package(sample, log):
    from empath import Empath

    texts = [plain_words(text) for text in sample]
    table, name = lexicon_features(texts, language="en", lexicon=None, log=log)
    assert (name, table.shape[1], log.warnings) == ("Empath", 194, [])
    for text, row in zip(texts, table.to_dict("records"), strict=True):
        expected = Empath().analyze(text, normalize=True)
        assert row == pytest.approx({category: 100 * share for category, share in expected.items()})


def test_wildcards_and_phrases_agree_with_contentcoder(shares, sample, tmp_path):
    coder = pytest.importorskip("contentcoder.ContentCoder")
    terms = [
        "th*\t1",
        "the\t2",
        "ther*\t3",
        "of the\t1\t3",
        "in\t2",
        "in the\t3",
        "was *ing\t1",
        "and th*\t2",
    ]
    text = plain_words(" ".join(sample))
    found = shares("%\n1\ta\n2\tb\n3\tc\n%\n" + "\n".join(terms), text)
    expected = coder.ContentCoder(dicFilename=str(tmp_path / "mine.dic")).Analyze(text)
    assert found == pytest.approx({category: expected[category] for category in "abc"})


def test_empath_is_for_english_only(log):
    table, name = lexicon_features(["Le pain est bon.", "Oui."], language="fr", lexicon=None, log=log)
    assert (table.shape, name) == ((2, 0), "")
    assert "lexicon=FILE" in log.warnings[0]


def test_a_text_without_words_is_empty(log):
    table, name = lexicon_features(["...", "He hit her."], language="en", lexicon=None, log=log)
    assert table.iloc[0].isna().all()
    assert table["violence"][1] == pytest.approx(100 / 3)
    assert "no words" in log.warnings[0]
    assert category_meaning("air_travel", name) == "share of words that Empath lists under 'air travel'"
