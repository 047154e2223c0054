"""Shares work that holds Python's lock among copies of this process, which need no time to start.

There are copies only on Linux, where forking is safe. None outlives this process.
"""

import gc
import io
import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from threading import Thread
from typing import Any, TypeVar

from stylescope_kernels.backend import Backend

Item = TypeVar("Item")
Answer = TypeVar("Answer")

_MOST_COPIES = 5
_SHARES = 256  # that the items are dealt into, so that one byte names a share
_IMPORTER = "importing"  # a thread's name


def map_forked(function: Callable[[Item], Answer], items: Sequence[Item]) -> list[Answer]:
    """Return the function's answer for each item, in order."""
    with start_forked(function, items) as finish:
        return finish()


@contextmanager
def start_forked(
    function: Callable[[Item], Answer], items: Sequence[Item]
) -> Iterator[Callable[[], list[Answer]]]:
    """Let copies start on the items, and yield a function that joins in and returns the answers in order.

    What a copy fails to do is done again here, so errors are raised as usual.
    """
    copies = min(spare_cores(), len(items) - 1, _MOST_COPIES)
    if copies < 1:
        yield lambda: [function(item) for item in items]
        return
    # Whichever process is free takes the next share from this pipe.
    shares, entrance = os.pipe()
    os.write(entrance, bytes(range(_SHARES)))
    os.close(entrance)

    def work() -> dict[int, Answer]:
        done: dict[int, Answer] = {}
        while share := os.read(shares, 1):
            done |= {place: function(items[place]) for place in range(share[0], len(items), _SHARES)}
        return done

    def finish() -> list[Answer]:
        answers = work()
        for reader in readers:
            with suppress(EOFError, OSError):  # The copy has failed, or could not start.
                answers |= reader.recv()
        return [answers[place] if place in answers else function(item) for place, item in enumerate(items)]

    with ExitStack() as ending:
        ending.callback(os.close, shares)
        readers = [ending.enter_context(_copy(work)) for _ in range(copies)]
        yield finish


@contextmanager
def in_background(work: Callable[[], Answer], then: Callable[[Answer], None]) -> Iterator[None]:
    """Let a copy do optional work, and hand its answer to `then` as soon as there is one.

    The end of the block waits for that, unless the user has interrupted it. A failure is passed over.
    """
    if not spare_cores():
        with suppress(Exception):
            then(work())
        yield
        return
    with ThreadPoolExecutor(1) as waiter, _copy(work) as reader:
        handed = waiter.submit(lambda: then(reader.recv()))
        try:
            yield
        except Exception:
            wait([handed])
            raise
        wait([handed])


@contextmanager
def in_spare_time(work: Callable[[], None]) -> Iterator[None]:
    """Let another process do work that nothing waits for. It ends with the block, or with this process.

    Where there are no copies, it is a new process.
    """
    if sys.platform != "linux":
        os.environ["PYTHONSAFEPATH"] = "1"  # Otherwise it would import from the user's working folder.
    context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    # Pickled, the work's modules are imported only once that process is silent and in no one's way.
    with _running(context.Process(target=_work_unawaited, args=(pickle.dumps(work),), daemon=True)):
        yield


def start_importing(load: Callable[[], None]) -> None:
    """Run imports on a thread. Call `finish_importing` before importing any of the same modules."""
    Thread(target=load, name=_IMPORTER).start()


def finish_importing() -> None:
    """Wait for what `start_importing` began."""
    for thread in threading.enumerate():
        if thread.name == _IMPORTER and thread.is_alive():
            thread.join()


def spare_cores() -> int:
    """Return how many copies could run beside this process."""
    from joblib import cpu_count

    if sys.platform != "linux" or multiprocessing.current_process().daemon:
        return 0
    return min(cpu_count(), Backend().threads) - 1


@contextmanager
def _copy(work: Callable[[], Any]) -> Iterator[Connection]:
    """Yield the pipe by which a new copy will send the answer of its work."""
    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe(duplex=False)
    with reader, _running(context.Process(target=_serve, args=(work, writer), daemon=True)):
        writer.close()
        yield reader


@contextmanager
def _running(process: BaseProcess) -> Iterator[None]:
    finish_importing()  # A copy would find those modules locked for ever.
    with suppress(OSError):  # The system may have no room for another process.
        process.start()
    try:
        yield
    finally:
        if process.pid:
            process.kill()
            process.join()


def _serve(work: Callable[[], Any], writer: Connection) -> None:
    _set_up_child()
    with suppress(Exception):
        writer.send(work())


def _work_unawaited(work: bytes) -> None:
    _set_up_child()
    if sys.platform != "win32":
        os.nice(19)  # the lowest priority
    pickle.loads(work)()


def _end_with_the_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()  # It returns even after a kill.
        os._exit(0)


def _set_up_child() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends its copies.
    sys.stdout = sys.stderr = io.StringIO()  # Another thread of the parent may have held their locks.
    gc.freeze()  # The parent's objects, such as arrays on a GPU, are not this copy's to free.
    Thread(target=_end_with_the_parent, daemon=True).start()
