"""Which back end, cache and cluster the settings ask for, and what happens if the GPU fails."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from stylescope.runtime.cache import Cache
from stylescope.runtime.cluster import DaskOptions, open_executor
from stylescope.runtime.errors import InputError
from stylescope.runtime.log import Log
from stylescope.runtime.paths import default_cache
from stylescope.runtime.resources import Resources
from stylescope.workspace.settings import CommonSettings
from stylescope_kernels.backend import Backend
from stylescope_kernels.gpu import DeviceError, device_errors, release_memory
from stylescope_kernels.selection import BackendError, select_backend, with_models_on_gpu

Result = TypeVar("Result")


def choose_backend(settings: CommonSettings, log: Log, *, kernels: bool = True) -> Backend:
    """Return this process's back end. For work without `kernels`, `auto` need not wait for their check."""
    cache = settings.cache_folder or default_cache()
    if settings.backend == "auto" and not kernels:
        return with_models_on_gpu(Backend(), log.warn, cache=cache, stage=log.stage)
    try:
        return select_backend(settings.backend, log.warn, cache=cache, stage=log.stage)
    except BackendError as error:
        if settings.executor == "local" or not settings.dask.address:
            raise InputError(str(error)) from None
    # The client of a cluster need not have the workers' hardware.
    backend = select_backend("auto", cache=cache, stage=log.stage)
    log.note(
        f"backend={settings.backend} is for the workers. This machine, which lacks it, uses {backend.name}."
    )
    return backend


@contextmanager
def open_resources(
    settings: CommonSettings, backend: Backend, log: Log, config_dir: Path | None = None
) -> Iterator[Resources]:
    """Yield the cache and, for as long as the block lasts, the cluster."""
    cache = Cache(settings.cache_folder, log) if settings.cache_folder else None
    resources = Resources(log, cache, device=backend.torch_device, config_dir=config_dir)
    if settings.executor == "dask":
        with open_executor(settings.dask, settings.backend, backend, log) as executor:
            yield replace(resources, executor=executor, device=executor.device)
        return
    if settings.dask != DaskOptions():
        log.warn("The dask.* settings were not used. Add executor=dask.")
    yield resources


def run_on(backend: Backend, job: Callable[[Backend], Result], settings: CommonSettings, log: Log) -> Result:
    """Return the job's result on this back end, or on the CPU if the GPU fails or is found wrong.

    Only `auto` falls back. A back end that was asked for by name, or a cluster, stops the run.
    """
    try:
        release_memory()
        with device_errors():
            return job(backend)
    except DeviceError as error:
        fault = str(error)
    finally:
        release_memory()
    remedy = "Run `stylescope doctor`, or set backend=cpu."
    if settings.backend != "auto" or settings.executor != "local":
        raise InputError(f"The GPU failed, so there are no results: {fault}. {remedy}")
    log.warn(
        f"The GPU failed, so all its results were dropped and the CPU did the work again: {fault}. {remedy}"
    )
    return job(replace(backend, name="cpu", gpu=None))
