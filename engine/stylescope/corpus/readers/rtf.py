"""Reads the body of an RTF document, as it stands with its tracked changes accepted."""

import re
from collections.abc import Iterator
from pathlib import Path

from striprtf.striprtf import rtf_to_text

from stylescope.corpus.readers.document import damaged
from stylescope.corpus.readers.markup import LINE, lay_out

_TOKEN = re.compile(r"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|\\'[0-9a-fA-F]{2}|\\.|[{}]|[^\\{}\r\n]+", re.DOTALL)
_LEFT_OUT = {"listtext", "fldinst", "pict", "fonttbl", "tc", "xe"}  # groups
_HIDING = {"v", "deleted", "mvf"}  # switches for text that is hidden, deleted or moved away
_CONTENTS = re.compile(r"\s*(TOC|INDEX|NOTEREF|PAGE)\b")
_RUBY = re.compile(r"\s*EQ [^(]*\([^(]*up[^(]*\([^)]*\)[,;](.*)\)\s*$")  # a Japanese word, under its reading
_PARAGRAPH = r"\par\par "
_REPLACED = {"par": _PARAGRAPH, "cell": _PARAGRAPH, "nestcell": _PARAGRAPH, "field": "", "-": "", "_": "-"}
_REPLACED |= {"\n": _PARAGRAPH, "\r": _PARAGRAPH}  # as macOS writes the end of a paragraph
_FONT = re.compile(r"\\f(\d{1,10})(?:\\[a-z]{1,32}\d{0,10} ?){0,4}?\\fcharset(\d{1,3})")


def rtf_text(source: bytes | str, path: Path) -> str:
    """Return the text without headers, footers, notes, comments, contents, or what is deleted or hidden."""
    is_bytes = isinstance(source, bytes)
    source = source.decode("latin-1") if isinstance(source, bytes) else source
    # striprtf misreads a table of fonts in which one has no character set, so it gets a plain one.
    fonts = "".join(rf"{{\f{number}\fcharset{charset} x;}}" for number, charset in _FONT.findall(source))
    try:
        shown = "".join(_shown(source.lstrip()))
        if is_bytes:  # Bytes that are not escaped are in the code page of their font, as the others are.
            shown = re.sub("[\x80-\xff]", lambda byte: rf"\'{ord(byte[0]):x}", shown)
        text = rtf_to_text(rf"{{{{\fonttbl{fonts}}}{shown}}}")
        text = text.encode("utf-16", "surrogatepass").decode("utf-16")  # \u gives the halves of a pair apart
    except (ValueError, LookupError, TypeError, OverflowError) as error:
        raise damaged(path, "RTF", error) from None
    return lay_out([re.sub("[\x00-\x08]", "", text).replace("\n", LINE)])


def _tokens(source: str) -> Iterator[re.Match[str]]:
    """Yield the control words, braces and runs of text to the end of the document, without binary data."""
    position = depth = 0
    while token := _TOKEN.search(source, position):
        position = token.end()
        if token[1] == "bin":
            position += max(int(token[2] or 0), 0)
            continue
        yield token
        depth += (token[0] == "{") - (token[0] == "}")
        if depth <= 0:
            return
    raise ValueError("it ends too soon")


def _shown(source: str) -> Iterator[str]:
    """Yield the source for striprtf, which would keep hidden and deleted text and the addresses of links."""
    stack: list[frozenset[str]] = []
    hidden: frozenset[str] = frozenset()  # the reasons not to show the text
    instruction = ""  # that of the last field
    replaced = dict(_REPLACED)
    for match in _tokens(source):
        token, word, number = match[0], match[1], match[2] or ""
        if token == "{":
            stack.append(hidden)
        elif token == "}":
            hidden = stack.pop()
        elif word in _HIDING:
            hidden = hidden - {word} if number == "0" else hidden | {word}
        elif word == "plain":
            hidden -= _HIDING
        elif word == "deff":  # striprtf never takes up the default font, and so misses its code page.
            replaced["deff"] = replaced["plain"] = rf"\f{number} "
        elif word == "field":
            instruction = ""
        elif word == "fldrslt" and not hidden and (ruby := _RUBY.match(instruction)):
            yield ruby[1]
        elif word in _LEFT_OUT or (word == "fldrslt" and _CONTENTS.match(instruction)):
            hidden |= {word}
        elif "fldinst" in hidden and word in (None, "u") and token != r"\*":
            instruction = (instruction + token)[:300]
        if token in ("{", "}"):
            yield token
        elif not hidden:
            symbol = word or (token[1:] if token.startswith("\\") else "")
            yield replaced.get(symbol, rf"\{word}{number} " if word else token)
