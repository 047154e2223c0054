"""Reads the text layer of a PDF, in paragraphs."""

from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from threading import Lock

import pypdfium2
import pypdfium2.raw as pdfium
import regex

from stylescope.corpus import limits
from stylescope.corpus.readers import pdf_checks
from stylescope.corpus.readers.document import Document, damaged, locked
from stylescope.corpus.readers.pdf_body import Measures, body_lines, measure
from stylescope.corpus.readers.pdf_lines import Line, read_lines
from stylescope.runtime.errors import InputError

_PDFIUM = Lock()  # The library must not be called from two threads at once.
_SENTENCE_END = regex.compile(r"[\p{Sentence_Terminal}:…—][\p{Quotation_Mark}\p{Pe} \u00a0]*$")
_UNSPACED = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\u3000-\u303f\uff00-\uff65]"
)


def read_pdf(path: Path, content: bytes) -> Document:
    """Return the running text of a PDF, without running heads, page numbers or notes."""
    pdf_checks.check_file(content, path)
    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(content)) as document:
            pages, pictures = _read_pages(document, path)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise locked(path) from None
        raise damaged(path, "PDF", "its pages cannot be loaded") from None
    warnings = pdf_checks.check_pictures(pages, pictures, path) + pdf_checks.check_letters(pages, path)
    body = measure(pages)
    text = "".join(_paragraphs(body_lines(pages, body), body)).strip()
    text, lost = pdf_checks.NO_LETTER.subn("", text)
    if lost:
        warnings.append(f"'{path}' is read without {lost:,} of its signs, for which it gives no letter.")
    return Document(text, "formatted", warnings=tuple(warnings))


def _read_pages(document: pypdfium2.PdfDocument, path: Path) -> tuple[list[list[Line]], dict[int, bool]]:
    """Return the lines of each page, and whether each page that is only a picture may be writing."""
    too_long = InputError(
        f"'{path}' has over {limits.PDF_PAGES:,} pages or {limits.PDF_CHARACTERS:,} characters, the limit. "
        "Split it."
    )
    if len(document) > limits.PDF_PAGES:
        raise too_long
    pages, pictures, characters = [], {}, 0
    for index in range(len(document)):
        with closing(document[index]) as page, closing(page.get_textpage()) as text:
            characters += text.count_chars()
            if characters > limits.PDF_CHARACTERS:
                raise too_long
            pages.append(read_lines(page, text))
            if pdf_checks.is_picture(page, text.count_chars()):
                pictures[index + 1] = pdf_checks.may_be_writing(page)
    return pages, pictures


def _paragraphs(pages: list[list[Line]], body: Measures) -> Iterator[str]:
    """Yield the text of each line, and what parts it from the next."""
    placed = [(line, *_column(page, place)) for page in pages for place, line in enumerate(page)]
    for (line, _, right), (following, left, _) in pairwise(placed):
        yield line.text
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
