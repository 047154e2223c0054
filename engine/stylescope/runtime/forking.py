"""Shares work that holds Python's lock among copies of this process, which need no time to start."""

import gc
import io
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

Item = TypeVar("Item")
Answer = TypeVar("Answer")

_MOST_PROCESSES = 6
_SHARES = 256  # that the items are dealt into, so that one byte names a share


def map_forked(function: Callable[[Item], Answer], items: Sequence[Item]) -> list[Answer]:
    """Return the function's answer for each item, in order."""
    with start_forked(function, items) as finish:
        return finish()


@contextmanager
def start_forked(
    function: Callable[[Item], Answer], items: Sequence[Item]
) -> Iterator[Callable[[], list[Answer]]]:
    """Let copies start on the items, and yield a function that joins in and returns the answers in order.

    There are copies only on Linux, where forking is safe. What one fails to do is done again here, so errors
    are raised as usual.
    """
    from joblib import cpu_count

    processes = min(cpu_count(), len(items), _MOST_PROCESSES)
    if processes < 2 or sys.platform != "linux" or multiprocessing.current_process().daemon:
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
        for _, reader in copies:
            with suppress(EOFError, OSError):
                answers |= reader.recv()
        return [answers[place] if place in answers else function(item) for place, item in enumerate(items)]

    context = multiprocessing.get_context("fork")
    copies: list[tuple[BaseProcess, Connection]] = []
    try:
        for _ in range(1, processes):
            reader, writer = context.Pipe(duplex=False)
            copy = context.Process(target=_serve, args=(work, reader, writer), daemon=True)
            with writer, suppress(OSError):  # The system may have no room for another process.
                copy.start()
                copies.append((copy, reader))
        yield finish
    finally:
        os.close(shares)
        for process, reader in copies:
            process.kill()
            process.join()
            reader.close()


def _serve(work: Callable[[], Any], reader: Connection, writer: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends its copies.
    sys.stdout = sys.stderr = io.StringIO()  # Another thread of the parent may have held their locks.
    gc.freeze()  # The parent's objects, such as arrays on a GPU, are not this copy's to free.
    reader.close()  # so that sending fails, and does not wait, if the parent is gone
    with suppress(Exception):
        writer.send(work())
