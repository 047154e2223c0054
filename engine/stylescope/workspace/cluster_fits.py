"""The sweep's UMAP fits, shared among workers by dataset and, if there are too few of those, by seed."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from stylescope.runtime.cluster import Executor, Task, WorkerState
from stylescope.runtime.log import Advance
from stylescope.runtime.scratch import temporary_space
from stylescope.text.lazy import batched
from stylescope_kernels.gpu import device_errors, to_host
from stylescope_kernels.projection import Projection, project

# Up to this many bytes of vectors travel in a task. A larger dataset goes as a file, and is mapped.
TASK_BYTES = 1 << 25


def project_on(
    executor: Executor,
    datasets: Sequence[np.ndarray],
    dims: Sequence[int],
    seeds: Sequence[int],
    *,
    advance: Advance,
    **options: Any,
) -> list[Projection]:
    """Return what `project` gives. A fit does not depend on the others in its call, so any split will do."""
    # A GPU fits many small datasets as fast as one, so they go together, in two tasks for each worker.
    fitting = TASK_BYTES // max(points.nbytes for points in datasets)
    per_task = max(1, min(math.ceil(len(datasets) / (2 * executor.size)), fitting))
    groups = list(batched(datasets, per_task))
    # Each share of the seeds builds the graph again, so seeds are split only to occupy idle workers.
    shares = np.array_split(seeds, min(max(1, executor.size // len(groups)), len(seeds)))

    def tasks(folder: str) -> Iterator[Task]:
        for number, group in enumerate(groups):
            sent, upload = [np.asarray(points) for points in group], None
            if sent[0].nbytes > TASK_BYTES:
                file = Path(folder, f"{number}.npy")
                with temporary_space():
                    np.save(file, sent.pop())
                upload = executor.upload(file, [file])
            for share in shares:
                yield Task(_fit, (sent, dims, share.tolist(), options), upload)

    fits: list[dict[int, list[Projection]]] = [{} for _ in groups]  # by group, then by share
    with (
        TemporaryDirectory(prefix="stylescope-", dir=executor.folder, ignore_cleanup_errors=True) as folder,
        closing(executor.finished(tasks(folder), depth=1, advance=advance)) as results,
    ):
        for task, projections in results:
            number, share = divmod(task, len(shares))
            fits[number][share] = projections
            if len(fits[number]) == len(shares):
                Path(folder, f"{number}.npy").unlink(missing_ok=True)
    joined: list[Projection] = []
    for by_share in fits:
        joined += map(_joined, *(by_share.pop(share) for share in range(len(shares))))
    return joined


def _joined(*parts: Projection) -> Projection:
    """Return one dataset's fits for all seeds, from those for each share of the seeds."""
    layouts = {dim: np.concatenate([part.layouts[dim] for part in parts]) for dim in parts[0].layouts}
    return replace(parts[0], layouts=layouts)


def _fit(
    state: WorkerState,
    datasets: Sequence[np.ndarray],
    dims: Sequence[int],
    seeds: Sequence[int],
    options: dict[str, Any],
) -> list[Projection]:
    datasets = datasets or [np.load(state.upload, mmap_mode="r")]
    with device_errors():
        fits = project(datasets, dims, seeds, backend=state.backend, advance=state.advance, **options)
        return [replace(fit, layouts={dim: to_host(own) for dim, own in fit.layouts.items()}) for fit in fits]
