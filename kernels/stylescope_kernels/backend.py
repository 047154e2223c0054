"""Where kernels run. A back end is passed to every call; there is no global one."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

import numba
from numpy.typing import NDArray

from stylescope_kernels.compiling import compiler
from stylescope_kernels.gpu import Gpu

Array = NDArray[Any]
Item = TypeVar("Item")
Result = TypeVar("Result")

# Twins release the GIL and are spread over plain threads, each with outputs of its own, so no
# result depends on the thread count. A `twin_sum_*` may also reorder a sum to vectorise it: the order
# is fixed at compile time and depends on the length alone.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_ANY_ORDER = {"reassoc", "contract"}
twin = compiler(**_OPTIONS)
# These compile in a fraction of the time, and cannot make or return an array. Only a twin can call a step.
twin_in_place = compiler(**_OPTIONS, _nrt=False)
twin_sum_in_place = compiler(**_OPTIONS, _nrt=False, fastmath=_ANY_ORDER)
twin_step = numba.njit(**_OPTIONS, _nrt=False, no_cpython_wrapper=True)
twin_sum_step = numba.njit(**_OPTIONS, _nrt=False, no_cpython_wrapper=True, fastmath=_ANY_ORDER)


@dataclass(frozen=True)
class Backend:
    """`cpu`, `reference`, or `cuda` or `rapids` with their `gpu`, and the host threads that it may use."""

    name: str = "cpu"
    threads: int = numba.config.NUMBA_NUM_THREADS
    gpu: Gpu | None = None
    torch_device: str = "cpu"  # where embedding and language models run

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """Do the work for each item on host threads, and give the results in order."""
        items = list(items)
        if self.threads == 1 or len(items) < 2:
            return [work(item) for item in items]
        with ThreadPoolExecutor(self.threads) as pool:
            return list(pool.map(work, items))

    def among(self, tasks: int) -> Self:
        """The share of the threads left to each of so many tasks that run at once."""
        return replace(self, threads=max(1, self.threads // max(1, tasks)))

    def slices(self, count: int, most: int = 1 << 30) -> list[slice]:
        """Cut `range(count)` into enough pieces to keep every thread busy, none longer than `most`."""
        step = max(1, min(most, -(-count // (4 * self.threads))))
        return [slice(start, min(start + step, count)) for start in range(0, count, step)]
