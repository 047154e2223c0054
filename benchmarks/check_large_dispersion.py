"""Per-text dispersion of 20,000 passages from real novels against umap-learn's, in pattern (r) and scale.

python benchmarks/check_large_dispersion.py DATA [--backend NAME]... [--seeds N] [--peer-seeds N]
    [--keep FILE]

The vectors are the passages' TF-IDF, reduced to 384 dimensions; the groups are their authors.
umap-learn takes minutes, so `--keep` stores its distances for the next run.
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
from stylescope_kernels.backend import Backend
from stylescope_kernels.dispersion import centroid_distances
from stylescope_kernels.projection import project

TEXTS = 20_000
WORDS = 200


def passages(data: Path) -> tuple[np.ndarray, np.ndarray]:
    """Vectors and authors of passages spread evenly over the novels."""
    rows = []
    for path in sorted((data / "british-fiction").rglob("*_*.txt")):
        words = path.read_text(encoding="utf-8", errors="replace").split()
        starts = range(0, len(words) - WORDS, WORDS)
        rows += [(path.stem.split("_")[0], " ".join(words[first : first + WORDS])) for first in starts]
    authors, texts = zip(
        *(rows[row] for row in np.linspace(0, len(rows) - 1, TEXTS).astype(int)), strict=True
    )
    counts = TfidfVectorizer(max_features=5000, sublinear_tf=True, dtype=np.float32).fit_transform(texts)
    vectors = TruncatedSVD(384, n_iter=2, random_state=0).fit_transform(counts)
    return normalize(vectors), pd.factorize(np.array(authors))[0]


def dispersions(vectors: np.ndarray, groups: np.ndarray, seeds: int, backend: Backend) -> np.ndarray:
    """(seeds, texts)."""
    (fit,) = project([vectors], [2], range(seeds), backend=backend)
    return centroid_distances(fit.layouts[2], groups, backend=Backend())


def compare(name: str, ours: np.ndarray, theirs: np.ndarray) -> bool:
    r, scale = np.corrcoef(ours.mean(axis=0), theirs.mean(axis=0))[0, 1], ours.mean() / theirs.mean()
    met = r >= 0.97 and abs(scale - 1) <= 0.05
    print(f"{name}: r = {r:.4f}, scale {scale:.3f}; {'met' if met else 'MISSED'}", flush=True)
    return met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds british-fiction/")
    parser.add_argument("--backend", action="append", help="'emulated' runs the CUDA sources on the CPU")
    parser.add_argument("--seeds", type=int, default=30)
    parser.add_argument("--peer-seeds", type=int, default=30)
    parser.add_argument("--keep", type=Path, help="an .npz file for the vectors and umap-learn's distances")
    arguments = parser.parse_args()
    if arguments.keep and arguments.keep.exists():
        vectors, groups, theirs = np.load(arguments.keep).values()
    else:
        vectors, groups = passages(arguments.data)
        theirs = dispersions(vectors, groups, arguments.peer_seeds, named_backend("reference"))
        if arguments.keep:
            np.savez(arguments.keep, vectors, groups, theirs)
    compare(f"two halves of umap-learn's {len(theirs)} seeds", theirs[::2], theirs[1::2])
    results = [
        compare(name, dispersions(vectors, groups, arguments.seeds, named_backend(name)), theirs)
        for name in arguments.backend or ["auto"]
    ]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
