"""The lines of text on a page of a PDF, with their places and sizes."""

import ctypes
import math
import unicodedata
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium
import regex

from stylescope.corpus.readers.markup import NOTE_MARK

_BROKEN_WORD = (0x2, 0xAD, 0xFFFE)  # what PDFium gives for a hyphen at the end of a line
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_ACCENTS = dict(zip("`´ˆ˜¨˚ˇ¸", "\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", strict=True))
_RIGHT_TO_LEFT = regex.compile(r"(?=\p{L})[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
_BULLET = regex.compile(r"^[\p{Co}•](?: |$)")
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
    width: float = 0  # It is measured only before a gap.


def read_lines(page: pypdfium2.PdfPage, text: pypdfium2.PdfTextPage) -> list[Line]:
    """Return a page's lines in the order in which the file draws them."""
    glyphs, (top, bottom) = _upright(_glyphs(text), page.get_bbox())
    rows: list[list[_Glyph]] = []
    main = None  # the largest glyph of the row so far
    for glyph in glyphs:
        if main is None or _starts_row(glyph, main):
            rows.append([glyph])
            main = glyph
        else:
            rows[-1].append(glyph)
            main = glyph if glyph.size > main.size else main
    rows = [_spaced(_in_order(row)) for row in _with_strays_in_place(rows)]
    lines = (_line(row, top, bottom) for row in rows if row)
    return [line for line in lines if line.text]


def _starts_row(glyph: _Glyph, main: _Glyph) -> bool:
    smaller, larger = sorted((glyph.size, main.size))
    is_large_initial = larger > max(2 * smaller, 20)
    return is_large_initial or abs(glyph.y - main.y) > 0.7 * larger


def _with_strays_in_place(rows: list[list[_Glyph]]) -> list[list[_Glyph]]:
    """Return the rows with each large initial, and each note's mark that was drawn apart, in its line."""
    kept = []
    for place, row in enumerate(rows):
        first = row[0]
        near = rows[max(place - 50, 0) : place + 50] if len(row) < 4 else []
        lines = [other for other in near if len(other) >= 4]
        beside = [
            line
            for line in lines
            if first.size > 2 * line[0].size
            and -1 < first.y - line[0].y < first.size
            and 0 < line[0].x - first.x < 1.5 * len(row) * first.size
        ]
        under = [
            line
            for line in lines
            if first.size < 0.8 * line[0].size and 0 < line[0].y - first.y < 0.7 * line[0].size
        ]
        if beside:
            line = min(beside, key=lambda line: line[0].y)
            opening = line[0]._replace(text=line[0].text[-1])
            line[:1] = [*(opening._replace(text=glyph.text[-1], x=glyph.x) for glyph in row), opening]
        elif under:
            under[0] += row
        else:
            kept.append(row)
    return kept


def _in_order(row: list[_Glyph]) -> list[_Glyph]:
    """Return a row as it is read, where that is not the order in which PDFium gives it."""
    text = "".join(glyph.text[-1] for glyph in row)
    if _RIGHT_TO_LEFT.search(text):  # It turns the letters of a ligature round with the rest.
        ligatures = (list(letters) for _, letters in groupby(row, key=lambda glyph: glyph.x))
        return [glyph for letters in ligatures for glyph in _turned_back(letters)]
    if " " in text and any(after.x < before.x - before.size for before, after in pairwise(row)):
        # The glyphs of a second font were drawn after the others.
        row = sorted((glyph._replace(text=glyph.text[-1]) for glyph in row), key=lambda glyph: glyph.x)
        for place, (before, glyph) in enumerate(pairwise(row), 1):
            if before.width and glyph.x - before.x - before.width > 0.15 * glyph.size:
                row[place] = glyph._replace(text=f" {glyph.text}")
    return row


def _turned_back(letters: list[_Glyph]) -> list[_Glyph]:
    if not all(_RIGHT_TO_LEFT.match(glyph.text[-1]) for glyph in letters):
        return letters
    pairs = zip(letters, reversed(letters), strict=True)
    return [glyph._replace(text=glyph.text[:-1] + other.text[-1]) for glyph, other in pairs]


def _spaced(row: list[_Glyph]) -> list[_Glyph]:
    """Return a row with each space as part of the glyph that follows it."""
    if len(row) > 1 and row[-1].text == " -" and row[-1].x - row[-2].x < row[-1].size:
        row = [*row[:-1], row[-1]._replace(text="-")]  # A hyphen that was drawn apart.
    return [
        glyph._replace(text=f" {glyph.text[-1]}") if before and before.text.isspace() else glyph
        for before, glyph in pairwise([None, *row])
        if glyph and not glyph.text.isspace()
    ]


def _glyphs(text: pypdfium2.PdfTextPage) -> list[_Glyph]:
    glyphs: list[_Glyph] = []
    x, y, matrix, handle = ctypes.c_double(), ctypes.c_double(), pdfium.FS_MATRIX(), text.raw
    box = pdfium.FS_RECTF()
    space, size, angle = "", 1.0, 0.0
    for index in range(text.count_chars()):
        code = pdfium.FPDFText_GetUnicode(handle, index)
        letter = "-" if code in _BROKEN_WORD else chr(code) if code < 0x110000 else "\ufffd"
        if letter in "\r\n" or (letter == " " and pdfium.FPDFText_IsGenerated(handle, index)):
            if glyphs and not space and pdfium.FPDFText_GetLooseCharBox(handle, index - 1, box):
                glyphs[-1] = glyphs[-1]._replace(width=box.right - box.left)
            space = " "
            continue
        pdfium.FPDFText_GetCharOrigin(handle, index, x, y)
        in_word = glyphs and not space and glyphs[-1].text[-1].islower() and letter.islower()
        if not in_word or y.value != glyphs[-1].y:  # Measuring every letter would be slow.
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
    turned = [
        _Glyph(text, x * cos + y * sin, x * sin - y * cos, size, 0, width)
        for text, x, y, size, _, width in glyphs
    ]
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
    text = _BULLET.sub("", text.translate(_LIGATURES).strip())
    return Line(text, y - top, left, right, size, margin, label, tuple(marks))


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
