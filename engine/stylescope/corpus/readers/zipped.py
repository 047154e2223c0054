"""Opens zip files, and the documents that are zip files, within the limits on what they unpack to."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from stylescope.corpus import limits
from stylescope.corpus.readers.document import UnreadableError, damaged, locked
from stylescope.runtime.errors import InputError

_BLOCK = 1 << 20
_ENCRYPTED = 0x1
# What zipfile raises for a damaged file. A SyntaxError is the XML parser's, and a LookupError a missing part.
_DAMAGE = (BadZipFile, zlib.error, EOFError, NotImplementedError, OverflowError, ValueError)
_DAMAGE_WITHIN = (SyntaxError, LookupError, OSError)


@contextmanager
def open_zip(path: Path, kind: str, limit: int) -> Iterator[ZipFile]:
    """Open a zip file that claims to unpack to `limit` bytes at most. Damage raises an UnreadableError."""
    with path.open("rb") as file:
        try:
            with ZipFile(file) as archive:
                members = archive.infolist()
                limits.check_count(path, len(members))
                limits.check_unpacked_bytes(path, sum(member.file_size for member in members), limit)
                if any(member.flag_bits & _ENCRYPTED for member in members):
                    raise locked(path)
                # zipfile unpacks the other methods without a bound on memory.
                if any(member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for member in members):
                    raise UnreadableError(
                        f"'{path}' is compressed by a method other than Deflate. Unpack it, or zip it again."
                    )
                yield archive
        except InputError:
            raise
        except (*_DAMAGE, *_DAMAGE_WITHIN) as error:
            raise damaged(path, kind, error) from None


def member_blocks(archive: ZipFile, member: ZipInfo) -> Iterator[bytes]:
    """Yield a member's bytes, which must be as many as it claims."""
    longer = copy(member)
    longer.file_size += 1  # zipfile stops at the size that is claimed, and would not see more.
    size = 0
    with archive.open(longer) as stream:
        while block := stream.read(_BLOCK):
            size += len(block)
            yield block
    if size != member.file_size:
        raise BadZipFile(f"'{member.filename}' is not of the size that it claims")


def read_member(archive: ZipFile, name: str) -> bytes:
    return b"".join(member_blocks(archive, archive.getinfo(name)))
