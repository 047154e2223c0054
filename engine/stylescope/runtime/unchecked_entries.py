"""The first release's cache entries have no checksum. This holds them to what their kind must look like."""

import json

import numpy as np

# Lost sectors read as zeros, and no dense vector or list of predictions has so many in a row.
_HOLE = bytes(32)
_HEADER_BYTES = 16  # before a vector: how many tokens the model saw, and of how many
_LARGEST = 1e6  # Four random bytes in ten are a larger float32.


def is_plausible(kind: str, value: bytes) -> bool:
    """Whether an undamaged entry of this kind could have this value."""
    try:
        match kind:
            case "vectors":
                seen, total = np.frombuffer(value, "<i8", count=2)
                numbers = np.frombuffer(value, "<f4", offset=_HEADER_BYTES)
                return bool(0 <= seen <= total < 2**40 and numbers.any() and _is_dense(numbers))
            case "predictions":
                return _is_dense(np.frombuffer(value, "<f4").reshape(-1, 4)[:, 1:])
            case "models" | "parses":
                return isinstance(json.loads(value.decode()), dict | list)
            case _:
                return "\0" not in value.decode()
    except ValueError:
        return False


def _is_dense(numbers: np.ndarray) -> bool:
    return _HOLE not in numbers.tobytes() and bool(np.abs(numbers).max(initial=0) < _LARGEST)
