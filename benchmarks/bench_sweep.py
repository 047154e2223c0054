"""The 390 joint 2-D fits of StyloGen with their graphs, and the whole command, against umap-learn.

python benchmarks/bench_sweep.py DATA [--release FOLDER] [--backend NAME] [--repeats N] [--peer NAME]...
    [--peer-models N] [--peer-seeds N]

The peers are by default umap-learn as it comes and at its best, and cuML if it can run here. Their totals
are estimated from a sample of the fits: so many models, spread evenly, with so many seeds. With 13 and 30,
they are measured, and their dispersion is checked too. Every contestant is warmed up first, and the command
runs with no cache. They take turns, and a ratio is taken within each turn, since a machine's speed drifts.
It writes results/sweep.json, or sweep-haswell.json if it is held to AVX2.
"""

import argparse
import tempfile
import time
from functools import partial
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


class Fits:
    """A contestant that fits a sample of the sweep: so many models, spread evenly, with so many seeds."""

    def __init__(self, sweep: Sweep, corpus: Corpus, models: int, seeds: int) -> None:
        everything = list(corpus.vectors.values())
        chosen = np.linspace(0, len(everything) - 1, models).round().astype(int)
        self._sweep, self._corpus = sweep, corpus
        self._datasets, self._seeds = [everything[number] for number in chosen], PAPER_SEEDS[:seeds]
        self._share = models * len(self._seeds) / (len(everything) * len(PAPER_SEEDS))
        self._layouts: list[np.ndarray] = []
        sweep([points[:400] for points in self._datasets[:2]], self._seeds[: 8 * Backend().threads])

    def __call__(self) -> float:
        """The seconds that all fits would take, host to host."""
        start = time.perf_counter()
        self._layouts = self._sweep(self._datasets, self._seeds)
        return (time.perf_counter() - start) / self._share

    def describe(self, data: Path) -> dict:
        """What was timed and, if that was all, how the last turn's dispersion agrees with umap-learn's."""
        figures = {"models_timed": len(self._datasets), "seeds_timed": len(self._seeds)}
        if self._share < 1:
            return figures
        table = self._corpus.table
        labels = pd.factorize(table["group"])[0]
        columns = [centroid_distances(fits, labels, backend=Backend()).mean(axis=0) for fits in self._layouts]
        found = pd.DataFrame(dict(zip(self._corpus.vectors, columns, strict=True)), table["id"])
        met, line = agreement(found.assign(all=found.mean(axis=1)), umap_learn_table(data, "joint-umap2"))
        return figures | {"dispersion": line, "dispersion_met": met}


def time_command(checkout: Path, data: Path, backend: str) -> float:
    with tempfile.TemporaryDirectory() as out:
        words = "run", data / "stylogen", f"backend={backend}", "cache=null", "--out", f"{out}/out"
        return run_python(checkout, "-c", "from stylescope.cli import main; main()", *words)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds stylogen/ and stylogen-expected/")
    parser.add_argument("--release", type=Path, help=RELEASE_HELP)
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--repeats", type=int, default=5, help="turns, in each of which all run once")
    parser.add_argument("--peer", action="append", choices=PEERS)
    parser.add_argument("--peer-models", type=int, default=4)
    parser.add_argument("--peer-seeds", type=int, default=2 * Backend().threads)
    arguments = parser.parse_args()
    backend, data = select_backend(arguments.backend), arguments.data

    commands = {
        f"{name}_command": partial(time_command, folder, data, backend.name)
        for name, folder in checkouts(arguments.release).items()
    }
    for warm_up in commands.values():
        warm_up()
    corpus = load_corpus(data / "stylogen")
    fits = Fits(on_backend(backend), corpus, len(corpus.vectors), len(PAPER_SEEDS))
    peers = {}
    for name in arguments.peer or ["umap-learn", "umap-learn-best", "cuml"]:
        try:
            peers[name] = Fits(PEERS[name](backend), corpus, arguments.peer_models, arguments.peer_seeds)
        except (BackendError, ImportError) as error:
            print(f"{name}: not timed. {error}")

    ours = {"fits": fits, **commands}
    turns = pd.DataFrame(
        [{name: timer() for name, timer in (ours | peers).items()} for _ in range(arguments.repeats)]
    )
    figures: dict = {name: {"seconds": spread(list(turns[name]))} for name in ours}
    figures["fits"] |= fits.describe(data)
    figures |= {"peers": {}, "target": TARGET}
    for name, peer in peers.items():
        ratios = {own: spread(list(turns[name] / turns[own])) for own in ours}
        seconds = spread(list(turns[name]))
        figures["peers"][name] = {"seconds": seconds, **peer.describe(data), "times_as_long_as": ratios}
    save("sweep", figures, backend, "umap-learn")


if __name__ == "__main__":
    main()
