"""Exact neighbours against NN-descent on the CPU, to find the size from which the second is quicker.

python benchmarks/bench_neighbors.py [--texts N]... [--width N]
"""

import argparse
import time

from threadpoolctl import threadpool_limits

from measuring import machine, seconds
from stylescope_kernels.backend import Backend
from stylescope_kernels.neighbors import nearest_neighbors
from stylescope_kernels.neighbors_approximate import EXACT_UP_TO, approximate_neighbors
from synthetic import embeddings


def compare(texts: int, width: int) -> str:
    points, _ = embeddings(texts, width)
    exact = seconds(lambda: nearest_neighbors(points, 15, backend=Backend()))
    start = time.perf_counter()
    *_, recall = approximate_neighbors(points, 15, 15, backend=Backend())
    took = time.perf_counter() - start
    return f"{texts:,} x {width}: exact {exact:.1f} s; NN-descent {took:.1f} s at a recall of {recall:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--texts", type=int, action="append")
    parser.add_argument("--width", type=int, default=384)
    arguments = parser.parse_args()
    print(machine(Backend(), "pynndescent"), f"; exact up to {EXACT_UP_TO:,}", sep="")
    with threadpool_limits(1, "blas"):
        print("Warming up, with imports:", compare(3000, arguments.width))
        for texts in arguments.texts or [25_000, 50_000, 100_000]:
            print(compare(texts, arguments.width), flush=True)


if __name__ == "__main__":
    main()
