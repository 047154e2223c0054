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

import stylescope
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

# Thread counts, warning filters and a GPU belong to the whole process, so it runs one task at a time.
_turn = threading.Lock()
_states: dict[str, "WorkerState"] = {}


@dataclass(frozen=True)
class RunInfo:
    """What all tasks of a run share."""

    id: str
    backend: str  # the name that the user gave
    choice: str  # what the workers made of it
    release: str | None  # None for workers that run the client's own files


@dataclass(frozen=True)
class Reply:
    result: Any
    steps: int
    log: Log
    python_warnings: list[str]


class WorkerState:
    """A run's place on one worker. It lasts from task to task, and is each task's first argument."""

    log: Log
    advance: Advance
    upload: Path  # This worker's copy of the task's upload.

    def __init__(self, backend: "Backend", scratch: str) -> None:
        self.backend = backend
        self._kept: dict[str, Any] = {}
        self._folder, self._unpacked = Path(tempfile.mkdtemp(dir=scratch)), ""
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)

    def keep(self, key: str, make: Callable[[], Kept]) -> Kept:
        """What `make` gave for this key, such as a model. Only the latest is kept."""
        if key not in self._kept:
            self._kept.clear()
            _free_memory()
            self._kept[key] = make()
        return self._kept[key]

    def unpack(self, key: str, pieces: Sequence[tuple[str, bytes]]) -> Path:
        if key != self._unpacked:
            self._unpacked = ""
            shutil.rmtree(self._folder, ignore_errors=True)
            self._copy, self._unpacked = join(pieces, self._folder), key
        return self._copy


@cache
def release() -> str:
    """The version, and a hash of the code, since two checkouts of one version may compute differently."""
    code = hashlib.sha256()
    for package in (stylescope, stylescope_kernels):
        files = Path(package.__path__[0]).rglob("*")
        for file in sorted(
            (file for file in files if file.suffix in (".py", ".cu", ".cuh")), key=Path.as_posix
        ):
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
        "warnings": log.warnings,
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

    worker, done = get_worker(), 0
    # A worker may have joined, or been restarted, since the run checked them all.
    if run.release and run.release != release():
        raise other_release(f"The worker {worker.address}", release(), run.release)

    def advance(steps: int) -> None:
        nonlocal done
        done += steps
        worker.log_event(PROGRESS, [key.decode(), int(done)])

    with _turn, warnings.catch_warnings(record=True) as caught:
        log = Log()
        if not (state := _states.get(run.id)):
            _states.clear()
            state = _states[run.id] = WorkerState(_select(run.backend, worker, log), worker.local_directory)
        if _choice(state.backend) != run.choice:
            raise InputError(
                f"The worker {worker.address} would use the back end {_choice(state.backend)}, and the "
                f"others {run.choice}. Remove it from the cluster, or set backend=cpu."
            )
        state.log, state.advance = log, advance
        state.upload = state.unpack(upload, pieces) if pieces else Path(upload)
        work, arguments = pickle.loads(task)
        with threadpool_limits(state.backend.threads, "blas"):
            result = work(state, *arguments)
    return Reply(
        result, done, log, [f"{said.category.__name__} on a worker: {said.message}" for said in caught]
    )


async def leave(run: str) -> None:
    """Drop a run's model and files."""
    if _states.pop(run, None):
        await asyncio.to_thread(_free_memory)


def _free_memory() -> None:
    gc.collect()
    release_memory()
