"""The only code that touches CuPy: move arrays, compile a `.cu` file, launch a kernel."""

import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

DeviceArray = Any


def source(stem: str) -> str:
    """The CUDA source of a kernel's module."""
    return Path(__file__).with_name(f"{stem}.cu").read_text(encoding="utf-8")


def compile_options(constants: Mapping[str, object]) -> tuple[str, ...]:
    """Compiler options that define the given macros."""
    return ("--std=c++17", *(f"-D{name}={value}" for name, value in constants.items()))


class Gpu:
    """The first visible CUDA device. CuPy keeps what it compiles on disk between runs."""

    def __init__(self) -> None:
        import cupy

        self._cupy = cupy
        self._modules: dict[tuple[str, tuple[str, ...]], Any] = {}
        self._lock = threading.Lock()
        self.name: str = cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
        self.shared_bytes: int = cupy.cuda.Device(0).attributes["MaxSharedMemoryPerBlockOptin"]

    def free_bytes(self) -> int:
        """The memory that can still be had, counting what CuPy's pool holds unused."""
        return self._cupy.cuda.runtime.memGetInfo()[0] + self._cupy.get_default_memory_pool().free_bytes()

    def upload(self, array: NDArray[Any], dtype: DTypeLike) -> DeviceArray:
        return self._cupy.asarray(np.ascontiguousarray(array, dtype))

    def empty(self, shape: tuple[int, ...], dtype: DTypeLike) -> DeviceArray:
        return self._cupy.empty(shape, dtype)

    def download(self, array: DeviceArray) -> NDArray[Any]:
        return array.get()

    def halves(self, array: DeviceArray) -> DeviceArray:
        return array.astype(np.float16)

    def products(self, left: DeviceArray, right: DeviceArray) -> DeviceArray:
        """Each row of `left` times each of `right`. cuBLAS sums float16 in float32, on tensor cores."""
        return left.dot(right.T)

    def launch(
        self,
        kernel: str,
        arguments: Sequence[DeviceArray | int | np.generic],
        *,
        blocks: int,
        threads: int,
        shared_bytes: int = 0,
        constants: Mapping[str, object] | None = None,
    ) -> None:
        """Run `stem.function` on a line of blocks. Python integers are passed as C `int`."""
        stem, name = kernel.split(".")
        options = compile_options(constants or {})
        values = tuple(np.int32(value) if isinstance(value, int) else value for value in arguments)
        with self._lock:
            if (stem, options) not in self._modules:
                self._modules[stem, options] = self._cupy.RawModule(code=source(stem), options=options)
            function = self._modules[stem, options].get_function(name)
            if shared_bytes:
                function.max_dynamic_shared_size_bytes = shared_bytes
            function((blocks,), (threads,), values, shared_mem=shared_bytes)
