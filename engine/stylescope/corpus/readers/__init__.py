"""Reads one file, of any kind that holds a text. Each format's library is imported when it is needed."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from stylescope.corpus.decoding import Decoder
from stylescope.corpus.readers.document import Document, UnreadableError, locked
from stylescope.corpus.readers.gutenberg import strip_gutenberg
from stylescope.runtime.errors import listing
from stylescope.runtime.log import Log
from stylescope.text.normalising import as_written

__all__ = [
    "DOCUMENT_SUFFIXES",
    "Document",
    "UnreadableError",
    "log_reading",
    "read_document",
    "unpacked_size",
]

_TEI = (".xml", ".tei")
_HTML = (".html", ".htm", ".xhtml")
_MARKDOWN = (".md", ".markdown")
_ZIPPED = (".docx", ".odt", ".epub")
_CLOSED = {".doc": "Word's old format", ".pages": "the format of Pages"}  # They get a message, not a reader.
DOCUMENT_SUFFIXES = (".txt", *_TEI, *_ZIPPED, ".pdf", ".rtf", *_HTML, *_MARKDOWN, *_CLOSED)

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # how a .doc begins, and a .docx with a password
_PROLOGUE = r"(?:\s|<\?[^>]*+>|<!--.*?-->)*+"
_TEI_SOURCE = re.compile(rf"{_PROLOGUE}<(?:!DOCTYPE )?TEI(?:\.2)?[\s>]", re.DOTALL)
_HTML_SOURCE = re.compile(rf"{_PROLOGUE}<(?:!doctype\s+html|html|head|body|meta)[\s>]", re.DOTALL | re.I)
_HTML_BLOCK_END = re.compile(r"</(?:p|div|h[1-6]|li|blockquote)>|<br ?/?>", re.IGNORECASE)
_HTML_BLANK_LINE = re.compile(r"<br ?/?>\s?<br ?/?>", re.IGNORECASE)
_READ_AS = {
    "gutenberg": "Removed Project Gutenberg's header and licence from {}: only the book is analysed.",
    "tei": "Read the TEI body of {}, without header, notes, front or back matter; of a play, the speech.",
    "formatted": "Read the body text of {}, without markup, running heads, page numbers or notes.",
}


def read_document(path: Path, decoder: Decoder) -> Document | None:
    """Return the body text of a file, or None for XML that is not TEI.

    A document that is damaged, locked or scanned raises an `UnreadableError` that names it.
    """
    document = _read(path, decoder)
    if document is None:
        return None
    document = replace(document, text=as_written(document.text))
    if document.kind == "tei":
        return replace(document, author=as_written(document.author), title=as_written(document.title))
    book = strip_gutenberg(document.text)
    if book.kind != "gutenberg":
        return document
    author, title = book.author or document.author, book.title or document.title
    return replace(book, author=author, title=title, warnings=document.warnings)


def unpacked_size(path: Path) -> int:
    """Return the bytes that a file holds, or claims to hold if it is a zipped document."""
    if path.suffix.lower() in _ZIPPED:
        try:
            with ZipFile(path) as archive:
                return sum(member.file_size for member in archive.infolist())
        except (BadZipFile, NotImplementedError, ValueError, OSError):
            pass  # Reading it will tell what is wrong.
    return path.stat().st_size


def log_reading(documents: Mapping[str, Document], log: Log) -> None:
    """Tell the user what was left out of the documents, which are given by id."""
    for kind, done in _READ_AS.items():
        if ids := [text_id for text_id, document in documents.items() if document.kind == kind]:
            log.note(done.format(listing(ids, 3)))
    for document in documents.values():
        for warning in document.warnings:
            log.warn(warning)


def _read(path: Path, decoder: Decoder) -> Document | None:
    """Return what a file holds. Its content outranks its suffix, since programs save RTF as .doc or .txt."""
    suffix = path.suffix.lower()
    content = path.read_bytes()
    if not content:
        return Document("")
    if content.startswith(b"%PDF-") or (suffix == ".pdf" and not content.startswith(b"PK")):
        from stylescope.corpus.readers.pdf import read_pdf

        return read_pdf(path, content)
    if content.startswith(b"{\\rtf"):
        return _from_rtf(content, path)
    if suffix in _TEI:
        from stylescope.corpus.readers.tei import read_tei

        return read_tei(path, content)
    if suffix == ".docx" and content.startswith(_COMPOUND_FILE):
        if "EncryptedPackage".encode("utf-16-le") in content:
            raise locked(path)
        suffix = ".doc"
    if suffix in _ZIPPED or (suffix != ".pages" and content.startswith(b"PK\x03\x04")):
        return _from_zip(path, content, decoder)
    if suffix in _CLOSED and not _HTML_SOURCE.match(content[:2000].decode("latin-1")):
        raise UnreadableError(f"'{path}' is in {_CLOSED[suffix]}, which is not read. Save it as .docx.")
    return _from_text(decoder.decode(content, path), path)


def _from_rtf(content: bytes | str, path: Path) -> Document:
    from stylescope.corpus.readers.rtf import rtf_text

    return Document(rtf_text(content, path), "formatted")


def _from_zip(path: Path, content: bytes, decoder: Decoder) -> Document:
    from stylescope.corpus.readers import epub, opendocument, word

    if path.suffix.lower() == ".epub" or b"application/epub+zip" in content[:100]:
        return epub.read_epub(path, decoder)
    if path.suffix.lower() == ".odt" or b"opendocument.text" in content[:100]:
        return opendocument.read_odt(path)
    return word.read_docx(path)


def _from_text(text: str, path: Path) -> Document | None:
    suffix, opening = path.suffix.lower(), text[:2000]
    if opening.lstrip().startswith("{\\rtf"):
        return _from_rtf(text, path)
    if suffix in _MARKDOWN:
        from stylescope.corpus.readers.markdown import markdown_text

        return Document(markdown_text(as_written(text), path), "formatted")
    if _TEI_SOURCE.match(opening):
        from stylescope.corpus.readers.tei import read_tei

        return read_tei(path, re.sub(r"\A\s*<\?xml[^>]*>", "", text))
    if suffix in _HTML or _HTML_SOURCE.match(opening) or _is_html_fragment(text):
        from stylescope.corpus.readers.web import html_text

        return Document(html_text(text, path), "formatted")
    return None if opening.lstrip().startswith("<?xml") else Document(text)


def _is_html_fragment(text: str) -> bool:
    """Return whether tags end a text's paragraphs throughout. Prose that mentions a tag has too few."""
    if "<" not in text:
        return False
    if "\n\n" not in text.strip() and _HTML_BLANK_LINE.search(text):  # as in scraped reviews and posts
        return True
    ends = len(_HTML_BLOCK_END.findall(text))
    is_wrapped = text.lstrip().startswith("<") and text.rstrip().endswith(">")
    ending_lines = len(re.findall(r">\s*?$", text, re.MULTILINE))
    return ends > 0 and (is_wrapped or (min(ends, ending_lines) >= 3 and ends > len(text) / 3000))
