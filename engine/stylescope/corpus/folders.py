"""Reads a folder of text and TEI files, or one such file."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import pandas as pd

from stylescope.corpus import limits
from stylescope.corpus.decoding import Decoder, path_text
from stylescope.corpus.generated import is_side_file
from stylescope.corpus.mapped import store_texts
from stylescope.corpus.readers import DOCUMENT_SUFFIXES, Document, UnreadableError, log_reading, read_document
from stylescope.corpus.tables import TABLE_SUFFIXES
from stylescope.runtime.errors import InputError, listing
from stylescope.runtime.log import Log

# Text files that come with a corpus, or that stylo leaves beside one.
_NOT_TEXTS = re.compile(r"readme|licen[cs]e|copying|stylo_config|wordlist|table_with_frequencies", re.I)


def own_metadata(folder: Path) -> Path | None:
    """Return the table called `metadata` at the top of a folder, if there is one."""
    named = (path for path in folder.iterdir() if path.stem.lower() == "metadata")
    return min((path for path in named if path.suffix.lower() in TABLE_SUFFIXES), default=None)


def read_documents(
    source: Path, inputs: set[Path], decoder: Decoder, log: Log, questioned: bool = False
) -> tuple[dict[str, Document], pd.Series]:
    """Return every document by its id, in order, and apart from them their texts.

    `inputs` are the user's tables, which are not strays.
    """
    if not source.is_dir() and source.suffix.lower() not in DOCUMENT_SUFFIXES:
        kinds = ", ".join((*DOCUMENT_SUFFIXES, *TABLE_SUFFIXES))
        raise InputError(f"'{source}' is not a kind of file that is read. Give a folder, or one of {kinds}.")
    if source.name.lower() == "table_with_frequencies.txt":
        raise InputError(
            f"'{source}' is stylo's table, not a text. Give the folder of its texts, and the table as "
            f"delta.frequencies={source.name}."
        )
    root = source if source.is_dir() else source.parent
    walked = _walk(source, {source.resolve()}, 0) if source.is_dir() else [source]
    listed = list(islice(walked, limits.TEXTS + 1))
    limits.check_count(source, len(listed))
    names = {path.name for path in inputs}
    paths: list[Path] = []
    strays: list[Path] = []
    for path in listed:
        if not (inputs and (path.name in names or path.is_symlink()) and path.resolve() in inputs):
            (paths if path is source or _is_document(path) else strays).append(path)
    sizes = [path.stat().st_size for path in paths]
    limits.check_bytes(source, sum(sizes), limits.STREAMED_BYTES)
    for path, size in zip(paths, sizes, strict=True):
        limits.check_bytes(path, size, limits.DOCUMENT_BYTES)

    documents: dict[str, Document] = {}
    unreadable: list[UnreadableError] = []
    ids = [path_text(path.relative_to(root).with_suffix("")) for path in paths]

    def read_texts() -> Iterator[str]:
        for text_id, path in sorted(zip(ids, paths, strict=True)):
            try:
                document = read_document(path, decoder)
            except UnreadableError as error:
                if questioned:  # A verdict is owed on every text.
                    raise
                unreadable.append(error)
                continue
            if document is None:
                strays.append(path)
            elif text_id in documents:
                raise InputError(f"Two files in '{source}' have the id '{text_id}'. Rename or remove one.")
            else:
                documents[text_id] = replace(document, text="")
                yield document.text

    texts = store_texts(read_texts())
    stray_names = listing((path_text(path.relative_to(root)) for path in strays), 10)
    if unreadable and not documents:
        raise unreadable[0]
    for error in unreadable:
        log.warn(f"Skipped a file. {error}")
    if not documents:
        found = f", only {stray_names}" if strays else ""
        raise InputError(f"'{source}' has no .txt or TEI files{found}. To read a table, give its own path.")
    if strays:
        log.warn(f"Skipped {stray_names}: only .txt and TEI files that hold the corpus's texts are read.")
    log_reading(documents, log)
    return documents, texts


def _is_hidden(path: Path) -> bool:
    return path.name.startswith((".", "~$")) or path.name == "__MACOSX"


def _is_document(path: Path) -> bool:
    named_so = path.suffix.lower() in DOCUMENT_SUFFIXES and not _NOT_TEXTS.fullmatch(path.stem)
    return named_so and not _is_hidden(path) and path.is_file()


def _walk(folder: Path, seen: set[Path], depth: int) -> Iterator[Path]:
    """Yield every file, and every folder that is not entered: hidden, or reached before through a link."""
    if depth > limits.FOLDER_DEPTH:
        raise InputError(f"'{folder}' is over {limits.FOLDER_DEPTH} folders deep, the limit. Move it up.")
    with os.scandir(folder) as listed:
        entries = list(islice(listed, limits.TEXTS + 1))
    limits.check_count(folder, len(entries))
    for entry in sorted(entries, key=lambda entry: (entry.is_symlink(), entry.name)):
        if is_side_file(path := folder / entry.name):
            continue
        is_folder = path.is_dir() if entry.is_symlink() else entry.is_dir()
        if is_folder and not _is_hidden(path) and path.resolve() not in seen:
            seen.add(path.resolve())
            yield from _walk(path, seen, depth + 1)
        else:
            yield path
