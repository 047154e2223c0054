"""Each kernel against the machine's limits: the speed of its matrix products, and that of its memory.

python benchmarks/bench_limits.py [--backend NAME] [--texts N]

A kernel's floor is the longer of two times: its arithmetic at the first speed, and the bytes that it
must read at the second. Times are host to host, the best of three.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from unittest import mock

import numpy as np
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from measuring import machine, seconds
from stylescope_kernels import spectral
from stylescope_kernels.backend import Backend
from stylescope_kernels.delta import delta_distances
from stylescope_kernels.dispersion import mean_distances
from stylescope_kernels.graph import fuzzy_graph
from stylescope_kernels.kmeans import kmeans
from stylescope_kernels.layout import fit_layouts
from stylescope_kernels.neighbors import nearest_neighbors
from stylescope_kernels.permutation import permutation_p
from stylescope_kernels.schedule import FULL_RATE, NEGATIVES, schedule
from stylescope_kernels.selection import select_backend
from stylescope_kernels.start import spectral_starts
from synthetic import GROUPS, embeddings

WIDTH, SEEDS, DRAWS = 384, 32, 1999  # With so few shuffles, no test stops early.
SEEDING = 4  # k-means++ costs as much as this many passes of Lloyd's
OPERATIONS_A_WEIGHT = 20 * 80  # about 20 bisections, each with an exponential in float64
# A force in 2-D is 11 vector instructions. Each takes the slot of a multiply-add, which counts as two.
OPERATIONS_A_FORCE = 2 * 11


def best(work: Callable[[], object]) -> float:
    return min(seconds(work) for _ in range(3))


def limits(backend: Backend) -> tuple[float, float]:
    """Float32 operations and bytes a second."""
    if backend.gpu:
        import cupy

        side, square, long = 8192, cupy.ones((8192, 8192), np.float32), cupy.ones(1 << 28, np.float32)
        product, read = best(lambda: (square @ square)[0, 0].item()), best(lambda: long.max().item())
    else:
        side, square, long = 2048, np.ones((2048, 2048), np.float32), np.ones(1 << 28, np.float32)
        product = best(lambda: square @ square)
        read = best(lambda: backend.map(np.max, np.array_split(long, backend.threads)))
    return 2 * side**3 / product, long.nbytes / read


def kernels(n: int, backend: Backend) -> Iterator[tuple[str, Callable[..., object], float, float]]:
    """Each kernel's name, a call, its operations (those in float64 count twice) and its bytes."""
    points, groups = embeddings(n, WIDTH)
    yield "neighbors", partial(nearest_neighbors, points, 15), 2 * n * n * WIDTH, points.nbytes

    found = nearest_neighbors(points, 15, backend=backend)
    yield "graph", partial(fuzzy_graph, *found), found[0].size * OPERATIONS_A_WEIGHT, 12 * found[0].size

    plan = schedule(fuzzy_graph(*found, backend=backend))
    edges, steps = plan.graph.nnz, spectral._chebyshev_steps
    with mock.patch.object(spectral, "_chebyshev_steps", wraps=steps) as rounds:
        start = spectral_starts(plan.graph, points, [2], backend=Backend())[0][2]
    products = sum(len(steps(*call.args)) + 1 for call in rounds.call_args_list)
    yield "spectral", partial(spectral_starts, plan.graph, points, [2]), 0, products * (8 * edges + 192 * n)

    fit = partial(fit_layouts, [plan], [start], range(SEEDS))
    forces = plan.rates.sum(dtype=float) / FULL_RATE * (plan.epochs - 1) * (1 + NEGATIVES) * SEEDS
    yield "layout", fit, forces * OPERATIONS_A_FORCE, 12 * edges * plan.epochs

    (layouts,) = fit(backend=backend)
    passes = np.mean([KMeans(GROUPS, n_init=1, random_state=0).fit(xy).n_iter_ for xy in layouts]) + SEEDING
    yield "kmeans", partial(kmeans, layouts, GROUPS), 10 * passes * layouts.size * GROUPS * 8, layouts.nbytes

    yield "dispersion", partial(mean_distances, [points[None]], [groups]), 0, 2 * points.nbytes

    series, features, units = points[:192, :28].T, points[:192, 28:33].T, np.arange(192)
    shuffle = partial(permutation_p, series, features, 96, units // 96, units, draws=DRAWS, seed=0)
    yield "correlation", shuffle, 4 * DRAWS * series.size * len(features), 0

    scores = points[:3000].astype(np.float64)
    yield "delta", partial(delta_distances, scores, "cosine"), 4 * scores.size * len(scores), 8 * 3000**2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--texts", type=int, default=20_000)
    arguments = parser.parse_args()
    backend = select_backend(arguments.backend)
    arithmetic, memory = limits(backend)
    print(machine(backend), f"; {arithmetic / 1e9:.0f} GFLOP/s, {memory / 1e9:.1f} GB/s", sep="")
    with threadpool_limits(1, "blas"):
        for name, call, operations, size in kernels(arguments.texts, backend):
            floor, bound = max((operations / arithmetic, "arithmetic"), (size / memory, "memory"))
            took = best(partial(call, backend=backend))
            print(
                f"{name}: {took:.3f} s; floor {floor:.4f} s by {bound}, {floor / took:.0%} of it", flush=True
            )


if __name__ == "__main__":
    main()
