"""Labels and classes that users bring: as codes, and in the order of the table's rows."""

from collections.abc import Iterable, Mapping
from typing import cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from kdash.core.records import NOISE
from kdash.data.readers.values import coded_categories, is_number
from kdash.errors import DataError


def category_codes(values: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's category from 0, or -1 if it has none, and their names."""
    if is_number(values.dtype):
        codes, levels = pd.factorize(values, sort=True)
        return codes, [f"{level:.15g}" for level in levels]
    return coded_categories(values)


def class_codes(values: pd.Series) -> tuple[np.ndarray, list[str]]:
    """The same for known classes, where -1 is a class unless the others are 0, 1, 2 and so on."""
    if is_number(values.dtype) and values.min() == -1 and {0, 1, 2} <= set(values.unique()):
        values = values.mask(values == -1)
    return category_codes(values)


def are_signs(labels: pd.Series) -> bool:
    """Whether labels are -1 and +1, or have further negatives, so that -1 does not mean noise."""
    numbers = set(pd.to_numeric(pd.Series(labels.dropna().unique()), errors="coerce").dropna())
    return numbers == {-1, 1} or min(numbers, default=0) < -1


def label_codes(labels: ArrayLike | pd.Series) -> np.ndarray:
    """Numbers from 0, in order of appearance. A label that is -1, empty or missing is NOISE."""
    values = pd.Series(np.asarray(labels, dtype=object))
    return pd.factorize(values.mask(values.isin([NOISE, str(NOISE), ""])))[0]


def given_codes(labels: ArrayLike | pd.Series) -> np.ndarray:
    """The same for labels that a user wrote, among which -1 may be a group like any other."""
    values = pd.Series(np.asarray(labels, dtype=object))
    return pd.factorize(values.mask(values == ""))[0] if are_signs(values) else label_codes(values)


def named_codes(labels: pd.Series) -> tuple[np.ndarray, list[object]]:
    """The same in the labels' sorted order, with the label behind each code."""
    codes = given_codes(labels)
    found, first = np.unique(codes, return_index=True)
    names = labels.iloc[first[found != NOISE]].convert_dtypes().tolist()
    order = sorted(range(len(names)), key=lambda i: (isinstance(names[i], str), names[i]))
    return np.append(np.argsort(order), NOISE).astype(int)[codes], [names[i] for i in order]


def align(
    own: pd.Index | None, count: int, row_names: Mapping[str, pd.Index], rows: int, what: str
) -> tuple[np.ndarray, str]:
    """For each of the table's rows, the position of its value among `count`, or -1 if it has none.

    Values are matched by `own`, their index, if that is one of the `row_names`, whose key is then
    returned too. Otherwise they must be in the order of the rows.
    """
    partly = ""
    for by, names in row_names.items():
        if own is None or not own.is_unique or own.nlevels != names.nlevels:
            continue
        where = own.get_indexer(names)
        shared = len(np.unique(where[where >= 0]))
        # Row numbers that merely overlap, as in a file of the wrong length, name nothing.
        covers = shared == len(names) and not (counts_up(own) and counts_up(names))
        if covers or (shared == count and not counts_up(own)):
            return where, by
        if shared and not counts_up(own) and not counts_up(names):
            partly = partly or f"by {by}, only {shared:,} of {count:,} rows are in the data"
    if partly:
        raise DataError(f"{what}: {partly}.")
    if count != rows:
        raise DataError(f"{what}: there are {count:,} values for {rows:,} rows.")
    return np.arange(rows), ""


def counts_up(index: pd.Index) -> bool:
    return index.equals(pd.RangeIndex(len(index)))


def as_columns(values: object, name: str) -> tuple[list[pd.Series], pd.Index | None]:
    """Values per row as one or more columns, and their own index if they have one."""
    own = values.index if isinstance(values, pd.Series | pd.DataFrame) else None
    if isinstance(values, pd.Series):
        return [values.rename(name if values.name is None else values.name)], own
    if not hasattr(values, "__len__") or isinstance(values, str):
        raise DataError(f"{name} must hold a value for each row.")
    if getattr(values, "ndim", 1) == 1:
        return [pd.Series(list(cast(Iterable[object], values)), name=name)], own
    if getattr(values, "ndim", 1) != 2 or not (table := pd.DataFrame(values)).shape[1]:
        raise DataError(f"{name} must hold a value for each row.")
    return [column for _, column in table.items()], own


def in_order(columns: list[pd.Series], where: np.ndarray) -> list[pd.Series]:
    """Their values at the positions that `align` gave; missing where it gave none."""
    return [each.reset_index(drop=True).reindex(where).reset_index(drop=True) for each in columns]
