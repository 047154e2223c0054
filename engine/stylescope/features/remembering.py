"""Measures many texts on all cores, and keeps the answers so that a rerun need not read their words again."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

from stylescope.runtime.cache import Cache, digest
from stylescope.runtime.errors import InputError
from stylescope.runtime.forking import map_forked
from stylescope.runtime.versions import code_digest
from stylescope.text.counts import in_batches

_CACHE_KIND = "measures"
_BATCH_CHARACTERS = 4_000_000
_LEAST_TO_SHARE = 500_000  # characters. Fewer are measured in the time that a process takes to start.


def remembered(
    measure: Callable[[str], Any], texts: Iterable[str], recipe: object, store: Cache | None
) -> Iterator[Any]:
    """Yield `measure` of each text, as JSON gives it back. `recipe` has all else that it depends on.

    A cache that cannot be used is passed over.
    """
    method = digest(code_digest(), recipe) if store else ""
    for some in in_batches(texts, _BATCH_CHARACTERS):
        keys = [digest(method, text) for text in some]
        found = {}
        with suppress(InputError):
            found = store.get(_CACHE_KIND, keys) if store else {}
        lacking = {key: text for key, text in zip(keys, some, strict=True) if key not in found}
        answers = zip(lacking, measured(measure, lacking.values()), strict=True)
        new = {key: json.dumps(answer).encode() for key, answer in answers}
        if new and store:
            with suppress(InputError):
                store.put(_CACHE_KIND, new)
        found |= new
        yield from (json.loads(found[key]) for key in keys)


def measured(measure: Callable[[str], Any], texts: Iterable[str]) -> Iterator[Any]:
    """Yield `measure` of each text, computed on several cores where that pays."""
    for some in in_batches(texts, _BATCH_CHARACTERS):
        yield from map(measure, some) if sum(map(len, some)) < _LEAST_TO_SHARE else map_forked(measure, some)
