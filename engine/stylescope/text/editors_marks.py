"""Removes what an editor has added to a text: the numbers of notes and pages, notes, and captions.

Only known forms go. Anything else in brackets may be the author's, and stays.
"""

import re
from collections import Counter
from collections.abc import Iterator

import regex

_LONGEST_NOTE = 5000  # characters
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_LAST_LETTERS = set("defghklmnoprstuwy")
_OPENERS = "[{［【〔《†‡" + _RAISED

_PAGE = r"(?:pg|page|pp?|seite|s|p[aá]g(?:ina)?|blz|стр|fol)\.?\s*+(?:\d{1,4}[rv]?|(?<=[\s.])[ivxlc]{1,8})"
# These open a caption or a note, if a colon or the closing bracket follows.
_LABEL = (
    r"illustra(?:tion|tie|zione|ção)|ilustra(?:ción|ção|cja)|abbildung|afbeelding|kuva|иллюстрация"
    r"|picture|image|figure|frontispiece|decoration|music|blank\s+page|page\s+break"
    r"|(?:foot|end|side)-?note|fu(?:ß|ss)note|voetnoot|сноска|примечание|przypis"
    r"|(?:not[ae]|anmerkung)(?=\s+\d)|(?:transcriber|editor|translator|publisher)(?:['’]?s['’]?)?\s+notes?"
    r"|note\s+(?:du\s+tra(?:ducteur|nscripteur)|de\s+l['’]éditeur)|nota\s+del\s+(?:editor|traductor|traduttore)"
    r"|anm(?:\.|erkung)\s+d(?:\.|es)\s+(?:hrsg|hg|übers|herausgebers|übersetzers)|прим\.\s+(?:ред|пер(?:ев)?)"
    r"|n\.\s*d(?:el|u)?\.?\s*[te]"
)
_REMARK = r"sic\s*!?|!|illegible|unleserlich|illisible|ilegible|нрзб\.?|citation\s+needed|edit"
_SIGNATURE = r"(?:[—–]|--|\.\s+-?)\s*_?(?:Eds?|EDS?|Editor|Tr|TR|Trans|Translator)\.?_?"
_INSIDE = r"(?:[^\[\]]|\[[^\[\]]{0,200}+\])"
_MARK = regex.compile(
    rf"""
    (?P<number>
        \[(?:\^\w{{1,20}}|\d{{1,3}}[a-z]?(?:\s?[,–-]\s?\d{{1,3}}){{0,9}}|[*†‡]{{1,3}})\](?!\()
      | \[(?i:fn|nb?)[\ .\#]?\d{{1,4}}\]
      | \{{\d{{1,3}}\}} | [［【〔][注註]?\d{{1,3}}[］】〕]
    )
    | (?P<letter>\[(?:[A-Za-z]|[ivx]{{2,6}})\](?![\p{{L}}(]))
    | (?P<raised>[{_RAISED}]{{1,3}}+(?:[,˒][{_RAISED}]{{1,3}}+){{0,9}}+(?![{_RAISED}])|[†‡])
    | (?P<page>(?i:\[{_PAGE}\]|\{{{_PAGE}\}}))
    | (?i:\[(?:{_REMARK})\])
    | (?i:\[_?(?:{_LABEL})(?:\s+(?:\d{{1,4}}|\p{{L}}|[ivxlc]{{1,8}}|\*))?\s*+
        (?:[:.]{_INSIDE}{{0,{_LONGEST_NOTE}}}+)?\])
    | \[[^\[\]]{{1,{_LONGEST_NOTE}}}+(?<={_SIGNATURE})\]
    # Aozora Bunko's instructions, and the readings that it sets beside Japanese words.
    | ［＃[^］]{{0,200}}+］ | 《(?<=\p{{Han}}.)[\p{{Hiragana}}ー]{{1,30}}+》
    """,
    regex.VERBOSE,
)
# A raised number is a note's after a word or its punctuation, and a power after a unit or a variable.
_NOTED = regex.compile(
    r"""(?r)(?:
        [\p{L}\p{M}]{2}(?<!(?<!\p{L})(?:[cdkmµ]m|ft|yd|mi|mc|км|см|мм|sin|cos|tan))[)\]]?
      | [\p{Han}\p{Hangul}]
      | [\p{L}\p{M}\d)\]]\s?[.,;:!?…"'”’»“。，！？」]{1,4}\)?
    )""",
    regex.VERBOSE,
)
_GOES_ON = regex.compile(r"[\p{L}--[\p{Han}\p{Hiragana}\p{Katakana}]]", regex.V1)
_PARAGRAPH_END = re.compile(r"\n[^\S\n]*+\n|\n(?=[^\S\n]*+[\[{⁰¹²³⁴-⁹])|\s*+\Z")
_SPACE = re.compile(r"\s*+")
_LETTER = r"[^\W\d_]"
_SUPPLIED = re.compile(rf"\[(?:(?<={_LETTER}\[)|(?={_LETTER}{{1,12}}\]{_LETTER}))({_LETTER}{{1,12}})\]")


def remove_marks(text: str) -> tuple[str, int]:
    """Return the text without an editor's marks, and how many there were."""
    text, removed = _without_notes(text)
    if "[" not in text:
        return text, removed
    whole = _SUPPLIED.sub(_supplied_letters, text)
    return whole, removed + (len(text) - len(whole)) // 2


def _supplied_letters(found: re.Match[str]) -> str:
    """Return what "wh[ich]" and "[T]he" have in brackets. Without case, it may be a whole word."""
    following = found.string[found.end() : found.end() + 1]
    return found[1] if found[1].islower() or (found[1].istitle() and following.islower()) else found[0]


def _without_notes(text: str) -> tuple[str, int]:
    kept: list[str] = []
    space, place, removed, is_page = "", 0, 0, False
    for start, end, page in _marks(text):
        before = text[place:start]
        if words := before.rstrip():
            kept += [_gap(kept, space, words, is_page), words]
            space, is_page = "", True
        place = _SPACE.match(text, end).end()  # type: ignore[union-attr]
        space = _one_space(space or before[len(words) :], text[end:place], text[place : place + 1])
        removed, is_page = removed + 1, page
    if not removed:
        return text, 0
    rest = text[place:]
    return "".join([*kept, _gap(kept, space, rest, is_page), rest]), removed


def _gap(kept: list[str], space: str, following: str, is_page: bool) -> str:
    """Return what stands for a mark between two stretches of text. Only a page can turn inside a word."""
    if not kept or not following:
        return ""
    parts_words = not is_page and _GOES_ON.match(following) and _GOES_ON.match(kept[-1].rstrip(".,;:!?")[-1:])
    return space or (" " if parts_words else "")


def _one_space(left: str, right: str, following: str) -> str:
    """Return one of the spaces on the two sides of a mark. A sentence that it interrupts goes on."""
    if "\n" in left and "\n" in right and following.islower():
        return "\n"
    if not right and following in ".,;:!?)":
        return ""
    return max(left, right, key=lambda space: (space.count("\n"), bool(space)))


def _marks(text: str) -> Iterator[tuple[int, int, bool]]:
    """Yield the start and end of each mark, and whether it is a page's number.

    A paragraph that opens with the sign of an earlier word's note is that note, and goes with it.
    """
    awaited: Counter[str] = Counter()
    end, note_end = 0, -1
    for start in _openings(text):
        mark = _MARK.match(text, start) if start >= end else None
        if not mark:
            continue
        before = text[max(start - 80, 0) : start]
        space = before[len(before.rstrip()) :]
        is_attached = bool(before) and not space
        opens_paragraph = space.count("\n") > 1 or ("\n" in space and start - len(space) <= note_end)
        if opens_paragraph and awaited[mark.group()] and (closing := _note_end(text, mark.end())):
            awaited[mark.group()] -= 1
            end = note_end = closing
        elif _is_authors(mark, before, is_attached):
            continue
        else:
            awaited[mark.group()] += is_attached and mark.lastgroup in ("number", "letter", "raised")
            end = mark.end()
        yield start, end, mark.lastgroup == "page"


def _openings(text: str) -> list[int]:
    """Return where a mark might start. Looking for single characters is far faster than any pattern."""
    found = []
    for opener in _OPENERS[:2] if text.isascii() else _OPENERS:
        place = text.find(opener)
        while place >= 0:
            found.append(place)
            place = text.find(opener, place + 1)
    return sorted(found)


def _note_end(text: str, start: int) -> int | None:
    """Return the end of the paragraph, unless that is too far for a note."""
    limit = start + _LONGEST_NOTE
    closing = _PARAGRAPH_END.search(text, start, limit)
    return closing.start() if closing and closing.end() < limit else None


def _is_authors(mark: regex.Match[str], before: str, is_attached: bool) -> bool:
    """Return whether a look-alike is a power, an isotope, or a word supplied in a quotation: "[I] went"."""
    if mark.lastgroup == "raised":
        return not _NOTED.match(before) or bool(_GOES_ON.match(mark.string, mark.end()))
    if mark.lastgroup == "letter":
        # In "walk[s]" the letter completes the word. Notes start from the alphabet's beginning.
        completes = mark.group()[1:-1] in _LAST_LETTERS and before[-1:].isalpha()
        opens_quotation = before[-1:] in "\"'“‘«(" and not before[-2:-1].strip()
        return not is_attached or completes or opens_quotation
    return False
