"""Users' tables and cell values as plain content, and back, with their types and without pickle."""

import datetime
from collections.abc import Callable, Mapping
from decimal import Decimal
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import csr_array

from kdash.data.limits import MAX_CELLS, check_count
from kdash.data.sheet_reader import ErrorText
from kdash.data.wording import Quoting


def describe_value(value: Any) -> tuple[str, Any]:
    """A tag of RESTORERS and its content. A cell of a type unknown here is kept as its text."""
    if isinstance(value, pd.DataFrame):
        return "table", (_column_content(value), value.columns, value.index)
    if isinstance(value, pd.Series):
        return "series", (_column_content(value.to_frame()), value.name, value.index)
    if isinstance(value, pd.RangeIndex):
        return "counting index", (value.start, value.stop, value.step, value.name)
    if isinstance(value, pd.Index):
        levels = value.set_names(list(range(value.nlevels))).to_frame(index=False)
        return "index", (_column_content(levels), list(value.names))
    if isinstance(value, csr_array):
        return "sparse", (value.data, value.indices, value.indptr, value.shape)
    if value is pd.NA or value is pd.NaT:
        return "missing", value is pd.NaT
    if isinstance(value, Quoting):
        return "quoting note", (str(value), value.bare)
    if isinstance(value, ErrorText):
        return "error cell", str(value)
    if isinstance(value, Mapping):
        return "as is", dict(value)
    if np.ndim(value):
        return "as is", np.asarray(value).tolist()
    for tag, kind in _BY_TEXT.items():
        if isinstance(value, kind):
            return tag, str(value)
    return ("bytes", value.hex()) if isinstance(value, bytes) else ("as is", str(value))


def _column_content(table: pd.DataFrame) -> dict[str, Any]:
    """Typed columns as one Arrow file; columns of mixed objects, which it refuses, as lists."""
    table = table.reset_index(drop=True).set_axis(list(map(str, range(table.shape[1]))), axis=1)
    mixed = [name for name, dtype in table.dtypes.items() if not _is_typed(dtype)]
    typed, stream = pa.Table.from_pandas(table.drop(columns=mixed)), BytesIO()
    with pa.ipc.new_file(stream, typed.schema) as writer:
        writer.write_table(typed)
    return {
        "rows": len(table),
        "typed": np.frombuffer(stream.getvalue(), np.uint8),
        "mixed": {name: table[name].tolist() for name in mixed},
    }


def _is_typed(dtype: Any) -> bool:
    if isinstance(dtype, pd.CategoricalDtype):
        return "mixed" not in dtype.categories.inferred_type
    untyped = pd.api.types.is_object_dtype(dtype) or dtype.kind == "c"
    return not (untyped or isinstance(dtype, pd.SparseDtype))


def _columns(content: dict[str, Any]) -> pd.DataFrame:
    check_count(content["rows"], "rows", MAX_CELLS)
    arrow = pa.ipc.open_file(pa.py_buffer(content["typed"])).read_all()
    arrow.validate(full=True)
    typed = arrow.to_pandas().reindex(pd.RangeIndex(content["rows"]))
    mixed = [pd.Series(cells, name=name, dtype=object) for name, cells in content["mixed"].items()]
    table = pd.concat([typed, *mixed], axis=1)
    return table[sorted(table.columns, key=int)]


def _index(levels: dict[str, Any], names: list[Any]) -> pd.Index:
    table = _columns(levels)
    if len(names) > 1:
        return pd.MultiIndex.from_frame(table, names=names)
    only = table["0"]
    return pd.Index(only, dtype=only.dtype, tupleize_cols=False).rename(names[0])


# A datetime is a date too, so it comes first.
_BY_TEXT = {
    "timestamp": datetime.datetime,
    "date": datetime.date,
    "time": datetime.time,
    "duration": datetime.timedelta,
    "decimal": Decimal,
}
RESTORERS: dict[str, Callable[[Any], Any]] = {
    "table": lambda parts: _columns(parts[0]).set_axis(parts[1], axis=1).set_axis(parts[2]),
    "series": lambda parts: _columns(parts[0])["0"].rename(parts[1]).set_axis(parts[2]),
    "counting index": lambda parts: pd.RangeIndex(*parts[:3], name=parts[3]),
    "index": lambda parts: _index(*parts),
    "sparse": lambda parts: csr_array(parts[:3], shape=parts[3]),
    "missing": lambda is_time: pd.NaT if is_time else pd.NA,
    "quoting note": lambda parts: Quoting(*parts),
    "error cell": ErrorText,
    "as is": lambda content: content,
    "bytes": bytes.fromhex,
    "timestamp": pd.Timestamp,
    "date": datetime.date.fromisoformat,
    "time": datetime.time.fromisoformat,
    "duration": pd.Timedelta,
    "decimal": Decimal,
}
