"""From a file's bytes to text."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath

from stylescope.corpus import limits
from stylescope.runtime import scratch
from stylescope.runtime.errors import InputError
from stylescope.text.normalising import as_written

# Single-byte encodings cannot be told apart reliably, so only the commonest is a candidate.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_SLICE = 1 << 20


class Decoder:
    """Reads the files of one corpus, and remembers which of them were not Unicode.

    Messages call the `encoding` by its key in the `section` of the settings.
    """

    def __init__(self, encoding: str | None, section: str = "corpus") -> None:
        self._key = f"{section}.encoding"
        try:
            "".encode(encoding or "utf-8")
        except LookupError:
            raise InputError(
                f"{self._key}={encoding} is not an encoding. Use a name such as utf-8 or cp1251."
            ) from None
        self._encoding = encoding
        self.windows_1252: dict[Path, str] = {}  # the names of the files that were guessed to be in it

    def read(self, path: Path) -> str:
        content = path.read_bytes()
        with self._explained(path):
            text = content.decode(self._encoding or self._detect(path, content))
        return self._without_nul(path, text).removeprefix("\ufeff")

    def blocks(self, path: Path) -> Iterator[str]:
        """The text in runs of whole lines: one run, unless the file is large."""
        if path.stat().st_size <= scratch.LARGE_BYTES:
            yield self.read(path)
            return
        with self._explained(path):
            encoding = self._encoding or self._detect(path, _telling_lines(path))
            with path.open(encoding=encoding, newline="") as file:
                opening = file.read(1).removeprefix("\ufeff")
                while text := opening + file.read(scratch.BLOCK_BYTES) + file.readline(limits.TOTAL_BYTES):
                    opening = ""
                    yield self._without_nul(path, text)

    @contextmanager
    def _explained(self, path: Path) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            raise InputError(
                f"'{path}' is not text in {self._encoding or 'UTF-8, UTF-16 with a BOM or Windows-1252'}. "
                f"Save it as UTF-8, or name its encoding with {self._key}."
            ) from None

    def _detect(self, path: Path, content: bytes) -> str:
        # The library is slow on many files, and can prefer Windows-1252 for a short text that is valid UTF-8.
        with suppress(UnicodeError):
            content.decode()
            return "utf_8"
        from charset_normalizer import from_bytes

        matches = from_bytes(
            content, cp_isolation=_ENCODINGS, threshold=float("inf"), preemptive_behaviour=False
        )
        if not matches:
            raise UnicodeError
        encoding = min((match.encoding for match in matches), key=lambda name: name == "cp1252")
        if encoding == "cp1252":
            self.windows_1252[path] = path.name
        return encoding

    def _without_nul(self, path: Path, text: str) -> str:
        if "\0" in text:
            raise InputError(
                f"'{path}' holds NUL characters, as binary files and UTF-16 without a BOM do. "
                f"Save it as UTF-8 without them, or name its encoding with {self._key}."
            )
        return text


def _telling_lines(path: Path) -> bytes:
    """The first lines that are more than ASCII, padded to whole characters of any encoding."""
    with path.open("rb") as file:
        while (lines := file.read(_SLICE) + file.readline(limits.TOTAL_BYTES)) and lines.isascii():
            continue
    return lines + bytes(-len(lines) % 4)


def path_text(path: PurePath) -> str:
    """A path as the same string on every system, even if its bytes are not UTF-8."""
    return as_written(os.fsencode(path.as_posix()).decode(errors="backslashreplace")).strip()
