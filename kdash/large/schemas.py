"""One schema for a table whose files, or partitions, each have their own."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from kdash.core.text import first_line, named, quoted
from kdash.errors import DataError

_UNNAMED_INDEX = "__index_level_0__"


@dataclass(frozen=True, eq=False)
class Outline:
    """What a file or a partition holds."""

    name: str  # for a message
    rows: int
    schema: pa.Schema
    blank: frozenset[str]  # the columns without a value, whose type says nothing


def common_schema(outlines: list[Outline]) -> pa.Schema:
    """With the columns in the first one's order, and a type that holds all values of each."""
    stored = {name for each in outlines for name in each.schema.names}
    kinds: dict[object, Outline] = {}
    for each in outlines:
        schema = _with_counter(each.schema, stored)
        key = tuple(schema), each.blank
        kinds.setdefault(key, Outline(each.name, each.rows, schema, each.blank))
    first, *others = distinct = list(kinds.values())
    if len(set(first.schema.names)) < len(first.schema):
        raise DataError(f"Some columns of {first.name} have the same name.")
    for other in others:
        for lacking, having in ((other, first), (first, other)):
            if absent := [c for c in having.schema.names if c not in lacking.schema.names]:
                raise DataError(
                    f"The parts of a table need the same columns, but {lacking.name} lacks "
                    f"{named(absent)}, which {having.name} has."
                )
    schema = pa.schema([(name, _common_type(name, distinct)) for name in first.schema.names])
    return schema.with_metadata({"pandas": json.dumps(_for_pandas(schema, distinct))})


def index_names(schema: pa.Schema) -> list[str]:
    """The columns that pandas takes for the index."""
    return [name for name in _about(schema).get("index_columns", ()) if isinstance(name, str)]


def conformed(table: pa.Table, schema: pa.Schema, name: str) -> pa.Table:
    columns = []
    for field in schema:
        cells = table[field.name]
        try:
            if cells.type != field.type and cells.null_count == len(cells):
                cells = pa.nulls(len(cells), field.type)
            columns.append(cells.cast(field.type))
        except pa.ArrowException as error:
            raise DataError(
                f"The column {quoted(field.name)} of {name} does not fit the type of the other "
                f"parts, {field.type}: {first_line(error)}."
            ) from None
    return pa.Table.from_arrays(columns, schema=schema)


def counter_cells(schema: pa.Schema, start: int, rows: int) -> dict[str, pa.Array]:
    """Some rows of an index that counts, which pandas notes in a file without storing it."""
    if (found := _counter(schema)) is None:
        return {}
    values = found["start"] + found["step"] * np.arange(start, start + rows)
    return {found["field_name"]: pa.array(values)}


def _about(schema: pa.Schema) -> dict[str, Any]:
    return schema.pandas_metadata or {}


def _counter(schema: pa.Schema) -> dict[str, Any] | None:
    for index in _about(schema).get("index_columns", ()):
        if isinstance(index, dict):
            own = index["name"] is not None and str(index["name"]) not in schema.names
            return {**index, "field_name": str(index["name"]) if own else _UNNAMED_INDEX}
    return None


def _with_counter(schema: pa.Schema, stored: set[str]) -> pa.Schema:
    """Such an index is a column if it has a name, or if another file has had to store it."""
    found = _counter(schema)
    if found is None or (found["name"] is None and _UNNAMED_INDEX not in stored):
        return schema
    name, about = found["field_name"], _about(schema)
    column = {"name": found["name"], "field_name": name, "metadata": None}
    column |= {"pandas_type": "int64", "numpy_type": "int64"}
    about |= {"index_columns": [name], "columns": [*about["columns"], column]}
    return schema.append(pa.field(name, pa.int64())).with_metadata({"pandas": json.dumps(about)})


def _common_type(name: str, outlines: list[Outline]) -> pa.DataType:
    typed = [each for each in outlines if each.schema.field(name).type != pa.null()] or outlines
    filled = [each for each in typed if name not in each.blank] or typed[:1]
    kinds = [each.schema.field(name).type for each in filled]
    plain = [kind.value_type if pa.types.is_dictionary(kind) else kind for kind in kinds]
    common = plain[0]
    for each, kind in zip(filled, plain, strict=True):
        pair = [pa.schema([(name, common)]), pa.schema([(name, kind)])]
        try:
            common = pa.unify_schemas(pair, promote_options="permissive").field(name).type
        except pa.ArrowException:
            raise DataError(
                f"The parts of a table need the same types, but {quoted(name)} is {plain[0]} in "
                f"{filled[0].name} and {kind} in {each.name}."
            ) from None
    if not all(map(pa.types.is_dictionary, kinds)):
        return common
    ordered = all(kind.ordered for kind in kinds)
    # Dask could not join a written part without categories to the others.
    kept = ordered or len(filled) == len(outlines)
    return pa.dictionary(pa.int32(), common, ordered) if kept else common


def _for_pandas(schema: pa.Schema, outlines: list[Outline]) -> dict[str, Any]:
    """What pandas noted of its own types, from the files in which each column has kept its type."""
    columns: dict[str, dict[str, Any]] = {}
    for each in outlines:
        for column in _about(each.schema).get("columns", ()):
            name = column.get("field_name")
            if name in schema.names and each.schema.field(name).type == schema.field(name).type:
                columns.setdefault(name, column)
    index = index_names(outlines[0].schema)
    for name in schema.names:
        plain = {"pandas_type": "object", "numpy_type": "object", "metadata": None}
        unnamed = name in index and name.startswith("__")
        columns.setdefault(name, {"name": None if unnamed else name, "field_name": name, **plain})
    return {"index_columns": index, "column_indexes": [], "columns": list(columns.values())}
