"""Per-text dispersion on StyloGen against umap-learn's, in pattern (r) and scale, on any back end.

python benchmarks/check_dispersion.py DATA [--backend NAME] [--seeds N] [--table NAME]...
"""

import argparse
import sys
from pathlib import Path

import pandas as pd

from agreement import AS_PEERS, agreement
from stylescope import load_corpus
from stylescope.pipeline.config import STUDY_SETTINGS
from stylescope.runtime.resources import Resources
from stylescope.workspace import Workspace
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

    corpus, results = load_corpus(arguments.data / "stylogen"), []
    for table in arguments.table or TABLES:
        design, space = table.split("-")
        settings = {"design": design, "spaces": space, "seeds": PAPER_SEEDS[: arguments.seeds]}
        work = Workspace(
            corpus, STUDY_SETTINGS.from_python(settings | {"umap": AS_PEERS}), backend, Resources()
        )
        work.order_vectors()
        found = work.dispersion.droplevel("space", axis="columns")
        met, line = agreement(found.set_index(corpus.table["id"]), umap_learn_table(arguments.data, table))
        print(f"{table}: {line}; {'met' if met else 'MISSED'}", flush=True)
        results.append(met)
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
