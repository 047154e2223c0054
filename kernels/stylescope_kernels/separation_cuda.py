"""Launches `separation.cu`. One upload brings all the vectors, and one download fetches all the shares."""

from collections.abc import Sequence

import numpy as np

from stylescope_kernels.backend import Array
from stylescope_kernels.gpu import Gpu, to_host

_THREADS = 128  # one for each fold, and one for none


def ally_shares_cuda(
    gpu: Gpu, models: Sequence[Array], labels: Array, blocks: Sequence[slice], count: int
) -> list[Array] | None:
    """Each block's shares (models, texts, 2, count + 1), or None if the device has no room.

    `labels` (3, texts) has the styles, contents and folds, of which there are `count`.
    """
    sizes = [block.stop - block.start for block in blocks]
    cells = len(models) * 2 * (count + 1)  # of a text
    needed = sum(model.nbytes for model in models) + 4 * cells * sum(sizes)
    if needed + 4 * (len(models) + 1) * max(sizes) ** 2 > gpu.free_bytes() // 2:
        return None
    styles, contents, folds, *points = gpu.upload_together(*labels, *models)
    shares = gpu.empty((sum(sizes), cells), np.float32)
    for block, n in zip(blocks, sizes, strict=True):
        similarities = gpu.empty((len(models), n, n), np.float32)
        for number, vectors in enumerate(points):
            similarities[number] = gpu.products(vectors[block], vectors[block])
        padded = 1 << (n - 1).bit_length()
        gpu.launch(
            "separation.ally_shares",
            (similarities, styles[block], contents[block], folds[block], n, padded, count, shares[block]),
            blocks=len(models) * n,
            threads=_THREADS,
            shared_bytes=8 * padded,
        )
        del similarities
    found = to_host(shares)
    return [found[block].reshape(len(models), -1, 2, count + 1) for block in blocks]
