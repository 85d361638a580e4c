"""The user's table as it was given, with each row's cluster in new columns."""

import shutil
import warnings
from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import numpy as np
import pandas as pd

from kdash.core.records import NOISE
from kdash.core.text import counted
from kdash.data.preparation.dataset import Dataset
from kdash.data.readers.columns import names_beside
from kdash.data.readers.source import Dialect, Source
from kdash.data.readers.vectors import vector_size
from kdash.data.writers import add_to_obs, excel_file, replacing, write_parquet, write_text
from kdash.errors import DataError

_KINDS = ("csv", "tsv", "txt", "xlsx", "parquet", "h5ad")

Say = Callable[[str], None]


def _warn(note: str) -> None:
    warnings.warn(note, stacklevel=4)


def labelled_table(
    dataset: Dataset,
    labels: pd.Series,
    confidence: pd.Series | None = None,
    cluster_names: Mapping[int, str] | None = None,
) -> pd.DataFrame:
    """The given cells under their own headings, after the index if that says anything."""
    return _Labelled(dataset, labels, confidence, cluster_names).table


def write_labels(
    dataset: Dataset | Source,
    labels: pd.Series,
    confidence: pd.Series | None,
    path: str | Path,
    say: Say = _warn,
    cluster_names: Mapping[int, str] | None = None,
    extreme: np.ndarray | None = None,
) -> None:
    """Write the labelled table. A failure leaves any earlier file of that name as it was.

    `say` is told of whatever had to differ from the input. By default that is a warning.
    """
    kind = labels_format(path)
    labelled = _Labelled(dataset, labels, confidence, cluster_names, extreme)
    with replacing(path, dataset.path) as stream:
        if kind == "xlsx":
            # Beside the target, so that no other folder ever holds the rows.
            with TemporaryDirectory(prefix=".", dir=Path(stream.name).parent) as scratch:
                stream.write(labelled.as_excel(scratch))
        elif kind == "parquet":
            labelled.into_parquet(stream)
        elif kind == "h5ad":
            labelled.into_h5ad(stream)
        else:
            labelled.write(stream, kind, say)


def labels_file(
    dataset: Dataset | Source,
    labels: pd.Series,
    confidence: pd.Series | None = None,
    kind: str = "csv",
    cluster_names: Mapping[int, str] | None = None,
    say: Say = _warn,
    extreme: np.ndarray | None = None,
) -> bytes:
    """The content of such a file, made without touching a disk."""
    labelled, stream = _Labelled(dataset, labels, confidence, cluster_names, extreme), BytesIO()
    if kind == "xlsx":
        return labelled.as_excel(None)
    labelled.write(stream, kind, say)
    return stream.getvalue()


def labelled_h5ad(
    content: bytes,
    dataset: Dataset,
    labels: pd.Series,
    confidence: pd.Series,
    cluster_names: Mapping[int, str] | None,
) -> bytes:
    """An uploaded .h5ad file, with the new columns in its obs."""
    add_to_obs(
        stream := BytesIO(content), _Labelled(dataset, labels, confidence, cluster_names).obs
    )
    return stream.getvalue()


def labels_format(path: str | Path) -> str:
    kind = Path(path).suffix[1:].lower()
    if kind not in _KINDS:
        kinds = ".csv, .tsv, .xlsx, .parquet or .h5ad"
        raise DataError(f"Labels are written as {kinds}, not as {Path(path).name!r}.")
    return kind


def text_format(source: Source) -> str:
    """The kind of text file that keeps the source's separator."""
    source = source if source.positions is None else source.as_read
    separator = (source.dialect or Dialect()).separator
    if _dialect(source, "csv").separator == separator:
        return "csv"
    return "tsv" if separator == "\t" else "txt"


def _dialect(source: Source, kind: str) -> Dialect:
    """The source's own, unless the two files' endings ask for another separator."""
    own = source.dialect or Dialect("\t" if kind == "txt" else ",")
    if kind == "tsv":
        return replace(own, separator="\t")
    if kind == "csv" and own.separator.isspace() and ".csv" not in source.name.lower():
        return replace(own, separator=";" if source.decimal == "," else ",")
    return own


def _is_decimal_code(dataset: Dataset | Source, column: Hashable) -> bool:
    """As a number, the version 1.10 would lose its zero."""
    if isinstance(dataset, Source):
        return False
    labelling = column in dataset.roles and dataset.roles[column].role in ("annotation", "name")
    return labelling and dataset.source.table[column].dropna().mod(1).any()


def obs_columns(added: pd.DataFrame) -> pd.DataFrame:
    """Clusters and their names as categories of text, which is how scanpy keeps its own."""

    def categorical(cells: pd.Series) -> pd.Categorical:
        codes, levels = pd.factorize(cells, sort=True)
        return pd.Categorical.from_codes(codes, pd.Index(list(map(str, levels)), dtype=object))

    return added.assign(
        **{str(c): categorical(x) for c, x in added.items() if x.dtype.kind in "iOU"}
    )


def _in_full(cells: pd.Series) -> pd.Series:
    """As text, an array would be rounded and cut short."""
    if cells.dtype != object or not vector_size(cells):
        return cells
    return cells.map(lambda cell: cell.tolist() if isinstance(cell, np.ndarray) else cell)


class _Labelled:
    def __init__(
        self,
        dataset: Dataset | Source,
        labels: pd.Series,
        confidence: pd.Series | None,
        cluster_names: Mapping[int, str] | None = None,
        extreme: np.ndarray | None = None,
    ) -> None:
        """A Source holds new rows, which were only assigned."""
        source = self.source = dataset if isinstance(dataset, Source) else dataset.source
        if len(labels) != len(dataset.table):
            rows = counted(len(dataset.table), "row")
            raise DataError(f"There are {len(labels):,} labels for {rows}.")
        if source.original is not None and (where := source.positions) is not None:
            # Each of the user's rows takes the label of the one that it went into.
            dataset = source = self.source = source.original
            labels = pd.Series(np.append(labels, NOISE)[where])
            confidence = (
                confidence
                if confidence is None
                else pd.Series(np.append(confidence, np.nan)[where])
            )
            extreme = extreme if extreme is None else np.append(extreme, False)[where]
        turned = isinstance(dataset, Dataset) and dataset.options.turned
        spelled = isinstance(dataset, Dataset) and dataset.form is not None
        # Not so for clustered columns, a sparse matrix or condensed distances.
        own_rows = not turned and (spelled or dataset.table.shape == source.table.shape)
        given = (source.as_given() if own_rows else dataset.table).reset_index(drop=True)
        headings = source.headings if own_rows and source.headings else [(c, c) for c in given]
        self.has_header = source.has_header or not own_rows

        index = dataset.table.index
        telling = any(index.names) or not index.equals(given.index) or not given.shape[1]
        levels = [index.get_level_values(i) for i in range(index.nlevels)] if telling else []
        added = {"cluster": labels.to_numpy()}
        if cluster_names:
            added["cluster_name"] = labels.map(dict(cluster_names)).to_numpy()
        if confidence is not None:
            added["confidence"] = confidence.to_numpy().round(3)
        if extreme is not None:
            added["extreme"] = extreme
        wanted = [*("row" if level.name is None else level.name for level in levels), *added]
        names = names_beside(given.columns, wanted)

        blank = np.full(len(given), None)
        own = [blank if name is None else _in_full(given[name]) for _, name in headings]
        self.table = pd.DataFrame(dict(enumerate([*levels, *own, *added.values()])))
        header = [
            *names[: len(levels)],
            *(heading for heading, _ in headings),
            *names[len(levels) :],
        ]
        self.table.columns = pd.Index(header, dtype=object, tupleize_cols=False)
        self._dataset, self._added = dataset, self.table.iloc[:, -len(added) :]
        self._own = dict(enumerate((name for _, name in headings), len(levels))) if own_rows else {}

    def write(self, stream: IO[bytes], kind: str, say: Say) -> None:
        dialect = _dialect(self.source, kind)
        decimal = self.source.decimal if self.source.dialect else "."
        for note in write_text(self.table, stream, dialect, decimal, self.has_header):
            say(note)

    @property
    def obs(self) -> pd.DataFrame:
        return obs_columns(self._added.set_axis(self._dataset.table.index))

    def into_h5ad(self, stream: IO[bytes]) -> None:
        """A copy of the file that was read, with the new columns in its obs."""
        if not self.source.layers or self.source.path is None:
            raise DataError("Only labels of an .h5ad file can be written as one. Use CSV.")
        with open(self.source.path, "rb") as given:
            shutil.copyfileobj(given, stream)
        stream.flush()
        add_to_obs(stream.name, self.obs)

    def as_excel(self, scratch: str | None) -> bytes:
        return excel_file(self.table, self._numbers, self.has_header, scratch)

    def into_parquet(self, stream: IO[bytes]) -> None:
        write_parquet(self.table, self._numbers, stream)

    @property
    def _numbers(self) -> dict[int, pd.Series]:
        """A text file has no types, so a file with types takes those that kdash found."""
        source = self.source
        if source.dialect is None or source.cells is None:
            return {}
        return {
            i: source.table[name]
            for i, name in self._own.items()
            if name in source.cells and not _is_decimal_code(self._dataset, name)
        }
