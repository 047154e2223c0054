"""Reads the body of a TEI document, and its author and title."""

import re
from collections.abc import Iterator
from html.entities import html5
from pathlib import Path

from lxml import etree

from stylescope.corpus.readers.document import Document
from stylescope.runtime.errors import InputError
from stylescope.text.normalising import as_written

_LEFT_OUT = {"teiHeader", "front", "back", "note", "fw", "figure", "del", "rdg", "speaker", "gap", "trailer"}
_BESIDE_A_NAME = ("idno", "affiliation", "email", "birth", "death", "date", "ptr")
_EDITORIAL = {"sic", "abbr", "orig"}  # Inside <choice>, each stands beside the reading that is kept.
_PARAGRAPHS = {"p", "ab", "head", "lg", "sp", "stage", "item", "div", "body", "opener", "closer", "row"}
_LINES = {"l", "salute", "signed", "dateline", "cell"}
# Characters that XML forbids, so that they can mark breaks while white space is collapsed.
_PARAGRAPH, _LINE, _JOIN = "\x01", "\x02", "\x03"


def read_tei(path: Path) -> Document | None:
    """The document in a TEI file, or None for XML of another kind."""
    parser = etree.XMLParser(resolve_entities=False, no_network=True, load_dtd=False, remove_comments=True)
    try:
        root = etree.fromstring(path.read_bytes(), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"'{path}' is not readable XML ({error.msg}). Correct or remove it.") from None
    if _name(root) == "teiCorpus":
        raise InputError(f"'{path}' is a <teiCorpus>. Save each <TEI> document in a file of its own.")
    if _name(root) not in ("TEI", "TEI.2"):
        return None
    dtd = root.getroottree().docinfo.internalDTD
    entities = {entity.name: entity.content or "" for entity in dtd.iterentities()} if dtd is not None else {}

    def header(field: str) -> str:
        element = root.find(f"{{*}}teiHeader//{{*}}titleStmt/{{*}}{field}")
        if element is None:
            return ""
        if field == "author":
            etree.strip_elements(element, *(f"{{*}}{name}" for name in _BESIDE_A_NAME), with_tail=False)
        return " ".join(_text(element, entities, " ").split())

    author = re.sub(r"\s*\(([^()]*\d[^()]*|\W*)\)$", "", header("author")).rstrip(" ,")
    title = re.sub(r"\s*:[^:]*ELTeC[^:]*$", "", header("title"))
    body = "\n\n".join(_text(text, entities) for text in root.iterfind("{*}text"))
    return Document(body, "tei", author, title)


def _name(element: etree._Element) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def _text(element: etree._Element, entities: dict[str, str], joint: str = "") -> str:
    text = re.sub(r"[ \t\r\n]+", " ", joint.join(_pieces(element, entities)))
    text = re.sub(f" ?{_JOIN} ?", "", text)
    text = re.sub(
        f" ?[{_PARAGRAPH}{_LINE}][ {_PARAGRAPH}{_LINE}]*",
        lambda gap: "\n\n" if _PARAGRAPH in gap[0] else "\n",
        text,
    )
    return as_written(text).strip()


def _pieces(element: etree._Element, entities: dict[str, str]) -> Iterator[str]:
    name = _name(element)
    if element.tag is etree.Entity:
        # One level only: an external entity is never loaded, and a nested one never expanded.
        yield entities.get(element.name, html5.get(f"{element.name};", ""))[:1000]
    elif name in ("lb", "pb", "cb"):
        yield _JOIN if element.get("break") == "no" else " " if name == "lb" else ""
    elif name and name not in _LEFT_OUT:
        edge = _PARAGRAPH if name in _PARAGRAPHS else _LINE if name in _LINES else ""
        yield edge
        if name == "choice" and len(element):
            kept = next((child for child in element if _name(child) not in _EDITORIAL), element[0])
            yield from _pieces(kept, entities)
        else:
            yield element.text or ""
            for child in element:
                yield from _pieces(child, entities)
                yield child.tail or ""
        yield edge
