"""`stylescope cache`."""

from typing import Annotated

import typer

from stylescope.runtime.errors import InputError


def cache(
    arguments: Annotated[list[str] | None, typer.Argument(metavar="[cache=FOLDER]")] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Delete all that is cached.")] = False,
) -> None:
    """Show what the cache of vectors, parses and predictions holds, or empty it."""
    from rich.filesize import decimal

    from stylescope.pipeline.config import STUDY_SETTINGS
    from stylescope.runtime.cache import Cache

    folder = STUDY_SETTINGS.load(arguments or []).cache_folder
    if not folder:
        raise InputError("cache=null names no cache. Give its folder, or leave the key out.")
    store = Cache(folder)
    if clear:
        store.clear()
    usage = store.usage()
    print(f"{store.folder}: {decimal(sum(size for _, size in usage.values()))}")
    for kind, (entries, size) in usage.items():
        print(f"  {kind}: {entries:,} entries, {decimal(size)}")
    for name in ("spacy", "stylogen"):
        for download in sorted(store.folder.glob(f"{name}*")):
            size = sum(path.stat().st_size for path in download.rglob("*") if path.is_file())
            print(f"Downloaded, and kept by --clear: {download}, {decimal(size)}")
