"""Turn a back end's name into one that is known to run here."""

from collections.abc import Callable
from importlib.util import find_spec

import numpy as np

from stylescope_kernels.backend import Backend
from stylescope_kernels.dispersion import centroid_distances
from stylescope_kernels.gpu import Gpu

BACKENDS = ("auto", "cuda", "cpu", "reference")


class BackendError(RuntimeError):
    """A back end cannot run on this machine. The message says why, and what to do."""


def select_backend(name: str, warn: Callable[[str], None] = lambda message: None) -> Backend:
    """The named back end, or an error. Only `auto` falls back, and warns if it passes over a GPU."""
    if name not in BACKENDS:
        raise BackendError(f"There is no back end '{name}'. Choose from {', '.join(BACKENDS)}.")
    if name == "reference" and not find_spec("umap"):
        raise BackendError("backend=reference needs umap-learn. Run: pip install 'umap-learn>=0.6'")
    if name == "cuda":
        return _cuda()
    if name == "auto" and find_spec("cupy"):
        try:
            return _cuda()
        except BackendError as error:
            warn(f"The run used the CPU. {error}")
    return Backend("cpu" if name == "auto" else name)


def _cuda() -> Backend:
    if not find_spec("cupy"):
        raise BackendError(
            "backend=cuda needs CuPy. Install the extra for your driver, cuda12 or cuda13, or set "
            "backend=cpu."
        )
    try:
        import cupy

        if not cupy.cuda.is_available():
            raise RuntimeError("no CUDA device is visible")
        backend = Backend("cuda", gpu=Gpu(), torch_device="cuda")
        centroid_distances(np.zeros((1, 1, 1)), np.zeros(1), backend=backend)
    except Exception as error:  # CuPy's driver, library and compiler errors share no base class
        raise BackendError(
            f"CuPy is installed but cannot run a kernel: {error}. Check nvidia-smi, or set backend=cpu."
        ) from error
    return backend
