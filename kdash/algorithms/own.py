"""The user's own estimators and functions, as Algorithms."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from kdash.algorithms.label_codes import label_codes
from kdash.algorithms.shared import as_asked, described, filed, one_cluster
from kdash.core.fingerprint import fingerprint
from kdash.core.numbering import count_clusters
from kdash.core.records import Fit
from kdash.core.registry import Algorithm
from kdash.core.space import Space
from kdash.data.wording import first_line
from kdash.errors import DataError, NotApplicable

# In order of precedence: SpectralClustering has n_components too.
_K_PARAMETERS = ("n_clusters", "n_components", "k")

# (space, k, seed) -> labels. k is None for an estimator that finds its own.
Clusterer = Callable[[Space, int | None, int], Any]


def from_function(function: Callable[[np.ndarray, int], Any]) -> Algorithm:
    """An algorithm from a function of (X, k) that returns one label per row."""
    name = getattr(getattr(function, "func", function), "__name__", "")
    name = name if name.isidentifier() else "function"
    fit = partial(_at_every_k, partial(_call, function))
    return Algorithm(
        name, name, fit, "Your function.", quadratic=True, identity=fingerprint(function)
    )


def from_estimator(estimator: Any) -> Algorithm:
    """An algorithm from a scikit-learn estimator or pipeline, of which only clones are fitted."""
    prefix, last = _last_step(estimator)
    name = type(last).__name__
    if not (hasattr(last, "fit_predict") or hasattr(last, "predict")):
        raise DataError(f"{name} does not cluster: it has neither fit_predict nor predict.")
    try:
        template = clone(estimator)
    except (TypeError, RuntimeError, AttributeError) as error:
        raise DataError(f"{name} cannot be cloned; pass a function of (X, k) instead.") from error
    parameters = last.get_params(deep=False)
    found = next((key for key in _K_PARAMETERS if key in parameters), None)
    # With n_clusters=None an estimator stops at a threshold of its own.
    k_parameter = None if found is None or parameters[found] is None else prefix + found
    on_distances = not prefix and parameters.get("metric") == "precomputed"
    clusterer = partial(_fit_clone, template, k_parameter, on_distances)
    return Algorithm(
        name,
        name,
        partial(_at_every_k if k_parameter else _at_own_k, clusterer),
        "Your estimator.",
        uses_distances=on_distances,
        quadratic=True,
        identity=fingerprint(template),
    )


def _last_step(estimator: Any) -> tuple[str, Any]:
    """The step that clusters, and the prefix of its parameters."""
    prefix = ""
    while isinstance(estimator, Pipeline):
        step, estimator = estimator.steps[-1]
        prefix += f"{step}__"
    return prefix, estimator


def _call(function: Callable[..., Any], space: Space, k: int | None, seed: int) -> Any:
    return function(space.X.copy(), k)  # a copy, because the function may change it


def _fit_clone(
    template: Any,
    k_parameter: str | None,
    on_distances: bool,
    space: Space,
    k: int | None,
    seed: int,
) -> Any:
    changes: dict[str, Any] = {
        name: seed % 2**32
        for name, value in template.get_params().items()
        if name.endswith("random_state") and value is None
    }
    if k_parameter:
        changes[k_parameter] = k
    model = clone(template).set_params(**changes)
    X = space.distances() if on_distances else space.X.copy()
    return model.fit_predict(X) if hasattr(model, "fit_predict") else model.fit(X).predict(X)


def _attempt(clusterer: Clusterer, space: Space, k: int | None, seed: int) -> np.ndarray | str:
    """Cluster numbers, or a sentence on why there are none."""
    try:
        labels = clusterer(space, k, seed)
        shape = np.asarray(labels, dtype=object).shape
        if shape not in ((space.n,), (space.n, 1)):
            got = f"shape {shape}" if shape else type(labels).__name__
            return f"It returned {got}, not one label for each of the {space.n:,} rows."
        return label_codes(np.asarray(labels, dtype=object).ravel())
    except Exception as error:
        return f"It raised {type(error).__name__}: {first_line(error)}."


def _at_every_k(clusterer: Clusterer, space: Space, k_max: int, seed: int) -> Fit:
    answers = {k: _attempt(clusterer, space, k, seed) for k in range(2, k_max + 1)}
    if answers and all(isinstance(answer, str) for answer in answers.values()):
        raise NotApplicable(f"It gave labels at no k. {answers[2]}")
    return as_asked({1: one_cluster(space.n), **answers}, k_max)


def _at_own_k(clusterer: Clusterer, space: Space, k_max: int, seed: int) -> Fit:
    labels = _attempt(clusterer, space, None, seed)
    if isinstance(labels, str):
        raise NotApplicable(f"It gave no labels. {labels}")
    k = count_clusters(labels)
    fit = filed([one_cluster(space.n), labels], k_max, f"It finds its own k, which is {k}.")
    return replace(fit, notes=(f"It finds {described(labels)}.",), reach=k)
