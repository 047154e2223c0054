"""Refuses a loaded model of which transformers had to invent a part."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from transformers import PreTrainedModel

from stylescope.embedding.pieces import ModelError


@torch.no_grad()
def check_weights(model: Any, probe: Sequence[str]) -> None:
    """Raise if the vectors depend on weights that the checkpoint lacks. An unused head or pooler may lack.

    The absent weights are set to NaN, which then reaches every vector that depends on them.
    """
    absent = dict(_absent_weights(model))
    for weights in absent.values():
        weights.fill_(torch.nan)
    if absent and np.isnan(model.encode(list(probe), batch_size=1, show_progress_bar=False)).any():
        first, *others = absent
        raise ModelError(
            f"its checkpoint has no weights for {first}{f' and {len(others)} more' * bool(others)}, so its "
            "vectors would be random. Fetch or save the model again, or check that config.json is its own"
        )


def check_vocabulary(tokenizer: Any) -> None:
    """Raise if the tokeniser is the empty one that transformers makes when its files are missing."""
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ModelError(
            "its tokeniser has no vocabulary, so it would read every word alike. Save the tokeniser's "
            "files beside the weights"
        )


def _absent_weights(model: Any) -> Iterator[tuple[str, torch.Tensor]]:
    """Yield by name the parameters that were neither loaded nor meant to be computed.

    transformers marks each one that it loads. Its log names the others too, but a user may have silenced it.
    """
    if not isinstance(model, PreTrainedModel):
        for part in model.children():
            yield from _absent_weights(part)
        return
    computed = model._keys_to_ignore_on_load_missing or ()
    for name, weights in model.named_parameters():
        loaded = getattr(weights, "_is_hf_initialized", False)
        if not loaded and not any(re.search(pattern, name) for pattern in computed):
            yield name, weights
