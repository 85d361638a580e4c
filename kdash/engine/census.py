"""What a pass over all rows has counted, of a table that is known here only by a sample."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np

_POINTS = 1_001  # odd, so that the median is one of them
# Closer in the tails: where clusters lie apart, the median of all rows is in one cluster's tail.
_SHARES = np.sin(np.linspace(0, np.pi / 2, 2 * _POINTS + 1)) ** 2
_PLACES, _WIDTHS = _SHARES[1::2], np.diff(_SHARES[::2])


@dataclass(frozen=True, eq=False)
class Tally:
    """The known values of one column in some rows. Tallies add up, in a fixed space."""

    count: int
    total: float
    points: np.ndarray  # the values in order; of many, those at fixed quantiles
    hits: Counter[float]  # the rows with each of the codes that were asked for

    @classmethod
    def of(cls, values: np.ndarray, codes: Iterable[float] = ()) -> Tally:
        ordered = np.sort(values)
        ordered = ordered[: np.searchsorted(ordered, np.nan)]
        hits = {c: int(ordered.searchsorted(c, "right") - ordered.searchsorted(c)) for c in codes}
        points = ordered[_ranks(len(ordered)).astype(np.intp)]
        return cls(len(ordered), float(ordered.sum()), points, Counter(hits))

    @classmethod
    def merged(cls, tallies: Iterable[Tally]) -> Tally:
        if len(filled := [each for each in tallies if each.count]) < 2:
            return filled[0] if filled else cls.of(np.empty(0))
        count, points = sum(t.count for t in filled), np.concatenate([t.points for t in filled])
        weights = np.concatenate([_weights(t.count) for t in filled])
        order = np.argsort(points, kind="stable")
        points = points[order[np.cumsum(weights[order]).searchsorted(_ranks(count))]]
        hits = sum((t.hits for t in filled), Counter[float]())
        return cls(count, sum(t.total for t in filled), points, hits)

    @property
    def values(self) -> np.ndarray:
        """All of them, or else some that are spread like them and have the same median."""
        size = len(self.points)
        ranks = (np.arange(size) + 0.5) * (self.count / max(1, size))
        return self.points[np.cumsum(_weights(self.count)).searchsorted(ranks)]

    def mean(self, code: float | None = None) -> float:
        """With a `code`, its share."""
        return (self.total if code is None else self.hits[code]) / (self.count or np.nan)


@dataclass(frozen=True, eq=False)
class Census:
    labels: np.ndarray  # of the studied rows: the partition that was counted
    counts: np.ndarray  # of the rows by cluster, and last of those in none
    unusable: int  # among the last
    extreme: int
    tallies: dict[Hashable, list[Tally]]  # by column, in the order of `counts`
    notes: tuple[str, ...] = ()

    @property
    def outliers(self) -> int:
        return int(self.counts[-1]) - self.unusable


def _ranks(count: int) -> np.ndarray:
    return np.arange(count) + 0.5 if count <= _POINTS else count * _PLACES


def _weights(count: int) -> np.ndarray:
    """The number of values that each point stands for."""
    return np.ones(count) if count <= _POINTS else count * _WIDTHS
