"""Per-text dispersion on StyloGen against umap-learn's, in pattern (r) and scale, on any back end.

python benchmarks/check_dispersion.py DATA [--backend NAME] [--seeds N] [--table NAME]...
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from agreement import agreement
from stylescope import load_corpus
from stylescope.analysis.dispersion import distances
from stylescope.workspace.spaces import UmapOptions, place
from stylescope.pipeline.config import STUDY_SETTINGS
from stylescope.corpus.design import Design
from stylescope.runtime.log import Log
from stylescope_kernels.backend import Backend
from stylescope_kernels.selection import select_backend

TABLES = ["joint-umap2", "joint-umap3", "joint-umap10", "triplets-umap2"]
PAPER_SEEDS = STUDY_SETTINGS.load(["study=icard2026"]).seeds


def named_backend(name: str) -> Backend:
    """As `select_backend`, but `emulated` runs the CUDA sources on the CPU."""
    if name != "emulated":
        return select_backend(name)
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    from support.emulator import emulated_backend

    return emulated_backend()


def umap_learn_table(data: Path, name: str) -> pd.DataFrame:
    """The dispersions (ids, models and `all`) of one of the TABLES."""
    return pd.read_csv(data / "stylogen-expected" / f"{name}.csv", index_col="id")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds stylogen/ and stylogen-expected/")
    parser.add_argument("--backend", default="auto", help="'emulated' runs the CUDA sources on the CPU")
    parser.add_argument("--seeds", type=int, default=30)
    parser.add_argument("--table", action="append", choices=TABLES)
    arguments = parser.parse_args()
    backend = named_backend(arguments.backend)

    corpus, log = load_corpus(arguments.data / "stylogen"), Log()
    design, results = Design(corpus.table, None, log), []
    for table in arguments.table or TABLES:
        kind, space = table.split("-")
        sets = design.triplets() if kind == "triplets" else [np.arange(len(corpus.table))]
        placements = place(
            corpus.vectors, sets, [space], PAPER_SEEDS[: arguments.seeds], UmapOptions(), backend, log
        )
        found = distances(placements, design, first_only=False, backend=backend).droplevel(
            "space", axis="columns"
        )
        met, line = agreement(found.set_index(corpus.table["id"]), umap_learn_table(arguments.data, table))
        print(f"{table}: {line}; {'met' if met else 'MISSED'}", flush=True)
        results.append(met)
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
