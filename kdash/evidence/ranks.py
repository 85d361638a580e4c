"""Where the distances within clusters rank among all distances. One sort serves every k."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import batched

import numpy as np

from kdash.core.records import NOISE, Curve
from kdash.core.space import Space
from kdash.core.study import Sweep
from kdash.evidence.partitions import index_curve, measured_together

# All pairs are ranked at once, so they must be held: 12.5 million for this many rows.
MAX_RANKED_ROWS = 5_000
# Distances that are equal on paper differ by rounding, which must not break their tie.
_TIED = 1e-10
# The last bits of a distance, far below that, say which partitions have its rows in one cluster.
# They follow it through the sort, which is many times quicker than sorting positions.
_MARKS = 16
_BLOCK_ROWS = 128


@dataclass(frozen=True)
class Ranks:
    """Of one partition. Counts are floats, because their products overflow int64."""

    within: float  # pairs of rows in one cluster
    between: float
    # Comparisons of a distance within with one between, in which it is shorter, or longer.
    concordant: float
    discordant: float
    # The sum of the distances within, and of as many of the shortest and longest of all.
    total: float
    least: float
    most: float

    @property
    def comparisons(self) -> float:
        """Of any two distances."""
        return (self.within + self.between) * (self.within + self.between - 1) / 2


def _ties(ascending: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A mask of the values that have an equal, and the start and length of each run of them."""
    repeats = np.r_[False, ascending[1:] <= ascending[:-1] * (1 + _TIED), False]
    starts = np.flatnonzero(repeats[1:] & ~repeats[:-1])
    lasts = np.flatnonzero(repeats[:-1] & ~repeats[1:])
    return repeats[:-1] | repeats[1:], starts, lasts + 1 - starts


def _marked_distances(space: Space, partitions: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The distances of all pairs, ascending, and for each a bit per partition."""
    keys, filled = np.empty(space.n * (space.n - 1) // 2, np.uint64), 0
    for start in range(0, space.n, _BLOCK_ROWS):
        rows, later = np.arange(start, space.n)[:_BLOCK_ROWS], np.arange(start, space.n)
        marks = np.zeros((len(rows), len(later)), np.uint16)
        for bit, labels in enumerate(partitions):
            marks |= np.equal.outer(labels[rows], labels[later]) * np.uint16(1 << bit)
        bits = np.abs(space.distances(rows, later), dtype=float).view(np.uint64)
        block = (bits >> _MARKS << _MARKS | marks)[np.less.outer(rows, later)]
        keys[filled : filled + len(block)] = block
        filled += len(block)
    keys.sort()
    last_bits = keys.astype(np.uint16)
    keys ^= last_bits
    return keys.view(float), last_bits


def ranks_of(space: Space, partitions: list[np.ndarray]) -> list[Ranks]:
    rows = np.random.default_rng(0).permutation(space.n)[:MAX_RANKED_ROWS]
    batches = batched((labels[rows] for labels in partitions), _MARKS, strict=False)
    return [ranks for batch in batches for ranks in _ranks(space.take(rows), list(batch))]


def _ranks(space: Space, partitions: list[np.ndarray]) -> list[Ranks]:
    distances, marks = _marked_distances(space, partitions)
    count = len(distances)
    tied, starts, lengths = _ties(distances)
    # Longer distances less shorter ones. Summed over the pairs within clusters, their
    # comparisons with each other cancel, as in the Mann-Whitney test.
    balance = np.arange(count - 1, -count, -2, dtype=np.int32)
    balance[tied] = np.repeat((count - 2 * starts - lengths).astype(np.int32), lengths)

    def ranks(bit: int) -> Ranks:
        at = np.flatnonzero(marks & (1 << bit) != 0)
        within, between = len(at), count - len(at)
        shared = np.searchsorted(at, starts + lengths) - np.searchsorted(at, starts)
        decided = within * between - shared @ (lengths - shared)
        lead = balance[at].sum(dtype=np.int64)
        counts = within, between, (decided + lead) / 2, (decided - lead) / 2
        sums = distances[at].sum(), distances[:within].sum(), distances[between:].sum()
        return Ranks(*map(float, (*counts, *sums)))

    return [ranks(bit) for bit in range(len(partitions))]


def rank_curve(sweep: Sweep, index: Callable[[Ranks], float]) -> Curve:
    curve = index_curve(measured_together(sweep, ranks_of), index)
    clustered = max((np.sum(labels != NOISE) for labels in sweep.fit.labels.values()), default=0)
    if clustered > MAX_RANKED_ROWS:
        return replace(curve, note=f"Computed on a sample of {MAX_RANKED_ROWS:,} rows.")
    return curve
