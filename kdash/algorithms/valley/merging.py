"""Step 4: joins the pieces of a partition until a valley separates every two of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from kdash.algorithms.calibration import CALIBRATION as C
from kdash.algorithms.valley.pieces import fewest_rows
from kdash.algorithms.valley.separation import (
    FAR_APART,
    Group,
    Valley,
    are_far_apart,
    discriminant,
    separation,
    weighed,
)
from kdash.core.labels import by_size, count_clusters
from kdash.core.records import NOISE

Evidence = Callable[[tuple[int, int]], float]


@dataclass(frozen=True, eq=False)
class Separated:
    """A partition with the valley between every two clusters, as (k, k) tables."""

    labels: np.ndarray
    z: np.ndarray  # the evidence that two clusters are apart
    floor: np.ndarray
    convex: np.ndarray  # per cluster

    @property
    def k(self) -> int:
        return len(self.z)

    @cached_property
    def links(self) -> np.ndarray:
        """The evidence for the k - 1 weakest valleys that connect all clusters, weakest first."""
        return np.sort(minimum_spanning_tree(np.triu(self.z + 1, 1)).data) - 1

    @property
    def clearest(self) -> float:
        """The evidence that the table is in two parts at least."""
        return float(self.links.max(initial=0))

    @property
    def weakest(self) -> float:
        return float(self.links[0])

    def supports(self, bar: float) -> np.ndarray:
        """Of the links: nearly 1 far above the bar, 0 at it, and negative below."""
        return 1 - np.exp(-(self.links - bar) / (C.clear_z - C.first_valley_z))

    def support(self, bar: float) -> float:
        return float(self.supports(bar).sum())

    def above(self, z: float) -> np.ndarray:
        """The labels once clusters with less evidence between them are joined."""
        return np.append(connected_components(self.z < z, directed=False)[1], NOISE)[self.labels]


class Pieces:
    """Groups of rows that can be joined, and the valleys measured between them so far."""

    def __init__(self, X: np.ndarray, core: np.ndarray, labels: np.ndarray) -> None:
        self.X, self.core, self.count = X, core, count_clusters(labels)
        self.groups = {c: Group(X, core, np.flatnonzero(labels == c)) for c in range(self.count)}
        self.valleys: dict[tuple[int, int], Valley] = {}
        self.opinions: dict[tuple[int, int], float] = {}
        self.nearest: set[tuple[int, int]] = set()  # the pairs that were neighbouring last

    def valley(self, pair: tuple[int, int]) -> Valley:
        if pair not in self.valleys:
            groups = self.groups[pair[0]], self.groups[pair[1]]
            remote = self.count > C.many_pieces and pair not in self.nearest
            spared = remote and are_far_apart(*groups)
            self.valleys[pair] = FAR_APART if spared else separation(*groups)
        return self.valleys[pair]

    def valley_z(self, pair: tuple[int, int]) -> float:
        return self.valley(pair).z

    def z(self, pair: tuple[int, int]) -> float:
        """The evidence for a valley, with a second opinion where it is in doubt."""
        if not C.hint_z <= (z := self.valley_z(pair)) < C.certain_z:
            return z
        if pair not in self.opinions:
            self.opinions[pair] = weighed(self.groups[pair[0]], self.groups[pair[1]], z)
        return self.opinions[pair]

    def join_below(self, bar: float, evidence: Evidence) -> None:
        """Join the least separated pair until all reach the bar, looking at neighbours first."""
        self._join_among(self.neighbouring(), bar, evidence)
        while self._join_among(list(combinations(self.groups, 2)), bar, evidence):
            pass

    def settle(self) -> None:
        """Move rows that lie on the wrong side of a straight valley across it."""
        for a, b in self.neighbouring():
            first, second = self.groups[a], self.groups[b]
            if not (first.convex and second.convex):
                continue
            valley = self.valley((a, b))
            if valley.astray and valley.z:
                rows = np.concatenate((first.rows, second.rows))
                beyond = np.concatenate(discriminant(first.X, second.X)) > valley.cut
                self._set(a, rows[~beyond])
                self._set(b, rows[beyond])

    def drop_below(self, size: int) -> None:
        """A handful of rows, however far apart, are outliers and not a cluster."""
        self.groups = {c: g for c, g in self.groups.items() if len(g) >= size} or self.groups

    def separated(self) -> Separated:
        labels = np.full(len(self.X), NOISE)
        for c, group in self.groups.items():
            labels[group.rows] = c
        labels = by_size(labels)
        number = {c: labels[group.rows[0]] for c, group in self.groups.items()}
        k = len(number)
        z, floor = np.full((k, k), np.inf), np.zeros((k, k))
        for a, b in combinations(self.groups, 2):
            both_ways = (number[a], number[b]), (number[b], number[a])
            z[both_ways], floor[both_ways] = self.z((a, b)), self.valley((a, b)).floor
        convex = np.array([self.groups[c].convex for c in sorted(number, key=number.__getitem__)])
        return Separated(labels, z, floor, convex)

    def neighbouring(self) -> list[tuple[int, int]]:
        names = list(self.groups)
        centres = np.array([group.centre for group in self.groups.values()])
        nearest = np.argsort(np.linalg.norm(centres[:, None] - centres, axis=2), axis=1)
        self.nearest = {
            _pair(a, names[j])
            for i, a in enumerate(names)
            for j in nearest[i, : C.nearest_pieces + 1]
        }
        return sorted(pair for pair in self.nearest if pair[0] != pair[1])

    def _join_among(self, pairs: list[tuple[int, int]], bar: float, evidence: Evidence) -> bool:
        """A joined group inherits its parts' evidence, which is measured anew when it matters."""
        count = len(self.groups)
        z = {pair: evidence(pair) for pair in pairs}
        while z and z[weakest := min(z, key=z.__getitem__)] < bar:
            if weakest not in self.valleys:
                z[weakest] = evidence(weakest)
                if z[weakest] > C.touching_z:
                    continue
            a, b = weakest
            self._set(a, np.concatenate((self.groups[a].rows, self.groups.pop(b).rows)))
            del z[weakest]
            for pair in [pair for pair in z if b in pair]:
                heir = _pair(a, sum(pair) - b)
                z[heir] = min(z.pop(pair), z.get(heir, np.inf))
        return len(self.groups) < count

    def _set(self, c: int, rows: np.ndarray) -> None:
        self.groups[c] = Group(self.X, self.core, np.sort(rows))
        for pair in [_pair(c, other) for other in self.groups]:
            self.valleys.pop(pair, None)
            self.opinions.pop(pair, None)


def _pair(a: int, b: int) -> tuple[int, int]:
    return min(a, b), max(a, b)


def merge(X: np.ndarray, core: np.ndarray, labels: np.ndarray) -> list[Separated]:
    """What is left of a partition as the bar for a valley rises, finest first."""
    pieces = Pieces(X, core, labels)
    pieces.join_below(C.hint_z, pieces.valley_z)
    pieces.settle()
    levels: list[Separated] = []
    for bar in C.rising_z:
        if not levels or levels[-1].z.min() < bar:
            pieces.join_below(bar, pieces.z)
        pieces.drop_below(fewest_rows(len(X)))
        if not levels or len(pieces.groups) < levels[-1].k:
            levels.append(pieces.separated())
    return levels


def as_it_is(X: np.ndarray, core: np.ndarray, labels: np.ndarray) -> Separated | None:
    """The valleys of a partition, or None as soon as two of its clusters plainly touch."""
    pieces = Pieces(X, core, by_size(labels))
    if any(pieces.valley_z(pair) < C.hint_z for pair in pieces.neighbouring()):
        return None
    return pieces.separated()
