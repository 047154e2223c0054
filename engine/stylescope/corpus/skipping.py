"""Which files of a folder are not texts of its corpus, and what the user is told of them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from enum import Enum
from pathlib import Path, PurePosixPath

from stylescope.corpus.labels import vocabulary
from stylescope.corpus.readers import DOCUMENT_SUFFIXES
from stylescope.runtime.errors import listing
from stylescope.runtime.log import Log

_SYSTEM = {"__MACOSX", "__pycache__", "node_modules", "Thumbs.db", "desktop.ini", "Icon\r"}
_ABOUT = re.compile(
    r"(?i:[\d_]*(read[_ -]?me|lisez[_ -]?moi|liesmich|leeme)(\W.*|_.*)?"
    r"|licen[cs]e|copying|changelog|contributing|code_of_conduct)"
    r"|(LICEN[CS]E|COPYING|CITATION|NOTICE|AUTHORS)([_.-].*)?|requirements"
)
_STYLO_OUTPUT = re.compile(
    r"(stylo|classify|oppose)_config|wordlist|table_with_frequencies|words_(avoided|preferred)|final_results"
    r"|(distance_table|(features|frequencies)_analyzed)_\d+mfw.*|freq_table_\w+_set|cross_validation_summary"
    r"|features_actually_used.*|.*_(CA|MDS|PCA|Consensus|tSNE)_[\d-]+_MF[WC].*|Rplots",
    re.IGNORECASE,
)
_RESULTS = ("report.html", "tables", "figures", "run.json")
_PAGE_PARTS = re.compile(r"(.+)[_.-](files|fichiers|Dateien|archivos|arquivos|bestanden|pliki|file)")
_KNOWN, _UNKNOWN = re.compile(r"known[_-]?\d*", re.IGNORECASE), re.compile(r"unknown[_-]?\d*", re.IGNORECASE)
_QUESTIONED_FOLDERS = {"questioned", "unknown", "disputed"}


class Kind(Enum):
    """Why a file is skipped, in the order and the words in which it is told."""

    OTHER_FORMAT = "in a format that is not read"
    STRAY = "lying beside the texts, with no author"
    QUESTIONED = "questioned, for `detect` to judge"
    KNOWN = "of known authors, not questioned"
    SECOND_FORMAT = "the same text in a second format"
    ABOUT = "about the corpus"
    OUTPUT = "written by stylo, stylescope or a browser"
    HIDDEN = "hidden"


class Skipped:
    """The files that were skipped, by their paths below the corpus."""

    def __init__(self) -> None:
        self._paths: dict[Kind, list[str]] = defaultdict(list)

    def add(self, kind: Kind, paths: Iterable[str]) -> None:
        self._paths[kind] += paths

    def names(self) -> list[str]:
        return [path for kind in Kind for path in self._paths[kind]]

    def tell(self, log: Log) -> None:
        """Count the files of each kind, and of each format that is not read, with a few of their names."""
        formats = defaultdict(list)
        for path in self._paths[Kind.OTHER_FORMAT]:
            formats[PurePosixPath(path).suffix.lower() or "no suffix"].append(path)
        counts = [
            f"{len(paths):,} {Kind.OTHER_FORMAT.value}, {suffix} ({listing(paths, 3)})"
            for suffix, paths in sorted(formats.items(), key=lambda item: -len(item[1]))[:10]
        ]
        if len(formats) > len(counts):
            counts.append(f"those in {len(formats) - len(counts):,} more formats")
        for kind in Kind:
            if paths := self._paths[kind]:
                count = f"{len(paths):,} {kind.value} ({listing(paths, 3 if kind is Kind.HIDDEN else 5)})"
                if kind in (Kind.QUESTIONED, Kind.KNOWN):
                    log.note(f"Left out {count}.")
                elif kind is not Kind.OTHER_FORMAT:
                    counts.append(count)
        if counts:
            log.warn(f"Skipped files: {'; '.join(counts)}.")


def kind_by_name(path: Path, siblings: Collection[str], *, is_folder: bool) -> Kind | None:
    """Return why a file or folder is skipped, if its name and those beside it are enough to tell."""
    name = path.name
    if name.startswith((".", "~$")) or name in _SYSTEM:
        return Kind.HIDDEN
    if name in _RESULTS and "run.json" in siblings:
        return Kind.OUTPUT
    if is_folder:
        page = _PAGE_PARTS.fullmatch(name)
        if page and (f"{page[1]}.html" in siblings or f"{page[1]}.htm" in siblings):
            return Kind.OUTPUT
        return Kind.HIDDEN if (path / "pyvenv.cfg").exists() else None
    if _STYLO_OUTPUT.fullmatch(path.stem):
        return Kind.OUTPUT
    if _ABOUT.fullmatch(path.stem):
        return Kind.ABOUT
    return None if path.suffix.lower() in DOCUMENT_SUFFIXES else Kind.OTHER_FORMAT


def problem_of(text_id: str) -> str | None:
    """Return the folder of a file that is named as PAN's are, where "" is the top one; or else None."""
    folder, _, stem = text_id.rpartition("/")
    return folder if _KNOWN.fullmatch(stem) or _UNKNOWN.fullmatch(stem) else None


def other_side(ids: Sequence[str], *, questioned: bool) -> dict[str, Kind]:
    """Return the ids to skip where known and questioned texts lie together, by PAN's names or in folders."""
    stems = {text_id: text_id.rpartition("/")[2] for text_id in ids}
    known = {text_id for text_id, stem in stems.items() if _KNOWN.fullmatch(stem)}
    unknown = {text_id for text_id, stem in stems.items() if _UNKNOWN.fullmatch(stem)}
    if known and 2 * len(known | unknown) > len(ids):
        skipped = {text_id: Kind.STRAY for text_id in ids if text_id not in known and text_id not in unknown}
        skipped |= {text_id: Kind.ABOUT for text_id in skipped if stems[text_id] in ("truth", "answers")}
    else:
        known = {text_id for text_id in ids if "known" in text_id.casefold().split("/")[:-1]}
        unknown = set(filter(_is_in_questioned_folder, ids)) - known
        skipped = {}
    if known and unknown:
        skipped |= dict.fromkeys(known, Kind.KNOWN) if questioned else dict.fromkeys(unknown, Kind.QUESTIONED)
    return skipped


def questioned_beside_authors(ids: Sequence[str]) -> set[str]:
    """Return the ids in a folder such as `disputed`, unless there are no others."""
    found = {text_id for text_id in ids if _is_in_questioned_folder(text_id)}
    return found if len(found) < len(ids) else set()


def _is_in_questioned_folder(text_id: str) -> bool:
    return not _QUESTIONED_FOLDERS.isdisjoint(text_id.casefold().split("/")[:-1])


def beside_the_corpus(ids: Sequence[str], outputs: Iterable[str]) -> set[str]:
    """Return the ids that lie outside a folder that is plainly the corpus, such as stylo's `corpus`.

    `outputs` are the ids of the files that stylo or stylescope wrote.
    """
    children = defaultdict(set)  # the folders in each folder
    for folder in {PurePosixPath(text_id).parent for text_id in ids}:
        for inner in (folder, *folder.parents)[:-1]:
            children[inner.parent].add(inner.name)
    used_by_stylo = {PurePosixPath(path).parent for path in outputs}
    kept = {}  # for each folder, those within it that hold the texts
    for folder, names in children.items():
        corpus, sets = {name for name in names if name.casefold() == "corpus"}, names & vocabulary.STYLO_SETS
        if sets or (corpus and folder in used_by_stylo):
            kept[folder] = corpus or sets
        elif corpus:  # `generated`, `gpt` and `corpus2` may be more of it.
            kept[folder] = {
                name for name in names if vocabulary.is_category(name) or vocabulary.may_be_llm(name)
            }
    if not kept:
        return set()

    def is_outside(path: PurePosixPath) -> bool:
        return any(
            inner.name not in kept.get(inner.parent, [inner.name]) for inner in (path, *path.parents)[:-1]
        )

    return {text_id for text_id in ids if is_outside(PurePosixPath(f"{text_id}.suffix"))}


def notes_among(ids: Sequence[str]) -> set[str]:
    """Return the ids that are named as a researcher's notes, and lie above the authors' folders."""
    found: set[str] = set()
    paths = {text_id: text_id.split("/") for text_id in ids}
    while True:
        notes = {text_id for text_id, path in paths.items() if len(path) == 1 and vocabulary.is_note(path[0])}
        shelved = {
            text_id for text_id, path in paths.items() if path[1:] and vocabulary.is_note_folder(path[0])
        }
        if 2 * len(shelved) < len(paths) - len(notes):
            notes |= shelved
        if len(notes) == len(paths):
            return found
        found |= notes
        paths = {text_id: path for text_id, path in paths.items() if text_id not in notes}
        if len({path[0] for path in paths.values()}) > 1 or any(len(path) == 1 for path in paths.values()):
            return found
        paths = {text_id: path[1:] for text_id, path in paths.items()}
