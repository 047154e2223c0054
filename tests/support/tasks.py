"""Tasks for the executor's tests. Workers must be able to import them."""

import os
import signal
import time
import warnings

from stylescope.runtime.errors import InputError


def who(station, seconds=0.0):
    start = time.time()
    time.sleep(seconds)
    return os.getpid(), station.backend.name, station.backend.threads, start, time.time()


def chatter(station):
    station.log.note("a note")
    station.log.warn("a warning")
    warnings.warn("overflow", RuntimeWarning, stacklevel=1)


def refuse(station):
    raise InputError("x=1 is wrong.")


def lose_file(station):
    raise FileNotFoundError("no such weights")


def step_and_wait(station, file):
    """Report two steps, and a third only once the client has seen them."""
    station.advance(2)
    deadline = time.monotonic() + 60
    while not file.exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    station.advance(1)
    return file.exists()


def die(station):
    os.kill(os.getpid(), signal.SIGKILL)
