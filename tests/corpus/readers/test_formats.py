"""Word, OpenDocument, RTF, HTML, Markdown and EPUB, and what all the formats share."""

from textwrap import wrap

import pytest

from stylescope.corpus import limits, load_corpus, load_questioned
from stylescope.runtime.errors import InputError
from support.documents import SCAN, docx, epub, line, lines, odt, pdf, run, tei, zipped

PARAGRAPHS = [
    "The boat came back late, and there was nobody on the quay. Rain had put out the lamp at the café, "
    "so they tied up in the dark.",
    "“It’s gone,” she said. They went home by the upper road, and did not speak of it again that winter.",
]
TEXT = "\n\n".join(PARAGRAPHS)
PAGE = "".join(f"<p>{paragraph}</p>" for paragraph in PARAGRAPHS)
RTF = "".join(c if c.isascii() else f"\\'{c.encode('cp1252').hex()}" for c in "\\par ".join(PARAGRAPHS))
SAVED = {
    "txt": TEXT,
    "docx": docx("".join(f"<w:p>{run(paragraph)}</w:p>" for paragraph in PARAGRAPHS)),
    "odt": odt(PAGE),
    "pdf": pdf([lines([*wrap(PARAGRAPHS[0], 60), "", *wrap(PARAGRAPHS[1], 60)]) + line("1", 750, 300)]),
    "epub": epub({"one": f"<body>{PAGE}</body>"}),
    "html": f"<!DOCTYPE html><title>A tale</title>{PAGE}",
    "md": TEXT.replace("late", "*late*"),
    "rtf": f"{{\\rtf1\\ansi {RTF}}}",
    "xml": tei(PAGE),
}


@pytest.mark.parametrize("suffix", SAVED)
def test_every_format_gives_the_same_text_in_a_corpus_and_as_a_questioned_text(write, suffix):
    folder = write({f"Ames_One.{suffix.upper()}": SAVED[suffix]})
    assert list(load_corpus(folder).table["text"]) == [TEXT]
    assert list(load_questioned(folder / f"Ames_One.{suffix.upper()}").table["text"]) == [TEXT]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *(("a.txt", SAVED[suffix]) for suffix in ("rtf", "html", "xml", "docx", "pdf")),
        ("a.txt", PAGE),
        ("a.txt", f"\ufeff\n<!-- saved -->\n<HTML><BODY>{PAGE}".encode("utf-16-le")),
        ("a.txt", "\ufeff" + SAVED["rtf"]),
        *(("a.doc", SAVED[suffix]) for suffix in ("rtf", "docx")),
    ],
    ids=range(10),
)
def test_markup_saved_under_another_suffix_gives_its_text(read, name, content):
    assert read(name, content) == TEXT


@pytest.mark.parametrize(
    "text", ["<script>alert(1)</script> he wrote.", "End each <p> with </p>.", "<3 a > b"]
)
def test_prose_that_mentions_a_tag_stays_as_it_is(read, text):
    assert read("a.txt", text) == text


def test_an_authors_word_files_are_read_among_those_that_macos_hides(write):
    files = {f"Ames/._{number}.docx": b"\0\5\x16\7" for number in range(12)}
    files |= {"Ames/1.docx": docx("Come here."), "Ames/~$1.docx": b"\0", "Bell/1.txt": "Go there."}
    table = load_corpus(write(files)).table
    assert table[["author", "text"]].to_numpy().tolist() == [["Ames", "Come here."], ["Bell", "Go there."]]


DRM = '<encryption><CipherReference URI="book/text/one%20.xhtml"/></encryption>'
PASSWORD = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'1' * 64}>/U<{'2' * 64}>>>/ID[<01><01>]"
COMPOUND = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
UNREADABLE = {
    "scan.pdf": (pdf([SCAN, SCAN]), "has no text layer"),
    "locked.pdf": (pdf([line("Go.", 100)], PASSWORD), "is locked by a password"),
    "cut.pdf": (SAVED["pdf"][:-200], "is damaged"),
    "zeroed.pdf": (SAVED["pdf"][:-400] + bytes(8) + SAVED["pdf"][-392:], "is damaged"),
    "locked.docx": (COMPOUND + "EncryptedPackage".encode("utf-16-le"), "is locked by a password"),
    "cut.docx": (SAVED["docx"][:-30], "is damaged"),
    "other.docx": (zipped({"a.txt": "a"}), "is damaged"),
    "drm.epub": (epub({"one": PAGE}, more={"META-INF/encryption.xml": DRM}), "is locked by DRM"),
    "lacking.epub": (SAVED["epub"].replace(b"one .xhtml", b"two .xhtml"), "is damaged"),
    "cut.rtf": (SAVED["rtf"][:-20], "is damaged"),
    "deep.html": ("<b>" * 3000 + "lost", "is damaged"),
    "old.doc": (COMPOUND, "is in Word's old format, which is not read. Save it as .docx"),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_an_unreadable_file_is_named_with_the_cause(write, name):
    content, cause = UNREADABLE[name]
    folder = write({f"Ames/{name}": content, "Ames/good.txt": TEXT, "Bell/good.txt": "Go there."})
    corpus = load_corpus(folder)
    assert list(corpus.table["id"]) == ["Ames/good", "Bell/good"]
    assert any(warning.startswith("Skipped") and f"{name}' {cause}" in warning for warning in corpus.warnings)
    for load, source in ((load_corpus, folder / "Ames" / name), (load_questioned, folder / "Ames")):
        with pytest.raises(InputError, match=f"{name}' {cause}"):
            load(source)


@pytest.mark.parametrize("joint", "/_")
def test_an_author_with_no_readable_file_is_named(write, joint):
    files = {
        "Ames_One.pdf": pdf([SCAN]),
        "Bell_One.pdf": b"?",
        "Bell_Two.txt": TEXT,
        "Cole_One.txt": "Go on.",
    }
    corpus = load_corpus(write({name.replace("_", joint): content for name, content in files.items()}))
    assert any(warning.startswith("No file of 'Ames' could be read") for warning in corpus.warnings)


@pytest.mark.parametrize(
    ("suffix", "save"), [("docx", docx), ("odt", odt), ("epub", lambda x: epub({"a": x}))]
)
def test_the_limit_on_a_text_covers_what_it_unpacks_to(read, monkeypatch, suffix, save):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 1_000_000)
    with pytest.raises(InputError, match=f"a.{suffix}' unpacks to over 1 MB"):
        read(f"a.{suffix}", save("ha " * 400_000))


def field(instruction, shown):
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{k}"/></w:r>' for k in ("begin", "separate", "end")
    )
    return f"{begin}<w:r><w:instrText> {instruction} </w:instrText></w:r>{separate}{shown}{end}"


def test_word_text_stands_with_its_tracked_changes_accepted(read):
    body = f"""<w:p>{run("The ")}<w:del><w:r><w:delText>ship</w:delText></w:r></w:del>
        <w:ins>{run("boat")}</w:ins>
        <w:moveFrom>{run(" late")}</w:moveFrom></w:p>
        <w:p><w:pPr><w:rPr><w:del/></w:rPr></w:pPr>{run("It ca")}</w:p>
        <w:p>{run("me")}<w:moveTo>{run(" late")}</w:moveTo><w:ins><w:del>{run(" again")}</w:del></w:ins></w:p>
        <w:tbl><w:tr><w:trPr><w:del/></w:trPr><w:tc><w:p>{run("gone")}</w:p></w:tc></w:tr>
        <w:tr><w:tc><w:p>{run("left")}</w:p></w:tc><w:tc><w:p>{run("right")}</w:p></w:tc></w:tr></w:tbl>"""
    assert read("a.docx", docx(body)) == "The boat\n\nIt came late\n\nleft\n\nright"


def test_word_gives_the_body_alone(read):
    styles = '<w:style w:styleId="Verzeichnis1"><w:name w:val="toc 1"/></w:style>'
    styles += '<w:style w:styleId="Mark"><w:name w:val="footnote reference"/></w:style>'
    body = f"""<w:p>{field("TOC", run("One") + "</w:p><w:p>" + field("PAGEREF a", run("3")))}</w:p>
        <w:p><w:pPr><w:pStyle w:val="Verzeichnis1"/></w:pPr>{run("Two 9")}</w:p>
        <w:p><w:pPr><w:tabs><w:tab/></w:tabs></w:pPr>{field("HYPERLINK x", run("See"))}<w:r><w:tab/></w:r>
        <w:fldSimple w:instr="REF a">{run("far")}</w:fldSimple><w:r><w:noBreakHyphen/></w:r>
        <w:sdt><w:sdtContent>{run("off")}</w:sdtContent></w:sdt>{run("*", '<w:rStyle w:val="Mark"/>')}
        {run("hidden", "<w:vanish/>")}<w:r><w:br/><w:pict><w:p>{run("boxed")}</w:p></w:pict>
        <w:ruby><w:rt>{run("ふね")}</w:rt><w:rubyBase>{run("船")}</w:rubyBase></w:ruby></w:r></w:p>"""
    assert read("a.docx", docx(body, styles)) == "See far-off\n船"


def test_opendocument_gives_the_body_alone(read):
    body = "<tracked-changes><p>gone</p></tracked-changes><h>One</h><p>Go<note><p>no</p></note><s/>on.</p>"
    assert read("a.odt", odt(body)) == "One\n\nGo on."


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (r"\ansicpg1251 \'e4\'e0 \u1085?\u1077?\u1090?", "да нет"),
        (r"{\fonttbl{\f0 Arial;}{\f1\fnil\fcharset161 Greek;}}\f0 \'e9 {\f1 \'e1}", "é α"),
        ("\\ansicpg932 \\'91\n\\'44", "船"),
        (r"\deff1{\fonttbl{\f1\fcharset204 A;}}\plain \'e4\'e0", "да"),
        (r"\uc0\u-10179\u-8704  a\~b", "😀 a\u00a0b"),
        (r"{\header Head}{\footer 1}Go{\super\chftn{\footnote No.}} on{\*\annotation No}.", "Go on."),
        (r"The {\deleted ship}{\revised boat}\v no\v0  went", "The boat went"),
        (
            r'{\field{\*\fldinst{HYPERLINK "a"}}{\fldrslt{one}}} or {\field{\*\fldinst{TOC}}{\fldrslt 3}}',
            "one or",
        ),
        (r"{\listtext 1.\tab}a\cell b\cell\row c\line d{\pict\bin2 }{}" + "\\\ne", "a\n\nb\n\nc\nd\n\ne"),
        (r"{\field{\*\fldinst{EQ \\o\\ad(\\s\\up 9(}{reading}{),}{word}{)}}{\fldrslt}} on", "word on"),
    ],
)
def test_rtf_gives_the_body_in_its_code_pages(read, source, text):
    assert read("a.rtf", f"{{\\rtf1\\ansi {source}}}") == text


def test_a_web_page_gives_the_body_alone(read):
    page = """<html><head><title>Site</title><style>p {}</style></head><body class="sidebar">
        <header><h1>Site</h1></header><nav>Home</nav><ul><li><a href="a">Next</a></li></ul>
        <div class="menu">Log in</div>
        <h2>One</h2><p>The <i>b</i>oat <del>sank</del> came<sup>2</sup>&nbsp;<a href="b">back</a>
        late<sup><a id="r" href="#n">1</a></sup>.<script>go()</script><p>Sing,<br>sing<br><br>again<!-- no -->
        <span hidden>no</span><aside>Buy</aside><pre>row,\nrow</pre></body><p>The end of a long night.</p>
        <p id="n"><a href="#r">1</a> A note.</p><footer>Rights</footer></html>"""
    text = "One\n\nThe boat came\u00a0back late.\n\nSing,\nsing\n\nagain\n\nrow,\nrow"
    text += "\n\nThe end of a long night."
    assert read("a.html", page) == text


def test_a_page_in_an_old_encoding(read):
    page = '<meta charset="windows-1251"><p>Лодка вернулась поздно.</p>'
    assert read("a.htm", page.encode("cp1251")) == "Лодка вернулась поздно."


def test_markdown_gives_its_prose(read):
    source = (
        "---\ntitle: A tale\n---\n# One {#one}\n\nThe **boat**[^a] came [back](http://a.b).![A boat](b.png)"
    )
    source += "\n\n    It rained.\n\n```python\ngo()\n```\n\n> So it goes.\n\n[^a]: A note.\n"
    assert read("a.md", source) == "One\n\nThe boat came back.\n\nIt rained.\n\nSo it goes."


def test_an_unclosed_tag_in_markdown_is_text_and_hides_nothing(read):
    source = "Use <title> and <script>, <he said>.<br>So <i>it</i> goes.\n\n<Enter Jo>\n\nThe end."
    assert (
        read("a.md", source) == "Use <title> and <script>, <he said>.\nSo it goes.\n\n<Enter Jo>\n\nThe end."
    )


def test_a_scraped_post_loses_its_markup(read):
    assert read("a.txt", "A good film.<br /><br />See it &amp; weep.") == "A good film.\n\nSee it & weep."


def test_xml_saved_as_txt_is_not_studied_as_prose(write):
    corpus = load_corpus(write({"A_x.txt": "Some words.", "A_y.txt": '<?xml version="1.0"?><doc>No</doc>'}))
    assert list(corpus.table["id"]) == ["A_x"] and "A_y.txt" in corpus.warnings[0]


def test_markdown_that_opens_with_a_rule_has_no_front_matter(read):
    assert read("a.md", "---\n\nGo on.\n\n---\n\nStop.") == "Go on.\n\nStop."


def test_an_epub_gives_its_chapters_in_order_and_its_author(write):
    pages = {
        "cover": "<body><p>Cover</p></body>",
        "title": '<body epub:type="frontmatter"><h1>A tale</h1></body>',
        "one": '<body><section><header><h2>I</h2></header><p>The boat came.<a epub:type="noteref">1</a></p>'
        '<aside epub:type="footnote">No.</aside></section></body>',
        "two": '<body><p>It went<a href="notes.xhtml#n"><sup>2</sup></a> again.</p></body>',
        "notes": '<body><p id="n"><a href="two.xhtml#r">2</a> A note.</p></body>',
        "last": '<body><section epub:type="colophon">Set by hand.</section></body>',
    }
    metadata = "<dc:title>A tale</dc:title><dc:creator>Jo Ames</dc:creator>"
    metadata += '<dc:creator opf:role="trl">Al</dc:creator>'
    guide = '<reference type="cover" href="text/cover%20.xhtml"/>'
    guide += '<reference type="toc" href="text/one%20.xhtml#a"/>'
    fonts = {"META-INF/encryption.xml": '<encryption><CipherReference URI="book/font.otf"/></encryption>'}
    row = load_corpus(write({"123.epub": epub(pages, metadata, guide, fonts)})).table.iloc[0]
    assert row[["text", "author", "work"]].tolist() == [
        "I\n\nThe boat came.\n\nIt went again.",
        "Jo Ames",
        "A tale",
    ]
