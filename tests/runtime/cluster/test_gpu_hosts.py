"""Which workers a host with GPUs gets. dask-cuda and the back ends are stand-ins."""

import sys
from importlib.machinery import ModuleSpec
from types import SimpleNamespace

import pytest

from stylescope import InputError
from stylescope.runtime.cluster import DaskOptions, host, open_executor
from stylescope.runtime.log import Log
from stylescope_kernels.backend import Backend

dask = pytest.importorskip("dask", reason="needs the extra 'dask'")

WITH_GPU = Backend("cuda", torch_device="cuda")


def test_each_gpu_gets_a_worker_and_a_share_of_the_cores(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "dask_cuda", SimpleNamespace(LocalCUDACluster=dict))
    monkeypatch.setitem(sys.modules, "dask_cuda.utils", SimpleNamespace(get_n_gpus=lambda: 4))
    monkeypatch.setattr(dask.config, "set", lambda settings: None)
    asked = host.start(str(tmp_path), True, None, 32)
    assert (asked["n_workers"], asked["threads_per_worker"], asked["host"]) == (4, 8, "127.0.0.1")
    assert asked["security"] is True and asked["dashboard_address"] is None
    with pytest.raises(SystemExit, match="more than the 4 visible GPUs"):
        host.start(str(tmp_path), True, 5, 32)


def start(asked, here, message):
    """Return the warnings of a start that is given no time to succeed."""
    log = Log()
    with pytest.raises(InputError, match=message), open_executor(DaskOptions(timeout=1e-9), asked, here, log):
        pass
    return log.warnings


def test_without_dask_cuda_only_auto_goes_on_with_cpu_workers(monkeypatch):
    monkeypatch.setitem(sys.modules, "dask_cuda", None)
    assert "Install dask-cuda" in start("auto", WITH_GPU, "No workers started")[0]
    assert not start("cuda", WITH_GPU, r"backend=cuda\. Install dask-cuda")
    assert not start("cpu", Backend(), "No workers started")
    monkeypatch.setitem(sys.modules, "dask_cuda", SimpleNamespace(__spec__=ModuleSpec("dask_cuda", None)))
    assert not start("cuda", WITH_GPU, "No workers started")
