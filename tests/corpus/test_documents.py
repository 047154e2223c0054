import pytest

from stylescope.corpus import load_corpus
from stylescope.runtime.errors import InputError

EBOOK = """The Project Gutenberg eBook of Agnes Grey

Title: Agnes Grey
Author: Anne Brontë

*** START OF THE PROJECT GUTENBERG EBOOK AGNES
GREY ***

Produced by volunteers,
with thanks.

All true histories contain instruction.

End of Project Gutenberg's Agnes Grey

*** END OF THE PROJECT GUTENBERG EBOOK AGNES GREY ***
The licence.
"""


def tei(body, doctype=""):
    return f"""<?xml version="1.0"?>{doctype}<TEI xmlns="http://www.tei-c.org/ns/1.0">
    <teiHeader><fileDesc><titleStmt><title>Indiana : édition ELTeC</title>
    <author><forename>George</forename><surname>Sand</surname> (1804-1876)</author></titleStmt></fileDesc>
    </teiHeader><text><front><p>Préface</p></front><body>{body}</body><back><p>Table</p></back></text></TEI>"""


@pytest.mark.parametrize(
    ("name", "author"),
    [("767-0", "Anne Brontë"), ("agnes_grey", "Anne Brontë"), ("ABronte_Agnes", "ABronte")],
)
def test_only_the_book_is_read_from_gutenberg(write, name, author):
    corpus = load_corpus(write({f"{name}.txt": EBOOK.replace("\n", "\r\n")}))
    assert corpus.table.loc[0, ["text", "author"]].tolist() == [
        "All true histories contain instruction.",
        author,
    ]
    assert any("Project Gutenberg" in note and name in note for note in corpus.notes)


def test_gutenberg_markers_with_no_break_spaces(write):
    text = load_corpus(write({"a.txt": EBOOK.replace(" OF ", "\u00a0OF\u00a0")})).table["text"][0]
    assert text == "All true histories contain instruction."


def test_a_mention_of_gutenberg_removes_nothing(write):
    text = "Produced by Gutenberg, the Bible sold well.\n\nProject Gutenberg came later.\n"
    assert load_corpus(write({"A_x.txt": text})).table["text"][0] == text


def test_frankenstein(data):
    text = load_corpus(data / "gutenberg").table["text"][0]
    assert text.startswith("Frankenstein;")
    assert text.endswith("lost in darkness and distance.")
    assert "Gutenberg" not in text


def test_tei_gives_the_body_alone(write):
    body = """<div><head>I</head><p>Par une <hi>soi</hi>rée<note>Une note.</note>
        d’au<lb break="no"/>
        tomne<!-- x -->, <choice><sic>troi</sic> <corr>trois</corr></choice><lb/>personnes\u00a0!</p>
        <lg><l>Un vers</l><l>Un autre</l></lg></div>"""
    row = load_corpus(write({"FRA1_Sand.xml": tei(body)})).table.iloc[0]
    assert row["text"] == "I\n\nPar une soirée d’automne, trois personnes\u00a0!\n\nUn vers\nUn autre"
    assert (row["author"], row["work"]) == ("George Sand", "Indiana")


@pytest.mark.parametrize("beside", ['<idno type="VIAF">46766944</idno>', "(<date>1804-1876</date>)"])
def test_tei_authors_name_comes_without_identifiers(write, beside):
    marked_up = tei("<p>Oui.</p>").replace("(1804-1876)", beside)
    assert load_corpus(write({"a.xml": marked_up})).table["author"][0] == "George Sand"


def test_tei_loads_no_external_entity(write):
    secret = write({"secret": "HIDDEN"}, "outside") / "secret"
    doctype = f'<!DOCTYPE TEI SYSTEM "tei.dtd" [<!ENTITY x SYSTEM "{secret.as_uri()}"><!ENTITY o "oui">]>'
    corpus = load_corpus(write({"a.xml": tei("<p>d&eacute;but &x; &o; &amp; fin</p>", doctype)}))
    assert corpus.table["text"][0] == "début oui & fin"


@pytest.mark.parametrize("body", ["<p>open", "<div>" * 300 + "</div>" * 300])
def test_broken_or_too_deep_xml_names_the_file(write, body):
    with pytest.raises(InputError, match=r"a\.xml' is not readable XML"):
        load_corpus(write({"a.xml": tei(body)}))


def test_tei_and_plain_editions_of_a_novel_agree(data):
    marked_up = load_corpus(data / "novels-tei/FRA01302_Flaubert.xml").table.iloc[0]
    plain = load_corpus(data / "novels-fr/Flaubert_MadameBovary.txt").table.iloc[0]
    assert marked_up["work"] == "Madame Bovary"
    assert marked_up["text"].split()[-200:] == plain["text"].split()[-200:]
    assert len(marked_up["text"].split()) == pytest.approx(len(plain["text"].split()), rel=0.005)
