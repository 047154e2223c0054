"""What the NVIDIA driver says of this machine. Asking it directly needs neither CuPy nor torch."""

import ctypes
import runpy
import sys
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

_CAPABILITY_MAJOR, _CAPABILITY_MINOR = 75, 76  # in CUdevice_attribute


@dataclass(frozen=True)
class Card:
    """A GPU, with its compute capability and the newest CUDA that its driver runs."""

    name: str
    capability: tuple[int, int]
    cuda: tuple[int, int]

    @property
    def extra(self) -> str:
        """The extra that installs the CuPy for it."""
        return "cuda13" if self.cuda >= (13, 0) and self.capability >= (7, 5) else "cuda12"


def find_card() -> Card | None:
    """The first visible GPU, if there is one."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return None
    device, version, major, minor = (ctypes.c_int() for _ in range(4))
    name = ctypes.create_string_buffer(256)
    if (
        driver.cuInit(0)
        or driver.cuDeviceGet(ctypes.byref(device), 0)
        or driver.cuDeviceGetName(name, len(name), device)
        or driver.cuDeviceGetAttribute(ctypes.byref(major), _CAPABILITY_MAJOR, device)
        or driver.cuDeviceGetAttribute(ctypes.byref(minor), _CAPABILITY_MINOR, device)
        or driver.cuDriverGetVersion(ctypes.byref(version))
    ):
        return None
    return Card(name.value.decode(), (major.value, minor.value), divmod(version.value // 10, 100))


def torch_obstacle(card: Card) -> str | None:
    """Why the installed torch cannot use the card, if it cannot. Importing torch to ask takes seconds."""
    if not (spec := find_spec("torch")) or not spec.origin:
        return "torch is not installed"
    if not (built := runpy.run_path(str(Path(spec.origin).with_name("version.py")))["cuda"]):
        return "this build of torch has no CUDA"
    cuda = tuple(map(int, built.split(".")))
    if cuda[0] > card.cuda[0]:
        return f"torch is built for CUDA {built}, and the driver runs CUDA {card.cuda[0]}"
    # The cards that torch's wheels hold code for.
    oldest = (7, 5) if cuda >= (13, 0) else (7, 0) if cuda >= (12, 8) else (5, 0)
    if card.capability < oldest or (card.capability >= (10, 0) and cuda < (12, 8)):
        return f"torch's build for CUDA {built} has no code for the {card.name}"
    return None
