"""The 390 joint 2-D fits of StyloGen with their graphs, and the whole command, against umap-learn.

python benchmarks/bench_sweep.py DATA [--backend cpu|cuda] [--repeats N] [--torchdr]

umap-learn runs one process a core. Every contestant is warmed up first, and that time is shown apart.
"""

import argparse
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd

from check_dispersion import PAPER_SEEDS, agreement
from stylescope import Corpus, load_corpus
from stylescope_kernels.backend import Backend
from stylescope_kernels.dispersion import centroid_distances
from stylescope_kernels.projection import project
from stylescope_kernels.selection import select_backend

Sweep = Callable[[list[np.ndarray], list[int]], list[np.ndarray]]


def on_backend(backend: Backend) -> Sweep:
    return lambda datasets, seeds: [fit.layouts[2] for fit in project(datasets, [2], seeds, backend=backend)]


def on_torchdr(device: str) -> Sweep:
    from torchdr import UMAP

    def fit(points: np.ndarray, seed: int) -> np.ndarray:
        model = UMAP(
            n_neighbors=15, min_dist=0.1, max_iter=500, backend=None, device=device, random_state=seed
        )
        return np.asarray(model.fit_transform(points.astype(np.float32)))

    return lambda datasets, seeds: [np.array([fit(points, seed) for seed in seeds]) for points in datasets]


def time_sweep(name: str, sweep: Sweep, corpus: Corpus, data: Path, repeats: int) -> float:
    """Print a contestant's times, host to host, and whether its dispersion is right. Gives the median."""
    datasets, times = list(corpus.vectors.values()), []
    start = time.perf_counter()
    sweep([datasets[0][:200]], PAPER_SEEDS[: 2 * Backend().threads])
    warm_up = time.perf_counter() - start
    for _ in range(repeats):
        start = time.perf_counter()
        layouts = sweep(datasets, PAPER_SEEDS)
        times.append(time.perf_counter() - start)
    labels = pd.factorize(corpus.table["group"])[0]
    columns = [centroid_distances(fits, labels, backend=Backend()).mean(axis=0) for fits in layouts]
    found = pd.DataFrame(dict(zip(corpus.vectors, columns, strict=True)), corpus.table["id"])
    print(f"{name}: {summary(times)}; warm-up {warm_up:.1f} s")
    print("   ", agreement(found.assign(all=found.mean(axis=1)), data, "joint-umap2")[1], flush=True)
    return statistics.median(times)


def summary(times: list[float]) -> str:
    return f"{statistics.median(times):.2f} s (median of {len(times)}, {min(times):.2f} to {max(times):.2f})"


def run_command(words: list[str], compiled: str) -> tuple[float, float]:
    """Seconds and peak gigabytes of one `stylescope` process, with Numba's cache in `compiled`."""
    start, quiet = time.perf_counter(), subprocess.DEVNULL
    command = [str(Path(sys.executable).with_name("stylescope")), *words]
    process = subprocess.Popen(
        command, stdout=quiet, stderr=quiet, env=os.environ | {"NUMBA_CACHE_DIR": compiled}
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {' '.join(command)}")
    return time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds stylogen/ and stylogen-expected/")
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--repeats", type=int, default=3, help="for stylescope; the peers run once")
    parser.add_argument("--torchdr", action="store_true", help="time TorchDR too (pip install torchdr)")
    arguments = parser.parse_args()
    backend, data = select_backend(arguments.backend), arguments.data
    device = backend.gpu.name if backend.gpu else "no GPU"
    libraries = ", ".join(f"{name} {version(name)}" for name in ("umap-learn", "numba", "numpy"))
    print(f"{platform.machine()}, {backend.threads} threads, {device}; {libraries}")

    # First, because a child's peak memory starts from its parent's.
    with tempfile.TemporaryDirectory() as folder:
        words = ["run", str(data / "stylogen"), f"backend={backend.name}", "--out", f"{folder}/out"]
        (first, _), *runs = (run_command(words, f"{folder}/compiled") for _ in range(1 + arguments.repeats))
    times, peak = [seconds for seconds, _ in runs], max(memory for _, memory in runs)
    print(
        f"whole command: {summary(times)}, {peak:.2f} GB; the first time, compiling, {first:.1f} s",
        flush=True,
    )

    corpus = load_corpus(data / "stylogen")
    ours = time_sweep(f"stylescope {backend.name}", on_backend(backend), corpus, data, arguments.repeats)
    peer = time_sweep("umap-learn", on_backend(select_backend("reference")), corpus, data, 1)
    if arguments.torchdr:
        torchdr = time_sweep("TorchDR", on_torchdr("cuda" if backend.gpu else "cpu"), corpus, data, 1)
        print(f"fits: {torchdr / ours:.1f} times TorchDR")
    targets = "100, and under 0.5 s on an H100" if backend.gpu else "25"
    print(f"fits: {peer / ours:.1f} times umap-learn (target {targets})")
    print(
        f"whole command: {peer / statistics.median(times):.1f} times those fits (CPU target 15, under 2 GB)"
    )


if __name__ == "__main__":
    main()
