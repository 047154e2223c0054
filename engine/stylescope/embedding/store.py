"""One model's view of the cache."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from stylescope.cache import Cache, digest
from stylescope.embedding.pieces import TextVector

# Raise this when the stored bytes, or the way from a text to its vector, change.
FORMAT_VERSION = 1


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

    def get(self, texts: Sequence[str]) -> dict[str, TextVector]:
        if not self._cache:
            return {}
        by_key = {self._key(text): text for text in texts}
        stored = self._cache.get("vectors", list(by_key))
        return {by_key[key]: TextVector.from_bytes(value) for key, value in stored.items()}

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
