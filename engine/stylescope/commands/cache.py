"""`stylescope cache`."""

from pathlib import Path
from typing import Annotated

import typer

from stylescope.errors import InputError


def cache(
    arguments: Annotated[list[str] | None, typer.Argument(metavar="[cache=FOLDER]")] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Delete all cached vectors and parses.")] = False,
) -> None:
    """Show what the cache of vectors and parses holds, or empty it."""
    from rich.filesize import decimal

    from stylescope.cache import Cache
    from stylescope.config import STUDY_SETTINGS

    if not (folder := STUDY_SETTINGS.load(arguments or []).cache):
        raise InputError("cache=null names no cache. Give its folder, or leave the key out.")
    store = Cache(Path(folder).expanduser())
    if clear:
        store.clear()
    usage = store.usage()
    print(f"{store.folder}: {decimal(sum(size for _, size in usage.values()))}")
    for kind, (entries, size) in usage.items():
        print(f"  {kind}: {entries:,} entries, {decimal(size)}")
