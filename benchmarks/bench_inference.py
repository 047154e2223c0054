"""How the time for testing correlations grows with the number of features.

python benchmarks/bench_inference.py [--release FOLDER] [--features N]... [--linked SHARE]... [--repeats N]

The corpus is synthetic: four groups of 100 texts and two models, in the full space. Of the features, none,
half or all are linked to the texts' distances, at correlations spread from 0.1 to 0.6. The release is timed
once, on the first of those shares. It writes results/inference.json. The target is at most 12 times as long
for ten times the features.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pandas as pd

from comparing import RELEASE_HELP, ROOT, run_job, save, spread
from stylescope import Corpus, load_corpus, run_study
from stylescope_kernels.backend import Backend

TEXTS, GROUPS, WIDTH = 400, 4, 64
TARGET = 12


def corpus(features: int, linked: float) -> Corpus:
    random, ids = np.random.default_rng(0), [f"text{number}" for number in range(TEXTS)]
    outlying = random.normal(size=(TEXTS, 1))
    vectors = {name: random.normal(size=(TEXTS, WIDTH)) * (4 + outlying) for name in ("first", "second")}
    r = np.zeros(features)
    r[: round(linked * features)] = np.linspace(0.1, 0.6, round(linked * features))
    values = r * outlying + np.sqrt(1 - r**2) * random.normal(size=(TEXTS, features))
    labels = pd.DataFrame({"id": ids, "text": [f"Text {own}." for own in ids]})
    table = load_corpus(labels.assign(author=[f"Author{n % GROUPS}" for n in range(TEXTS)])).table
    columns = pd.DataFrame(values, ids).add_prefix("feature").loc[table["id"]].reset_index(drop=True)
    rows = pd.Index(ids).get_indexer(table["id"])
    vectors = {name: own[rows].astype(np.float32) for name, own in vectors.items()}
    return Corpus(table.assign(text=""), "Synthetic", vectors=vectors, features=columns)


def study(features: int, linked: float, seed: int) -> tuple[float, float]:
    """The stage's seconds, and the share of tests that are significant. A new seed keeps no shuffle."""
    settings = {"analyses": ["sensitivity"], "spaces": ["full"], "backend": "cpu", "cache": None}
    results = run_study(corpus(features, linked), inference={"seed": seed}, **settings)
    significant = (results.tables["sensitivity"]["p_adjusted"] < 0.05).mean()
    return results.run["seconds"]["Testing correlations"], round(float(significant), 3)


def job(sizes: list[int], shares: list[float], repeats: int) -> dict:
    study(5, 1, 0)
    figures, seeds = {}, iter(range(1, 1 << 20))
    for linked in shares:
        runs = {size: [study(size, linked, next(seeds)) for _ in range(repeats)] for size in sizes}
        times = {size: [took for took, _ in own] for size, own in runs.items()}
        figures[f"{linked:.0%} linked"] = {
            "seconds": {size: spread(own) for size, own in times.items()},
            "significant": {size: own[0][1] for size, own in runs.items()},
            "growth": round(np.median(times[sizes[-1]]) / np.median(times[sizes[0]]), 1),
        }
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--release", type=Path, help=RELEASE_HELP)
    parser.add_argument("--features", type=int, action="append")
    parser.add_argument("--linked", type=float, action="append")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--job", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    sizes, shares = arguments.features or [50, 500], arguments.linked or [0.5, 0, 1]
    if arguments.job:
        print(json.dumps(job(sizes, shares, arguments.repeats)))
        return

    def measure(checkout: Path, linked: list[float], repeats: int) -> dict:
        given = [f"--features={size}" for size in sizes] + [f"--linked={share}" for share in linked]
        return run_job(checkout, __file__, *given, f"--repeats={repeats}")

    figures = {"current": measure(ROOT, shares, arguments.repeats), "most_growth": TARGET}
    if arguments.release:
        figures["release"] = measure(arguments.release, shares[:1], 1)
    save("inference", figures, Backend())


if __name__ == "__main__":
    main()
