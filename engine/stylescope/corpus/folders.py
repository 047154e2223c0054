"""Finds and reads the texts of a folder, or one such file."""

import os
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path, PurePosixPath

import pandas as pd

from stylescope.corpus import limits, skipping
from stylescope.corpus.decoding import Decoder, path_text
from stylescope.corpus.generated import is_side_file
from stylescope.corpus.labels.vocabulary import FORMATS
from stylescope.corpus.mapped import store_texts
from stylescope.corpus.readers import (
    DOCUMENT_SUFFIXES,
    Document,
    UnreadableError,
    log_reading,
    read_document,
    unpacked_size,
)
from stylescope.corpus.skipping import Kind
from stylescope.corpus.tables import TABLE_SUFFIXES
from stylescope.runtime.errors import InputError, listing
from stylescope.runtime.log import Log

# Of one text in several formats, that which comes first here is read. "" stands for any other.
_PREFERRED = (".txt", ".tei", ".xml", ".md", ".docx", ".odt", ".epub", ".rtf", "", ".pdf", ".doc", ".pages")
_MOST_TOLD = 20


def own_metadata(folder: Path) -> Path | None:
    """Return the table called `metadata` at the top of a folder, or of the one folder that it wraps."""
    for _ in range(limits.FOLDER_DEPTH):
        names = {path.name: path for path in folder.iterdir()}
        named = (path for path in names.values() if path.stem.lower() == "metadata")
        if tables := [path for path in named if path.suffix.lower() in TABLE_SUFFIXES]:
            return min(tables)
        kept = (p for p in names.values() if not skipping.kind_by_name(p, names, is_folder=p.is_dir()))
        inner = list(islice(kept, 2))
        if len(inner) != 1 or not inner[0].is_dir():
            break
        folder = inner[0]
    return None


class Folder:
    """The files of a folder that may be texts, by id, and those that were `skipped`.

    `source` can also be one file. `inputs` are the user's tables, which are passed over in silence.
    """

    def __init__(self, source: Path, inputs: Collection[Path]) -> None:
        self.source, self.skipped = source, skipping.Skipped()
        self.paths: dict[str, list[Path]] = {}
        self._root, self._inputs = source if source.is_dir() else source.parent, inputs
        self._named_otherwise: dict[str, Kind] = {}  # by id: a README and the like
        self._unreadable: list[UnreadableError] = []
        self._unread: list[str] = []  # the ids of those files
        self._count = 0
        for path in self._walk(source, {source.resolve()}, 0) if source.is_dir() else [_checked(source)]:
            self.paths.setdefault(self._id(path), []).append(path)

    def keep_texts(self, listed: Collection[str], *, questioned: bool, by_path: bool) -> None:
        """Skip what only lies beside the texts, unless metadata has `listed` it.

        `by_path` says that the user's pattern names folders, so that none of them is beside the corpus.
        """
        for text_id, kind in self._named_otherwise.items():
            if text_id not in listed:
                self.skip([text_id], kind)
        outputs = [text_id for text_id, kind in self._named_otherwise.items() if kind is Kind.OUTPUT]
        for text_id, kind in skipping.other_side(list(self.paths), questioned=questioned).items():
            if text_id not in listed:
                self.skip([text_id], kind)
        if not (questioned or by_path):
            self.skip(skipping.beside_the_corpus(list(self.paths), outputs).difference(listed))
            unattributed = skipping.questioned_beside_authors(list(self.paths))
            self.skip(unattributed.difference(listed), Kind.QUESTIONED)
        if not questioned:
            self.skip(skipping.notes_among(list(self.paths)).difference(listed))

    def skip(self, ids: Iterable[str], kind: Kind = Kind.STRAY) -> None:
        for text_id in sorted(ids):
            self._set_aside(self.paths.pop(text_id), kind)

    def read(self, decoder: Decoder, log: Log, *, questioned: bool) -> tuple[dict[str, Document], pd.Series]:
        """Return every document by its id, in order, and apart from them their texts.

        A file that is damaged, locked or scanned is skipped, but a `questioned` one is refused.
        """
        sizes = {path: path.stat().st_size for paths in self.paths.values() for path in paths}
        limits.check_bytes(self.source, sum(map(unpacked_size, sizes)), limits.STREAMED_BYTES)
        for path, size in sizes.items():
            limits.check_bytes(path, size, limits.DOCUMENT_BYTES)
        self._skip_parallel_formats()
        documents: dict[str, Document] = {}

        def read_texts() -> Iterator[str]:
            for text_id in sorted(self.paths):
                document = self._read_one(text_id, decoder)
                if questioned and self._unreadable:
                    return
                if document:
                    documents[text_id] = replace(document, text="")
                    yield document.text

        texts = store_texts(read_texts())
        if self._unreadable and (questioned or not documents):
            raise self._unreadable[0]
        for error in self._unreadable[:_MOST_TOLD]:
            log.warn(f"Skipped a file. {error}")
        if len(self._unreadable) > _MOST_TOLD:
            log.warn(f"Skipped {len(self._unreadable) - _MOST_TOLD:,} more files that cannot be read.")
        if self._unreadable and (lost := _lost(self._unread, documents)):
            log.warn(f"No file of {listing(lost, 20)} could be read, so the corpus has none of their texts.")
        if not documents:
            found = f", only {listing(names, 10)}" if (names := self.skipped.names()) else ""
            raise InputError(f"'{self.source}' has no texts{found}. To read a table, give its own path.")
        log_reading(documents, log)
        return documents, texts

    def _read_one(self, text_id: str, decoder: Decoder) -> Document | None:
        """Return the document of an id, from the best of the formats that it is in."""
        paths = sorted(self.paths[text_id], key=_preference)
        if len({path.suffix.lower() for path in paths}) < len(paths):
            raise InputError(f"Two files in '{self.source}' have the id '{text_id}'. Rename or remove one.")
        for place, path in enumerate(paths):
            try:
                document = read_document(path, decoder)
            except UnreadableError as error:
                self._unreadable.append(error.with_traceback(None))
                self._unread.append(text_id)
                continue
            if document:
                self._set_aside(paths[place + 1 :], Kind.SECOND_FORMAT)
                self.paths[text_id] = [path]
                return document
            self._set_aside([path], Kind.OTHER_FORMAT)
        return None

    def _skip_parallel_formats(self) -> None:
        """Keep one of txt/Ames_One.txt and pdf/Ames_One.pdf."""
        copies: dict[tuple[str, ...], list[str]] = {}
        for text_id in self.paths:
            *folders, stem = text_id.split("/")
            place = (*(folder for folder in folders if folder.casefold() not in FORMATS), stem)
            copies.setdefault(place, []).append(text_id)
        for ids in copies.values():
            if len(ids) > 1:
                ranks = {text_id: min(map(_preference, self.paths[text_id])) for text_id in ids}
                self.skip(
                    [text_id for text_id in ids if ranks[text_id] > min(ranks.values())], Kind.SECOND_FORMAT
                )

    def _id(self, path: Path) -> str:
        return path_text(path.relative_to(self._root).with_suffix(""))

    def _set_aside(self, paths: Iterable[Path], kind: Kind) -> None:
        self.skipped.add(kind, [path_text(path.relative_to(self._root)) for path in paths])

    def _walk(self, folder: Path, seen: set[Path], depth: int) -> Iterator[Path]:
        """Yield every file that may be a text. A folder that a link leads back to is not entered again."""
        if depth > limits.FOLDER_DEPTH:
            raise InputError(f"'{folder}' is over {limits.FOLDER_DEPTH} folders deep, the limit. Move it up.")
        with os.scandir(folder) as listed:
            entries = list(islice(listed, limits.TEXTS + 1))
        self._count += len(entries)
        limits.check_count(self.source, self._count)
        names, input_names = {entry.name for entry in entries}, {path.name for path in self._inputs}
        for entry in sorted(entries, key=lambda entry: (entry.is_symlink(), entry.name)):
            path, is_link = folder / entry.name, entry.is_symlink()
            if is_side_file(path) or (
                (is_link or entry.name in input_names) and path.resolve() in self._inputs
            ):
                continue
            is_folder, is_file = (
                (path.is_dir(), path.is_file()) if is_link else (entry.is_dir(), entry.is_file())
            )
            kind = skipping.kind_by_name(path, names, is_folder=is_folder)
            if kind is None and is_file:
                yield path
            elif kind in (Kind.ABOUT, Kind.OUTPUT) and is_file and path.suffix.lower() in DOCUMENT_SUFFIXES:
                self._named_otherwise[self._id(path)] = kind
                yield path
            elif kind is None and is_folder:
                if path.resolve() not in seen:
                    seen.add(path.resolve())
                    yield from self._walk(path, seen, depth + 1)
            else:
                self._set_aside([path], kind or Kind.OTHER_FORMAT)


def _lost(unread: Iterable[str], read: Iterable[str]) -> list[str]:
    """Return the folders, and the first parts of names such as Ames_One, that have only unread files."""

    def owners(ids: Iterable[str]) -> set[str]:
        paths = [PurePosixPath(text_id) for text_id in ids]
        named = {str(path.parent / path.name.partition("_")[0]) for path in paths if "_" in path.name[1:]}
        return named | {str(folder) for path in paths for folder in path.parents[:-1]}

    lost = owners(unread) - owners(read)
    return sorted(owner for owner in lost if str(PurePosixPath(owner).parent) not in lost)


def _preference(path: Path) -> int:
    suffix = path.suffix.lower()
    return _PREFERRED.index(suffix if suffix in _PREFERRED else "")


def _checked(file: Path) -> Path:
    """Return a file that was given by itself, if it can be a text."""
    if file.suffix.lower() not in DOCUMENT_SUFFIXES:
        kinds = ", ".join((*DOCUMENT_SUFFIXES, ".zip", *TABLE_SUFFIXES))
        raise InputError(f"'{file}' is not a kind of file that is read. Give a folder, or one of {kinds}.")
    if file.name.lower() == "table_with_frequencies.txt":
        raise InputError(
            f"'{file}' is stylo's table, not a text. Give the folder of its texts, and the table as "
            f"delta.frequencies={file.name}."
        )
    return file
