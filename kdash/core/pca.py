"""Principal components of a dense matrix, from the smaller of its two cross products.

scikit-learn's PCA is as fast on tall tables but ten times slower on wide ones. It also gives axes
other signs, and valley merging's random steps are not blind to those.
"""

import numpy as np
from scipy.linalg import eigh


def principal_axes(centred: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The scatter along each of the min(n, p) axes, largest first, and the axes as columns."""
    scatter, vectors = _spectrum(centred)
    if len(centred) < centred.shape[1]:
        vectors = centred.T @ vectors / np.sqrt(np.where(scatter > 0, scatter, 1))
    return scatter, vectors


def principal_scores(X: np.ndarray, count: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The rows' scores on the first `count` axes, and the scatter along every axis."""
    X = X - X.mean(axis=0)
    scatter, vectors = _spectrum(X)
    vectors = vectors[:, :count]
    return vectors * np.sqrt(scatter[:count]) if len(X) < X.shape[1] else X @ vectors, scatter


def _spectrum(centred: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    wide = len(centred) < centred.shape[1]
    scatter, vectors = eigh(centred @ centred.T if wide else centred.T @ centred)
    return scatter[::-1].clip(0), vectors[:, ::-1]
