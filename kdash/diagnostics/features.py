"""The columns by which clusters are described, over the whole table and in its own units."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from kdash.core.text import amount, shorten
from kdash.data.preparation.cycles import Cycle
from kdash.data.preparation.labels import category_codes
from kdash.data.preparation.roles import MAX_CATEGORIES, with_role
from kdash.data.readers import names
from kdash.data.readers.answers import Scale, scale_of
from kdash.data.readers.values import coded_categories, is_number, sampled_rows
from kdash.diagnostics.profiles import contrasts, is_measured
from kdash.diagnostics.tables import MAX_LINES
from kdash.engine.partition import Partition

MOST_COLUMNS = 60  # of a wider table, only each cluster's markers are described
_MARKERS, _ABSENT_MARKERS = 8, 2
_MOST_ANNOTATIONS = 20


@dataclass(frozen=True, eq=False)
class Feature:
    """A column of numbers or of graded answers, or one category of a column."""

    column: Hashable
    cells: np.ndarray  # per row of the table: a number or a code, and NaN if missing
    words: dict[float, str] = field(default_factory=dict)  # for the codes
    level: float | None = None  # the code of the category
    clustered: bool = True
    cycle: Cycle | None = None  # if it wraps; `cells` are then opened at its cut
    time: float | None = None  # of a curve's point, from 0 to 1
    is_term: bool = False  # the category of the texts that have this word

    @property
    def name(self) -> str:
        return f"“{shorten(self.column, 48)}”" if self.is_term else shorten(self.column, 48)

    def values(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        cells = self.cells[rows]
        return (
            cells if self.level is None else np.where(np.isnan(cells), np.nan, cells == self.level)
        )

    def word(self, value: float) -> str:
        if self.cycle is not None:
            given = self.cycle.as_given(value)
            return shorten(self.words[given]) if given in self.words else self.cycle.written(value)
        return shorten(self.words[value]) if value in self.words else amount(value)


def features_of(shown: Partition) -> list[Feature]:
    """The clustered columns first, and then the annotations."""
    found = list(_clustered(shown))
    classes = with_role(shown.analysis.dataset.roles, "truth")
    for cells in _annotations(shown):
        words = names.words_of(cells.name)
        if is_number(cells.dtype) and (
            cells.name in classes or names.CODE.fullmatch(words) or names.CLUSTER.fullmatch(words)
        ):
            codes, levels = category_codes(cells)
            cells = pd.Series(pd.Categorical.from_codes(codes, pd.Index(levels)), name=cells.name)
        # An ID that repeats is an annotation too, but it tells nothing, and must not be quoted.
        many = not is_number(cells.dtype) and any(
            len(coded_categories(part)[1]) > MAX_CATEGORIES for part in (cells.iloc[:1_000], cells)
        )
        if not (many or names.ID.fullmatch(words)):
            found += _features(cells, None, clustered=False)
    return found


def _clustered(shown: Partition) -> Iterator[Feature]:
    dataset, markers = shown.analysis.dataset, shown.analysis.dataset.markers
    if dataset.recipe is None:
        return
    terms = markers is not None and markers.are_terms
    columns = dataset.columns if markers is None else list(markers.names)
    if dataset.recipe.curves is not None:
        for i in range(0, len(columns), -(-len(columns) // MOST_COLUMNS)):
            values = dataset.profiled[columns[i]].to_numpy(float, na_value=np.nan)
            yield Feature(
                columns[i], np.where(np.isinf(values), np.nan, values), time=i / len(columns)
            )
        return
    if len(columns) > MOST_COLUMNS or terms:
        columns = _markers(shown, absent=not terms)
    if markers is not None:
        for column, cells in zip(columns, markers.columns(columns).T, strict=True):
            if terms:
                yield Feature(column, cells, {0: "texts without", 1: "texts"}, 1, is_term=True)
            else:
                yield from _features(pd.Series(cells, name=column), None, clustered=True)
        return
    scales = {} if dataset.recipe.encoding is None else dataset.recipe.encoding.scales
    cycles = dataset.cycles
    for column in columns:
        cells, scale = dataset.table[column], scales.get(column)
        if (cycle := cycles.get(column)) is None:
            yield from _features(cells, scale, clustered=True)
            continue
        values = scale(cells) if scale else cells.to_numpy(float, na_value=np.nan)
        words = {code: answer for answer, code in reversed(scale.codes.items())} if scale else {}
        yield Feature(
            column, cycle.opened(np.where(np.isinf(values), np.nan, values)), words, cycle=cycle
        )


def _markers(shown: Partition, absent: bool) -> list[Hashable]:
    found = contrasts(shown)
    order = np.argsort(-np.nan_to_num(found.z), axis=0, kind="stable")
    lines = np.unique(np.vstack([order[:_MARKERS], order[len(order) - absent * _ABSENT_MARKERS :]]))
    return list(dict.fromkeys(found.columns[line] for line in lines))


def _annotations(shown: Partition) -> list[pd.Series]:
    dataset, known = shown.analysis.dataset, []
    if dataset.truth is not None:
        name = next(iter(with_role(dataset.roles, "truth")), "known class")
        known.append(pd.Series([*dataset.classes, None], name=name).iloc[dataset.truth])
    if dataset.annotations is not None:
        known += [cells for _, cells in dataset.annotations.items()]
    return [
        dataset.table[cells.name]  # which has the unusable rows too
        if not dataset.options.turned and cells.name in dataset.table
        else cells.set_axis(pd.Index(dataset.rows)).reindex(range(len(dataset.table)))
        for cells in known[:_MOST_ANNOTATIONS]
    ]


def _features(cells: pd.Series, scale: Scale | None, clustered: bool) -> list[Feature]:
    if cells.dtype.kind in "mM":
        return []
    some = cells.iloc[sampled_rows(len(cells))]
    if is_number(cells.dtype):
        values = cells.to_numpy(float, na_value=np.nan)
        values = np.where(np.isinf(values), np.nan, values)
        coded = (some.nunique() == 2 if clustered else not is_measured(some)) and (
            cells.nunique() == some.nunique()
        )
        if not coded:
            return [Feature(cells.name, values, clustered=clustered)]
    elif (scale := scale or scale_of(some)) is not None and len(set(scale.codes.values())) > 2:
        words = {code: answer for answer, code in scale.codes.items() if code not in scale.missing}
        return [Feature(cells.name, scale(cells), words, clustered=clustered)]
    codes, levels = category_codes(cells)
    common = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")[:MAX_LINES]
    values, words = np.where(codes < 0, np.nan, codes), dict(enumerate(levels))
    return [
        Feature(cells.name, values, words, code, clustered) for code in np.sort(common).tolist()
    ]
