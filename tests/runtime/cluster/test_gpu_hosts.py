"""Which workers a host with GPUs gets. dask-cuda and the back ends are stand-ins."""

import sys
from types import SimpleNamespace

import pytest

from stylescope import InputError
from stylescope.runtime.cluster import connection, host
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
    with pytest.raises(SystemExit, match="more than the 4 visible GPUs"):
        host.start(str(tmp_path), True, 5, 32)


def test_without_dask_cuda_only_auto_goes_on_with_cpu_workers(monkeypatch):
    monkeypatch.setattr(connection, "find_spec", lambda name: None)
    log = Log()
    assert not connection._can_use_gpus("auto", WITH_GPU, log)
    assert "Install dask-cuda" in log.warnings[0]
    with pytest.raises(InputError, match=r"backend=cuda\. Install dask-cuda"):
        connection._can_use_gpus("cuda", WITH_GPU, log)
    monkeypatch.setattr(connection, "find_spec", lambda name: True)
    assert connection._can_use_gpus("auto", WITH_GPU, log)
    assert not connection._can_use_gpus("cpu", Backend(), log)


def test_workers_with_and_without_a_gpu_are_not_mixed():
    client = SimpleNamespace(run=lambda *_, **__: {"a": {"choice": "cuda"}, "b": {"choice": "cpu"}})
    with pytest.raises(InputError, match="different back ends, 'cpu', 'cuda'"):
        connection._describe_workers(client, "auto", Log())
