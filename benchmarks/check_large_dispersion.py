"""Per-text dispersion of 20,000 texts against umap-learn's, in pattern (r) and scale.

python benchmarks/check_large_dispersion.py [DATA] [--backend NAME]... [--seeds N] [--peer-seeds N]
    [--keep FILE]

With DATA, the vectors are the TF-IDF of passages from real novels, reduced to 384 dimensions, and the
groups are their authors. Without it they are synthetic. At this size umap-learn finds its neighbours
approximately, so it is run both as it comes (with half the seeds) and on the exact neighbours. The exit
status goes by the second, since the first differs from umap-learn's own answer on the true graph. They
take minutes; `--keep` stores their distances for the next run.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from check_dispersion import named_backend
from peers import PEERS, Sweep, on_backend
from stylescope_kernels.backend import Backend
from stylescope_kernels.dispersion import centroid_distances
from synthetic import embeddings

TEXTS = 20_000
WORDS = 200


def passages(data: Path, count: int = TEXTS, length: int = WORDS) -> tuple[np.ndarray, np.ndarray]:
    """Vectors and authors of passages spread evenly over the novels."""
    rows = []
    for path in sorted((data / "british-fiction").rglob("*_*.txt")):
        words = path.read_text(encoding="utf-8", errors="replace").split()
        starts = range(0, len(words) - length, length)
        rows += [(path.stem.split("_")[0], " ".join(words[first : first + length])) for first in starts]
    authors, texts = zip(
        *(rows[row] for row in np.linspace(0, len(rows) - 1, count).astype(int)), strict=True
    )
    counts = TfidfVectorizer(max_features=5000, sublinear_tf=True, dtype=np.float32).fit_transform(texts)
    vectors = TruncatedSVD(384, n_iter=2, random_state=0).fit_transform(counts)
    return normalize(vectors), pd.factorize(np.array(authors))[0]


def dispersions(vectors: np.ndarray, groups: np.ndarray, seeds: int, sweep: Sweep) -> np.ndarray:
    """(seeds, texts)."""
    return centroid_distances(sweep([vectors], list(range(seeds)))[0], groups, backend=Backend())


def compare(name: str, ours: np.ndarray, theirs: np.ndarray) -> bool:
    r, scale = np.corrcoef(ours.mean(axis=0), theirs.mean(axis=0))[0, 1], ours.mean() / theirs.mean()
    met = r >= 0.97 and abs(scale - 1) <= 0.05
    seeds = f"{len(ours)} and {len(theirs)} seeds"
    print(f"{name}, {seeds}: r = {r:.3f}, scale {scale:.3f}; {'met' if met else 'MISSED'}", flush=True)
    return met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, nargs="?", help="the folder that holds british-fiction/")
    parser.add_argument("--backend", action="append", help="'emulated' runs the CUDA sources on the CPU")
    parser.add_argument("--seeds", type=int, default=30)
    parser.add_argument("--peer-seeds", type=int, default=32)
    parser.add_argument("--keep", type=Path, help="an .npz file for the vectors and umap-learn's distances")
    arguments = parser.parse_args()
    if arguments.keep and arguments.keep.exists():
        vectors, groups, plain, exact = np.load(arguments.keep).values()
    else:
        vectors, groups = passages(arguments.data) if arguments.data else embeddings(TEXTS, 384)
        plain = dispersions(vectors, groups, arguments.peer_seeds // 2, PEERS["umap-learn"](Backend()))
        exact = dispersions(vectors, groups, arguments.peer_seeds, PEERS["umap-learn-shared"](Backend()))
        if arguments.keep:
            np.savez(arguments.keep, vectors, groups, plain, exact)
    compare("umap-learn on exact neighbours against itself", exact[::2], exact[1::2])
    compare("umap-learn on exact neighbours against umap-learn as it comes", exact, plain)
    results = []
    for name in arguments.backend or ["auto"]:
        ours = dispersions(vectors, groups, arguments.seeds, on_backend(named_backend(name)))
        results.append(compare(f"{name} against umap-learn on exact neighbours", ours, exact))
        compare(f"{name} against umap-learn as it comes", ours, plain)
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
