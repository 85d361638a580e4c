"""Each row's summed distance to each cluster, and the silhouette widths that follow."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from kdash.core.labels import cluster_sizes, count_clusters
from kdash.core.records import NOISE
from kdash.core.space import Space
from kdash.core.study import Sweep
from kdash.kernels.lanes import LANES
from kdash.kernels.sums import add_distance_sums
from kdash.kernels.tiles import aligned_zeros, tiled

_BLOCK_VALUES = 2**21
_TASK_ROWS = 2_560


def distance_sums(
    space: Space, partitions: list[np.ndarray], rows: range, power: int = 1
) -> Iterator[tuple[slice, list[np.ndarray]]]:
    """For block after block of the rows: its slice, and a (clusters, rows) array per partition.

    Rows that no partition separates form a cell. Distances are summed once per cell, and the
    cells then added into clusters.
    """
    ends = np.cumsum([count_clusters(labels) for labels in partitions])
    starts, table = np.append(0, ends[:-1]), np.array(partitions)
    order = np.lexsort(table[::-1])
    # Clusters are numbered through all partitions, and noise goes to a spare one after them.
    table = np.where(table == NOISE, ends[-1], table + starts[:, None]).T[order]
    opens = np.append(True, (table[1:] != table[:-1]).any(axis=1))
    cells, clusters, count = np.cumsum(opens) - 1, np.ascontiguousarray(table[opens]), ends[-1] + 1

    if compiled := space.euclidean and power == 1:
        sorted_rows = space.X[np.append(order, [0, 0, 0])]
    else:
        into_cells, into_clusters = _adder(cells[:, None], len(clusters)), _adder(clusters, count)
    step = LANES * (1 + _BLOCK_VALUES // (LANES * max(count, space.p if compiled else space.n)))
    for start in rows[::step]:
        block = slice(start, min(start + step, rows.stop))
        if compiled:
            tiles = tiled(space.X[block], np.float64)
            sums = aligned_zeros((len(tiles), count, LANES), np.float64)
            add_distance_sums(tiles, sorted_rows, cells, clusters, sums)
            sums = sums.transpose(1, 0, 2).reshape(count, -1)[:, : block.stop - start]
        else:
            distances = space.distances(order, np.arange(start, block.stop))
            sums = into_clusters @ (into_cells @ distances**power)
        yield block, np.split(sums, ends)[:-1]


def _adder(groups: np.ndarray, count: int) -> csr_array:
    """The matrix that adds item i into each of `groups[i]`."""
    items = np.repeat(np.arange(len(groups)), groups.shape[1])
    return csr_array((np.ones(groups.size), (groups.ravel(), items)), shape=(count, len(groups)))


def widths_of(
    space: Space, partitions: dict[int, np.ndarray], rows: range | None = None
) -> dict[int, np.ndarray]:
    """Widths per partition of two or more clusters: 0 for a singleton, NaN for noise."""
    partitions = {k: labels for k, labels in partitions.items() if k > 1}
    if not partitions:
        return {}
    parts: dict[int, list[np.ndarray]] = {k: [] for k in partitions}
    for block, sums in distance_sums(space, list(partitions.values()), rows or range(space.n)):
        for (k, labels), to_clusters in zip(partitions.items(), sums, strict=True):
            parts[k].append(_widths(to_clusters, labels[block], cluster_sizes(labels)))
    return {k: np.concatenate(blocks) for k, blocks in parts.items()}


def _widths(sums: np.ndarray, labels: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    rows = np.arange(len(labels))
    own = sums[labels, rows] / np.maximum(sizes[labels] - 1, 1)
    means = sums / sizes[:, None]
    means[labels, rows] = np.inf
    other = means.min(axis=0)
    larger = np.maximum(own, other)
    widths = np.zeros(len(labels))
    np.divide(other - own, larger, out=widths, where=(sizes[labels] > 1) & (larger > 0))
    widths[labels == NOISE] = np.nan
    return widths


def silhouette_widths(sweep: Sweep) -> dict[int, np.ndarray]:
    rows = range(sweep.space.n)
    calls = [(sweep.space, sweep.fit.labels, rows[i : i + _TASK_ROWS]) for i in rows[::_TASK_ROWS]]
    parts = sweep.tasks.map("Silhouettes", widths_of, calls)
    return {k: np.concatenate([part[k] for part in parts]) for k in parts[0]}
