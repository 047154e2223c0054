"""What is done once to a text when it is read, so that every count, chunk and encoder sees the same words."""

from typing import NamedTuple

from stylescope.text.broken_words import SOFT_HYPHEN, rejoin_words
from stylescope.text.editors_marks import remove_marks


class Cleaned(NamedTuple):
    """A text, with how many `words` were rejoined in it and how many `marks` were removed."""

    text: str
    words: int
    marks: int


def clean(text: str) -> Cleaned:
    """Return a text without an editor's marks, soft hyphens and page breaks, and with its words whole."""
    if "\f" in text:
        text = _without_page_breaks(text)
    text, marks = remove_marks(text)
    text, words = rejoin_words(text)
    return Cleaned(text.replace(SOFT_HYPHEN, ""), words, marks)


def _without_page_breaks(text: str) -> str:
    """A page may end in the middle of a sentence, whatever blank lines stand there."""
    kept: list[str] = []
    space = ""
    for page in text.split("\f"):
        words = page.strip()
        space += page[: len(page) - len(page.lstrip())]
        if words:
            ends_paragraph = space.count("\n") > 1 and not words[0].islower()
            kept += ["\n\n" if ends_paragraph else "\n", words]
            space = page[len(page.rstrip()) :]
    return "".join(kept[1:])
