"""Turn a back end's name into one that is known to run here."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from stylescope_kernels.apple import is_apple_silicon
from stylescope_kernels.backend import Backend
from stylescope_kernels.driver import find_card, torch_obstacle
from stylescope_kernels.first_use import Stage, device_fault
from stylescope_kernels.gpu import Gpu

BACKENDS = ("auto", "cuda", "rapids", "cpu", "reference")

_RAPIDS = {"cupy": "CuPy", "cuml": "cuML", "cudf": "cuDF", "faiss": "faiss-gpu"}

Warn = Callable[[str], None]


class BackendError(RuntimeError):
    """A back end cannot run on this machine. The message says why, and what to do."""


class BrokenBackendError(BackendError):
    """All that a back end needs seems to be here, and yet it does not work."""


def select_backend(
    name: str, warn: Warn = lambda message: None, *, cache: Path | None = None, stage: Stage = nullcontext
) -> Backend:
    """The named back end, or an error. Only `auto` falls back, and warns if it passes over a GPU.

    A GPU back end must first pass the conformance suite, which runs inside `stage(its title)`. A pass is
    remembered in the `cache` folder.
    """
    if name in ("cpu", "reference"):
        return open_backend(name)
    card, backend = find_card(), Backend("cpu")
    if name != "auto":
        backend = _checked(name, cache, stage)
    elif card:
        try:
            backend = _checked("cuda", cache, stage)
        except BackendError as error:
            warn(f"UMAP and the statistics ran on the CPU, and not on the {card.name}: {error}")
    return with_models_on_gpu(backend, warn, cache=cache, stage=stage)


def with_models_on_gpu(
    backend: Backend, warn: Warn, *, cache: Path | None = None, stage: Stage = nullcontext
) -> Backend:
    """The back end with the GPU as its `torch_device`, if there is one and torch can use it."""
    card = find_card()
    if card and (obstacle := torch_obstacle(card)):
        warn(f"Models run on the CPU: {obstacle}. Install a torch that suits the GPU.")
    elif card:
        return replace(backend, torch_device="cuda")
    elif is_apple_silicon():
        if not (fault := device_fault("mps", cache, stage)):
            return replace(backend, torch_device="mps")
        warn(f"Models run on the CPU, since the GPU failed its check: {fault}.")
    return backend


def open_backend(name: str) -> Backend:
    """The named back end if all that it needs is here, without having run any of it."""
    if name not in BACKENDS or name == "auto":
        raise BackendError(f"There is no back end '{name}'. Choose from {', '.join(BACKENDS)}.")
    if name == "reference" and not find_spec("umap"):
        raise BackendError("backend=reference needs umap-learn. Run: pip install 'umap-learn>=0.6'")
    if name in ("cpu", "reference"):
        return Backend(name)
    if name == "cuda" and not find_spec("cupy"):
        extra = card.extra if (card := find_card()) else "cuda12 or cuda13"
        raise BackendError(f"backend=cuda needs CuPy. Install the extra {extra}, or set backend=cpu.")
    if name == "rapids" and (
        missing := [title for module, title in _RAPIDS.items() if not find_spec(module)]
    ):
        raise BackendError(
            f"backend=rapids needs {', '.join(missing)}. On Linux with CUDA 13, install the extra rapids; "
            "or set backend=cpu."
        )
    try:
        return _on_gpu(name)
    except BackendError:
        raise
    except Exception as error:  # the driver's, libraries' and loader's errors share no base class
        kind = BrokenBackendError if find_card() else BackendError
        raise kind(f"backend={name} cannot start: {error}. Check nvidia-smi, or set backend=cpu.") from error


def _on_gpu(name: str) -> Backend:
    # All of these libraries import without a GPU, so an import proves nothing.
    if not import_module("cupy").cuda.is_available():
        raise RuntimeError("no CUDA device is visible to CuPy")
    if name == "rapids":
        if not import_module("faiss").get_num_gpus():
            raise BrokenBackendError(
                "backend=rapids needs faiss-gpu, and this faiss sees no GPU. faiss-cpu overwrites "
                "it. Run: pip uninstall faiss-cpu faiss-gpu; pip install faiss-gpu"
            )
        # Before anything is allocated, since cuML changes CuPy's allocator.
        import_module("cuml")
    return Backend(name, gpu=Gpu())


def _checked(name: str, cache: Path | None, stage: Stage) -> Backend:
    backend = open_backend(name)
    assert backend.gpu
    if fault := device_fault(name, cache, stage):
        raise BrokenBackendError(
            f"backend={name} failed its check against the CPU on the {backend.gpu.name} ({fault}). "
            "Run `stylescope doctor` for more, or set backend=cpu."
        )
    return backend
