"""Rows that the verdict did not see: those outside its sample, and new ones."""

from collections.abc import Callable

import numpy as np

from kdash.core.records import NOISE
from kdash.core.study import Tasks
from kdash.verdict import Verdict
from kdash.verdict.membership import beyond, fences_around


def through_lens(
    nearest: np.ndarray, verdict: Verdict, search: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """For each row, the known row that labels it when the clusters show best in a lens.

    `nearest` is its nearest without the lens. `search(among)` finds the nearest with it, as a
    position in `among`. That leaves out outliers, which the lens may put in the midst of a cluster.
    """
    clustered = verdict.answer.labels != NOISE
    among = np.flatnonzero(clustered)
    return np.where(clustered[nearest], among[search(among)], nearest)


def strays(
    new: np.ndarray,
    known: np.ndarray,
    nearest: np.ndarray,
    in_lens: np.ndarray | None,
    verdict: Verdict,
    tasks: Tasks,
) -> np.ndarray:
    """Which new rows are outliers, given their nearest known rows without and with the lens."""

    def far(rows: np.ndarray, seen: np.ndarray, near: np.ndarray) -> np.ndarray:
        limits = tasks.call("Outliers", fences_around, seen, verdict.answer.labels)
        return beyond(rows, seen, near, limits)

    found = far(new, known, nearest)  # a row can be wild in a column that the lens leaves out
    if verdict.lens is not None and in_lens is not None:
        found |= far(new @ verdict.lens, known @ verdict.lens, in_lens)
    return found
