"""The largest inputs that are read. Each is checked before the work that it bounds."""

from pathlib import Path
from zipfile import ZipFile

from stylescope.runtime.errors import InputError

DOCUMENT_BYTES = 100_000_000
TOTAL_BYTES = 2_000_000_000  # of a file that is read whole
STREAMED_BYTES = 64_000_000_000  # of a folder, or a file that is read in blocks
TEXTS = 2_000_000
FOLDER_DEPTH = 20
PDF_PAGES = 20_000
PDF_CHARACTERS = 20_000_000
PDF_STREAM_BYTES = 500_000_000  # unpacked, without pictures


def check_bytes(path: Path | str, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(
            f"'{path}' holds {size / 1e6:,.0f} MB, over the limit of {limit / 1e6:,.0f} MB. "
            "Split it or use a part of it."
        )


def check_unpacked_bytes(path: Path, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(
            f"'{path}' unpacks to over {limit / 1e6:,.0f} MB, the limit. Give its contents as plain files, "
            "or a part of them."
        )


def check_unpacked(path: Path) -> None:
    """Refuse a zipped format by the size that it unpacks to."""
    with ZipFile(path) as archive:
        check_bytes(path, sum(member.file_size for member in archive.infolist()), TOTAL_BYTES)


def check_count(origin: object, count: int) -> None:
    if count > TEXTS:
        raise InputError(f"'{origin}' has over {TEXTS:,} rows or files, the limit. Use a part of it.")
