"""The verdict as a scikit-learn estimator."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from kdash.api import analyze
from kdash.core.records import NOISE
from kdash.engine.newcomers import strays, through_lens
from kdash.engine.runner import Runner
from kdash.kernels.nearest import nearest_rows


class AutoCluster(ClusterMixin, BaseEstimator):
    """Clustering that finds its own number of clusters, which may be 1.

    The parameters are those of `kdash.analyze`, and `options` is a dict of any others. A table
    may hold text columns and missing cells, as it may there.

    After `fit`: `n_clusters_`, `labels_` (-1 for an outlier), `confidence_` and `result_`.
    """

    def __init__(
        self,
        *,
        k_min: int = 1,
        k_max: int | None = None,
        min_size: int | None = None,
        scale: str = "auto",
        metric: str = "auto",
        algorithms: Any = None,
        criteria: Any = None,
        seed: int = 0,
        n_jobs: int | None = None,
        options: dict[str, Any] | None = None,
    ) -> None:
        self.k_min = k_min
        self.k_max = k_max
        self.min_size = min_size
        self.scale = scale
        self.metric = metric
        self.algorithms = algorithms
        self.criteria = criteria
        self.seed = seed
        self.n_jobs = n_jobs
        self.options = options

    def fit(self, X: Any, y: Any = None) -> "AutoCluster":
        """Find the clusters. `y` is ignored."""
        keywords = self.get_params(deep=False)
        keywords |= keywords.pop("options") or {}
        self.result_ = analyze(self._checked(X, fitting=True), **keywords)
        self.n_clusters_ = self.result_.k
        self.labels_ = self.result_.labels.to_numpy(copy=True)
        self.confidence_ = self.result_.confidence
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The cluster of each row's nearest fitted row, so that any shape is followed.

        A row that is far from all clusters, or has no usable value, gets -1.
        """
        check_is_fitted(self)
        X, result = self._checked(X, fitting=False), self.result_
        rows, placed = result.dataset.place(X)
        labels = np.full(X.shape[0], NOISE)
        if len(rows):
            new, known, lens = placed.X, result.space.X, result.verdict.lens
            verdict, nearest, in_lens = result.verdict, nearest_rows(new, known), None
            if lens is not None:
                in_lens = through_lens(
                    nearest, verdict, lambda among: nearest_rows(new @ lens, known[among] @ lens)
                )
            labels[rows] = verdict.answer.labels[nearest if in_lens is None else in_lens]
            if result.spec.searches and result.k > 1:
                labels[rows[strays(new, known, nearest, in_lens, verdict, Runner(1))]] = NOISE
        return labels

    def _checked(self, X: Any, fitting: bool) -> Any:
        is_table = hasattr(X, "columns")
        return validate_data(
            self,
            X,
            reset=fitting,
            skip_check_array=is_table,
            accept_sparse="csr",
            ensure_all_finite=False,
            ensure_min_samples=2 if fitting else 1,
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags
