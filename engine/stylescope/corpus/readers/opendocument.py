"""Reads the body of an OpenDocument text, as it stands with its tracked changes accepted."""

from pathlib import Path

from stylescope.corpus import limits
from stylescope.corpus.readers.document import Document, damaged, locked
from stylescope.corpus.readers.markup import LINE, PARAGRAPH, lay_out, name_of, parse_xml, pieces_of, prune
from stylescope.corpus.readers.zipped import open_zip, read_member

_LEFT_OUT = {
    *("tracked-changes", "note", "note-ref", "annotation", "frame", "custom-shape", "ruby-text", "number"),
    *("table-of-content", "alphabetical-index", "illustration-index", "bibliography", "page-number"),
}
_EDGES = {"p": PARAGRAPH, "h": PARAGRAPH, "line-break": LINE, "s": " ", "tab": " "}


def read_odt(path: Path) -> Document:
    """Return the paragraphs and tables of an .odt file, without notes, comments, text boxes or contents."""
    with open_zip(path, ".odt", limits.DOCUMENT_BYTES) as archive:
        if parse_xml(read_member(archive, "META-INF/manifest.xml")).find(".//{*}encryption-data") is not None:
            raise locked(path)
        body = parse_xml(read_member(archive, "content.xml")).find("{*}body/{*}text")
    if body is None:
        raise damaged(path, ".odt", "it has no body")
    prune(body, lambda element: name_of(element) in _LEFT_OUT)
    return Document(lay_out(pieces_of(body, _EDGES)), "formatted")
