"""The points that layouts are judged on, and umap-learn's dispersion of them."""

from pathlib import Path

import numpy as np

from stylescope_kernels.backend import Array

TABLE = Path(__file__).with_name("umap_learn.csv")
# The table's columns, each with its dimension and whether the points are placed as if they were new.
SPACES = {"umap2": (2, False), "umap10": (10, False), "umap2_transform": (2, True)}
_TEXTS, _CLASSES, _WIDTH = 160, 4, 6


def sample() -> tuple[Array, Array]:
    """Points in overlapping classes, and their labels. NumPy never changes what `RandomState` draws."""
    random, labels = np.random.RandomState(3), np.arange(_TEXTS) % _CLASSES
    centres = 0.5 * random.normal(size=(_CLASSES, _WIDTH))
    points = centres[labels] + random.normal(size=(_TEXTS, _WIDTH)) * np.linspace(1.5, 0.5, _WIDTH)
    return points.astype(np.float32), labels


def plain_dispersion(layouts: Array, labels: Array) -> Array:
    """Each text's distance from its class's mean, as (fits, texts)."""
    result = np.empty(layouts.shape[:2])
    for label in np.unique(labels):
        members = layouts[:, labels == label].astype(np.float64)
        result[:, labels == label] = np.linalg.norm(members - members.mean(axis=1, keepdims=True), axis=2)
    return result


def umap_learn_dispersion(space: str) -> Array:
    """The mean over many seeds, for each text of the sample."""
    return np.loadtxt(TABLE, delimiter=",", usecols=list(SPACES).index(space))
