"""Reads the body of a Word document, as it stands with its tracked changes accepted."""

import re
from pathlib import Path

from docx.opc.exceptions import OpcError
from docx.opc.package import OpcPackage
from docx.opc.part import Part
from lxml import etree

from stylescope.corpus import limits
from stylescope.corpus.readers.document import Document, damaged
from stylescope.corpus.readers.markup import LINE, PARAGRAPH, Element, lay_out, name_of, parse_xml, prune
from stylescope.corpus.readers.zipped import member_blocks, open_zip

# Text that was deleted or moved away; text boxes and pictures; the readings above Japanese words; formulas.
_LEFT_OUT = {
    "del",
    "moveFrom",
    "drawing",
    "pict",
    "object",
    "Fallback",
    "rt",
    "oMath",
    "pPrChange",
    "rPrChange",
}
_STYLES_LEFT_OUT = re.compile(r"toc (\d|heading)|index \d|table of figures|(foot|end)note (reference|text)")
_FIELDS_LEFT_OUT = re.compile(r"\s*(TOC|INDEX|BIBLIOGRAPHY|NOTEREF|PAGE|NUMPAGES)\b")
_CHARACTERS = {"tab": " ", "ptab": " ", "br": LINE, "cr": LINE, "noBreakHyphen": "-"}


def read_docx(path: Path) -> Document:
    """Return the paragraphs and tables of a .docx file, without notes, comments, text boxes or contents."""
    with open_zip(path, ".docx", limits.DOCUMENT_BYTES) as archive, path.open("rb") as file:
        for member in archive.infolist():  # python-docx trusts the sizes that the members claim.
            sum(map(len, member_blocks(archive, member)))
        try:
            main = _related(OpcPackage.open(file), "officeDocument")
        except (OpcError, AttributeError, TypeError) as error:  # The last two come of missing attributes.
            raise damaged(path, ".docx", error) from None
        body = None if main is None else parse_xml(main.blob).find("{*}body")
        if main is None or body is None:
            raise damaged(path, ".docx", "it has no body")
        unwanted = _unwanted_styles(_related(main, "styles"))
    if body.find(".//{*}altChunk") is not None:
        raise damaged(path, "finished .docx", "a part of its text is in another format, until Word saves it")
    prune(body, lambda element: _is_left_out(element, unwanted))
    return Document(lay_out(_pieces(body)), "formatted")


def _related(source: OpcPackage | Part, kind: str) -> Part | None:
    """Return the part of one kind, in either the strict or the transitional form of the format."""
    links = (link for link in source.rels.values() if not link.is_external)
    return next((link.target_part for link in links if link.reltype.endswith(f"/{kind}")), None)


def _attribute(element: Element | None, name: str) -> str:
    if element is None:
        return ""
    return next((value for key, value in element.items() if key.rpartition("}")[2] == name), "")


def _is_on(switch: Element | None) -> bool:
    return switch is not None and _attribute(switch, "val") not in ("0", "false", "off")


def _unwanted_styles(styles: Part | None) -> set[str]:
    """Return the ids of the styles for notes, contents and hidden text. Their names are always English."""
    return {
        _attribute(style, "styleId")
        for style in ([] if styles is None else parse_xml(styles.blob).iterfind("{*}style"))
        if _STYLES_LEFT_OUT.fullmatch(_attribute(style.find("{*}name"), "val").lower())
        or _is_on(style.find("{*}rPr/{*}vanish"))
    } - {""}


def _is_left_out(element: Element, styles: set[str]) -> bool:
    name = name_of(element)
    if name == "r":
        is_hidden = _is_on(element.find("{*}rPr/{*}vanish"))
        is_raised = _attribute(element.find("{*}rPr/{*}vertAlign"), "val") == "superscript"
        is_mark = is_raised and element.findtext("{*}t", "").isdecimal()  # a note's, typed by hand
        return is_hidden or is_mark or _attribute(element.find("{*}rPr/{*}rStyle"), "val") in styles
    if name == "tr":
        return element.find("{*}trPr/{*}del") is not None
    if name == "sdt":
        gallery = _attribute(element.find("{*}sdtPr/{*}docPartObj/{*}docPartGallery"), "val")
        return gallery == "Table of Contents" or _is_on(element.find("{*}sdtPr/{*}showingPlcHdr"))
    if name == "fldSimple":
        return bool(_FIELDS_LEFT_OUT.match(_attribute(element, "instr")))
    if name == "t":  # Only the text of such a paragraph goes, since a field may begin or end in it.
        paragraph = next(element.iterancestors("{*}p"), element)
        properties = next(iter(paragraph), paragraph)
        return _attribute(properties.find("{*}pStyle"), "val") in styles
    return name in _LEFT_OUT and name_of(element.getparent()) != "rPr"


def _pieces(body: Element) -> list[str]:
    shown: list[str] = []
    fields: list[str] = []  # the instruction of each field that is open
    starts: list[int] = []  # where each of those starts in `shown`
    for event, element in etree.iterwalk(body, events=("start", "end")):
        name = name_of(element)
        if event == "end":
            if name == "p" and not _runs_on(element):
                shown.append(PARAGRAPH)
        elif name == "t":
            shown.append(element.text or "")
        elif name in _CHARACTERS and name_of(element.getparent()) == "r":
            shown.append(_CHARACTERS[name])
        elif name == "instrText" and fields:
            fields[-1] = (fields[-1] + (element.text or ""))[:100]
        elif name == "fldChar" and _attribute(element, "fldCharType") == "begin":
            fields.append("")
            starts.append(len(shown))
        elif name == "fldChar" and _attribute(element, "fldCharType") == "end" and fields:
            start = starts.pop()
            if _FIELDS_LEFT_OUT.match(fields.pop()):
                del shown[start:]
    return shown


def _runs_on(paragraph: Element) -> bool:
    """Return whether the mark that ends a paragraph was deleted or moved away."""
    return any(name_of(change) in ("del", "moveFrom") for change in paragraph.iterfind("{*}pPr/{*}rPr/*"))
