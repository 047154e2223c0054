"""Ways to get from windows of ids to their vectors, and the choice of the fastest accurate one."""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol

import numpy as np
import torch
from sentence_transformers.sentence_transformer.modules import Pooling
from torch import Tensor

from stylescope.embedding.packed import PackedNetwork, can_pack

LEAST_COSINE = 0.9995
MOST_DISTANCE_ERROR = 0.01


class Forward(Protocol):
    """Gives the float32 vectors (windows, dims), on the model's device."""

    padded: bool
    dtype: torch.dtype

    def __call__(self, windows: Sequence[np.ndarray]) -> Tensor: ...


class LibraryForward:
    """The model's own code, for any architecture."""

    padded = True

    def __init__(self, model: Any, dtype: torch.dtype, prompt_length: int | None) -> None:
        self._model, self.dtype, self._prompt_length = model, dtype, prompt_length

    def __call__(self, windows: Sequence[np.ndarray]) -> Tensor:
        device = self._model.device
        lengths = np.array([len(ids) for ids in windows])
        mask = np.arange(lengths.max()) < lengths[:, None]
        ids = np.full(mask.shape, self._model.tokenizer.pad_token_id)
        ids[mask] = np.concatenate(windows)
        features = {
            "input_ids": torch.from_numpy(ids).to(device, torch.int64),
            "attention_mask": torch.from_numpy(mask).to(device, torch.int64),
            "modality": "text",
        }
        if self._prompt_length:
            features["prompt_length"] = self._prompt_length
        first, *rest = self._model
        with torch.autocast(device.type, self.dtype, enabled=self.dtype != torch.float32):
            features = first(features)
        features[first.module_output_name] = features[first.module_output_name].float()
        for module in rest:
            features = module(features)
        return features["sentence_embedding"]


class PackedForward:
    """Our unpadded pass, then mean or first-token pooling, then the model's own last steps."""

    padded = False

    def __init__(self, model: Any, dtype: torch.dtype) -> None:
        first, pooling, *self._rest = model
        self._network, self.dtype = PackedNetwork(first.model, dtype), dtype
        self._mean = pooling.pooling_mode == "mean"

    @staticmethod
    def suits(model: Any) -> bool:
        return (
            len(model) > 1
            and can_pack(model[0].model)
            and type(model[1]) is Pooling
            and model[1].pooling_mode in ("mean", "cls")
            and model[1].include_prompt
        )

    def __call__(self, windows: Sequence[np.ndarray]) -> Tensor:
        tokens = self._network(windows).split([len(ids) for ids in windows])
        features = {"sentence_embedding": torch.stack([t.mean(0) if self._mean else t[0] for t in tokens])}
        for module in self._rest:
            features = module(features)
        return features["sentence_embedding"]


def fast_dtype(device: torch.device) -> torch.dtype:
    """The half precision that this hardware multiplies faster than float32, if there is one."""
    if device.type == "cuda":
        return torch.float16 if torch.cuda.get_device_capability(device) >= (7, 0) else torch.float32
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def agreement(found: np.ndarray, exact: np.ndarray) -> tuple[float, float]:
    """The least cosine between matching rows, and the largest relative error in distance to the centroid."""
    found, exact = found.astype(np.float64), exact.astype(np.float64)
    cosines = (found * exact).sum(1) / (np.linalg.norm(found, axis=1) * np.linalg.norm(exact, axis=1))
    ours, theirs = (np.linalg.norm(rows - rows.mean(0), axis=1) for rows in (found, exact))
    return float(cosines.min()), float(np.abs(ours / theirs - 1).max())


def choose_forward(
    model: Any, precision: str, prompt_length: int | None, probe: Sequence[np.ndarray]
) -> Forward:
    """The first candidate that agrees, on the probe, with the model's own code in float32.

    A precision asked for by name is used even if it loses accuracy; then the packed pass need only
    agree with the model's own code at that precision.
    """
    auto = precision == "auto"
    plain = LibraryForward(model, torch.float32 if auto else getattr(torch, precision), prompt_length)
    expected = None

    def candidates() -> Iterator[tuple[bool, torch.dtype]]:
        for dtype in dict.fromkeys([fast_dtype(model.device), torch.float32] if auto else [plain.dtype]):
            if PackedForward.suits(model):
                yield True, dtype
            if dtype != plain.dtype:
                yield False, dtype

    for packed, dtype in candidates():
        if expected is None:
            expected = plain(probe).cpu().numpy()
        try:
            forward: Forward = (
                PackedForward(model, dtype) if packed else LibraryForward(model, dtype, prompt_length)
            )
            with np.errstate(all="ignore"):
                cosine, error = agreement(forward(probe).cpu().numpy(), expected)
        except (RuntimeError, ImportError):  # This build of torch has no such kernel for this device.
            continue
        if cosine >= LEAST_COSINE and (error <= MOST_DISTANCE_ERROR or not auto):
            return forward
    return plain
