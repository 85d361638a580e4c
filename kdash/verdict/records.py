"""The verdict and its alternatives, over the rows of a study."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

Confidence = Literal["high", "medium", "low"]
Kind = Literal["distinct", "overlapping", "coarser", "finer", "picked", "convenience"]


@dataclass(frozen=True, eq=False)
class Answer:
    k: int
    labels: np.ndarray
    algorithm: str  # where the clusters, or the pieces they were joined from, came from
    reason: str
    kind: Kind = "distinct"


@dataclass(frozen=True, eq=False)
class Verdict:
    answer: Answer
    headline: str  # such as "3 clusters", "At least 8 clusters" or "No distinct clusters"
    confidence: Confidence
    row_confidence: np.ndarray  # 0..1 per row
    # The partition to show at every k, numbered as one chain; at the answer's k, the answer.
    ladder: dict[int, np.ndarray]
    alternatives: tuple[Answer, ...] = ()
    at_least: bool = False  # the range of k ended before the clusters did
    notes: tuple[str, ...] = ()
    k_seen: int = 0  # with `at_least`, how many clusters were glimpsed beyond the range
    uninformative: tuple[str, ...] = ()  # columns on which the clusters do not differ
    # If the clusters show best in other coordinates: the matrix that takes prepared rows there.
    lens: np.ndarray | None = None
    far: np.ndarray | None = None  # rows far from all others; None if none were looked for

    def holds(self, values: np.ndarray) -> bool:
        """Whether these are the verdict's own labels or row confidences."""
        answers = (answer.labels for answer in (self.answer, *self.alternatives))
        return any(values is own for own in (self.row_confidence, *answers, *self.ladder.values()))


@dataclass(frozen=True, eq=False)
class Finding:
    """What the evidence says, before the user's limits are applied. Arrays follow the same rows."""

    answer: Answer
    confidence: Confidence
    X: np.ndarray  # the coordinates in which the clusters show
    alternatives: tuple[Answer, ...] = ()
    notes: tuple[str, ...] = ()
    far: np.ndarray | None = None  # rows too far out to have been placed in X
    lens: np.ndarray | None = None  # as in Verdict
