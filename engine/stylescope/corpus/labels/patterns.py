"""Labels from paths or ids, by a pattern such as `generator_author_*`."""

import re
import unicodedata
from collections.abc import Sequence

from stylescope.corpus.readers import DOCUMENT_SUFFIXES
from stylescope.corpus.schema import LABELS
from stylescope.runtime.errors import InputError, listing

_NAMES = "|".join(LABELS)
_FIELD = re.compile(rf"\{{({_NAMES})=([^{{}}]+)\}}|\{{?(?<![A-Za-z])({_NAMES})(?![A-Za-z])\}}?")
_SUFFIX = re.compile(f"({'|'.join(map(re.escape, DOCUMENT_SUFFIXES))})$")


def labels_by_pattern(ids: Sequence[str], pattern: str, section: str) -> list[dict[str, str]]:
    """Return the labels of each id, and refuse those that do not fit."""
    labels = match_pattern(ids, pattern, section)
    if misfits := [path for path, found in zip(ids, labels, strict=True) if not found]:
        raise InputError(
            f"{listing(misfits)} do not fit {section}.pattern={pattern}. Rename them, or add an "
            "alternative after a bar, as in generator_author_*|author_work."
        )
    return labels


def match_pattern(ids: Sequence[str], pattern: str, section: str = "corpus") -> list[dict[str, str]]:
    """Return the labels that the first alternative to fit the end of each id gives, or else {}."""
    choices = [_compile(choice, f"{section}.pattern={pattern}") for choice in pattern.split("|")]
    matches = (next(filter(None, (choice.search(path) for choice in choices)), None) for path in ids)
    return [{name: part.strip() for name, part in (m.groupdict() if m else {}).items()} for m in matches]


def match_in_folder(ids: Sequence[str], pattern: str, top: str, section: str) -> list[dict[str, str]]:
    """Return what `match_pattern` does. If no id fits, the paths start at `top`, the corpus's own folder."""
    labels = match_pattern(ids, pattern, section)
    return labels if any(labels) else match_pattern([f"{top}/{path}" for path in ids], pattern, section)


def _compile(choice: str, setting: str) -> re.Pattern[str]:
    pieces = _FIELD.split(_SUFFIX.sub("", unicodedata.normalize("NFC", choice)))
    literals, allowed = pieces[::4], pieces[2::4]
    fields = [limited or free for limited, free in zip(pieces[1::4], pieces[3::4], strict=True)]
    if not fields or len(set(fields)) < len(fields) or re.search("[{}]", "".join(literals)):
        raise InputError(
            f"{setting} must name some of {listing(LABELS, 6)}, each once, "
            "with * for a part to skip, as in generator_author_*."
        )
    expression = _literal(literals[0])
    for field, values, literal in zip(fields, allowed, literals[1:], strict=True):
        value = "|".join(_literal(name.strip()) for name in values.split(",")) if values else "[^/]+?"
        expression += f"(?P<{field}>{value}){_literal(literal)}"
    return re.compile(f"(?:^|/){expression}$")


def _literal(text: str) -> str:
    return "[^/]*?".join(map(re.escape, re.split(r"\*+", text)))
