"""Labels from the paths of files: by a pattern, by folder, or as stylo's Author_Title."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from itertools import takewhile

from stylescope.corpus.readers import Document
from stylescope.corpus.schema import LABELS
from stylescope.runtime.errors import InputError, listing
from stylescope.runtime.log import Log

_FIELD = re.compile(rf"\{{?(?<![A-Za-z])({'|'.join(LABELS)})(?![A-Za-z])\}}?")
_STYLO_SETS = {"primary_set", "secondary_set", "training_set", "test_set", "reference_set"}
_UNDERSCORE = "the name up to its first underscore"
_OVERRIDE = "To group them otherwise, give --metadata or corpus.pattern."


def labels_by_pattern(ids: list[str], pattern: str, section: str) -> list[dict[str, str]]:
    """Match the end of each path to `pattern`, or to the first of its alternatives that fits."""
    setting = f"{section}.pattern={pattern}"
    choices = [_compile(choice, setting) for choice in pattern.split("|")]
    matches = [next(filter(None, (choice.search(path) for choice in choices)), None) for path in ids]
    if misfits := [path for path, match in zip(ids, matches, strict=True) if not match]:
        raise InputError(
            f"{listing(misfits)} do not fit {setting}. Rename them, or add an "
            "alternative after a bar, as in generator_author_*|author_work."
        )
    return [match.groupdict() for match in matches if match]


def _compile(choice: str, setting: str) -> re.Pattern[str]:
    pieces = _FIELD.split(re.sub(r"\.(txt|xml|tei)$", "", unicodedata.normalize("NFC", choice)))
    fields = pieces[1::2]
    if not fields or len(set(fields)) < len(fields) or re.search("[{}]", "".join(pieces)):
        raise InputError(
            f"{setting} must name some of {listing(LABELS, 6)}, each once, "
            "with * for a part to skip, as in generator_author_*."
        )
    pieces[::2] = ["[^/]*?".join(map(re.escape, re.split(r"\*+", literal))) for literal in pieces[::2]]
    pieces[1::2] = [f"(?P<{field}>[^/]+?)" for field in fields]
    return re.compile(f"(?:^|/){''.join(pieces)}$")


def labels_by_layout(documents: Mapping[str, Document], log: Log) -> list[dict[str, str]]:
    """Find each file's author and work in its header, its folders or its name, and say which."""
    paths = [[part for part in path.split("/") if part not in _STYLO_SETS] or [path] for path in documents]
    # Folders that hold everything only wrap the corpus, unless nothing below them names an author.
    levels = zip(*(parts[:-1] for parts in paths), strict=False)
    shared = len(list(takewhile(lambda level: len(set(level)) == 1, levels)))
    headed = any(document.author for document in documents.values())
    if shared and not headed and all(len(parts) == shared + 1 for parts in paths):
        prefixes = {parts[-1].partition("_")[0] for parts in paths}
        named = all("_" in parts[-1] for parts in paths) and len(prefixes) > 1
        if not named or not any(prefix[:1].isupper() for prefix in prefixes):
            shared -= 1

    labels = []
    rules: dict[str, list[str]] = {}
    for (path, document), parts in zip(documents.items(), paths, strict=True):
        rule, author, work = _label(parts[shared:], document)
        labels.append({"author": author.strip(), "work": work.strip()})
        rules.setdefault(rule, []).append(path)
    for rule, ids in rules.items():
        if rule:
            log.note(f"The author of {listing(ids, 2)} is {rule}. {_OVERRIDE}")
        else:
            log.warn(
                f"No folder or Author_Title name gives the author of {listing(ids)}, so each file "
                f"counts as an author of its own. {_OVERRIDE}"
            )
    _warn_of_merging(rules.get(_UNDERSCORE, []), log)
    return labels


def _label(parts: list[str], document: Document) -> tuple[str, str, str]:
    """The rule that applies to one file, and the author and work that it gives."""
    prefix, _, title = parts[-1].partition("_")
    by_header = "the one in the file's header", document.author, document.title or parts[-1]
    if document.kind == "tei" and document.author:
        return by_header
    if len(parts) > 1:
        return "the folder's name", parts[0], parts[1]
    # Gutenberg spells one author in several ways, so a file named after its author keeps that name.
    if document.author and not (title and set(_names(document.author)) & _endings(prefix)):
        return by_header
    if prefix and title:
        return _UNDERSCORE, prefix, re.sub(r"_\d+$", "", title)
    return "", parts[-1], parts[-1]


def _names(text: str) -> list[str]:
    return re.findall(
        "[a-z]{3,}", unicodedata.normalize("NFD", text.lower()).encode("ascii", "ignore").decode()
    )


def _endings(prefix: str) -> set[str]:
    """Every way that a word of the prefix ends, so that ABronte is seen to name Brontë."""
    return {name[start:] for name in _names(prefix) for start in range(len(name))}


def _warn_of_merging(ids: list[str], log: Log) -> None:
    """GPT_Hemingway_1 and GPT_Shelley_1 are two groups, though Austen_Emma_1 and Austen_Sense_1 are one."""
    names = [path.rpartition("/")[2].split("_") for path in ids]
    series = sorted({(name[0], name[1]) for name in names if len(name) > 2 and name[-1].isdigit()})
    per_prefix = Counter(prefix for prefix, _ in series)
    if merged := [f"{prefix}_{second}_…" for prefix, second in series if per_prefix[prefix] > 1]:
        log.warn(
            f"{listing(merged)} are grouped by the first part of their names alone. If that part is an LLM "
            "and the second an author, set corpus.pattern='generator_author_*|author_work'."
        )
