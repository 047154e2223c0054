"""k-means on the CPU. Points are measured a block at a time, so that the inner loops are vectorised."""

import numpy as np

from stylescope_kernels.backend import Array, Backend, twin_in_place, twin_step, twin_sum_step
from stylescope_kernels.neighbors import squared_distance

MOST_ITERATIONS = 300
TOLERANCE = 1e-4  # on the centres' squared movement, as a share of the mean variance

_BLOCK = 256
_FEW_DIMS = 16  # up to this, a vector holds one axis of several points; beyond, several axes of one


def kmeans_cpu(
    backend: Backend, points: Array, clusters: int, draws: Array, trials: int, tolerances: Array
) -> tuple[Array, Array]:
    """The labels (problems, starts, n) and inertias (problems, starts), with a row of `draws` a start."""
    problems, n, dims = points.shape
    labels, inertias = np.zeros((problems, len(draws), n), np.int32), np.empty((problems, len(draws)))

    def solve(runs: slice) -> None:
        # Allocating here, and not in the twins, makes them quicker to compile.
        centres, nearest, columns = np.empty((clusters, dims)), np.empty(n), np.empty((_FEW_DIMS, _BLOCK))
        by_trial = [np.empty((trials, size)) for size in (dims, n, -(-n // _BLOCK), _BLOCK)]
        seeding = np.arange(n, dtype=np.uint32), nearest, columns, *by_trial
        tallies = np.empty((clusters, dims)), np.empty(clusters), np.empty(clusters), np.empty(n)
        by_block = np.empty((clusters, _BLOCK)), np.empty(_BLOCK, np.int64), *np.empty((2, _BLOCK))
        iterating = *tallies, np.empty(n, np.uint32), columns, *by_block
        for run in range(runs.start, runs.stop):
            problem, start = divmod(run, len(draws))
            nearest.fill(np.inf)
            for tally in tallies:
                tally.fill(0)
            own = points[problem]
            _seed_centres(own, draws[start], centres, seeding)
            inertias[problem, start] = _lloyd(
                own, centres, tolerances[problem], labels[problem, start], iterating
            )

    backend.map(solve, backend.slices(inertias.size))
    return labels, inertias


@twin_sum_step
def _to_three(points: Array, i: int, centres: Array, c: int) -> tuple[float, float, float]:
    """The squared distances from a point to centres c to c + 2, for one reading of the point."""
    first = second = third = 0.0
    for axis in range(points.shape[1]):
        at = np.float64(points[i, axis])
        x, y, z = at - centres[c, axis], at - centres[c + 1, axis], at - centres[c + 2, axis]
        first, second, third = first + x * x, second + y * y, third + z * z
    return first, second, third


@twin_step
def _measure(points: Array, rows: Array, centres: Array, columns: Array, squares: Array) -> None:
    """Set squares[c, j] to the squared distance from centre c to point rows[j]. `columns` is scratch."""
    count, dims = len(rows), points.shape[1]
    if dims > _FEW_DIMS:
        in_threes = len(centres) - len(centres) % 3
        for j in range(count):
            for c in range(0, in_threes, 3):
                squares[c, j], squares[c + 1, j], squares[c + 2, j] = _to_three(points, rows[j], centres, c)
            for c in range(in_threes, len(centres)):
                squares[c, j] = squared_distance(points, np.int64(rows[j]), centres, c)
        return
    for axis in range(dims):
        for j in range(count):
            columns[axis, j] = points[rows[j], axis]
    for c in range(len(centres)):
        for j in range(count):
            squares[c, j] = 0.0
        for axis in range(dims):
            at = centres[c, axis]
            for j in range(count):
                offset = columns[axis, j] - at
                squares[c, j] += offset * offset


@twin_sum_step
def _keep_nearer(squares: Array, nearest: Array, kept: Array) -> float:
    total = 0.0
    for j in range(len(nearest)):
        kept[j] = square = squares[j] if squares[j] < nearest[j] else nearest[j]
        total += square
    return total


@twin_step
def _pick(weights: Array, block_sums: Array, left: float) -> int:
    """The first point at which the running sum of the weights reaches `left`."""
    block = 0
    while block < len(block_sums) - 1 and left > block_sums[block]:
        left -= block_sums[block]
        block += 1
    point = block * _BLOCK
    while point < len(weights) - 1 and left > weights[point]:
        left -= weights[point]
        point += 1
    return point


@twin_in_place
def _seed_centres(points: Array, draws: Array, centres: Array, room: tuple[Array, ...]) -> None:
    """Greedy k-means++: of `trials` candidates for each centre, the one that leaves the least inertia."""
    rows, nearest, columns, candidates, tried, sums, squares = room
    (n, dims), (trials, blocks), clusters = points.shape, sums.shape, len(centres)
    best, total = 0, np.inf
    for cluster in range(clusters):
        count = trials if cluster else 1
        for trial in range(count):
            draw = draws[1 + (cluster - 1) * trials + trial] if cluster else draws[0]
            point = _pick(nearest, sums[best], draw * total) if cluster else int(draw * n)
            for axis in range(dims):
                candidates[trial, axis] = points[point, axis]
        for block in range(blocks):
            part = slice(block * _BLOCK, (block + 1) * _BLOCK)
            _measure(points, rows[part], candidates[:count], columns, squares)
            for trial in range(count):
                sums[trial, block] = _keep_nearer(squares[trial], nearest[part], tried[trial][part])
        total = np.inf
        for trial in range(count):
            potential = 0.0
            for block in range(blocks):
                potential += sums[trial, block]
            if potential < total:
                best, total = trial, potential
        for i in range(n):
            nearest[i] = tried[best, i]
        for axis in range(dims):
            centres[cluster, axis] = candidates[best, axis]


@twin_step
def _rank(squares: Array, count: int, winners: Array, first: Array, leads: Array) -> None:
    """For `count` points: the nearest centre, and its lead in distance over the next. `first` is scratch."""
    for j in range(count):
        winners[j], first[j], leads[j] = 0, squares[0, j], np.inf
    for c in range(1, len(squares)):
        for j in range(count):
            square, least, second = squares[c, j], first[j], leads[j]
            loser = least if square < least else square
            winners[j] = c if square < least else winners[j]
            first[j] = square if square < least else least
            leads[j] = loser if loser < second else second
    for j in range(count):
        leads[j] = np.sqrt(leads[j]) - np.sqrt(first[j])


@twin_step
def _doubtful(labels: Array, margins: Array, losses: Array, rows: Array) -> np.int64:
    """Take its cluster's loss off each point's margin. List in `rows`, and count, those left with none."""
    count = np.uint64(0)
    for i in range(len(labels)):
        margins[i] = margin = margins[i] - losses[np.uint32(labels[i])]
        rows[count] = i
        count += np.uint64(not margin > 0)  # A branch here would often be mispredicted.
    return np.int64(count)


@twin_step
def _move_centres(centres: Array, sums: Array, sizes: Array, losses: Array) -> float:
    """Move each to its points' mean, and set the most margin that they can lose. Gives the squared shift."""
    shift, farthest = 0.0, 0.0
    for cluster in range(len(centres)):
        square = 0.0
        for axis in range(centres.shape[1] if sizes[cluster] else 0):
            mean = sums[cluster, axis] / sizes[cluster]
            step = mean - centres[cluster, axis]
            square += step * step
            centres[cluster, axis] = mean
        losses[cluster] = np.sqrt(square)
        shift, farthest = shift + square, max(farthest, losses[cluster])
    for cluster in range(len(centres)):
        losses[cluster] += farthest
    return shift


@twin_in_place
def _lloyd(points: Array, centres: Array, tolerance: float, labels: Array, room: tuple[Array, ...]) -> float:
    """Fill in the labels, which start at 0, and give the inertia.

    A point is measured again only once the centres have moved far enough to use up its margin, the
    lead of its own centre over the next (Hamerly 2010). That changes the cost, not the result.
    """
    sums, sizes, losses, margins, rows, columns, squares, winners, first, leads = room
    n, dims = points.shape
    settled = False
    for iteration in range(MOST_ITERATIONS + 1):
        changed, doubtful = False, rows[: _doubtful(labels, margins, losses, rows)]
        for start in range(0, len(doubtful), _BLOCK):
            block = doubtful[start : start + _BLOCK]
            _measure(points, block, centres, columns, squares)
            _rank(squares, len(block), winners, first, leads)
            for j in range(len(block)):
                i, new = block[j], np.uint32(winners[j])
                old, margins[i] = np.uint32(labels[i]), leads[j]
                if new == old and iteration:
                    continue
                labels[i], changed = new, True
                sizes[new] += 1
                for axis in range(dims):
                    sums[new, axis] += points[i, axis]
                if iteration:
                    sizes[old] -= 1
                    for axis in range(dims):
                        sums[old, axis] -= points[i, axis]
        if settled or not changed or iteration == MOST_ITERATIONS:
            break
        settled = _move_centres(centres, sums, sizes, losses) <= tolerance
    inertia = 0.0
    for i in range(n):
        inertia += squared_distance(points, i, centres, np.int64(labels[i]))
    return inertia
