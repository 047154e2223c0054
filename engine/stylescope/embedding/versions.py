"""Keeps apart the vectors of each version of a hosted model. A version is the name that the server gives."""

import json
from collections.abc import Sequence

import numpy as np

from stylescope.embedding.pieces import ModelError
from stylescope.embedding.store import DistinctTexts, VectorStore
from stylescope.runtime.cache import Cache, digest
from stylescope.runtime.errors import listing
from stylescope.text.lazy import Texts

_MOST_CHANGES = 4  # in one run, where the first answer may count as one


class Versions:
    """`store` is that of the version in use: the latest that has every text, or else the fullest.

    The first release kept one store for all versions. If only one ever answered, it stays that one's store.
    Otherwise its vectors are never used. No more than `most_tokens` are sent for a second time.
    """

    def __init__(
        self, distinct: DistinctTexts, cache: Cache | None, settings: Sequence[object], most_tokens: int
    ) -> None:
        self._distinct, self._cache, self._settings = distinct, cache, settings
        self._most_tokens, self._key = most_tokens, digest("versions", *settings)
        stored = cache.get("models", [self._key]) if cache else {}
        self._names: list[str | None] = json.loads(stored.get(self._key, "[]"))  # the latest first
        self._stores: dict[str | None, VectorStore] = {}
        self._changes = 0

        self._first = VectorStore(distinct, cache, settings)
        self._mixed = self._first.details.get("revisions", [])
        if self._first.details and not self._mixed:
            self._stores[self._first.details.get("revision")] = self._first
        names = list(dict.fromkeys([*self._names, *self._stores])) or [None]
        self.name = names[0]
        if self._open(self.name).missing.size:
            self.name = min(names, key=lambda name: self._open(name).missing.size)
        self._repeated = 0

    @property
    def store(self) -> VectorStore:
        return self._stores[self.name]

    def follow(self, name: str | None) -> bool:
        """Turn to the store of the version that has just answered. Return whether it is another."""
        changed = name != self.name
        if changed:
            self.store.save()
            self._changes += 1
            self._open(name)
            self.name = name
        if self._names[:1] != [name]:
            self._names = list(dict.fromkeys([name, *self._names]))
            if self._cache:
                self._cache.put("models", {self._key: json.dumps(self._names).encode()})
        return changed

    def check(self) -> None:
        """Raise if the version in use cannot be completed, or only by paying for too much again."""
        from stylescope.runtime.servers import estimate_tokens

        if self._changes > _MOST_CHANGES:
            raise ModelError(
                f"the server keeps changing between the versions {listing(self._names)}, whose vectors "
                "cannot be compared. Give one version as the id in the model's entry"
            )
        others = [store for store in (self._first, *self._stores.values()) if store is not self.store]
        paid = ~np.logical_and.reduce([store.lacking for store in others], initial=True)
        again = np.flatnonzero(self.store.lacking & paid)
        tokens = sum(map(estimate_tokens, Texts(self._distinct.texts, again)))
        if tokens > self._most_tokens:
            raise ModelError(
                f"{self._cause()}, and the vectors of two versions cannot be compared. To send "
                f"{len(again):,} texts again, at the vendor's price, set embedding.reembed_tokens={tokens}"
            )
        self._repeated = max(self._repeated, len(again))

    def account(self) -> str:
        """Return what the user should know of a change of version, or "" if there was none."""
        if not self._repeated:
            return ""
        return f"{self._cause()}, so {self._repeated:,} of the texts were sent again. All are of one version."

    def _cause(self) -> str:
        others = [name or "unnamed" for name in self._stores if name != self.name and self._stores[name].held]
        if not others:
            return f"the cache holds a mixture of the versions {listing(self._mixed)}"
        return f"the server now answers as '{self.name or 'unnamed'}', after {listing(others)}"

    def _open(self, name: str | None) -> VectorStore:
        if name not in self._stores:
            self._stores[name] = VectorStore(
                self._distinct, self._cache, [*self._settings, {"version": name}]
            )
        return self._stores[name]
