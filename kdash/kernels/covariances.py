"""EM for mixtures whose covariances share some of their volume, shape and orientation.

Σ_r = λ_r D_r A_r D_r′, and the M-steps are those of Celeux & Govaert (1995). Arrays are laid out
as in `em`, whose own loop serves the four forms that need no such step.
"""

import numpy as np

from kdash.kernels import em, kernel

IDENTITY, EQUAL, VARYING = range(3)
# An M-step without a closed form starts from the last one's answer, so only the first needs many.
# Those that turn common axes are dear, and get a single round.
_FIRST_ROUNDS, _LATER_ROUNDS = 20, 3


@kernel
def _fit_variances(
    spreads: np.ndarray, weights: np.ndarray, volume: int, shape: int, variances: np.ndarray
) -> None:
    """From each component's own `spreads` along its axes, (k, p), to those the form allows."""
    k, p = spreads.shape
    common, volumes = np.zeros(p), np.zeros(k)
    if shape == EQUAL:
        for r in range(k):
            for j in range(p):
                common[j] += (
                    weights[r] * spreads[r, j] / (variances[r, 0] if volume == VARYING else 1)
                )
    pooled = 0.0
    for r in range(k):
        log_mean = 0.0
        for j in range(p):
            variances[r, j] = (
                spreads[r, j] if shape == VARYING else common[j] if shape == EQUAL else 1
            )
            log_mean += np.log(variances[r, j]) / p
        for j in range(p):
            variances[r, j] /= np.exp(log_mean)
            volumes[r] += spreads[r, j] / variances[r, j] / p
        pooled += weights[r] * volumes[r]
    for r in range(k):
        for j in range(p):
            variances[r, j] *= volumes[r] if volume == VARYING else pooled


@kernel(fastmath=True)
def _turn_axes(
    images: np.ndarray,
    spreads: np.ndarray,
    weights: np.ndarray,
    variances: np.ndarray,
    axes: np.ndarray,
) -> None:
    """Turn each pair of the common axes to its best angle; their images and spreads follow."""
    k, p = variances.shape
    shared, pulls = np.empty(k), np.empty((p, k))
    for r in range(k):
        for j in range(p):
            pulls[j, r] = weights[r] / variances[r, j]
    for i in range(p):
        for j in range(i):
            along, across = 0.0, 0.0
            for r in range(k):
                product = 0.0
                for m in range(p):
                    product += images[r, i, m] * axes[j, m]
                shared[r], pull = 2 * product, pulls[j, r] - pulls[i, r]
                along += pull * (spreads[r, i] - spreads[r, j])
                across += pull * shared[r]
            angle = np.arctan2(across, along) / 2
            cos, sin = np.cos(angle), np.sin(angle)
            for m in range(p):
                a, b = axes[i, m], axes[j, m]
                axes[i, m], axes[j, m] = cos * a + sin * b, cos * b - sin * a
            for r in range(k):
                for m in range(p):
                    a, b = images[r, i, m], images[r, j, m]
                    images[r, i, m], images[r, j, m] = cos * a + sin * b, cos * b - sin * a
                moved = sin * (cos * shared[r] - sin * (spreads[r, i] - spreads[r, j]))
                spreads[r, i], spreads[r, j] = spreads[r, i] + moved, spreads[r, j] - moved


@kernel
def _principal_axes(scatter: np.ndarray, axes: np.ndarray) -> None:
    vectors = np.linalg.eigh(scatter)[1]
    for i in range(len(axes)):
        for j in range(len(axes)):
            axes[i, j] = vectors[j, i]


@kernel
def _pooled_axes(
    covariances: np.ndarray, weights: np.ndarray, variances: np.ndarray, axes: np.ndarray
) -> None:
    """Those of the mean covariance, each taken over its volume. They are best for equal shapes."""
    k, p = variances.shape
    pooled = np.zeros((p, p))
    for r in range(k):
        for i in range(p):
            for j in range(p):
                pooled[i, j] += covariances[r, i, j] * (weights[r] / variances[r, 0])
    _principal_axes(pooled, axes)


@kernel
def _constrain(
    covariances: np.ndarray,
    weights: np.ndarray,
    form: tuple[int, int, int],
    first: bool,
    axes: np.ndarray,
    variances: np.ndarray,
) -> None:
    """Replace free covariances by the form's. `axes` (as rows) and `variances` carry over."""
    volume, shape, orientation = form
    k, height, p = covariances.shape
    spreads, images = np.empty((k, p)), np.empty((k, height, p))
    common = height > 1 and orientation == EQUAL
    for turn in range(_FIRST_ROUNDS if first else 1 if common else _LATER_ROUNDS):
        if anew := turn == 0 or (common and shape == EQUAL):
            if common and (first or shape == EQUAL):
                _pooled_axes(covariances, weights, variances, axes[0])
            for r in range(k):
                own = axes[0 if common else r]
                if height > 1:
                    if not common:
                        _principal_axes(covariances[r], own)
                    np.dot(own, covariances[r], images[r])
                for j in range(p):
                    spread = covariances[r, 0, j] * (height == 1)
                    for m in range(p if height > 1 else 0):
                        spread += images[r, j, m] * own[j, m]
                    spreads[r, j] = max(spread, 1e-300)
        if common and shape == VARYING and not (anew and first):
            _turn_axes(images, spreads, weights, variances, axes[0])
        _fit_variances(spreads, weights, volume, shape, variances)
    for r in range(k):
        own = axes[0 if common else r]
        for i in range(height):
            for j in range(p):
                images[r, i, j] = own[i, j] * variances[r, i]
                covariances[r, i, j] = variances[r, j]
        if height > 1:
            np.dot(own.T, images[r], covariances[r])


@kernel
def iterate(
    data: np.ndarray,
    shares: np.ndarray,
    form: tuple[int, int, int],
    weights: np.ndarray,
    means: np.ndarray,
    covariances: np.ndarray,
    free: int,
    axes: np.ndarray,
    variances: np.ndarray,
    tolerance: float,
    steps: int,
    log_likelihood: float,
) -> tuple[float, bool]:
    """As `em.iterate`. `free` is the form of `em` that the step's unconstrained estimates have.

    `axes`, shaped as the covariances, and `variances`, (k, p) and at first ones, carry over.
    """
    for _ in range(steps):
        em.maximise(data, shares, free, weights, means, covariances)
        _constrain(covariances, weights, form, log_likelihood == -np.inf, axes, variances)
        if not em.log_joint(data, weights, means, covariances, shares):
            return np.nan, True
        before, log_likelihood = log_likelihood, em.normalise(shares)
        if not np.isfinite(log_likelihood):
            return np.nan, True
        if log_likelihood - before < tolerance:
            return log_likelihood, True
    return log_likelihood, False
