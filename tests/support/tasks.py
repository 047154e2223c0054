"""Tasks for the executor's tests. Workers must be able to import them."""

import os
import signal
import time
import warnings

from stylescope.runtime.errors import InputError


def who(state, seconds=0.0):
    start = time.time()
    time.sleep(seconds)
    return os.getpid(), state.backend.name, state.backend.threads, start, time.time()


def chatter(state):
    state.log.note("a note")
    state.log.warn("a warning")
    warnings.warn("overflow", RuntimeWarning, stacklevel=1)


def refuse(state):
    raise InputError("x=1 is wrong.")


def lose_file(state):
    raise FileNotFoundError("no such weights")


def step_and_wait(state, file):
    """Report two steps, and a third only once the client has seen them."""
    state.advance(2)
    deadline = time.monotonic() + 60
    while not file.exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    state.advance(1)
    return file.exists()


def die(state):
    os.kill(os.getpid(), signal.SIGKILL)
