"""Makes one name of those that differ only in how they were typed."""

import re
import unicodedata
from collections import defaultdict

import pandas as pd

from stylescope.runtime.errors import InputError, listing
from stylescope.runtime.log import Log

_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_GAP = re.compile(r"(?:[\s_\u2010\u2011-]|\.(?!\d))+")
_ACCENT = re.compile("[\u0300-\u036f]")


def name_key(name: str) -> str:
    """Return what all ways to type a name share: in any case or spacing, as "Ames, Jo" or "Jo Ames"."""
    plain = _INVISIBLE.sub("", unicodedata.normalize("NFKC", name)).replace("’", "'")
    if plain.count(",") == 1 and " & " not in plain:
        plain = " ".join(part.strip(" _-") for part in reversed(plain.split(",")))
    return _GAP.sub(" ", plain).rstrip().casefold().replace("i\u0307", "i") or name


def unify(names: pd.Series, log: Log) -> pd.Series:
    """Return the names, each in the commonest of its spellings."""
    counts = names.value_counts()
    spellings = defaultdict(list)
    for name in sorted(counts.index):
        spellings[name if _is_code(name) else name_key(name)].append(name)
    chosen: dict[str, str] = {}
    for alike in spellings.values():
        if len(alike) > 1:
            best = max(alike, key=lambda name: (counts[name], not (name.islower() or name.isupper())))
            chosen |= {name: best for name in alike if name != best}
    if not chosen:
        return names
    pairs = listing(f"{name}' as '{best}" for name, best in chosen.items())
    log.note(f"Read the {names.name} {pairs}: they differ only in case, spacing or order.")
    return names.map(chosen).fillna(names).astype(str)


def _is_code(name: str) -> bool:
    """Return whether a name is an id such as aB3x, in which case tells people apart."""
    mixed = not (name.islower() or name.isupper() or name[1:].islower())
    return mixed and bool(re.search(r"\d[A-Za-z]", name)) and name.isalnum()


def check_accents(authors: pd.Series, origin: str) -> None:
    """Refuse names that differ only in their accents, which may be one person's or two."""
    spellings = defaultdict(list)
    for name in authors.unique():
        if not _is_code(name):
            spellings[_ACCENT.sub("", unicodedata.normalize("NFD", name_key(name)))].append(name)
    for alike in spellings.values():
        if len(alike) > 1:
            raise InputError(
                f"The authors {listing(alike)} of '{origin}' differ only in their accents. If they are one, "
                "spell them alike. If not, give each a group, in a column of the table or of --metadata."
            )
