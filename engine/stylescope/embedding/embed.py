"""Runs each model on the texts that the cache lacks."""

import gc
import time
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from stylescope.embedding.catalogue import Entry, find_models
from stylescope.embedding.options import EmbeddingOptions
from stylescope.embedding.pieces import ModelError, TextVector
from stylescope.embedding.remote import RemoteEncoder
from stylescope.embedding.revision import find_revision
from stylescope.embedding.store import Gathered, VectorStore
from stylescope.runtime.cluster import Executor
from stylescope.runtime.errors import InputError, listing
from stylescope.runtime.log import Log
from stylescope.runtime.resources import Resources
from stylescope.runtime.vendors import find_endpoint
from stylescope.text.lazy import Distinct, Texts

_SAVE_EVERY_SECONDS = 1.0
# Hosted APIs refuse an empty text, and some local models have no token for one.
_BLANK = "."
# Up to this many characters, loading a model is much of the work, so workers share out models, not texts.
_FEW_CHARACTERS = {"cpu": 200_000, "cuda": 20_000_000}


@dataclass
class Embedding:
    """One model's float32 vectors (texts, dims), and a JSON-able account of how they were made.

    A large matrix is a read-only map of a temporary file.
    """

    vectors: np.ndarray
    info: dict[str, Any]


class Encoder(Protocol):
    # What is known only once the model is loaded or has answered. It has a `precision`.
    details: dict[str, Any]

    def encode(self, texts: Sequence[str], window: bool) -> Generator[dict[int, TextVector]]:
        """Yield finished texts by position, batch after batch."""


@dataclass(frozen=True)
class _Job:
    """What is the same for every model."""

    distinct: Distinct
    long_texts: str
    options: EmbeddingOptions
    resources: Resources

    @property
    def device(self) -> str:
        """Where the local models run."""
        executor = self.resources.executor
        return executor.device if executor else self.resources.device


def embed_texts(
    texts: Sequence[str],
    models: Sequence[str],
    resources: Resources,
    *,
    options: EmbeddingOptions | None = None,
    long_texts: str = "window",
    need_one: bool = True,
) -> dict[str, Embedding]:
    """Each model's vectors, by its name in tables. A model that fails is named in a warning and left out.

    An `executor` runs the local models, on its workers' device. Hosted models, and so their keys, stay here.
    """
    entries, log = find_models(models, resources.config_dir), resources.log
    if len(texts) == 0:
        raise InputError("There are no texts to embed.")
    if blank := sum(not text for text in Texts(texts, clean=str.strip)):
        log.warn(f"{blank} of the texts are empty, and were embedded as a lone full stop. Remove them.")
    distinct = Distinct(Texts(texts, clean=lambda text: text.strip() or _BLANK))
    job = _Job(distinct, long_texts, options or EmbeddingOptions(), resources)

    outcomes = _side_by_side(job, entries)
    outcomes = {name: outcomes.get(name) or _attempt(job, name, entry) for name, entry in entries.items()}
    if job.device == "cuda":
        gc.collect()  # Frees the last model, so that torch can hand its memory over to the kernels.
    embeddings = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, Embedding)}
    failures = [outcome for outcome in outcomes.values() if isinstance(outcome, str)]
    if need_one and failures and not embeddings:
        raise InputError("No model could be used. " + " ".join(failures))
    for failure in failures:
        log.warn(failure, alert=True)
    return embeddings


def _side_by_side(job: _Job, entries: dict[str, Entry]) -> dict[str, Embedding | str]:
    """Embed a small corpus with several local models at once, each loaded by few workers or one."""
    names = [name for name, entry in entries.items() if not entry.hosted]
    if not job.resources.executor or min(job.resources.executor.size, len(names)) < 2:
        return {}
    if sum(map(len, job.distinct.texts)) > _FEW_CHARACTERS[job.device]:
        return {}

    def attempt(name: str, team: Executor) -> Embedding | str:
        return _attempt(
            replace(job, resources=replace(job.resources, log=Log(), executor=team)), name, entries[name]
        )

    with job.resources.log.stage(f"Embedding with {len(names)} models", len(names)) as advance:
        return dict(zip(names, job.resources.executor.side_by_side(attempt, names, advance), strict=True))


def _attempt(job: _Job, name: str, entry: Entry) -> Embedding | str:
    """The vectors, or why there are none."""
    try:
        return _embed(job, name, entry)
    except InputError:
        raise
    except Exception as error:  # A model's own code can raise anything.
        reason = " ".join(str(error).split())[:600].rstrip(".") or type(error).__name__
        return f"The model '{name}' was left out: {reason}."


def _embed(job: _Job, name: str, entry: Entry) -> Embedding:
    options, log = job.options, job.resources.log
    if entry.hosted:
        revision = None
        url = find_endpoint(entry.vendor, entry.base_url, entry.api_key_env).url
        origin: list[object] = [entry.vendor, entry.base_url, url if entry.vendor == "openai" else None]
        # A request's limit changes the vectors only where it is the one that cuts the texts.
        if entry.request_tokens < entry.hosted_limit:
            origin.append(entry.request_tokens)
    else:
        revision = find_revision(entry)
        origin = [revision, job.device, options.precision, entry.precisions, options.trust_remote_code]
    store = VectorStore(
        job.resources.cache, [entry.id, *origin, entry.prompt, entry.max_tokens, job.long_texts]
    )
    gathered = Gathered(job.distinct, store)
    if gathered.missing.size:
        with log.stage(f"Loading {name}"):
            encoder = _load(job, entry, revision)
        gc.collect()  # Frees the weights that a packed pass has copied, and the last model's.
        known = bool(store.details)
        if store.adopt(encoder.details) and known:
            gathered = Gathered(job.distinct, store)
        _encode(job, encoder, name, store, gathered)

    if served := store.details.get("revisions"):
        log.warn(
            f"The server has answered for '{name}' with {listing(served)}, so its vectors may be a mixture. "
            "Clear the cache to embed all texts alike."
        )
    info = {
        "id": entry.id,
        "revision": revision,
        **store.details,
        "token_share": gathered.token_share(),
        "embedded": len(gathered.missing),
        "cached": len(job.distinct.texts) - len(gathered.missing),
    }
    return Embedding(gathered.vectors(), info)


def _load(job: _Job, entry: Entry, revision: str | None) -> Encoder:
    if entry.hosted:
        from stylescope.embedding.hosted import HostedEncoder

        return HostedEncoder(entry, job.options)
    if job.resources.executor:
        return RemoteEncoder(entry, revision, job.options, job.resources.executor)
    from stylescope.embedding.local import load_encoder

    return load_encoder(entry, revision, job.options, job.device, job.resources.log)


def _encode(job: _Job, encoder: Encoder, name: str, store: VectorStore, gathered: Gathered) -> None:
    """Embed the missing texts, storing finished ones every second and on the way out, whatever the way."""
    texts = Texts(job.distinct.texts, gathered.missing)
    unsaved: dict[str, TextVector] = {}
    saved_at = time.monotonic()
    with job.resources.log.stage(f"Embedding with {name}", len(texts)) as advance:
        try:
            with closing(encoder.encode(texts, job.long_texts == "window")) as batches:
                for batch in batches:
                    if not all(np.isfinite(row.vector).all() for row in batch.values()):
                        raise ModelError("it gave NaN or infinity. If local, try embedding.precision=float32")
                    unsaved |= {texts[position]: row for position, row in batch.items()}
                    for position, row in batch.items():
                        gathered.add(gathered.missing[position], row)
                    if time.monotonic() - saved_at > _SAVE_EVERY_SECONDS:
                        store.put(unsaved, encoder.details)
                        unsaved, saved_at = {}, time.monotonic()
                    advance(len(batch))
        finally:
            store.put(unsaved, encoder.details)
