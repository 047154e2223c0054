"""Layouts are random, so they are judged by what is measured in them: each text's dispersion.

A layout can look fine, and keep every neighbour, while its dispersion is off by half.
"""

from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

from stylescope_kernels.backend import Array, Backend
from stylescope_kernels.conformance.check import Check
from stylescope_kernels.conformance.sample import SPACES, plain_dispersion, sample, umap_learn_dispersion
from stylescope_kernels.gpu import to_host
from stylescope_kernels.projection import project
from stylescope_kernels.tsne import tsne

_LEAST_R, _SCALE_SLACK = 0.97, 0.05
_KEPT, _KEPT_SLACK = 10, 0.1


def _dispersions(space: str, seeds: range, backend: Backend) -> Array:
    (points, labels), (dims, transform) = sample(), SPACES[space]
    (projection,) = project([points], [dims], seeds, transform=transform, backend=backend)
    return plain_dispersion(to_host(projection.layouts[dims]), labels)


def _agrees(found: Array, expected: Array) -> tuple[bool, str]:
    if not np.isfinite(found).all():
        return False, "a layout holds NaN or infinity"
    if found.std(axis=0).mean() < 0.01 * expected.mean():
        return False, "the seeds give the same layout"
    r, scale = np.corrcoef(found.mean(axis=0), expected)[0, 1], found.mean() / expected.mean()
    return r >= _LEAST_R and abs(scale - 1) <= _SCALE_SLACK, (
        f"r {r:.3f} (at least {_LEAST_R}), scale {scale:.3f} (within {_SCALE_SLACK:.0%})"
    )


def _umap(name: str, space: str, seeds: int) -> Check:
    return Check(
        name,
        partial(_dispersions, space, range(seeds)),
        partial(umap_learn_dispersion, space),
        _agrees,
    )


def _repeat(backend: Backend) -> float:
    """How far a seed's layout moves when it is fitted again, beside another."""
    points = sample()[0][:60]
    alone, together = (
        to_host(project([points], [2], seeds, backend=backend)[0].layouts[2])[-1] for seeds in ([5], [2, 5])
    )
    return float(np.abs(alone - together).max())


def _neighbors_kept(backend: Backend) -> float:
    points = sample()[0]
    places = tsne(points, seed=0, backend=backend)
    before, after = (cdist(rows, rows).argsort().argsort() for rows in (points, places))
    return float(((before > 0) & (before <= _KEPT) & (after <= _KEPT)).sum() / (_KEPT * len(points)))


def _keeps_as_many(found: float, expected: float) -> tuple[bool, str]:
    least = expected * (1 - _KEPT_SLACK)
    return found >= least, f"keeps {found:.0%} of the neighbours (at least {least:.0%})"


# With so many seeds, chance did not fail the CPU kernel in any of 4,000 draws of them.
CHECKS = [
    _umap("layout, 2-D", "umap2", 12),
    _umap("layout, 10-D", "umap10", 4),
    _umap("layout, transform", "umap2_transform", 16),
    Check(
        "layout, repeated", _repeat, lambda: 0.0, lambda found, none: (found == none, f"moves by {found:.2g}")
    ),
    # The other back ends share the CPU's maps, which are the yardstick here.
    Check("t-SNE", _neighbors_kept, lambda: _neighbors_kept(Backend()), _keeps_as_many, ("rapids",)),
]
