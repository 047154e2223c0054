"""A local model, run by a cluster's workers."""

from collections.abc import Generator, Iterator, Sequence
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
from stylescope.text.lazy import batched

# A worker tokenises a task's next block during this one, but a task in hand is lost with the run.
_MOST_BLOCKS_PER_TASK = {"cpu": 1, "cuda": 8}
_TEXTS_PER_FURTHER_BLOCK = 2000


@dataclass(frozen=True)
class _Model:
    entry: Entry
    revision: str | None
    options: EmbeddingOptions
    is_folder: bool


class RemoteEncoder:
    """Tasks are whole blocks of a local run, so every text has the same batch, and rounds the same way."""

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
        if any(
            details["precision"] != self.details["precision"] for details in found
        ):  # Workers of unlike hardware
            self.details["precision"] = "float32"

    def encode(self, texts: Sequence[str], window: bool) -> Generator[dict[int, TextVector]]:
        executor, positions = self._executor, {}
        size = len(texts) // (executor.size * _TEXTS_PER_FURTHER_BLOCK) + 1

        def tasks() -> Iterator[Task]:
            for number, some in enumerate(
                batched(blocks(texts), min(size, _MOST_BLOCKS_PER_TASK[executor.device]))
            ):
                positions[number] = [position for block in some for position in block]
                work = [texts[position] for position in positions[number]], list(map(len, some)), window
                yield Task(_embed, (self._model, self.details["precision"], *work), self._upload)

        with closing(executor.finished(tasks())) as results:
            for number, rows in results:
                yield dict(zip(positions.pop(number), map(TextVector.from_bytes, rows), strict=True))


def _encoder(state: WorkerState, model: _Model, precision: str | None) -> Any:
    """The model, loaded once. If `auto` gives this worker another precision than the run's, it is forced."""

    def load(options: EmbeddingOptions) -> Any:
        from stylescope.embedding.local import load_encoder

        entry = replace(model.entry, revision=model.revision)
        if not model.is_folder:
            find_revision(entry)  # It fetches the settings that the library would quietly do without.
        folder = state.upload if model.is_folder else None
        device, threads = state.backend.torch_device, state.backend.threads
        return load_encoder(entry, model.revision, options, device, state.log, folder, threads)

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
    state: WorkerState, model: _Model, precision: str, texts: list[str], sizes: list[int], window: bool
) -> list[bytes]:
    positions = iter(range(len(texts)))
    parts = [[next(positions) for _ in range(size)] for size in sizes]
    rows: dict[int, TextVector] = {}
    for batch in _encoder(state, model, precision).encode(texts, window, parts):
        rows |= batch
    return [rows[position].to_bytes() for position in range(len(texts))]
