"""Rows that the verdict did not see: those outside its sample, and new ones."""

from dataclasses import dataclass

import numpy as np

from kdash.algorithms.valley.membership import beyond, fences_around
from kdash.core.records import NOISE, Tasks
from kdash.core.space import Space
from kdash.engine.sampling import nearest_known
from kdash.verdict.records import Verdict


@dataclass(frozen=True, eq=False)
class Placement:
    nearest: np.ndarray  # for each row, the studied row whose cluster it takes
    strays: np.ndarray | None = None  # the rows far from all clusters, if any were looked for

    def labels(self, studied: np.ndarray) -> np.ndarray:
        labels = studied[self.nearest]
        if self.strays is not None and studied.max() > 0:  # no row is outside of a single cluster
            labels[self.strays] = NOISE
        return labels


def place(
    new: np.ndarray, known: np.ndarray, nearest: np.ndarray, verdict: Verdict, tasks: Tasks
) -> Placement:
    """`nearest` holds each new row's nearest known one, before any projection."""
    if not verdict.screens_rows:
        return Placement(nearest)
    labels = verdict.answer.labels

    def far(new: np.ndarray, known: np.ndarray, nearest: np.ndarray) -> np.ndarray:
        return beyond(new, known, nearest, tasks.call("Outliers", fences_around, known, labels))

    strays = far(new, known, nearest)  # a row can be wild in a column that is projected out
    if verdict.projection is not None:
        # Among noise columns, the nearest row is a good guide only where the clusters show.
        # Outliers are left out, since there they may lie in the midst of a cluster.
        new, known = new @ verdict.projection, known @ verdict.projection
        among = np.flatnonzero(labels != NOISE)
        projected = among[nearest_known(Space(new), known[among], tasks)]
        nearest = np.where(labels[nearest] == NOISE, nearest, projected)
        strays |= far(new, known, nearest)
    return Placement(nearest, np.flatnonzero(strays))
