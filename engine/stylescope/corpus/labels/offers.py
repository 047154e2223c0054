"""Words the ways out of an ambiguous layout: patterns that fit every file, and the groups that each gives."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence

import pandas as pd

from stylescope.corpus.labels import vocabulary
from stylescope.corpus.labels.layout import File
from stylescope.corpus.labels.patterns import match_in_folder, match_pattern
from stylescope.corpus.labels.vocabulary import is_capitalised, is_category, is_generic
from stylescope.runtime.errors import InputError, listing

_SEPARATOR = re.compile(r"(/|_| [-–—] )")
_MOST_ALTERNATIVES = 6


class AmbiguousLayoutError(InputError):
    """A folder whose authors cannot be told. `groups` are those that it would give at face value."""

    def __init__(self, message: str, groups: pd.DataFrame | None = None) -> None:
        super().__init__(message)
        self.groups = groups


def groups(files: Sequence[File]) -> pd.DataFrame:
    """Return each `group` that the paths suggest, with its number of `texts` and an `example`."""
    table = pd.DataFrame(
        [(file.author or file.generator, file.id) for file in files], columns=["group", "id"]
    )
    return table.groupby("group", as_index=False).agg(texts=("id", "size"), example=("id", "first"))


def remedy(files: Sequence[File], top: str) -> str:
    """Return the sentences that offer each reading that a pattern can give. `top` is the corpus's folder."""
    ids = [file.id for file in files]
    offered: dict[tuple[str, ...], str] = {}
    for pattern in filter(None, _patterns(files, top)):
        try:
            labels = match_in_folder(ids, pattern, top, "corpus")
        except InputError:
            continue
        if not all(labels):
            continue
        names = {"_".join(filter(None, map(found.get, ("author", "generator")))) for found in labels}
        offer = f"'corpus.pattern=\"{pattern}\"' for {listing(sorted(names), 4)}"
        offered.setdefault(tuple(sorted(names)), offer)
    metadata = "--metadata, a table with the columns id and author"
    return f"Give {'; or '.join([*offered.values(), metadata])}."


def authors_of(files: Iterable[File]) -> set[str]:
    """Return the authors that the paths suggest, but for those that may be LLMs."""
    return {name for name in {file.author for file in files} if name and not vocabulary.may_be_llm(name)}


def llm_and_author(file: File, authors: Collection[str]) -> tuple[int | None, int | None]:
    """Return the places, among a path's pieces, of the LLM that it names and of the imitated author."""
    pieces = _pieces(file)
    start, last = _first_piece(file), len(pieces) - 1
    in_name = len(pieces) - len(_SEPARATOR.split(file.stem))
    places = range(start, len(pieces), 2)

    def is_generator(place: int) -> bool:
        name = pieces[place]
        if not vocabulary.may_be_llm(name):
            return start < place and vocabulary.marks_imitation(name) and file.author in authors
        others = [pieces[other] for other in places if other != place]
        numbered = place < last and len(others) > 1 and pieces[last].isdigit()
        if not vocabulary.is_llm(name):  # Claude_Shelley_1, but not Mistral_Mireio
            return numbered or (place < last and any(other in authors for other in others))
        # Gemini and AI can be words of a title.
        return place == start or place < in_name or numbered or "gpt" in name.casefold()

    def is_imitated(place: int) -> bool:
        name = pieces[place]
        if is_generic(name) or is_category(name) or vocabulary.is_container(name):
            return False
        if name in authors or place < in_name:
            return True
        return is_capitalised(name) and not vocabulary.is_particle(name) and (place < last or not file.levels)

    llm = next(filter(is_generator, places), None)
    if llm is None:
        return None, None
    return llm, next((place for place in places if place != llm and is_imitated(place)), None)


def _pieces(file: File) -> list[str]:
    """Return the parts of a path at even places, and the separators between them at odd ones."""
    return _SEPARATOR.split(file.id)


def _first_piece(file: File) -> int:
    """Return the place of the first piece below the folders that wrap the corpus."""
    wrappers = file.parts[: file.levels[0] if file.levels else -1]
    return sum(len(_SEPARATOR.split(folder)) + 1 for folder in wrappers)


def _patterns(files: Sequence[File], top: str) -> Iterable[str]:
    """Yield the patterns that may be meant, the likeliest first. One that cannot be made is ""."""
    authors = authors_of(files)
    imitations = {file.id: found for file in files if (found := llm_and_author(file, authors))[0] is not None}
    if imitations:
        yield _with_generators(files, imitations)
    else:
        yield from _second_pieces(files)
    yield _joined(files, lambda file: _by_folder(file, 1) or _by_folder(file, 0) or _by_name(file))
    yield _joined(files, lambda file: _by_name(file) if file.prefix or not file.levels else "")
    yield _joined(files, lambda file: _by_folder(file, 0) or _by_name(file))
    yield _joined(files, lambda file: _by_wrapper(file, top))


def _second_pieces(files: Sequence[File]) -> Iterable[str]:
    """Yield the patterns in which a loose file's author is not all that comes before its first underscore."""
    if any(file.levels for file in files):
        return
    authors = {file.author for file in files}
    series = [file for file in files if file.prefix and file.work not in (file.title, file.author)]
    if generators := sorted({file.prefix for file in series if file.work in authors}):
        yield f"{{generator={','.join(generators)}}}_author_*|author_work"
    elif all(file.title and not is_generic(file.title) for file in files):
        three = all(file.separator in file.title for file in files)
        yield _joined(
            files, lambda file: file.separator.join(["*", "author", "work"] if three else ["work", "author"])
        )
    for separator in "- .":
        if all(separator in file.stem and not (file.prefix or is_generic(file.stem)) for file in files):
            yield f"author{separator}work"


def _joined(files: Iterable[File], shape: Callable[[File], str]) -> str:
    """Return a pattern with an alternative for each shape, the longest first, or "" if a file has none."""
    shapes = set(map(shape, files))
    if "" in shapes or len(shapes) > _MOST_ALTERNATIVES:
        return ""
    return "|".join(sorted(shapes, key=lambda one: (-one.count("/"), "generator" not in one, -len(one), one)))


def _by_folder(file: File, rank: int) -> str:
    """Return the shape in which the first or second folder that can be an author is."""
    if rank >= len(file.levels):
        return ""
    shape = ["*"] * len(file.parts)
    shape[file.levels[rank]] = "author"
    shape[[*file.levels, -1][rank + 1]] = "work"
    return "/".join(shape)


def _by_name(file: File) -> str:
    name = f"author{file.separator}work" if file.prefix and file.separator else "author"
    return "*/" * (len(file.parts) - 1) + name


def _by_wrapper(file: File, top: str) -> str:
    """Return the shape in which the folder above the first that was read is the author."""
    level = (file.levels[0] if file.levels else len(file.parts) - 1) - 1
    folder = file.parts[level] if level >= 0 else top
    if vocabulary.is_container(folder) or is_category(folder):
        return ""
    return "*/" * level + "author/work" + "/*" * (len(file.parts) - level - 2)


def _with_generators(files: Sequence[File], imitations: dict[str, tuple[int | None, int | None]]) -> str:
    """Return a pattern that takes just these files for generated, with the LLMs' names if it needs them."""
    names = sorted({_pieces(file)[imitations[file.id][0] or 0] for file in files if file.id in imitations})

    def shape(file: File, generator: str) -> str:
        if file.id not in imitations:
            if file.levels and is_category(file.author):  # human/Shelley/1 or human/Shelley_1
                by_name = _by_name(file) if is_capitalised(file.prefix) else ""
                return _by_folder(file, 1) or by_name or _by_folder(file, 0)
            if not file.levels and is_category(file.prefix) and "_" in file.title:  # human_Shelley_1
                return _by_name(file).replace("author_work", "*_author_work")
            return _by_folder(file, 0) or _by_name(file)
        llm, author = imitations[file.id]
        fields = {llm: generator, author: "author"}
        pieces = [fields.get(place, piece if place % 2 else "*") for place, piece in enumerate(_pieces(file))]
        return re.sub(r"\*(?:(?:_| [-–—] )\*)+", "*", "".join(pieces))

    plain = _joined(files, lambda file: shape(file, "generator"))
    if not plain:
        return ""
    labels = match_pattern([file.id for file in files], plain)
    taken = {
        file.id: found["generator"] for file, found in zip(files, labels, strict=True) if "generator" in found
    }
    if taken.keys() == imitations.keys() and set(taken.values()) == set(names):
        return plain
    return _joined(files, lambda file: shape(file, f"{{generator={','.join(names)}}}"))
