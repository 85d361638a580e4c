"""Fuzzy c-means, in which every row belongs to every cluster to some degree."""

from typing import TypedDict

import numpy as np
from scipy.spatial.distance import cdist

from kdash.core.options import options_named
from kdash.core.pca import principal_axes
from kdash.core.records import Fit
from kdash.core.registry import algorithm
from kdash.core.space import Space
from kdash.core.stopping import stop_if_unwanted
from kdash.core.text import sentences
from kdash.errors import NotApplicable
from kdash.kernels.kmeans import kmeans_sweep
from kdash.kernels.sums import centroids

_MAX_STEPS = 300
# These two are shares of a cluster's radius, the root of its weighted mean squared distance.
_SETTLED = 1e-5  # no centre moves farther in a step
_COINCIDENT = 0.02  # two centres are one; the halves of a cloud in 1,000 columns lie at 0.05
_TINY = np.finfo(float).tiny
_CAUSE = "as happens with many columns or a large fuzzifier."
_COLLAPSED = f"All centres collapsed on the grand mean, {_CAUSE}"
_MERGED = f"Some centres ran together, {_CAUSE}"


class FuzzyModel(TypedDict):
    centres: np.ndarray
    fuzzifier: float
    objective: float  # J_m
    crispness: float  # the mean over rows of their summed squared memberships


def _shares(squares: np.ndarray, fuzzifier: float) -> np.ndarray:
    """Memberships from squared distances, both (k, n). A row on a centre belongs to it alone."""
    squares = np.maximum(squares, _TINY)
    shares = (squares.min(axis=0) / squares) ** (1 / (fuzzifier - 1))
    return shares / shares.sum(axis=0)


def fuzzy_memberships(model: FuzzyModel, X: np.ndarray) -> np.ndarray:
    """(n, k), for any rows."""
    return _shares(cdist(model["centres"], X, "sqeuclidean"), model["fuzzifier"]).T


def settle(X: np.ndarray, centres: np.ndarray, fuzzifier: float) -> tuple[FuzzyModel, np.ndarray]:
    """Bezdek's iteration from these centres, and which pairs of them ended in one place."""
    origin = X.mean(axis=0)
    X, moved = X - origin, centres - origin
    for _ in range(_MAX_STEPS):
        stop_if_unwanted()
        centres, squares = moved, cdist(moved, X, "sqeuclidean")
        shares = _shares(squares, fuzzifier)
        weights = shares**fuzzifier
        masses, scatter = weights.sum(axis=1), np.einsum("ri,ri->r", weights, squares)
        moved, radii = weights @ X / masses[:, None], np.sqrt(scatter / masses)
        if np.all(np.linalg.norm(moved - centres, axis=1) <= _SETTLED * radii.max()):
            break
    model = FuzzyModel(
        centres=centres + origin,
        fuzzifier=fuzzifier,
        objective=float(scatter.sum()),
        crispness=float(np.sum(shares**2) / len(X)),
    )
    return model, cdist(centres, centres) <= _COINCIDENT * np.minimum.outer(radii, radii)


def _advice(X: np.ndarray, fuzzifier: float) -> str:
    """A step multiplies a centre's small offset from the grand mean by up to 2λm / (m − 1).

    λ is the largest share of any axis in the rows' directions from that mean.
    """
    from sklearn.preprocessing import normalize

    directions = normalize(X - X.mean(axis=0))
    share = principal_axes(directions)[0][0] / len(X)
    if fuzzifier * (1 - 2 * share) <= 1:
        return ""
    return f"The grand mean stops drawing them in at a fuzzifier below {1 / (1 - 2 * share):.3g}."


@algorithm(
    label="Fuzzy c-means",
    family="Centres",
    summary="Minimises J = Σ u^m ‖x − c‖² over k centres c and each row's memberships u, which sum "
    "to 1; m is `fuzzifier`. It starts from the centres of k-means. A row's label is its largest "
    "membership, and `kdash.diagnostics.memberships` gives them all.",
    cite="Bezdek (1981)",
    doi="10.1007/978-1-4757-0450-1",
    misleads="With many columns or a large m, centres run together, which leaves a k without a "
    "partition. A membership is no probability: a far row gets about 1/k in every cluster.",
    checked="R e1071",
    options=options_named("fuzzifier"),
)
def fuzzy_cmeans(space: Space, k_max: int, seed: int, fuzzifier: float) -> Fit:
    labels, models, holes = {}, {}, {}
    for k, start in kmeans_sweep(space.X, k_max, seed).items():
        model, coincide = settle(space.X, centroids(space.X, start), fuzzifier)
        nearest = fuzzy_memberships(model, space.X).argmax(axis=1).astype(np.int32)
        if coincide.sum() > k:
            holes[k] = _COLLAPSED if coincide.all() else _MERGED
        elif len(np.unique(nearest)) < k:
            holes[k] = "One cluster is not the nearest for any row."
        else:
            labels[k], models[k] = nearest, model
    if holes and len(labels) == 1:  # which would read as a finding that there are no clusters
        raise NotApplicable(sentences(holes[2], _advice(space.X, fuzzifier)))
    return Fit(labels, models=models, holes=holes)
