"""Gives the files of a folder their labels, or refuses to guess them."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from stylescope.corpus.labels import layout
from stylescope.corpus.labels.doubts import check_layout
from stylescope.corpus.labels.layout import File
from stylescope.corpus.labels.offers import AmbiguousLayoutError
from stylescope.corpus.labels.patterns import labels_by_pattern, match_in_folder
from stylescope.corpus.labels.spellings import name_key
from stylescope.corpus.readers import Document
from stylescope.corpus.schema import ReadingOptions
from stylescope.corpus.skipping import problem_of
from stylescope.runtime.errors import InputError, listing
from stylescope.runtime.log import Log

Labels = dict[str, dict[str, str]]


@dataclass
class Given:
    """What the user's metadata says of a folder: the ids it has `listed`, and their authors or groups."""

    listed: Collection[str] = ()
    authors: Mapping[str, str] = field(default_factory=dict)
    has_groups: bool = False


def by_pattern(
    documents: Mapping[str, Document], pattern: str, options: ReadingOptions, source: Path
) -> Labels:
    """Return each id's labels. In a corpus, a stray that does not fit the pattern is left out."""
    ids = list(documents)
    labels = match_in_folder(ids, pattern, layout.folder_name(source), options.section)
    found = dict(zip(ids, labels, strict=True))
    if all(found.values()):
        return found
    if options.section == "corpus":
        texts = {file.id for file in layout.read_layout(documents, kept=())}
        ids = [text_id for text_id in ids if found[text_id] or text_id in texts]
    return dict(zip(ids, labels_by_pattern(ids, pattern, options.section), strict=True))


def by_problem(ids: Sequence[str], source: Path) -> Labels:
    """Return the labels of PAN's files, where each problem is an author; or {} if they are not such files."""
    folders = {text_id: folder for text_id in ids if (folder := problem_of(text_id)) is not None}
    if len(folders) < len(ids):
        return {}
    top = layout.folder_name(source)
    names = {folder: folder.rpartition("/")[2] or top for folder in folders.values()}
    if len(set(names.values())) < len(names):  # Several sets have a problem of one name.
        names = {folder: folder or top for folder in names}
    return {
        text_id: {"author": names[folder], "work": text_id.rpartition("/")[2]}
        for text_id, folder in folders.items()
    }


def suggested(documents: Mapping[str, Document]) -> Labels:
    """Return the labels that each path suggests, at face value."""
    return _labels(layout.read_layout(documents, kept=documents))


def by_layout(
    documents: Mapping[str, Document], given: Given, empty: Collection[str], source: Path, log: Log
) -> Labels:
    """Return the labels of each id but the strays, and refuse a layout that leaves an author in doubt."""
    files = layout.read_layout(documents, kept=given.listed)
    written = [file for file in files if file.id not in empty]
    try:
        check_layout(written, given.authors, source)
        settled: Collection[str] = given.authors
    except AmbiguousLayoutError:
        if not given.has_groups:
            raise
        settled = given.listed
        check_layout(written, settled, source)
    _check_unlisted(written, given.authors, str(source))
    layout.log_rules([file for file in files if file.id not in settled], log)
    for file in files:
        if file.id in settled:
            file.author = file.generator = ""
    return _labels(files)


def _labels(files: Sequence[File]) -> Labels:
    return {
        file.id: {"author": file.author, "generator": file.generator, "work": file.work} for file in files
    }


def _check_unlisted(files: Sequence[File], authors: Mapping[str, str], origin: str) -> None:
    """Refuse files that the metadata leaves with an author which it corrects in most of the others."""
    unlisted = [file for file in files if file.id not in authors]
    if not (authors and unlisted):
        return
    corrections: Counter[str] = Counter()
    for file in files:
        corrected = name_key(authors.get(file.id, file.author)) != name_key(file.author)
        corrections[file.author] += 1 if corrected else -1
    if doubted := [file for file in unlisted if corrections[file.author] >= 0]:
        raise InputError(
            f"Cannot tell who wrote {listing((file.id for file in doubted), 3)} in '{origin}': "
            f"the metadata corrects '{doubted[0].author}' in other files, but not in these. Add their rows."
        )
