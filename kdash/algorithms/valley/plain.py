"""Normal clusters that lie far apart show at the first look, and leave nothing for a second."""

import numpy as np

from kdash.algorithms.calibration import CALIBRATION as C
from kdash.algorithms.valley.overlap import split_overlaps
from kdash.algorithms.valley.representations import shape_of
from kdash.algorithms.valley.search import Candidate
from kdash.core.pca import principal_scores
from kdash.core.records import NOISE, Tasks


def is_plain(X: np.ndarray, best: Candidate | None, seed: int, tasks: Tasks) -> bool:
    """Whether every valley is certain, and no cluster shows a sign of further groups.

    `X` holds the columns that the candidate's representation was made from.
    """
    if best is None:
        return False
    valleys, scores = best.valleys, best.representation.X
    if valleys.weakest < C.certain_z or not valleys.convex.all() or NOISE in valleys.labels:
        return False
    members = (valleys.labels == c for c in range(valleys.k))
    bells = tasks.map("Shapes", is_bell_shaped, [(X[rows], scores[rows]) for rows in members])
    return all(bells) and split_overlaps(scores, valleys, seed, tasks).normal


def is_bell_shaped(columns: np.ndarray, scores: np.ndarray) -> bool:
    """Along every column and every axis of its own, however short.

    Those are where another scaling could bring out a split: of equal parts, which makes the rows
    flat, or of unequal ones, which makes them skewed.
    """
    both = np.hstack([columns, principal_scores(scores)[0]])
    skew, flatness = shape_of(both)
    lopsided = np.abs(skew) * np.sqrt(len(both) / C.skew_variance)
    return bool(np.all(flatness > C.bell_flatness) and np.all(lopsided < C.bell_skew_z))
