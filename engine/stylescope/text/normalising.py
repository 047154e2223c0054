"""Two degrees of normalising: as a corpus keeps a text, and as the measures read it.

Detection goes further still; see `levelling`.
"""

import unicodedata

import regex

_PLAIN = {"'": regex.compile("[’‘ʼ´]"), '"': regex.compile("[“”„]"), "-": regex.compile("[\u2010\u2011]")}
_INVISIBLE = regex.compile("[\u00ad\u200b\u2060\ufeff]")
_BLANK_LINE = regex.compile(r"\n[^\S\n]*+\n")


def as_written(text: str) -> str:
    """Return the text as written, but for a BOM, the kind of newline and how accents are composed."""
    return unicodedata.normalize("NFC", text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))


def normalise(text: str) -> str:
    """Return one spelling for all ways to type or save a text: a paragraph to a line, single spaces."""
    text = _INVISIBLE.sub("", text)
    for plain, variants in _PLAIN.items():
        text = variants.sub(plain, text)
    text = "\n".join(unicodedata.normalize("NFKC", text).splitlines())
    paragraphs = (" ".join(paragraph.split()) for paragraph in _BLANK_LINE.splititer(text))
    return "\n".join(filter(None, paragraphs))
