"""Files and folders for workers that may not see the client's disk."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PIECE_BYTES = 1 << 25


@dataclass(frozen=True)
class Upload:
    """A file or folder. Unless workers can read `path` itself, `pieces` are futures of its content.

    The scheduler holds the pieces for as long as the upload lives, so no worker's death loses them.
    """

    path: Path
    pieces: Sequence[Any] = ()


def cut(path: Path, files: Iterable[Path]) -> Iterator[tuple[str, bytes]]:
    """Yield the content of the files at or under `path`, in pieces, each with the name of its file."""
    for file in files:
        name = file.relative_to(path.parent).as_posix()
        with file.open("rb") as content:
            yield name, content.read(PIECE_BYTES)
            while piece := content.read(PIECE_BYTES):
                yield name, piece


def join(pieces: Sequence[tuple[str, bytes]], folder: Path) -> Path:
    """Write what was cut into an empty folder, and return its new path."""
    for name, piece in pieces:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("ab") as content:
            content.write(piece)
    return folder / pieces[0][0].partition("/")[0]
