"""GenePattern's GCT: genes by samples, and from version 1.3 what is known of the samples."""

import csv
import re
from dataclasses import replace
from io import BytesIO

import pandas as pd

from kdash.core.text import quoted
from kdash.data.limits import check_shape
from kdash.data.options import DataOptions
from kdash.data.readers.frames import read_object
from kdash.data.readers.source import Source
from kdash.errors import DataError

_HEAD = re.compile(rb"#1\.([23])[ \t]*\r?\n(\d+)\t(\d+)(?:\t(\d+)\t(\d+))?\s")


def is_gct(content: bytes) -> bool:
    return _HEAD.match(content) is not None


def read_gct(name: str, content: bytes, options: DataOptions) -> Source:
    head = _HEAD.match(content)
    assert head is not None
    genes, samples, about_genes, about_samples = (int(part or 0) for part in head.groups()[1:])
    leading = 2 if head[1] == b"2" else 1 + about_genes
    check_shape(genes, samples)
    cells = pd.read_csv(
        BytesIO(content),
        sep="\t",
        skiprows=2,
        header=None,
        nrows=genes + about_samples + 2,
        dtype="string",
        na_filter=False,
        quoting=csv.QUOTE_NONE,
        encoding=options.encoding,
    )
    if len(cells) != 1 + about_samples + genes or cells.shape[1] < leading + samples:
        raise DataError(
            f"{quoted(name)} should have {genes:,} genes and {samples:,} samples, as its second "
            "line says, but does not."
        )
    cells = cells.iloc[1:, : leading + samples].set_axis(cells.iloc[0, : leading + samples], axis=1)
    source = read_object(name, cells.iloc[about_samples:].reset_index(drop=True), ".")
    columns = source.table.columns
    known = cells.iloc[:about_samples].set_axis(columns, axis=1).set_index(columns[0])
    about = read_object(name, known.iloc[:, leading - 1 :].T.rename_axis(columns=None), ".").table
    declared = {columns[0]: "name", **dict.fromkeys(columns[1:leading], "annotation")}
    return replace(source, samples=about, declared=declared)
