"""Recognises a folder that `stylescope generate` wrote, which holds its records beside the texts."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path

from stylescope.runtime.errors import InputError

FORMAT_VERSION = 1
RECORDS = "records"
MANIFEST = f"{RECORDS}/generation.json"
THEMES, TOPICS = "themes.csv", "topics.csv"
_SIDE_FILES = re.compile(rf"{RECORDS}|(themes|topics|metadata)(\.earlier-\d+)?\.csv")


@dataclass
class Manifest:
    """`originals` and `metadata` are digests; `keep` lists, by recipe, the faults that the user lets pass."""

    format_version: int = FORMAT_VERSION
    language: str = ""
    description: str = ""
    unfinished: bool = False
    originals: dict[str, str] = field(default_factory=dict)
    metadata: list[str] = field(default_factory=list)
    keep: dict[str, list[str]] = field(default_factory=dict)


def read_manifest(folder: Path) -> Manifest | None:
    if not (path := folder / MANIFEST).is_file():
        return None
    try:
        values = json.loads(path.read_bytes())
        newer = values["format_version"] > FORMAT_VERSION
        manifest = Manifest() if newer else Manifest(**values)
        if any(type(value) is not type(vars(Manifest())[key]) for key, value in vars(manifest).items()):
            raise TypeError
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(f"'{path}' is damaged. Restore it, or delete it and run `generate` again.") from None
    if newer:
        raise InputError(
            f"'{folder}' has format {values['format_version']}, and this stylescope reads format "
            f"{FORMAT_VERSION}. Upgrade stylescope."
        )
    return manifest


def is_side_file(path: Path) -> bool:
    """Whether this is something that a generated folder keeps beside its texts."""
    return bool(_SIDE_FILES.fullmatch(path.name)) and (path.parent / MANIFEST).is_file()
