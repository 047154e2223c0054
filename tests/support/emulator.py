"""A stand-in for CuPy that compiles the real `.cu` files with g++ and runs them on the CPU.

It checks the kernels' logic, their launchers and the types of their arguments, and that nothing is
written past a buffer's ends. It says nothing of speed, nor of CuPy and the driver themselves.
"""

import ctypes
import re
import subprocess
import sys
import tempfile
import weakref
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np

from stylescope_kernels.backend import Backend
from stylescope_kernels.gpu import Gpu

FENCE = 256
POISON = 0xFF  # NaN as a float and -1 as an integer, so reading what was never written shows
DEFAULT_SHARED_BYTES = 48 * 1024
H100_SHARED_BYTES = 227 * 1024
H100_MEMORY_BYTES = 80 * 10**9


class Buffer:
    def __init__(self, shape, dtype):
        size = int(np.prod(shape)) * np.dtype(dtype).itemsize
        self.raw = np.full(size + 2 * FENCE, POISON, np.uint8)
        self.array = self.raw[FENCE:-FENCE].view(dtype).reshape(shape)

    @classmethod
    def holding(cls, array):
        buffer = cls(array.shape, array.dtype)
        buffer.array[...] = array
        return buffer

    def get(self):
        return self.array.copy()

    def astype(self, dtype):
        return self.allocate(Buffer.holding(self.array.astype(dtype)))

    @property
    def T(self):
        return SimpleNamespace(array=self.array.T)

    def dot(self, other):
        """As tensor cores do it: sums in float32, rounded to the type of the inputs."""
        sums = self.array.astype(np.float32) @ other.array.astype(np.float32)
        return self.allocate(Buffer.holding(sums.astype(self.array.dtype)))

    def intact(self):
        return (self.raw[:FENCE] == POISON).all() and (self.raw[-FENCE:] == POISON).all()


@cache
def build(code, options):
    code = re.sub(r"extern __shared__ (\w+) (\w+)\[\];", r"\1* \2 = (\1*)emulator::dynamic_shared;", code)
    names = re.findall(r"__global__ void\s+(?:__launch_bounds__\(\w+\)\s+)?(\w+)\(", code)
    code += "".join(f"\nEXPORT({name})" for name in names)
    header = Path(__file__).with_suffix(".hpp")
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "kernel.so")
        flags = [
            "-O2",
            "-march=native",
            "-fno-math-errno",
            "-fno-gnu-unique",
            "-U_FORTIFY_SOURCE",
            "-shared",
            "-fPIC",
        ]
        command = ["g++", *flags, *options, "-include", header, "-x", "c++", "-", "-o", library]
        subprocess.run(command, input=code.encode(), check=True)
        return ctypes.CDLL(str(library))


class Function:
    max_dynamic_shared_size_bytes = DEFAULT_SHARED_BYTES

    def __init__(self, entry, reverse):
        self.entry, self.reverse = entry, reverse
        entry.restype = ctypes.c_char_p

    def __call__(self, grid, block, values, shared_mem=0):
        assert grid[0] >= 1 and 1 <= block[0] <= 1024 and shared_mem <= self.max_dynamic_shared_size_bytes
        assert all(isinstance(value, Buffer | np.generic) for value in values), (
            "a host array reached a kernel"
        )
        buffers = [value for value in values if isinstance(value, Buffer)]
        types = "".join(
            f"{value.array.dtype.str[1:]}* " if isinstance(value, Buffer) else f"{value.dtype.str[1:]} "
            for value in values
        ).replace("f2", "u2")  # the sources read a float16 as its bits
        cells = [
            np.array(value.array.ctypes.data if isinstance(value, Buffer) else value) for value in values
        ]
        pointers = (ctypes.c_void_p * len(cells))(*(cell.ctypes.data for cell in cells))
        shared = Buffer((shared_mem,), np.uint8)
        memory = ctypes.c_void_p(shared.array.ctypes.data)
        expected = self.entry(types.encode(), pointers, grid[0], block[0], memory, self.reverse)
        assert expected is None, f"the kernel needs {expected.decode()}; it was given {types}"
        assert all(buffer.intact() for buffer in [*buffers, shared]), "the kernel wrote out of bounds"


def fake_cupy(reverse=False, shared_bytes=H100_SHARED_BYTES, memory_bytes=H100_MEMORY_BYTES):
    alive = weakref.WeakSet()

    def free_bytes():
        return memory_bytes - sum(buffer.array.nbytes for buffer in list(alive))

    def allocate(buffer):
        buffer.allocate = allocate
        alive.add(buffer)
        if free_bytes() < 0:
            raise MemoryError("the emulated device is out of memory")
        return buffer

    def raw_module(code, options):
        library = build(code, options)
        return SimpleNamespace(get_function=lambda name: Function(library[f"launch_{name}"], reverse))

    cuda = SimpleNamespace(
        is_available=lambda: True,
        runtime=SimpleNamespace(
            getDeviceProperties=lambda number: {"name": b"emulated GPU"},
            memGetInfo=lambda: (free_bytes(), memory_bytes),
            driverGetVersion=lambda: 13000,
            runtimeGetVersion=lambda: 13000,
        ),
        Device=lambda number: SimpleNamespace(attributes={"MaxSharedMemoryPerBlockOptin": shared_bytes}),
    )
    return SimpleNamespace(
        __version__="0",
        asarray=lambda array: allocate(Buffer.holding(array)),
        empty=lambda shape, dtype: allocate(Buffer(shape, dtype)),
        get_default_memory_pool=lambda: SimpleNamespace(free_bytes=lambda: 0),
        RawModule=raw_module,
        cuda=cuda,
    )


def emulated_backend(**options):
    with mock.patch.dict(sys.modules, cupy=fake_cupy(**options)):
        return Backend("cuda", gpu=Gpu())
