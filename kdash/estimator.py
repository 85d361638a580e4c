"""The verdict as a scikit-learn estimator."""

from collections.abc import Mapping
from typing import Any, NoReturn, Self, Unpack

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from kdash.api import analyze
from kdash.core.options import OPTIONS, Options, documented, spelled_out
from kdash.core.records import NOISE
from kdash.data.preparation.dataset import NO_NEW_ROWS
from kdash.data.preparation.genes import gene_names
from kdash.data.readers.source import Data, Source
from kdash.engine.options import check_names
from kdash.errors import DataError
from kdash.result import Result


class AutoCluster(ClusterMixin, BaseEstimator):
    """Clustering that finds its own number of clusters, which may be 1.

    It takes the keywords of `kdash.analyze`. A table may hold text and missing cells, as there.

    Parameters
    ----------
    options : dict, optional
        Further keywords, such as those of a method that you have registered.
    {options}

    Attributes
    ----------
    n_clusters_ : int
    labels_ : ndarray of shape (n_rows,)
        Clusters from 0; -1 for an outlier.
    confidence_ : {"high", "medium", "low"}
    result_ : Result
        In a pickle or a copy it is a `Model`, which holds no ID and no row.

    Examples
    --------
    >>> import kdash
    >>> model = kdash.AutoCluster(k_max=8).fit(kdash.example("faithful").to_numpy())
    >>> model.n_clusters_, model.predict([[1.9, 52], [4.5, 85]]).tolist()
    (2, [1, 0])
    """

    @spelled_out
    def __init__(
        self, *, options: Mapping[str, object] | None = None, **keywords: Unpack[Options]
    ) -> None:
        self.options = options
        known = Options.__annotations__
        check_names(keywords, known)
        for name in known:
            setattr(self, name, keywords.get(name, OPTIONS[name].default))

    @property
    def transform(self) -> NoReturn:
        """scikit-learn takes whatever has this attribute for a transformer, so it is hidden."""
        raise AttributeError("transform is an option of AutoCluster: see get_params()")

    @transform.setter
    def transform(self, option: str) -> None:
        self.__dict__["transform"] = option

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        own = {name: vars(self)[name] for name in ("options", *Options.__annotations__)}
        inner = own["algorithms"] if deep else None
        nested = inner.get_params() if isinstance(inner, BaseEstimator) else {}
        return own | {f"algorithms__{name}": value for name, value in nested.items()}

    def fit(self, X: Data, y: object = None) -> Self:
        """Find the clusters. `y` is ignored."""
        keywords = self.get_params(deep=False)
        keywords |= keywords.pop("options") or {}
        table = self._checked(X, fitting=True)
        genes = isinstance(table, pd.DataFrame) and gene_names(Source("data", table)) is not None
        if genes and keywords["cluster"] == "auto":
            keywords["cluster"] = "rows"  # an estimator labels the rows that it is given
        self.result_ = analyze(table, **keywords)
        self.n_clusters_ = self.result_.k
        self.labels_ = _by_row(self.result_.labels, table)
        self.confidence_ = self.result_.confidence
        return self

    def predict(self, X: Data) -> np.ndarray:
        """The clusters of `Result.predict`: -1 for a row that is unlike anything seen."""
        check_is_fitted(self)
        if self.result_ is None:
            raise DataError(NO_NEW_ROWS)
        by_name = hasattr(X, "columns") and hasattr(self, "feature_names_in_")
        table = X if by_name else self._checked(X, fitting=False)
        return _by_row(self.result_.predict(table)["cluster"], table)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle travels, so it gets the `Model` and not the table."""
        state = dict(super().__getstate__())
        if isinstance(result := state.get("result_"), Result):
            state["result_"] = None if result.dataset.recipe is None else result._model
        return state

    def _checked(self, X: Data, fitting: bool) -> pd.DataFrame | np.ndarray:
        return validate_data(
            self,
            X,
            reset=fitting,
            skip_check_array=hasattr(X, "columns"),
            accept_sparse="csr",
            ensure_all_finite=False,
            ensure_min_samples=2 if fitting else 1,
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


def _by_row(labels: pd.Series, table: Any) -> np.ndarray:
    """Each row of a long table takes the label of its series."""
    if labels.index.name in getattr(table, "columns", ()) and len(labels) != len(table):
        labels = labels.reindex(np.asarray(table[labels.index.name]), fill_value=NOISE)
    return np.array(labels)


AutoCluster.__doc__ = documented(AutoCluster.__doc__, Options)
