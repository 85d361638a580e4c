"""The Parquet files of a folder, as pieces that are read a batch at a time."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from kdash.core.text import counted, first_line, named, quoted
from kdash.data import limits
from kdash.errors import DataError
from kdash.large.schemas import Outline, common_schema, conformed, counter_cells

_MAGIC, _ENDINGS = b"PAR1", (".parquet", ".parq", ".pq")
_NO_KEY = "__HIVE_DEFAULT_PARTITION__"
_PIECE_BATCHES = 8
_BUFFER_BYTES = 2**16  # for each column; without one, a row group is read whole


@dataclass(frozen=True, eq=False)
class Span:
    """Row groups of one file, which follow each other."""

    path: str
    name: str  # for a message
    version: tuple[int, int]
    keys: dict[str, pa.Scalar]  # the columns that its folders spell, as in year=2024
    groups: range
    start: int  # in the file
    rows: int

    def batches(self, schema: pa.Schema, size: int) -> Iterator[pa.Table]:
        with _reading(self.name):
            if _version(self.path) != self.version:
                raise DataError(f"{self.name} has changed since the run began.")
            with pq.ParquetFile(self.path, buffer_size=_BUFFER_BYTES, pre_buffer=False) as file:
                own, start = file.schema_arrow, self.start
                stored = [name for name in schema.names if name in own.names]
                for group in self.groups:  # in one call, Arrow would hold on to all that it read
                    for batch in file.iter_batches(size, [group], stored, use_threads=False):
                        cells = {
                            name: pa.repeat(key, len(batch)) for name, key in self.keys.items()
                        }
                        cells |= counter_cells(own, start, len(batch))
                        cells |= dict(zip(batch.schema.names, batch.columns, strict=True))
                        yield conformed(pa.table(cells), schema, self.name)
                        start += len(batch)


@dataclass(frozen=True, eq=False)
class Files:
    schema: pa.Schema
    pieces: list[list[Span]]
    row_bytes: float
    notes: tuple[str, ...]


def is_beyond_memory(path: Path) -> bool:
    """Whether this is a Parquet file that passes a limit on what is read at once."""
    try:
        about, size = pq.read_metadata(path), path.stat().st_size
    except OSError, pa.ArrowException:  # the reader of single files says what is wrong
        return False
    unpacked = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
    return (
        about.num_rows > limits.MAX_ROWS
        or about.num_rows * about.num_columns > limits.MAX_CELLS
        or max(size, unpacked) > limits.MAX_FILE_BYTES
    )


def files_of(root: Path) -> Files:
    """Only their footers are read."""
    paths, notes = _listed(root) if root.is_dir() else ([root], ())
    outlines, spans, unpacked = [], [], 0
    for path, keys in zip(paths, _keys(root, paths), strict=True):
        name = repr(path.name if path == root else str(path.relative_to(root)))
        with _reading(name), pq.ParquetFile(path) as file:
            schema, about, version = file.schema_arrow, file.metadata, _version(path)
        groups, start = [about.row_group(i) for i in range(about.num_row_groups)], 0
        for i, group in enumerate(groups):
            if rows := group.num_rows:
                spans.append(Span(str(path), name, version, keys, range(i, i + 1), start, rows))
                start, unpacked = start + rows, unpacked + group.total_byte_size
        for key, value in keys.items():
            schema = schema if key in schema.names else schema.append(pa.field(key, value.type))
        if start:
            blank = _blank(about, groups) | {k for k, value in keys.items() if not value.is_valid}
            outlines.append(Outline(name, start, schema, blank))
    if not outlines:
        raise DataError(f"{quoted(root.name)} has no rows.")
    schema = common_schema(outlines)
    row_bytes = max(8 * len(schema), unpacked / sum(each.rows for each in outlines))
    most = _PIECE_BATCHES * limits.batch_rows(row_bytes)
    return Files(schema, _pieces(spans, most), row_bytes, notes)


def _listed(root: Path) -> tuple[list[Path], tuple[str, ...]]:
    """With numbers in their natural order, as Dask reads them."""

    def refuse(error: OSError) -> None:
        raise DataError(f"Cannot read {str(error.filename)[:300]!r}: {error.strerror}.")

    paths, others = list[Path](), list[Path]()
    for folder, folders, files in os.walk(root, onerror=refuse, followlinks=True):
        if "_delta_log" in folders or any(name.endswith(".metadata.json") for name in files):
            raise DataError(
                f"{quoted(root.name)} holds a Delta or Iceberg table, whose files may include "
                "deleted rows. Export it as plain Parquet, or give it as a Dask DataFrame."
            )
        folders[:] = [name for name in folders if name[0] not in "._" or "=" in name]
        for path in (Path(folder, name) for name in files if name[0] not in "._"):
            (paths if _is_parquet(path) else others).append(path)
    if not paths:
        raise DataError(f"Cannot read {str(root)[:300]!r}: the folder holds no Parquet file.")
    paths.sort(key=lambda path: (re.sub(r"\d+", lambda n: n[0].zfill(30), str(path)), path))
    names = named(sorted(path.name for path in others))
    passed = f"Passed over {counted(len(others), 'file')} without Parquet data: {names}."
    return paths, (passed,) * bool(others)


def _is_parquet(path: Path) -> bool:
    """Hive and Athena write files without an ending."""
    with _reading(repr(path.name)):
        if path.suffix.lower() in _ENDINGS:
            return path.stat().st_size > 0
        if not path.is_file():
            return False
        with path.open("rb") as stream:
            return stream.read(len(_MAGIC)) == _MAGIC


def _keys(root: Path, paths: list[Path]) -> list[dict[str, pa.Scalar]]:
    """They are categories, as pandas and Dask take them."""
    folders = [path.relative_to(root).parts[:-1] for path in paths]
    pairs = [[part.split("=", 1) for part in parts if "=" in part[1:]] for parts in folders]
    spelled = [{unquote(key): unquote(text) for key, text in own} for own in pairs]
    found: list[dict[str, pa.Scalar]] = [{} for _ in paths]
    for key in dict.fromkeys(key for own in spelled for key in own):
        texts = [None if own.get(key) == _NO_KEY else own.get(key) for own in spelled]
        values = pa.array(texts, pa.string())
        if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text) for text in texts if text is not None):
            values = values.cast(pa.int64())
        for own, given, i in zip(found, spelled, range(len(paths)), strict=True):
            if key in given:
                own[key] = values[i : i + 1].dictionary_encode()[0]
    return found


def _blank(about: pq.FileMetaData, groups: list[pq.RowGroupMetaData]) -> frozenset[str]:
    def is_blank(chunk: pq.ColumnChunkMetaData) -> bool:
        return not chunk.num_values or (
            chunk.is_stats_set and chunk.statistics.null_count == chunk.num_values
        )

    return frozenset(
        about.schema.column(i).path
        for i in range(about.num_columns)
        if all(is_blank(group.column(i)) for group in groups)
    )


def _pieces(spans: list[Span], most: int) -> list[list[Span]]:
    """Of about `most` rows each, however the table was cut into files and row groups."""
    pieces: list[list[Span]] = []
    rows = most
    for span in spans:
        if rows + span.rows > most:
            pieces.append([])
            rows = 0
        rows += span.rows
        if pieces[-1] and (last := pieces[-1][-1]).path == span.path:
            groups = range(last.groups.start, span.groups.stop)
            pieces[-1][-1] = replace(last, groups=groups, rows=last.rows + span.rows)
        else:
            pieces[-1].append(span)
    return pieces


def _version(path: str | Path) -> tuple[int, int]:
    """In whole seconds, on which the machines that share a disk agree."""
    about = os.stat(path)
    return about.st_size, int(about.st_mtime)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except (OSError, pa.ArrowException) as error:
        if isinstance(error, OSError) and error.errno:
            raise DataError(f"Cannot read {name}: {os.strerror(error.errno)}.") from None
        raise DataError(f"{name} is damaged or not a table: {first_line(error)}.") from None
