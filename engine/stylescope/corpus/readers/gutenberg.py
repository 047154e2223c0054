"""Takes the book out of a Project Gutenberg file."""

import re

from stylescope.corpus.readers.document import Document

_START = re.compile(
    r"^ *\*{3}\s?START\sOF\s(?:THE|THIS)\sPROJECT\sGUTENBERG[^*]{0,400}\*{3}"
    r"|^\*END\*? ?THE SMALL PRINT.*",
    re.IGNORECASE | re.MULTILINE,
)
_END = re.compile(
    r"^ *(?:\*{3}\s?)?END\sOF\s(?:THE\s|THIS\s)?PROJECT\sGUTENBERG", re.IGNORECASE | re.MULTILINE
)
_CREDIT = re.compile(
    r"\s*(?:Produced by|(?:This )?E-?(?:text|book) (?:was )?(?:prepared|produced) by|Transcribed (?:from|by))"
    r".*(?:\n.*\S.*){0,8}\n\s*\n",
    re.IGNORECASE,
)


def strip_gutenberg(text: str) -> Document:
    """The text between Project Gutenberg's markers; any other text is returned as it is."""
    if "gutenberg" not in (text[:50_000] + text[-50_000:]).lower():
        return Document(text)
    start = _START.search(text, 0, 50_000)
    begin = start.end() if start else 0
    end = _END.search(text, begin)
    if not start and not end:
        return Document(text)
    credit = _CREDIT.match(text, begin)
    book = text[credit.end() if credit else begin : end.start() if end else None].strip()
    return Document(book, "gutenberg", _field("Author", text[:begin]), _field("Title", text[:begin]))


def _field(name: str, header: str) -> str:
    match = re.search(rf"^{name}: *(.*)", header, re.MULTILINE)
    return match[1].strip() if match else ""
