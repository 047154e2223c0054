"""What the approximate neighbours that a CPU uses above 50,000 texts do to each text's dispersion.

python benchmarks/check_approximate_neighbors.py [DATA] [--texts N] [--seeds N]

The same vectors are laid out from their exact neighbours twice, with different seeds, and once from their
approximate ones. The first pair shows how far chance alone goes. With DATA the vectors are those of short
passages of real novels, as in check_large_dispersion.py. It writes results/approximate_neighbors.json.
"""

import argparse
from pathlib import Path

import numpy as np

from check_large_dispersion import passages
from comparing import save
from stylescope_kernels.backend import Backend
from stylescope_kernels.dispersion import centroid_distances
from stylescope_kernels.graph import fuzzy_graph
from stylescope_kernels.layout import fit_layouts
from stylescope_kernels.neighbors import nearest_neighbors
from stylescope_kernels.neighbors_approximate import ENOUGH_RECALL, approximate_neighbors
from stylescope_kernels.schedule import schedule
from stylescope_kernels.start import spectral_starts
from synthetic import embeddings

NEIGHBORS, WORDS = 15, 90
CPU = Backend()


def dispersions(vectors: np.ndarray, groups: np.ndarray, neighbors: list, seeds: range) -> np.ndarray:
    """(seeds, texts)."""
    plan = schedule(fuzzy_graph(*neighbors, backend=CPU))
    start = spectral_starts(plan.graph, vectors, [2], backend=CPU)[0][2]
    return centroid_distances(fit_layouts([plan], [start], seeds, backend=CPU)[0], groups, backend=CPU)


def agreement(found: np.ndarray, exact: np.ndarray, groups: np.ndarray) -> dict[str, float]:
    found, exact = found.mean(axis=0), exact.mean(axis=0)
    by_group = np.bincount(groups, found) / np.bincount(groups, exact)
    figures = {
        "r": np.corrcoef(found, exact)[0, 1],
        "scale": found.mean() / exact.mean(),
        "least_scale_of_a_group": by_group.min(),
        "greatest_scale_of_a_group": by_group.max(),
    }
    return {name: round(float(value), 3) for name, value in figures.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, nargs="?", help="the folder that holds british-fiction/")
    parser.add_argument("--texts", type=int, default=52_000)
    parser.add_argument("--seeds", type=int, default=16)
    arguments = parser.parse_args()
    texts, seeds = arguments.texts, arguments.seeds
    vectors, groups = passages(arguments.data, texts, WORDS) if arguments.data else embeddings(texts, 384)
    # At this size a run would sooner turn to the exact search than lengthen its lists, as larger ones do.
    for length in (NEIGHBORS, 2 * NEIGHBORS, 4 * NEIGHBORS):
        *approximate, recall = approximate_neighbors(vectors, NEIGHBORS, length, backend=CPU)
        if recall >= ENOUGH_RECALL:
            break
    exact = list(nearest_neighbors(vectors, NEIGHBORS, backend=CPU))
    first, second = np.split(dispersions(vectors, groups, exact, range(2 * seeds)), 2)
    found = dispersions(vectors, groups, approximate, range(seeds, 2 * seeds))
    figures = {
        "vectors": "british-fiction" if arguments.data else "synthetic",
        "texts": texts,
        "seeds": seeds,
        "list_length": length,
        "recall": round(recall, 3),
        "approximate_against_exact": agreement(found, first, groups),
        "exact_against_exact": agreement(second, first, groups),
    }
    save("approximate_neighbors", figures, CPU, "pynndescent")


if __name__ == "__main__":
    main()
