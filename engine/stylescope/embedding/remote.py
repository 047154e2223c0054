"""A local model, run by a cluster's workers."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from stylescope.embedding.catalogue import Entry
from stylescope.embedding.options import EmbeddingOptions
from stylescope.embedding.pieces import TextVector
from stylescope.embedding.revision import find_revision, model_files
from stylescope.embedding.windows import blocks
from stylescope.runtime.cluster import Executor, Task, WorkerState


@dataclass(frozen=True)
class _Model:
    entry: Entry
    revision: str | None
    options: EmbeddingOptions
    is_folder: bool


class RemoteEncoder:
    """A task is one block of a local run, so every text has the same batch, and rounds the same way."""

    def __init__(
        self, entry: Entry, revision: str | None, options: EmbeddingOptions, executor: Executor
    ) -> None:
        folder = Path(entry.id).expanduser()
        self._executor, self._model = executor, _Model(entry, revision, options, folder.is_dir())
        self._upload = None
        if folder.is_dir():
            self._upload = executor.upload(folder.resolve(), model_files(folder.resolve()))
        loads = [Task(_load, (self._model,), self._upload)] * executor.size
        found = [details for _, details in executor.finished(loads, depth=1)]
        self.details: dict[str, Any] = found[0]
        if len({details["precision"] for details in found}) > 1:  # The workers' hardware differs.
            self.details["precision"] = "float32"

    def encode(self, texts: Sequence[str], window: bool) -> Generator[dict[int, TextVector]]:
        positions = list(blocks(texts))
        model = self._model, self.details["precision"]
        tasks = (
            Task(_embed, (*model, [texts[position] for position in block], window), self._upload)
            for block in positions
        )
        with closing(self._executor.finished(tasks)) as results:
            for number, vectors in results:
                yield {positions[number][place]: vector for place, vector in vectors.items()}


def _encoder(state: WorkerState, model: _Model, precision: str | None) -> Any:
    """Return the model, loaded once, or again if `auto` gave this worker another precision than the run."""

    def load(options: EmbeddingOptions) -> Any:
        from stylescope.embedding.local import load_encoder

        entry = replace(model.entry, revision=model.revision)
        if not model.is_folder:
            find_revision(entry)  # It fetches the settings that the library would quietly do without.
        folder = state.upload if model.is_folder else None
        device, threads = state.backend.torch_device, state.backend.threads
        return load_encoder(entry, options, device, state.log, folder, threads)

    kept = state.keep(repr(model), dict[str, Any])
    if not kept:
        kept["encoder"] = load(model.options)
    if precision not in (None, kept["encoder"].details["precision"]):
        kept.clear()
        kept["encoder"] = load(replace(model.options, precision=str(precision)))
    return kept["encoder"]


def _load(state: WorkerState, model: _Model) -> dict[str, Any]:
    return _encoder(state, model, None).details


def _embed(
    state: WorkerState, model: _Model, precision: str, texts: list[str], window: bool
) -> dict[int, TextVector]:
    vectors: dict[int, TextVector] = {}
    for finished in _encoder(state, model, precision).encode(texts, window, [list(range(len(texts)))]):
        vectors |= finished
    return vectors
