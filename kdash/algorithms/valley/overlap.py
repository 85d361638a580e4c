"""Step 7: Gaussian components within clusters, which overlap too much for a valley to show."""

from dataclasses import dataclass
from itertools import takewhile

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.special import gamma

from kdash.algorithms.calibration import CALIBRATION as C
from kdash.algorithms.mixture import mixture
from kdash.algorithms.mixture_model import Mixture, frame_of, indicators, run_em
from kdash.algorithms.valley.merging import Separated
from kdash.algorithms.valley.representations import components
from kdash.algorithms.valley.separation import (
    discriminant,
    distance_between,
    is_convex,
    log_size,
    shuffled,
)
from kdash.core.labels import by_size, count_clusters, one_cluster
from kdash.core.records import Tasks
from kdash.core.space import Space
from kdash.kernels.shapes import curved_share

FEATURES = ("constant", "gain", "distance", "bend", "size", "flatness", "skew", "groups", "convex")


@dataclass(frozen=True, eq=False)
class Overlap:
    labels: np.ndarray
    gains: np.ndarray  # of two components over one mode, for neighbours without a valley
    features: tuple[float, ...]

    @property
    def k(self) -> int:
        return count_clusters(self.labels)

    @property
    def log_odds(self) -> float:
        return float(np.dot(C.overlap_weights, self.features))

    def plausible(self, first: bool) -> bool:
        """`first`: nothing else says that the table has clusters."""
        return self.log_odds > -C.good_log_odds or (first and self.gains.min() > 0)

    def convincing(self, first: bool) -> bool:
        if first:
            return self.log_odds > C.good_log_odds
        return bool(self.log_odds > C.further_log_odds and self.gains.mean() > 0)


@dataclass(frozen=True, eq=False)
class Refined:
    """Clusters split into their convincing groups."""

    labels: np.ndarray
    splits: tuple[Overlap, ...] = ()
    finer: np.ndarray | None = None  # with one further split, which is only plausible
    normal: bool = False  # whether BIC prefers one normal to any mixture, in every cluster


def split_overlaps(X: np.ndarray, valleys: Separated | None, seed: int, tasks: Tasks) -> Refined:
    apart, convex = clusters_of(X, valleys)
    step, first = "Overlapping groups", valleys is None
    clusters = [(X[apart == c], convex, seed) for c in range(count_clusters(apart))]
    found, normal = zip(*tasks.map(step, gaussian_groups, clusters), strict=True)
    hinted = {c: overlap for c, overlap in enumerate(found) if overlap and overlap.plausible(first)}
    shown = {c: o for c, o in hinted.items() if o.convincing(first)}
    labels = _split(apart, shown)
    doubtful = valleys is not None and (any(found) or valleys.weakest < C.clear_z)
    if doubtful and X.shape[1] <= C.mixture_axes:
        whole = tasks.call(step, all_gaussian, X, apart, convex, seed)
        if whole and whole.convincing(first=False):
            surer = all(whole.log_odds > overlap.log_odds for overlap in shown.values())
            if surer or whole.k >= count_clusters(labels):
                return Refined(whole.labels, (whole,))
    extra = max(hinted.keys() - shown.keys(), key=lambda c: hinted[c].log_odds, default=None)
    finer = None if extra is None else _split(apart, {**shown, extra: hinted[extra]})
    return Refined(labels, tuple(shown.values()), finer, all(normal))


def clusters_of(X: np.ndarray, valleys: Separated | None) -> tuple[np.ndarray, float]:
    """The labels that the valleys give, and the share of those clusters that are convex."""
    return (valleys.labels, valleys.convex.mean()) if valleys else (one_cluster(len(X)), 1.0)


def _split(labels: np.ndarray, overlaps: dict[int, Overlap]) -> np.ndarray:
    split = labels.copy()
    for c, overlap in overlaps.items():
        split[labels == c] = count_clusters(split) + overlap.labels
    return by_size(split)


def gaussian_groups(X: np.ndarray, convex: float, seed: int) -> tuple[Overlap | None, bool]:
    """The components that BIC prefers for one cluster if they may be groups, and if it wants one.

    BIC alone is no guide: it takes several components for one skewed, flat or curved population.
    `convex` is the share of the table's clusters that are convex.
    """
    if len(X) < 2 * C.component_rows or not np.ptp(X, axis=0).any():
        return None, False
    scores, leading = components(X)
    Y = scores[
        :, : C.mixture_axes if X.shape[1] <= C.mixture_axes else min(leading, C.mixture_axes)
    ].copy()
    models = _mixtures(Y, min(C.most_components, len(X) // C.component_rows), seed)
    # Further components may only be mending the shape of two groups.
    halves = [model for model in models[1:] if model.k == 2 != models[0].k and is_convex(Y)]
    one = np.zeros(len(X), dtype=int)
    found = (_as_groups(Y, model, one, convex) for model in models[:1] + halves[:1])
    return max(filter(None, found), key=lambda each: each.log_odds, default=None), not models


def all_gaussian(X: np.ndarray, apart: np.ndarray, convex: float, seed: int) -> Overlap | None:
    """The same for all clusters at once, which lets a close pair borrow the others' shape."""
    k, (first, most) = count_clusters(apart), C.joint_components
    models = _mixtures(X, min(2 * k + most, len(X) // C.component_rows), seed, k + first)
    found = _as_groups(X, models[0], apart, convex) if models else None
    return found if found and found.k > k else None


def _mixtures(
    Y: np.ndarray, k_max: int, seed: int, first: int = C.first_components
) -> list[Mixture]:
    """The mixtures that beat one normal by BIC, best first. The range widens while BIC gains."""
    space, k = Space(Y if len(Y) <= C.mixture_rows else Y[shuffled(len(Y))[: C.mixture_rows]]), 0
    models: list[Mixture] = []
    while k < k_max and (not models or models[0].k >= k - 1):
        k = min(k_max, max(first, 2 * k))
        fits = (mixture(space, k, seed, covariance=form) for form in ("full", "tied"))
        models = sorted((m for fit in fits for m in fit.models.values()), key=lambda m: m.bic)
    return list(takewhile(lambda model: model.k > 1, models))


def _as_groups(Y: np.ndarray, model: Mixture, apart: np.ndarray, convex: float) -> Overlap | None:
    shares = _without_tails(model.responsibilities(Y))
    while (k := shares.shape[1]) > 1:
        labels, confusion = shares.argmax(axis=1), _confusion(shares)
        groups = [Y[labels == c] for c in range(k)]
        home = [np.bincount(apart[labels == c] + 1).argmax() for c in range(k)]
        tree = minimum_spanning_tree(2 - np.triu(confusion, 1)).tocoo()
        pairs = [(a, b) for a, b in zip(tree.row, tree.col, strict=True) if home[a] == home[b]]
        if not pairs:
            break
        gains = np.array([gain_over_one_mode(groups[a], groups[b]) for a, b in pairs])
        weakest = pairs[gains.argmin()]
        # Among clear groups, a close pair that one mode fits as well is one group in two parts.
        if k > 2 and gains.min() < C.least_gain and confusion[weakest] > C.most_confusion / 2:
            shares = _joined(shares, *weakest)
        elif gains.min() > -np.sqrt(k) and all(map(is_convex, groups)):
            return Overlap(by_size(labels), gains, (*_features(groups, pairs, gains), convex))
        else:
            break
    return None


def _features(
    groups: list[np.ndarray], links: list[tuple[int, int]], gains: np.ndarray
) -> tuple[float, ...]:
    """All but the last of FEATURES."""
    pairs = [(groups[a], groups[b]) for a, b in links]
    kurtosis, skewness = moments(groups)
    bends = [curved_share(np.vstack(pair).T.copy()) for pair in pairs if groups[0].shape[1] > 1]
    return (
        1.0,
        float(as_z(gains).clip(-C.certain_z, C.certain_z).mean()),
        min(distance_between(*pair) for pair in pairs),
        float(np.mean(bends or 0)),
        float(np.mean([log_size(*pair) for pair in pairs])),
        max(0.0, 1 - kurtosis),
        float(np.tanh(max(skewness, 0))),
        float(np.log(len(groups))),
    )


def _joined(shares: np.ndarray, first: int, second: int) -> np.ndarray:
    shares[:, second] += shares[:, first]
    return np.delete(shares, first, axis=1)


def _confusion(shares: np.ndarray) -> np.ndarray:
    """For two components, the share of the smaller that could as well belong to the other."""
    sizes = shares.sum(axis=0)
    confusion = shares.T @ shares / np.minimum.outer(sizes, sizes)
    np.fill_diagonal(confusion, -1)
    return confusion


def _without_tails(shares: np.ndarray) -> np.ndarray:
    """A component that lies on top of another, or has a handful of rows, is the other's tail."""
    while (k := shares.shape[1]) > 1:
        confusion = _confusion(shares)
        small = np.bincount(shares.argmax(axis=1), minlength=k) < C.component_rows
        confusion[small] += 1
        if confusion.max() < C.most_confusion:
            break
        shares = _joined(shares, *divmod(int(confusion.argmax()), k))
    return shares


def moments(groups: list[np.ndarray]) -> tuple[float, float]:
    """Mardia's (1970) kurtosis and skewness on each group's two longest axes: 1 and 0 if normal."""
    rows, kurtosis, skewness = sum(map(len, groups)), 0.0, 0.0
    for group in groups:
        n, axes = len(group), np.linalg.svd(group - group.mean(axis=0), full_matrices=False)[0]
        Z = axes[:, :2] * np.sqrt(n)
        d = Z.shape[1]
        kurtosis += np.sum(np.sum(Z**2, axis=1) ** 2) / (d * (d + 2)) * (n + 1) / max(n - 1, 1)
        third = np.einsum("ia,ib,ic->abc", Z, Z, Z) / n
        skewness += n * np.sum(third**2) - d * (d + 1) * (d + 2)  # less what chance gives
    return kurtosis / rows, skewness / rows


def gain_over_one_mode(first: np.ndarray, second: np.ndarray) -> float:
    """How much better two normal curves fit along the discriminant than any single mode does."""
    line = np.concatenate(discriminant(first, second))[:, None]
    if not np.ptp(line):
        return -np.inf
    line = (line - line.mean()) / line.std()
    frame = frame_of(line, "full")
    sides = np.repeat((0, 1), (len(first), len(second)))
    pair = run_em(frame, frame.enter(line), indicators(sides, 2))
    return pair.log_likelihood - one_mode(line[:, 0]) if pair else -np.inf


def as_z(gains: np.ndarray) -> np.ndarray:
    """Gains in log-likelihood as signed roots of their deviance."""
    return np.sign(gains) * np.sqrt(2 * np.abs(gains))


def one_mode(x: np.ndarray) -> float:
    """The best log-likelihood of exp(-(|x - mode| / scale)^shape), each side with its own two."""
    n, shapes = len(x), np.array(C.tail_shapes)
    offset = x - np.quantile(x, np.linspace(*C.modes_tried))[:, None]
    powers = np.abs(offset)[..., None] ** shapes
    # Axes: side, mode, left shape, right shape.
    left, right = (
        np.einsum("mi,mis->ms", side, powers) + 1e-300 for side in (offset < 0, offset >= 0)
    )
    sums = np.stack(np.broadcast_arrays(left[:, :, None], right[:, None, :]))
    shape = np.stack(np.meshgrid(shapes, shapes, indexing="ij"))[:, None]
    area = gamma(1 + 1 / shape)
    total = np.full(sums.shape[1:], C.first_area)
    for _ in range(C.scale_steps):
        scale = (shape * sums * total / (n * area)) ** (1 / (shape + 1))
        total = np.sum(scale * area, axis=0)
    return float(np.max(-n * np.log(total) - np.sum(sums / scale**shape, axis=0)))
