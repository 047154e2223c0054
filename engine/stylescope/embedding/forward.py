"""Two ways from windows of ids to their vectors, and the choice of the fastest accurate one.

Each is called with the windows, and gives their float32 vectors (windows, dims) on the model's device.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from stylescope.embedding.encoder import Forward, dtype_name
from stylescope.embedding.packed import PackedNetwork, can_pack
from stylescope.embedding.pieces import ModelError, agreement

EMBED_ELSEWHERE = "Embed the texts yourself and pass them with --vectors"
# Cosines alone miss the damage of half precision, because one corpus's vectors lie close together.
_LEAST_COSINE = 0.9995
# The aim is 1%. The worst of a few hundred texts is about three times the worst of the probe.
MOST_DISTANCE_ERROR = 0.003


class LibraryForward:
    """The model's own code, for any architecture. `sample` is the library's input for some text."""

    name, padded = "library", True

    def __init__(self, model: Any, dtype: torch.dtype, sample: Mapping[str, Any]) -> None:
        self._model, self.dtype, self._sample = model, dtype, sample

    def __call__(self, windows: Sequence[np.ndarray]) -> Tensor:
        device = self._model.device
        lengths = np.array([len(ids) for ids in windows])
        mask = np.arange(lengths.max()) < lengths[:, None]
        ids = np.full(mask.shape, self._model.tokenizer.pad_token_id)
        ids[mask] = np.concatenate(windows)
        features = {
            "input_ids": torch.from_numpy(ids).to(device, torch.int64),
            "attention_mask": torch.from_numpy(mask).to(device, torch.int64),
            **{key: value for key, value in self._sample.items() if not isinstance(value, Tensor)},
        }
        if "token_type_ids" in self._sample:
            features["token_type_ids"] = torch.zeros_like(features["input_ids"])
        first, *rest = self._model
        with nullcontext() if self.dtype == torch.float32 else torch.autocast(device.type, self.dtype):
            features = first(features)
        features[first.module_output_name] = features[first.module_output_name].float()
        for module in rest:
            features = module(features)
        return features["sentence_embedding"]


class PackedForward:
    """Our unpadded pass, then mean or first-token pooling, then the model's own last steps."""

    padded = False

    def __init__(
        self, model: Any, dtype: torch.dtype, sample: Mapping[str, Any], probe: Sequence[np.ndarray]
    ) -> None:
        first, pooling, *self._rest = model
        self._network, self.dtype = PackedNetwork(first.model, dtype, probe), dtype
        self.name = "packed, varlen attention" if self._network.varlen else "packed"
        self._mean = pooling.pooling_mode == "mean"
        self._first_pooled = 0 if pooling.include_prompt else sample.get("prompt_length", 0)

    @staticmethod
    def suits(model: Any) -> bool:
        from sentence_transformers.sentence_transformer.modules import Pooling

        return (
            len(model) > 1
            and can_pack(model[0].model)
            and type(model[1]) is Pooling
            and model[1].pooling_mode in ("mean", "cls")
        )

    def __call__(self, windows: Sequence[np.ndarray]) -> Tensor:
        tokens = self._network(windows).split([len(ids) for ids in windows])
        first = self._first_pooled
        pooled = [rows[first:].mean(0) if self._mean else rows[first] for rows in tokens]
        features = {"sentence_embedding": torch.stack(pooled)}
        for module in self._rest:
            features = module(features)
        return features["sentence_embedding"]


def fast_dtype(device: torch.device) -> torch.dtype:
    """Return the half precision that this hardware multiplies faster than float32, if there is one."""
    if device.type == "cuda":
        return torch.float16 if torch.cuda.get_device_capability(device) >= (7, 0) else torch.float32
    has_bfloat16 = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if has_bfloat16 else torch.float32


def choose_forward(
    model: Any,
    precision: str,
    allowed: Sequence[str],
    sample: Mapping[str, Any],
    probe: Sequence[np.ndarray],
    expected: np.ndarray,
) -> Forward:
    """Return the fastest way that gives, for the probe's windows, the library's float32 vectors `expected`.

    A half precision asked for by name is used even if it loses accuracy.
    """
    auto, fast = precision == "auto", fast_dtype(model.device)
    last = torch.float32 if auto else getattr(torch, precision)
    ways: list[Callable[..., Forward]] = [LibraryForward]
    if PackedForward.suits(model):
        ways.insert(0, partial(PackedForward, probe=probe))
    dtypes = [fast, last] if auto and fast != last and dtype_name(fast) in allowed else [last]
    for dtype in dtypes:
        for way in ways:
            try:
                forward = way(model, dtype, sample)
                with np.errstate(all="ignore"):
                    cosine, error = agreement(forward(probe).cpu().numpy(), expected)
            except (RuntimeError, ImportError):  # No such kernel in this build of torch, or no memory for it.
                if dtype == last and way is LibraryForward:
                    raise
                continue
            if cosine >= _LEAST_COSINE:
                if error <= MOST_DISTANCE_ERROR or dtype == last:
                    return forward
                break  # The pass is right, so it is the precision that falls short.
    if last == torch.float32:
        raise ModelError(f"it prepares its input in a way that is not supported. {EMBED_ELSEWHERE}")
    return LibraryForward(model, last, sample)
