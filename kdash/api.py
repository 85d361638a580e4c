"""The library's front door."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from kdash.core.algorithm import Algorithm
from kdash.core.labels import MEASURES, count_clusters
from kdash.core.options import Options, RunOptions, SegmentOptions, TableOptions, spelled_out
from kdash.core.records import NOISE, Fit
from kdash.core.registry import CRITERIA
from kdash.core.space import Space
from kdash.core.study import Spec, Study
from kdash.data.examples import EXAMPLES
from kdash.data.preparation.labels import (
    align,
    as_columns,
    class_codes,
    given_codes,
    in_order,
    label_codes,
)
from kdash.data.preparation.prepare import prepare, without_labels
from kdash.data.preparation.roles import column_named
from kdash.data.readers.source import Data
from kdash.diagnostics.validation import Validation, validation
from kdash.engine.analysis import Analysis, analysis_of
from kdash.engine.options import (
    DATA_OPTIONS,
    RUN_OPTIONS,
    check_names,
    segment_keywords,
    split_options,
)
from kdash.engine.plan import score_sweep
from kdash.engine.run import run
from kdash.engine.runner import Runner
from kdash.errors import DataError, unknown_name
from kdash.export.archive import from_bytes
from kdash.large.analysis import drawn, in_memory
from kdash.large.table import is_large, opened, runner_for
from kdash.model import Model
from kdash.result import LargeResult, Result
from kdash.verdict.segments import USUAL_KS

type Labels = ArrayLike | pd.Series


@spelled_out
def analyze(data: Data, **options: Unpack[Options]) -> Result:
    """Find how many clusters `data` has, and whether they can be trusted.

    No option is needed. The common ones are `columns`, `truth`, `scale`, `metric`, `k_max`,
    `min_size`, `algorithms`, `criteria` and `seed`.

    Parameters
    ----------
    data : path, DataFrame, array or sparse matrix of shape (n_rows, n_columns)
        A table may hold text, IDs and missing cells. Polars and Arrow tables work too. A folder
        of Parquet files or a Dask DataFrame may have any size.
    {options}

    Returns
    -------
    Result
        The number of clusters, how distinct they are, each row's label, and the reasons.

    Raises
    ------
    DataError
        If the data or an option cannot be used. The message is one line, and names the cause.

    Examples
    --------
    >>> import kdash
    >>> result = kdash.analyze(kdash.example("faithful"))
    >>> result.k, result.confidence, result.algorithm
    (2, 'high', 'valley_merge')
    """
    data_options, spec, running = split_options(options)
    runner = runner_for(data, running)
    if not is_large(data):
        return Result(run(prepare(data, data_options), spec, runner))
    table, dataset, spec = drawn(opened(data, runner), data_options, spec, runner)
    return LargeResult(run(dataset, spec, runner), table)


@spelled_out
def segment(
    data: Data, k: int | Sequence[int] = USUAL_KS, **options: Unpack[SegmentOptions]
) -> Result:
    """The most reproducible useful segments of `data`, whether or not gaps separate them.

    Natural clusters are returned if their number is in range. Otherwise the segments are those of
    k-means on columns without skew, at the k whose weakest segment is most stable. Every row with
    a value gets a segment, and none holds under 5% of the rows unless `min_size` allows it.

    Parameters
    ----------
    data : path, DataFrame, array or sparse matrix of shape (n_rows, n_columns)
    k : int or (int, int), default=(3, 6)
        The number of segments, or the least and the most.
    {options}

    Returns
    -------
    Result
        Its `kind` is "natural", "reproducible" or "constructed" (Dolnicar & Leisch, 2010).

    Examples
    --------
    >>> import kdash
    >>> result = kdash.segment(kdash.example("noise"), k=4)
    >>> result.k, result.kind
    (4, 'reproducible')
    """
    check_names(options, SegmentOptions.__annotations__)
    return analyze(data, **cast(Options, {**options, **segment_keywords(k)}))


@spelled_out
def extend(
    result: Result,
    algorithms: str | Iterable[str] | None = None,
    criteria: str | Iterable[str] | None = None,
    **running: Unpack[RunOptions],
) -> Result:
    """The result with further algorithms and criteria, and the same verdict.

    Parameters
    ----------
    result : Result
        Its threads, cache and executor are used, unless others are given.
    algorithms, criteria : str or list of str, optional
        Names. The criteria judge the algorithms named here, or else their usual one.
    {options}

    Returns
    -------
    Result
        Its new partitions are numbered to match the verdict's.

    Examples
    --------
    >>> import kdash
    >>> result = kdash.extend(kdash.analyze(kdash.example("faithful")), "pam", "dunn")
    >>> result.partition(3, "pam").nunique()
    3
    """
    check_names(running, RUN_OPTIONS)
    analysis = analysis_of(result)
    if running:
        analysis = analysis.using(Runner(**running))
    names = [algorithms] if isinstance(algorithms, str) else list(algorithms or ())
    fits = {**analysis.fits, **{name: analysis.fit(name) for name in names}}
    asked = split_options({"criteria": criteria})[1].criteria or ()
    judged: Sequence[str | None] = names or (None,)
    scores = [analysis.score(criterion, name) for criterion in asked for name in judged]
    scores = list(dict.fromkeys([*analysis.scores, *scores]))
    return result._with(replace(analysis_of(result), fits=fits, scores=tuple(scores)))


@spelled_out
def score(data: Data, labels: Labels, **options: Unpack[TableOptions]) -> pd.Series:
    """Internal indices of labels that were made elsewhere.

    Unless options say otherwise, the data is not scaled, and every numeric column counts that is
    not named like an ID, a class or a cluster.

    Parameters
    ----------
    data : path, DataFrame, array or sparse matrix of shape (n_rows, n_columns)
    labels : array or Series of shape (n_rows,)
        Rows labelled -1 or missing are not scored. A Series is matched to the rows by its index.
    {options}

    Returns
    -------
    Series
        Each index by name, and `noise_share`, the share of the rows that were not scored.

    Examples
    --------
    >>> import kdash
    >>> iris = kdash.example("iris")
    >>> print(kdash.score(iris, iris["species"])["silhouette"].round(4))
    0.5035
    """
    check_names(options, DATA_OPTIONS)
    data_options = split_options(options)[0]
    if data_options.scale == "auto":
        data_options = replace(data_options, scale="none")
    data = in_memory(data, data_options, Spec(), runner_for(data, {}), "score needs every row.")
    dataset = prepare(data, data_options, as_given=True)
    codes = given_codes(_only(dataset.per_row(labels, "labels"), "labels"))
    usable = label_codes(codes[dataset.rows])
    if (k := count_clusters(usable)) == 0:
        raise DataError("Every row is labelled as noise, so there is nothing to score.")
    given = Algorithm("given", "The labels", _given, "", refits=False, settings={"labels": usable})
    sweep = Study(dataset.space, Spec(), k, Runner()).sweep(given)
    values = {}
    for name, criterion in CRITERIA.items():
        if criterion.best and criterion.judges_by == "data" and not criterion.refits:
            curve = score_sweep(sweep, criterion).curve
            values[name] = np.nan if curve is None else curve.at(k)
    return pd.Series({**values, "noise_share": np.mean(codes == NOISE)}, name="score")


@spelled_out
def validate(data: Data, labels: Labels | str, **options: Unpack[Options]) -> Validation:
    """Which of your clusters hold, which are really one, and which should be split.

    A cluster holds if it is farther from each neighbour than two parts of one population would
    be, and has no separate groups inside. The options are those of `analyze`, whose answer the
    labels are compared with.

    Parameters
    ----------
    data : path, DataFrame, array or sparse matrix of shape (n_rows, n_columns)
    labels : str, or array or Series of shape (n_rows,)
        A column of the table, or a label per row. -1 and missing labels are left out.
    {options}

    Returns
    -------
    Validation
        With `holds`, `merge` and `split`, and the table `clusters`.

    Examples
    --------
    >>> import kdash
    >>> penguins = kdash.example("penguins")
    >>> kdash.validate(penguins, "species").holds
    ['Adelie', 'Chinstrap', 'Gentoo']
    """
    data_options, spec, running = split_options(options)
    runner = runner_for(data, running)
    refusal = "" if isinstance(labels, str) else "Give the labels as the name of a column."
    dataset = prepare(in_memory(data, data_options, spec, runner, refusal), data_options)
    if isinstance(labels, str):
        table = dataset.source.table
        labels = table[column_named(labels, table)].to_numpy()
    given = _only(dataset.per_row(labels, "labels"), "labels")
    return validation(run(without_labels(dataset, [given]), spec, runner), given)


def compare(labels: Labels, truth: Labels) -> pd.Series:
    """How well two labellings of the same rows agree.

    Parameters
    ----------
    labels, truth : array or Series of shape (n_rows,)
        Two Series are matched by their index. Rows of noise or unknown class are left out.

    Returns
    -------
    Series
        The Rand, adjusted Rand, Jaccard and Fowlkes-Mallows indices, and the error rate.

    Examples
    --------
    >>> import kdash
    >>> print(kdash.compare([0, 0, 1, 2], ["a", "a", "b", "b"])["error_rate"])
    0.25
    """
    (first, rows), (second, own) = as_columns(labels, "labels"), as_columns(truth, "truth")
    names = {} if rows is None else {"index": rows}
    where = align(own, len(second[0]), names, len(first[0]), "truth")[0]
    found = given_codes(_only(first, "labels"))
    known = class_codes(_only(in_order(second, where), "truth").infer_objects())[0]
    if not np.any((found != NOISE) & (known != NOISE)):
        raise DataError("No row has both a label and a known class.")
    return pd.Series({name: of(found, known) for name, of in MEASURES.items()}, name="score")


def load(path: str | Path, max_bytes: int | None = None) -> Result | Model:
    """Open a file written by `Result.save`. Nothing is recomputed, and no code in it can run.

    It gives a `Result`, or a `Model` if that was saved without its data. The file may unpack to
    `max_bytes`: by default 100 times its size, and at least 512 MB.
    """
    try:
        content = Path(os.path.expanduser(path)).read_bytes()
    except OSError as error:
        raise DataError(f"Cannot read {str(path)!r}: {error.strerror}.") from None
    saved = from_bytes(content, Path(path).name, max_bytes)
    return Result(saved) if isinstance(saved, Analysis) else Model(saved)


def example(name: str = "penguins") -> pd.DataFrame:
    """One of the dashboard's built-in tables, such as "penguins", "faithful" or "noise"."""
    if name not in EXAMPLES:
        raise unknown_name("example", name, EXAMPLES)
    return EXAMPLES[name].table()


def _given(space: Space, k_max: int, seed: int, labels: np.ndarray) -> Fit:
    return Fit({count_clusters(labels): labels})


def _only(columns: list[pd.Series], name: str) -> pd.Series:
    if len(columns) != 1:
        raise DataError(f"{name} must hold one value per row.")
    return columns[0]
