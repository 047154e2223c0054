"""The 390 joint 2-D fits of StyloGen with their graphs, and the whole command, against umap-learn.

python benchmarks/bench_sweep.py DATA [--release FOLDER] [--backend NAME] [--repeats N] [--peer NAME]...
    [--peer-models N] [--peer-seeds N]

The peers are by default umap-learn as it comes and at its best, and cuML if it can run here. Their totals
are estimated from a sample of the fits: so many models, spread evenly, with so many seeds. With 13 and 30,
they are measured, and their dispersion is checked too. Every contestant is warmed up first, and the command
runs with no cache. It writes results/sweep.json, or sweep-haswell.json if it is held to AVX2.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from agreement import agreement
from check_dispersion import PAPER_SEEDS, umap_learn_table
from comparing import RELEASE_HELP, checkouts, run_python, save, spread
from peers import PEERS, Sweep, on_backend
from stylescope import Corpus, load_corpus
from stylescope_kernels.backend import Backend
from stylescope_kernels.dispersion import centroid_distances
from stylescope_kernels.selection import BackendError, select_backend

TARGET = 40  # the whole command against umap-learn's fits, on a CPU


def time_sweep(sweep: Sweep, corpus: Corpus, data: Path, repeats: int, sample: tuple[int, int]) -> dict:
    """A contestant's seconds for all fits, host to host, from those for a `sample` of models and seeds."""
    everything = list(corpus.vectors.values())
    datasets = [everything[i] for i in np.linspace(0, len(everything) - 1, sample[0]).round().astype(int)]
    seeds, times = PAPER_SEEDS[: sample[1]], []
    share = len(datasets) * len(seeds) / (len(everything) * len(PAPER_SEEDS))
    sweep([points[:400] for points in datasets[:2]], seeds[: 8 * Backend().threads])
    for _ in range(repeats):
        start = time.perf_counter()
        layouts = sweep(datasets, seeds)
        times.append((time.perf_counter() - start) / share)
    figures = {"seconds": spread(times), "models_timed": len(datasets), "seeds_timed": len(seeds)}
    if share < 1:
        return figures
    labels = pd.factorize(corpus.table["group"])[0]
    columns = [centroid_distances(fits, labels, backend=Backend()).mean(axis=0) for fits in layouts]
    found = pd.DataFrame(dict(zip(corpus.vectors, columns, strict=True)), corpus.table["id"])
    met, line = agreement(found.assign(all=found.mean(axis=1)), umap_learn_table(data, "joint-umap2"))
    return figures | {"dispersion": line, "dispersion_met": met}


def time_commands(folders: dict[str, Path], data: Path, backend: str, repeats: int) -> dict:
    """Each checkout's seconds for the whole command. They take turns, and the first turn only warms up."""

    def run(checkout: Path) -> float:
        with tempfile.TemporaryDirectory() as out:
            words = "run", data / "stylogen", f"backend={backend}", "cache=null", "--out", f"{out}/out"
            return run_python(checkout, "-c", "from stylescope.cli import main; main()", *words)[0]

    turns = [{name: run(folder) for name, folder in folders.items()} for _ in range(1 + repeats)]
    return {name: spread([turn[name] for turn in turns[1:]]) for name in folders}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds stylogen/ and stylogen-expected/")
    parser.add_argument("--release", type=Path, help=RELEASE_HELP)
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--repeats", type=int, default=3, help="for stylescope; the peers run once")
    parser.add_argument("--peer", action="append", choices=PEERS)
    parser.add_argument("--peer-models", type=int, default=4)
    parser.add_argument("--peer-seeds", type=int, default=2 * Backend().threads)
    arguments = parser.parse_args()
    backend, data = select_backend(arguments.backend), arguments.data

    commands = time_commands(checkouts(arguments.release), data, backend.name, arguments.repeats)
    corpus = load_corpus(data / "stylogen")
    whole = len(corpus.vectors), len(PAPER_SEEDS)
    ours = time_sweep(on_backend(backend), corpus, data, arguments.repeats, whole)
    figures: dict = {"command_seconds": commands, "fits": ours, "peers": {}, "target": TARGET}
    for name in arguments.peer or ["umap-learn", "umap-learn-best", "cuml"]:
        try:
            sweep = PEERS[name](backend)
        except (BackendError, ImportError) as error:
            print(f"{name}: not timed. {error}")
            continue
        peer = time_sweep(sweep, corpus, data, 1, (arguments.peer_models, arguments.peer_seeds))
        against = {"fits": ours["seconds"]} | {f"{own}_command": took for own, took in commands.items()}
        ratios = {own: round(peer["seconds"]["median"] / took["median"], 1) for own, took in against.items()}
        figures["peers"][name] = peer | {"times_as_long_as": ratios}
    save("sweep", figures, backend, "umap-learn")


if __name__ == "__main__":
    main()
