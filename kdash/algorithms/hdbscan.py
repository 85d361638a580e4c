"""HDBSCAN, steered to several k by its smallest cluster size."""

from dataclasses import replace
from statistics import mode

import numpy as np

from kdash.algorithms.shared import described, filed, on_at_most
from kdash.core.labels import count_clusters, one_cluster
from kdash.core.records import NOISE, Fit
from kdash.core.registry import algorithm
from kdash.core.space import Space
from kdash.core.stopping import stop_if_unwanted
from kdash.errors import NotApplicable

MAX_ROWS = 2_000  # for a matrix of all distances
_TREE_COLUMNS = 20  # with more, a k-d tree is slower than that matrix
_NEIGHBOURS = 5
_SIZES_TRIED = 8


def _suits_a_tree(space: Space) -> bool:
    return space.euclidean and space.p <= _TREE_COLUMNS


def _partitions(space: Space, k_max: int) -> Fit:
    from sklearn.cluster import HDBSCAN

    if space.n < 2 * _NEIGHBOURS:
        raise NotApplicable(f"HDBSCAN needs at least {2 * _NEIGHBOURS} rows.")
    sizes = np.unique(np.geomspace(_NEIGHBOURS, space.n // 2, _SIZES_TRIED).round().astype(int))
    X, metric = (
        (space.X, "euclidean") if _suits_a_tree(space) else (space.distances(), "precomputed")
    )
    model = HDBSCAN(min_samples=_NEIGHBOURS, metric=metric, copy=True)
    runs = []
    for size in sizes:
        stop_if_unwanted()
        runs.append(model.set_params(min_cluster_size=int(size)).fit_predict(X))
    counts = [count_clusters(labels) for labels in runs]
    why = f"No smallest cluster size tried, from {sizes[0]} to {sizes[-1]} rows, gives that many."
    least_noise_first = sorted(runs, key=lambda labels: np.sum(labels == NOISE))
    note = f"With clusters of at least {sizes[0]} rows it finds {described(runs[0])}."
    fit = filed([one_cluster(space.n), *least_noise_first], k_max, why)
    return replace(fit, notes=(note,), own_k=mode([k for k in counts if k] or [0]))


@algorithm(
    label="HDBSCAN",
    family="Density and graphs",
    summary="Keeps the dense regions that persist longest as a density threshold rises; other rows "
    "are noise. It finds its own k, so several smallest cluster sizes are tried. "
    f"With over {_TREE_COLUMNS} columns or another metric than the Euclidean, it uses at most "
    f"{MAX_ROWS:,} rows.",
    cite="Campello, Moulavi & Sander (2013)",
    doi="10.1007/978-3-642-37456-2_14",
    misleads="Leaving out noise flatters every score. Never answers 1, and skips most k.",
    checked="R dbscan::hdbscan",
    uses_distances=True,
    quadratic=True,
    rerun_rows=MAX_ROWS,
)
def hdbscan(space: Space, k_max: int, seed: int) -> Fit:
    size = space.n if _suits_a_tree(space) else MAX_ROWS
    return on_at_most(size, space, seed, lambda rows: _partitions(rows, k_max))
