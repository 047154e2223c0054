"""From a file's bytes to text, and the word count that reading and chunking share."""

import os
import unicodedata
from pathlib import Path, PurePath

from charset_normalizer import from_bytes

from stylescope.errors import InputError, listing

# Single-byte encodings cannot be told apart reliably, so only the commonest is a candidate.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_SLICE = 1 << 20


class Decoder:
    """Reads the files of one corpus, and remembers which of them were not Unicode."""

    def __init__(self, encoding: str | None) -> None:
        try:
            "".encode(encoding or "utf-8")
        except LookupError:
            raise InputError(
                f"corpus.encoding={encoding} is not an encoding. Use a name such as utf-8 or cp1251."
            ) from None
        self._encoding = encoding
        self._legacy: list[str] = []

    def read(self, path: Path) -> str:
        try:
            text = path.read_bytes().decode(self._encoding) if self._encoding else self._detect(path)
        except UnicodeError:
            raise InputError(
                f"'{path}' is not text in {self._encoding or 'UTF-8, UTF-16 with a BOM or Windows-1252'}. "
                "Save it as UTF-8, or name its encoding with corpus.encoding."
            ) from None
        if "\0" in text:
            raise InputError(
                f"'{path}' holds NUL characters, as binary files and UTF-16 without a BOM do. "
                "Save it as UTF-8 without them, or name its encoding with corpus.encoding."
            )
        return text.removeprefix("\ufeff")

    def _detect(self, path: Path) -> str:
        matches = from_bytes(
            path.read_bytes(), cp_isolation=_ENCODINGS, threshold=float("inf"), preemptive_behaviour=False
        )
        if not matches:
            raise UnicodeError
        # The library's own ranking can prefer Windows-1252 for a short text that is valid UTF-8.
        match = min(matches, key=lambda found: found.encoding == "cp1252")
        if match.encoding == "cp1252" and not str(match).isascii():
            self._legacy.append(path.name)
        return str(match)

    def notes(self) -> list[str]:
        if not self._legacy:
            return []
        return [f"Read {listing(self._legacy)} as Windows-1252. If letters look wrong, set corpus.encoding."]


def normalise(text: str) -> str:
    """The text as written, but for a BOM, the kind of newline and how accents are composed."""
    return unicodedata.normalize("NFC", text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))


def path_text(path: PurePath) -> str:
    """A path as the same string on every system, even if its bytes are not UTF-8."""
    return normalise(os.fsencode(path.as_posix()).decode(errors="backslashreplace")).strip()


def count_words(text: str) -> int:
    """Count runs of non-space characters, a slice at a time so that a novel is never one list."""
    count = 0
    for start in range(0, len(text), _SLICE):
        count += len(text[start : start + _SLICE].split())
        if start and not text[start - 1].isspace() and not text[start].isspace():
            count -= 1
    return count
