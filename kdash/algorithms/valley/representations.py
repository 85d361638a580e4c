"""Step 2: the same rows in the few coordinate systems in which clusters tend to show."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import betainccinv

from kdash.algorithms.calibration import CALIBRATION as C
from kdash.algorithms.valley.separation import valley_along
from kdash.core.labels import cluster_sizes, count_clusters
from kdash.core.pca import principal_scores
from kdash.core.records import NOISE
from kdash.core.space import Space
from kdash.data.preparation.skew import fit_power, skewness
from kdash.kernels.nearest import nearest_others
from kdash.kernels.sums import centroids

Coordinates = Literal[
    "prepared",
    "leading",
    "z-scored",
    "decorrelated",
    "informative",
    "symmetric",
    "evened",
    "unit length",
]


@dataclass(frozen=True, eq=False)
class Representation:
    X: np.ndarray
    kind: Coordinates = "prepared"
    kept: int = 0  # how many leading components, or informative columns

    @property
    def is_primary(self) -> bool:
        return self.kind == "prepared"

    @property
    def multiplicity_penalty(self) -> float:
        """Each further representation is a further chance for luck, so its z must be higher."""
        return 0.0 if self.is_primary else C.extra_representation_z


def varying_columns(space: Space, X: np.ndarray) -> Space:
    """The space of these of its rows, without the columns that are constant among them."""
    varying = np.ptp(X, axis=0) > 0
    owners = None if space.owners is None else space.owners[varying]
    return Space(X.compress(varying, axis=1), axes=space.axes, owners=owners)


def representations_of(space: Space, scores: np.ndarray, leading: int) -> list[Representation]:
    """From its `components`, the primary one first. Other scalings, if the user chose none."""
    X, found = space.X, [Representation(scores)]
    if leading < scores.shape[1]:
        first = scores[:, :leading].copy()
        if space.axes == "derived":
            # Embedded counts keep their steps here. Blur those finer than the noise left out.
            blur = C.blur * scores[:, leading].std()
            first += np.random.default_rng(0).normal(0, blur, first.shape)
        found.append(Representation(first, "leading", leading))
    if space.axes != "rescalable":
        return found
    if _are_uneven(sd := X.std(axis=0)):
        found.append(Representation(components(X / sd)[0], "z-scored"))
    if _are_uneven(lengths := scores.std(axis=0)):
        whitened = scores / np.hypot(lengths, C.whitening_floor * lengths[0])
        found.append(Representation(whitened, "decorrelated"))
    if space.p <= C.wide and np.abs(skewness(X)).max() > C.long_tail:
        found.append(symmetric(X))
    return found


def symmetric(X: np.ndarray) -> Representation:
    X = fit_power(X)(X.copy())
    return Representation(
        components((X - X.mean(axis=0)) / X.std(axis=0).clip(1e-300))[0], "symmetric"
    )


def on_columns(X: np.ndarray) -> Representation:
    return Representation(components(X / X.std(axis=0))[0], "informative", X.shape[1])


def informative(X: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The columns whose mean or spread differs between the clusters by more than chance."""
    X, labels = X[labels != NOISE], labels[labels != NOISE]
    n, k = len(X), count_clusters(labels)
    chance = betainccinv((k - 1) / 2, max(n - k, 1) / 2, C.informative_p)
    differ = explained(X, labels) > chance
    rest = X[:, ~differ]
    differ[~differ] = explained(np.abs(rest - centroids(rest, labels)[labels]), labels) > chance
    return differ


def explained(X: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """η²: the share of each column's variance that lies between the clusters."""
    X, labels = X[labels != NOISE], labels[labels != NOISE]
    X = X - X.mean(axis=0)
    return cluster_sizes(labels) @ centroids(X, labels) ** 2 / np.sum(X**2, axis=0).clip(1e-300)


def ranks_of(X: np.ndarray) -> np.ndarray:
    """Within each column, from 1. Equal values share their mean rank."""
    return pd.DataFrame(X).rank().to_numpy()


def _are_uneven(spreads: np.ndarray) -> bool:
    return bool(np.max(spreads) > C.uneven * np.min(spreads))


def components(X: np.ndarray) -> tuple[np.ndarray, int]:
    """Scores on the principal components, and how many of them stand out from the rest."""
    n, p = X.shape
    scores, scatter = principal_scores(X, C.most_axes)
    singular = np.sqrt(scatter)
    rank = int(np.sum(singular > 1e-6 * singular[0]))
    scores = scores[:, : min(rank, max(2, n // C.rows_per_axis))]
    shape = min(n, p) / max(n, p)
    noise = np.polyval(C.noise_edge, shape) * np.median(singular)
    return np.ascontiguousarray(scores), max(2, int(np.sum(singular > noise)))


def shape_of(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's skewness, and kurtosis less its square: 1 for two spikes, 3 for a normal."""
    Z = X - X.mean(axis=0)
    Z /= np.sqrt(np.einsum("ij,ij->j", Z, Z) / len(Z)).clip(1e-300)
    square = Z * Z
    skew = np.einsum("ij,ij->j", square, Z) / len(Z)
    return skew, np.einsum("ij,ij->j", square, square) / len(Z) - skew**2


def columns_with_valleys(X: np.ndarray) -> list[int]:
    """The columns that show a valley by themselves."""
    telling = []
    for j in np.argsort(shape_of(X)[1])[: C.columns_scanned]:
        column = np.sort(X[:, j])
        cuts = (np.array(C.column_cuts) * len(column)).astype(int)
        valleys = (valley_along(column[:cut], column[cut:], len(X)) for cut in cuts if cut)
        if max(valley.z for valley in valleys) > C.column_z:
            telling.append(int(j))
    return sorted(telling)


def sharpest_projection(
    X: np.ndarray, labels: np.ndarray, found_in: np.ndarray | None, telling: np.ndarray
) -> np.ndarray | None:
    """The projection in which a row's nearest neighbour is the best guide to its cluster.

    That is the one the clusters were `found_in`, or else the one onto the `telling` columns. It
    need not be the latter: wavy strips can be told apart by a column on which they do not differ.
    """

    def agreement(rows: np.ndarray) -> float:
        return float(np.mean(labels[nearest_others(rows, 1)[1][:, 0]] == labels))

    if agreement(X[:, telling]) <= agreement(X if found_in is None else X @ found_in):
        return found_in
    return (np.arange(len(telling))[:, None] == np.flatnonzero(telling)).astype(float)
