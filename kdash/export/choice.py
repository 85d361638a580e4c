"""The partition that is taken away."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from kdash.core.numbering import count_clusters
from kdash.core.records import NOISE
from kdash.core.study import Tasks
from kdash.engine.result import Result
from kdash.plots.geometry.profiles import row_confidence
from kdash.verdict import Answer


@dataclass(frozen=True, eq=False)
class Choice:
    """The verdict's answer, or what the user chose instead. `labels` follow `result.space`."""

    result: Result
    labels: np.ndarray
    algorithm: str | None = None  # None for one of the verdict's partitions
    names: Mapping[int, str] = field(default_factory=dict)

    @classmethod
    def of(cls, result: Result) -> "Choice":
        return cls(result, result.verdict.answer.labels)

    @property
    def k(self) -> int:
        return count_clusters(self.labels)

    @property
    def answer(self) -> Answer | None:
        """The verdict's answer or alternative that has these labels, if one does."""
        verdict = self.result.verdict
        answers = verdict.answer, *verdict.alternatives
        return next((a for a in answers if np.array_equal(a.labels, self.labels)), None)

    @property
    def is_verdict(self) -> bool:
        return self.answer is self.result.verdict.answer

    def columns(self, tasks: Tasks) -> tuple[pd.Series, pd.Series]:
        """Each row's cluster and confidence, on the input's index."""
        confidence = row_confidence(self.result, tasks, self.labels)
        return self.result.as_labels(self.labels), self.result.as_confidence(
            confidence, self.labels
        )

    def name(self, cluster: int) -> str:
        """It may be a user's text."""
        return "No cluster" if cluster == NOISE else self.names.get(cluster, f"Cluster {cluster}")
