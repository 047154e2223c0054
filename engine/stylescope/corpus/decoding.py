"""From a file's bytes to text. chardet names the encoding, and a damaged file is refused."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath

from stylescope.corpus import limits
from stylescope.runtime import scratch
from stylescope.runtime.errors import InputError
from stylescope.text.normalising import as_written

_UNICODE = ("utf-8", "utf-16", "utf-32")
_ASCII_SAMPLE = 65_536  # bytes. The rest of a file that is all ASCII would only cost chardet time.
_OPENING, _TELLING_BYTES = 2000, 40
_ASCII = bytes(range(128))
_GARBLED = re.compile("â€|Ã[\xa0-\xba\xbc-\xbf]")  # UTF-8's quotes and accents, read as Windows-1252
_LEAST_CONFIDENCE = 0.1  # A paragraph of prose gets over 0.2, and a list of names about 0.02.


class Decoder:
    """Reads the files of one corpus, and remembers which of them were not Unicode.

    `encoding` is that of the files that are not Unicode. Messages call it by its key in the `section`
    of the settings, if there is one.
    """

    def __init__(self, encoding: str | None, section: str = "") -> None:
        self._remedy = "Save it as UTF-8" + (
            f", or name its encoding with {section}.encoding" if section else ""
        )
        try:
            "".encode(encoding or "utf-8")
        except LookupError:
            raise InputError(
                f"{section or 'corpus'}.encoding={encoding} is not an encoding. Use a name such as cp1251."
            ) from None
        self._named = encoding
        self.detected: dict[Path, str] = {}  # the encoding of each file that is neither ASCII nor Unicode

    def read(self, path: Path) -> str:
        return "".join(self.blocks(path))

    def decode(self, content: bytes, path: Path) -> str:
        """Return the text of these bytes, which are from the file at `path`."""
        encoding = self._encoding_of(content, path)
        if encoding == "cp1252" and content.isascii():
            encoding = "ascii"  # The same letters, ten times as fast.
        with self._explained(path, encoding):
            return self._checked(content.decode(encoding), encoding, path).removeprefix("\ufeff")

    def blocks(self, path: Path) -> Iterator[str]:
        """Yield the text in runs of whole lines: one run, unless the file is large."""
        if path.stat().st_size <= scratch.LARGE_BYTES:
            yield self.decode(path.read_bytes(), path)
            return
        encoding = self._encoding_of(self._sample(path), path)
        with self._explained(path, encoding), path.open(encoding=encoding, newline="") as file:
            pieces = [file.read(1).removeprefix("\ufeff")]
            while piece := file.read(scratch.BLOCK_BYTES) + file.readline(scratch.BLOCK_BYTES):
                pieces.append(self._checked(piece, encoding, path))
                limits.check_bytes(path, sum(map(len, pieces)), limits.TOTAL_BYTES)
                if piece.endswith(("\n", "\r")):
                    yield "".join(pieces)
                    pieces = []
            if pieces:
                yield "".join(pieces)

    def _sample(self, path: Path) -> bytes:
        """Return the first block of a large file that is more than ASCII, unless its end is missing."""
        with path.open("rb") as file:
            file.seek(-4, os.SEEK_END)
            if not any(file.read()):
                raise self._not_text(path)
            file.seek(0)
            while block := file.read(scratch.BLOCK_BYTES) + file.readline(scratch.BLOCK_BYTES):
                if not block.isascii() or b"\0" in block:
                    break
        return block

    def _encoding_of(self, content: bytes, path: Path) -> str:
        from chardet import EncodingEra, detect

        found = detect(
            _telling_part(content),
            max_bytes=len(content) + 1,
            # These are all but extinct, and a short text in a common encoding can pass for one of them.
            encoding_era=~(EncodingEra.MAINFRAME | EncodingEra.LEGACY_REGIONAL),
            exclude_encodings=["mac-latin2"],
            prefer_superset=True,
            compat_names=False,
        )
        encoding = found["encoding"]
        if encoding and encoding.startswith(_UNICODE):
            return encoding
        if self._named:
            return self._named
        if encoding is None:
            raise self._not_text(path)
        if found["confidence"] < _LEAST_CONFIDENCE and not _reads_as_western(content, encoding):
            raise InputError(f"The encoding of '{path}' cannot be told from so few words. {self._remedy}.")
        if not content.isascii():
            self.detected[path] = encoding
        return encoding

    def _checked(self, text: str, encoding: str, path: Path) -> str:
        if "\0" in text:
            raise self._not_text(path)
        if not (text.isascii() or encoding.lower().startswith("utf")):
            _check_not_utf8(text, encoding, path)
        return text

    def _not_text(self, path: Path) -> InputError:
        return InputError(
            f"'{path}' holds NUL or other control characters, as binary files and broken downloads do. "
            f"Check that it is whole. {self._remedy}."
        )

    @contextmanager
    def _explained(self, path: Path, encoding: str) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            raise InputError(f"'{path}' is not text in {encoding} throughout. {self._remedy}.") from None


def _telling_part(content: bytes) -> bytes:
    """Return the content without a long opening in ASCII, since chardet weighs only the first few pages."""
    if content.isascii():
        return content[:_ASCII_SAMPLE]
    # Markup may declare its encoding at the top, and in UTF-16 a line does not end at a byte.
    opening = content[:_OPENING]
    if not opening.isascii() or b"\0" in opening or opening.lstrip().startswith(b"<"):
        return content
    rest = content.lstrip(_ASCII)
    # A lone accent or sign tells less than the English around it.
    return rest if len(rest[:_OPENING].translate(None, _ASCII)) >= _TELLING_BYTES else content


def _reads_as_western(content: bytes, encoding: str) -> bool:
    """Return whether an encoding gives the letters of Windows-1252, which is chardet's own default."""
    return content.decode(encoding, "replace") == content.decode("cp1252", "replace")


def _check_not_utf8(text: str, encoding: str, path: Path) -> None:
    """Refuse UTF-8 with stray bytes in it, since any other encoding would garble all its other letters."""
    content = text.encode(encoding, "ignore")
    letters = content.decode(errors="ignore")
    stray_bytes = len(content) - len(letters.encode())
    mostly_utf8 = stray_bytes <= len(letters) - len(letters.encode("ascii", "ignore"))
    if stray_bytes and (mostly_utf8 or _GARBLED.search(text)):
        raise InputError(
            f"'{path}' is UTF-8 but for {stray_bytes:,} of its bytes. Open it as UTF-8 in an editor, "
            "correct the characters that show as \ufffd, and save it."
        )


def path_text(path: PurePath) -> str:
    """A path as the same string on every system, even if its bytes are not UTF-8."""
    return as_written(os.fsencode(path.as_posix()).decode(errors="backslashreplace")).strip()
