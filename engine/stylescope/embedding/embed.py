"""Runs each model on the texts that the cache lacks."""

import gc
import time
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from stylescope.cache import Cache
from stylescope.embedding.catalogue import Entry, find_models
from stylescope.embedding.options import EmbeddingOptions, check_options
from stylescope.embedding.pieces import ModelError, TextVector
from stylescope.embedding.revision import find_revision
from stylescope.embedding.store import VectorStore
from stylescope.embedding.vendors import find_endpoint
from stylescope.errors import InputError, check_choice, listing
from stylescope.log import Log

_SAVE_EVERY_SECONDS = 1.0
# Hosted APIs refuse an empty text, and some local models have no token for one.
_BLANK = "."


@dataclass
class Embedding:
    """One model's float32 vectors (texts, dims), and a JSON-able account of how they were made."""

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
    *,
    long_texts: str = "window",
    options: EmbeddingOptions | None = None,
    device: str = "cpu",
    cache: Cache | None = None,
    config_dir: Path | None = None,
    log: Log | None = None,
    need_one: bool = True,
) -> dict[str, Embedding]:
    """Each model's vectors, by its name in tables. A model that fails is named in a warning and left out."""
    options, log = options or EmbeddingOptions(), log or Log()
    check_options(options)
    check_choice("long_texts", long_texts, ("window", "truncate"))
    check_choice("device", device, ("cpu", "cuda"))
    entries = find_models(models, config_dir)
    if len(texts) == 0:
        raise InputError("There are no texts to embed.")
    if blank := sum(not text.strip() for text in texts):
        log.warn(f"{blank} of the texts are empty, and were embedded as a lone full stop. Remove them.")
    texts = [text.strip() or _BLANK for text in texts]

    embeddings, failures = {}, []
    for name, entry in entries.items():
        try:
            embeddings[name] = _embed(texts, name, entry, long_texts, options, device, cache, log)
        except InputError:
            raise
        except Exception as error:  # A model's own code can raise anything.
            reason = " ".join(str(error).split())[:600].rstrip(".") or type(error).__name__
            failures.append(f"The model '{name}' was left out: {reason}.")
    if need_one and failures and not embeddings:
        raise InputError("No model could be used. " + " ".join(failures))
    for failure in failures:
        log.warn(failure)
    return embeddings


def _embed(
    texts: list[str],
    name: str,
    entry: Entry,
    long_texts: str,
    options: EmbeddingOptions,
    device: str,
    cache: Cache | None,
    log: Log,
) -> Embedding:
    if entry.hosted:
        revision = None
        url = find_endpoint(entry.vendor, entry.base_url, entry.api_key_env).url
        origin: list[object] = [entry.vendor, entry.base_url, url if entry.vendor == "openai" else None]
        # A request's limit changes the vectors only where it is the one that cuts the texts.
        if entry.request_tokens < entry.hosted_limit:
            origin.append(entry.request_tokens)
    else:
        revision = find_revision(entry)
        origin = [revision, device, options.precision, entry.precisions, options.trust_remote_code]
    store = VectorStore(cache, [entry.id, *origin, entry.prompt, entry.max_tokens, long_texts])
    distinct = list(dict.fromkeys(texts))
    found = store.get(distinct)

    missing: list[str] = []
    if len(found) < len(distinct):
        with log.stage(f"Loading {name}"):
            encoder = _load(entry, revision, options, device, log)
        gc.collect()  # Frees the weights that a packed pass has copied, and the last model's.
        if store.adopt(encoder.details):
            found = store.get(distinct)
        missing = [text for text in distinct if text not in found]
        found |= _encode(encoder, missing, name, long_texts == "window", store, log)

    rows = [found[text] for text in texts]
    if len({len(row.vector) for row in rows}) > 1:
        raise ModelError("its vectors differ in width, so the model has changed. Clear the cache")
    if served := store.details.get("revisions"):
        log.warn(
            f"The server has answered for '{name}' with {listing(served)}, so its vectors may be a mixture. "
            "Clear the cache to embed all texts alike."
        )
    total = sum(row.total for row in rows)
    info = {
        "id": entry.id,
        "revision": revision,
        **store.details,
        "token_share": sum(row.seen for row in rows) / total if total else 1.0,
        "embedded": len(missing),
        "cached": len(distinct) - len(missing),
    }
    return Embedding(np.stack([row.vector for row in rows]), info)


def _load(entry: Entry, revision: str | None, options: EmbeddingOptions, device: str, log: Log) -> Encoder:
    if entry.hosted:
        from stylescope.embedding.hosted import HostedEncoder

        return HostedEncoder(entry, options)
    from stylescope.embedding.local import load_encoder

    return load_encoder(entry, revision, options, device, log)


def _encode(
    encoder: Encoder, texts: list[str], name: str, window: bool, store: VectorStore, log: Log
) -> dict[str, TextVector]:
    """Embed the texts, storing finished ones every second and on the way out, whatever the way."""
    done: dict[str, TextVector] = {}
    unsaved: dict[str, TextVector] = {}
    saved_at = time.monotonic()
    with log.stage(f"Embedding with {name}", len(texts)) as advance:
        try:
            with closing(encoder.encode(texts, window)) as batches:
                for batch in batches:
                    if not all(np.isfinite(row.vector).all() for row in batch.values()):
                        raise ModelError("it gave NaN or infinity. If local, try embedding.precision=float32")
                    finished = {texts[position]: row for position, row in batch.items()}
                    done |= finished
                    unsaved |= finished
                    if time.monotonic() - saved_at > _SAVE_EVERY_SECONDS:
                        store.put(unsaved, encoder.details)
                        unsaved, saved_at = {}, time.monotonic()
                    advance(len(batch))
        finally:
            store.put(unsaved, encoder.details)
    return done
