import subprocess
import sys

import pytest

from stylescope_kernels import selection
from stylescope_kernels.selection import BackendError, select_backend
from support.emulator import fake_cupy


def install_cupy(monkeypatch, cupy):
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    monkeypatch.setattr(selection, "find_spec", lambda name: cupy if name == "cupy" else None)


def test_without_cupy_auto_takes_the_cpu_and_names_fail_loudly(monkeypatch):
    install_cupy(monkeypatch, None)
    assert select_backend("auto", pytest.fail).name == "cpu"
    with pytest.raises(BackendError, match="needs CuPy"):
        select_backend("cuda")
    with pytest.raises(BackendError, match="needs umap-learn"):
        select_backend("reference")


def test_auto_takes_a_gpu_that_runs_a_kernel_and_warns_of_one_that_does_not(monkeypatch, emulated):
    install_cupy(monkeypatch, cupy := fake_cupy())
    assert select_backend("auto", pytest.fail).gpu.name == "emulated GPU"
    assert select_backend("cpu").gpu is None

    cupy.cuda.is_available, warnings = lambda: False, []
    assert select_backend("auto", warnings.append).name == "cpu"
    assert "no CUDA device" in warnings[0]
    with pytest.raises(BackendError, match="no CUDA device"):
        select_backend("cuda")


def test_the_kernels_import_nothing_heavy():
    code = (
        "import pkgutil, sys, stylescope_kernels as k\n"
        "for module in pkgutil.iter_modules(k.__path__): __import__('stylescope_kernels.' + module.name)\n"
        "print(*{'pandas', 'torch', 'cupy', 'umap', 'sklearn', 'stylescope'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
