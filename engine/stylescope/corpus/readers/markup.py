"""What the readers of XML and HTML share: parsing, pruning a tree, and laying out its text."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeAlias

from lxml import etree

Element: TypeAlias = etree._Element

# Characters that XML forbids, so that they can mark breaks while white space is collapsed.
PARAGRAPH = "\x01"
LINE = "\x02"  # ends a line; two in a row end a paragraph
VERSE = "\x05"  # the edge of a line; any number in a row end one line
JOIN = "\x03"  # a break within a word
_BREAKS = f"\t\r\n\f{PARAGRAPH}{LINE}{VERSE}{JOIN}"
_OMITTED = "stylescope-omitted"
_GAP = re.compile(f"[ {_BREAKS}]{{2,}}|[{_BREAKS}]")
_HYPHENS = "-\u2010\u00ad¬⸗"
_BLANK_PARAGRAPHS = re.compile(r"\n\n\s*\n")
# What stands in a text for a note, as in 12, [3], (a), iv or *.
NOTE_MARK = re.compile(r"[\[({]?(?:\d{1,4}|[a-z]|[ivx]{1,6}|[*†‡§¶]{1,4})[\])}.]?", re.IGNORECASE)


def parse_xml(content: bytes | str) -> Element:
    """Return the root of an XML document. Nothing outside it is loaded, and no entity is expanded."""
    parser = etree.XMLParser(
        resolve_entities=False,
        no_network=True,
        load_dtd=False,
        remove_comments=True,
        remove_pis=True,
        collect_ids=False,
    )
    return etree.fromstring(content, parser)


def name_of(element: Element | None) -> str:
    """Return an element's name without its namespace."""
    return element.tag.rpartition("}")[2] if element is not None and isinstance(element.tag, str) else ""


def text_of(element: Element) -> str:
    """Return all the text within an element, on one line."""
    return " ".join("".join(element.itertext()).split())


def prune(root: Element, is_unwanted: Callable[[Element], bool]) -> None:
    """Remove the unwanted elements below `root`, but not the text that follows each."""
    unwanted = []
    walk = etree.iterwalk(root, events=("start",), tag=etree.Element)
    for _, element in walk:
        if element is not root and is_unwanted(element):
            unwanted.append(element)
            walk.skip_subtree()
    for element in unwanted:
        element.tag = _OMITTED
    etree.strip_elements(root, _OMITTED, with_tail=False)


def pieces_of(root: Element, edges: Mapping[str, str], verbatim: str | None = None) -> Iterator[str]:
    """Yield the text of a tree, with the break that `edges` names before and after each element.

    Within elements of the name `verbatim`, lines and blank lines are kept.
    """
    depth = 0
    for event, element in etree.iterwalk(root, events=("start", "end")):
        name = name_of(element)
        if name == verbatim:
            depth += 1 if event == "start" else -1
        # Two line breaks in a row end a paragraph, so an empty element must give only one.
        if event == "start" or len(element) or element.text:
            yield edges.get(name, "")
        text = element.text if event == "start" else element.tail
        if text and (name if event == "start" else element is not root):
            yield text.replace("\n", LINE) if depth else text


def lay_out(pieces: Iterable[str]) -> str:
    """Return the pieces as a text with single spaces, and a blank line between paragraphs.

    A hyphen at the end of a line keeps its newline, as in a plain text, so that the word can be rejoined.
    """
    text = "".join(pieces)

    def close(gap: re.Match[str]) -> str:
        marks, start = gap[0], gap.start()
        if PARAGRAPH in marks or marks.count(LINE) > 1:
            return "\n\n"
        is_broken = start > 1 and text[start - 1] in _HYPHENS and text[start - 2].isalpha()
        if JOIN in marks:
            return "\n" if is_broken else ""
        return "\n" if LINE in marks or VERSE in marks or (is_broken and "\n" in marks) else " "

    return _BLANK_PARAGRAPHS.sub("\n\n", _GAP.sub(close, text)).strip()
