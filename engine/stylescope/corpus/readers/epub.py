"""Reads the chapters of an EPUB, in the order of its spine."""

import posixpath
from pathlib import Path
from urllib.parse import unquote
from zipfile import ZipFile

from stylescope.corpus import limits
from stylescope.corpus.decoding import Decoder
from stylescope.corpus.readers.document import Document, damaged, joint_author, locked
from stylescope.corpus.readers.markup import Element, parse_xml, text_of
from stylescope.corpus.readers.web import html_text
from stylescope.corpus.readers.zipped import open_zip, read_member

# The types of EPUB 2's guide. EPUB 3 marks these parts in the pages themselves.
_NOT_THE_BOOK = {"cover", "title-page", "toc", "copyright-page", "colophon", "notes", "index", "loi", "lot"}
_ENCRYPTION = "META-INF/encryption.xml"
_ROLE = "{http://www.idpf.org/2007/opf}role"


def read_epub(path: Path, decoder: Decoder) -> Document:
    """Return the book without its cover, contents, notes, and front and back matter."""
    with open_zip(path, "EPUB", limits.DOCUMENT_BYTES) as archive:
        container = parse_xml(read_member(archive, "META-INF/container.xml"))
        name = container.findall(".//{*}rootfile")[0].attrib["full-path"]
        package, folder = parse_xml(read_member(archive, name)), posixpath.dirname(name)
        pages = _spine(package, folder)
        if not pages:
            raise damaged(path, "EPUB", "it lists no chapter")
        if _encrypted(archive).intersection(pages):
            raise locked(path, "DRM")
        texts = {page: html_text(decoder.decode(read_member(archive, page), path), path) for page in pages}
    half = sum(map(len, texts.values())) / 2
    for reference in package.iterfind("{*}guide/{*}reference"):
        # A reference to a place within a page, or to most of the book, does not speak for all of that page.
        page = _located(folder, reference.get("href", ""))
        if reference.get("type") in _NOT_THE_BOOK and len(texts.get(page, "")) < half:
            texts.pop(page, None)
    titles = package.findall("{*}metadata//{*}title")
    title = text_of(titles[0]) if titles else ""
    return Document("\n\n".join(filter(None, texts.values())), "formatted", _author(package), title)


def _located(folder: str, href: str) -> str:
    return posixpath.normpath(posixpath.join(folder, unquote(href)))


def _spine(package: Element, folder: str) -> list[str]:
    """Return the names of the pages that are read in turn."""
    items = {item.get("id"): item for item in package.iterfind("{*}manifest/{*}item")}
    entries = package.iterfind("{*}spine/{*}itemref")
    listed = [items[entry.get("idref")] for entry in entries if entry.get("linear") != "no"]
    pages = (
        _located(folder, item.attrib["href"])
        for item in listed
        if "nav" not in item.get("properties", "").split() and "image" not in item.get("media-type", "")
    )
    return list(dict.fromkeys(pages))


def _encrypted(archive: ZipFile) -> set[str]:
    """Return the names of the encrypted members. In a book without DRM they are fonts."""
    if _ENCRYPTION not in archive.namelist():
        return set()
    references = parse_xml(read_member(archive, _ENCRYPTION)).iter("{*}CipherReference")
    return {_located("", reference.get("URI", "")) for reference in references}


def _author(package: Element) -> str:
    """Return those of the book's creators who are not its translators, editors or illustrators."""
    refinements = package.iterfind("{*}metadata//{*}meta[@property='role']")
    roles: dict[str, set[str]] = {}
    for refinement in refinements:
        roles.setdefault(refinement.get("refines", ""), set()).add(text_of(refinement))
    return joint_author(
        text_of(creator)
        for creator in package.iterfind("{*}metadata//{*}creator")
        if "aut" in roles.get(f"#{creator.get('id')}", {creator.get(_ROLE, "aut")})
        and text_of(creator).lower() != "unknown"  # what Calibre writes for none
    )
