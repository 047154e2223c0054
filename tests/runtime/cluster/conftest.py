"""Schedulers and workers as users start them, in processes of their own, on the loopback interface."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from stylescope.runtime.cluster import DaskOptions, open_executor
from stylescope.runtime.log import Log
from stylescope_kernels.backend import Backend
from support import standin

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster(ExitStack):
    """Workers have no nanny, so a dead one stays dead, and none has the client's home or cache."""

    def __init__(self, folder):
        pytest.importorskip("distributed", reason="needs the extra 'dask'")
        super().__init__()
        self.folder, file = folder, folder / "scheduler.json"
        self.scheduler = self._start("scheduler", ["--port", "0", "--scheduler-file", file], {})
        while not (file.exists() and file.read_text().endswith("}")):
            assert self.scheduler.poll() is None
            time.sleep(0.02)
        self.address = json.loads(file.read_text())["address"]

    def add_worker(self, threads=1, real_models=False, **variables):
        options = [self.address, "--no-nanny", "--nthreads", threads, "--local-directory", self.folder]
        return self._start(
            "worker", options + ["--preload", "support.standin"] * (not real_models), variables
        )

    def _start(self, kind, options, variables):
        environment = {"HOME": self.folder, "STANDIN": self.folder, "PYTHONPATH": os.pathsep.join(sys.path)}
        process = subprocess.Popen(
            [sys.executable, "-m", f"distributed.cli.dask_{kind}", *map(str, options), *LOOPBACK],
            env=environment | {"OMP_NUM_THREADS": "1"} | variables,
            cwd=self.folder,
            stderr=subprocess.DEVNULL,
        )
        self.callback(process.wait)
        self.callback(process.kill)
        return process

    @contextmanager
    def executor(self, backend="cpu", workers=2, timeout=120):
        options = DaskOptions(self.address, workers, timeout)
        with open_executor(options, backend, Backend(), Log()) as executor:
            yield executor

    def loads(self):
        """The process and folder of each loading of a model since the last call."""
        file = self.folder / "loads"
        lines = file.read_text().splitlines() if file.exists() else []
        file.unlink(missing_ok=True)
        return [(pid, Path(folder)) for pid, folder in (line.split(" ", 1) for line in lines)]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Two unlike workers, for the tests that leave them alive."""
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.add_worker(threads=1)
        cluster.add_worker(threads=3, STANDIN_PRECISION="float16")
        yield cluster


@pytest.fixture
def empty_cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture
def executor(cluster):
    with cluster.executor() as executor:
        cluster.loads()
        yield executor


@pytest.fixture
def model(tmp_path, monkeypatch):
    """The folder of a stand-in model, which this process can now load too."""
    monkeypatch.setitem(sys.modules, "stylescope.embedding.local", standin.as_module())
    return standin.make_model(tmp_path / "letters")
