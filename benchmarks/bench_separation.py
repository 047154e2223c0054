"""The kernel that tells styles apart, at the sizes that a study gives it.

python benchmarks/bench_separation.py [--backend cuda] [--texts N]... [--models N] [--width N]
"""

import argparse

import numpy as np
from threadpoolctl import threadpool_limits

from measuring import machine, seconds, summary
from stylescope_kernels.backend import Backend
from stylescope_kernels.selection import open_backend
from stylescope_kernels.separation import Labels, separation


def measure(texts: int, models: int, width: int, backend: Backend) -> str:
    """Time one block in which every source has three styles."""
    vectors = list(np.random.default_rng(0).standard_normal((models, texts, width), np.float32))
    contents, styles = np.divmod(np.arange(texts), 3)
    labels = Labels(np.zeros(texts, int), styles, contents, contents % 100)
    times = [seconds(lambda: separation(vectors, labels, backend=backend)) for _ in range(4)]
    return f"{models} x {texts:,} x {width}: {summary(times[1:])}, after a first call of {times[0]:.2f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--backend", default="cpu")
    parser.add_argument("--texts", type=int, action="append")
    parser.add_argument("--models", type=int, default=13)
    parser.add_argument("--width", type=int, default=768)
    arguments = parser.parse_args()
    backend = open_backend(arguments.backend)
    print(machine(backend))
    with threadpool_limits(1, "blas"):
        for texts in arguments.texts or [288, 2000, 4096]:
            print(measure(texts, arguments.models, arguments.width, backend), flush=True)


if __name__ == "__main__":
    main()
