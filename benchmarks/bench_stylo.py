"""Time `study=stylo`, report included, against Delta on whole texts in the release.

    python benchmarks/bench_stylo.py BRITISH_FICTION RELEASE [--rounds N]

RELEASE is a checkout of the release, db3fd8e, which runs `analyses=[delta] chunk_words=null`. The two whole
commands take turns, each with an empty cache of results, after a run of each that compiles its kernels.
Exits with 1 if the median time of this checkout is over 1.5 times the release's.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from comparing import RELEASE_HELP, checkouts, run_python, save, spread
from stylescope_kernels.backend import Backend

MOST_RATIO = 1.5
KEYS = {"release": ["analyses=[delta]", "chunk_words=null"], "current": ["study=stylo"]}


def seconds(checkout: Path, books: Path, keys: list[str]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        words = "run", books, *keys, "backend=cpu", f"cache={folder}/cache", "--out", f"{folder}/results"
        return run_python(checkout, "-c", "from stylescope.cli import main; main()", *words)[0]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("books", type=Path)
    parser.add_argument("release", type=Path, help=RELEASE_HELP)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    folders = checkouts(arguments.release)
    turns = [
        {name: seconds(folder, arguments.books, KEYS[name]) for name, folder in folders.items()}
        for _ in range(1 + arguments.rounds)
    ]
    found = {name: spread([turn[name] for turn in turns[1:]]) for name in folders}
    ratio = found["current"]["median"] / found["release"]["median"]
    figures = {"corpus": arguments.books.name, "seconds": found, "ratio": round(ratio, 2)}
    save("stylo", figures | {"most_ratio": MOST_RATIO}, Backend(), "matplotlib", "pandas")
    return ratio > MOST_RATIO


if __name__ == "__main__":
    sys.exit(main())
