"""The versions of what a result may depend on."""

import hashlib
import platform
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

_LIBRARIES = (
    "stylescope numpy scipy pandas numba torch transformers sentence-transformers spacy scikit-learn "
    "umap-learn pynndescent faiss-cpu faiss-gpu cupy-cuda12x cupy-cuda13x cuml-cu13 cudf-cu13 "
    "distributed dask-cuda"
)


def versions() -> dict[str, str]:
    """Python's, and that of each library that is installed."""
    return dict(_usual())


@cache
def source_digest() -> str:
    """A hash of this package's code, which may change while its version does not."""
    source = hashlib.sha256()
    for file in sorted(Path(__file__).parents[1].rglob("*.py")):
        source.update(file.read_bytes())
    return source.hexdigest()


@cache
def _usual() -> dict[str, str]:
    return {"python": platform.python_version()} | installed(_LIBRARIES.split())


def installed(libraries: Iterable[str]) -> dict[str, str]:
    """The version of each of these libraries that is installed."""
    found = {}
    for name in libraries:
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    return found
