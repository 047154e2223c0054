"""Reads one file, of any kind that holds a text."""

from collections.abc import Mapping
from pathlib import Path

from stylescope.corpus.decoding import Decoder
from stylescope.corpus.readers.document import Document
from stylescope.corpus.readers.gutenberg import strip_gutenberg
from stylescope.runtime.errors import listing
from stylescope.runtime.log import Log
from stylescope.text.normalising import as_written

__all__ = ["DOCUMENT_SUFFIXES", "Document", "log_reading", "read_document"]

DOCUMENT_SUFFIXES = (".txt", ".xml", ".tei")


def read_document(path: Path, decoder: Decoder) -> Document | None:
    """Return the body text of a file, or None for XML that is not TEI.

    A file that is damaged, locked or scanned raises an `InputError` that names it.
    """
    if path.suffix.lower() == ".txt":
        return strip_gutenberg(as_written(decoder.read(path)))
    from stylescope.corpus.readers.tei import read_tei

    return read_tei(path) if path.stat().st_size else Document("")


def log_reading(documents: Mapping[str, Document], log: Log) -> None:
    """Tell the user what was left out of the documents, which are given by id."""
    for kind, done in (
        ("gutenberg", "Removed Project Gutenberg's header and licence from {}: only the book is analysed."),
        ("tei", "Read the TEI body of {}, without header, notes, front or back matter."),
    ):
        if ids := [text_id for text_id, document in documents.items() if document.kind == kind]:
            log.note(done.format(listing(ids, 3)))
