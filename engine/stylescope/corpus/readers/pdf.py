"""Reads the text layer of a PDF, in paragraphs."""

import zlib
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from threading import Lock

import pypdfium2
import pypdfium2.raw as pdfium
import regex

from stylescope.corpus import limits
from stylescope.corpus.readers.document import Document, UnreadableError, damaged, locked
from stylescope.corpus.readers.pdf_body import Measures, body_lines, measure
from stylescope.corpus.readers.pdf_lines import Line, read_lines
from stylescope.runtime.errors import InputError, listing

_PDFIUM = Lock()  # The library must not be called from two threads at once.
_BLOCK = 1 << 16
_STREAM = regex.compile(rb">>\s{0,20}stream\r?\n")
_PICTURE = regex.compile(rb"/Subtype\s*/Image\b")
_DEFLATED = regex.compile(rb"/Filter\s*\[?\s*/FlateDecode")
_NO_LETTER = regex.compile(r"[\p{Cc}\p{Co}\p{Cn}\ufffd]")
_BULLET = regex.compile(r"^\p{Co} ")
_LETTER = regex.compile(r"[\p{L}\p{M}\p{N}]")
_SENTENCE_END = regex.compile(r"[\p{Sentence_Terminal}:…—][\p{Quotation_Mark}\p{Pe} \u00a0]*$")
_UNSPACED = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\u3000-\u303f\uff00-\uff65]"
)
_FEW_LETTERS = 200  # A scanned page can have as many, in a stamp or a caption.
_OCR = "Run text recognition (OCR) on it, or give the text in another format."


def read_pdf(path: Path, content: bytes) -> Document:
    """Return the running text of a PDF, without running heads, page numbers or notes."""
    if b"%%EOF" not in content.rstrip(b"\0\r\n ")[-4096:]:
        raise damaged(path, "PDF", "its end is missing")
    _check_streams(content, path)
    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(content)) as document:
            pages, pictures = _read_pages(document, path)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise locked(path) from None
        raise damaged(path, "PDF", "its pages cannot be loaded") from None
    warnings = _check_pictures(pages, pictures, path)
    _check_letters(pages, path)
    body = measure(pages)
    text = "".join(_paragraphs(body_lines(pages, body), body)).strip()
    if lost := len(_NO_LETTER.findall(text.replace("\n", ""))):
        warnings.append(f"'{path}' is read without {lost:,} of its signs, for which it gives no letter.")
        text = "\n".join(_NO_LETTER.sub("", line) for line in text.split("\n"))
    return Document(text, "formatted", warnings=tuple(warnings))


def _check_streams(content: bytes, path: Path) -> None:
    """Refuse streams that unpack to too much, or are damaged: PDFium would read what it can, in silence."""
    size = end = 0
    is_encrypted = b"/Encrypt" in content
    while not is_encrypted and (start := _STREAM.search(content, end)):
        described = content[max(end, start.start() - 2000) : start.start()].rpartition(b" obj")[2]
        end = content.find(b"endstream", start.end()) % (len(content) + 1)
        if _PICTURE.search(described) or not _DEFLATED.search(described):
            continue
        stream = content[start.end() : end].removesuffix(b"\n").removesuffix(b"\r")
        blocks: Iterator[bytes] = iter([stream])
        for _ in range(described.count(b"/FlateDecode")):
            blocks = _inflated(blocks)
        try:
            for block in blocks:
                size += len(block)
                limits.check_unpacked_bytes(path, size, limits.PDF_STREAM_BYTES)
        except zlib.error:
            raise damaged(path, "PDF", "a part of it cannot be unpacked") from None


def _inflated(blocks: Iterator[bytes]) -> Iterator[bytes]:
    inflater = zlib.decompressobj()
    for block in blocks:
        for start in range(0, len(block), _BLOCK):
            if not inflater.eof:
                yield inflater.decompress(block[start : start + _BLOCK])


def _read_pages(document: pypdfium2.PdfDocument, path: Path) -> tuple[list[list[Line]], list[int]]:
    """Return the lines of each page, and the numbers of the pages that are only a picture."""
    too_long = InputError(
        f"'{path}' has over {limits.PDF_PAGES:,} pages or {limits.PDF_CHARACTERS:,} characters, the limit. "
        "Split it."
    )
    if len(document) > limits.PDF_PAGES:
        raise too_long
    pages, pictures, characters = [], [], 0
    for index in range(len(document)):
        with closing(document[index]) as page, closing(page.get_textpage()) as text:
            characters += text.count_chars()
            if characters > limits.PDF_CHARACTERS:
                raise too_long
            pages.append(read_lines(page, text))
            if text.count_chars() < _FEW_LETTERS and _is_picture(page, text.count_chars()):
                pictures.append(index + 1)
    return pages, pictures


def _is_picture(page: pypdfium2.PdfPage, characters: int) -> bool:
    """Return whether a page is mostly a picture, or its letters are drawn as shapes."""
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


def _check_pictures(pages: list[list[Line]], pictures: list[int], path: Path) -> list[str]:
    """Refuse a scan. Return a warning for a book with no more pictures than a cover and some plates."""
    if len(pictures) == len(pages) or not any(pages):
        raise UnreadableError(f"'{path}' has no text layer: it is a scan, or blank. {_OCR}")
    inside = [number for number in pictures if len(pages) < 10 or 1 < number < len(pages)]
    in_a_row = any(last - first == 3 for first, last in zip(inside, inside[3:], strict=False))
    named = f"page{'s' * (len(pictures) > 1)} {listing(pictures, 10)}".replace("'", "")
    if in_a_row or len(inside) > 0.1 * len(pages):
        raise UnreadableError(f"'{path}' is partly scanned: it has no text layer on {named}. {_OCR}")
    warning = f"'{path}' has only a picture on {named}. If that is scanned text, it is missing. {_OCR}"
    return [warning] if pictures else []


def _check_letters(pages: list[list[Line]], path: Path) -> None:
    """Refuse a text layer that has codes of glyphs in place of letters."""
    for number, page in enumerate(pages, 1):
        text = "".join(_BULLET.sub("", line.text) for line in page).replace(" ", "").replace(".", "")
        is_garbled = len(_NO_LETTER.findall(text)) > max(0.05 * len(text), 5)
        if is_garbled or (len(text) > _FEW_LETTERS and len(_LETTER.findall(text)) < 0.3 * len(text)):
            raise UnreadableError(
                f"The text layer of '{path}' is garbled on page {number}: its fonts do not say which "
                f"letters they draw. {_OCR}"
            )


def _paragraphs(pages: list[list[Line]], body: Measures) -> Iterator[str]:
    """Yield the text of each line, and what parts it from the next."""
    placed = [(line, *_column(page, place)) for page in pages for place, line in enumerate(page)]
    for (line, _, right), (following, left, _) in pairwise(placed):
        yield _BULLET.sub("", line.text)
        first_word = following.text.partition(" ")[0][:20]
        is_short = right - line.right > (len(first_word) + 2) * 0.6 * line.size
        is_indented = following.left - left > 0.6 * line.size
        yield _between(line, following, body, is_short, is_indented)
    yield placed[-1][0].text if placed else ""


def _column(page: list[Line], place: int) -> tuple[float, float]:
    """Return the left and right edges of the lines around one."""
    line = page[place]
    near = page[max(place - 8, 0) : place + 9]
    column = [other for other in near if other.left <= line.right and line.left <= other.right]
    return min(other.left for other in column), max(other.right for other in column)


def _between(line: Line, following: Line, body: Measures, is_short: bool, is_indented: bool) -> str:
    last, first = line.text[-1], following.text[0]
    if last in "-\u2010" and line.text[-2:-1].isalpha():
        return "\n"
    is_apart = following.y - line.y > 1.25 * body.leading * max(line.size / body.size, 1)
    is_resized = abs(line.size - following.size) > 0.15 * body.size
    is_finished = bool(_SENTENCE_END.search(line.text[-8:]))
    if first.islower():
        ends_paragraph = is_finished and is_apart
    else:
        ends_paragraph = is_apart or is_resized or (is_finished and (is_short or is_indented))
    if ends_paragraph:
        return "\n\n"
    if is_short:
        return "\n"
    at_a_dash = "—" in last + first and " " not in line.text[-2:] + following.text[:2]
    return "" if at_a_dash or (_UNSPACED.match(last) and _UNSPACED.match(first)) else " "
