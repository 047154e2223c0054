"""Keeps a name that runs from right to left, or holds a control character, from reordering its sentence."""

import re
from collections.abc import Iterable

_LETTERS = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff"
_OPENERS, _CLOSER = "\u202a\u202b\u202d\u202e", "\u202c"  # of embeddings and overrides
_ISOLATE, _END_ISOLATE = "\u2068", "\u2069"

RIGHT_TO_LEFT = re.compile(f"[{_LETTERS}]")
CONTROL = re.compile("[\u200f\u202a-\u202e\u2066-\u2069]")
_DIRECTED = re.compile(f"{RIGHT_TO_LEFT.pattern}|{CONTROL.pattern}")
# A name's own isolates could end ours. The rest start a terminal's escape sequences, or cannot be written.
_DROPPED = re.compile(r"[\u2066-\u2069\x1b\x9b\ud800-\udc7f\udd00-\udfff]")
_QUOTED = r"(?<!\w)(?P<opening>['“]|&#39;)(?!s )(?P<quoted>[^\n<]{1,300}?)(?P<closing>['”]|&#39;)(?!\w)"
_WORDS = f"[{_LETTERS}]+(?:[ _.'\u200c\u200d-]{{1,2}}[{_LETTERS}]+)*"


def is_directed(text: str) -> bool:
    """Return whether a text could change the order of what stands beside it."""
    return not text.isascii() and bool(_DIRECTED.search(text))


def isolate(name: str) -> str:
    """Return a name between Unicode's invisible isolates if it needs them, with its overrides closed."""
    name = _DROPPED.sub("", name)
    if not is_directed(name):
        return name
    depth = 0
    for character in name:
        depth = max(0, depth + (character in _OPENERS) - (character == _CLOSER))
    return f"{_ISOLATE}{name}{_CLOSER * depth}{_END_ISOLATE}"


def isolate_names(text: str, names: Iterable[str] | None = None) -> str:
    """Return English text or HTML with `names`, and whatever is quoted, isolated. Other controls are dropped.

    Without `names`, each run of right-to-left words is taken for one.
    """
    text = _DROPPED.sub("", text)
    if not is_directed(text):
        return text
    if names is None:
        known = [_WORDS]
    else:
        directed = {name for name in (_DROPPED.sub("", name) for name in names) if is_directed(name)}
        longest_first = sorted((name for name in directed if name in text), key=len, reverse=True)
        choices = "|".join(map(re.escape, longest_first))
        known = [rf"(?<!\w)(?:{choices})(?!\w)"] if choices else []

    def replace(found: re.Match[str]) -> str:
        if found["quoted"]:
            return found["opening"] + isolate(found["quoted"]) + found["closing"]
        return "" if found["stray"] else isolate(found[0])

    return re.sub("|".join([_QUOTED, *known, f"(?P<stray>{CONTROL.pattern})"]), replace, text)
