"""Models that run on this machine, loaded by sentence-transformers."""

from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import StaticEmbedding, Transformer

from stylescope.embedding.catalogue import Entry
from stylescope.embedding.forward import EMBED_ELSEWHERE, choose_forward, dtype_name
from stylescope.embedding.memory import is_out_of_memory
from stylescope.embedding.options import EmbeddingOptions
from stylescope.embedding.packed import first_position
from stylescope.embedding.pieces import ModelError, TextVector, average
from stylescope.embedding.quiet import quiet_libraries
from stylescope.embedding.weights import check_vocabulary, check_weights
from stylescope.embedding.windows import Splitter, Window, batch_size, blocks
from stylescope.runtime.log import Log
from stylescope_kernels.apple import move_to_mps
from stylescope_kernels.gpu import release_memory

# A CPU is fastest while a batch stays in its caches; a GPU needs far more to be kept busy.
_BATCH_TOKENS = {"cpu": 2048, "mps": 8192, "cuda": 65_536}
# For models that state no limit, where transformers gives an absurd one.
_UNSTATED_LIMIT, _ABSURD_LIMIT = 512, 10**9

# One event in four styles. Their vectors lie close together, so lost precision shows in their distances.
PROBE = (
    "The train was late, and the man on the platform looked at his watch twice before he sat down again.",
    "Late again! Twice he checked the watch, that fellow on the platform, then down he sat. What a train.",
    "Since the train had not come, the gentleman, having consulted his watch, resumed his seat to wait.",
    "Le train était en retard ; sur le quai, l’homme regarda deux fois sa montre avant de se rasseoir.",
)


def load_encoder(
    entry: Entry,
    options: EmbeddingOptions,
    device: str,
    log: Log,
    folder: Path | None = None,
    threads: int | None = None,
) -> "LocalEncoder | StaticEncoder":
    """Load a model. A worker names the `folder` where it has it, and the `threads` that torch may use."""
    if threads:
        torch.set_num_threads(threads)
    if device == "cuda" and not torch.cuda.is_available():
        raise ModelError("this build of torch sees no GPU. Install one made for CUDA, or use backend=cpu")
    release_memory()
    folder = folder or Path(entry.id).expanduser()
    with quiet_libraries():
        try:
            model = SentenceTransformer(
                str(folder) if folder.is_dir() else entry.id,
                revision=None if folder.is_dir() else entry.revision,
                device="cpu" if device == "mps" else device,
                trust_remote_code=options.trust_remote_code,
                model_kwargs={"dtype": torch.float32},
                config_kwargs=None if entry.layers is None else {"num_hidden_layers": entry.layers},
            ).eval()
        except ValueError as error:
            if "trust_remote_code" not in str(error):
                raise
            raise ModelError(
                "it needs to run its own Python code. If you trust it, set embedding.trust_remote_code=true"
            ) from error
        check_weights(model, PROBE)
        if isinstance(model[0], StaticEmbedding):
            return StaticEncoder(model, entry)
        if device == "mps" and (fault := move_to_mps(model, lambda: _probe_vectors(model, entry))):
            log.warn(f"The model '{entry.id}' ran on the CPU, since it failed its check on the GPU: {fault}.")
        return LocalEncoder(model, entry, options)


def _probe_vectors(model: Any, entry: Entry) -> np.ndarray:
    # One at a time, because padding on the left changes some models' vectors.
    return model.encode(list(PROBE), prompt=_prompt(model, entry), batch_size=1, show_progress_bar=False)


def _prompt(model: Any, entry: Entry) -> str:
    return model.prompts.get(model.default_prompt_name, "") if entry.prompt is None else entry.prompt


def _token_limit(model: Any, entry: Entry) -> int:
    config = model[0].model.config
    limit = entry.max_tokens or model.max_seq_length
    positions = getattr(config, "max_position_embeddings", -1)
    if positions > 0:
        limit = min(limit, positions - first_position(config))
    return limit if limit < _ABSURD_LIMIT else _UNSTATED_LIMIT


class LocalEncoder:
    """A transformer. One thread tokenises the next block of texts while this one runs the model."""

    @torch.inference_mode()
    def __init__(self, model: Any, entry: Entry, options: EmbeddingOptions) -> None:
        if not isinstance(model[0], Transformer) or model[0].tokenizer is None:
            raise ModelError(
                f"it starts with a {type(model[0]).__name__}, not a text transformer. {EMBED_ELSEWHERE}"
            )
        check_vocabulary(model.tokenizer)
        if model.tokenizer.pad_token is None:
            model.tokenizer.pad_token = model.tokenizer.eos_token
        limit = model.max_seq_length = _token_limit(model, entry)
        prompt = _prompt(model, entry)
        self._splitter = Splitter(model, prompt, limit)
        probe = [window.ids for window in self._splitter.split(PROBE, range(len(PROBE)), window=False)]
        # Vectors are cut after their windows are averaged, since a mean of unit vectors is rescaled.
        self._width, model.truncate_dim = model.truncate_dim, None
        expected = _probe_vectors(model, entry)
        self._forward = choose_forward(
            model, options.precision, entry.precisions, self._splitter.sample, probe, expected
        )
        self._budget = options.batch_tokens or _BATCH_TOKENS[model.device.type]
        self.details = {
            "precision": dtype_name(self._forward.dtype),
            "forward": self._forward.name,
            "device": model.device.type,
            "max_tokens": limit,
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


class StaticEncoder:
    """A table of token vectors. It has no length limit and next to no work to batch."""

    def __init__(self, model: Any, entry: Entry) -> None:
        self._model, self._prompt = model.float(), _prompt(model, entry)
        model.tokenizer.no_truncation()
        self.details = {"precision": "float32"}

    def encode(
        self, texts: Sequence[str], window: bool, parts: Iterable[list[int]] | None = None
    ) -> Generator[dict[int, TextVector]]:
        for block in parts or blocks(texts):
            some = [texts[position] for position in block]
            vectors = self._model.encode(some, prompt=self._prompt, show_progress_bar=False)
            yield {
                position: TextVector(vector, 1, 1) for position, vector in zip(block, vectors, strict=True)
            }
