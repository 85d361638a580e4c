"""The verdict and its alternatives, over the rows of a study."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

Confidence = Literal["high", "medium", "low"]
Kind = Literal["distinct", "overlapping", "nested", "coarser", "finer", "picked", "convenience"]
Strategy = Literal["valley_merge", "valley_test", "criteria"]
Partitions = dict[int, np.ndarray]


@dataclass(frozen=True, eq=False)
class Answer:
    k: int
    labels: np.ndarray
    algorithm: str  # the one that gave the labels
    reason: str
    kind: Kind = "distinct"


@dataclass(frozen=True, eq=False)
class Proposal:
    """What a strategy finds, before the user's limits are applied."""

    answers: list[Answer]  # the best first
    confidence: Confidence
    X: np.ndarray  # the coordinates in which the clusters show
    partitions: Partitions  # of the best answer's algorithm
    notes: tuple[str, ...] = ()
    tested: bool = True
    projection: np.ndarray | None = None
    far: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Verdict:
    strategy: Strategy
    answer: Answer
    headline: str  # such as "3 clusters", "At least 8 clusters" or "No distinct clusters"
    confidence: Confidence
    row_confidence: np.ndarray  # 0..1 per row
    # The one to show at every k, numbered as one chain; at an answer's k, that answer.
    partitions: Partitions
    alternatives: tuple[Answer, ...] = ()
    at_least: bool = False  # the range of k ended before the clusters did
    notes: tuple[str, ...] = ()
    k_seen: int = 0  # with `at_least`, how many clusters were glimpsed beyond the range
    tested: bool = True  # False if the table was too plain or too small for any test
    uninformative: tuple[str, ...] = ()  # columns on which the clusters do not differ
    # If the clusters show best in other coordinates: the matrix that takes prepared rows there.
    projection: np.ndarray | None = None
    far: np.ndarray | None = None  # rows far from all others; None if none were looked for

    def answer_at(self, k: int) -> Answer | None:
        return next((each for each in (self.answer, *self.alternatives) if each.k == k), None)
