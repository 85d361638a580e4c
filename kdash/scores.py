"""Scores for labels that were made elsewhere."""

from typing import Any

import numpy as np
import pandas as pd

import kdash.criteria  # noqa: F401  (fills the registry)
from kdash.algorithms.label_codes import given_codes, label_codes
from kdash.core.agreement import MEASURES
from kdash.core.numbering import count_clusters
from kdash.core.records import NOISE, Fit
from kdash.core.registry import CRITERIA, Algorithm
from kdash.core.space import Space
from kdash.core.spec import Spec
from kdash.core.study import Study
from kdash.data import DataOptions, prepare
from kdash.data.classes import class_codes
from kdash.engine.runner import Runner
from kdash.engine.scoring import score_sweep
from kdash.errors import DataError

_INTERNAL_FAMILIES = ("Variance", "Cohesion and separation", "Hierarchies and splits")


def score(data: Any, labels: Any, **options: Any) -> pd.Series:
    """Internal indices of one partition, on the data as given (no scaling).

    Every numeric column counts, unless it is named like an ID, a class or a cluster. Rows labelled
    -1 or missing are not scored; `noise_share` says how many they are. `options` are those of
    `analyze` that prepare data, such as `columns` and `metric`.
    """
    dataset = prepare(data, DataOptions(**{"scale": "none", **options}), as_given=True)
    codes = given_codes(_aligned(labels, dataset.table.index, "labels"))
    usable = label_codes(codes[dataset.rows])
    k = count_clusters(usable)
    if k == 0:
        raise DataError("Every row is labelled as noise, so there is nothing to score.")
    given = Algorithm("given", "The labels", _given, "", refits=False, settings={"labels": usable})
    sweep = Study(dataset.space, Spec(), k, Runner()).sweep(given)
    values = {}
    for name, criterion in CRITERIA.items():
        if criterion.best and criterion.family in _INTERNAL_FAMILIES and not criterion.refits:
            curve = score_sweep(sweep, criterion).curve
            values[name] = np.nan if curve is None else curve.at(k)
    return pd.Series({**values, "noise_share": np.mean(codes == NOISE)}, name="score")


def compare(labels: Any, truth: Any) -> pd.Series:
    """Agreement of two labellings of the same rows. Rows of noise or unknown class are left out."""
    first = labels if isinstance(labels, pd.Series) else _as_series(labels, "labels")
    if not isinstance(labels, pd.Series):
        truth = _as_series(truth, "truth").to_numpy()
    codes = (
        given_codes(first),
        class_codes(_aligned(truth, first.index, "truth").infer_objects())[0],
    )
    if not np.any((codes[0] != NOISE) & (codes[1] != NOISE)):
        raise DataError("No row has both a label and a known class.")
    return pd.Series({name: measure(*codes) for name, measure in MEASURES.items()}, name="score")


def _given(space: Space, k_max: int, seed: int, labels: np.ndarray) -> Fit:
    return Fit({count_clusters(labels): labels})


def _as_series(values: Any, name: str) -> pd.Series:
    if np.ndim(values) != 1:
        raise DataError(f"{name} must hold one value per row.")
    return pd.Series(np.asarray(values, dtype=object))


def _aligned(values: Any, index: pd.Index, name: str) -> pd.Series:
    """The values in the rows' order: by index if they share it, otherwise by position."""
    if len(_as_series(values, name)) != len(index):
        raise DataError(f"{name} has {len(values):,} values for {len(index):,} rows.")
    if isinstance(values, pd.Series) and index.is_unique and index.isin(values.index).all():
        values = values.loc[index]
    return _as_series(values, name)
