"""Starts or reaches a cluster, and checks that it can give the results of a local run."""

import json
import logging
import os
import subprocess
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple
from uuid import uuid4

from stylescope.runtime.cluster.executor import Executor
from stylescope.runtime.cluster.options import DaskOptions
from stylescope.runtime.cluster.worker import RunInfo, describe, other_release, release
from stylescope.runtime.errors import InputError, listing, room_errors
from stylescope.runtime.log import Log
from stylescope.runtime.versions import versions

if TYPE_CHECKING:  # A scheduler imports this package, and has no use for Numba.
    from stylescope_kernels.backend import Backend

_RECORDED = ("backend", "device", "threads", "torch_device")
_ROOM_BYTES = 200_000  # for the files that a cluster starts with


class _Cluster(NamedTuple):
    """Only one that the run started has `keys`, which are arguments of Dask's `Security`, and a `folder`."""

    address: str
    workers: int
    keys: dict[str, str] | None = None
    folder: str | None = None


@contextmanager
def open_executor(options: DaskOptions, asked: str, here: "Backend", log: Log) -> Iterator[Executor]:
    """Yield an executor whose workers run the back end named `asked`. `here` is this process's own."""
    if not find_spec("distributed"):
        raise InputError(
            "executor=dask needs Dask. Install the extra 'dask', or run: pip install distributed cryptography"
        )
    import dask

    with ExitStack() as undo:
        # Tasks carry their texts and vectors on purpose, and failures are reported as InputError.
        undo.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}))
        with log.stage("Reaching the cluster" if options.address else "Starting workers"):
            if options.address:
                cluster = _Cluster(options.address, options.workers or 1)
            else:
                gpus = _can_use_gpus(asked, here, log)
                asked = "cpu" if asked == "auto" and not gpus else asked
                cluster = undo.enter_context(_hosted(gpus, options, here.threads))
            client = undo.enter_context(_connected(cluster, options.timeout))
            if options.address:
                _check_releases(client, options.address)
            workers = _describe_workers(client, asked, log)
        run = RunInfo(uuid4().hex, asked, workers[0]["choice"], release() if options.address else None)
        recorded = [{key: worker[key] for key in _RECORDED} for worker in workers]
        record = {"address": options.address, "workers": recorded}
        device, folder = workers[0]["torch_device"], cluster.folder
        executor = Executor(
            client, run, log, options.timeout, size=len(workers), device=device, folder=folder, record=record
        )
        executor.listen()
        if options.address:
            undo.callback(executor.unload)
        yield executor


def _can_use_gpus(asked: str, here: "Backend", log: Log) -> bool:
    if not here.gpu and here.torch_device != "cuda":
        return False
    if find_spec("dask_cuda"):
        return True
    remedy = "Install dask-cuda for a worker on each GPU, or set executor=local to use one GPU."
    if asked != "auto":
        raise InputError(f"executor=dask cannot start workers for backend={asked}. {remedy}")
    log.warn(f"The workers ran on the CPU, though this machine has a GPU. {remedy}")
    return False


@contextmanager
def _hosted(gpus: bool, options: DaskOptions, cores: int) -> Iterator[_Cluster]:
    """Yield a new cluster on this host."""
    if not find_spec("cryptography"):
        raise InputError(
            "executor=dask needs cryptography, to keep other users of this host away from its workers. "
            "Install the extra 'dask', or run: pip install cryptography"
        )
    # Not at the top, or `-m` would find it imported already.
    from stylescope.runtime.cluster.host import READY, WANTED

    with ExitStack() as undo:
        folder = undo.enter_context(TemporaryDirectory(prefix="stylescope-", ignore_cleanup_errors=True))
        settings = {"folder": folder, "gpus": gpus, "workers": options.workers, "cores": cores}
        output, ready, wanted = Path(folder, "output"), Path(folder, READY), Path(folder, WANTED)
        with room_errors():  # Workers that lacked room could not say so.
            wanted.write_bytes(bytes(_ROOM_BYTES))
            wanted.write_bytes(b"")
        file = undo.enter_context(output.open("wb"))
        command = [sys.executable, "-P", "-m", "stylescope.runtime.cluster.host"]
        host = subprocess.Popen(
            [*command, str(os.getpid()), json.dumps(settings)],
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=file,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            start_new_session=True,  # Ctrl-C is for the client, which then ends the cluster.
        )
        undo.callback(host.wait)
        undo.callback(wanted.unlink, missing_ok=True)
        deadline = time.monotonic() + options.timeout
        while not ready.exists():
            if host.poll() is not None:
                said = output.read_text(errors="replace").strip().rpartition("\n")[2].rstrip(".")
                raise InputError(f"The workers could not start: {said}. Mend that, or set executor=local.")
            if time.monotonic() > deadline:
                raise InputError(
                    f"No workers started within dask.timeout={options.timeout:g} seconds. Raise it."
                )
            time.sleep(0.05)
        address, count, keys = json.loads(ready.read_text())
        yield _Cluster(address, count, keys, folder)


@contextmanager
def _connected(cluster: _Cluster, timeout: float) -> Iterator[Any]:
    from distributed import Client, Security
    from distributed.versions import VersionMismatchWarning

    address, count = cluster.address, cluster.workers
    security = Security(require_encryption=True, **cluster.keys) if cluster.keys else Security()
    with ExitStack() as undo:
        logger = logging.getLogger("distributed")
        undo.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL + 1)
        try:
            _check_answers(address, security, timeout)
            with warnings.catch_warnings(action="ignore", category=VersionMismatchWarning):
                client = Client(
                    address, timeout=timeout, security=security, set_as_default=False, direct_to_workers=False
                )
        except Exception as error:  # Each transport has errors of its own.
            raise InputError(
                f"No Dask scheduler could be reached at {address}: {str(error).rstrip('.') or repr(error)}. "
                "Check dask.address against what 'dask scheduler' prints."
            ) from None
        undo.callback(client.close)
        try:
            client.wait_for_workers(count, timeout)
        except TimeoutError:
            raise InputError(
                f"The cluster at {address} has {len(client.nthreads())} workers after dask.timeout="
                f"{timeout:g} seconds, and the run waits for {count}. Start more with: dask worker {address}"
            ) from None
        yield client


def _check_answers(address: str, security: Any, timeout: float) -> None:
    """Dask's own timeout ends with the connection. It waits for ever on a server that then says nothing."""
    from distributed.comm import connect
    from distributed.utils import LoopRunner

    async def greet() -> None:
        await (await connect(address, timeout, **security.get_connection_args("client"))).close()

    LoopRunner().run_sync(greet, callback_timeout=timeout + 0.5)


def _check_releases(client: Any, address: str) -> None:
    try:
        found = {f"The scheduler {address}": client.run_on_scheduler(release)}
    except Exception as error:  # Whatever stops it from importing the function.
        found = {f"The scheduler {address}": error}
    found |= {f"The worker {at}": theirs for at, theirs in _ask(client, release).items()}
    for where, theirs in found.items():
        if isinstance(theirs, Exception):
            raise InputError(
                f"{where} cannot run stylescope {release()}: {theirs}. Install it there, and restart the "
                "cluster."
            )
        if theirs != release():
            raise other_release(where, theirs, release())


def _ask(client: Any, question: Any, *arguments: Any) -> dict[str, Any]:
    """Return each worker's answer or error. One that has just died is passed over."""
    answers = client.run(question, *arguments, on_error="return")
    return {at: answer for at, answer in answers.items() if not isinstance(answer, OSError)}


def _describe_workers(client: Any, asked: str, log: Log) -> list[dict[str, Any]]:
    workers = list(_ask(client, describe, asked).values())
    if not workers:
        raise InputError("None of the cluster's workers answers. Restart them.")
    for worker in workers:
        if isinstance(worker, Exception):
            raise worker
        log.adopt(worker["log"])
    backends = sorted({worker["choice"] for worker in workers})
    if len(backends) > 1:
        raise InputError(
            f"The workers would use different back ends, {listing(backends)}, so results would depend on "
            "which took a task. Set backend=cpu, or use a cluster whose workers are alike."
        )
    ours = versions()
    installed = {pair for worker in workers for pair in worker["versions"].items()}
    others = [f"{name} {theirs}" for name, theirs in sorted(installed) if ours.get(name, theirs) != theirs]
    if others:
        log.warn(
            f"Workers have other versions than this machine: {listing(others)}. Results may differ from a "
            "local run's. Install the same environment everywhere."
        )
    return workers
