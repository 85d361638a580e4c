"""The files of SPSS, Stata and SAS, with their value labels and declared missing codes."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd

from kdash.core.text import counted, named
from kdash.data.limits import MAX_CELLS, MAX_ROWS, check_shape
from kdash.data.options import DataOptions
from kdash.data.readers.answers import is_no_answer, scale_of
from kdash.data.readers.frames import read_object
from kdash.data.readers.source import Source, with_columns
from kdash.errors import needing

# By how the file starts: its program, and pyreadstat's reader.
_KINDS = {
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\0": ("a Stata", "read_dta"),
    rb"\$FL[23]@": ("an SPSS", "read_sav"),
    rb"\0{12}\xc2\xea\x81\x60": ("a SAS", "read_sas7bdat"),
    rb"HEADER RECORD\*{7}": ("a SAS", "read_xport"),
}
_SHARED_BY = 3  # questions with the same labels, to make those a scale
_Labels = Mapping[Any, str]


def is_statistical(content: bytes) -> bool:
    return any(re.match(start, content) for start in _KINDS)


def read_statistical(name: str, content: bytes, options: DataOptions, path: Path | None) -> Source:
    program, reader = next(kind for start, kind in _KINDS.items() if re.match(start, content))
    with needing("surveys", f"Reading {program} file"):
        import pyreadstat

    read = partial(getattr(pyreadstat, reader), encoding=options.encoding)
    about = read(BytesIO(content), metadataonly=True)[1]
    check_shape(about.number_rows or 0, about.number_columns)
    read = partial(read, row_limit=min(MAX_ROWS, MAX_CELLS // max(1, about.number_columns)) + 1)
    table, about = read(BytesIO(content))
    check_shape(*table.shape)
    given = table if reader == "read_xport" else read(BytesIO(content), user_missing=True)[0]
    labels: dict[str, _Labels] = about.variable_value_labels
    if program == "a SAS" and (catalogue := _catalogue(path)) is not None:
        formats = pyreadstat.read_sas7bcat(catalogue)[1].value_labels
        labels = {c: formats[f] for c, f in about.variable_to_label.items() if f in formats}

    declared = (table.isna() & given.notna()).sum()
    shared = Counter(tuple(each.values()) for each in labels.values())
    answers, cells = {}, {column: given[column] for column in declared.index[declared > 0]}
    for column in labels.keys() & set(table.columns):
        own, measure = labels[column], about.variable_measure.get(column)
        ordered = measure == "ordinal" or shared[tuple(own.values())] >= _SHARED_BY
        answers[column] = _labelled(table[column], own, ordered)
        worded = answers[column].dtype.kind not in "iuf"
        cells[column] = given[column].map(partial(_label, own)) if worded else given[column]
    source = read_object(name, with_columns(table, answers), options.decimal)
    notes = list(source.notes)
    if worded_columns := [c for c in table if c in answers and answers[c].dtype.kind not in "iuf"]:
        notes.append(f"Read {named(worded_columns)} by their value labels.")
    if declared.any():
        count, columns = counted(int(declared.sum()), "cell"), declared.index[declared > 0]
        notes.append(f"Took {count} of {named(columns)} as missing, as the file declares.")
    given_cells = pd.DataFrame({**({} if source.cells is None else dict(source.cells)), **cells})
    return replace(source, notes=tuple(notes), cells=given_cells)


def _catalogue(path: Path | None) -> Path | None:
    """SAS keeps value labels in a file of their own."""
    beside = [path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")] if path else []
    return next(filter(Path.is_file, beside), None)


def _label(labels: _Labels, code: object) -> object:
    return labels.get(code, code)


def _labelled(codes: pd.Series, labels: _Labels, ordered: bool) -> pd.Series:
    """Words if every code has them. A measurement, or a scale with labelled ends, keeps numbers."""
    answered = codes.mask(codes.isin([code for code, text in labels.items() if is_no_answer(text)]))
    seen = set(answered.dropna())
    if not seen <= labels.keys():
        return answered
    words = codes.map(labels)
    if len(seen) < 3 or not (ordered or scale_of(words)) or isinstance(min(seen), str):
        return words.astype("category")
    steps = sorted(c for c in labels if not isinstance(c, str) and min(seen) <= c <= max(seen))
    levels = pd.Index([labels[c] for c in steps if not is_no_answer(labels[c])]).unique()
    return answered.map(labels).astype(pd.CategoricalDtype(levels, ordered=True))
