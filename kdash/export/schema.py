"""What a saved file holds: a "result", or without the data a "model".

A record is stored under its tag, with the keys that are listed here, whatever its class and fields
are called. A key may be added if its field has a default. Any other change to the tags or keys is
a new format, with a step in `migration.py`.
"""

import dataclasses
import datetime
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property, partial
from io import BytesIO
from typing import Any, NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import csr_array

from kdash.algorithms.dirichlet import DirichletMixture
from kdash.algorithms.latent_class import LatentClasses
from kdash.algorithms.mixture_model import Frame, Mixture
from kdash.algorithms.segmentation import Centres
from kdash.assignment.classifier import Classifier
from kdash.assignment.drift import Margin
from kdash.assignment.prototypes import Prototypes
from kdash.core.algorithm import ALGORITHMS, Algorithm
from kdash.core.records import Curve, Fit, Pick, Score
from kdash.core.space import Space
from kdash.core.study import Spec
from kdash.core.text import Quoting
from kdash.data.limits import MAX_CELLS, check_count
from kdash.data.options import DataOptions
from kdash.data.preparation.components import Projection
from kdash.data.preparation.counts import Expression
from kdash.data.preparation.curves import Curves
from kdash.data.preparation.cycles import Cycle, Seam
from kdash.data.preparation.dataset import Dataset
from kdash.data.preparation.embeddings import Vectors
from kdash.data.preparation.encoding import Encoding, Filling
from kdash.data.preparation.intake import Intake
from kdash.data.preparation.long_tables import LongTable
from kdash.data.preparation.places import Place
from kdash.data.preparation.recipe import Recipe
from kdash.data.preparation.roles import Role
from kdash.data.preparation.scaling import Logarithm, Scaling, SparseScaling, UnitRows
from kdash.data.preparation.skew import Power, Ranks
from kdash.data.preparation.texts import Terms
from kdash.data.readers.answers import Scale
from kdash.data.readers.frames import with_plain_lists
from kdash.data.readers.numbers import Spelling
from kdash.data.readers.sheet_reader import ErrorText
from kdash.data.readers.source import Dialect, Source
from kdash.data.readers.values import Dtype
from kdash.data.readers.vectors import vector_size
from kdash.engine.analysis import Analysis
from kdash.engine.names import NamedRows
from kdash.engine.placement import Placement
from kdash.engine.sampling import Sample
from kdash.errors import NotApplicable
from kdash.verdict.records import Answer, Verdict


@dataclass(eq=False)
class Stored:
    """A record as a file has it."""

    tag: str
    content: dict[str, Any]


@dataclass(frozen=True)
class Record:
    kind: type
    keys: str  # between spaces; "key:field" where the field has another name
    build: Callable[..., object] | None = None  # from the fields, if the class needs more than them

    @cached_property
    def fields(self) -> dict[str, str]:
        return {key.partition(":")[0]: key.rpartition(":")[2] for key in self.keys.split()}


def _analysis(
    dataset: Dataset, spec: Spec, sample: Sample, fits: dict[str, Fit], **others: Any
) -> Analysis:
    """The user's own code is not saved, but its partitions of these rows are."""
    whole = len(sample.rows) == dataset.space.n
    space = dataset.space if whole else dataset.space.take(sample.rows)
    algorithms = spec.algorithms and tuple(
        replace(each, function=partial(_saved_fit, fits[each.name], space.key))
        if each.identity and each.name in fits
        else each
        for each in spec.algorithms
    )
    return Analysis(
        dataset, replace(spec, algorithms=algorithms), sample, space, fits=fits, **others
    )


def _dataset(source: Source, table: pd.DataFrame | None, **others: Any) -> Dataset:
    return Dataset(source, source.table if table is None else table, **others)


def _algorithm(**fields: Any) -> Algorithm:
    own = Algorithm(**fields, function=_not_saved, refits=False)
    # One that the user registered may be unknown where the file is opened.
    return own if own.identity else ALGORITHMS.get(own.name, replace(own, identity="saved"))


def _saved_fit(fit: Fit, key: str, space: Space, k_max: int, seed: int) -> Fit:
    return fit if space.key == key else _not_saved()


def _not_saved(*arguments: object) -> NoReturn:
    raise NotApplicable("A saved result keeps this algorithm's labels, but not its code.")


SCHEMA = {
    "result": Record(
        Analysis,
        "dataset spec sample k_max fits scores verdict:decided placement names:named",
        _analysis,
    ),
    "names": Record(NamedRows, "groups"),
    "source": Record(
        Source,
        "name table notes sheets sheet path sparse sparse_columns indexed declared cells spellings "
        "headings has_header decimal dialect genes layers layer embeddings samples original "
        "positions",
    ),
    "dialect": Record(Dialect, "separator newline encoding"),
    "spelling": Record(Spelling, "mark suffix duration"),
    "dataset": Record(
        Dataset,
        "source table rows space columns axes options roles recipe truth classes annotations notes "
        "placeholders",
        _dataset,
    ),
    "data options": Record(
        DataOptions,
        "sheet header decimal encoding columns roles truth annotation missing log scale transform "
        "components metric cluster layer series cycles counts curves wrap text_model",
    ),
    "role": Record(Role, "role reason harmless"),
    "recipe": Record(
        Recipe,
        "metric axes encoding steps drop_incomplete reduction scale axes_are notes replayable form",
    ),
    "encoding": Record(Encoding, "quantities levels scales cycles places"),
    "cycle": Record(Cycle, "column period origin cut"),
    "seam": Record(Seam, "cycle axis means spreads centres anchors"),
    "place": Record(Place, "latitude longitude frame flat"),
    "curves": Record(Curves, "times shape"),
    "long table": Record(LongTable, "columns times headings"),
    "vectors": Record(Vectors, "sizes texts model"),
    "terms": Record(Terms, "columns terms weights"),
    "expression": Record(Expression, "depth"),
    "unit rows": Record(UnitRows, "centred"),
    "scale": Record(Scale, "codes kind missing"),
    "logarithm": Record(Logarithm, "positive"),
    "power": Record(Power, "columns origins units"),
    "ranks": Record(Ranks, "knots targets"),
    "scaling": Record(Scaling, "name centres spreads notes"),
    "sparse scaling": Record(SparseScaling, "log spreads unit_rows"),
    "filling": Record(Filling, "donors is_pooled"),
    "components": Record(Projection, "centre loadings note"),
    "space": Record(Space, "X metric source axes owners filled"),
    "spec": Record(
        Spec,
        "algorithms criteria k_min k_max k segments min_size references resamples seed max_rows "
        "options",
    ),
    "algorithm": Record(Algorithm, "name label summary gives identity", _algorithm),
    "sample": Record(Sample, "rows nearest topped_up"),
    "placement": Record(Placement, "nearest strays"),
    "fit": Record(Fit, "labels tree models holes notes own_k"),
    "mixture": Record(Mixture, "frame weights frame_means frame_covariances log_likelihood n"),
    "dirichlet mixture": Record(
        DirichletMixture, "weights shares log_likelihood parameters replicated alphas"
    ),
    "latent classes": Record(LatentClasses, "weights shares log_likelihood parameters replicated"),
    "mixture frame": Record(Frame, "form columns centre scale axes spread"),
    "score": Record(Score, "algorithm criterion curve pick"),
    "curve": Record(Curve, "k value se details note"),
    "pick": Record(Pick, "k reason abstention"),
    "answer": Record(Answer, "k labels algorithm reason kind"),
    "verdict": Record(
        Verdict,
        "strategy answer structure headline confidence row_confidence partitions alternatives "
        "at_least notes k_seen tested uninformative projection far segment_kind unasked dissent",
    ),
    "centres": Record(Centres, "means handicaps"),
    "model": Record(
        Classifier, "intake prototypes centres projection projected margins counts names noun"
    ),
    "intake": Record(Intake, "recipe columns positions width decimal spellings placeholders layer"),
    "prototypes": Record(Prototypes, "points fences"),
    "margin": Record(Margin, "name axis edges counts typical low high"),
}


def describe(value: object) -> tuple[str, object]:
    """The tag and the content under which a value is stored."""
    for tag, record in SCHEMA.items():
        if isinstance(value, record.kind):
            content = {key: getattr(value, name) for key, name in record.fields.items()}
            if isinstance(value, Dataset) and value.table is value.source.table:
                content["table"] = None  # stored once
            if isinstance(value, Recipe):
                content["steps"] = value.lasting.steps
            return tag, content
    if dataclasses.is_dataclass(value) and type(value).__module__.startswith("kdash."):
        raise TypeError(f"{type(value).__name__} is not among the records of the saved format.")
    return describe_value(value)


def restore(tag: str, content: Any) -> object:
    """Values at once; records only as they are stored, since they may need upgrading first."""
    return RESTORERS[tag](content) if tag in RESTORERS else Stored(tag, content)


def transformed(value: Any, change: Callable[[Stored], object]) -> Any:
    """The value with each of its records changed, the innermost first."""
    if isinstance(value, Stored):
        return change(Stored(value.tag, transformed(value.content, change)))
    if type(value) is dict:
        return {key: transformed(item, change) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(transformed(item, change) for item in value)
    return value


def built(value: object) -> object:
    def build(stored: Stored) -> object:
        record = SCHEMA[stored.tag]
        fields = {record.fields[key]: item for key, item in stored.content.items()}
        return (record.build or record.kind)(**fields)

    return transformed(value, build)


def describe_value(value: Any) -> tuple[str, object]:
    """A tag of RESTORERS and its content. A cell of a type unknown here is kept as its text."""
    if isinstance(value, pd.DataFrame):
        return "table", (_column_content(value), value.columns, value.index)
    if isinstance(value, pd.Series):
        return "series", (_column_content(value.to_frame()), value.name, value.index)
    if isinstance(value, pd.RangeIndex):
        return "counting index", (value.start, value.stop, value.step, value.name)
    if isinstance(value, pd.Index):
        levels = value.set_names(list(range(value.nlevels))).to_frame(index=False)
        return "index", (_column_content(levels), list(value.names))
    if isinstance(value, csr_array):
        return "sparse", (value.data, value.indices, value.indptr, value.shape)
    if value is pd.NA or value is pd.NaT:
        return "missing", value is pd.NaT
    if isinstance(value, Quoting):
        return "quoting note", (str(value), value.bare)
    if isinstance(value, ErrorText):
        return "error cell", str(value)
    if isinstance(value, Mapping):
        return "as is", dict(value)
    if np.ndim(value):
        return "as is", np.asarray(value).tolist()
    for tag, kind in _BY_TEXT.items():
        if isinstance(value, kind):
            return tag, str(value)
    return ("bytes", value.hex()) if isinstance(value, bytes) else ("as is", str(value))


def _column_content(table: pd.DataFrame) -> dict[str, Any]:
    """Typed columns as one Arrow file; columns of mixed objects, which it refuses, as lists."""
    table = table.reset_index(drop=True).set_axis(list(map(str, range(table.shape[1]))), axis=1)
    mixed = [name for name, dtype in table.dtypes.items() if not _is_typed(dtype)]
    mixed = [name for name in mixed if not _are_vectors(table[name])]
    typed, stream = pa.Table.from_pandas(table.drop(columns=mixed)), BytesIO()
    with pa.ipc.new_file(stream, typed.schema) as writer:
        writer.write_table(typed)
    return {
        "rows": len(table),
        "typed": np.frombuffer(stream.getvalue(), np.uint8),
        "mixed": {name: table[name].tolist() for name in mixed},
    }


def _is_typed(dtype: Dtype) -> bool:
    if isinstance(dtype, pd.CategoricalDtype):
        return "mixed" not in dtype.categories.inferred_type
    untyped = pd.api.types.is_object_dtype(dtype) or dtype.kind == "c"
    return not (untyped or isinstance(dtype, pd.SparseDtype))


def _are_vectors(cells: pd.Series) -> bool:
    """Arrow holds them as lists of numbers, which come back as arrays."""
    kinds = {type(cell) for cell in cells.dropna()} if vector_size(cells) else {str}
    return kinds <= {list, np.ndarray}


def _columns(content: dict[str, Any]) -> pd.DataFrame:
    check_count(content["rows"], "rows", MAX_CELLS)
    arrow = pa.ipc.open_file(pa.py_buffer(content["typed"])).read_all()
    arrow.validate(full=True)
    typed = with_plain_lists(arrow).to_pandas().reindex(pd.RangeIndex(content["rows"]))
    mixed = [pd.Series(cells, name=name, dtype=object) for name, cells in content["mixed"].items()]
    table = pd.concat([typed, *mixed], axis=1)
    return table[sorted(table.columns, key=int)]


def _index(levels: dict[str, Any], names: list[Hashable]) -> pd.Index:
    table = _columns(levels)
    if len(names) > 1:
        return pd.MultiIndex.from_frame(table, names=names)
    only = table["0"]
    return pd.Index(only, dtype=only.dtype, tupleize_cols=False).rename(names[0])


# A datetime is a date too, so it comes first.
_BY_TEXT = {
    "timestamp": datetime.datetime,
    "date": datetime.date,
    "time": datetime.time,
    "duration": datetime.timedelta,
    "decimal": Decimal,
}
RESTORERS: dict[str, Callable[[Any], Any]] = {
    "table": lambda parts: _columns(parts[0]).set_axis(parts[1], axis=1).set_axis(parts[2]),
    "series": lambda parts: _columns(parts[0])["0"].rename(parts[1]).set_axis(parts[2]),
    "counting index": lambda parts: pd.RangeIndex(*parts[:3], name=parts[3]),
    "index": lambda parts: _index(*parts),
    "sparse": lambda parts: csr_array(parts[:3], shape=parts[3]),
    "missing": lambda is_time: pd.NaT if is_time else pd.NA,
    "quoting note": lambda parts: Quoting(*parts),
    "error cell": ErrorText,
    "as is": lambda content: content,
    "bytes": bytes.fromhex,
    "timestamp": pd.Timestamp,
    "date": datetime.date.fromisoformat,
    "time": datetime.time.fromisoformat,
    "duration": pd.Timedelta,
    "decimal": Decimal,
}
