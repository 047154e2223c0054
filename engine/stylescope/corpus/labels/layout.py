"""Reads authors and works from headers, folders and names such as stylo's Author_Title."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import takewhile
from pathlib import Path

from stylescope.corpus.decoding import path_text
from stylescope.corpus.labels import vocabulary
from stylescope.corpus.labels.vocabulary import is_capitalised, is_category, is_generic, words_of
from stylescope.corpus.readers import Document
from stylescope.runtime.errors import listing
from stylescope.runtime.log import Log

_NUMBERED = re.compile(r"(\D*[^\W\d_])([ .#-]*)(\d+)")


class Rule(Enum):
    """What gave a file its author, in the words of a note."""

    HEADER = "the one in the file's header"
    FOLDER = "the folder's name"
    PREFIX = "the first part of the file's name"
    NAME = "the file's name"


@dataclass(slots=True)
class File:
    """One file of a corpus: the pieces of its path, and the labels that they suggest.

    `levels` are the places in its path of the folders that can name an author or a work. A name such as
    Austen_Emma has a `prefix`, a `separator` and a `title`; any other has "" for each.
    """

    id: str
    document: Document
    parts: list[str]
    levels: list[int]
    prefix: str = ""
    separator: str = ""
    title: str = ""
    rule: Rule = Rule.NAME
    author: str = ""
    work: str = ""
    generator: str = ""

    @property
    def stem(self) -> str:
        return self.parts[-1]

    @property
    def folders(self) -> list[str]:
        return [self.parts[level] for level in self.levels]


def read_layout(documents: Mapping[str, Document], kept: Collection[str]) -> list[File]:
    """Return the files with the labels that they suggest. Strays are left out, but for those to be `kept`."""
    files = _unwrap([_parse(text_id, document) for text_id, document in documents.items()], kept)
    _split_numbered(files)
    prefixes = {file.prefix for file in files if not file.document.author}
    for file in files:
        _label(file, prefixes)
    _find_generators(files)
    _prefer_paths(files)
    return files


def log_rules(files: Sequence[File], log: Log) -> None:
    """Tell the user what gave each file its author."""
    for rule in Rule:
        if ids := [file.id for file in files if file.rule is rule and not file.generator]:
            log.note(
                f"The author of {listing(ids, 2)} is {rule.value}. "
                "To group them otherwise, give --metadata or corpus.pattern."
            )
    if generators := sorted({file.generator for file in files} - {""}):
        log.note(f"The texts of {listing(generators)} count as an LLM's, in its own style.")


def folder_name(source: Path) -> str:
    """Return the name of a corpus's own folder, which is no part of its ids."""
    return path_text(Path((source if source.is_dir() else source.parent).resolve().name))


def names_author(name: str, author: str) -> bool:
    """Return whether a part of a path names this author, as ABronte does Anne Brontë."""
    surnames = tuple(word for word in words_of(author) if len(word) > 2)
    return name.casefold() == author.casefold() or any(word.endswith(surnames) for word in words_of(name))


def _parse(text_id: str, document: Document) -> File:
    parts = text_id.split("/")
    levels = [level for level, folder in enumerate(parts[:-1]) if not vocabulary.is_container(folder)]
    file = File(text_id, document, parts, levels)
    if match := re.fullmatch(r"([^_]+?)(_| [-–—] )(.+)", file.stem):
        file.prefix, file.separator, file.title = match.groups()
    return file


def _unwrap(files: list[File], kept: Collection[str]) -> list[File]:
    """Pass over the folders that hold the whole corpus, and leave out the strays that lie beside them."""
    while True:
        strays = {file.id for file in _strays(files) if file.id not in kept}
        files = [file for file in files if file.id not in strays]
        tops = {file.folders[0] if file.levels else None for file in files}
        if len(tops) > 1 or not (top := tops.pop()) or _is_one_author(top, files):
            return files
        for file in files:
            del file.levels[0]


def _strays(files: list[File]) -> list[File]:
    """Return the few loose files that are not named as the texts are, such as `plan` beside `Ames_One`."""
    texts = [file for file in files if file.levels or file.prefix or file.document.author]
    uses = Counter((file.folders[0] if file.levels else file.prefix).casefold() for file in texts)
    capitals = sum(any(map(is_capitalised, [*file.parts, file.document.author])) for file in texts)
    in_capitals = 2 * capitals > len(texts)
    plain = [file for file in texts if file.document.kind != "formatted"]
    separators = {file.separator for file in plain if not file.levels} - {""} or {"_"}
    depth = _depth_of_corpus(texts)

    def is_stray(file: File) -> bool:
        if file.levels or file.document.author or file.document.kind in ("tei", "gutenberg"):
            return False
        among_plain = file.document.kind == "formatted" and 2 * len(plain) > len(texts)
        is_lone = not file.prefix or uses[file.prefix.casefold()] == 1
        if among_plain and (is_category(file.prefix) or (is_lone and file.separator not in separators)):
            return True  # a paper or a draft
        if file.prefix:
            is_odd = in_capitals and len(texts) > 2 and file.prefix.islower() and file.stem.islower()
            return is_lone and is_odd and not vocabulary.may_be_llm(file.prefix)
        if len(file.parts) <= depth or is_generic(file.stem) or vocabulary.is_note(file.stem):
            return True
        return not (is_capitalised(file.stem) or (file.stem[:1].isalpha() and not in_capitals))

    strays = list(filter(is_stray, files))
    return strays if 2 * len(strays) < len(files) else []


def _depth_of_corpus(texts: list[File]) -> int:
    """Return how many folders hold all of these texts, if they seem to have several authors; or else 0."""
    levels = zip(*(file.parts[:-1] for file in texts), strict=False)
    depth = len(list(takewhile(lambda level: len(set(level)) == 1, levels)))
    authors = {file.parts[depth] if len(file.parts) > depth + 1 else file.prefix for file in texts}
    return depth if len(authors) > 1 else 0


def _is_one_author(folder: str, files: list[File]) -> bool:
    """Return whether the folder that holds every file is their author's, rather than a wrapper."""
    if is_category(folder) or any(len(file.levels) > 1 for file in files):
        return False
    if in_headers := {file.document.author for file in files} - {""}:
        return all(names_author(folder, author) for author in in_headers)
    prefixes = [file.prefix for file in files if is_capitalised(file.prefix) and not is_generic(file.prefix)]
    are_titles = any(map(vocabulary.is_particle, prefixes))
    return are_titles or len(set(prefixes)) < 2 or 2 * len(prefixes) <= len(files)


def _split_numbered(files: list[File]) -> None:
    """Read Austen1, Austen2 and Eliot1 as Austen_1, Austen_2 and Eliot_1."""
    loose = [file for file in files if not (file.levels or file.prefix or file.document.author)]
    matches = [match for file in loose if (match := _NUMBERED.fullmatch(file.stem))]
    if len(matches) == len(loose) and 1 < len({match[1].casefold() for match in matches}) < len(loose):
        for file, match in zip(loose, matches, strict=True):
            file.prefix, file.separator, file.title = match.groups()


def _label(file: File, prefixes: set[str]) -> None:
    """Give a file its labels by the first rule that applies. `prefixes` are of files with no header."""
    document, folders = file.document, file.folders
    # Outside TEI one author is spelt in several ways, so a file that is named after its author keeps that.
    named = bool(file.prefix) and (
        file.prefix in prefixes
        or names_author(file.prefix, document.author)
        or (document.kind == "formatted" and is_capitalised(file.prefix) and not is_generic(file.title))
    )
    if document.author and (document.kind == "tei" or not (folders or named)):
        file.rule, file.author, file.work = Rule.HEADER, document.author, document.title or file.stem
    elif folders:
        file.rule, file.author, file.work = Rule.FOLDER, folders[0], [*folders, file.stem][1]
    elif file.prefix:
        file.rule, file.author, file.work = Rule.PREFIX, file.prefix, re.sub(r"_\d+$", "", file.title)
    else:
        file.rule, file.author, file.work = Rule.NAME, file.stem, file.stem
    file.author, file.work = file.author.strip(), file.work.strip()


def _find_generators(files: list[File]) -> None:
    """Take an LLM's name for a generator. Claude and Mistral are LLMs beside `human` or another LLM."""
    names = {file.author for file in files if file.rule is not Rule.HEADER}
    is_study = any(vocabulary.is_llm(name) or name.casefold() in ("human", "humans") for name in names)
    generators = set(filter(vocabulary.may_be_llm, names)) if is_study else set()
    for file in files:
        if file.author in generators:
            file.author, file.generator = "", file.author


def _prefer_paths(files: list[File]) -> None:
    """Keep Austen/Emma.xml with Austen/Persuasion.txt, though its header says "Austen, Jane"."""
    authors = {file.author for file in files if file.rule in (Rule.FOLDER, Rule.PREFIX)}
    for file in files:
        name = file.folders[0] if file.levels else file.prefix
        by_one = file.rule is Rule.HEADER and " & " not in file.author
        if by_one and name in authors and names_author(name, file.author):
            file.rule, file.author = Rule.FOLDER if file.levels else Rule.PREFIX, name
