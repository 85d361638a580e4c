"""A short rule for a cluster: a few conditions on its columns, found by beam search on F1."""

import math
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from kdash.core.text import percent
from kdash.diagnostics.features import Feature

_MOST_CONDITIONS, _BEAM = 4, 3
_WORTH = 0.025  # the gain in F1 for which a reader will bear one more condition
_ROUNDING = 0.005  # the F1 that a round threshold may cost


@dataclass(frozen=True)
class Rule:
    text: str
    precision: float  # of the rows that meet it, the share that is in the cluster
    coverage: float  # of the cluster's rows, the share that meets it
    of_sample: bool = False  # whether those shares are only a sample's

    def __str__(self) -> str:
        return (
            f"{self.text}: {percent(self.coverage)} of its rows, and {percent(self.precision)} of "
            f"such rows are in it{' (in the sample)' * self.of_sample}"
        )


@dataclass(frozen=True, order=True)
class _Condition:
    feature: int
    at_most: bool
    threshold: float

    def holds(self, values: np.ndarray) -> np.ndarray:
        return values <= self.threshold if self.at_most else values > self.threshold


_Conditions = tuple[_Condition, ...]


class Rules:
    """Searches on some `rows` of the table, and counts what it finds on all."""

    def __init__(self, features: list[Feature], rows: np.ndarray) -> None:
        self._features, self._rows = features, rows
        self._values = np.array([each.values(rows) for each in features])
        self._order = np.argsort(self._values, axis=1)
        self._sorted = np.take_along_axis(self._values, self._order, axis=1)
        self._known = ~np.isnan(self._sorted)
        self._between = self._sorted[:, :-1] < self._sorted[:, 1:]

    def rule_for(self, members: np.ndarray) -> Rule | None:
        """`members` marks rows of the table. None if no condition tells them from the others."""
        inside = members[self._rows]
        best: tuple[float, _Conditions] = self._f1((), inside), ()
        beam = [best[1]]
        for _ in range(_MOST_CONDITIONS):
            longer = {tuple(sorted((*rule, c))) for rule in beam for c in self._next(rule, inside)}
            beam = sorted(longer, key=lambda rule: (-self._f1(rule, inside), rule))[:_BEAM]
            if not beam:
                break
            beam[0] = self._refined(beam[0], inside)
            if (f1 := self._f1(beam[0], inside)) >= best[0] + _WORTH * (
                len(beam[0]) - len(best[1])
            ):
                best = f1, beam[0]
            if best[0] > 1 - _WORTH or len(beam[0]) > len(best[1]) + 1:
                break
        if not (conditions := best[1]):
            return None
        meeting = np.all([c.holds(self._features[c.feature].values()) for c in conditions], axis=0)
        both = np.sum(meeting & members)
        return Rule(self._text(conditions), both / meeting.sum(), both / members.sum())

    def _meeting(self, rule: _Conditions) -> np.ndarray:
        meeting = np.ones(len(self._rows), dtype=bool)
        for condition in rule:
            meeting &= condition.holds(self._values[condition.feature])
        return meeting

    def _f1(self, rule: _Conditions, inside: np.ndarray) -> float:
        meeting = self._meeting(rule)
        return float(2 * np.sum(meeting & inside) / max(1, meeting.sum() + inside.sum()))

    def _next(self, rule: _Conditions, inside: np.ndarray) -> list[_Condition]:
        """The best conditions to add, each on a side of a column that the rule leaves open."""
        meeting = self._meeting(rule)
        fits, hits = (
            np.cumsum(rows[self._order] & self._known, axis=1, dtype=np.float32)
            for rows in (meeting, meeting & inside)
        )
        sides = (hits[:, -1:] - hits, fits[:, -1:] - fits), (hits, fits)
        size = max(1, int(inside.sum()))
        f1 = np.array([2 * h[:, :-1] / (f[:, :-1] + size) for h, f in sides]) * self._between
        # That a text lacks a few words tells a reader nothing.
        f1[1, [each.is_term for each in self._features]] = 0
        for condition in rule:
            f1[int(condition.at_most), condition.feature] = 0
        # Among equals, "is" reads better than "is not".
        tops = f1.max(axis=2)
        found = np.unravel_index(np.argsort(-tops, axis=None, kind="stable")[:_BEAM], tops.shape)
        return [
            _Condition(int(j), bool(side), self._threshold(j, f1[side, j]))
            for side, j in zip(*found, strict=True)
            if tops[side, j] > 0
        ]

    def _refined(self, rule: _Conditions, inside: np.ndarray) -> _Conditions:
        """Each condition is chosen again, now that the others are known."""
        for condition in rule if len(rule) > 1 else ():
            others = tuple(each for each in rule if each != condition)
            for better in self._next(others, inside)[:1]:
                if self._f1((*others, better), inside) > self._f1(rule, inside):
                    rule = tuple(sorted((*others, better)))
        return rule

    def _threshold(self, feature: int, f1: np.ndarray) -> float:
        """The roundest among those around the best that do nearly as well."""
        places = np.flatnonzero(self._between[feature])
        f1, ordered = f1[places], self._sorted[feature]
        best, worse = f1.argmax(), np.flatnonzero(f1 < f1.max() - _ROUNDING)
        if self._features[feature].words or self._features[feature].cycle:
            return float(ordered[places[best]])
        first = worse[worse < best].max(initial=-1) + 1
        last = worse[worse > best].min(initial=len(places)) - 1
        return roundest(ordered[places[first]], ordered[places[last] + 1])

    def _text(self, rule: _Conditions) -> str:
        parts = []
        for j, conditions in groupby(rule, lambda condition: condition.feature):
            feature, own = self._features[j], list(conditions)
            phrases = [_arc(feature, own)] if feature.cycle else [_phrase(feature, c) for c in own]
            parts.append(f"{feature.name} {' but '.join(phrases)}")
        return " and ".join(parts)


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits from `low` up to, but not at, `high`."""
    middle, start = (low + high) / 2, math.ceil(math.log10(max(abs(low), abs(high), 1e-290)))
    for step in (part * 10.0**power for power in range(start, start - 15, -1) for part in (1, 0.5)):
        around = (float(f"{f(middle / step) * step:.15g}") for f in (math.floor, math.ceil))
        if inside := [near for near in around if low <= near < high]:
            return min(inside, key=lambda near: abs(near - middle))
    return float(low)


def _arc(feature: Feature, conditions: list[_Condition]) -> str:
    """From the first to the last value that meets them, which may lie across the cycle's end."""
    cycle, cells = feature.cycle, feature.cells
    assert cycle is not None
    meets = np.all([each.holds(cells) for each in conditions], axis=0)
    ends = np.array([cells[meets].min(), cells[meets].max()])
    first, last = map(feature.word, ends)
    if not (feature.words or cycle.is_clock):
        for digits in range(10):  # the fewest that take in no other row
            wider = (
                np.array([np.floor(ends[0] * 10**digits), np.ceil(ends[1] * 10**digits)])
                / 10**digits
            )
            opened = replace(cycle, cut=wider[0]).opened(cells)
            if np.ptp(wider) < cycle.period and np.sum(opened <= wider[1] + 1e-12) <= meets.sum():
                break
        first, last = (f"{round(end, digits) + 0.0:.12g}" for end in cycle.as_given(wider))
    return f"is {first}" if first == last else f"from {first} to {last}"


def _phrase(feature: Feature, condition: _Condition) -> str:
    threshold, words = condition.threshold, feature.words
    if feature.is_term:
        return "occurs"
    if feature.level is not None:
        if condition.at_most and len(words) == 2:
            return f"is {feature.word(1 - feature.level)}"
        return f"is {'not ' * condition.at_most}{feature.word(feature.level)}"
    if higher := [code for code in words if code > threshold]:
        side, code = ("at most", threshold) if condition.at_most else ("at least", min(higher))
        return f"{side} “{feature.word(code)}”"
    if condition.at_most and threshold == np.nanmin(feature.cells):
        return f"is {threshold:,.15g}"
    return f"{'at most' if condition.at_most else 'above'} {threshold:,.15g}"
