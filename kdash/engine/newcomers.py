"""Rows that the verdict did not see: those outside its sample, and new ones."""

import numpy as np

from kdash.core.study import Tasks
from kdash.verdict import Verdict
from kdash.verdict.membership import beyond, fences_around


def strays(
    new: np.ndarray, known: np.ndarray, nearest: np.ndarray, verdict: Verdict, tasks: Tasks
) -> np.ndarray:
    """Which of the new rows are outliers. `nearest` is the known row that labels each of them."""
    labels = verdict.answer.labels
    far = np.zeros(len(new), dtype=bool)
    # A row can be wild in a column that the lens leaves out.
    for lens in [None] if verdict.lens is None else [None, verdict.lens]:
        rows, seen = (new, known) if lens is None else (new @ lens, known @ lens)
        limits = tasks.call("Outliers", fences_around, seen, labels)
        far |= beyond(rows, seen, nearest, limits)
    return far
