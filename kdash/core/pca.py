"""Principal components of a dense matrix, from the smaller of its two cross products.

scikit-learn's PCA is as fast on tall tables but ten times slower on wide ones. It also gives axes
other signs, and valley merging's random steps are not blind to those.
"""

import numpy as np
from scipy.linalg import eigh, eigh_tridiagonal, lapack

_FEW = 10  # with under one in so many axes wanted, finding just those takes half the time


def principal_axes(centred: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The scatter along each of the min(n, p) axes, largest first, and the axes as columns."""
    scatter, vectors = _spectrum(centred)
    if len(centred) < centred.shape[1]:
        vectors = centred.T @ vectors / np.sqrt(np.where(scatter > 0, scatter, 1))
    return scatter, vectors


def principal_scores(X: np.ndarray, count: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The rows' scores on the first `count` axes, and the scatter along every axis."""
    X = X - X.mean(axis=0)
    scatter, vectors = _spectrum(X, count)
    return vectors * np.sqrt(scatter[:count]) if len(X) < X.shape[1] else X @ vectors, scatter


def _spectrum(centred: np.ndarray, count: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    wide = len(centred) < centred.shape[1]
    product = centred @ centred.T if wide else centred.T @ centred
    few = count is not None and len(product) > _FEW * max(count, _FEW)
    scatter, vectors = _leading(product, count or 0) if few else eigh(product)
    return scatter[::-1].clip(0), vectors[:, ::-1][:, :count]


def _leading(product: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The steps of `eigh`, which cannot give all eigenvalues with only the last few vectors."""
    size = len(product)
    room = int(lapack.dsytrd_lwork(size, lower=True)[0])
    mirrors, *bands, factors, _ = lapack.dsytrd(product, lower=True, lwork=room)
    last = size - count, size - 1
    vectors = eigh_tridiagonal(*bands, select="i", select_range=last, lapack_driver="stemr")[1]
    vectors[1:] = lapack.dormqr("L", "N", mirrors[1:, :-1], factors, vectors[1:], room)[0]
    return eigh_tridiagonal(*bands, eigvals_only=True, lapack_driver="sterf"), vectors
