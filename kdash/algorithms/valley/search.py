"""Steps 3 to 6: cuts the rows in many ways, merges the pieces, and keeps the best partition."""

from dataclasses import dataclass

import numpy as np

from kdash.algorithms.calibration import CALIBRATION as C
from kdash.algorithms.calibration import Starts
from kdash.algorithms.valley.merging import Separated, merge
from kdash.algorithms.valley.pieces import Neighbours, cut, neighbours_of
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

    @property
    def support(self) -> float:
        return self.valleys.support(self.bar(C.first_valley_z))


def first_look(primary: Representation, seed: int, tasks: Tasks) -> list[Candidate]:
    """The first of the candidates that `cut_and_merge` gives."""
    return _candidates([primary], _starts(len(primary.X))[0][:1], seed, tasks)


def _starts(n: int) -> tuple[Starts, Starts]:
    """Those of the primary representation, and those of the others."""
    return (C.starts_for_many_rows,) * 2 if n > C.many_rows else (C.starts, C.further_starts)


def cut_and_merge(
    space: Space, representations: list[Representation], seed: int, tasks: Tasks
) -> list[Candidate]:
    """Candidates from every representation, those of the primary one first."""
    primary, *others = representations
    starts, further = _starts(space.n)
    found = _candidates([primary], starts, seed, tasks) + _candidates(others, further, seed, tasks)
    if space.axes == "rescalable" and space.p > 2:
        found += _without_noise_columns(space.X, best_of(found), starts, seed, tasks)
    if primary.X.shape[1] <= C.shape_axes and not _is_settled(best_of(found)):
        found += _candidates([primary], C.shape_starts, seed, tasks)
    # As long as most pieces turn out to be clusters, there may be more.
    pieces = C.most_pieces
    while (best := best_of(found)) and pieces / 2 < best.valleys.k <= MAX_K:
        pieces = round(C.more_pieces * pieces)
        finer = tuple((name, (pieces,)) for name, _ in starts)
        found += _candidates([best.representation], finer, seed, tasks)
    return found


def best_of(candidates: list[Candidate]) -> Candidate | None:
    """The first of the candidates with most support, if any has some."""
    return max((c for c in candidates if c.support > 0), key=lambda c: c.support, default=None)


def finer_rival(candidates: list[Candidate], k: int) -> Candidate | None:
    """The best partition with more than k clusters whose valleys are likelier real than not."""
    z = C.even_odds_z
    finer = [c for c in candidates if c.valleys.k > k and c.valleys.weakest > c.bar(z)]
    return max(finer, key=lambda c: c.valleys.support(c.bar(z)), default=None)


def is_stable(best: Candidate, seed: int, tasks: Tasks) -> bool:
    """Whether its clusters come back from most subsamples."""
    shared = best.representation.X, best.valleys.labels, best.start, seed
    runs = [(*shared, draw) for draw in range(C.subsamples)]
    return 2 * sum(tasks.map("Stability", _recovered, runs)) > len(runs)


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


def _is_settled(best: Candidate | None) -> bool:
    """Convex groups that are clearly apart leave nothing for the slower algorithms to find."""
    return bool(best and best.valleys.weakest > C.clear_z and best.valleys.convex.all())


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
    if not 0 < kept.sum() <= min(C.searched_again * len(kept), len(kept) - 2):
        return []
    return _candidates([on_columns(X[:, kept])], starts, seed, tasks)


def _recovered(X: np.ndarray, labels: np.ndarray, start: Start, seed: int, draw: int) -> bool:
    size = min(C.many_rows, round(C.subsample_share * len(X)))
    rows = generator(seed, "verdict", draw).permutation(len(X))[:size]
    X, near = X[rows], neighbours_of(X[rows])
    # Its own start may fail by bad luck, so k-means gets a try as well, and is quicker.
    tries = ("kmeans", count_clusters(labels)), start
    cuts = (pieces for name, k in tries for pieces in cut(X, near, name, (k,), seed).values())
    levels = (level for pieces in cuts for level in merge(X, near.core_distance, pieces))
    return any(adjusted_rand(level.labels, labels[rows]) > C.stable_rand for level in levels)
