"""Time `study=stylo`, report included, against Delta on whole texts in the release.

    python benchmarks/bench_stylo.py BRITISH_FICTION RELEASE [--rounds N] [--out FILE]

RELEASE is a checkout of the release, db3fd8e, which runs `analyses=[delta] chunk_words=null`. The two whole
commands take turns, each with an empty cache of results, after a run of each that compiles its kernels.
Exits with 1 if the median time of this checkout is over 1.5 times the release's.
"""

import argparse
import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

HERE = Path(__file__).parents[1]
MOST_RATIO = 1.5
KEYS = {"release": ["analyses=[delta]", "chunk_words=null"], "current": ["study=stylo"]}


def measure(checkout: Path, books: Path, keys: list[str]) -> dict[str, float]:
    """Return the seconds and the CPU seconds of one command."""
    path = os.pathsep.join(str(checkout.resolve() / part) for part in ("engine", "kernels"))
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", "from stylescope.cli import main; main()", "run", books.resolve()]
        command += [*keys, "backend=cpu", f"cache={folder}/cache", "--out", f"{folder}/results"]
        before, start = os.times(), time.perf_counter()
        ended = subprocess.run(
            command, env=os.environ | {"PYTHONPATH": path}, cwd=folder, capture_output=True
        )
        seconds, after = time.perf_counter() - start, os.times()
    if ended.returncode:
        sys.exit(ended.stderr.decode())
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return {"seconds": seconds, "cpu_seconds": cpu}


def summarise(times: list[float]) -> dict[str, float]:
    found = {"median": statistics.median(times), "least": min(times), "most": max(times)}
    return {name: round(value, 2) for name, value in found.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("books", type=Path)
    parser.add_argument("release", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--out", type=Path, default=HERE / "benchmarks/results/stylo.json")
    arguments = parser.parse_args()

    checkouts = {"release": arguments.release, "current": HERE}
    rounds = [
        {name: measure(checkout, arguments.books, KEYS[name]) for name, checkout in checkouts.items()}
        for _ in range(arguments.rounds + 1)
    ][1:]
    found = {
        name: {clock: summarise([turn[name][clock] for turn in rounds]) for clock in rounds[0][name]}
        for name in checkouts
    }
    ratios = {
        clock: round(found["current"][clock]["median"] / times["median"], 2)
        for clock, times in found["release"].items()
    }
    result = {
        "corpus": arguments.books.name,
        "machine": f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}",
        "versions": {name: version(name) for name in ("matplotlib", "numba", "numpy", "pandas")},
        "rounds": len(rounds),
        **found,
        "ratio": ratios,
        "most_ratio": MOST_RATIO,
    }
    arguments.out.parent.mkdir(parents=True, exist_ok=True)
    arguments.out.write_text(json.dumps(result, indent=2) + "\n")
    print(json.dumps(result, indent=2))
    return ratios["seconds"] > MOST_RATIO


if __name__ == "__main__":
    sys.exit(main())
