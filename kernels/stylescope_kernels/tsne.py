"""t-SNE maps (van der Maaten and Hinton 2008), with scikit-learn's start and schedule on every back end."""

import numpy as np
from scipy.linalg import eigh
from threadpoolctl import threadpool_limits

from stylescope_kernels.backend import Array, Backend
from stylescope_kernels.rapids import rapids_tsne

_ITERATIONS = 500
_PHASES = ((12.0, 0.5), (1.0, 0.8))  # exaggeration and momentum, for half of the iterations each
_MOST_EXACT = 1500  # Up to so many points, all pairs take less time than Barnes and Hut's tree.
_BISECTIONS = 30


def tsne(points: Array, *, seed: int, backend: Backend, barnes_hut: bool = False) -> Array:
    """A map (n, 2) of points (n, dims), which need two dimensions or more.

    It is scikit-learn's if the points are many, or if `barnes_hut` asks for it.
    """
    perplexity = min(30, (len(points) - 1) / 3)
    if backend.name == "rapids":
        return rapids_tsne(points, perplexity, _ITERATIONS, seed)
    if len(points) <= _MOST_EXACT and not barnes_hut:
        with threadpool_limits(1, "blas"):
            return _exact(points, perplexity)
    from sklearn.manifold import TSNE

    # With more threads, the sums and so the maps would vary.
    with threadpool_limits(1):
        return TSNE(perplexity=perplexity, max_iter=_ITERATIONS, random_state=seed).fit_transform(points)


def _exact(points: Array, perplexity: float) -> Array:
    n, centred = len(points), points - points.mean(axis=0, dtype=float)
    products = centred @ centred.T
    lengths = products.diagonal()
    affinities = _affinities(lengths[:, None] + lengths - 2 * products, perplexity)
    variances, axes = eigh(products, subset_by_index=(n - 2, n - 1))
    start = (axes * np.sqrt(variances.clip(0)))[:, ::-1]  # the two principal components
    places = (start * 1e-4 / (start[:, 0].std() or 1)).astype(np.float32)

    # scikit-learn's rate of 50 would throw a few points far apart.
    rate, buffers = min(n / 8, 50), np.empty((2, n, n), np.float32)
    for exaggeration, momentum in _PHASES:
        step, gains = np.zeros_like(places), np.ones_like(places)
        for _ in range(_ITERATIONS // len(_PHASES)):
            gradient = _gradient(places, affinities, exaggeration, buffers)
            gains = np.maximum(np.where(step * gradient < 0, gains + 0.2, gains * 0.8), 0.01)
            step = momentum * step - rate * gains * gradient
            places += step
    return places


def _affinities(squares: Array, perplexity: float) -> Array:
    """Return the joint probabilities (n, n) from squared distances, over each point's nearest neighbours."""
    n = len(squares)
    np.fill_diagonal(squares, np.inf)
    count = min(n - 1, int(3 * perplexity) + 1)
    neighbors = squares.argpartition(count - 1, axis=1)[:, :count]
    near = np.take_along_axis(squares, neighbors, axis=1)
    near -= near.min(axis=1, keepdims=True)
    near /= near.mean(axis=1, keepdims=True).clip(1e-30)
    log_precision, reach = np.zeros((n, 1)), 16.0
    for _ in range(_BISECTIONS):
        energies = near * np.exp(log_precision)
        shares = np.exp(-energies)
        total = shares.sum(axis=1, keepdims=True)
        shares /= total
        entropy = np.log(total) + (shares * energies).sum(axis=1, keepdims=True)
        reach /= 2
        log_precision += np.where(entropy > np.log(perplexity), reach, -reach)
    joint = np.zeros((n, n), np.float32)
    np.put_along_axis(joint, neighbors, np.where(shares > 1e-12, shares, 0), axis=1)  # Subnormals are slow.
    return (joint + joint.T) / (2 * n)


def _gradient(places: Array, affinities: Array, exaggeration: float, buffers: Array) -> Array:
    """Return that of the Kullback-Leibler divergence (eq. 5). Sums over pairs are matrix products."""
    kernel, pull = buffers
    ones = np.ones(len(places), np.float32)
    lengths = (places**2).sum(axis=1)
    extended = np.column_stack([places, ones, lengths])
    np.matmul(np.column_stack([-2 * places, 1 + lengths, ones]), extended.T, out=kernel)
    np.divide(1, kernel, out=kernel)
    np.fill_diagonal(kernel, 0)
    total = (kernel @ ones).sum()
    sums = exaggeration * (np.multiply(affinities, kernel, out=pull) @ extended)
    sums -= np.square(kernel, out=kernel) @ extended / total
    return 4 * (sums[:, 2:3] * places - sums[:, :2])
