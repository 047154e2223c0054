"""The worker's side: what a task finds there, and what goes back with its result."""

import asyncio
import gc
import hashlib
import pickle
import platform
import shutil
import tempfile
import threading
import warnings
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import stylescope_kernels
from stylescope.runtime.cluster.uploads import join
from stylescope.runtime.errors import InputError
from stylescope.runtime.log import Advance, Log
from stylescope.runtime.paths import default_cache
from stylescope.runtime.versions import versions
from stylescope_kernels.gpu import release_memory

if TYPE_CHECKING:
    from stylescope_kernels.backend import Backend

Kept = TypeVar("Kept")
PROGRESS = "stylescope-progress"
_CODE = (".py", ".cu", ".cuh")

# Thread counts, warning filters and a GPU belong to the whole process, so it runs one task at a time.
_one_at_a_time = threading.Lock()
_states: dict[str, "WorkerState"] = {}


@dataclass(frozen=True)
class RunInfo:
    """What all tasks of a run share."""

    id: str
    backend: str  # the name that the user gave
    choice: str  # the back end and device that the workers chose for it
    release: str | None  # None for workers that run the client's own files


@dataclass(frozen=True)
class Reply:
    result: Any
    steps: int
    log: Log
    python_warnings: list[str]


class WorkerState:
    """What a worker holds for a run. It lasts from task to task, and is each task's first argument."""

    log: Log
    advance: Advance
    upload: Path  # This worker's copy of the task's upload.

    def __init__(self, backend: "Backend", scratch: str) -> None:
        self.backend = backend
        self._kept: dict[str, Any] = {}
        self._folder, self._unpacked = Path(tempfile.mkdtemp(dir=scratch)), ""
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)

    def keep(self, key: str, make: Callable[[], Kept]) -> Kept:
        """Return what `make` gave for this key, such as a model. Only the latest is kept."""
        if key not in self._kept:
            self._kept.clear()
            _free_memory()
            self._kept[key] = make()
        return self._kept[key]

    def unpack(self, key: str, pieces: Sequence[tuple[str, bytes]]) -> Path:
        """Return the path of an upload's copy, which replaces the last one."""
        if key != self._unpacked:
            self._unpacked = ""
            shutil.rmtree(self._folder, ignore_errors=True)
            self._copy, self._unpacked = join(pieces, self._folder), key
        return self._copy


@cache
def release() -> str:
    """Return the version and a hash of the code, since two checkouts of one version may differ."""
    code = hashlib.sha256()
    for folder in (Path(__file__).parents[2], Path(stylescope_kernels.__file__).parent):
        files = [file for file in folder.rglob("*") if file.suffix in _CODE]
        for file in sorted(files, key=Path.as_posix):
            code.update(file.read_bytes().replace(b"\r\n", b"\n"))
    return f"{version('stylescope')} (code {code.hexdigest()[:8]})"


def other_release(where: str, theirs: str, ours: str) -> InputError:
    return InputError(
        f"{where} has stylescope {theirs}, and this machine has {ours}. Install the same everywhere, and "
        "restart the cluster."
    )


async def describe(name: str, dask_worker: Any) -> dict[str, Any]:
    """Choose this worker's back end, off the event loop, and give an account of it."""
    log = Log()
    backend = await asyncio.to_thread(_select, name, dask_worker, log)
    return {
        "choice": _choice(backend),
        "backend": backend.name,
        "device": backend.gpu.name if backend.gpu else f"{platform.machine()} CPU",
        "threads": backend.threads,
        "torch_device": backend.torch_device,
        "versions": versions(),
        "log": log,
    }


def _choice(backend: "Backend") -> str:
    return f"{backend.name} with models on {backend.torch_device}"


def _select(name: str, worker: Any, log: Log) -> "Backend":
    from stylescope_kernels.selection import BackendError, select_backend

    try:
        return replace(select_backend(name, log.warn, cache=default_cache()), threads=worker.state.nthreads)
    except BackendError as error:
        raise InputError(f"On the worker {worker.address}: {error}") from None


def perform(run: RunInfo, key: bytes, task: bytes, upload: str, pieces: Sequence[tuple[str, bytes]]) -> Reply:
    """Run a task. It comes pickled, so that the scheduler imports none of what it needs."""
    from distributed import get_worker
    from threadpoolctl import threadpool_limits

    worker, log, done = get_worker(), Log(), 0

    def advance(steps: int) -> None:
        nonlocal done
        done += steps
        worker.log_event(PROGRESS, [key.decode(), int(done)])

    with _one_at_a_time, warnings.catch_warnings(record=True) as caught:
        state = _states.get(run.id) or _join_run(run, worker, log)
        state.log, state.advance = log, advance
        state.upload = state.unpack(upload, pieces) if pieces else Path(upload)
        work, arguments = pickle.loads(task)
        with threadpool_limits(state.backend.threads, "blas"):
            result = work(state, *arguments)
    python_warnings = [f"{warning.category.__name__} on a worker: {warning.message}" for warning in caught]
    return Reply(result, done, log, python_warnings)


def _join_run(run: RunInfo, worker: Any, log: Log) -> WorkerState:
    """Return a new state, if this worker is like the others: it may have come after the run checked them."""
    if run.release and run.release != release():
        raise other_release(f"The worker {worker.address}", release(), run.release)
    backend = _select(run.backend, worker, log)
    if _choice(backend) != run.choice:
        raise InputError(
            f"The worker {worker.address} would use the back end {_choice(backend)}, and the others "
            f"{run.choice}. Remove it from the cluster, or set backend=cpu."
        )
    _states.clear()
    return _states.setdefault(run.id, WorkerState(backend, worker.local_directory))


async def leave(run: str) -> None:
    """Drop a run's model and files."""
    if _states.pop(run, None):
        await asyncio.to_thread(_free_memory)


def _free_memory() -> None:
    gc.collect()
    release_memory()
