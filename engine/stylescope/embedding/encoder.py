"""Runs a transformer over texts: their windows in batches, and each text's mean."""

from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol

import numpy as np
import torch

from stylescope.embedding.memory import is_out_of_memory
from stylescope.embedding.options import EmbeddingOptions
from stylescope.embedding.pieces import ModelError, TextVector, average
from stylescope.embedding.windows import Splitter, Window, batch_size, blocks

# A CPU is fastest while a batch stays in its caches; a GPU needs far more to be kept busy.
_BATCH_TOKENS = {"cpu": 2048, "mps": 8192, "cuda": 65_536}


class Forward(Protocol):
    """A way from windows of ids to their float32 vectors (windows, dims), on the model's device."""

    name: str
    padded: bool
    dtype: torch.dtype

    def __call__(self, windows: Sequence[np.ndarray]) -> torch.Tensor: ...


def dtype_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


class WindowEncoder:
    """One thread tokenises the next block of texts while this one runs the model.

    A vector is cut to `width` after the windows are averaged, since a mean of unit vectors is rescaled.
    """

    weight_bytes: int

    def __init__(
        self, splitter: Splitter, forward: Forward, device: str, options: EmbeddingOptions, width: int | None
    ) -> None:
        self._splitter, self._forward, self._width = splitter, forward, width
        self._budget = options.batch_tokens or _BATCH_TOKENS[device]
        self.details: dict[str, Any] = {
            "precision": dtype_name(forward.dtype),
            "forward": forward.name,
            "device": device,
            "max_tokens": splitter.limit,
        }

    def encode(
        self, texts: Sequence[str], window: bool, parts: Iterable[list[int]] | None = None
    ) -> Generator[dict[int, TextVector]]:
        """Yield finished texts by position. `parts` are the blocks, if chosen already; no batch spans two."""
        started: dict[int, list[tuple[np.ndarray, int]]] = defaultdict(list)
        for windows in self._tokenised(texts, window, parts or blocks(texts)):
            for batch, vectors in self._run(windows):
                finished = {}
                for piece, vector in zip(batch, vectors, strict=True):
                    started[piece.position].append((vector, piece.length))
                    if len(started[piece.position]) == piece.text_windows:
                        pieces, lengths = zip(*started.pop(piece.position), strict=True)
                        mean = average(pieces, lengths)[: self._width]
                        finished[piece.position] = TextVector(mean, sum(lengths), piece.text_tokens)
                yield finished

    def _tokenised(
        self, texts: Sequence[str], window: bool, parts: Iterable[list[int]]
    ) -> Iterator[list[Window]]:
        """Yield each block's windows, once the tokenising of the next has started."""
        with ThreadPoolExecutor(1) as pool:
            waiting = None
            for block in parts:
                ready, waiting = waiting, pool.submit(self._splitter.split, texts, block, window)
                if ready:
                    yield ready.result()
            if waiting:
                yield waiting.result()

    def _run(self, windows: list[Window]) -> Iterator[tuple[list[Window], np.ndarray]]:
        """Yield batches of windows with their vectors. Batches are halved whenever memory runs out."""
        windows.sort(key=lambda piece: -len(piece.ids))
        start = 0
        while start < len(windows):
            batch = windows[start : start + batch_size(windows, start, self._budget, self._forward.padded)]
            try:
                with torch.inference_mode():
                    vectors = self._forward([piece.ids for piece in batch]).cpu().numpy()
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
                if len(batch) == 1:
                    raise ModelError(
                        f"memory ran out on a single window of {len(batch[0].ids)} tokens. "
                        "Lower max_tokens in its entry, or choose a smaller model"
                    ) from error
                self._budget = sum(len(piece.ids) for piece in batch) // 2
            else:
                start += len(batch)
                yield batch, vectors
