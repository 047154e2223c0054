import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from stylescope_kernels import conformance, driver, gpu, selection
from stylescope_kernels.conformance import first_use
from stylescope_kernels.driver import Card, find_card, torch_obstacle
from stylescope_kernels.selection import BackendError, BrokenBackendError, select_backend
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
    """A machine with a GPU, CuPy and torch. The check is cut down to two quick kernels."""
    monkeypatch.setattr(selection, "user_cache_path", lambda *names, **options: tmp_path / "cache")
    monkeypatch.setattr(selection, "find_card", lambda: H100)
    monkeypatch.setattr(
        conformance, "CHECKS", {name: conformance.CHECKS[name] for name in ("graph", "delta")}
    )
    install_torch(monkeypatch, tmp_path, "13.0")
    return install_cupy(monkeypatch)


@pytest.fixture
def checks_run(monkeypatch):
    def count(name="cuda", **options):
        twins.clear()
        assert select_backend(name, pytest.fail, **options).gpu
        assert all(twin.name == "cpu" for twin in twins)
        return len(twins)

    twins = []
    monkeypatch.setattr(
        first_use, "run_check", lambda *given: twins.append(given[2]) or conformance.run_check(*given)
    )
    return count


def break_delta(monkeypatch):
    source = gpu.source
    assert "fabs(" in source("delta")
    monkeypatch.setattr(gpu, "source", lambda stem: source(stem).replace("fabs(", "(", stem == "delta"))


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


def test_auto_leaves_an_untried_back_end_alone_but_gives_models_the_gpu(cupy, monkeypatch):
    monkeypatch.setattr(selection, "RAN_ON_GPU", ())
    warnings = []
    backend = select_backend("auto", warnings.append)
    assert (backend.name, backend.gpu, backend.torch_device) == ("cpu", None, "cuda")
    monkeypatch.setattr(selection, "find_spec", lambda name: None)
    select_backend("auto", warnings.append)
    assert ["the extra cuda13" in warning for warning in warnings] == [False, True]
    assert all(re.search("H100.*stylescope doctor.*backend=cuda", warning) for warning in warnings)
    assert select_backend("cpu", pytest.fail).torch_device == "cpu"


def test_the_docs_say_which_back_ends_have_run_on_a_gpu():
    page = (Path(__file__).parents[2] / "docs" / "backends.md").read_text()
    said = dict(re.findall(r"^\| `(cuda|rapids)` \|.*\| \**(Yes|No)\b[^|]*\|$", page, re.MULTILINE))
    assert said == {name: "Yes" if name in selection.RAN_ON_GPU else "No" for name in ("cuda", "rapids")}


def test_a_device_is_checked_once_and_again_when_anything_changes(cupy, checks_run, monkeypatch, tmp_path):
    monkeypatch.setattr(selection, "RAN_ON_GPU", ("cuda",))
    monkeypatch.setattr(first_use, "_SOURCES", sources := tmp_path / "sources")
    sources.mkdir()
    assert [checks_run("auto"), checks_run("auto"), checks_run("cuda")] == [2, 0, 0]
    runtime = cupy.cuda.runtime
    for change in (
        lambda: setattr(runtime, "driverGetVersion", lambda: 13010),
        lambda: setattr(runtime, "getDeviceProperties", lambda number: {"name": b"another"}),
        lambda: setattr(cupy, "__version__", "15"),
        lambda: (sources / "delta.cu").write_text("new"),
        lambda: install_rapids(monkeypatch),
    ):
        change()
        assert [checks_run(), checks_run()] == [2, 0]
    assert [checks_run("rapids"), checks_run("rapids")] == [2, 0]


def test_a_cache_that_cannot_be_written_only_means_checking_again(cupy, checks_run, tmp_path):
    (tmp_path / "file").touch()
    assert [checks_run(cache=tmp_path / "file") for _ in range(2)] == [2, 2]


def test_a_wrong_kernel_stops_a_named_back_end_and_sends_auto_to_the_cpu(cupy, monkeypatch):
    monkeypatch.setattr(selection, "RAN_ON_GPU", ("cuda",))
    with monkeypatch.context() as patch:
        break_delta(patch)
        with pytest.raises(BackendError, match=r"failed its check against the CPU .*\(delta: error"):
            select_backend("cuda")
        warnings = []
        backend = select_backend("auto", warnings.append)
        assert (backend.name, backend.torch_device) == ("cpu", "cuda")
        assert re.search("ran on the CPU.*delta: error", *warnings)
    assert select_backend("auto", pytest.fail).name == "cuda"


def test_libraries_that_import_but_see_no_gpu_are_refused(cupy, monkeypatch):
    install_rapids(monkeypatch)
    sys.modules["faiss"].get_num_gpus = lambda: 0
    with pytest.raises(BrokenBackendError, match="faiss-cpu overwrites it"):
        select_backend("rapids")
    sys.modules["cupy"].cuda.is_available = lambda: False
    for name in ("cuda", "rapids"):
        with pytest.raises(BackendError, match="no CUDA device"):
            select_backend(name)


def test_models_stay_on_the_cpu_if_torch_cannot_use_the_gpu(cupy, monkeypatch, tmp_path):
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


DRIVER = """
#include <stdlib.h>
#include <string.h>
int cuInit(unsigned flags) { return getenv("NO_DEVICE") ? 100 : flags; }
int cuDeviceGet(int *device, int number) { *device = 7; return number; }
int cuDeviceGetName(char *name, int room, int device) { strncpy(name, "Tesla T4", room); return device != 7; }
int cuDeviceGetAttribute(int *value, int key, int device) {
    *value = key == 75 ? 7 : key == 76 ? 5 : -1;
    return 0;
}
int cuDriverGetVersion(int *version) { *version = 12080; return 0; }
"""


@pytest.mark.skipif(not shutil.which("gcc"), reason="a stand-in for the driver needs gcc")
def test_the_card_is_read_from_the_driver(monkeypatch, tmp_path):
    load = driver.ctypes.CDLL
    monkeypatch.setattr(driver.ctypes, "CDLL", lambda name: load(tmp_path / name))
    assert find_card() is None
    command = ["gcc", "-shared", "-fPIC", "-x", "c", "-", "-o", tmp_path / "libcuda.so.1"]
    subprocess.run(command, input=DRIVER.encode(), check=True)
    assert (find_card(), find_card().extra) == (Card("Tesla T4", (7, 5), (12, 8)), "cuda12")
    monkeypatch.setenv("NO_DEVICE", "1")
    assert find_card() is None


def test_the_kernels_import_nothing_heavy():
    code = (
        "import pkgutil, sys, stylescope_kernels as k\n"
        "for module in pkgutil.walk_packages(k.__path__, 'stylescope_kernels.'): __import__(module.name)\n"
        "heavy = 'pandas torch cupy cuml cudf faiss umap sklearn stylescope'\n"
        "print(*set(heavy.split()) & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
