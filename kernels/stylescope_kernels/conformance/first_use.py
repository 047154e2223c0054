"""Check the kernels against their CPU twins the first time that they meet a device."""

import hashlib
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from stylescope_kernels.backend import Backend
from stylescope_kernels.conformance import checks_for, run_check

_FORMAT = 1
_SOURCES = Path(__file__).parents[1]
_RAPIDS = ("cuml-cu13", "cuml-cu12", "cudf-cu13", "cudf-cu12", "faiss-gpu")


def device_fault(backend: Backend, cache: Path) -> str | None:
    """The first check that a GPU back end fails. Only a pass is remembered, since a failure may not last."""
    mark = cache / f"devices-v{_FORMAT}" / _fingerprint(backend)
    with suppress(OSError):
        if mark.exists():
            return None
    for check in checks_for(backend.name):
        if not (outcome := run_check(check, backend, Backend(threads=backend.threads))).passed:
            return f"{outcome.check}: {outcome.detail}"
    # Where nothing can be written, the check is simply made again.
    with suppress(OSError):
        mark.parent.mkdir(parents=True, exist_ok=True)
        mark.touch()
    return None


def _fingerprint(backend: Backend) -> str:
    """Of all that could change a kernel's result: the card, its driver, the libraries and our sources."""
    import cupy

    runtime = cupy.cuda.runtime
    card = runtime.getDeviceProperties(0)
    facts = [card["name"], card.get("uuid"), runtime.driverGetVersion(), runtime.runtimeGetVersion()]
    facts += [backend.name, cupy.__version__]
    # The driver's own release, which moves more often than the CUDA version that it reports.
    with suppress(OSError):
        facts.append(Path("/proc/driver/nvidia/version").read_bytes())
    for name in _RAPIDS if backend.name == "rapids" else ():
        with suppress(PackageNotFoundError):
            facts.append(version(name))
    digest = hashlib.sha256(repr(facts).encode())
    for path in sorted(_SOURCES.rglob("*")):
        if path.suffix in (".py", ".cu", ".cuh"):
            digest.update(path.read_bytes())
    return digest.hexdigest()
