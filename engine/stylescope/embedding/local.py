"""Models that run on this machine."""

from pathlib import Path
from typing import TYPE_CHECKING

import torch

from stylescope.embedding.catalogue import Entry
from stylescope.embedding.direct import DirectEncoder, can_load_directly
from stylescope.embedding.encoder import WindowEncoder
from stylescope.embedding.options import EmbeddingOptions
from stylescope.embedding.pieces import ModelError
from stylescope.runtime.log import Log
from stylescope_kernels.gpu import release_memory

if TYPE_CHECKING:
    from stylescope.embedding.library import StaticEncoder


def load_encoder(
    entry: Entry,
    options: EmbeddingOptions,
    device: str,
    log: Log,
    folder: Path | None = None,
    threads: int | None = None,
) -> "WindowEncoder | StaticEncoder":
    """Load a model. A worker names the `folder` where it has it, and the `threads` that torch may use."""
    if threads:
        torch.set_num_threads(threads)
    if device == "cuda" and not torch.cuda.is_available():
        raise ModelError("this build of torch sees no GPU. Install one made for CUDA, or use backend=cpu")
    release_memory()
    if device == "cpu" and not folder and can_load_directly(entry, options):
        return DirectEncoder(entry, options)
    from stylescope.embedding.library import load_with_library

    return load_with_library(entry, options, device, log, folder)
