"""t-SNE maps. There is no kernel of our own: they are scikit-learn's, or cuML's."""

from threadpoolctl import threadpool_limits

from stylescope_kernels.backend import Array, Backend
from stylescope_kernels.rapids import rapids_tsne

_ITERATIONS = 500


def tsne(points: Array, *, seed: int, backend: Backend) -> Array:
    """A map (n, 2) of points (n, dims), which need two dimensions or more."""
    perplexity = min(30, (len(points) - 1) / 3)
    if backend.name == "rapids":
        return rapids_tsne(points, perplexity, _ITERATIONS, seed)
    from sklearn.manifold import TSNE

    # With more threads, the sums and so the maps would vary.
    with threadpool_limits(1):
        return TSNE(perplexity=perplexity, max_iter=_ITERATIONS, random_state=seed).fit_transform(points)
