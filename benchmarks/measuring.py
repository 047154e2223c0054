"""What the benchmarks share: naming the machine, timing a call, and weighing a whole command."""

import os
import platform
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

from stylescope_kernels.backend import Backend


def machine(backend: Backend, *libraries: str) -> str:
    device = backend.gpu.name if backend.gpu else "no GPU"
    versions = ", ".join(f"{name} {version(name)}" for name in (*libraries, "numba", "numpy"))
    return f"backend={backend.name}: {platform.machine()}, {backend.threads} threads, {device}; {versions}"


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def summary(times: list[float]) -> str:
    return f"{statistics.median(times):.2f} s (median of {len(times)}, {min(times):.2f} to {max(times):.2f})"


def run_command(words: list[str], compiled: str | None = None) -> tuple[float, float]:
    """Seconds and peak gigabytes of one `stylescope` process, with Numba's cache in `compiled` if given.

    The peak counts the pages of mapped files too, and starts from this process's own.
    """
    command = [str(Path(sys.executable).with_name("stylescope")), *words]
    environment = os.environ | ({"NUMBA_CACHE_DIR": compiled} if compiled else {})
    start, quiet = time.perf_counter(), subprocess.DEVNULL
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=quiet, stderr=quiet, env=environment).pid, 0)
    if status:
        sys.exit(f"This failed: {' '.join(command)}")
    return time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
