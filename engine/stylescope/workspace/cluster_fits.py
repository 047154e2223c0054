"""The sweep's UMAP fits, shared among workers by dataset and, if there are too few of those, by seed."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from stylescope.runtime.cluster.executor import Executor, Task
from stylescope.runtime.cluster.worker import WorkerState
from stylescope.runtime.log import Advance
from stylescope.runtime.scratch import temporary_space
from stylescope_kernels.gpu import device_errors, to_host
from stylescope_kernels.projection import Projection, project

# Up to this many bytes of vectors travel in a task. A larger dataset goes as a file, and is mapped.
_TASK_BYTES = 1 << 25


def project_on(
    executor: Executor,
    datasets: Sequence[np.ndarray],
    dims: Sequence[int],
    seeds: Sequence[int],
    *,
    advance: Advance,
    **options: Any,
) -> list[Projection]:
    """What `project` gives. A fit does not depend on what else is in its call, so any split will do."""
    groups = _groups([points.nbytes for points in datasets], 2 * executor.size)
    # Each share of the seeds builds the graph again, so seeds are split only to occupy idle workers.
    shares = np.array_split(np.arange(len(seeds)), min(max(1, executor.size // len(groups)), len(seeds)))

    def tasks(folder: str) -> Iterator[Task]:
        for group in groups:
            some, upload = [np.asarray(datasets[number]) for number in group], None
            if some[0].nbytes > _TASK_BYTES:
                file = Path(folder, f"{group[0]}.npy")
                with temporary_space():
                    np.save(file, some.pop())
                upload = executor.upload(file, [file])
            for share in shares:
                yield Task(_fit, (some, dims, [seeds[lane] for lane in share], options), upload)

    fits: dict[int, dict[int, Projection]] = {number: {} for number in range(len(datasets))}
    with (
        TemporaryDirectory(prefix="stylescope-", dir=executor.folder, ignore_cleanup_errors=True) as folder,
        closing(executor.finished(tasks(folder), depth=1, advance=advance)) as results,
    ):
        for task, projections in results:
            group, share = groups[task // len(shares)], task % len(shares)
            for number, projection in zip(group, projections, strict=True):
                fits[number][share] = projection
            if len(fits[group[0]]) == len(shares):
                Path(folder, f"{group[0]}.npy").unlink(missing_ok=True)
    return [_joined([parts[share] for share in sorted(parts)]) for parts in map(fits.pop, list(fits))]


def _groups(sizes: Sequence[int], count: int) -> list[list[int]]:
    """Datasets in about `count` groups of like size: a GPU fits many small ones as fast as one."""
    most = min(_TASK_BYTES, -(-sum(sizes) // count))
    groups: list[list[int]] = []
    filled = most
    for number, size in enumerate(sizes):
        if filled >= most or size > _TASK_BYTES:
            groups.append([])
            filled = 0
        groups[-1].append(number)
        filled += size
    return groups


def _joined(parts: Sequence[Projection]) -> Projection:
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
