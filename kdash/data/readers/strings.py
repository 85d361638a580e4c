"""What the bytes of a column of text tell at once, where a pattern would ask each cell."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc


def text_of(values: pd.Series) -> pa.Array:
    """A column of pandas' strings in one piece, with "" for what is missing."""
    text = pa.chunked_array(pa.array(values, pa.large_string()))
    text = text.chunk(0) if text.num_chunks == 1 else text.combine_chunks()
    return text.fill_null("") if text.null_count else text


def layout(cells: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Where each cell starts and the last one ends, and the bytes of Arrow's that these index."""
    _, starts, data = cells.buffers()
    kind = np.int64 if pa.types.is_large_string(cells.type) else np.int32
    bounds = np.frombuffer(starts, kind, len(cells) + 1, cells.offset * kind().nbytes)
    return bounds, np.frombuffer(data or b"", np.uint8)


def bytes_of(cells: pa.Array) -> np.ndarray:
    """Of all cells in a row."""
    if not len(cells):
        return np.empty(0, np.uint8)
    bounds, data = layout(cells)
    return data[bounds[0] : bounds[-1]]


def holds(cells: pa.Array, characters: str) -> bool:
    """Whether any cell has one of these ASCII characters."""
    data = bytes_of(cells)
    return any((data == code).any() for code in characters.encode())


def joined(cells: pa.Array) -> pa.Array:
    """As one cell."""
    data = bytes_of(cells)
    bounds = pa.py_buffer(np.array([0, len(data)], np.int64))
    return pa.LargeStringArray.from_buffers(1, bounds, pa.py_buffer(data))


def trimmed(cells: pa.Array) -> pa.Array:
    # Read with a sign, the bytes beyond ASCII lie below the space too.
    spaced = bytes_of(cells).view(np.int8).min(initial=127) <= ord(" ")
    return pc.utf8_trim_whitespace(cells) if spaced else cells


def digit_at(cells: pa.Array, place: int) -> np.ndarray:
    """The digit that is this byte of each cell, from its end if negative; over 9 if none is."""
    if not len(bytes_of(cells)):
        return np.full(len(cells), 255, np.uint8)
    bounds, data = layout(cells)
    starts, ends = bounds[:-1], bounds[1:]
    at = (ends if place < 0 else starts) + place
    digits = data.take(at, mode="clip") - np.uint8(ord("0"))
    digits[at < starts if place < 0 else at >= ends] = 255
    return digits


def with_points(cells: pa.Array) -> pa.Array:
    """With a point for each comma."""
    data = layout(cells)[1]
    data = data + (data == ord(",")) * np.uint8(ord(".") - ord(","))
    buffers = [*cells.buffers()[:2], pa.py_buffer(data)]
    return pa.Array.from_buffers(cells.type, len(cells), buffers, offset=cells.offset)
