"""One 2-D fit with one seed, neighbours included, against umap-learn on all cores, by the number of texts.

python benchmarks/bench_single_fit.py [--texts N]... [--backend NAME]

umap-learn is given no seed, since a seed would keep it to one core. The vectors are synthetic, with 384
dimensions, and both are warmed up first. It writes results/single_fit.json.
"""

import argparse
from functools import partial

import numpy as np
from umap import UMAP

from comparing import save
from measuring import seconds
from peers import on_backend
from stylescope_kernels.selection import select_backend
from synthetic import embeddings

WIDTH = 384
_APPROXIMATE_FROM = 4096  # texts, from which umap-learn searches with other code, which it must compile


def umap_learn(points: np.ndarray) -> None:
    UMAP(compatibility_layout=True).fit(points)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--texts", type=int, action="append")
    parser.add_argument("--backend", default="auto")
    arguments = parser.parse_args()
    backend, sizes = select_backend(arguments.backend), arguments.texts or [300, 1000, 3000, 10_000, 30_000]
    vectors, sweep = embeddings(max(sizes), WIDTH)[0], on_backend(backend)
    contestants = {"stylescope": lambda points: sweep([points], [0]), "umap-learn": umap_learn}
    for fit in contestants.values():
        fit(vectors[:300])
    if max(sizes) >= _APPROXIMATE_FROM:
        umap_learn(vectors[:_APPROXIMATE_FROM])
    figures = {}
    for size in sizes:
        ours, theirs = (seconds(partial(fit, vectors[:size])) for fit in contestants.values())
        figures[size] = {
            "seconds": round(ours, 2),
            "umap_learn_seconds": round(theirs, 2),
            "times_faster": round(theirs / ours, 1),
        }
    save("single_fit", {"texts": figures}, backend, "umap-learn")


if __name__ == "__main__":
    main()
