"""`backend=rapids`: cuML, cuDF and faiss behind the kernels' own interfaces.

They are imported at the call: cuML takes seconds to load, and changes CuPy's allocator for the process.
"""

from stylescope_kernels.rapids.learn import (
    rapids_forest,
    rapids_graph,
    rapids_kmeans,
    rapids_tsne,
    rapids_umap,
)
from stylescope_kernels.rapids.ngrams import rapids_ngrams
from stylescope_kernels.rapids.search import rapids_neighbors

__all__ = [
    "rapids_forest",
    "rapids_graph",
    "rapids_kmeans",
    "rapids_neighbors",
    "rapids_ngrams",
    "rapids_tsne",
    "rapids_umap",
]
