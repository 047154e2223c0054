"""Reads the small default models straight from their files.

Importing sentence-transformers takes longer than these models need for a small corpus. Only the revisions
below are read in this way, and the tests hold each to that library's vectors.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from stylescope.embedding.catalogue import Entry
from stylescope.embedding.encoder import WindowEncoder
from stylescope.embedding.forward import fast_dtype
from stylescope.embedding.options import EmbeddingOptions
from stylescope.embedding.packed import PackedNetwork
from stylescope.embedding.quiet import quiet_libraries
from stylescope.embedding.windows import FRAMED_WORD, Splitter


@dataclass(frozen=True)
class Known:
    """A BERT or DistilBERT whose vector is the mean of its tokens', scaled to length 1 if `unit`."""

    revision: str
    max_tokens: int
    unit: bool


KNOWN = {
    "sentence-transformers/all-MiniLM-L6-v2": Known("1110a243fdf4706b3f48f1d95db1a4f5529b4d41", 256, True),
    "intfloat/e5-small-v2": Known("ffb93f3bd4047442299a41ebb6fa998a38507c52", 512, True),
    "distilbert/distilbert-base-multilingual-cased": Known(
        "45c032ab32cc946ad88a166f7cb282f58c753c2e", 512, False
    ),
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": Known(
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42", 128, False
    ),
}
_EPSILON = 1e-12  # of every layer norm in them


def can_load_directly(entry: Entry, options: EmbeddingOptions) -> bool:
    """Return whether this is a known model as it comes, and a CPU would run it in float32."""
    known, has_half = KNOWN.get(entry.id), fast_dtype(torch.device("cpu")) != torch.float32
    in_float32 = options.precision == "float32" or (options.precision == "auto" and not has_half)
    return (
        in_float32
        and known is not None
        and entry == Entry(entry.id, revision=known.revision, layers=entry.layers)
        and not entry.layers
    )


class DirectEncoder(WindowEncoder):
    """A known model. Its weights are mapped, so the embeddings of unused words take no memory."""

    def __init__(self, entry: Entry, options: EmbeddingOptions) -> None:
        known, fetch = KNOWN[entry.id], partial(hf_hub_download, entry.id, revision=entry.revision)
        with quiet_libraries():
            config, vocabulary, weights = map(fetch, ("config.json", "tokenizer.json", "model.safetensors"))
        tokenizer = Tokenizer.from_file(vocabulary)
        tokenizer.no_padding()
        tokenizer.no_truncation()

        def token_ids(texts: list[str]) -> list[list[int]]:
            return [found.ids for found in tokenizer.encode_batch_fast(texts, add_special_tokens=False)]

        network = _network(json.loads(Path(config).read_bytes()), load_file(weights), entry.layers)
        splitter = Splitter(token_ids, tokenizer.encode(FRAMED_WORD).ids, "", known.max_tokens)
        super().__init__(splitter, _MeanOfTokens(network, known.unit), "cpu", options, None)
        self.weight_bytes = Path(weights).stat().st_size


class _Part(SimpleNamespace):
    """Weights and smaller parts, under the names that transformers gives them. It acts as a linear layer."""

    eps = _EPSILON

    def __call__(self, x: Tensor) -> Tensor:
        return functional.linear(x, self.weight, self.bias)


def _network(config: dict[str, Any], weights: dict[str, Tensor], layers: int | None) -> _Part:
    """Return all that `PackedNetwork` reads of a transformers model."""
    network = _Part()
    for name, values in weights.items():
        *path, last = name.removeprefix("distilbert.").split(".")
        part = network
        for step in path:
            part = vars(part).setdefault(step, _Part())
        setattr(part, last, values)
    stack = network.transformer if config["model_type"] == "distilbert" else network.encoder
    stack.layer = [getattr(stack.layer, str(number)) for number in range(len(vars(stack.layer)))][:layers]
    heads = config.get("n_heads") or config["num_attention_heads"]
    network.config = SimpleNamespace(model_type=config["model_type"], num_attention_heads=heads)
    network.embeddings, network.device = partial(_embed, network.embeddings), torch.device("cpu")
    return network


def _embed(tables: _Part, input_ids: Tensor, position_ids: Tensor) -> Tensor:
    x, norm = tables.word_embeddings.weight[input_ids], tables.LayerNorm
    if hasattr(tables, "token_type_embeddings"):
        x += tables.token_type_embeddings.weight[0]
    x += tables.position_embeddings.weight[position_ids]
    return functional.layer_norm(x, norm.weight.shape, norm.weight, norm.bias, norm.eps)


class _MeanOfTokens:
    name, padded, dtype = "packed", False, torch.float32

    def __init__(self, network: Any, unit: bool) -> None:
        self._network, self._unit = PackedNetwork(network, self.dtype, probe=()), unit

    def __call__(self, windows: Sequence[np.ndarray]) -> Tensor:
        tokens = self._network(windows).split([len(ids) for ids in windows])
        means = torch.stack([rows.mean(0) for rows in tokens])
        return functional.normalize(means) if self._unit else means
