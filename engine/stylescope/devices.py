"""Which back end a study runs on, and what it does if the GPU fails it."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from stylescope.config import Config
from stylescope.runtime.errors import InputError
from stylescope.runtime.log import Log
from stylescope.runtime.paths import default_cache
from stylescope_kernels.backend import Backend
from stylescope_kernels.gpu import DeviceError, device_errors, release_memory
from stylescope_kernels.selection import BackendError, select_backend

Result = TypeVar("Result")


def own_backend(config: Config, log: Log) -> Backend:
    """This process's back end. The client of a cluster need not have the workers' hardware."""
    cache = config.cache_folder() or default_cache()
    try:
        return select_backend(config.backend, log.warn, cache=cache, stage=log.stage)
    except BackendError as error:
        if config.executor == "local" or not config.dask.address:
            raise InputError(str(error)) from None
    backend = select_backend("auto", cache=cache, stage=log.stage)
    log.note(
        f"backend={config.backend} is for the workers. This machine, which lacks it, uses {backend.name}."
    )
    return backend


def run_on(
    backend: Backend, work: Callable[[Backend], Result], config: Config, log: Log
) -> tuple[Result, Backend]:
    """The work's result, and the back end that gave it.

    Nothing is kept from a GPU that fails or is found wrong. Under `auto` the CPU then does all the work
    again; a back end that was asked for by name, or a cluster, stops the study.
    """
    try:
        release_memory()
        with device_errors():
            return work(backend), backend
    except DeviceError as error:
        fault = str(error)
    finally:
        release_memory()
    if config.backend != "auto" or config.executor != "local":
        raise InputError(
            f"The GPU failed, so there are no results: {fault}. Run `stylescope doctor`, or set backend=cpu."
        )
    log.warn(
        f"The GPU failed, so all its results were dropped and the CPU did the work again: {fault}. Run "
        "`stylescope doctor`, or set backend=cpu."
    )
    backend = replace(backend, name="cpu", gpu=None)
    return work(backend), backend
