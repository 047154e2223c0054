"""Finds the files whose paths can be read in more than one way.

Each check returns the files that it doubts, which are none for a plain layout.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from pathlib import Path

from stylescope.corpus.labels import offers, vocabulary
from stylescope.corpus.labels.layout import File, Rule, folder_name, names_author
from stylescope.corpus.labels.offers import AmbiguousLayoutError, llm_and_author
from stylescope.corpus.labels.vocabulary import is_capitalised, is_category, is_generic, is_particle, words_of
from stylescope.runtime.errors import listing


def check_layout(files: Sequence[File], settled: Collection[str], source: Path) -> None:
    """Refuse a layout that leaves an author in doubt. `settled` are the ids that metadata gives one."""
    if len(files) < 2 or all(file.id in settled for file in files):
        return
    top = folder_name(source)
    of_one_author = partial(_works_of_one_author, top=top), "these may all be works of one author"
    for check, fault in (*_CHECKS, of_one_author):
        if doubted := [file.id for file in check(files) if file.id not in settled]:
            remedy = "Add their rows to the metadata." if settled else offers.remedy(files, top)
            message = f"Cannot tell who wrote {listing(doubted, 3)} in '{source}': {fault}. {remedy}"
            raise AmbiguousLayoutError(message, offers.groups(files))


def _by(files: Iterable[File], key: Callable[[File], str]) -> dict[str, list[File]]:
    groups = defaultdict(list)
    for file in files:
        groups[key(file)].append(file)
    return groups


def _under(rule: Rule, files: Iterable[File]) -> list[File]:
    return [file for file in files if file.rule is rule]


def _is_name(name: str) -> bool:
    """Return whether a part of a path could be a person's name."""
    return not (is_generic(name) or is_category(name) or is_particle(name))


def _has_several_works(titles: Iterable[str]) -> bool:
    """Return whether the titles differ in more than their numbers."""
    return len({words_of(title) for title in titles if not vocabulary.is_chapter(title)}) > 1


def _imitations(files: Sequence[File]) -> list[File]:
    """GPT_Shelley_1, Shelley/gpt/1 and Shelley_GPT_1"""
    authors = offers.authors_of(files)
    found = [(file, *llm_and_author(file, authors)) for file in files if file.rule is not Rule.HEADER]
    return [
        file for file, llm, author in found if llm is not None and not (file.generator and author is None)
    ]


def _second_authors(files: Sequence[File]) -> list[File]:
    """Vicuna_Shelley_1 beside Shelley_Frankenstein"""
    authors = {file.author for file in files if len(file.author) > 1 and _is_name(file.author)}
    series = [file for file in _under(Rule.PREFIX, files) if file.work != file.title]
    return [file for file in series if file.work in authors and file.work != file.author]


def _nameless(files: Sequence[File]) -> list[File]:
    """001, essay2, and Beowulf beside Austen_Emma. Austen and Eliot alone are a text by each."""
    bare = _under(Rule.NAME, files)
    if len(bare) < len(files):
        return bare
    first_words = Counter(re.split(r"[ .-]", file.stem)[0] for file in bare)
    names = {file.stem.casefold() for file in bare if is_capitalised(file.stem)}

    if all("-" in file.stem for file in bare):  # Austen-Emma
        return bare

    def is_author(stem: str) -> bool:
        if stem.casefold() not in names or is_generic(stem) or vocabulary.is_title(stem):
            return False
        first = re.split(r"[ .-]", stem)[0]
        is_apart = first_words[first] == 1 or vocabulary.is_given_name(first)
        return first == stem or (is_apart and not is_particle(first))

    return [file for file in bare if not is_author(file.stem)]


def _codes(files: Sequence[File]) -> list[File]:
    """text_01, The_Mill, 1818_Frankenstein and FRA00501_Balzac"""
    named = _under(Rule.PREFIX, files)
    prefixes = {file.prefix for file in named}
    serial = len(prefixes) == len(named) and all(re.search(r"\d", prefix) for prefix in prefixes)
    titles = {file.title for file in named if len(file.title) > 1 and not is_generic(file.title)}
    if serial and (len(named) < len(files) or len(titles) > 1 or not any(map(words_of, prefixes))):
        return named
    if all(map(vocabulary.is_year, prefixes)):
        return named
    common = [file for file in named if words_of(file.prefix) and is_generic(file.prefix)]
    if 2 * len(common) < len(named):  # Page and Story are surnames too.
        common = [file for file in common if file.prefix.islower()]
    return common + [file for file in named if is_particle(file.prefix)]


def _titles_first(files: Sequence[File]) -> list[File]:
    """Emma - Austen, Persuasion - Austen, Romola - Eliot and Middlemarch - Eliot"""
    named = _under(Rule.PREFIX, files)
    titles = Counter(file.title for file in named)
    repeated = sum(count for title, count in titles.items() if count > 1 and _is_name(title))
    unique = len({file.prefix for file in named}) == len(named)
    return named if unique and len(titles) > 1 and 2 * repeated > len(named) else []


def _longer_names(files: Sequence[File]) -> list[File]:
    """Charles_Dickens_Hard_Times and Charles_Lamb_Essays; gothic_Shelley_1 and gothic_Lewis_1"""
    named = _under(Rule.PREFIX, files)
    if 4 * sum("_" not in file.title for file in named) >= len(named):  # Eliot_Romola shows the convention.
        return []
    prefixes = _by(named, lambda file: file.prefix)
    doubted, in_series = [], []
    for prefix, alike in prefixes.items():
        seconds = _by(alike, lambda file: file.title.partition("_")[0])
        if len(seconds) < 2 or not all("_" in file.title for file in alike):
            continue
        if not all(map(_is_name, seconds)):
            continue
        if is_category(prefix) or vocabulary.is_given_name(prefix):
            doubted += alike
        elif any(_has_several_works(file.title for file in same) for same in seconds.values()):
            in_series.append(alike)
    if 2 * len(in_series) > len(prefixes):  # One author may well have King_Lear and King_John.
        doubted += [file for alike in in_series for file in alike]
    return doubted


def _names_against_folders(files: Sequence[File]) -> list[File]:
    """gothic/Shelley_Frankenstein and gothic/Lewis_Monk"""
    in_folders = _under(Rule.FOLDER, files)
    folders = _by(in_folders, lambda file: file.folders[0])
    authors = {file.author for file in files}
    if _are_sorted_by_name(in_folders):
        authors |= {file.prefix for file in in_folders}
    doubted = []
    for folder, within in folders.items():
        named = [file for file in within if len(file.prefix) > 1 and _is_name(file.prefix)]
        foreign = [
            file
            for file in named
            if not (names_author(file.prefix, folder) or names_author(folder, file.prefix))
        ]
        if not foreign or 5 * len(named) < 4 * len(within):
            continue
        prefixes = _by(named, lambda file: file.prefix)
        titled = [file for file in foreign if not is_generic(file.title)]
        shared = any(file.prefix in authors for file in titled)
        series = [same for same in prefixes.values() if _has_several_works(file.title for file in same)]
        recurring = len(series) > 1 and 2 * sum(map(len, series)) > len(named)
        proper = any(is_capitalised(file.prefix) for file in foreign)
        unnamed = folder.islower() and bool(titled) and (proper or len(within) == len(files))
        wraps = len(folders) == 1 and len(files) > len(within) > len(files) / 2 and len(prefixes) > 1
        if shared or recurring or unnamed or wraps or (is_category(folder) and (proper or series)):
            doubted += within
    return doubted


def _are_sorted_by_name(files: Sequence[File]) -> bool:
    """Return whether the first parts of names recur as authors do, more than titles' first words."""
    titled = [file for file in files if file.prefix and _is_name(file.prefix) and not is_generic(file.title)]
    prefixes = _by(titled, lambda file: file.prefix)
    recurring = [same for same in prefixes.values() if _has_several_works(file.title for file in same)]
    spread = [same for same in prefixes.values() if len({file.author for file in same}) > 1]
    in_series = len(recurring) > 1 and 2 * sum(map(len, recurring)) > len(files)
    return in_series or 2 * sum(map(len, spread)) >= len(files)


def _folders_above_authors(files: Sequence[File]) -> list[File]:
    """fiction/Austen/Emma, which is as deep as Austen/Emma/chapter1"""
    in_folders = _under(Rule.FOLDER, files)
    deep = [file for file in in_folders if len(file.levels) > 1 and not file.generator]
    deep = [file for file in deep if not (is_category(file.work) or is_particle(file.work))]
    homes = _by(deep, lambda file: file.work)
    shared = {work for work, alike in homes.items() if len({file.author for file in alike}) > 1}
    numbered = any(
        re.search(r"\d", file.stem) or len(file.stem) == 1 or is_generic(file.stem) for file in deep
    )
    all_titled = len(deep) == len(in_folders) and not numbered

    tops = {file.author for file in in_folders}
    wraps = len(tops) == 1 and len(files) > len(deep) > len(files) / 2 and len(homes) > 1
    by_category = 2 * sum(map(is_category, tops)) > len(tops)

    def is_author(file: File) -> bool:
        if is_category(file.author) and (by_category or not is_capitalised(file.author)):
            return True
        if is_generic(file.work) or vocabulary.is_chapter(file.stem):
            return False
        in_name = file.prefix == file.work and not is_generic(file.title)
        proper = file.author.islower() and is_capitalised(file.work)
        return all_titled or wraps or in_name or proper or (file.work in shared and len(file.work) > 1)

    return list(filter(is_author, deep))


def _works_of_one_author(files: Sequence[File], top: str) -> list[File]:
    """Austen/Emma/chapter1, Austen/Emma or Austen/Lady_Susan, with no other author's folder beside it

    `top` is the name of the corpus's own folder.
    """
    prefixes = Counter(file.prefix for file in files)

    def is_a_work(file: File) -> bool:
        path = [top, *file.parts]
        if file.rule is Rule.FOLDER and len(file.levels) == 1:
            above, fits = path[file.levels[0]], vocabulary.is_chapter(file.stem)
        elif file.rule is Rule.PREFIX:
            is_alone = prefixes[file.prefix] == 1 and not is_generic(file.title)
            above, fits = path[-2], is_alone and file.separator == "_" and len(file.parts) > 1
        else:
            above, fits = path[-2], file.rule is Rule.NAME
        return fits and is_capitalised(above) and _is_name(above) and not vocabulary.is_container(above)

    return list(files) if all(map(is_a_work, files)) else []


def _rival_names(files: Sequence[File]) -> list[File]:
    """A header's "Mary Shelley" beside Shelley_LastMan. TEI's headers are trusted among themselves."""
    by_author = _by(files, lambda file: file.author)
    names = {author: frozenset(words_of(author)) for author in by_author if " & " not in author}
    edited = {file.author for file in files if file.rule is Rule.HEADER and file.document.kind == "tei"}
    headed = {file.author for file in _under(Rule.HEADER, files)}
    with_word = defaultdict(set)
    for author in headed & names.keys():
        for word in names[author]:
            with_word[word].add(author)
    rivals = set()
    for author, words in names.items():
        if any(len(word) > 1 for word in words):
            longer = set.intersection(*(with_word[word] for word in words))
            rivals |= {other for other in longer if names[other] != words and not {author, other} <= edited}
    return [file for file in files if file.author in rivals]


_CHECKS = (
    (_imitations, "the path names an LLM, which would count as a person or as part of a title"),
    (_second_authors, "the name holds two authors, or an LLM and the author that it imitates"),
    (_nameless, "no folder, header or name like Author_Title gives an author"),
    (_codes, "the name starts with a number or a common word, rather than an author"),
    (_titles_first, "the author seems to follow the title"),
    (_longer_names, "the first part of the name seems to be shared by several authors"),
    (_names_against_folders, "the folder suggests one author, and the file's name another"),
    (_folders_above_authors, "either of the folders in the path may be the author"),
    (_rival_names, "the header gives a longer form of another author's name, which may be the same person"),
)
