"""What reading one file gives."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Document:
    """A file's text, with the author and title that its own header gives."""

    text: str
    kind: Literal["plain", "gutenberg", "tei"] = "plain"
    author: str = ""
    title: str = ""
