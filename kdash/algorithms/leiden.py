"""Leiden communities in a graph of shared neighbours, steered to each k by the resolution."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np
from graspologic_native import leiden_csr
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from kdash.algorithms.shared import filed
from kdash.core.keys import derive_seed
from kdash.core.labels import by_size, count_clusters, one_cluster
from kdash.core.records import Fit
from kdash.core.registry import algorithm
from kdash.core.space import Space
from kdash.kernels.nearest import nearest_others

# scanpy's 15 neighbours, but fewer in a small table, whose clusters may not have that many rows.
FEWEST_NEIGHBOURS, MOST_NEIGHBOURS, _PER_ROOT = 4, 15, 0.6
RESOLUTIONS = 2.0 ** np.arange(-5, 8, 0.5)
_BLOCK_ROWS = 512


def nearest_neighbours(space: Space) -> np.ndarray:
    """The positions of each row's nearest other rows, under the space's own metric."""
    count = np.clip(round(_PER_ROOT * np.sqrt(space.n)), FEWEST_NEIGHBOURS, MOST_NEIGHBOURS)
    count = min(int(count), space.n - 1)
    if space.euclidean:
        return nearest_others(space.X, count)[1]
    found = []
    for rows in np.array_split(np.arange(space.n), 1 + space.n // _BLOCK_ROWS):
        distances = space.distances(rows)
        distances[np.arange(len(rows)), rows] = np.inf
        found.append(np.argpartition(distances, count - 1, axis=1)[:, :count])
    return np.vstack(found)


def shared_neighbours(nearest: np.ndarray) -> csr_array:
    """Links each row to its nearest, weighted by the Jaccard index of their neighbourhoods."""
    n, size = len(nearest), nearest.shape[1] + 1
    members = np.c_[np.arange(n), nearest].ravel()
    near = csr_array((np.ones(n * size), members, np.arange(n + 1) * size), (n, n))
    graph = csr_array((near @ near.T).multiply((near + near.T) > 0))
    graph.data /= 2 * size - graph.data
    graph.setdiag(0)
    graph.eliminate_zeros()
    return graph


def communities(graph: csr_array, resolution: float, seed: int) -> np.ndarray:
    n = graph.shape[0]
    links = graph.indptr.astype(np.int64), graph.indices.astype(np.int32), graph.data
    found = leiden_csr(*links, n, resolution, iterations=2, seed=derive_seed(seed, "leiden"))[1]
    return by_size(np.array([found[row] for row in range(n)]))


def _ladder(graph: csr_array, seed: int) -> Iterator[tuple[float, np.ndarray]]:
    """The communities at rising resolutions, from the last at which they are the graph's parts."""
    at = cache(partial(communities, graph, seed=seed))
    parts = connected_components(graph, directed=False)[0]
    first = int(np.searchsorted(RESOLUTIONS, 1))
    while first and count_clusters(at(RESOLUTIONS[first])) > parts:
        first -= 1
    return ((resolution, at(resolution)) for resolution in RESOLUTIONS[first:])


@algorithm(
    label="Leiden",
    family="Density and graphs",
    summary=f"Links each row to its nearest {MOST_NEIGHBOURS} (fewer in a small table), weighted "
    "by the neighbours they share, and finds the communities of highest modularity. The "
    "resolution is raised in steps of √2 until the range of k is passed.",
    cite="Traag, Waltman & van Eck (2019); Levine et al. (2015)",
    doi="10.1038/s41598-019-41695-z",
    misleads="Cuts even one cloud into parts of similar size, and skips some k.",
    checked="leidenalg",
    uses_distances=True,
    quadratic=True,
)
def leiden(space: Space, k_max: int, seed: int) -> Fit:
    found: dict[int, tuple[float, np.ndarray]] = {}
    if k_max > 1:
        graph = shared_neighbours(nearest_neighbours(space))
        for resolution, labels in _ladder(graph, seed):
            if (k := count_clusters(labels)) > k_max:
                break
            found[k] = resolution, labels
    partitions = [one_cluster(space.n), *(labels for _, labels in found.values())]
    fit = filed(partitions, k_max, "No resolution tried gives that many.")
    steps = ", ".join(f"{found[k][0]:.2g} for k = {k}" for k in sorted(found) if k > 1)
    return replace(fit, notes=(f"The resolution is {steps}.",) if steps else ())
