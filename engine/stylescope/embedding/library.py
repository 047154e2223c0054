"""Models that are loaded by sentence-transformers."""

from collections.abc import Generator, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import StaticEmbedding, Transformer

from stylescope.embedding.catalogue import Entry
from stylescope.embedding.encoder import WindowEncoder
from stylescope.embedding.forward import EMBED_ELSEWHERE, choose_forward
from stylescope.embedding.options import EmbeddingOptions
from stylescope.embedding.packed import first_position
from stylescope.embedding.pieces import ModelError, TextVector
from stylescope.embedding.quiet import quiet_libraries
from stylescope.embedding.weights import check_vocabulary, check_weights
from stylescope.embedding.windows import FRAMED_WORD, Splitter, blocks
from stylescope.runtime.log import Log
from stylescope_kernels.apple import move_to_mps

# For models that state no limit, where transformers gives an absurd one.
_UNSTATED_LIMIT, _ABSURD_LIMIT = 512, 10**9

# One event in four styles. Their vectors lie close together, so lost precision shows in their distances.
PROBE = (
    "The train was late, and the man on the platform looked at his watch twice before he sat down again.",
    "Late again! Twice he checked the watch, that fellow on the platform, then down he sat. What a train.",
    "Since the train had not come, the gentleman, having consulted his watch, resumed his seat to wait.",
    "Le train était en retard ; sur le quai, l’homme regarda deux fois sa montre avant de se rasseoir.",
)


def load_with_library(
    entry: Entry, options: EmbeddingOptions, device: str, log: Log, folder: Path | None
) -> "LibraryEncoder | StaticEncoder":
    """Load any model, from the `folder` if there is one."""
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
        return LibraryEncoder(model, entry, options)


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


class LibraryEncoder(WindowEncoder):
    """A transformer, run in the fastest way that gives the library's own vectors."""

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
        sample = model.preprocess([FRAMED_WORD], prompt=prompt or None)
        splitter = Splitter(
            partial(_token_ids, model.tokenizer), sample["input_ids"][0].tolist(), prompt, limit
        )
        probe = [window.ids for window in splitter.split(PROBE, range(len(PROBE)), window=False)]
        width, model.truncate_dim = model.truncate_dim, None
        expected = _probe_vectors(model, entry)
        forward = choose_forward(model, options.precision, entry.precisions, sample, probe, expected)
        super().__init__(splitter, forward, model.device.type, options, width)
        self.weight_bytes = sum(weights.nbytes for weights in model.parameters())


def _token_ids(tokenizer: Any, texts: list[str]) -> list[list[int]]:
    encoded = tokenizer(
        texts,
        add_special_tokens=False,
        return_attention_mask=False,
        return_token_type_ids=False,
        verbose=False,
    )
    return encoded["input_ids"]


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
