"""Launches `bundles.cu`: the shuffles of a large corpus's bundles."""

from collections.abc import Iterator

import numpy as np

from stylescope_kernels.backend import Array
from stylescope_kernels.gpu import Gpu, to_host


def has_room(gpu: Gpu, series: Array, features: Array, bundles: int, draws: int) -> bool:
    """Whether they fit the device in so many bundles, beside what other threads have there."""
    sums = len(series) * len(features) * (draws + bundles**2)
    return series.nbytes + features.nbytes + 8 * sums + draws * bundles <= gpu.free_bytes() // 8


def sums_cuda(
    gpu: Gpu, series: Array, features: Array, shuffles: Iterator[tuple[Array, Array]], draws: int
) -> Array:
    """The sums (draws, series * features) over the `shuffles`, which give each table's bundles and orders."""
    cells = len(series) * len(features)
    rows = *(gpu.upload(own, np.float64) for own in (series, features)), len(series), *features.shape
    sums = gpu.zeros((draws, cells), np.float64)
    for bundles, orders in shuffles:
        products = gpu.empty((len(bundles), len(bundles), cells), np.float64)
        arguments = *rows, gpu.upload(bundles, np.int32), *bundles.shape, products
        gpu.launch_over(products.shape, "bundles.bundle_products", arguments)
        arguments = products, gpu.upload(orders, np.uint8), *orders.shape, cells, sums
        gpu.launch_over(sums.shape, "bundles.add_shuffles", arguments)
    return to_host(sums)
