"""Tells a play from other TEI texts, and what in it is not speech."""

import re

from stylescope.corpus.readers.markup import Element, name_of, prune, text_of

_NOT_SPOKEN = {"head", "label", "argument", "epigraph", "byline", "docAuthor", "docDate"}
_NAMES = {"name", "persName", "rs", "hi", "emph"}
_OPENING = re.compile(r"\s*([^.:]{1,40})[.:]")


def keep_speech(text: Element) -> None:
    """Remove from a <text> the speakers' names and, if it is a play, all else that is not spoken.

    A novel with a scene in it keeps its narrative and headings.
    """
    for speech in list(text.iter("{*}sp", "{*}said")):
        _remove_speaker(speech)
    if not _is_play(text):
        return
    prune(text, lambda element: name_of(element) in _NOT_SPOKEN)
    if text.find(".//{*}sp") is not None:
        prune(text, lambda element: name_of(element) in ("p", "ab", "list") and _is_narrative(element))


def _is_play(text: Element) -> bool:
    divisions = text.iter("{*}div", "{*}div1", "{*}div2")
    kinds = {(division.get("subtype") or division.get("type", "")).lower() for division in divisions}
    has_acts = bool(kinds & {"act", "scene"})
    is_staged = has_acts or ("chapter" not in kinds and text.find(".//{*}stage") is not None)
    spoken = sum(_size(speech) for speech in text.iter("{*}sp"))
    if not spoken:
        return is_staged and next(text.iter("{*}stage", "{*}speaker", "{*}castList"), None) is not None
    told = sum(_size(paragraph) for paragraph in text.iter("{*}p") if _is_narrative(paragraph))
    return spoken >= (0.5 if is_staged else 0.9) * (spoken + told) or "act" in kinds


def _size(element: Element) -> int:
    return len(text_of(element))


def _is_narrative(element: Element) -> bool:
    around = next(element.iterancestors("{*}sp", "{*}stage", "{*}castList", "{*}set"), None)
    return around is None and next(element.iter("{*}sp", "{*}said"), None) is None


def _remove_speaker(speech: Element) -> None:
    """Remove a name that is not marked as <speaker>, and the stop that a name leaves behind."""
    blocks = [child for child in speech if name_of(child) in ("p", "l", "lg", "ab")]
    first = next(blocks[0].iter("{*}p", "{*}l", "{*}ab"), speech) if blocks else speech
    if speech.find("{*}speaker") is None:
        who = _letters(speech.get("who", ""))
        opening = _first_child(speech)
        inner = _first_child(first)
        if blocks and opening is not None and name_of(opening) in (*_NAMES, "label", "head"):
            opening.clear(keep_tail=True)
        elif inner is not None and (name_of(inner) == "label" or _is_speaker(inner, who, speech)):
            inner.clear(keep_tail=True)
            inner.tail = (inner.tail or "").lstrip(" .:")
        elif (name := _OPENING.match(first.text or "")) and who and _letters(name[1]) == who:
            first.text = first.text[name.end() :]
    if first.text and name_of(speech) == "sp":
        first.text = re.sub(r"\A\s*[.:]\s(?!\.)", "", first.text)


def _first_child(element: Element) -> Element | None:
    return None if (element.text or "").strip() else next(iter(element), None)


def _is_speaker(element: Element, who: str, speech: Element) -> bool:
    if name_of(speech) != "sp" or name_of(element) not in _NAMES:
        return False
    name = text_of(element)
    is_set_off = name.endswith((".", ":")) or (element.tail or "").lstrip().startswith((".", ":"))
    if who and _letters(name) and who.startswith(_letters(name)):
        return is_set_off or name.isupper()
    return is_set_off and name.isupper()


def _letters(name: str) -> str:
    return "".join(filter(str.isalpha, name.casefold()))
