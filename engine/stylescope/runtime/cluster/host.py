"""A cluster on this host, in a process of its own: `python -m stylescope.runtime.cluster.host`.

Started from the client, Dask would import the user's script again in every worker, set the client's own
thread counts to 1, and write over its progress display. Here the cluster also ends whenever the client
does, because its standard input closes.
"""

import json
import multiprocessing
import os
import shutil
import sys
import threading
from pathlib import Path
from typing import Any

# Each holds its own copy of a model.
_MOST_CPU_WORKERS = 4


def start(folder: str, gpus: bool, workers: int | None, cores: int) -> Any:
    """Return a cluster with a worker for each GPU, or a few that share the cores, on 127.0.0.1 alone."""
    import dask

    dask.config.set(
        {
            "temporary-directory": folder,
            # A compiler may hold a worker's interpreter for minutes, and its nanny notices a real death.
            "distributed.scheduler.worker-ttl": None,
            # With Dask's value, a model's tensors would be mapped and faulted in afresh for each batch.
            "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
        }
    )
    settings = {
        "host": "127.0.0.1",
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


def _end_with_client(folder: str) -> None:
    while os.read(0, 1):
        pass
    # A worker in the middle of a kernel would not answer a request to close.
    for worker in multiprocessing.active_children():
        worker.kill()
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


def main() -> None:
    settings = json.loads(sys.argv[1])
    watcher = threading.Thread(target=_end_with_client, args=(settings["folder"],), daemon=True)
    watcher.start()
    cluster = start(**settings)
    ready = Path(settings["folder"], "starting")
    ready.write_text(json.dumps([cluster.scheduler_address, len(cluster.worker_spec)]))
    ready.replace(ready.with_name("ready"))
    watcher.join()


if __name__ == "__main__":
    main()
