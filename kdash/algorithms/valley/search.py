"""Steps 3 to 6: cuts the rows in many ways, merges the pieces, and keeps the best partition."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kdash.algorithms.valley.calibration import CALIBRATION as C
from kdash.algorithms.valley.calibration import Starts
from kdash.algorithms.valley.merging import Separated, merge
from kdash.algorithms.valley.overlap import are_gaussian, moments
from kdash.algorithms.valley.pieces import Neighbours, cut, cut_again, neighbours_of
from kdash.algorithms.valley.representations import (
    Representation,
    columns_with_valleys,
    informative,
    on_columns,
)
from kdash.core.keys import generator
from kdash.core.labels import adjusted_rand, count_clusters
from kdash.core.options import MAX_K
from kdash.core.records import Tasks
from kdash.core.space import Space

Start = tuple[str, int]  # an algorithm, and about how many pieces it cuts


@dataclass(frozen=True, eq=False)
class Candidate:
    representation: Representation
    near: Neighbours
    start: Start
    valleys: Separated

    def bar(self, z: float) -> float:
        return z + self.representation.multiplicity_penalty

    @cached_property
    def support(self) -> float:
        """That of its valleys, less where its boundaries run between near neighbours."""
        labels = self.valleys.labels
        severed = np.mean(labels[self.near.rows[:, : C.core_neighbours]] != labels[:, None])
        share = max(0.0, 1 - C.severed_cost * float(severed))
        return share * self.valleys.support(self.bar(C.further_valley_z))


def cut_and_merge(
    space: Space, representations: list[Representation], seed: int, tasks: Tasks
) -> list[Candidate]:
    """Candidates from every representation, those of the primary one first."""
    primary, *others = representations
    many = space.n > C.many_rows
    starts, further = (C.starts_for_many_rows,) * 2 if many else (C.starts, C.further_starts)
    found = _candidates([primary], starts, seed, tasks) + _candidates(others, further, seed, tasks)
    if space.axes == "rescalable" and space.p > 2:
        found += _without_noise_columns(space.X, best_of(found), starts, seed, tasks)
    if primary.X.shape[1] <= C.shape_axes and not _is_settled(best_of(found)):
        found += _candidates([primary], C.shape_starts, seed, tasks)
    # As long as most pieces turn out to be clusters, there may be more.
    pieces = C.most_pieces
    while (best := best_of(found)) and C.crowded_share * pieces < best.valleys.k <= MAX_K:
        pieces = round(C.more_pieces * pieces)
        finer = tuple((name, (pieces,)) for name, _ in starts)
        found += _candidates([best.representation], finer, seed, tasks)
    for _ in range(C.recut_rounds):
        if best := best_of(found):
            rows = best.representation.X, best.near.core_distance, best.valleys.labels
            for levels in tasks.map("Valleys", _recut, [(*rows, k, seed) for k in C.recuts]):
                found += [replace(best, valleys=valleys) for valleys in levels]
    return found


def best_of(candidates: list[Candidate]) -> Candidate | None:
    """The candidate with most support among those with a valley that chance does not explain.

    The first wins unless a later one is clearly better, so that the prepared columns are preferred.
    """
    best, to_beat = None, 0.0
    for each in candidates:
        if each.valleys.clearest > each.bar(C.first_valley_z) and each.support > to_beat:
            best, to_beat = each, each.support + C.clearly_better
    return best


def finer_rival(candidates: list[Candidate], k: int) -> Candidate | None:
    """The best partition with more than k clusters whose valleys at most just miss the bar."""
    z = C.further_valley_z - C.rival_margin_z
    finer = [c for c in candidates if c.valleys.k > k and c.valleys.weakest > c.bar(z)]
    return max(finer, key=lambda c: c.valleys.support(c.bar(z)), default=None)


def stability(best: Candidate, seed: int, tasks: Tasks) -> float:
    """How well its start recovers the clusters from part of the rows: an adjusted Rand index."""
    shared = best.representation.X, best.valleys.labels, best.start, seed
    runs = [(*shared, draw) for draw in range(C.subsamples)]
    return float(np.median(tasks.map("Stability", _recovered, runs)))


def _candidates(
    representations: list[Representation], starts: Starts, seed: int, tasks: Tasks
) -> list[Candidate]:
    nears = tasks.map("Neighbours", neighbours_of, [(each.X,) for each in representations])
    sweeps = [
        (*pair, *start) for pair in zip(representations, nears, strict=True) for start in starts
    ]
    cuts = tasks.map("Pieces", cut, [(each.X, *rest, seed) for each, *rest in sweeps])
    runs = [
        (each, near, (name, k), pieces)
        for (each, near, name, _), partitions in zip(sweeps, cuts, strict=True)
        for k, pieces in partitions.items()
    ]
    calls = [(each.X, near.core_distance, pieces) for each, near, _, pieces in runs]
    return [
        Candidate(each, near, start, valleys)
        for (each, near, start, _), levels in zip(
            runs, tasks.map("Valleys", merge, calls), strict=True
        )
        for valleys in levels
    ]


def _recut(
    X: np.ndarray, core: np.ndarray, labels: np.ndarray, k: int, seed: int
) -> list[Separated]:
    return merge(X, core, cut_again(X, labels, k, seed))


def _is_settled(best: Candidate | None) -> bool:
    """Gaussian groups that are clearly apart leave nothing for the slower algorithms to find."""
    if best is None or best.valleys.weakest < C.clear_z or not best.valleys.convex.all():
        return False
    X, labels = best.representation.X, best.valleys.labels
    return are_gaussian(*moments([X[labels == c] for c in range(best.valleys.k)]), labels)


def _without_noise_columns(
    X: np.ndarray, best: Candidate | None, starts: Starts, seed: int, tasks: Tasks
) -> list[Candidate]:
    """Search again among the columns on which the clusters found so far differ.

    Columns with a valley of their own only scout for those: a ring, too, shows one edge-on.
    """
    leads = [best]
    if 0 < len(telling := tasks.call("Columns", columns_with_valleys, X)) < X.shape[1]:
        scouted = _candidates([on_columns(X[:, telling])], C.further_starts[:1], seed, tasks)
        leads.append(best_of(scouted))
    kept = np.zeros(X.shape[1], dtype=bool)
    for lead in filter(None, leads):
        kept |= informative(X, lead.valleys.labels)
    if not 0 < kept.sum() <= min(C.informative_share * len(kept), len(kept) - 2):
        return []
    return _candidates([on_columns(X[:, kept])], starts, seed, tasks)


def _recovered(X: np.ndarray, labels: np.ndarray, start: Start, seed: int, draw: int) -> float:
    size = min(C.many_rows, round(C.subsample_share * len(X)))
    rows = generator(seed, "verdict", draw).permutation(len(X))[:size]
    X, near = X[rows], neighbours_of(X[rows])
    # One start may fail by bad luck, so k-means gets a try as well.
    tries = start, ("kmeans", count_clusters(labels))
    cuts = (pieces for name, k in tries for pieces in cut(X, near, name, (k,), seed).values())
    levels = (level for pieces in cuts for level in merge(X, near.core_distance, pieces))
    return max((adjusted_rand(level.labels, labels[rows]) for level in levels), default=0.0)
