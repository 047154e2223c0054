"""One model's vectors for a corpus: those that the cache holds, and those that are added to it."""

import json
import time
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from stylescope.embedding.pieces import ModelError, TextVector
from stylescope.runtime.cache import Cache, digest
from stylescope.runtime.scratch import Matrix
from stylescope.text.lazy import Distinct, batched

# Raise this when the stored bytes, or the way from a text to its vector, change.
FORMAT_VERSION = 1
TEXTS_PER_LOOKUP = 2000
SAVE_EVERY_SECONDS = 1.0


class VectorStore:
    """Fills `matrix` from the cache, and numbers in `missing` the distinct texts that are still to be added.

    `settings` are all that changes a vector and is known before the model loads. The precision that `auto`
    chooses changes it too, but finding that takes loading the model. So the last choice is stored among
    the model's `details`, and a run that finds all its texts loads nothing.
    """

    def __init__(self, distinct: Distinct, cache: Cache | None, settings: Sequence[object]) -> None:
        self._distinct, self._cache, self._model = distinct, cache, digest(FORMAT_VERSION, *settings)
        stored = cache.get("models", [self._model]) if cache else {}
        self.details: dict[str, Any] = json.loads(stored.get(self._model, "{}"))
        self._unsaved: dict[str, bytes] = {}
        self._saved_at = time.monotonic()
        self._read_cache()

    def adopt(self, details: Mapping[str, Any]) -> None:
        """Take a loaded model's details, and start again if its precision is not the remembered one."""
        remembered = self.details.get("precision")
        self.details |= details
        if remembered not in (None, details["precision"]):
            self._read_cache()

    def add(self, batch: Mapping[int, TextVector], details: Mapping[str, Any]) -> None:
        """Take new vectors by their position in `missing`, with the model's latest details."""
        if not all(np.isfinite(row.vector).all() for row in batch.values()):
            raise ModelError("it gave NaN or infinity. If local, try embedding.precision=float32")
        before, now = self.details.get("revision"), details.get("revision")
        if before and now and before != now:
            self.details["revisions"] = sorted({before, now, *self.details.get("revisions", [])})
        self.details |= details
        for position, row in batch.items():
            number = self.missing[position]
            self._write(number, row)
            if self._cache:
                self._unsaved[self._key(self._distinct.texts[number])] = row.to_bytes()
        if time.monotonic() - self._saved_at > SAVE_EVERY_SECONDS:
            self.save()

    def save(self) -> None:
        """Put the vectors that have been added since the last time in the cache."""
        if self._cache and self._unsaved:
            self._cache.put("models", {self._model: json.dumps(self.details).encode()})
            self._cache.put("vectors", self._unsaved)
        self._unsaved, self._saved_at = {}, time.monotonic()

    def _read_cache(self) -> None:
        self.matrix = Matrix(0, 0, np.float32)  # The first vector will give the width.
        self.tokens_seen = self.tokens = 0
        lacking = np.ones(len(self._distinct.texts), bool)
        # The details are stored before any vector, so without them there is nothing to find.
        if self._cache and self.details:
            for keys in batched(enumerate(map(self._key, self._distinct.texts)), TEXTS_PER_LOOKUP):
                stored = self._cache.get("vectors", [key for _, key in keys])
                for number, key in keys:
                    if key in stored:
                        self._write(number, TextVector.from_bytes(stored[key]))
                        lacking[number] = False
        self.missing = np.flatnonzero(lacking)

    def _write(self, number: int, row: TextVector) -> None:
        if not self.matrix.width:
            self.matrix = Matrix(len(self._distinct.numbers), len(row.vector), np.float32)
        if len(row.vector) != self.matrix.width:
            raise ModelError("its vectors differ in width, so the model has changed. Clear the cache")
        for position in self._distinct.rows(number):
            self.matrix.write(position, row.vector)
            self.tokens_seen += row.seen
            self.tokens += row.total

    def _key(self, text: str) -> str:
        return digest(self._model, self.details["precision"], text)
