"""One model's vectors for a corpus: those that the cache holds, and those that are added to it."""

import json
import time
from collections.abc import Mapping, Sequence
from statistics import multimode
from typing import Any

import numpy as np

from stylescope.embedding.pieces import ModelError, TextVector
from stylescope.runtime.cache import Cache, digest
from stylescope.runtime.scratch import Matrix
from stylescope.text.lazy import Distinct, Texts, batched

# Raise this when the stored bytes, or the way from a text to its vector, change.
FORMAT_VERSION = 1
TEXTS_PER_LOOKUP = 2000
SAVE_EVERY_SECONDS = 1.0


class DistinctTexts(Distinct):
    """The different texts as a model reads them. `empty` has the number of the empty one, if there is one."""

    def __init__(self, texts: Sequence[str]) -> None:
        super().__init__(Texts(texts, clean=str.strip))
        self.empty = [number for number, text in enumerate(self.texts) if not text]


class VectorStore:
    """Takes vectors from the cache, and marks in `lacking` the distinct texts that are still to be added.

    `settings` are all that changes a vector and is known before the model loads. The precision that `auto`
    chooses changes it too, but finding that takes loading the model. So the last choice is stored among
    the model's `details`, and a run that finds all its texts loads nothing.
    """

    def __init__(self, distinct: DistinctTexts, cache: Cache | None, settings: Sequence[object]) -> None:
        self._distinct, self._cache, self._model = distinct, cache, digest(FORMAT_VERSION, *settings)
        stored = cache.get("models", [self._model]) if cache else {}
        self.details: dict[str, Any] = json.loads(stored.get(self._model, "{}"))
        self._unsaved: dict[str, bytes] = {}
        self._saved_at = time.monotonic()
        self._read_cache()

    @property
    def missing(self) -> np.ndarray:
        """The numbers of the texts that are still to be added."""
        return np.flatnonzero(self.lacking)

    def vectors(self) -> np.ndarray:
        """Return the finished matrix (texts, dims). An empty text's row is NaN."""
        for number in self._distinct.empty:
            for position in self._distinct.rows(number):
                self._matrix.write(position, np.full(self._matrix.width, np.nan))
        return self._matrix.array()

    def adopt(self, details: Mapping[str, Any]) -> None:
        """Take a loaded model's details, and start again if its precision is not the remembered one."""
        remembered = self.details.get("precision")
        self.details |= details
        if remembered not in (None, details["precision"]):
            self._read_cache()

    def add(self, batch: Mapping[int, TextVector], details: Mapping[str, Any]) -> None:
        """Take new vectors by the number of their text, with the model's latest details."""
        if not all(np.isfinite(row.vector).all() for row in batch.values()):
            raise ModelError("it gave NaN or infinity. If local, try embedding.precision=float32")
        self.details |= details
        for number, row in batch.items():
            if not self.lacking[number]:
                continue
            self._write(number, row)
            if self._cache:
                self._unsaved[self._key(self._distinct.texts[number])] = row.to_bytes()
        if time.monotonic() - self._saved_at > SAVE_EVERY_SECONDS:
            self.save()

    def save(self) -> None:
        """Put the vectors that have been added since the last time in the cache."""
        if self._cache and self._unsaved:
            self.save_details()
            self._cache.put("vectors", self._unsaved)
        self._unsaved, self._saved_at = {}, time.monotonic()

    def save_details(self) -> None:
        if self._cache:
            self._cache.put("models", {self._model: json.dumps(self.details).encode()})

    def _read_cache(self) -> None:
        self._matrix = Matrix(0, 0, np.float32)  # The first vector will give the width.
        self.tokens_seen = self.tokens = self.held = 0
        self.lacking = np.ones(len(self._distinct.texts), bool)
        self.lacking[self._distinct.empty] = False
        # The details are stored before any vector, so without them there is nothing to find.
        if self._cache and self.details:
            size = 0
            for keys in batched(enumerate(map(self._key, self._distinct.texts)), TEXTS_PER_LOOKUP):
                stored = self._cache.get("vectors", [key for _, key in keys])
                # An entry without a checksum may have been cut short.
                size = size or max(multimode(map(len, stored.values())), default=0)
                for number, key in keys:
                    if key in stored and len(stored[key]) == size:
                        self._write(number, TextVector.from_bytes(stored[key]))
        self.cached = self.held

    def _write(self, number: int, row: TextVector) -> None:
        if not self._matrix.width:
            self._matrix = Matrix(len(self._distinct.numbers), len(row.vector), np.float32)
        if len(row.vector) != self._matrix.width:
            raise ModelError("its vectors differ in width, so the model has changed. Clear the cache")
        for position in self._distinct.rows(number):
            self._matrix.write(position, row.vector)
            self.tokens_seen += row.seen
            self.tokens += row.total
        self.lacking[number] = False
        self.held += 1

    def _key(self, text: str) -> str:
        return digest(self._model, self.details["precision"], text)
