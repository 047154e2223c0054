"""The client's side: hands tasks to workers a few at a time, and brings back what they have to say."""

import pickle
import time
import warnings
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple
from uuid import uuid4

from stylescope.runtime.cluster.uploads import Upload, cut
from stylescope.runtime.cluster.worker import PROGRESS, Reply, RunInfo, leave, perform
from stylescope.runtime.errors import InputError
from stylescope.runtime.log import Advance, Log

_POLL_SECONDS = 0.2
_KEPT = "Finished embeddings and parses are in the cache, if there is one."


class Task(NamedTuple):
    """`work(state, *arguments)`, for a function that workers can import."""

    work: Callable[..., Any]
    arguments: tuple[Any, ...]
    upload: Upload | None = None


class _Running(NamedTuple):
    number: int
    worker: str
    future: Any
    task: Task  # Its upload must outlive it.


@dataclass
class Executor:
    """A connection to a cluster, for one run. `record` describes the cluster for run.json."""

    client: Any
    run: RunInfo
    log: Log
    timeout: float
    size: int  # how many workers it had at the start
    device: str  # where they run embedding models
    folder: str | None  # If the run started the cluster: a folder that is removed when it ends.
    record: dict[str, Any]
    _seen: set[str] = field(default_factory=set)  # the addresses of all workers so far
    _steps: Counter[str] = field(default_factory=Counter)  # what each task last reported, by its key

    @property
    def on_this_host(self) -> bool:
        return self.folder is not None

    def listen(self) -> None:
        """Start to take in the steps that running tasks report."""

        def hear(event: tuple[float, Any]) -> None:
            key, steps = event[1]
            self._steps[key] = steps

        self.client.subscribe_topic(PROGRESS, hear)

    def upload(self, path: Path, files: Iterable[Path]) -> Upload:
        """Make `files`, which lie at or under `path`, known to the tasks that are given the result."""
        if self.on_this_host:
            return Upload(path)
        with self._explained():
            # As tasks and not scattered, so that the scheduler can make a lost piece again.
            return Upload(path, [self.client.submit(tuple, piece, pure=False) for piece in cut(path, files)])

    def finished(
        self, tasks: Iterable[Task], *, depth: int = 2, advance: Advance = lambda steps: None
    ) -> Generator[tuple[int, Any]]:
        """Yield each task's number and result, as it finishes. A worker holds at most `depth` tasks.

        `advance` gets the steps that tasks report, counted once even if a task must start again.
        """
        waiting = enumerate(tasks)
        running: dict[str, _Running] = {}
        done: SimpleQueue[Any] = SimpleQueue()
        ended_steps = shown_steps = 0
        try:
            while True:
                # Dask would go by a worker's threads, but each runs only one of our tasks at a time.
                workers, load = self._workers(), Counter(task.worker for task in running.values())
                free = [worker for held in range(depth) for worker in workers if load[worker] <= held]
                for worker, (number, task) in zip(free, waiting, strict=False):
                    future = self._submit(task, worker)
                    future.add_done_callback(done.put)
                    running[future.key] = _Running(number, worker, future, task)
                if not running:
                    return
                future = None
                with suppress(Empty):
                    future = done.get(timeout=_POLL_SECONDS)
                if future:
                    reply = self._reply(future)
                    ended_steps += reply.steps
                    yield running.pop(future.key).number, reply.result
                steps = ended_steps + sum(self._steps[key] for key in running)
                if steps > shown_steps:
                    advance(steps - shown_steps)
                    shown_steps = steps
        finally:
            for unfinished in running.values():
                unfinished.future.release()

    def in_order(self, tasks: Iterable[Task]) -> Generator[Any]:
        """Yield the results in the order of the tasks."""
        early, due = {}, 0
        with closing(self.finished(tasks)) as results:
            for number, result in results:
                early[number] = result
                while due in early:
                    yield early.pop(due)
                    due += 1

    def unload(self) -> None:
        """Have the workers drop this run's model and files."""
        if self.client.status == "running":
            with suppress(OSError, CancelledError):
                self.client.run(leave, self.run.id, on_error="ignore")

    def _submit(self, task: Task, worker: str) -> Any:
        key = f"{task.work.__name__.strip('_')}-{uuid4().hex}"
        upload = task.upload or Upload(Path())
        with self._explained():
            return self.client.submit(
                perform,
                self.run,
                key.encode(),  # Dask would take a string that is a key for the result of its task.
                pickle.dumps((task.work, task.arguments), pickle.HIGHEST_PROTOCOL),
                f"{upload.pieces[0].key}/" if upload.pieces else str(upload.path),
                list(upload.pieces),
                key=key,
                workers=[worker],
                allow_other_workers=True,
            )

    def _reply(self, future: Any) -> Reply:
        from distributed import KilledWorker

        try:
            with self._explained(future):
                reply: Reply = future.result()
        except KilledWorker:
            raise InputError(
                "The same task ended every worker that took it, most likely by using up its memory. Give "
                f"the workers more, or start fewer of them. {_KEPT}"
            ) from None
        self.log.adopt(reply.log)
        for message in reply.python_warnings:
            warnings.warn(message, stacklevel=1)
        return reply

    def _workers(self) -> list[str]:
        """Return the addresses of the workers. If the cluster has none left, wait for one."""
        deadline = time.monotonic() + self.timeout
        while True:
            with self._explained():
                if self.client.status != "running":
                    raise OSError("the scheduler closed it")
                workers = list(self.client.nthreads())
            if self._seen.difference(workers):
                self.log.note("A worker was lost during the run. Its tasks were done again.")
            self._seen.update(workers)
            if workers:
                return workers
            if time.monotonic() > deadline:
                raise InputError(
                    f"The cluster lost all its workers, and none came within dask.timeout={self.timeout:g} "
                    f"seconds. Start some, and run again. {_KEPT}"
                )
            time.sleep(_POLL_SECONDS)

    @contextmanager
    def _explained(self, future: Any = None) -> Iterator[None]:
        """Tell a lost connection from a task's own error, which is raised as it is."""
        try:
            yield
        except Exception as error:
            if future and future.status == "error":
                raise
            if self.client.status == "running" and not isinstance(error, OSError | CancelledError):
                raise
            raise InputError(
                f"The connection to the cluster was lost ({error}). Check its scheduler, and run again. "
                f"{_KEPT}"
            ) from None
