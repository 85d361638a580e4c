"""A table in pieces, and the first pass over it, which draws the sample."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from kdash.core.keys import generator
from kdash.core.options import RunOptions
from kdash.core.text import first_line, quoted
from kdash.data import DataOptions, Source, limits
from kdash.data.readers.frames import read_object
from kdash.engine.runner import Runner
from kdash.errors import DataError
from kdash.large.parquet import Span, files_of, is_beyond_memory
from kdash.large.passes import over_pieces
from kdash.large.schemas import Outline, common_schema, conformed, index_names


@dataclass(frozen=True, eq=False)
class Piece:
    """The rows of one task. They are read where the task runs."""

    number: int
    start: int  # in the table
    rows: int
    schema: pa.Schema
    batch_rows: int
    content: list[Span] | pd.DataFrame | pa.Table

    def batches(self) -> Iterator[tuple[int, pa.Table]]:
        """Each with the position of its first row in the table."""
        start, held, rows = self.start, [], 0
        for table in self._tables():
            held.append(table)
            if 2 * (rows := rows + len(table)) > self.batch_rows:
                yield start, pa.concat_tables(held)
                start, held, rows = start + rows, [], 0
        if rows:
            yield start, pa.concat_tables(held)
        if start + rows != self.start + self.rows:
            raise DataError("The table has changed since its rows were counted.")

    def _tables(self) -> Iterator[pa.Table]:
        if isinstance(self.content, list):
            for span in self.content:
                yield from span.batches(self.schema, self.batch_rows)
            return
        table = _as_arrow(self.content) if isinstance(self.content, pd.DataFrame) else self.content
        for start in range(0, len(table), self.batch_rows):
            yield conformed(table.slice(start, self.batch_rows), self.schema, "a partition")


@dataclass(frozen=True, eq=False)
class LargeTable:
    name: str
    schema: pa.Schema
    contents: list[Any]  # of each piece: spans of files, an Arrow table, or a delayed DataFrame
    sizes: list[int]
    row_bytes: float
    paths: tuple[str, ...] = ()  # that it is read from, as far as they are known
    frame: Any = None  # the Dask DataFrame, if it is one
    notes: tuple[str, ...] = ()

    @cached_property
    def rows(self) -> int:
        return sum(self.sizes)

    @property
    def is_small(self) -> bool:
        """Whether it is read whole, like any other table."""
        fitting = min(limits.WHOLE_ROWS, limits.SAMPLE_BYTES / self.row_bytes)
        return self.rows <= max(fitting, limits.FEWEST_SAMPLED)

    def over[T](
        self,
        runner: Runner,
        label: str,
        task: Callable[..., T],
        merge: Callable[[list[T]], T],
        own: Callable[[range], object] | None = None,
        columns: list[str] | None = None,
    ) -> T:
        """The merged results of `task(piece)`, or of `task(piece, own(its rows))`."""
        schema, calls, start = self.schema, [], 0
        if columns is not None:
            schema = pa.schema([f for f in schema if f.name in columns], schema.metadata)
        for number, (content, rows) in enumerate(zip(self.contents, self.sizes, strict=True)):
            piece = partial(Piece, number, start, rows, schema, limits.batch_rows(self.row_bytes))
            if isinstance(content, list):  # Dask would take the spans apart
                piece, content = partial(piece, content), None
            calls.append((piece, content, *([own(range(start, start + rows))] if own else [])))
            start += rows
        return over_pieces(runner, label, partial(_on_piece, task), calls, merge)

    def whole(self, runner: Runner) -> LargeTable:
        """The same table, as one piece in memory."""
        limits.check_shape(self.rows, len(self.schema))
        table = self._taken(runner, f"Reading {self.name}", np.arange(self.rows))
        return replace(self, contents=[table], sizes=[self.rows])

    def like_input(self, values: pd.Series | pd.DataFrame) -> Any:
        """These values for each row, in Dask if that is how the table came."""
        if self.frame is None:
            return values
        import dask.dataframe as dd

        return dd.from_pandas(values, npartitions=1, sort=False)

    def source(self, options: DataOptions) -> Source:
        """Of a table that is `whole`."""
        return self._source(self.contents[0], options)

    def sample(self, runner: Runner, options: DataOptions, seed: int, least: int) -> Source:
        """A simple random sample, which does not depend on how the table is cut into pieces."""
        fitting = min(limits.SAMPLE_ROWS, int(limits.SAMPLE_BYTES / self.row_bytes))
        size = min(self.rows, max(fitting, least, limits.FEWEST_SAMPLED))
        limits.check_shape(size, len(self.schema))
        rows = np.sort(generator(seed, "large table").choice(self.rows, size, replace=False))
        source = self._source(self._taken(runner, f"Sampling {self.name}", rows), options)
        if not index_names(self.schema):
            cells = None if source.cells is None else source.cells.set_axis(pd.Index(rows))
            source = replace(source, table=source.table.set_axis(pd.Index(rows)), cells=cells)
        note = (
            f"Drew a random sample of {size:,} of the table's {self.rows:,} rows. Counts in these "
            "notes are the sample's, unless they say otherwise."
        )
        return replace(source, notes=(note, *source.notes), sampled_from=self.rows)

    def _taken(self, runner: Runner, label: str, rows: np.ndarray) -> pa.Table:
        def among(own: range) -> np.ndarray:
            return rows[slice(*np.searchsorted(rows, [own.start, own.stop]))]

        return self.over(runner, label, _take, pa.concat_tables, among).combine_chunks()

    def _source(self, table: pa.Table, options: DataOptions) -> Source:
        if options.sheet is not None:
            raise DataError(f"{quoted(self.name)} is not a workbook, so it has no sheet to choose.")
        source = read_object(self.name, table, options.decimal)
        path = self.paths[0] if self.frame is None else None
        return replace(source, path=path, notes=(*self.notes, *source.notes))


def is_large(data: object) -> bool:
    """Whether it is a folder, a Parquet file beyond the limits of memory, or a Dask DataFrame."""
    if isinstance(data, str | os.PathLike):
        path = Path(os.path.expanduser(data))
        return os.path.isdir(path) or (os.path.isfile(path) and is_beyond_memory(path))
    return _is_dask(data)


def opened(data: Any, runner: Runner) -> LargeTable:
    """With its rows counted, and its columns checked."""
    if isinstance(data, str | os.PathLike):
        path = Path(os.path.abspath(os.path.expanduser(data)))
        files = files_of(path)
        sizes = [sum(span.rows for span in piece) for piece in files.pieces]
        about = files.schema, files.pieces, sizes, files.row_bytes
        return LargeTable(path.name, *about, paths=(str(path),), notes=files.notes)
    frame = data.to_frame() if data.ndim == 1 else data
    parts = frame.to_delayed()
    calls = [(part, number) for number, part in enumerate(parts)]
    found = over_pieces(runner, "Counting rows", _outlined, calls, _joined)
    filled = [(part, *each) for part, each in zip(parts, found, strict=True) if each[0].rows]
    if not filled:
        raise DataError("The table has no rows.")
    contents, outlines, size = map(list, zip(*filled, strict=True))
    schema, sizes = common_schema(outlines), [each.rows for each in outlines]
    row_bytes = max(8 * len(schema), sum(size) / sum(sizes))
    return LargeTable("data", schema, contents, sizes, row_bytes, _paths(frame), frame)


def runner_for(data: object, running: RunOptions) -> Runner:
    """Without an executor, a Dask DataFrame is computed where Dask itself would compute it."""
    distributed = sys.modules.get("distributed")
    if distributed is not None and _is_dask(data) and "executor" not in running:
        with suppress(ValueError):  # there is no default client
            running = running | {"executor": distributed.default_client()}
    return Runner(**running)


def _is_dask(data: object) -> bool:
    frames = sys.modules.get("dask.dataframe")  # whoever has one has imported it
    return frames is not None and isinstance(data, frames.DataFrame | frames.Series)


def _paths(frame: Any) -> tuple[str, ...]:
    readers = (step for step in frame.expr.walk() if "path" in step._parameters)
    given = (step.operand("path") for step in readers)
    paths = chain.from_iterable(
        each if isinstance(each, list | tuple) else [each] for each in given
    )
    folders = (os.path.dirname(path) if "*" in str(path) else path for path in paths)
    return tuple(os.path.abspath(path) for path in folders)


def _as_arrow(part: pd.DataFrame) -> pa.Table:
    try:
        return pa.Table.from_pandas(part, preserve_index=True, nthreads=1)
    except (pa.ArrowException, ValueError) as error:
        raise DataError(f"The table cannot be held as Parquet: {first_line(error)}.") from None


def _outlined(part: pd.DataFrame, number: int) -> list[tuple[Outline, int]]:
    table = _as_arrow(part)
    blank = frozenset(c for c in table.column_names if table[c].null_count == len(table))
    return [(Outline(f"partition {number}", len(table), table.schema, blank), table.nbytes)]


def _joined[T](lists: list[list[T]]) -> list[T]:
    return list(chain.from_iterable(lists))


def _on_piece[T](task: Callable[..., T], make: Callable[..., Piece], part: Any, *own: object) -> T:
    return task(make() if part is None else make(part), *own)


def _take(piece: Piece, rows: np.ndarray) -> pa.Table:
    taken = [piece.schema.empty_table()]
    for start, batch in piece.batches() if len(rows) else ():
        first, last = np.searchsorted(rows, [start, start + len(batch)])
        taken.append(batch.take(rows[first:last] - start))
    return pa.concat_tables(taken)
