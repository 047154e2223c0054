import os
import re
import shutil
import subprocess
import sys

import pytest

from stylescope.runtime.log import Log
from stylescope_kernels import driver, first_use, selection
from stylescope_kernels.driver import Card, find_card, torch_obstacle
from stylescope_kernels.selection import BackendError, BrokenBackendError, select_backend
from support.machine import install_driver, planted, with_gpu, write_cupy
from support.rapids import install_cupy, install_rapids

H100 = Card("H100", (9, 0), (13, 0))


def install_torch(monkeypatch, folder, cuda):
    """A torch that is built for this CUDA, and that cannot be imported."""
    (package := folder / f"site-{cuda}" / "torch").mkdir(parents=True)
    (package / "__init__.py").write_text("raise SystemExit('torch was imported')")
    (package / "version.py").write_text(f"cuda = {cuda!r}")
    monkeypatch.delitem(sys.modules, "torch", raising=False)
    monkeypatch.syspath_prepend(package.parent)


@pytest.fixture
def cupy(monkeypatch, tmp_path, emulated):
    """A machine with a GPU, CuPy and torch."""
    monkeypatch.setattr(selection, "find_card", lambda: H100)
    install_torch(monkeypatch, tmp_path, "13.0")
    return install_cupy(monkeypatch)


@pytest.fixture
def in_check(monkeypatch, tmp_path):
    """Sets code that runs in the check's own process, where the suite is cut down to two quick kernels."""
    monkeypatch.syspath_prepend(tmp_path)

    def install(code=""):
        # The suite is imported before CuPy is, so it is cut in place.
        cut = "from stylescope_kernels.conformance import CHECKS\n"
        cut += 'for name in set(CHECKS) - {"graph", "delta"}: del CHECKS[name]\n'
        write_cupy(tmp_path, cut + code)

    install()
    return install


@pytest.fixture
def was_checked(tmp_path, monkeypatch):
    """Selects a GPU back end whose check, if it is made, passes at once."""
    passed = subprocess.CompletedProcess([], 0, "first fault: \n")
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: passed)

    def select(name="cuda", cache=tmp_path / "cache"):
        log = Log()
        assert select_backend(name, pytest.fail, cache=cache, stage=log.stage).gpu
        return bool(log.seconds)

    return select


def test_without_a_gpu_auto_takes_the_cpu_quietly_and_names_fail_loudly(monkeypatch):
    monkeypatch.setattr(selection, "find_card", lambda: None)
    monkeypatch.setattr(selection, "find_spec", lambda name: None)
    backend = select_backend("auto", pytest.fail)
    assert (backend.name, backend.torch_device) == ("cpu", "cpu")
    needs = {
        "cuda": "needs CuPy",
        "reference": "needs umap-learn",
        "rapids": "cuML.* extra rapids",
        "x": "Choose",
    }
    for name, words in needs.items():
        with pytest.raises(BackendError, match=words):
            select_backend(name)


def test_auto_takes_cuda_once_it_passes_and_never_rapids(cupy, in_check, monkeypatch):
    install_rapids(monkeypatch)
    backend = select_backend("auto", pytest.fail)
    assert (backend.name, backend.torch_device) == ("cuda", "cuda")
    assert select_backend("cpu", pytest.fail).torch_device == "cpu"


def test_without_cupy_auto_says_what_to_install_and_gives_models_the_gpu(cupy, monkeypatch):
    monkeypatch.setattr(selection, "find_spec", lambda name: None)
    warnings = []
    backend = select_backend("auto", warnings.append)
    assert (backend.name, backend.gpu, backend.torch_device) == ("cpu", None, "cuda")
    assert re.search("ran on the CPU.*H100.*the extra cuda13", *warnings)


def test_a_device_is_checked_once_and_again_when_anything_changes(cupy, was_checked, monkeypatch, tmp_path):
    monkeypatch.setattr(first_use, "_SOURCES", sources := tmp_path / "sources")
    sources.mkdir()
    assert [was_checked("auto"), was_checked("auto"), was_checked("cuda")] == [True, False, False]
    runtime = cupy.cuda.runtime
    for change in (
        lambda: setattr(runtime, "driverGetVersion", lambda: 13010),
        lambda: setattr(
            runtime, "getDeviceProperties", lambda number: {"name": b"other", "totalGlobalMem": 1}
        ),
        lambda: setattr(cupy, "__version__", "15"),
        lambda: monkeypatch.setattr(sys, "prefix", "another environment"),
        lambda: (sources / "delta.cu").write_text("new"),
        lambda: (sources / "common.cuh").write_text("new"),
        lambda: install_rapids(monkeypatch),
    ):
        change()
        assert [was_checked(), was_checked()] == [True, False]
    assert [was_checked("rapids"), was_checked("rapids")] == [True, False]


def test_a_cache_that_cannot_be_written_only_means_checking_again(cupy, was_checked, tmp_path):
    (tmp_path / "file").touch()
    assert [was_checked(cache=tmp_path / "file") for _ in range(2)] == [True, True]


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (planted("fabs(step)", "step"), r"\(delta: error"),
        (
            "import os, sys; print('driver fault', file=sys.stderr); os._exit(9)",
            "died with status 9: driver fault",
        ),
    ],
    ids=["wrong", "crash"],
)
def test_a_failed_check_stops_a_named_back_end_and_sends_auto_to_the_cpu(
    cupy, in_check, tmp_path, code, words
):
    in_check(code)
    with pytest.raises(BrokenBackendError, match=f"failed its check against the CPU .*{words}"):
        select_backend("cuda", cache=tmp_path)
    warnings = []
    backend = select_backend("auto", warnings.append, cache=tmp_path)
    assert (backend.name, backend.torch_device) == ("cpu", "cuda")
    assert re.search(f"ran on the CPU.*{words}", *warnings)
    assert not list(tmp_path.glob("devices-*/*"))


def test_a_check_that_hangs_is_ended(cupy, in_check, monkeypatch):
    in_check("import time; time.sleep(100)")
    monkeypatch.setattr(first_use, "_MOST_SECONDS", 1)
    with pytest.raises(BrokenBackendError, match="did not end within 1 second"):
        select_backend("cuda")


@pytest.mark.parametrize(
    ("hidden", "code", "outcome"),
    [
        ("1", "", "1 skipped"),
        ("", planted("fabs(step)", "step"), "1 failed"),
        ("", "raise OSError", "1 error"),
    ],
    ids=["no card", "a wrong kernel", "CuPy does not start"],
)
def test_the_gpu_tests_are_skipped_only_where_there_is_no_card(emulated, tmp_path, hidden, code, outcome):
    (tmp_path / "test_it.py").write_text(
        "from stylescope_kernels.conformance import CHECKS, run_check\n"
        "from support.backends import real_gpu\n"
        "def test_delta(real_gpu): assert run_check(CHECKS['delta'], real_gpu).passed\n"
    )
    environment = os.environ | with_gpu(tmp_path, code) | ({"NO_DEVICE": "1"} if hidden else {})
    command = [sys.executable, "-m", "pytest", "-q", "--disable-plugin-autoload", "test_it.py"]
    ended = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert outcome in ended.stdout.splitlines()[-1]


def test_libraries_that_import_but_see_no_gpu_are_refused(cupy, monkeypatch):
    install_rapids(monkeypatch)
    sys.modules["faiss"].get_num_gpus = lambda: 0
    with pytest.raises(BrokenBackendError, match="faiss-cpu overwrites it"):
        select_backend("rapids")
    sys.modules["cupy"].cuda.is_available = lambda: False
    for name in ("cuda", "rapids"):
        with pytest.raises(BackendError, match="no CUDA device"):
            select_backend(name)


def test_models_stay_on_the_cpu_if_torch_cannot_use_the_gpu(cupy, was_checked, monkeypatch, tmp_path):
    install_torch(monkeypatch, tmp_path, None)
    warnings = []
    assert select_backend("cuda", warnings.append).torch_device == "cpu"
    assert "no CUDA" in warnings[0]


@pytest.mark.parametrize(
    ("built", "capability", "offered", "usable"),
    [
        ("13.0", (7, 5), (13, 0), True),
        ("12.8", (12, 0), (12, 4), True),
        ("12.6", (6, 1), (13, 0), True),
        ("13.0", (9, 0), (12, 8), False),
        ("13.0", (7, 0), (13, 0), False),
        ("12.6", (12, 0), (13, 0), False),
    ],
)
def test_torch_must_suit_the_driver_and_the_card(monkeypatch, tmp_path, built, capability, offered, usable):
    install_torch(monkeypatch, tmp_path, built)
    assert (torch_obstacle(Card("card", capability, offered)) is None) == usable


@pytest.mark.skipif(not shutil.which("gcc"), reason="a stand-in for the driver needs gcc")
def test_the_card_is_read_from_the_driver(monkeypatch, tmp_path):
    load = driver.ctypes.CDLL
    monkeypatch.setattr(driver.ctypes, "CDLL", lambda name: load(tmp_path / name))
    assert find_card() is None
    install_driver(tmp_path)
    assert (find_card(), find_card().extra) == (Card("Tesla T4", (7, 5), (12, 8)), "cuda12")
    monkeypatch.setenv("NO_DEVICE", "1")
    assert find_card() is None


def test_the_kernels_import_nothing_heavy():
    code = (
        "import pkgutil, sys, stylescope_kernels as k\n"
        "for module in pkgutil.walk_packages(k.__path__, 'stylescope_kernels.'): __import__(module.name)\n"
        "heavy = 'pandas torch cupy cuml cudf faiss umap sklearn stylescope platformdirs'\n"
        "print(*set(heavy.split()) & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
