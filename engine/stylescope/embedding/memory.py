"""Recognises that torch ran out of memory, which has a class of its own on CUDA only."""

import re

import torch


def is_out_of_memory(error: Exception) -> bool:
    said = re.search("(?i)out of memory|(can't|cannot) allocate memory|not enough memory", str(error))
    return bool(said) or isinstance(error, MemoryError | torch.OutOfMemoryError)
