"""The ensemble: at each k, the partition that different methods and representations agree on.

docs/verdict.md explains it, and `calibration` holds every threshold.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import cdist

from kdash.algorithms.calibration import CALIBRATION as C
from kdash.algorithms.ensemble.pool import Member, Pool, partitions_by, pool_of, representations
from kdash.algorithms.shared import filed
from kdash.algorithms.valley.cleaning import Cleaned, clean
from kdash.algorithms.valley.levels import finer_levels
from kdash.algorithms.valley.membership import without_outliers
from kdash.algorithms.valley.pieces import fewest_rows, neighbours_of
from kdash.algorithms.valley.representations import (
    Representation,
    columns_with_valleys,
    components,
    ranks_of,
    varying_columns,
)
from kdash.core.keys import derive_seed, generator
from kdash.core.labels import adjusted_rand, by_size, cluster_sizes, count_clusters, one_cluster
from kdash.core.records import INLINE, NOISE, Fit, Tasks
from kdash.core.registry import algorithm
from kdash.core.space import Space
from kdash.data.preparation.skew import fit_power


@dataclass(frozen=True, eq=False)
class Ensemble:
    """The pool is made on the first of the cleaned rows, which come in random order."""

    cleaned: Cleaned
    table: Space  # of the cleaned rows: their columns, or the components of a wide table
    wide: bool
    representations: list[Representation]
    unrounded: list[np.ndarray]  # the same with ties spread, where steps could pass for gaps
    pool: Pool
    neighbours: list[np.ndarray]  # of the pool's rows, in each representation
    # Among the axes of the space that was given:
    used: np.ndarray
    lone: np.ndarray
    best: dict[int, int]  # by k, the pool's partition with most agreement and least contact

    @property
    def n(self) -> int:
        return self.pool.labels.shape[1]

    @property
    def skewed(self) -> np.ndarray:
        """The axes of the given space that were transformed for the symmetric representation."""
        transformed = any(each.kind == "symmetric" for each in self.representations)
        return np.flatnonzero(self.used)[fit_power(self.table.X).columns if transformed else []]

    def member(self, k: int) -> Member:
        return self.pool.members[self.best[k]]

    def coordinates(self, k: int) -> np.ndarray:
        """The given rows in the representation that gave the partition, with rounding undone."""
        return self.unrounded[min(self.member(k)[0], len(self.unrounded) - 1)][self.cleaned.place]

    def on_pool(self, labels: np.ndarray) -> np.ndarray:
        """Labels of the given rows as those of the pool's, where an outlier joins its nearest."""
        place, cleaned = self.cleaned.place, np.empty(self.table.n, dtype=np.int32)
        cleaned[place[place != NOISE]] = labels[place != NOISE]
        return self.without_noise(cleaned)

    def without_noise(self, cleaned: np.ndarray) -> np.ndarray:
        labels, X = cleaned[: self.n].copy(), self.representations[0].X[: self.n]
        if (noise := labels == NOISE).any() and not noise.all():
            labels[noise] = labels[~noise][cdist(X[noise], X[~noise]).argmin(axis=1)]
        return by_size(labels.clip(0))


@dataclass(frozen=True, eq=False, kw_only=True)
class EnsembleFit(Fit):
    ensemble: Ensemble | None  # None if too few rows differ
    agreed: dict[int, np.ndarray]  # the labels at each k of the pool, whatever the range of k


@algorithm(
    label="Ensemble",
    family="Ensembles",
    summary="Runs k-means, Ward, Leiden and two Gaussian mixtures on up to three representations "
    "of the rows, and keeps at each k the partition that the others echo best. "
    f"Above {C.pool_rows:,} rows it uses a sample of that size.",
    cite="Strehl & Ghosh (2002); Helgeson, Vock & Bair (2021)",
    doi="10.1111/biom.13376",
    misleads="Methods also agree on where to cut one long cloud, and they all slice rings.",
    quadratic=True,
    rerun_rows=0,
    takes_tasks=True,
)
def ensemble(space: Space, k_max: int, seed: int, *, tasks: Tasks = INLINE) -> EnsembleFit:
    found, agreed, X = ensemble_of(space, seed, tasks), {}, space.X
    if found is not None:
        agreed = {k: _on_all_rows(found, k, tasks) for k in sorted(found.best)}
        X = found.unrounded[0][found.cleaned.place]
        # A transform hides wild rows. Twice the usual fence spares the tail of a skewed cluster.
        wild = tasks.call("Outliers", without_outliers, X, agreed[min(agreed)], 2) == NOISE
        screened = {k: by_size(np.where(wild, NOISE, labels)) for k, labels in agreed.items()}
        agreed = {
            k: rest if count_clusters(rest) == k else agreed[k] for k, rest in screened.items()
        }
    levels = [one_cluster(space.n), *agreed.values()]
    if count_clusters(levels[-1]) < k_max:
        levels += tasks.call("Levels", finer_levels, X, levels[-1], k_max, seed).values()
    fit = filed(levels, k_max, "Too few of the usable rows differ.")
    return EnsembleFit(fit.labels, holes=fit.holes, ensemble=found, agreed=agreed)


def ensemble_of(space: Space, seed: int, tasks: Tasks) -> Ensemble | None:
    if space.distinct < C.fewest_rows:
        return None
    cleaned = clean(space.X, seed, tasks)
    if 2 * Space(cleaned.X).distinct < len(cleaned.X):  # all methods would agree on its steps
        cleaned = replace(cleaned, X=cleaned.spread)
    used, lone = np.ptp(cleaned.X, axis=0) > 0, np.zeros(space.p, dtype=bool)
    table = varying_columns(space, cleaned.X)
    if wide := len(table.columns) > C.wide:
        table = Space(tasks.call("Components", components, table.X)[0])
    else:
        lone[used] = lone_columns(table)
        # The humps of a lone column are for valley merging to find; here they would only mislead.
        humps = (
            tasks.call("Columns", columns_with_valleys, cleaned.spread[:, lone])
            if lone.any()
            else []
        )
        used[np.flatnonzero(lone)[humps]] = False
        table = varying_columns(space, cleaned.X * used)
    distinct = table.take(np.arange(min(table.n, C.pool_rows))).distinct
    if distinct < C.fewest_rows:
        return None
    shown = tasks.call("Representations", representations, table, wide)
    coordinates = [each.X[: C.pool_rows] for each in shown]
    k_max = max(2, min(C.pool_k, len(coordinates[0]) // C.core_neighbours, distinct // 2))
    pool = pool_of(coordinates, range(2, k_max + 1), seed, tasks)
    count = max(2, len(coordinates[0]) // C.cluster_rows[1])
    found = tasks.map("Neighbours", neighbours_of, [(X,) for X in coordinates])
    near = [each.rows[:, :count].copy() for each in found]
    spread = replace(table, X=cleaned.spread[:, used]) if not wide else table
    unrounded = [each.X for each in tasks.call("Representations", representations, spread, wide)]
    best = _best(pool, near, tasks)
    return Ensemble(cleaned, table, wide, shown, unrounded, pool, near, used, lone, best)


def _best(pool: Pool, neighbours: list[np.ndarray], tasks: Tasks) -> dict[int, int]:
    shares = np.array_split(pool.labels, min(C.pool_shares, len(pool.labels)))
    merits = tasks.map("Agreement", _merits, [(each, pool, neighbours) for each in shares])
    # A handful of rows in a tail is no cluster, however many methods set it apart.
    large = [cluster_sizes(each).min() >= fewest_rows(len(each)) for each in pool.labels]
    return {int(pool.ks[i]): int(i) for i in np.lexsort((np.concatenate(merits), large))}


def _merits(partitions: np.ndarray, pool: Pool, neighbours: list[np.ndarray]) -> np.ndarray:
    contacts = np.array([contact(each, neighbours) for each in partitions])
    return C.choice_weights[0] * pool.agreement(partitions) + C.choice_weights[1] * contacts


def contact(labels: np.ndarray, neighbours: list[np.ndarray]) -> float:
    """The root of the largest share of a cluster's neighbour links that lead to one other.

    It is taken in the representation that has least.
    """
    k, labels, shares = count_clusters(labels), labels.astype(np.intp), []
    for near in neighbours:
        cells = labels.take(near) + k * labels[:, None]
        links = np.bincount(cells.ravel(), minlength=k * k).reshape(k, k)
        links = links + links.T
        totals = links.sum(axis=1)
        np.fill_diagonal(links, 0)
        shares.append(np.max(links / np.minimum.outer(totals, totals)))
    return float(np.sqrt(min(shares)))


def lone_columns(table: Space) -> np.ndarray:
    """The axes of columns that are unrelated to all others, if several of those hang together."""
    shared = np.atleast_2d(np.corrcoef(ranks_of(table.X).T)) ** 2
    for axes in table.columns:
        shared[np.ix_(axes, axes)] = 0
    most = np.array([shared[axes].max() for axes in table.columns])
    lone = (most < C.lone_share) & (np.sum(most > 1 / 2) >= C.related_columns)
    return np.repeat(lone, [len(axes) for axes in table.columns])


def _on_all_rows(found: Ensemble, k: int, tasks: Tasks) -> np.ndarray:
    """A row outside the pool takes the cluster that its nearest rows are in."""
    labels, place = found.pool.labels[found.best[k]].astype(np.int32), found.cleaned.place
    if found.n < found.table.n:
        near = tasks.call(
            "Labelling all rows", _nearest, found.representations[found.member(k)[0]].X, found.n
        )
        cells = labels[near] + k * np.arange(len(near))[:, None]
        votes = np.bincount(cells.ravel(), minlength=k * len(near)).reshape(-1, k)
        labels = np.append(labels, votes.argmax(axis=1))
    return by_size(np.where(place == NOISE, NOISE, labels[place]))


def _nearest(X: np.ndarray, known: int) -> np.ndarray:
    """For each row after the `known` first, the nearest of those, in no order."""
    squares = np.einsum("ij,ij->i", X[:known], X[:known])
    blocks = np.split(X, range(known, len(X), known))[1:]
    ranked = (np.argpartition(squares - 2 * each @ X[:known].T, C.neighbours) for each in blocks)
    return np.vstack([each[:, : C.neighbours].copy() for each in ranked])


def stability(found: Ensemble, k: int, seed: int, tasks: Tasks) -> float:
    """How well its method finds the partition again in subsamples, with other seeds."""
    (position, method), labels = found.member(k), found.pool.labels[found.best[k]]
    X, size = found.representations[position].X, round(C.subsample_share * found.n)
    draws = [generator(seed, "verdict", b).permutation(found.n)[:size] for b in range(C.subsamples)]
    ks = range(max(2, k - 1), k + 2)
    calls = [
        (X[rows], method == "leiden", ks, derive_seed(seed, "again", b))
        for b, rows in enumerate(draws)
    ]
    again = (each[method].values() for each, _ in tasks.map("Stability", partitions_by, calls))
    rands = [
        max((adjusted_rand(other, labels[rows]) for other in others), default=0.0)
        for rows, others in zip(draws, again, strict=True)
    ]
    return float(np.median(rands))
