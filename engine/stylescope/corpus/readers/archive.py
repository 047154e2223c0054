"""Unpacks a corpus that is given as a .zip, so that it is read as the folder that it holds."""

import stat
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZipInfo

from stylescope.corpus import limits
from stylescope.corpus.readers import DOCUMENT_SUFFIXES, unpacked_size
from stylescope.corpus.readers.zipped import member_blocks, open_zip
from stylescope.corpus.schema import Corpus
from stylescope.corpus.tables import TABLE_SUFFIXES
from stylescope.runtime.errors import InputError
from stylescope.runtime.log import Log
from stylescope.runtime.scratch import temporary_space

_UTF8_NAME = 0x800
_UNICODE_PATH = 0x7075  # the extra field in which 7-Zip and WinRAR repeat a name in UTF-8
_CODE_PAGES = ["utf-8", "cp850", "cp852", "cp866", "cp737", "cp857", "cp932", "cp949", "gb18030", "big5hkscs"]


@dataclass(frozen=True)
class Unpacked:
    """What to read in place of the source that was given."""

    source: Any
    folder: str = ""  # the temporary one
    archive: str = ""

    def named(self, message: str) -> str:
        """Return a message with its paths leading into the archive, not into the temporary folder."""
        return message.replace(self.folder, self.archive) if self.folder else message

    def renamed(self, corpus: Corpus) -> Corpus:
        """Return a corpus with the paths in its notes and warnings leading into the archive."""
        notes, warnings = (tuple(map(self.named, told)) for told in (corpus.notes, corpus.warnings))
        return replace(corpus, notes=notes, warnings=warnings) if self.folder else corpus


@contextmanager
def unpacked(source: Any, log: Log) -> Iterator[Unpacked]:
    """Unpack the source, if it is the path of a .zip."""
    if not isinstance(source, Path) or source.suffix.lower() != ".zip" or source.is_dir():
        yield Unpacked(source)
        return
    with temporary_space():
        temporary = TemporaryDirectory(prefix="stylescope-")
    with temporary:
        folder = Path(temporary.name).resolve() / (source.stem.strip(".") or "corpus")
        opened = Unpacked(folder, str(folder), str(source))
        try:
            _unpack(source, folder, log)
            yield Unpacked(_contents(folder), opened.folder, opened.archive)
        except InputError as error:
            error.args = (opened.named(str(error)),)
            raise


def _unpack(path: Path, folder: Path, log: Log) -> None:
    with open_zip(path, ".zip", limits.TOTAL_BYTES) as archive:
        members = [member for member in archive.infolist() if not member.filename.endswith(("/", "\\"))]
        places = _places(members, path, log)
        for place, member in places.items():
            if place.suffix.lower() in DOCUMENT_SUFFIXES:
                limits.check_bytes(path / place, member.file_size, limits.DOCUMENT_BYTES)
        size = 0
        with temporary_space():
            folder.mkdir()
        for place, member in places.items():
            _write(member_blocks(archive, member), folder / place)
            size += unpacked_size(folder / place)
            limits.check_unpacked_bytes(path, size, limits.TOTAL_BYTES)


def _write(blocks: Iterator[bytes], path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("xb", buffering=0)
    except OSError as error:
        raise InputError(f"'{path}' cannot be unpacked: {error.strerror}. Rename it.") from None
    with file:
        for block in blocks:
            with temporary_space():
                while block:
                    block = block[file.write(block) :]


def _places(members: list[ZipInfo], path: Path, log: Log) -> dict[PurePosixPath, ZipInfo]:
    """Return the members by where they lie in the folder, without those that macOS adds."""
    places = {}
    for name, member in zip(_names(members, path, log), members, strict=True):
        place = PurePosixPath(name.replace("\\", "/"))
        if "__MACOSX" in place.parts:
            continue
        if stat.S_ISLNK(member.external_attr >> 16):
            raise InputError(f"'{path}' holds a link, '{name}'. Zip the file itself.")
        if place.is_absolute() or ".." in place.parts or not place.parts:
            raise InputError(f"'{path}' holds '{name}', which lies outside its folder. Zip the folder again.")
        if len(place.parts) > limits.FOLDER_DEPTH + 2:
            raise InputError(f"'{path / place}' is over {limits.FOLDER_DEPTH} folders deep, the limit.")
        if place in places:
            raise InputError(f"'{path}' holds '{name}' twice. Zip the folder again.")
        places[place] = member
    return places


def _names(members: list[ZipInfo], path: Path, log: Log) -> list[str]:
    """Return the members' names. Those that are not marked as UTF-8 are in the code page of their maker."""
    names = [_unicode_name(member) for member in members]
    unmarked = [
        member.filename.encode("cp437") for member, name in zip(members, names, strict=True) if not name
    ]
    if not unmarked:
        return names
    from chardet import detect

    written = b"\n".join(unmarked)
    code_page = (
        detect(written, include_encodings=_CODE_PAGES, no_match_encoding="cp850")["encoding"] or "cp850"
    )
    if code_page != "utf-8":
        log.note(f"The file names in '{path}' are read as {code_page}. If they look wrong, unpack it first.")
    decoded = (name.decode(code_page, "backslashreplace") for name in unmarked)
    return [name or next(decoded) for name in names]


def _unicode_name(member: ZipInfo) -> str:
    """Return a member's name if it is known for certain, and otherwise nothing."""
    if member.flag_bits & _UTF8_NAME or member.filename.isascii():
        return member.filename or "."
    extra = member.extra
    while len(extra) >= 4:
        kind, size = struct.unpack_from("<HH", extra)
        if kind == _UNICODE_PATH:
            return extra[9 : 4 + size].decode()
        extra = extra[4 + size :]
    return ""


def _contents(folder: Path) -> Path:
    """Return the folder or table that an archive holds alone, or else all that it holds."""
    entries = [entry for entry in folder.iterdir() if not entry.name.startswith(".")]
    if len(entries) == 1 and (entries[0].is_dir() or entries[0].suffix.lower() in TABLE_SUFFIXES):
        return entries[0]
    return folder
