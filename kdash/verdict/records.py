"""The verdict and its alternatives, over the rows of a study."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from kdash.core.labels import Partitions
from kdash.core.text import sentences

Confidence = Literal["high", "medium", "low"]
Kind = Literal["distinct", "overlapping", "nested", "coarser", "finer", "picked", "convenience"]
Structure = Literal["distinct", "overlapping", "none", "undecided"]
Strategy = Literal[
    "weighing", "valley_merge", "latent_class", "own_k", "valley_test", "criteria", "segments"
]
SegmentKind = Literal["natural", "reproducible", "constructed"]
VALLEYS, ENSEMBLE, LATENT, SEGMENTS = "valley_merge", "ensemble", "latent_class", "segmentation"
SCREENING = ("weighing", "valley_merge")  # the strategies under which far rows are outliers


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
    structure: Structure  # of the best answer
    confidence: Confidence
    X: np.ndarray  # the coordinates in which the clusters show
    partitions: Partitions  # of the best answer's algorithm
    notes: tuple[str, ...] = ()
    tested: bool = True
    projection: np.ndarray | None = None
    far: np.ndarray | None = None
    # By k, each row's confidence, where a model gives one.
    certainty: dict[int, np.ndarray] = field(default_factory=dict)
    headline: str = ""  # in place of that of its structure
    cut_short: bool = False  # whether its best answer would have had more clusters than k_max


@dataclass(frozen=True, eq=False)
class Verdict:
    strategy: Strategy
    answer: Answer
    structure: Structure
    headline: str  # such as "3 clusters", "Probably 3 overlapping groups" or "No distinct clusters"
    confidence: Confidence
    row_confidence: np.ndarray  # 0..1 per row
    # The one to show at every k, numbered as one chain; at an answer's k, that answer.
    partitions: Partitions
    alternatives: tuple[Answer, ...] = ()
    at_least: bool = False  # the range of k ended before the clusters did
    notes: tuple[str, ...] = ()
    k_seen: int = 0  # with `at_least`, how many clusters were glimpsed beyond the range
    tested: bool = True  # False if the table was too plain or too small for any test
    uninformative: tuple[str, ...] = ()  # columns on which the clusters hardly differ
    # If the clusters show best in other coordinates: the matrix that takes prepared rows there.
    projection: np.ndarray | None = None
    far: np.ndarray | None = None  # rows far from all others; None if none were looked for
    segment_kind: SegmentKind | None = None  # in the terms of Dolnicar and Leisch (2010)
    unasked: Verdict | None = None  # kdash's own, if the user asked for another k
    dissent: str = ""  # which criteria agree with the answer and which do not, once they have run

    @property
    def reason(self) -> str:
        return sentences(self.answer.reason, self.dissent)

    @property
    def screens_rows(self) -> bool:
        """Whether far rows are outliers. A named algorithm's partition is reported as it is."""
        return self.strategy in SCREENING

    @property
    def found_none(self) -> bool:
        """Whether the answer is "no clusters", and not one cluster that was asked for."""
        return self.answer.k == 1 and self.unasked is None

    def answer_at(self, k: int) -> Answer | None:
        return next((each for each in (self.answer, *self.alternatives) if each.k == k), None)
