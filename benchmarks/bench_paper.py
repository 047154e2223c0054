"""Icard et al.'s whole sweep from vectors: 13 models, 30 seeds, both designs, three dimensions, inference.

python benchmarks/bench_paper.py DATA [--release FOLDER] [--backend NAME] [--models N] [--repeats N]

Times `run_study` on a loaded corpus, to its tables, with no cache and after a warm-up. It writes
results/paper.json. The targets are 1.5 times the release's speed on a CPU, and 2.5 s on an H100.
"""

import argparse
import json
import time
from collections import Counter
from pathlib import Path

from comparing import RELEASE_HELP, checkouts, run_job, save, spread
from stylescope import Corpus, load_corpus, run_study
from stylescope_kernels.selection import select_backend

SETTINGS = {
    "analyses": ["purity", "sensitivity"],
    "spaces": ["full", "umap2", "umap3", "umap10"],
    "cache": None,
}
TARGET = 1.5


def sweep(corpus: Corpus, **settings: object) -> dict:
    """Seconds, fits, and seconds by stage."""
    start = time.perf_counter()
    runs = [run_study(corpus, design=design, **SETTINGS, **settings).run for design in ("joint", "triplets")]
    stages = sum((Counter(run["seconds"]) for run in runs), Counter())
    return {
        "seconds": time.perf_counter() - start,
        "fits": sum(run["fits"] for run in runs),
        "stages": {stage: round(took, 2) for stage, took in stages.items()},
    }


def job(data: Path, backend: str, count: int) -> dict:
    corpus = load_corpus(data / "stylogen")
    models = list(corpus.vectors)[:count]
    # Kernels are compiled for each number of lanes: 16 seeds fill them all, and the triplets' map has one.
    run_study(corpus, backend=backend, seeds=16, models=models[:1], design="triplets", **SETTINGS)
    return sweep(corpus, backend=backend, seeds=30, models=models)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds stylogen/")
    parser.add_argument("--release", type=Path, help=RELEASE_HELP)
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--models", type=int, default=13, help="the first so many")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--job", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.job:
        print(json.dumps(job(arguments.data, arguments.backend, arguments.models)))
        return
    backend, folders = select_backend(arguments.backend), checkouts(arguments.release)
    given = arguments.data, "--backend", backend.name, "--models", arguments.models
    # They take turns, so that a machine whose speed drifts favours neither.
    turns = [
        {name: run_job(folder, __file__, *given) for name, folder in folders.items()}
        for _ in range(arguments.repeats)
    ]
    figures: dict = {"models": arguments.models}
    for name in folders:
        figures[name] = turns[-1][name] | {"seconds": spread([turn[name]["seconds"] for turn in turns])}
    if arguments.release:
        old, new = (figures[name]["seconds"]["median"] for name in folders)
        figures |= {"times_faster": round(old / new, 2), "target": TARGET}
    save("paper", figures, backend)


if __name__ == "__main__":
    main()
