"""Time reading a folder of books and counting their words, against another checkout of stylescope.

    python benchmarks/bench_reading.py BRITISH_FICTION RELEASE [--rounds N] [--out FILE]

RELEASE is a checkout of the release, db3fd8e. The two take turns, each in a process of its own, and are
compared by the median CPU time of all their repeats. Imports and a warm-up on the first tenth of each book
are not timed. Exits with 1 if this checkout is over 20% slower.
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
MOST_RATIO = 1.2
REPEATS = 3


def serve(warm_up: str, books: str) -> None:
    """Print the CPU seconds of each repeat, and the number of words."""
    import stylescope
    from stylescope.corpus import load_corpus

    # An editable install would supply a module that the release lacks from this checkout.
    if (Path(stylescope.__file__).parent / "text").is_dir():
        from stylescope.text.counts import count_words
    else:
        from stylescope.features.words import count_words

    count_words(load_corpus(warm_up).table["text"])
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        counts = count_words(load_corpus(books).table["text"])
        times.append(time.process_time() - start)
    print(json.dumps({"times": times, "words": int(counts.totals.sum())}))


def measure(checkout: Path, warm_up: Path, books: Path) -> dict:
    path = os.pathsep.join(str(checkout.resolve() / part) for part in ("engine", "kernels"))
    command = [sys.executable, __file__, "--serve", warm_up, books]
    ended = subprocess.run(command, env=os.environ | {"PYTHONPATH": path}, check=True, stdout=subprocess.PIPE)
    return json.loads(ended.stdout)


def summarise(runs: list[dict]) -> dict:
    times = [seconds for run in runs for seconds in run["times"]]
    seconds = {"median": statistics.median(times), "least": min(times), "most": max(times)}
    rounded = {name: round(value, 3) for name, value in seconds.items()}
    return {"cpu_seconds": rounded, "repeats": len(times), "words": runs[0]["words"]}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("books", type=Path)
    parser.add_argument("release", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--out", type=Path, default=HERE / "benchmarks/results/reading.json")
    arguments = parser.parse_args()

    checkouts = {"release": arguments.release, "current": HERE}
    runs: dict[str, list[dict]] = {name: [] for name in checkouts}
    with tempfile.TemporaryDirectory() as warm_up:
        for path in arguments.books.glob("*.txt"):
            data = path.read_bytes()
            Path(warm_up, path.name).write_bytes(data[: data.rfind(b"\n", 0, len(data) // 10)])
        for _ in range(arguments.rounds):
            for name, checkout in checkouts.items():
                runs[name].append(measure(checkout, Path(warm_up), arguments.books))

    found = {name: summarise(measured) for name, measured in runs.items()}
    ratio = found["current"]["cpu_seconds"]["median"] / found["release"]["cpu_seconds"]["median"]
    result = {
        "corpus": arguments.books.name,
        "machine": f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}",
        "versions": {name: version(name) for name in ("chardet", "numba", "pandas", "pyarrow", "regex")},
        **found,
        "ratio": round(ratio, 2),
        "most_ratio": MOST_RATIO,
    }
    arguments.out.parent.mkdir(parents=True, exist_ok=True)
    arguments.out.write_text(json.dumps(result, indent=2) + "\n")
    print(json.dumps(result, indent=2))
    return ratio > MOST_RATIO


if __name__ == "__main__":
    sys.exit(serve(*sys.argv[2:]) if sys.argv[1:2] == ["--serve"] else main())
