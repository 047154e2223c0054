"""Writing files so that a kill or a full disk leaves no half of one, and a user's edits are never lost."""

import os
import re
import unicodedata
from itertools import count
from pathlib import Path

import pandas as pd

from stylescope.runtime.cells import guard_cells

_LONGEST_NAME_BYTES = 100
_UNSAFE = re.compile(r"""[\x00-\x1f\x7f<>:"/\\|?*]|^[.~\s]|[.\s]$""")
# Names that Windows keeps for devices, and those that a corpus folder's reader passes over.
_RESERVED = re.compile(
    r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?|readme|licen[cs]e|copying|stylo_config|wordlist"
    r"|table_with_frequencies|__MACOSX|",
    re.I,
)


def safe_name(name: str) -> str:
    """Return the name itself if any system allows it as a file's, or else one like it."""
    short = unicodedata.normalize("NFC", name).encode()[:_LONGEST_NAME_BYTES].decode(errors="ignore")
    safe = _UNSAFE.sub("_", short)
    return f"_{safe}" if _RESERVED.fullmatch(safe) else safe


def csv_bytes(table: pd.DataFrame) -> bytes:
    """Return a table as a file for a spreadsheet, which shows the accents only after a byte order mark."""
    return guard_cells(table).to_csv(index=False, lineterminator="\n").encode("utf-8-sig")


def spare_path(path: Path) -> Path:
    """Return a free name under which to keep a file that is about to be replaced."""
    names = (path.with_stem(f"{path.stem}.earlier-{number}") for number in count(1))
    return next(name for name in names if not name.exists())


def write_whole(path: Path, content: bytes, *, spare: bool = False) -> Path | None:
    """Write aside, then rename. With `spare`, keep a file with other content, and return its new path."""
    if path.is_file() and path.read_bytes() == content:
        return None
    path.parent.mkdir(parents=True, exist_ok=True)
    draft, earlier = path.with_name(".unfinished"), None
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if spare and path.exists():
            earlier = path.rename(spare_path(path))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    return earlier
