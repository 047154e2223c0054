"""Runs each model on the texts that the cache lacks."""

import gc
import math
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from stylescope.embedding.catalogue import Entry, find_models, packaged_ids
from stylescope.embedding.options import EmbeddingOptions
from stylescope.embedding.pieces import TextVector
from stylescope.embedding.remote import RemoteEncoder
from stylescope.embedding.revision import find_revision
from stylescope.embedding.store import DistinctTexts, VectorStore
from stylescope.embedding.versions import Versions
from stylescope.runtime.errors import InputError, room_errors
from stylescope.runtime.resources import Resources
from stylescope.runtime.vendors import find_endpoint
from stylescope.text.lazy import Texts

# Marks the cached details of a local model that has been seen to have all its weights.
_CHECKED = "weights_checked"
_KEPT_BYTES = 250_000_000  # of the models that stay loaded for the rest of a run


@dataclass
class Embedding:
    """One model's float32 vectors (texts, dims), and a JSON-able account of how they were made.

    An empty text's row is NaN. A large matrix is a read-only map of a temporary file.
    """

    vectors: np.ndarray
    info: dict[str, Any]


class Encoder(Protocol):
    # What is known only once the model is loaded or has answered. It has a `precision`.
    details: dict[str, Any]

    def encode(self, texts: Sequence[str], window: bool) -> Generator[dict[int, TextVector]]:
        """Yield finished texts by position, batch after batch."""


def embed_texts(
    texts: Sequence[str],
    models: Sequence[str],
    resources: Resources,
    *,
    options: EmbeddingOptions | None = None,
    long_texts: str = "window",
    need_one: bool = True,
) -> dict[str, Embedding]:
    """Return each model's vectors, by its name in tables. One that fails is left out, with a warning.

    With `need_one`, it is an error if all fail. An executor runs the local models, on its workers' device.
    Hosted models, and so their keys, stay here.
    """
    entries, log = find_models(models, resources.config_dir), resources.log
    if len(texts) == 0:
        raise InputError("There are no texts to embed.")
    distinct = DistinctTexts(texts)
    for number in distinct.empty:
        rows = distinct.rows(number)
        if len(rows) == len(texts):
            raise InputError("Every text is empty, so there is nothing to embed.")
        log.warn(
            f"{len(rows):,} of the texts are empty, the first at position {rows[0]}. Their rows are NaN."
        )
    job = _Job(distinct, options or EmbeddingOptions(), long_texts, resources)

    outcomes = {name: job.attempt(name, entry) for name, entry in entries.items()}
    if resources.device != "cpu":
        gc.collect()  # Frees the last model, so that torch can hand its memory over to the kernels.
    embeddings = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, Embedding)}
    failures = [outcome for outcome in outcomes.values() if isinstance(outcome, str)]
    if need_one and failures and not embeddings:
        raise InputError("No model could be used. " + " ".join(failures))
    for failure in failures:
        log.warn(failure, alert=True)
    return embeddings


@dataclass(frozen=True)
class _Job:
    """What is the same for every model."""

    distinct: DistinctTexts
    options: EmbeddingOptions
    long_texts: str
    resources: Resources

    def attempt(self, name: str, entry: Entry) -> Embedding | str:
        """Return a model's vectors, or a sentence that says why there are none."""
        try:
            with room_errors():
                return self._embed(name, entry)
        except InputError:
            raise
        except Exception as error:  # A model's own code can raise anything.
            reason = " ".join(str(error).split())[:600].rstrip(".") or type(error).__name__
            return f"The model '{name}' was left out: {reason}."

    def _embed(self, name: str, entry: Entry) -> Embedding:
        entry = replace(entry, revision=None if entry.hosted else find_revision(entry))
        settings = [entry.id, *self._origin(entry), entry.prompt, entry.max_tokens, self.long_texts]
        store = (self._from_server if entry.hosted else self._from_weights)(name, entry, settings)
        info = {
            "id": entry.id,
            "revision": entry.revision,
            **({} if entry.layers is None else {"layers": entry.layers}),
            **{key: value for key, value in store.details.items() if key != _CHECKED},
            "token_share": store.tokens_seen / store.tokens if store.tokens else 1.0,
            "embedded": store.held - store.cached,
            "cached": store.cached,
        }
        return Embedding(store.vectors(), info)

    def _from_weights(self, name: str, entry: Entry, settings: list[object]) -> VectorStore:
        """Return a local model's full store. Loading a model checks its weights."""
        store = VectorStore(self.distinct, self.resources.cache, settings)
        # The first release cached vectors without that check.
        if not store.missing.size and (_CHECKED in store.details or entry.id in packaged_ids()):
            return store
        encoder = self._load(name, entry)
        store.details[_CHECKED] = True
        if not store.missing.size:
            store.save_details()
            return store
        store.adopt(encoder.details)
        with closing(self._batches(name, encoder, store.missing)) as batches:
            try:
                for batch in batches:
                    store.add(batch, encoder.details)
            finally:
                store.save()
        return store

    def _from_server(self, name: str, entry: Entry, settings: list[object]) -> VectorStore:
        """Return the full store of one version of a hosted model."""
        versions = Versions(self.distinct, self.resources.cache, settings, self.options.reembed_tokens)
        while versions.store.missing.size:
            encoder = self._load(name, entry)
            versions.check()
            with closing(self._batches(name, encoder, versions.store.missing)) as batches:
                try:
                    for batch in batches:
                        changed = versions.follow(encoder.details["revision"])
                        versions.store.add(batch, encoder.details)
                        if changed:
                            versions.check()
                finally:
                    versions.store.save()
        if account := versions.account():
            self.resources.log.warn(f"For '{name}', {account}")
        return versions.store

    def _batches(self, name: str, encoder: Encoder, numbers: np.ndarray) -> Generator[dict[int, TextVector]]:
        """Yield the vectors of these texts, by their numbers, and show the progress."""
        batches = encoder.encode(Texts(self.distinct.texts, numbers), self.long_texts == "window")
        with self.resources.log.stage(f"Embedding with {name}", len(numbers)) as advance, closing(batches):
            for batch in batches:
                yield {numbers[position]: row for position, row in batch.items()}
                advance(len(batch))

    def _origin(self, entry: Entry) -> list[object]:
        """Return the part of the cache's key that says where and how a model runs."""
        if not entry.hosted:
            options, device = self.options, self.resources.device
            layers = [] if entry.layers is None else [{"layers": entry.layers}]
            code = options.trust_remote_code
            return [entry.revision, device, options.precision, entry.precisions, code, *layers]
        url = find_endpoint(entry.vendor, entry.base_url, entry.api_key_env).url
        origin: list[object] = [entry.vendor, entry.base_url, url if entry.vendor == "openai" else None]
        # A request's limit changes the vectors only where it is the one that cuts the texts.
        return [*origin, entry.request_tokens] if entry.request_tokens < entry.hosted_limit else origin

    def _load(self, name: str, entry: Entry) -> Encoder:
        loaded, key = self.resources.loaded, repr((entry, self.options))
        if key in loaded:
            return loaded[key]
        with self.resources.log.stage(f"Loading {name}"):
            encoder = self._encoder(entry)
        size = getattr(encoder, "weight_bytes", math.inf)
        if (
            self.resources.device == "cpu"
            and size + sum(own.weight_bytes for own in loaded.values()) < _KEPT_BYTES
        ):
            loaded[key] = encoder
        else:
            gc.collect()  # Frees the weights that a packed pass has copied, and the last model's.
        return encoder

    def _encoder(self, entry: Entry) -> Encoder:
        if entry.hosted:
            from stylescope.embedding.hosted import HostedEncoder

            return HostedEncoder(entry, self.options)
        if self.resources.executor:
            return RemoteEncoder(entry, entry.revision, self.options, self.resources.executor)
        from stylescope.embedding.local import load_encoder

        return load_encoder(entry, self.options, self.resources.device, self.resources.log)
