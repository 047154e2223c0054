"""The whole command on synthetic vectors of growing size: its time, its memory and its report.

python benchmarks/bench_scale.py [--backend NAME] [--texts N]... [--width N] [KEY=VALUE]...

Each corpus has 12 groups and five features, and is run with 30 seeds. A small run first fills the
compilers' caches. For the GPU's target, give `--backend cuda --texts 1000000 --width 768`.
"""

import argparse
import json
import multiprocessing
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from measuring import machine, run_command
from stylescope_kernels.backend import Backend
from stylescope_kernels.neighbors_approximate import approximate_neighbors
from stylescope_kernels.selection import select_backend
from synthetic import embeddings


def write_corpus(folder: Path, texts: int, width: int) -> None:
    """Four authors, each with two imitators."""
    vectors, groups = embeddings(texts, width)
    ids = np.char.add("text", np.arange(texts).astype(str))
    labels = {"author": np.array([*"ABCD"])[groups % 4], "generator": np.array(["", "x", "y"])[groups // 4]}
    pd.DataFrame({"id": ids, "text": "", **labels}).to_parquet(folder / "corpus.parquet")
    features = vectors[:, :5] + 0.1 * np.random.default_rng(1).normal(size=(texts, 5))
    table = pd.DataFrame(features).add_prefix("feature").assign(id=ids)
    table.to_parquet(folder / "features.parquet")
    np.savez(folder / "vectors.npz", ids=ids, vectors=vectors)


def compile_descent(width: int) -> None:
    approximate_neighbors(embeddings(3000, width)[0], 15, 15, backend=Backend())


def apart(work, *arguments) -> None:
    """In a process of its own, so that its memory does not count towards the command's peak."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(work, arguments)


def measure(texts: int, width: int, settings: list[str]) -> tuple[float, float]:
    """Seconds for UMAP, and for the whole command."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        apart(write_corpus, folder, texts, width)
        files = ["--vectors", f"synthetic={folder}/vectors.npz", "--features", f"{folder}/features.parquet"]
        took, peak = run_command(
            ["run", f"{name}/corpus.parquet", *files, "--out", f"{name}/out", "cache=null", *settings]
        )
        run = json.loads((folder / "out/run.json").read_text(encoding="utf-8"))
        report = (folder / "out/report.html").stat().st_size / 1e6
    recall = run["neighbor_recall"].get("synthetic")
    print(
        f"{texts:,} x {width}: {took:.1f} s, {peak:.2f} GB, report {report:.1f} MB, "
        f"neighbours {f'at a recall of {recall:.3f}' if recall else 'exact'}"
    )
    print("   ", "; ".join(f"{stage} {time:.1f}" for stage, time in run["seconds"].items()), flush=True)
    return run["seconds"]["Fitting UMAP"], took


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("settings", nargs="*", metavar="KEY=VALUE")
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--texts", type=int, action="append")
    parser.add_argument("--width", type=int, default=384)
    arguments = parser.parse_args()
    backend, sizes = select_backend(arguments.backend), arguments.texts or [10_000, 100_000]
    settings = [f"backend={backend.name}", *arguments.settings]
    print(machine(backend, "pynndescent"), "\nWarming up:")
    if not backend.gpu:
        apart(compile_descent, arguments.width)
    measure(2500, arguments.width, settings)
    print("Timed:")
    times = np.array([measure(texts, arguments.width, settings) for texts in sizes])
    if len(sizes) > 1:
        umap, whole = times[-1] / times[0]
        print(f"{sizes[-1] / sizes[0]:g} times the texts: {whole:.1f} times as long; UMAP alone {umap:.1f}")
    print(
        "Targets: on two cores, 100,000 x 384 in under 4 GB and at most 15 times as long as 10,000; "
        "on an H100, 1,000,000 x 768 in under 60 s with its files; a report under 20 MB."
    )


if __name__ == "__main__":
    main()
