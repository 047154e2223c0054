import pytest

from stylescope.corpus import load_corpus
from stylescope.runtime.errors import InputError
from support.documents import tei


def eltec(body, doctype=""):
    return f"""<?xml version="1.0"?>{doctype}<TEI xmlns="http://www.tei-c.org/ns/1.0">
    <teiHeader><fileDesc><titleStmt><title>Indiana : édition ELTeC</title>
    <author><forename>George</forename><surname>Sand</surname> (1804-1876)</author></titleStmt></fileDesc>
    </teiHeader><text><front><p>Préface</p></front><body>{body}</body><back><p>Table</p></back></text></TEI>"""


def test_tei_gives_the_body_alone(write):
    body = """<div><head>I</head><p>Par une <hi>soi</hi>rée<note>Une note.</note>
        d’au<lb break="no"/>
        tomne<!-- x -->, <choice><sic>troi</sic> <corr>trois</corr></choice><lb/>personnes\u00a0!</p>
        <lg><l>Un vers</l><l>Un autre</l></lg></div>"""
    row = load_corpus(write({"FRA1_Sand.xml": eltec(body)})).table.iloc[0]
    assert row["text"] == "I\n\nPar une soirée d’automne, trois personnes\u00a0!\n\nUn vers\nUn autre"
    assert (row["author"], row["work"]) == ("George Sand", "Indiana")


@pytest.mark.parametrize("beside", ['<idno type="VIAF">46766944</idno>', "(<date>1804-1876</date>)"])
def test_tei_authors_name_comes_without_identifiers(write, beside):
    marked_up = eltec("<p>Oui.</p>").replace("(1804-1876)", beside)
    assert load_corpus(write({"a.xml": marked_up})).table["author"][0] == "George Sand"


def test_a_title_in_a_sentence_stays_and_a_word_across_pages_is_whole(write):
    body = '<p>I read <bibl>Emma</bibl> in the morn-<pb n="2"/>ing <bibl>Il. 1.2</bibl> and slept.</p>'
    assert (
        load_corpus(write({"a.xml": eltec(body)})).table["text"][0] == "I read Emma in the morning and slept."
    )


def test_tei_loads_no_external_entity(write):
    secret = write({"secret": "HIDDEN"}, "outside") / "secret"
    doctype = f'<!DOCTYPE TEI SYSTEM "tei.dtd" [<!ENTITY x SYSTEM "{secret.as_uri()}"><!ENTITY o "oui">]>'
    corpus = load_corpus(write({"a.xml": eltec("<p>d&eacute;but &x; &o; &amp; fin</p>", doctype)}))
    assert corpus.table["text"][0] == "début oui & fin"


@pytest.mark.parametrize("body", ["<p>open", "<div>" * 300 + "</div>" * 300])
def test_broken_or_too_deep_xml_names_the_file(write, body):
    with pytest.raises(InputError, match=r"a\.xml' is not readable XML"):
        load_corpus(write({"a.xml": eltec(body)}))


def test_tei_and_plain_editions_of_a_novel_agree(data):
    marked_up = load_corpus(data / "novels-tei/FRA01302_Flaubert.xml").table.iloc[0]
    plain = load_corpus(data / "novels-fr/Flaubert_MadameBovary.txt").table.iloc[0]
    assert marked_up["work"] == "Madame Bovary"
    assert marked_up["text"].split()[-200:] == plain["text"].split()[-200:]
    assert len(marked_up["text"].split()) == pytest.approx(len(plain["text"].split()), rel=0.005)


@pytest.mark.parametrize("gap", ["", " ", "\n   "])
@pytest.mark.parametrize(
    ("tokens", "text"),
    [
        ("the boat .", "the boat."),
        ("“ Go , ” he said ( twice ) !", "“Go,” he said (twice)!"),
        ('He said " no " , and went', 'He said "no", and went'),
        ("„ Ja “ , sagte er : » Nein ! «", "„Ja“, sagte er: »Nein!«"),
        ("¿ Qué ?", "¿Qué?"),
        ("Jo 's boat did n't go", "Jo's boat didn't go"),
        ("l’ eau , dit -il , jusqu' ici", "l’eau, dit-il, jusqu'ici"),
        ("the boys' far - off boat", "the boys' far-off boat"),
    ],
)
def test_tokens_without_attributes_are_spaced_as_print_is(read, tokens, text, gap):
    marked = [f"<w>{token}</w>" if len(token) > 1 else f"<pc>{token}</pc>" for token in tokens.split()]
    assert read("a.xml", tei(f"<p><s>{gap.join(marked)}</s></p>")) == text


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ('<w>can</w>\n<w join="left">not</w>\n<w join="right">any</w>\n<w>one</w>', "cannot anyone"),
        ('<w>a</w><pc join="both">/</pc><w>b</w><pc join="no">!</pc>', "a/b !"),
        ('<w msd="Case=Nom|SpaceAfter=No">gon</w> <w>na</w> <w>go</w>', "gonna go"),
        ("<s><w>Go</w><pc>.</pc></s><s><rs><w>Jo</w></rs><hi><w>went</w></hi></s>", "Go. Jo went"),
        ("<w>a</w>\n<c> </c>\n<w>b</w>\n<pc>—</pc>\n<w>c</w>\n<c> </c>\n<w>d</w>", "a b—c d"),
        ("<w>the </w><w>old </w><w>boat</w><c>—</c><w>gone</w>", "the old boat—gone"),
        ("<w>I</w> <w>am</w> <w>gon</w><w>na</w><pc>.</pc>", "I am gonna."),
        ('<w>près</w><w>du<w norm="de"/><w>le</w></w><w><w>New</w><w>York</w></w>', "près du New York"),
        ("<w>a</w><choice><sic><w>bote</w></sic><corr><w>boat</w></corr></choice>", "a boat"),
        ('<w>morn<lb break="no"/>ing</w><note><w>no</w></note><w>sun</w>', "morning sun"),
        ("two <w>boat</w>s", "two boats"),
    ],
)
def test_spacing_follows_the_tokens_attributes_and_the_files_own_spaces(read, body, text):
    assert read("a.xml", tei(f"<p>{body}</p>")) == text


@pytest.mark.parametrize(
    "speech",
    [
        '<sp who="#jo"><speaker>JO.</speaker><stage>(aside)</stage><p>Come<stage>bows</stage>here.</p></sp>',
        "<sp><speaker>Jo</speaker><p>. Come here.</p></sp>",
        "<sp><label>Jo</label><l>Come here.</l></sp>",
        "<sp><persName>Jo</persName><p>Come here.</p></sp>",
        "<sp><p><hi>JO.</hi> Come here.</p></sp>",
        '<sp who="#jo"><p><name>Jo</name>: Come here.</p></sp>',
        '<sp who="#jo"><p>JO. Come here.</p></sp>',
        '<p><said who="#jo"><label>JO.</label> Come here.</said></p>',
        "<p><label>Jo:</label> Come here.</p>",
    ],
)
def test_a_play_gives_its_speech_however_the_speakers_are_marked(read, speech):
    cast = "<castList><head>Persons</head><castItem><role>Jo</role>, a pilot</castItem></castList>"
    act = f'<div type="act"><head>Act I</head><stage>A quay.</stage>{speech}<trailer>End</trailer></div>'
    assert read("a.xml", tei(f"{cast}<set><p>A port.</p></set>{act}")) == "Come here."


def test_a_name_that_is_spoken_stays(read):
    assert read("a.xml", tei('<sp who="#jo"><p><name>Al</name>. Come here.</p></sp>')) == "Al. Come here."


def test_a_novel_with_a_scene_keeps_its_narrative(read):
    scene = "<stage>Enter Jo.</stage><sp><speaker>Jo</speaker><p>Come here, all of you.</p></sp>"
    body = f'<div type="chapter"><head>One</head><p>They acted.</p>{scene}</div>'
    assert read("a.xml", tei(body)) == "One\n\nThey acted.\n\nCome here, all of you."


def test_an_edition_gives_its_text_without_the_apparatus(read):
    body = """<div1 type="book"><p><milestone unit="section" n="1"/>At <name type="place"><reg>Bodrum
        [27.4,37.5]</reg><placeName>Halicarnassus</placeName></name> he <app><rdg>sang</rdg> <lem>said</lem>
        </app><ref target="#n">1</ref><note xml:id="n">So B.</note>: <cit><quote><l>Sing</l><l>now</l></quote>
        <bibl>Hom. Il. 1.1</bibl></cit><milestone unit="para"/>It <app><rdg>was</rdg><rdg>is</rdg></app>
        <gap><desc>torn</desc></gap> <subst><del>late</del> <add>early</add></subst>.</p></div1>
        <div1 type="notes"><p>A note.</p></div1>"""
    assert read("a.xml", tei(body)) == "At Halicarnassus he said:\nSing\nnow\n\nIt was early."


@pytest.mark.parametrize("broken", ["-<lb/>", '-<lb break="no"/>\n ', "¬<lb/>\n", "-\n  ", '-<pb n="2"/>\n'])
def test_a_word_broken_at_a_lines_end_is_one_word(read, broken):
    assert read("a.xml", tei(f"<p>One morn{broken}ing we left.</p>")).split() == [
        "One",
        "morning",
        "we",
        "left.",
    ]


def test_greek_in_beta_code_is_refused(read):
    with pytest.raises(InputError, match=r"a\.xml' has its Greek in Beta Code"):
        read("a.xml", tei("<l>to\\ ploi=on h)=lqen o)ye/</l>" * 4))


RUSSIAN = "<persName><forename>Ана</forename><surname>Бель</surname></persName>"
ENGLISH = '<persName xml:lang="en"><forename>Ana</forename><surname>Bell</surname></persName>'


@pytest.mark.parametrize(
    ("authors", "label"),
    [
        (["Ames, Jo (1801-1870)."], "Ames, Jo"),
        (["Ames, Jo, 1801-1870."], "Ames, Jo"),
        (["Ames, Jo [ca. 1801–?]"], "Ames, Jo"),
        (["Ames, J. B. (?-?)."], "Ames, J. B."),
        (["<surname>Ames</surname>, <forename>Jo</forename><note>a pilot</note>"], "Ames, Jo"),
        ([f'{RUSSIAN}{ENGLISH}<idno type="wikidata">Q1</idno>'], "Ана Бель"),
        ([f"{ENGLISH}{RUSSIAN}"], "Ана Бель"),
        (['<persName>Jo Ames</persName><persName type="pen">Pilot</persName>'], "Jo Ames"),
        (["Bell, Al", "Ames, Jo (1801-1870)"], "Ames, Jo & Bell, Al"),
        (["Ames, Jo", "Bell, Al"], "Ames, Jo & Bell, Al"),
        (["<name>Jo Ames</name> and <name>Al Bell</name>"], "Al Bell & Jo Ames"),
    ],
)
def test_the_author_is_one_name_without_dates_and_a_joint_work_is_no_one_authors(write, authors, label):
    header = "".join(f"<author>{author}</author>" for author in authors)
    assert load_corpus(write({"a.xml": tei("<p>Go on.</p>", author=header)})).table["author"][0] == label


@pytest.mark.parametrize("other", ['xml:lang="el">Έιμς', 'role="translator">Al Bell', 'key="a">J. Ames'])
def test_a_second_author_element_is_not_always_a_second_author(write, other):
    header = f'<author key="a">Jo Ames</author><author {other}</author>'
    assert load_corpus(write({"a.xml": tei("<p>Go on.</p>", author=header)})).table["author"][0] == "Jo Ames"


def test_entities_of_the_files_own_doctype_give_their_letters(write):
    doctype = """<!DOCTYPE TEI SYSTEM "tei.dtd" [<!ENTITY oe "&#339;"><!ENTITY ae "&#38;#230;">
        <!ENTITY heart "c&oe;ur"><!ENTITY e "&eacute;"><!ENTITY ship "<hi>Nef</hi><note>no</note>">]>"""
    marked = tei("<p>&heart; &ae; &e;t&e; &ship;</p>", doctype, "<author>C&e;line &funder;</author>")
    corpus = load_corpus(write({"a.xml": marked}))
    assert corpus.table.loc[0, ["text", "author"]].tolist() == ["cœur æ été Nef", "Céline"]
    assert not corpus.warnings


def test_an_entity_that_cannot_be_resolved_is_reported(write):
    doctype = '<!DOCTYPE TEI SYSTEM "tei.dtd" [<!ENTITY two SYSTEM "two.xml">]>'
    (warning,) = load_corpus(write({"a.xml": tei("<p>a &yogh; b &two;</p>", doctype)})).warnings
    assert "a.xml' is read without '&yogh;', '&two;'" in warning


@pytest.mark.parametrize(
    "entities",
    [
        '<!ENTITY e9 "&e9;">',
        '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9)),
        f'<!ENTITY e9 "{"ha " * 100_000}">',
    ],
    ids=["loop", "nested", "repeated"],
)
def test_entities_cannot_multiply_a_file(read, entities):
    with pytest.raises(InputError, match="not readable XML"):
        read("a.xml", tei(f"<p>{'&e9;' * 1000}</p>", f"<!DOCTYPE TEI [{entities}]>"))
