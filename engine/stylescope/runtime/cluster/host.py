"""A cluster on this host, in a process of its own: `python -m stylescope.runtime.cluster.host`.

Started from the client, Dask would import the user's script again in every worker, set the client's own
thread counts to 1, and write over its progress display. Here the cluster also ends whenever the client
does.

Dask runs whatever it is sent, and any user of the host can reach 127.0.0.1. So every connection needs a key,
which is made for the run and lies in a folder that only its owner can read.
"""

import json
import multiprocessing
import os
import shutil
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

WANTED = "wanted"  # The client deletes this file to end the cluster.
READY = "ready"  # has the scheduler's address, the number of workers, the key and its certificate
_CLIENT_KEYS = ("tls_ca_file", "tls_client_cert", "tls_client_key")
_POLL_SECONDS = 0.05
# Each holds its own copy of a model.
_MOST_CPU_WORKERS = 4


def start(folder: str, gpus: bool, workers: int | None, cores: int) -> Any:
    """Return a cluster with a worker for each GPU, or a few that share the cores, on 127.0.0.1 alone."""
    import dask

    dask.config.set(
        {
            "temporary-directory": folder,
            "distributed.scheduler.http.routes": [],
            "distributed.worker.http.routes": [],
            # A compiler may hold a worker's interpreter for minutes, and its nanny notices a real death.
            "distributed.scheduler.worker-ttl": None,
            # With Dask's value, a model's tensors would be mapped and faulted in afresh for each batch.
            "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
        }
    )
    settings = {
        "host": "127.0.0.1",
        "protocol": "tls://",
        "security": True,
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
        # Dask would count memory-mapped vectors and loaded models as a leak.
        "memory_limit": None,
    }
    if gpus:
        from dask_cuda import LocalCUDACluster
        from dask_cuda.utils import get_n_gpus

        workers = workers or get_n_gpus()
        if workers > get_n_gpus():
            sys.exit(f"dask.workers={workers} is more than the {get_n_gpus()} visible GPUs")
        kind, settings = LocalCUDACluster, settings | {"device_memory_limit": None}
    else:
        from distributed import LocalCluster

        kind, workers = LocalCluster, workers or min(cores, _MOST_CPU_WORKERS)
    return kind(n_workers=workers, threads_per_worker=max(1, cores // workers), **settings)


def _close_http_ports(cluster: Any) -> None:
    """Dask opens these with or without a dashboard, and they ask for no key."""
    from distributed import Client, WorkerPlugin

    class WithoutHttp(WorkerPlugin):
        def setup(self, worker: Any) -> None:
            worker.http_server.stop()

    with Client(cluster, set_as_default=False) as client:
        client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.http_server.stop())
        client.register_plugin(WithoutHttp())  # It also reaches a worker that replaces a dead one.


def _end_with_client(folder: Path, pid: int) -> None:
    """This polls: on Windows, a thread that waits on standard input can deadlock the import of NumPy."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        client = psutil.Process(pid)
        while (folder / WANTED).exists() and client.is_running() and client.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_POLL_SECONDS)
    # A worker in the middle of a kernel would not answer a request to close.
    for worker in multiprocessing.active_children():
        worker.kill()
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


def main() -> None:
    client, settings = int(sys.argv[1]), json.loads(sys.argv[2])
    folder = Path(settings["folder"])
    watcher = threading.Thread(target=_end_with_client, args=(folder, client), daemon=True)
    watcher.start()
    cluster = start(**settings)
    _close_http_ports(cluster)
    keys = {name: getattr(cluster.security, name) for name in _CLIENT_KEYS}
    draft = folder / "starting"
    draft.touch(mode=0o600)
    draft.write_text(json.dumps([cluster.scheduler_address, len(cluster.worker_spec), keys]))
    draft.replace(folder / READY)
    watcher.join()


if __name__ == "__main__":
    main()
