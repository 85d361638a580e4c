"""The one reader of the library, the command line and the upload.

A file's kind is told from its content, since names are often wrong.
"""

import bz2
import gzip
import lzma
import math
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from io import BytesIO, IOBase
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from scipy import sparse

from kdash.core.text import first_line, quoted
from kdash.data.limits import (
    MAX_CELLS,
    MAX_FILE_BYTES,
    MAX_UPLOAD_BYTES,
    check_bytes,
    check_count,
    check_shape,
    too_large,
)
from kdash.data.options import DataOptions
from kdash.data.readers.delimited import encoding_of, read_delimited
from kdash.data.readers.formats import check_compound, check_not_foreign, check_zipped
from kdash.data.readers.frames import read_object
from kdash.data.readers.gct import is_gct, read_gct
from kdash.data.readers.single_cells import HDF5, is_anndata, read_anndata, read_h5ad
from kdash.data.readers.source import Data, Glimpse, Source, Upload
from kdash.data.readers.statistical import is_statistical, read_statistical
from kdash.data.readers.workbooks import read_apart, read_workbook
from kdash.errors import DataError

_PACKED: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_ZIP, _OLD_EXCEL, _NPY, _PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x93NUMPY", b"PAR1"
_PICKLES = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")
# What repeats may add to the size that is stored: this much, and a short word for each cell.
_REPEATED_BYTES, _WORD_BYTES = 2**28, 32
_USUAL_SWELLING = 8
_GLIMPSED_LINES, _GLIMPSED_BYTES = 6, 2**16


def read(data: Data, options: DataOptions | None = None) -> Source:
    """Read a path, an open file, an Upload or data in memory. A Source is handed back as it is."""
    options = options or DataOptions()
    if isinstance(data, Source):
        return data
    if isinstance(data, Upload):
        check_bytes(quoted(data.name), len(data.content), MAX_UPLOAD_BYTES)
        return _read_file(data.name, data.content, options)
    if isinstance(data, str | os.PathLike):
        path = Path(os.path.expanduser(data))
        if (content := _content(path)) is None:
            with _opening(path.name):
                source = read_h5ad(path.name, path, options.layer)
        else:
            source = _read_file(path.name, content, options, path)
        return replace(source, path=os.path.abspath(path))
    if isinstance(data, IOBase):
        return _read_open_file(data, options)
    if is_anndata(data):
        return read_anndata("data", data, options.layer)
    return read_object("data", data, options.decimal)


def glimpse(upload: Upload, options: DataOptions) -> Glimpse:
    """How a file starts, even if it cannot be read as a table. It raises as `read` may."""
    with _opening(upload.name):
        return _start(upload.name, _inner(upload.name, upload.content), options)


def _start(name: str, content: bytes, options: DataOptions) -> Glimpse:
    if content.startswith((_ZIP, _OLD_EXCEL)):
        size = _unpacked_size(_archive(name, content)) if content.startswith(_ZIP) else len(content)
        sheets, sheet, rows = read_apart(name, (content, options.sheet), size)
        lines = ["\t".join(map(str, cells)) for _, cells in rows[:_GLIMPSED_LINES]]
        return Glimpse(("sheet", "header", "decimal"), lines, tuple(sheets), sheet)
    if content.startswith((_NPY, _PARQUET, HDF5, *_PICKLES)) or not content.strip():
        return Glimpse()
    if is_statistical(content):
        return Glimpse(("encoding",))
    check_not_foreign(name, content)
    start = content[:_GLIMPSED_BYTES]
    text = start.decode(options.encoding or encoding_of(start) or "utf-8", "replace")
    return Glimpse(("encoding", "header", "decimal"), text.splitlines()[:_GLIMPSED_LINES])


def _read_open_file(file: Any, options: DataOptions) -> Source:
    content = file.read()
    content = content.encode() if isinstance(content, str) else content
    check_bytes("The file", len(content), MAX_FILE_BYTES)
    name = getattr(file, "name", None)
    path = os.path.abspath(name) if isinstance(name, str) else None
    return replace(_read_file(Path(path or "data").name, content, options), path=path)


def _content(path: Path) -> bytes | None:
    """None for HDF5, which is read in parts and so may be of any size."""
    try:
        with path.open("rb") as stream:
            if stream.peek(len(HDF5)).startswith(HDF5):
                return None
            check_bytes(quoted(path.name), size := path.stat().st_size, MAX_FILE_BYTES)
            return _bounded(stream, quoted(path.name), size)
    except OSError as error:
        raise DataError(f"Cannot read {str(path)[:300]!r}: {error.strerror}.") from None


def _bounded(stream: IO[bytes], what: str, expected: int) -> bytes:
    """A pipe, or a file that is still written, may hold more than is `expected`."""
    content = BytesIO(stream.read(expected))
    content.seek(0, os.SEEK_END)
    while block := stream.read(2**24):
        check_bytes(what, content.tell() + len(block), MAX_FILE_BYTES)
        content.write(block)
    return content.getvalue()


@contextmanager
def _opening(name: str) -> Iterator[None]:
    try:
        yield
    except DataError, MemoryError:
        raise
    except Exception as error:  # each format's library has its own exceptions for damage
        raise DataError(
            f"{quoted(name)} is damaged or not a table: {first_line(error)}."
        ) from error


def _read_file(name: str, content: bytes, options: DataOptions, path: Path | None = None) -> Source:
    with _opening(name):
        source = _parse(name, _inner(name, content), options, path)
    if options.sheet is not None and not source.sheets:
        raise DataError(f"{quoted(name)} is not a workbook, so it has no sheet to choose.")
    return source


def unpacked(opener: Callable[[IO[bytes]], Any], content: bytes, limit: int) -> bytes | None:
    """None if it is larger than the limit. What swells unusually is measured before it is held."""
    with opener(BytesIO(content)) as stream:
        size, held = 0, BytesIO()
        while block := stream.read(2**24):
            if (size := size + len(block)) > limit:
                return None
            if size <= _USUAL_SWELLING * len(content):
                held.write(block)
        if held.tell() == size:
            return held.getvalue()
        stream.seek(0)
        return stream.read(size)


def _inner(name: str, content: bytes) -> bytes:
    for magic, opener in _PACKED.items():
        if re.match(magic, content):
            if (inner := unpacked(opener, content, MAX_FILE_BYTES)) is None:
                raise too_large(f"Unpacked, {quoted(name)}", MAX_FILE_BYTES)
            return inner
    if content.startswith(_ZIP):
        archive = _archive(name, content)
        files = [p for p in archive.namelist() if not p.endswith("/") and "__MACOSX" not in p]
        if len(files) == 1:
            return archive.read(files[0])
    return content


def _archive(name: str, content: bytes) -> ZipFile:
    archive = ZipFile(BytesIO(content))
    check_bytes(f"Unpacked, {quoted(name)}", _unpacked_size(archive), MAX_FILE_BYTES)
    return archive


def _unpacked_size(archive: ZipFile) -> int:
    return sum(part.file_size for part in archive.infolist())


def _parse(name: str, content: bytes, options: DataOptions, path: Path | None) -> Source:
    if content.startswith(_ZIP):
        archive = _archive(name, content)
        if "format.npy" in archive.namelist():
            return read_object(name, _sparse_matrix(content), options.decimal)
        check_zipped(name, archive.namelist())
        if not {"[Content_Types].xml", "content.xml"} & set(archive.namelist()):
            raise DataError(f"{quoted(name)} holds several files or arrays; give kdash just one.")
        return read_workbook(name, content, _unpacked_size(archive), options)
    if content.startswith(_OLD_EXCEL):
        check_compound(name, content)
        return read_workbook(name, content, len(content), options)
    if content.startswith(_NPY):
        return read_object(name, _array(content), options.decimal)
    if content.startswith(_PARQUET) and b"\0" in content:
        return read_object(name, read_parquet(name, content), options.decimal)
    if content.startswith(_PICKLES):
        raise DataError(f"{quoted(name)} is a pickle, which can run code. Save it as Parquet.")
    if content.startswith(HDF5):
        return read_h5ad(name, BytesIO(content), options.layer)
    if is_statistical(content):
        return read_statistical(name, content, options, path)
    if is_gct(content):
        return read_gct(name, content, options)
    check_not_foreign(name, content)
    return read_delimited(name, content, options)


def _array(content: bytes) -> np.ndarray:
    stream, npy = BytesIO(content), np.lib.format
    old = npy.read_magic(stream) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(stream)
    if dtype.hasobject:
        raise DataError("The array holds pickled objects, which can run code. Save it as numbers.")
    check_shape(math.prod(shape[:1]), math.prod(shape[1:]))
    check_bytes("The array", math.prod(shape) * dtype.itemsize, MAX_FILE_BYTES)
    return np.load(BytesIO(content), allow_pickle=False)


def _sparse_matrix(content: bytes) -> Any:
    matrix = sparse.load_npz(BytesIO(content))
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)  # SciPy's routines trust the indices
    return matrix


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
