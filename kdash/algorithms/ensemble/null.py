"""Does a partition stand out more than the parts of one population do?

The null is the unimodal Gaussian copula of Helgeson, Vock and Bair (2021): tables without clusters
that have the margins and correlations of the given one.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist
from scipy.special import ndtri

from kdash.algorithms.calibration import CALIBRATION as C
from kdash.algorithms.ensemble import Ensemble
from kdash.algorithms.ensemble.pool import leading, mixtures, pools_of, representations
from kdash.algorithms.valley.overlap import as_z, gain_over_one_mode
from kdash.algorithms.valley.representations import ranks_of
from kdash.core.keys import generator
from kdash.core.labels import count_clusters, one_cluster
from kdash.core.pca import principal_scores
from kdash.core.records import Tasks
from kdash.core.space import Space
from kdash.kernels.sums import centroids


@dataclass(frozen=True, eq=False)
class Test:
    agreement: float
    null: tuple[float, ...]  # the best agreement in each null table; empty if none could matter
    gain: float  # in BIC per row, of a mixture over one normal
    bimodality: float

    @property
    def features(self) -> tuple[float, ...]:
        excess = self.agreement - np.mean(self.null or self.agreement)
        gain = np.tanh(self.gain / C.large_gain)
        return 1.0, self.agreement, excess, gain, self.bimodality

    @property
    def log_odds(self) -> float:
        return float(np.dot(C.null_weights, self.features))

    @property
    def passed(self) -> bool:
        return self.log_odds > C.real_log_odds


def tested(found: Ensemble, labels: np.ndarray, seed: int, tasks: Tasks) -> Test:
    """`labels` follow the pool's rows. Null tables are drawn only if they could tip the outcome."""
    test = before_the_null(found, labels)
    if replace(test, null=(0.0,)).passed == replace(test, null=(1.0,)).passed:
        return test
    return replace(test, null=null_agreements(found, count_clusters(labels), seed, tasks))


def before_the_null(found: Ensemble, labels: np.ndarray) -> Test:
    window = _window(found, min(count_clusters(labels), max(found.best)))
    agreement = found.pool.agreement(labels[None], window)[0]
    # With ties spread, or a pile would pass for a group. The first two differ in skew.
    shown = [leading(X[: found.n], "tied") for X in found.unrounded]
    bimodality = max(_bimodality(X, labels) for X in shown[: 1 if found.wide else 2])
    return Test(float(agreement), (), float(np.mean([_gain(X, labels) for X in shown])), bimodality)


def _gain(X: np.ndarray, labels: np.ndarray) -> float:
    k = count_clusters(labels)
    bics = mixtures(X, "tied", [{1: one_cluster(len(X)), k: labels}], [1, k])[1]
    return (bics[1] - bics.get(k, bics[1])) / len(X)


def null_agreements(found: Ensemble, k: int, seed: int, tasks: Tasks) -> tuple[float, ...]:
    """In each null table, the agreement on the best partition into k."""
    table, k = found.table.take(np.arange(found.n)), min(k, max(found.best))
    draws = [(table, found.wide, seed, b) for b in range(C.null_tables)]
    pools = pools_of(tasks.map("Null tables", _represented, draws), _window(found, k), seed, tasks)
    nearest = (np.abs(pool.ks - k) == np.abs(pool.ks - k).min() for pool in pools)
    return tuple(
        float(p.agreement(p.labels[at]).max()) for p, at in zip(pools, nearest, strict=True)
    )


def _window(found: Ensemble, k: int) -> range:
    return range(max(2, k - C.null_window), min(k + C.null_window, max(found.best)) + 1)


def _bimodality(X: np.ndarray, labels: np.ndarray) -> float:
    """The mean evidence, as a z, that two neighbouring clusters are not one mode cut in two."""
    centres = centroids(X, labels.astype(np.int32))
    tree = minimum_spanning_tree(cdist(centres, centres) + 1).tocoo()
    pairs = [(X[labels == a], X[labels == b]) for a, b in zip(tree.row, tree.col, strict=True)]
    gains = [
        gain_over_one_mode(*pair) for pair in pairs if min(map(len, pair)) >= C.cluster_rows[0]
    ]
    return float(as_z(np.array(gains or [-np.inf])).clip(-C.clear_z, C.clear_z).mean())


def _represented(table: Space, wide: bool, seed: int, b: int) -> list[np.ndarray]:
    return [each.X for each in representations(null_table(table, generator(seed, "null", b)), wide)]


def null_table(space: Space, random: np.random.Generator) -> Space:
    """A category keeps its indicators together, in the order of the first principal component."""
    X, columns = space.X, space.columns
    keys = X if space.owners is None else _keys(X, columns)
    scores = ndtri(ranks_of(keys) / (space.n + 1))
    ordered, wanted = np.sort(scores, axis=0), _correlations(scores)
    noise = random.normal(size=scores.shape)
    # Ties weaken correlations, so the latent ones are raised until the drawn ones match
    # (Ruscio & Kaczetow, 2008).
    latent = wanted.copy()
    for _ in range(C.copula_rounds):
        variances, axes = np.linalg.eigh(latent)
        drawn = noise @ (axes * np.sqrt(variances.clip(0))) @ axes.T
        ranks = drawn.argsort(axis=0).argsort(axis=0)
        latent += wanted - _correlations(np.take_along_axis(ordered, ranks, axis=0))
    drawn = np.empty_like(X)
    for j, axes in enumerate(columns):
        margin = X[np.ix_(np.argsort(keys[:, j]), axes)]
        drawn[:, axes] = (unimodal(margin[:, 0])[:, None] if len(axes) == 1 else margin)[
            ranks[:, j]
        ]
    return replace(space, X=drawn, filled=None)


def unimodal(ordered: np.ndarray) -> np.ndarray:
    """The nearest sample with one mode: its spacings shrink towards the mode and then grow.

    A column with a pile, such as a rating, stays as it is, so that its steps are in the null too.
    """
    n = len(ordered)
    if np.unique(ordered, return_counts=True)[1].max() > C.pile_share * n:
        return ordered
    half = round(np.sqrt(n))
    mode = half + int(np.argmin(ordered[2 * half :] - ordered[: -2 * half]))
    gaps = np.diff(ordered)
    sides = isotonic_regression(gaps[:mode], increasing=False), isotonic_regression(gaps[mode:])
    return np.cumsum(np.r_[ordered[0], sides[0].x, sides[1].x])


def _keys(X: np.ndarray, columns: list[np.ndarray]) -> np.ndarray:
    first = principal_scores(X, 1)[0][:, 0]
    keys = X[:, [axes[0] for axes in columns]]
    for j, axes in enumerate(columns):
        if len(axes) > 1:
            level = X[:, axes].argmax(axis=1)
            keys[:, j] = (np.bincount(level, first) / np.bincount(level).clip(1))[level]
    return keys


def _correlations(scores: np.ndarray) -> np.ndarray:
    centred = scores - scores.mean(axis=0)
    centred /= np.linalg.norm(centred, axis=0).clip(1e-300)
    return centred.T @ centred
