"""Every back end passes the suite, and the suite fails those that are broken."""

import re
from importlib.util import find_spec

import numpy as np
import pytest

from stylescope_kernels import gpu, projection
from stylescope_kernels.backend import Backend
from stylescope_kernels.conformance import CHECKS, checks_for, clustering, exact, layouts, run_check
from stylescope_kernels.selection import open_backend
from support.backends import ALL_KERNELS
from support.device import H100_SHARED_BYTES, Device
from support.emulator import backend_on, emulate
from support.rapids import install_rapids


def failures(backend):
    outcomes = (run_check(check, backend) for check in checks_for(backend.name))
    return [outcome for outcome in outcomes if not outcome.passed]


def test_the_cpu_conforms():
    assert failures(Backend()) == []


def test_the_cuda_sources_conform_and_the_suite_has_every_kernel_and_the_shapes_of_real_work(emulated):
    launches = []

    def noted(launch):
        seeds = launch.values[8] if launch.name == "grid_move" else 1
        launches.append((launch.name, launch.blocks // seeds, launch.threads, launch.shared_bytes))
        emulate(launch)

    assert failures(backend_on(Device(noted))) == []
    names, blocks, threads, shared_bytes = map(np.array, zip(*launches, strict=True))
    assert set(names) == ALL_KERNELS
    assert shared_bytes.max() > 0.99 * H100_SHARED_BYTES
    assert (threads[names == "fit"].max(), threads[names == "kmeans"].max()) == (512, 1024)
    assert blocks[names == "grid_move"].max() > 10


KERNEL_FAULTS = {
    "moves, full blocks": ("turn += blockDim.x)", "turn += 2 * blockDim.x)"),
    "moves, shared memory": (
        "(int*)(memory + n * DIMS)",
        "(int*)(memory + (n * DIMS < 12288 ? n * DIMS : 12288))",
    ),
    "moves, on the grid": ("blockIdx.x % blocks * blockDim.x", "0"),
    "k-means, full blocks": ("-= moves[labels[i]] + farthest", "-= 0"),
    "neighbours, crowded": ("rows[cell / count] * count", "cell / count * count"),
    "unconnected parts": ("(int)firsts[owner_of(a, firsts, graphs)] + tails", "tails"),
    "sets in a batch": ("noise(~seeds[lane], (unsigned)vertex", "noise(~seeds[lane], (unsigned)v"),
    "bundled shuffles": ("double sum = sums[place];", "double sum = 0;"),
    "nearest centres": ("first += AT_ONCE", "first += clusters"),
}


@pytest.mark.parametrize(
    ("check", "fault"),
    [*KERNEL_FAULTS.items(), ("moves, full blocks", ("/ UNDAMPED_PULLS, MOST", "* 0.f, MOST"))],
)
def test_a_fault_that_only_real_shapes_show_fails_its_check(emulated, monkeypatch, check, fault):
    source = gpu.source
    monkeypatch.setattr(gpu, "source", lambda stem: source(stem).replace(*fault))
    outcome = run_check(CHECKS[check], emulated())
    assert not outcome.passed
    assert not re.match(r"(?!Value)\w+Error", outcome.detail), "the fault itself went wrong"


def test_rapids_conforms_on_stand_ins(emulated, monkeypatch):
    install_rapids(monkeypatch)
    assert failures(open_backend("rapids")) == []


def test_a_real_gpu_conforms(real_gpu):
    assert failures(real_gpu) == []


@pytest.mark.skipif(not find_spec("cuml"), reason="needs the extra 'rapids'")
def test_rapids_conforms_on_a_real_gpu(real_gpu):
    assert failures(open_backend("rapids")) == []


@pytest.mark.slow
@pytest.mark.skipif(not find_spec("umap"), reason="needs umap-learn: install the extra 'reference'")
def test_umap_learn_conforms():
    assert failures(Backend("reference", threads=1)) == []


def after(spoil):
    """A fault that spoils a function's result."""
    return lambda function: lambda *arguments, **options: spoil(function(*arguments, **options))


def given(**changes):
    """A fault that ignores what some options were set to."""
    return lambda function: lambda *arguments, **options: function(*arguments, **options | changes)


def each_fit(spoil):
    return after(lambda batch: [spoil(fits) for fits in batch])


def one_missed(found):
    for values in found:
        values[7, -1] = values[7, -2]
    return found


def in_half_precision(search):
    return lambda points, *arguments, **options: search(points.astype(np.float16), *arguments, **options)


def not_descended(fit):
    return lambda plans, starts, seeds, **options: [
        starts[0] + np.random.default_rng(0).normal(0, 0.1, (len(seeds), *starts[0].shape))
    ]


FAULTS = {
    "squared distances": ("neighbours", exact, "nearest_neighbors", after(lambda f: (f[0], f[1] ** 2))),
    "wrong indices": ("neighbours", exact, "nearest_neighbors", after(lambda f: (f[0][::-1], f[1]))),
    "one neighbour twice": ("neighbours", exact, "nearest_neighbors", after(one_missed)),
    "half precision": ("neighbours", exact, "nearest_neighbors", in_half_precision),
    "weights off by 1%": ("graph", exact, "fuzzy_graph", after(lambda graph: graph**1.01)),
    "axes swapped": ("spectral start", exact, "spectral_starts", after(lambda f: ({2: f[0][2][:, ::-1]}, 1))),
    "single precision": ("dispersion", exact, "mean_distances", after(np.float32)),
    "a row short": ("dispersion", exact, "mean_distances", after(lambda found: found[:1])),
    "no sign": ("correlation", exact, "pair_correlations", after(np.abs)),
    "one shuffle lost": ("correlation", exact, "permutation_p", after(lambda p: p - 0.01)),
    "other samples": ("correlation", exact, "bootstrap_correlations", given(seed=2)),
    "NaN": ("delta", exact, "delta_distances", after(lambda found: np.where(found, found, np.nan))),
    "one start": ("k-means", clustering, "kmeans", given(starts=1)),
    "a cluster a point": ("k-means", clustering, "kmeans", after(lambda f: f * 0 + np.arange(f.shape[1]))),
    "8% too wide": ("layout, 2-D", projection, "fit_layouts", each_fit(lambda fits: 1.08 * fits)),
    "8% too tight": ("layout, 10-D", projection, "fit_layouts", each_fit(lambda fits: 0.92 * fits)),
    "rows moved": ("layout, 2-D", projection, "fit_layouts", each_fit(lambda fits: np.roll(fits, 4, axis=1))),
    "seed ignored": ("layout, 2-D", projection, "fit_layouts", each_fit(lambda fits: fits * 0 + fits[0])),
    "no descent": ("layout, 2-D", projection, "fit_layouts", not_descended),
    "too few neighbours": ("layout, 2-D", layouts, "project", given(neighbors=8)),
    "the fit handed back": ("layout, transform", layouts, "project", given(transform=False)),
    "a race": ("layout, repeated", projection, "fit_layouts", each_fit(lambda fits: fits + 1e-4 * len(fits))),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_broken_back_end_fails_by_its_figures(fault, monkeypatch):
    check, module, function, spoil = FAULTS[fault]
    monkeypatch.setattr(module, function, spoil(getattr(module, function)))
    outcome = run_check(CHECKS[check], Backend())
    assert not outcome.passed
    assert not re.match(r"(?!Value)\w+Error", outcome.detail), "the fault itself went wrong"


def test_a_broken_map_or_count_fails(monkeypatch, emulated):
    install_rapids(monkeypatch)
    monkeypatch.setattr(layouts, "tsne", lambda points, seed, backend: points[:, : 6 - 4 * bool(backend.gpu)])
    monkeypatch.setattr(exact, "rapids_ngrams", after(lambda f: (f[0].sign(), f[1]))(exact.rapids_ngrams))
    for check, words in {"t-SNE": "of the neighbours", "n-grams": "counts differ"}.items():
        outcome = run_check(CHECKS[check], open_backend("rapids"))
        assert not outcome.passed and words in outcome.detail
