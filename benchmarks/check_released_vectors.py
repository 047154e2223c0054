"""Embed StyloGen's imitations at the default precision and compare them with the released vectors.

    python benchmarks/check_released_vectors.py STYLOGEN [--models NAME...] [--groups N]

Exits with 1 if a cosine is under 0.9995 or a distance to a group's centroid is off by over 1%.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import torch

from stylescope.corpus import load_corpus
from stylescope.embedding import embed_texts
from stylescope.runtime.errors import InputError
from stylescope.runtime.resources import Resources

LOCAL_MODELS = [
    "all-MiniLM-L12-v2",
    "distilbert-base-uncased",
    "e5-base-v2",
    "paraphrase-multilingual-mpnet-base-v2",
    "sentence-camembert-base",
    "all-roberta-large-v1",
    "xlm-roberta-large",
    "multilingual-e5-large",
    "Solon-embeddings-large-0.1",
]


def centroid_distances(vectors: np.ndarray, groups: np.ndarray) -> np.ndarray:
    centres = {group: vectors[groups == group].mean(0) for group in set(groups)}
    return np.linalg.norm(vectors - np.array([centres[group] for group in groups]), axis=1)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("stylogen", type=Path, help="the StyloGen folder")
    parser.add_argument("--models", nargs="+", default=LOCAL_MODELS)
    parser.add_argument("--groups", type=int, default=9, help="how many of the 9 groups of 96 texts")
    args = parser.parse_args()

    corpus = load_corpus(args.stylogen)
    imitations = corpus.table[corpus.table.generator != ""]
    # Every fourth group in turn, so that a few of them span the authors and the LLMs.
    names = sorted(set(imitations.group))
    chosen = imitations[imitations.group.isin([names[4 * i % len(names)] for i in range(args.groups)])]
    texts, groups = list(chosen.text), chosen.group.to_numpy()
    device = "cuda" if torch.cuda.is_available() else "cpu"

    print("| Model | Texts | Precision | Least cosine | Distance error, mean | largest | Tokens seen | |")
    print("|---|---|---|---|---|---|---|---|")
    verdicts = []
    for model in args.models:
        try:
            embedding = embed_texts(texts, [model], Resources(device=device), long_texts="truncate")[model]
        except InputError as error:
            print(f"| {model} | not run: {error} |", flush=True)
            continue
        ours = embedding.vectors.astype(np.float64)
        released = corpus.vectors[model][chosen.index].astype(np.float64)
        cosines = (ours * released).sum(1) / np.linalg.norm(ours, axis=1) / np.linalg.norm(released, axis=1)
        errors = np.abs(centroid_distances(ours, groups) / centroid_distances(released, groups) - 1)
        verdicts.append(cosines.min() >= 0.9995 and errors.max() <= 0.01)
        print(
            f"| {model} | {len(texts)} | {embedding.info['precision']} | {cosines.min():.6f} "
            f"| {errors.mean():.2%} | {errors.max():.2%} | {embedding.info['token_share']:.0%} "
            f"| {'ok' if verdicts[-1] else 'MISSED'} |",
            flush=True,
        )
    return 0 if verdicts and all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
