"""Data that is already in memory: arrays, sparse matrices, pandas, Polars and Arrow."""

import re
from collections.abc import Hashable, Mapping
from copy import copy
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from kdash.core.text import first_line
from kdash.data import limits
from kdash.data.readers.columns import cells_of, renamed, typed
from kdash.data.readers.source import Source, with_columns
from kdash.data.readers.values import Dtype
from kdash.data.readers.vectors import vector_size
from kdash.errors import DataError

_NESTED_TYPE = rb'"numpy_type": "[^"]*<[^"]*\[pyarrow\]"'


def read_object(name: str, data: Any, decimal: str) -> Source:
    if sparse.issparse(data):
        return _sparse_source(name, data if data.ndim == 2 else data.reshape(-1, 1))
    frame = _as_frame(data)
    kinds = list(frame.dtypes)
    if kinds and all(isinstance(kind, pd.SparseDtype) and kind.fill_value == 0 for kind in kinds):
        return _sparse_source(name, frame.sparse.to_coo(), frame.index, frame.columns)
    limits.check_shape(*frame.shape)
    names, notes = renamed([_plain_name(column) for column in frame.columns])
    # A copy, so that a result does not change when the caller's data does.
    table = frame.copy().set_axis(frame.index.copy(deep=True))
    table.columns = pd.Index(names)
    text = [n for n, kind in zip(names, kinds, strict=True) if _may_hold_text(kind) and len(table)]
    vectors = [name for name in text if vector_size(table[name])]
    table = with_columns(table, {name: table[name].map(copy) for name in vectors})
    found = typed({name: cells_of(table[name]) for name in text if name not in vectors}, decimal)
    spans = [n for n, kind in zip(names, kinds, strict=True) if kind.kind == "m"]
    numbers = {**found.numbers, **{n: table[n].dt.total_seconds().to_numpy() for n in spans}}
    return Source(
        name,
        with_columns(table, numbers),
        (*notes, *found.notes),
        cells=table.loc[:, list(numbers)] if numbers else None,
        spellings=found.spellings,
        headings=tuple(zip(map(_plain_name, frame.columns), names, strict=True)) if notes else (),
        decimal=found.decimal,
        indexed=not isinstance(data, np.ndarray | list | tuple),
    )


def _plain_name(name: Hashable) -> Hashable:
    """As text, if pandas would take the name for a key of several levels, a mask or a hole."""
    if isinstance(name, tuple):
        return " ".join(map(str, name)).strip()
    return str(name) if isinstance(name, bool) or pd.isna(name) else name


def _may_hold_text(kind: Dtype) -> bool:
    plain = kind.kind in "iuf" or isinstance(kind, pd.CategoricalDtype)
    return not plain and pd.api.types.is_string_dtype(kind)


def with_plain_lists(table: pa.Table) -> pa.Table:
    """pandas notes the type of an Arrow-backed list in words that it cannot read back."""
    about = dict(table.schema.metadata or {})
    if b"pandas" in about:
        about[b"pandas"] = re.sub(_NESTED_TYPE, b'"numpy_type": "object"', about[b"pandas"])
    return table.replace_schema_metadata(about)


def _as_frame(data: Any) -> pd.DataFrame:
    if type(data).__name__ == "LazyFrame":
        data = data.collect()
    if isinstance(data, pa.Table):
        data = with_plain_lists(data)
    if hasattr(data, "to_pandas"):
        # Otherwise Arrow and Polars round long IDs to floats, if one of them is missing.
        exact = {"integer_object_nulls": True} if hasattr(data, "__arrow_c_stream__") else {}
        data = data.to_pandas(**exact)
    if isinstance(data, pd.DataFrame):
        return data
    if isinstance(data, np.ndarray):
        if data.ndim not in (1, 2):
            raise DataError(f"The array has {data.ndim} dimensions; kdash needs rows by columns.")
        limits.check_shape(len(data), data.size // max(1, len(data)))
        return pd.DataFrame(data, copy=False)
    if not isinstance(data, pd.Series | Mapping | list | tuple | range):
        if hasattr(data, "__array__"):
            return _as_frame(np.asarray(data))
        raise DataError(f"data must be a table, an array or a path, not {type(data).__name__}.")
    if isinstance(data, list | tuple):
        widths = {len(row) for row in data if isinstance(row, list | tuple | np.ndarray)}
        if len(widths) > 1:
            raise DataError(f"The rows differ in length, from {min(widths)} to {max(widths)}.")
    try:
        return pd.DataFrame(list(data) if isinstance(data, tuple) else data)
    except (TypeError, ValueError) as error:
        raise DataError(f"The data is not a table: {first_line(error)}.") from None


def _sparse_source(
    name: str, matrix: Any, index: pd.Index | None = None, columns: pd.Index | None = None
) -> Source:
    limits.check_count(matrix.shape[0], "rows", limits.MAX_ROWS)
    limits.check_count(matrix.shape[1], "columns", limits.MAX_SPARSE_COLUMNS)
    limits.check_count(matrix.nnz, "stored cells", limits.MAX_CELLS)
    if matrix.dtype.kind == "c":
        raise DataError("The matrix holds complex numbers.")
    return Source(
        name,
        pd.DataFrame(index=pd.RangeIndex(matrix.shape[0]) if index is None else index),
        sparse=sparse.csr_array(matrix, dtype=float, copy=True),
        sparse_columns=pd.RangeIndex(matrix.shape[1]) if columns is None else columns,
        indexed=index is not None,
    )
