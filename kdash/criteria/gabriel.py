"""Gabriel cross-validation, which holds out rows and columns at once."""

import numpy as np
from scipy.spatial.distance import cdist

from kdash.core.algorithm import Algorithm
from kdash.core.keys import derive_seed, generator
from kdash.core.labels import by_size
from kdash.core.records import Curve
from kdash.core.registry import criterion
from kdash.core.space import Space
from kdash.core.study import Sweep
from kdash.criteria.rules import lowest
from kdash.errors import NotApplicable
from kdash.evidence.resampling import averaged
from kdash.evidence.scatter import NEGLIGIBLE
from kdash.kernels.sums import centroids

ROW_FOLDS, COLUMN_FOLDS = 5, 2


def fold_errors(
    algorithm: Algorithm, space: Space, rows: np.ndarray, columns: np.ndarray, k_max: int, seed: int
) -> np.ndarray:
    """The mean squared error, at each k, in predicting the block that the two masks hold out."""
    predictors, responses = space.X[:, ~columns], space.X[:, columns]
    known = np.ascontiguousarray(responses[~rows])
    partitions = algorithm.fit(Space(known), k_max, seed).labels
    errors = []
    for k in range(1, k_max + 1):
        # Once each distinct response has a cluster, more clusters change nothing.
        labels = by_size(partitions[min(k, max(partitions))])
        distances = cdist(predictors[rows], centroids(predictors[~rows], labels))
        nearest = distances == distances.min(axis=1, keepdims=True)
        guess = np.argmax(nearest + generator(seed, "ties").random(nearest.shape), axis=1)
        errors.append(np.sum((responses[rows] - centroids(known, labels)[guess]) ** 2) / rows.sum())
    return np.array(errors)


def _cross_validate(sweep: Sweep, space: Space) -> Curve:
    if space.p < COLUMN_FOLDS:
        raise NotApplicable("It predicts some columns from the others, and there is only one.")
    if space.n < ROW_FOLDS:
        raise NotApplicable(f"It needs at least {ROW_FOLDS} rows.")
    seed, k_max = sweep.spec.seed, min(sweep.study.k_max, space.n * (ROW_FOLDS - 1) // ROW_FOLDS)
    row_fold = generator(seed, "row folds").permutation(space.n) % ROW_FOLDS
    column_fold = generator(seed, "column folds").permutation(space.p) % COLUMN_FOLDS
    calls = [
        (
            sweep.algorithm,
            space,
            row_fold == r,
            column_fold == c,
            k_max,
            derive_seed(seed, "fold", i),
        )
        for i, (r, c) in enumerate(np.ndindex(ROW_FOLDS, COLUMN_FOLDS))
    ]
    errors = np.array(sweep.tasks.map("Gabriel folds", fold_errors, calls))
    return Curve(np.arange(1, k_max + 1), *averaged(errors))


def decorrelated(space: Space, labels: np.ndarray, seed: int) -> np.ndarray:
    """The rows, whitened by the covariance within these clusters and then rotated at random."""
    from scipy.stats import ortho_group

    residuals = space.X - centroids(space.X, labels)[labels]
    _, singular, axes = np.linalg.svd(residuals, full_matrices=False)
    if singular[-1] ** 2 <= NEGLIGIBLE * max(singular[0] ** 2, space.X.var(axis=0).min()):
        raise NotApplicable(
            "It inverts the covariance within clusters, which is singular: columns depend on each "
            "other, or there are too few different rows."
        )
    spreads = singular / np.sqrt(space.n - labels.max() - 1)
    return space.X @ (axes.T / spreads) @ ortho_group.rvs(space.p, random_state=seed)


@criterion(
    label="Gabriel cross-validation",
    family="Agreement and stability",
    formula="Hold out a fifth of the rows and half the columns. Cluster the other rows on those "
    "columns, classify held-out rows by the remaining columns, and predict by the cluster's mean. "
    "Mean squared error over the ten folds",
    reading="The minimum.",
    misleads="Overcounts when columns are correlated within clusters. Misses clusters that do "
    "not show in both halves of the columns, as is usual with two or three columns.",
    cite="Fu & Perry (2020)",
    doi="10.1080/10618600.2019.1647846",
    rule=lowest,
    answers_one=True,
    checked="R cvclust (the authors' code)",
    tied_to="kmeans",
    refits=True,
)
def gabriel(sweep: Sweep) -> Curve:
    return _cross_validate(sweep, sweep.space)


@criterion(
    label="Gabriel cross-validation, corrected",
    family="Agreement and stability",
    formula="Gabriel cross-validation on X Σ^(−1/2) Q: Σ is the covariance within the clusters "
    "that the plain form chooses, and Q a random rotation",
    reading="The minimum.",
    misleads="Assumes one covariance for all clusters. If the plain form answers 1, whitening "
    "hides what clusters there are.",
    cite="Fu & Perry (2020)",
    doi="10.1080/10618600.2019.1647846",
    rule=lowest,
    answers_one=True,
    checked="R cvclust (the authors' code)",
    tied_to="kmeans",
    refits=True,
)
def gabriel_corrected(sweep: Sweep) -> Curve:
    first_k = int(gabriel(sweep).value.argmin()) + 1
    arguments = sweep.space, sweep.fit.labels[first_k], derive_seed(sweep.spec.seed, "rotation")
    return _cross_validate(sweep, Space(sweep.tasks.call("Whitening", decorrelated, *arguments)))
