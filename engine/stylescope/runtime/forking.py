"""Shares work that holds Python's lock among copies of this process, which need no time to start."""

import gc
import io
import multiprocessing
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import TypeVar

Item = TypeVar("Item")
Answer = TypeVar("Answer")

_MOST_PROCESSES = 6


def map_forked(function: Callable[[Item], Answer], items: Sequence[Item]) -> list[Answer]:
    """Return the function's answer for each item, in order. Only on Linux, where forking is safe, are they
    computed on several cores. What a copy fails to do is done again here, so errors are raised as usual.
    """
    from joblib import cpu_count

    shares = min(cpu_count(), len(items) // 2, _MOST_PROCESSES)
    if shares < 2 or sys.platform != "linux" or multiprocessing.current_process().daemon:
        return [function(item) for item in items]
    context, copies = multiprocessing.get_context("fork"), []
    answers: dict[int, Answer] = {}
    try:
        for first in range(1, shares):
            reader, writer = context.Pipe(duplex=False)
            share = {place: items[place] for place in range(first, len(items), shares)}
            copy = context.Process(target=_serve, args=(function, share, reader, writer), daemon=True)
            with writer, suppress(OSError):  # The system may have no room for another process.
                copy.start()
                copies.append((copy, reader))
        answers |= {place: function(items[place]) for place in range(0, len(items), shares)}
        for _, reader in copies:
            with suppress(EOFError, OSError):
                answers |= reader.recv()
    finally:
        for copy, reader in copies:
            copy.kill()
            copy.join()
            reader.close()
    return [answers[place] if place in answers else function(item) for place, item in enumerate(items)]


def _serve(
    function: Callable[[Item], Answer], share: dict[int, Item], reader: Connection, writer: Connection
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends its copies.
    sys.stdout = sys.stderr = io.StringIO()  # Another thread of the parent may have held their locks.
    gc.freeze()  # The parent's objects, such as arrays on a GPU, are not this copy's to free.
    reader.close()  # so that sending fails, and does not wait, if the parent is gone
    with suppress(Exception):
        writer.send({place: function(item) for place, item in share.items()})
