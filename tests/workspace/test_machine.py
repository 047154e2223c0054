"""Whole studies on a GPU: the emulator, or the stand-in whose long kernels are left out."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from stylescope import InputError, load_corpus, run_study
from stylescope.workspace import machine
from stylescope_kernels import gpu
from stylescope_kernels.backend import Backend
from support.backends import emulated  # noqa: F401
from support.corpora import planted_corpus, rewriting_table
from support.device import Device, OutOfMemoryError
from support.emulator import backend_on, cupy_module, emulate, emulated_device
from support.free_device import FreeDevice
from support.machine import with_gpu

pytestmark = pytest.mark.usefixtures("emulated")

CORPUS = planted_corpus(rewriting_table(n=12))
QUICK = {"cache": None, "seeds": 1, "inference": {"permutations": 99, "bootstraps": 100}}


@pytest.fixture
def use(monkeypatch):
    """Makes a device the one that has passed its first-use check."""

    def install(device):
        backend = backend_on(device)
        monkeypatch.setattr(
            machine, "select_backend", lambda name, *_, **__: Backend() if name == "cpu" else backend
        )
        return device

    return install


@pytest.mark.parametrize(
    "settings",
    [{}, {"design": "triplets"}, {"purity": {"max_texts": 40}, "inference": {"max_texts": 10}}],
    ids=["joint", "triplets", "large"],
)
@pytest.mark.parametrize("memory_bytes", [10**9, 150_000])
def test_in_the_full_space_a_gpu_of_any_size_gives_the_cpus_tables(use, settings, memory_bytes):
    use(emulated_device(memory_bytes=memory_bytes))
    settings = QUICK | settings | {"spaces": "full"}
    found, expected = (run_study(CORPUS, backend=name, **settings) for name in ("auto", "cpu"))
    assert (found.run["backend"], found.run["warnings"]) == ("cuda", expected.run["warnings"])
    assert found.tables.keys() == expected.tables.keys()
    for name, table in expected.tables.items():
        assert_frame_equal(found.tables[name], table, atol=1e-6)


@pytest.mark.parametrize("memory_bytes", [10**9, 400_000])
def test_identical_vectors_land_on_one_point_on_a_gpu(use, memory_bytes):
    use(emulated_device(memory_bytes=memory_bytes))
    copies = np.r_[np.arange(40), np.arange(len(CORPUS.table) - 40)]
    corpus = replace(CORPUS, vectors={"twice": CORPUS.vectors["dull"][copies]})
    found = run_study(corpus, backend="cuda", analyses="purity", **QUICK).tables["map"][["x", "y"]].to_numpy()
    assert np.array_equal(found[:40], found[40:80]) and len(np.unique(found, axis=0)) == copies.max() + 1


FAULTS = {
    "a far neighbour": ("key >= open && key < mine", "key >= open && key < mine && j % 3", "the neighbours"),
    "short distances": ("sums[i][j] += step * step", "sums[i][j] += 0.99f * step * step", "the neighbours"),
    "a wrong centre": ("i < firsts[label + 1]; ++i", "i < firsts[label + 1] - 1; ++i", "the distances"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_run_catches_a_gpu_that_has_gone_wrong_since_its_check(use, monkeypatch, fault):
    right, wrong, words = FAULTS[fault]
    monkeypatch.setattr(gpu, "source", lambda stem, source=gpu.source: source(stem).replace(right, wrong))
    use(emulated_device())
    with pytest.raises(InputError, match=f"GPU failed, so there are no results: {words}.*backend=cpu"):
        run_study(CORPUS, backend="cuda", **QUICK)
    found, expected = (run_study(CORPUS, backend=name, **QUICK) for name in ("auto", "cpu"))
    assert (found.run["backend"], found.run["notes"]) == ("cpu", expected.run["notes"])
    (added,) = set(found.run["warnings"]) - set(expected.run["warnings"])
    assert f"the CPU did the work again: {words}" in added
    for name, table in expected.tables.items():
        assert_frame_equal(found.tables[name], table)


def test_an_error_of_cupy_is_explained_and_any_other_is_not_hidden(use):
    def failing(error):
        def run(launch):
            if launch.name == "kmeans":
                raise error
            emulate(launch)

        return Device(run)

    use(failing(OutOfMemoryError("Out of memory allocating 9 bytes.")))
    with pytest.raises(InputError, match=r"OutOfMemoryError: Out of memory allocating 9 bytes\. Run"):
        run_study(CORPUS, backend="cuda", spaces="full", **QUICK)
    assert run_study(CORPUS, spaces="full", **QUICK).run["backend"] == "cpu"
    loader = {"__name__": "cupy_backends.cuda.libs"}
    exec("def load(launch): raise ImportError('libcublas.so.13')", loader)
    use(Device(loader["load"]))
    warnings = run_study(CORPUS, spaces="full", **QUICK).run["warnings"]
    assert "again: ImportError: libcublas" in " ".join(warnings)
    use(failing(KeyError("ours")))
    with pytest.raises(KeyError):
        run_study(CORPUS, spaces="full", **QUICK)


def test_torch_hands_memory_back_before_the_kernels_and_cupy_after_them(use, monkeypatch):
    device, events = use(emulated_device()), []

    def noting(library):
        return lambda: events.append((library, device.traffic["launches"] > 0, device.used_bytes))

    monkeypatch.setitem(sys.modules, "cupy", cupy := cupy_module(device))
    cupy.get_default_memory_pool().free_all_blocks = noting("cupy")
    torch = SimpleNamespace(cuda=SimpleNamespace(empty_cache=noting("torch")), Tensor=type(None))
    monkeypatch.setitem(sys.modules, "torch", torch)
    run_study(CORPUS, **QUICK)
    assert events[0] == ("torch", False, 0)
    assert events[-1] == ("cupy", True, 0)


@pytest.mark.parametrize(("unused", "free", "releases"), [(50, 1050, 0), (500, 1000, 1)])
def test_a_large_pool_is_emptied_and_not_counted_on(monkeypatch, unused, free, releases):
    monkeypatch.setitem(
        sys.modules, "cupy", cupy := cupy_module(device := emulated_device(memory_bytes=1000))
    )
    cupy.get_default_memory_pool().free_bytes = lambda: unused
    assert (gpu.Gpu().free_bytes(), device.traffic["releases"]) == (free, releases)


@pytest.mark.slow
def test_the_papers_sweep_needs_at_most_200_transfers_each_way(use, data):
    device, corpus = use(FreeDevice()), load_corpus(data / "stylogen")
    spaces = ["full", "umap2", "umap3", "umap10"]
    runs = [run_study(corpus, design=design, spaces=spaces).run for design in ("joint", "triplets")]
    assert [(run["backend"], run["fits"]) for run in runs] == [("cuda", 1170), ("cuda", 10_530)]
    assert device.traffic["uploads"] <= 200 and device.traffic["downloads"] <= 200


@pytest.mark.slow
def test_the_bare_command_takes_the_gpu_and_measures_what_umap_learn_does(data, tmp_path):
    models = ["e5-base-v2", "xlm-roberta-large"]
    command = [
        Path(sys.executable).with_name("stylescope"),
        "run",
        data / "stylogen",
        "--out",
        tmp_path / "out",
    ]
    command += [
        "seeds=4",
        "style.max_texts=200",  # The emulator is slow.
        "umap.merge_identical=false",
        f"models=[{','.join(models)}]",
        f"cache={tmp_path}/cache",
    ]
    ended = subprocess.run(command, env=os.environ | with_gpu(tmp_path), capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    run = json.loads((tmp_path / "out/run.json").read_text())
    assert (run["config"]["backend"], run["backend"], run["device"]) == ("auto", "cuda", "emulated GPU")
    assert len(list(tmp_path.glob("cache/devices-v1/*"))) == 1

    found = pd.read_csv(tmp_path / "out/tables/dispersion.csv").query("space == 'umap2'")
    found = found.pivot(index="id", columns="model", values="distance")[models]
    expected = pd.read_csv(data / "stylogen-expected/joint-umap2.csv", index_col="id")[models]
    assert (found.corrwith(expected) > 0.95).all()
    assert (np.abs(found.mean() / expected.mean() - 1) < 0.1).all()
