"""The keywords of `analyze` that decide how data is read and prepared."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kdash.errors import DataError, unknown_name

# Each table maps a choice to the words that controls and help texts show for it.
ROLES = {
    "feature": "Clustered",
    "name": "Row name",
    "annotation": "Annotation",
    "truth": "Known class",
    "ignored": "Ignored",
}
SCALES = {
    "auto": "Automatic",
    "none": "As given",
    "zscore": "Z-score",
    "range": "Range (0 to 1)",
    "robust": "Robust (median and IQR)",
}
TRANSFORMS = {"none": "None", "pca": "Principal components", "whiten": "Whitened components"}
MISSING = {"fill": "Fill from similar rows", "drop": "Leave incomplete rows out"}
METRICS = {
    "auto": "Automatic",
    "euclidean": "Euclidean",
    "manhattan": "Manhattan",
    "cosine": "Cosine",
    "correlation": "Pearson correlation",
    "gower": "Gower (mixed columns)",
    "precomputed": "The table holds distances",
    "similarity": "The table holds similarities",
}
CLUSTERED = {"rows": "Rows", "columns": "Columns"}
DECIMALS = {"auto": "Automatic", ".": "Point (1,234.5)", ",": "Comma (1.234,5)"}

CHOICES = {
    "decimal": DECIMALS,
    "scale": SCALES,
    "transform": TRANSFORMS,
    "missing": MISSING,
    "metric": METRICS,
    "cluster": CLUSTERED,
}


@dataclass(frozen=True, eq=False)
class DataOptions:
    """How to read a table and prepare it. None and "auto" leave the choice to kdash."""

    sheet: str | int | None = None  # of a workbook: its name, or its position from 0
    header: bool | None = None  # whether a file's table starts with column names
    decimal: str = "auto"
    encoding: str | None = None  # of a text file that is neither Unicode nor Western Windows
    columns: Any = None  # the only columns to cluster
    roles: Mapping[Any, str] | None = None  # column -> one of ROLES; the others are guessed
    truth: Any = None  # a column, or a known class per row
    annotation: Any = None  # a column, or an annotation per row
    missing: str = "fill"
    log: bool = False
    scale: str = "auto"
    transform: str = "none"
    components: int | None = None  # how many the transform keeps
    metric: str = "auto"
    cluster: str = "rows"

    def __post_init__(self) -> None:
        for name in ("columns", "roles", "truth", "annotation"):
            object.__setattr__(self, name, own_copy(getattr(self, name)))
        for name, choices in CHOICES.items():
            _check_choice(name, getattr(self, name), choices)
        if not isinstance(self.roles, Mapping | None):
            raise DataError(f"roles must map columns to roles, not {self.roles!r}.")
        for role in (self.roles or {}).values():
            _check_choice("role", role, ROLES)
        for name in ("header", "log"):
            if not isinstance(getattr(self, name), bool | np.bool_ | None):
                raise DataError(f"{name} must be True or False, not {getattr(self, name)!r}.")
        if self.encoding is not None:
            try:
                "".encode(self.encoding)
            except (LookupError, TypeError):
                raise DataError(f"There is no encoding {self.encoding!r}.") from None
        count = self.components
        if count is not None and not (isinstance(count, int | np.integer) and count >= 1):
            raise DataError(f"components must be a whole number of at least 1, not {count!r}.")


def own_copy(value: Any) -> Any:
    """An option's value that the caller can no longer change."""
    if isinstance(value, list | tuple) and value and not np.isscalar(value[0]):
        return type(value)(map(own_copy, value)) if type(value) in (list, tuple) else value
    return (
        value.copy()
        if isinstance(value, np.ndarray | pd.Series | pd.DataFrame | list | dict)
        else value
    )


def _check_choice(name: str, value: Any, choices: Mapping[str, str]) -> None:
    if not (isinstance(value, str) and value in choices):
        raise unknown_name(name, value, choices)
