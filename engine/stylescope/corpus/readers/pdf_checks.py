"""Keeps a PDF that is damaged, scanned or garbled from passing for whole."""

import zlib
from base64 import a85decode
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium
import regex

from stylescope.corpus import limits
from stylescope.corpus.readers.document import UnreadableError, damaged
from stylescope.corpus.readers.pdf_lines import Line
from stylescope.runtime.errors import listing

NO_LETTER = regex.compile(r"[[\p{Cc}\p{Co}\p{Cn}\ufffd]--\n]", regex.V1)
_LETTER = regex.compile(r"[\p{L}\p{M}\p{N}]")
_FILLER = regex.compile(r"[ ._*·…\p{Pd}]")
_FEW_LETTERS = 200  # A scanned page can have as many, in a stamp or a caption.
_FEW_PAGES = 0.1  # of a book: as many can be drawings, or formulas
_OCR = "Run text recognition (OCR) on it, or give the text in another format."
_BLOCK = 1 << 16
_STREAM = regex.compile(rb">>\s{0,20}stream\r?\n")
_PICTURE = regex.compile(rb"/Subtype\s*/Image\b")
_DEFLATED = regex.compile(rb"/Filter\s*\[?\s*(/ASCII85Decode\s*)?/FlateDecode")


def check_file(content: bytes, path: Path) -> None:
    """Refuse a file that unpacks to too much, or is damaged: PDFium would read what it can, in silence."""
    if b"%%EOF" not in content.rstrip(b"\0\r\n ")[-4096:]:
        raise damaged(path, "PDF", "its end is missing")
    if b"/Encrypt" in content:  # Only PDFium can unpack it.
        return
    size = 0
    for block in _unpacked(content, path):
        size += len(block)
        limits.check_unpacked_bytes(path, size, limits.PDF_STREAM_BYTES)


def _unpacked(content: bytes, path: Path) -> Iterator[bytes]:
    """Yield what the compressed streams hold, but for pictures."""
    end = 0
    while start := _STREAM.search(content, end):
        described = content[max(end, start.start() - 2000) : start.start()].rpartition(b" obj")[2]
        end = content.find(b"endstream", start.end()) % (len(content) + 1)
        coding = _DEFLATED.search(described)
        if not coding or _PICTURE.search(described):
            continue
        stream = content[start.end() : end].removesuffix(b"\n").removesuffix(b"\r")
        try:
            blocks = iter([a85decode(stream.strip(), adobe=True) if coding[1] else stream])
            for _ in range(described.count(b"/FlateDecode")):
                blocks = _inflated(blocks)
            yield from blocks
        except (zlib.error, ValueError):
            raise damaged(path, "PDF", "a part of it cannot be unpacked") from None


def _inflated(blocks: Iterator[bytes]) -> Iterator[bytes]:
    inflater = zlib.decompressobj()
    for block in blocks:
        for start in range(0, len(block), _BLOCK):
            if not inflater.eof:
                yield inflater.decompress(block[start : start + _BLOCK])


def is_picture(page: pypdfium2.PdfPage, characters: int) -> bool:
    """Return whether a page is mostly a picture, or its letters are drawn as shapes."""
    if characters >= _FEW_LETTERS:
        return False
    area = shapes = 0.0
    for drawn in page.get_objects(max_depth=4):
        if drawn.type == pdfium.FPDF_PAGEOBJ_TEXT:
            if pdfium.FPDFTextObj_GetTextRenderMode(drawn.raw) == pdfium.FPDF_TEXTRENDERMODE_INVISIBLE:
                return False  # It has been through OCR.
        elif drawn.type == pdfium.FPDF_PAGEOBJ_PATH:
            shapes += pdfium.FPDFPath_CountSegments(drawn.raw)
        elif drawn.type == pdfium.FPDF_PAGEOBJ_IMAGE:
            left, bottom, right, top = drawn.get_bounds()
            # Within a form the size is in the form's units, and tells nothing.
            area += float("inf") if drawn.level and not characters else (right - left) * (top - bottom)
    return shapes > 2000 or area > (0.3 if characters else 0.05) * page.get_width() * page.get_height()


def may_be_writing(page: pypdfium2.PdfPage) -> bool:
    """Return whether a picture is mostly blank paper, as a scan is and a cover or photograph is not."""
    if min(page.get_size()) * 100 < max(page.get_size()):
        return True
    shades = page.render(scale=700 / max(page.get_size()), grayscale=True).to_numpy().astype(int)
    paper = np.median(shades)
    return bool(paper > 120 and np.mean(abs(shades - paper) < 40) > 0.6)


def check_pictures(pages: list[list[Line]], pictures: dict[int, bool], path: Path) -> list[str]:
    """Refuse a scan, or return a warning of the `pictures`, which say by page if each may be writing."""
    if len(pictures) == len(pages) or not any(pages):
        raise UnreadableError(f"'{path}' has no text layer: it is a scan, or blank. {_OCR}")
    scans = [number for number, is_scan in pictures.items() if is_scan]
    four_in_a_row = any(last - first == 3 for first, last in zip(scans, scans[3:], strict=False))
    if four_in_a_row or len(scans) > _FEW_PAGES * len(pages):
        raise UnreadableError(f"'{path}' is partly scanned: it has no text layer on {_named(scans)}. {_OCR}")
    if not pictures:
        return []
    return [f"'{path}' has only a picture on {_named(list(pictures))}. Any text in that is not read."]


def check_letters(pages: list[list[Line]], path: Path) -> list[str]:
    """Refuse a text layer with codes of glyphs in place of letters, or empty a few such pages and warn."""
    garbled = [number for number, page in enumerate(pages, 1) if _is_garbled(page)]
    fault = (
        f"The text layer of '{path}' is garbled on {_named(garbled)}: its fonts do not name their letters."
    )
    if len(garbled) > _FEW_PAGES * sum(map(bool, pages)):
        raise UnreadableError(f"{fault} {_OCR}")
    for number in garbled:
        pages[number - 1] = []
    return [f"{fault} It is read without that. {_OCR}"] if garbled else []


def _is_garbled(page: list[Line]) -> bool:
    text = _FILLER.sub("", "".join(line.text for line in page))
    if len(NO_LETTER.findall(text)) > max(0.05 * len(text), 5):
        return True
    return len(text) > _FEW_LETTERS and len(_LETTER.findall(text)) < 0.3 * len(text)


def _named(pages: list[int]) -> str:
    return f"page{'s' * (len(pages) > 1)} {listing(pages, 10)}".replace("'", "")
