"""Steps 4 and 5: are two groups of rows separated by a valley?

Convex groups are compared whole, on the line that best tells them apart, as in ISO-SPLIT (Magland &
Barnett, 2015); bent ones where they meet. A valley in doubt is weighed with further features.
"""

import math
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from kdash.algorithms.calibration import CALIBRATION as C
from kdash.kernels.shapes import curved_share, discriminant_positions, hollow_share
from kdash.kernels.valleys import deepest_valley

FEATURES = ("constant", "valley", "boundary", "distance", "size", "end to end", "contrast")


class Valley(NamedTuple):
    z: float  # the evidence, on the scale of a normal deviate
    floor: float  # density in the valley, as a share of that on its lower flank
    astray: float  # the share of rows on the wrong side of it
    cut: float  # where it lies


FAR_APART = Valley(z=2 * C.certain_z, floor=0.0, astray=0.0, cut=0.0)


class Group:
    """Some rows of X, with their core distances."""

    def __init__(self, X: np.ndarray, core: np.ndarray, rows: np.ndarray) -> None:
        self.rows, self.X, self.core, self.n = rows, X[rows], core[rows], len(X)

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def convex(self) -> bool:
        return is_convex(self.X)

    @cached_property
    def centre(self) -> list[float]:
        return self.X.mean(axis=0).tolist()

    @cached_property
    def radius(self) -> float:
        return float(np.linalg.norm(self.X - self.centre, axis=1).max())

    @cached_property
    def spacing(self) -> float:
        return float(np.median(self.core))

    @property
    def sampled(self) -> np.ndarray:
        return shuffled(len(self))[: C.contact_rows]

    @cached_property
    def sample(self) -> np.ndarray:
        return self.X[self.sampled]


def separation(first: Group, second: Group) -> Valley:
    """Seen edge-on, a bend piles rows up like a cluster does, so only convex rows are projected."""
    if first.convex and second.convex:
        valley = valley_between(first.X, second.X, first.n)
        # Cells cut from one mode taper towards each other, so a shallow dip never counts for more
        # than 1, however many rows attest to it.
        return valley if valley.floor < C.shallow else valley._replace(z=math.tanh(valley.z))
    return _weakest_contact(first, second)


def are_far_apart(first: Group, second: Group) -> bool:
    """Whether even their closest rows are several times as far apart as neighbours are."""
    far = C.far_spacings * max(first.spacing, second.spacing)
    at_least = math.dist(first.centre, second.centre) - first.radius - second.radius
    return at_least > far or bool(cdist(first.sample, second.sample).min() > far)


def weighed(first: Group, second: Group, valley: float) -> float:
    """The evidence that two groups are apart, on the scale of the valley's own."""
    weights = C.convex_weights if first.convex and second.convex else C.bent_weights
    log_odds = np.dot(weights, features(first, second, valley))
    return float(np.clip(C.even_odds_z + C.z_per_log_odds * log_odds, 0, C.certain_z))


def valley_between(first: np.ndarray, second: np.ndarray, n: int) -> Valley:
    """The valley along the direction that best tells two sets of rows apart."""
    valley = valley_along(*discriminant(first, second), n)
    # Many columns give an algorithm room to find a faint gap among few rows.
    freedom = min(1.0, (first.shape[1] - 1) / (len(first) + len(second)))
    return valley._replace(z=max(0.0, valley.z - freedom))


def valley_along(first: np.ndarray, second: np.ndarray, n: int) -> Valley:
    """The valley between two sets of positions on a line, the first lying to the left."""
    return Valley(*deepest_valley(first, second, n, C.bins, C.windows))


def discriminant(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Positions on Fisher's discriminant, each from a fit that left its own row out.

    Without leaving out, any two halves of a wide table would look apart.
    """
    position = discriminant_positions(np.ascontiguousarray(first), np.ascontiguousarray(second))
    return position[: len(first)], position[len(first) :]


def _weakest_contact(first: Group, second: Group) -> Valley:
    """No straight line parts a ring from its centre, but one does wherever the two come close."""
    a, b = first.sampled, second.sampled
    gaps, core = cdist(first.sample, second.sample), first.core[a, None] + second.core[b]
    part = max(len(first), len(second)) / C.contact_parts
    sizes = np.maximum(C.contact_sizes, (part / 2, part, 2 * part)).astype(int).tolist()
    valleys = []
    for _ in range(C.contacts):
        # With core distances added, the bodies meet, and not two strays.
        i, j = np.unravel_index(np.argmin(gaps + core), gaps.shape)
        if np.isinf(gaps[i, j]):
            break
        near_a = np.argsort(cdist(first.X[a[i], None], first.X)[0])
        near_b = np.argsort(cdist(second.X[b[j], None], second.X)[0])
        valleys.append(_local_valley(first.X[near_a], second.X[near_b], sizes, first.n))
        if not 0 < min(valleys).z < C.certain_z:
            break
        gaps[np.ix_(np.isin(a, near_a[: sizes[1]]), np.isin(b, near_b[: sizes[2]]))] = np.inf
    return min(valleys)


def _local_valley(first: np.ndarray, second: np.ndarray, sizes: list[int], n: int) -> Valley:
    """The clearest valley between the first rows of each, taking more while they stay convex."""
    best = Valley(z=0.0, floor=1.0, astray=1 / 2, cut=0.0)
    for size in sizes:
        valley = valley_between(first[:size], second[:size], n)
        better = valley.floor < C.shallow and valley.z > best.z
        if better and (size < sizes[-1] or (is_convex(first[:size]) and is_convex(second[:size]))):
            best = valley
    return best


def is_convex(X: np.ndarray) -> bool:
    """Neither bent, nor often much emptier midway between two rows than at either of them."""
    if len(X) < C.convex_rows or X.shape[1] == 1:
        return True
    columns = np.ascontiguousarray(X[shuffled(len(X))[: C.convex_sample]].T)
    return (
        curved_share(columns.copy()) <= C.curved_share
        and hollow_share(columns, C.chords, C.core_neighbours, C.hollow_distance) <= C.hollow_share
    )


@lru_cache(512)
def shuffled(n: int) -> np.ndarray:
    """An arbitrary but fixed order, so that a sample of a sorted table is a fair one."""
    return np.random.default_rng(0).permutation(n)


def features(first: Group, second: Group, valley: float) -> tuple[float, ...]:
    """In the order of FEATURES. None of them depends on the units of the table."""
    cores = np.log([np.median(group.core) + 1e-300 for group in (first, second)])
    return (
        1.0,
        valley,
        min(along_boundary(first, second).z, C.certain_z),
        distance_between(first.X, second.X),
        log_size(first.X, second.X),
        end_to_end(first.sample, second.sample),
        np.tanh(abs(cores[0] - cores[1])),
    )


def along_boundary(first: Group, second: Group) -> Valley:
    """The valley along the whole of a winding boundary, among the rows that line it.

    Those are within twice the boundary's width. A row's position is how much nearer it is to one
    group than to the other.
    """
    a, b, count = first.sample, second.sample, C.core_neighbours
    sides = []
    for own, other in ((a, b), (b, a)):
        across = np.sort(cdist(own, other), axis=1)[:, :count].mean(axis=1)
        lining = across <= 2 * np.sort(across)[:count].mean()
        within = np.sort(cdist(own[lining], own), axis=1)[:, 1 : count + 1].sum(axis=1) / count
        sides.append(across[lining] - within)
    return valley_along(-sides[0], sides[1], first.n)


def distance_between(first: np.ndarray, second: np.ndarray) -> float:
    """The log of the distance between two groups in units of their summed spreads."""
    left, right = discriminant(first, second)
    distance = (np.median(right) - np.median(left)) / (left.std() + right.std() + 1e-12)
    return float(np.log(np.clip(distance, 1 / C.certain_z, C.certain_z)))


def log_size(first: np.ndarray, second: np.ndarray) -> float:
    return math.log(min(len(first), len(second), C.most_size))


def end_to_end(first: np.ndarray, second: np.ndarray) -> float:
    """Near 1 if both groups point at each other where they meet, as the ends of a cut thread do."""
    gaps = cdist(first, second)
    i, j = np.unravel_index(gaps.argmin(), gaps.shape)
    across, pointing = (second[j] - first[i]) / (gaps[i, j] or 1), []
    for rows, tip in ((first, first[i]), (second, second[j])):
        nearest = np.argsort(cdist([tip], rows)[0])[: 2 * C.neighbours]
        end = rows[nearest] - rows[nearest].mean(axis=0)
        pointing.append(np.sum((end @ across) ** 2) / (np.sum(end**2) or 1))
    return float(min(pointing))
