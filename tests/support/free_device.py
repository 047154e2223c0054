"""A stand-in device on which the host's share of a GPU run can be timed without a GPU.

The host's code runs as it would beside a real card, and all time spent inside the device is taken off the
clock. Kernels whose results steer the host, such as the graph's and the eigenvectors', are emulated. The
long ones are replaced by shortcuts that leave results of the right kind.
"""

import numba
import numpy as np

from support.device import Buffer, Device, on_device
from support.emulator import emulate


class FreeDevice(Device):
    """For a corpus too large to search, `neighbors` (texts, count) gives each text's true ones."""

    poisoned = False

    def __init__(self, neighbors: np.ndarray | None = None) -> None:
        super().__init__(self._run)
        self._neighbors, self._searched = neighbors, 0

    def cupy(self):
        module = super().cupy()
        module.asarray = self._asarray  # the release that is compared with uploads by this
        return module

    @on_device("uploads")
    def _asarray(self, array: np.ndarray) -> Buffer:
        self.traffic["bytes uploaded"] += array.nbytes
        return self.holding(array)

    def multiply(self, left: np.ndarray, right: np.ndarray) -> Buffer:
        if self._neighbors is None:
            return super().multiply(left, right)
        return self.allocate((len(left), right.shape[1]), left.dtype)

    def _run(self, launch) -> None:
        values = [value.array if isinstance(value, Buffer) else value for value in launch.values]
        if launch.name in (
            "fit",
            "grid_move",
            "grid_settle",
            "transform",
            "count_extremes",
            "bundle_products",
        ):
            return
        if launch.name == "squared_distances":
            queries, points, rows, n, _, tile = values
            tile[:] = _squares(queries[:rows], points[:n])
        elif launch.name == "select_nearest":
            tile, _, count, indices, squares = values
            indices[:] = np.argsort(tile, axis=1, kind="stable")[:, :count]
            squares[:] = np.take_along_axis(tile, indices, 1)
        elif launch.name == "rerank" and self._neighbors is not None:
            queries, points, (indices, squares) = values[2], values[4], values[-2:]
            indices[:] = self._neighbors[self._searched : self._searched + len(indices)]
            self._searched = (self._searched + len(indices)) % len(self._neighbors)
            _measure(queries, points, indices, squares)
        elif launch.name == "kmeans":
            labels, inertias = values[-2:]
            labels[:], inertias[:] = np.arange(labels.shape[-1]) % values[5], 0
        elif launch.name == "weighted_correlations":
            values[-1][:] = np.random.default_rng(0).uniform(-0.5, 0.5, values[-1].shape)
        elif launch.name == "ally_shares":
            # Imported here, since the benchmark also runs this device under a release that lacks it.
            from stylescope_kernels.separation import ally_shares

            labels, (count, shares) = np.array(values[1:4]), values[-2:]
            shares[:] = np.reshape([ally_shares(own, labels, count) for own in values[0]], shares.shape)
        else:
            emulate(launch)


def _squares(queries: np.ndarray, points: np.ndarray) -> np.ndarray:
    """By a product of matrices, but directly for pairs so close that it would round them."""
    queries, points = queries.astype(np.float64), points.astype(np.float64)
    squares = (queries**2).sum(axis=1)[:, None] + (points**2).sum(axis=1) - 2 * queries @ points.T
    rows, columns = np.nonzero(squares < 1e-3)
    squares[rows, columns] = ((queries[rows] - points[columns]) ** 2).sum(axis=1)
    return squares


@numba.njit(fastmath=True)
def _measure(queries: np.ndarray, points: np.ndarray, indices: np.ndarray, squares: np.ndarray) -> None:
    for row in range(len(indices)):
        for place in range(indices.shape[1]):
            point, total = points[indices[row, place]], np.float32(0)
            for axis in range(len(point)):
                total += (queries[row, axis] - point[axis]) ** 2
            squares[row, place] = total
