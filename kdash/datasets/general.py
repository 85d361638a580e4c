"""Clusters to order: any size, shape and overlap."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import ndtri

from kdash.core.options import MAX_K, check_number, check_whole
from kdash.datasets.parts import (
    Labelled,
    check_choice,
    check_table,
    directions,
    labels_in_shares,
    seeded,
    with_outliers,
)
from kdash.errors import DataError

SHAPES = {
    "round": "Normal clouds of equal spread",
    "unequal": "Normal clouds, the widest three times as wide as the tightest",
    "elongated": "Parallel normal clouds, four times as long as wide",
    "heavy_tailed": "Student's t with 3 degrees of freedom",
    "skewed": "A gamma distribution of shape 2 in every column",
    "uniform": "Evenly filled balls",
    "rings": "Concentric circles",
    "moons": "Interlocking half circles",
}
_WIDEST_GAP = 10.0  # in standard deviations; normal clouds that far apart never touch in practice
_STRETCH = 4.0


def make_clusters(
    n: int = 300,
    k: int = 3,
    p: int = 2,
    *,
    shape: str = "round",
    overlap: float = 0.001,
    imbalance: float = 1.0,
    noise_columns: int = 0,
    outliers: int = 0,
    seed: int = 0,
) -> Labelled:
    """n rows in k clusters and p columns, in random order.

    shape
        One of `SHAPES`. Rings and moons lie in the first two columns.
    overlap
        From 0 to 1: the area shared by the densities of a round cluster and its nearest
        neighbour, which is twice the share of rows on the wrong side of their boundary.
        Neighbours are 10 standard deviations apart at 0, 5.2 at 0.01, 3.3 at 0.1 and 2.1 at 0.3,
        whatever the shape. Changing only `overlap` moves the same clusters closer or apart.
    imbalance
        The size of the largest cluster over that of the smallest.
    noise_columns
        Further columns of standard normal noise, after the p.
    outliers
        Further rows, far from all the others, labelled -1.
    """
    check_table(n, p, noise_columns, outliers)
    check_whole("k", k, 1, MAX_K)
    check_choice("shape", shape, SHAPES)
    check_number("overlap", overlap, 0, 1)
    check_number("imbalance", imbalance, 1, 1e6)
    if p < 2 and shape in ("elongated", "rings", "moons"):
        raise DataError(f"The shape {shape!r} needs at least 2 columns, but p is {p}.")
    rng = seeded(seed, "clusters")
    labels = labels_in_shares(n, np.geomspace(imbalance, 1, k))
    gap = _gap(overlap)
    if shape in ("rings", "moons"):
        X = rng.normal(size=(n, p))
        X[:, :2] += gap * _curves(shape, labels)
    else:
        spreads = rng.permutation(np.geomspace(1, 3, k)) if shape == "unequal" else np.ones(k)
        centres = gap * _packed_centres(spreads, p, rng)
        X = centres[labels] + spreads[labels, None] * _cloud(shape, n, p, rng)
    if shape == "elongated":
        # One linear map of all rows leaves the overlap as it was.
        axis = directions(rng, 1, p)
        X += (_STRETCH - 1) * (X @ axis.T) * axis
    order = rng.permutation(n)
    X, labels = with_outliers(X[order], labels[order], outliers, rng)
    return np.hstack([X, rng.normal(size=(len(X), noise_columns))]), labels


def nested(
    n: int = 450,
    groups: int = 3,
    subgroups: int = 3,
    p: int = 2,
    *,
    overlap: float = 0.001,
    ratio: float = 5.0,
    seed: int = 0,
) -> Labelled:
    """Far groups, each made of near round subgroups, so that two values of k are right.

    The labels name the subgroups; `labels // subgroups` names the groups. `overlap` is that of
    neighbouring subgroups, as in `make_clusters`. Neighbouring groups are `ratio` times as far
    apart as the two farthest subgroups of any group.
    """
    check_table(n, p)
    check_whole("groups", groups, 2, MAX_K // 2)
    check_whole("subgroups", subgroups, 2, MAX_K // groups)
    check_number("overlap", overlap, 0, 1)
    check_number("ratio", ratio, 1, 1e3)
    rng = seeded(seed, "nested")
    near = np.array([_packed_centres(np.ones(subgroups), p, rng) for _ in range(groups)])
    width = max(cdist(centres, centres).max() for centres in near)
    far = ratio * width * _packed_centres(np.ones(groups), p, rng)
    centres = _gap(overlap) * (far[:, None] + near).reshape(-1, p)
    labels = rng.permutation(labels_in_shares(n, np.ones(len(centres))))
    return centres[labels] + rng.normal(size=(n, p)), labels


def _gap(overlap: float) -> float:
    """The distance between two standard normal densities that share this much area."""
    return min(_WIDEST_GAP, -2 * ndtri(overlap / 2))


def _packed_centres(diameters: np.ndarray, p: int, rng: np.random.Generator) -> np.ndarray:
    """The centres of a random, compact heap of balls, each of which touches another."""
    centres = np.zeros((1, p))
    for r, diameter in enumerate(diameters[1:], start=1):
        contact = (diameters[:r] + diameter) / 2
        free = np.empty((0, p))
        while not len(free):
            anchors = rng.integers(r, size=30)
            tries = centres[anchors] + contact[anchors, None] * directions(rng, 30, p)
            free = tries[(cdist(tries, centres) >= contact - 1e-9).all(axis=1)]
        innermost = np.linalg.norm(free - centres.mean(axis=0), axis=1).argmin()
        centres = np.vstack([centres, free[innermost]])
    return centres - centres.mean(axis=0)


def _cloud(shape: str, n: int, p: int, rng: np.random.Generator) -> np.ndarray:
    """Rows with mean 0 and variance 1 in every column."""
    if shape == "heavy_tailed":
        return rng.normal(size=(n, p)) / np.sqrt(rng.chisquare(3, (n, 1)))
    if shape == "skewed":
        return (rng.gamma(2, size=(n, p)) - 2) / np.sqrt(2)
    if shape == "uniform":
        return directions(rng, n, p) * rng.random((n, 1)) ** (1 / p) * np.sqrt(p + 2)
    return rng.normal(size=(n, p))


def _curves(shape: str, labels: np.ndarray) -> np.ndarray:
    """Evenly spaced points on curves that come within 1 of their neighbours, and no closer."""
    sizes = np.bincount(labels)
    along = np.concatenate([(np.arange(size) + 0.5) / size for size in sizes])
    if shape == "rings":
        points = (len(sizes) - labels) * np.exp(2j * np.pi * along)  # the largest is outermost
    else:
        # Every other arc is turned over, and its tips reach into its neighbours' hollows.
        odd = labels % 2
        arcs = np.exp(1j * np.pi * (along + odd)) + (4 * labels + 1j * odd) / 3
        points = arcs / (1 - np.sqrt(2) / 3)
    return np.column_stack([points.real, points.imag])
