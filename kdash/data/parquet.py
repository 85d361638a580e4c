"""Parquet files, which store a repeated value once, and so are measured before they are read."""

from io import BytesIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from kdash.data.limits import MAX_CELLS, MAX_FILE_BYTES, check_bytes, check_count, check_shape
from kdash.data.wording import quoted

# What repeats may add to the size that is stored: this much, and a short word for each cell.
_REPEATED_BYTES, _WORD_BYTES = 2**28, 32


def read_parquet(name: str, content: bytes) -> pa.Table:
    file = pq.ParquetFile(BytesIO(content))
    about, what = file.metadata, f"Unpacked, {quoted(name)}"
    check_shape(about.num_rows, about.num_columns)
    groups = [about.row_group(i) for i in range(about.num_row_groups)]
    stored = sum(group.total_byte_size for group in groups)
    check_bytes(what, stored, MAX_FILE_BYTES)
    chunks = [group.column(i) for group in groups for i in range(about.num_columns)]
    check_count(sum(chunk.num_values for chunk in chunks), "cells", MAX_CELLS)  # lists too

    texts = [chunk for chunk in chunks if chunk.physical_type.endswith("BYTE_ARRAY")]
    words = _WORD_BYTES * sum(chunk.num_values for chunk in texts)
    limit, size = min(MAX_FILE_BYTES, stored + words + _REPEATED_BYTES), 0
    for path in dict.fromkeys(chunk.path_in_schema for chunk in texts):
        own = [chunk for chunk in texts if chunk.path_in_schema == path]
        # A dictionary tells the size without spelling the values out. Others come a few at a time.
        coded = all(c.physical_type == "BYTE_ARRAY" and c.has_dictionary_page for c in own)
        column = pq.ParquetFile(BytesIO(content), metadata=about, read_dictionary=[path] * coded)
        step = 2**16 if coded else max(64, _REPEATED_BYTES // stored)
        for batch in column.iter_batches(step, columns=[path]):
            size += sum(map(_spelled_out, batch.columns))
            check_bytes(what, size, limit)
    return file.read(use_pandas_metadata=True)


def _spelled_out(values: pa.Array) -> int:
    if isinstance(values, pa.DictionaryArray):
        return pc.sum(pc.binary_length(values.dictionary).take(values.indices)).as_py() or 0
    if isinstance(values, pa.StructArray):
        return sum(map(_spelled_out, values.flatten()))
    return _spelled_out(values.values) if pa.types.is_nested(values.type) else values.nbytes
