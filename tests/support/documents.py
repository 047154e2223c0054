"""Small files of each format that holds a text, written out by hand from the formats' specifications."""

import zlib
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

_WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
_LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_PACKAGE = "http://schemas.openxmlformats.org/package/2006"


def zipped(files, method=ZIP_DEFLATED):
    content = BytesIO()
    with ZipFile(content, "w", method) as archive:
        for name, member in files.items():
            archive.writestr(name, member)
    return content.getvalue()


def tei(body, doctype="", author="<author>Ames, Jo</author>"):
    return (
        f'<?xml version="1.0"?>{doctype}<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><fileDesc>'
        f"<titleStmt><title>One</title>{author}</titleStmt></fileDesc></teiHeader>"
        f"<text><body>{body}</body></text></TEI>"
    )


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def docx(body, styles="", more=None):
    """Return a Word document. A `body` without markup is one paragraph."""

    def link(kind, target):
        one = f'<Relationship Id="r1" Type="{_LINKS}/{kind}" Target="{target}"/>'
        return f'<Relationships xmlns="{_PACKAGE}/relationships">{one}</Relationships>'

    body = body if "<" in body else f"<w:p>{run(body)}</w:p>"
    main = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
    parts = {
        "[Content_Types].xml": f'<Types xmlns="{_PACKAGE}/content-types">'
        '<Default Extension="xml" ContentType="application/xml"/>'
        f'<Override PartName="/word/document.xml" ContentType="{main}"/></Types>',
        "_rels/.rels": link("officeDocument", "word/document.xml"),
        "word/_rels/document.xml.rels": link("styles", "styles.xml"),
        "word/styles.xml": f'<w:styles xmlns:w="{_WORD}">{styles}</w:styles>',
        "word/document.xml": f'<w:document xmlns:w="{_WORD}"><w:body>{body}</w:body></w:document>',
    }
    return zipped(parts | (more or {}))


def odt(body):
    space = "urn:oasis:names:tc:opendocument:xmlns"
    content = f'<o:c xmlns:o="{space}:office:1.0" xmlns="{space}:text:1.0"><o:body><o:text>{body}</o:text>'
    return zipped({"META-INF/manifest.xml": "<manifest/>", "content.xml": f"{content}</o:body></o:c>"})


def epub(pages, metadata="", guide="", more=None):
    """Return a book of {name: <body>}. Its spine has that order, and its zip and manifest the reverse."""
    items = [f'<item id="{name}" href="text/{name}%20.xhtml"/>' for name in reversed(pages)]
    spine = [f'<itemref idref="{name}"/>' for name in pages]
    parts = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfile full-path="book/content.opf"/></container>',
        "book/content.opf": '<package xmlns="http://www.idpf.org/2007/opf" '
        'xmlns:opf="http://www.idpf.org/2007/opf" xmlns:dc="http://purl.org/dc/elements/1.1/">'
        f"<metadata>{metadata}</metadata><manifest>{''.join(items)}</manifest>"
        f"<spine>{''.join(spine)}</spine><guide>{guide}</guide></package>",
    }
    opening = '<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"><head><title/><script/></head>'
    chapters = {f"book/text/{name} .xhtml": f"{opening}{pages[name]}</html>" for name in reversed(pages)}
    return zipped(parts | chapters | (more or {}))


def line(text, y, x=72, size=12):
    """Return what draws a line in Courier, `y` points from the top. Between two ^ the text is raised."""
    shown = []
    for place, part in enumerate(text.split("^")):
        font = f"/F {size * 0.6} Tf {size * 0.35} Ts" if place % 2 else f"/F {size} Tf 0 Ts"
        shown.append(f"{font} <{part.encode('cp1252').hex()}> Tj")
    return f"BT {x} {792 - y} Td {' '.join(shown)} ET\n"


def lines(texts, y=110, x=72, size=12):
    return "".join(line(text, y + 1.2 * size * row, x, size) for row, text in enumerate(texts))


SCAN = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID EE> EI Q\n"


def pdf(pages, trailer="", packed=True):
    """Return a PDF of US Letter pages, each given as what draws it."""
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}/MediaBox[0 0 612 792]>>".encode(),
        b"<</Type/Font/Subtype/Type1/BaseFont/Courier/Encoding/WinAnsiEncoding>>",
    ]
    for page in pages:
        stream, coding = (
            (zlib.compress(page.encode()), b"/Filter/FlateDecode") if packed else (page.encode(), b"")
        )
        contents = len(objects) + 2
        objects.append(
            b"<</Type/Page/Parent 2 0 R/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R>>" % contents
        )
        objects.append(b"<</Length %d%s>>\nstream\n%s\nendstream" % (len(stream), coding, stream))
    content, table = b"%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(content):010} 00000 n \n"
        content += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    end = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R{trailer}>>\nstartxref\n{len(content)}\n%%EOF\n"
    return content + (table + end).encode()
