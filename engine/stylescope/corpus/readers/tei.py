"""Reads the body of a TEI document."""

import re
from collections.abc import Iterator
from copy import deepcopy
from html.entities import html5
from pathlib import Path

from lxml import etree

from stylescope.corpus.readers.document import Document
from stylescope.corpus.readers.markup import (
    JOIN,
    NOTE_MARK,
    PARAGRAPH,
    VERSE,
    Element,
    lay_out,
    name_of,
    parse_xml,
    prune,
    text_of,
)
from stylescope.corpus.readers.tei_header import author_of, title_of
from stylescope.corpus.readers.tei_plays import keep_speech
from stylescope.corpus.readers.tei_tokens import SPACE, Token, spaced, token
from stylescope.runtime.errors import InputError, listing

_LEFT_OUT = {
    *("teiHeader", "front", "back", "titlePage", "trailer", "fw", "figure", "index"),
    *("note", "noteGrp", "biblStruct", "listBibl", "desc", "interp", "interpGrp", "spanGrp"),
    *("del", "surplus", "gap", "am", "metamark", "wit", "witDetail", "listApp"),
}
_DIVISIONS_LEFT_OUT = {"notes", "footnotes", "endnotes", "apparatus", "titlepage", "toc", "contents"}
_RUNNING_TEXT = {"p", "l", "s", "q", "said"}
_STAGING = {"speaker", "stage", "castList", "set"}
_EDITORIAL = {"sic", "abbr", "orig"}  # Inside <choice>, each stands beside the reading that is kept.
_PARAGRAPHS = ("p", "ab", "head", "lg", "sp", "u", "item", "div", "div1", "div2", "body", "opener", "closer")
_EDGES = {
    **dict.fromkeys((*_PARAGRAPHS, "row"), PARAGRAPH),
    **dict.fromkeys(("l", "salute", "signed", "dateline", "cell"), VERSE),
    "space": SPACE,
}
_ID = "{http://www.w3.org/XML/1998/namespace}id"
_ENTITY, _UNRESOLVED = "stylescope-entity", "stylescope-unresolved"
_BETA_CODE = re.compile(r"[aehiouw][()]?[/\\=]")  # a Greek vowel and its accent


def read_tei(path: Path, content: bytes | str) -> Document | None:
    """Return the document in the `content` of a TEI file, or None for XML of another kind."""
    try:
        root = parse_xml(content)
        if name_of(root) == "teiCorpus":
            raise InputError(f"'{path}' is a <teiCorpus>. Save each <TEI> document in a file of its own.")
        if name_of(root) not in ("TEI", "TEI.2"):
            return None
        _expand_entities(root)
    except etree.XMLSyntaxError as error:
        raise InputError(f"'{path}' is not readable XML ({error.msg}). Correct or remove it.") from None
    notes = {f"#{note.get(_ID) or note.get('id')}" for note in root.iter("{*}note")}
    parts, missing = [], []
    for text in root.iterfind("{*}text"):
        prune(text, lambda element: _is_left_out(element, notes))
        keep_speech(text)
        missing += [f"&{entity.get('name')};" for entity in text.iter(_UNRESOLVED)]
        missing += [include.get("href", "") for include in text.iter("{*}include")]
        parts.append(lay_out(spaced(list(_pieces(text)))))
    body = "\n\n".join(parts)
    if len(_BETA_CODE.findall(body)) > max(10, body.count(" ") / 3):
        raise InputError(f"'{path}' has its Greek in Beta Code. Give the edition that is in Unicode.")
    warning = (
        f"'{path}' is read without {listing(dict.fromkeys(missing))}, which the file does not define: "
        "nothing outside it is loaded. Put in the text that is meant."
    )
    warnings = (warning,) if missing else ()
    return Document(body, "tei", author_of(root), title_of(root), warnings)


def _expand_entities(root: Element) -> None:
    """Replace each entity by what the file's DOCTYPE or else HTML defines it as, or mark it as unresolved.

    The parser has already refused entities that refer to themselves, or that multiply the file's size.
    """
    dtd = root.getroottree().docinfo.internalDTD
    declared = {} if dtd is None else {entity.name: entity.content for entity in dtd.iterentities()}
    expanded: dict[str, Element] = {}

    def expand(tree: Element) -> Element:
        for reference in list(tree.iter(etree.Entity)):
            if reference.name not in expanded:
                expanded[reference.name] = define(reference.name)
            content = deepcopy(expanded[reference.name])
            content.tail = reference.tail
            reference.getparent().replace(reference, content)
        return tree

    def define(name: str) -> Element:
        if declared.get(name) is not None:
            return expand(parse_xml(f'<!DOCTYPE x SYSTEM "x"><{_ENTITY}>{declared[name]}</{_ENTITY}>'))
        if name in declared or f"{name};" not in html5:
            return etree.Element(_UNRESOLVED, name=name)
        letter = etree.Element(_ENTITY)
        letter.text = html5[f"{name};"]
        return letter

    etree.strip_tags(expand(root), _ENTITY)


def _is_left_out(element: Element, notes: set[str]) -> bool:
    name = name_of(element)
    if name.startswith("div"):
        return element.get("type", "").lower() in _DIVISIONS_LEFT_OUT
    if name == "ref":
        is_anchor = element.get("target") in notes or "note" in element.get("type", "").lower()
        return is_anchor and bool(NOTE_MARK.fullmatch(text_of(element)))
    if name == "bibl":  # A book that the author names in a sentence is no editor's reference.
        in_sentence = name_of(element.getparent()) in _RUNNING_TEXT and bool((element.tail or "").strip())
        return not in_sentence or "n" in element.attrib or any(map(str.isdigit, text_of(element)))
    if name == "hi":  # a note's number
        return "sup" in element.get("rend", element.get("rendition", "")) and text_of(element).isdecimal()
    if name == "reg":  # Perseus puts a gazetteer's entry beside the name of a place.
        parent = element.getparent()
        has_neighbour = element.getnext() is not None or element.getprevious() is not None
        is_beside = has_neighbour or bool(f"{parent.text or ''}{element.tail or ''}".strip())
        return is_beside and name_of(parent) in ("name", "placeName", "persName")
    return name in _LEFT_OUT


def _pieces(element: Element, in_token: bool = False) -> Iterator[str | Token]:
    name = name_of(element)
    if name in _STAGING:
        yield " "
    elif name in ("lb", "pb", "cb", "milestone"):
        yield _break(element)
    elif name in ("choice", "app", "subst"):
        for reading in _readings(element):
            yield from _pieces(reading, in_token)
    elif name in ("w", "pc", "c") and not in_token and not _only_wraps_words(element):
        yield from _token(element)
    elif name:
        yield _EDGES.get(name, "")
        yield element.text or ""
        for child in element:
            yield from _pieces(child, in_token)
            yield child.tail or ""
        yield _sentence_end(element) if name == "s" else _EDGES.get(name, "")


def _break(element: Element) -> str:
    if element.get("break") == "no":
        return JOIN
    if element.get("unit", "").lower() in ("para", "paragraph"):
        return PARAGRAPH
    previous = element.getprevious()
    before = (element.getparent().text if previous is None else previous.tail) or ""
    ends_line = name_of(element) == "lb" or (name_of(element) != "milestone" and before.endswith("-"))
    return "\n" if ends_line or element.get("break") == "yes" else ""


def _sentence_end(sentence: Element) -> str:
    return SPACE if name_of(sentence.getnext()) == "s" and not (sentence.tail or "").strip() else ""


def _readings(element: Element) -> list[Element]:
    """Return those of the alternatives in an element that make the editor's text."""
    if name_of(element) == "subst":
        return list(element)
    if name_of(element) == "app":
        return (element.findall(".//{*}lem") or element.findall(".//{*}rdg"))[:1]
    return ([child for child in element if name_of(child) not in _EDITORIAL] or list(element))[:1]


def _only_wraps_words(element: Element) -> bool:
    return not (element.text or "").strip() and any(name_of(child) == "w" for child in element)


def _token(element: Element) -> Iterator[str | Token]:
    written = element.text or ""
    for child in element:
        if name_of(child) != "w":  # The words within a word are its analysis, as "de" and "le" of "du".
            written += "".join(map(str, _pieces(child, in_token=True)))
        written += (child.tail or "") if (child.tail or "").strip() else ""
    text = written.replace(SPACE, " ").strip()
    if not text:
        yield SPACE if written or name_of(element) == "c" else ""
    elif name_of(element) == "c" and text.isalpha():  # a letter set apart, such as a large initial
        yield text
    else:
        yield SPACE if written.startswith(" ") else ""
        yield token(element, text)
        yield SPACE if written.endswith(" ") else ""
