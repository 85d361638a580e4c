"""A folder of Parquet files that is written by many workers, and appears whole or not at all."""

import json
import os
import shutil
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from kdash.core.text import first_line, quoted
from kdash.data.readers.columns import names_beside
from kdash.data.writers import check_target
from kdash.errors import DataError

_MARK = b"kdash labels"  # in each file's metadata


@dataclass(frozen=True)
class Draft:
    """A hidden folder beside the target. A part enters its `whole` folder only once complete.

    A task may be run twice, or die half-way: the part of its number still exists just once.
    """

    folder: Path
    parts: int

    @property
    def whole(self) -> Path:
        return self.folder / "whole"

    def part(self, number: int) -> Path:
        """Padded, since pandas reads the files in the order of the alphabet."""
        return self.whole / f"part-{number:0{max(5, len(str(self.parts)))}}.parquet"

    @contextmanager
    def writing(self, number: int) -> Iterator[Callable[[pa.Table], None]]:
        attempt, writers = self.folder / uuid.uuid4().hex, list[pq.ParquetWriter]()

        def write(table: pa.Table) -> None:
            if not writers:
                # A dictionary of measurements takes long to build, and is then given up.
                coded = [f.name for f in table.schema if not pa.types.is_floating(f.type)]
                writers.append(pq.ParquetWriter(attempt, table.schema, use_dictionary=coded))
            os.stat(attempt)  # it is gone if the run has stopped, and then so does this task
            writers[0].write_table(table)

        try:
            try:
                yield write
            finally:
                for writer in writers:
                    writer.close()
            attempt.replace(self.part(number))
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno else first_line(error)
            raise DataError(f"Cannot write in {str(self.folder.parent)!r}: {cause}.") from None


def beside(table: pa.Table, added: Mapping[str, pa.Array]) -> pa.Table:
    """The table with these columns, numbered if it has such names already."""
    about = table.schema.pandas_metadata
    names = names_beside(pd.Index(table.column_names), added)
    for name, cells in zip(names, added.values(), strict=True):
        table = table.append_column(str(name), cells)
    return table.replace_schema_metadata({b"pandas": json.dumps(about), _MARK: b""})


def is_parquet(path: str | Path) -> bool:
    return Path(path).suffix.lower() == ".parquet"


def check_folder(path: str | Path, *inputs: str | Path | None) -> Path:
    """The path, if labels can be written there at no loss but that of earlier labels."""
    target, refusal = Path(os.path.expanduser(path)).resolve(), f"Cannot write {str(path)!r}"
    if not is_parquet(path):
        raise DataError(f"{refusal}: a table of this size is written as Parquet. Name it .parquet.")
    for given in (Path(os.path.expanduser(each)).resolve() for each in inputs if each):
        if given.is_relative_to(target):
            raise DataError(f"{str(path)!r} is an input, which kdash never overwrites.")
        if target.is_relative_to(given):
            raise DataError(f"{refusal}: it would become part of the input. Put it outside.")
    if not target.is_dir():
        return check_target(path, *inputs).resolve()
    if not all(os.access(f, os.W_OK) and f.stat().st_mode & 0o222 for f in (target, target.parent)):
        raise DataError(f"{refusal}: it is write-protected.")
    if other := next((each for each in sorted(target.iterdir()) if not _is_part(each)), None):
        raise DataError(f"{refusal}: it is a folder that holds {quoted(other.name)}, not labels.")
    return target


@contextmanager
def replacing_folder(path: str | Path, sizes: list[int], *inputs: str) -> Iterator[Draft]:
    """A draft that takes the place of the target once each part has its number of rows."""
    target = check_folder(path, *inputs)
    draft = Draft(target.with_name(f".{uuid.uuid4().hex}.tmp"), len(sizes))
    earlier, dropped = draft.folder / "earlier", draft.folder.with_suffix(".old")
    try:
        draft.whole.mkdir(parents=True)
        if target.is_dir():  # a private folder stays private
            shutil.copymode(target, draft.whole)
        yield draft
        if [pq.read_metadata(draft.part(i)).num_rows for i in range(len(sizes))] != sizes:
            raise DataError(f"Cannot write {str(path)!r}: some parts came out incomplete.")
        if check_folder(path, *inputs).exists():  # again, as the pass may have taken hours
            target.rename(earlier)
        draft.whole.rename(target)
    except OSError as error:
        raise DataError(f"Cannot write {str(path)!r}: {first_line(error)}.") from None
    finally:
        if earlier.exists() and draft.whole.exists():
            earlier.rename(target)
        with suppress(OSError):
            draft.folder.rename(dropped)  # first, so that a task which still runs can add no file
        shutil.rmtree(dropped, ignore_errors=True)


def _is_part(path: Path) -> bool:
    try:
        return path.name.startswith("part-") and _MARK in (pq.read_schema(path).metadata or {})
    except OSError, pa.ArrowException:
        return False
