"""The versions of what a result may depend on."""

import platform
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version

_LIBRARIES = (
    "stylescope numpy scipy pandas numba torch transformers sentence-transformers spacy scikit-learn "
    "umap-learn pynndescent faiss-cpu faiss-gpu cupy-cuda12x cupy-cuda13x cuml-cu13 cudf-cu13 "
    "distributed dask-cuda"
)


def versions() -> dict[str, str]:
    """Python's, and that of each library that is installed."""
    return dict(_installed())


@cache
def _installed() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for name in _LIBRARIES.split():
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    return found
