"""Fixtures that run one test body on each twin."""

import shutil

import pytest

from stylescope_kernels.backend import Backend
from stylescope_kernels.selection import BackendError, select_backend
from support.emulator import emulated_backend


@pytest.fixture(scope="session")
def emulated():
    """Makes a back end that runs the `.cu` files on the CPU."""
    if not shutil.which("g++"):
        pytest.skip("running the CUDA sources on the CPU needs g++")
    return emulated_backend


@pytest.fixture(scope="session")
def real_gpu():
    try:
        return select_backend("cuda")
    except BackendError:
        pytest.skip("needs a GPU and CuPy")


@pytest.fixture(params=["cpu", "emulated", "cuda"])
def backend(request):
    if request.param == "cuda":
        return request.getfixturevalue("real_gpu")
    return Backend("cpu") if request.param == "cpu" else request.getfixturevalue("emulated")()
