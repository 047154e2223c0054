"""The separation of styles, against a count of every triple."""

from itertools import product

import numpy as np

from stylescope_kernels.backend import Array, Backend
from stylescope_kernels.conformance.check import Check, within
from stylescope_kernels.separation import Labels, separation

_SIZES, _FOLDS = (21, 261), 3  # the larger block has more pairs to sort than a GPU's block has threads


def _sample() -> tuple[list[Array], Labels]:
    """Two models, whose vectors of 16 signs tie often and lose nothing by rounding."""
    rng, n = np.random.default_rng(0), sum(_SIZES)
    styles, contents = rng.integers(5, size=n), rng.integers(7, size=n)
    labels = Labels(np.repeat([0, 1], _SIZES), styles, contents, contents % _FOLDS)
    return [np.sign(rng.normal(size=(n, 16)) + pull * np.eye(16)[styles]) for pull in (0, 2)], labels


def _separation(backend: Backend) -> Array:
    return separation(*_sample(), backend=backend)


def separation_by_triples(models: list[Array], labels: Labels) -> Array:
    """What `separation` should give, from every pair of an ally and a rival or a rewrite."""
    found = np.empty((len(models), 2, labels.folds.max() + 2))
    for (number, vectors), rewrite, left_out in product(enumerate(models), (0, 1), range(found.shape[2])):
        unit, kept, shares = vectors / np.linalg.norm(vectors, axis=1)[:, None], labels.folds != left_out, []
        for text in np.flatnonzero(kept):
            near, eligible = unit @ unit[text], kept & (labels.blocks == labels.blocks[text])
            style, content = labels.styles == labels.styles[text], labels.contents == labels.contents[text]
            leads = near[eligible & style & ~content, None] - near[eligible & ~style & (content == rewrite)]
            if leads.size:
                shares.append((1 + np.sign(leads).mean()) / 2)
        found[number, rewrite, left_out] = np.mean(shares) if shares else np.nan
    return found


CHECKS = [Check("separation", _separation, lambda: separation_by_triples(*_sample()), within(1e-6))]
