"""What reading one file gives, or raises."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from stylescope.runtime.errors import InputError


@dataclass(frozen=True)
class Document:
    """A file's text, with the author and title that its own header gives.

    Each of the `warnings` tells of something that is missing from the text, and names the file.
    """

    text: str
    kind: Literal["plain", "gutenberg", "tei", "formatted"] = "plain"
    author: str = ""
    title: str = ""
    warnings: tuple[str, ...] = ()


class UnreadableError(InputError):
    """A file that gives no text, because it is damaged, locked, scanned or in a closed format."""


def damaged(path: Path, kind: str, cause: object) -> UnreadableError:
    """Return the error for a file that is not a sound one of its `kind`, such as "PDF"."""
    return UnreadableError(
        f"'{path}' is damaged, or is no {kind} file ({str(cause).rstrip('.')}). Save or download it again."
    )


def locked(path: Path, lock: str = "a password") -> UnreadableError:
    return UnreadableError(f"'{path}' is locked by {lock}. Give a copy that is not.")


def joint_author(names: Iterable[str]) -> str:
    """Return one label for all who wrote a work, whatever order they are named in."""
    return " & ".join(sorted(set(filter(None, names))))
