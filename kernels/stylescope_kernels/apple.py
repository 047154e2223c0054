"""Apple silicon's GPU, which torch calls `mps`. It runs models only, once they agree with the CPU."""

import platform
from collections.abc import Callable
from typing import Any

import numpy as np

# Of the largest output. Sums in float32 that are taken in another order differ a hundred times less.
_TOLERANCE = 1e-3


def is_apple_silicon() -> bool:
    return platform.system() == "Darwin" and platform.machine() == "arm64"


def move_to_mps(model: Any, probe: Callable[[], np.ndarray]) -> str | None:
    """Move a float32 torch model from the CPU to the GPU, if `probe` then gives the same numbers.

    Otherwise leave it on the CPU, and return why.
    """
    expected = probe()
    try:
        model.to("mps")
        if np.abs(probe() - expected).max() <= _TOLERANCE * np.abs(expected).max():
            return None
        fault = "its numbers differ from the CPU's"
    except (RuntimeError, TypeError) as error:  # no such operation, no memory, or a part in float64
        fault = str(error).partition("\n")[0].rstrip(".")
    model.to("cpu")
    return fault


def mps_fault() -> str | None:
    """Return why models cannot run on the GPU, if they cannot. A small language model is tried on it."""
    import torch
    from torch import nn

    if not torch.backends.mps.is_available():
        return "torch does not offer the device mps"
    torch.manual_seed(0)
    words, width = 5000, 128
    table = nn.Embedding(words, width)
    layer = nn.TransformerEncoderLayer(width, 4, activation="gelu", batch_first=True)
    model = nn.Sequential(table, layer, nn.Linear(width, words), nn.LogSoftmax(-1)).eval()
    ids = torch.randint(words, (3, 512))
    with torch.no_grad():
        return move_to_mps(model, lambda: model(ids.to(table.weight.device)).cpu().numpy())
