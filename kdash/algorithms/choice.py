"""Turns the `algorithms` option into Algorithms, the user's estimators and functions included."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from itertools import count
from numbers import Number
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from kdash.algorithms.ready import Solution, from_solutions, read_solutions
from kdash.algorithms.shared import as_asked, described, filed
from kdash.core.algorithm import ALGORITHMS, Algorithm
from kdash.core.keys import fingerprint
from kdash.core.labels import count_clusters, one_cluster
from kdash.core.records import Fit
from kdash.core.space import Space
from kdash.core.stopping import stop_if_unwanted
from kdash.core.text import first_line
from kdash.data.preparation.labels import label_codes
from kdash.errors import DataError, NotApplicable, unknown_name

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

# In order of precedence: SpectralClustering has n_components too.
_K_PARAMETERS = ("n_clusters", "n_components", "k")

# (space, k, seed) -> labels. k is None for an estimator that finds its own.
Clusterer = Callable[[Space, int | None, int], object]


def resolve_algorithms(choices: object) -> tuple[Algorithm, ...]:
    """One choice, a list of them, or a dict that names them.

    A choice is a name, a scikit-learn estimator, a function of (X, k), or ready labels.
    """
    algorithms: list[Algorithm] = []
    solutions: list[Solution] = []
    for name, choice in _listed(choices):
        if _is_method(choice):
            algorithm = _resolve(choice)
            renamed = name and not _is_declared(algorithm)
            algorithms.append(replace(algorithm, name=name, label=name) if renamed else algorithm)
        else:
            own_name = choice.name if isinstance(choice, pd.Series) else None
            solutions += read_solutions(choice, name or str(own_name or "labels"))
    if not algorithms and not solutions:
        raise DataError("algorithms is empty: name at least one, or leave the option out.")
    return _named_apart([*algorithms, *from_solutions(solutions)])


def with_implied(
    algorithms: tuple[Algorithm, ...] | None, options: Mapping[str, object]
) -> tuple[Algorithm, ...] | None:
    """Pairs of rows or starting centres choose the algorithm that uses them, if none is named."""
    implied = {
        algorithm: option.name
        for algorithm in ALGORITHMS.values()
        for option in algorithm.options
        if algorithm.bind and option.of_table and option.name in options
    }
    if algorithms is None:
        return tuple(implied) or None
    for algorithm, option in implied.items():
        if algorithm.name not in [named.name for named in algorithms]:
            raise DataError(f"{option} is used by {algorithm.name!r} only: add it to algorithms.")
    return algorithms


def _listed(choices: Any) -> list[tuple[str, Any]]:
    """Each choice, after the name it was given, if any."""
    if isinstance(choices, Mapping) and not _are_labels(choices.values()):
        return [(str(name), choice) for name, choice in choices.items()]
    if isinstance(choices, list | tuple) and not _are_labels(choices):
        return [pair for choice in choices for pair in _listed(choice)]
    return [("", choices)]


def _are_labels(values: Iterable[object]) -> bool:
    """Whether these are the labels of rows. Words are, if they repeat and name no algorithm."""
    values = list(values)
    if not all(value is None or isinstance(value, Number | str) for value in values):
        return False
    if any(value in ALGORITHMS for value in values):
        return False
    return len(set(values)) < len(values)


def _is_method(choice: object) -> bool:
    return isinstance(choice, str | Algorithm) or callable(choice) or hasattr(choice, "fit")


def _is_declared(algorithm: Algorithm) -> bool:
    return algorithm.name in ALGORITHMS and not algorithm.identity


def _resolve(choice: Any) -> Algorithm:
    if isinstance(choice, Algorithm):
        return choice
    if isinstance(choice, str):
        if choice not in ALGORITHMS:
            raise unknown_name("algorithm", choice, ALGORITHMS)
        return ALGORITHMS[choice]
    if not hasattr(choice, "fit"):
        return from_function(choice)
    if isinstance(choice, type):
        raise DataError(f"algorithms takes an estimator, {choice.__name__}(), not its class.")
    return from_estimator(choice)


def _named_apart(algorithms: list[Algorithm]) -> tuple[Algorithm, ...]:
    """Results are filed by name, so the user's own share none, with each other or with kdash's."""
    named: dict[str, Algorithm] = {}
    for algorithm in algorithms:
        if not _is_declared(algorithm) and algorithm.name in {*named, *ALGORITHMS}:
            numbered = (f"{algorithm.name} ({number})" for number in count(2))
            name = next(name for name in numbered if name not in named)
            algorithm = replace(algorithm, name=name, label=name)
        named[algorithm.name] = algorithm
    return tuple(named.values())


def from_function(function: Callable[[np.ndarray, int], object]) -> Algorithm:
    """An algorithm from a function of (X, k) that returns one label per row."""
    name = getattr(getattr(function, "func", function), "__name__", "")
    name = name if name.isidentifier() else "function"
    fit = partial(_at_every_k, partial(_call, function))
    return Algorithm(
        name, name, fit, "Your function.", quadratic=True, identity=fingerprint(function)
    )


def from_estimator(estimator: BaseEstimator) -> Algorithm:
    """An algorithm from a scikit-learn estimator or pipeline, of which only clones are fitted."""
    from sklearn.base import clone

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


def _last_step(estimator: BaseEstimator) -> tuple[str, BaseEstimator]:
    """The step that clusters, and the prefix of its parameters."""
    from sklearn.pipeline import Pipeline

    prefix = ""
    while isinstance(estimator, Pipeline):
        step, estimator = estimator.steps[-1]
        prefix += f"{step}__"
    return prefix, estimator


def _call(function: Callable[..., object], space: Space, k: int | None, seed: int) -> object:
    return function(space.X.copy(), k)  # a copy, because the function may change it


def _fit_clone(
    template: BaseEstimator,
    k_parameter: str | None,
    on_distances: bool,
    space: Space,
    k: int | None,
    seed: int,
) -> object:
    from sklearn.base import clone

    changes: dict[str, object] = {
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
    stop_if_unwanted()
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
    return replace(fit, notes=(f"It finds {described(labels)}.",), own_k=k)
