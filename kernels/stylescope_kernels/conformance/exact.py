"""The kernels that have one right answer, each against its plain formula.

Sizes are odd and pass a tile's edge, since that is where a kernel goes wrong.
"""

from collections import Counter
from functools import partial
from itertools import product

import numpy as np
from scipy.optimize import brentq
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import eigsh
from scipy.spatial.distance import cdist

from stylescope_kernels.backend import Array, Backend
from stylescope_kernels.conformance.check import Check, within
from stylescope_kernels.conformance.sample import plain_dispersion
from stylescope_kernels.correlation import bootstrap_correlations, pair_correlations
from stylescope_kernels.delta import delta_distances
from stylescope_kernels.dispersion import mean_distances
from stylescope_kernels.graph import fuzzy_graph
from stylescope_kernels.neighbors import nearest_neighbors
from stylescope_kernels.neighbors_cuda import ROOM, TENSOR_CORES_FROM
from stylescope_kernels.permutation import permutation_p
from stylescope_kernels.rapids import rapids_graph, rapids_neighbors, rapids_ngrams
from stylescope_kernels.reference import reference_graph
from stylescope_kernels.resampling import bootstrap_counts, exchangeable, permutations
from stylescope_kernels.schedule import LARGE
from stylescope_kernels.start import spectral_starts

_NEIGHBORS = 15
_CROWDED = ROOM + 303
_SPLIT, _TEXTS, _DRAWS = 23, 61, 99
_MEASURES = ("cosine", "burrows", "eder", "quadratic")
_STRINGS = (
    "l’été, l'été",
    "",
    "ab",
    "aaaaa",
    "e\u0301 \u00e9\u00a0\U0001d504b\U0001d504b",
    "abc",
    "été\x00été",
)


def _normal(*shape: int) -> Array:
    return np.random.RandomState(sum(shape)).normal(size=shape)


def _hard_points(n: int) -> Array:
    """Far from the origin, in clusters of unlike size, with a row that comes 20 times.

    The largest set has more equal rows than a GPU's shortlist has room for, and is in float64.
    """
    points = _normal(n, 37)
    points[:90] = 0.05 * points[:90] + 3
    points[100:300:10] = points[100]
    if n >= _CROWDED:
        points[-ROOM - 1 :] = points[-1]
        return points + 100
    return (points + 100).astype(np.float32)


def _search(points: Array, backend: Backend) -> tuple[Array, Array]:
    if backend.name == "rapids":
        return rapids_neighbors(points, _NEIGHBORS, backend)
    return nearest_neighbors(points, _NEIGHBORS, backend=backend)


def _neighbors(n: int, backend: Backend) -> Array:
    """The distances as given, and as they truly are to the points named. Equal points may take any order."""
    points = _hard_points(n)
    indices, distances = _search(points, backend)
    if indices.min() < 0 or not np.diff(np.sort(indices)).all():
        raise ValueError("a neighbour is missing, or comes twice")
    return np.array([distances, np.linalg.norm(points[indices] - points[:, None].astype(float), axis=2)])


def _sorted_distances(n: int) -> Array:
    return np.array([np.sort(cdist(*[_hard_points(n)] * 2))[:, :_NEIGHBORS]] * 2)


def _nearest(name: str, n: int, only: tuple[str, ...] = ()) -> Check:
    return Check(name, partial(_neighbors, n), partial(_sorted_distances, n), within(1e-5), only)


def _graph(backend: Backend) -> Array:
    points = _normal(131, 6)
    if backend.name == "reference":
        return reference_graph(points, _NEIGHBORS).toarray()
    found = _search(points, backend)
    return (
        rapids_graph(*found) if backend.name == "rapids" else fuzzy_graph(*found, backend=backend)
    ).toarray()


def _graph_by_formula() -> Array:
    """McInnes et al. 2018, section 3.1."""
    distances = cdist(*[_normal(131, 6)] * 2)
    weights = np.zeros(distances.shape)
    for i, near in enumerate(np.argsort(distances)[:, 1:_NEIGHBORS]):
        gaps = distances[i, near] - distances[i, near[0]]
        sigma = brentq(lambda s, gaps=gaps: np.exp(-gaps / s).sum() - np.log2(_NEIGHBORS), 1e-6, 1e3)
        weights[i, near] = np.exp(-gaps / sigma)
    return weights + weights.T - weights * weights.T


def _three_crowds() -> csr_array:
    """A large graph: three parts in a row, loosely tied."""
    n, random = 3 * (LARGE // 3 + 1), np.random.RandomState(0)
    heads = np.arange(8 * n) % n
    parts = np.where(np.arange(8 * n) < n // 2, 1, heads % 3)
    tails = 3 * random.randint(n // 3, size=8 * n) + parts
    directed = csr_array((random.uniform(0.5, 1, 8 * n).astype(np.float32), (heads, tails)), shape=(n, n))
    return directed + directed.T


def _upright(vectors: Array) -> Array:
    """With a sign of their own, a mean of 0 and a deviation of 1."""
    vectors = (vectors - vectors.mean(axis=0)) / vectors.std(axis=0)
    return vectors * np.sign(vectors[::3].sum(axis=0))


def _start(backend: Backend) -> Array:
    graph = _three_crowds()
    return _upright(spectral_starts(graph, np.zeros((graph.shape[0], 1)), [2], backend=backend)[0][2])


def _start_by_arpack() -> Array:
    graph = _three_crowds().astype(np.float64)
    scale = diags_array(graph.sum(axis=0) ** -0.5)
    return _upright(eigsh(scale @ graph @ scale, 3, which="LA", rng=0)[1][:, [1, 0]])


def _classes() -> tuple[list[Array], list[Array]]:
    """Two arrays of layouts that a GPU takes together, and a wide one of another type."""
    layouts = [*(_normal(2, 3, 301, 3) + 5).astype(np.float32), _normal(1, 301, 150)]
    return layouts, [np.append(np.arange(300) ** 2 % 3, 7)] * 3


def _series() -> tuple[Array, Array]:
    return _normal(3, _TEXTS) + 50, np.exp(_normal(5, _TEXTS))


def _units() -> tuple[Array, Array]:
    """Each text's side, and its unit: the first texts of the second side are tied to those of the first."""
    return np.arange(_TEXTS) >= _SPLIT, np.append(np.arange(_SPLIT), np.arange(_TEXTS - _SPLIT))


def _correlations(backend: Backend) -> Array:
    """r, r in each bootstrap sample, and p."""
    given, (sides, units) = (*_series(), _SPLIT), _units()
    return np.array(
        [
            pair_correlations(*given),
            *bootstrap_correlations(*given, units, draws=_DRAWS, seed=1, backend=backend),
            permutation_p(*given, sides, units, draws=_DRAWS, seed=1, backend=backend),
        ]
    )


def _over_pairs(series: Array, features: Array, split: int) -> Array:
    """Icard et al., eq. 3 and 4, with every pair written out."""
    rows = np.vstack([series, features])
    pairs = (rows[:, :split, None] - rows[:, None, split:]).reshape(len(rows), -1)
    return np.corrcoef(pairs)[: len(series), len(series) :]


def _correlations_over_pairs() -> Array:
    (series, features), (sides, units) = _series(), _units()
    r = _over_pairs(series, features, _SPLIT)
    resampled = [
        _over_pairs(series.repeat(times, axis=1), features.repeat(times, axis=1), times[:_SPLIT].sum())
        for times in np.concatenate(list(bootstrap_counts(~sides, units, _DRAWS, 1, 0))).astype(int)
    ]
    reached = sum(
        np.abs(_over_pairs(series, features[:, order], _SPLIT)) >= np.abs(r)
        for order in np.concatenate(list(permutations(exchangeable(sides, units), _DRAWS, 1)))
    )
    return np.array([r, *resampled, (1 + reached) / (1 + _DRAWS)])


def _delta(backend: Backend) -> Array:
    scores = _normal(67, 45)
    return np.hstack(
        [
            delta_distances(scores, measure, others=others, backend=backend)
            for measure, others in product(_MEASURES, (None, scores[:35]))
        ]
    )


def _delta_by_formula() -> Array:
    scores, words = _normal(67, 45), 45
    by_rank = scores * (words + 2 - np.arange(1, words + 1)) / words
    squares = [
        cdist(scores, scores, "cosine"),
        cdist(scores, scores, "cityblock") / words,
        cdist(by_rank, by_rank, "cityblock") / words,
        cdist(scores, scores, "sqeuclidean"),
    ]
    return np.hstack([square[:, :columns] for square, columns in product(squares, (None, 35))])


def _ngrams(backend: Backend) -> Counter[tuple[int, str]]:
    found: Counter[tuple[int, str]] = Counter()
    for size in (2, 3, 5, 20):
        matrix, terms = rapids_ngrams(_STRINGS, size, backend)
        found.update({(row, terms[column]): count for (row, column), count in matrix.todok().items()})
    return found


def _ngrams_by_slicing() -> Counter[tuple[int, str]]:
    return Counter(
        (row, string[start : start + size])
        for (row, string), size in product(enumerate(_STRINGS), (2, 3, 5))
        for start in range(len(string) - size + 1)
    )


def _same_counts(found: Counter[tuple[int, str]], expected: Counter[tuple[int, str]]) -> tuple[bool, str]:
    wrong = sum(found[key] != expected[key] for key in found.keys() | expected.keys())
    return not wrong, f"{wrong} of {len(expected)} counts differ"


_NEAREST = _nearest("neighbours", 301)
CHECKS = [
    _NEAREST,
    _NEAREST.cramped("neighbours, in pieces", ("cuda", "rapids"), 1 << 17),
    _nearest("neighbours, many", TENSOR_CORES_FROM + 3, ("cuda", "rapids")),
    _nearest("neighbours, crowded", _CROWDED, ("cuda",)),
    Check("graph", _graph, _graph_by_formula, within(1e-4)),
    Check("spectral start", _start, _start_by_arpack, within(1e-2)),
    Check(
        "dispersion",
        lambda backend: np.array(mean_distances(*_classes(), backend=backend)),
        lambda: np.array([plain_dispersion(*own).mean(axis=0) for own in zip(*_classes(), strict=True)]),
        within(1e-10),
    ),
    Check("correlation", _correlations, _correlations_over_pairs, within(1e-10)),
    Check("delta", _delta, _delta_by_formula, within(1e-10)),
    Check("n-grams", _ngrams, _ngrams_by_slicing, _same_counts, ("rapids",)),
]
