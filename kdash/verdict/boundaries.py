"""The valleys between the neighbouring clusters of any partition."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

from kdash.algorithms.calibration import CALIBRATION as C
from kdash.algorithms.valley.cleaning import are_stacks, clean
from kdash.algorithms.valley.merging import Pieces
from kdash.algorithms.valley.pieces import neighbours_of
from kdash.algorithms.valley.representations import components
from kdash.algorithms.valley.separation import Group, discriminant, shuffled, valley_along
from kdash.core.labels import count_clusters
from kdash.core.records import NOISE
from kdash.core.space import Space, row_codes
from kdash.verdict.records import Structure


@dataclass(frozen=True, eq=False)
class Boundary:
    clusters: tuple[int, int]
    z: float  # the evidence for a valley
    positions: tuple[np.ndarray, np.ndarray]  # of each one's rows, with the valley or border at 0
    bent: bool  # positions are then differences of distances, and not along a line


def boundaries(X: np.ndarray, labels: np.ndarray) -> list[Boundary]:
    """The weakest that connect all clusters, weakest first. Equal rows count once."""
    rows = np.unique(row_codes(X), return_index=True)[1] if not are_stacks(X) else np.arange(len(X))
    rows = rows[labels[rows] != NOISE]
    if len(present := np.unique(labels[rows])) < 2:
        return []
    X, codes = X[rows], np.searchsorted(present, labels[rows])
    pieces = Pieces(X, neighbours_of(X).core_distance, codes)
    z = np.zeros((len(present),) * 2)
    for pair in pieces.neighbouring():
        z[pair] = pieces.z(pair) + 1
    tree, found = minimum_spanning_tree(z).tocoo(), []
    for a, b, weight in zip(tree.row, tree.col, tree.data, strict=True):
        first, second = pieces.groups[a], pieces.groups[b]
        bent = not (first.convex and second.convex)
        positions = _nearer(first, second) if bent else _along(first, second)
        found.append(Boundary((int(present[a]), int(present[b])), weight - 1, positions, bent))
    return sorted(found, key=lambda each: each.z)


def weakest_valley(X: np.ndarray, labels: np.ndarray) -> float:
    """Its z. A few points, each much repeated, are apart beyond any test."""
    return np.inf if are_stacks(X) else min((each.z for each in boundaries(X, labels)), default=0.0)


def structure_of(weakest: float) -> Structure:
    return "distinct" if weakest > C.first_valley_z else "overlapping"


def structure_in(space: Space, labels: np.ndarray, seed: int) -> Structure:
    """That of any partition, judged on the prepared rows or a sample of them."""
    if count_clusters(labels) == 1:
        return "none"
    rows = shuffled(space.n)[: C.pool_rows]
    return structure_of(weakest_valley(unrounded(space.X[rows], seed), labels[rows]))


def unrounded(X: np.ndarray, seed: int) -> np.ndarray:
    """The rows on their components, with no step, pile or copy left that could pass for a peak."""
    if are_stacks(X) or len(X) < C.fewest_rows or not np.ptp(X, axis=0).any():
        return X
    cleaned = clean(X, seed)
    rows = np.where((cleaned.place == NOISE)[:, None], X, cleaned.spread[cleaned.place])
    return components(rows)[0]


def _along(first: Group, second: Group) -> tuple[np.ndarray, np.ndarray]:
    left, right = discriminant(first.X, second.X)
    cut, unit = valley_along(left, right, first.n).cut, (left.std() + right.std()) / 2 or 1.0
    return (left - cut) / unit, (right - cut) / unit


def _nearer(first: Group, second: Group) -> tuple[np.ndarray, np.ndarray]:
    """How much nearer each sampled row is to the first group's rows than to the second's."""

    def lead(own: np.ndarray, other: np.ndarray) -> np.ndarray:
        across, within = (
            np.sort(cdist(own, to), axis=1)[:, : C.core_neighbours] for to in (other, own)
        )
        return across.mean(axis=1) - within.mean(axis=1)

    left, right = -lead(first.sample, second.sample), lead(second.sample, first.sample)
    unit = (left.std() + right.std()) / 2 or 1.0
    return left / unit, right / unit
