"""What a result comes to when it is saved without its data."""

import warnings
from collections.abc import Hashable
from pathlib import Path
from typing import NoReturn, Unpack

import pandas as pd

from kdash.assignment.classifier import Classifier
from kdash.core.options import ReadingOptions, spelled_out
from kdash.core.text import counted, named
from kdash.data.readers.source import Data
from kdash.data.writers import replacing
from kdash.engine.options import check_names, split_options
from kdash.engine.runner import Runner
from kdash.errors import DriftWarning
from kdash.export.archive import to_bytes
from kdash.large.labelling import predicted
from kdash.large.table import is_large, opened, runner_for


class Model:
    """Labels new rows. It holds no ID, no annotation and no row of the table."""

    _tasks: Runner | None = None  # those of the result that it comes from

    def __init__(self, classifier: Classifier, tasks: Runner | None = None) -> None:
        self._classifier, self._tasks = classifier, tasks

    @property
    def k(self) -> int:
        """The number of clusters."""
        return self._classifier.k

    @property
    def names(self) -> dict[int, str]:
        """The names that the clusters were given, by number."""
        return dict(self._classifier.names)

    @property
    def columns(self) -> list[Hashable]:
        """The columns that new rows must have."""
        return list(self._classifier.intake.inputs)

    @spelled_out
    def predict(self, data: Data, **options: Unpack[ReadingOptions]) -> pd.DataFrame:
        """The cluster of each new row, which is read and prepared as the fitted rows were.

        Parameters
        ----------
        data : path, DataFrame, array or sparse matrix
            It needs the clustered columns, by name and in any order. Others are ignored. A folder
            of Parquet files or a Dask DataFrame may have any size.
        {options}

        Returns
        -------
        DataFrame
            On the index of `data`: `cluster` (-1 for a row unlike anything seen), its `name` if
            any were given, and `confidence`, from 0 to 1. `attrs["drift"]` has a sentence for each
            way in which the batch differs from the fitted rows. For a Dask DataFrame it is a lazy
            one, without `attrs`.

        Warns
        -----
        DriftWarning
            With those sentences.
        """
        check_names(options, ReadingOptions.__annotations__)
        reading, classifier = split_options(options)[0], self._classifier
        if is_large(data):
            own = self._tasks
            runner = own.renewed() if own and own.cluster else runner_for(data, {})
            batch = predicted(classifier, opened(data, runner), reading, runner)
        else:
            batch = classifier.assign(data, reading)
        if batch.drift:
            message = f"The new rows differ from the fitted ones. {' '.join(batch.drift)}"
            warnings.warn(message, DriftWarning, stacklevel=2)
        if isinstance(batch.table, pd.DataFrame):
            batch.table.attrs["drift"] = batch.drift
        return batch.table

    def save(self, path: str | Path) -> None:
        """Write it to one small file that `kdash.load` opens."""
        with replacing(path, None) as stream:
            stream.write(to_bytes(self._classifier))

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(
            f"A model has no {name!r}: it was saved without its data, and only labels new rows."
        )

    def __repr__(self) -> str:
        return f"A model of {counted(self.k, self._classifier.noun)}, on {named(self.columns)}."
