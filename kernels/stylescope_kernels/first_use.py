"""Run the conformance suite the first time that a back end meets a device.

It runs in a process of its own: a GPU library may abort or hang, and one CUDA error spoils every later
call in its process, torch's included. What it compiles is cached on disk for the run that follows.
"""

import hashlib
import os
import platform
import subprocess
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

_FORMAT = 1
_SOURCES = Path(__file__).parent
_RAPIDS = ("cuml-cu13", "cuml-cu12", "cudf-cu13", "cudf-cu12", "faiss-gpu")
_MOST_SECONDS = 600
_VERDICT = "first fault: "  # sets our line apart from what libraries print

Stage = Callable[[str], AbstractContextManager[object]]


def device_fault(name: str, cache: Path | None, stage: Stage) -> str | None:
    """The first check that a GPU back end, or `mps`, fails. Only a pass is remembered: a fault may end."""
    mark = cache and cache / f"devices-v{_FORMAT}" / _fingerprint(name)
    with suppress(OSError):
        if mark and mark.exists():
            return None
    with stage("Checking the GPU, which is done once"):
        fault = _fault_in_new_process(name)
    if mark and not fault:
        # Where nothing can be written, the check is simply made again.
        with suppress(OSError):
            mark.parent.mkdir(parents=True, exist_ok=True)
            mark.touch()
    return fault


def _fault_in_new_process(name: str) -> str | None:
    try:
        ended = subprocess.run(
            [sys.executable, "-P", "-m", __name__, name],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_MOST_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return f"it did not end within {_MOST_SECONDS} seconds"
    _, said, verdict = ended.stdout.rpartition(_VERDICT)
    if not said:
        last_words = ended.stderr.strip().rpartition("\n")[2]
        return f"its process died with status {ended.returncode}" + (last_words and f": {last_words}")
    return verdict.partition("\n")[0] or None


def _first_fault(name: str) -> str:
    if name == "mps":
        from stylescope_kernels.apple import mps_fault

        return mps_fault() or ""
    from stylescope_kernels.conformance import checks_for, run_check
    from stylescope_kernels.selection import open_backend

    backend = open_backend(name)
    outcomes = (run_check(check, backend) for check in checks_for(name))
    return next((f"{outcome.check}: {outcome.detail}" for outcome in outcomes if not outcome.passed), "")


def _fingerprint(name: str) -> str:
    """Of all that could change a kernel's result: the card, its driver, the libraries and our sources."""
    if name == "mps":
        machine = [name, platform.node(), platform.mac_ver(), version("torch")]
        return hashlib.sha256(repr(machine).encode()).hexdigest()
    import cupy

    runtime = cupy.cuda.runtime
    card = runtime.getDeviceProperties(0)
    facts = [card["name"], card.get("uuid"), runtime.driverGetVersion(), runtime.runtimeGetVersion()]
    # Another environment may have the same CuPy, but other builds of NVRTC and cuBLAS, or none.
    facts += [name, cupy.__version__, sys.prefix]
    # The driver's own release, which moves more often than the CUDA version that it reports.
    with suppress(OSError):
        facts.append(Path("/proc/driver/nvidia/version").read_bytes())
    for library in _RAPIDS if name == "rapids" else ():
        with suppress(PackageNotFoundError):
            facts.append(version(library))
    digest = hashlib.sha256(repr(facts).encode())
    for path in sorted(_SOURCES.rglob("*")):
        if path.suffix in (".py", ".cu", ".cuh"):
            digest.update(path.read_bytes())
    return digest.hexdigest()


if __name__ == "__main__":
    print(_VERDICT + " ".join(_first_fault(sys.argv[1]).split())[:600], flush=True)
