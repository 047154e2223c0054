"""One model's vectors: its view of the cache, and the matrix that they are gathered in."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from stylescope.embedding.pieces import ModelError, TextVector
from stylescope.runtime.cache import Cache, digest
from stylescope.runtime.scratch import Matrix
from stylescope.text.lazy import Distinct, batched

# Raise this when the stored bytes, or the way from a text to its vector, change.
FORMAT_VERSION = 1
_TEXTS_PER_LOOKUP = 2000


class VectorStore:
    """Vectors by text, under `settings`: all that changes them and is known before the model loads.

    The precision that `auto` chooses changes them too, but finding it takes loading the model. So the
    last choice is stored among the model's `details`, and a run that finds all its texts loads nothing.
    """

    def __init__(self, cache: Cache | None, settings: Sequence[object]) -> None:
        self._cache = cache
        self._model = digest(FORMAT_VERSION, *settings)
        stored = cache.get("models", [self._model]) if cache else {}
        self.details: dict[str, Any] = json.loads(stored.get(self._model, "{}"))

    def adopt(self, details: Mapping[str, Any]) -> bool:
        """Take a loaded model's details, and tell whether its precision is not the remembered one."""
        changed = details["precision"] != self.details.get("precision")
        self.details |= details
        return changed

    def get(self, texts: Iterable[str]) -> Iterator[tuple[int, TextVector]]:
        """The stored vectors, each with the position of its text."""
        # The details are stored before any vector, so without them there is nothing to find.
        if not self._cache or not self.details:
            return
        for keys in batched(enumerate(map(self._key, texts)), _TEXTS_PER_LOOKUP):
            stored = self._cache.get("vectors", [key for _, key in keys])
            yield from ((at, TextVector.from_bytes(stored[key])) for at, key in keys if key in stored)

    def put(self, rows: Mapping[str, TextVector], details: Mapping[str, Any]) -> None:
        before, now = self.details.get("revision"), details.get("revision")
        if before and now and before != now:
            self.details["revisions"] = sorted({before, now, *self.details.get("revisions", [])})
        self.details |= details
        if self._cache and rows:
            self._cache.put("models", {self._model: json.dumps(self.details).encode()})
            self._cache.put("vectors", {self._key(text): row.to_bytes() for text, row in rows.items()})

    def _key(self, text: str) -> str:
        return digest(self._model, self.details.get("precision"), text)


class Gathered:
    """The corpus's matrix, filled first with what the store holds. `missing` numbers the other texts."""

    def __init__(self, distinct: Distinct, store: VectorStore) -> None:
        self._distinct, self._matrix = distinct, Matrix(0, 0, np.float32)
        self._seen = self._total = 0
        lacking = np.ones(len(distinct.texts), bool)
        for number, row in store.get(distinct.texts):
            self.add(number, row)
            lacking[number] = False
        self.missing = np.flatnonzero(lacking)

    def add(self, number: int, row: TextVector) -> None:
        if not self._matrix.width:
            self._matrix = Matrix(len(self._distinct.numbers), len(row.vector), np.float32)
        if len(row.vector) != self._matrix.width:
            raise ModelError("its vectors differ in width, so the model has changed. Clear the cache")
        for position in self._distinct.rows(number):
            self._matrix.write(position, row.vector)
            self._seen += row.seen
            self._total += row.total

    def token_share(self) -> float:
        return self._seen / self._total if self._total else 1.0

    def vectors(self) -> np.ndarray:
        return self._matrix.array()
