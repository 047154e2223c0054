"""Finds the body among the lines of a PDF's pages: not the running heads, page numbers, notes or contents."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from statistics import median

import regex

from stylescope.corpus.readers.pdf_lines import Line

_BARE_NUMBER = re.compile(r"[-–—\[( ]*(?:(?:Page|p\.) )?\d{1,5}(?: ?(?:/|of) ?\d{1,5})?[-–—\]) ]*")
_NUMBER_AT_AN_END = re.compile(r"^\W{0,3}\d|\d\W{0,3}$")
_NOTE_LABEL = re.compile(r"[\[(]?(\d{1,4}(?!\d)|[ivx]{1,6}(?![a-z])|[*†‡§]{1,4})")
_SET_AGAINST_A_WORD = regex.compile(r"\d{1,4}\p{Lu}\p{Ll}")  # as LibreOffice numbers a note
_READING = regex.compile(r"[\p{Hiragana}\p{Katakana}ー ]+")  # in small type, beside Japanese words
_NOTES_HEADING = re.compile("(end|foot)?notes?|notas|anmerkungen|примечания", re.IGNORECASE)
_IN_CONTENTS = re.compile(r"(?:\. ?){5}\s*(?:\d{1,4}|[ivxlc]{1,8})$")
_SMALL = 0.94  # of the body's size: notes are in smaller type than this
_MOST_NOTE_LINES = 300
_NEARBY = 4  # pages on either side in which a running head recurs
_FURTHEST = 190  # points from the edge at which a running line can stand
_MARGIN = 57  # points: word processors put headers nearer than this to the edge, and the body further


@dataclass(frozen=True)
class Measures:
    """How the body is set: the size of its type, the distance between its lines, and their length."""

    size: float
    leading: float
    letters: float


def measure(pages: list[list[Line]]) -> Measures:
    """Return the measures of the commonest type in the upper part of the pages, where notes are fewest."""
    upper = [line for page in pages for line in sorted(page, key=lambda line: line.y)[: len(page) // 2 + 1]]
    sizes: Counter[float] = Counter()
    for line in upper:
        sizes[round(line.size, 1)] += len(line.text)
    size = max(sizes, key=sizes.__getitem__, default=10.0)
    steps = sorted(
        below.y - above.y
        for page in pages
        for above, below in pairwise(page)
        if 0.8 * size < below.y - above.y < 3 * size and abs(above.size + below.size - 2 * size) < 0.1 * size
    )
    lengths = [len(line.text) for line in upper if abs(line.size - size) < 0.1 * size] or [0]
    return Measures(size, steps[len(steps) // 4] if steps else 1.2 * size, median(lengths))


def body_lines(pages: list[list[Line]], body: Measures) -> list[list[Line]]:
    """Return the lines of each page that belong to the running text."""
    for from_top in (True, False):
        pages = _without_running_lines(pages, body, from_top)
    pages = _without_listed_notes(_without_notes(pages, body), pages)
    return [[line for line in page if not _is_aside(line, body)] for page in pages]


def _is_aside(line: Line, body: Measures) -> bool:
    is_reading = line.size < 0.7 * body.size and _READING.fullmatch(line.text)
    return bool(is_reading or _IN_CONTENTS.search(line.text[-40:]))


@dataclass(frozen=True)
class _Edge:
    """The few lines that stand apart at the top or bottom of a page, and the line next to them."""

    lines: list[Line]
    next_line: Line | None = None

    @property
    def gap(self) -> float:
        return abs(self.next_line.y - self.lines[-1].y) if self.next_line else float("inf")


def _without_running_lines(pages: list[list[Line]], body: Measures, from_top: bool) -> list[list[Line]]:
    """Remove what stands apart at one edge of the pages, at a height where most pages have running lines."""
    ordered = [sorted(page, key=lambda line: line.y, reverse=not from_top) for page in pages]
    edges = [_edge(page, body, from_top) for page in ordered]
    runs = _running(edges, body, from_top)
    outermost = sorted(
        (page[0].margin, is_running) for page, is_running in zip(ordered, runs, strict=True) if page
    )
    heights = [height for height, _ in outermost]
    totals = [0, *accumulate(is_running for _, is_running in outermost)]

    def is_unwanted(edge: _Edge) -> bool:
        first = bisect_left(heights, edge.lines[0].margin - body.size / 2)
        last = bisect_right(heights, edge.lines[0].margin + body.size / 2)
        if not from_top and len(edge.lines) == 1 and _BARE_NUMBER.fullmatch(edge.lines[0].text):
            return True
        is_too_rare_to_compare = last - first <= 2 and _is_in_margin(edge, body)
        return is_too_rare_to_compare or 2 * (totals[last] - totals[first]) >= last - first

    return [
        [line for line in page if line not in edge.lines] if edge.lines and is_unwanted(edge) else page
        for page, edge in zip(pages, edges, strict=True)
    ]


def _edge(page: list[Line], body: Measures, from_top: bool) -> _Edge:
    """Return one edge of a page, whose lines are given from that edge inwards."""
    for count, line in enumerate(page[:4], 1):
        is_near_edge = line.margin < _FURTHEST and (line.margin == line.y) == from_top
        is_prose = line.size > _SMALL * body.size and len(line.text) > max(0.9 * body.letters, 50)
        if not is_near_edge or line.size > 1.25 * body.size or (is_prose and line.margin > _MARGIN):
            break
        edge = _Edge(page[:count], page[count] if count < len(page) else None)
        # Where the body is widely spaced or nearly fills the page, the gap may be no wider than others.
        is_likely = line.margin < _MARGIN or _NUMBER_AT_AN_END.search(line.text)
        is_smaller = edge.next_line is not None and line.size < _SMALL * edge.next_line.size
        least = min(1.1 * body.leading, 1.9 * body.size) if is_likely else 1.3 * body.leading
        if edge.gap > least or (is_smaller and edge.gap > line.size / 2):
            return edge
    return _Edge([])


def _running(edges: list[_Edge], body: Measures, from_top: bool) -> list[bool]:
    """Return for each page whether its edge recurs nearby, or stands in the middle of a sentence."""
    signs = [_signs(edge, number) for number, edge in enumerate(edges)]
    runs = []
    for number, edge in enumerate(edges):
        others = signs[max(number - _NEARBY, 0) : number] + signs[number + 1 : number + 1 + _NEARBY]
        recurs = any(signs[number] & other for other in others)
        if from_top and edge.lines:
            is_all_there_is = edge.gap > 10 * body.leading and edge.lines[0].size > _SMALL * body.size
            goes_on = edge.next_line is not None and edge.next_line.text[0].islower()
            goes_on &= edge.gap > 1.3 * body.leading
            interrupts = (
                number > 0 and goes_on and len(edge.lines) == 1 and not edge.lines[0].text[0].islower()
            )
            recurs = (recurs or interrupts) and not is_all_there_is
        runs.append(recurs)
    return runs


def _signs(edge: _Edge, page_number: int) -> set[str | int]:
    """Return what running lines share with those of other pages: words, or a number that keeps step."""
    signs: set[str | int] = set()
    for line in edge.lines[:2]:
        numbers = re.findall(r"(?<!\d)\d{1,5}(?!\d)", line.text)
        signs.update(int(number) - page_number for number in numbers[:2] + numbers[-2:])
        signs.add(re.sub(r"\d+|^[ivxlc]+$", "0", line.text))
    return signs


def _is_in_margin(edge: _Edge, body: Measures) -> bool:
    """Return whether lines look like running ones by their place and type alone."""
    if all(_BARE_NUMBER.fullmatch(line.text) for line in edge.lines):
        return True
    innermost = edge.lines[-1]
    if innermost.size < _SMALL * body.size:
        return innermost.margin < 1.4 * _MARGIN
    is_far = edge.gap > 2.1 * body.leading or bool(_NUMBER_AT_AN_END.search(innermost.text))
    is_sentence = innermost.text.endswith((".", "!", "?", ",", "”"))
    return innermost.margin < _MARGIN and is_far and not is_sentence and edge.next_line is not None


def _without_notes(pages: list[list[Line]], body: Measures) -> list[list[Line]]:
    kept = []
    called: set[str] = set()  # the marks so far
    before: set[Line] = set()  # the notes of the page before
    in_endnotes = False
    for page in pages:
        called.update(mark.strip("[]()") for line in page for mark in line.marks)
        feet = list(_feet(page, body))
        notes = {line for foot, is_apart in feet if _opens_note(foot[0], is_apart, called) for line in foot}
        # A long note runs on at the foot of the next column or page, and endnotes at its head.
        sizes = {round(line.size, 1) for line in notes | before if line.size < _SMALL * body.size}
        for foot, is_apart in feet:
            heads_page = len(foot) == len(page) and (bool(notes) or in_endnotes)
            if round(foot[0].size, 1) in sizes and (is_apart or heads_page):
                notes.update(foot)
        kept.append([line for line in page if line not in notes])
        before, in_endnotes = notes, 2 * len(notes) > len(page)
    return kept


def _without_listed_notes(pages: list[list[Line]], with_notes: list[list[Line]]) -> list[list[Line]]:
    """Remove endnotes in the body's type: a list, after the last mark, with an entry for each in turn."""
    lines = [line for page in pages for line in page]
    marks = [mark.strip("[]()") for line in lines for mark in line.marks]
    if marks[:1] != ["1"] or len(lines) < sum(map(len, with_notes)):
        return pages
    last = max(place for place, line in enumerate(lines) if line.marks)
    labels = [_NOTE_LABEL.match(line.label or line.text) for line in lines[last + 1 :]]
    numbers = [label[1] if label else "" for label in labels]
    remaining = iter(numbers)
    if not all(mark in remaining for mark in marks):
        return pages
    start = last + 1 + numbers.index("1")
    is_headed = bool(_NOTES_HEADING.fullmatch(lines[start - 1].text))
    if not is_headed and len(marks) < 3:  # Any numbered list could answer so few.
        return pages
    kept = []
    start -= is_headed
    for page in pages:
        kept.append(page[: max(start, 0)])
        start -= len(page)
    return kept


def _feet(page: list[Line], body: Measures) -> Iterator[tuple[list[Line], bool]]:
    """Yield each run of lines to the foot of a column that could be notes, and whether a gap is above it."""
    lines = sorted(page, key=lambda line: line.y)[-_MOST_NOTE_LINES:]
    for line in lines:
        if line.label or line.size < _SMALL * body.size or _SET_AGAINST_A_WORD.match(line.text):
            column = [other for other in lines if other.left < line.right and line.left < other.right]
            above = [other for other in column if other.y < line.y]
            foot = [line, *(other for other in column if other.y > line.y)]
            if all(other.size < 1.04 * line.size for other in foot):
                is_smaller = bool(above) and line.size < _SMALL * above[-1].size
                yield foot, is_smaller and line.y - above[-1].y > 1.02 * body.leading


def _opens_note(line: Line, is_apart: bool, called: set[str]) -> bool:
    label = _NOTE_LABEL.match(line.label or line.text)
    return (label is not None and label[1] in called) or (is_apart and bool(label or line.label))
