"""Time the way from a folder of whole books to their Delta matrix, against scikit-learn and faststylometry.

    python benchmarks/bench_delta.py BRITISH_FICTION [--repeats N] [--faststylometry PYTHON]

PYTHON is an interpreter that has faststylometry; by default this one, if it does. Each contender runs in
a process of its own, where imports and a warm-up on a hundredth of the text are timed apart. Memory is
the rise of the peak resident size after that. Exits with 1 if a target is missed:

    speed     3 times CountVectorizer with SciPy, for the same matrix
    growth    at most tenfold in time and memory: from a tenth of each book to all of it, and from
              there to ten copies
"""

import argparse
import json
import platform
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import numpy as np

WORDS = 1000
LEAST_RATIO, MOST_GROWTH = 3, 10


def stylescope(folder: Path) -> np.ndarray:
    """All that a study does for Delta: the trees, components and sweep are timed too."""
    from stylescope.analyses.delta.options import DeltaOptions
    from stylescope.analyses.delta.tables import Counted, delta_tables
    from stylescope.corpus import load_corpus
    from stylescope.runtime.log import Log
    from stylescope.text.counts import count_words
    from stylescope_kernels.backend import Backend

    table = load_corpus(folder).table
    texts = Counted(table.assign(name=table["id"], unit=table.index), count_words(table["text"]))
    tables = delta_tables(texts, DeltaOptions(words=WORDS), Backend(), Log())
    return tables["delta"].iloc[:, 1:].to_numpy()


def scikit_learn(folder: Path) -> np.ndarray:
    from scipy.spatial.distance import pdist, squareform
    from scipy.stats import zscore
    from sklearn.feature_extraction.text import CountVectorizer

    vectorizer = CountVectorizer(input="filename", token_pattern=r"[^\W\d_]+")
    counts = vectorizer.fit_transform(sorted(folder.iterdir(), key=lambda path: path.stem))
    top = np.argsort(-counts.sum(axis=0).A1, kind="stable")[:WORDS]
    return squareform(pdist(zscore(counts[:, top].toarray() / counts.sum(axis=1).A, ddof=1), "cosine"))


def faststylometry(folder: Path) -> np.ndarray:
    """Burrows' Delta on its own tokens, which is all that it offers. Each book stands as an author."""
    from faststylometry import Corpus, calculate_burrows_delta, tokenise_remove_pronouns_en

    corpus = Corpus()
    for path in sorted(folder.iterdir()):
        corpus.add_book(path.stem, path.stem, path.read_text(encoding="utf-8"))
    corpus.tokenise(tokenise_remove_pronouns_en)
    twin = Corpus(corpus.authors, corpus.books, corpus.tokens)
    return calculate_burrows_delta(corpus, twin, vocab_size=WORDS).to_numpy()


def peak_megabytes() -> float:
    """On Linux, ru_maxrss would start from the parent's peak."""
    status = Path("/proc/self/status")
    if status.exists():
        return int(status.read_text().split("VmHWM:")[1].split()[0]) / 1e3
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def serve(name: str, warm_up: str, folder: str, repeats: str) -> None:
    contender, start = globals()[name], time.perf_counter()
    contender(Path(warm_up))
    found = {"start": time.perf_counter() - start, "wall": [], "cpu": []}
    before = peak_megabytes()
    for _ in range(int(repeats)):
        wall, cpu = time.perf_counter(), time.process_time()
        matrix = contender(Path(folder))
        found["wall"].append(time.perf_counter() - wall)
        found["cpu"].append(time.process_time() - cpu)
        found.setdefault("memory", peak_megabytes() - before)
    print(json.dumps(found | {"matrix": matrix.tolist()}))


def measure(name: str, warm_up: Path, folder: Path, repeats: int, python: str = sys.executable) -> dict:
    command = [python, __file__, "--serve", name, warm_up, folder, str(repeats)]
    found = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    found["time"] = statistics.median(found["wall"])
    size = sum(path.stat().st_size for path in folder.iterdir()) / 1e6
    print(
        f"{name:15} {size:6.1f} MB  {found['time']:6.2f} s"
        f" ({min(found['wall']):.2f} to {max(found['wall']):.2f})"
        f"  CPU {statistics.median(found['cpu']):6.2f} s  memory {found['memory']:5.0f} MB"
        f"  imports and warm-up {found['start']:.1f} s"
    )
    return found


def scaled(books: Path, folder: Path, *, share: float = 1, copies: int = 1) -> Path:
    folder.mkdir()
    for path in books.glob("*.txt"):
        data = path.read_bytes()
        for copy in range(copies):
            end = data.rfind(b"\n", 0, int(len(data) * share)) if share < 1 else None
            (folder / f"{path.stem}{copy}.txt").write_bytes(data[:end])
    return folder


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("books", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--faststylometry", default=sys.executable if find_spec("faststylometry") else None)
    arguments = parser.parse_args()
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numba", "scikit-learn", "scipy"))
    print(f"{platform.machine()}, Python {platform.python_version()}, {libraries}")

    with tempfile.TemporaryDirectory() as scratch:
        warm_up = scaled(arguments.books, Path(scratch, "hundredth"), share=0.01)
        tenth = scaled(arguments.books, Path(scratch, "tenth"), share=0.1)
        whole = scaled(arguments.books, Path(scratch, "whole"))
        tenfold = scaled(arguments.books, Path(scratch, "tenfold"), copies=10)
        # Compiling, if the cache lacks the kernels, must not raise the peak that memory is measured from.
        measure("stylescope", warm_up, warm_up, 1)
        small, ours, large = (
            measure("stylescope", warm_up, folder, arguments.repeats) for folder in (tenth, whole, tenfold)
        )
        peer = measure("scikit_learn", warm_up, whole, arguments.repeats)
        if arguments.faststylometry:
            other = measure("faststylometry", warm_up, whole, 1, arguments.faststylometry)
            print(f"{other['time'] / ours['time']:.1f} times as fast as faststylometry")
        else:
            print("faststylometry is not installed, and was not timed")

    ratio, error = peer["time"] / ours["time"], np.abs(np.subtract(ours["matrix"], peer["matrix"])).max()
    checks = {
        f"{ratio:.1f} times as fast as CountVectorizer with SciPy": ratio >= LEAST_RATIO,
        f"the two matrices differ by {error:.0e} at most": error < 1e-9,
    }
    for step, less, more in (("a tenth to the whole", small, ours), ("the whole to ten copies", ours, large)):
        for what in ("time", "memory"):
            growth = more[what] / max(less[what], 1e-9)
            checks[f"from {step}, {what} grows {growth:.1f} times"] = growth <= MOST_GROWTH
    for claim, met in checks.items():
        print(claim if met else f"{claim}: MISSED")
    return not all(checks.values())


if __name__ == "__main__":
    sys.exit(serve(*sys.argv[2:]) if sys.argv[1:2] == ["--serve"] else main())
