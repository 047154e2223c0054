"""The lines of text on a page of a PDF, with their places and sizes."""

import ctypes
import math
import unicodedata
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium
import regex

from stylescope.corpus.readers.markup import NOTE_MARK

_BROKEN_WORD = (0x2, 0xAD, 0xFFFE)  # what PDFium gives for a hyphen at the end of a line
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_ACCENTS = dict(zip("`´ˆ˜¨˚ˇ¸", "\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", strict=True))
_RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
_RAISED_MARKS = regex.compile(r"[\[(]?(?:\d+(?:[,–-] ?\d+)*|[ivx]+|[*†‡§]+)[\])]?")


@dataclass(frozen=True)
class Line:
    """A line of text. Places are in points; `y` grows from line to line, and `left` is where lines start."""

    text: str
    y: float
    left: float
    right: float
    size: float
    margin: float  # its distance from the nearer of the page's top and bottom
    label: str  # the raised mark that it opens with, as a note does; it is not in `text`
    marks: tuple[str, ...]  # the other raised marks that were taken out of `text`


class _Glyph(NamedTuple):
    text: str  # with a space before it, if PDFium infers one from a gap
    x: float
    y: float
    size: float
    angle: float


def read_lines(page: pypdfium2.PdfPage, text: pypdfium2.PdfTextPage) -> list[Line]:
    """Return a page's lines in the order in which the file draws them."""
    glyphs, (top, bottom) = _upright(_glyphs(text), page.get_bbox())
    rows: list[list[_Glyph]] = []
    main = None  # the largest glyph of the row so far
    for glyph in glyphs:
        if glyph.text.isspace():
            if rows:
                rows[-1].append(glyph)
        elif main is None or _starts_row(glyph, main):
            rows.append([glyph])
            main = glyph
        else:
            rows[-1].append(glyph)
            main = glyph if glyph.size > main.size else main
    lines = (_line(_spaced(_in_order(row)), top, bottom) for row in rows)
    return [line for line in lines if line.text]


def _starts_row(glyph: _Glyph, main: _Glyph) -> bool:
    step = abs(glyph.y - main.y)
    follows_large_initial = main.size > 1.8 * glyph.size and step > 0.9 * glyph.size
    return follows_large_initial or step > 0.7 * max(glyph.size, main.size)


def _in_order(row: list[_Glyph]) -> list[_Glyph]:
    """Return a row from left to right, if the glyphs of a second font were drawn after the others."""
    goes_back = any(after.x < before.x - 2 * before.size for before, after in pairwise(row))
    text = "".join(glyph.text[-1] for glyph in row)
    if not goes_back or " " not in text or _RIGHT_TO_LEFT.search(text):
        return row
    return sorted((glyph._replace(text=glyph.text[-1]) for glyph in row), key=lambda glyph: glyph.x)


def _spaced(row: list[_Glyph]) -> list[_Glyph]:
    """Return a row with each space as part of the glyph that follows it."""
    return [
        glyph._replace(text=f" {glyph.text[-1]}") if before and before.text.isspace() else glyph
        for before, glyph in pairwise([None, *row])
        if glyph and not glyph.text.isspace()
    ]


def _glyphs(text: pypdfium2.PdfTextPage) -> list[_Glyph]:
    glyphs: list[_Glyph] = []
    x, y, matrix, handle = ctypes.c_double(), ctypes.c_double(), pdfium.FS_MATRIX(), text.raw
    space, size, angle = "", 1.0, 0.0
    for index in range(text.count_chars()):
        code = pdfium.FPDFText_GetUnicode(handle, index)
        letter = "-" if code in _BROKEN_WORD else chr(code) if code < 0x110000 else "\ufffd"
        if letter in "\r\n" or (letter == " " and pdfium.FPDFText_IsGenerated(handle, index)):
            space = " "
            continue
        pdfium.FPDFText_GetCharOrigin(handle, index, x, y)
        if not glyphs or space or y.value != glyphs[-1].y or not letter.isalpha():
            pdfium.FPDFText_GetMatrix(handle, index, matrix)
            size = abs(pdfium.FPDFText_GetFontSize(handle, index)) * math.hypot(matrix.c, matrix.d)
            angle = math.atan2(matrix.b, matrix.a)
        if math.isfinite(x.value + y.value + size + angle):
            glyphs.append(_Glyph(space + letter, x.value, y.value, max(size, 0.1), angle))
        space = ""
    return glyphs


def _upright(glyphs: list[_Glyph], box: tuple[float, ...]) -> tuple[list[_Glyph], tuple[float, float]]:
    """Return the glyphs placed as if lines ran to the right and down the page, and its top and bottom.

    Text at another angle than the rest, such as a watermark, is left out.
    """
    if not glyphs:
        return [], (0, 0)
    angle = sorted(glyph.angle for glyph in glyphs)[len(glyphs) // 2]
    steps = [(after.x - before.x, after.y - before.y) for before, after in pairwise(glyphs)]
    # Japanese in columns runs down the page, though its glyphs are upright.
    in_columns = abs(angle) < 0.1 and sum(-down > abs(across) for across, down in steps) > 0.7 * len(glyphs)
    if in_columns:
        angle = -math.pi / 2
    else:
        glyphs = [glyph for glyph in glyphs if math.cos(glyph.angle - angle) > 0.95]
    cos, sin = math.cos(angle), math.sin(angle)
    edges = [x * sin - y * cos for x in box[::2] for y in box[1::2]]
    turned = [_Glyph(text, x * cos + y * sin, x * sin - y * cos, size, 0) for text, x, y, size, _ in glyphs]
    return turned, (min(edges), max(edges))


def _line(row: list[_Glyph], top: float, bottom: float) -> Line:
    size = sorted(glyph.size for glyph in row)[len(row) * 3 // 4]
    y = median(glyph.y for glyph in row if glyph.size >= size)
    runs = [""]  # by turns on the line, and raised above it
    for glyph in _with_accents(row):
        is_raised = glyph.size < 0.9 * size and y - glyph.y > 0.15 * size
        if is_raised == bool(len(runs) % 2):
            runs.append("")
        runs[-1] += glyph.text
    label, marks = "", []
    for place in range(1, len(runs), 2):
        raised = runs[place].strip()
        if place == 1 and not runs[0] and NOTE_MARK.fullmatch(raised):
            label, runs[place] = raised, ""
        elif _RAISED_MARKS.fullmatch(raised):
            marks.append(raised)
            runs[place] = ""
    # PDFium gives a letter beyond the basic plane as the two halves of its UTF-16.
    text = "".join(runs).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    left, right = min(glyph.x for glyph in row), max(glyph.x for glyph in row) + size / 2
    if len(_RIGHT_TO_LEFT.findall(text)) > len(text) / 2:
        left, right = -right, -left
    margin = min(y - top, bottom - y)
    return Line(text.translate(_LIGATURES).strip(), y - top, left, right, size, margin, label, tuple(marks))


def _with_accents(row: list[_Glyph]) -> list[_Glyph]:
    """Return the glyphs with each accent that is drawn on its own, as TeX draws them, after its letter."""
    placed: list[_Glyph] = []
    for glyph in row:
        accent = placed[-1] if placed and placed[-1].text[-1] in _ACCENTS else None
        if accent and abs(accent.x - glyph.x) < 0.25 * glyph.size:
            letter = glyph.text[-1].replace("ı", "i")
            placed[-1] = glyph._replace(text=accent.text[:-1] + letter + _ACCENTS[accent.text[-1]])
        else:
            placed.append(glyph)
    return placed
